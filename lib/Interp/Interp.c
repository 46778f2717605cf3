// Launches, control flow and the table of ops.
#include "Interp/Elementwise.h"
#include "Interp/Machine.h"
#include "Support/Bits.h"

#include <inttypes.h>
#include <string.h>

size_t tile_interp_word_count(const Type *type) {
  if (type->kind == TYPE_TOKEN)
    return 0;
  return type->kind == TYPE_TILE ? (size_t)tile_type_count(type) : 1 + 2 * (size_t)type->rank;
}

static uint64_t *words_in(Machine *machine, uint64_t **table, const Value *value) {
  if (!table[value->id])
    table[value->id] = NEW_ARRAY(machine->arena, uint64_t, tile_interp_word_count(value->type));
  return table[value->id];
}

uint64_t *tile_interp_words(Machine *machine, const Value *value) {
  return words_in(machine, machine->words, value);
}

static uint64_t *spare_words_of(Machine *machine, const Value *value) {
  return words_in(machine, machine->spare_words, value);
}

// Bytecode has no lines of its own, so there the user's source is the better place.
static Location place_of(const Op *op) {
  return op->location.line || !op->origin.file ? op->location : op->origin;
}

void tile_interp_report(Machine *machine, const Op *op, const Type *tile, int64_t element, const char *format, ...) {
  Text text = {machine->arena};
  va_list arguments;
  va_start(arguments, format);
  tile_text_vprintf(&text, format, arguments);
  va_end(arguments);
  tile_text_put(&text, " (");
  int64_t inner = tile ? tile_type_count(tile) : 1;
  for (int dim = 0; tile && dim < tile->rank; dim++) {
    inner /= tile->shape[dim];
    tile_text_printf(&text, "%s%" PRId64 "%s", dim ? ", " : "element [", element / inner % tile->shape[dim],
                     dim == tile->rank - 1 ? "] of " : "");
  }
  tile_report(op->module->context, TILE_SEVERITY_ERROR, place_of(op), "%s: %sblock [%u, %u, %u])", tile_op_name(op),
              text.data, machine->block[0], machine->block[1], machine->block[2]);
}

static TileStatus run_elementwise(Machine *machine, const Op *op) {
  const uint64_t *operands[3] = {0};
  for (size_t i = 0; i < op->operands.count && i < COUNT_OF(operands); i++)
    operands[i] = operand_words(machine, op, i);
  size_t count = (size_t)tile_type_count(tile_result(op, 0)->type);
  const char *undefined = tile_evaluate_elements(op, operands, result_words(machine, op, 0), count);
  if (undefined && !tile_map_get(&machine->warned, op)) {
    tile_map_put(machine->arena, &machine->warned, op, op);
    tile_report(op->module->context, TILE_SEVERITY_WARNING, place_of(op),
                "%s: the result is undefined: %s (block [%u, %u, %u])", tile_op_name(op), undefined, machine->block[0],
                machine->block[1], machine->block[2]);
  }
  return TILE_OK;
}

static TileStatus run_event(Machine *machine, const Op *op) {
  const uint64_t *payload = operand_words(machine, op, 0);
  const InterpLaunch *launch = machine->launch;
  if (launch->record)
    launch->record(&(InterpEvent){op, machine->block, machine->ops_run, payload ? (uint32_t)*payload : 0},
                   launch->record_data);
  return TILE_OK;
}

// Program order already gives all that tokens and fences ask for.
static TileStatus run_ordering(Machine *machine, const Op *op) {
  (void)machine;
  (void)op;
  return TILE_OK;
}

static TileStatus run_grid_query(Machine *machine, const Op *op) {
  const uint32_t *answer = op->kind == OP_GET_TILE_BLOCK_ID ? machine->block : machine->launch->grid;
  for (size_t axis = 0; axis < 3; axis++)
    *result_words(machine, op, axis) = answer[axis];
  return TILE_OK;
}

static void copy_words(uint64_t *to, const uint64_t *from, const Value *value) {
  memcpy(to, from, tile_interp_word_count(value->type) * sizeof *to);
}

// Gives the operands of `op` from `first_operand` on to `targets` from `first_target` on, all at once.
static void pass_values(Machine *machine, const Op *op, size_t first_operand, Values targets, size_t first_target) {
  for (size_t i = first_target; i < targets.count; i++)
    copy_words(spare_words_of(machine, targets.items[i]), operand_words(machine, op, first_operand + i - first_target),
               targets.items[i]);
  for (size_t i = first_target; i < targets.count; i++)
    copy_words(tile_interp_words(machine, targets.items[i]), spare_words_of(machine, targets.items[i]),
               targets.items[i]);
}

// Acts on the terminator if it is of that kind; any other is for an op further out.
static bool take_exit(Machine *machine, OpKind kind, Values targets, size_t first_target) {
  if (!machine->leaving || machine->leaving->kind != kind)
    return false;
  pass_values(machine, machine->leaving, 0, targets, first_target);
  machine->leaving = NULL;
  return true;
}

static TileStatus run_if(Machine *machine, const Op *op) {
  TILE_TRY(tile_interp_block(machine, tile_region(op, *operand_words(machine, op, 0) ? 0 : 1)));
  take_exit(machine, OP_YIELD, op->results, 0);
  return TILE_OK;
}

static bool continues_unchanged(Machine *machine, const Block *body) {
  bool is_unchanged = machine->leaving && machine->leaving->kind == OP_CONTINUE;
  for (size_t i = 0; is_unchanged && i < body->arguments.count; i++)
    is_unchanged =
        memcmp(operand_words(machine, machine->leaving, i), tile_interp_words(machine, tile_argument(body, i)),
               tile_interp_word_count(tile_argument(body, i)->type) * sizeof(uint64_t)) == 0;
  return is_unchanged;
}

static TileStatus run_loop(Machine *machine, const Op *op) {
  const Block *body = tile_region(op, 0);
  pass_values(machine, op, 0, body->arguments, 0);
  do {
    uint64_t changes = machine->changes;
    TILE_TRY(tile_interp_block(machine, body));
    if (changes == machine->changes && continues_unchanged(machine, body))
      return tile_interp_fault(
          machine, op, NULL, 0,
          "an iteration changed nothing, so it would never end. If it waits for a later block, use a "
          "GPU: the interpreter runs one block after another");
  } while (take_exit(machine, OP_CONTINUE, body->arguments, 0));
  take_exit(machine, OP_BREAK, op->results, 0);
  return TILE_OK;
}

// Counting the iterations first keeps a last step past the type's range from wrapping around.
static TileStatus count_iterations(Machine *machine, const Op *op, uint64_t *iterations) {
  int bits = tile_type_bits(tile_operand(op, 0)->type->element);
  uint64_t sign = tile_op_integer(op, ATTR_UNSIGNED) ? 0 : (uint64_t)1 << (bits - 1);
  uint64_t lower = *operand_words(machine, op, 0) ^ sign;
  uint64_t upper = *operand_words(machine, op, 1) ^ sign;
  uint64_t step = *operand_words(machine, op, 2);
  *iterations = 0;
  if (lower >= upper)
    return TILE_OK;
  if (step == 0 || (step & sign))
    return tile_interp_fault(machine, op, NULL, 0, "expected a positive step, but it is %" PRId64,
                             sign_extend(step, bits));
  *iterations = (upper - lower - 1) / step + 1;
  return TILE_OK;
}

static TileStatus run_for(Machine *machine, const Op *op) {
  const Block *body = tile_region(op, 0);
  uint64_t iterations = 0;
  TILE_TRY(count_iterations(machine, op, &iterations));
  uint64_t mask = low_mask(tile_type_bits(tile_operand(op, 0)->type->element));
  pass_values(machine, op, 3, body->arguments, 1);
  for (uint64_t iteration = 0; iteration < iterations; iteration++) {
    uint64_t index = *operand_words(machine, op, 0) + iteration * *operand_words(machine, op, 2);
    *tile_interp_words(machine, tile_argument(body, 0)) = index & mask;
    TILE_TRY(tile_interp_block(machine, body));
    if (!take_exit(machine, OP_CONTINUE, body->arguments, 1))
      return TILE_OK;
  }
  for (size_t i = 0; i < op->results.count; i++)
    copy_words(result_words(machine, op, i), tile_interp_words(machine, tile_argument(body, i + 1)),
               tile_result(op, i));
  return TILE_OK;
}

// Elementwise ops and terminators are known by their traits.
static Execute *const executors[OP_KIND_COUNT] = {
    [OP_ALLOCA] = tile_interp_alloca,
    [OP_ASSERT] = tile_interp_assert,
    [OP_ASSUME] = tile_interp_assume,
    [OP_ATOMIC_CAS] = tile_interp_atomic_cas,
    [OP_ATOMIC_RED_VIEW] = tile_interp_atomic_view,
    [OP_ATOMIC_RMW] = tile_interp_atomic_rmw,
    [OP_BROADCAST] = tile_interp_broadcast,
    [OP_CAT] = tile_interp_cat,
    [OP_CONSTANT] = tile_interp_constant,
    [OP_EXTRACT] = tile_interp_extract,
    [OP_FOR] = run_for,
    [OP_GDC_LAUNCH_DEPENDENTS] = run_ordering,
    [OP_GDC_WAIT] = run_ordering,
    [OP_GET_GLOBAL] = tile_interp_get_global,
    [OP_GET_INDEX_SPACE_SHAPE] = tile_interp_view_shape,
    [OP_GET_NUM_TILE_BLOCKS] = run_grid_query,
    [OP_GET_TENSOR_SHAPE] = tile_interp_view_shape,
    [OP_GET_TILE_BLOCK_ID] = run_grid_query,
    [OP_IF] = run_if,
    [OP_INSERT] = tile_interp_insert,
    [OP_IOTA] = tile_interp_iota,
    [OP_JOIN_TOKENS] = run_ordering,
    [OP_LOAD_PTR] = tile_interp_load_pointers,
    [OP_LOAD_VIEW] = tile_interp_load_view,
    [OP_LOOP] = run_loop,
    [OP_MAKE_GATHER_SCATTER_VIEW] = tile_interp_copy,
    [OP_MAKE_PARTITION_VIEW] = tile_interp_copy,
    [OP_MAKE_STRIDED_VIEW] = tile_interp_copy,
    [OP_MAKE_TENSOR_VIEW] = tile_interp_make_tensor_view,
    [OP_MAKE_TOKEN] = run_ordering,
    [OP_MEMORY_FENCE_ALIAS] = run_ordering,
    [OP_MMAF] = tile_interp_float_product,
    [OP_MMAF_SCALED] = tile_interp_float_product,
    [OP_MMAI] = tile_interp_integer_product,
    [OP_MULTIMEM_LOAD_REDUCE] = tile_interp_multimem,
    [OP_MULTIMEM_REDUCE] = tile_interp_multimem,
    [OP_MULTIMEM_STORE] = tile_interp_multimem,
    [OP_PACK] = tile_interp_repack,
    [OP_PERMUTE] = tile_interp_permute,
    [OP_PRINT] = tile_interp_print,
    [OP_REDUCE] = tile_interp_reduce,
    [OP_RESHAPE] = tile_interp_copy,
    [OP_SCAN] = tile_interp_scan,
    [OP_STORE_PTR] = tile_interp_store_pointers,
    [OP_STORE_VIEW] = tile_interp_store_view,
    [OP_TRACE_BEGIN] = run_event,
    [OP_TRACE_END] = run_event,
    [OP_TRACE_MARK] = run_event,
    [OP_UNPACK] = tile_interp_repack,
};

static TileStatus run_op(Machine *machine, const Op *op) {
  machine->ops_run++;
  if (tile_op_has_trait(op, TRAIT_ELEMENTWISE))
    return run_elementwise(machine, op);
  if (tile_op_has_trait(op, TRAIT_TERMINATOR)) {
    machine->leaving = op;
    return TILE_OK;
  }
  if (!executors[op->kind])
    return tile_fail(op->module->context, TILE_ERROR_UNSUPPORTED, op->location,
                     "the interpreter runs standard Tile IR, which has no '%s' inside an entry", tile_op_name(op));
  return executors[op->kind](machine, op);
}

TileStatus tile_interp_block(Machine *machine, const Block *block) {
  size_t outer_allocas = machine->allocas.count;
  TileStatus status = TILE_OK;
  for (const Op *op = block->first; op && !machine->leaving && status == TILE_OK; op = op->next)
    status = run_op(machine, op);
  while (machine->allocas.count > outer_allocas)
    tile_memory_free(machine->program->memory, machine->allocas.items[--machine->allocas.count]);
  return status;
}

static TileStatus bind_arguments(Machine *machine) {
  const InterpLaunch *launch = machine->launch;
  Values parameters = tile_region(launch->entry, 0)->arguments;
  if (launch->argument_count != parameters.count)
    return tile_op_error(launch->entry, "the entry has %zu parameters, but the launch gives %zu", parameters.count,
                         launch->argument_count);
  for (size_t i = 0; i < parameters.count; i++) {
    const Type *type = parameters.items[i]->type;
    if (type->kind != TYPE_TILE || type->rank)
      return tile_op_error(launch->entry, "the entry cannot be launched: parameter %zu is no scalar or pointer", i);
    const Type *element = type->element;
    if (launch->arguments[i].size != (size_t)tile_type_bytes(element))
      return tile_op_error(launch->entry, "parameter %zu has %d bytes, but the launch gives %zu", i,
                           tile_type_bytes(element), launch->arguments[i].size);
    uint64_t bits = 0;
    memcpy(&bits, launch->arguments[i].data, launch->arguments[i].size);
    *tile_interp_words(machine, parameters.items[i]) =
        element->kind == TYPE_I1 ? bits != 0 : bits & low_mask(tile_type_bits(element));
  }
  return TILE_OK;
}

static uint64_t bytes_of(Values values) {
  uint64_t bytes = 0;
  for (size_t i = 0; i < values.count; i++)
    bytes += tile_interp_word_count(values.items[i]->type) * sizeof(uint64_t);
  return bytes;
}

// Every value keeps its words for the whole launch.
static TileStatus check_size(const Op *entry) {
  enum { MOST_MEBIBYTES = 4096 };
  uint64_t bytes = 0;
  FOR_EACH_NESTED_OP (op, entry) {
    bytes += bytes_of(op->results) + (op->regions.count ? bytes_of(tile_region(op, 0)->arguments) : 0);
    if (bytes / MEBIBYTE > MOST_MEBIBYTES)
      return tile_fail(op->module->context, TILE_ERROR_UNSUPPORTED, place_of(op),
                       "the entry's tiles pass the interpreter's limit of %d MiB here", MOST_MEBIBYTES);
  }
  return TILE_OK;
}

static TileStatus run_grid(Machine *machine) {
  TILE_TRY(check_size(machine->launch->entry));
  TILE_TRY(bind_arguments(machine));
  const uint32_t *grid = machine->launch->grid;
  uint32_t *block = machine->block;
  const Op *failed_assertion = NULL;
  for (block[2] = 0; block[2] < grid[2]; block[2]++) {
    for (block[1] = 0; block[1] < grid[1]; block[1]++) {
      for (block[0] = 0; block[0] < grid[0]; block[0]++) {
        machine->leaving = NULL;
        TILE_TRY(tile_interp_block(machine, tile_region(machine->launch->entry, 0)));
        // A failed assertion ends its block, and lets the others report theirs.
        if (!failed_assertion && machine->leaving && machine->leaving->kind == OP_ASSERT)
          failed_assertion = machine->leaving;
      }
    }
  }
  if (failed_assertion)
    return tile_fail(failed_assertion->module->context, TILE_ERROR_DEVICE, place_of(failed_assertion),
                     "the kernel failed an assertion");
  return TILE_OK;
}

TileStatus tile_interp_run(const InterpProgram *program, const InterpLaunch *launch) {
  Arena *arena = tile_arena_create(program->module->context);
  Machine machine = {.program = program,
                     .launch = launch,
                     .arena = arena,
                     .words = NEW_ARRAY(arena, uint64_t *, program->module->value_count),
                     .spare_words = NEW_ARRAY(arena, uint64_t *, program->module->value_count)};
  TileStatus status = run_grid(&machine);
  tile_arena_destroy(arena);
  return status;
}
