// Chooses where two warpgroups take turns, so that one's MMAs run while the other computes or stores. The ping-pong
// pass carries that out.
#pragma once

#include "Gpu/Schedule/ListSchedule.h"

void tile_give_turns_at_mmas(const Scheduler *scheduler, const LoopSchedule *schedule);
// For a loop whose MMAs stay in flight from one iteration to the next.
void tile_give_turn_at_end(const Scheduler *scheduler, Op *loop, Ops mmas);
void tile_give_turns_at_stores(const Scheduler *scheduler);
