// Memory: globals, allocas, views, loads, stores and atomics.
//
// An access goes through its tile in runs, which it finds from pointers or from a view. Blocks on other threads may
// touch the same bytes, so each element is read and written as a relaxed atomic of the host.
#include "Interp/Elementwise.h"
#include "Interp/Machine.h"
#include "Support/Bits.h"

#include <inttypes.h>
#include <math.h>

static uint64_t read_element(const unsigned char *bytes, int bits, bool upper_half) {
  switch (bits) {
  case 1:
    return __atomic_load_n(bytes, __ATOMIC_RELAXED) != 0;
  case 4:
    return __atomic_load_n(bytes, __ATOMIC_RELAXED) >> 4 * upper_half & 0xf;
  case 8:
    return __atomic_load_n(bytes, __ATOMIC_RELAXED);
  case 16:
    return __atomic_load_n((const uint16_t *)bytes, __ATOMIC_RELAXED);
  case 32:
    return __atomic_load_n((const uint32_t *)bytes, __ATOMIC_RELAXED);
  default:
    return __atomic_load_n((const uint64_t *)bytes, __ATOMIC_RELAXED);
  }
}

static inline void write_element(unsigned char *bytes, int bits, bool upper_half, uint64_t value) {
  switch (bits) {
  case 4: // the other half may be another block's
    __atomic_fetch_and(bytes, upper_half ? 0x0f : 0xf0, __ATOMIC_RELAXED);
    __atomic_fetch_or(bytes, (value & 0xf) << 4 * upper_half, __ATOMIC_RELAXED);
    break;
  case 1:
  case 8:
    __atomic_store_n(bytes, value, __ATOMIC_RELAXED);
    break;
  case 16:
    __atomic_store_n((uint16_t *)bytes, value, __ATOMIC_RELAXED);
    break;
  case 32:
    __atomic_store_n((uint32_t *)bytes, value, __ATOMIC_RELAXED);
    break;
  default:
    __atomic_store_n((uint64_t *)bytes, value, __ATOMIC_RELAXED);
  }
}

static uint64_t byte_offset(const Type *element, uint64_t count) {
  return tile_type_bits(element) == 4 ? (uint64_t)((int64_t)count >> 1) : count * (uint64_t)tile_type_bytes(element);
}

static uint64_t byte_size(const Type *element, uint64_t count) {
  return byte_offset(element, count + (tile_type_bits(element) == 4));
}

// `buffer` is what must be freed.
static TileStatus allocate_aligned(Memory *memory, const Op *op, uint64_t size, uint64_t *buffer, uint64_t *address) {
  uint64_t alignment = (uint64_t)larger(tile_op_integer(op, ATTR_ALIGNMENT), MEMORY_ALIGNMENT);
  TILE_TRY(tile_memory_allocate(memory, size + (alignment - MEMORY_ALIGNMENT), buffer));
  *address = *buffer + (-*buffer & (alignment - 1));
  return TILE_OK;
}

static TileStatus load_global(InterpProgram *program, const Op *op) {
  const Attr *value = tile_op_attr(op, ATTR_VALUE);
  const Type *element = value->type->element;
  uint64_t count = (uint64_t)tile_type_count(value->type);
  uint64_t size = byte_size(element, count);
  InterpGlobal global = {op};
  uint64_t buffer = 0;
  TILE_TRY(allocate_aligned(program->memory, op, size, &buffer, &global.address));
  tile_memory_buffer(program->memory, buffer)->label =
      (MemoryLabel){tile_format(program->memory->arena, "@%s", tile_op_string(op, ATTR_NAME)), tile_type_bytes(element),
                    .is_read_only = tile_op_integer(op, ATTR_CONSTANT), .lead_bytes = global.address - buffer};
  unsigned char *bytes = tile_memory_find(program->memory, global.address, size);
  bool is_zero = value->count == 1 && !value->elements[0]; // as the pages are, which then stay untouched
  for (uint64_t i = 0; bytes && !is_zero && i < count; i++)
    write_element(bytes + byte_offset(element, i), tile_type_bits(element), i & 1,
                  value->elements[value->count == 1 ? 0 : i]);
  VECTOR_PUSH(program->memory->arena, &program->globals, global);
  return TILE_OK;
}

TileStatus tile_interp_load(const Module *module, Memory *memory, InterpProgram **program) {
  *program = NEW(memory->arena, InterpProgram);
  **program = (InterpProgram){module, memory};
  for (const Op *op = module->body.first; op; op = op->next)
    if (op->kind == OP_GLOBAL)
      TILE_TRY(load_global(*program, op));
  return TILE_OK;
}

TileStatus tile_interp_get_global(Machine *machine, const Op *op) {
  const Op *global = tile_module_find_symbol(op->module, tile_op_string(op, ATTR_NAME));
  for (size_t i = 0; i < machine->program->globals.count; i++)
    if (machine->program->globals.items[i].op == global)
      *result_words(machine, op, 0) = machine->program->globals.items[i].address;
  return TILE_OK;
}

TileStatus tile_interp_alloca(Machine *machine, const Op *op) {
  uint64_t count = (uint64_t)tile_op_integer(op, ATTR_COUNT);
  if (count >> MEMORY_SLOT_BITS)
    return tile_interp_fault(machine, op, NULL, 0, "cannot allocate %" PRIu64 " elements", count);
  uint64_t size = byte_size(tile_result(op, 0)->type->element->element, count);
  uint64_t buffer = 0;
  TILE_TRY(allocate_aligned(machine->program->memory, op, size, &buffer, result_words(machine, op, 0)));
  VECTOR_PUSH(machine->arena, &machine->allocas, (Alloca){op->parent, buffer});
  return TILE_OK;
}

TileStatus tile_interp_make_tensor_view(Machine *machine, const Op *op) {
  const Type *type = tile_result(op, 0)->type;
  uint64_t *view = result_words(machine, op, 0);
  size_t next = 0;
  view[0] = *operand_words(machine, op, next++);
  for (int i = 0; i < 2 * type->rank; i++) {
    int64_t fixed = i < type->rank ? type->shape[i] : type->strides[i - type->rank];
    view[1 + i] = fixed == DYNAMIC ? *operand_words(machine, op, next++) : (uint64_t)fixed;
  }
  return TILE_OK;
}

// How many elements of the tensor one step of an index moves along a dimension.
static uint64_t index_step(const Type *view, int dim) {
  if (view->kind == TYPE_PARTITION_VIEW)
    return (uint64_t)view->shape[dim];
  return view->kind == TYPE_STRIDED_VIEW ? (uint64_t)view->strides[dim] : 1;
}

TileStatus tile_interp_view_shape(Machine *machine, const Op *op) {
  const Type *type = tile_operand(op, 0)->type;
  const uint64_t *sizes = operand_words(machine, op, 0) + 1;
  for (int dim = 0; dim < type->rank; dim++) {
    uint64_t size = sizes[type->kind == TYPE_TENSOR_VIEW ? dim : type->dim_map[dim]];
    uint64_t steps = size ? (size - 1) / index_step(type, dim) + 1 : 0;
    const Type *element = tile_result(op, (size_t)dim)->type->element;
    if (steps > low_mask(tile_type_bits(element)))
      return tile_interp_fault(machine, op, NULL, 0, "the size %" PRIu64 " of dimension %d does not fit in %s", steps,
                               dim, tile_type_kind_name(element->kind));
    *result_words(machine, op, (size_t)dim) = steps;
  }
  return TILE_OK;
}

typedef struct Access Access;
struct Access {
  Machine *machine;
  const Op *op;
  const Type *tile;
  TileStatus (*locate)(const Access *access, Run *run); // is given a run of one element, without a place
  int64_t position[MAX_RANK];                           // of that element
  const uint64_t *pointers, *mask;                      // for an access through pointers
  ViewAccess view;                                      // for one through a view
};

static TileStatus resolve(const Access *access, uint64_t address, Run *run) {
  Machine *machine = access->machine;
  const Memory *memory = machine->program->memory;
  uint64_t size = (uint64_t)tile_type_bytes(access->tile->element);
  run->address = address;
  run->bytes = tile_memory_find(memory, address, size);
  if (!run->bytes || address & (size - 1))
    return tile_interp_fault(machine, access->op, access->tile, run->first, "%s access of %s",
                             run->bytes ? "misaligned" : "out-of-bounds",
                             tile_memory_describe(memory, machine->arena, address, size));
  const MemoryLabel *label = &tile_memory_buffer(memory, address)->label;
  if (label->is_read_only && tile_op_has_trait(access->op, TRAIT_WRITES))
    return tile_interp_fault(
        machine, access->op, access->tile, run->first,
        label->name[0] == '@' ? "write to the constant global %s" : "write to '%s', which is read-only", label->name);
  return TILE_OK;
}

static TileStatus locate_by_pointer(const Access *access, Run *run) {
  bool is_masked = access->mask && !access->mask[run->first];
  return is_masked ? TILE_OK : resolve(access, access->pointers[run->first], run);
}

// Where an element of the tile lies in the tensor.
typedef struct {
  uint64_t offset;                // in elements
  uint64_t coordinates[MAX_RANK]; // by dimension of the tile; the largest number if one overflows
  uint32_t outside_dims;
} Spot;

static uint64_t view_coordinate(const Type *view, int dim, const uint64_t *index, int64_t position) {
  if (view->kind == TYPE_GATHER_SCATTER_VIEW && dim == view->sparse_dim)
    return index[position];
  uint64_t coordinate = 0;
  bool overflows = __builtin_mul_overflow(*index, index_step(view, dim), &coordinate) ||
                   __builtin_add_overflow(coordinate, (uint64_t)position, &coordinate);
  return overflows ? UINT64_MAX : coordinate;
}

static void find_spot(Machine *machine, const Op *op, const ViewAccess *access, const int64_t *position, Spot *spot) {
  const Type *type = access->view->type;
  const uint64_t *view = tile_interp_words(machine, access->view);
  spot->offset = spot->outside_dims = 0;
  for (int dim = 0; dim < type->rank; dim++) {
    const uint64_t *index = operand_words(machine, op, access->indices.first + (size_t)dim);
    uint64_t coordinate = spot->coordinates[dim] = view_coordinate(type, dim, index, position[dim]);
    spot->offset += coordinate * view[1 + type->rank + type->dim_map[dim]];
    spot->outside_dims |= (uint32_t)(coordinate >= view[1 + type->dim_map[dim]]) << dim;
  }
}

bool tile_interp_view_address(Machine *machine, const Op *op, const ViewAccess *access, const int64_t *position,
                              uint64_t *address) {
  Spot spot;
  find_spot(machine, op, access, position, &spot);
  *address = *tile_interp_words(machine, access->view) + byte_offset(access->view->type->element, spot.offset);
  return !spot.outside_dims;
}

static TileStatus check_promises(const Access *access, const Run *run, const Spot *spot, const uint64_t *sizes) {
  const Attr *promised = tile_op_attr(access->op, ATTR_IN_BOUNDS);
  for (int dim = 0; promised && dim < access->view.view->type->rank && (size_t)dim < promised->count; dim++)
    if (promised->integers[dim] && spot->outside_dims >> dim & 1)
      return tile_interp_fault(access->machine, access->op, access->tile, run->first,
                               "dimension %d is marked inbounds, but reaches %" PRIu64 " in a tensor of size %" PRIu64,
                               dim, spot->coordinates[dim], sizes[access->view.view->type->dim_map[dim]]);
  return TILE_OK;
}

// Lengthens a run of one to the end of the tile's row, or to the tensor's edge. If an element on the way would fault,
// the run stays as it is.
static void extend_run(const Access *access, const Spot *spot, const uint64_t *view, Run *run) {
  const Type *type = access->view.view->type;
  int last = type->rank - 1;
  if (last < 0 || tile_type_bits(type->element) == 4 ||
      (type->kind == TYPE_GATHER_SCATTER_VIEW && type->sparse_dim == last))
    return;
  // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): no rank exceeds MAX_RANK
  uint64_t count = (uint64_t)(row_length(access->tile) - access->position[last]);
  uint64_t room = view[1 + type->dim_map[last]] - spot->coordinates[last];
  uint64_t stride = view[1 + type->rank + type->dim_map[last]];
  uint64_t size = (uint64_t)tile_type_bytes(type->element);
  if (!(spot->outside_dims >> last & 1) && room < count)
    count = room;
  const Memory *memory = access->machine->program->memory;
  if (run->bytes && (stride > UINT32_MAX || !tile_memory_find(memory, run->address, ((count - 1) * stride + 1) * size)))
    return;
  run->count = (int64_t)count;
  run->step = stride * size;
}

static TileStatus locate_in_view(const Access *access, Run *run) {
  const uint64_t *view = tile_interp_words(access->machine, access->view.view);
  Spot spot = {0};
  find_spot(access->machine, access->op, &access->view, access->position, &spot);
  run->upper_half = spot.offset & 1;
  TILE_TRY(spot.outside_dims ? check_promises(access, run, &spot, view + 1)
                             : resolve(access, view[0] + byte_offset(access->tile->element, spot.offset), run));
  extend_run(access, &spot, view, run);
  return TILE_OK;
}

static Access through_pointers(Machine *machine, const Op *op, const Value *tile, size_t mask_operand) {
  return (Access){machine,
                  op,
                  tile->type,
                  locate_by_pointer,
                  .pointers = operand_words(machine, op, 0),
                  .mask = operand_words(machine, op, mask_operand)};
}

static Access through_view(Machine *machine, const Op *op) {
  ViewAccess view = tile_view_access(op);
  return (Access){machine, op, view.tile->type, locate_in_view, .view = view};
}

static uint64_t atomic_result(AtomicMode mode, const Type *element, uint64_t old, uint64_t operand) {
  int bits = tile_type_bits(element);
  switch (mode) {
  case ATOMIC_AND:
    return old & operand;
  case ATOMIC_OR:
    return old | operand;
  case ATOMIC_XOR:
    return old ^ operand;
  case ATOMIC_ADD:
    return old + operand;
  case ATOMIC_ADDF: {
    FloatFormat format = tile_float_format(element);
    return tile_float_compute(format, FLOAT_ADD, FLOAT_NEAREST_EVEN, tile_float_decode(format, old),
                              tile_float_decode(format, operand), 0);
  }
  case ATOMIC_MAX:
    return sign_extend(old, bits) > sign_extend(operand, bits) ? old : operand;
  case ATOMIC_MIN:
    return sign_extend(old, bits) < sign_extend(operand, bits) ? old : operand;
  case ATOMIC_UMAX:
    return old > operand ? old : operand;
  case ATOMIC_UMIN:
    return old < operand ? old : operand;
  default:
    return operand;
  }
}

// What happens at each element. Any of the arrays may be NULL.
typedef struct {
  uint64_t *old;            // receives what memory held
  const uint64_t *defaults; // or, for an element without a place, this
  uint64_t padding;         // or else this
  const uint64_t *values;   // are combined into memory by `mode`
  AtomicMode mode;
  const uint64_t *expected; // but only where memory held this
} Transfer;

static void transfer_run(Machine *machine, const Type *element, Run run, Transfer how) {
  int bits = tile_type_bits(element);
  uint64_t changes = 0;
  for (int64_t i = run.first; i < run.first + run.count; i++) {
    unsigned char *bytes = run.bytes + (uint64_t)(i - run.first) * run.step;
    uint64_t old = read_element(bytes, bits, run.upper_half);
    if (how.old)
      how.old[i] = old;
    if (how.values && (!how.expected || how.expected[i] == old)) {
      uint64_t updated = how.mode == ATOMIC_XCHG ? how.values[i] : atomic_result(how.mode, element, old, how.values[i]);
      write_element(bytes, bits, run.upper_half, updated);
      changes += updated != old;
    }
  }
  machine->changes += changes;
}

static void pad_run(Run run, Transfer how) {
  for (int64_t i = run.first; how.old && i < run.first + run.count; i++)
    how.old[i] = how.defaults ? how.defaults[i] : how.padding;
}

static TileStatus transfer(Access access, Transfer how) {
  Machine *machine = access.machine;
  machine->polls += how.old && tile_op_integer(access.op, ATTR_ORDER) != ORDER_WEAK;
  tile_interp_acquire(machine, access.op);
  for (int64_t first = 0, count = tile_type_count(access.tile); first < count;) {
    Run run = {first, 1};
    TILE_TRY(access.locate(&access, &run));
    if (machine->races && run.bytes)
      TILE_TRY(tile_interp_check_races(machine, access.op, access.tile, &run));
    if (run.bytes)
      transfer_run(machine, access.tile->element, run, how);
    else
      pad_run(run, how);
    advance_position(access.tile, access.position, run.count);
    first += run.count;
  }
  tile_interp_release(machine, access.op);
  return TILE_OK;
}

static uint64_t padding_bits(const Type *view) {
  static const double values[] = {
      [PADDING_NEG_ZERO] = -0.0, [PADDING_NAN] = NAN, [PADDING_POS_INF] = INFINITY, [PADDING_NEG_INF] = -INFINITY};
  if (view->padding == PADDING_NONE || view->padding == PADDING_ZERO)
    return 0;
  return tile_float_encode(tile_float_format(view->element), values[view->padding], FLOAT_NEAREST_EVEN, false);
}

TileStatus tile_interp_load_pointers(Machine *machine, const Op *op) {
  return transfer(through_pointers(machine, op, tile_result(op, 0), 1),
                  (Transfer){.old = result_words(machine, op, 0), .defaults = operand_words(machine, op, 2)});
}

TileStatus tile_interp_store_pointers(Machine *machine, const Op *op) {
  return transfer(through_pointers(machine, op, tile_operand(op, 1), 2),
                  (Transfer){.values = operand_words(machine, op, 1), .mode = ATOMIC_XCHG});
}

TileStatus tile_interp_load_view(Machine *machine, const Op *op) {
  return transfer(through_view(machine, op),
                  (Transfer){.old = result_words(machine, op, 0), .padding = padding_bits(tile_operand(op, 0)->type)});
}

static TileStatus update_view(Machine *machine, const Op *op, AtomicMode mode) {
  Access access = through_view(machine, op);
  return transfer(access, (Transfer){.values = tile_interp_words(machine, access.view.tile), .mode = mode});
}

TileStatus tile_interp_store_view(Machine *machine, const Op *op) {
  return update_view(machine, op, ATOMIC_XCHG);
}

TileStatus tile_interp_atomic_cas(Machine *machine, const Op *op) {
  const uint64_t *expected = operand_words(machine, op, 1);
  return transfer(through_pointers(machine, op, tile_result(op, 0), 3),
                  (Transfer){.old = result_words(machine, op, 0),
                             .defaults = expected,
                             .values = operand_words(machine, op, 2),
                             .mode = ATOMIC_XCHG,
                             .expected = expected});
}

TileStatus tile_interp_atomic_rmw(Machine *machine, const Op *op) {
  Transfer how = {.old = result_words(machine, op, 0),
                  .values = operand_words(machine, op, 1),
                  .mode = (AtomicMode)tile_op_integer(op, ATTR_MODE)};
  return transfer(through_pointers(machine, op, tile_result(op, 0), 2), how);
}

TileStatus tile_interp_atomic_view(Machine *machine, const Op *op) {
  return update_view(machine, op, (AtomicMode)tile_op_integer(op, ATTR_MODE));
}

static bool holds_whole_pairs(const Type *type, const uint64_t *view, int paired) {
  bool holds = view[0] % 4 == 0 && type->shape[paired] % 2 == 0 && view[1 + type->dim_map[paired]] % 2 == 0;
  for (int dim = 0; dim < type->rank; dim++)
    holds &= dim == paired || view[1 + type->rank + type->dim_map[dim]] % 2 == 0;
  return holds;
}

// The group has one GPU, so each element has one copy, and any reduction of the copies gives that.
TileStatus tile_interp_multimem(Machine *machine, const Op *op) {
  const Type *type = tile_operand(op, 0)->type;
  int paired = tile_paired_dim(type);
  if (paired >= 0 && !holds_whole_pairs(type, operand_words(machine, op, 0), paired))
    return tile_interp_fault(machine, op, NULL, 0,
                             "pairs of %s need a base aligned to 4 bytes, even sizes along the stride of 1, and even "
                             "other strides",
                             tile_type_kind_name(type->element->kind));
  if (op->kind == OP_MULTIMEM_LOAD_REDUCE)
    return tile_interp_load_view(machine, op);
  AtomicMode mode = tile_reduction_mode((ReductionKind)tile_op_integer(op, ATTR_REDUCTION), type->element);
  return update_view(machine, op, op->kind == OP_MULTIMEM_STORE ? ATOMIC_XCHG : mode);
}
