#include "Fixture.h"

#include <time.h>

enum { PROCESSES = 8, MEMBER_SIZE = 2000, LIMIT = 110000 }; // ten entries fit

static int meeting[2]; // a pipe from the children

static bool compiles_and_stores(void) {
  TileCache *cache = cache_at(root);
  return launches_as(&user, cache, (Recipe){1}) && tile_cache_counter(cache, TILE_CACHE_STORE_HITS) == 0 &&
         tile_cache_counter(cache, TILE_CACHE_COMPILES) == 1 && tile_cache_counter(cache, TILE_CACHE_WRITES) == 1;
}

static bool hits(void) {
  TileCache *cache = cache_at(root);
  return launches_as(&user, cache, (Recipe){1}) && tile_cache_counter(cache, TILE_CACHE_STORE_HITS) == 1 &&
         tile_cache_counter(cache, TILE_CACHE_COMPILES) == 0 && tile_cache_counter(cache, TILE_CACHE_IO_ERRORS) == 0;
}

TEST(a_cold_process_stores_and_a_fresh_one_hits) {
  assert_true(has_succeeded(start_process(compiles_and_stores)));
  assert_true(has_succeeded(start_process(hits)));
}

TEST(saving_replaces_whatever_is_in_the_way) {
  const char *place = entry_file(root, 1);
  const char *shard = tile_duplicate_string(user.arena, place, (size_t)(strrchr(place, '/') - place));
  const char *precious = tile_format(user.arena, "%s/precious", folder);
  write_file(precious, (Bytes){"keep", 4});
  assert_true(compiles_and_stores());

  assert_int_equal(unlink(place) | mkdir(place, 0700) | mkdir(tile_format(user.arena, "%s/deep", place), 0700), 0);
  write_file(tile_format(user.arena, "%s/deep/stray", place), (Bytes){"x", 1});
  assert_int_equal(symlink(folder, tile_format(user.arena, "%s/link", place)), 0);
  assert_true(compiles_and_stores() && hits());

  assert_int_equal(unlink(place) | mkfifo(place, 0600), 0);
  assert_true(compiles_and_stores() && hits());

  assert_int_equal(unlink(place) | rmdir(shard), 0);
  write_file(shard, (Bytes){"x", 1});
  assert_true(compiles_and_stores() && hits());
  assert_string_equal(read_file(precious).data, "keep");
}

TEST(a_root_that_is_a_file_costs_no_launch) {
  const char *file = tile_format(user.arena, "%s/file", folder);
  write_file(file, (Bytes){"keep", 4});
  TileCache *cache = cache_at(file);
  launch(cache, (Recipe){1});
  assert_true(tile_cache_counter(cache, TILE_CACHE_IO_ERRORS) > 0);
  assert_int_equal(user.warnings, 1);
  assert_string_equal(read_file(file).data, "keep");
}

static void announce_and_dawdle(void) {
  if (write(meeting[1], "c", 1) != 1)
    _exit(1);
  usleep(300000);
}

static bool launches_slowly(void) {
  return launches_as(&user, cache_at(root), (Recipe){1, .during_build = announce_and_dawdle});
}

TEST(eight_cold_processes_compile_once) {
  assert_int_equal(pipe(meeting), 0);
  pid_t children[PROCESSES];
  for (int i = 0; i < PROCESSES; i++)
    children[i] = start_process(launches_slowly);
  for (int i = 0; i < PROCESSES; i++)
    assert_true(has_succeeded(children[i]));
  close(meeting[1]);
  char compiles[PROCESSES];
  assert_int_equal(read(meeting[0], compiles, sizeof compiles), 1);
  close(meeting[0]);
}

static void stop(void) {
  (void)raise(SIGSTOP);
}

static bool stops_while_compiling(void) {
  return launches_as(&user, cache_at(root), (Recipe){1, .during_build = stop});
}

static pid_t start_stuck_compiler(void) {
  pid_t child = start_process(stops_while_compiling);
  assert_int_equal(waitpid(child, NULL, WUNTRACED), child);
  return child;
}

TEST(a_killed_compiler_blocks_nobody) {
  pid_t stuck = start_stuck_compiler();
  pid_t waiter = start_process(compiles_and_stores);
  usleep(100000);
  int64_t start = tile_monotonic_ms();
  kill(stuck, SIGKILL);
  assert_false(has_succeeded(stuck));
  assert_true(has_succeeded(waiter));
  assert_true(tile_monotonic_ms() - start < 10000);
}

TEST(a_stopped_compiler_delays_only_its_key_and_not_for_ever) {
  pid_t stuck = start_stuck_compiler();
  TileCache *cache = bounded_cache(open_store(root, (TileStoreOptions){.timeout_ms = 100}), 0);
  bool other_is_free = launches_as(&user, cache, (Recipe){2}) && !tile_cache_counter(cache, TILE_CACHE_IO_ERRORS);
  bool has_launched = launches_as(&user, cache, (Recipe){1});
  kill(stuck, SIGKILL);
  assert_false(has_succeeded(stuck));
  assert_true(other_is_free && has_launched);
  assert_counter(cache, IO_ERRORS, 1);
  assert_counter(cache, WRITES, 2);
}

static TileCache *small_cache(void) {
  return bounded_cache(open_store(root, (TileStoreOptions){.byte_limit = LIMIT}), 0);
}

TEST(the_store_is_bounded_and_keeps_the_recently_used) {
  enum { WRITTEN = 50 };
  for (int number = 0; number < WRITTEN; number++) {
    launch(small_cache(), (Recipe){number, .member_size = MEMBER_SIZE});
    assert_true(is_cached(small_cache(), 0));
    assert_true(listing_of(root).bytes <= LIMIT);
  }
  int kept = (int)listing_of(root).count;
  assert_in_range(kept, 9, 10);
  for (int number = 1; number < WRITTEN; number++)
    assert_int_equal(is_cached(small_cache(), number), number > WRITTEN - kept);
  launch(small_cache(), (Recipe){99, .member_size = LIMIT});
  assert_int_equal(listing_of(root).count, kept);
  assert_int_equal(tile_disk_store_limit(tile_cache_store(cache_at(root))), 2ULL << 30);
}

static bool writes_many(void) {
  TileCache *cache = small_cache();
  for (int i = 0; i < 30; i++)
    if (!launches_as(&user, cache, (Recipe){getpid() % 10000 * 30 + i, .member_size = MEMBER_SIZE}))
      return false;
  return tile_cache_counter(cache, TILE_CACHE_IO_ERRORS) == 0;
}

TEST(the_bound_holds_among_processes_and_without_a_ledger) {
  for (int round = 0; round < 2; round++) {
    pid_t children[PROCESSES];
    for (int i = 0; i < PROCESSES; i++)
      children[i] = start_process(writes_many);
    for (int i = 0; i < PROCESSES; i++)
      assert_true(has_succeeded(children[i]));
    assert_in_range(listing_of(root).bytes, LIMIT / 2, LIMIT);
    write_file(tile_format(user.arena, "%s/v1/ledger", root), (Bytes){(char[16]){0}, 16});
  }
}

TEST(abandoned_staging_files_are_swept) {
  launch(cache_at(root), (Recipe){1});
  const char *old = tile_format(user.arena, "%s/v1/staging/old", root);
  write_file(old, (Bytes){"x", 1});
  write_file(tile_format(user.arena, "%s/v1/staging/in-progress", root), (Bytes){"x", 1});
  assert_int_equal(utimensat(AT_FDCWD, old, (struct timespec[2]){{0}, {time(NULL) - 7200}}, 0), 0);
  launch(cache_at(root), (Recipe){2});
  assert_int_equal(access(old, F_OK), -1);
  assert_int_equal(count_staging_files(), 1);
}

TEST(other_format_versions_are_left_alone) {
  launch(cache_at(root), (Recipe){1});
  char *future = tile_duplicate_string(user.arena, entry_file(root, 1), strlen(entry_file(root, 1)));
  future[strlen(root) + strlen("/v")] = '2';
  assert_int_equal(rename(tile_format(user.arena, "%s/v1", root), tile_format(user.arena, "%s/v2", root)), 0);
  assert_true(compiles_and_stores());
  assert_int_equal(tile_disk_store_prune(tile_cache_store(cache_at(root)), 0), 0);
  assert_int_equal(listing_of(root).count, 0);
  assert_int_equal(access(future, F_OK), 0);
}

TEST(a_read_only_folder_is_never_changed) {
  launch(cache_at(root), (Recipe){1});
  launch(cache_at(root), (Recipe){2});
  write_file(entry_file(root, 2), (Bytes){"damaged", 7});
  DiskListing before = listing_of(root);
  TileCache *cache = bounded_cache(open_store(root, (TileStoreOptions){.read_only = true}), 0);
  for (int number = 1; number <= 3; number++)
    launch(cache, (Recipe){number});
  assert_counter(cache, STORE_HITS, 1);
  DiskListing after = listing_of(root);
  assert_int_equal(after.count, 2);
  assert_memory_equal(after.items, before.items, 2 * sizeof(DiskEntry));
}

TEST(the_default_root_is_private) {
  umask(0);
  setenv("HOME", folder, true);
  unsetenv("XDG_CACHE_HOME");
  launch(cache_at(NULL), (Recipe){1});
  setenv("XDG_CACHE_HOME", folder, true);
  launch(cache_at(NULL), (Recipe){1});
  umask(022);
  for (int i = 0; i < 2; i++) {
    struct stat status;
    assert_int_equal(stat(tile_format(user.arena, "%s%s/tilecodegen", folder, i ? "" : "/.cache"), &status), 0);
    assert_int_equal(status.st_mode & 0777, 0700);
  }
}

static TileStatus run(void *data) {
  (void)data;
  const struct CMUnitTest tests[] = {
      ROW(a_cold_process_stores_and_a_fresh_one_hits),
      ROW(saving_replaces_whatever_is_in_the_way),
      ROW(a_root_that_is_a_file_costs_no_launch),
      ROW(eight_cold_processes_compile_once),
      ROW(a_killed_compiler_blocks_nobody),
      ROW(a_stopped_compiler_delays_only_its_key_and_not_for_ever),
      ROW(the_store_is_bounded_and_keeps_the_recently_used),
      ROW(the_bound_holds_among_processes_and_without_a_ledger),
      ROW(abandoned_staging_files_are_swept),
      ROW(other_format_versions_are_left_alone),
      ROW(a_read_only_folder_is_never_changed),
      ROW(the_default_root_is_private),
  };
  return cmocka_run_group_tests(tests, NULL, NULL) ? TILE_ERROR_INTERNAL : TILE_OK;
}

int main(void) {
  return run_with_context(run);
}
