// The option --grid, whose sizes may depend on compile-time parameters.
#pragma once

#include "Common/Tool.h"

// Each axis is a count, or a count divided by a parameter and rounded up, as in "4096/TM".
typedef struct {
  uint32_t counts[3];
  const char *divisors[3];
} Grid;

TILE_CHECKED TileStatus tile_parse_grid(Tool *tool, const char *text, Grid *grid);

// An axis whose divisor is not a positive integer among `values` becomes 0.
void tile_evaluate_grid(void *grid, const TileArgument *values, uint64_t blocks[3]);

// The same, but such an axis, or one that is too large, is a usage error.
TILE_CHECKED TileStatus tile_resolve_grid(Tool *tool, Grid *grid, const TileArgument *values, uint32_t blocks[3]);
