// A persistent loop, or one that runs down columns, often has only a block or two to an SM. If its tiles are
// small, one iteration's loads are then too few bytes to cover the memory's latency. So they run several iterations
// ahead, through shared memory (StagedLoop.h).
//
// Other loops are left to prefetch-loads, since stages cost them up to a fifth. A block that walks along its own rows
// is usually one of very many, and makes few iterations. A kernel with several loops tends to read its rows again, and
// needs the L1 cache, which shares its bytes with shared memory.
#include "Analysis/Slice.h"
#include "Gpu/Schedule/LookAhead.h"
#include "Gpu/Schedule/StagedLoop.h"

enum {
  COVERING_BYTES = 32768, // in flight on each SM
  SMALLEST_FEED_BYTES = 64,
  FEWEST_STAGES = 3, // registers do as well as two
  MOST_STAGES = 8,
};

// The one innermost loop that loads, or NULL.
static Op *only_streaming_loop(const Op *entry) {
  Op *found = NULL;
  FOR_EACH_NESTED_OP (op, entry) {
    if (!tile_is_loop(op) || tile_contains_loop(op) || !tile_contains_kind(op, OP_LOAD))
      continue;
    if (found)
      return NULL;
    found = op;
  }
  return found;
}

static Feeds find_streams(const Pass *pass, const FactTable *facts, const Op *loop) {
  Feeds feeds = {0};
  FOR_EACH_OP (op, tile_region(loop, 0)) {
    if (!tile_can_feed(op) || tile_why_not_ahead(pass->arena, op))
      continue;
    Feed feed = tile_indirect_feed(pass, facts, op);
    if (tile_feed_bytes(&feed) >= SMALLEST_FEED_BYTES && !tile_why_not_async(facts, &feed))
      VECTOR_PUSH(pass->arena, &feeds, feed);
  }
  return feeds;
}

static bool is_persistent(Arena *arena, const Op *loop) {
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

static bool suits_stages(Arena *arena, const Op *loop, Feeds feeds) {
  for (size_t i = 0; i < feeds.count; i++)
    if (changes_rows(feeds.items[i].load))
      return true;
  return feeds.count && is_persistent(arena, loop);
}

static int64_t choose_stages(const Pass *pass, Feeds feeds) {
  int64_t bytes = 0;
  for (size_t i = 0; i < feeds.count; i++)
    bytes += tile_feed_bytes(&feeds.items[i]);
  int64_t per_iteration = bytes * larger(1, tile_setting(pass, ATTR_OCCUPANCY));
  int64_t room = tile_setting(pass, ATTR_SHARED_LIMIT) - tile_setting(pass, ATTR_SCRATCH_LIMIT);
  int64_t stages = smaller(1 + round_up(COVERING_BYTES, per_iteration) / per_iteration, room / bytes);
  for (size_t i = 0; i < feeds.count; i++)
    stages = tile_feed_depth(pass, &feeds.items[i], stages, MOST_STAGES);
  return stages;
}

TileStatus tile_pass_stream_loads(Pass *pass) {
  if (pass->settings->opt_level < 2 || tile_contains_kind(pass->entry, OP_BUFFER))
    return TILE_OK;
  Op *loop = only_streaming_loop(pass->entry);
  if (!loop)
    return TILE_OK;
  FactTable facts = tile_find_facts(pass->arena, pass->entry);
  Feeds feeds = find_streams(pass, &facts, loop);
  int64_t stages = suits_stages(pass->arena, loop, feeds) ? choose_stages(pass, feeds) : 0;
  if (stages >= FEWEST_STAGES)
    tile_stage_loop(pass, &facts, feeds, stages);
  return TILE_OK;
}
