// Runs one kernel of the self-test on a device, and compares every block's tile with the interpreter's, bit for bit.
//
// The interpreter computes each variant once. The device repeats them over a whole grid. Inputs are small whole
// numbers, so sums are exact in any order.
#pragma once

#include "Runtime/Device.h"
#include "tile-exec/SelfTest/Kernels.h"

typedef struct {
  Device *device;
  const TestModule *test;
  Image image;
  double repeat_seconds; // for how long a GPU launches it again
  void (*before_launch)(bool is_on_gpu);
} Experiment;

// Reports the first difference as an error. `teraflops` is the best launch's speed, if the kernel is a GEMM.
TILE_CHECKED TileStatus tile_compare_with_interpreter(const Experiment *experiment, double *teraflops);
