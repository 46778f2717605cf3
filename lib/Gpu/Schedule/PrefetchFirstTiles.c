// A block's first TMA copy waits until the producer has built its tensor maps. The consumers are idle meanwhile, so
// they prefetch the first tiles into L2. They find them by following the producer into the first iteration of each
// loop.
//
// Persistent blocks are left alone. They wait only once, and the extra code can change how ptxas allocates registers,
// which cost a block-scaled GEMM a sixth of its speed.
#include "Analysis/ControlFlow.h"
#include "Transforms/Pass.h"
#include "Transforms/Rewrite.h"

typedef struct {
  Arena *arena;
  const Op *roles;
  Map copies; // of the producer's values
} Follower;

// NULL if the consumers cannot have it.
static Value *own_value(const Follower *follower, Value *value) {
  return tile_is_defined_inside(value, follower->roles) ? tile_map_get(&follower->copies, value) : value;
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

// Whether the consumers can repeat `op`, which is `whole` or lies inside it. A load could race with their later stores.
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

// Moves the builder into one region of a new `if`.
static void enter_branch(Builder *builder, Value *condition, size_t region) {
  Op *branch = tile_build_if(builder, condition, NO_TYPES);
  for (size_t i = 0; i < branch->regions.count; i++) {
    Builder end = tile_builder_at_end(tile_region(branch, i));
    tile_build(&end, OP_YIELD, NO_TYPES, NO_VALUES);
  }
  *builder = tile_builder_before(tile_region(branch, region)->last);
}

static bool follow(Follower *follower, Builder *builder, const Block *block);

// Prefetching later iterations too was no faster.
static void follow_first_iteration(Follower *follower, Builder *builder, const Op *loop) {
  const Block *body = tile_region(loop, 0);
  Value *lower = own_value(follower, tile_operand(loop, FOR_LOWER));
  Value *upper = own_value(follower, tile_operand(loop, FOR_UPPER));
  tile_map_put(follower->arena, &follower->copies, tile_argument(body, 0), lower);
  for (size_t i = 1; i < body->arguments.count; i++)
    tile_map_put(follower->arena, &follower->copies, tile_argument(body, i),
                 own_value(follower, tile_operand(loop, FOR_FIRST_CARRIED + i - 1)));
  enter_branch(builder, tile_build_compare(builder, COMPARE_LESS, !tile_op_integer(loop, ATTR_UNSIGNED), lower, upper),
               0);
  follow(follower, builder, body);
}

// It takes the first region, unless that only leaves.
static bool follow_branch(Follower *follower, Builder *builder, const Op *branch) {
  Value *condition = own_value(follower, tile_operand(branch, 0));
  size_t region = tile_region(branch, 0)->first == tile_region(branch, 0)->last;
  if (!condition || region == branch->regions.count)
    return false;
  enter_branch(builder, condition, region);
  return follow(follower, builder, tile_region(branch, region)) && tile_region(branch, region)->last->kind == OP_YIELD;
}

// Returns whether it reached the end of the block.
static bool follow(Follower *follower, Builder *builder, const Block *block) {
  for (const Op *op = block->first; op != block->last; op = op->next) {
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

TileStatus tile_pass_prefetch_first_tiles(Pass *pass) {
  FOR_EACH_OP (roles, tile_region(pass->entry, 0)) {
    if (roles->kind != OP_WARP_ROLES || pass->settings->opt_level < 2)
      continue;
    Op *idle = tile_region(roles, 0)->first;
    while (idle->next && idle->kind != OP_TAKE && !tile_contains_kind(idle, OP_TAKE))
      idle = idle->next;
    Builder builder = tile_builder_before(idle);
    follow(&(Follower){pass->arena, roles}, &builder, tile_region(roles, 1));
    tile_remove_dead_code(pass->arena, pass->entry);
  }
  return TILE_OK;
}
