// Issues MMAs asynchronously, and places their waits where their `wait` attributes say.
//
// MMAs complete in the order in which they were issued, so a wait only says how many of the newest may still run. That
// count is read off the block. A slot is released only after a wait has covered each MMA that reads it.
#include "Gpu/Mma/Operands.h"
#include "Gpu/Schedule/InFlight.h"
#include "Transforms/Pass.h"
#include "Transforms/Rewrite.h"

static void make_async(Op *mma) {
  mma->kind = OP_MMA_ASYNC;
  tile_result(mma, 0)->type = tile_type_with_kind(mma->module, tile_result(mma, 0)->type, TYPE_IN_FLIGHT);
  tile_op_remove_attr(mma, ATTR_WAIT);
}

// `result` may be NULL. Its users get the tile.
static void build_wait(Builder *builder, Value *result, size_t pending) {
  Op *wait = tile_build(builder, OP_WAIT, NO_TYPES, NO_VALUES);
  if (pending)
    tile_op_set_integer(wait, ATTR_PENDING, (int64_t)pending);
  if (!result)
    return;
  tile_value_replace(result, tile_op_add_result(wait, tile_type_with_kind(wait->module, result->type, TYPE_TILE)));
  tile_op_add_operand(wait, result);
}

static bool reads_released_slot(const Op *mma, const Op *release) {
  for (size_t side = MMA_LEFT; side <= MMA_RIGHT; side++) {
    const Op *slot = tile_defined_by(tile_viewed(tile_operand(mma, side)), OP_SLOT);
    if (slot && tile_operand(slot, 1) == tile_operand(release, 1))
      return true;
  }
  return false;
}

static bool holds_mma(const Op *op) {
  return tile_contains_kind(op, OP_MMA) || tile_contains_kind(op, OP_MMA_ASYNC);
}

// ---- Within a block

typedef struct {
  Arena *arena;
  Ops issued;
  size_t landed; // how many of those have been waited for
  Map groups;    // by result: its place among them, from 1
  Map chained;   // results that the next MMA takes in flight
  Ops held;      // releases of slots that are still being read
} Queue;

// The newest group that `reads` says the op must wait for, or 0.
static size_t newest_such(const Queue *queue, const Op *op, bool (*reads)(const Op *mma, const Op *op)) {
  size_t group = queue->issued.count;
  while (group > queue->landed && !reads(queue->issued.items[group - 1], op))
    group--;
  return group > queue->landed ? group : 0;
}

static void land(Queue *queue, size_t group, Op *before) {
  if (group <= queue->landed)
    return;
  Builder builder = tile_builder_before(before);
  builder.location = queue->issued.items[group - 1]->location;
  builder.origin = queue->issued.items[group - 1]->origin;
  for (; queue->landed < group; queue->landed++) {
    Value *result = tile_result(queue->issued.items[queue->landed], 0);
    bool is_chained = tile_map_get(&queue->chained, result) != NULL;
    if (!is_chained || queue->landed + 1 == group)
      build_wait(&builder, is_chained ? NULL : result, queue->issued.count - group);
  }
  size_t kept = 0;
  for (size_t i = 0; i < queue->held.count; i++) {
    Op *release = queue->held.items[i];
    if (newest_such(queue, release, reads_released_slot))
      queue->held.items[kept++] = release;
    else
      tile_op_place(release, before->parent, before);
  }
  queue->held.count = kept;
}

// The new buffer may get the same bytes.
static bool reads_neighbour(const Op *mma, const Op *buffer) {
  for (size_t side = MMA_LEFT; side <= MMA_RIGHT; side++) {
    const Op *read = tile_defined_by(tile_viewed(tile_operand(mma, side)), OP_BUFFER);
    if (read && read->parent == buffer->parent)
      return true;
  }
  return false;
}

// The op makes, for the next iteration, the registers that the MMA is reading.
static bool replaces_operand(const Op *mma, const Op *op) {
  const Value *operand = tile_rearranged_root(tile_operand(mma, MMA_LEFT));
  return operand->block == op->parent && op->parent->parent->kind == OP_FOR && operand->index > 0 &&
         tile_operand(op->parent->last, (size_t)operand->index - 1)->op == op;
}

static bool chains(const Queue *queue, const Op *op, size_t index) {
  const size_t *group = tile_map_get(&queue->groups, tile_operand(op, index));
  return group && *group > queue->landed && tile_is_async_mma(op) && index == MMA_ACCUMULATOR &&
         tile_only_use(tile_operand(op, index));
}

// A ring of one slot is not filled again while it is held.
static bool needs_held_slot(const Queue *queue, const Op *take) {
  for (size_t i = 0; i < queue->held.count; i++)
    if (tile_operand(queue->held.items[i], 0) == tile_operand(take, 0))
      return true;
  return false;
}

static size_t group_needed_by(const Queue *queue, const Op *root) {
  if (queue->landed == queue->issued.count)
    return 0;
  if (!root->next || holds_mma(root) || tile_may_jump_out(root) || tile_contains_kind(root, OP_TAKE) ||
      (root->kind == OP_TAKE && needs_held_slot(queue, root)))
    return queue->issued.count;
  size_t needed = newest_such(queue, root, root->kind == OP_BUFFER ? reads_neighbour : replaces_operand);
  for (const Op *op = root; op; op = tile_op_walk(op, root)) {
    for (size_t i = 0; i < op->operands.count; i++) {
      const size_t *group = tile_map_get(&queue->groups, tile_operand(op, i));
      needed = group && *group > needed && !chains(queue, op, i) ? *group : needed;
    }
  }
  return needed;
}

static void issue(Queue *queue, Op *mma) {
  bool waits_at_once = tile_op_integer(mma, ATTR_WAIT) == WAIT_AT_ONCE;
  if (chains(queue, mma, MMA_ACCUMULATOR))
    tile_map_put(queue->arena, &queue->chained, tile_operand(mma, MMA_ACCUMULATOR), mma);
  make_async(mma);
  VECTOR_PUSH(queue->arena, &queue->issued, mma);
  tile_map_put(queue->arena, &queue->groups, tile_result(mma, 0),
               tile_duplicate(queue->arena, &queue->issued.count, sizeof(size_t)));
  if (waits_at_once)
    land(queue, queue->issued.count, mma->next);
}

static TileStatus synchronize_op(Pass *pass, Op *op);

static TileStatus synchronize_block(Pass *pass, Block *block) {
  Queue queue = {pass->arena};
  FOR_EACH_OP (op, block) {
    land(&queue, group_needed_by(&queue, op), op);
    if (tile_op_integer(op, ATTR_WAIT) == WAIT_IN_NEXT_ITERATION)
      return tile_op_error(op, "this MMA cannot stay in flight: its loop must only add to its accumulators, and from "
                               "operands in rings of two slots or more");
    if (tile_is_async_mma(op))
      issue(&queue, op);
    else if (op->kind == OP_RELEASE && newest_such(&queue, op, reads_released_slot))
      VECTOR_PUSH(pass->arena, &queue.held, op);
    else
      TILE_TRY(synchronize_op(pass, op));
  }
  return TILE_OK;
}

// ---- Across iterations

// Waits, just before the op, for every MMA that was issued before control entered the op's block.
static void await_older(Op *op) {
  size_t issued = 0;
  Op *branch = NULL;
  for (Op *earlier = op->previous; earlier; earlier = earlier->previous) {
    if (earlier->kind == OP_WAIT && !issued && !branch)
      return;
    issued += earlier->kind == OP_MMA_ASYNC;
    branch = !branch && holds_mma(earlier) ? earlier : branch;
  }
  for (size_t i = 0; !issued && branch && i < branch->regions.count; i++)
    if (tile_region(branch, i)->last->kind == OP_YIELD)
      await_older(tile_region(branch, i)->last);
  Builder builder = tile_builder_before(op);
  if (issued || !branch)
    build_wait(&builder, NULL, issued);
}

static bool is_read_in_flight(Ops mmas, const Op *release) {
  for (size_t i = 0; i < mmas.count; i++)
    if (reads_released_slot(mmas.items[i], release))
      return true;
  return false;
}

static void release_kept_slots(Builder *builder, Ops releases) {
  for (size_t i = 0; i < releases.count; i++) {
    Value *none = tile_build_integer(builder, TYPE_I32, -1);
    tile_op_set_integer(tile_build(builder, OP_RELEASE, NO_TYPES, VALUES(tile_operand(releases.items[i], 0), none)),
                        ATTR_LATE, true);
  }
}

static void put_in_flight(Op *loop, Values values, Builder *after) {
  Builder before = tile_builder_before(loop);
  for (size_t i = 0; i < values.count; i++) {
    Value *value = values.items[i];
    value->type = tile_type_with_kind(loop->module, value->type, TYPE_IN_FLIGHT);
    if (value->op == loop) {
      build_wait(after, value, 0);
    } else if (!value->op) {
      size_t index = (size_t)value->index + (loop->kind == OP_FOR ? FOR_FIRST_CARRIED - 1 : 0);
      tile_op_set_operand(loop, index,
                          tile_build_value(&before, OP_IN_FLIGHT, value->type, VALUES(tile_operand(loop, index))));
    } else if (value->op->kind == OP_MMA) {
      make_async(value->op);
    }
  }
  if (loop->next->kind != OP_WAIT)
    build_wait(after, NULL, 0);
}

static bool outlasts_iteration(Value *operand, const Op *loop) {
  const Op *slot = tile_defined_by(tile_viewed(operand), OP_SLOT);
  if (operand->type->kind != TYPE_SHARED || !tile_is_defined_inside(tile_viewed(operand), loop))
    return operand->type->kind == TYPE_SHARED;
  const Op *take = slot ? tile_defined_by(tile_operand(slot, 1), OP_TAKE) : NULL;
  return take && tile_op_integer(tile_operand(take, 0)->op, ATTR_DEPTH) > 1;
}

// False if the schedule does not ask for it, or asks in vain.
static bool carry_in_flight(Arena *arena, Op *loop) {
  Ops mmas = tile_collect(arena, loop, OP_MMA);
  bool can_carry = mmas.count > 0;
  for (size_t i = 0; can_carry && i < mmas.count; i++)
    can_carry = tile_op_integer(mmas.items[i], ATTR_WAIT) == WAIT_IN_NEXT_ITERATION &&
                outlasts_iteration(tile_operand(mmas.items[i], MMA_LEFT), loop) &&
                outlasts_iteration(tile_operand(mmas.items[i], MMA_RIGHT), loop);
  Values values = can_carry ? tile_find_in_flight(arena, loop) : NO_VALUES;
  if (!values.count)
    return false;
  Builder after = tile_builder_after(loop);
  put_in_flight(loop, values, &after);
  Ops late = {0};
  FOR_EACH_NESTED_OP (op, loop)
    if (op->kind == OP_RELEASE && is_read_in_flight(mmas, op))
      VECTOR_PUSH(arena, &late, op);
  for (size_t i = 0; i < late.count; i++) {
    await_older(late.items[i]);
    tile_op_set_integer(late.items[i], ATTR_LATE, true);
  }
  release_kept_slots(&after, late);
  Ops returns = tile_collect(arena, loop, OP_RETURN);
  for (size_t i = 0; i < returns.count; i++) {
    Builder builder = tile_builder_before(returns.items[i]);
    build_wait(&builder, NULL, 0);
    release_kept_slots(&builder, late);
  }
  return true;
}

static TileStatus synchronize_op(Pass *pass, Op *op) {
  if (tile_is_loop(op) && (tile_find_mma_chain(pass->arena, op).count || carry_in_flight(pass->arena, op)))
    return TILE_OK;
  for (size_t i = 0; i < op->regions.count; i++)
    TILE_TRY(synchronize_block(pass, tile_region(op, i)));
  return TILE_OK;
}

TileStatus tile_pass_synchronize(Pass *pass) {
  return synchronize_op(pass, pass->entry);
}
