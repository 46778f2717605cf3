// What ops do to memory, and what their tokens order them with.
#pragma once

#include "Analysis/ControlFlow.h"

// Whether the op must run even if nothing uses its results. An access that is not `weak` counts, since other blocks
// synchronise through it.
bool tile_has_effect(const Op *op);

// Whether a pure op may also run where the program would not have run it.
bool tile_is_speculatable(const Op *op);

// Whether a `loop` does nothing but watch memory: each iteration makes the same accesses, until another block lets it
// go.
bool tile_only_polls(const Op *loop);

// Whether a loop of the entry reads what other blocks write while they run, as a lock or a barrier of the grid does.
bool tile_may_wait_for_other_blocks(const Op *entry);

// Whether tokens order an op with an effect before `token`.
bool tile_token_follows_effect(Arena *arena, Value *token);
// The same, but for the ops that wait for or start other grids.
bool tile_token_follows_write(Arena *arena, Value *token);
bool tile_token_follows_load_or_store(Arena *arena, Value *token);
// Whether an op with an effect must come after the load, by its token or as part of an update in place.
bool tile_load_precedes_effect(Arena *arena, const Op *load);
