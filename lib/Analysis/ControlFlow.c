#include "Analysis/ControlFlow.h"

#include "IR/Trace.h"

Op *tile_enclosing_loop(const Op *op) {
  Op *parent = tile_op_parent(op);
  while (parent && !tile_is_loop(parent))
    parent = tile_op_parent(parent);
  return parent;
}

Op *tile_outermost_loop(const Op *op) {
  Op *loop = tile_enclosing_loop(op);
  while (loop && tile_enclosing_loop(loop))
    loop = tile_enclosing_loop(loop);
  return loop;
}

Op *tile_enclosing_entry(const Op *op) {
  while (tile_op_parent(op))
    op = tile_op_parent(op);
  return (Op *)op;
}

Op *tile_outermost_combiner(const Op *op) {
  Op *combiner = NULL;
  for (Op *parent = tile_op_parent(op); parent; parent = tile_op_parent(parent))
    combiner = parent->kind == OP_REDUCE || parent->kind == OP_SCAN ? parent : combiner;
  return combiner;
}

const Op *tile_producer_roles(const Op *op) {
  for (; tile_op_parent(op); op = tile_op_parent(op))
    if (tile_op_parent(op)->kind == OP_WARP_ROLES && op->parent == tile_region(tile_op_parent(op), 1))
      return tile_op_parent(op);
  return NULL;
}

bool tile_is_defined_inside(const Value *value, const Op *op) {
  return tile_op_contains(op, tile_value_block(value)->parent);
}

bool tile_dominates(const Value *value, Op *place) {
  const Op *holder = tile_op_ancestor_in(tile_value_block(value), place);
  return holder && (!value->op || tile_op_precedes(value->op->next, holder));
}

Op *tile_exit_target(const Op *terminator) {
  if (terminator->kind == OP_YIELD)
    return tile_op_parent(terminator);
  return terminator->kind == OP_RETURN ? tile_enclosing_entry(terminator) : tile_enclosing_loop(terminator);
}

static void add_exits(Arena *arena, const Op *target, const Op *holder, Ops *exits) {
  for (size_t i = 0; i < holder->regions.count; i++) {
    FOR_EACH_OP (op, tile_region(holder, i)) {
      if (op->kind == OP_IF && tile_is_loop(target))
        add_exits(arena, target, op, exits);
      else if (tile_op_has_trait(op, TRAIT_TERMINATOR) && tile_exit_target(op) == target)
        VECTOR_PUSH(arena, exits, op);
    }
  }
}

Ops tile_exits_of(Arena *arena, const Op *op) {
  Ops exits = {0};
  add_exits(arena, op, op, &exits);
  return exits;
}

bool tile_may_jump_out(const Op *op) {
  FOR_EACH_NESTED_OP (inner, op)
    if (tile_op_has_trait(inner, TRAIT_TERMINATOR) && !tile_op_contains(op, tile_exit_target(inner)))
      return true;
  return false;
}

static int carried_by_for(const Op *loop, size_t index, Value *targets[2]) {
  targets[0] = tile_argument(tile_region(loop, 0), index + 1);
  targets[1] = tile_result(loop, index);
  return 2;
}

int tile_forwarded_to(const Use *use, Value *targets[2]) {
  const Op *user = use->user;
  if (!tile_is_loop(user) && !tile_op_has_trait(user, TRAIT_TERMINATOR))
    return 0;
  size_t index = tile_use_index(use);
  if (user->kind == OP_FOR)
    return index < FOR_FIRST_CARRIED ? 0 : carried_by_for(user, index - FOR_FIRST_CARRIED, targets);
  const Op *target = user->kind == OP_LOOP ? user : tile_exit_target(user);
  if (target->kind == OP_FOR)
    return carried_by_for(target, index, targets);
  if (target->kind != OP_LOOP && target->kind != OP_IF)
    return 0;
  bool repeats = user->kind == OP_LOOP || user->kind == OP_CONTINUE;
  targets[0] = repeats ? tile_argument(tile_region(target, 0), index) : tile_result(target, index);
  return 1;
}

Uses tile_forwarded_from(Arena *arena, const Value *value) {
  Uses uses = {0};
  const Op *op = value->op ? value->op : value->block->parent;
  int index = value->index - (op->kind == OP_FOR && value->block);
  if ((!tile_is_loop(op) && op->kind != OP_IF) || index < 0)
    return uses;
  if (op->kind == OP_FOR || value->block)
    VECTOR_PUSH(arena, &uses, op->operands.items[index + (op->kind == OP_FOR ? FOR_FIRST_CARRIED : 0)]);
  Ops exits = tile_exits_of(arena, op);
  for (size_t i = 0; i < exits.count; i++)
    if (op->kind != OP_LOOP || (exits.items[i]->kind == OP_CONTINUE) == (value->block != NULL))
      VECTOR_PUSH(arena, &uses, exits.items[i]->operands.items[index]);
  return uses;
}

Ops tile_collect(Arena *arena, const Op *root, OpKind kind) {
  Ops ops = {0};
  FOR_EACH_NESTED_OP (op, root)
    if (op->kind == kind)
      VECTOR_PUSH(arena, &ops, op);
  return ops;
}

Ops tile_collect_events(Arena *arena, const Op *root) {
  Ops events = {0};
  FOR_EACH_NESTED_OP (op, root)
    if (tile_is_event(op))
      VECTOR_PUSH(arena, &events, op);
  return events;
}

bool tile_contains_kind(const Op *root, OpKind kind) {
  FOR_EACH_NESTED_OP (op, root)
    if (op->kind == kind)
      return true;
  return false;
}

Use *tile_only_use(const Value *value) {
  return value->uses && !value->uses->next ? value->uses : NULL;
}
