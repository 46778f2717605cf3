// Finds, by running them again, the switches that make failed kernels of the self-test pass.
#pragma once

#include "tile-exec/SelfTest/Trial.h"

typedef struct {
  const char *switches; // as for -mattr; empty if none helps
  bool *is_cured;       // for each trial: whether it failed, and passes with them
} Cures;

// `features` are those that are on. The trials must have run without switches.
TILE_CHECKED TileStatus tile_find_cures(Tool *tool, const TrialSettings *settings, Features features, Trials trials,
                                        Cures *cures);
