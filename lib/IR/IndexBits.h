// The bits of an element's row-major index. Every dimension is a power of two, so each owns a run of them: in a
// tile<4x8xf32>, bits 0 to 2 are the column and bits 3 and 4 the row. A reshape leaves them as they are.
#pragma once

#include "IR/IR.h"
#include "Support/Bits.h"

int tile_index_bits(const Type *shaped);
int tile_dim_shift(const Type *shaped, int dim);
uint32_t tile_dim_mask(const Type *shaped, int dim);
int tile_dim_of_bit(const Type *shaped, uint32_t bit);

// The bits of `whole`'s index that `part` has too: the low ones of each dimension. `part` has that rank, or one
// element.
uint32_t tile_kept_bits(const Type *whole, const Type *part);

// The map from the index of a permute's source to that of its result.
LinearMap tile_permute_map(const Op *permute);

// A tile of one element, which every thread holds.
static inline bool tile_is_uniform(const Type *type) {
  return type->kind == TYPE_TILE && tile_type_count(type) == 1;
}

// Whether one dimension holds all the elements.
static inline bool tile_is_vector(const Type *type) {
  int long_dims = 0;
  for (int dim = 0; dim < type->rank; dim++)
    long_dims += type->shape[dim] > 1;
  return long_dims == 1;
}
