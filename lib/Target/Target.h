// One row of capabilities per GPU. Passes ask for a capability, and never compare architecture numbers.
#pragma once

#include "Support/Diagnostic.h"

typedef struct {
  const char *name;     // as clients spell it
  const char *ptx_name; // as .target and ptxas do
  const char *hint_key; // the GPU's own name, without the `f` of a family
  int compute_capability;
  int static_shared_bytes;         // the most that a block can declare
  int multiprocessor_shared_bytes; // shared by resident blocks, each of which also takes 1 KiB
  int multiprocessor_threads;
  int ptx_minor;             // it needs PTX 9.N, which came with CUDA 13.N
  const char *llvm_stand_in; // what LLVM compiles for, if it does not know this target
  bool has_wgmma;            // and setmaxnreg
  bool has_tma;              // and the mbarrier and proxy operations that go with it
  bool has_stmatrix;
  bool has_fp8;             // conversions and mma.sync for e4m3 and e5m2
  bool has_bf16_arithmetic; // atomic addition too
  bool has_tf32_rounding;   // to nearest even, in one instruction
  bool has_tall_f64_mma;    // of 16 rows, where the others have 8
  bool has_vector_atomics;  // which add up to 16 bytes of floats
  bool has_grid_dependencies;
  bool has_clusters;
  bool has_multimem; // in Tile IR, with unicast and multicast pointers
} Target;

const Target *tile_default_target(void);
const Target *tile_targets(size_t *count);

// Whether its PTX, as sm_90a's, runs on that one GPU and no later one.
bool tile_target_is_exclusive(const Target *target);
// Other PTX also runs on later GPUs: that of a family, as sm_100f's, only on those of the same major version.
bool tile_target_runs_on(const Target *target, int compute_capability);

// Takes "sm_90" and "sm_90a" alike; "sm_100f" is a target of its own. The error for any other name lists the targets.
TILE_CHECKED TileStatus tile_target_find(TileContext *context, const char *name, const Target **target);
