// What a pass is given. It runs on one entry at a time, unless Passes.def says that it is for the module.
#pragma once

#include "IR/Builder.h"
#include "Transforms/PassManager.h"

typedef struct {
  Module *module;
  Op *entry;
  Arena *arena; // freed after the pass
  const Target *target;
  const PassSettings *settings;
  Bytes options;
} Pass;

#define TILE_PASS(function, ...) TILE_CHECKED TileStatus tile_pass_##function(Pass *pass);
#include "Transforms/Passes.def"

// How an entry's plan gives way, step by step, when its shared memory runs out. Past the last, the budgets halve.
enum { FALLBACK_FEWER_STAGES = 1, FALLBACK_ONE_STAGE, FALLBACK_SMALLER_PIECES };

// What one iteration of a loop that make-persistent has made runs.
enum { WALKS_BLOCKS = 1, WALKS_BALANCED_RUNS };

int64_t tile_pass_option(const Pass *pass, const char *key, int64_t fallback);

// An attribute that plan-block, or the driver, has set on the entry.
static inline int64_t tile_setting(const Pass *pass, AttrKey key) {
  return tile_op_integer(pass->entry, key);
}

PRINTF_LIKE(4) void tile_remark(const Op *op, TileSeverity severity, const char *name, const char *format, ...);
