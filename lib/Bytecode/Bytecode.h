// The binary form of Tile IR, in and out. Versions are named by the N of 13.N.
#pragma once

#include "IR/IR.h"

enum { BYTECODE_MAJOR = 13, BYTECODE_OLDEST_MINOR = 1, BYTECODE_NEWEST_MINOR = 5 };

// Whether `contents` begins as bytecode does, even if it is cut short.
bool tile_is_bytecode(Bytes contents);

// Reads and verifies a module, which borrows nothing. The caller destroys it.
TILE_CHECKED TileStatus tile_read_bytecode(TileContext *context, const char *file_name, Bytes contents,
                                           Module **module);

// Appends a verified module to `out`. What that version cannot hold is a located error, and appends nothing.
TILE_CHECKED TileStatus tile_write_bytecode(const Module *module, int minor_version, Text *out);
