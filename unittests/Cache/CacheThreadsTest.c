// Threads that share one cache. CI also runs this under ThreadSanitizer.
#include "Fixture.h"

#include <pthread.h>

enum { THREADS = 8 };

typedef struct {
  User user;
  TileCache *cache;
  TileStatus (*work)(void *worker);
  int index;
  TileStatus status;
} Worker;

static TileStatus enter_worker(void *data) {
  Worker *worker = data;
  worker->user.arena = tile_arena_create(worker->user.context);
  return worker->work(worker);
}

static void *run_worker(void *data) {
  Worker *worker = data;
  worker->status = tile_context_create(note_diagnostic, &worker->user, &worker->user.context);
  if (worker->status == TILE_OK)
    worker->status = tile_protect(worker->user.context, enter_worker, worker);
  tile_context_destroy(worker->user.context);
  return NULL;
}

static void run_threads(TileCache *cache, TileStatus (*work)(void *worker)) {
  Worker workers[THREADS];
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) {
    workers[i] = (Worker){.cache = cache, .work = work, .index = i};
    assert_int_equal(pthread_create(&threads[i], NULL, run_worker, &workers[i]), 0);
  }
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  for (int i = 0; i < THREADS; i++)
    assert_int_equal(workers[i].status, TILE_OK);
}

static void dawdle(void) {
  usleep(200000);
}

static TileStatus launch_one_kernel(void *data) {
  Worker *worker = data;
  Recipe recipe = {1, .during_build = dawdle};
  CacheEntry *entry = obtain_as(&worker->user, worker->cache, recipe);
  for (Member member = 0; member < MEMBER_COUNT; member++)
    if (!has_member(&worker->user, worker->cache, entry, recipe, member))
      return TILE_ERROR_INTERNAL;
  return TILE_OK;
}

TEST(eight_threads_compile_once) {
  TileCache *caches[] = {bounded_cache(NULL, 0), cache_at(root), cache_at(root)};
  for (size_t i = 0; i < COUNT_OF(caches); i++) {
    run_threads(caches[i], launch_one_kernel);
    assert_counter(caches[i], COMPILES, i < 2);
    assert_counter(caches[i], MEMORY_HITS, THREADS - 1);
  }
}

static TileStatus fail_slowly(void *data, Arena *arena, EntryContents *contents) {
  (void)data;
  (void)arena;
  (void)contents;
  usleep(10000);
  return TILE_ERROR_INPUT;
}

static TileStatus ask_for_a_bad_kernel(void *data) {
  Worker *worker = data;
  CacheEntry *entry = NULL;
  CacheRequest request = {key_of(1), ENTRY_KERNEL, fail_slowly};
  TileStatus status = tile_cache_obtain(worker->cache, worker->user.arena, &request, &entry);
  return status == TILE_ERROR_INPUT && !entry ? TILE_OK : TILE_ERROR_INTERNAL;
}

TEST(a_failed_build_fails_each_thread_and_is_not_kept) {
  TileCache *cache = cache_at(root);
  run_threads(cache, ask_for_a_bad_kernel);
  launch(cache, (Recipe){1});
}

static TileStatus churn(void *data) {
  Worker *worker = data;
  for (int i = 0; i < 300; i++) {
    Recipe recipe = {(i * (worker->index + 1)) % 23};
    CacheEntry *entry = obtain_as(&worker->user, worker->cache, recipe);
    if (!has_member(&worker->user, worker->cache, entry, recipe, MEMBER_CUBIN) ||
        !has_member(&worker->user, worker->cache, entry, recipe, MEMBER_PTX))
      return TILE_ERROR_INTERNAL;
    if (i % 50 == worker->index)
      tile_cache_clear_memory(worker->cache);
  }
  return TILE_OK;
}

TEST(entries_outlive_their_eviction_by_other_threads) {
  TileCache *cache = bounded_cache(open_store(root, (TileStoreOptions){0}), 4000);
  run_threads(cache, churn);
  assert_counter(cache, COMPILES, 23);
}

static TileStatus run(void *data) {
  (void)data;
  const struct CMUnitTest tests[] = {
      ROW(eight_threads_compile_once),
      ROW(a_failed_build_fails_each_thread_and_is_not_kept),
      ROW(entries_outlive_their_eviction_by_other_threads),
  };
  return cmocka_run_group_tests(tests, NULL, NULL) ? TILE_ERROR_INTERNAL : TILE_OK;
}

int main(void) {
  return run_with_context(run);
}
