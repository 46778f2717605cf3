// Which of the machine's instructions can compute an MMA.
#pragma once

#include "IR/Mma.h"
#include "Target/Instructions.h"

MmaInputs tile_mma_input(const Type *operand);

// NULL if the instruction can multiply `left` into `result`; else what it needs.
const char *tile_why_unfit(Arena *arena, const MmaInstruction *instruction, const Type *left, const Type *result);
// The target's fastest that can.
const MmaInstruction *tile_best_instruction(const Target *target, const Type *left, const Type *result);
// Whether instructions have these scales for such an operand: mxfp8, mxfp4 or nvfp4.
bool tile_is_native_scaling(const Type *left, const Type *scales);
// The type of an MMA's left operand, with f4 in pairs as bytes.
const Type *tile_left_as_read(const Op *mma);
// The target's fastest for an mmaf, an mmai or an mmaf_scaled. For the last there may be none.
const MmaInstruction *tile_instruction_for(const Target *target, const Op *mma);
// The target's instruction for the smallest tiles on its tensor cores, or NULL.
const MmaInstruction *tile_smallest_instruction(const Target *target);

// Whether threads read its operands into registers for the tensor cores.
static inline bool tile_is_fetched_in_fragments(const MmaInstruction *instruction) {
  return instruction->unit == UNIT_TENSOR_CORES && !instruction->is_async;
}

// The instruction that an op names; NULL unless it is a tile.mma or a tile.mma_async.
const MmaInstruction *tile_instruction_of(const Op *op);
// Whether it names an asynchronous one.
bool tile_is_async_mma(const Op *op);
bool tile_uses_tensor_memory(const Op *entry);
// With a few columns, as in decoding: each element of its left operand is used little.
bool tile_is_narrow_mma(const Op *mma);

// Whether an mmaf must be summed afresh and then added to its accumulator, which would lose bits in the instruction.
bool tile_needs_promotion(const Op *mma, const MmaInstruction *instruction);
