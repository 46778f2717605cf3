// The elements of constants, and their raw bytes, which bytecode holds and text may spell in hexadecimal.
#pragma once

#include "IR/Attribute.h"

// A DENSE attribute that borrows `elements`, and keeps only one if all are equal.
Attr tile_dense_attr(const Type *type, const uint64_t *elements, size_t count);

// tf32 has 19 bits in text and bytecode, and is an f32 in the IR.
enum { TF32_PADDING_BITS = 13 };

static inline int tile_type_padding_bits(const Type *element) {
  return element->kind == TYPE_TF32 ? TF32_PADDING_BITS : 0;
}

static inline int tile_type_written_bits(const Type *element) {
  return tile_type_bits(element) - tile_type_padding_bits(element);
}

// Fails if the size fits neither one element nor all of them. The elements live in `arena`.
bool tile_dense_decode(Arena *arena, const Type *type, Bytes bytes, Attr *dense);
void tile_dense_encode(const Attr *dense, Text *out);
