// Gives columns of tensor memory to the accumulators that are in flight there, and to the scales of their MMAs.
//
// An accumulator comes in at a tile.in_flight, or at an MMA that adds to a tile. It keeps its columns through the MMAs
// and loops that it passes, until a wait reads it out.
#include "Analysis/ControlFlow.h"
#include "Analysis/Mmas.h"
#include "Gpu/Memory/Packing.h"
#include "Layout/TensorMemory.h"

static bool brings_accumulator(const Op *op) {
  return op->kind == OP_IN_FLIGHT ||
         (op->kind == OP_MMA_ASYNC && tile_operand(op, MMA_ACCUMULATOR)->type->kind == TYPE_TILE);
}

static Interval lifetime_of(Arena *arena, const Timeline *timeline, const Op *op) {
  Interval lifetime = tile_interval_of(timeline, op);
  Values names = {0};
  Map seen = {0};
  VECTOR_PUSH(arena, &names, tile_result(op, 0));
  for (size_t i = 0; i < names.count; i++) {
    if (tile_map_get(&seen, names.items[i]))
      continue;
    tile_map_put(arena, &seen, names.items[i], op);
    FOR_EACH_USE (use, names.items[i]) {
      Value *targets[2];
      for (int count = tile_forwarded_to(use, targets); count-- > 0;)
        VECTOR_PUSH(arena, &names, targets[count]);
      if (use->user->kind == OP_MMA_ASYNC)
        VECTOR_PUSH(arena, &names, tile_result(use->user, 0));
      lifetime.end = (size_t)larger((int64_t)lifetime.end, (int64_t)tile_interval_of(timeline, use->user).end);
    }
  }
  return lifetime;
}

static int64_t most_scale_columns(const Op *entry) {
  int64_t most = 0;
  FOR_EACH_NESTED_OP (op, entry)
    if (op->kind == OP_MMA_ASYNC && tile_has_scales(op))
      most = larger(most, tile_scale_columns(tile_scales(op, MMA_LEFT)->type, MMA_LEFT) +
                              tile_scale_columns(tile_scales(op, MMA_RIGHT)->type, MMA_RIGHT));
  return most;
}

// Blocks of a persistent kernel that return at once do so before the roles, and need none.
static Op *build_allocation(Pass *pass) {
  Ops roles = tile_collect(pass->arena, pass->entry, OP_WARP_ROLES);
  Builder builder = tile_builder_before(roles.count ? roles.items[0] : tile_region(pass->entry, 0)->first);
  return tile_build(&builder, OP_TENSOR_MEMORY, NO_TYPES, NO_VALUES);
}

TileStatus tile_pass_allocate_tensor_memory(Pass *pass) {
  if (!tile_uses_tensor_memory(pass->entry) || tile_contains_kind(pass->entry, OP_TENSOR_MEMORY))
    return TILE_OK;
  Timeline timeline = tile_number_ops(pass->arena, pass->entry);
  PackedItems items = {0};
  FOR_EACH_NESTED_OP (op, pass->entry)
    if (brings_accumulator(op))
      VECTOR_PUSH(pass->arena, &items,
                  (PackedItem){op, tile_type_count(tile_result(op, 0)->type) / TENSOR_LANES, 1,
                               lifetime_of(pass->arena, &timeline, op)});
  int64_t sums = tile_pack(items);
  for (size_t i = 0; i < items.count; i++)
    tile_op_set_integer(items.items[i].op, ATTR_COLUMN, items.items[i].offset);
  int64_t scales = most_scale_columns(pass->entry);
  int64_t total = sums + GROUPS_IN_FLIGHT * scales;
  Op *allocation = build_allocation(pass);
  if (scales) {
    tile_op_set_integer(allocation, ATTR_COLUMN, sums);
    tile_op_set_integer(allocation, ATTR_SCALE_COLUMNS, scales);
  }
  tile_op_set_integer(pass->entry, ATTR_TENSOR_COLUMNS,
                      2 << log2_floor((uint64_t)larger(total, FEWEST_TENSOR_COLUMNS) - 1));
  if (total <= TENSOR_COLUMNS || pass->settings->may_overflow)
    return TILE_OK;
  return tile_op_error(pass->entry, "this entry needs %lld columns of tensor memory, but there are %d",
                       (long long)total, TENSOR_COLUMNS);
}
