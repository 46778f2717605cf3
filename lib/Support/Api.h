// What the functions of the public API share.
#pragma once

#include "Support/Diagnostic.h"

// Runs `work` under tile_protect, with an arena that goes afterwards.
TILE_CHECKED TileStatus tile_with_scratch(TileContext *context, TileStatus (*work)(Arena *scratch, void *data),
                                          void *data);

// Fills our version of a struct that begins with its size from the caller's, which may be older, newer or NULL.
TILE_CHECKED TileStatus tile_read_options(TileContext *context, const char *type_name, const void *theirs, void *ours,
                                          size_t our_size);

// For what outlives contexts, and so comes from malloc.
#define tile_no_memory(context) tile_fail(context, TILE_ERROR_MEMORY, NO_LOCATION, "out of memory")

// Runs `work` under tile_protect, and keeps its diagnostics from the handler. `error` gets the start of the first
// error.
enum { QUIET_ERROR_SIZE = 512 };
TILE_CHECKED TileStatus tile_quietly(TileContext *context, TileStatus (*work)(Arena *scratch, void *data), void *data,
                                     char error[QUIET_ERROR_SIZE]);
