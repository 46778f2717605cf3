// One row of capabilities per GPU. Passes ask for a capability, and never compare architecture numbers.
#pragma once

#include "Support/Diagnostic.h"

typedef struct {
  const char *name;     // as clients and hints spell it
  const char *ptx_name; // as .target and ptxas do
  int compute_capability;
  int static_shared_bytes;         // the most that a block can declare
  int multiprocessor_shared_bytes; // shared by resident blocks, each of which also takes 1 KiB
  int multiprocessor_threads;
  bool has_wgmma; // and setmaxnreg
  bool has_tma;   // and the mbarrier and proxy operations that go with it
  bool has_stmatrix;
  bool has_fp8;             // conversions and mma.sync for e4m3 and e5m2
  bool has_bf16_arithmetic; // atomic addition too
  bool has_tf32_rounding;   // to nearest even, in one instruction
  bool has_tall_f64_mma;    // of 16 rows, where the others have 8
  bool has_vector_atomics;  // which add up to 16 bytes of floats
  bool has_grid_dependencies;
  bool has_clusters;
} Target;

const Target *tile_default_target(void);
const Target *tile_targets(size_t *count);

// Whether its PTX, as sm_90a's, runs on that one GPU and no later one.
bool tile_target_is_exclusive(const Target *target);

// Takes "sm_90" and "sm_90a" alike. The error for any other name lists the targets.
TILE_CHECKED TileStatus tile_target_find(TileContext *context, const char *name, const Target **target);
