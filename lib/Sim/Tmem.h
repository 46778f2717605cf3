// Tensor memory, and the order of the tcgen05 instructions that use it (9.7.18 of the PTX ISA).
//
// A CTA has 128 lanes by 512 columns of words. An address is a lane in its upper half and a column in its lower.
//
// Like the other asynchronous operations, these move their data when they are issued and leave a record. Each belongs
// to a queue: a warp's loads, a warp's stores, or a thread's MMAs and copies. A later access that conflicts with a
// record must be pipelined behind it, or be at the end of this chain, for which the clocks of Races.h carry the times:
//
//   tcgen05.st; tcgen05.wait::st; tcgen05.fence::before_thread_sync; barrier; tcgen05.fence::after_thread_sync
//   tcgen05.mma; tcgen05.commit; a wait for the mbarrier; tcgen05.fence::after_thread_sync
//
// For a warp's own loads and stores the wait is enough. A register that tcgen05.ld writes may be used before the wait,
// since the ISA promises to respect that dependence.
#pragma once

#include "Sim/Fragments.h"

enum { TMEM_LANES = 128, TMEM_COLUMNS = 512, QUARTER_LANES = 32, BAND_LANES = 16 };

// Every access covers whole bands of 16 lanes. These are masks of bands.
enum { BANDS = TMEM_LANES / BAND_LANES, ALL_BANDS = 0xff, EVEN_BANDS = 0x55 };

typedef enum { USE_LOAD, USE_STORE, USE_OPERAND, USE_ACCUMULATOR, USE_COPY, USE_DEALLOCATION } TmemUse;

typedef struct {
  const Instruction *instruction;
  Time time; // 0 if there is none
  uint16_t queue;
  uint16_t use;      // a TmemUse
  uint64_t pipeline; // equal for MMAs of the same accumulator, shape and kind
} TmemRecord;

// One column of a band.
typedef struct {
  TmemRecord write;
  VECTOR(TmemRecord) reads; // since the write, the latest of each queue
} TmemCell;

struct TmemAllocation {
  TmemAllocation *next;
  uint32_t first_column, column_count;
  uint32_t *words; // lane after lane
  TmemCell *cells; // band after band
  Warp *warp;
  const Instruction *instruction;
};

typedef struct {
  Warp *warp;
  Lanes lanes; // of the warp: all, or the one that issues an MMA or a copy
  TmemUse use;
  uint64_t pipeline;
} TmemAccessor;

// Some columns of all lanes.
typedef struct {
  uint32_t *words; // NULL after a fault
  uint32_t pitch;
} TmemView;

static inline uint32_t *lane_of(TmemView view, uint32_t lane) {
  return view.words + lane * view.pitch;
}

static inline uint32_t tmem_lane(uint32_t address) {
  return address >> 16;
}

static inline uint32_t tmem_column(uint32_t address) {
  return address & UINT16_MAX;
}

static inline uint32_t tmem_address(const Warp *warp, const Operand *operand, uint32_t lane) {
  return (uint32_t)tile_sim_address(warp, operand, SPACE_GENERIC, lane);
}

// TmemAllocation.c

// Checks that the columns are allocated and that the access to `bands` of them is in order.
TmemView tile_sim_access_tmem(const TmemAccessor *accessor, uint32_t bands, uint32_t column, uint32_t count);
// Reports a fault unless all 32 lanes run the instruction, with the same value of the operand.
bool tile_sim_require_uniform(Warp *warp, Lanes lanes, const Operand *operand);

// TmemOrder.c

// `column` counts from the allocation's first. False after a fault.
bool tile_sim_record_tmem(const TmemAccessor *accessor, const TmemAllocation *allocation, uint32_t bands,
                          uint32_t column, uint32_t count);
// For what the lane's MMAs and copies read from shared memory.
Accessor tile_sim_mma_accessor(Warp *warp, uint32_t lane);

// TmemMma.c

// Decodes a descriptor of shared memory. False after a fault.
bool tile_sim_describe_matrix(Warp *warp, uint32_t lane, uint64_t descriptor, SharedMatrix *matrix);
