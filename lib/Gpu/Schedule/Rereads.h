// A tile that is needed in several branches need not stay in registers for them if it lies in a slot. Each copy that
// is marked `reread` then reads the slot for itself, and repeats the ops that led from the load to it.
#pragma once

#include "IR/Builder.h"

// The last op of the block that reads the tile of `maker` again, or else `last`.
Op *tile_last_reread(Arena *arena, const Op *maker, Op *last);
void tile_reread_from(Arena *arena, Value *tile, Value *slot);
