// Removes trace events, and what was computed only to be their payloads. All else stays just as it is, so the code
// becomes what it would have been without them.
#include "Analysis/ControlFlow.h"
#include "Analysis/Effects.h"
#include "IR/Trace.h"
#include "Transforms/Pass.h"

static bool is_spare(const Op *op) {
  bool is_unused = op->parent && !tile_has_effect(op) && !tile_op_has_trait(op, TRAIT_CONTROL);
  for (size_t i = 0; i < op->results.count; i++)
    is_unused &= !tile_result(op, i)->uses;
  return is_unused;
}

TileStatus tile_pass_strip_trace(Pass *pass) {
  Ops doomed = tile_collect_events(pass->arena, pass->entry);
  while (doomed.count) {
    Op *op = doomed.items[--doomed.count];
    if (!tile_is_event(op) && !is_spare(op))
      continue;
    for (size_t i = 0; i < op->operands.count; i++)
      if (tile_operand(op, i) && tile_operand(op, i)->op)
        VECTOR_PUSH(pass->arena, &doomed, tile_operand(op, i)->op);
    tile_op_erase(op);
  }
  return TILE_OK;
}
