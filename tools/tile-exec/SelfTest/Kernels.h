// The kernels of the self-test. Kernels/frame.mlir says what they have in common.
#pragma once

#include "IR/IR.h"
#include "Target/Target.h"

typedef struct {
  const char *name;
  const char *body;
  const char *definitions; // as for -D
  Features needs;          // any one of these, without which it would only repeat another kernel; or 0
} TestKernel;

// A kernel's parameters.
enum { TEST_A, TEST_B, TEST_A_SCALES, TEST_B_SCALES, TEST_OUT, TEST_SIDE, TEST_VARIANTS, TEST_PARAMETER_COUNT };

// Block i computes the variant i % VARIANT_PERIOD % variants. No GPU has a multiple of this many SMs, so a persistent
// block meets several variants, and cannot pass with stale data.
enum { VARIANT_PERIOD = 61, MOST_VARIANTS = 4, SCALE_ROWS = 256 };

// The one whose speed is worth telling.
#define TIMED_KERNEL "gemm-bf16"

const TestKernel *tile_test_kernels(size_t *count);
// NULL for an unknown name.
const TestKernel *tile_find_test_kernel(const char *name);

typedef struct {
  Module *module; // it goes with the context
  TileArgument values;
  int64_t tile_elements; // that a block writes
} TestModule;

TILE_CHECKED TileStatus tile_make_test_module(Arena *arena, const TestKernel *kernel, TestModule *made);
