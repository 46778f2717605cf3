// In a loop that overlap-products has rotated, two warpgroups in step would multiply together and then compute
// together. So they issue their MMAs in turn, and each computes while the other's run:
//
//   first    MMAs | pass | compute  | await | MMAs ...
//   second   await           | MMAs | pass  | compute  ...
//
// Passing a turn does not wait. Each iteration holds both passes and both awaits, so none is left over after the loop.
#include "Analysis/ControlFlow.h"
#include "IR/Builder.h"
#include "Layout/Layout.h"
#include "Transforms/Pass.h"

// With smaller MMAs the arithmetic between them is the limit, and turns only add waits.
enum { SMALLEST_RESULT = 128 * 128 };

static bool is_large_mma(const Op *op) {
  return op->kind == OP_WGMMA && tile_type_count(tile_result(op, 0)->type) >= SMALLEST_RESULT;
}

// Whether a warpgroup can run it while the other waits for its turn.
static bool runs_alone(const Op *op) {
  return op->kind == OP_TAKE || op->kind == OP_STAGE || op->kind == OP_VIEW ||
         (tile_op_has_trait(op, TRAIT_PURE) && !op->regions.count && !tile_op_attr(op, ATTR_SHARED_OFFSET));
}

// The MMA that is issued straight after `first`, and stays in flight past the wait for it; or NULL.
static Op *second_mma(const Op *first) {
  const Use *use = tile_only_use(tile_result(first, 0));
  if (!use || use->user->kind != OP_WAIT || !tile_op_integer(use->user, ATTR_PENDING))
    return NULL;
  Op *op = first->next;
  while (op->next && runs_alone(op))
    op = op->next;
  return is_large_mma(op) ? op : NULL;
}

static void await_turn(Op *before, int warpgroup) {
  Builder builder = tile_builder_before(before);
  tile_op_set_integer(tile_build(&builder, OP_AWAIT_TURN, NO_TYPES, NO_VALUES), ATTR_WARPGROUP, warpgroup);
}

static void alternate(const Block *body) {
  Op *first = body->first;
  while (first && first->kind != OP_WGMMA)
    first = first->next;
  Op *second = first && is_large_mma(first) ? second_mma(first) : NULL;
  if (!second)
    return;
  Builder after = tile_builder_after(second);
  await_turn(first, 1);
  tile_build(&after, OP_PASS_TURN, NO_TYPES, NO_VALUES);
  await_turn(body->last, 0);
}

TileStatus tile_pass_alternate_products(Pass *pass) {
  if (tile_setting(pass, ATTR_WARPS) != 2 * WARPGROUP_WARPS || !tile_contains_kind(pass->entry, OP_WARP_ROLES))
    return TILE_OK;
  Ops loops = tile_collect(pass->arena, pass->entry, OP_FOR);
  for (size_t i = 0; i < loops.count; i++)
    if (!tile_may_jump_out(loops.items[i]) && tile_exits_of(pass->arena, loops.items[i]).count == 1)
      alternate(tile_region(loops.items[i], 0));
  return TILE_OK;
}
