// Runs named passes over a module.
#pragma once

#include "IR/IR.h"
#include "Target/Target.h"

typedef struct {
  const Target *target;
  int opt_level;
  bool verify_each;  // run the verifier after every pass
  bool may_overflow; // an entry that needs too much shared memory is no error, since the caller will compile it again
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
