// The algebra of layouts, against a count of which thread holds which element.
#include "Fixture.h"

enum { TRIALS = 500 };

static void distribute_covers_every_element(Trial *trial) {
  int bits = random_between(trial, 1, MOST_INDEX_BITS);
  int warps = random_power(trial, 1, 16);
  const Layout *layout = random_layout(trial, bits, warps);
  assert_covers(trial, layout, bits, warps);
  assert_ptr_equal(tile_layout_distribute(trial->module, &layout->threads, bits), layout);

  LinearMap of_lane = tile_layout_lanes(layout);
  LinearMap of_warp = tile_layout_warps(layout);
  for (uint32_t thread = 0; thread < thread_count(layout); thread++)
    assert_int_equal(tile_linear_apply(&of_lane, thread % WARP_SIZE) ^ tile_linear_apply(&of_warp, thread / WARP_SIZE),
                     element_at(layout, thread, 0));
}

static void one_element_has_no_layout(Trial *trial) {
  assert_null(random_layout(trial, 0, 4));
  assert_null(tile_layout_project(trial->module, random_layout(trial, 8, 4), 0));
  assert_int_equal(tile_layout_register_count(NULL), 1);
  assert_int_equal(tile_layout_distinct_threads(NULL), 0);
}

// So a broadcast moves nothing between threads.
static void project_leaves_each_thread_its_elements(Trial *trial) {
  int bits = random_between(trial, 1, MOST_INDEX_BITS);
  int warps = random_power(trial, 1, 16);
  uint32_t kept = (uint32_t)random_between(trial, 1, (1 << bits) - 1);
  const Layout *whole = random_layout(trial, bits, warps);
  const Layout *part = tile_layout_project(trial->module, whole, kept);
  assert_covers(trial, part, count_bits(kept), warps);
  assert_int_equal(part->local.count, count_bits(tile_layout_register_bits(whole) & kept));
  for (uint32_t thread = 0; thread < thread_count(whole); thread++)
    for (uint32_t local = 0; local < tile_layout_register_count(whole); local++)
      assert_true(holds(part, thread, gather_bits(element_at(whole, thread, local), kept)));
}

// So a permute moves nothing between threads.
static void reindex_leaves_each_thread_its_elements(Trial *trial) {
  int bits = random_between(trial, 1, MOST_INDEX_BITS);
  int warps = random_power(trial, 1, 16);
  LinearMap map = random_permutation(trial, bits);
  LinearMap inverse = tile_linear_invert(&map, bits);
  const Layout *before = random_layout(trial, bits, warps);
  const Layout *after = tile_layout_reindex(trial->module, before, &map);
  assert_covers(trial, after, bits, warps);
  assert_ptr_equal(tile_layout_reindex(trial->module, after, &inverse), before);
  for (uint32_t thread = 0; thread < thread_count(before); thread++)
    for (uint32_t local = 0; local < tile_layout_register_count(before); local++)
      assert_true(holds(after, thread, tile_linear_apply(&map, element_at(before, thread, local))));
}

static void reindex_leaves_shared_bytes_in_place(Trial *trial) {
  int bits = random_between(trial, 2, MOST_INDEX_BITS);
  LinearMap offsets = random_permutation(trial, bits);
  offsets.columns[bits - 1] ^= offsets.columns[0];
  LinearMap map = random_permutation(trial, bits);
  const Layout *after = tile_layout_reindex(trial->module, tile_layout_shared(trial->module, &offsets), &map);
  assert_int_equal(after->threads.count, 0);
  for (uint32_t offset = 0; offset < 1U << bits; offset++)
    assert_int_equal(element_at(after, 0, offset), tile_linear_apply(&map, tile_linear_apply(&offsets, offset)));
}

// The first `lanes` lanes of a warp hold neighbouring vectors.
static void assert_coalesced(const Layout *layout, const LinearMap *order, int vector_bits, uint32_t lanes) {
  assert_int_equal(tile_layout_leading_registers(layout, order, vector_bits), vector_bits);
  for (uint32_t place = 0; place < lanes << vector_bits && place < 1U << order->count; place++)
    assert_true(holds(layout, place >> vector_bits, tile_linear_apply(order, place)));
}

static void coalesce_gives_neighbours_to_neighbours(Trial *trial) {
  int bits = random_between(trial, 1, MOST_INDEX_BITS);
  int warps = random_power(trial, 1, 16);
  int wanted = random_between(trial, 0, 4);
  LinearMap order = random_permutation(trial, bits);
  const Layout *like = one_in(trial, 2) ? random_layout(trial, bits, warps) : NULL;
  const Layout *layout = tile_layout_coalesce(trial->module, &order, wanted, warps, like);
  assert_covers(trial, layout, bits, warps);
  // Threads repeat each other's work only when there are more of them than elements.
  assert_int_equal(tile_layout_register_count(layout), larger(1, (1 << bits) / warps / WARP_SIZE));
  assert_coalesced(layout, &order, (int)smaller(wanted, layout->local.count), like ? 8 : WARP_SIZE);
}

static void coalesce_keeps_warps_that_split_no_line(Trial *trial) {
  LinearMap order = tile_linear_identity(MOST_INDEX_BITS);
  int vector_bits = random_between(trial, 0, 3);
  int bit = random_between(trial, 0, MOST_INDEX_BITS - 2);
  LinearMap threads = {LANE_BITS + 1, {[LANE_BITS] = 1U << bit}};
  const Layout *like = tile_layout_distribute(trial->module, &threads, order.count);
  const Layout *layout = tile_layout_coalesce(trial->module, &order, vector_bits, 2, like);
  assert_int_equal(tile_layout_warps(layout).columns[0] == 1U << bit, bit >= vector_bits + 3);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      PROPERTY(distribute_covers_every_element, TRIALS),
      PROPERTY(one_element_has_no_layout, 1),
      PROPERTY(project_leaves_each_thread_its_elements, TRIALS),
      PROPERTY(reindex_leaves_each_thread_its_elements, TRIALS),
      PROPERTY(reindex_leaves_shared_bytes_in_place, TRIALS),
      PROPERTY(coalesce_gives_neighbours_to_neighbours, TRIALS),
      PROPERTY(coalesce_keeps_warps_that_split_no_line, TRIALS),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
