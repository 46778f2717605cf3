// The rules of Tile IR. Readers run this on what they read, so everything after them may rely on it.
#pragma once

#include "IR/IR.h"

TILE_CHECKED TileStatus tile_verify_module(const Module *module);
