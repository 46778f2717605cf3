// PTX to a cubin, by whichever way the machine has.
#pragma once

#include "Driver/Toolchain.h"

// Prefers ptxas to the driver's cuLink, which needs a GPU and a costly context. The assembler's log becomes remarks.
// Only ptxas can assemble PTX that needs large shared memory: without one, this returns TILE_ERROR_NOT_FOUND in
// silence.
TILE_CHECKED TileStatus tile_assemble(Arena *arena, Bytes ptx, const AssembleOptions *options, Bytes *cubin);
