#include "Gpu/Mma/Operands.h"

#include "Analysis/Access.h"
#include "Layout/Hardware.h"

static bool is_fp8(const Type *element) {
  return element->kind == TYPE_F8E4M3FN || element->kind == TYPE_F8E5M2;
}

OpKind tile_mma_unit(const Target *target, const Type *left, const Type *result) {
  if (target->has_wgmma && tile_fits_wgmma(left, result))
    return OP_WGMMA;
  return tile_fits_tensor_cores(left, result) ? OP_MMA : OP_FMA_PRODUCT;
}

bool tile_mma_needs_promotion(const Op *mma, OpKind unit) {
  return unit == OP_WGMMA && is_fp8(tile_operand(mma, MMA_LEFT)->type->element) && !tile_op_integer(mma, ATTR_FAST_ACC);
}

int64_t tile_mma_sums(const Op *mma, OpKind unit) {
  const Type *result = tile_result(mma, 0)->type;
  bool takes_two = result->element->kind == TYPE_F64 || tile_mma_needs_promotion(mma, unit);
  return tile_type_count(result) * (takes_two ? 2 : 1);
}

Value *tile_rearranged_root(Value *value) {
  while (tile_defined_by(value, OP_RESHAPE) || tile_defined_by(value, OP_PERMUTE))
    value = tile_operand(value->op, 0);
  return value;
}

bool tile_rounds_to_tf32(const Op *op) {
  return op && op->kind == OP_FTOF && tile_result(op, 0)->type->element->kind == TYPE_TF32 &&
         tile_operand(op, 0)->type->element->kind == TYPE_F32 &&
         tile_op_integer(op, ATTR_ROUNDING) == ROUND_NEAREST_EVEN;
}

Op *tile_operand_load(Value *operand) {
  operand = tile_rearranged_root(operand);
  if (tile_rounds_to_tf32(operand->op))
    operand = tile_operand(operand->op, 0);
  return tile_defined_by(operand, OP_LOAD);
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

// The operand of an elementwise op or a rearrangement that has data for each element; NULL for other ops.
static Value *main_operand(const Op *op) {
  bool keeps_elements =
      op && (tile_op_has_trait(op, TRAIT_ELEMENTWISE) || op->kind == OP_RESHAPE || op->kind == OP_PERMUTE);
  for (size_t i = op && op->kind == OP_SELECT; keeps_elements && i < op->operands.count; i++)
    if (!tile_defined_by(tile_operand(op, i), OP_BROADCAST) && !tile_defined_by(tile_operand(op, i), OP_CONSTANT))
      return tile_operand(op, i);
  return NULL;
}

OperandSource tile_operand_source(Value *operand) {
  OperandSource source = {operand, tile_linear_identity(tile_index_bits(operand->type))};
  for (; main_operand(source.tile->op); source.tile = main_operand(source.tile->op)) {
    if (source.tile->op->kind == OP_PERMUTE) {
      LinearMap step = tile_permute_map(source.tile->op);
      source.to_operand = tile_linear_compose(&step, &source.to_operand);
    }
  }
  return source;
}

int tile_contiguous_dim(const FactTable *facts, Value *operand) {
  OperandSource source = tile_operand_source(operand);
  uint32_t first_bit = 1;
  if (tile_defined_by(source.tile, OP_LOAD)) {
    Access access = tile_access_of(source.tile->op);
    AccessWidth width = tile_access_width(facts, &access);
    first_bit = width.contiguous.count ? width.contiguous.columns[0] : 0;
  }
  first_bit = tile_linear_apply(&source.to_operand, first_bit);
  int dim = first_bit ? tile_dim_of_bit(operand->type, first_bit) : -1;
  return dim >= operand->type->rank - 2 ? dim : -1;
}

// wgmma transposes only 16-bit operands.
bool tile_can_read_along(OpKind unit, const Type *operand, size_t side, int dim) {
  return unit != OP_WGMMA || dim == tile_depth_dim(operand, side) ||
         (tile_type_bits(operand->element) == 16 && operand->shape[dim] * 2 >= MMA_DEPTH_BYTES);
}

bool tile_is_loaded_crosswise(const FactTable *facts, OpKind unit, Value *operand, size_t side) {
  int dim = tile_operand_load(operand) ? tile_contiguous_dim(facts, operand) : -1;
  return dim >= 0 && !tile_can_read_along(unit, operand->type, side, dim);
}
