// A store is its callbacks: the folder and the Redis server are written against the interface that users get.
#pragma once

#include "Support/Api.h"
#include "Support/System.h"
#include "tile/Cache.h"

#include <limits.h>
#include <stdatomic.h>

enum { STORE_REASON_SIZE = 256 };

struct TileStore {
  TileStoreCallbacks callbacks;
  void *user_data;
  // Optional: puts the store's own words for its last failure in `reason`, or returns false if it has none.
  bool (*explain)(void *user_data, char reason[STORE_REASON_SIZE]);
  atomic_int reported_error; // so that a store that stays down is reported once
  char name[];
};

// False if the environment names no home.
bool tile_default_cache_folder(char folder[PATH_MAX]);

// As tile_store_open, for a store that goes with the arena.
TILE_CHECKED TileStatus tile_store_open_in(Arena *arena, const char *location, TileStoreOptions options,
                                           TileStore **store);

TILE_CHECKED TileStatus tile_open_disk_store(TileContext *context, const char *root, const TileStoreOptions *options,
                                             TileStore **store);
TILE_CHECKED TileStatus tile_open_redis_store(TileContext *context, const char *url, const TileStoreOptions *options,
                                              TileStore **store);
