// Floating-point formats as bit patterns, with exact conversions and correctly rounded arithmetic.
//
// A double holds every value of every format, so numbers are decoded to double, and rounded once when encoded.
#pragma once

#include <float.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
  FLOAT_E2M1, // no infinity and no NaN
  FLOAT_E4M3, // no infinity
  FLOAT_E5M2,
  FLOAT_E8M0, // powers of two: no sign, zero or infinity
  FLOAT_E5M3, // no sign or infinity
  FLOAT_F16,
  FLOAT_BF16,
  FLOAT_TF32, // an f32 whose low 13 bits are zero when encoded and ignored when decoded
  FLOAT_F32,
  FLOAT_F64,
} FloatFormat;

typedef enum { FLOAT_NEAREST_EVEN, FLOAT_TOWARD_ZERO, FLOAT_DOWNWARD, FLOAT_UPWARD, FLOAT_NEAREST_AWAY } FloatRounding;

// The host converts f32 itself, inline, since most elements are of that type. These two do the rest.
double tile_float_decode_fields(FloatFormat format, uint64_t bits);
uint64_t tile_float_encode_fields(FloatFormat format, double value, FloatRounding rounding, bool saturate);

typedef union {
  float number;
  uint32_t bits;
} HostFloat;

static inline double tile_float_decode(FloatFormat format, uint64_t bits) {
  return format == FLOAT_F32 ? (HostFloat){.bits = (uint32_t)bits}.number : tile_float_decode_fields(format, bits);
}

void tile_float_decode_all(FloatFormat format, const uint64_t *bits, double *numbers, int64_t count);

// Past the largest finite number, a value becomes what IEEE 754 says, with NaN standing in for a missing infinity.
// With `saturate`, and always in E2M1, it becomes the largest finite number of its sign; so does an infinity.
// A NaN becomes the pattern with every bit but the sign set, as on a GPU; in f64 it stays as it is.
// Formats without a sign encode the magnitude.
static inline uint64_t tile_float_encode(FloatFormat format, double value, FloatRounding rounding, bool saturate) {
  if (format == FLOAT_F32 && rounding == FLOAT_NEAREST_EVEN && __builtin_fabs(value) <= FLT_MAX)
    return (HostFloat){(float)value}.bits;
  return tile_float_encode_fields(format, value, rounding, saturate);
}

uint64_t tile_float_from_integer(FloatFormat format, uint64_t value, bool is_signed, FloatRounding rounding);

// Zero of the same sign if `value` is below the format's smallest normal number, else `value`.
double tile_float_flush(FloatFormat format, double value);

typedef enum { FLOAT_ADD, FLOAT_MULTIPLY, FLOAT_DIVIDE, FLOAT_SQRT, FLOAT_FMA } FloatOperation;

// The correctly rounded result for operands that are values of `format`. Operands that are not needed are ignored.
// FLOAT_NEAREST_AWAY is for conversions only.
uint64_t tile_float_compute(FloatFormat format, FloatOperation operation, FloatRounding rounding, double a, double b,
                            double c);
