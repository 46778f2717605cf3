#include "Gpu/Mma/Operands.h"

#include "Analysis/Access.h"
#include "Analysis/ControlFlow.h"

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

static Op *first_load(Value *tile) {
  const Op *cat = tile_defined_by(tile = tile_rearranged_root(tile), OP_CAT);
  if (!cat)
    return tile_defined_by(tile, OP_LOAD);
  return tile_only_use(tile_operand(cat, 0)) && tile_only_use(tile_operand(cat, 1)) && first_load(tile_operand(cat, 1))
             ? first_load(tile_operand(cat, 0))
             : NULL;
}

Op *tile_operand_load(Value *operand) {
  operand = tile_rearranged_root(operand);
  return tile_rounds_to_tf32(operand->op) ? tile_defined_by(tile_operand(operand->op, 0), OP_LOAD)
                                          : first_load(operand);
}

LinearMap tile_cat_map(const Op *cat) {
  const Type *half = tile_operand(cat, 0)->type;
  uint32_t kept = tile_kept_bits(tile_result(cat, 0)->type, half);
  LinearMap map = {0};
  for (int bit = 0; bit < tile_index_bits(half); bit++)
    tile_linear_push(&map, scatter_bits(1U << bit, kept));
  return map;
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

// What an elementwise op, a rearrangement or a branch takes the data of each element from; NULL for other ops.
static Value *main_operand(const Value *tile) {
  const Op *op = tile->op;
  if (op && op->kind == OP_IF && tile_region(op, 0)->last->kind == OP_YIELD)
    return tile_operand(tile_region(op, 0)->last, (size_t)tile->index);
  bool keeps_elements = op && (tile_op_has_trait(op, TRAIT_ELEMENTWISE) || op->kind == OP_RESHAPE ||
                               op->kind == OP_PERMUTE || op->kind == OP_CAT);
  for (size_t i = op && op->kind == OP_SELECT; keeps_elements && i < op->operands.count; i++)
    if (!tile_defined_by(tile_operand(op, i), OP_BROADCAST) && !tile_defined_by(tile_operand(op, i), OP_CONSTANT))
      return tile_operand(op, i);
  return NULL;
}

OperandSource tile_operand_source(Value *operand) {
  OperandSource source = {operand, tile_linear_identity(tile_index_bits(operand->type))};
  for (; main_operand(source.tile); source.tile = main_operand(source.tile)) {
    const Op *op = source.tile->op;
    if (op->kind == OP_PERMUTE || op->kind == OP_CAT) {
      LinearMap step = op->kind == OP_CAT ? tile_cat_map(op) : tile_permute_map(op);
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

bool tile_can_read_along(const MmaInstruction *instruction, const Type *operand, size_t side, int dim) {
  bool is_long_enough = operand->shape[dim] * tile_type_bytes(operand->element) >= instruction->depth_bytes;
  return dim == tile_depth_dim(operand, side) ||
         (instruction->transposed & tile_mma_input(operand) && (is_long_enough || !instruction->is_async));
}

bool tile_is_loaded_crosswise(const FactTable *facts, const MmaInstruction *instruction, Value *operand, size_t side) {
  int dim = tile_operand_load(operand) ? tile_contiguous_dim(facts, operand) : -1;
  return dim >= 0 && !tile_can_read_along(instruction, operand->type, side, dim);
}
