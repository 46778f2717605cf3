#include "Analysis/Access.h"

#include <string.h>

Value *tile_viewed(Value *shared) {
  while (tile_defined_by(shared, OP_VIEW) || tile_defined_by(shared, OP_PART))
    shared = tile_operand(shared->op, 0);
  return shared;
}

bool tile_is_access(const Op *op) {
  return op->kind == OP_LOAD || op->kind == OP_STORE || op->kind == OP_ATOMIC || op->kind == OP_COPY ||
         op->kind == OP_TENSOR_COPY;
}

Access tile_access_of(const Op *op) {
  const Attr *dims = tile_op_attr(op, ATTR_AXES);
  Access access = {.type = (op->kind == OP_LOAD ? tile_result(op, 0) : tile_operand(op, ACCESS_DATA))->type,
                   .base = tile_operand(op, ACCESS_BASE),
                   .mask = tile_operand(op, ACCESS_MASK),
                   .data = tile_operand(op, ACCESS_DATA),
                   .other = tile_operand(op, ACCESS_OTHER),
                   .token = tile_operand(op, op->operands.count - 1),
                   .axis_count = dims ? (int)dims->count : 0};
  for (size_t i = 0; dims && i < dims->count; i++) {
    size_t first = ACCESS_FIRST_AXIS + OPERANDS_PER_AXIS * i;
    access.axes[i] = (Axis){(int)dims->integers[i], tile_operand(op, first), tile_operand(op, first + 1),
                            tile_operand(op, first + 2)};
  }
  return access;
}

Op *tile_build_access(Builder *builder, OpKind kind, const Access *access, const Op *like) {
  Op *op = tile_build(builder, kind, NO_TYPES, VALUES(access->base, access->mask, access->data, access->other));
  int64_t dims[MAX_AXES];
  for (int i = 0; i < access->axis_count; i++) {
    dims[i] = access->axes[i].dim;
    tile_op_add_operand(op, access->axes[i].start);
    tile_op_add_operand(op, access->axes[i].size);
    tile_op_add_operand(op, access->axes[i].stride);
  }
  tile_op_add_operand(op, access->token);
  if (access->axis_count)
    tile_op_set_integers(op, ATTR_AXES, dims, (size_t)access->axis_count);

  if (like) { // remarks and profilers must find it on that line, wherever it now runs
    op->location = like->location;
    op->origin = like->origin;
  }
  static const AttrKey kept[] = {ATTR_ORDER, ATTR_SCOPE, ATTR_MODE, ATTR_HINTS, ATTR_UPDATE};
  for (size_t i = 0; like && i < COUNT_OF(kept); i++)
    if (tile_op_attr(like, kept[i]) && (kept[i] != ATTR_ORDER || tile_op_integer(like, ATTR_ORDER) != ORDER_WEAK))
      tile_op_set_attr(op, kept[i], *tile_op_attr(like, kept[i]));

  if (kind == OP_LOAD || kind == OP_ATOMIC)
    tile_op_add_result(op, access->type);
  tile_op_add_result(op, tile_type_simple(builder->module, kind == OP_DESCRIPTOR ? TYPE_DESCRIPTOR : TYPE_TOKEN));
  return op;
}

Access tile_dense_access(Builder *builder, Value *base, const Type *type) {
  Access access = {type, base};
  Value *zero = tile_build_integer(builder, TYPE_I64, 0);
  for (int dim = 0; dim < type->rank; dim++)
    access.axes[access.axis_count++] =
        (Axis){dim, zero, NULL, tile_build_integer(builder, TYPE_I64, (int64_t)1 << tile_dim_shift(type, dim))};
  return access;
}

bool tile_access_same_elements(const Access *a, const Access *b) {
  bool is_same = a->base == b->base && tile_is_uniform(a->base->type) && tile_type_same_shape(a->type, b->type) &&
                 a->axis_count == b->axis_count;
  for (int i = 0; is_same && i < a->axis_count; i++)
    is_same = a->axes[i].dim == b->axes[i].dim && a->axes[i].start == b->axes[i].start &&
              a->axes[i].stride == b->axes[i].stride;
  return is_same;
}

static Facts spread_facts(const FactTable *facts, const Value *value, const Type *type) {
  Facts own = tile_facts(facts, value);
  return tile_facts_broadcast(&own, value->type, type);
}

static Facts address_facts(const FactTable *facts, const Access *access) {
  Facts address = spread_facts(facts, access->base, access->type);
  int element_zeros = log2_floor((uint64_t)tile_type_bytes(access->type->element));
  for (int i = 0; i < access->axis_count; i++) {
    const Axis *axis = &access->axes[i];
    Facts stride = tile_facts(facts, axis->stride);
    address.zeros = (int)smaller(address.zeros, tile_facts(facts, axis->start).zeros + stride.zeros + element_zeros);
    uint32_t bits = tile_axis_bits(access, axis);
    if (bits && stride.low != stride.high)
      address = tile_facts_forget(address, bits);
    for (int power = element_zeros; bits; bits &= bits - 1, power++) {
      if (address.known & bits & -bits)
        address.steps[__builtin_ctz(bits)] += (uint64_t)stride.low << power;
      else
        address.zeros = (int)smaller(address.zeros, stride.zeros + power);
    }
  }
  return address;
}

static LinearMap contiguous_bits(const Facts *address, uint64_t element_bytes) {
  LinearMap bits = {0};
  for (int bit = 0; bit < MAX_TILE_BITS; bit++) {
    if ((address->known >> bit & 1) && address->steps[bit] == element_bytes << bits.count) {
      tile_linear_push(&bits, 1U << bit);
      bit = -1;
    }
  }
  return bits;
}

typedef enum { CUTS_ANYWHERE, CUTS_END, CUTS_NOTHING } Cut;

static Cut how_bounds_cut(const FactTable *facts, const Access *access, const LinearMap *contiguous, int width) {
  uint32_t vector = tile_linear_apply(contiguous, (uint32_t)low_mask(width));
  Cut cut = CUTS_NOTHING;
  for (int i = 0; i < access->axis_count; i++) {
    const Axis *axis = &access->axes[i];
    uint32_t along = axis->size ? gather_bits(vector, tile_axis_bits(access, axis)) : 0;
    if (!along)
      continue;
    Facts start = tile_facts(facts, axis->start);
    bool starts_whole = start.zeros > log2_floor(along);
    if (starts_whole && tile_facts(facts, axis->size).zeros > log2_floor(along))
      continue;
    bool is_whole_vector = along == low_mask(width) && tile_is_constant(axis->stride, 1);
    cut = (Cut)smaller(cut, is_whole_vector && (starts_whole || start.low >= 0) ? CUTS_END : CUTS_ANYWHERE);
  }
  return cut;
}

AccessWidth tile_access_width(const FactTable *facts, const Access *access) {
  int element_bytes = tile_type_bytes(access->type->element);
  Facts address = address_facts(facts, access);
  AccessWidth width = {contiguous_bits(&address, (uint64_t)element_bytes)};
  uint32_t one_mask_bit = UINT32_MAX;
  if (access->mask) {
    Facts mask = spread_facts(facts, access->mask, access->type);
    one_mask_bit = tile_facts_constant_bits(&mask);
  }
  for (int bits = 1; bits <= width.contiguous.count && element_bytes << bits <= VECTOR_BYTES; bits++) {
    uint32_t vector = tile_linear_apply(&width.contiguous, (uint32_t)low_mask(bits));
    if (vector & ~one_mask_bit ||
        tile_facts_forget(address, ~vector).zeros < log2_floor((uint64_t)element_bytes) + bits)
      break;
    Cut cut = how_bounds_cut(facts, access, &width.contiguous, bits);
    width.aligned = bits;
    width.clipped = cut >= CUTS_END ? bits : width.clipped;
    width.bounded = cut == CUTS_NOTHING ? bits : width.bounded;
  }
  return width;
}

int tile_common_vector_bits(const AccessWidth *width, const LinearMap *offsets) {
  int bits = 0;
  while (bits < width->clipped && offsets->columns[bits] == width->contiguous.columns[bits])
    bits++;
  return bits;
}

int64_t tile_hint(const Op *op, const char *target_name, const char *hint, int64_t fallback) {
  const Attr *hints = tile_op_attr(op, ATTR_HINTS);
  const Attr *found = tile_attr_lookup(tile_attr_lookup(hints, target_name), hint);
  if (!found)
    found = tile_attr_lookup(tile_attr_lookup(hints, "default"), hint);
  // A hint may be any number, and passes multiply it.
  return found ? larger(INT16_MIN, smaller(found->integer, INT16_MAX)) : fallback;
}

// The dictionary, which may be NULL, with `item` in place of any of that name.
static Attr with_item(Arena *arena, const Attr *dictionary, Attr item) {
  VECTOR(Attr) items = {0};
  for (size_t i = 0; dictionary && i < dictionary->count; i++)
    if (strcmp(dictionary->items[i].name, item.name) != 0)
      VECTOR_PUSH(arena, &items, dictionary->items[i]);
  VECTOR_PUSH(arena, &items, item);
  return (Attr){ATTR_KIND_DICTIONARY, .count = items.count, .items = items.items};
}

void tile_set_hint(Op *op, const char *target_name, const char *hint, int64_t value) {
  Arena *arena = op->module->arena;
  const Attr *hints = tile_op_attr(op, ATTR_HINTS);
  Attr group = with_item(arena, tile_attr_lookup(hints, target_name), (Attr){ATTR_KIND_INTEGER, value, .name = hint});
  group.name = target_name;
  tile_op_set_attr(op, ATTR_HINTS, with_item(arena, hints, group));
}

const Axis *tile_contiguous_axis(const Access *access) {
  const Axis *end = access->axes + access->axis_count;
  for (const Axis *axis = access->axes; axis < end; axis++) {
    int sharing = 0;
    for (const Axis *other = access->axes; other < end; other++)
      sharing += other->dim == axis->dim;
    if (tile_axis_bits(access, axis) && sharing == 1 && tile_is_constant(axis->stride, 1))
      return axis;
  }
  return NULL;
}
