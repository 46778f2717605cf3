// The machine description: one row for each GPU, with its features, its capacities and the speed of its units. Passes
// ask for these, and never compare architecture numbers.
#pragma once

#include "Support/Diagnostic.h"

enum {
  FEATURE_TCGEN05 = 1 << 0, // with accumulators in tensor memory
  FEATURE_WGMMA = 1 << 1,
  FEATURE_SCALED_MMA = 1 << 2,   // mma.sync with block scales
  FEATURE_MMA_SYNC = 1 << 3,     // in Ampere's shapes and types
  FEATURE_TURING_MMA = 1 << 4,   // mma.sync in Turing's, which are half as deep
  FEATURE_TALL_F64_MMA = 1 << 5, // of 16 rows, where the others have 8
  FEATURE_TMA = 1 << 6,          // and the mbarrier and proxy operations that go with it
  FEATURE_CLUSTERS = 1 << 7,
  FEATURE_MULTICAST = 1 << 8, // TMA feeds the CTAs of a cluster at the cost of one
  FEATURE_CP_ASYNC = 1 << 9,
  FEATURE_SETMAXNREG = 1 << 10, // warpgroups can pass registers to each other
  FEATURE_STMATRIX = 1 << 11,
  FEATURE_LARGE_SHARED = 1 << 12,  // more than ptxas allows: see Driver/LargeShared.h
  FEATURE_AMPERE_ALU = 1 << 13,    // bf16 and tf32, conversions in pairs, redux, and extremes that keep NaN
  FEATURE_FP8 = 1 << 14,           // conversions and mma.sync for e4m3 and e5m2
  FEATURE_TF32_ROUNDING = 1 << 15, // to nearest even, in one instruction
  FEATURE_BF16_ATOMICS = 1 << 16,
  FEATURE_VECTOR_ATOMICS = 1 << 17, // which add up to 16 bytes of floats
  FEATURE_GRID_DEPENDENCIES = 1 << 18,
  FEATURE_MULTIMEM = 1 << 19, // in Tile IR, with unicast and multicast pointers
};
typedef unsigned Features;

// The parts of an SM that work side by side.
typedef enum { UNIT_TENSOR_CORES, UNIT_ALU, UNIT_SFU, UNIT_SHARED_MEMORY, UNIT_COPY, UNIT_COUNT } Unit;

enum { KIB = 1024 };

// What every GPU here has in each SM.
enum {
  SM_REGISTERS = 65536,
  SM_SCHEDULERS = 4,            // each has a quarter of the registers and of the units
  MOST_THREAD_REGISTERS = 255,  // without setmaxnreg
  REGISTER_STEP = 8,            // a thread's registers are a multiple of this
  RESERVED_SHARED_BYTES = 1024, // the driver's, for each resident block
};

typedef struct {
  const char *name;     // as clients spell it
  const char *ptx_name; // as .target and ptxas do
  const char *hint_key; // the GPU's own name, without the `f` of a family
  int compute_capability;
  int static_shared_bytes; // the most that a block can declare
  int sm_shared_bytes;     // for all resident blocks
  int sm_threads;
  Features features;
  // An SM's work in one cycle. Tensor cores count multiply-adds of 16-bit floats, and the last two units count bytes.
  int rates[UNIT_COUNT];
  int ptx_minor;             // it needs PTX 9.N, which came with CUDA 13.N
  const char *llvm_stand_in; // what LLVM compiles for, if it does not know this target
  Features on_request;       // which it has, but uses only if asked to: see Features.h
} Target;

static inline bool tile_target_has(const Target *target, Features features) {
  return (target->features & features) == features;
}

const Target *tile_default_target(void);
const Target *tile_targets(size_t *count);

// Whether its PTX, as sm_90a's, runs on that one GPU and no later one.
bool tile_target_is_exclusive(const Target *target);
// Other PTX also runs on later GPUs: that of a family, as sm_100f's, only on those of the same major version.
bool tile_target_runs_on(const Target *target, int compute_capability);

// Takes "sm_90" and "sm_90a" alike; "sm_100f" is a target of its own. The error for any other name lists the targets.
TILE_CHECKED TileStatus tile_target_find(TileContext *context, const char *name, const Target **target);
