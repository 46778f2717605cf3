// Splits a kernel of wgmma loops into consumers and a producer.
//
// The producer is a copy of the body, cut down to what its feeds need: their addresses and the control flow around
// them. Both roles therefore meet the feeds in the same order, and hand stages over through rings:
//
//   producer:  stage = claim ring;  copy into stage;  publish      consumers:  stage = take ring;  use it;  release
//
// The producer waits only for releases of earlier iterations, which need only copies that it has already issued.
#include "Analysis/Effects.h"
#include "Gpu/Schedule/Rereads.h"
#include "Gpu/Schedule/Rings.h"
#include "Gpu/Schedule/TensorMaps.h"
#include "Layout/Hardware.h"
#include "Transforms/Rewrite.h"

enum { MOST_HELD_BY_A_WARPGROUP = 2048 }; // elements on each iteration

typedef struct {
  Pass *pass;
  FactTable facts;
  Jobs jobs;
} Planner;

static bool fits_tma(const Pass *pass, const FactTable *facts, const Feed *feed) {
  return !tile_why_not_tma(pass, facts, feed);
}

static const char *why_producer_cannot(Pass *pass, Op *load) {
  Slice slice = {pass->arena, true};
  tile_slice_add(&slice, load);
  for (size_t i = 0; i < slice.ops.count; i++) {
    Op *op = slice.ops.items[i];
    if (op->kind != OP_LOAD && tile_op_has_trait(op, TRAIT_READS | TRAIT_WRITES | TRAIT_ALLOCATES))
      return "its address or its loop depends on an MMA or an atomic";
    if (op->kind != OP_LOAD)
      continue;
    if (tile_has_effect(op) || tile_token_follows_effect(pass->arena, tile_access_of(op).token))
      return "a token orders it, or a load that it needs, after a write";
    if (op != load && tile_load_precedes_effect(pass->arena, op))
      return "a write must follow a load that it needs";
  }
  return NULL;
}

// Where the consumers need the feed's stage. They take it before any effect that a token might order after the load.
static bool find_users(Pass *pass, Job *job) {
  Op *load = job->feed.load;
  job->first_user = job->last_user = load;
  if (job->feed.store) {
    Value *buffer = tile_operand(job->feed.store, 1);
    tile_op_set_operand(job->feed.store, 1, NULL);
    tile_find_users_span(pass->arena, buffer, &job->first_user, &job->last_user);
    tile_op_set_operand(job->feed.store, 1, buffer);
    if (!job->first_user)
      return false;
    if (!tile_only_use(tile_result(load, 0)))
      job->first_user = load;
  }
  job->last_user = tile_last_reread(pass->arena, load, job->last_user);
  bool is_taken = false;
  for (Op *op = load;; op = op->next) {
    if (tile_may_jump_out(op))
      return false;
    if (!is_taken && op != load && (op->regions.count || (tile_is_access(op) && tile_has_effect(op))))
      job->first_user = op;
    is_taken |= op == job->first_user;
    if (op == job->last_user)
      return true;
  }
}

static Transport choose_transport(const Planner *planner, const Feed *feed) {
  if (fits_tma(planner->pass, &planner->facts, feed))
    return BY_TMA;
  return tile_why_not_async(&planner->facts, feed) ? BY_THREADS : BY_CP_ASYNC;
}

static Feeds find_movable_feeds(Planner *planner) {
  Pass *pass = planner->pass;
  Feeds found = tile_find_feeds(pass, &planner->facts, fits_tma);
  Feeds movable = {0};
  for (size_t i = 0; i < found.count; i++) {
    Job job = {found.items[i]};
    const char *reason = why_producer_cannot(pass, job.feed.load);
    if (!reason && !find_users(pass, &job))
      reason = "control may leave before its last use";
    if (reason) {
      tile_remark(job.feed.load, TILE_SEVERITY_MISSED, "NoProducer", "no producer warp makes this load because %s",
                  reason);
      continue;
    }
    job.transport = choose_transport(planner, &job.feed);
    VECTOR_PUSH(pass->arena, &movable, job.feed);
    VECTOR_PUSH(pass->arena, &planner->jobs, job);
  }
  return movable;
}

static void build_ring(Builder *builder, Ring *ring, int64_t producer_warps) {
  const Ring *owner = ring->owner;
  int64_t arrivals = 0;
  ring->ring = owner == ring
                   ? tile_build_value(builder, OP_RING, tile_type_simple(builder->module, TYPE_RING), NO_VALUES)
                   : owner->ring;
  for (size_t i = 0; i < ring->jobs.count; i++) {
    Feed *feed = &ring->jobs.items[i]->feed;
    arrivals += ring->jobs.items[i]->transport == BY_TMA ? 1 : producer_warps * WARP_SIZE;
    feed->stages = owner->stages;
    if (owner == ring)
      tile_build_feed_buffer(builder, feed);
    feed->buffer = owner->jobs.items[i]->feed.buffer;
  }
  tile_op_set_integer(ring->ring->op, ATTR_STAGES, owner->stages);
  tile_op_set_integer(ring->ring->op, ATTR_ARRIVALS, arrivals);
}

// One warp can issue TMA, but threads that move the bytes themselves need more.
static int64_t choose_producer_warps(const Planner *planner) {
  int64_t warps = 1;
  int64_t held = 0;
  for (size_t i = 0; i < planner->jobs.count; i++) {
    const Feed *feed = &planner->jobs.items[i].feed;
    if (planner->jobs.items[i].transport == BY_TMA)
      continue;
    tile_remark(feed->load, TILE_SEVERITY_MISSED, "NoTMA", "this load does not use TMA because %s",
                tile_why_not_tma(planner->pass, &planner->facts, feed));
    warps = WARPGROUP_WARPS;
    if (planner->jobs.items[i].transport == BY_THREADS && tile_enclosing_loop(feed->load))
      held += tile_type_count(feed->type);
  }
  // Narrow loads take several instructions for each element, which one warp to a scheduler cannot issue fast enough.
  bool is_alone =
      tile_setting(planner->pass, ATTR_WARPS) > WARPGROUP_WARPS || tile_setting(planner->pass, ATTR_OCCUPANCY) == 1;
  return is_alone && held > MOST_HELD_BY_A_WARPGROUP ? 2 * warps : warps;
}

static bool is_guard(const Op *op) {
  return op->kind == OP_IF && tile_region(op, 0)->first->kind == OP_RETURN &&
         tile_region(op, 1)->first->kind == OP_YIELD && !op->results.count;
}

static bool is_common_scalar(const Op *op, const Op *roles) {
  bool is_common = tile_op_has_trait(op, TRAIT_PURE) && !op->regions.count;
  for (size_t i = 0; is_common && i < op->results.count; i++)
    is_common = tile_is_uniform(tile_result(op, i)->type) || tile_result(op, i)->type->kind == TYPE_TOKEN;
  is_common |= is_guard(op);
  for (size_t i = 0; is_common && i < op->operands.count; i++)
    is_common = !tile_is_defined_inside(tile_operand(op, i), roles);
  return is_common;
}

// Scalars that both roles need, and tests that end a block at once, run before the roles part.
static Op *wrap_body(Pass *pass) {
  Block *body = tile_region(pass->entry, 0);
  Builder builder = tile_builder_before(body->first);
  Op *roles = tile_build(&builder, OP_WARP_ROLES, NO_TYPES, NO_VALUES);
  Builder consumers = tile_builder_at_end(tile_op_add_region(roles));
  tile_move_ops(&consumers, roles->next);
  tile_build(&consumers, OP_YIELD, NO_TYPES, NO_VALUES);
  bool is_passing_effects = false;
  FOR_EACH_OP (op, consumers.block) {
    bool may_pass = tile_is_speculatable(op) || !is_passing_effects;
    if (may_pass && is_common_scalar(op, roles))
      tile_op_place(op, body, roles);
    else
      is_passing_effects |= !tile_op_has_trait(op, TRAIT_PURE);
  }
  return roles;
}

static Value *build_descriptor(Op *load, const Job *job, Access access, Op *roles) {
  bool is_common = tile_tensor_is_defined_before(&access, roles);
  Op *place = is_common ? tile_region(roles, 1)->first : tile_descriptor_place(load);
  while (place->kind == OP_DESCRIPTOR)
    place = place->next;
  Builder builder = tile_builder_before(place);
  access.mask = access.token = NULL;
  access.data = job->feed.buffer;
  for (int i = 0; i < access.axis_count; i++)
    access.axes[i].start = NULL;
  return tile_result(tile_build_access(&builder, OP_DESCRIPTOR, &access, NULL), 0);
}

static void produce(Slice *needed, Job *job, Op *load, Op *roles) {
  Builder builder = tile_builder_after(load);
  Ring *ring = job->ring;
  if (!ring->claimed)
    ring->claimed =
        tile_build_value(&builder, OP_CLAIM, tile_type_scalar(builder.module, TYPE_I32), VALUES(ring->ring));
  Value *slot = tile_build_stage(&builder, &job->feed, ring->claimed);
  Access access = tile_access_of(load);
  access.data = slot;
  if (job->transport == BY_TMA) {
    access.base = build_descriptor(load, job, access, roles);
    access.other = ring->ring;
    tile_slice_add(needed, tile_build_access(&builder, OP_TENSOR_COPY, &access, NULL));
    return;
  }
  bool is_async = job->transport == BY_CP_ASYNC;
  tile_slice_add(needed, is_async
                             ? tile_build_access(&builder, OP_COPY, &access, NULL)
                             : tile_build(&builder, OP_STORE_SHARED, NO_TYPES, VALUES(tile_result(load, 0), slot)));
  Op *publish = tile_build(&builder, OP_PUBLISH, NO_TYPES, VALUES(ring->ring, ring->claimed));
  tile_op_set_integer(publish, is_async ? ATTR_ASYNC : ATTR_PROXY_FENCE, true);
  tile_slice_add(needed, publish);
}

static void build_producer(Planner *planner, Op *roles) {
  Arena *arena = planner->pass->arena;
  Builder builder = tile_builder_at_end(tile_op_add_region(roles));
  Map copies = {0};
  FOR_EACH_OP (op, tile_region(roles, 0))
    tile_build_clone(&builder, op, arena, &copies);
  Slice needed = {arena};
  // No write is ordered before anything that the producer loads.
  Ops returns = {0};
  for (Op *op = builder.block->first; op; op = tile_op_walk(op, roles)) {
    if (op->kind == OP_LOAD)
      tile_op_set_operand(op, op->operands.count - 1, NULL);
    if (op->kind == OP_RETURN)
      VECTOR_PUSH(arena, &returns, op);
  }
  for (size_t i = 0; i < planner->jobs.count; i++) {
    Job *job = &planner->jobs.items[i];
    produce(&needed, job, tile_mapped(&copies, tile_result(job->feed.load, 0))->op, roles);
  }
  for (size_t i = 0; i < returns.count; i++)
    tile_slice_add(&needed, returns.items[i]);
  tile_sweep(&needed, builder.block);
}

static void move_views(Builder *builder, const Value *shared) {
  FOR_EACH_USE (use, shared)
    if (use->user->kind == OP_VIEW && use->user->parent == builder->block)
      tile_op_place(use->user, builder->block, builder->before);
}

static void consume(Job *job) {
  Ring *ring = job->ring;
  if (!ring->taken) {
    Builder first = tile_builder_before(job->first_user);
    Builder last = tile_builder_after(job->last_user);
    first.location = job->feed.load->location;
    first.origin = job->feed.load->origin;
    ring->taken = tile_build_value(&first, OP_TAKE, tile_type_scalar(first.module, TYPE_I32), VALUES(ring->ring));
    tile_build(&last, OP_RELEASE, NO_TYPES, VALUES(ring->ring, ring->taken));
  }
  if (job->transport == BY_CP_ASYNC && job->feed.store)
    tile_op_set_integer(ring->taken->op, ATTR_PROXY_FENCE, true);
}

static void redirect(Job *job) {
  tile_remark(job->feed.load, TILE_SEVERITY_PASSED, "Pipelined",
              "a producer warp makes this load, through a ring of %lld", (long long)job->feed.stages);
  Value *token = tile_token_passed_by(job->feed.load);
  Builder builder = tile_builder_after(job->ring->taken->op);
  Value *slot = tile_build_stage(&builder, &job->feed, job->ring->taken);
  tile_redirect_feed(&builder, &job->feed, slot, token);
  builder = tile_builder_after(slot->op);
  move_views(&builder, slot);
}

// An early return ends the producer too, so it must be able to tell when.
static bool can_follow_returns(Pass *pass) {
  FOR_EACH_NESTED_OP (op, pass->entry) {
    const char *reason = op->kind == OP_RETURN ? why_producer_cannot(pass, op) : NULL;
    if (reason) {
      tile_remark(op, TILE_SEVERITY_MISSED, "NoProducer", "no producer warp can follow this return because %s", reason);
      return false;
    }
  }
  return true;
}

TileStatus tile_pass_assign_roles(Pass *pass) {
  if (pass->settings->opt_level < 2 || tile_setting(pass, ATTR_FALLBACK) >= FALLBACK_ONE_STAGE ||
      !pass->target->has_tma || !tile_contains_kind(pass->entry, OP_WGMMA) ||
      tile_contains_kind(pass->entry, OP_ALLOCA) || !can_follow_returns(pass))
    return TILE_OK;
  Planner planner = {pass, tile_find_facts(pass->arena, pass->entry)};
  int64_t room = tile_room_for_feeds(pass, find_movable_feeds(&planner));
  Rings rings = tile_plan_rings(pass, planner.jobs, room);
  for (size_t i = 0; !rings.count && i < planner.jobs.count; i++)
    if (tile_enclosing_loop(planner.jobs.items[i].feed.load))
      tile_remark(planner.jobs.items[i].feed.load, TILE_SEVERITY_MISSED, "NoProducer",
                  "no producer warp makes this load because shared memory has no room to run ahead");
  if (!rings.count)
    return TILE_OK;
  int64_t producer_warps = choose_producer_warps(&planner);
  Op *roles = wrap_body(pass);
  Builder builder = tile_builder_before(roles);
  for (size_t i = 0; i < rings.count; i++)
    build_ring(&builder, rings.items[i], producer_warps);
  tile_op_set_integer(roles, ATTR_PRODUCER_WARPS, producer_warps);
  // Three warpgroups that all hold tiles would spill if they had only half of the registers.
  if (producer_warps > 1 && tile_setting(pass, ATTR_WARPS) > WARPGROUP_WARPS)
    tile_op_set_integer(pass->entry, ATTR_OCCUPANCY, 1);
  build_producer(&planner, roles);
  for (size_t i = 0; i < planner.jobs.count; i++)
    consume(&planner.jobs.items[i]);
  for (size_t i = 0; i < planner.jobs.count; i++)
    redirect(&planner.jobs.items[i]);
  return TILE_OK;
}
