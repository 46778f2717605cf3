// How far through the pipeline an entry is, as its ops show. A pipeline that a user writes may be in any order, and its
// input may have been edited, so each pass says in Passes.def what it relies on.
#pragma once

#include "IR/IR.h"
#include "Target/Target.h"

enum {
  EXPANDED = 1 << 0,
  RAISED = 1 << 1,
  SELECTED = 1 << 2,
  SCHEDULED = 1 << 3,
  CARRIED_OUT = 1 << 4,
  SYNCHRONIZED = 1 << 5,
  LAID_OUT = 1 << 6,
};
typedef unsigned Phases;

// Fails at the first op that a phase in `after` would have replaced, or that one in `before` has made.
TILE_CHECKED TileStatus tile_check_phase(const Target *target, const Op *entry, const char *pass, Phases after,
                                         Phases before);
