// Puts the nodes of a graph in order, given which of them run one iteration late, and says how long an iteration takes.
//
// Threads issue in order, so an op that needs an MMA's result stops everything behind it. The rule is therefore: issue
// every MMA as soon as it can be, then do whatever needs no wait, and only then wait, for the oldest MMA that helps.
#pragma once

#include "Gpu/Schedule/Graph.h"

typedef struct {
  // Given.
  const bool *is_late; // by node
  bool is_reordered;   // or else the nodes keep the program's order
  WaitPoint wait;
  Nodes mmas; // optional: an order for them, before which only what each needs is done
  // Found.
  Nodes sequence;
  Timeline timeline; // as tile_peak_words_if takes it
  int64_t cycles;
} LoopSchedule;

// False if no order exists in which each late op has read a tile before the next iteration makes it again.
bool tile_list_schedule(const Scheduler *scheduler, const Graph *graph, LoopSchedule *schedule);
