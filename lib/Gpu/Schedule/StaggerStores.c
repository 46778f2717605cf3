// A large store is bound by the SM's path to L2, and tensor cores idle while both warpgroups wait on it. So
// in a loop of MMAs the two take turns, and the first starts its next MMAs while the second stores:
//
//   first    MMAs | store |  MMAs ...
//   second   MMAs | wait  |  store | MMAs ...
//
// They meet at one barrier, which the first reaches after its store and the second before.
#include "Analysis/Access.h"
#include "Analysis/ControlFlow.h"
#include "Gpu/Mma/Operands.h"
#include "Layout/Conversion.h"
#include "Transforms/Pass.h"

// Smaller MMAs are bound by their loads, and a warpgroup that lags holds on to stages. A chain gains from
// warpgroups that are out of step, unless it is so narrow that its arithmetic is the limit.
enum { SMALLEST_BYTES = 65536, SMALLEST_BYTES_AFTER_CHAIN = 32768 };

static int64_t bytes_worth_turns(const Op *loop) {
  int64_t bytes = INT64_MAX;
  FOR_EACH_NESTED_OP (op, loop) {
    if (op->kind != OP_WGMMA)
      continue;
    bool is_chained = tile_operand(op, MMA_LEFT)->type->kind == TYPE_TILE;
    bytes = smaller(bytes, is_chained ? SMALLEST_BYTES_AFTER_CHAIN : SMALLEST_BYTES);
  }
  return bytes;
}

// The store, or the conversion that goes round by round with it; NULL if that needs both warpgroups.
static Op *start_of_turn(Op *store) {
  Op *source = tile_operand(store, ACCESS_DATA)->op;
  if (!source || !tile_is_fused_with_store(source))
    return store;
  return tile_conversion_of(source).within_warps ? source : NULL;
}

static void hand_over(Builder builder, int warpgroup) {
  tile_op_set_integer(tile_build(&builder, OP_HAND_OVER, NO_TYPES, NO_VALUES), ATTR_WARPGROUP, warpgroup);
}

TileStatus tile_pass_stagger_stores(Pass *pass) {
  if (tile_setting(pass, ATTR_WARPS) != 2 * WARPGROUP_WARPS || !tile_contains_kind(pass->entry, OP_WARP_ROLES))
    return TILE_OK;
  Ops stores = tile_collect(pass->arena, pass->entry, OP_STORE);
  for (size_t i = 0; i < stores.count; i++) {
    Op *store = stores.items[i];
    const Type *type = tile_access_of(store).type;
    const Op *loop = tile_enclosing_loop(store);
    if (!loop || tile_op_integer(store, ATTR_ORDER) != ORDER_WEAK ||
        tile_type_count(type) * tile_type_bytes(type->element) < bytes_worth_turns(loop))
      continue;
    Op *start = start_of_turn(store);
    if (!start)
      continue;
    hand_over(tile_builder_before(start), 1);
    hand_over(tile_builder_after(store), 0);
  }
  return TILE_OK;
}
