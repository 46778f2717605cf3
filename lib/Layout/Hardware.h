// The layouts that tensor cores and TMA dictate. A matrix is the last two dimensions of its tile.
#pragma once

#include "Layout/Layout.h"

enum { MMA_ROWS = 16, MMA_COLUMNS = 8, MMA_DEPTH_BYTES = 32 };
enum { SWIZZLE_CHUNK_BYTES = 16, SWIZZLE_LINE_BYTES = 128, SWIZZLE_PERIOD_LINES = 8 };
enum { MOST_TMA_AXES = 5, DESCRIPTOR_BYTES = 128, BARRIER_BYTES = 8, CACHE_LINE_BYTES = 128 };

const Layout *tile_layout_warpgroup_result(Module *module, const Type *result, int warps);
// `by_rows` gives each warp whole rows where it can, so that the result can be the left operand of the next MMA.
const Layout *tile_layout_mma_result(Module *module, const Type *result, int warps, bool by_rows);
// How many neighbours along K a lane holds of an operand.
int tile_fragment_run(const Type *element);
// The left or right operand of either instruction, in registers.
const Layout *tile_layout_mma_operand(Module *module, const Type *operand, bool is_left, const Type *result,
                                      const Layout *result_layout);
// The first of four lanes holds the scales of their row or column. On the left, the second holds those eight rows down.
const Layout *tile_layout_mma_scales(Module *module, const Type *scales, bool is_left, const Type *result,
                                     const Layout *result_layout);

// Lines of up to 128 bytes along `inner_dim`, whose 16-byte chunks are XORed with the line's number. A wider matrix is
// several such panels.
const Layout *tile_layout_swizzled(Module *module, const Type *matrix, int inner_dim);
// The same, but neighbouring lines move pairs of chunks, so that 32 bytes from each of four lines share no bank.
// Neither TMA nor an asynchronous MMA knows this order.
const Layout *tile_layout_swizzled_by_pairs(Module *module, const Type *matrix, int inner_dim);

// A shared layout, read as TMA describes it.
typedef struct {
  LinearMap order;             // the index bit behind each bit of the offset, before swizzling; zero outside a part
  int line_bytes;              // the swizzle: 32, 64 or 128, or 16 for none
  int box_dims[MOST_TMA_AXES]; // the dimensions that one copy walks, innermost first
  int box_rank;
  int box_bits; // how many bits of `order` that covers
} SharedBox;

// False when no tensor map writes that layout.
bool tile_shared_box(const Type *type, const Layout *layout, SharedBox *box);
