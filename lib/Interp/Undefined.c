// Follows undefined elements from the load that made them to a store, a branch or an address.
//
// A load leaves an element undefined if it is masked off or outside the tensor, and has no padding value; and all of
// them if the whole tile is outside. Such an element still gets a value, and also a mark: the address of its Origin.
// After the words of a value comes one that says whether it has any mark, and then a word for the mark of each.
#include "Interp/Machine.h"
#include "Support/Bits.h"

#include <string.h>

typedef enum { CAUSE_PADDING, CAUSE_MASKED, CAUSE_OUTSIDE } Cause;

typedef struct {
  const Op *load;
  const char *array; // its name, or NULL
  Cause cause;
} Origin;

// ---- Marks ----

static uint64_t *flag_of(Machine *machine, const Value *value) {
  return tile_interp_words(machine, value) + tile_interp_word_count(value->type);
}

// NULL if the value has no mark, or is absent.
static const uint64_t *marks_of(Machine *machine, const Value *value) {
  const uint64_t *flag = value ? flag_of(machine, value) : NULL;
  return flag && *flag ? flag + 1 : NULL;
}

static uint64_t mark_at(const uint64_t *marks, int64_t index) {
  return marks ? marks[index] : 0;
}

// The value's marks, to be changed, or to be read even if it has none.
static uint64_t *open_marks(Machine *machine, const Value *value) {
  uint64_t *flag = flag_of(machine, value);
  if (!*flag)
    memset(flag + 1, 0, tile_interp_word_count(value->type) * sizeof *flag);
  *flag = true;
  return flag + 1;
}

static uint64_t new_mark(Machine *machine, const Op *load, uint64_t address, Cause cause) {
  const MemoryBuffer *buffer = tile_memory_buffer(machine->program->memory, address);
  uintptr_t key[] = {(uintptr_t)load, buffer ? (uintptr_t)buffer->label.name : 0, cause};
  Origin *origin = tile_map_get_bytes(&machine->origins, key, sizeof key);
  if (!origin) {
    origin = tile_duplicate(machine->arena, &(Origin){load, (const char *)key[1], cause}, sizeof *origin);
    tile_map_put_bytes(machine->arena, &machine->origins, key, sizeof key, origin);
  }
  return (uintptr_t)origin;
}

// ---- Uses ----

static TileStatus fail_use(Machine *machine, const Op *op, const Value *value, int64_t element, const char *use) {
  static const struct {
    const char *subject, *advice;
  } causes[] = {
      [CAUSE_PADDING] = {"undefined padding of", "this load reaches past the array, and has no padding value"},
      [CAUSE_MASKED] = {"a masked-off element of", "this load has a mask, and no padding value"},
      [CAUSE_OUTSIDE] = {"a tile wholly outside", "this load's index is outside the array, so no padding applies"},
  };
  const Origin *origin = (const Origin *)(uintptr_t)open_marks(machine, value)[element];
  const char *array = origin->array ? tile_format(machine->arena, "'%s'", origin->array) : "an array";
  tile_interp_report(machine, op, value->type, element, "%s %s reaches %s", causes[origin->cause].subject, array, use);
  tile_interp_note(machine, origin->load, "%s", causes[origin->cause].advice);
  return TILE_ERROR_DEVICE;
}

static TileStatus fail_store(Machine *machine, const Op *op, const Value *tile, int64_t element, uint64_t address) {
  const char *place = tile_memory_name_element(machine->program->memory, machine->arena, address);
  return fail_use(machine, op, tile, element, place);
}

static TileStatus require_defined(Machine *machine, const Op *op, const Value *value, const char *use) {
  const uint64_t *marks = marks_of(machine, value);
  for (int64_t i = 0, count = marks ? tile_type_count(value->type) : 0; i < count; i++)
    if (marks[i])
      return fail_use(machine, op, value, i, use);
  return TILE_OK;
}

static TileStatus require_operands(Machine *machine, const Op *op, size_t first, size_t end, const char *use) {
  for (size_t i = first; i < end; i++)
    TILE_TRY(require_defined(machine, op, tile_operand(op, i), use));
  return TILE_OK;
}

// ---- Memory ----

// An undefined mask is no fault by itself: a gather that checks its bounds is safe, whatever its indices.
static TileStatus track_pointer_load(Machine *machine, const Op *op) {
  const uint64_t *pointers = operand_words(machine, op, 0);
  const uint64_t *mask = operand_words(machine, op, 1);
  if (!mask)
    return require_defined(machine, op, tile_operand(op, 0), "an address");
  const uint64_t *pointer_marks = marks_of(machine, tile_operand(op, 0));
  const uint64_t *mask_marks = marks_of(machine, tile_operand(op, 1));
  const uint64_t *padding_marks = marks_of(machine, tile_operand(op, 2));
  for (int64_t i = 0, count = tile_type_count(tile_result(op, 0)->type); i < count; i++) {
    uint64_t mark = mark_at(mask_marks, i);
    if (!mark && mask[i] && mark_at(pointer_marks, i))
      return fail_use(machine, op, tile_operand(op, 0), i, "an address");
    if (!mark && !mask[i])
      mark = tile_operand(op, 2) ? mark_at(padding_marks, i) : new_mark(machine, op, pointers[i], CAUSE_MASKED);
    if (mark)
      open_marks(machine, tile_result(op, 0))[i] = mark;
  }
  return TILE_OK;
}

// The operands between the pointers and the mask are what is written, or compared.
static TileStatus track_pointer_write(Machine *machine, const Op *op, size_t mask_operand) {
  TILE_TRY(require_defined(machine, op, tile_operand(op, mask_operand), "an address or its mask"));
  const uint64_t *pointers = operand_words(machine, op, 0);
  const uint64_t *mask = operand_words(machine, op, mask_operand);
  for (size_t operand = 0; operand < mask_operand; operand++) {
    const Value *value = tile_operand(op, operand);
    const uint64_t *marks = marks_of(machine, value);
    for (int64_t i = 0, count = marks ? tile_type_count(value->type) : 0; i < count; i++)
      if (marks[i] && (!mask || mask[i]))
        return operand ? fail_store(machine, op, value, i, pointers[i]) : fail_use(machine, op, value, i, "an address");
  }
  return TILE_OK;
}

static TileStatus track_view_write(Machine *machine, const Op *op) {
  ViewAccess access = tile_view_access(op);
  TILE_TRY(
      require_operands(machine, op, access.indices.first, access.indices.first + access.indices.count, "an address"));
  const Type *tile = access.tile->type;
  const uint64_t *marks = marks_of(machine, access.tile);
  int64_t position[MAX_RANK] = {0};
  uint64_t address = 0;
  for (int64_t i = 0, count = marks ? tile_type_count(tile) : 0; i < count; i++, advance_position(tile, position, 1))
    if (marks[i] && tile_interp_view_address(machine, op, &access, position, &address))
      return fail_store(machine, op, access.tile, i, address);
  return TILE_OK;
}

// Without a sparse dimension, the first element is inside if any is, and the last only if all are.
static bool is_corner_inside(Machine *machine, const Op *op, const ViewAccess *access, bool is_last) {
  int64_t position[MAX_RANK] = {0};
  for (int dim = 0; is_last && dim < access->tile->type->rank; dim++)
    position[dim] = access->tile->type->shape[dim] - 1;
  return tile_interp_view_address(machine, op, access, position, &(uint64_t){0});
}

// A gather view checks its bounds, so an undefined row number only makes an undefined row.
static TileStatus track_view_load(Machine *machine, const Op *op) {
  ViewAccess access = tile_view_access(op);
  const Type *view = access.view->type;
  int sparse_dim = view->kind == TYPE_GATHER_SCATTER_VIEW ? view->sparse_dim : -1;
  const uint64_t *row_marks = NULL;
  for (int dim = 0; dim < view->rank; dim++) {
    const Value *index = tile_operand(op, access.indices.first + (size_t)dim);
    if (dim == sparse_dim)
      row_marks = marks_of(machine, index);
    else
      TILE_TRY(require_defined(machine, op, index, "an address"));
  }
  bool is_outside = sparse_dim < 0 && !is_corner_inside(machine, op, &access, false);
  bool lacks_padding =
      view->padding == PADDING_NONE && (sparse_dim >= 0 || !is_corner_inside(machine, op, &access, true));
  if (!is_outside && !lacks_padding && !row_marks)
    return TILE_OK;
  uint64_t base = *tile_interp_words(machine, access.view);
  uint64_t mark = new_mark(machine, op, base, is_outside ? CAUSE_OUTSIDE : CAUSE_PADDING);
  uint64_t *marks = open_marks(machine, access.tile);
  const Type *tile = access.tile->type;
  int64_t position[MAX_RANK] = {0};
  for (int64_t i = 0, count = tile_type_count(tile); i < count; i++, advance_position(tile, position, 1)) {
    marks[i] = row_marks ? row_marks[position[sparse_dim]] : 0;
    if (is_outside || (lacks_padding && !tile_interp_view_address(machine, op, &access, position, &(uint64_t){0})))
      marks[i] = mark;
  }
  return TILE_OK;
}

// ---- Computing ----

// Whether this value of one operand decides the result, whatever the other is.
static bool absorbs(const Op *op, uint64_t bits) {
  if (op->kind == OP_ORI)
    return bits == low_mask(tile_type_bits(tile_result(op, 0)->type->element));
  return (op->kind == OP_ANDI || op->kind == OP_MULI) && bits == 0;
}

static void track_elementwise(Machine *machine, const Op *op) {
  enum { MOST_OPERANDS = 3 };
  const uint64_t *words[MOST_OPERANDS] = {0};
  const uint64_t *marks[MOST_OPERANDS] = {0};
  for (size_t i = 0; i < op->operands.count && i < MOST_OPERANDS; i++) {
    words[i] = operand_words(machine, op, i);
    marks[i] = marks_of(machine, tile_operand(op, i));
  }
  uint64_t *result = open_marks(machine, tile_result(op, 0));
  for (int64_t i = 0, count = tile_type_count(tile_result(op, 0)->type); i < count; i++) {
    uint64_t a = mark_at(marks[0], i);
    uint64_t b = mark_at(marks[1], i);
    uint64_t c = mark_at(marks[2], i);
    if (op->kind == OP_SELECT && words[0])
      result[i] = a ? a : words[0][i] ? b : c;
    else if (!words[0] || !words[1] || !a == !b || !absorbs(op, words[a ? 1 : 0][i]))
      result[i] = a ? a : b ? b : c;
  }
}

// Runs the op on the marks of its first `count` operands, in place of their elements.
static TileStatus move_marks(Machine *machine, const Op *op, size_t count) {
  TILE_TRY(require_operands(machine, op, count, op->operands.count, "an index"));
  const Value *values[] = {tile_result(op, 0), tile_operand(op, 0), tile_operand(op, count - 1)};
  uint64_t *words[COUNT_OF(values)];
  uint64_t *marks[COUNT_OF(values)];
  for (size_t i = 0; i < COUNT_OF(values); i++) {
    words[i] = tile_interp_words(machine, values[i]);
    marks[i] = open_marks(machine, values[i]);
  }
  for (size_t i = 0; i < COUNT_OF(values); i++)
    machine->words[values[i]->id] = marks[i];
  TileStatus status = op->kind == OP_ASSUME ? tile_interp_copy(machine, op) : tile_interp_execute(machine, op);
  for (size_t i = 0; i < COUNT_OF(values); i++)
    machine->words[values[i]->id] = words[i];
  return status;
}

static void track_repack(Machine *machine, const Op *op) {
  const uint64_t *marks = marks_of(machine, tile_operand(op, 0));
  uint64_t *result = open_marks(machine, tile_result(op, 0));
  int64_t from = tile_type_count(tile_operand(op, 0)->type);
  int64_t to = tile_type_count(tile_result(op, 0)->type);
  int64_t count = larger(from, to);
  for (int64_t i = 0; i < count; i++)
    if (mark_at(marks, i * from / count))
      result[i * to / count] = marks[i * from / count];
}

// An element of a left operand, or of its scales, spoils a row of the result; one of a right operand spoils a column.
static void spoil_lines(Machine *machine, const Op *op, size_t operand, bool is_left) {
  const uint64_t *marks = marks_of(machine, tile_operand(op, operand));
  if (!marks)
    return;
  const Type *type = tile_operand(op, operand)->type;
  const Type *product = tile_result(op, 0)->type;
  int64_t columns = row_length(type);
  int64_t rows = type->shape[type->rank == 3]; // after any batch
  int64_t m = product->shape[product->rank == 3];
  int64_t n = row_length(product);
  Arena *scratch = scratch_arena(machine);
  uint64_t *lines = NEW_ARRAY(scratch, uint64_t, tile_type_count(type));
  for (int64_t i = 0, count = tile_type_count(type); i < count; i++)
    if (marks[i])
      lines[is_left ? i / columns : i / columns / rows * n + i % columns] = marks[i];
  uint64_t *result = open_marks(machine, tile_result(op, 0));
  for (int64_t i = 0, count = tile_type_count(product); i < count; i++)
    result[i] = result[i] ? result[i] : lines[is_left ? i / n : i / n / m * n + i % n];
  tile_arena_destroy(scratch);
}

static void track_product(Machine *machine, const Op *op) {
  const Value *result = tile_result(op, 0);
  memcpy(open_marks(machine, result), open_marks(machine, tile_operand(op, 2)),
         tile_interp_word_count(result->type) * sizeof(uint64_t));
  for (size_t operand = 0; operand < op->operands.count; operand++)
    if (operand != 2)
      spoil_lines(machine, op, operand, operand % 3 == 0);
}

// An undefined element of any operand spoils what follows it in its line, in every result.
static void spoil_combined(const Op *op, const uint64_t *marks, uint64_t *result) {
  const Type *type = tile_operand(op, 0)->type;
  int64_t dim = tile_op_integer(op, ATTR_DIM);
  int64_t length = type->shape[dim];
  int64_t flip = tile_op_integer(op, ATTR_REVERSE) ? length - 1 : 0;
  int64_t inner = 1;
  for (int64_t later = dim + 1; later < type->rank; later++)
    inner *= type->shape[later];
  for (int64_t line = 0, lines = tile_type_count(type) / length; line < lines; line++) {
    uint64_t mark = 0;
    for (int64_t place = 0; place < length; place++) {
      int64_t index = (line / inner * length + (place ^ flip)) * inner + line % inner;
      mark = mark ? mark : marks[index];
      if (mark)
        result[op->kind == OP_SCAN ? index : line] = mark;
    }
  }
}

static void track_combination(Machine *machine, const Op *op) {
  for (size_t operand = 0; operand < op->operands.count; operand++) {
    const uint64_t *marks = marks_of(machine, tile_operand(op, operand));
    for (size_t i = 0; marks && i < op->results.count; i++)
      spoil_combined(op, marks, open_marks(machine, tile_result(op, i)));
  }
}

// For an op that has a marked operand. Loops and branches pass marks along with the words.
static TileStatus track_marked(Machine *machine, const Op *op) {
  switch (op->kind) {
  case OP_IF:
  case OP_ASSERT:
    return require_operands(machine, op, 0, 1, "a branch");
  case OP_FOR:
    return require_operands(machine, op, 0, 3, "the bounds of a loop");
  case OP_MAKE_TENSOR_VIEW:
    return require_operands(machine, op, 0, op->operands.count, "an address");
  case OP_STORE_PTR:
  case OP_ATOMIC_RMW:
    return track_pointer_write(machine, op, 2);
  case OP_ATOMIC_CAS:
    return track_pointer_write(machine, op, 3);
  case OP_STORE_VIEW:
  case OP_ATOMIC_RED_VIEW:
  case OP_MULTIMEM_STORE:
  case OP_MULTIMEM_REDUCE:
    return track_view_write(machine, op);
  case OP_ASSUME:
  case OP_BROADCAST:
  case OP_EXTRACT:
  case OP_PERMUTE:
  case OP_RESHAPE:
    return move_marks(machine, op, 1);
  case OP_CAT:
  case OP_INSERT:
    return move_marks(machine, op, 2);
  case OP_PACK:
  case OP_UNPACK:
    track_repack(machine, op);
    return TILE_OK;
  case OP_MMAF:
  case OP_MMAF_SCALED:
  case OP_MMAI:
    track_product(machine, op);
    return TILE_OK;
  case OP_REDUCE:
  case OP_SCAN:
    track_combination(machine, op);
    return TILE_OK;
  default:
    if (tile_op_has_trait(op, TRAIT_ELEMENTWISE))
      track_elementwise(machine, op);
    return TILE_OK;
  }
}

TileStatus tile_interp_track_undefined(Machine *machine, const Op *op) {
  for (size_t i = 0; i < op->results.count; i++)
    *flag_of(machine, tile_result(op, i)) = false;
  if (op->kind == OP_LOAD_PTR)
    return track_pointer_load(machine, op);
  if (op->kind == OP_LOAD_VIEW || op->kind == OP_MULTIMEM_LOAD_REDUCE)
    return track_view_load(machine, op);
  for (size_t i = 0; i < op->operands.count; i++)
    if (marks_of(machine, tile_operand(op, i)))
      return track_marked(machine, op);
  return TILE_OK;
}
