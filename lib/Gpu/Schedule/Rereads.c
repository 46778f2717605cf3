#include "Gpu/Schedule/Rereads.h"

#include "Analysis/ControlFlow.h"

static void find_rereads(Arena *arena, const Value *value, Ops *found) {
  FOR_EACH_USE (use, value) {
    Op *user = use->user;
    tile_check_chain(user);
    if (tile_op_integer(user, ATTR_REREAD))
      VECTOR_PUSH(arena, found, user);
    else if (tile_op_keeps_elements(user) && tile_use_index(use) == 0)
      find_rereads(arena, tile_result(user, 0), found);
  }
}

Op *tile_last_reread(Arena *arena, const Op *maker, Op *last) {
  Ops rereads = {0};
  find_rereads(arena, tile_result(maker, 0), &rereads);
  for (size_t i = 0; i < rereads.count; i++) {
    Op *holder = tile_op_ancestor_in(maker->parent, rereads.items[i]);
    for (const Op *op = last; op && last != holder; op = op->next)
      last = op == holder ? holder : last;
  }
  return last;
}

static Value *repeat_chain(Arena *arena, Builder *builder, Value *value, const Value *tile, Value *slot) {
  if (value == tile)
    return tile_build_value(builder, OP_LOAD_SHARED, tile->type, VALUES(slot));
  Value *source = repeat_chain(arena, builder, tile_operand(value->op, 0), tile, slot);
  Op *copy = tile_build_clone(builder, value->op, arena, &(Map){0});
  tile_op_set_operand(copy, 0, source);
  return tile_result(copy, 0);
}

void tile_reread_from(Arena *arena, Value *tile, Value *slot) {
  Ops rereads = {0};
  find_rereads(arena, tile, &rereads);
  for (size_t i = 0; i < rereads.count; i++) {
    Builder builder = tile_builder_before(rereads.items[i]);
    Value *old = tile_result(rereads.items[i], 0);
    tile_value_replace(old, repeat_chain(arena, &builder, tile_operand(old->op, 0), tile, slot));
    while (old != tile && !old->uses) {
      Value *source = tile_operand(old->op, 0);
      tile_op_erase(old->op);
      old = source;
    }
  }
}
