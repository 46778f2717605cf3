// Staged loads: those that are copied into shared memory ahead of their use.
#pragma once

#include "Analysis/Access.h"
#include "Analysis/ControlFlow.h"
#include "Transforms/Pass.h"

// One load, and where its elements go in the buffer.
typedef struct {
  Op *load;
  const Type *type;
  const Layout *layout;
  int64_t offset;
} Part;

typedef struct {
  Value *tile;        // what the program has: a load's result, or a `cat` of several
  VECTOR(Part) parts; // in the program's order
  Op *store;          // the store_shared that hands it to an MMA, or NULL if threads compute on it first
  const Type *type;   // in shared memory: tf32 where the copy also rounds
  const Layout *layout;
} StagedLoad;

typedef VECTOR(StagedLoad *) StagedLoads;

static inline Op *tile_first_load(const StagedLoad *staged) {
  return staged->parts.items[0].load;
}

static inline Op *tile_last_load(const StagedLoad *staged) {
  return staged->parts.items[staged->parts.count - 1].load;
}

// How the op would be staged; NULL if it cannot be, or is a later part of an earlier load's tile. Only TMA can round.
StagedLoad *tile_stage_load(const Pass *pass, const FactTable *facts, Op *op, bool by_tma);
int64_t tile_staged_bytes(const StagedLoad *staged);
// The ops between which consumers hold the load's slot. False if control may leave between them.
bool tile_find_holders(Arena *arena, const StagedLoad *staged, Op **first, Op **last);
// The op before which a block is done with the first group of its loads and first needs the second, which may be empty.
// NULL if their uses overlap.
Op *tile_find_changeover(Arena *arena, StagedLoads first_group, StagedLoads second_group);

// These give NULL if the transport can make the load. TMA's limits on sizes and strides are tested at run time.
const char *tile_why_not_tma(const Pass *pass, const FactTable *facts, const StagedLoad *staged);
const char *tile_why_not_cp_async(const Pass *pass, const FactTable *facts, const StagedLoad *staged);

// Whether a tensor map can be built before `place`.
bool tile_tensor_is_defined_before(const Access *access, const Op *place);

// ---- Carrying it out

Value *tile_build_buffer(Builder *builder, const StagedLoad *staged, int64_t depth);
Value *tile_build_slot(Builder *builder, Value *buffer, Value *number);
// `whole` itself, if the load is the only part.
Value *tile_build_part(Builder *builder, const Part *part, Value *whole);

// Makes the tile's users read `slot`, and erases its loads. Their tokens are joined with `token`, which may be NULL.
void tile_redirect_staged(StagedLoad *staged, Value *slot, Value *token);
