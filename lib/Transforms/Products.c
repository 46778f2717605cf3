#include "Transforms/Products.h"

#include "Layout/Hardware.h"

static bool is_fp8(const Type *element) {
  return element->kind == TYPE_F8E4M3FN || element->kind == TYPE_F8E5M2;
}

bool tile_fits_tensor_cores(const Type *left, const Type *result) {
  TypeKind kind = left->element->kind;
  bool has_type =
      kind == TYPE_I8 || kind == TYPE_F16 || kind == TYPE_BF16 || kind == TYPE_TF32 || is_fp8(left->element);
  return has_type && result->shape[result->rank - 2] >= MMA_ROWS && result->shape[result->rank - 1] >= MMA_COLUMNS &&
         left->shape[left->rank - 1] * tile_type_bytes(left->element) >= MMA_DEPTH_BYTES;
}

OpKind tile_product_unit(const Target *target, const Type *left, const Type *result) {
  if (!tile_fits_tensor_cores(left, result))
    return OP_FMA_PRODUCT;
  return target->has_wgmma && result->shape[result->rank - 2] >= WGMMA_ROWS ? OP_WGMMA : OP_MMA;
}

bool tile_product_needs_promotion(const Op *product, OpKind unit) {
  return unit == OP_WGMMA && is_fp8(tile_operand(product, PRODUCT_LEFT)->type->element) &&
         !tile_op_integer(product, ATTR_FAST_ACC);
}

int64_t tile_product_sums(const Op *product, OpKind unit) {
  return tile_type_count(tile_result(product, 0)->type) * (tile_product_needs_promotion(product, unit) ? 2 : 1);
}

Value *tile_rearranged_root(Value *value) {
  while (tile_defined_by(value, OP_RESHAPE) || tile_defined_by(value, OP_PERMUTE))
    value = tile_operand(value->op, 0);
  return value;
}

Op *tile_operand_load(Value *operand) {
  operand = tile_rearranged_root(operand);
  if (tile_defined_by(operand, OP_FTOF) && operand->type->element->kind == TYPE_TF32 &&
      tile_operand(operand->op, 0)->type->element->kind == TYPE_F32)
    operand = tile_operand(operand->op, 0);
  return tile_defined_by(operand, OP_LOAD);
}
