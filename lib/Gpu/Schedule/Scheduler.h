// What the parts of the scheduler share. They only decide: each writes attributes, which docs/scheduling.md explains.
#pragma once

#include "Gpu/Schedule/Resources.h"
#include "Gpu/Schedule/StagedLoads.h"

typedef struct Producer Producer;

enum { FEWEST_GOOD_SLOTS = 3 };

typedef struct {
  Pass *pass;
  FactTable facts;
  Resources resources;
  Ops mmas;
  bool has_async_mma;
  bool is_narrow;     // all its MMAs are, so that memory is the limit
  Map mma_loops;      // the innermost loops that use tensor cores
  Producer *producer; // NULL if the consumers make all loads
  Map staged;         // the StagedLoad of each load and store that staging replaces
  int64_t room;       // the shared memory for buffers
  int64_t tight_room; // and what they may take to reach FEWEST_GOOD_SLOTS
  int registers;      // of each consumer
} Scheduler;

// Schedule.c
// How the op would be staged, if that would serve an MMA; else NULL.
StagedLoad *tile_stage_for_mma(const Scheduler *scheduler, Op *op, bool by_tma);
// The most slots that a load should get, if `most` would do without a hint.
int64_t tile_wanted_depth(const Scheduler *scheduler, const StagedLoad *staged, int64_t most);
void tile_mark_staged(Scheduler *scheduler, const StagedLoad *staged, Transport via, int64_t depth);

// FitBuffers.c
void tile_fit_buffers(Scheduler *scheduler);

// BulkReductions.c
// NULL if TMA can make this atomic access.
const char *tile_why_not_bulk_reduction(const Pass *pass, const FactTable *facts, const Op *op);
void tile_choose_bulk_reductions(Scheduler *scheduler);

// Partition.c
// NULL if a producer can repeat all that the op needs.
const char *tile_why_producer_cannot(Arena *arena, Op *op);
Producer *tile_propose_producer(Scheduler *scheduler);
// For the rings, if those of the innermost loops have `depth` slots, and for the buffers that stay.
int64_t tile_producer_bytes(const Producer *producer, int64_t depth);
int64_t tile_producer_warps(const Producer *producer, bool is_alone);
int tile_producer_registers(const Producer *producer, int64_t warps, bool is_short);
// Fills the room with slots. False if nothing would run ahead.
bool tile_deepen_rings(Scheduler *scheduler);
void tile_assign_producer(Scheduler *scheduler);

// Block.c
void tile_size_block(Scheduler *scheduler);

// Prefetch.c
void tile_schedule_consumer_loads(Scheduler *scheduler);

// Order.c
void tile_order_mmas(Scheduler *scheduler);
