// Makes feeds asynchronous where there is no producer warp (StagedLoop.h). A feed that cannot run ahead is copied in
// place, which still spares the registers.
#include "Analysis/Effects.h"
#include "Gpu/Schedule/LookAhead.h"
#include "Gpu/Schedule/StagedLoop.h"
#include "Transforms/Rewrite.h"

enum { MOST_STAGES = 4 };

// The wait is put off past other loads, so that the operands of one MMA arrive together.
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
  tile_build_wait_for_copies(&builder, (Feeds){feed, 1}, 0);
}

static void remark_not_ahead(const Feed *feed, const char *reason) {
  if (tile_enclosing_loop(feed->load))
    tile_remark(feed->load, TILE_SEVERITY_MISSED, "NotPipelined", "this load is not pipelined because %s", reason);
}

// Takes the feeds of one loop out of `ahead`, and pipelines it if there is room.
static void try_loop(Pass *pass, const FactTable *facts, Op *loop, Feeds ahead, Feeds *in_place) {
  Feeds feeds = {0};
  int64_t bytes = 0;
  for (size_t i = 0; i < ahead.count; i++) {
    if (ahead.items[i].load && tile_op_parent(ahead.items[i].load) == loop) {
      VECTOR_PUSH(pass->arena, &feeds, ahead.items[i]);
      bytes += tile_feed_bytes(&ahead.items[i]);
      ahead.items[i].load = NULL;
    }
  }
  int64_t stages =
      tile_setting(pass, ATTR_FALLBACK) < FALLBACK_ONE_STAGE ? tile_room_for_feeds(pass, feeds) / larger(bytes, 1) : 1;
  for (size_t i = 0; i < feeds.count; i++)
    stages = tile_feed_depth(pass, &feeds.items[i], stages, MOST_STAGES);
  if (stages >= 2) {
    tile_stage_loop(pass, facts, feeds, stages);
    return;
  }
  for (size_t i = 0; i < feeds.count; i++) {
    remark_not_ahead(&feeds.items[i], "two stages do not fit shared memory");
    VECTOR_PUSH(pass->arena, in_place, feeds.items[i]);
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
