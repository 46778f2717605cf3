// The rules of Tile IR. Readers run this on what they read, so everything after them may rely on it.
#pragma once

#include "IR/IR.h"

// What readers accept, so that a small file cannot ask for unbounded stack or memory.
enum {
  MAX_NESTING = 200,    // of regions, and of types, attributes and locations
  MAX_OPS = 1 << 20,    // in a module
  MAX_VALUES = 1 << 21, // in a module
  MAX_MODULES_IN_FILE = 256,
  MAX_DATA_BYTES = 96 * MEBIBYTE, // of a module's constants and strings, counted at each use
  MAX_ALIGNMENT = 16 * MEBIBYTE,  // of a global or an alloca
};
#define MAX_ALLOCA_ELEMENTS ((int64_t)1 << 32)

TILE_CHECKED TileStatus tile_verify_module(const Module *module);

// Checks `type` itself, and trusts the types that it is made of. It need not be interned.
TILE_CHECKED TileStatus tile_verify_type(Arena *scratch, Location location, const Type *type);
