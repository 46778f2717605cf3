// Follows one dimension of a tile through the program, to find whether its two halves can be computed one after the
// other. They can if no op mixes them: it is never reduced, scanned, summed over by an MMA or reshaped into another.
//
// Tiles of constants and indices are often shared between dimensions, as one iota between rows and columns. So those
// are not marked. Each use cuts its own half of them (Pieces.h).
#pragma once

#include "Analysis/ControlFlow.h"

typedef struct {
  Arena *arena;
  Map dims;      // of the marked values and accesses
  Map cheap;     // whether a value is made of constants, indices and scalars alone
  Values marked; // in the order found
  Ops touched;   // the ops that make or use them, some more than once
} Halving;

// Start one as `Halving halving = {arena}`. False if the halves are not independent.
bool tile_follow_dimension(Halving *halving, Value *value, int dim);

// The dimension that is halved, or -1.
int tile_halved_dim(const Halving *halving, const void *value_or_access);

// Makes the marked values, and the ops that touch them, work on half number `half`, an i32 that reaches them all.
void tile_halve(const Halving *halving, Value *half);
