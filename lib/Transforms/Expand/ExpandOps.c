// Rewrites compound ops in terms of simpler ones, so that later passes and the lowering need not know them.
#include "Analysis/Access.h"
#include "Transforms/Expand/ExpandMmas.h"
#include "Transforms/Expand/ExpandOutput.h"
#include "Transforms/Pass.h"
#include "Transforms/Rewrite.h"

#include <string.h>

// Elements that differ are read from a table, in whatever layout their users want.
static Value *expand_constant(Builder *builder, const Op *op) {
  Module *module = builder->module;
  const Type *type = tile_result(op, 0)->type;
  Attr dense = *tile_op_attr(op, ATTR_VALUE);
  if (dense.count == 1)
    return NULL;
  Op *combiner = tile_outermost_combiner(op);
  if (combiner) // whose body has no access to memory
    *builder = tile_builder_before(combiner);
  const Type *stored = tile_type_bits(type->element) < 8 ? tile_type_simple(module, TYPE_I8) : type->element;
  dense.type = tile_type_tile(module, stored, 1, (int64_t[]){tile_type_count(type)});
  const char *name = NULL;
  for (uint32_t number = tile_result(op, 0)->id; !name || tile_module_find_symbol(module, name); number++)
    name = tile_format(module->arena, "__tile_constant_%u", number);

  Op *table = tile_op_create(module, OP_GLOBAL, op->location);
  tile_op_set_string(table, ATTR_NAME, name, strlen(name));
  tile_op_set_attr(table, ATTR_VALUE, dense);
  tile_op_set_integer(table, ATTR_CONSTANT, true);
  tile_op_set_integer(table, ATTR_PRIVATE, true);
  tile_op_place(table, &module->body, tile_enclosing_entry(op));
  Value *base = tile_build_value(builder, OP_GET_GLOBAL,
                                 tile_type_tile(module, tile_type_pointer(module, stored), 0, NULL), NO_VALUES);
  tile_op_set_string(base->op, ATTR_NAME, name, strlen(name));
  Access access = tile_dense_access(builder, base, type);
  return tile_result(tile_build_access(builder, OP_LOAD, &access, NULL), 0);
}

static Value *expand_insert(Builder *builder, const Op *op) {
  Value *part = tile_operand(op, 0);
  Value *whole = tile_operand(op, 1);
  Value *inside = tile_build_broadcast(builder, tile_build_integer(builder, TYPE_I1, 1), whole->type);
  for (int dim = 0; dim < whole->type->rank; dim++) {
    Value *position = tile_build_iota_along(builder, TYPE_I32, whole->type, dim);
    Value *slice = tile_build_binary_constant(builder, OP_SHRI, position, log2_floor((uint64_t)part->type->shape[dim]));
    Value *wanted = tile_build_resize(builder, tile_operand(op, 2 + (size_t)dim), TYPE_I32, false);
    Value *hit =
        tile_build_compare(builder, COMPARE_EQUAL, false, slice, tile_build_broadcast(builder, wanted, slice->type));
    inside = tile_build_binary(builder, OP_ANDI, inside, tile_build_broadcast(builder, hit, whole->type));
  }
  return tile_build_value(builder, OP_SELECT, whole->type,
                          VALUES(inside, tile_build_repeat(builder, part, whole->type, true), whole));
}

static Value *expand(Builder *builder, const Target *target, const Op *op) {
  switch (op->kind) {
  case OP_CONSTANT:
    return expand_constant(builder, op);
  case OP_INSERT:
    return expand_insert(builder, op);
  case OP_MMAF:
  case OP_MMAI:
  case OP_MMAF_SCALED:
    return tile_expand_mma(builder, target, op);
  case OP_PACK:
  case OP_UNPACK:
    return tile_build_repack(builder, tile_operand(op, 0), 0, tile_result(op, 0)->type->element);
  default:
    return NULL;
  }
}

static void expand_within(const Pass *pass, Op *parent) {
  for (size_t i = 0; i < parent->regions.count; i++) {
    FOR_EACH_OP (op, tile_region(parent, i)) {
      expand_within(pass, op);
      Builder builder = tile_builder_before(op);
      Value *expanded = expand(&builder, pass->target, op);
      if (expanded)
        tile_replace_op(op, VALUES(expanded));
      else if (op->kind == OP_PRINT || op->kind == OP_ASSERT)
        tile_expand_output(pass->arena, op);
    }
  }
}

TileStatus tile_pass_expand_ops(Pass *pass) {
  FOR_EACH_NESTED_OP (op, pass->entry)
    if (op->results.count && tile_result(op, 0)->type->kind == TYPE_TILE &&
        tile_type_bits(tile_result(op, 0)->type->element) == 4)
      tile_op_set_integer(pass->entry, ATTR_UNPACKED, true);
  expand_within(pass, pass->entry);
  return TILE_OK;
}
