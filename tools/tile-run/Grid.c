#include "tile-run/Grid.h"

#include "tile-run/Arguments.h"

#include <string.h>

enum { LARGEST_GRID = (1 << 24) - 1 };

TileStatus tile_parse_grid(Tool *tool, const char *text, Grid *grid) {
  const char *next = text;
  *grid = (Grid){{1, 1, 1}};
  for (int axis = 0; axis < 3 && tile_take_count(&next, UINT32_MAX, &grid->counts[axis]) && grid->counts[axis];
       axis++) {
    if (*next == '/') {
      size_t size = strcspn(++next, ",");
      grid->divisors[axis] = tile_duplicate_string(tool->arena, next, size);
      next += size;
    } else if (grid->counts[axis] > LARGEST_GRID) {
      break;
    }
    if (!*next)
      return TILE_OK;
    if (*next++ != ',')
      break;
  }
  return tile_usage_error(tool, "option '--grid' takes X[,Y[,Z]], each from 1 to %d, but got '%s'", LARGEST_GRID, text);
}

void tile_evaluate_grid(void *grid, const TileArgument *values, uint64_t blocks[3]) {
  const Grid *written = grid;
  for (int axis = 0; axis < 3; axis++) {
    blocks[axis] = written->counts[axis];
    if (!written->divisors[axis])
      continue;
    const TileArgument *divisor = tile_argument_find(values, written->divisors[axis]);
    bool is_positive = divisor && divisor->kind == TILE_ARGUMENT_INTEGER && divisor->as.integer > 0;
    blocks[axis] = is_positive ? (blocks[axis] - 1) / (uint64_t)divisor->as.integer + 1 : 0;
  }
}

TileStatus tile_resolve_grid(Tool *tool, Grid *grid, const TileArgument *values, uint32_t blocks[3]) {
  uint64_t wide[3];
  tile_evaluate_grid(grid, values, wide);
  for (int axis = 0; axis < 3; axis++) {
    if (!wide[axis] || wide[axis] > LARGEST_GRID)
      return tile_usage_error(
          tool, "option '--grid' needs '%s' to be a positive integer parameter that leaves at most %d blocks",
          grid->divisors[axis], LARGEST_GRID);
    blocks[axis] = (uint32_t)wide[axis];
  }
  return TILE_OK;
}
