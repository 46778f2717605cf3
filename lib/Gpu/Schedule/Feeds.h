// Feeds: loads that are fetched into shared memory ahead of their use.
#pragma once

#include "Analysis/Access.h"
#include "Analysis/ControlFlow.h"
#include "Transforms/Pass.h"

typedef struct {
  Op *load;
  Op *store;            // the store_shared that stages it for an MMA, or NULL if threads compute on it first
  const Type *type;     // in shared memory: tf32 where the copy also rounds
  const Layout *layout; // in shared memory
  int64_t stages;
  Value *buffer;
} Feed;

typedef VECTOR(Feed) Feeds;

bool tile_can_feed(const Op *op);
// A feed whose tile the threads then read from shared memory.
Feed tile_indirect_feed(const Pass *pass, const FactTable *facts, Op *load);

// Whether TMA can make the feed, rounding included.
typedef bool FitsCopyEngine(const Pass *pass, const FactTable *facts, const Feed *feed);

// Those whose tiles end up in an MMA, and vectors beside one. `fits_copy_engine` is NULL if there is no TMA.
Feeds tile_find_feeds(Pass *pass, const FactTable *facts, FitsCopyEngine *fits_copy_engine);

int64_t tile_feed_bytes(const Feed *feed);
// NULL if cp.async can make the feed.
const char *tile_why_not_async(const FactTable *facts, const Feed *feed);

// The planned shared memory, less scratch space and the buffers that these feeds will not replace.
int64_t tile_room_for_feeds(Pass *pass, Feeds feeds);
// At most `fitting` and `most`, and no more iterations ahead than a `latency` hint asks.
int64_t tile_feed_depth(const Pass *pass, const Feed *feed, int64_t fitting, int64_t most);

void tile_build_feed_buffer(Builder *builder, Feed *feed);
Value *tile_build_stage(Builder *builder, const Feed *feed, Value *stage);

// Makes the feed's users read `slot`, which the builder's place defines, and erases its load.
void tile_redirect_feed(Builder *builder, Feed *feed, Value *slot, Value *token);
