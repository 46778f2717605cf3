// DLPack's tensors, and what a kernel may assume of one.
#pragma once

#include "IR/Type.h"

#include <dlpack/dlpack.h>

// What the widest accesses and bulk copies need.
enum { WIDE_BYTES = 16, WIDES_PER_CACHE_LINE = 8 };

// Each set has a bit for each dimension. A multiple of WIDE_BYTES is "wide".
typedef struct {
  uint32_t is_aligned;
  uint32_t unit_strides, wide_strides;
  uint32_t wide_sizes; // only where the stride is 1
  uint32_t straddles;  // a stride is wide, but no multiple of a cache line; this only steers speed, and is not checked
} TensorFacts;

typedef struct {
  TypeKind element;
  int rank;
  int item_bits; // of what sizes and strides count: 8 for 4-bit elements, unless they do not pair up
  uintptr_t address;
  int64_t shape[MAX_RANK], strides[MAX_RANK];
  uint32_t loose_strides; // those that are not as in a row-major tensor without gaps
  TensorFacts facts;
} Tensor;

// Returns NULL, or what is wrong with `given`, such as "has a negative size".
const char *tile_describe_tensor(const DLTensor *given, Tensor *tensor);

// The bytes from its first element to its last. False if they are too many to count.
bool tile_tensor_extent(const Tensor *tensor, size_t *size);

// How many elements make WIDE_BYTES.
static inline int64_t tile_wide_count(const Tensor *tensor) {
  return WIDE_BYTES * 8 >> __builtin_ctz((unsigned)tensor->item_bits);
}

// The type of a tensor for a pointer to `pointee`, with 4-bit elements in pairs; it has no bits if DLPack has none.
DLDataType tile_dlpack_type(TypeKind pointee);
