// A loop that streams through memory waits for each iteration's loads. Where their tiles are small enough to hold
// twice, each is loaded one iteration early and carried in registers, so that the wait overlaps the iteration before.
#include "Analysis/Effects.h"
#include "Gpu/Memory/LayoutRules.h"
#include "Gpu/Schedule/LookAhead.h"
#include "Layout/Layout.h"
#include "Transforms/Pass.h"
#include "Transforms/Rewrite.h"

enum { MOST_BYTES_PER_THREAD = 64, REGISTER_FILE_BYTES = 262144, SPARE_BYTES_PER_THREAD = 128, COMPUTED_BYTES = 4 };

// Loops with MMAs have the pipeline pass, and an outer loop's wait is small beside its inner loop's.
static bool is_streaming(const Op *loop) {
  FOR_EACH_NESTED_OP (op, loop)
    if (tile_is_loop(op) || tile_is_selected_mma(op))
      return false;
  return true;
}

static Value *load_first_iteration(Pass *pass, const FactTable *facts, Op *loop, const Op *load) {
  Builder before = tile_builder_before(loop);
  const Value *tile = tile_result(load, 0);
  Op *branch = tile_build_if(&before, tile_build_loop_runs(&before, loop), TYPES(tile->type));
  Builder running = tile_builder_at_end(tile_region(branch, 0));
  Builder skipping = tile_builder_at_end(tile_region(branch, 1));
  Iteration first = tile_iteration_ahead(pass->arena, &running, facts, loop, tile_operand(loop, FOR_LOWER),
                                         tile_build_integer(&running, TYPE_I32, 0));
  Access access = tile_access_in_iteration(&first, load);
  tile_build(&running, OP_YIELD, NO_TYPES, VALUES(tile_result(tile_build_access(&running, OP_LOAD, &access, load), 0)));
  tile_build(&skipping, OP_YIELD, NO_TYPES, VALUES(tile_build_constant(&skipping, tile->type, 0)));
  return tile_result(branch, 0);
}

static void prefetch_loop(Pass *pass, const FactTable *facts, Op *loop) {
  Block *body = tile_region(loop, 0);
  int64_t threads = tile_setting(pass, ATTR_WARPS) * WARP_SIZE;
  int64_t early = 0;
  int64_t largest = 0;
  Ops loads = {0};
  FOR_EACH_OP (op, body) {
    const Type *type = op->kind == OP_LOAD ? tile_result(op, 0)->type : NULL;
    if (!type || type->element->kind == TYPE_POINTER || tile_why_not_ahead(pass->arena, op) ||
        tile_load_precedes_effect(pass->arena, op))
      continue;
    early += tile_is_uniform(type) ? 0 : tile_type_count(type) * tile_type_bytes(type->element);
    largest = larger(largest, tile_type_count(type));
    VECTOR_PUSH(pass->arena, &loads, op);
  }
  int64_t held = early + largest * COMPUTED_BYTES + threads * SPARE_BYTES_PER_THREAD;
  if (!loads.count || early > threads * MOST_BYTES_PER_THREAD ||
      held * tile_setting(pass, ATTR_OCCUPANCY) > REGISTER_FILE_BYTES)
    return;
  Builder top = tile_builder_before(body->first);
  Iteration next = tile_iteration_ahead(pass->arena, &top, facts, loop, tile_argument(body, 0),
                                        tile_build_integer(&top, TYPE_I32, 1));
  Values carried = {0};
  for (size_t i = 0; i < loads.count; i++) {
    VECTOR_PUSH(pass->arena, &carried, tile_add_carried(loop, load_first_iteration(pass, facts, loop, loads.items[i])));
    Access access = tile_access_in_iteration(&next, loads.items[i]);
    tile_op_add_operand(body->last, tile_result(tile_build_access(&top, OP_LOAD, &access, loads.items[i]), 0));
  }
  for (size_t i = 0; i < loads.count; i++)
    tile_replace_op(loads.items[i], VALUES(carried.items[i], tile_token_passed_by(loads.items[i])));
}

TileStatus tile_pass_prefetch_loads(Pass *pass) {
  if (pass->settings->opt_level < 2 || tile_contains_kind(pass->entry, OP_WARP_ROLES))
    return TILE_OK;
  Ops loops = {0};
  FOR_EACH_NESTED_OP (op, pass->entry)
    if (op->kind == OP_FOR && is_streaming(op))
      VECTOR_PUSH(pass->arena, &loops, op);
  // Only those of induction variables are read, which no rewrite here changes.
  FactTable facts = loops.count ? tile_find_facts(pass->arena, pass->entry) : (FactTable){0};
  for (size_t i = 0; i < loops.count; i++)
    prefetch_loop(pass, &facts, loops.items[i]);
  return TILE_OK;
}
