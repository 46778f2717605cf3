// Multimem ops in the one access form.
#pragma once

#include "Analysis/Access.h"

// Replaces the op. `access` is that of its view, without a token.
TILE_CHECKED TileStatus tile_raise_multimem(Builder *builder, Op *op, Access access);

// Whether a raised access came from one.
static inline bool tile_is_multimem_access(const Op *op) {
  return tile_pointer_attribute(tile_operand(op, ACCESS_BASE)->type) == POINTER_MULTICAST;
}

// The numbers in memory. Where they are f16 or bf16, the access moves them in pairs, as i32.
static inline const Type *tile_multimem_element(const Op *access) {
  return tile_operand(access, ACCESS_BASE)->type->element->element;
}

// PTX has vectors of 32-bit floats and of pairs only, but a store does not look at its bits.
static inline bool tile_multimem_moves_vectors(const Op *access) {
  const Type *element = tile_multimem_element(access);
  return tile_type_bytes(element) <= 4 && (access->kind == OP_STORE || tile_type_is_float(element));
}
