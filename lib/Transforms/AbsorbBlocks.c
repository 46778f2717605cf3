// Clients launch one block for each tile block. Here the first `stride` of them, as many as can be resident, each run
// tile blocks b, b + stride, ..., and the rest return at once. Descriptors are then built once, and the next tile's
// loads overlap this one's epilogue.
//
// Any stride is correct, provided that no tile block waits for another.
#include "Analysis/Access.h"
#include "Analysis/Effects.h"
#include "Transforms/Pass.h"
#include "Transforms/Products.h"
#include "Transforms/Rewrite.h"

static const char *why_illegal(const Op *op) {
  if (op->kind == OP_ATOMIC ? tile_result(op, 0)->uses != NULL : tile_op_integer(op, ATTR_ORDER) != ORDER_WEAK)
    return "it may synchronise with other blocks";
  if (op->kind == OP_GDC_WAIT || op->kind == OP_GDC_LAUNCH_DEPENDENTS || op->kind == OP_ALLOCA)
    return "it belongs to one block";
  return op->kind == OP_RETURN && tile_enclosing_loop(op) ? "it leaves a loop" : NULL;
}

static bool depends_on_block(Pass *pass, const Value *value) {
  Slice slice = {pass->arena, true};
  if (value && value->op)
    tile_slice_add(&slice, value->op);
  for (size_t i = 0; i < slice.ops.count; i++)
    if (slice.ops.items[i]->kind == OP_GET_TILE_BLOCK_ID)
      return true;
  return false;
}

static bool tensor_depends_on_block(Pass *pass, const Op *load) {
  Access access = tile_access_of(load);
  bool depends = tile_is_uniform(access.base->type) && depends_on_block(pass, access.base);
  for (int i = 0; i < access.axis_count; i++)
    depends |= depends_on_block(pass, access.axes[i].size) || depends_on_block(pass, access.axes[i].stride);
  return depends;
}

static const char *why_unprofitable(Pass *pass, const Op *op) {
  if (op->kind == OP_LOOP || (op->kind == OP_FOR && (depends_on_block(pass, tile_operand(op, FOR_LOWER)) ||
                                                     depends_on_block(pass, tile_operand(op, FOR_UPPER)))))
    return "blocks may do unequal work, which the hardware balances better";
  for (size_t i = PRODUCT_LEFT; tile_is_product(op) && i <= PRODUCT_RIGHT; i++) {
    const Op *load = tile_operand_load(tile_operand(op, i));
    if (load && tensor_depends_on_block(pass, load))
      return "each block needs a descriptor of its own";
  }
  return NULL;
}

static bool has_wgmma_loop(const Pass *pass) {
  FOR_EACH_NESTED_OP (op, pass->entry)
    if (tile_is_product(op) && tile_enclosing_loop(op) &&
        tile_product_unit(pass->target, tile_operand(op, PRODUCT_LEFT)->type, tile_result(op, 0)->type) == OP_WGMMA)
      return true;
  return false;
}

static bool should_absorb(Pass *pass, bool forced) {
  if (!forced && (pass->settings->opt_level < 2 || !has_wgmma_loop(pass)))
    return false;
  FOR_EACH_NESTED_OP (op, pass->entry) {
    const char *reason = why_illegal(op);
    if (!reason && !forced)
      reason = why_unprofitable(pass, op);
    if (reason) {
      tile_remark(op, TILE_SEVERITY_MISSED, "NotPersistent", "blocks are not made persistent because of this '%s': %s",
                  tile_op_name(op), reason);
      return false;
    }
  }
  return true;
}

static void query_grid(Builder *builder, OpKind kind, Value *wide[3]) {
  const Type *i32 = tile_type_scalar(builder->module, TYPE_I32);
  Op *op = tile_build(builder, kind, TYPES(i32, i32, i32), NO_VALUES);
  for (size_t i = 0; i < 3; i++)
    wide[i] = tile_build_resize(builder, tile_result(op, i), TYPE_I64, false);
}

static void return_if(Builder *builder, Value *condition) {
  Op *branch = tile_build_if(builder, condition, NO_TYPES);
  Builder leaving = tile_builder_at_end(tile_region(branch, 0));
  Builder staying = tile_builder_at_end(tile_region(branch, 1));
  tile_build(&leaving, OP_RETURN, NO_TYPES, NO_VALUES);
  tile_build(&staying, OP_YIELD, NO_TYPES, NO_VALUES);
}

static Op *build_block_loop(Pass *pass, Builder *builder, Value *grid[3], int64_t fixed_stride) {
  Value *id[3];
  query_grid(builder, OP_GET_TILE_BLOCK_ID, id);
  Value *first = id[2];
  Value *total = grid[2];
  for (int axis = 1; axis >= 0; axis--) {
    first = tile_build_binary(builder, OP_ADDI, tile_build_binary(builder, OP_MULI, first, grid[axis]), id[axis]);
    total = tile_build_binary(builder, OP_MULI, total, grid[axis]);
  }
  Value *stride = tile_build_integer(builder, TYPE_I64, fixed_stride);
  if (!fixed_stride) {
    stride = tile_build_value(builder, OP_MULTIPROCESSORS, tile_type_scalar(builder->module, TYPE_I32), NO_VALUES);
    stride = tile_build_binary_constant(builder, OP_MULI, tile_build_resize(builder, stride, TYPE_I64, false),
                                        larger(1, tile_planned(pass, ATTR_OCCUPANCY)));
  }
  return_if(builder, tile_build_compare(builder, COMPARE_GREATER_EQUAL, true, first, stride));
  return tile_build_for(builder, first, total, stride, NO_VALUES);
}

static void coordinates_of(Builder *builder, Value *block, Value *grid[3], Value *coordinates[3]) {
  for (int axis = 0; axis < 3; axis++) {
    Value *wide = axis < 2 ? tile_build_binary(builder, OP_REMI, block, grid[axis]) : block;
    Value *narrow = tile_build_resize(builder, wide, TYPE_I32, false);
    coordinates[axis] = tile_build_value(builder, OP_ASSUME, narrow->type, VALUES(narrow));
    tile_op_set_attr(coordinates[axis]->op, ATTR_PREDICATE, (Attr){ATTR_KIND_BOUNDED, .first = {true, 0}});
    block = tile_build_binary(builder, OP_DIVI, block, grid[axis]);
  }
}

TileStatus tile_pass_absorb_blocks(Pass *pass) {
  int64_t stride = tile_pass_option(pass, "stride", 0);
  if (!should_absorb(pass, stride > 0))
    return TILE_OK;
  Block *entry = tile_region(pass->entry, 0);
  Op *first = entry->first;
  Ops queries = tile_collect(pass->arena, pass->entry, OP_GET_TILE_BLOCK_ID);
  Ops returns = tile_collect(pass->arena, pass->entry, OP_RETURN);

  Builder builder = tile_builder_before(first);
  Value *grid[3];
  query_grid(&builder, OP_GET_NUM_TILE_BLOCKS, grid);
  Block *body = tile_region(build_block_loop(pass, &builder, grid, stride), 0);
  Builder inside = tile_builder_at_end(body);
  Value *coordinates[3];
  coordinates_of(&inside, tile_argument(body, 0), grid, coordinates);
  tile_move_ops(&inside, first);
  tile_build(&inside, OP_CONTINUE, NO_TYPES, NO_VALUES);

  for (size_t i = 0; i < queries.count; i++)
    tile_replace_op(queries.items[i], (Values){coordinates, 3});
  for (size_t i = 0; i < returns.count; i++)
    if (returns.items[i] != entry->last)
      returns.items[i]->kind = OP_CONTINUE;
  tile_remark(pass->entry, TILE_SEVERITY_PASSED, "Persistent", "each resident block runs many tile blocks");
  return TILE_OK;
}
