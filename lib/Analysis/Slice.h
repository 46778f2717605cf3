// Backward slices: the ops and values that some roots need, through data and through control.
#pragma once

#include "Analysis/ControlFlow.h"

// Start one as `Slice slice = {arena}`.
typedef struct {
  Arena *arena;
  bool skip_tokens;
  bool skip_control; // leave out what only decides whether an op runs
  Map members;       // ops and values
  Ops ops;           // in the order found
  Values waiting;
} Slice;

void tile_slice_add(Slice *slice, Op *op);
void tile_slice_add_value(Slice *slice, Value *value);

static inline bool tile_slice_has(const Slice *slice, const void *op_or_value) {
  return tile_map_get(&slice->members, op_or_value) != NULL;
}
