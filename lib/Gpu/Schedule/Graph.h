// The dependence graph of one block of a loop: a node for each op that takes time, and edges from values, buffers and
// effects. Scalars, constants and broadcasts are no nodes; they float (Positions.h).
#pragma once

#include "Gpu/Schedule/Scheduler.h"

typedef struct Node Node;
typedef VECTOR(Node *) Nodes;

typedef enum {
  NEEDS_RESULT,      // which must have been waited for
  NEEDS_ACCUMULATOR, // which may still be in flight
  NEEDS_BUFFER,      // that the other node fills
  NEEDS_COMPLETION,
  NEEDS_ISSUE,
  PREFERS_ISSUE, // a trace event stays behind the op before it, unless that runs late
} Need;

typedef struct {
  Node *from;
  Need need;
  bool is_carried; // from the iteration before
} Edge;

struct Node {
  Op *op;
  size_t index;
  VECTOR(Edge) inputs;
  int64_t cycles[UNIT_COUNT]; // of each unit's time, for the whole block
  bool is_async;
  bool is_lazy;   // cheap, and best done just before it is needed
  bool is_pinned; // it touches global memory or the outside, and so must run in its own iteration
  int64_t depth;  // of the producer's ring, for a node that stands for a slot's arrival
};

typedef struct {
  const Block *block;
  Nodes nodes; // in the block's order
} Graph;

Graph tile_build_graph(const Scheduler *scheduler, const Block *block);

// What a node keeps the threads from doing anything else.
int64_t tile_thread_cycles(const Node *node);
