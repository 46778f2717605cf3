// Makes feeds asynchronous where there is no producer warp. With S stages, a loop becomes
//
//   copy trips 0 to S-2, one group each
//   for each trip t:  wait for t's group;  copy trip t+S-1;  compute on t
//
// Copies past the last trip are masked off, so every trip commits one group. A feed that cannot run ahead is copied in
// place, which still spares the registers.
#include "Analysis/Effects.h"
#include "Transforms/Feeds.h"
#include "Transforms/LookAhead.h"
#include "Transforms/Rewrite.h"

enum { MOST_STAGES = 4 };

typedef struct {
  Pass *pass;
  const FactTable *facts;
  Op *loop;
  Feeds feeds;
} Pipeliner;

// Copies the trip that is `ahead` after the running trip `from`, if there is one.
static void prefetch(Pipeliner *pipeliner, Builder *builder, Value *from, Value *ahead, Value *stage) {
  Trip trip = tile_trip_ahead(pipeliner->pass->arena, builder, pipeliner->facts, pipeliner->loop, from, ahead);
  for (size_t i = 0; i < pipeliner->feeds.count; i++) {
    const Feed *feed = &pipeliner->feeds.items[i];
    Access access = tile_access_in_trip(&trip, feed->load);
    access.data = tile_build_stage(builder, feed, stage);
    tile_build_access(builder, OP_COPY, &access, NULL);
  }
  tile_build(builder, OP_COMMIT_COPIES, NO_TYPES, NO_VALUES);
}

static Value *wait_for_copies(Builder *builder, Feeds feeds, int64_t pending) {
  Value *token = tile_build_value(builder, OP_WAIT_COPIES, tile_type_simple(builder->module, TYPE_TOKEN), NO_VALUES);
  for (size_t i = 0; i < feeds.count; i++)
    tile_op_add_operand(token->op, feeds.items[i].buffer);
  if (pending)
    tile_op_set_integer(token->op, ATTR_PENDING, pending);
  return token;
}

static void build_prologue(Pipeliner *pipeliner, Builder *builder, int64_t stages) {
  const Op *loop = pipeliner->loop;
  Value *lower = tile_operand(loop, FOR_LOWER);
  Value *runs = tile_build_loop_runs(builder, loop);
  Value *zero = tile_build_integer(builder, TYPE_I32, 0);
  Value *one = tile_build_integer(builder, TYPE_I32, 1);
  Value *count = tile_build_integer(builder, TYPE_I32, stages - 1);
  count = tile_build_value(builder, OP_SELECT, count->type, VALUES(runs, count, zero));
  Block *body = tile_region(tile_build_for(builder, zero, count, one, NO_VALUES), 0);
  Builder inside = tile_builder_at_end(body);
  prefetch(pipeliner, &inside, lower, tile_argument(body, 0), tile_argument(body, 0));
  tile_build(&inside, OP_CONTINUE, NO_TYPES, NO_VALUES);
}

static Value *stage_after(Builder *builder, Value *stage, int64_t distance, int64_t stages) {
  Value *sum = tile_build_binary_constant(builder, OP_ADDI, stage, distance);
  return tile_build_binary(builder, OP_MINI, sum, tile_build_binary_constant(builder, OP_SUBI, sum, stages));
}

static void pipeline_loop(Pipeliner *pipeliner, int64_t stages) {
  Op *loop = pipeliner->loop;
  Block *body = tile_region(loop, 0);
  Builder before = tile_builder_before(loop);
  for (size_t i = 0; i < pipeliner->feeds.count; i++) {
    pipeliner->feeds.items[i].stages = stages;
    tile_build_feed_buffer(&before, &pipeliner->feeds.items[i]);
  }
  build_prologue(pipeliner, &before, stages);
  Value *stage = tile_add_carried(loop, tile_build_integer(&before, TYPE_I32, 0));

  Builder top = tile_builder_before(body->first);
  top.location = pipeliner->feeds.items[0].load->location;
  top.origin = pipeliner->feeds.items[0].load->origin;
  Value *token = wait_for_copies(&top, pipeliner->feeds, stages - 2);
  Value *ahead = tile_build_integer(&top, TYPE_I32, stages - 1);
  prefetch(pipeliner, &top, tile_argument(body, 0), ahead, stage_after(&top, stage, stages - 1, stages));
  tile_op_add_operand(body->last, stage_after(&top, stage, 1, stages));
  for (size_t i = 0; i < pipeliner->feeds.count; i++) {
    Feed *feed = &pipeliner->feeds.items[i];
    Builder builder = tile_builder_before(feed->load);
    tile_remark(feed->load, TILE_SEVERITY_PASSED, "Pipelined", "this load runs %lld trips ahead",
                (long long)stages - 1);
    Value *earlier = tile_access_of(feed->load).token;
    Value *joined = earlier ? tile_build_value(&builder, OP_JOIN_TOKENS, token->type, VALUES(earlier, token)) : token;
    tile_redirect_feed(&builder, feed, tile_build_stage(&builder, feed, stage), joined);
  }
  Builder after = tile_builder_after(loop);
  wait_for_copies(&after, pipeliner->feeds, 0);
}

// The wait is put off past other loads, so that the operands of one product arrive together.
static void copy_in_place(Feed *feed) {
  Builder builder = tile_builder_before(feed->load);
  tile_build_feed_buffer(&builder, feed);
  Access access = tile_access_of(feed->load);
  access.data = feed->buffer;
  Value *token = tile_result(tile_build_access(&builder, OP_COPY, &access, NULL), 0);
  Op *commit = tile_build(&builder, OP_COMMIT_COPIES, NO_TYPES, NO_VALUES);
  tile_redirect_feed(&builder, feed, feed->buffer, token);
  Op *place = commit->next;
  while (tile_op_has_trait(place, TRAIT_PURE) || place->kind == OP_BUFFER || place->kind == OP_COPY ||
         place->kind == OP_COMMIT_COPIES || (place->kind == OP_LOAD && !tile_has_effect(place)))
    place = place->next;
  builder = tile_builder_before(place);
  wait_for_copies(&builder, (Feeds){feed, 1}, 0);
}

static void remark_not_ahead(const Feed *feed, const char *reason) {
  if (tile_enclosing_loop(feed->load))
    tile_remark(feed->load, TILE_SEVERITY_MISSED, "NotPipelined", "this load is not pipelined because %s", reason);
}

// Takes the feeds of one loop out of `ahead`, and pipelines it if there is room.
static void try_loop(Pass *pass, const FactTable *facts, Op *loop, Feeds ahead, Feeds *in_place) {
  Pipeliner pipeliner = {pass, facts, loop};
  int64_t bytes = 0;
  for (size_t i = 0; i < ahead.count; i++) {
    if (ahead.items[i].load && tile_op_parent(ahead.items[i].load) == loop) {
      VECTOR_PUSH(pass->arena, &pipeliner.feeds, ahead.items[i]);
      bytes += tile_feed_bytes(&ahead.items[i]);
      ahead.items[i].load = NULL;
    }
  }
  int64_t stages =
      pass->settings->retreat < RETREAT_ONE_STAGE ? tile_room_for_feeds(pass, pipeliner.feeds) / larger(bytes, 1) : 1;
  for (size_t i = 0; i < pipeliner.feeds.count; i++)
    stages = tile_feed_depth(pass, &pipeliner.feeds.items[i], stages, MOST_STAGES);
  if (stages >= 2) {
    pipeline_loop(&pipeliner, stages);
    return;
  }
  for (size_t i = 0; i < pipeliner.feeds.count; i++) {
    remark_not_ahead(&pipeliner.feeds.items[i], "two stages do not fit shared memory");
    VECTOR_PUSH(pass->arena, in_place, pipeliner.feeds.items[i]);
  }
}

TileStatus tile_pass_pipeline(Pass *pass) {
  if (pass->settings->opt_level == 0 || !(tile_contains_kind(pass->entry, OP_BUFFER)))
    return TILE_OK;
  FactTable facts = tile_find_facts(pass->arena, pass->entry);
  Feeds found = tile_find_feeds(pass, &facts, NULL);
  Feeds ahead = {0};
  Feeds in_place = {0};
  for (size_t i = 0; i < found.count; i++) {
    const char *synchronous = tile_why_not_async(&facts, &found.items[i]);
    const char *reason = synchronous ? synchronous : tile_why_not_ahead(pass->arena, found.items[i].load);
    if (reason)
      remark_not_ahead(&found.items[i], reason);
    Feeds *list = reason ? &in_place : &ahead;
    if (!synchronous)
      VECTOR_PUSH(pass->arena, list, found.items[i]);
  }
  for (size_t i = ahead.count; i-- > 0;)
    if (ahead.items[i].load)
      try_loop(pass, &facts, tile_op_parent(ahead.items[i].load), ahead, &in_place);
  // A buffer that is filled late was planned to be short-lived.
  for (size_t i = 0; i < in_place.count; i++) {
    Feed *feed = &in_place.items[i];
    if (feed->store && (!tile_only_use(tile_result(feed->load, 0)) || feed->store->previous->previous != feed->load))
      feed->store = NULL;
  }
  for (size_t i = in_place.count; i-- > 0;)
    if (in_place.items[i].store)
      copy_in_place(&in_place.items[i]);
  return TILE_OK;
}
