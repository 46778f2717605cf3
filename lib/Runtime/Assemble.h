// PTX to a cubin, by whichever way the machine has.
#pragma once

#include "Driver/Toolchain.h"

// Prefers ptxas to the driver's cuLink, which needs a GPU and a costly context. The assembler's log becomes remarks.
TILE_CHECKED TileStatus tile_assemble(Arena *arena, Bytes ptx, const AssembleOptions *options, Bytes *cubin);
