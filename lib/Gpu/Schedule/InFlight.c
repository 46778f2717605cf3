#include "Gpu/Schedule/InFlight.h"

#include "Analysis/Mmas.h"
#include "Gpu/Schedule/Iteration.h"

// Whether control leaves `block` on the way up from the op.
static bool leaves(const Op *op, const Block *block) {
  for (; op->parent != block; op = tile_op_parent(op))
    if (op->parent->last->kind != OP_YIELD)
      return true;
  return false;
}

// Whether no iteration runs both.
static bool exclude_each_other(Op *a, Op *b) {
  const Block *block = a->parent;
  while (!tile_op_ancestor_in(block, b))
    block = block->parent->parent;
  const Op *around_a = tile_op_ancestor_in(block, a);
  const Op *around_b = tile_op_ancestor_in(block, b);
  if (around_a == around_b)
    return around_a != a && around_b != b;
  return leaves(tile_op_precedes(around_a, around_b) ? a : b, block);
}

static bool is_used_once(const Value *value) {
  for (const Use *first = value->uses; first; first = first->next)
    for (const Use *second = first->next; second; second = second->next)
      if (!exclude_each_other(first->user, second->user))
        return false;
  return value->uses != NULL;
}

typedef struct {
  Arena *arena;
  const Op *loop;
  Values values;
  Map members;
} Web;

static void join(Web *web, Value *value) {
  if (tile_map_get(&web->members, value))
    return;
  tile_map_put(web->arena, &web->members, value, value);
  VECTOR_PUSH(web->arena, &web->values, value);
}

static bool follow_uses(Web *web, const Value *value) {
  FOR_EACH_USE (use, value) {
    Value *targets[2];
    int count = tile_forwarded_to(use, targets);
    bool accumulates = tile_is_async_mma(use->user) && tile_use_index(use) == MMA_ACCUMULATOR;
    if (tile_enclosing_loop(use->user) != web->loop || tile_is_loop(use->user) || !(count || accumulates))
      return false;
    if (accumulates)
      join(web, tile_result(use->user, 0));
    while (count--)
      join(web, targets[count]);
  }
  return is_used_once(value);
}

static bool has_only_own_sources(const Web *web, const Value *value) {
  Uses sources = tile_forwarded_from(web->arena, value);
  for (size_t i = 0; i < sources.count; i++)
    if (sources.items[i]->user != web->loop && !tile_map_get(&web->members, sources.items[i]->value))
      return false;
  return true;
}

// Empty unless it is an accumulator that can stay in flight.
static Values follow_argument(Arena *arena, const Op *loop, Value *argument) {
  Web web = {arena, loop};
  join(&web, argument);
  size_t results = 0;
  bool has_mma = false;
  for (size_t i = 0; i < web.values.count; i++) {
    const Value *value = web.values.items[i];
    results += value->op == loop;
    has_mma |= value->op && value->op->kind == OP_MMA;
    if (results > 1 || (i && !value->op) || (value->op != loop && !follow_uses(&web, value)))
      return NO_VALUES;
  }
  for (size_t i = 0; i < web.values.count; i++)
    if (!has_only_own_sources(&web, web.values.items[i]))
      return NO_VALUES;
  return has_mma ? web.values : NO_VALUES;
}

Values tile_find_in_flight(Arena *arena, const Op *loop) {
  Values arguments = tile_region(loop, 0)->arguments;
  Values found = {0};
  size_t mmas = 0;
  for (size_t i = loop->kind == OP_FOR; i < arguments.count; i++) {
    Values web = follow_argument(arena, loop, arguments.items[i]);
    for (size_t j = 0; j < web.count; j++) {
      mmas += tile_defined_by(web.items[j], OP_MMA) != NULL;
      VECTOR_PUSH(arena, &found, web.items[j]);
    }
  }
  return mmas == tile_collect(arena, loop, OP_MMA).count ? found : NO_VALUES;
}

static bool have_like_fragments(const Op *a, const Op *b) {
  return tile_instruction_of(a) == tile_instruction_of(b) &&
         tile_operand(a, MMA_LEFT)->type->element == tile_operand(b, MMA_LEFT)->type->element &&
         tile_op_integer(a, ATTR_SIGNED) == tile_op_integer(b, ATTR_SIGNED) &&
         tile_op_integer(a, ATTR_SIGNED_RHS) == tile_op_integer(b, ATTR_SIGNED_RHS);
}

Ops tile_find_mma_chain(Arena *arena, const Op *loop) {
  if (loop->kind != OP_FOR || tile_contains_loop(loop))
    return (Ops){0};
  Ops mmas = tile_collect(arena, loop, OP_MMA);
  const Block *body = tile_region(loop, 0);
  const Value *first = mmas.count ? tile_operand(mmas.items[0], MMA_ACCUMULATOR) : NULL;
  bool is_chain = first && first->block == body && tile_is_fetched_in_fragments(tile_instruction_of(mmas.items[0])) &&
                  !tile_has_scales(mmas.items[0]) && tile_has_one_exit(arena, loop);
  const Value *sum = first;
  for (size_t i = 0; is_chain && i < mmas.count; i++) {
    const Op *mma = mmas.items[i];
    is_chain = mma->parent == body && tile_operand(mma, MMA_ACCUMULATOR) == sum && tile_only_use(sum) &&
               have_like_fragments(mmas.items[0], mma);
    sum = tile_result(mma, 0);
  }
  return is_chain && tile_only_use(sum) && tile_operand(body->last, (size_t)first->index - 1) == sum ? mmas : (Ops){0};
}
