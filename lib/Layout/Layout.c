#include "Layout/Layout.h"

const Layout *tile_layout_distribute(Module *module, const LinearMap *threads, int index_bits) {
  if (index_bits == 0)
    return NULL;
  Layout layout = {.threads = *threads};
  for (uint32_t rest = (uint32_t)low_mask(index_bits) & ~tile_linear_reach(threads); rest; rest &= rest - 1)
    tile_linear_push(&layout.local, rest & -rest);
  return tile_layout_intern(module, &layout);
}

const Layout *tile_layout_shared(Module *module, const LinearMap *offsets) {
  return tile_layout_intern(module, &(Layout){*offsets});
}

const Layout *tile_layout_project(Module *module, const Layout *layout, uint32_t kept) {
  if (!layout)
    return NULL;
  LinearMap threads = {0};
  for (int bit = 0; bit < layout->threads.count; bit++)
    tile_linear_push(&threads, gather_bits(layout->threads.columns[bit], kept));
  return tile_layout_distribute(module, &threads, count_bits(kept));
}

const Layout *tile_layout_reindex(Module *module, const Layout *layout, const LinearMap *map) {
  if (!layout)
    return NULL;
  if (layout->threads.count == 0) {
    LinearMap offsets = tile_linear_compose(&layout->local, map);
    return tile_layout_shared(module, &offsets);
  }
  LinearMap threads = tile_linear_compose(&layout->threads, map);
  return tile_layout_distribute(module, &threads, map->count);
}

static bool can_keep_warps(const LinearMap *order, int vector_bits, const LinearMap *warps) {
  uint32_t reach = tile_linear_reach(warps);
  uint32_t line = tile_linear_apply(order, (uint32_t)low_mask(vector_bits + LANE_BITS_OF_A_LINE));
  return count_bits(reach) == warps->count && !(reach & line);
}

// Adds the bits of `order` from `first` on that are `allowed` and not yet taken, until there are `count` threads.
static void take_bits(LinearMap *threads, int count, const LinearMap *order, int first, uint32_t allowed) {
  for (int next = first; next < order->count && threads->count < count; next++)
    if (order->columns[next] & allowed & ~tile_linear_reach(threads))
      tile_linear_push(threads, order->columns[next]);
}

const Layout *tile_layout_coalesce(Module *module, const LinearMap *order, int vector_bits, int warps,
                                   const Layout *like) {
  int warp_bits = log2_floor((uint64_t)warps);
  // Narrower vectors cost less than threads that repeat each other's work.
  vector_bits = (int)larger(0, smaller(vector_bits, order->count - LANE_BITS - warp_bits));
  LinearMap of_warps = like ? tile_layout_warps(like) : (LinearMap){0};
  LinearMap threads = {0};
  if (like && can_keep_warps(order, vector_bits, &of_warps)) {
    // Past one cache line, lanes stay lanes too. The more bits that both layouts hold in registers, the more freely
    // a conversion between them goes in rounds.
    LinearMap lanes = tile_layout_lanes(like);
    take_bits(&threads, LANE_BITS_OF_A_LINE, order, vector_bits, UINT32_MAX);
    take_bits(&threads, LANE_BITS, order, vector_bits, vector_bits ? tile_linear_reach(&lanes) : 0);
  } else {
    of_warps = (LinearMap){0};
    take_bits(&of_warps, warp_bits, order, (int)larger(order->count - warp_bits, LANE_BITS), UINT32_MAX);
  }
  take_bits(&threads, LANE_BITS, order, vector_bits, ~tile_linear_reach(&of_warps));
  threads.count = LANE_BITS;
  for (int bit = 0; bit < warp_bits; bit++)
    tile_linear_push(&threads, of_warps.columns[bit]);
  return tile_layout_distribute(module, &threads, order->count);
}

uint32_t tile_layout_register_bits(const Layout *layout) {
  return layout ? tile_linear_reach(&layout->local) : 0;
}

uint32_t tile_layout_register_count(const Layout *layout) {
  return layout ? 1U << layout->local.count : 1;
}

uint32_t tile_layout_distinct_threads(const Layout *layout) {
  return layout ? tile_linear_inputs_touching(&layout->threads, UINT32_MAX) : 0;
}

int tile_layout_leading_registers(const Layout *layout, const LinearMap *bits, int limit) {
  int count = 0;
  while (count < limit && bits->columns[count] & tile_layout_register_bits(layout))
    count++;
  return count;
}

static LinearMap some_threads(const Layout *layout, int first, int end) {
  LinearMap map = {0};
  for (int bit = first; bit < end; bit++)
    tile_linear_push(&map, layout->threads.columns[bit]);
  return map;
}

LinearMap tile_layout_lanes(const Layout *layout) {
  return some_threads(layout, 0, LANE_BITS);
}

LinearMap tile_layout_warps(const Layout *layout) {
  return some_threads(layout, LANE_BITS, layout->threads.count);
}
