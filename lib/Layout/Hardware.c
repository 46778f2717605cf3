#include "Layout/Hardware.h"

#include "IR/Mma.h"

enum { MOST_BOX_BITS = 8 };

// Bit `bit` of a coordinate, as an index bit; zero past the end of the dimension.
static uint32_t coordinate_bit(const Type *type, int dim, int bit) {
  return (int64_t)1 << bit < type->shape[dim] ? 1U << (tile_dim_shift(type, dim) + bit) : 0;
}

// Four lanes side by side along `across`, each with 2^run_bits neighbouring elements, by eight along `down`.
static LinearMap fragment_lanes(const Type *type, int across, int run_bits, int down) {
  LinearMap lanes = {0};
  for (int bit = 0; bit < 2; bit++)
    tile_linear_push(&lanes, coordinate_bit(type, across, run_bits + bit));
  for (int bit = 0; bit < 3; bit++)
    tile_linear_push(&lanes, coordinate_bit(type, down, bit));
  return lanes;
}

// Halves `*extent` and returns the index bit that tells the halves apart.
static uint32_t halve(const Type *type, int dim, int64_t *extent) {
  *extent /= 2;
  return coordinate_bit(type, dim, log2_floor((uint64_t)*extent));
}

const Layout *tile_layout_warpgroup_result(Module *module, const Type *result, int warps) {
  int rows = result->rank - 2;
  int columns = result->rank - 1;
  int64_t width = result->shape[columns];
  LinearMap threads = fragment_lanes(result, columns, 1, rows);
  for (int bit = 0; bit < log2_floor((uint64_t)warps); bit++) {
    uint32_t column = coordinate_bit(result, rows, log2_floor(MMA_ROWS) + bit);
    // A warpgroup's columns must start a panel of the right operand.
    if (!column && width >= SWIZZLE_LINE_BYTES)
      column = halve(result, columns, &width);
    tile_linear_push(&threads, column);
  }
  return tile_layout_distribute(module, &threads, tile_index_bits(result));
}

const Layout *tile_layout_mma_result(Module *module, const Type *result, int warps, bool by_rows) {
  int rows = result->rank - 2;
  int columns = result->rank - 1;
  int64_t batch = rows ? result->shape[0] : 1;
  int64_t height = result->shape[rows];
  int64_t width = result->shape[columns];
  LinearMap threads = fragment_lanes(result, columns, 1, rows);
  for (; warps > 1; warps /= 2) {
    uint32_t column = 0;
    if (batch > 1)
      column = halve(result, 0, &batch);
    else if (height > MMA_ROWS && (by_rows || height >= width))
      column = halve(result, rows, &height);
    else if (width > MMA_COLUMNS)
      column = halve(result, columns, &width);
    tile_linear_push(&threads, column);
  }
  return tile_layout_distribute(module, &threads, tile_index_bits(result));
}

int tile_fragment_run(const Type *element) {
  return (int)larger(1, 4 / tile_type_bytes(element));
}

// Each warp holds the rows, or the columns, that its part of the result needs.
static const Layout *with_warps_of_result(Module *module, LinearMap threads, const Type *operand, int depth,
                                          const Type *result, const Layout *result_layout) {
  LinearMap warps = tile_layout_warps(result_layout);
  for (int bit = 0; bit < warps.count; bit++) {
    int dim = tile_dim_of_bit(result, warps.columns[bit]);
    uint32_t coordinate = warps.columns[bit] >> tile_dim_shift(result, dim);
    tile_linear_push(&threads, dim == depth ? 0 : coordinate << tile_dim_shift(operand, dim));
  }
  return tile_layout_distribute(module, &threads, tile_index_bits(operand));
}

const Layout *tile_layout_mma_operand(Module *module, const Type *operand, bool is_left, const Type *result,
                                      const Layout *result_layout) {
  int depth = tile_depth_dim(operand, !is_left);
  LinearMap lanes = fragment_lanes(operand, depth, log2_floor((uint64_t)tile_fragment_run(operand->element)),
                                   tile_breadth_dim(operand, !is_left));
  return with_warps_of_result(module, lanes, operand, depth, result, result_layout);
}

const Layout *tile_layout_mma_scales(Module *module, const Type *scales, bool is_left, const Type *result,
                                     const Layout *result_layout) {
  int depth = tile_depth_dim(scales, !is_left);
  int breadth = tile_breadth_dim(scales, !is_left);
  LinearMap lanes = fragment_lanes(scales, depth, 0, breadth);
  lanes.columns[0] = is_left ? coordinate_bit(scales, breadth, log2_floor(MMA_ROWS / 2)) : 0;
  lanes.columns[1] = 0;
  return with_warps_of_result(module, lanes, scales, depth, result, result_layout);
}

// Bit i of a line's number flips bit i + turn of a chunk's, going round.
static LinearMap swizzle(const LinearMap *order, int element_bytes, int line_bytes, int turn) {
  int chunk = log2_floor((uint64_t)(SWIZZLE_CHUNK_BYTES / element_bytes));
  int line = log2_floor((uint64_t)(SWIZZLE_LINE_BYTES / element_bytes));
  LinearMap offsets = *order;
  int bits = log2_floor((uint64_t)larger(1, line_bytes / SWIZZLE_CHUNK_BYTES));
  for (int bit = 0; bit < bits && line + bit < order->count; bit++)
    offsets.columns[line + bit] ^= order->columns[chunk + (bit + turn) % bits];
  return offsets;
}

static const Layout *swizzled(Module *module, const Type *matrix, int inner_dim, int turn) {
  int element_bytes = tile_type_bytes(matrix->element);
  int line_bytes = (int)smaller(matrix->shape[inner_dim] * element_bytes, SWIZZLE_LINE_BYTES);
  LinearMap order = {0};
  tile_linear_push_missing(&order, (uint32_t)(line_bytes / element_bytes - 1) << tile_dim_shift(matrix, inner_dim));
  if (matrix->rank > 1)
    tile_linear_push_missing(&order, tile_dim_mask(matrix, matrix->rank - (inner_dim == matrix->rank - 1 ? 2 : 1)));
  tile_linear_push_missing(&order, (uint32_t)low_mask(tile_index_bits(matrix)));
  LinearMap offsets = swizzle(&order, element_bytes, line_bytes, turn);
  return tile_layout_shared(module, &offsets);
}

const Layout *tile_layout_swizzled(Module *module, const Type *matrix, int inner_dim) {
  return swizzled(module, matrix, inner_dim, 0);
}

const Layout *tile_layout_swizzled_by_pairs(Module *module, const Type *matrix, int inner_dim) {
  return swizzled(module, matrix, inner_dim, 1);
}

// Takes the next bits of the order while they count up from the start of one dimension, and returns their number.
static int extend_box(const Type *type, SharedBox *box) {
  int dim = tile_dim_of_bit(type, box->order.columns[box->box_bits]);
  int run = 0;
  while (run < MOST_BOX_BITS && coordinate_bit(type, dim, run) &&
         box->order.columns[box->box_bits + run] == coordinate_bit(type, dim, run))
    run++;
  if (run) {
    box->box_dims[box->box_rank++] = dim;
    box->box_bits += run;
  }
  return run;
}

static bool is_plain_vector(const Type *type, const Layout *layout) {
  for (int bit = 0; bit < layout->local.count; bit++)
    if (layout->local.columns[bit] != 1U << bit)
      return false;
  return tile_is_vector(type);
}

bool tile_shared_box(const Type *type, const Layout *layout, SharedBox *box) {
  *box = (SharedBox){.line_bytes = SWIZZLE_CHUNK_BYTES};
  for (int bit = 0; bit < layout->local.count; bit++) {
    uint32_t fresh = layout->local.columns[bit] & ~tile_linear_reach(&box->order);
    if (layout->local.columns[bit] && !is_power_of_two(fresh))
      return false;
    tile_linear_push(&box->order, fresh);
  }
  int element_bytes = tile_type_bytes(type->element);
  box->line_bytes = element_bytes << extend_box(type, box);
  while (box->box_rank < MOST_TMA_AXES && extend_box(type, box))
    continue;
  if (is_plain_vector(type, layout))
    box->line_bytes = (int)smaller(box->line_bytes, SWIZZLE_CHUNK_BYTES);
  if (box->line_bytes < SWIZZLE_CHUNK_BYTES || box->line_bytes > SWIZZLE_LINE_BYTES)
    return false;
  LinearMap expected = swizzle(&box->order, element_bytes, box->line_bytes, 0);
  for (int bit = 0; bit < expected.count; bit++)
    if (expected.columns[bit] != layout->local.columns[bit])
      return false;
  return true;
}
