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
  return !scheduler->producer && !tile_why_not_cp_async(&scheduler->facts, staged) &&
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

// ---- Buffers that do not fit together

static bool can_sink_past(const Op *root) {
  for (const Op *op = root; op; op = tile_op_walk(op, root))
    if (tile_has_effect(op) && op->kind != OP_STORE_SHARED)
      return false;
  return true;
}

// Moves the op, and what only it needs of the tile's making, to just before `place`.
static void sink(Op *op, Op *place) {
  for (size_t i = 0; i < op->operands.count && op->kind != OP_LOAD; i++)
    sink(tile_operand(op, i)->op, place);
  tile_op_place(op, place->parent, place);
}

// A buffer is filled where its tile is loaded, which may be long before an MMA needs it.
static void fill_at_first_use(const StagedLoad *staged) {
  Value *buffer = tile_operand(staged->store, 1);
  bool can_sink = tile_only_use(staged->tile) != NULL;
  for (size_t i = 0; i < staged->parts.count; i++)
    can_sink &= !tile_result(staged->parts.items[i].load, 1)->uses;
  Op *place = tile_last_load(staged);
  for (bool is_used = false; can_sink && !is_used && place->next->next; can_sink = is_used || can_sink_past(place)) {
    place = place->next;
    FOR_EACH_USE (use, buffer)
      is_used |= use->user != staged->store && tile_op_contains(place, use->user);
  }
  if (can_sink && place != staged->store)
    sink(staged->store, place);
}

static void shorten_lifetimes(Scheduler *scheduler) {
  Pass *pass = scheduler->pass;
  Ops loads = tile_collect(pass->arena, pass->entry, OP_LOAD);
  for (size_t i = 0; i < loads.count; i++) {
    const StagedLoad *staged = tile_stage_load(pass, &scheduler->facts, loads.items[i], true);
    if (staged && staged->store)
      fill_at_first_use(staged);
  }
  scheduler->resources = tile_estimate_resources(pass);
}

// The same bytes of `shared`, named at the builder.
static Value *view_at(Arena *arena, Builder *builder, Value *shared) {
  if (shared->op->kind == OP_BUFFER)
    return shared;
  Map copies = {0};
  tile_map_put(arena, &copies, tile_operand(shared->op, 0), view_at(arena, builder, tile_operand(shared->op, 0)));
  return tile_result(tile_build_clone(builder, shared->op, arena, &copies), 0);
}

// A left operand that a loop never changes can be read once into registers, which frees its buffer for the loop.
static void hold_in_registers(Arena *arena, Op *mma) {
  Value *left = tile_operand(mma, MMA_LEFT);
  const Op *loop = tile_enclosing_loop(mma);
  const MmaInstruction *instruction = tile_instruction_of(mma);
  if (!loop || instruction->is_async || !instruction->takes_registers || left->type->kind != TYPE_SHARED ||
      tile_is_defined_inside(tile_viewed(left), loop))
    return;
  FOR_EACH_USE (use, tile_viewed(left)) {
    if (use->user->kind != OP_STORE_SHARED)
      continue;
    Builder builder = tile_builder_after(use->user);
    Value *view = view_at(arena, &builder, left);
    const Type *type = tile_type_with_kind(mma->module, left->type, TYPE_TILE);
    tile_op_set_operand(mma, MMA_LEFT, tile_build_value(&builder, OP_LOAD_SHARED, type, VALUES(view)));
    return;
  }
}

static bool overflows(const Scheduler *scheduler, int64_t scratch_bytes) {
  const Pass *pass = scheduler->pass;
  return tile_peak_bytes(&scheduler->resources, pass->entry) + scratch_bytes > tile_shared_limit(pass, 1);
}

static void make_buffers_fit(Scheduler *scheduler) {
  Pass *pass = scheduler->pass;
  if (overflows(scheduler, 0))
    shorten_lifetimes(scheduler);
  if (!overflows(scheduler, tile_contains_kind(pass->entry, OP_REDUCE) ? SMALLEST_SCRATCH : 1))
    return;
  for (size_t i = 0; i < scheduler->mmas.count; i++)
    hold_in_registers(pass->arena, scheduler->mmas.items[i]);
  Ops views = tile_collect(pass->arena, pass->entry, OP_VIEW);
  for (size_t i = views.count; i-- > 0;)
    if (!tile_result(views.items[i], 0)->uses)
      tile_op_erase(views.items[i]);
  scheduler->resources = tile_estimate_resources(pass);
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
  make_buffers_fit(&scheduler);
  scheduler.producer = tile_propose_producer(&scheduler);
  tile_size_block(&scheduler);
  if (scheduler.producer)
    tile_assign_producer(&scheduler);
  tile_schedule_consumer_loads(&scheduler);
  tile_order_mmas(&scheduler);
  return TILE_OK;
}
