// Makes a loop's load for a later iteration than the running one.
#pragma once

#include "Analysis/Access.h"

typedef struct {
  Arena *arena;
  Builder *builder;
  const Op *loop;
  Value *exists; // if it does not, the values are those of an iteration that does, and so safe to compute
  Map values;
} Iteration;

// NULL if the load's operands follow from the induction variable, and no token ties it to its own iteration.
const char *tile_why_not_ahead(Arena *arena, const Op *load);

// The iteration that is `ahead`, an integer scalar, after `from`, which must be an iteration that runs.
Iteration tile_iteration_ahead(Arena *arena, Builder *builder, const FactTable *facts, const Op *loop, Value *from,
                               Value *ahead);

// The load's access in that iteration, masked off if there is no such iteration.
Access tile_access_in_iteration(Iteration *iteration, const Op *load);
