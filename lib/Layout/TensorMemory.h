// How tcgen05 keeps matrices in tensor memory, which is 128 lanes by 512 columns of 32 bits. A warp reaches only the 32
// lanes that go with its place in its warpgroup, and each of its threads one of those.
//
// An accumulator's lane is the low seven bits of its row. The other bits of the index, packed, are its column.
//
// Scales lie four along K to a cell. Their lane is the low five bits of their row (or on the right, of their column),
// and each quarter of the lanes has a copy.
#pragma once

#include "Layout/Layout.h"

enum { TENSOR_LANES = 128, TENSOR_COLUMNS = 512, FEWEST_TENSOR_COLUMNS = 32, SCALES_PER_CELL = 4 };

// Each group of MMAs in flight has an mbarrier, and a place for its scales. One more word holds the memory's address.
enum { GROUPS_IN_FLIGHT = 4, TENSOR_BOOKKEEPING_BYTES = 8 * (GROUPS_IN_FLIGHT + 1) };

uint32_t tile_tensor_column(const Type *sums, uint32_t index);
// A thread's registers are consecutive columns of its lane. A second warpgroup takes the upper half of the columns.
const Layout *tile_layout_tensor_sums(Module *module, const Type *sums, int warps);

int64_t tile_scale_columns(const Type *scales, size_t side);
uint32_t tile_scale_column(const Type *scales, size_t side, uint32_t index);
const Layout *tile_layout_tensor_scales(Module *module, const Type *scales, size_t side, int warps);
