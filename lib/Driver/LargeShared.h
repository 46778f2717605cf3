// More static shared memory than ptxas allows. Before Hopper it stops at 48 KiB, but the driver takes whatever a
// cubin's section says. So ptxas is shown arrays of 48 KiB, and their sections are enlarged afterwards.
#pragma once

#include "Target/Target.h"

typedef struct {
  const char *entry;
  long bytes; // as the PTX declared them
} LargeArray;

typedef struct {
  Bytes ptx; // for ptxas
  VECTOR(LargeArray) arrays;
} ShrunkPtx;

// Leaves the PTX as it is unless the target has FEATURE_LARGE_SHARED, and one of our entries needs it.
ShrunkPtx tile_shrink_shared(Arena *arena, Bytes ptx, const Target *target);
bool tile_needs_large_shared(Arena *arena, Bytes ptx, const Target *target);

// Gives the arrays their sizes again, in the cubin and in ptxas's log.
TILE_CHECKED TileStatus tile_enlarge_shared(Arena *arena, const ShrunkPtx *shrunk, Bytes *cubin, const char **log);
