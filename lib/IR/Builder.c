#include "IR/Builder.h"

#include "Support/Bits.h"

Builder tile_builder_before(Op *op) {
  return (Builder){op->module, op->parent, op, op->location, op->origin};
}

Builder tile_builder_after(Op *op) {
  return (Builder){op->module, op->parent, op->next, op->location, op->origin};
}

Builder tile_builder_at_end(Block *block) {
  return (Builder){block->parent->module, block, NULL, block->parent->location, block->parent->origin};
}

Op *tile_build(Builder *builder, OpKind kind, Types results, Values operands) {
  Op *op = tile_op_create(builder->module, kind, builder->location);
  op->origin = builder->origin;
  for (size_t i = 0; i < operands.count; i++)
    tile_op_add_operand(op, operands.items[i]);
  for (size_t i = 0; i < results.count; i++)
    tile_op_add_result(op, results.items[i]);
  tile_op_place(op, builder->block, builder->before);
  return op;
}

Value *tile_build_value(Builder *builder, OpKind kind, const Type *type, Values operands) {
  return tile_result(tile_build(builder, kind, TYPES(type), operands), 0);
}

Op *tile_build_clone(Builder *builder, const Op *op, Arena *scratch, Map *mapping) {
  Op *copy = tile_op_clone(builder->module, op, scratch, mapping);
  tile_op_place(copy, builder->block, builder->before);
  return copy;
}

Value *tile_build_constant(Builder *builder, const Type *type, uint64_t bits) {
  bits &= low_mask(tile_type_bits(type->element));
  const uint64_t *elements = tile_duplicate(builder->module->arena, &bits, sizeof bits);
  Value *value = tile_build_value(builder, OP_CONSTANT, type, NO_VALUES);
  tile_op_set_attr(value->op, ATTR_VALUE, (Attr){ATTR_KIND_DENSE, .type = type, .count = 1, .elements = elements});
  return value;
}

Value *tile_build_integer(Builder *builder, TypeKind kind, int64_t value) {
  return tile_build_constant(builder, tile_type_scalar(builder->module, kind), (uint64_t)value);
}

Value *tile_build_binary(Builder *builder, OpKind kind, Value *lhs, Value *rhs) {
  Value *value = tile_build_value(builder, kind, lhs->type, VALUES(lhs, rhs));
  if (kind == OP_DIVI)
    tile_op_set_integer(value->op, ATTR_ROUNDING, ROUND_ZERO);
  return value;
}

Value *tile_build_binary_constant(Builder *builder, OpKind kind, Value *lhs, int64_t rhs) {
  return tile_build_binary(builder, kind, lhs, tile_build_constant(builder, lhs->type, (uint64_t)rhs));
}

static const Type *with_kind_of_element(Builder *builder, const Type *shaped, TypeKind kind) {
  return tile_type_with_element(builder->module, shaped, tile_type_simple(builder->module, kind));
}

Value *tile_build_compare(Builder *builder, Comparison comparison, bool is_signed, Value *lhs, Value *rhs) {
  const Type *type = with_kind_of_element(builder, lhs->type, TYPE_I1);
  Value *value = tile_build_value(builder, OP_CMPI, type, VALUES(lhs, rhs));
  tile_op_set_integer(value->op, ATTR_COMPARISON, comparison);
  tile_op_set_integer(value->op, ATTR_SIGNED, is_signed);
  return value;
}

Value *tile_build_bounded(Builder *builder, Value *integer, int64_t low, int64_t high) {
  Value *value = tile_build_value(builder, OP_ASSUME, integer->type, VALUES(integer));
  tile_op_set_attr(value->op, ATTR_PREDICATE, (Attr){ATTR_KIND_BOUNDED, .first = {true, low}, .second = {true, high}});
  return value;
}

Value *tile_build_resize(Builder *builder, Value *integer, TypeKind kind, bool is_signed) {
  const Type *type = with_kind_of_element(builder, integer->type, kind);
  if (type == integer->type)
    return integer;
  if (kind < integer->type->element->kind)
    return tile_build_value(builder, OP_TRUNCI, type, VALUES(integer));
  Value *value = tile_build_value(builder, OP_EXTI, type, VALUES(integer));
  tile_op_set_integer(value->op, ATTR_SIGNED, is_signed);
  return value;
}

Value *tile_build_float_cast(Builder *builder, Value *value, TypeKind kind) {
  const Type *type = with_kind_of_element(builder, value->type, kind);
  if (type == value->type)
    return value;
  Value *cast = tile_build_value(builder, OP_FTOF, type, VALUES(value));
  tile_op_set_integer(cast->op, ATTR_ROUNDING, ROUND_NEAREST_EVEN);
  return cast;
}

Value *tile_build_reshape(Builder *builder, Value *value, int rank, const int64_t *shape) {
  const Type *type = tile_type_tile(builder->module, value->type->element, rank, shape);
  return type == value->type ? value : tile_build_value(builder, OP_RESHAPE, type, VALUES(value));
}

static void fill_with_ones(int64_t *shape) {
  for (int dim = 0; dim < MAX_RANK; dim++)
    shape[dim] = 1;
}

Value *tile_build_broadcast(Builder *builder, Value *value, const Type *shaped) {
  if (value->type->rank != shaped->rank) {
    int64_t ones[MAX_RANK];
    fill_with_ones(ones);
    value = tile_build_reshape(builder, value, shaped->rank, ones);
  }
  const Type *type = tile_type_tile(builder->module, value->type->element, shaped->rank, shaped->shape);
  return type == value->type ? value : tile_build_value(builder, OP_BROADCAST, type, VALUES(value));
}

Value *tile_build_permute(Builder *builder, Value *value, const int64_t *permutation) {
  if (value->type->rank < 2)
    return value;
  Type type = *value->type;
  for (int dim = 0; dim < type.rank; dim++)
    type.shape[dim] = value->type->shape[permutation[dim]];
  Value *permuted = tile_build_value(builder, OP_PERMUTE, tile_type_intern(builder->module, &type), VALUES(value));
  tile_op_set_integers(permuted->op, ATTR_PERMUTATION, permutation, (size_t)type.rank);
  return permuted;
}

Value *tile_build_iota_along(Builder *builder, TypeKind kind, const Type *shaped, int dim) {
  const Type *line = tile_type_tile(builder->module, tile_type_simple(builder->module, kind), 1, &shaped->shape[dim]);
  int64_t shape[MAX_RANK];
  fill_with_ones(shape);
  shape[dim] = shaped->shape[dim];
  return tile_build_reshape(builder, tile_build_value(builder, OP_IOTA, line, NO_VALUES), shaped->rank, shape);
}

Op *tile_build_for(Builder *builder, Value *lower, Value *upper, Value *step, Values initial) {
  Op *loop = tile_build(builder, OP_FOR, NO_TYPES, VALUES(lower, upper, step));
  Block *body = tile_op_add_region(loop);
  tile_block_add_argument(builder->module, body, lower->type);
  for (size_t i = 0; i < initial.count; i++) {
    tile_op_add_operand(loop, initial.items[i]);
    tile_op_add_result(loop, initial.items[i]->type);
    tile_block_add_argument(builder->module, body, initial.items[i]->type);
  }
  return loop;
}

Op *tile_build_if(Builder *builder, Value *condition, Types results) {
  Op *branch = tile_build(builder, OP_IF, results, VALUES(condition));
  tile_op_add_region(branch);
  tile_op_add_region(branch);
  return branch;
}

Builder tile_build_when(Builder *builder, Value *condition, bool value) {
  Op *branch = tile_build_if(builder, condition, NO_TYPES);
  for (size_t i = 0; i < branch->regions.count; i++) {
    Builder end = tile_builder_at_end(tile_region(branch, i));
    tile_build(&end, OP_YIELD, NO_TYPES, NO_VALUES);
  }
  return tile_builder_before(tile_region(branch, !value)->last);
}

bool tile_constant_bits(const Value *value, uint64_t *bits) {
  while (tile_defined_by(value, OP_RESHAPE) || tile_defined_by(value, OP_BROADCAST))
    value = tile_operand(value->op, 0);
  const Attr *dense = tile_defined_by(value, OP_CONSTANT) ? tile_op_attr(value->op, ATTR_VALUE) : NULL;
  if (!dense || dense->count != 1)
    return false;
  *bits = dense->elements[0];
  return true;
}

bool tile_is_constant(const Value *value, uint64_t bits) {
  uint64_t found = 0;
  return tile_constant_bits(value, &found) && found == (bits & low_mask(tile_type_bits(value->type->element)));
}
