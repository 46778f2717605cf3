// Where the operands of an MMA come from.
#pragma once

#include "Analysis/Facts.h"
#include "Analysis/Mmas.h"

// The tile of which `value` is a reshape or a permutation.
Value *tile_rearranged_root(Value *value);
// Whether it is the one conversion that copy engines and MMAs make on the way: f32 to the nearest tf32.
bool tile_rounds_to_tf32(const Op *op);
// The load behind an operand, looking also through that rounding; the first, if `cat` joins several; or NULL.
Op *tile_operand_load(Value *operand);
// From the index of a cat's first operand to that of its result.
LinearMap tile_cat_map(const Op *cat);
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
bool tile_can_read_along(const MmaInstruction *instruction, const Type *operand, size_t side, int dim);
// Whether the instruction cannot read the operand from shared memory in the order in which it is loaded.
bool tile_is_loaded_crosswise(const FactTable *facts, const MmaInstruction *instruction, Value *operand, size_t side);
