// Software pipelining. One pass through the new body runs each op for the iteration that its stage names. With a load
// of stage -2 and an MMA of stage 1, `for i: load; work; mma` becomes
//
//   prologue   load(0), load(1);  load(2), work(0)
//   body       for i from 1:  load(i + 2), work(i), mma(i - 1), in their order
//   epilogue   mma(last)
//
// A value that crosses into the next pass becomes a carried value, or stays in a buffer's slot.
#pragma once

#include "Transforms/Pass.h"

// The values of one iteration of the old loop, as the new code has computed them.
typedef struct Iteration {
  Arena *arena;
  const Op *loop;
  Map values;
  Value *exists;            // of an early one. If it does not, its values are those of one that does.
  struct Iteration *before; // that runs late beside it, and makes its late arguments
  const Op **misplaced;     // set if the order asks for a value too soon
} Iteration;

// Builds a copy of the op for that iteration.
Op *tile_run_in(Iteration *iteration, Builder *builder, const Op *root);
// An early iteration computes all that it needs. Others compute only what floats.
Value *tile_value_in(Iteration *iteration, Builder *builder, Value *value);

bool tile_has_one_exit(Arena *arena, const Op *loop);
