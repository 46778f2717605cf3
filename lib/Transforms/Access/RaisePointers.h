// Finds the axes in a tile of pointers and its mask.
#pragma once

#include "Analysis/Access.h"

// Moves what it can of `access->base` and `access->mask` into axes, and shrinks the rest to the shape that it varies
// in.
void tile_raise_pointers(Arena *arena, Builder *builder, const FactTable *facts, Access *access);

// Makes two uniform steps in a row one, whose length is a scalar sum. Applied in order, it leaves the pointers of an
// unrolled loop one step from where they began.
void tile_merge_steps(Builder *builder, Op *offset);

// The smallest tile that broadcasts to `value`.
Value *tile_unbroadcast(Value *value);
