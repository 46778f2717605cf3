// Runs named passes over a module.
#pragma once

#include "IR/IR.h"
#include "Target/Target.h"

typedef struct {
  const Target *target;
  int opt_level;
  int retreat;      // how many plans have failed to fit; each asks for a more modest one
  bool verify_each; // run the verifier after every pass
  bool *overflowed; // if set, running out of shared memory is noted here instead of being an error
  void (*after_pass)(const char *name, const Module *module, double seconds, void *data);
  void *data;
} PassSettings;

typedef struct {
  const char *name;
  const char *summary;
} PassInfo;

// The pass at that place in the list of all passes, or NULL past its end.
const PassInfo *tile_pass_info(size_t index);

// `pipeline` reads "a,b{key=value},c"; "default" stands for the passes of a whole compile.
TILE_CHECKED TileStatus tile_run_passes(Module *module, const char *pipeline, const PassSettings *settings);
