// Files that show what a compile did.
#pragma once

#include "IR/IR.h"

// A folder of its own for each compile, with the stages numbered in order.
typedef struct {
  Arena *arena;
  const char *folder; // NULL when nothing is kept
  int files;
  TileStatus status; // of the first write that failed
} Dump;

// `parent` may be NULL. The module is the first stage.
TILE_CHECKED TileStatus tile_dump_open(Arena *arena, const char *parent, const Module *module, Dump *dump);
void tile_dump_module(Dump *dump, const char *stage, const Module *module);
void tile_dump_bytes(Dump *dump, const char *name, Bytes contents);

// After an internal error: saves the module in the temporary folder, and says how to meet the error again.
void tile_write_reproducer(Arena *arena, const Module *module, const char *options);
