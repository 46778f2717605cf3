// Sizes and strides count 4-bit elements in pairs, but DLPack may also count them singly, with one lane. Exported C
// holds a copy of this file.
#ifndef TILE_PAIRS
#define TILE_PAIRS

#include <stdbool.h>
#include <stdint.h>

// Changes counts of elements to counts of pairs, which lie along the last dimension with a stride of 1. If an element
// has no partner in its byte, changes nothing and returns false.
__attribute__((unused)) static inline bool count_in_pairs(int rank, int64_t *shape, int64_t *strides) {
  int packed = rank - 1;
  while (packed >= 0 && strides[packed] != 1)
    packed--;
  if (packed < 0 || shape[packed] % 2)
    return false;
  for (int dim = 0; dim < rank; dim++)
    if (dim != packed && shape[dim] > 1 && shape[packed] && strides[dim] % 2)
      return false;
  for (int dim = 0; dim < rank; dim++)
    (dim == packed ? shape : strides)[dim] /= 2;
  return true;
}

#endif
