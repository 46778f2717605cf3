// Has two warpgroups run the ops that have a `turn` one after the other, so that one unit is never wanted by both:
//
//   first    MMAs  | pass | compute      | await | MMAs ...          first    MMAs | store | MMAs ...
//   second   await        | MMAs  | pass | compute ...               second   MMAs | wait  | store | MMAs ...
//
// It runs after insert-barriers, since a turn must not hold anything at which the two would meet.
#include "Analysis/Access.h"
#include "Analysis/ControlFlow.h"
#include "IR/Trace.h"
#include "Layout/Conversion.h"
#include "Transforms/Pass.h"

static void stop(Builder builder, OpKind kind, int warpgroup) {
  tile_op_set_integer(tile_build(&builder, kind, NO_TYPES, NO_VALUES), ATTR_WARPGROUP, warpgroup);
}

// Whether a warpgroup can run it while the other waits for its turn.
static bool runs_alone(const Op *op) {
  return op->kind == OP_MMA_ASYNC || op->kind == OP_TAKE || op->kind == OP_LOAD_SHARED || tile_is_event(op) ||
         (tile_op_has_trait(op, TRAIT_PURE) && !op->regions.count && !tile_op_attr(op, ATTR_SHARED_OFFSET));
}

// Passing a turn does not wait. Each iteration holds both passes and both awaits, so none is left over after the loop.
static void take_turns_at_mmas(Arena *arena, const Op *loop) {
  const Block *body = tile_region(loop, 0);
  Op *first = NULL;
  Op *last = NULL;
  FOR_EACH_OP (op, body) {
    if (op->kind == OP_MMA_ASYNC && tile_op_integer(op, ATTR_TURN)) {
      first = first ? first : op;
      last = op;
    }
  }
  if (!first || tile_may_jump_out(loop) || tile_exits_of(arena, loop).count > 1)
    return;
  for (const Op *op = first; op != last; op = op->next)
    if (!runs_alone(op))
      return;
  Builder after = tile_builder_after(last);
  stop(tile_builder_before(first), OP_AWAIT_TURN, 1);
  tile_build(&after, OP_PASS_TURN, NO_TYPES, NO_VALUES);
  stop(tile_builder_before(body->last), OP_AWAIT_TURN, 0);
}

// They meet at one barrier, which the first reaches after its store and the second before. A conversion that goes
// round by round with the store is part of the turn.
static void take_turns_at_store(Op *store) {
  Op *source = tile_operand(store, ACCESS_DATA)->op;
  bool is_fused = source && tile_is_fused_with_store(source);
  if (is_fused && !tile_conversion_of(source).within_warps)
    return;
  stop(tile_builder_before(is_fused ? source : store), OP_HAND_OVER, 1);
  stop(tile_builder_after(store), OP_HAND_OVER, 0);
}

TileStatus tile_pass_ping_pong(Pass *pass) {
  if (tile_setting(pass, ATTR_WARPS) != 2 * (int64_t)WARPGROUP_WARPS)
    return TILE_OK;
  FOR_EACH_NESTED_OP (op, pass->entry) {
    if (op->kind == OP_FOR)
      take_turns_at_mmas(pass->arena, op);
    else if (op->kind == OP_STORE && tile_op_integer(op, ATTR_TURN) && !tile_producer_roles(op))
      take_turns_at_store(op);
  }
  return TILE_OK;
}
