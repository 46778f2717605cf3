// The scheduler. It decides how many warps run a block, who makes each load and how far ahead, in which order a loop's
// work is issued, and where each MMA is waited for. It writes all that into the IR as attributes, which
// expand-schedule, synchronize and ping-pong then carry out.
#include "Analysis/Effects.h"
#include "Analysis/Mmas.h"
#include "Gpu/Schedule/Scheduler.h"
#include "Transforms/Rewrite.h"

enum { SMALLEST_COMPUTED_BYTES = 1024, SMALLEST_VECTOR_BYTES = 128 };

static bool reaches_mma(Arena *arena, Map *seen, const Value *value) {
  if (tile_map_get(seen, value))
    return false;
  tile_map_put(arena, seen, value, value);
  FOR_EACH_USE (use, value) {
    const Op *user = use->user;
    tile_check_chain(user);
    if (user->kind == OP_STORE_SHARED || (user->kind == OP_MMA && tile_use_index(use) == MMA_LEFT))
      return true;
    if ((tile_op_keeps_elements(user) || user->kind == OP_CAT) && reaches_mma(arena, seen, tile_result(user, 0)))
      return true;
  }
  return false;
}

// A row of biases or scales is small, but a loop of MMAs would stall on it for a whole trip to memory. It is staged
// only if that takes one copy, or a few wide ones.
static bool is_vector_beside_mma(const Scheduler *scheduler, const StagedLoad *staged, bool by_tma) {
  const Op *loop = tile_op_parent(tile_first_load(staged));
  if (!tile_is_vector(staged->type) || tile_staged_bytes(staged) < SMALLEST_VECTOR_BYTES ||
      !tile_map_get(&scheduler->mma_loops, loop))
    return false;
  if (by_tma)
    return !tile_why_not_tma(scheduler->pass, &scheduler->facts, staged);
  // Beside a producer, consumers that made copies of their own would have to meet at a barrier on each iteration.
  Access access = tile_access_of(tile_first_load(staged));
  return !scheduler->producer && !tile_why_not_cp_async(scheduler->pass, &scheduler->facts, staged) &&
         tile_type_bytes(access.type->element) << tile_access_width(&scheduler->facts, &access).clipped == VECTOR_BYTES;
}

StagedLoad *tile_stage_for_mma(const Scheduler *scheduler, Op *op, bool by_tma) {
  Arena *arena = scheduler->pass->arena;
  StagedLoad *staged = tile_stage_load(scheduler->pass, &scheduler->facts, op, by_tma);
  if (!staged || staged->store || is_vector_beside_mma(scheduler, staged, by_tma))
    return staged;
  return tile_enclosing_loop(op) && tile_staged_bytes(staged) >= SMALLEST_COMPUTED_BYTES &&
                 reaches_mma(arena, &(Map){0}, staged->tile)
             ? staged
             : NULL;
}

static int64_t hinted_latency(const Scheduler *scheduler, const StagedLoad *staged, int64_t fallback) {
  return tile_hint(tile_first_load(staged), scheduler->pass->target->hint_key, "latency", fallback);
}

int64_t tile_wanted_depth(const Scheduler *scheduler, const StagedLoad *staged, int64_t most) {
  if (tile_setting(scheduler->pass, ATTR_FALLBACK) >= FALLBACK_TWO_SLOTS)
    return 2;
  return smaller(most,
                 larger(2, tile_pass_option(scheduler->pass, "depth", hinted_latency(scheduler, staged, most) + 1)));
}

void tile_mark_staged(Scheduler *scheduler, const StagedLoad *staged, Transport via, int64_t depth) {
  Arena *arena = scheduler->pass->arena;
  tile_op_set_integer(tile_first_load(staged), ATTR_VIA, via);
  for (size_t i = 0; i < staged->parts.count; i++)
    tile_map_put(arena, &scheduler->staged, staged->parts.items[i].load, staged);
  if (staged->store)
    tile_map_put(arena, &scheduler->staged, staged->store, staged);
  const Op *loop = tile_enclosing_loop(tile_first_load(staged));
  int64_t hinted = hinted_latency(scheduler, staged, 0);
  if (hinted >= depth && loop && !tile_contains_loop(loop))
    tile_remark(tile_first_load(staged), TILE_SEVERITY_MISSED, "HintNotMet",
                "latency is %d, but this load runs %d ahead because shared memory has no room for more, or more would "
                "not help",
                (int)hinted, (int)depth - 1);
}

static void find_mmas(Scheduler *scheduler) {
  Arena *arena = scheduler->pass->arena;
  scheduler->mmas = tile_collect(arena, scheduler->pass->entry, OP_MMA);
  scheduler->is_narrow = true;
  Map seen = {0};
  for (size_t i = 0; i < scheduler->mmas.count; i++) {
    const MmaInstruction *instruction = tile_instruction_of(scheduler->mmas.items[i]);
    const Op *loop = tile_enclosing_loop(scheduler->mmas.items[i]);
    scheduler->has_async_mma |= instruction->is_async;
    scheduler->is_narrow &= tile_is_narrow_mma(scheduler->mmas.items[i]);
    if (!loop || instruction->unit != UNIT_TENSOR_CORES || tile_map_get(&seen, loop))
      continue;
    tile_map_put(arena, &seen, loop, loop);
    if (!tile_contains_loop(loop))
      tile_map_put(arena, &scheduler->mma_loops, loop, loop);
  }
}

TileStatus tile_pass_schedule(Pass *pass) {
  Scheduler scheduler = {pass, tile_find_facts(pass->arena, pass->entry), tile_estimate_resources(pass)};
  find_mmas(&scheduler);
  tile_fit_buffers(&scheduler);
  tile_choose_bulk_reductions(&scheduler);
  scheduler.producer = tile_propose_producer(&scheduler);
  tile_size_block(&scheduler);
  if (scheduler.producer)
    tile_assign_producer(&scheduler);
  tile_schedule_consumer_loads(&scheduler);
  tile_order_mmas(&scheduler);
  return TILE_OK;
}
