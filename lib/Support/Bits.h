// Small integer helpers.
#pragma once

#include <stdbool.h>
#include <stdint.h>

static inline bool is_power_of_two(uint64_t value) {
  return value && !(value & (value - 1));
}

static inline int log2_floor(uint64_t value) {
  return (63 - __builtin_clzll(value | 1)) & 63;
}

static inline int count_bits(uint64_t value) {
  return __builtin_popcountll(value);
}

static inline uint64_t low_mask(int bits) {
  return bits >= 64 ? UINT64_MAX : ((uint64_t)1 << (bits & 63)) - 1;
}

static inline int64_t sign_extend(uint64_t value, int bits) {
  uint64_t sign = (uint64_t)1 << ((bits - 1) & 63);
  return (int64_t)(((value & low_mask(bits)) ^ sign) - sign);
}

static inline int64_t smaller(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b) {
  return a > b ? a : b;
}

static inline int64_t round_up(int64_t value, int64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

// Packs the bits of `value` that `mask` selects into the low bits, in order.
static inline uint32_t gather_bits(uint32_t value, uint32_t mask) {
  uint32_t packed = 0;
  for (uint32_t bit = 1; mask; mask &= mask - 1, bit <<= 1)
    packed |= value & mask & -mask ? bit : 0;
  return packed;
}

// Spreads the low bits of `packed` over the places that `mask` selects.
static inline uint32_t scatter_bits(uint32_t packed, uint32_t mask) {
  uint32_t value = 0;
  for (; mask; mask &= mask - 1, packed >>= 1)
    value |= packed & 1 ? mask & -mask : 0;
  return value;
}
