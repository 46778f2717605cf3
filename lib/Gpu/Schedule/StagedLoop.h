// Runs the feeds of a loop ahead of it with cp.async. With S stages, the loop becomes
//
//   copy iterations 0 to S-2, one group each
//   for each iteration t:  wait for t's group;  copy iteration t+S-1;  compute on t
//
// Copies past the last iteration are masked off, so every iteration commits one group.
#pragma once

#include "Gpu/Schedule/Feeds.h"

// The feeds are of one loop, and neither tile_why_not_ahead nor tile_why_not_async objects to them.
void tile_stage_loop(Pass *pass, const FactTable *facts, Feeds feeds, int64_t stages);

// Waits until at most `pending` groups are in flight, and returns a token.
Value *tile_build_wait_for_copies(Builder *builder, Feeds feeds, int64_t pending);
