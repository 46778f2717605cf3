// The meaning of every op with TRAIT_ELEMENTWISE. Elements are zero-extended bits.
//
// Arithmetic is correctly rounded, also where the op allows an approximation. Other functions are computed in double
// and rounded once. A NaN result has the pattern of tile_float_encode.
#pragma once

#include "IR/IR.h"
#include "Support/SmallFloat.h"

// Computes one element from one element of each operand. Returns false if the result is undefined: a division by zero
// or one that overflows, a broken promise not to wrap, or a float that does not fit its integer.
bool tile_evaluate_elementwise(const Op *op, const uint64_t *operand_bits, uint64_t *result_bits);

// The same for `count` elements. Returns NULL, or why one of them is undefined; it still gets a value.
const char *tile_evaluate_elements(const Op *op, const uint64_t *const *operands, uint64_t *results, size_t count);
