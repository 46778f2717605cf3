// Carries out a schedule, which the scheduler or a person has written as attributes. It decides nothing.
#include "Gpu/Schedule/Expand.h"

#include "Analysis/Effects.h"
#include "Gpu/Schedule/Positions.h"
#include "Gpu/Schedule/Scheduler.h"

static bool has_attr(const Block *block, AttrKey key) {
  FOR_EACH_OP (op, block)
    if (tile_op_attr(op, key))
      return true;
  return false;
}

static TileStatus sort_blocks(Arena *arena, Op *parent) {
  for (size_t i = 0; i < parent->regions.count; i++) {
    Block *block = tile_region(parent, i);
    FOR_EACH_OP (op, block) {
      bool is_late = tile_op_integer(op, ATTR_STAGE) > 0;
      if (is_late && !tile_op_attr(op, ATTR_POSITION))
        return tile_op_error(op, "an op of stage 1 needs an order too");
      if (tile_op_integer(op, ATTR_STAGE) && (parent->kind != OP_FOR || tile_op_integer(op, ATTR_ROLE)))
        return tile_op_error(op, "only the consumers' ops in the body of a 'for' can have a stage");
      TILE_TRY(sort_blocks(arena, op));
    }
    if (has_attr(block, ATTR_POSITION))
      TILE_TRY(tile_sort_block(arena, block));
  }
  return TILE_OK;
}

static bool may_run_beside_copy(const Op *op) {
  return tile_op_has_trait(op, TRAIT_PURE) || op->kind == OP_BUFFER || op->kind == OP_COPY ||
         op->kind == OP_COMMIT_COPIES || (op->kind == OP_LOAD && !tile_has_effect(op));
}

// The wait is put off past other loads, so that the operands of one MMA arrive together.
static TileStatus copy_in_place(Pass *pass, const FactTable *facts, Op *load) {
  StagedLoad *staged = tile_stage_load(pass, facts, load, false);
  if (!staged || !staged->store || !tile_only_use(staged->tile) || tile_why_not_cp_async(pass, facts, staged))
    return tile_op_error(load, "cp.async cannot copy this load in place");
  Builder builder = tile_builder_before(tile_last_load(staged));
  Value *buffer = tile_build_buffer(&builder, staged, 1);
  Value *token = NULL;
  for (const Part *part = staged->parts.items; part < staged->parts.items + staged->parts.count; part++) {
    Access access = tile_access_of(part->load);
    access.data = tile_build_part(&builder, part, buffer);
    Value *own = tile_result(tile_build_access(&builder, OP_COPY, &access, NULL), 0);
    token = token ? tile_build_value(&builder, OP_JOIN_TOKENS, own->type, VALUES(token, own)) : own;
  }
  Op *commit = tile_build(&builder, OP_COMMIT_COPIES, NO_TYPES, NO_VALUES);
  for (size_t i = 0; i + 1 < staged->parts.count; i++)
    tile_op_place(staged->parts.items[i].load, builder.block, builder.before);
  tile_redirect_staged(staged, buffer, token);
  Op *place = commit->next;
  while (may_run_beside_copy(place))
    place = place->next;
  builder = tile_builder_before(place);
  tile_build_wait_for_copies(&builder, VALUES(buffer), 0);
  return TILE_OK;
}

static TileStatus expand_consumers(Pass *pass) {
  Ops in_place = {0};
  Ops loops = {0};
  FOR_EACH_NESTED_OP (op, pass->entry) {
    if (op->kind == OP_LOAD && tile_op_integer(op, ATTR_VIA) && tile_op_integer(op, ATTR_STAGE) >= 0 &&
        !(tile_op_attr(op, ATTR_DEPTH) && has_attr(op->parent, ATTR_STAGE)))
      VECTOR_PUSH(pass->arena, &in_place, op);
    if (op->kind == OP_FOR && has_attr(tile_region(op, 0), ATTR_STAGE))
      VECTOR_PUSH(pass->arena, &loops, op);
    if (tile_op_integer(op, ATTR_VIA) && !tile_is_bulk_reduction(op) && tile_op_integer(op, ATTR_VIA) != VIA_CP_ASYNC)
      return tile_op_error(op, "consumers can stage a load only by cp.async");
  }
  FactTable facts = in_place.count || loops.count ? tile_find_facts(pass->arena, pass->entry) : (FactTable){0};
  for (size_t i = in_place.count; i-- > 0;)
    TILE_TRY(copy_in_place(pass, &facts, in_place.items[i]));
  for (size_t i = loops.count; i-- > 0;) {
    TILE_TRY(tile_expand_early_stages(pass, &facts, loops.items[i]));
    TILE_TRY(tile_expand_late_stage(pass, loops.items[i]));
  }
  return TILE_OK;
}

// The lowering carries these out.
static TileStatus check_bulk_reductions(const Pass *pass) {
  FactTable facts = {0};
  FOR_EACH_NESTED_OP (op, pass->entry) {
    if (!tile_is_bulk_reduction(op))
      continue;
    facts = facts.count ? facts : tile_find_facts(pass->arena, pass->entry);
    const char *reason = tile_why_not_bulk_reduction(pass, &facts, op);
    if (reason)
      return tile_op_error(op, "TMA cannot make this atomic access because %s", reason);
  }
  return TILE_OK;
}

TileStatus tile_pass_expand_schedule(Pass *pass) {
  TILE_TRY(check_bulk_reductions(pass));
  TILE_TRY(sort_blocks(pass->arena, pass->entry));
  TILE_TRY(tile_expand_roles(pass));
  TILE_TRY(expand_consumers(pass));
  FOR_EACH_NESTED_OP (op, pass->entry)
    tile_clear_position(op);
  return TILE_OK;
}
