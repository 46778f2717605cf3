#include "Target/Instructions.h"

#include <string.h>

enum {
  SIXTEEN_BITS = INPUT_F16 | INPUT_BF16,
  NARROW = INPUT_I8 | INPUT_FP8 | SIXTEEN_BITS | INPUT_TF32,
  ANY_INPUT = NARROW | INPUT_F32 | INPUT_F64,
};

static const MmaInstruction instructions[] = {
    {"wgmma", FEATURE_WGMMA, NARROW, .rough_inputs = INPUT_FP8, .f16_sums = INPUT_F16, .transposed = SIXTEEN_BITS,
     .rows = 64, .columns = 8, .depth_bytes = 32, .warps = 4, .takes_registers = true, .is_async = true,
     .unit = UNIT_TENSOR_CORES, .latency = 96},
    {"mma.sync", FEATURE_MMA_SYNC, NARROW | INPUT_F64, .transposed = ANY_INPUT, .rows = 16, .columns = 8,
     .depth_bytes = 32, .warps = 1, .takes_registers = true, .unit = UNIT_TENSOR_CORES, .latency = 32},
    {"mma.sync.turing", FEATURE_TURING_MMA, INPUT_I8 | INPUT_FP8 | INPUT_F16, .transposed = ANY_INPUT, .rows = 16,
     .columns = 8, .depth_bytes = 32, .warps = 1, .takes_registers = true, .unit = UNIT_TENSOR_CORES, .latency = 32},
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
