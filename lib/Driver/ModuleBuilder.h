// What the JIT needs of the public builder, beyond tile/Builder.h.
#pragma once

#include "tile/Builder.h"

// Runs `build` on a new builder, and finishes it. `values` is a map.
TILE_CHECKED TileStatus tile_build_module(TileContext *context, TileStatus (*build)(void *data, TileBuilder *builder),
                                          void *data, const TileArgument *values, TileModule **module);
