// Random layouts, and what every layout must satisfy.
#pragma once

#include "../Support/Property.h"
#include "Layout/Layout.h"

enum { MOST_INDEX_BITS = 12 };

static inline uint32_t thread_count(const Layout *layout) {
  return 1U << layout->threads.count;
}

static inline uint32_t element_at(const Layout *layout, uint32_t thread, uint32_t local) {
  return tile_linear_apply(&layout->threads, thread) ^ tile_linear_apply(&layout->local, local);
}

static inline const Type *matrix_type(Trial *trial, TypeKind element, int64_t batch, int64_t rows, int64_t columns) {
  const int64_t shape[] = {batch, rows, columns};
  return tile_type_tile(trial->module, tile_type_simple(trial->module, element), batch ? 3 : 2, shape + !batch);
}

static inline int random_power(Trial *trial, int least, int most) {
  return 1 << random_between(trial, log2_floor((uint64_t)least), log2_floor((uint64_t)most));
}

static inline const Layout *random_layout(Trial *trial, int index_bits, int warps) {
  LinearMap order = random_permutation(trial, index_bits);
  LinearMap threads = {0};
  for (int next = 0; threads.count < LANE_BITS + log2_floor((uint64_t)warps);)
    tile_linear_push(&threads, one_in(trial, 8) ? 0 : order.columns[next++]);
  return tile_layout_distribute(trial->module, &threads, index_bits);
}

// Every element is held equally often, and registers hold theirs in rising order.
static inline void assert_covers(Trial *trial, const Layout *layout, int index_bits, int warps) {
  assert_int_equal(thread_count(layout), warps * WARP_SIZE);
  uint32_t *holders = NEW_ARRAY(trial->module->arena, uint32_t, (size_t)1 << index_bits);
  for (uint32_t thread = 0; thread < thread_count(layout); thread++) {
    for (uint32_t local = 0; local < tile_layout_register_count(layout); local++) {
      uint32_t element = element_at(layout, thread, local);
      assert_int_equal(element >> index_bits, 0);
      assert_int_equal(gather_bits(element, tile_layout_register_bits(layout)), local);
      holders[element]++;
    }
  }
  uint32_t replicas = thread_count(layout) >> count_bits(tile_layout_distinct_threads(layout));
  for (uint32_t element = 0; element < 1U << index_bits; element++)
    assert_int_equal(holders[element], replicas);
}

static inline bool holds(const Layout *layout, uint32_t thread, uint32_t element) {
  return element_at(layout, thread, gather_bits(element, tile_layout_register_bits(layout))) == element;
}

// The offset of each element whose index has only bits of `bits`. Fails unless the buffer holds each of those once.
static inline const uint32_t *offsets_in(Trial *trial, const LinearMap *buffer, uint32_t bits) {
  assert_int_equal(buffer->count, count_bits(bits));
  uint32_t *offsets = NEW_ARRAY(trial->module->arena, uint32_t, (size_t)bits + 1);
  for (uint32_t offset = 1; offset < 1U << buffer->count; offset++) {
    uint32_t element = tile_linear_apply(buffer, offset);
    assert_true(element && !(element & ~bits) && !offsets[element]);
    offsets[element] = offset;
  }
  return offsets;
}
