// Checks cases in child processes, so that a crash, a hang or a lost GPU context costs one case. A worker goes on from
// case to case, in one CUDA context, until one fails.
#pragma once

#include "fuzz/Check.h"

typedef struct {
  CheckOptions check;
  int jobs;
  unsigned seconds; // for each case
  bool is_quiet;    // drop what workers write to standard error
  uint64_t count;
  uint64_t skipped; // of those, once they have run
  // Runs in a worker.
  TileStatus (*check_case)(Arena *arena, uint64_t index, const CheckOptions *options, Verdict *verdict, void *data);
  // Runs in the caller.
  void (*take_failure)(uint64_t index, const Verdict *verdict, void *data);
  void *data;
} Batch;

// Fails only if the cases cannot be run at all.
TILE_CHECKED TileStatus fuzz_run_batch(TileContext *context, Batch *batch);
