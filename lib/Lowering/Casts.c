// Conversions. Each goes through f32 or f64 and rounds once. Where the target has no instruction for a format or a
// rounding mode, one routine computes the bits from the format's description.
#include "Lowering/Lowering.h"

#include <math.h>

typedef struct {
  int mantissa_bits, least_exponent; // of a normal number
  int64_t largest, nan;              // encodings, without the sign
  bool is_signed, saturates;
} Format;

static Format format_of(TypeKind kind) {
  static const Format formats[] = {
      [TYPE_F4E2M1FN] = {1, 0, 0x7, 0x7, true, true},
      [TYPE_F8E4M3FN] = {3, -6, 0x7e, 0x7e, true, true}, // the specification sends NaN to the largest number
      [TYPE_F8E5M2] = {2, -14, 0x7b, 0x7f, true, true},
      [TYPE_F8E8M0FNU] = {0, -127, 0xfe, 0xff, false, true},
      [TYPE_F8E5M3FNU] = {3, -14, 0xfe, 0xff, false, true},
      [TYPE_F16] = {10, -14, 0x7bff, 0x7fff, true},
      [TYPE_BF16] = {7, -126, 0x7f7f, 0x7fff, true},
      [TYPE_TF32] = {10, -126, 0x3fbff, 0x3ffff, true},
      [TYPE_F32] = {23, -126, 0x7f7fffff, 0x7fffffff, true},
  };
  return formats[kind];
}

enum { F32_MANTISSA = 23, F32_BIAS = 127, F64_MANTISSA = 52, F64_BIAS = 1023, TF32_UNUSED_BITS = 13 };

const char *lower_rounding_suffix(Rounding rounding) {
  static const char *const suffixes[] = {
      [ROUND_NEAREST_EVEN] = ".rn", [ROUND_ZERO] = ".rz", [ROUND_NEGATIVE_INF] = ".rm", [ROUND_POSITIVE_INF] = ".rp"};
  return rounding < COUNT_OF(suffixes) ? suffixes[rounding] : NULL;
}

static Reg is_nan(Emitter *e, Reg value) {
  return LLVMBuildFCmp(e->builder, LLVMRealUNO, value, value, "");
}

// The bits are laid into an f32's and scaled, which also takes care of subnormal numbers.
static Reg decode(Emitter *e, Reg encoded, TypeKind kind) {
  Format format = format_of(kind);
  int magnitude_bits = emit_width(encoded) - format.is_signed;
  Reg bits = emit_resize(e, encoded, e->i32, false);
  Reg magnitude = emit_with(e, LLVMAnd, bits, (int64_t)low_mask(magnitude_bits));
  Reg laid = emit_with(e, LLVMShl, magnitude, F32_MANTISSA - format.mantissa_bits);
  if (kind == TYPE_F8E8M0FNU) // its least number is a subnormal f32
    laid = emit_intrinsic(e, "llvm.umax", REGS(laid, emit_i32(e, 1 << (F32_MANTISSA - 1))));
  Reg value = emit_bitcast(e, laid, e->f32);
  if (kind != TYPE_F8E8M0FNU)
    value = emit_binary(e, LLVMFMul, value, LLVMConstReal(e->f32, ldexp(1, F32_BIAS - 1 + format.least_exponent)));
  value =
      emit_select(e, emit_compare_with(e, LLVMIntUGT, magnitude, format.largest), LLVMConstReal(e->f32, NAN), value);
  if (!format.is_signed)
    return value;
  Reg sign = emit_bitcast(e, emit_with(e, LLVMShl, bits, 31 - magnitude_bits), e->f32);
  return emit_intrinsic(e, "llvm.copysign", REGS(value, sign));
}

Reg lower_widen_float(Lowering *l, Reg value, const Type *element) {
  Emitter *e = l->e;
  if (element->kind >= TYPE_TF32)
    return value;
  if (element->kind == TYPE_F8E5M2) // the upper byte of an f16
    value = emit_bitcast(e, emit_with(e, LLVMShl, emit_resize(e, value, e->i16, false), 8), e->f16);
  else if (element->kind == TYPE_F8E4M3FN && tile_target_has(l->target, FEATURE_FP8))
    value = emit_bitcast(
        e,
        emit_resize(e,
                    emit_pure_ptx(e, e->i32, REGS(emit_resize(e, value, e->i16, false)), "cvt.rn.f16x2.e4m3x2 $0, $1;"),
                    e->i16, false),
        e->f16);
  else if (element->kind < TYPE_F16)
    return decode(e, value, element->kind);
  return LLVMBuildFPExt(e->builder, value, e->f32, "");
}

// `away` says whether a directed mode moves this number away from zero.
static Reg round_to_integer(Emitter *e, Reg magnitude, Rounding rounding, Reg away) {
  if (rounding == ROUND_NEAREST_EVEN || rounding == ROUND_NEAREST_AWAY)
    return emit_intrinsic(e, rounding == ROUND_NEAREST_EVEN ? "llvm.roundeven" : "llvm.round", REGS(magnitude));
  Reg up = emit_intrinsic(e, "llvm.ceil", REGS(magnitude));
  return emit_select(e, away, up, emit_intrinsic(e, "llvm.floor", REGS(magnitude)));
}

// The magnitude is scaled so that a unit in its last place is 1. Rounded, it is the encoding's low part.
static Reg encode_magnitude(Emitter *e, Reg magnitude, Format format, Rounding rounding, Reg away) {
  Reg finite = emit_intrinsic(e, "llvm.minimumnum", REGS(magnitude, LLVMConstReal(e->f64, ldexp(1, F32_BIAS + 2))));
  Reg exponent = emit_with(e, LLVMSub, emit_with(e, LLVMLShr, emit_as_integer(e, finite), F64_MANTISSA), F64_BIAS);
  exponent = emit_intrinsic(e, "llvm.smax", REGS(exponent, emit_i64(e, format.least_exponent)));
  Reg scale = emit_with(e, LLVMShl, emit_binary(e, LLVMSub, emit_i64(e, F64_BIAS + format.mantissa_bits), exponent),
                        F64_MANTISSA);
  Reg units = round_to_integer(e, emit_binary(e, LLVMFMul, finite, emit_bitcast(e, scale, e->f64)), rounding, away);
  Reg binades = emit_with(e, LLVMShl, emit_with(e, LLVMSub, exponent, format.least_exponent), format.mantissa_bits);
  Reg code = emit_add(e, binades, LLVMBuildFPToUI(e->builder, units, e->i64, ""));
  // A format of powers of two has no subnormal numbers to count.
  return format.mantissa_bits ? code : emit_intrinsic(e, "llvm.usub.sat", REGS(code, emit_i64(e, 1)));
}

static Reg encode(Lowering *l, Reg value, const Type *element, Format format, Rounding rounding) {
  Emitter *e = l->e;
  value = LLVMBuildFPCast(e->builder, value, e->f64, "");
  Reg magnitude = emit_intrinsic(e, "llvm.fabs", REGS(value));
  Reg negative =
      format.is_signed ? emit_compare_with(e, LLVMIntSLT, emit_as_integer(e, value), 0) : emit_integer(e->i1, 0);
  Reg away = emit_integer(e->i1, rounding != ROUND_ZERO);
  if (rounding == ROUND_NEGATIVE_INF || rounding == ROUND_POSITIVE_INF)
    away = emit_with(e, LLVMXor, negative, rounding == ROUND_POSITIVE_INF);
  Reg limit = emit_i64(e, format.largest);
  if (!format.saturates) {
    Reg is_infinite = LLVMBuildFCmp(e->builder, LLVMRealOEQ, magnitude, LLVMConstReal(e->f64, INFINITY), "");
    limit = emit_add(e, limit, emit_resize(e, emit_binary(e, LLVMOr, away, is_infinite), e->i64, false));
  }
  Reg code = emit_intrinsic(e, "llvm.umin", REGS(encode_magnitude(e, magnitude, format, rounding, away), limit));
  int unused = element->kind == TYPE_TF32 ? TF32_UNUSED_BITS : 0;
  code =
      emit_binary(e, LLVMOr, code,
                  emit_with(e, LLVMShl, emit_resize(e, negative, e->i64, false), tile_type_bits(element) - 1 - unused));
  code = emit_with(e, LLVMShl, emit_select(e, is_nan(e, value), emit_i64(e, format.nan), code), unused);
  code = emit_resize(e, code, LLVMIntTypeInContext(e->context, (unsigned)tile_type_bits(element)), false);
  return emit_bitcast(e, code, lower_element_type(l, element));
}

static Reg round_to_tf32(Lowering *l, Reg value) {
  Emitter *e = l->e;
  if (tile_target_has(l->target, FEATURE_TF32_ROUNDING))
    return emit_bitcast(e, emit_pure_ptx(e, e->i32, REGS(value), "cvt.rn.tf32.f32 $0, $1;"), e->f32);
  Reg bits = emit_as_integer(e, value);
  Reg is_odd = emit_with(e, LLVMAnd, emit_with(e, LLVMLShr, bits, TF32_UNUSED_BITS), 1);
  Reg rounded = emit_with(e, LLVMAdd, emit_add(e, bits, is_odd), (int64_t)low_mask(TF32_UNUSED_BITS - 1));
  rounded = emit_select(e, is_nan(e, value), emit_i32(e, INT32_MAX), rounded);
  return emit_bitcast(e, emit_with(e, LLVMAnd, rounded, -(1 << TF32_UNUSED_BITS)), e->f32);
}

Reg lower_round_to_fp8_pair(Emitter *e, Reg low, Reg high, TypeKind kind) {
  enum { LARGEST_E4M3 = 448 };
  Regs both = REGS(high, low);
  for (size_t i = 0; i < both.count && kind == TYPE_F8E4M3FN; i++)
    both.items[i] = emit_intrinsic(e, "llvm.minimumnum", REGS(both.items[i], LLVMConstReal(e->f32, LARGEST_E4M3)));
  return emit_pure_ptx(e, e->i16, both, "cvt.rn.satfinite.%sx2.f32 $0, $1, $2;",
                       kind == TYPE_F8E4M3FN ? "e4m3" : "e5m2");
}

Reg lower_narrow_float(Lowering *l, Reg value, const Type *element, Rounding rounding) {
  TypeKind kind = element->kind;
  bool from_f32 = LLVMTypeOf(value) == l->e->f32;
  bool is_exact = kind == TYPE_F64 || (kind == TYPE_F32 && from_f32);
  bool is_nearest = rounding == ROUND_NEAREST_EVEN;
  if (is_exact || (is_nearest && (kind == TYPE_F32 || kind == TYPE_F16 || (kind == TYPE_BF16 && from_f32))))
    return LLVMBuildFPCast(l->e->builder, value, lower_element_type(l, element), "");
  if (is_nearest && from_f32 && kind == TYPE_TF32)
    return round_to_tf32(l, value);
  if (is_nearest && from_f32 && tile_target_has(l->target, FEATURE_FP8) &&
      (kind == TYPE_F8E4M3FN || kind == TYPE_F8E5M2))
    return emit_resize(l->e, lower_round_to_fp8_pair(l->e, value, value, kind), l->e->i8, false);
  return encode(l, value, element, format_of(kind), rounding);
}

static Reg convert_integer(Emitter *e, Reg value, bool is_signed, LLVMTypeRef type, Rounding rounding) {
  if (rounding == ROUND_NEAREST_EVEN)
    return LLVMBuildCast(e->builder, is_signed ? LLVMSIToFP : LLVMUIToFP, value, type, "");
  return emit_pure_ptx(e, type, REGS(emit_resize(e, value, e->i64, is_signed)), "cvt%s.f%d.%c64 $0, $1;",
                       lower_rounding_suffix(rounding), type == e->f32 ? 32 : 64, is_signed ? 's' : 'u');
}

// An f32 that stands for the integer: exact, or cut short with its last bit set, so that it rounds like the integer.
static Reg integer_for_rounding(Emitter *e, Reg value, bool is_signed) {
  Reg cut = convert_integer(e, value, is_signed, e->f32, ROUND_ZERO);
  Reg back = LLVMBuildCast(e->builder, is_signed ? LLVMFPToSI : LLVMFPToUI, cut, LLVMTypeOf(value), "");
  Reg is_inexact = emit_resize(e, emit_compare(e, LLVMIntNE, back, value), e->i32, false);
  return emit_bitcast(e, emit_binary(e, LLVMOr, emit_as_integer(e, cut), is_inexact), e->f32);
}

static bool is_exact_in_f32(const Lowering *l, const Value *integers, bool is_signed) {
  const int64_t most = 2 << F32_MANTISSA;
  Facts facts = tile_facts(&l->facts, integers);
  return tile_type_bits(integers->type->element) <= 16 || (facts.low >= (is_signed ? -most : 0) && facts.high <= most);
}

static Reg integer_to_float(Lowering *l, const Op *op, Reg value, bool is_signed, Rounding rounding) {
  const Type *element = tile_result(op, 0)->type->element;
  if (element->kind >= TYPE_F32 && lower_rounding_suffix(rounding))
    return convert_integer(l->e, value, is_signed, lower_element_type(l, element), rounding);
  // An integer that f32 rounds is far past the range of f16, and of the narrower types but f8E8M0FNU.
  bool fits_f32 = is_exact_in_f32(l, tile_operand(op, 0), is_signed) ||
                  (element->kind <= TYPE_F16 && element->kind != TYPE_F8E8M0FNU);
  Reg wide = fits_f32 ? convert_integer(l->e, value, is_signed, l->e->f32, ROUND_NEAREST_EVEN)
                      : integer_for_rounding(l->e, value, is_signed);
  return lower_narrow_float(l, wide, element, rounding);
}

// PTX saturates to 32 or 64 bits, and LLVM's own conversion would make poison of padding.
static Reg float_to_integer(Emitter *e, Reg value, bool is_signed, bool saturates, LLVMTypeRef type) {
  int bits = (int)LLVMGetIntTypeWidth(type);
  // Out of range is undefined, and front ends count on a conversion to i1 being a test for zero.
  if (bits == 1 && !saturates)
    return LLVMBuildFCmp(e->builder, LLVMRealUNE, value, LLVMConstNull(LLVMTypeOf(value)), "");
  // Workaround LOST_SATURATION
  if (saturates && !is_signed)
    value = emit_pure_ptx(e, LLVMTypeOf(value), REGS(value, LLVMConstNull(LLVMTypeOf(value))), "max.f%d $0, $1, $2;",
                          emit_width(value));
  Reg wide = emit_pure_ptx(e, bits == 64 ? e->i64 : e->i32, REGS(value), "cvt.rzi.%c%d.f%d $0, $1;",
                           is_signed ? 's' : 'u', bits == 64 ? 64 : 32, emit_width(value));
  if (saturates && bits < 32)
    wide = is_signed ? emit_clamp(e, wide, -((int64_t)1 << (bits - 1)), (int64_t)low_mask(bits - 1))
                     : emit_intrinsic(e, "llvm.umin", REGS(wide, emit_i32(e, (int64_t)low_mask(bits))));
  if (saturates && is_signed)
    wide = emit_select(e, is_nan(e, value), emit_like(wide, 0), wide);
  return emit_resize(e, wide, type, false);
}

Reg lower_cast_element(Lowering *l, const Op *op, Reg x) {
  const Type *from = tile_operand(op, 0)->type->element;
  const Type *to = tile_result(op, 0)->type->element;
  bool is_signed = tile_op_integer(op, ATTR_SIGNED);
  Rounding rounding = (Rounding)tile_op_integer(op, ATTR_ROUNDING);
  switch (op->kind) {
  case OP_EXTI:
  case OP_TRUNCI:
    return emit_resize(l->e, x, lower_element_type(l, to), is_signed);
  case OP_FTOF:
    return lower_narrow_float(l, lower_widen_float(l, x, from), to, rounding);
  case OP_ITOF:
    return integer_to_float(l, op, x, is_signed, rounding);
  case OP_FTOI:
    return float_to_integer(l->e, lower_widen_float(l, x, from), is_signed, tile_op_integer(op, ATTR_SATURATING),
                            lower_element_type(l, to));
  default:
    return emit_bitcast(l->e, x, lower_element_type(l, to));
  }
}
