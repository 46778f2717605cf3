// Floating-point arithmetic and conversions. An approximate instruction gives the nearest value to the true result.
#include "Sim/Decoder.h"
#include "Sim/Machine.h"

#include <math.h>
#include <string.h>

#define HALVES "f16 f16x2 bf16 bf16x2"
#define FLOATS "f32 f64 " HALVES
#define CONVERTIBLE "s32 u32 s64 u64 s16 u16 s8 u8 " FLOATS " tf32 e4m3x2 e5m2x2 e2m1x2"

typedef enum {
  ADD,
  SUBTRACT,
  MULTIPLY,
  MULTIPLY_ADD,
  DIVIDE,
  RECIPROCAL,
  ROOT,
  MINIMUM,
  MAXIMUM,
  ROUGH_DIVIDE,
  RECIPROCAL_ROOT,
  EXP2,
  LOG2,
  SINE,
  COSINE,
  TANH,
} Operation;

static float as_float(uint64_t bits) {
  float value;
  memcpy(&value, &(uint32_t){(uint32_t)bits}, sizeof value);
  return value;
}

static uint64_t bits_of(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return isnan(value) ? INT32_MAX : bits;
}

// The four instructions that most kernels spend their time in.
LANE_FUNCTION(add_f32) {
  return bits_of(as_float(a) + as_float(b));
}

LANE_FUNCTION(subtract_f32) {
  return bits_of(as_float(a) - as_float(b));
}

LANE_FUNCTION(multiply_f32) {
  return bits_of(as_float(a) * as_float(b));
}

LANE_FUNCTION(multiply_add_f32) {
  return bits_of(fmaf(as_float(a), as_float(b), as_float(c)));
}

static double input(const Instruction *instruction, uint64_t bits) {
  double value = tile_float_decode(instruction->type->format, bits);
  return instruction->flags & FLAG_FLUSH ? tile_float_flush(instruction->type->format, value) : value;
}

// Applies .ftz, .sat and .relu to a rounded result.
static uint64_t finish(uint32_t flags, FloatFormat format, uint64_t bits) {
  if (!(flags & (FLAG_FLUSH | FLAG_SATURATE | FLAG_RELU)))
    return bits;
  double value = tile_float_decode(format, bits);
  if (flags & FLAG_FLUSH)
    value = tile_float_flush(format, value);
  if (flags & FLAG_SATURATE)
    value = value > 0 ? fmin(value, 1) : 0;
  if ((flags & FLAG_RELU) && value <= 0)
    value = 0;
  return tile_float_encode(format, value, FLOAT_NEAREST_EVEN, false);
}

static double extreme(const Instruction *instruction, double a, double b) {
  if (isnan(a) || isnan(b))
    return instruction->flags & FLAG_NAN ? NAN : isnan(a) ? b : a;
  bool a_is_less = a < b || (a == b && signbit(a));
  return a_is_less == (instruction->variant == MINIMUM) ? a : b;
}

static double unrounded(const Instruction *instruction, double a, double b, double c) {
  switch (instruction->variant) {
  case ROUGH_DIVIDE:
    return a * tile_float_flush(FLOAT_F32, 1 / b);
  case RECIPROCAL_ROOT:
    return 1 / sqrt(a);
  case EXP2:
    return exp2(a);
  case LOG2:
    return log2(a);
  case SINE:
    return sin(a);
  case COSINE:
    return cos(a);
  case TANH:
    return tanh(a);
  default:
    a = extreme(instruction, a, b);
    return instruction->operand_count == 4 ? extreme(instruction, a, c) : a;
  }
}

static uint64_t rounded(const Instruction *instruction, double a, double b, double c) {
  FloatFormat format = instruction->type->format;
  FloatRounding rounding = instruction->rounding;
  switch (instruction->variant) {
  case ADD:
  case SUBTRACT:
    return tile_float_compute(format, FLOAT_ADD, rounding, a, instruction->variant == ADD ? b : -b, 0);
  case MULTIPLY:
    return tile_float_compute(format, FLOAT_MULTIPLY, rounding, a, b, 0);
  case MULTIPLY_ADD:
    return tile_float_compute(format, FLOAT_FMA, rounding, a, b, c);
  case DIVIDE:
    return tile_float_compute(format, FLOAT_DIVIDE, rounding, a, b, 0);
  case RECIPROCAL:
    return tile_float_compute(format, FLOAT_DIVIDE, rounding, 1, a, 0);
  case ROOT:
    return tile_float_compute(format, FLOAT_SQRT, rounding, a, 0, 0);
  default:
    return tile_float_encode(format, unrounded(instruction, a, b, c), rounding, false);
  }
}

LANE_FUNCTION(compute_elements) {
  const PtxType *type = instruction->type;
  uint64_t result = 0;
  for (int shift = 0; shift < type->bits * type->count; shift += type->bits) {
    double second = instruction->operand_count > 2 ? input(instruction, b >> shift) : 0;
    double third = instruction->operand_count > 3 ? input(instruction, c >> shift) : 0;
    uint64_t bits = rounded(instruction, input(instruction, a >> shift), second, third);
    result |= finish(instruction->flags, type->format, bits) << shift;
  }
  return result;
}

// As in add.f32.f16: every operand but the last has the narrow type.
LANE_FUNCTION(compute_mixed) {
  FloatFormat narrow = instruction->narrow_type->format;
  double second = instruction->variant == MULTIPLY_ADD ? tile_float_decode(narrow, b) : input(instruction, b);
  uint64_t bits = rounded(instruction, tile_float_decode(narrow, a), second, input(instruction, c));
  return finish(instruction->flags, FLOAT_F32, bits);
}

// rcp.approx.ftz.f64 and rsqrt.approx.ftz.f64 see and give only the upper word.
LANE_FUNCTION(compute_upper_word) {
  return compute_elements(instruction, a >> 32 << 32, 0, 0, 0) >> 32 << 32;
}

LANE_FUNCTION(change_sign) {
  const PtxType *type = instruction->type;
  uint64_t sign = (uint64_t)1 << (type->bits - 1);
  uint64_t result = 0;
  for (int shift = 0; shift < type->bits * type->count; shift += type->bits) {
    uint64_t bits = finish(instruction->flags, type->format, extend(type, a >> shift));
    result |= (instruction->variant ? bits ^ sign : bits & ~sign) << shift;
  }
  return result;
}

LANE_FUNCTION(copy_sign) {
  uint64_t sign = (uint64_t)1 << (instruction->type->bits - 1);
  return (a & sign) | (b & ~sign);
}

LANE_FUNCTION(classify) {
  double value = input(instruction, a);
  bool is_subnormal = isfinite(value) && tile_float_flush(instruction->type->format, value) != value;
  bool classes[] = {isfinite(value), isinf(value), !isnan(value), isnan(value), isfinite(value) && !is_subnormal,
                    is_subnormal};
  return classes[instruction->variant];
}

static bool take_rounding(Decoder *decoder, Instruction *instruction, const char *names) {
  int rounding = tile_sim_take_one(decoder, names);
  instruction->rounding = rounding < 0 ? FLOAT_NEAREST_EVEN : (FloatRounding)rounding;
  return rounding >= 0;
}

static bool decode_flush(Decoder *decoder, Instruction *instruction) {
  (void)instruction;
  tile_sim_take_flag(decoder, "ftz", FLAG_FLUSH);
  return true;
}

static bool decode_arithmetic(Decoder *decoder, Instruction *instruction) {
  static Compute *const fast[] = {add_f32, subtract_f32, multiply_f32, multiply_add_f32};
  take_rounding(decoder, instruction, "rn rz rm rp");
  tile_sim_take_flag(decoder, "ftz", FLAG_FLUSH);
  tile_sim_take_flag(decoder, "sat", FLAG_SATURATE);
  tile_sim_take_flag(decoder, "relu", FLAG_RELU);
  if (strcmp(instruction->type->name, "f32") != 0)
    return true;
  if (instruction->variant != MULTIPLY && (instruction->narrow_type = tile_sim_take_type(decoder, "f16 bf16")))
    instruction->compute = compute_mixed;
  else if (!instruction->flags && instruction->rounding == FLOAT_NEAREST_EVEN)
    instruction->compute = fast[instruction->variant];
  return true;
}

static bool decode_approximate(Decoder *decoder, Instruction *instruction) {
  tile_sim_take_flag(decoder, "ftz", FLAG_FLUSH);
  if (instruction->type->bits == 64 && instruction->flags)
    instruction->compute = compute_upper_word;
  return true;
}

static bool decode_rounded(Decoder *decoder, Instruction *instruction) {
  tile_sim_take_flag(decoder, "ftz", FLAG_FLUSH);
  return take_rounding(decoder, instruction, "rn rz rm rp");
}

static bool decode_extreme(Decoder *decoder, Instruction *instruction) {
  tile_sim_take_flag(decoder, "NaN", FLAG_NAN);
  return decode_flush(decoder, instruction);
}

static bool decode_classify(Decoder *decoder, Instruction *instruction) {
  return (instruction->variant = tile_sim_take_one(decoder, "finite infinite number notanumber normal subnormal")) >= 0;
}

LANE_FUNCTION(convert_integer) {
  const PtxType *to = instruction->result_type;
  a = extend(instruction->type, a);
  if (!(instruction->flags & FLAG_SATURATE))
    return extend(to, a);
  uint64_t most = low_mask(to->bits - (to->kind == SCALAR_SIGNED));
  if (instruction->type->kind == SCALAR_SIGNED && (int64_t)a < 0)
    return to->kind == SCALAR_SIGNED ? (uint64_t)larger((int64_t)a, (int64_t)~most) : 0;
  return a < most ? a : most;
}

LANE_FUNCTION(convert_from_integer) {
  FloatFormat format = instruction->result_type->format;
  bool is_signed = instruction->type->kind == SCALAR_SIGNED;
  return finish(instruction->flags, format,
                tile_float_from_integer(format, extend(instruction->type, a), is_signed, instruction->rounding));
}

// In a conversion, .ftz applies only to f32.
static double source_of_conversion(const Instruction *instruction, uint64_t bits) {
  FloatFormat format = instruction->type->format;
  double value = format == FLOAT_F32 ? input(instruction, bits) : tile_float_decode(format, bits);
  if (!(instruction->flags & FLAG_INTEGRAL))
    return value;
  static double (*const to_integer[])(double) = {nearbyint, trunc, floor, ceil};
  return to_integer[instruction->rounding](value);
}

LANE_FUNCTION(convert_to_integer) {
  const PtxType *to = instruction->result_type;
  double value = source_of_conversion(instruction, a);
  bool is_signed = to->kind == SCALAR_SIGNED;
  uint64_t most = low_mask(to->bits - is_signed);
  double limit = ldexp(1, to->bits - is_signed);
  if (isnan(value))
    return to->bits == 64 || instruction->type->bits == 64 ? extend(to, low_mask(to->bits - 1) + 1) : 0;
  if (value >= limit)
    return most;
  if (value < 0)
    return !is_signed ? 0 : value <= -limit ? ~most : (uint64_t)(int64_t)value;
  return (uint64_t)value;
}

static uint64_t convert_element(const Instruction *instruction, uint64_t bits) {
  FloatFormat format = instruction->result_type->format;
  bits = tile_float_encode(format, source_of_conversion(instruction, bits), instruction->rounding,
                           instruction->flags & FLAG_FINITE);
  return finish(format == FLOAT_F32 ? instruction->flags : instruction->flags & ~FLAG_FLUSH, format, bits);
}

LANE_FUNCTION(convert_float) {
  if (instruction->result_type->count == 1)
    return convert_element(instruction, a);
  bool is_packed = instruction->type->count == 2;
  return convert_element(instruction, is_packed ? a >> instruction->type->bits : a) << instruction->result_type->bits |
         convert_element(instruction, is_packed ? a : b);
}

static bool decode_convert(Decoder *decoder, Instruction *instruction) {
  const PtxType *to = instruction->result_type = instruction->type;
  const PtxType *from = instruction->type = tile_sim_take_type(decoder, CONVERTIBLE);
  if (!from || from->count > to->count)
    return false;
  if (take_rounding(decoder, instruction, "rni rzi rmi rpi"))
    instruction->flags |= FLAG_INTEGRAL;
  else
    take_rounding(decoder, instruction, "rn rz rm rp rna");
  tile_sim_take_flag(decoder, "ftz", FLAG_FLUSH);
  tile_sim_take_flag(decoder, "sat", FLAG_SATURATE);
  tile_sim_take_flag(decoder, "satfinite", FLAG_FINITE);
  tile_sim_take_flag(decoder, "relu", FLAG_RELU);
  if (from->kind == SCALAR_FLOAT)
    instruction->compute = to->kind == SCALAR_FLOAT ? convert_float : convert_to_integer;
  else
    instruction->compute = to->kind == SCALAR_FLOAT ? convert_from_integer : convert_integer;
  return tile_sim_match_operands(decoder, from->count < to->count ? "rvv" : "rv");
}

const Opcode tile_sim_float_opcodes[] = {
    {"add", decode_arithmetic, "rvv", FLOATS " f32x2", compute_elements, ADD},
    {"sub", decode_arithmetic, "rvv", FLOATS " f32x2", compute_elements, SUBTRACT},
    {"mul", decode_arithmetic, "rvv", FLOATS " f32x2", compute_elements, MULTIPLY},
    {"fma", decode_arithmetic, "rvvv", FLOATS " f32x2", compute_elements, MULTIPLY_ADD},
    {"mad", decode_arithmetic, "rvvv", "f32 f64", compute_elements, MULTIPLY_ADD},
    {"div", decode_rounded, "rvv", "f32 f64", compute_elements, DIVIDE},
    {"div.full", decode_flush, "rvv", "f32", compute_elements, DIVIDE},
    {"div.approx", decode_flush, "rvv", "f32", compute_elements, ROUGH_DIVIDE},
    {"rcp", decode_rounded, "rv", "f32 f64", compute_elements, RECIPROCAL},
    {"rcp.approx", decode_approximate, "rv", "f32 f64", compute_elements, RECIPROCAL},
    {"sqrt", decode_rounded, "rv", "f32 f64", compute_elements, ROOT},
    {"sqrt.approx", decode_flush, "rv", "f32", compute_elements, ROOT},
    {"rsqrt.approx", decode_approximate, "rv", "f32 f64", compute_elements, RECIPROCAL_ROOT},
    {"ex2.approx", decode_flush, "rv", "f32 " HALVES, compute_elements, EXP2},
    {"lg2.approx", decode_flush, "rv", "f32", compute_elements, LOG2},
    {"sin.approx", decode_flush, "rv", "f32", compute_elements, SINE},
    {"cos.approx", decode_flush, "rv", "f32", compute_elements, COSINE},
    {"tanh.approx", tile_sim_decode_plain, "rv", "f32 " HALVES, compute_elements, TANH},
    {"min", decode_extreme, "rvv?v", FLOATS, compute_elements, MINIMUM},
    {"max", decode_extreme, "rvv?v", FLOATS, compute_elements, MAXIMUM},
    {"abs", decode_flush, "rv", FLOATS, change_sign, false},
    {"neg", decode_flush, "rv", FLOATS, change_sign, true},
    {"copysign", tile_sim_decode_plain, "rvv", "f32 f64", copy_sign},
    {"testp", decode_classify, "rv", "f32 f64", classify},
    {"cvt", decode_convert, NULL, CONVERTIBLE},
    {0},
};
