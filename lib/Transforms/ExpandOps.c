// Rewrites compound ops in terms of simpler ones, so that later passes and the lowering need not know them.
#include "Analysis/Access.h"
#include "Layout/Hardware.h"
#include "Transforms/ExpandOutput.h"
#include "Transforms/Pass.h"
#include "Transforms/Products.h"
#include "Transforms/Rewrite.h"

#include <string.h>

// Elements that differ are read from a table, in whatever layout their users want.
static Value *expand_constant(Builder *builder, const Op *op) {
  Module *module = builder->module;
  const Type *type = tile_result(op, 0)->type;
  Attr dense = *tile_op_attr(op, ATTR_VALUE);
  if (dense.count == 1)
    return NULL;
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

// Repeats `value` to fill the shape of `type`: as a whole along each dimension, or element by element.
static Value *repeat(Builder *builder, Value *value, const Type *type, bool as_whole) {
  Type narrow = {TYPE_TILE};
  Type wide = {TYPE_TILE};
  for (int dim = 0; dim < type->rank; dim++) {
    for (int half = 0; half < 2; half++) {
      bool is_repeat = (half == 0) == as_whole;
      int64_t size = is_repeat ? type->shape[dim] / value->type->shape[dim] : value->type->shape[dim];
      if (size > 1) {
        narrow.shape[narrow.rank++] = is_repeat ? 1 : size;
        wide.shape[wide.rank++] = size;
      }
    }
  }
  value = tile_build_broadcast(builder, tile_build_reshape(builder, value, narrow.rank, narrow.shape), &wide);
  return tile_build_reshape(builder, value, type->rank, type->shape);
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
                          VALUES(inside, repeat(builder, part, whole->type, true), whole));
}

// An element of at most four significant bits times a scale of at most four is exact in bf16, unless it leaves
// the range of f32, where the microscaling formats leave the result open.
static Value *apply_scale(Builder *builder, Value *operand, Value *scale) {
  operand = tile_build_float_cast(builder, operand, TYPE_F32);
  scale = repeat(builder, tile_build_float_cast(builder, scale, TYPE_F32), operand->type, false);
  Value *scaled = tile_build_binary(builder, OP_MULF, operand, scale);
  tile_op_set_integer(scaled->op, ATTR_ROUNDING, ROUND_NEAREST_EVEN);
  return tile_build_float_cast(builder, scaled, TYPE_BF16);
}

static Value *expand_scaled_product(Builder *builder, const Op *op) {
  Value *left = apply_scale(builder, tile_operand(op, 0), tile_operand(op, 3));
  Value *right = apply_scale(builder, tile_operand(op, 1), tile_operand(op, 4));
  return tile_build_value(builder, OP_MMAF, tile_result(op, 0)->type, VALUES(left, right, tile_operand(op, 2)));
}

// A thin product, such as a few queries against a long cache, is still far faster on tensor cores with its rows or
// columns repeated until they fill an instruction.
static Value *expand_thin_product(Builder *builder, const Op *op) {
  enum { LEAST_WORTHWHILE_SIDE = 32 };
  const Type *type = tile_result(op, 0)->type;
  int rows = type->rank - 2;
  int columns = type->rank - 1;
  Type shapes[] = {*tile_operand(op, PRODUCT_LEFT)->type, *tile_operand(op, PRODUCT_RIGHT)->type, *type};
  shapes[PRODUCT_LEFT].shape[rows] = shapes[PRODUCT_ACCUMULATOR].shape[rows] = larger(type->shape[rows], MMA_ROWS);
  shapes[PRODUCT_RIGHT].shape[columns] = shapes[PRODUCT_ACCUMULATOR].shape[columns] =
      larger(type->shape[columns], MMA_COLUMNS);
  const Type *padded = &shapes[PRODUCT_ACCUMULATOR];
  if (tile_type_same_shape(padded, type) || larger(type->shape[rows], type->shape[columns]) < LEAST_WORTHWHILE_SIDE ||
      !tile_fits_tensor_cores(&shapes[PRODUCT_LEFT], padded))
    return NULL;
  Value *operands[COUNT_OF(shapes)];
  for (size_t i = 0; i < COUNT_OF(shapes); i++) {
    if (tile_type_count(&shapes[i]) > 1 << MAX_TILE_BITS)
      return NULL;
    bool is_whole = tile_type_same_shape(&shapes[i], tile_operand(op, i)->type);
    operands[i] = is_whole ? tile_operand(op, i) : repeat(builder, tile_operand(op, i), &shapes[i], true);
  }
  Value *product =
      tile_build_value(builder, op->kind, operands[PRODUCT_ACCUMULATOR]->type, (Values){operands, COUNT_OF(shapes)});
  tile_op_copy_attrs(product->op, op);
  Value *zero = tile_build_integer(builder, TYPE_I32, 0);
  return tile_build_value(builder, OP_EXTRACT, type,
                          (Values){(Value *[]){product, zero, zero, zero}, 1 + (size_t)type->rank});
}

static Value *expand(Builder *builder, const Op *op) {
  switch (op->kind) {
  case OP_CONSTANT:
    return expand_constant(builder, op);
  case OP_INSERT:
    return expand_insert(builder, op);
  case OP_MMAF:
  case OP_MMAI:
    return expand_thin_product(builder, op);
  case OP_MMAF_SCALED:
    return expand_scaled_product(builder, op);
  case OP_PACK:
  case OP_UNPACK:
    return tile_build_repack(builder, tile_operand(op, 0), 0, tile_result(op, 0)->type->element);
  default:
    return NULL;
  }
}

static void expand_within(Arena *arena, Op *parent) {
  for (size_t i = 0; i < parent->regions.count; i++) {
    FOR_EACH_OP (op, tile_region(parent, i)) {
      expand_within(arena, op);
      Builder builder = tile_builder_before(op);
      Value *expanded = expand(&builder, op);
      if (expanded)
        tile_replace_op(op, VALUES(expanded));
      else if (op->kind == OP_PRINT || op->kind == OP_ASSERT)
        tile_expand_output(arena, op);
    }
  }
}

TileStatus tile_pass_expand_ops(Pass *pass) {
  FOR_EACH_NESTED_OP (op, pass->entry)
    if (op->results.count && tile_result(op, 0)->type->kind == TYPE_TILE &&
        tile_type_bits(tile_result(op, 0)->type->element) == 4)
      tile_op_set_integer(pass->entry, ATTR_UNPACKED, true);
  expand_within(pass->arena, pass->entry);
  return TILE_OK;
}
