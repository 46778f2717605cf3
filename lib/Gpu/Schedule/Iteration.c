#include "Gpu/Schedule/Iteration.h"

#include "Analysis/ControlFlow.h"
#include "Analysis/Effects.h"
#include "Gpu/Schedule/Positions.h"
#include "Transforms/Rewrite.h"

Op *tile_run_in(Iteration *iteration, Builder *builder, const Op *root) {
  tile_check_chain(root);
  for (const Op *op = root; op; op = tile_op_walk(op, root))
    for (size_t i = 0; i < op->operands.count; i++)
      if (tile_operand(op, i) && tile_value_block(tile_operand(op, i)) == tile_region(iteration->loop, 0))
        tile_value_in(iteration, builder, tile_operand(op, i));
  Op *copy = tile_build_clone(builder, root, iteration->arena, &iteration->values);
  tile_clear_position(copy);
  return copy;
}

Value *tile_value_in(Iteration *iteration, Builder *builder, Value *value) {
  const Block *body = tile_region(iteration->loop, 0);
  if (tile_value_block(value) != body || tile_map_get(&iteration->values, value))
    return tile_mapped(&iteration->values, value);
  Value *made = value;
  if (iteration->exists && value->type->kind == TYPE_TOKEN)
    made = tile_build_token(builder);
  else if (!value->op && iteration->before)
    made = tile_value_in(iteration->before, builder, tile_operand(body->last, (size_t)value->index - 1));
  else if (value->op && (iteration->exists || tile_floats(value->op)))
    made = tile_result(tile_run_in(iteration, builder, value->op), (size_t)value->index);
  else
    *iteration->misplaced = value->op ? value->op : iteration->loop;
  tile_map_put(iteration->arena, &iteration->values, value, made);
  return made;
}

bool tile_has_one_exit(Arena *arena, const Op *loop) {
  return tile_exits_of(arena, loop).count == 1 && !tile_may_jump_out(loop) &&
         tile_region(loop, 0)->last->kind == OP_CONTINUE;
}
