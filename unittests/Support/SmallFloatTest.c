#include "Support/SmallFloat.h"

#include <fenv.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

typedef struct {
  FloatFormat format;
  uint64_t largest, sign; // patterns
  int padding_bits;
  double smallest_value, largest_value;
} Known;

static const Known known[] = {
    {FLOAT_E2M1, 0x7, 0x8, 0, 0.5, 6},
    {FLOAT_E4M3, 0x7e, 0x80, 0, 0x1p-9, 448},
    {FLOAT_E5M2, 0x7b, 0x80, 0, 0x1p-16, 57344},
    {FLOAT_E5M3, 0xfe, 0, 0, 0x1p-17, 114688},
    {FLOAT_F16, 0x7bff, 0x8000, 0, 0x1p-24, 65504},
    {FLOAT_BF16, 0x7f7f, 0x8000, 0, 0x1p-133, 0x1.fep127},
    {FLOAT_TF32, 0x7f7fe000, 0x80000000, 13, 0x1p-136, 0x1.ffcp127},
};

static const int host_modes[] = {[FLOAT_NEAREST_EVEN] = FE_TONEAREST,
                                 [FLOAT_TOWARD_ZERO] = FE_TOWARDZERO,
                                 [FLOAT_DOWNWARD] = FE_DOWNWARD,
                                 [FLOAT_UPWARD] = FE_UPWARD};

static uint64_t next_random(uint64_t *state) {
  *state ^= *state << 13;
  *state ^= *state >> 7;
  *state ^= *state << 17;
  return *state;
}

static void expect(const Known *type, double value, FloatRounding rounding, uint64_t bits) {
  assert_int_equal(tile_float_encode(type->format, value, rounding, false), bits);
  FloatRounding mirrored = rounding == FLOAT_UPWARD     ? FLOAT_DOWNWARD
                           : rounding == FLOAT_DOWNWARD ? FLOAT_UPWARD
                                                        : rounding;
  if (type->sign)
    assert_int_equal(tile_float_encode(type->format, -value, mirrored, false), bits | type->sign);
}

static void check_gap(const Known *type, uint64_t below, uint64_t above) {
  double low = tile_float_decode(type->format, below);
  double high = tile_float_decode(type->format, above);
  double tie = (low + high) / 2;
  assert_true(low < high);
  for (FloatRounding rounding = FLOAT_NEAREST_EVEN; rounding <= FLOAT_NEAREST_AWAY; rounding++) {
    bool is_nearest = rounding == FLOAT_NEAREST_EVEN || rounding == FLOAT_NEAREST_AWAY;
    uint64_t directed = rounding == FLOAT_UPWARD ? above : below;
    bool tie_rises = rounding == FLOAT_NEAREST_AWAY || (below >> type->padding_bits & 1);
    expect(type, low, rounding, below);
    expect(type, nextafter(low, high), rounding, directed);
    expect(type, nextafter(tie, low), rounding, directed);
    expect(type, tie, rounding, is_nearest && tie_rises ? above : directed);
    expect(type, nextafter(tie, high), rounding, is_nearest ? above : directed);
    expect(type, high, rounding, above);
  }
}

static void every_gap_rounds_rightly(void **state) {
  (void)state;
  for (const Known *type = known; type < known + sizeof known / sizeof *known; type++) {
    uint64_t step = (uint64_t)1 << type->padding_bits;
    assert_true(tile_float_decode(type->format, step) == type->smallest_value);
    assert_true(tile_float_decode(type->format, type->largest) == type->largest_value);
    for (uint64_t bits = 0; bits < type->largest; bits += step)
      check_gap(type, bits, bits + step);
    expect(type, 1e300, FLOAT_TOWARD_ZERO, type->largest);
    assert_int_equal(tile_float_encode(type->format, -INFINITY, FLOAT_NEAREST_EVEN, true), type->largest | type->sign);
    assert_int_equal(tile_float_encode(type->format, 1e300, FLOAT_UPWARD, true), type->largest);
  }
}

static void special_values(void **state) {
  (void)state;
  assert_int_equal(tile_float_encode(FLOAT_F16, 65519.9, FLOAT_NEAREST_EVEN, false), 0x7bff);
  assert_int_equal(tile_float_encode(FLOAT_F16, 65520, FLOAT_NEAREST_EVEN, false), 0x7c00);
  assert_int_equal(tile_float_encode(FLOAT_F16, -INFINITY, FLOAT_TOWARD_ZERO, false), 0xfc00);
  assert_int_equal(tile_float_encode(FLOAT_F16, -NAN, FLOAT_NEAREST_EVEN, true), 0x7fff);
  assert_int_equal(tile_float_encode(FLOAT_E4M3, 464, FLOAT_NEAREST_EVEN, false), 0x7e);
  assert_int_equal(tile_float_encode(FLOAT_E4M3, 465, FLOAT_NEAREST_EVEN, false), 0x7f);
  assert_int_equal(tile_float_encode(FLOAT_E2M1, -100, FLOAT_NEAREST_EVEN, false), 0xf);
  assert_true(isnan(tile_float_decode(FLOAT_E4M3, 0xff)) && isnan(tile_float_decode(FLOAT_E5M2, 0x7d)));
  assert_true(tile_float_decode(FLOAT_E5M2, 0xfc) == -INFINITY);
  assert_true(tile_float_decode(FLOAT_TF32, 0x3f801fff) == 1);
  assert_true(tile_float_flush(FLOAT_F32, 0x1p-126) == 0x1p-126);
  double flushed = tile_float_flush(FLOAT_F32, -0x1p-127);
  assert_true(flushed == 0 && signbit(flushed));
}

static void powers_of_two(void **state) {
  (void)state;
  for (int bits = 0; bits < 255; bits++) {
    double value = ldexp(1, bits - 127);
    assert_true(tile_float_decode(FLOAT_E8M0, (uint64_t)bits) == value);
    assert_int_equal(tile_float_encode(FLOAT_E8M0, value, FLOAT_UPWARD, false), bits);
    assert_int_equal(tile_float_encode(FLOAT_E8M0, value * 1.9, FLOAT_TOWARD_ZERO, false), bits);
    assert_int_equal(tile_float_encode(FLOAT_E8M0, value * 1.1, FLOAT_UPWARD, false), bits + 1);
  }
  assert_true(isnan(tile_float_decode(FLOAT_E8M0, 255)));
  assert_int_equal(tile_float_encode(FLOAT_E8M0, 0, FLOAT_UPWARD, false), 0);
}

static void expect_f32(uint64_t bits, float wanted) {
  uint32_t wanted_bits;
  memcpy(&wanted_bits, &wanted, sizeof wanted);
  assert_int_equal(bits, isnan(wanted) ? 0x7fffffff : wanted_bits);
}

// Volatile keeps the host's arithmetic inside its rounding mode.
static void agrees_with_the_host(void **state) {
  (void)state;
  uint64_t seed = 1;
  for (int i = 0; i < 100000; i++) {
    FloatRounding rounding = (FloatRounding)(i % 4);
    volatile float a = (float)tile_float_decode(FLOAT_F32, next_random(&seed));
    volatile float b = (float)tile_float_decode(FLOAT_F32, next_random(&seed));
    volatile float c = i % 3 ? (float)tile_float_decode(FLOAT_F32, next_random(&seed)) : -a * b;
    volatile int64_t whole = (int64_t)next_random(&seed) >> i % 48;
    fesetround(host_modes[rounding]);
    volatile float wanted[] = {a + b, a * b, a / b, sqrtf(a), fmaf(a, b, c), (float)whole};
    volatile double wide = (double)whole;
    fesetround(FE_TONEAREST);
    for (FloatOperation operation = FLOAT_ADD; operation <= FLOAT_FMA; operation++)
      expect_f32(tile_float_compute(FLOAT_F32, operation, rounding, a, b, c), wanted[operation]);
    expect_f32(tile_float_from_integer(FLOAT_F32, (uint64_t)whole, true, rounding), wanted[FLOAT_FMA + 1]);
    assert_true(tile_float_decode(FLOAT_F64, tile_float_from_integer(FLOAT_F64, (uint64_t)whole, true, rounding)) ==
                wide);
  }
}

static void rounds_only_once(void **state) {
  (void)state;
  // The product is a tie, and the addend is too small for a double to keep.
  expect_f32(tile_float_compute(FLOAT_F32, FLOAT_FMA, FLOAT_NEAREST_EVEN, 0x1.000002p0, 1.5, -0x1p-100), 0x1.800002p0F);
  expect_f32(tile_float_compute(FLOAT_F32, FLOAT_FMA, FLOAT_NEAREST_EVEN, 0x1.000002p0, 1.5, 0x1p-100), 0x1.800004p0F);
  expect_f32(tile_float_from_integer(FLOAT_F32, 0x8000008000000001, false, FLOAT_NEAREST_EVEN), 0x1.000002p63F);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_gap_rounds_rightly), cmocka_unit_test(special_values),
                                     cmocka_unit_test(powers_of_two), cmocka_unit_test(agrees_with_the_host),
                                     cmocka_unit_test(rounds_only_once)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
