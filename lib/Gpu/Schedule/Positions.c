#include "Gpu/Schedule/Positions.h"

#include <stdlib.h>

bool tile_floats(const Op *op) {
  return tile_op_has_trait(op, TRAIT_PURE) && !op->regions.count && !tile_op_attr(op, ATTR_POSITION);
}

void tile_copy_position(Op *op, const Op *from) {
  if (tile_op_integer(from, ATTR_STAGE) > 0)
    tile_op_set_integer(op, ATTR_STAGE, 1);
  if (tile_op_attr(from, ATTR_POSITION))
    tile_op_set_integer(op, ATTR_POSITION, tile_op_integer(from, ATTR_POSITION));
}

void tile_clear_position(Op *op) {
  tile_op_remove_attr(op, ATTR_STAGE);
  tile_op_remove_attr(op, ATTR_POSITION);
}

typedef struct {
  Step step;
  int64_t key[3]; // the last is the place in the block, since qsort is not stable
} KeyedStep;

static int compare_steps(const void *left, const void *right) {
  const KeyedStep *a = left;
  const KeyedStep *b = right;
  for (size_t i = 0; i < COUNT_OF(a->key); i++)
    if (a->key[i] != b->key[i])
      return a->key[i] < b->key[i] ? -1 : 1;
  return 0;
}

Steps tile_steps_of(Arena *arena, const Block *block, bool by_stage) {
  VECTOR(KeyedStep) keyed = {0};
  Step step = {.order = INT64_MIN};
  FOR_EACH_OP (op, block) {
    if (op == block->last || tile_floats(op))
      continue;
    step.op = op;
    if (tile_op_attr(op, ATTR_POSITION))
      step = (Step){op, tile_op_integer(op, ATTR_STAGE) > 0, tile_op_integer(op, ATTR_POSITION)};
    VECTOR_PUSH(arena, &keyed, (KeyedStep){step, {by_stage && step.is_late, step.order, (int64_t)keyed.count}});
  }
  if (keyed.count)
    qsort(keyed.items, keyed.count, sizeof(KeyedStep), compare_steps);
  Steps steps = {0};
  for (size_t i = 0; i < keyed.count; i++)
    VECTOR_PUSH(arena, &steps, keyed.items[i].step);
  return steps;
}

// Moves the op to the end of its block, after the floating ops that it needs.
static TileStatus append(Arena *arena, Map *appended, Op *root) {
  Block *block = root->parent;
  tile_check_chain(root);
  for (const Op *op = root; op; op = tile_op_walk(op, root)) {
    for (size_t i = 0; i < op->operands.count; i++) {
      Op *source = tile_operand(op, i) ? tile_operand(op, i)->op : NULL;
      if (!source || source->parent != block || tile_map_get(appended, source))
        continue;
      if (!tile_floats(source))
        return tile_op_error(root, "the schedule puts this '%s' before the '%s' that makes its operand",
                             tile_op_name(root), tile_op_name(source));
      TILE_TRY(append(arena, appended, source));
    }
  }
  tile_map_put(arena, appended, root, root);
  tile_op_place(root, block, NULL);
  return TILE_OK;
}

TileStatus tile_sort_block(Arena *arena, Block *block) {
  Steps steps = tile_steps_of(arena, block, true);
  Op *terminator = block->last;
  Map appended = {0};
  for (size_t i = 0; i < steps.count; i++)
    TILE_TRY(append(arena, &appended, steps.items[i].op));
  while (block->first != terminator)
    TILE_TRY(append(arena, &appended, block->first));
  tile_op_place(terminator, block, NULL);
  return TILE_OK;
}
