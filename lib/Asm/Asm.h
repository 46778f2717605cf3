// The text form of Tile IR, in and out.
#pragma once

#include "IR/IR.h"

typedef VECTOR(Module *) Modules;

typedef struct {
  bool allow_test_ops; // testing$func, and ops outside a module
  bool allow_schedule; // the ops, types, plans and layouts that passes add
  uint32_t first_line; // of `text` within its file, or 0 for the first
} ParseOptions;

// Parses and verifies every module in `text`. The list grows in `arena`; the modules borrow nothing, and the
// caller destroys them. On failure the list is as it was.
TILE_CHECKED TileStatus tile_parse_text(Arena *arena, const char *file_name, Bytes text, ParseOptions options,
                                        Modules *modules);

void tile_print_module(const Module *module, Text *out);
// Each op that has an origin is followed by its loc(...).
void tile_print_module_with_locations(const Module *module, Text *out);
