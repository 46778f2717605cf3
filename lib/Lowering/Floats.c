// One element of a floating-point op. What PTX has no instruction for comes from libdevice.
#include "Lowering/Lowering.h"

#include <math.h>

enum { MOST_OPERANDS = 3 };

static Rounding rounding_of(const Op *op) {
  return (Rounding)tile_op_integer(op, ATTR_ROUNDING);
}

static Reg instruction(Emitter *e, const Op *op, const char *name, const char *modifier, Regs x) {
  static const char *const operands[] = {"$1", "$1, $2", "$1, $2, $3"};
  LLVMTypeRef type = LLVMTypeOf(x.items[0]);
  return emit_pure_ptx(e, type, x, "%s%s%s.f%d $0, %s;", name, modifier,
                       tile_op_integer(op, ATTR_FLUSH_TO_ZERO) && type == e->f32 ? ".ftz" : "", emit_width(x.items[0]),
                       operands[x.count - 1]);
}

// What is no constant yet may become one in LLVM or ptxas.
static bool may_be_against(const Reg *x, double bound) {
  LLVMBool is_inexact = false;
  for (size_t i = 0; i < 2; i++)
    if (LLVMIsAConstantFP(x[i]) && LLVMConstRealGetDouble(x[i], &is_inexact) != bound)
      return false;
  return true;
}

// Workarounds CLAMP_OF_NAN and SIGN_OF_ZERO. Neither tool knows those forms in their mirror images, and a negated
// operand costs no instruction, unless it is an f16.
static Reg mirrored(Emitter *e, Reg x) {
  return LLVMIsAConstantFP(x) ? LLVMBuildFNeg(e->builder, x, "")
                              : emit_pure_ptx(e, LLVMTypeOf(x), REGS(x), "neg.f%d $0, $1;", emit_width(x));
}

static Reg compare(Emitter *e, const Op *op, const Reg *x) {
  static const LLVMRealPredicate predicates[][2] = {
      [COMPARE_EQUAL] = {LLVMRealUEQ, LLVMRealOEQ},   [COMPARE_NOT_EQUAL] = {LLVMRealUNE, LLVMRealONE},
      [COMPARE_LESS] = {LLVMRealULT, LLVMRealOLT},    [COMPARE_LESS_EQUAL] = {LLVMRealULE, LLVMRealOLE},
      [COMPARE_GREATER] = {LLVMRealUGT, LLVMRealOGT}, [COMPARE_GREATER_EQUAL] = {LLVMRealUGE, LLVMRealOGE}};
  int64_t comparison = tile_op_integer(op, ATTR_COMPARISON);
  LLVMRealPredicate predicate = predicates[comparison][tile_op_integer(op, ATTR_ORDERED)];
  if (comparison == COMPARE_EQUAL || comparison == COMPARE_NOT_EQUAL || !(may_be_against(x, 0) || may_be_against(x, 1)))
    return LLVMBuildFCmp(e->builder, predicate, x[0], x[1], "");
  Reg right = mirrored(e, x[0]);
  return LLVMBuildFCmp(e->builder, predicate, mirrored(e, x[1]), right, "");
}

// NULL where the plain instruction is safe. That which propagates NaN is, but LLVM builds the one for f64 on the other.
static Reg mirrored_minimum(Emitter *e, const Op *op, const Reg *x) {
  LLVMTypeRef type = LLVMTypeOf(x[0]);
  bool propagates = tile_op_integer(op, ATTR_PROPAGATE_NAN);
  bool is_at_risk = type == e->f64 || (!propagates && (type == e->f16 || type == e->f32));
  if (op->kind != OP_MINF || !is_at_risk || !may_be_against(x, 1))
    return NULL;
  Reg first = mirrored(e, x[0]);
  Regs both = REGS(first, mirrored(e, x[1]));
  return mirrored(e, propagates ? emit_intrinsic(e, "llvm.maximum", both) : instruction(e, op, "max", "", both));
}

// What LLVM does for every float type and for pairs of them, rounding to nearest; NULL for the rest.
// clang-format off
static Reg native(Emitter *e, const Op *op, const Reg *x) {
  Reg minimum = mirrored_minimum(e, op, x);
  if (minimum)
    return minimum;
  if (tile_op_integer(op, ATTR_FLUSH_TO_ZERO) || rounding_of(op) != ROUND_NEAREST_EVEN)
    return NULL;
  bool propagates = tile_op_integer(op, ATTR_PROPAGATE_NAN);
  switch (op->kind) {
  case OP_ADDF: return emit_binary(e, LLVMFAdd, x[0], x[1]);
  case OP_SUBF: return emit_binary(e, LLVMFSub, x[0], x[1]);
  case OP_MULF: return emit_binary(e, LLVMFMul, x[0], x[1]);
  case OP_FMA:  return emit_intrinsic(e, "llvm.fma", REGS(x[0], x[1], x[2]));
  case OP_NEGF: return LLVMBuildFNeg(e->builder, x[0], "");
  case OP_ABSF: return emit_intrinsic(e, "llvm.fabs", REGS(x[0]));
  case OP_MAXF: return emit_intrinsic(e, propagates ? "llvm.maximum" : "llvm.maximumnum", REGS(x[0], x[1]));
  case OP_MINF: return emit_intrinsic(e, propagates ? "llvm.minimum" : "llvm.minimumnum", REGS(x[0], x[1]));
  default:      return NULL;
  }
}
// clang-format on

static Reg rounded(Emitter *e, const Op *op, const char *name, Regs x) {
  const char *modifier = lower_rounding_suffix(rounding_of(op));
  if (!modifier && LLVMTypeOf(x.items[0]) == e->f32)
    modifier = rounding_of(op) == ROUND_FULL && op->kind == OP_DIVF ? ".full" : ".approx";
  return instruction(e, op, name, modifier ? modifier : ".rn", x);
}

static Reg library(Emitter *e, const char *name, Regs x) {
  LLVMTypeRef type = LLVMTypeOf(x.items[0]);
  return emit_call(e, tile_format(e->arena, "__nv_%s%s", name, type == e->f32 ? "f" : ""), type, x);
}

// In f64, where every 32-bit exponent is exact; the sign is the exponent's own business, however large it is.
static Reg integer_power(Emitter *e, Reg base, Reg exponent) {
  Reg wide = LLVMBuildFPCast(e->builder, base, e->f64, "");
  Reg magnitude = emit_intrinsic(e, "llvm.fabs", REGS(wide));
  magnitude = library(e, "pow", REGS(magnitude, LLVMBuildSIToFP(e->builder, exponent, e->f64, "")));
  Reg with_sign = emit_intrinsic(e, "llvm.copysign", REGS(magnitude, wide));
  return emit_select(e, emit_resize(e, exponent, e->i1, false), with_sign, magnitude);
}

// The square root of -0 is -0 and that of -infinity is NaN, where their powers are positive.
static Reg power_of_half(Emitter *e, Reg base) {
  Reg infinity = LLVMConstReal(LLVMTypeOf(base), INFINITY);
  Reg root = emit_intrinsic(e, "llvm.fabs", REGS(emit_intrinsic(e, "llvm.sqrt", REGS(base))));
  Reg is_least = LLVMBuildFCmp(e->builder, LLVMRealOEQ, base, LLVMBuildFNeg(e->builder, infinity, ""), "");
  return emit_select(e, is_least, infinity, root);
}

// The common exponents take an instruction or two, and lose no more than the library does. NULL for the rest.
static Reg constant_power(Emitter *e, Reg base, Reg exponent) {
  LLVMBool is_inexact = false;
  double power = 0;
  if (LLVMIsAConstantFP(exponent))
    power = LLVMConstRealGetDouble(exponent, &is_inexact);
  else if (LLVMIsAConstantInt(exponent))
    power = (double)LLVMConstIntGetSExtValue(exponent);
  if (power == 2 || power == 3) {
    Reg square = emit_binary(e, LLVMFMul, base, base);
    return power == 2 ? square : emit_binary(e, LLVMFMul, square, base);
  }
  if (power == -1)
    return emit_binary(e, LLVMFDiv, LLVMConstReal(LLVMTypeOf(base), 1), base);
  return power == 0.5 ? power_of_half(e, base) : NULL;
}

static Reg raise_to_power(Emitter *e, const Op *op, Regs x) {
  Reg result = constant_power(e, x.items[0], x.items[1]);
  if (result)
    return result;
  return op->kind == OP_FPOWF ? library(e, "pow", x) : integer_power(e, x.items[0], x.items[1]);
}

static Reg fast_exponential(Emitter *e, const Op *op, Reg x) {
  return instruction(e, op, "ex2", ".approx", REGS(emit_binary(e, LLVMFMul, x, LLVMConstReal(e->f32, M_LOG2E))));
}

static Reg extreme(Lowering *l, const Op *op, const char *name, Regs x) {
  Emitter *e = l->e;
  bool propagates = tile_op_integer(op, ATTR_PROPAGATE_NAN);
  if (!propagates || tile_target_has(l->target, FEATURE_AMPERE_ALU))
    return instruction(e, op, name, propagates ? ".NaN" : "", x);
  Reg has_nan = LLVMBuildFCmp(e->builder, LLVMRealUNO, x.items[0], x.items[1], "");
  return emit_select(e, has_nan, LLVMConstReal(LLVMTypeOf(x.items[0]), NAN), instruction(e, op, name, "", x));
}

// On f32 or f64.
// clang-format off
static Reg widened(Lowering *l, const Op *op, Regs x) {
  Emitter *e = l->e;
  bool is_f32 = LLVMTypeOf(x.items[0]) == e->f32;
  bool is_fast = is_f32 && rounding_of(op) == ROUND_APPROX;
  switch (op->kind) {
  case OP_ADDF:  return rounded(e, op, "add", x);
  case OP_SUBF:  return rounded(e, op, "sub", x);
  case OP_MULF:  return rounded(e, op, "mul", x);
  case OP_FMA:   return rounded(e, op, "fma", x);
  case OP_DIVF:  return rounded(e, op, "div", x);
  case OP_SQRT:  return rounded(e, op, "sqrt", x);
  case OP_MAXF:  return extreme(l, op, "max", x);
  case OP_MINF:  return extreme(l, op, "min", x);
  case OP_CEIL:  return emit_intrinsic(e, "llvm.ceil", x);
  case OP_FLOOR: return emit_intrinsic(e, "llvm.floor", x);
  case OP_RSQRT: return is_f32 ? instruction(e, op, "rsqrt", ".approx", x) : library(e, "rsqrt", x);
  case OP_EXP2:  return is_f32 ? instruction(e, op, "ex2", ".approx", x) : library(e, "exp2", x);
  case OP_EXP:   return is_fast ? fast_exponential(e, op, x.items[0]) : library(e, "exp", x);
  case OP_TANH:  return is_fast ? instruction(e, op, "tanh", ".approx", x) : library(e, "tanh", x);
  case OP_REMF:  return library(e, "fmod", x);
  case OP_FPOWF:
  case OP_FPOWI: return raise_to_power(e, op, x);
  default:       return library(e, tile_op_name(op), x); // log, log2, atan2 and the trigonometric functions
  }
}
// clang-format on

// Turing has neither extremes of f16 nor any arithmetic of bf16.
static bool is_native(const Lowering *l, const Op *op, const Type *element) {
  if (element->kind > TYPE_BF16 || tile_target_has(l->target, FEATURE_AMPERE_ALU))
    return element->kind >= TYPE_F16;
  return element->kind == TYPE_F16 && op->kind != OP_MINF && op->kind != OP_MAXF;
}

// Of the two f32 around the exact result, the odd one rounds to bf16 as that would.
static Reg fma_to_odd(Emitter *e, const Op *op, Regs x) {
  Reg below = instruction(e, op, "fma", ".rm", x);
  Reg above = instruction(e, op, "fma", ".rp", x);
  return emit_select(e, emit_resize(e, emit_as_integer(e, below), e->i1, false), below, above);
}

Reg lower_float_element(Lowering *l, const Op *op, const Reg *x) {
  const Type *element = tile_operand(op, 0)->type->element;
  Reg result = is_native(l, op, element) ? native(l->e, op, x) : NULL;
  if (result)
    return result;
  Reg wide[MOST_OPERANDS] = {0};
  for (size_t i = 0; i < op->operands.count; i++)
    wide[i] = tile_type_is_float(tile_operand(op, i)->type->element) ? lower_widen_float(l, x[i], element) : x[i];
  if (op->kind == OP_CMPF)
    return compare(l->e, op, wide);
  bool rounds_twice = op->kind == OP_FMA && element->kind == TYPE_BF16 && rounding_of(op) == ROUND_NEAREST_EVEN;
  result = rounds_twice ? fma_to_odd(l->e, op, (Regs){wide, op->operands.count}) : native(l->e, op, wide);
  result = result ? result : widened(l, op, (Regs){wide, op->operands.count});
  return lower_narrow_float(l, result, element,
                            lower_rounding_suffix(rounding_of(op)) ? rounding_of(op) : ROUND_NEAREST_EVEN);
}

static bool is_half(const Type *element) {
  return element->kind == TYPE_F16 || element->kind == TYPE_BF16;
}

static Reg compute_pair(Lowering *l, const Op *op, size_t first) {
  Reg x[MOST_OPERANDS] = {0};
  for (size_t i = 0; i < op->operands.count; i++)
    x[i] = emit_vector(l->e, (Regs){lower_operand(l, op, i).items + first, 2});
  if (op->kind != OP_FTOF)
    return native(l->e, op, x);
  return LLVMBuildFPTrunc(l->e->builder, x[0],
                          LLVMVectorType(lower_element_type(l, tile_result(op, 0)->type->element), 2), "");
}

// The hardware computes two 16-bit floats at once, and rounds two f32 to them at once.
bool lower_in_pairs(Lowering *l, const Op *op) {
  const Type *from = tile_operand(op, 0)->type->element;
  bool is_arithmetic = op->kind == OP_ADDF || op->kind == OP_SUBF || op->kind == OP_MULF || op->kind == OP_FMA;
  bool has_pairs = is_arithmetic || (op->kind == OP_FTOF && from->kind == TYPE_F32);
  size_t count = lower_operand(l, op, 0).count;
  const Type *to = tile_result(op, 0)->type->element;
  if (!has_pairs || !is_half(to) || !is_native(l, op, to) || count < 2 || rounding_of(op) != ROUND_NEAREST_EVEN ||
      tile_op_integer(op, ATTR_FLUSH_TO_ZERO))
    return false;
  Regs results = emit_new_regs(l->e, count);
  for (size_t i = 0; i < count; i += 2) {
    Reg pair = compute_pair(l, op, i);
    results.items[i] = emit_element(l->e, pair, 0);
    results.items[i + 1] = emit_element(l->e, pair, 1);
  }
  lower_bind(l, tile_result(op, 0), results);
  return true;
}
