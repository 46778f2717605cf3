#include "Transforms/Products.h"

#include "Analysis/Access.h"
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

int tile_depth_dim(const Type *operand, size_t side) {
  return operand->rank - (side == PRODUCT_LEFT ? 1 : 2);
}

LinearMap tile_rearrangement(const Value *operand) {
  LinearMap map = tile_linear_identity(tile_index_bits(operand->type));
  for (const Op *op = operand->op; op && (op->kind == OP_RESHAPE || op->kind == OP_PERMUTE);
       op = tile_operand(op, 0)->op) {
    if (op->kind == OP_PERMUTE) {
      LinearMap step = tile_permute_map(op);
      map = tile_linear_compose(&step, &map);
    }
  }
  return map;
}

int tile_contiguous_dim(const FactTable *facts, Value *operand) {
  const Op *load = tile_operand_load(operand);
  if (!load)
    return -1;
  Access access = tile_access_of(load);
  AccessWidth width = tile_access_width(facts, &access);
  LinearMap map = tile_rearrangement(operand);
  int dim = tile_dim_of_bit(operand->type, tile_linear_apply(&map, width.contiguous.columns[0]));
  return width.contiguous.count && dim >= operand->type->rank - 2 ? dim : -1;
}

// wgmma transposes only 16-bit operands.
bool tile_can_read_along(OpKind unit, const Type *operand, size_t side, int dim) {
  return unit != OP_WGMMA || dim == tile_depth_dim(operand, side) ||
         (tile_type_bits(operand->element) == 16 && operand->shape[dim] * 2 >= MMA_DEPTH_BYTES);
}

bool tile_is_loaded_crosswise(const FactTable *facts, OpKind unit, Value *operand, size_t side) {
  int dim = tile_contiguous_dim(facts, operand);
  return dim >= 0 && !tile_can_read_along(unit, operand->type, side, dim);
}
