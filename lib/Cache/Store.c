#include "Cache/Store.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

TileStatus tile_store_create(TileContext *context, const char *name, const TileStoreCallbacks *callbacks,
                             void *user_data, TileStore **store) {
  *store = NULL;
  TileStoreCallbacks known;
  TILE_TRY(tile_read_options(context, "TileStoreCallbacks", callbacks, &known, sizeof known));
  if (!known.read || !known.lock != !known.unlock)
    return tile_error(context, NO_LOCATION,
                      "the store '%s' needs its struct_size, a read callback, and both or neither of lock and unlock",
                      name);
  size_t name_size = strlen(name) + 1;
  *store = calloc(1, sizeof **store + name_size);
  if (!*store)
    return tile_no_memory(context);
  if (!known.write)
    known = (TileStoreCallbacks){.read = known.read, .destroy = known.destroy};
  (*store)->callbacks = known;
  (*store)->user_data = user_data;
  memcpy((*store)->name, name, name_size);
  return TILE_OK;
}

// A path that is cut short here is still too long for the store, which says so.
bool tile_default_cache_folder(char folder[PATH_MAX]) {
  const char *caches = secure_getenv("XDG_CACHE_HOME");
  bool has_caches = caches && caches[0] == '/';
  const char *base = has_caches ? caches : secure_getenv("HOME");
  (void)snprintf(folder, PATH_MAX, "%s%s/tilecodegen", base ? base : "", has_caches ? "" : "/.cache");
  return base && *base;
}

static TileStatus open_default_store(TileContext *context, const TileStoreOptions *options, TileStore **store) {
  char root[PATH_MAX];
  if (!tile_default_cache_folder(root))
    return tile_fail(context, TILE_ERROR_NOT_FOUND, NO_LOCATION,
                     "the cache has no default folder, since neither XDG_CACHE_HOME nor HOME is set");
  return tile_open_disk_store(context, root, options, store);
}

// A URL with a slip in it may still hold a password, which must not become the name of a folder.
static bool looks_like_url(const char *location) {
  bool is_path = location[0] == '.' || (location[0] == '/' && location[1] != '/');
  return strstr(location, "://") ||
         (!is_path && (strpbrk(location, ":@") || strncasecmp(location, "redis//", strlen("redis//")) == 0));
}

TileStatus tile_store_open(TileContext *context, const char *location, const TileStoreOptions *options,
                           TileStore **store) {
  *store = NULL;
  TileStoreOptions known;
  TILE_TRY(tile_read_options(context, "TileStoreOptions", options, &known, sizeof known));
  if (!location)
    return open_default_store(context, &known, store);
  if (!looks_like_url(location))
    return tile_open_disk_store(context, location, &known, store);
  if (strncmp(location, "redis://", strlen("redis://")) == 0)
    return tile_open_redis_store(context, location, &known, store);
  return tile_fail(
      context, TILE_ERROR_UNSUPPORTED, NO_LOCATION,
      "expected a folder or a redis:// URL for the cache, found what looks like another URL; it is not shown, "
      "since it may hold a password. Begin a folder whose name has ':' or '@' with './'");
}

const char *tile_store_name(const TileStore *store) {
  return store->name;
}

void tile_store_destroy(TileStore *store) {
  if (store && store->callbacks.destroy)
    store->callbacks.destroy(store->user_data);
  free(store);
}

static void destroy_store(void *store) {
  tile_store_destroy(store);
}

TileStatus tile_store_open_in(Arena *arena, const char *location, TileStoreOptions options, TileStore **store) {
  options.struct_size = sizeof options;
  TILE_TRY(tile_store_open(tile_arena_context(arena), location, &options, store));
  tile_arena_defer(arena, destroy_store, *store);
  return TILE_OK;
}
