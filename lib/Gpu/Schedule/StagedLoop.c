#include "Gpu/Schedule/StagedLoop.h"

#include "Gpu/Schedule/LookAhead.h"
#include "Transforms/Rewrite.h"

typedef struct {
  Pass *pass;
  const FactTable *facts;
  Op *loop;
  Feeds feeds;
} Pipeliner;

static Iteration iteration_ahead(const Pipeliner *pipeliner, Builder *builder, Value *from, Value *ahead) {
  return tile_iteration_ahead(pipeliner->pass->arena, builder, pipeliner->facts, pipeliner->loop, from, ahead);
}

static void copy_iteration(const Pipeliner *pipeliner, Iteration *iteration, Value *stage) {
  for (size_t i = 0; i < pipeliner->feeds.count; i++) {
    const Feed *feed = &pipeliner->feeds.items[i];
    Access access = tile_access_in_iteration(iteration, feed->load);
    access.data = tile_build_stage(iteration->builder, feed, stage);
    tile_build_access(iteration->builder, OP_COPY, &access, NULL);
  }
}

Value *tile_build_wait_for_copies(Builder *builder, Feeds feeds, int64_t pending) {
  Value *token = tile_build_value(builder, OP_WAIT_COPIES, tile_type_simple(builder->module, TYPE_TOKEN), NO_VALUES);
  for (size_t i = 0; i < feeds.count; i++)
    tile_op_add_operand(token->op, feeds.items[i].buffer);
  if (pending)
    tile_op_set_integer(token->op, ATTR_PENDING, pending);
  return token;
}

static void build_prologue(const Pipeliner *pipeliner, Builder *builder, int64_t stages) {
  const Op *loop = pipeliner->loop;
  Value *lower = tile_operand(loop, FOR_LOWER);
  Value *runs = tile_build_loop_runs(builder, loop);
  Value *zero = tile_build_integer(builder, TYPE_I32, 0);
  Value *one = tile_build_integer(builder, TYPE_I32, 1);
  Value *count = tile_build_integer(builder, TYPE_I32, stages - 1);
  count = tile_build_value(builder, OP_SELECT, count->type, VALUES(runs, count, zero));
  Block *body = tile_region(tile_build_for(builder, zero, count, one, NO_VALUES), 0);
  Builder inside = tile_builder_at_end(body);
  Iteration iteration = iteration_ahead(pipeliner, &inside, lower, tile_argument(body, 0));
  // A masked copy would still write zeros, which a short loop cannot afford.
  Op *branch = tile_build_if(&inside, iteration.exists, NO_TYPES);
  Builder copying = tile_builder_at_end(tile_region(branch, 0));
  Builder skipping = tile_builder_at_end(tile_region(branch, 1));
  iteration.builder = &copying;
  copy_iteration(pipeliner, &iteration, tile_argument(body, 0));
  tile_build(&copying, OP_YIELD, NO_TYPES, NO_VALUES);
  tile_build(&skipping, OP_YIELD, NO_TYPES, NO_VALUES);
  tile_build(&inside, OP_COMMIT_COPIES, NO_TYPES, NO_VALUES);
  tile_build(&inside, OP_CONTINUE, NO_TYPES, NO_VALUES);
}

static Value *stage_after(Builder *builder, Value *stage, int64_t distance, int64_t stages) {
  Value *sum = tile_build_binary_constant(builder, OP_ADDI, stage, distance);
  return tile_build_binary(builder, OP_MINI, sum, tile_build_binary_constant(builder, OP_SUBI, sum, stages));
}

void tile_stage_loop(Pass *pass, const FactTable *facts, Feeds feeds, int64_t stages) {
  Op *loop = tile_op_parent(feeds.items[0].load);
  const Pipeliner *pipeliner = &(Pipeliner){pass, facts, loop, feeds};
  Block *body = tile_region(loop, 0);
  Builder before = tile_builder_before(loop);
  for (size_t i = 0; i < feeds.count; i++) {
    feeds.items[i].stages = stages;
    tile_build_feed_buffer(&before, &feeds.items[i]);
  }
  build_prologue(pipeliner, &before, stages);
  Value *stage = tile_add_carried(loop, tile_build_integer(&before, TYPE_I32, 0));

  Builder top = tile_builder_before(body->first);
  top.location = feeds.items[0].load->location;
  top.origin = feeds.items[0].load->origin;
  Value *token = tile_build_wait_for_copies(&top, feeds, stages - 2);
  Value *free_stage = stage_after(&top, stage, stages - 1, stages);
  Iteration iteration =
      iteration_ahead(pipeliner, &top, tile_argument(body, 0), tile_build_integer(&top, TYPE_I32, stages - 1));
  copy_iteration(pipeliner, &iteration, free_stage);
  tile_build(&top, OP_COMMIT_COPIES, NO_TYPES, NO_VALUES);
  tile_op_add_operand(body->last, stage_after(&top, stage, 1, stages));
  for (size_t i = 0; i < feeds.count; i++) {
    Feed *feed = &feeds.items[i];
    Builder builder = tile_builder_before(feed->load);
    tile_remark(feed->load, TILE_SEVERITY_PASSED, "Pipelined", "this load runs %lld iterations ahead",
                (long long)stages - 1);
    Value *earlier = tile_access_of(feed->load).token;
    Value *joined = earlier ? tile_build_value(&builder, OP_JOIN_TOKENS, token->type, VALUES(earlier, token)) : token;
    tile_redirect_feed(&builder, feed, tile_build_stage(&builder, feed, stage), joined);
  }
  Builder after = tile_builder_after(loop);
  tile_build_wait_for_copies(&after, feeds, 0);
}
