// A TMA copy waits until the producer has built its tensor map. Meanwhile, the first tiles are prefetched into L2. They
// are found by following the producer into the first iteration of each loop.
//
// At a block's start the consumers are idle, so they do it. Before a loop whose tensors have changed, the producer
// does. The start of a persistent block is left alone: GEMMs gained about 1% there, and other kernels lost up to 8%.
#include "Analysis/ControlFlow.h"
#include "Transforms/Pass.h"
#include "Transforms/Rewrite.h"

typedef struct {
  Arena *arena;
  Op *start;
  Map copies; // of the producer's values from there on
} Follower;

// NULL if it cannot be had so early.
static Value *own_value(const Follower *follower, Value *value) {
  return tile_dominates(value, follower->start) ? value : tile_map_get(&follower->copies, value);
}

static bool has_operands(const Follower *follower, const Op *op, size_t first, size_t end) {
  for (size_t i = first; i < end; i++)
    if (tile_operand(op, i) && !own_value(follower, tile_operand(op, i)))
      return false;
  return true;
}

static void prefetch(Follower *follower, Builder *builder, const Op *copy) {
  Access access = tile_access_of(copy);
  Access tensor = tile_access_of(access.base->op);
  access.base = own_value(follower, tensor.base);
  if (!access.base || tile_pointer_attribute(access.base->type) != POINTER_NONE ||
      !has_operands(follower, copy, ACCESS_MASK, ACCESS_DATA) ||
      !has_operands(follower, copy, ACCESS_FIRST_AXIS, copy->operands.count))
    return;
  access.data = tensor.data;
  access.other = NULL;
  Op *op = tile_build_access(builder, OP_PREFETCH, &access, copy);
  for (size_t i = ACCESS_MASK; i < op->operands.count; i++)
    if (tile_operand(op, i))
      tile_op_set_operand(op, i, own_value(follower, tile_operand(op, i)));
}

// Whether `op`, which is `whole` or lies inside it, can be repeated. A load could race with the consumers' later
// stores.
static bool is_scalar_work(const Follower *follower, const Op *op, const Op *whole) {
  bool is_work = op->kind == OP_IF || op->kind == OP_YIELD || (tile_op_has_trait(op, TRAIT_PURE) && !op->regions.count);
  is_work &= !op->results.count || tile_is_uniform(tile_result(op, 0)->type);
  for (size_t i = 0; is_work && i < op->operands.count; i++)
    is_work = has_operands(follower, op, i, i + 1) || tile_is_defined_inside(tile_operand(op, i), whole);
  for (size_t i = 0; i < op->regions.count; i++)
    for (const Op *inner = tile_region(op, i)->first; is_work && inner; inner = inner->next)
      is_work = is_scalar_work(follower, inner, whole);
  return is_work;
}

static bool follow(Follower *follower, Builder *builder, const Op *first);

// Prefetching later iterations too was no faster.
static void follow_first_iteration(Follower *follower, Builder *builder, const Op *loop) {
  const Block *body = tile_region(loop, 0);
  Value *lower = own_value(follower, tile_operand(loop, FOR_LOWER));
  Value *upper = own_value(follower, tile_operand(loop, FOR_UPPER));
  tile_map_put(follower->arena, &follower->copies, tile_argument(body, 0), lower);
  for (size_t i = 1; i < body->arguments.count; i++)
    tile_map_put(follower->arena, &follower->copies, tile_argument(body, i),
                 own_value(follower, tile_operand(loop, FOR_FIRST_CARRIED + i - 1)));
  Value *runs = tile_build_compare(builder, COMPARE_LESS, !tile_op_integer(loop, ATTR_UNSIGNED), lower, upper);
  *builder = tile_build_when(builder, runs, true);
  follow(follower, builder, body->first);
}

// It takes the first region, unless that only leaves.
static bool follow_branch(Follower *follower, Builder *builder, const Op *branch) {
  Value *condition = own_value(follower, tile_operand(branch, 0));
  size_t region = tile_region(branch, 0)->first == tile_region(branch, 0)->last;
  if (!condition || region == branch->regions.count)
    return false;
  *builder = tile_build_when(builder, condition, region == 0);
  const Block *taken = tile_region(branch, region);
  return follow(follower, builder, taken->first) && taken->last->kind == OP_YIELD;
}

// Returns whether it reached the end of the block.
static bool follow(Follower *follower, Builder *builder, const Op *first) {
  for (const Op *op = first; op->next; op = op->next) {
    if (op->kind == OP_FOR && !tile_op_integer(op, ATTR_PERSISTENT) && has_operands(follower, op, 0, FOR_FIRST_CARRIED))
      follow_first_iteration(follower, builder, op);
    if (tile_is_loop(op) || op->kind == OP_GDC_WAIT)
      return false;
    if (op->kind == OP_TENSOR_COPY)
      prefetch(follower, builder, op);
    else if (is_scalar_work(follower, op, op))
      tile_build_clone(builder, op, follower->arena, &follower->copies);
    else if (op->kind == OP_IF && !follow_branch(follower, builder, op))
      return false;
  }
  return true;
}

static Op *first_wait_of_consumers(const Op *roles) {
  Op *op = tile_region(roles, 0)->first;
  while (op->next && op->kind != OP_TAKE && !tile_contains_kind(op, OP_TAKE))
    op = op->next;
  return op;
}

// Follows the producer from `start`, and puts the prefetches before `place`.
static void prefetch_from(Arena *arena, Op *start, Op *place) {
  Builder builder = tile_builder_before(place);
  follow(&(Follower){arena, start}, &builder, start);
}

// The first of the descriptors that are built just before the op, or the op itself.
static Op *first_descriptor_before(Op *op) {
  while (op->previous && op->previous->kind == OP_DESCRIPTOR)
    op = op->previous;
  return op;
}

TileStatus tile_pass_prefetch_first_tiles(Pass *pass) {
  FOR_EACH_OP (roles, tile_region(pass->entry, 0)) {
    if (roles->kind != OP_WARP_ROLES || pass->settings->opt_level < 2)
      continue;
    Ops loops = tile_collect(pass->arena, roles, OP_FOR);
    uint32_t values = pass->module->value_count;
    prefetch_from(pass->arena, tile_region(roles, 1)->first, first_wait_of_consumers(roles));
    for (size_t i = 0; i < loops.count; i++) {
      Op *first = first_descriptor_before(loops.items[i]);
      if (first != loops.items[i] && tile_enclosing_loop(first))
        prefetch_from(pass->arena, first, first);
    }
    if (pass->module->value_count > values)
      tile_remove_dead_code(pass->arena, pass->entry);
  }
  return TILE_OK;
}
