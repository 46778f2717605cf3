// Makes a loop's load for a later trip than the running one.
#pragma once

#include "Analysis/Access.h"

typedef struct {
  Arena *arena;
  Builder *builder;
  const Op *loop;
  Value *exists; // if it does not, the values are those of a trip that does, and so safe to compute
  Map values;
} Trip;

// NULL if the load's operands follow from the induction variable, and no token ties it to its own trip.
const char *tile_why_not_ahead(Arena *arena, const Op *load);

// The trip that is `ahead`, an integer scalar, after `from`, which must be a trip that runs.
Trip tile_trip_ahead(Arena *arena, Builder *builder, const FactTable *facts, const Op *loop, Value *from, Value *ahead);

// The load's access in that trip, masked off if there is no such trip.
Access tile_access_in_trip(Trip *trip, const Op *load);
