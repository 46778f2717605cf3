// How the library uses a cache: make a key (Key.h), ask for the entry, and say how to build it if nobody has.
//
// Any thread may call these, each with an arena of its own context. The failures of stores are reported and counted,
// but never returned.
#pragma once

#include "Cache/Format.h"
#include "Cache/Key.h"

typedef struct CacheEntry CacheEntry;

typedef struct {
  TileCacheKey key;
  EntryKind kind;
  // Makes the members, in `arena` or elsewhere; they are copied. It may ask the cache for other keys. NULL only looks.
  TileStatus (*build)(void *data, Arena *arena, EntryContents *contents);
  void *data;
  // An entry under this key that proved useless, such as a cubin that the driver refused, or NULL. Its copies are
  // evicted, or passed over where they cannot be.
  const CacheEntry *refused;
} CacheRequest;

// Finds the entry, or builds and stores it. Of the threads and processes that ask at once, one builds and the others
// wait. The entry lives as long as `arena`, even if it is evicted; it is NULL after a miss with no `build`.
TILE_CHECKED TileStatus tile_cache_obtain(TileCache *cache, Arena *arena, const CacheRequest *request,
                                          CacheEntry **entry);

// Lends a terminated member, which is empty if the entry has none. Metadata and cubin, and a PTX entry's PTX, are at
// hand and cannot fail. Sources are read at the first request and then kept. If no store has that very source any
// longer, this fails, and the next tile_cache_obtain builds the entry anew.
TILE_CHECKED TileStatus tile_cache_member(TileCache *cache, TileContext *context, CacheEntry *entry, Member member,
                                          Bytes *bytes);

// For compiles and links, which only the builder can tell apart.
void tile_cache_count(TileCache *cache, TileCacheCounter counter);
