// Ops that make or rearrange elements without looking at them.
#include "Interp/Machine.h"
#include "Support/Bits.h"

#include <inttypes.h>
#include <string.h>

TileStatus tile_interp_constant(Machine *machine, const Op *op) {
  const Attr *value = tile_op_attr(op, ATTR_VALUE);
  uint64_t *result = result_words(machine, op, 0);
  for (int64_t i = 0, count = tile_type_count(tile_result(op, 0)->type); i < count; i++)
    result[i] = value->elements[value->count == 1 ? 0 : i];
  return TILE_OK;
}

TileStatus tile_interp_iota(Machine *machine, const Op *op) {
  const Type *type = tile_result(op, 0)->type;
  uint64_t *result = result_words(machine, op, 0);
  for (int64_t i = 0; i < type->shape[0]; i++)
    result[i] = (uint64_t)i & low_mask(tile_type_bits(type->element));
  return TILE_OK;
}

TileStatus tile_interp_copy(Machine *machine, const Op *op) {
  size_t count = tile_interp_word_count(tile_result(op, 0)->type);
  memcpy(result_words(machine, op, 0), operand_words(machine, op, 0), count * sizeof(uint64_t));
  return TILE_OK;
}

// A way to walk through a tile: a first element, and a step for each dimension.
typedef struct {
  int64_t start;
  int64_t strides[MAX_RANK];
} Walk;

static Walk row_major(const Type *tile) {
  Walk walk = {0};
  int64_t stride = 1;
  for (int dim = tile->rank - 1; dim >= 0; dim--) {
    walk.strides[dim] = stride;
    stride *= tile->shape[dim];
  }
  return walk;
}

static int64_t index_at(const Walk *walk, int rank, const int64_t *position) {
  int64_t index = walk->start;
  for (int dim = 0; dim < rank; dim++)
    index += position[dim] * walk->strides[dim];
  return index;
}

// Copies one element for each position in `shape`, a row at a time.
static void copy_walking(const Type *shape, uint64_t *to, Walk to_walk, const uint64_t *from, Walk from_walk) {
  int64_t position[MAX_RANK] = {0};
  int64_t length = row_length(shape);
  int64_t last = larger(smaller(shape->rank, MAX_RANK) - 1, 0);
  for (int64_t left = tile_type_count(shape); left > 0; left -= length, advance_position(shape, position, length)) {
    uint64_t *to_row = to + index_at(&to_walk, shape->rank, position);
    const uint64_t *from_row = from + index_at(&from_walk, shape->rank, position);
    for (int64_t i = 0; i < length; i++)
      to_row[i * to_walk.strides[last]] = from_row[i * from_walk.strides[last]];
  }
}

static TileStatus gather_result(Machine *machine, const Op *op, Walk source) {
  const Type *type = tile_result(op, 0)->type;
  copy_walking(type, result_words(machine, op, 0), row_major(type), operand_words(machine, op, 0), source);
  return TILE_OK;
}

TileStatus tile_interp_broadcast(Machine *machine, const Op *op) {
  const Type *source = tile_operand(op, 0)->type;
  Walk walk = row_major(source);
  for (int dim = 0; dim < source->rank; dim++)
    if (source->shape[dim] == 1)
      walk.strides[dim] = 0;
  return gather_result(machine, op, walk);
}

TileStatus tile_interp_permute(Machine *machine, const Op *op) {
  const Attr *permutation = tile_op_attr(op, ATTR_PERMUTATION);
  Walk source = row_major(tile_operand(op, 0)->type);
  Walk walk = {0};
  for (size_t dim = 0; dim < permutation->count; dim++)
    walk.strides[dim] = source.strides[permutation->integers[dim]];
  return gather_result(machine, op, walk);
}

TileStatus tile_interp_cat(Machine *machine, const Op *op) {
  int64_t dim = tile_op_integer(op, ATTR_DIM);
  Walk walk = row_major(tile_result(op, 0)->type);
  for (size_t i = 0; i < 2; i++) {
    const Type *part = tile_operand(op, i)->type;
    copy_walking(part, result_words(machine, op, 0), walk, operand_words(machine, op, i), row_major(part));
    walk.start += part->shape[dim] * walk.strides[dim];
  }
  return TILE_OK;
}

// The walk through `whole` over the slice that the op's last operands number.
static TileStatus find_slice(Machine *machine, const Op *op, const Type *whole, const Type *slice, Walk *walk) {
  *walk = row_major(whole);
  for (int dim = 0; dim < whole->rank; dim++) {
    uint64_t index = *operand_words(machine, op, op->operands.count - (size_t)(whole->rank - dim));
    int64_t slices = whole->shape[dim] / slice->shape[dim];
    if (index >= (uint64_t)slices)
      return tile_interp_fault(machine, op, NULL, 0, "dimension %d has %" PRId64 " slices, but the index is %" PRIu64,
                               dim, slices, index);
    walk->start += (int64_t)index * slice->shape[dim] * walk->strides[dim];
  }
  return TILE_OK;
}

TileStatus tile_interp_extract(Machine *machine, const Op *op) {
  Walk walk;
  TILE_TRY(find_slice(machine, op, tile_operand(op, 0)->type, tile_result(op, 0)->type, &walk));
  return gather_result(machine, op, walk);
}

TileStatus tile_interp_insert(Machine *machine, const Op *op) {
  const Type *slice = tile_operand(op, 0)->type;
  const Type *whole = tile_result(op, 0)->type;
  Walk walk;
  TILE_TRY(find_slice(machine, op, whole, slice, &walk));
  uint64_t *result = result_words(machine, op, 0);
  memcpy(result, operand_words(machine, op, 1), tile_interp_word_count(whole) * sizeof *result);
  copy_walking(slice, result, walk, operand_words(machine, op, 0), row_major(slice));
  return TILE_OK;
}

// Both tiles are the same little-endian string of bits.
TileStatus tile_interp_repack(Machine *machine, const Op *op) {
  const Type *type = tile_result(op, 0)->type;
  int from_bits = tile_type_bits(tile_operand(op, 0)->type->element);
  int to_bits = tile_type_bits(type->element);
  int step = (int)smaller(from_bits, to_bits);
  const uint64_t *source = operand_words(machine, op, 0);
  uint64_t *result = result_words(machine, op, 0);
  memset(result, 0, tile_interp_word_count(type) * sizeof *result);
  for (int64_t bit = 0, end = tile_type_count(type) * to_bits; bit < end; bit += step)
    result[bit / to_bits] |= (source[bit / from_bits] >> bit % from_bits & low_mask(step)) << bit % to_bits;
  return TILE_OK;
}
