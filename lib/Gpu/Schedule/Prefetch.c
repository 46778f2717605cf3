// Chooses how far ahead the consumers make their own loads: by cp.async some iterations early, or into registers one
// iteration early.
#include "Analysis/Advice.h"
#include "Analysis/Effects.h"
#include "Analysis/Slice.h"
#include "Gpu/Schedule/Expand.h"
#include "Gpu/Schedule/Scheduler.h"
#include "IR/Mma.h"
#include "Layout/Layout.h"

enum {
  MOST_OPERAND_SLOTS = 4,
  SMALL_OPERAND_SHARE = 8, // of a loop's bytes; its round trip to memory takes as long as a large one's
  MOST_STREAM_SLOTS = 8,
  FEWEST_STREAM_SLOTS = 3, // registers do as well as two
  COVERING_BYTES = 32768,  // in flight on each SM, to cover the memory's latency
  SMALLEST_STREAM_BYTES = 16,
  MOST_EARLY_BYTES_PER_THREAD = 64,
};

static int64_t bytes_of(StagedLoads loads) {
  int64_t bytes = 0;
  for (size_t i = 0; i < loads.count; i++)
    bytes += tile_staged_bytes(loads.items[i]);
  return bytes;
}

static void count_own_buffers(Scheduler *scheduler, StagedLoads loads, int sign) {
  Resources *resources = &scheduler->resources;
  for (size_t i = 0; i < loads.count; i++)
    if (loads.items[i]->store)
      tile_reserve_bytes(
          resources,
          tile_lifetime_of(scheduler->pass->arena, &resources->timeline, tile_operand(loads.items[i]->store, 1)->op),
          sign * tile_staged_bytes(loads.items[i]));
}

static int64_t slots_that_fit(Scheduler *scheduler, const Op *loop, StagedLoads loads) {
  count_own_buffers(scheduler, loads, -1);
  int64_t others = tile_peak_bytes(&scheduler->resources, loop);
  count_own_buffers(scheduler, loads, 1);
  int64_t tight_depth = smaller(FEWEST_GOOD_SLOTS, (scheduler->tight_room - others) / bytes_of(loads));
  return larger(tight_depth, (scheduler->room - others) / bytes_of(loads));
}

static void reserve_slots(Scheduler *scheduler, const Op *loop, StagedLoads loads, int64_t depth) {
  count_own_buffers(scheduler, loads, -1);
  tile_reserve_bytes(&scheduler->resources, tile_interval_of(&scheduler->resources.timeline, loop),
                     depth * bytes_of(loads));
  for (size_t i = 0; i < loads.count; i++)
    tile_mark_staged(scheduler, loads.items[i], VIA_CP_ASYNC, depth);
}

// Gives the loads of one loop as many slots as fit, from `fewest` to `most`. False if too few do.
static bool copy_ahead(Scheduler *scheduler, const Op *loop, StagedLoads loads, int64_t fewest, int64_t most) {
  int64_t depth = smaller(most, slots_that_fit(scheduler, loop, loads));
  for (size_t i = 0; i < loads.count; i++)
    depth = smaller(depth, tile_wanted_depth(scheduler, loads.items[i], most));
  if (depth < fewest)
    return false;
  reserve_slots(scheduler, loop, loads, depth);
  for (size_t i = 0; i < loads.count; i++) {
    Op *load = tile_first_load(loads.items[i]);
    tile_op_set_integer(load, ATTR_STAGE, 1 - depth);
    tile_remark(load, TILE_SEVERITY_PASSED, "Pipelined", "this load runs %d iteration%s ahead", (int)depth - 1,
                depth == 2 ? "" : "s");
  }
  return true;
}

static const char *why_not_copied_ahead(const Scheduler *scheduler, const StagedLoad *staged) {
  const char *reason = tile_why_not_cp_async(scheduler->pass, &scheduler->facts, staged);
  for (size_t i = 0; !reason && i < staged->parts.count; i++)
    reason = tile_why_not_early(scheduler->pass->arena, staged->parts.items[i].load);
  return reason;
}

// ---- The operands of MMAs

// A copy in place still spares the registers. A buffer that is filled long after its load was meant to be short-lived.
static void copy_in_place(Scheduler *scheduler, const StagedLoad *staged, const char *reason) {
  Op *load = tile_first_load(staged);
  if (tile_enclosing_loop(load))
    tile_remark(load, TILE_SEVERITY_MISSED, "NotPipelined", "this load is not pipelined because %s%s", reason,
                tile_advise_on_access(scheduler->pass->arena, &scheduler->facts, load));
  if (staged->store && tile_only_use(staged->tile) && staged->store->previous->previous == staged->tile->op &&
      !tile_why_not_cp_async(scheduler->pass, &scheduler->facts, staged))
    tile_mark_staged(scheduler, staged, VIA_CP_ASYNC, INT16_MAX + 1);
}

static bool precedes_mma(const Op *op) {
  while (op && op->kind != OP_MMA && !tile_contains_kind(op, OP_MMA))
    op = op->next;
  return op != NULL;
}

// How many of the loads go in the first of two groups that can take turns; 0 if there are no such groups. If threads
// convert all of them for a later MMA, the second is empty.
static size_t size_of_first_group(Arena *arena, StagedLoads loads) {
  for (size_t size = loads.count; size > 0; size--) {
    StagedLoads second = {loads.items + size, loads.count - size};
    if (precedes_mma(tile_find_changeover(arena, (StagedLoads){loads.items, size}, second)))
      return size;
  }
  return 0;
}

// With one slot for each load, attention can still copy V while it multiplies by K, and the next K while it uses V.
// If memory is the limit, the same shared memory keeps more bytes in flight as further blocks that copy in place.
static bool copy_in_turns(Scheduler *scheduler, const Op *loop, StagedLoads loads) {
  if (scheduler->has_async_mma || scheduler->is_narrow || slots_that_fit(scheduler, loop, loads) < 1)
    return false;
  size_t size = size_of_first_group(scheduler->pass->arena, loads);
  if (size)
    reserve_slots(scheduler, loop, loads, 1);
  for (size_t i = 0; size && i < loads.count; i++) {
    Op *load = tile_first_load(loads.items[i]);
    tile_op_set_integer(load, ATTR_DEPTH, 1);
    if (i < size)
      tile_op_set_integer(load, ATTR_STAGE, -1);
    tile_remark(load, TILE_SEVERITY_PASSED, "Pipelined",
                "this load runs part of an iteration ahead, since two slots do not fit shared memory");
  }
  return size;
}

static void schedule_operands(Scheduler *scheduler, const Block *block) {
  Arena *arena = scheduler->pass->arena;
  StagedLoads ahead = {0};
  FOR_EACH_OP (op, block) {
    for (size_t i = 0; i < op->regions.count; i++)
      schedule_operands(scheduler, tile_region(op, i));
    StagedLoad *staged = tile_map_get(&scheduler->staged, op) ? NULL : tile_stage_for_mma(scheduler, op, false);
    const char *reason = staged ? why_not_copied_ahead(scheduler, staged) : NULL;
    if (reason)
      copy_in_place(scheduler, staged, reason);
    else if (staged)
      VECTOR_PUSH(arena, &ahead, staged);
  }
  bool may_run_ahead = tile_setting(scheduler->pass, ATTR_FALLBACK) < FALLBACK_ONE_SLOT;
  if (ahead.count && may_run_ahead &&
      (copy_ahead(scheduler, block->parent, ahead, 2, MOST_OPERAND_SLOTS) ||
       copy_in_turns(scheduler, block->parent, ahead)))
    return;
  StagedLoads small = {0};
  for (size_t i = 0; i < ahead.count; i++)
    if (tile_staged_bytes(ahead.items[i]) * SMALL_OPERAND_SHARE <= bytes_of(ahead))
      VECTOR_PUSH(arena, &small, ahead.items[i]);
  if (small.count && may_run_ahead)
    copy_ahead(scheduler, block->parent, small, 2, 2);
  for (size_t i = 0; i < ahead.count; i++)
    if (!tile_map_get(&scheduler->staged, tile_first_load(ahead.items[i])))
      copy_in_place(scheduler, ahead.items[i], "two slots do not fit shared memory");
}

// ---- Streams
//
// A persistent loop, or one that runs down columns, often has only a block or two to an SM. If its tiles are small, one
// iteration's loads are then too few bytes to cover the memory's latency, so they go through shared memory.
//
// That costs other loops up to a fifth. A block that walks along its own rows is usually one of very many, and makes
// few iterations. A kernel with several loops tends to read its rows again, and needs the L1 cache, which shares its
// bytes with shared memory.

// The one innermost loop that loads, or NULL.
static const Op *only_streaming_loop(const Op *entry) {
  const Op *found = NULL;
  FOR_EACH_NESTED_OP (op, entry) {
    if (!tile_is_loop(op) || tile_contains_loop(op) || !tile_contains_kind(op, OP_LOAD))
      continue;
    if (found)
      return NULL;
    found = op;
  }
  return found;
}

static bool starts_at_block(Arena *arena, const Op *loop) {
  Slice start = {arena, .skip_control = true};
  tile_slice_add_value(&start, tile_operand(loop, FOR_LOWER));
  for (size_t i = 0; i < start.ops.count; i++)
    if (start.ops.items[i]->kind == OP_GET_TILE_BLOCK_ID)
      return true;
  return false;
}

static bool changes_rows(const Op *load) {
  Access access = tile_access_of(load);
  const Op *loop = tile_op_parent(load);
  bool changes = tile_is_defined_inside(access.base, loop);
  for (const Axis *axis = access.axes; axis < access.axes + access.axis_count; axis++)
    changes |= tile_is_defined_inside(axis->start, loop) && !tile_is_constant(axis->stride, 1);
  return changes;
}

static void schedule_streams(Scheduler *scheduler, const Op *loop) {
  Arena *arena = scheduler->pass->arena;
  StagedLoads streams = {0};
  bool runs_down_columns = false;
  FOR_EACH_OP (op, tile_region(loop, 0)) {
    StagedLoad *staged = tile_stage_load(scheduler->pass, &scheduler->facts, op, false);
    if (!staged || tile_staged_bytes(staged) < SMALLEST_STREAM_BYTES || why_not_copied_ahead(scheduler, staged))
      continue;
    VECTOR_PUSH(arena, &streams, staged);
    runs_down_columns |= changes_rows(op);
  }
  if (!streams.count || !(runs_down_columns || starts_at_block(arena, loop)))
    return;
  int64_t per_iteration = bytes_of(streams) * larger(1, tile_setting(scheduler->pass, ATTR_OCCUPANCY));
  int64_t covering = 1 + round_up(COVERING_BYTES, per_iteration) / per_iteration;
  copy_ahead(scheduler, loop, streams, FEWEST_STREAM_SLOTS, smaller(covering, MOST_STREAM_SLOTS));
}

// ---- Into registers

// Beside MMAs, only scalars and short vectors are worth their registers: page numbers and scales. A thread holds up to
// a quarter of a row.
static int64_t words_held_early(const Op *load, int64_t threads, bool beside_mmas) {
  const Type *type = tile_result(load, 0)->type;
  if (tile_is_uniform(type))
    return 0;
  if (!beside_mmas)
    return tile_type_count(type) * tile_type_bytes(type->element) / (int64_t)sizeof(uint32_t);
  bool is_column = type->rank > 1 && type->shape[type->rank - 1] == 1;
  return !tile_is_vector(type) ? SM_REGISTERS
         : is_column           ? 4 * tile_type_count(type)
                               : tile_type_count(type) * threads / 4;
}

static bool is_scales(const Value *tile) {
  const Use *use = tile_only_use(tile);
  while (use && (use->user->kind == OP_RESHAPE || use->user->kind == OP_PERMUTE || use->user->kind == OP_BITCAST))
    use = tile_only_use(tile_result(use->user, 0));
  return use && use->user->kind == OP_MMA && tile_use_index(use) >= MMA_FIRST_SCALES;
}

// An MMA takes its scales from registers. Without cp.async, those are also the only place where its operands can wait.
static bool waits_in_registers(const Scheduler *scheduler, Op *load) {
  const StagedLoad *staged =
      tile_target_has(scheduler->pass->target, FEATURE_CP_ASYNC) ? NULL : tile_stage_for_mma(scheduler, load, false);
  return (staged && staged->store) || is_scales(tile_result(load, 0));
}

// An outer loop's wait is small beside its inner loop's.
static void schedule_into_registers(Scheduler *scheduler, const Op *loop) {
  Arena *arena = scheduler->pass->arena;
  int64_t threads = tile_setting(scheduler->pass, ATTR_WARPS) * WARP_SIZE;
  bool beside_mmas = tile_contains_kind(loop, OP_MMA);
  int64_t room = threads * MOST_EARLY_BYTES_PER_THREAD / (int64_t)sizeof(uint32_t);
  if (beside_mmas && !tile_target_has(scheduler->pass->target, FEATURE_CP_ASYNC))
    room *= 2; // for both operands
  if (tile_setting(scheduler->pass, ATTR_OCCUPANCY) || beside_mmas)
    room = smaller(room,
                   threads * (scheduler->registers - SPARE_REGISTERS) - tile_peak_words(&scheduler->resources, loop));
  Ops loads = {0};
  int64_t words = 0;
  FOR_EACH_OP (op, tile_region(loop, 0)) {
    if (op->kind != OP_LOAD || tile_map_get(&scheduler->staged, op) ||
        tile_result(op, 0)->type->element->kind == TYPE_POINTER || tile_why_not_early(arena, op) ||
        tile_load_precedes_effect(arena, op))
      continue;
    int64_t own = words_held_early(op, threads, beside_mmas && !waits_in_registers(scheduler, op));
    if (beside_mmas && words + own > larger(0, room))
      continue;
    words += own;
    VECTOR_PUSH(arena, &loads, op);
  }
  for (size_t i = 0; i < loads.count && (words <= room || beside_mmas); i++)
    tile_op_set_integer(loads.items[i], ATTR_STAGE, -1);
}

void tile_schedule_consumer_loads(Scheduler *scheduler) {
  const Pass *pass = scheduler->pass;
  if (pass->settings->opt_level > 0 && scheduler->mmas.count)
    schedule_operands(scheduler, tile_region(pass->entry, 0));
  if (pass->settings->opt_level < 2)
    return;
  const Op *stream = scheduler->mmas.count ? NULL : only_streaming_loop(pass->entry);
  if (stream)
    schedule_streams(scheduler, stream);
  FOR_EACH_NESTED_OP (op, pass->entry)
    if (op->kind == OP_FOR && !tile_contains_loop(op) && !tile_op_integer(op, ATTR_REMAINDER))
      schedule_into_registers(scheduler, op);
}
