// How far through the pipeline an entry is, as its ops show. A pipeline that a user writes may be in any order, and its
// input may have been edited, so each pass says in Passes.def what it relies on.
#pragma once

#include "IR/IR.h"

enum {
  EXPANDED = 1 << 0,
  RAISED = 1 << 1,
  PLANNED = 1 << 2,
  SELECTED = 1 << 3,
  HAS_ROLES = 1 << 4,
  PIPELINED = 1 << 5,
  OVERLAPPED = 1 << 6,
  LAID_OUT = 1 << 7,
};
typedef unsigned Phases;

// Fails at the first op that a stage in `after` would have replaced, or that one in `before` has made.
TILE_CHECKED TileStatus tile_check_phase(const Op *entry, const char *pass, Phases after, Phases before);
