// Two warpgroups in step want the same unit at the same time, and leave the tensor cores idle together. So they take
// turns at a large store, which is bound by the multiprocessor's path to L2, and at the first product of a chain:
//
//   first    products | store |  products ...
//   second   products | wait  |  store | products ...
//
// They meet at one barrier, which the first reaches after its turn and the second before. So a turn may hold no other.
#include "Analysis/Access.h"
#include "Analysis/ControlFlow.h"
#include "Layout/Conversion.h"
#include "Transforms/Pass.h"
#include "Transforms/Products.h"

// Smaller products are bound by their loads, and a warpgroup that lags holds on to stages. A chain is not: it gains
// from warpgroups that are out of step.
enum { SMALLEST_BYTES = 65536, SMALLEST_BYTES_AFTER_CHAIN = 16384 };
// Shorter trips lose more to the barrier than they gain.
enum { SMALLEST_FIRST_PRODUCT = 128 * 128 };

static int64_t bytes_worth_turns(const Op *loop) {
  int64_t bytes = INT64_MAX;
  FOR_EACH_NESTED_OP (op, loop) {
    if (op->kind != OP_WGMMA)
      continue;
    bool is_chained = tile_operand(op, PRODUCT_LEFT)->type->kind == TYPE_TILE;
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

static void take_turns(Op *first, Op *last) {
  Builder before = tile_builder_before(first);
  Builder after = tile_builder_after(last);
  tile_op_set_integer(tile_build(&before, OP_HAND_OVER, NO_TYPES, NO_VALUES), ATTR_WARPGROUP, 1);
  tile_op_set_integer(tile_build(&after, OP_HAND_OVER, NO_TYPES, NO_VALUES), ATTR_WARPGROUP, 0);
}

static void stagger_store(Op *store) {
  const Type *type = tile_access_of(store).type;
  const Op *loop = tile_enclosing_loop(store);
  if (loop && tile_op_integer(store, ATTR_ORDER) == ORDER_WEAK &&
      tile_type_count(type) * tile_type_bytes(type->element) >= bytes_worth_turns(loop) && start_of_turn(store))
    take_turns(start_of_turn(store), store);
}

// In a loop that overlap-products has rotated, the wait for the first product leaves the second in flight.
static void stagger_chain(Op *product) {
  const Use *use = tile_only_use(tile_result(product, 0));
  Op *wait = use && use->user->kind == OP_WAIT && use->user->parent == product->parent ? use->user : NULL;
  if (!wait || !tile_op_integer(wait, ATTR_PENDING) || !tile_is_loop(tile_op_parent(product)) ||
      tile_type_count(tile_result(product, 0)->type) < SMALLEST_FIRST_PRODUCT)
    return;
  for (const Op *op = product; op != wait; op = op->next)
    if (op->regions.count || op->kind == OP_BARRIER || op->kind == OP_HAND_OVER || op->kind == OP_STORE ||
        tile_op_attr(op, ATTR_SHARED_OFFSET))
      return;
  take_turns(product, wait);
}

TileStatus tile_pass_stagger(Pass *pass) {
  if (tile_planned(pass, ATTR_WARPS) != 2 * WARPGROUP_WARPS || !tile_contains_kind(pass->entry, OP_WARP_ROLES))
    return TILE_OK;
  FOR_EACH_NESTED_OP (op, pass->entry) {
    if (op->kind == OP_STORE)
      stagger_store(op);
    else if (op->kind == OP_WGMMA)
      stagger_chain(op);
  }
  return TILE_OK;
}
