// The text form of Tile IR, in and out.
#pragma once

#include "IR/IR.h"

typedef VECTOR(Module *) Modules;

typedef struct {
  bool allow_test_ops; // testing$func, and ops outside a module
  bool allow_schedule; // the ops, types, plans and layouts that passes add
  uint32_t first_line; // of `text` within its file, or 0 for the first
} ParseOptions;

// Parses and verifies every module in `text`. The list grows in `arena`; the caller destroys the modules.
TILE_CHECKED TileStatus tile_parse_text(Arena *arena, const char *file_name, Bytes text, ParseOptions options,
                                        Modules *modules);

void tile_print_module(const Module *module, Text *out);
