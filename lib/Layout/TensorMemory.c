#include "Layout/TensorMemory.h"

#include "IR/Mma.h"

static uint32_t lane_bits(const Type *sums) {
  return (uint32_t)(TENSOR_LANES - 1) << tile_dim_shift(sums, sums->rank - 2);
}

uint32_t tile_tensor_column(const Type *sums, uint32_t index) {
  return gather_bits(index, ~lane_bits(sums));
}

const Layout *tile_layout_tensor_sums(Module *module, const Type *sums, int warps) {
  LinearMap threads = {0};
  uint32_t left = (uint32_t)low_mask(tile_index_bits(sums)) & ~lane_bits(sums);
  for (uint32_t lanes = lane_bits(sums); lanes; lanes &= lanes - 1)
    tile_linear_push(&threads, lanes & -lanes);
  if (warps > WARPGROUP_WARPS)
    tile_linear_push(&threads, 1U << log2_floor(left));
  return tile_layout_distribute(module, &threads, tile_index_bits(sums));
}

// Even a narrow MMA's scales start where those of 128 lines would.
static int64_t columns_of_one_depth(const Type *scales, size_t side) {
  return larger(scales->shape[tile_breadth_dim(scales, side)], TENSOR_LANES) / WARP_SIZE;
}

static int64_t cells_along_depth(const Type *scales, size_t side) {
  return larger(1, scales->shape[tile_depth_dim(scales, side)] / SCALES_PER_CELL);
}

int64_t tile_scale_columns(const Type *scales, size_t side) {
  return (scales->rank > 2 ? scales->shape[0] : 1) * cells_along_depth(scales, side) *
         columns_of_one_depth(scales, side);
}

uint32_t tile_scale_column(const Type *scales, size_t side, uint32_t index) {
  uint32_t depth = tile_dim_mask(scales, tile_depth_dim(scales, side));
  uint32_t breadth = tile_dim_mask(scales, tile_breadth_dim(scales, side));
  int64_t cell = gather_bits(index, ~(depth | breadth)) * cells_along_depth(scales, side) +
                 gather_bits(index, depth) / SCALES_PER_CELL;
  return (uint32_t)(cell * columns_of_one_depth(scales, side)) + gather_bits(index, breadth) / WARP_SIZE;
}

const Layout *tile_layout_tensor_scales(Module *module, const Type *scales, size_t side, int warps) {
  LinearMap threads = {0};
  for (int bit = 0; bit < LANE_BITS + log2_floor((uint64_t)warps); bit++)
    tile_linear_push(
        &threads, bit < LANE_BITS ? scatter_bits(1U << bit, tile_dim_mask(scales, tile_breadth_dim(scales, side))) : 0);
  return tile_layout_distribute(module, &threads, tile_index_bits(scales));
}
