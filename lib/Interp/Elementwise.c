#include "Interp/Elementwise.h"

#include "Support/Bits.h"

#include <math.h>

__extension__ typedef __int128 Wide;
__extension__ typedef unsigned __int128 UnsignedWide;

enum { MOST_OPERANDS = 3, E4M3_LARGEST = 0x7e };

// What the op says, read once for all its elements, and the current element of each operand.
typedef struct {
  const Op *op;
  const Type *from, *to;              // the elements of the first operand and of the result
  int bits;                           // of `from`
  FloatFormat from_format, to_format; // of those that are floats
  Rounding rounding;
  Overflow overflow;
  Comparison comparison;
  bool is_signed, flush_to_zero;
  uint64_t x[MOST_OPERANDS];
  const char *undefined;
} Scalar;

static FloatRounding float_rounding(Rounding rounding) {
  switch (rounding) {
  case ROUND_ZERO:
    return FLOAT_TOWARD_ZERO;
  case ROUND_NEGATIVE_INF:
    return FLOAT_DOWNWARD;
  case ROUND_POSITIVE_INF:
    return FLOAT_UPWARD;
  case ROUND_NEAREST_AWAY:
    return FLOAT_NEAREST_AWAY;
  default:
    return FLOAT_NEAREST_EVEN;
  }
}

// Floats

static inline double real(const Scalar *s, int operand) {
  double value = tile_float_decode(s->from_format, s->x[operand]);
  return s->flush_to_zero ? tile_float_flush(s->from_format, value) : value;
}

static inline uint64_t flush_result(const Scalar *s, uint64_t bits) {
  if (!s->flush_to_zero)
    return bits;
  FloatFormat format = s->to_format;
  return tile_float_encode(format, tile_float_flush(format, tile_float_decode(format, bits)), FLOAT_NEAREST_EVEN,
                           false);
}

static inline uint64_t nearest(const Scalar *s, double value) {
  return flush_result(s, tile_float_encode(s->to_format, value, FLOAT_NEAREST_EVEN, false));
}

static inline uint64_t arithmetic(const Scalar *s, FloatOperation operation, double b, double c) {
  FloatFormat format = s->to_format;
  return flush_result(s, tile_float_compute(format, operation, float_rounding(s->rounding), real(s, 0), b, c));
}

static uint64_t extremum(const Scalar *s, bool wants_larger) {
  double a = real(s, 0);
  double b = real(s, 1);
  if (isnan(a) || isnan(b))
    return nearest(s, tile_op_integer(s->op, ATTR_PROPAGATE_NAN) ? NAN : isnan(a) ? b : a);
  bool a_is_larger = (a > b) | ((a == b) & (signbit(b) != 0));
  return nearest(s, (double[]){b, a}[a_is_larger == wants_larger]);
}

static bool compare(Comparison comparison, bool less, bool equal) {
  switch (comparison) {
  case COMPARE_EQUAL:
    return equal;
  case COMPARE_NOT_EQUAL:
    return !equal;
  case COMPARE_LESS:
    return less;
  case COMPARE_LESS_EQUAL:
    return less || equal;
  case COMPARE_GREATER:
    return !less && !equal;
  default:
    return !less;
  }
}

static bool compare_floats(const Scalar *s) {
  double a = real(s, 0);
  double b = real(s, 1);
  return isunordered(a, b) ? !tile_op_integer(s->op, ATTR_ORDERED) : compare(s->comparison, a < b, a == b);
}

static uint64_t integer_power(const Scalar *s) {
  int64_t exponent = sign_extend(s->x[1], tile_type_bits(tile_operand(s->op, 1)->type->element));
  double magnitude = pow(fabs(real(s, 0)), (double)exponent);
  return nearest(s, exponent & 1 ? copysign(magnitude, real(s, 0)) : magnitude);
}

// The specification has types of 8 bits and fewer saturate, and gives e4m3 no NaN to convert to.
static uint64_t float_to_float(const Scalar *s) {
  double value = real(s, 0);
  if (s->to->kind == TYPE_F8E4M3FN && isnan(value))
    return E4M3_LARGEST;
  return tile_float_encode(s->to_format, value, float_rounding(s->rounding), tile_type_bits(s->to) <= 8);
}

// It saturates where ftof does. An integer that a double rounds is far past the range of those types.
static uint64_t integer_to_float(const Scalar *s, uint64_t value) {
  FloatFormat format = s->to_format;
  if (tile_type_bits(s->to) > 8)
    return tile_float_from_integer(format, value, s->is_signed, float_rounding(s->rounding));
  return tile_float_encode(format, s->is_signed ? (double)(int64_t)value : (double)value, float_rounding(s->rounding),
                           true);
}

static uint64_t float_to_integer(Scalar *s) {
  // Front ends count on a conversion to i1 being a test for zero.
  if (s->to->kind == TYPE_I1 && !tile_op_integer(s->op, ATTR_SATURATING))
    return real(s, 0) != 0;
  double value = trunc(real(s, 0));
  int value_bits = tile_type_bits(s->to) - s->is_signed;
  double limit = ldexp(1, value_bits);
  double lowest = s->is_signed ? -limit : 0;
  if (value >= lowest && value < limit)
    return s->is_signed ? (uint64_t)(int64_t)value : (uint64_t)value;
  if (!tile_op_integer(s->op, ATTR_SATURATING))
    s->undefined = "the number does not fit in the integer type";
  if (isnan(value))
    return 0;
  return value >= limit ? low_mask(value_bits) : (uint64_t)(int64_t)lowest;
}

// Integers

static Wide integer_as(const Scalar *s, int operand, bool is_signed) {
  return is_signed ? (Wide)sign_extend(s->x[operand], s->bits) : (Wide)s->x[operand];
}

static Wide integer(const Scalar *s, int operand) {
  return integer_as(s, operand, s->is_signed);
}

// The result of an op that may wrap, to 128 bits, which no wrapping of 64 can hide in.
static UnsignedWide unwrapped(const Scalar *s, bool is_signed) {
  UnsignedWide a = (UnsignedWide)integer_as(s, 0, is_signed);
  UnsignedWide b = (UnsignedWide)integer_as(s, 1, is_signed);
  switch (s->op->kind) {
  case OP_ADDI:
    return a + b;
  case OP_SUBI:
    return a - b;
  case OP_MULI:
    return a * b;
  case OP_NEGI:
    return -a;
  case OP_SHLI:
    return a << (s->x[1] < 64 ? s->x[1] : 64);
  default:
    return a;
  }
}

static uint64_t wrapping(Scalar *s) {
  int bits = tile_type_bits(s->to);
  uint64_t result = (uint64_t)unwrapped(s, false) & low_mask(bits);
  if ((s->overflow & OVERFLOW_NO_SIGNED_WRAP) && unwrapped(s, true) != (UnsignedWide)sign_extend(result, bits))
    s->undefined = "it wraps as a signed number, against its overflow flag";
  if ((s->overflow & OVERFLOW_NO_UNSIGNED_WRAP) && unwrapped(s, false) != result)
    s->undefined = "it wraps as an unsigned number, against its overflow flag";
  return result;
}

static uint64_t divide(Scalar *s) {
  Wide a = integer(s, 0);
  Wide b = integer(s, 1);
  if (b == 0) {
    s->undefined = "division by zero";
    return 0;
  }
  Wide quotient = a / b;
  Wide remainder = a % b;
  if (s->op->kind == OP_REMI)
    return (uint64_t)remainder;
  if (s->is_signed && quotient > (Wide)low_mask(s->bits - 1))
    s->undefined = "the smallest number divided by -1 overflows";
  bool is_negative = (a < 0) != (b < 0);
  if (remainder && s->rounding == ROUND_NEGATIVE_INF && is_negative)
    quotient--;
  if (remainder && s->rounding == ROUND_POSITIVE_INF && !is_negative)
    quotient++;
  return (uint64_t)quotient;
}

static uint64_t offset_pointer(Scalar *s) {
  int64_t offset = sign_extend(s->x[1], tile_type_bits(tile_operand(s->op, 1)->type->element));
  if (tile_type_bits(s->from->element) != 4)
    return s->x[0] + (uint64_t)offset * (uint64_t)tile_type_bytes(s->from->element);
  if (offset & 1)
    s->undefined = "a pointer cannot point to the second half of a byte";
  return s->x[0] + (uint64_t)(offset >> 1);
}

// One line of meaning for each op. Bits above the result's width are dropped afterwards.
// clang-format off
static inline __attribute__((always_inline)) uint64_t evaluate(Scalar *s) {
  switch (s->op->kind) {
  case OP_ABSF:   return s->x[0] & low_mask(s->bits - 1);
  case OP_NEGF:   return s->x[0] ^ ~low_mask(s->bits - 1);
  case OP_ADDF:   return arithmetic(s, FLOAT_ADD, real(s, 1), 0);
  case OP_SUBF:   return arithmetic(s, FLOAT_ADD, -real(s, 1), 0);
  case OP_MULF:   return arithmetic(s, FLOAT_MULTIPLY, real(s, 1), 0);
  case OP_DIVF:   return arithmetic(s, FLOAT_DIVIDE, real(s, 1), 0);
  case OP_FMA:    return arithmetic(s, FLOAT_FMA, real(s, 1), real(s, 2));
  case OP_SQRT:   return arithmetic(s, FLOAT_SQRT, 0, 0);
  case OP_MAXF:   return extremum(s, true);
  case OP_MINF:   return extremum(s, false);
  case OP_CMPF:   return compare_floats(s);
  case OP_CEIL:   return nearest(s, ceil(real(s, 0)));
  case OP_FLOOR:  return nearest(s, floor(real(s, 0)));
  case OP_REMF:   return nearest(s, fmod(real(s, 0), real(s, 1)));
  case OP_RSQRT:  return nearest(s, 1 / sqrt(real(s, 0)));
  case OP_EXP:    return nearest(s, exp(real(s, 0)));
  case OP_EXP2:   return nearest(s, exp2(real(s, 0)));
  case OP_LOG:    return nearest(s, log(real(s, 0)));
  case OP_LOG2:   return nearest(s, log2(real(s, 0)));
  case OP_SIN:    return nearest(s, sin(real(s, 0)));
  case OP_COS:    return nearest(s, cos(real(s, 0)));
  case OP_TAN:    return nearest(s, tan(real(s, 0)));
  case OP_SINH:   return nearest(s, sinh(real(s, 0)));
  case OP_COSH:   return nearest(s, cosh(real(s, 0)));
  case OP_TANH:   return nearest(s, tanh(real(s, 0)));
  case OP_ATAN2:  return nearest(s, atan2(real(s, 0), real(s, 1)));
  case OP_FPOWF:  return nearest(s, pow(real(s, 0), real(s, 1)));
  case OP_FPOWI:  return integer_power(s);

  case OP_ADDI: case OP_SUBI: case OP_MULI: case OP_NEGI: case OP_SHLI: case OP_TRUNCI:
                  return wrapping(s);
  case OP_DIVI: case OP_REMI:
                  return divide(s);
  case OP_ABSI:   return integer_as(s, 0, true) < 0 ? -s->x[0] : s->x[0];
  case OP_MULHII: return (uint64_t)((UnsignedWide)s->x[0] * s->x[1] >> s->bits);
  case OP_SHRI:   return (uint64_t)(integer(s, 0) >> (s->x[1] < 64 ? s->x[1] : 64));
  case OP_ANDI:   return s->x[0] & s->x[1];
  case OP_ORI:    return s->x[0] | s->x[1];
  case OP_XORI:   return s->x[0] ^ s->x[1];
  case OP_MAXI:   return integer(s, 0) > integer(s, 1) ? s->x[0] : s->x[1];
  case OP_MINI:   return integer(s, 0) < integer(s, 1) ? s->x[0] : s->x[1];
  case OP_CMPI:   return compare(s->comparison, integer(s, 0) < integer(s, 1), s->x[0] == s->x[1]);

  case OP_EXTI:   return (uint64_t)integer(s, 0);
  case OP_FTOF:   return float_to_float(s);
  case OP_FTOI:   return float_to_integer(s);
  case OP_ITOF:   return integer_to_float(s, (uint64_t)integer(s, 0));
  case OP_BITCAST: case OP_INT_TO_PTR: case OP_PTR_TO_INT: case OP_PTR_TO_PTR:
                  return s->x[0];
  case OP_OFFSET: return offset_pointer(s);
  case OP_SELECT: return s->x[0] ? s->x[1] : s->x[2];
  default:
    s->undefined = "the op is not elementwise";
    return 0;
  }
}
// clang-format on

static FloatFormat format_of(const Type *element) {
  return tile_type_is_float(element) ? tile_float_format(element) : FLOAT_F64;
}

const char *tile_evaluate_elements(const Op *op, const uint64_t *const *operands, uint64_t *results, size_t count) {
  const Type *from = tile_operand(op, 0)->type->element;
  Scalar scalar = {.op = op,
                   .from = from,
                   .to = tile_result(op, 0)->type->element,
                   .bits = tile_type_bits(from),
                   .from_format = from->kind == TYPE_TF32 ? FLOAT_F32 : format_of(from),
                   .to_format = format_of(tile_result(op, 0)->type->element),
                   .rounding = (Rounding)tile_op_integer(op, ATTR_ROUNDING),
                   .overflow = (Overflow)tile_op_integer(op, ATTR_OVERFLOW),
                   .comparison = (Comparison)tile_op_integer(op, ATTR_COMPARISON),
                   .is_signed = tile_op_integer(op, ATTR_SIGNED),
                   .flush_to_zero = tile_op_integer(op, ATTR_FLUSH_TO_ZERO)};
  uint64_t mask = low_mask(tile_type_bits(scalar.to));
  const uint64_t *columns[MOST_OPERANDS];
  for (size_t operand = 0; operand < MOST_OPERANDS; operand++)
    columns[operand] = operands[operand < op->operands.count ? operand : 0];
  for (size_t i = 0; i < count; i++) {
    for (size_t operand = 0; operand < MOST_OPERANDS; operand++)
      scalar.x[operand] = columns[operand][i];
    results[i] = evaluate(&scalar) & mask;
  }
  return scalar.undefined;
}

bool tile_evaluate_elementwise(const Op *op, const uint64_t *operand_bits, uint64_t *result_bits) {
  const uint64_t *operands[MOST_OPERANDS];
  for (size_t i = 0; i < MOST_OPERANDS; i++)
    operands[i] = i < op->operands.count ? &operand_bits[i] : operand_bits;
  return !tile_evaluate_elements(op, operands, result_bits, 1);
}
