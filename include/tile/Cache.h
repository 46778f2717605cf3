// Keeps compiled kernels in memory, on disk and on a server. A store that fails costs a compile, never a launch.
//
// Caches and stores belong to no context, and any number of threads may use one. The context that a function takes
// only receives its diagnostics.
#ifndef TILE_CACHE_H
#define TILE_CACHE_H

#include "tile/Codegen.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Names an entry by a hash of all that went into it.
typedef struct TileCacheKey {
  unsigned char bytes[32];
} TileCacheKey;

/// Holds entries beyond the life of a process. Whoever can write to a store can run code on its readers' GPUs.
typedef struct TileStore TileStore;

/// Zero selects each field's default.
typedef struct TileStoreOptions {
  size_t struct_size;  ///< sizeof(TileStoreOptions)
  uint64_t byte_limit; ///< A folder's bound: 2 GiB.
  uint32_t timeout_ms; ///< The longest wait for a server's answer (1 s), or for another process's compile (2 minutes).
  uint32_t retry_ms;   ///< How long a server that has failed is left alone: 5 s.
  int read_only;       ///< If not zero, nothing in the store is ever changed.
} TileStoreOptions;

/// Opens a folder, or a Redis server if `location` reads `redis://[[user:]password@]host[:port][/database]`. NULL is
/// the folder `tilecodegen` in $XDG_CACHE_HOME or ~/.cache. A relative folder with `:` or `@` in its name must begin
/// with `./`, or it is refused as a mistyped URL. `options` may be NULL. Nothing is touched until first use.
TILE_CHECKED TileStatus tile_store_open(TileContext *context, const char *location, const TileStoreOptions *options,
                                        TileStore **store);

/// A store of your own. An entry is opaque bytes, which the cache checks as it reads them. Each callback returns 0,
/// ENOENT if there is no such entry, or another errno value, and may be called by several threads at once.
typedef struct TileStoreCallbacks {
  size_t struct_size; ///< sizeof(TileStoreCallbacks)
  /// Gives the size of the whole entry, and fills `buffer` with as much of the range as the entry has.
  int (*read)(void *user_data, const TileCacheKey *key, uint64_t offset, void *buffer, size_t size,
              uint64_t *entry_size);
  /// Adds or replaces an entry. NULL makes the store read-only.
  int (*write)(void *user_data, const TileCacheKey *key, const void *bytes, size_t size);
  /// Drops an entry that has proved bad. May be NULL.
  int (*remove)(void *user_data, const TileCacheKey *key);
  /// Waits until no other process is building this entry, and gives a token for `unlock`. Both may be NULL. A thread
  /// may hold the locks of several keys.
  int (*lock)(void *user_data, const TileCacheKey *key, intptr_t *token);
  void (*unlock)(void *user_data, intptr_t token);
  /// Called by tile_store_destroy. May be NULL.
  void (*destroy)(void *user_data);
} TileStoreCallbacks;

/// Makes a store that diagnostics call `name`. The name and the callbacks are copied. On failure `destroy` is not run.
TILE_CHECKED TileStatus tile_store_create(TileContext *context, const char *name, const TileStoreCallbacks *callbacks,
                                          void *user_data, TileStore **store);

/// The folder, the URL without its credentials, or the name that was given.
const char *tile_store_name(const TileStore *store);

/// Frees a store that no cache uses any longer. Its entries stay. NULL is allowed.
void tile_store_destroy(TileStore *store);

/// Makes a cache, which looks in memory, then in its store, then in the stores behind that. It starts with no store,
/// and keeps at most `memory_limit` bytes in memory; zero means 256 MiB.
TILE_CHECKED TileStatus tile_cache_create(TileContext *context, size_t memory_limit, TileCache **cache);

/// Frees the cache, but not its stores. NULL is allowed.
void tile_cache_destroy(TileCache *cache);

/// Installs the store, which the cache borrows, or removes it if NULL. No other thread may be using the cache.
void tile_cache_set_store(TileCache *cache, TileStore *store);

/// The installed store, or NULL.
TileStore *tile_cache_store(const TileCache *cache);

/// Borrows a store and puts it behind all others. Unless it is read-only, it also receives new entries, and its hits
/// are copied into the installed store. No other thread may be using the cache.
TILE_CHECKED TileStatus tile_cache_add_fallback(TileContext *context, TileCache *cache, TileStore *store);

/// Forgets what is in memory. Kernels that are in use stay valid.
void tile_cache_clear_memory(TileCache *cache);

typedef enum TileCacheCounter {
  TILE_CACHE_MEMORY_HITS = 0,
  TILE_CACHE_STORE_HITS = 1,
  TILE_CACHE_COMPILES = 2,  ///< From Tile IR to PTX.
  TILE_CACHE_LINKS = 3,     ///< From PTX to a cubin.
  TILE_CACHE_WRITES = 4,    ///< Of one entry to one store.
  TILE_CACHE_IO_ERRORS = 5, ///< Calls that a store failed.
  TILE_CACHE_REJECTS = 6,   ///< Stored entries that were damaged, incomplete or refused by the driver.
} TileCacheCounter;

/// How often that has happened since the cache was made; zero for a counter that this version lacks.
uint64_t tile_cache_counter(const TileCache *cache, TileCacheCounter counter);

#ifdef __cplusplus
}
#endif
#endif
