#include "Support/SmallFloat.h"

#include "Support/Bits.h"

#include <fenv.h>
#include <math.h>
#include <string.h>

enum { DOUBLE_FRACTION = 52, DOUBLE_BIAS = 1023 };

// Without its sign and padding, a pattern is a "code". Codes are ordered as the magnitudes that they stand for, so
// rounding up is adding one, across exponents too.
typedef struct {
  int exponent_bits, fraction_bits, bias;
  uint32_t largest; // the code of the largest finite number
  bool is_signed, has_infinity;
  int padding_bits;
} Format;

static const Format formats[] = {
    [FLOAT_E2M1] = {2, 1, 1, 0x7, true, false},         [FLOAT_E4M3] = {4, 3, 7, 0x7e, true, false},
    [FLOAT_E5M2] = {5, 2, 15, 0x7b, true, true},        [FLOAT_E8M0] = {8, 0, 127, 0xfe, false, false},
    [FLOAT_E5M3] = {5, 3, 15, 0xfe, false, false},      [FLOAT_F16] = {5, 10, 15, 0x7bff, true, true},
    [FLOAT_BF16] = {8, 7, 127, 0x7f7f, true, true},     [FLOAT_TF32] = {8, 10, 127, 0x3fbff, true, true, 13},
    [FLOAT_F32] = {8, 23, 127, 0x7f7fffff, true, true}, [FLOAT_F64] = {.bias = DOUBLE_BIAS},
};

static double double_from_bits(uint64_t bits) {
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static uint64_t bits_of_double(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static double power_of_two(int exponent) {
  return double_from_bits((uint64_t)(exponent + DOUBLE_BIAS) << DOUBLE_FRACTION);
}

static inline double decode(FloatFormat format, uint64_t bits) {
  if (format == FLOAT_F64)
    return double_from_bits(bits);
  const Format *f = &formats[format];
  int code_bits = f->exponent_bits + f->fraction_bits;
  bits >>= f->padding_bits;
  uint64_t code = bits & low_mask(code_bits);
  int exponent = (int)(code >> f->fraction_bits);
  uint64_t significand = code & low_mask(f->fraction_bits);
  if (exponent || format == FLOAT_E8M0)
    significand |= (uint64_t)1 << f->fraction_bits;
  else
    exponent = 1;
  double magnitude = (double)significand * power_of_two(exponent - f->bias - f->fraction_bits);
  if (code > f->largest)
    magnitude = f->has_infinity && code == f->largest + 1 ? INFINITY : NAN;
  uint64_t sign = f->is_signed & ((bits & (low_mask(code_bits) + 1)) != 0); // a branch on it would be a guess
  return double_from_bits(bits_of_double(magnitude) | sign << 63);
}

// The usual formats get copies of the code in which their fields are constants.
double tile_float_decode_fields(FloatFormat format, uint64_t bits) {
  return format == FLOAT_F16    ? decode(FLOAT_F16, bits)
         : format == FLOAT_BF16 ? decode(FLOAT_BF16, bits)
                                : decode(format, bits);
}

void tile_float_decode_all(FloatFormat format, const uint64_t *bits, double *numbers, int64_t count) {
  for (int64_t i = 0; i < count; i++)
    numbers[i] = tile_float_decode(format, bits[i]);
}

static bool rounds_inward(FloatRounding rounding, bool negative) {
  return rounding == FLOAT_TOWARD_ZERO || rounding == (negative ? FLOAT_UPWARD : FLOAT_DOWNWARD);
}

static uint64_t shift_and_round(uint64_t significand, int shift, FloatRounding rounding, bool negative) {
  uint64_t kept = significand >> shift;
  uint64_t lost = significand & low_mask(shift);
  uint64_t half = (uint64_t)1 << (shift - 1);
  if (rounding == FLOAT_NEAREST_EVEN)
    return kept + (lost + (kept & 1) > half);
  if (rounding == FLOAT_NEAREST_AWAY)
    return kept + (lost >= half);
  return kept + (lost && !rounds_inward(rounding, negative));
}

// The code of a finite value, as if the exponent had no upper limit.
static inline uint64_t round_to_code(FloatFormat format, double value, FloatRounding rounding, bool negative) {
  const Format *f = &formats[format];
  uint64_t bits = bits_of_double(fabs(value));
  int stored_exponent = (int)(bits >> DOUBLE_FRACTION);
  uint64_t significand = (bits & low_mask(DOUBLE_FRACTION)) | (uint64_t)(stored_exponent != 0) << DOUBLE_FRACTION;
  int exponent = stored_exponent - DOUBLE_BIAS + f->bias;
  if (format == FLOAT_E8M0)
    return exponent < 0 ? 0 : (uint64_t)exponent + shift_and_round(significand, DOUBLE_FRACTION, rounding, false) - 1;
  int64_t shift = DOUBLE_FRACTION - f->fraction_bits + larger(1 - exponent, 0);
  // The leading one of a normal number adds the last unit to its exponent.
  return ((uint64_t)larger(exponent - 1, 0) << f->fraction_bits) +
         shift_and_round(significand, (int)smaller(shift, 63), rounding, negative);
}

static inline uint64_t encode(FloatFormat format, double value, FloatRounding rounding, bool saturate) {
  if (format == FLOAT_F64)
    return bits_of_double(saturate && isinf(value) ? copysign(DBL_MAX, value) : value);
  const Format *f = &formats[format];
  int code_bits = f->exponent_bits + f->fraction_bits;
  if (isnan(value))
    return low_mask(code_bits) << f->padding_bits;
  bool negative = f->is_signed && signbit(value);
  uint64_t code = isinf(value) ? UINT64_MAX : round_to_code(format, value, rounding, negative);
  if (code > f->largest) {
    bool stays_finite = saturate || format == FLOAT_E2M1 || (!isinf(value) && rounds_inward(rounding, negative));
    code = f->largest + !stays_finite;
  }
  return (code | (uint64_t)negative << code_bits) << f->padding_bits;
}

uint64_t tile_float_encode_fields(FloatFormat format, double value, FloatRounding rounding, bool saturate) {
  return format == FLOAT_F16 && rounding == FLOAT_NEAREST_EVEN ? encode(FLOAT_F16, value, FLOAT_NEAREST_EVEN, saturate)
                                                               : encode(format, value, rounding, saturate);
}

uint64_t tile_float_from_integer(FloatFormat format, uint64_t value, bool is_signed, FloatRounding rounding) {
  bool negative = is_signed && (int64_t)value < 0;
  uint64_t magnitude = negative ? -value : value;
  int excess = log2_floor(magnitude) - DOUBLE_FRACTION;
  if (excess <= 0)
    excess = 0;
  else if (format == FLOAT_F64)
    magnitude = shift_and_round(magnitude, excess, rounding, negative);
  else // A sticky last bit keeps the second rounding right.
    magnitude = magnitude >> excess | ((magnitude & low_mask(excess)) != 0);
  double rounded = (double)magnitude * power_of_two(excess);
  return tile_float_encode(format, negative ? -rounded : rounded, rounding, false);
}

double tile_float_flush(FloatFormat format, double value) {
  return fabs(value) < power_of_two(1 - formats[format].bias) ? copysign(0, value) : value;
}

static double compute(FloatOperation operation, double a, double b, double c) {
  switch (operation) {
  case FLOAT_ADD:
    return a + b;
  case FLOAT_MULTIPLY:
    return a * b;
  case FLOAT_DIVIDE:
    return a / b;
  case FLOAT_SQRT:
    return sqrt(a);
  default:
    return fma(a, b, c);
  }
}

static double compute_directed(FloatOperation operation, FloatRounding rounding, double a, double b, double c) {
  // Volatile accesses keep the arithmetic between the two changes of mode.
  volatile double operands[] = {a, b, c};
  int saved = fegetround();
  fesetround(rounding == FLOAT_TOWARD_ZERO ? FE_TOWARDZERO : rounding == FLOAT_DOWNWARD ? FE_DOWNWARD : FE_UPWARD);
  volatile double result = compute(operation, operands[0], operands[1], operands[2]);
  fesetround(saved);
  return result;
}

// Of the two doubles around an inexact sum, the odd one: it is never a tie or a value of a narrower format.
static double sum_rounded_to_odd(double a, double b) {
  double sum = a + b;
  double from_b = sum - a;
  double error = (a - (sum - from_b)) + (b - from_b);
  if (!isfinite(sum) || error == 0 || (bits_of_double(sum) & 1))
    return sum;
  return double_from_bits((error > 0) == (sum > 0) ? bits_of_double(sum) + 1 : bits_of_double(sum) - 1);
}

// Rounding twice in one direction is rounding once. So is rounding to nearest twice, for all but fma, because a double
// has more than twice the precision of the other formats; that also makes their products exact.
uint64_t tile_float_compute(FloatFormat format, FloatOperation operation, FloatRounding rounding, double a, double b,
                            double c) {
  double result;
  if (rounding != FLOAT_NEAREST_EVEN)
    result = compute_directed(operation, rounding, a, b, c);
  else if (operation == FLOAT_FMA && format != FLOAT_F64)
    result = sum_rounded_to_odd(a * b, c);
  else
    result = compute(operation, a, b, c);
  return tile_float_encode(format, result, rounding, false);
}
