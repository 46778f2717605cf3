// From a module that has been through the passes to PTX.
#pragma once

#include "IR/IR.h"
#include "Target/Target.h"

// An entry's shared memory is one array, whose name begins so.
#define SHARED_ARRAY_NAME "__tile_shared"

typedef struct LoweredModule LoweredModule;

// The result lives in `arena`.
TILE_CHECKED TileStatus tile_lower_module(Arena *arena, const Module *module, const Target *target, bool line_info,
                                          LoweredModule **lowered);

int tile_lowered_threads(const LoweredModule *lowered, const Op *entry);
bool tile_lowered_needs_libdevice(const LoweredModule *lowered);
TILE_CHECKED TileStatus tile_link_libdevice(LoweredModule *lowered, const char *path, Bytes bitcode);
TILE_CHECKED TileStatus tile_optimize_lowered(LoweredModule *lowered, int opt_level);

// The text lives in `arena`.
Bytes tile_print_lowered(const LoweredModule *lowered, Arena *arena);
TILE_CHECKED TileStatus tile_emit_ptx(LoweredModule *lowered, Arena *arena, Bytes *ptx);
