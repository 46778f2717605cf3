// One element of an integer op. Overflow flags are not passed on: padding may overflow, and must not become poison.
#include "Lowering/Lowering.h"

static Reg divide(Emitter *e, Reg a, Reg b, bool is_signed, Rounding rounding) {
  Reg quotient = emit_binary(e, is_signed ? LLVMSDiv : LLVMUDiv, a, b);
  if (rounding != ROUND_POSITIVE_INF && (rounding != ROUND_NEGATIVE_INF || !is_signed))
    return quotient;
  Reg is_off = emit_compare(e, LLVMIntNE, emit_binary(e, LLVMMul, quotient, b), a);
  if (is_signed)
    is_off = emit_both(e, is_off,
                       emit_compare_with(e, rounding == ROUND_NEGATIVE_INF ? LLVMIntSLT : LLVMIntSGE,
                                         emit_binary(e, LLVMXor, a, b), 0));
  return emit_binary(e, rounding == ROUND_NEGATIVE_INF ? LLVMSub : LLVMAdd, quotient,
                     emit_resize(e, is_off, LLVMTypeOf(a), false));
}

// LLVM leaves a shift by the width or more undefined. The amount is clamped even where the result is then discarded:
// workaround WIDE_SHIFT.
static Reg shift(Emitter *e, LLVMOpcode opcode, Reg a, Reg amount) {
  Reg fits = emit_compare_with(e, LLVMIntULE, amount, emit_width(a) - 1);
  Reg shifted = emit_binary(e, opcode, a, emit_select(e, fits, amount, emit_like(a, emit_width(a) - 1)));
  return opcode == LLVMAShr ? shifted : emit_select(e, fits, shifted, emit_like(a, 0));
}

// Workaround ABS_OF_LEAST: the smaller of x and -x, unsigned.
static Reg absolute(Emitter *e, Reg a) {
  Reg wide = emit_resize(e, a, emit_width(a) == 64 ? e->i64 : e->i32, true);
  Reg negated = emit_binary(e, LLVMSub, emit_like(wide, 0), wide);
  wide = emit_pure_ptx(e, LLVMTypeOf(wide), REGS(wide, negated), "min.u%d $0, $1, $2;", emit_width(wide));
  return emit_resize(e, wide, LLVMTypeOf(a), false);
}

static Reg multiply_high(Emitter *e, Reg a, Reg b) {
  if (emit_width(a) == 64)
    return emit_pure_ptx(e, e->i64, REGS(a, b), "mul.hi.u64 $0, $1, $2;");
  Reg wide = emit_resize(e, a, e->i64, false);
  Reg product = emit_binary(e, LLVMMul, wide, emit_resize(e, b, e->i64, false));
  return emit_resize(e, emit_with(e, LLVMLShr, product, emit_width(a)), LLVMTypeOf(a), false);
}

static Reg advance(Emitter *e, const Type *pointee, Reg pointer, Reg count) {
  count = emit_resize(e, count, e->i64, true);
  return emit_add(e, pointer,
                  tile_type_bits(pointee) == 4 ? emit_with(e, LLVMAShr, count, 1)
                                               : emit_with(e, LLVMMul, count, tile_type_bytes(pointee)));
}

static LLVMIntPredicate predicate_of(const Op *op, bool is_signed) {
  static const LLVMIntPredicate predicates[][2] = {
      [COMPARE_EQUAL] = {LLVMIntEQ, LLVMIntEQ},     [COMPARE_NOT_EQUAL] = {LLVMIntNE, LLVMIntNE},
      [COMPARE_LESS] = {LLVMIntULT, LLVMIntSLT},    [COMPARE_LESS_EQUAL] = {LLVMIntULE, LLVMIntSLE},
      [COMPARE_GREATER] = {LLVMIntUGT, LLVMIntSGT}, [COMPARE_GREATER_EQUAL] = {LLVMIntUGE, LLVMIntSGE}};
  return predicates[tile_op_integer(op, ATTR_COMPARISON)][is_signed];
}

static bool may_have_negative_operand(const Lowering *l, const Op *op) {
  return tile_facts(&l->facts, tile_operand(op, 0)).low < 0 || tile_facts(&l->facts, tile_operand(op, 1)).low < 0;
}

// Unsigned division is the cheaper, and serves where nothing is negative.
static bool divides_signed(const Lowering *l, const Op *op) {
  return tile_op_integer(op, ATTR_SIGNED) && may_have_negative_operand(l, op);
}

// Indices are widened to 64 bits, but seldom need them.
static bool operands_fit_32_bits(const Lowering *l, const Op *op) {
  for (size_t i = 0; i < 2; i++) {
    Facts facts = tile_facts(&l->facts, tile_operand(op, i));
    if (tile_type_bits(tile_operand(op, i)->type->element) < 64 || facts.low < INT32_MIN || facts.high > INT32_MAX)
      return false;
  }
  return true;
}

// In the form that becomes one mul.wide.
static Reg multiply(Lowering *l, const Op *op, const Reg *x) {
  Emitter *e = l->e;
  if (!may_have_negative_operand(l, op) || !operands_fit_32_bits(l, op))
    return emit_binary(e, LLVMMul, x[0], x[1]);
  Reg left = emit_resize(e, emit_resize(e, x[0], e->i32, true), e->i64, true);
  return emit_binary(e, LLVMMul, left, emit_resize(e, emit_resize(e, x[1], e->i32, true), e->i64, true));
}

// Python's remainder tests the sign of its operands, which is often known.
static bool is_known_not_less(const Lowering *l, const Op *op) {
  return predicate_of(op, tile_op_integer(op, ATTR_SIGNED)) == LLVMIntSLT &&
         tile_facts(&l->facts, tile_operand(op, 0)).low >= tile_facts(&l->facts, tile_operand(op, 1)).high;
}

// Extending the sign keeps the unsigned order too.
static Reg compare(Lowering *l, const Op *op, const Reg *x) {
  Emitter *e = l->e;
  if (is_known_not_less(l, op))
    return emit_integer(e->i1, 0);
  LLVMTypeRef type = operands_fit_32_bits(l, op) ? e->i32 : LLVMTypeOf(x[0]);
  Reg left = emit_resize(e, x[0], type, true);
  return emit_compare(e, predicate_of(op, tile_op_integer(op, ATTR_SIGNED)), left, emit_resize(e, x[1], type, true));
}

// clang-format off
Reg lower_integer_element(Lowering *l, const Op *op, const Reg *x) {
  Emitter *e = l->e;
  bool is_signed = tile_op_integer(op, ATTR_SIGNED);
  switch (op->kind) {
  case OP_ADDI:   return emit_add(e, x[0], x[1]);
  case OP_SUBI:   return emit_binary(e, LLVMSub, x[0], x[1]);
  case OP_MULI:   return multiply(l, op, x);
  case OP_MULHII: return multiply_high(e, x[0], x[1]);
  case OP_DIVI:   return divide(e, x[0], x[1], divides_signed(l, op), (Rounding)tile_op_integer(op, ATTR_ROUNDING));
  case OP_REMI:   return emit_binary(e, divides_signed(l, op) ? LLVMSRem : LLVMURem, x[0], x[1]);
  case OP_NEGI:   return emit_binary(e, LLVMSub, emit_like(x[0], 0), x[0]);
  case OP_ABSI:   return absolute(e, x[0]);
  case OP_ANDI:   return emit_binary(e, LLVMAnd, x[0], x[1]);
  case OP_ORI:    return emit_binary(e, LLVMOr, x[0], x[1]);
  case OP_XORI:   return emit_binary(e, LLVMXor, x[0], x[1]);
  case OP_SHLI:   return shift(e, LLVMShl, x[0], x[1]);
  case OP_SHRI:   return shift(e, is_signed ? LLVMAShr : LLVMLShr, x[0], x[1]);
  case OP_MAXI:   return emit_intrinsic(e, is_signed ? "llvm.smax" : "llvm.umax", REGS(x[0], x[1]));
  case OP_MINI:   return emit_intrinsic(e, is_signed ? "llvm.smin" : "llvm.umin", REGS(x[0], x[1]));
  case OP_OFFSET: return advance(e, tile_result(op, 0)->type->element->element, x[0], x[1]);
  default:        return compare(l, op, x);
  }
}
// clang-format on
