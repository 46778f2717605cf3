#include "Gpu/Schedule/LookAhead.h"

#include "Analysis/Effects.h"
#include "Transforms/Rewrite.h"

static bool is_predictable(Arena *arena, const Op *loop, const Value *value, Map *checked) {
  if (!value || !tile_is_defined_inside(value, loop) || value->type->kind == TYPE_TOKEN || tile_map_get(checked, value))
    return true;
  const Op *op = value->op;
  if (!op)
    return value->index == 0;
  tile_check_chain(op);
  tile_map_put(arena, checked, value, value);
  if (op->kind == OP_LOAD) {
    Value *token = tile_access_of(op).token;
    if (tile_has_effect(op) ||
        (token && tile_is_defined_inside(token, loop) && tile_token_follows_effect(arena, token)))
      return false;
  } else if (!tile_op_has_trait(op, TRAIT_PURE) || op->regions.count) {
    return false;
  }
  for (size_t i = 0; i < op->operands.count; i++)
    if (!is_predictable(arena, loop, tile_operand(op, i), checked))
      return false;
  return true;
}

const char *tile_why_not_ahead(Arena *arena, const Op *load) {
  const Op *loop = tile_op_parent(load);
  if (loop->kind != OP_FOR)
    return "it is not made on every iteration of a counted loop";
  if (tile_exits_of(arena, loop).count > 1 || tile_may_jump_out(loop) || tile_contains_kind(loop, OP_TRAP))
    return "its loop has more than one exit";
  if (!is_predictable(arena, loop, tile_result(load, 0), &(Map){0}))
    return "its address or its token depends on the iteration before";
  return NULL;
}

// Whether `iterations` steps fit in `distance`, with no overflow, and no division if a wider type has room.
static Value *steps_fit(Builder *builder, Value *iterations, Value *step, Value *distance) {
  if (tile_is_constant(iterations, 1))
    return tile_build_compare(builder, COMPARE_LESS_EQUAL, false, step, distance);
  if (step->type->element->kind == TYPE_I64 || tile_defined_by(step, OP_CONSTANT))
    return tile_build_compare(builder, COMPARE_LESS_EQUAL, false, iterations,
                              tile_build_binary(builder, OP_DIVI, distance, step));
  iterations = tile_build_resize(builder, iterations, TYPE_I64, false);
  Value *span = tile_build_binary(builder, OP_MULI, iterations, tile_build_resize(builder, step, TYPE_I64, false));
  return tile_build_compare(builder, COMPARE_LESS_EQUAL, false, span,
                            tile_build_resize(builder, distance, TYPE_I64, false));
}

Iteration tile_iteration_ahead(Arena *arena, Builder *builder, const FactTable *facts, const Op *loop, Value *from,
                               Value *ahead) {
  Value *step = tile_operand(loop, FOR_STEP);
  Value *distance = tile_build_binary(builder, OP_SUBI, tile_operand(loop, FOR_UPPER), from);
  distance = tile_build_binary_constant(builder, OP_SUBI, distance, 1);
  ahead = tile_build_resize(builder, ahead, from->type->element->kind, false);
  Iteration iteration = {arena, builder, loop, .exists = steps_fit(builder, ahead, step, distance)};
  Value *later = tile_build_binary(builder, OP_ADDI, from, tile_build_binary(builder, OP_MULI, ahead, step));
  Value *variable = tile_build_value(builder, OP_SELECT, from->type, VALUES(iteration.exists, later, from));
  // It is one of the induction variable's values, and what follows from their range must still follow.
  Facts range = tile_facts(facts, tile_argument(tile_region(loop, 0), 0));
  tile_map_put(arena, &iteration.values, tile_argument(tile_region(loop, 0), 0),
               tile_build_bounded(builder, variable, range.low, range.high));
  return iteration;
}

static Value *predict(Iteration *iteration, Value *value) {
  if (!value || !tile_is_defined_inside(value, iteration->loop) || tile_map_get(&iteration->values, value))
    return tile_mapped(&iteration->values, value);
  if (value->type->kind == TYPE_TOKEN) {
    tile_map_put(iteration->arena, &iteration->values, value, tile_build_token(iteration->builder));
  } else {
    tile_check_chain(value->op);
    for (size_t i = 0; i < value->op->operands.count; i++)
      predict(iteration, tile_operand(value->op, i));
    tile_build_clone(iteration->builder, value->op, iteration->arena, &iteration->values);
  }
  return tile_mapped(&iteration->values, value);
}

Access tile_access_in_iteration(Iteration *iteration, const Op *load) {
  Access access = tile_access_of(predict(iteration, tile_result(load, 0))->op);
  Builder *builder = iteration->builder;
  access.mask = access.mask ? tile_build_binary(builder, OP_ANDI, access.mask,
                                                tile_build_broadcast(builder, iteration->exists, access.mask->type))
                            : iteration->exists;
  return access;
}
