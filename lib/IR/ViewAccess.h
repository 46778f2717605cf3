// The ops that access memory through a tiled view. They differ in the order of their operands.
#pragma once

#include "IR/Signature.h"

typedef struct {
  Value *view;
  Value *tile; // that is loaded, stored or combined into memory
  Span indices;
} ViewAccess;

// The op must have the operands and results that its row asks for.
ViewAccess tile_view_access(const Op *op);

static inline bool tile_is_multimem(const Op *op) {
  return op->kind == OP_MULTIMEM_LOAD_REDUCE || op->kind == OP_MULTIMEM_REDUCE || op->kind == OP_MULTIMEM_STORE;
}

// The atomic mode that combines two such elements as this kind does.
AtomicMode tile_reduction_mode(ReductionKind kind, const Type *element);

// Multimem ops move f16 and bf16 in pairs along this dimension of the view's tile; it is -1 for other elements. The
// program promises that the tile's and the tensor's sizes along it, and all other strides, are even, and that the base
// is aligned to 4 bytes.
int tile_paired_dim(const Type *view);
