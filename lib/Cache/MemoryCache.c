#include "Cache/MemoryCache.h"

#include "Cache/Key.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_BUCKETS = 64 };

static bool copy_member(CacheEntry *entry, Member member, Bytes bytes) {
  if (!bytes.size)
    return true;
  char *copy = malloc(bytes.size + 1);
  if (!copy)
    return false;
  memcpy(copy, bytes.data, bytes.size);
  copy[bytes.size] = '\0';
  entry->contents.members[member] = (Bytes){copy, bytes.size};
  return true;
}

static void free_entry(CacheEntry *entry) {
  for (Member member = 0; member < MEMBER_COUNT; member++)
    free((void *)entry->contents.members[member].data);
  free(entry->joined_sources);
  free(entry);
}

CacheEntry *tile_entry_create(const TileCacheKey *key, const EntryHeader *header, const EntryContents *contents) {
  CacheEntry *entry = malloc(sizeof *entry);
  if (!entry)
    return NULL;
  *entry = (CacheEntry){*key, *header, .references = 1};
  for (Member member = 0; member < MEMBER_COUNT; member++) {
    if (!copy_member(entry, member, contents->members[member])) {
      free_entry(entry);
      return NULL;
    }
  }
  return entry;
}

void tile_entry_release(void *entry) {
  if (atomic_fetch_sub(&((CacheEntry *)entry)->references, 1) == 1)
    free_entry(entry);
}

static size_t footprint(const CacheEntry *entry) {
  size_t bytes = sizeof *entry;
  for (Member member = 0; member < MEMBER_COUNT; member++)
    bytes += entry->contents.members[member].size;
  return bytes;
}

// The link that points to the entry with this key, or else the end of its bucket. A key is already a hash.
static CacheEntry **link_to(const MemoryCache *memory, const TileCacheKey *key) {
  size_t bits = 0;
  memcpy(&bits, key->bytes, sizeof bits);
  CacheEntry **link = &memory->buckets[bits & (memory->bucket_count - 1)];
  while (*link && !keys_equal(&(*link)->key, key))
    link = &(*link)->next_in_bucket;
  return link;
}

static CacheEntry *look_up(const MemoryCache *memory, const TileCacheKey *key) {
  return memory->count ? *link_to(memory, key) : NULL;
}

static void leave_order(MemoryCache *memory, const CacheEntry *entry) {
  *(entry->newer ? &entry->newer->older : &memory->newest) = entry->older;
  *(entry->older ? &entry->older->newer : &memory->oldest) = entry->newer;
}

static void make_newest(MemoryCache *memory, CacheEntry *entry) {
  entry->newer = NULL;
  entry->older = memory->newest;
  *(memory->newest ? &memory->newest->newer : &memory->oldest) = entry;
  memory->newest = entry;
}

static void enter_bucket(MemoryCache *memory, CacheEntry *entry) {
  entry->next_in_bucket = NULL;
  *link_to(memory, &entry->key) = entry;
}

static void drop(MemoryCache *memory, CacheEntry *entry) {
  *link_to(memory, &entry->key) = entry->next_in_bucket;
  leave_order(memory, entry);
  memory->bytes -= footprint(entry);
  memory->count--;
  tile_entry_release(entry);
}

static void shrink_to(MemoryCache *memory, size_t bytes) {
  while (memory->bytes > bytes)
    drop(memory, memory->oldest);
}

static bool grow(MemoryCache *memory) {
  size_t count = memory->bucket_count ? 2 * memory->bucket_count : FIRST_BUCKETS;
  CacheEntry **buckets = calloc(count, sizeof *buckets);
  if (!buckets)
    return false;
  free(memory->buckets);
  memory->buckets = buckets;
  memory->bucket_count = count;
  for (CacheEntry *entry = memory->newest; entry; entry = entry->older)
    enter_bucket(memory, entry);
  return true;
}

CacheEntry *tile_memory_cache_find(MemoryCache *memory, const TileCacheKey *key) {
  CacheEntry *entry = look_up(memory, key);
  if (entry) {
    leave_order(memory, entry);
    make_newest(memory, entry);
  }
  return entry;
}

void tile_memory_cache_insert(MemoryCache *memory, CacheEntry *entry) {
  CacheEntry *old = look_up(memory, &entry->key);
  if (old)
    drop(memory, old);
  size_t bytes = footprint(entry);
  if (bytes > memory->limit || (memory->count == memory->bucket_count && !grow(memory)))
    return;
  shrink_to(memory, memory->limit - bytes);
  atomic_fetch_add(&entry->references, 1);
  enter_bucket(memory, entry);
  make_newest(memory, entry);
  memory->bytes += bytes;
  memory->count++;
}

void tile_memory_cache_remove(MemoryCache *memory, const CacheEntry *entry) {
  CacheEntry *found = look_up(memory, &entry->key);
  if (found && found == entry)
    drop(memory, found);
}

bool tile_memory_cache_add_member(MemoryCache *memory, CacheEntry *entry, Member member, Bytes bytes) {
  if (!copy_member(entry, member, bytes))
    return false;
  if (look_up(memory, &entry->key) == entry) {
    memory->bytes += bytes.size;
    shrink_to(memory, memory->limit);
  }
  return true;
}

void tile_memory_cache_clear(MemoryCache *memory) {
  shrink_to(memory, 0);
  free(memory->buckets);
  *memory = (MemoryCache){memory->limit};
}
