// The parts of expand-schedule.
#pragma once

#include "Gpu/Schedule/StagedLoads.h"

// Splits the entry into consumers and a producer, if any load has that role.
TILE_CHECKED TileStatus tile_expand_roles(Pass *pass);

// NULL if a load can be made in an earlier iteration: its operands follow from the induction variable, and no token
// ties it to its own.
const char *tile_why_not_early(Arena *arena, const Op *load);
// In this order, these pipeline a loop whose ops have stages. Iteration.h shows the result.
TILE_CHECKED TileStatus tile_expand_early_stages(Pass *pass, const FactTable *facts, Op *loop);
TILE_CHECKED TileStatus tile_expand_late_stage(Pass *pass, Op *loop);

// Waits until at most `pending` groups of copies are in flight, and returns a token.
Value *tile_build_wait_for_copies(Builder *builder, Values buffers, int64_t pending);
