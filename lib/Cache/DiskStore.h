// What tile-cache needs of a folder beyond the store's callbacks. The functions that return int give 0 or an errno.
#pragma once

#include "Support/Arena.h"
#include "tile/Cache.h"

typedef struct {
  TileCacheKey key;
  uint64_t size;
  int64_t used; // nanoseconds since 1970
} DiskEntry;

typedef struct {
  DiskEntry *items; // least recently used first
  size_t count;
  uint64_t bytes;
} DiskListing;

bool tile_is_disk_store(const TileStore *store);
uint64_t tile_disk_store_limit(const TileStore *store);

// The listing lives as long as `arena`.
int tile_disk_store_list(Arena *arena, const TileStore *store, DiskListing *listing);

// Evicts until at most `bytes` are left.
int tile_disk_store_prune(const TileStore *store, uint64_t bytes);
