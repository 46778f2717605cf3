// Correctly rounded f32 division of many elements by few divisors, as in a softmax.
//
// With r the correctly rounded reciprocal of b, q = a * r and then q - (b * q - a) * r, fused, is the correctly rounded
// quotient, unless something overflows or underflows (Brisebarre, Muller and Raina, 2004). That is three instructions
// for about twelve. A thread with any operand outside the safe range divides again in the ordinary way.
#include "Lowering/Lowering.h"

enum { ELEMENTS_PER_DIVISOR = 4, DIVISOR_EXPONENT = 24, DIVIDEND_EXPONENT = 100, BIAS = 127, MANTISSA_BITS = 23 };

static int64_t power_of_two_bits(int exponent) {
  return (int64_t)(BIAS + exponent) << MANTISSA_BITS;
}

// A negative divisor would give a zero quotient the wrong sign.
static Reg is_safe_divisor(Emitter *e, Reg divisor) {
  int64_t least = power_of_two_bits(-DIVISOR_EXPONENT);
  return emit_compare_with(e, LLVMIntULE, emit_with(e, LLVMSub, emit_as_integer(e, divisor), least),
                           power_of_two_bits(DIVISOR_EXPONENT) - least);
}

// Doubling the bits drops the sign, and taking one away makes zero the largest. A NaN gives NaN either way.
static Reg are_safe_dividends(Emitter *e, Regs dividends) {
  Reg least = NULL;
  Reg most = NULL;
  for (size_t i = 0; i < dividends.count; i++) {
    Reg rank = emit_with(e, LLVMSub, emit_with(e, LLVMShl, emit_as_integer(e, dividends.items[i]), 1), 1);
    Reg magnitude = emit_intrinsic(e, "llvm.fabs", REGS(dividends.items[i]));
    least = least ? emit_intrinsic(e, "llvm.umin", REGS(least, rank)) : rank;
    most = most ? emit_intrinsic(e, "llvm.maximumnum", REGS(most, magnitude)) : magnitude;
  }
  Reg is_large_enough = emit_compare_with(e, LLVMIntUGE, least, 2 * power_of_two_bits(-DIVIDEND_EXPONENT));
  return emit_both(e, is_large_enough,
                   emit_compare_with(e, LLVMIntULE, emit_as_integer(e, most), power_of_two_bits(DIVIDEND_EXPONENT)));
}

static Reg fast_quotient(Emitter *e, Reg dividend, Reg divisor, Reg reciprocal) {
  Reg estimate = emit_binary(e, LLVMFMul, dividend, reciprocal);
  Reg excess = emit_intrinsic(e, "llvm.fma", REGS(divisor, estimate, LLVMBuildFNeg(e->builder, dividend, "")));
  return emit_intrinsic(e, "llvm.fma", REGS(LLVMBuildFNeg(e->builder, excess, ""), reciprocal, estimate));
}

static Regs distinct(Emitter *e, Regs regs) {
  Regs found = {0};
  Map seen = {0};
  for (size_t i = 0; i < regs.count; i++) {
    if (!tile_map_get(&seen, regs.items[i]))
      VECTOR_PUSH(e->arena, &found, regs.items[i]);
    tile_map_put(e->arena, &seen, regs.items[i], regs.items[i]);
  }
  return found;
}

bool lower_shared_division(Lowering *l, const Op *op) {
  Emitter *e = l->e;
  if (op->kind != OP_DIVF || tile_result(op, 0)->type->element->kind != TYPE_F32 ||
      tile_op_integer(op, ATTR_ROUNDING) != ROUND_NEAREST_EVEN || tile_op_integer(op, ATTR_FLUSH_TO_ZERO))
    return false;
  Regs dividends = lower_operand(l, op, 0);
  Regs divisors = lower_operand(l, op, 1);
  Regs few = distinct(e, divisors);
  if (few.count * ELEMENTS_PER_DIVISOR > dividends.count)
    return false;
  Reg is_safe = are_safe_dividends(e, dividends);
  Map reciprocals = {0};
  for (size_t i = 0; i < few.count; i++) {
    is_safe = emit_both(e, is_safe, is_safe_divisor(e, few.items[i]));
    tile_map_put(e->arena, &reciprocals, few.items[i],
                 emit_pure_ptx(e, e->f32, REGS(few.items[i]), "rcp.rn.f32 $0, $1;"));
  }

  Regs fast = emit_new_regs(e, dividends.count);
  Regs slow = emit_new_regs(e, dividends.count);
  Choice choice = emit_choice(e, is_safe);
  for (size_t i = 0; i < fast.count; i++)
    fast.items[i] =
        fast_quotient(e, dividends.items[i], divisors.items[i], tile_map_get(&reciprocals, divisors.items[i]));
  emit_else(e, &choice, fast);
  for (size_t i = 0; i < slow.count; i++)
    slow.items[i] = emit_binary(e, LLVMFDiv, dividends.items[i], divisors.items[i]);
  lower_bind(l, tile_result(op, 0), emit_end_choice(e, &choice, slow));
  return true;
}
