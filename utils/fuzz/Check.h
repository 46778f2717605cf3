// Runs one case: through bytecode and back, on the interpreter, and compiled on the simulator or a GPU.
#pragma once

#include "Runtime/Device.h"
#include "fuzz/Case.h"
#include "fuzz/Judge.h"

typedef struct {
  DeviceKind device;
  const Target *gpu; // the newest target that the GPU can run, which stands in for those it cannot
  Machine machine;
  bool assembles;    // run ptxas too, whose code a GPU then runs
  const char *ptxas; // or NULL to search
  Judge judge;
  const char *dump_dir;
} CheckOptions;

// Kept up to date, so that it tells where a crash or a hang was.
typedef struct {
  char stage[32];
  char message[1024]; // the first error with its notes; empty if there was none
  bool is_skipped;    // the message says why
} Verdict;

// Takes the diagnostics of a check. `data` is the verdict.
void fuzz_record_diagnostic(const TileDiagnostic *diagnostic, void *data);

TILE_CHECKED TileStatus fuzz_check(Arena *arena, const SourceFile *file, const CheckOptions *options, Verdict *verdict);
