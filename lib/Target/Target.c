#include "Target/Target.h"

#include <stdio.h>
#include <string.h>

#define KIB 1024
#define SINCE_HOPPER                                                                                                   \
  .has_tma = true, .has_stmatrix = true, .has_fp8 = true, .has_bf16_arithmetic = true, .has_tf32_rounding = true,      \
  .has_tall_f64_mma = true, .has_vector_atomics = true, .has_grid_dependencies = true, .has_clusters = true
#define SERVER_BLACKWELL .has_multimem = true, SINCE_HOPPER
#define UNKNOWN_TO_LLVM(stand_in, version) .llvm_stand_in = (stand_in), .ptx_minor = (version)

enum { DEFAULT_ROW = 5 };

// Of the rows that a GPU can run, the last is the best. ptxas gives more than 48 KiB only to the `a` forms.
static const Target targets[] = {
    {"sm_80", "sm_80", "sm_80", 80, 48 * KIB, 164 * KIB, 2048},
    {"sm_86", "sm_86", "sm_86", 86, 48 * KIB, 100 * KIB, 1536},
    {"sm_87", "sm_87", "sm_87", 87, 48 * KIB, 164 * KIB, 1536},
    {"sm_88", "sm_88", "sm_88", 88, 48 * KIB, 100 * KIB, 1536},
    {"sm_89", "sm_89", "sm_89", 89, 48 * KIB, 100 * KIB, 1536, .has_fp8 = true},
    [DEFAULT_ROW] = {"sm_90", "sm_90a", "sm_90", 90, 227 * KIB, 228 * KIB, 2048, .has_wgmma = true, SINCE_HOPPER},
    {"sm_100f", "sm_100f", "sm_100", 100, 48 * KIB, 228 * KIB, 2048, SERVER_BLACKWELL},
    {"sm_100", "sm_100a", "sm_100", 100, 227 * KIB, 228 * KIB, 2048, SERVER_BLACKWELL},
    {"sm_103f", "sm_103f", "sm_103", 103, 48 * KIB, 228 * KIB, 2048, SERVER_BLACKWELL},
    {"sm_103", "sm_103a", "sm_103", 103, 227 * KIB, 228 * KIB, 2048, SERVER_BLACKWELL},
    {"sm_107f", "sm_107f", "sm_107", 107, 48 * KIB, 228 * KIB, 1024, UNKNOWN_TO_LLVM("sm_100f", 4), SERVER_BLACKWELL},
    {"sm_107", "sm_107a", "sm_107", 107, 227 * KIB, 228 * KIB, 1024, UNKNOWN_TO_LLVM("sm_100f", 4), SERVER_BLACKWELL},
    {"sm_110f", "sm_110f", "sm_110", 110, 48 * KIB, 228 * KIB, 1536, SINCE_HOPPER},
    {"sm_110", "sm_110a", "sm_110", 110, 227 * KIB, 228 * KIB, 1536, SINCE_HOPPER},
    {"sm_120f", "sm_120f", "sm_120", 120, 48 * KIB, 100 * KIB, 1536, SINCE_HOPPER},
    {"sm_120", "sm_120a", "sm_120", 120, 99 * KIB, 100 * KIB, 1536, SINCE_HOPPER},
    {"sm_121f", "sm_121f", "sm_121", 121, 48 * KIB, 100 * KIB, 1536, SINCE_HOPPER},
    {"sm_121", "sm_121a", "sm_121", 121, 99 * KIB, 100 * KIB, 1536, SINCE_HOPPER},
};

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
