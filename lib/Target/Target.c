#include "Target/Target.h"

#include <stdio.h>
#include <string.h>

#define KIB 1024
#define SINCE_HOPPER                                                                                                   \
  .has_tma = true, .has_stmatrix = true, .has_fp8 = true, .has_bf16_arithmetic = true, .has_tf32_rounding = true,      \
  .has_tall_f64_mma = true, .has_vector_atomics = true, .has_grid_dependencies = true, .has_clusters = true

enum { DEFAULT_ROW = 3 };

static const Target targets[] = {
    {"sm_80", "sm_80", 80, 48 * KIB, 164 * KIB, 2048},
    {"sm_86", "sm_86", 86, 48 * KIB, 100 * KIB, 1536},
    {"sm_89", "sm_89", 89, 48 * KIB, 100 * KIB, 1536, .has_fp8 = true},
    [DEFAULT_ROW] = {"sm_90", "sm_90a", 90, 227 * KIB, 228 * KIB, 2048, .has_wgmma = true, SINCE_HOPPER},
    {"sm_100", "sm_100a", 100, 227 * KIB, 228 * KIB, 2048, SINCE_HOPPER},
    {"sm_103", "sm_103a", 103, 227 * KIB, 228 * KIB, 2048, SINCE_HOPPER},
    {"sm_110", "sm_110a", 110, 227 * KIB, 228 * KIB, 1536, SINCE_HOPPER},
    {"sm_120", "sm_120a", 120, 99 * KIB, 100 * KIB, 1536, SINCE_HOPPER},
    {"sm_121", "sm_121a", 121, 99 * KIB, 100 * KIB, 1536, SINCE_HOPPER},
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

TileStatus tile_target_find(TileContext *context, const char *name, const Target **target) {
  char known[COUNT_OF(targets) * sizeof ", sm_100"];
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
