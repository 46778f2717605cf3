// Accumulators that a loop can carry from one iteration to the next without waiting for them.
//
// Nothing but an MMA may touch such registers, not even to copy them. So each accumulator must go from the loop's
// argument through MMAs and branches back to the same argument, and be used only once on the way.
#pragma once

#include "Analysis/ControlFlow.h"

// The arguments, results and values in between; none unless they include the result of every MMA in the loop.
Values tile_find_in_flight(Arena *arena, const Op *loop);

// The same for MMAs that threads feed with fragments: those of an innermost `for`, if they are alike, and each adds to
// the one before it, round the loop. Otherwise none.
Ops tile_find_mma_chain(Arena *arena, const Op *loop);
