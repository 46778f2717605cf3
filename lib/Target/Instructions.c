#include "Target/Instructions.h"

#include <string.h>

enum {
  SIXTEEN_BITS = INPUT_F16 | INPUT_BF16,
  NARROW = INPUT_I8 | INPUT_FP8 | SIXTEEN_BITS | INPUT_TF32,
  ANY_INPUT = NARROW | INPUT_F32 | INPUT_F64,
};

#define TCGEN05                                                                                                        \
  .rows = 128, .columns = 16, .depth_bytes = 32, .warps = 4, .is_async = true, .in_tensor_memory = true, .speedup = 2, \
  .unit = UNIT_TENSOR_CORES, .latency = 128
#define MMA_SYNC                                                                                                       \
  .transposed = ANY_INPUT, .rows = 16, .columns = 8, .depth_bytes = 32, .warps = 1, .takes_registers = true,           \
  .unit = UNIT_TENSOR_CORES, .latency = 32

// Sums of integers must saturate, and that form of tcgen05 is not among those that the simulator has checked.
// To a scaled instruction, pairs of f4 are bytes. In tensor memory, half of the columns are then left for the scales.
static const MmaInstruction instructions[] = {
    {"tcgen05.block_scale", FEATURE_TCGEN05, INPUT_FP8 | INPUT_I8, TCGEN05, .transposed = INPUT_FP8, .is_scaled = true,
     .most_sums = 128 * 256},
    {"tcgen05", FEATURE_TCGEN05, NARROW & ~INPUT_I8, TCGEN05, .transposed = INPUT_FP8 | SIXTEEN_BITS,
     .most_sums = 128 * 512},
    {"wgmma", FEATURE_WGMMA, NARROW, .rough_inputs = INPUT_FP8, .f16_sums = INPUT_F16, .transposed = SIXTEEN_BITS,
     .rows = 64, .columns = 8, .depth_bytes = 32, .warps = 4, .takes_registers = true, .is_async = true,
     .unit = UNIT_TENSOR_CORES, .latency = 96},
    {"mma.sync.block_scale", FEATURE_SCALED_MMA, INPUT_FP8 | INPUT_I8, MMA_SYNC, .is_scaled = true},
    {"mma.sync", FEATURE_MMA_SYNC, NARROW | INPUT_F64, MMA_SYNC},
    {"mma.sync.turing", FEATURE_TURING_MMA, INPUT_I8 | INPUT_FP8 | INPUT_F16, MMA_SYNC},
    {"fma", 0, ANY_INPUT, .transposed = ANY_INPUT, .rows = 1, .columns = 1, .depth_bytes = 1, .warps = 1,
     .unit = UNIT_ALU},
};

const MmaInstruction *tile_mma_instructions(size_t *count) {
  *count = COUNT_OF(instructions);
  return instructions;
}

const MmaInstruction *tile_find_mma_instruction(const char *name) {
  for (size_t i = 0; name && i < COUNT_OF(instructions); i++)
    if (strcmp(name, instructions[i].name) == 0)
      return &instructions[i];
  return NULL;
}
