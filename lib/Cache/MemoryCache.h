// Entries in memory, and the bounded table that keeps the most recently used. The table's owner does the locking.
#pragma once

#include "Cache/Format.h"

#include <stdatomic.h>

// Shared by the table and by those to whom it was handed; the last of them frees it.
typedef struct CacheEntry {
  TileCacheKey key;
  EntryHeader header; // for an entry that was built here, only the kind
  // Terminated copies. One that is loaded later is set once, under the table's lock.
  EntryContents contents;
  _Atomic(char *) joined_sources; // from malloc; set once, by whoever first asks for both sources as one text
  atomic_size_t references;
  struct CacheEntry *next_in_bucket, *newer, *older;
} CacheEntry;

// Copies the members and gives one reference. NULL when out of memory.
CacheEntry *tile_entry_create(const TileCacheKey *key, const EntryHeader *header, const EntryContents *contents);
// Suits tile_arena_defer.
void tile_entry_release(void *entry);

// Start one as `MemoryCache memory = {limit}`.
typedef struct {
  size_t limit, bytes, count;
  CacheEntry **buckets;
  size_t bucket_count;
  CacheEntry *newest, *oldest;
} MemoryCache;

// Lends the entry, or gives NULL, and counts as a use.
CacheEntry *tile_memory_cache_find(MemoryCache *memory, const TileCacheKey *key);
// Replaces any entry with that key. An entry that cannot be kept is not.
void tile_memory_cache_insert(MemoryCache *memory, CacheEntry *entry);
// Does nothing if this very entry is not in the table.
void tile_memory_cache_remove(MemoryCache *memory, const CacheEntry *entry);
// Copies a member into an entry that lacks it, in the table or not. False when out of memory.
bool tile_memory_cache_add_member(MemoryCache *memory, CacheEntry *entry, Member member, Bytes bytes);
void tile_memory_cache_clear(MemoryCache *memory);
