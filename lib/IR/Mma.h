// The operands of a matrix multiply-accumulate, before and after an instruction is chosen for it.
#pragma once

#include "IR/IR.h"

enum { MMA_LEFT, MMA_RIGHT, MMA_ACCUMULATOR, MMA_FIRST_SCALES };

static inline bool tile_is_mma(const Op *op) {
  return op->kind == OP_MMAF || op->kind == OP_MMAI;
}

static inline bool tile_is_selected_mma(const Op *op) {
  return op->kind == OP_MMA || op->kind == OP_MMA_ASYNC;
}

// The dimension of the left or right operand that is summed over.
static inline int tile_depth_dim(const Type *operand, size_t side) {
  return operand->rank - (side == MMA_LEFT ? 1 : 2);
}

// Its other dimension: the rows of the left operand, and the columns of the right.
static inline int tile_breadth_dim(const Type *operand, size_t side) {
  return operand->rank - (side == MMA_LEFT ? 2 : 1);
}

// Each scale is for one block of an operand along K.
static inline bool tile_has_scales(const Op *mma) {
  return mma->operands.count > MMA_FIRST_SCALES;
}

static inline Value *tile_scales(const Op *mma, size_t side) {
  return tile_operand(mma, MMA_FIRST_SCALES + side);
}
