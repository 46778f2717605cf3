// Whole files, in and out.
#pragma once

#include "Support/Diagnostic.h"

// "-" is standard input. The bytes are terminated and live in `arena`.
TILE_CHECKED TileStatus tile_read_file(Arena *arena, const char *path, Bytes *contents);

// Writes all of `contents` or nothing: a regular file is staged beside its place and renamed.
TILE_CHECKED TileStatus tile_write_file(Arena *arena, const char *path, Bytes contents);
