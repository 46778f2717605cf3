// The one estimate of registers and the one of shared memory. Both come from liveness: ops are numbered in order, each
// tile or buffer is live over an interval of those numbers, and a peak is the most that is live at one of them.
//
// Registers are counted in words over all threads, so that the estimate holds for any number of warps.
#pragma once

#include "Transforms/Pass.h"

// An op reads its operands at `start`, and its results exist from `end`. The ops of its regions lie between.
typedef struct {
  size_t start, end;
} Interval;

typedef struct {
  Map intervals; // by op
  size_t length;
} Timeline;

Timeline tile_number_ops(Arena *arena, const Op *entry);
Interval tile_interval_of(const Timeline *timeline, const Op *op);
// Of a buffer or a ring: until the last op that uses it, or that waits for an MMA that does.
Interval tile_lifetime_of(Arena *arena, const Timeline *timeline, const Op *allocation);

typedef struct {
  const Pass *pass;
  Timeline timeline;
  int64_t *sizes;             // in words, by value
  int64_t *registers, *bytes; // what is live at each number
  bool has_mmas;
} Resources;

Resources tile_estimate_resources(const Pass *pass);

// ---- Registers

// Addresses, loop state and the rows that reductions leave, for each thread. Measured: with fewer, ptxas spills.
enum { SPARE_REGISTERS = 32 };

// Zero for a scalar, for a tile that is computed wherever it is needed, and for a load that goes straight to a buffer.
int64_t tile_words_of(const Resources *resources, const Value *value);
int64_t tile_peak_words(const Resources *resources, const Op *op);
// The peak if the ops of the block ran at other times. `timeline` has one iteration's, and what starts past its length
// runs beside the next iteration. An asynchronous MMA ends where it is waited for.
int64_t tile_peak_words_if(const Resources *resources, const Block *block, const Timeline *timeline);

// What each thread of a block of that many warps starts with.
int tile_registers_at_entry(int64_t warps, int64_t occupancy);

// ---- Shared memory

enum { SMALLEST_SCRATCH = 2048 };

int64_t tile_shared_limit(const Pass *pass, int64_t occupancy);
// What one op may exchange elements through, in a block that has `shared_limit`.
int64_t tile_scratch_limit(const Pass *pass, int64_t shared_limit);

int64_t tile_peak_bytes(const Resources *resources, const Op *op);
// Counts a buffer that the scheduler adds, or with negative bytes one that it removes.
void tile_reserve_bytes(Resources *resources, Interval lifetime, int64_t bytes);
