#include "Analysis/Slice.h"

static bool join(Slice *slice, const void *member) {
  if (!member || tile_slice_has(slice, member))
    return false;
  tile_map_put(slice->arena, &slice->members, member, member);
  return true;
}

static void need_value(Slice *slice, Value *value) {
  if (value && !(slice->skip_tokens && value->type->kind == TYPE_TOKEN) && join(slice, value))
    VECTOR_PUSH(slice->arena, &slice->waiting, value);
}

static void need_op(Slice *slice, Op *op) {
  if (!join(slice, op))
    return;
  VECTOR_PUSH(slice->arena, &slice->ops, op);
  if (!slice->skip_control)
    need_op(slice, tile_op_parent(op));
  Value *targets[2];
  for (size_t i = 0; i < op->operands.count; i++)
    if (!tile_forwarded_to(op->operands.items[i], targets))
      need_value(slice, tile_operand(op, i));
  for (size_t i = 0; i < op->regions.count; i++)
    need_op(slice, tile_region(op, i)->last);
  if (tile_is_loop(op)) {
    Ops exits = tile_exits_of(slice->arena, op);
    for (size_t i = 0; i < exits.count; i++)
      need_op(slice, exits.items[i]);
  }
}

static void need_sources(Slice *slice, const Value *value) {
  need_op(slice, value->op ? value->op : value->block->parent);
  Uses sources = tile_forwarded_from(slice->arena, value);
  for (size_t i = 0; i < sources.count; i++) {
    need_op(slice, sources.items[i]->user);
    need_value(slice, sources.items[i]->value);
    // A `for` keeps its argument and its result together.
    Value *targets[2];
    for (int j = tile_forwarded_to(sources.items[i], targets); j-- > 0;)
      need_value(slice, targets[j]);
  }
}

void tile_slice_add_value(Slice *slice, Value *value) {
  need_value(slice, value);
  while (slice->waiting.count)
    need_sources(slice, slice->waiting.items[--slice->waiting.count]);
}

void tile_slice_add(Slice *slice, Op *op) {
  need_op(slice, op);
  tile_slice_add_value(slice, NULL);
}
