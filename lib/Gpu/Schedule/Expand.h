// The two halves of expand-schedule.
#pragma once

#include "Gpu/Schedule/StagedLoads.h"

// Splits the entry into consumers and a producer, if any load has that role.
TILE_CHECKED TileStatus tile_expand_roles(Pass *pass);

// NULL if a load can be made in an earlier iteration: its operands follow from the induction variable, and no token
// ties it to its own.
const char *tile_why_not_early(Arena *arena, const Op *load);
// Builds the prologue, the body and the epilogue of a loop whose ops have stages.
TILE_CHECKED TileStatus tile_expand_loop(Pass *pass, const FactTable *facts, Op *loop);

// Waits until at most `pending` groups of copies are in flight, and returns a token.
Value *tile_build_wait_for_copies(Builder *builder, Values buffers, int64_t pending);
