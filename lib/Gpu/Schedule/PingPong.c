// Has two warpgroups run the ops that have a `turn` one after the other, so that one unit is never wanted by both:
//
//   first    MMAs  | pass | compute      | await | MMAs ...          first    MMAs | store | MMAs ...
//   second   await        | MMAs  | pass | compute ...               second   MMAs | wait  | store | MMAs ...
//
// A GEMM's loop has the same at its end, where the first warpgroup finishes a few iterations before the second.
//
// It runs after insert-barriers, since a turn must not hold anything at which the two would meet.
#include "Analysis/Access.h"
#include "Analysis/ControlFlow.h"
#include "IR/Trace.h"
#include "Layout/Conversion.h"
#include "Transforms/Pass.h"
#include "Transforms/Rewrite.h"

enum { LONGEST_LEAD = 3 }; // measured: with more, the ring runs dry in GEMMs that wait for their loads

static Op *stop(Builder builder, OpKind kind, int warpgroup) {
  Op *op = tile_build(&builder, kind, NO_TYPES, NO_VALUES);
  tile_op_set_integer(op, ATTR_WARPGROUP, warpgroup);
  return op;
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

// How many iterations the first warpgroup can run while the second stands at the start of one. That still holds the
// last iteration's slot of each ring.
static int64_t possible_lead(Arena *arena, const Op *loop) {
  const Value *step = tile_operand(loop, FOR_STEP);
  if (!tile_is_constant(step, 1) || step->type->element->kind == TYPE_I1 || !tile_contains_kind(loop, OP_TAKE))
    return 0;
  int64_t lead = LONGEST_LEAD;
  Map rings = {0};
  for (const Op *op = tile_region(loop, 0)->first; op->next; op = op->next) {
    if (!runs_alone(op) && op->kind != OP_WAIT && op->kind != OP_RELEASE)
      return 0;
    if (op->kind != OP_TAKE)
      continue;
    const Op *ring = tile_operand(op, 0)->op;
    lead = tile_map_get(&rings, ring) ? 0 : smaller(lead, tile_op_integer(ring, ATTR_DEPTH) - 1);
    tile_map_put(arena, &rings, ring, ring);
  }
  return tile_region(loop, 0)->last->kind == OP_CONTINUE ? lead : 0;
}

// The first warpgroup runs the loop's last iterations alone, and then the second does. They meet at one barrier, which
// a loop that is too short skips.
static void take_turns_at_end(Arena *arena, Op *loop) {
  int64_t lead = possible_lead(arena, loop);
  if (lead < 1)
    return;
  Value *upper = tile_operand(loop, FOR_UPPER);
  Builder builder = tile_builder_before(loop);
  Value *turn = tile_build_binary_constant(&builder, OP_SUBI, upper, lead);
  builder = tile_builder_before(tile_region(loop, 0)->first);
  Value *is_turn = tile_build_compare(&builder, COMPARE_EQUAL, false, tile_argument(tile_region(loop, 0), 0), turn);
  tile_op_add_operand(stop(builder, OP_HAND_OVER, 1), is_turn);
  builder = tile_builder_after(loop);
  Value *length = tile_build_binary(&builder, OP_SUBI, upper, tile_operand(loop, FOR_LOWER));
  Value *is_long = tile_build_compare(&builder, COMPARE_GREATER_EQUAL, false, length,
                                      tile_build_constant(&builder, length->type, (uint64_t)lead));
  Value *runs = tile_build_loop_runs(&builder, loop);
  Op *meeting = stop(builder, OP_HAND_OVER, 0);
  tile_op_add_operand(meeting, runs);
  tile_op_add_operand(meeting, is_long);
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
    if (op->kind == OP_FOR && tile_op_integer(op, ATTR_TURN))
      take_turns_at_end(pass->arena, op);
    else if (op->kind == OP_FOR)
      take_turns_at_mmas(pass->arena, op);
    else if (op->kind == OP_STORE && tile_op_integer(op, ATTR_TURN) && !tile_producer_roles(op))
      take_turns_at_store(op);
  }
  return TILE_OK;
}
