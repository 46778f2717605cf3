// An op's position in a schedule is its `stage` and its `order`.
//
// A pure op without regions needs none. It floats: it is computed just before an op that needs it, and again for each
// stage. Any other op that has none follows the op before it.
#pragma once

#include "Analysis/ControlFlow.h"

bool tile_floats(const Op *op);
void tile_copy_position(Op *op, const Op *from);
void tile_clear_position(Op *op);

typedef struct {
  Op *op;
  bool is_late;
  int64_t order;
} Step;

typedef VECTOR(Step) Steps;

// The ops of a block that do not float, but for its terminator. They are sorted by order, or else by stage first.
Steps tile_steps_of(Arena *arena, const Block *block, bool by_stage);

// Puts the ops of a block in the order in which one iteration runs them.
TILE_CHECKED TileStatus tile_sort_block(Arena *arena, Block *block);
