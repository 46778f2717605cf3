#include "Target/Target.h"

#include <stdio.h>
#include <string.h>

enum {
  TURING = FEATURE_TURING_MMA,
  SINCE_AMPERE = FEATURE_MMA_SYNC | FEATURE_CP_ASYNC | FEATURE_AMPERE_ALU,
  AMPERE = SINCE_AMPERE | FEATURE_LARGE_SHARED,
  ADA = AMPERE | FEATURE_FP8,
  SINCE_HOPPER = SINCE_AMPERE | FEATURE_FP8 | FEATURE_TMA | FEATURE_SETMAXNREG | FEATURE_CLUSTERS | FEATURE_STMATRIX |
                 FEATURE_BF16_ATOMICS | FEATURE_TF32_ROUNDING | FEATURE_TALL_F64_MMA | FEATURE_VECTOR_ATOMICS |
                 FEATURE_GRID_DEPENDENCIES,
  HOPPER = SINCE_HOPPER | FEATURE_WGMMA | FEATURE_MULTICAST,
  THOR = SINCE_HOPPER | FEATURE_TCGEN05,
  SERVER = THOR | FEATURE_MULTICAST | FEATURE_MULTIMEM, // Blackwell and later
  BLACKWELL = SINCE_HOPPER | FEATURE_SCALED_MMA,
};

// Estimates for the instructions that we use: published peaks, and for loads what GEMMs reach on an H100. Only their
// ratios matter: they order the work of a loop, and name the unit that bounds it.
#define RATES(tensor_cores, alu) {tensor_cores, alu, 16, 128, 48}

enum { DEFAULT_ROW = 6 };

// Of the rows that a GPU can run, the last is the best. ptxas gives more than 48 KiB only to the `a` forms.
// clang-format off
static const Target targets[] = {
    {"sm_75",   "sm_75",   "sm_75",   75,  48 * KIB,  64 * KIB, 1024, TURING,    RATES(512, 64)},
    {"sm_80",   "sm_80",   "sm_80",   80,  48 * KIB, 164 * KIB, 2048, AMPERE,    RATES(1024, 64)},
    {"sm_86",   "sm_86",   "sm_86",   86,  48 * KIB, 100 * KIB, 1536, AMPERE,    RATES(256, 128)},
    {"sm_87",   "sm_87",   "sm_87",   87,  48 * KIB, 164 * KIB, 1536, AMPERE,    RATES(1024, 128)},
    {"sm_88",   "sm_88",   "sm_88",   88,  48 * KIB, 100 * KIB, 1536, AMPERE,    RATES(256, 128)},
    {"sm_89",   "sm_89",   "sm_89",   89,  48 * KIB, 100 * KIB, 1536, ADA,       RATES(256, 128)},
    {"sm_90",   "sm_90a",  "sm_90",   90, 227 * KIB, 228 * KIB, 2048, HOPPER,    RATES(2048, 128)},
    {"sm_100f", "sm_100f", "sm_100", 100,  48 * KIB, 228 * KIB, 2048, SERVER,    RATES(1024, 128)},
    {"sm_100",  "sm_100a", "sm_100", 100, 227 * KIB, 228 * KIB, 2048, SERVER,    RATES(1024, 128)},
    {"sm_103f", "sm_103f", "sm_103", 103,  48 * KIB, 228 * KIB, 2048, SERVER,    RATES(1024, 128)},
    {"sm_103",  "sm_103a", "sm_103", 103, 227 * KIB, 228 * KIB, 2048, SERVER,    RATES(1024, 128)},
    {"sm_107f", "sm_107f", "sm_107", 107,  48 * KIB, 228 * KIB, 1024, SERVER,    RATES(1024, 128), 4, "sm_100f"},
    {"sm_107",  "sm_107a", "sm_107", 107, 227 * KIB, 228 * KIB, 1024, SERVER,    RATES(1024, 128), 4, "sm_100f"},
    {"sm_110f", "sm_110f", "sm_110", 110,  48 * KIB, 228 * KIB, 1536, THOR,      RATES(1024, 128)},
    {"sm_110",  "sm_110a", "sm_110", 110, 227 * KIB, 228 * KIB, 1536, THOR,      RATES(1024, 128)},
    {"sm_120f", "sm_120f", "sm_120", 120,  48 * KIB, 100 * KIB, 1536, BLACKWELL, RATES(256, 128)},
    {"sm_120",  "sm_120a", "sm_120", 120,  99 * KIB, 100 * KIB, 1536, BLACKWELL, RATES(256, 128)},
    {"sm_121f", "sm_121f", "sm_121", 121,  48 * KIB, 100 * KIB, 1536, BLACKWELL, RATES(256, 128)},
    {"sm_121",  "sm_121a", "sm_121", 121,  99 * KIB, 100 * KIB, 1536, BLACKWELL, RATES(256, 128)},
};
// clang-format on

const Target *tile_default_target(void) {
  return &targets[DEFAULT_ROW];
}

const Target *tile_targets(size_t *count) {
  *count = COUNT_OF(targets);
  return targets;
}

bool tile_target_is_exclusive(const Target *target) {
  return strcmp(target->name, target->ptx_name) != 0;
}

bool tile_target_runs_on(const Target *target, int compute_capability) {
  if (tile_target_is_exclusive(target))
    return compute_capability == target->compute_capability;
  bool is_for_family = strcmp(target->name, target->hint_key) != 0;
  return compute_capability >= target->compute_capability &&
         (!is_for_family || compute_capability / 10 == target->compute_capability / 10);
}

TileStatus tile_target_find(TileContext *context, const char *name, const Target **target) {
  char known[COUNT_OF(targets) * sizeof ", sm_100f"];
  size_t size = 0;
  for (size_t i = 0; i < COUNT_OF(targets); i++) {
    if (strcmp(name, targets[i].name) == 0 || strcmp(name, targets[i].ptx_name) == 0) {
      *target = &targets[i];
      return TILE_OK;
    }
    size += (size_t)snprintf(known + size, sizeof known - size, "%s%s", i ? ", " : "", targets[i].name);
  }
  return tile_fail(context, TILE_ERROR_UNSUPPORTED, NO_LOCATION, "unknown target '%s'; the targets are %s", name,
                   known);
}
