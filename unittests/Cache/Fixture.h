// What the cache's tests share. Kernel number N has members that depend only on N, so any mix-up shows.
#pragma once

#include "Cache/Cache.h"
#include "Cache/DiskStore.h"
#include "Cache/Store.h"
#include "Folders.h"
#include "Support/File.h"

#include <cmocka.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// One user of the library: a test's main thread, or another thread.
typedef struct {
  TileContext *context;
  Arena *arena;
  int errors, warnings;
  char last_message[1024];
} User;

static User user;
static const char *root; // of the test's store, inside `folder`; neither it nor its parent exists at first
static char folder[256];

static inline void note_diagnostic(const TileDiagnostic *diagnostic, void *data) {
  User *listener = data;
  listener->errors += diagnostic->severity == TILE_SEVERITY_ERROR;
  listener->warnings += diagnostic->severity == TILE_SEVERITY_WARNING;
  (void)snprintf(listener->last_message, sizeof listener->last_message, "%s", diagnostic->message);
}

static inline void destroy_cache(void *cache) {
  tile_cache_destroy(cache);
}

static inline void destroy_store(void *store) {
  tile_store_destroy(store);
}

static inline TileStore *open_store(const char *location, TileStoreOptions options) {
  TileStore *store = NULL;
  assert_int_equal(tile_store_open_in(user.arena, location, options, &store), TILE_OK);
  return store;
}

static inline TileCache *bounded_cache(TileStore *store, size_t memory_limit) {
  TileCache *cache = NULL;
  assert_int_equal(tile_cache_create(user.context, memory_limit, &cache), TILE_OK);
  tile_arena_defer(user.arena, destroy_cache, cache);
  tile_cache_set_store(cache, store);
  return cache;
}

// A cache with nothing in memory, as a new process has.
static inline TileCache *cache_at(const char *location) {
  return bounded_cache(open_store(location, (TileStoreOptions){0}), 0);
}

static inline TileCacheKey key_of(int number) {
  KeyBuilder builder;
  tile_key_begin(&builder, "test");
  tile_key_add_integer(&builder, number);
  return tile_key_finish(&builder);
}

static inline const char *entry_file(const char *store_root, int number) {
  TileCacheKey key = key_of(number);
  KeyText text = tile_key_text(&key);
  return tile_format(user.arena, "%s/v1/%.2s/%s", store_root, text.digits, text.digits);
}

// Bytes that do not compress, so that sizes on disk are known.
static inline Bytes noise(Arena *arena, int seed, Member member, size_t size) {
  char *bytes = tile_allocate(arena, size, 1);
  tile_hash((Bytes){(const char *)(int[]){seed, (int)member}, 2 * sizeof(int)}, bytes, size);
  return (Bytes){bytes, size};
}

// Zeroed but for its number, it makes a kernel entry with every member.
typedef struct {
  int number;
  EntryKind kind;
  int variant;                // another writer's members under the same key
  size_t member_size;         // 40 if zero
  unsigned omitted;           // a bit for each member
  void (*during_build)(void); // may be NULL
  const CacheEntry *refused;
  TileCache *cache;
} Recipe;

static inline Bytes member_of(Arena *arena, const Recipe *recipe, Member member) {
  size_t size = recipe->member_size ? recipe->member_size : 40;
  return noise(arena, recipe->number + 1000000 * recipe->variant, member, recipe->omitted >> member & 1 ? 0 : size);
}

static inline TileStatus follow_recipe(void *data, Arena *arena, EntryContents *contents) {
  const Recipe *recipe = data;
  tile_cache_count(recipe->cache, TILE_CACHE_COMPILES);
  if (recipe->during_build)
    recipe->during_build();
  for (Member member = 0; member < MEMBER_COUNT; member++)
    contents->members[member] = member_of(arena, recipe, member);
  return TILE_OK;
}

static inline CacheEntry *obtain_as(const User *who, TileCache *cache, Recipe recipe) {
  recipe.cache = cache;
  CacheRequest request = {key_of(recipe.number), recipe.kind, follow_recipe, &recipe, recipe.refused};
  CacheEntry *entry = NULL;
  return tile_cache_obtain(cache, who->arena, &request, &entry) == TILE_OK ? entry : NULL;
}

static inline bool has_member(const User *who, TileCache *cache, CacheEntry *entry, Recipe recipe, Member member) {
  Bytes found = {0};
  Bytes expected = member_of(who->arena, &recipe, member);
  return entry && tile_cache_member(cache, who->context, entry, member, &found) == TILE_OK &&
         found.size == expected.size &&
         (!found.size || (memcmp(found.data, expected.data, found.size) == 0 && !found.data[found.size]));
}

// Whether a launch would have got the right binary and metadata.
static inline bool launches_as(const User *who, TileCache *cache, Recipe recipe) {
  CacheEntry *entry = obtain_as(who, cache, recipe);
  return has_member(who, cache, entry, recipe, MEMBER_CUBIN) && has_member(who, cache, entry, recipe, MEMBER_METADATA);
}

static inline void launch(TileCache *cache, Recipe recipe) {
  assert_true(launches_as(&user, cache, recipe));
}

static inline bool is_cached(TileCache *cache, int number) {
  CacheEntry *entry = NULL;
  assert_int_equal(tile_cache_obtain(cache, user.arena, &(CacheRequest){key_of(number)}, &entry), TILE_OK);
  return entry;
}

#define assert_counter(cache, counter, value) assert_int_equal(tile_cache_counter(cache, TILE_CACHE_##counter), value)

static inline Bytes read_file(const char *path) {
  Bytes contents = {0};
  assert_int_equal(tile_read_file(user.arena, path, &contents), TILE_OK);
  return contents;
}

static inline void write_file(const char *path, Bytes contents) {
  assert_int_equal(tile_write_file(user.arena, path, contents), TILE_OK);
}

static inline DiskListing listing_of(const char *store_root) {
  DiskListing listing;
  assert_int_equal(tile_disk_store_list(user.arena, open_store(store_root, (TileStoreOptions){0}), &listing), 0);
  return listing;
}

static inline int count_staging_files(void) {
  DIR *staging = opendir(tile_format(user.arena, "%s/v1/staging", root));
  if (!staging)
    return 0;
  int count = 0;
  for (const struct dirent *item; (item = readdir(staging));)
    count += item->d_name[0] != '.';
  closedir(staging);
  return count;
}

static inline pid_t start_process(bool (*work)(void)) {
  pid_t child = fork();
  assert_true(child >= 0);
  if (child == 0)
    _exit(!work());
  return child;
}

static inline bool has_succeeded(pid_t child) {
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

static inline int set_up(void **state) {
  (void)state;
  user = (User){user.context, tile_arena_create(user.context)};
  if (!make_temporary_folder(folder, sizeof folder, "tile-cache-test"))
    return -1;
  root = tile_format(user.arena, "%s/parent/root", folder);
  return 0;
}

static inline int tear_down(void **state) {
  (void)state;
  tile_arena_destroy(user.arena);
  return tile_remove_tree(folder);
}

#define TEST(name)                                                                                                     \
  static void name##_body(void);                                                                                       \
  static void name(void **state) {                                                                                     \
    (void)state;                                                                                                       \
    name##_body();                                                                                                     \
  }                                                                                                                    \
  static void name##_body(void)
#define ROW(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

// `run` returns a failure if any test has failed.
static inline int run_with_context(TileStatus (*run)(void *data)) {
  if (tile_context_create(note_diagnostic, &user, &user.context) != TILE_OK)
    return 1;
  TileStatus status = tile_protect(user.context, run, NULL);
  tile_context_destroy(user.context);
  return status != TILE_OK;
}
