#include "IR/IndexBits.h"

int tile_index_bits(const Type *shaped) {
  return tile_dim_shift(shaped, -1);
}

int tile_dim_shift(const Type *shaped, int dim) {
  int shift = 0;
  while (++dim < shaped->rank)
    shift += log2_floor((uint64_t)shaped->shape[dim]);
  return shift;
}

uint32_t tile_dim_mask(const Type *shaped, int dim) {
  return (uint32_t)(shaped->shape[dim] - 1) << tile_dim_shift(shaped, dim);
}

int tile_dim_of_bit(const Type *shaped, uint32_t bit) {
  int dim = 0;
  while (dim < shaped->rank - 1 && !(tile_dim_mask(shaped, dim) & bit))
    dim++;
  return dim;
}

uint32_t tile_kept_bits(const Type *whole, const Type *part) {
  uint32_t kept = 0;
  for (int dim = 0; dim < whole->rank && part->rank == whole->rank; dim++)
    kept |= (uint32_t)(part->shape[dim] - 1) << tile_dim_shift(whole, dim);
  return kept;
}

LinearMap tile_permute_map(const Op *permute) {
  const Type *source = tile_operand(permute, 0)->type;
  const Type *result = tile_result(permute, 0)->type;
  const int64_t *permutation = tile_op_attr(permute, ATTR_PERMUTATION)->integers;
  LinearMap map = {tile_index_bits(source)};
  for (int dim = 0; dim < result->rank; dim++)
    for (int bit = 0; bit < log2_floor((uint64_t)result->shape[dim]); bit++)
      map.columns[tile_dim_shift(source, (int)permutation[dim]) + bit] = 1U << (tile_dim_shift(result, dim) + bit);
  return map;
}
