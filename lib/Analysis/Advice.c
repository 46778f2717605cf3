#include "Analysis/Advice.h"

#include "Support/Bits.h"

enum { VECTOR_BITS = 4, LONGEST_CHAIN = 64 };

// The pointer that this one is made from, or NULL.
static const Value *source_of(const Value *pointer) {
  const Op *op = pointer->op;
  bool passes_on = op && (op->kind == OP_OFFSET || op->kind == OP_ASSUME || op->kind == OP_RESHAPE ||
                          op->kind == OP_BROADCAST || op->kind == OP_PERMUTE || op->kind == OP_DESCRIPTOR);
  return passes_on ? tile_operand(op, 0) : NULL;
}

const char *tile_array_name(Arena *arena, const Op *access) {
  const Value *pointer = tile_operand(access, ACCESS_BASE);
  for (int i = 0; i < LONGEST_CHAIN && source_of(pointer); i++)
    pointer = source_of(pointer);
  if (tile_defined_by(pointer, OP_ALLOCA))
    return "scratch memory";
  if (pointer->op || tile_value_block(pointer)->parent->kind != OP_ENTRY)
    return "memory";
  return pointer->name ? tile_format(arena, "%%%s", pointer->name) : tile_format(arena, "%%arg%d", (int)pointer->index);
}

static bool array_is_aligned(const FactTable *facts, const Value *pointer) {
  for (int i = 0; i < LONGEST_CHAIN && pointer; i++, pointer = source_of(pointer))
    if (tile_is_uniform(pointer->type) && tile_facts(facts, pointer).zeros >= VECTOR_BITS)
      return true;
  return false;
}

const char *tile_advise_on_access(Arena *arena, const FactTable *facts, const Op *op) {
  Access access = tile_access_of(op);
  const char *name = tile_array_name(arena, op);
  int elements = VECTOR_BYTES / tile_type_bytes(access.type->element);
  int zeros = log2_floor((uint64_t)elements);
  const Axis *inner = NULL;
  bool has_unknown_stride = false;
  bool has_odd_rows = tile_facts(facts, access.base).zeros < VECTOR_BITS;
  for (const Axis *axis = access.axes; axis < access.axes + access.axis_count; axis++) {
    bool is_long = axis->dim >= 0 && access.type->shape[axis->dim] > 1;
    if (is_long && tile_is_constant(axis->stride, 1))
      inner = axis;
    else
      has_odd_rows |= tile_facts(facts, axis->stride).zeros < zeros;
    has_unknown_stride |= is_long && !tile_constant_bits(axis->stride, &(uint64_t){0});
  }
  if (!inner)
    return has_unknown_stride
               ? tile_format(arena, "; make %s contiguous along this tile, or widen the tile where it is", name)
               : "";
  if (!array_is_aligned(facts, access.base))
    return tile_format(arena, "; align the start of %s to %d bytes, or tell the compiler that it is", name,
                       VECTOR_BYTES);
  if (has_odd_rows)
    return tile_format(arena, "; pad the rows of %s to a multiple of %d elements", name, elements);
  if (tile_facts(facts, inner->start).zeros < zeros)
    return tile_format(arena, "; start the tiles of %s at multiples of %d elements", name, elements);
  return "";
}
