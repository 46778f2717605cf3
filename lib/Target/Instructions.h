// The instructions that can compute an MMA. A GPU has those whose features it has.
#pragma once

#include "Target/Target.h"

// The element types of an MMA's operands.
enum {
  INPUT_I8 = 1 << 0,
  INPUT_FP8 = 1 << 1,
  INPUT_F16 = 1 << 2,
  INPUT_BF16 = 1 << 3,
  INPUT_TF32 = 1 << 4,
  INPUT_F32 = 1 << 5,
  INPUT_F64 = 1 << 6,
};
typedef unsigned MmaInputs;

typedef struct {
  const char *name;
  Features needs;
  MmaInputs inputs;
  MmaInputs rough_inputs; // whose sums keep fewer bits than an f32 has
  MmaInputs f16_sums;     // which it can sum in f16
  MmaInputs transposed;   // which it can read from shared memory along their rows or columns, as well as along K
  int rows, columns;      // the fewest of a result
  int depth_bytes;        // along K
  int warps;              // that issue one together
  bool takes_registers;   // as its left operand; the right is always in shared memory
  bool is_async;          // it reads shared memory by itself, and is known to be complete only after a wait
  bool in_tensor_memory;  // where its sums are
  bool is_scaled;         // it takes only MMAs with block scales
  int most_sums;          // that one MMA may have, or 0
  int speedup;            // log2 of its rate over that in the GPU's row
  Unit unit;              // that does the work
  int latency;            // in cycles, beyond its work
} MmaInstruction;

// Fastest first. The last takes any operands.
const MmaInstruction *tile_mma_instructions(size_t *count);
// NULL for an unknown name.
const MmaInstruction *tile_find_mma_instruction(const char *name);
