// A store is its callbacks: the folder and the Redis server are written against the interface that users get.
#pragma once

#include "Support/Api.h"
#include "Support/System.h"
#include "tile/Cache.h"

#include <stdatomic.h>

struct TileStore {
  TileStoreCallbacks callbacks;
  void *user_data;
  atomic_int reported_error; // so that a store that stays down is reported once
  char name[];
};

TILE_CHECKED TileStatus tile_open_disk_store(TileContext *context, const char *root, const TileStoreOptions *options,
                                             TileStore **store);
TILE_CHECKED TileStatus tile_open_redis_store(TileContext *context, const char *url, const TileStoreOptions *options,
                                              TileStore **store);
