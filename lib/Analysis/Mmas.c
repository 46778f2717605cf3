#include "Analysis/Mmas.h"

#include "IR/Builder.h"

MmaInputs tile_mma_input(const Type *operand) {
  static const MmaInputs inputs[TYPE_POINTER + 1] = {
      [TYPE_I8] = INPUT_I8,     [TYPE_F8E4M3FN] = INPUT_FP8, [TYPE_F8E5M2] = INPUT_FP8, [TYPE_F16] = INPUT_F16,
      [TYPE_BF16] = INPUT_BF16, [TYPE_TF32] = INPUT_TF32,    [TYPE_F32] = INPUT_F32,    [TYPE_F64] = INPUT_F64};
  return inputs[operand->element->kind];
}

typedef enum { FITS, LACKS_TYPE, TOO_SHORT, TOO_NARROW, TOO_SHALLOW, TOO_LARGE } Fit;

static Fit fit_of(const MmaInstruction *instruction, const Type *left, const Type *result) {
  if (!(instruction->inputs & tile_mma_input(left)))
    return LACKS_TYPE;
  if (result->shape[result->rank - 2] < instruction->rows)
    return TOO_SHORT;
  if (result->shape[result->rank - 1] < instruction->columns)
    return TOO_NARROW;
  if (instruction->most_sums && tile_type_count(result) > instruction->most_sums)
    return TOO_LARGE;
  return left->shape[left->rank - 1] * tile_type_bytes(left->element) < instruction->depth_bytes ? TOO_SHALLOW : FITS;
}

const char *tile_why_unfit(Arena *arena, const MmaInstruction *instruction, const Type *left, const Type *result) {
  switch (fit_of(instruction, left, result)) {
  case LACKS_TYPE:
    return tile_format(arena, "%s takes no %s", instruction->name, tile_type_kind_name(left->element->kind));
  case TOO_SHORT:
    return tile_format(arena, "%s needs %d rows", instruction->name, instruction->rows);
  case TOO_NARROW:
    return tile_format(arena, "%s needs %d columns", instruction->name, instruction->columns);
  case TOO_SHALLOW:
    return tile_format(arena, "%s needs %d bytes along K", instruction->name, instruction->depth_bytes);
  case TOO_LARGE:
    return tile_format(arena, "%s holds at most %d sums", instruction->name, instruction->most_sums);
  default:
    return NULL;
  }
}

static const MmaInstruction *first_that_fits(const Target *target, const Type *left, const Type *result,
                                             bool is_scaled) {
  size_t count = 0;
  for (const MmaInstruction *instruction = tile_mma_instructions(&count); count--; instruction++)
    if (instruction->is_scaled == is_scaled && tile_target_has(target, instruction->needs) &&
        fit_of(instruction, left, result) == FITS)
      return instruction;
  return NULL;
}

const MmaInstruction *tile_best_instruction(const Target *target, const Type *left, const Type *result) {
  size_t count = 0;
  const MmaInstruction *all = tile_mma_instructions(&count);
  const MmaInstruction *best = first_that_fits(target, left, result, false);
  return best ? best : &all[count - 1];
}

bool tile_is_native_scaling(const Type *left, const Type *scales) {
  int64_t block = left->shape[left->rank - 1] / scales->shape[scales->rank - 1];
  bool is_f4 = left->element->kind == TYPE_F4E2M1FN || left->element->kind == TYPE_I8;
  block *= left->element->kind == TYPE_I8 ? 2 : 1;
  return scales->element->kind == TYPE_F8E8M0FNU ? block == 32
                                                 : is_f4 && scales->element->kind == TYPE_F8E4M3FN && block == 16;
}

const Type *tile_left_as_read(const Op *mma) {
  Type left = *tile_operand(mma, MMA_LEFT)->type;
  if (left.element->kind == TYPE_F4E2M1FN) {
    left.element = tile_type_simple(mma->module, TYPE_I8);
    left.shape[left.rank - 1] /= 2;
  }
  return tile_type_intern(mma->module, &left);
}

const MmaInstruction *tile_instruction_for(const Target *target, const Op *mma) {
  const Type *left = tile_left_as_read(mma);
  const Type *result = tile_result(mma, 0)->type;
  if (!tile_has_scales(mma))
    return tile_best_instruction(target, left, result);
  return tile_is_native_scaling(left, tile_scales(mma, MMA_LEFT)->type) ? first_that_fits(target, left, result, true)
                                                                        : NULL;
}

const MmaInstruction *tile_smallest_instruction(const Target *target) {
  size_t count = 0;
  const MmaInstruction *instructions = tile_mma_instructions(&count);
  const MmaInstruction *smallest = NULL;
  for (size_t i = 0; i < count; i++)
    if (instructions[i].unit == UNIT_TENSOR_CORES && !instructions[i].is_scaled &&
        tile_target_has(target, instructions[i].needs))
      smallest = &instructions[i];
  return smallest;
}

const MmaInstruction *tile_instruction_of(const Op *op) {
  return tile_is_selected_mma(op) ? tile_find_mma_instruction(tile_op_string(op, ATTR_INSTRUCTION)) : NULL;
}

bool tile_is_async_mma(const Op *op) {
  const MmaInstruction *instruction = tile_instruction_of(op);
  return instruction && instruction->is_async;
}

bool tile_uses_tensor_memory(const Op *entry) {
  FOR_EACH_NESTED_OP (op, entry)
    if (tile_is_async_mma(op) && tile_instruction_of(op)->in_tensor_memory)
      return true;
  return false;
}

bool tile_needs_promotion(const Op *mma, const MmaInstruction *instruction) {
  return instruction->rough_inputs & tile_mma_input(tile_operand(mma, MMA_LEFT)->type) &&
         !tile_op_integer(mma, ATTR_FAST_ACC) && !tile_is_constant(tile_operand(mma, MMA_ACCUMULATOR), 0);
}

bool tile_is_narrow_mma(const Op *mma) {
  enum { MOST_COLUMNS = 16 };
  const Type *result = tile_result(mma, 0)->type;
  return result->shape[result->rank - 1] <= MOST_COLUMNS;
}
