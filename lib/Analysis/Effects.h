// What ops do to memory, and what their tokens order them with.
#pragma once

#include "Analysis/ControlFlow.h"

// Whether the op must run even if nothing uses its results. An access that is not `weak` counts, since other blocks
// synchronise through it.
bool tile_has_effect(const Op *op);

// Whether a pure op may also run where the program would not have run it.
bool tile_is_speculatable(const Op *op);

// Whether a `loop` does nothing but watch memory: each trip makes the same accesses, until another block lets it go.
bool tile_only_polls(const Op *loop);

// Whether tokens order an op with an effect before `token`, or after it.
bool tile_token_follows_effect(Arena *arena, Value *token);
bool tile_token_precedes_effect(Arena *arena, Value *token);
