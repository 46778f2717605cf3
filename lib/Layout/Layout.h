// One algebra for every layout ("Linear Layouts", arXiv 2505.23819).
//
// A layout is a linear map over GF(2) onto the bits of an element's index (IR/IndexBits.h). For a tile in registers,
// thread t holds in register r the element `threads(t) ^ local(r)`. A 16x8 tile with
//
//   registers = [1, 64], lanes = [2, 4, 8, 16, 32], warps = [0]
//
// gives each lane two neighbours in one row and two more eight rows down, which is the accumulator of mma.sync. The
// zero column says that both warps hold the same elements.
//
// In registers, each thread column is zero or an index bit of its own, and the registers take the other bits in
// rising order. So equal distributions are one pointer, and a register's number is its element's index with the thread
// bits squeezed out. In shared memory, `local` is any bijection from element offsets, which allows swizzles.
#pragma once

#include "IR/IndexBits.h"

enum { LANE_BITS_OF_A_LINE = 3 }; // with 16 bytes to a lane
enum { WARP_SIZE = 1 << LANE_BITS, WARPGROUP_WARPS = 4 };

// NULL for a tile of one element, which has no layout.
const Layout *tile_layout_distribute(Module *module, const LinearMap *threads, int index_bits);
const Layout *tile_layout_shared(Module *module, const LinearMap *offsets);

// The layout of what is left when only the index bits in `kept` remain. Threads that differed in others replicate.
const Layout *tile_layout_project(Module *module, const Layout *layout, uint32_t kept);
// The same distribution, with the index sent through `map`, a permutation of its bits.
const Layout *tile_layout_reindex(Module *module, const Layout *layout, const LinearMap *map);

// Gives each thread the first `vector_bits` of `order`, and neighbouring lanes the next. Warps take the last, so that
// reductions and scans seldom cross them; or the warps of `like`, where that costs no coalescing.
const Layout *tile_layout_coalesce(Module *module, const LinearMap *order, int vector_bits, int warps,
                                   const Layout *like);

// These accept NULL.
uint32_t tile_layout_register_bits(const Layout *layout);
uint32_t tile_layout_register_count(const Layout *layout);
// The bits of the thread number that select among distinct elements.
uint32_t tile_layout_distinct_threads(const Layout *layout);

// How many of the first `limit` of `bits` are in a thread's registers.
int tile_layout_leading_registers(const Layout *layout, const LinearMap *bits, int limit);
LinearMap tile_layout_lanes(const Layout *layout);
LinearMap tile_layout_warps(const Layout *layout);
