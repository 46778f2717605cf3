// Copies of a call's tensors on the host, so that the tuner can undo a launch and compare the results of two. A copy
// is laid out as its tensor is, with zeros in the gaps: those may belong to other work, and are never read or written.
#pragma once

#include "Runtime/Function.h"

typedef struct {
  const char *name;
  const Tensor *tensor;
  size_t size;
  char *before, *expected;
  bool may_differ; // from `before`, on the device
} Snapshot;

typedef struct {
  Arena *arena;
  TileDevice *device;
  VECTOR(Snapshot) tensors;
  char *buffer; // as large as the largest
  bool has_expected;
} Snapshots;

TILE_CHECKED TileStatus tile_snapshots_take(Arena *arena, const TileFunction *function, const TileBinding *binding,
                                            Snapshots *snapshots);

// Follows a launch, and notes which tensors it wrote. The first results become the expected ones. `wrong` is the name
// of a tensor that is not within the tolerance of those, or NULL.
TILE_CHECKED TileStatus tile_snapshots_compare(Snapshots *snapshots, double tolerance, const char **wrong);

// Puts back the tensors that the last comparison found written, or all of them.
TILE_CHECKED TileStatus tile_snapshots_restore(const Snapshots *snapshots, bool all);
