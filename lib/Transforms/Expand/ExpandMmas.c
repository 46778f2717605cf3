// MMAs that no instruction takes as they are: scaled ones, thin ones, and those in the body of a reduction.
#include "Transforms/Expand/ExpandMmas.h"

#include "Analysis/Mmas.h"
#include "IR/IndexBits.h"
#include "Target/Features.h"
#include "Transforms/Pass.h"
#include "Transforms/Rewrite.h"

static Value *build_rounded(Builder *builder, OpKind kind, Values operands) {
  Value *result = tile_build_value(builder, kind, operands.items[0]->type, operands);
  tile_op_set_integer(result->op, ATTR_ROUNDING, ROUND_NEAREST_EVEN);
  return result;
}

static Value *scale(Builder *builder, Value *operand, Value *scales) {
  return build_rounded(builder, OP_MULF, VALUES(operand, tile_build_repeat(builder, scales, operand->type, false)));
}

static Value *scale_in(Builder *builder, TypeKind kind, Value *operand, Value *scales) {
  operand = tile_build_float_cast(builder, operand, kind);
  return scale(builder, operand, tile_build_float_cast(builder, scales, kind));
}

static Value *clamp(Builder *builder, Value *value, int64_t least, int64_t most) {
  value = tile_build_binary_constant(builder, OP_MINI, value, most);
  tile_op_set_integer(value->op, ATTR_SIGNED, true);
  value = tile_build_binary_constant(builder, OP_MAXI, value, least);
  tile_op_set_integer(value->op, ATTR_SIGNED, true);
  return value;
}

// A loop that counts from zero and carries the sum. The builder moves into it.
static Op *open_loop(Builder *builder, int64_t iterations, Value *sum) {
  Value *zero = tile_build_integer(builder, TYPE_I32, 0);
  Value *one = tile_build_integer(builder, TYPE_I32, 1);
  Op *loop = tile_build_for(builder, zero, tile_build_integer(builder, TYPE_I32, iterations), one, VALUES(sum));
  *builder = tile_builder_at_end(tile_region(loop, 0));
  return loop;
}

// ---- One term at a time.

// The row or column of an operand, or of its scales, at one depth.
static Value *line_at(Builder *builder, const Op *op, size_t index, Value *depth) {
  Value *tile = tile_operand(op, index);
  size_t side = index % MMA_FIRST_SCALES;
  int dim = tile_depth_dim(tile->type, side);
  Type line = *tile->type;
  line.shape[dim] = 1;
  int64_t block = tile_operand(op, side)->type->shape[dim] / tile->type->shape[dim];
  Value *zero = tile_build_integer(builder, TYPE_I32, 0);
  Value *operands[] = {tile, zero, zero, zero};
  operands[1 + dim] = tile_build_binary_constant(builder, OP_SHRI, depth, log2_floor((uint64_t)block));
  return tile_build_value(builder, OP_EXTRACT, tile_type_intern(builder->module, &line),
                          (Values){operands, 1 + (size_t)line.rank});
}

// Widened so far that its product with the other side's is exact, and spread over the result.
static Value *factor_at(Builder *builder, const Op *op, size_t side, Value *depth) {
  Value *line = line_at(builder, op, side, depth);
  if (op->kind == OP_MMAI)
    line = tile_build_resize(builder, line, TYPE_I64,
                             tile_op_integer(op, side == MMA_LEFT ? ATTR_SIGNED : ATTR_SIGNED_RHS));
  else if (op->kind == OP_MMAF)
    line = tile_build_float_cast(builder, line, TYPE_F64);
  else
    line = scale_in(builder, TYPE_F64, line, line_at(builder, op, MMA_FIRST_SCALES + side, depth));
  return tile_build_broadcast(builder, line, tile_result(op, 0)->type);
}

static Value *add_term(Builder *builder, const Op *op, Value *depth, Value *sum) {
  Value *left = factor_at(builder, op, MMA_LEFT, depth);
  Value *right = factor_at(builder, op, MMA_RIGHT, depth);
  if (op->kind == OP_MMAI)
    return tile_build_binary(builder, OP_ADDI, sum, tile_build_binary(builder, OP_MULI, left, right));
  Value *wide = tile_build_float_cast(builder, sum, TYPE_F64);
  return tile_build_float_cast(builder, build_rounded(builder, OP_FMA, VALUES(left, right, wide)),
                               sum->type->element->kind);
}

// A loop over K, which is slow but needs no tensor cores. An integer sum is kept wide, and saturates once at the end.
static Value *sum_term_by_term(Builder *builder, const Op *op) {
  Value *sum = tile_operand(op, MMA_ACCUMULATOR);
  TypeKind kind = sum->type->element->kind;
  sum = op->kind == OP_MMAI ? tile_build_resize(builder, sum, TYPE_I64, true)
                            : tile_build_float_cast(builder, sum, kind == TYPE_F64 ? TYPE_F64 : TYPE_F32);
  const Type *left = tile_operand(op, MMA_LEFT)->type;
  Builder inside = *builder;
  Op *loop = open_loop(&inside, left->shape[left->rank - 1], sum);
  tile_build(&inside, OP_CONTINUE, NO_TYPES,
             VALUES(add_term(&inside, op, tile_argument(inside.block, 0), tile_argument(inside.block, 1))));
  return op->kind == OP_MMAI
             ? tile_build_resize(builder, clamp(builder, tile_result(loop, 0), INT32_MIN, INT32_MAX), TYPE_I32, true)
             : tile_build_float_cast(builder, tile_result(loop, 0), kind);
}

// ---- Scaled MMAs.
//
// An element times its scale has at most 8 significant bits, so the tensor cores can take it as bf16 while it stays in
// that type's range. Only a power of two near either end of f8E8M0FNU can take it out. The kernel looks for such
// scales, and where it finds one over an element that is not zero, it multiplies in several passes.

// The bytes of the scales that keep every element of that format exact.
typedef struct {
  int64_t least, most;
} ScaleRange;

static ScaleRange exact_scales(TypeKind element) {
  return element == TYPE_F8E5M2     ? (ScaleRange){10, 239}
         : element == TYPE_F8E4M3FN ? (ScaleRange){3, 246}
                                    : (ScaleRange){0, 252};
}

// The registers do not suffice to hold the elements across branches and passes.
static Value *reread(Builder *builder, const Op *op, size_t side) {
  Value *copy = tile_build_reinterpret(builder, tile_operand(op, side), tile_operand(op, side)->type->element->kind);
  tile_op_set_integer(copy->op, ATTR_REREAD, true);
  return copy;
}

static Value *as_integers(Builder *builder, Value *floats) {
  TypeKind kind = tile_type_bits(floats->type->element) == 4 ? TYPE_I4 : TYPE_I8;
  return tile_build_resize(builder, tile_build_reinterpret(builder, floats, kind), TYPE_I8, false);
}

static Value *compare_with(Builder *builder, Comparison comparison, Value *value, uint64_t bits) {
  return tile_build_compare(builder, comparison, false, value, tile_build_constant(builder, value->type, bits));
}

static Value *find_extreme_scales(Builder *builder, const Op *op, size_t side) {
  ScaleRange range = exact_scales(tile_operand(op, side)->type->element->kind);
  Value *above = tile_build_binary_constant(builder, OP_SUBI, as_integers(builder, tile_scales(op, side)), range.least);
  return compare_with(builder, COMPARE_GREATER, above, (uint64_t)(range.most - range.least));
}

// Padding and blocks of zeros have the least scale of all, and must not be slow.
static Value *find_extreme_elements(Builder *builder, const Op *op, size_t side) {
  Value *operand = reread(builder, op, side);
  Value *magnitudes = tile_build_binary_constant(builder, OP_ANDI, as_integers(builder, operand),
                                                 (int64_t)low_mask(tile_type_bits(operand->type->element) - 1));
  Value *is_number = compare_with(builder, COMPARE_NOT_EQUAL, magnitudes, 0);
  return tile_build_binary(builder, OP_ANDI, is_number,
                           tile_build_repeat(builder, find_extreme_scales(builder, op, side), operand->type, false));
}

static Value *any_on_either_side(Builder *builder, const Op *op, Value *(*find)(Builder *, const Op *, size_t)) {
  Value *left = find(builder, op, MMA_LEFT);
  Value *right = find(builder, op, MMA_RIGHT);
  return tile_build_value(builder, OP_ANY, tile_type_scalar(builder->module, TYPE_I1), VALUES(left, right));
}

static void yield(Builder *builder, Value *value) {
  tile_build(builder, OP_YIELD, NO_TYPES, VALUES(value));
}

static Value *leaves_bf16(Builder *builder, const Op *op) {
  Value *may_leave = any_on_either_side(builder, op, find_extreme_scales);
  Op *branch = tile_build_if(builder, may_leave, TYPES(may_leave->type));
  Builder looking = tile_builder_at_end(tile_region(branch, 0));
  Builder passing = tile_builder_at_end(tile_region(branch, 1));
  yield(&looking, any_on_either_side(&looking, op, find_extreme_elements));
  yield(&passing, may_leave);
  return tile_result(branch, 0);
}

// Scales are small, middling or large, and each pass multiplies one class on the left by one on the right. It moves
// both towards each other by the same power of two, which brings them into the range of bf16 unless the product
// overflows or vanishes anyway. A last pass adds the infinities, which the zeros of other classes would turn to NaN.
enum {
  CLASSES = 3,
  PASS_OF_INFINITIES = CLASSES * CLASSES,
  SAFE_BYTE = 15, // from here to the same distance from the other end, every element stays exact
  SHIFT = 16,
  NAN_BYTE = 255,
};

static Value *select_constant(Builder *builder, Value *condition, uint64_t bits, Value *otherwise) {
  return tile_build_value(builder, OP_SELECT, otherwise->type,
                          VALUES(tile_build_broadcast(builder, condition, otherwise->type),
                                 tile_build_constant(builder, otherwise->type, bits), otherwise));
}

// As bf16, whose exponent has the same bias.
static Value *scales_of_pass(Builder *builder, Value *scales, Value *own_class, Value *other_class, Value *is_last) {
  enum { BF16_FRACTION_BITS = 7, BF16_NAN = 0x7fc0 };
  Value *bytes = tile_build_resize(builder, as_integers(builder, scales), TYPE_I32, false);
  Value *is_middling = compare_with(builder, COMPARE_GREATER_EQUAL, bytes, SAFE_BYTE + SHIFT);
  Value *is_large = compare_with(builder, COMPARE_GREATER_EQUAL, bytes, NAN_BYTE - SAFE_BYTE - SHIFT);
  Value *classes = select_constant(builder, is_large, 2, tile_build_resize(builder, is_middling, TYPE_I32, false));
  Value *shift =
      tile_build_binary_constant(builder, OP_MULI, tile_build_binary(builder, OP_SUBI, other_class, own_class), SHIFT);
  Value *moved = tile_build_binary(builder, OP_ADDI, bytes, tile_build_broadcast(builder, shift, bytes->type));
  moved = clamp(builder, moved, SAFE_BYTE, NAN_BYTE - 1 - SAFE_BYTE);
  Value *is_other = tile_build_compare(builder, COMPARE_NOT_EQUAL, false, classes,
                                       tile_build_broadcast(builder, own_class, bytes->type));
  moved = select_constant(builder, is_last, SAFE_BYTE, select_constant(builder, is_other, 0, moved));
  Value *bits = select_constant(builder, compare_with(builder, COMPARE_EQUAL, bytes, NAN_BYTE), BF16_NAN,
                                tile_build_binary_constant(builder, OP_SHLI, moved, BF16_FRACTION_BITS));
  return tile_build_reinterpret(builder, tile_build_resize(builder, bits, TYPE_I16, false), TYPE_BF16);
}

static Value *without_infinities(Builder *builder, Value *elements, Value *is_last) {
  enum { BF16_INFINITY = 0x7f80, NO_MAGNITUDE = 0x8000 };
  Value *magnitudes =
      tile_build_binary_constant(builder, OP_ANDI, tile_build_reinterpret(builder, elements, TYPE_I16), INT16_MAX);
  Value *unwanted =
      select_constant(builder, is_last, NO_MAGNITUDE, tile_build_integer(builder, TYPE_I16, BF16_INFINITY));
  Value *is_unwanted = tile_build_compare(builder, COMPARE_EQUAL, false, magnitudes,
                                          tile_build_broadcast(builder, unwanted, magnitudes->type));
  return select_constant(builder, is_unwanted, 0, elements);
}

static Value *multiply_in_passes(Builder *builder, const Op *op) {
  bool has_infinities = tile_operand(op, MMA_LEFT)->type->element->kind == TYPE_F8E5M2;
  Builder inside = *builder;
  Op *loop = open_loop(&inside, PASS_OF_INFINITIES + has_infinities, tile_operand(op, MMA_ACCUMULATOR));
  Value *pass = tile_argument(inside.block, 0);
  Value *is_last = compare_with(&inside, COMPARE_EQUAL, pass, PASS_OF_INFINITIES);
  Value *classes[] = {tile_build_binary_constant(&inside, OP_DIVI, pass, CLASSES),
                      tile_build_binary_constant(&inside, OP_REMI, pass, CLASSES)};
  Value *operands[] = {NULL, NULL, tile_argument(inside.block, 1)};
  for (size_t side = MMA_LEFT; side <= MMA_RIGHT; side++) {
    Value *elements = tile_build_float_cast(&inside, reread(&inside, op, side), TYPE_BF16);
    if (has_infinities)
      elements = without_infinities(&inside, elements, is_last);
    operands[side] = scale(&inside, elements,
                           scales_of_pass(&inside, tile_scales(op, side), classes[side], classes[!side], is_last));
  }
  tile_build(
      &inside, OP_CONTINUE, NO_TYPES,
      VALUES(tile_build_value(&inside, OP_MMAF, tile_result(op, 0)->type, (Values){operands, COUNT_OF(operands)})));
  return tile_result(loop, 0);
}

static Value *multiply_in_bf16(Builder *builder, const Op *op) {
  Value *operands[] = {NULL, NULL, tile_operand(op, MMA_ACCUMULATOR)};
  for (size_t side = MMA_LEFT; side <= MMA_RIGHT; side++)
    operands[side] = scale_in(builder, TYPE_BF16, reread(builder, op, side), tile_scales(op, side));
  return tile_build_value(builder, OP_MMAF, tile_result(op, 0)->type, (Values){operands, COUNT_OF(operands)});
}

Value *tile_emulate_scaled_mma(Builder *builder, const Op *op) {
  if (tile_scales(op, MMA_LEFT)->type->element->kind != TYPE_F8E8M0FNU)
    return multiply_in_bf16(builder, op);
  Op *branch = tile_build_if(builder, leaves_bf16(builder, op), TYPES(tile_result(op, 0)->type));
  Builder rarely = tile_builder_at_end(tile_region(branch, 0));
  Builder usually = tile_builder_at_end(tile_region(branch, 1));
  yield(&rarely, multiply_in_passes(&rarely, op));
  yield(&usually, multiply_in_bf16(&usually, op));
  return tile_result(branch, 0);
}

// ---- Thin MMAs.

// A thin MMA, such as a few queries against a long cache, is still far faster on tensor cores with its rows or
// columns repeated until they fill an instruction.
static Value *expand_thin_mma(Builder *builder, const MmaInstruction *smallest, const Op *op) {
  enum { LEAST_WORTHWHILE_SIDE = 32 };
  if (!smallest)
    return NULL;
  const Type *type = tile_result(op, 0)->type;
  int rows = type->rank - 2;
  int columns = type->rank - 1;
  Type shapes[] = {*tile_operand(op, MMA_LEFT)->type, *tile_operand(op, MMA_RIGHT)->type, *type};
  shapes[MMA_LEFT].shape[rows] = shapes[MMA_ACCUMULATOR].shape[rows] = larger(type->shape[rows], smallest->rows);
  shapes[MMA_RIGHT].shape[columns] = shapes[MMA_ACCUMULATOR].shape[columns] =
      larger(type->shape[columns], smallest->columns);
  const Type *padded = &shapes[MMA_ACCUMULATOR];
  if (tile_type_same_shape(padded, type) || larger(type->shape[rows], type->shape[columns]) < LEAST_WORTHWHILE_SIDE ||
      tile_why_unfit(builder->module->arena, smallest, &shapes[MMA_LEFT], padded))
    return NULL;
  Value *operands[COUNT_OF(shapes)];
  for (size_t i = 0; i < COUNT_OF(shapes); i++) {
    if (tile_type_count(&shapes[i]) > 1 << MAX_TILE_BITS)
      return NULL;
    bool is_whole = tile_type_same_shape(&shapes[i], tile_operand(op, i)->type);
    operands[i] = is_whole ? tile_operand(op, i) : tile_build_repeat(builder, tile_operand(op, i), &shapes[i], true);
  }
  Value *mma =
      tile_build_value(builder, op->kind, operands[MMA_ACCUMULATOR]->type, (Values){operands, COUNT_OF(shapes)});
  tile_op_copy_attrs(mma->op, op);
  Value *zero = tile_build_integer(builder, TYPE_I32, 0);
  return tile_build_value(builder, OP_EXTRACT, type,
                          (Values){(Value *[]){mma, zero, zero, zero}, 1 + (size_t)type->rank});
}

// ---- Remarks.

static void remark_if_withheld(const Target *target, const Op *op) {
  Target asked = *target;
  asked.features |= asked.on_request;
  const MmaInstruction *better = tile_instruction_for(&asked, op);
  if (better != tile_instruction_for(target, op))
    tile_remark(op, TILE_SEVERITY_MISSED, "SlowMMA",
                "this MMA could use %s, which is off until it has run on hardware; if 'tile-exec --self-test' passes "
                "it, set TILE_MATTR=+%s",
                better->name, tile_feature_name(better->needs & asked.on_request));
}

static const char *why_not_native(const Target *target, const Op *op) {
  if (!tile_is_native_scaling(tile_operand(op, MMA_LEFT)->type, tile_scales(op, MMA_LEFT)->type))
    return "instructions take only those of mxfp8, mxfp4 and nvfp4";
  size_t count = 0;
  const MmaInstruction *instructions = tile_mma_instructions(&count);
  for (size_t i = 0; i < count; i++)
    if (instructions[i].is_scaled && tile_target_has(target, instructions[i].needs))
      return tile_why_unfit(op->module->arena, &instructions[i], tile_left_as_read(op), tile_result(op, 0)->type);
  return "the target has no instruction that takes them";
}

Value *tile_expand_mma(Builder *builder, const Target *target, const Op *op) {
  // There each thread is on its own.
  if (tile_outermost_combiner(op))
    return sum_term_by_term(builder, op);
  remark_if_withheld(target, op);
  if (op->kind != OP_MMAF_SCALED)
    return expand_thin_mma(builder, tile_smallest_instruction(target), op);
  if (tile_instruction_for(target, op))
    return NULL;
  tile_remark(op, TILE_SEVERITY_MISSED, "SlowMMA", "threads apply this MMA's scales because %s",
              why_not_native(target, op));
  return tile_emulate_scaled_mma(builder, op);
}
