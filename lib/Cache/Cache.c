// A request goes through memory, the installed store and the fallbacks, and only then builds.
//
// Two locks make a build happen once. Among threads, the first to miss in memory enters a claim on the key, and the
// others sleep until it ends. Among processes, that thread then takes the installed store's lock on the key, and looks
// again. Both are released by a scratch arena, and so also when memory runs out. Nothing that can longjmp, and no
// callback, runs under the mutex.
#include "Cache/Cache.h"

#include "Cache/MemoryCache.h"
#include "Cache/Store.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { COUNTER_COUNT = TILE_CACHE_REJECTS + 1, DEFAULT_MEMORY_LIMIT = 256 << 20 };

typedef struct Claim {
  struct Claim *next;
  TileCache *cache;
  TileCacheKey key;
  bool is_held;
} Claim;

struct TileCache {
  TileStore **stores; // the installed one, which may be NULL, then the fallbacks
  size_t store_count;
  _Atomic uint64_t counters[COUNTER_COUNT];
  pthread_mutex_t mutex; // guards the rest
  pthread_cond_t claim_ended;
  MemoryCache memory;
  Claim *claims;
};

TileStatus tile_cache_create(TileContext *context, size_t memory_limit, TileCache **cache) {
  *cache = malloc(sizeof **cache);
  if (!*cache)
    return tile_no_memory(context);
  **cache = (TileCache){.mutex = PTHREAD_MUTEX_INITIALIZER,
                        .claim_ended = PTHREAD_COND_INITIALIZER,
                        .memory = {memory_limit ? memory_limit : DEFAULT_MEMORY_LIMIT}};
  (*cache)->stores = calloc(++(*cache)->store_count, sizeof(TileStore *));
  if ((*cache)->stores)
    return TILE_OK;
  free(*cache);
  *cache = NULL;
  return tile_no_memory(context);
}

void tile_cache_destroy(TileCache *cache) {
  if (!cache)
    return;
  tile_memory_cache_clear(&cache->memory);
  pthread_cond_destroy(&cache->claim_ended);
  pthread_mutex_destroy(&cache->mutex);
  free(cache->stores);
  free(cache);
}

void tile_cache_set_store(TileCache *cache, TileStore *store) {
  cache->stores[0] = store;
}

TileStore *tile_cache_store(const TileCache *cache) {
  return cache->stores[0];
}

TileStatus tile_cache_add_fallback(TileContext *context, TileCache *cache, TileStore *store) {
  TileStore **stores = reallocarray(cache->stores, cache->store_count + 1, sizeof(TileStore *));
  if (!stores)
    return tile_no_memory(context);
  stores[cache->store_count++] = store;
  cache->stores = stores;
  return TILE_OK;
}

void tile_cache_clear_memory(TileCache *cache) {
  pthread_mutex_lock(&cache->mutex);
  tile_memory_cache_clear(&cache->memory);
  pthread_mutex_unlock(&cache->mutex);
}

uint64_t tile_cache_counter(const TileCache *cache, TileCacheCounter counter) {
  return (unsigned)counter < COUNTER_COUNT ? cache->counters[counter] : 0;
}

void tile_cache_count(TileCache *cache, TileCacheCounter counter) {
  atomic_fetch_add_explicit(&cache->counters[counter], 1, memory_order_relaxed);
}

// ---- Stores ----

// One key's business with the stores.
typedef struct {
  TileCache *cache;
  Arena *scratch;
  const TileCacheKey *key;
} Errand;

static bool is_writable(const TileStore *store) {
  return store && store->callbacks.write;
}

// A full disk needs the user. Other failures, such as those of a network filesystem, often pass by themselves.
static void report_failure(const Errand *errand, TileStore *store, const char *verb, int error) {
  tile_cache_count(errand->cache, TILE_CACHE_IO_ERRORS);
  if (atomic_exchange(&store->reported_error, error) == error)
    return;
  char buffer[STORE_REASON_SIZE];
  bool is_explained = store->explain && store->explain(store->user_data, buffer);
  tile_report(tile_arena_context(errand->scratch),
              error == ENOSPC || error == EDQUOT ? TILE_SEVERITY_ERROR : TILE_SEVERITY_WARNING, NO_LOCATION,
              "cannot %s the cache at '%s': %s", verb, store->name,
              is_explained ? buffer : strerror_r(error, buffer, sizeof buffer));
}

// Takes what one of the format's readers returned, and says whether it succeeded.
static bool check_read(const Errand *errand, TileStore *store, int error) {
  if (error == ENTRY_DAMAGED) {
    tile_cache_count(errand->cache, TILE_CACHE_REJECTS);
    error = store->callbacks.remove ? store->callbacks.remove(store->user_data, errand->key) : 0;
    if (error && error != ENOENT)
      report_failure(errand, store, "remove a bad entry from", error);
    return false;
  }
  if (error && error != ENOENT)
    report_failure(errand, store, "read", error);
  return !error;
}

// Writes to those of the first `count` stores that take entries.
static void save(const Errand *errand, size_t count, EntryKind kind, const EntryContents *contents) {
  Bytes bytes = {0};
  for (size_t i = 0; i < count; i++) {
    TileStore *store = errand->cache->stores[i];
    if (!is_writable(store))
      continue;
    if (!bytes.size)
      bytes = tile_encode_entry(errand->scratch, errand->key, kind, contents);
    int error = bytes.size ? store->callbacks.write(store->user_data, errand->key, bytes.data, bytes.size) : EFBIG;
    if (error) {
      report_failure(errand, store, "write to", error);
      continue;
    }
    tile_cache_count(errand->cache, TILE_CACHE_WRITES);
    store->reported_error = 0;
  }
}

static bool is_refused(const CacheRequest *request, const EntryContents *contents) {
  if (!request->refused)
    return false;
  for (int member = 0; member < tile_eager_members(request->kind); member++) {
    Bytes refused = request->refused->contents.members[member];
    Bytes found = contents->members[member];
    if (found.size != refused.size || (found.size && memcmp(found.data, refused.data, found.size) != 0))
      return false;
  }
  return true;
}

static bool load(const Errand *errand, size_t index, const CacheRequest *request, EntryHeader *header,
                 EntryContents *contents) {
  TileStore *store = errand->cache->stores[index];
  if (!store)
    return false;
  bool is_copied = index > 0 && is_writable(store) && is_writable(errand->cache->stores[0]);
  *contents = (EntryContents){0};
  int error = tile_read_entry_header(store, errand->key, header);
  if (!error && header->kind != request->kind)
    error = ENTRY_DAMAGED;
  if (!error)
    error = tile_read_members(errand->scratch, store, errand->key, header, 0,
                              is_copied ? MEMBER_COUNT : tile_eager_members(request->kind), contents);
  if (!error && is_refused(request, contents))
    error = ENTRY_DAMAGED;
  if (!check_read(errand, store, error))
    return false;
  tile_cache_count(errand->cache, TILE_CACHE_STORE_HITS);
  if (is_copied)
    save(errand, 1, request->kind, contents);
  return true;
}

typedef struct {
  TileStore *store;
  intptr_t token;
} StoreLock;

static void unlock_store(void *data) {
  const StoreLock *lock = data;
  lock->store->callbacks.unlock(lock->store->user_data, lock->token);
}

// Holds the lock until the errand ends. Without it we build all the same.
static bool lock_store(const Errand *errand) {
  StoreLock *lock = NEW(errand->scratch, StoreLock);
  lock->store = errand->cache->stores[0];
  if (!lock->store || !lock->store->callbacks.lock)
    return false;
  int error = lock->store->callbacks.lock(lock->store->user_data, errand->key, &lock->token);
  if (error)
    report_failure(errand, lock->store, "lock", error);
  else
    tile_arena_defer(errand->scratch, unlock_store, lock);
  return !error;
}

// ---- Requests ----

static bool is_claimed(const TileCache *cache, const TileCacheKey *key) {
  const Claim *claim = cache->claims;
  while (claim && !keys_equal(&claim->key, key))
    claim = claim->next;
  return claim;
}

static void end_claim(void *data) {
  Claim *claim = data;
  TileCache *cache = claim->cache;
  if (!claim->is_held)
    return;
  pthread_mutex_lock(&cache->mutex);
  Claim **link = &cache->claims;
  while (*link != claim)
    link = &(*link)->next;
  *link = claim->next;
  pthread_cond_broadcast(&cache->claim_ended);
  pthread_mutex_unlock(&cache->mutex);
}

// Gives a reference to the entry in memory. Failing that, it takes `claim`, if there is one.
static CacheEntry *find_or_claim(TileCache *cache, const CacheRequest *request, Claim *claim) {
  pthread_mutex_lock(&cache->mutex);
  while (claim && is_claimed(cache, &request->key))
    pthread_cond_wait(&cache->claim_ended, &cache->mutex);
  CacheEntry *entry = tile_memory_cache_find(&cache->memory, &request->key);
  if (entry && (entry->header.kind != request->kind || is_refused(request, &entry->contents))) {
    tile_memory_cache_remove(&cache->memory, entry);
    entry = NULL;
  }
  if (entry) {
    atomic_fetch_add(&entry->references, 1);
    tile_cache_count(cache, TILE_CACHE_MEMORY_HITS);
  } else if (claim) {
    *claim = (Claim){cache->claims, cache, request->key, true};
    cache->claims = claim;
  }
  pthread_mutex_unlock(&cache->mutex);
  return entry;
}

static TileStatus build(const Errand *errand, const CacheRequest *request, EntryContents *contents) {
  *contents = (EntryContents){0};
  TILE_TRY(request->build(request->data, errand->scratch, contents));
  Member missing = tile_missing_member(request->kind, contents);
  if (missing != MEMBER_COUNT)
    return tile_fail(tile_arena_context(errand->scratch), TILE_ERROR_INTERNAL, NO_LOCATION,
                     "cannot cache a %s entry without its %s", tile_entry_kind_name(request->kind),
                     tile_member_name(missing));
  save(errand, errand->cache->store_count, request->kind, contents);
  return TILE_OK;
}

static TileStatus load_or_build(const Errand *errand, const CacheRequest *request, CacheEntry **entry) {
  TileCache *cache = errand->cache;
  Claim *claim = NEW(errand->scratch, Claim);
  tile_arena_defer(errand->scratch, end_claim, claim);
  *entry = find_or_claim(cache, request, claim);
  if (*entry)
    return TILE_OK;
  EntryHeader header;
  EntryContents contents;
  bool is_found = false;
  for (size_t i = 0; i < cache->store_count && !is_found; i++)
    is_found = load(errand, i, request, &header, &contents);
  if (!is_found && !request->build)
    return TILE_OK;
  if (!is_found && !(lock_store(errand) && load(errand, 0, request, &header, &contents))) {
    header = (EntryHeader){request->kind};
    TILE_TRY(build(errand, request, &contents));
  }
  *entry = tile_entry_create(&request->key, &header, &contents);
  if (!*entry)
    return tile_no_memory(tile_arena_context(errand->scratch));
  pthread_mutex_lock(&cache->mutex);
  tile_memory_cache_insert(&cache->memory, *entry);
  pthread_mutex_unlock(&cache->mutex);
  return TILE_OK;
}

TileStatus tile_cache_obtain(TileCache *cache, Arena *arena, const CacheRequest *request, CacheEntry **entry) {
  TileStatus status = TILE_OK;
  *entry = find_or_claim(cache, request, NULL);
  if (!*entry) {
    Errand errand = {cache, tile_arena_create(tile_arena_context(arena)), &request->key};
    status = load_or_build(&errand, request, entry);
    tile_arena_destroy(errand.scratch);
  }
  if (*entry)
    tile_arena_defer(arena, tile_entry_release, *entry);
  return status;
}

// ---- Sources ----

// The entry in a store may by now be another writer's, whose source need not go with our binary.
static bool load_member(const Errand *errand, TileStore *store, const CacheEntry *entry, Member member,
                        EntryContents *contents) {
  EntryHeader header;
  return store && check_read(errand, store, tile_read_entry_header(store, errand->key, &header)) &&
         memcmp(header.frames[member].checksum, entry->header.frames[member].checksum, CHECKSUM_SIZE) == 0 &&
         check_read(errand, store,
                    tile_read_members(errand->scratch, store, errand->key, &header, member, member + 1, contents));
}

TileStatus tile_cache_member(TileCache *cache, TileContext *context, CacheEntry *entry, Member member, Bytes *bytes) {
  const Bytes *kept = &entry->contents.members[member];
  pthread_mutex_lock(&cache->mutex);
  *bytes = *kept;
  pthread_mutex_unlock(&cache->mutex);
  if (bytes->size || !entry->header.frames[member].size)
    return TILE_OK;

  Errand errand = {cache, tile_arena_create(context), &entry->key};
  EntryContents contents = {0};
  bool is_found = false;
  for (size_t i = 0; i < cache->store_count && !is_found; i++)
    is_found = load_member(&errand, cache->stores[i], entry, member, &contents);
  pthread_mutex_lock(&cache->mutex);
  bool fits =
      kept->size || !is_found || tile_memory_cache_add_member(&cache->memory, entry, member, contents.members[member]);
  *bytes = *kept;
  if (!bytes->size)
    tile_memory_cache_remove(&cache->memory, entry);
  pthread_mutex_unlock(&cache->mutex);
  tile_arena_destroy(errand.scratch);
  if (!fits)
    return tile_no_memory(context);
  if (!bytes->size)
    return tile_fail(context, TILE_ERROR_IO, NO_LOCATION, "the cache no longer holds this kernel's %s",
                     tile_member_name(member));
  return TILE_OK;
}
