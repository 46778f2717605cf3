// What plan-block and select-mmas both need to know of an MMA.
#pragma once

#include "Analysis/Facts.h"
#include "IR/Mma.h"
#include "Target/Target.h"

// The best of OP_WGMMA, OP_MMA and OP_FMA_PRODUCT that can multiply `left` into `result`.
OpKind tile_mma_unit(const Target *target, const Type *left, const Type *result);

// Whether an MMA is summed in a fresh accumulator, because wgmma adds fp8 MMAs at reduced precision.
bool tile_mma_needs_promotion(const Op *mma, OpKind unit);

// How many registers the sums of an MMA take, over all threads.
int64_t tile_mma_sums(const Op *mma, OpKind unit);

// The tile of which `value` is a reshape or a permutation.
Value *tile_rearranged_root(Value *value);
// Whether it is the one conversion that copy engines and MMAs make on the way: f32 to the nearest tf32.
bool tile_rounds_to_tf32(const Op *op);
// The load behind an operand, looking also through that rounding; or NULL.
Op *tile_operand_load(Value *operand);
// From the index of the operand's root to its own.
LinearMap tile_rearrangement(const Value *operand);

// The tile from which an operand is made, element by element, and the map from that tile's index to the operand's.
typedef struct {
  Value *tile;
  LinearMap to_operand;
} OperandSource;

OperandSource tile_operand_source(Value *operand);

// The dimension of the matrix along which its source is contiguous, in global memory or in registers; or -1.
int tile_contiguous_dim(const FactTable *facts, Value *operand);
bool tile_can_read_along(OpKind unit, const Type *operand, size_t side, int dim);
// Whether the unit cannot read the operand from shared memory in the order in which it is loaded.
bool tile_is_loaded_crosswise(const FactTable *facts, OpKind unit, Value *operand, size_t side);
