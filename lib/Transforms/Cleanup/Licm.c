// Hoists invariant pure ops out of loops. A large tile stays where it is, since holding it in registers across the loop
// costs more than computing it again.
#include "Analysis/Effects.h"
#include "IR/IndexBits.h"
#include "Transforms/Pass.h"

enum { LARGEST_HOISTED_TILE = 512 };

static bool is_free(const Op *op) {
  return op->kind == OP_CONSTANT || op->kind == OP_BROADCAST || op->kind == OP_RESHAPE || op->kind == OP_PERMUTE;
}

static bool is_worth_hoisting(const Op *op) {
  const Type *type = tile_result(op, 0)->type;
  // A descriptor is built late, since a loop may not need it at all.
  return type->kind != TYPE_IN_FLIGHT && type->kind != TYPE_DESCRIPTOR &&
         (type->kind != TYPE_TILE || is_free(op) || tile_type_count(type) <= LARGEST_HOISTED_TILE);
}

static bool is_invariant(const Op *op, const Op *loop) {
  if (op->regions.count || !tile_is_speculatable(op))
    return false;
  for (size_t i = 0; i < op->operands.count; i++)
    if (tile_operand(op, i) && tile_is_defined_inside(tile_operand(op, i), loop))
      return false;
  return true;
}

// A scalar costs so little that it also leaves the branches of an `if` in the loop.
static void hoist_from(Block *block, Op *loop) {
  FOR_EACH_OP (op, block) {
    for (size_t i = 0; op->kind == OP_IF && i < op->regions.count; i++)
      hoist_from(tile_region(op, i), loop);
    if (op->results.count && is_invariant(op, loop) && is_worth_hoisting(op) &&
        (block->parent == loop || tile_is_uniform(tile_result(op, 0)->type)))
      tile_op_place(op, loop->parent, loop);
  }
}

static void hoist_within(Op *parent) {
  for (size_t i = 0; i < parent->regions.count; i++) {
    FOR_EACH_OP (op, tile_region(parent, i))
      hoist_within(op);
  }
  if (tile_is_loop(parent))
    hoist_from(tile_region(parent, 0), parent);
}

TileStatus tile_pass_licm(Pass *pass) {
  if (pass->settings->opt_level > 0)
    hoist_within(pass->entry);
  return TILE_OK;
}
