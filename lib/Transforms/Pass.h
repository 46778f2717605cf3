// What a pass is given. It runs on one entry at a time, unless Passes.def says that it is for the module.
#pragma once

#include "IR/Builder.h"
#include "IR/Schedule.h"
#include "Support/Bits.h"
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

// How an entry gives way, step by step, if its memory runs out in spite of the scheduler's estimate. With one slot it
// also gives up tensor memory. From the last step on, the limits on tiles halve.
enum { FALLBACK_TWO_SLOTS = 1, FALLBACK_ONE_SLOT, FALLBACK_SMALLER_PIECES };

int64_t tile_pass_option(const Pass *pass, const char *key, int64_t fallback);

// An attribute that the scheduler, or the driver, has set on the entry.
static inline int64_t tile_setting(const Pass *pass, AttrKey key) {
  return tile_op_integer(pass->entry, key);
}

// How often an entry's limits have been halved, if they start to be at that step of the fallback.
static inline int tile_halvings(const Pass *pass, int first_step) {
  int64_t steps = tile_setting(pass, ATTR_FALLBACK);
  return steps < first_step ? 0 : (int)smaller(steps - first_step + 1, 10);
}

PRINTF_LIKE(4) void tile_remark(const Op *op, TileSeverity severity, const char *name, const char *format, ...);
