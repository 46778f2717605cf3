// The cache and the entry format, over a store that the test supplies and watches.
#include "Fixture.h"

// Holds one entry.
typedef struct {
  TileCacheKey key;
  Bytes bytes;
  size_t bytes_read;
  int write_error, locks_held;
} Slot;

static int slot_read(void *data, const TileCacheKey *key, uint64_t offset, void *buffer, size_t size,
                     uint64_t *entry_size) {
  Slot *slot = data;
  if (!slot->bytes.data || !keys_equal(key, &slot->key))
    return ENOENT;
  *entry_size = slot->bytes.size;
  size_t left = offset < slot->bytes.size ? slot->bytes.size - offset : 0;
  if (left)
    memcpy(buffer, slot->bytes.data + offset, size < left ? size : left);
  slot->bytes_read += size;
  return 0;
}

static int slot_write(void *data, const TileCacheKey *key, const void *bytes, size_t size) {
  Slot *slot = data;
  if (slot->write_error)
    return slot->write_error;
  slot->key = *key;
  slot->bytes = (Bytes){tile_duplicate(user.arena, bytes, size), size};
  return 0;
}

static int slot_remove(void *data, const TileCacheKey *key) {
  (void)key;
  ((Slot *)data)->bytes = (Bytes){0};
  return 0;
}

static int slot_lock(void *data, const TileCacheKey *key, intptr_t *token) {
  (void)key;
  *token = ++((Slot *)data)->locks_held;
  return 0;
}

static void slot_unlock(void *data, intptr_t token) {
  assert_int_equal(((Slot *)data)->locks_held--, token);
}

static TileStore *slot_store(Slot *slot, bool is_writable) {
  TileStoreCallbacks callbacks = {sizeof callbacks, slot_read, is_writable ? slot_write : NULL,
                                  slot_remove,      slot_lock, slot_unlock};
  TileStore *store = NULL;
  assert_int_equal(tile_store_create(user.context, "slot", &callbacks, slot, &store), TILE_OK);
  tile_arena_defer(user.arena, destroy_store, store);
  return store;
}

static TileCache *cache_over(Slot *slot) {
  return bounded_cache(slot_store(slot, true), 0);
}

static Slot *slot_with(Recipe recipe) {
  Slot *slot = NEW(user.arena, Slot);
  assert_non_null(obtain_as(&user, cache_over(slot), recipe));
  return slot;
}

static TileCache *behind(TileCache *cache, TileStore *store) {
  assert_int_equal(tile_cache_add_fallback(user.context, cache, store), TILE_OK);
  return cache;
}

TEST(a_hit_reads_no_sources) {
  enum { SIZE = 2 << 20 };
  Recipe recipe = {1, ENTRY_PROGRAM, .member_size = SIZE};
  Slot *slot = slot_with(recipe);
  TileCache *cache = cache_over(slot);
  launch(cache, recipe);
  assert_counter(cache, COMPILES, 0);
  assert_in_range(slot->bytes_read, 2 * SIZE, 2 * SIZE + 1024);
}

TEST(sources_load_at_first_request_and_are_kept) {
  for (EntryKind kind = 0; kind < ENTRY_KIND_COUNT; kind++) {
    Recipe recipe = {1, kind};
    Slot *slot = slot_with(recipe);
    TileCache *cache = cache_over(slot);
    CacheEntry *entry = obtain_as(&user, cache, recipe);
    for (Member member = 0; member < MEMBER_COUNT; member++) {
      slot->bytes_read = 0;
      assert_true(has_member(&user, cache, entry, recipe, member));
      assert_int_equal(slot->bytes_read > 0, (int)member >= tile_eager_members(kind));
      slot->bytes_read = 0;
      assert_true(has_member(&user, cache, obtain_as(&user, cache, recipe), recipe, member));
      assert_int_equal(slot->bytes_read, 0);
    }
  }
}

TEST(a_missing_optional_member_reads_as_absent) {
  Recipe recipe = {1, ENTRY_PROGRAM, .omitted = 1 << MEMBER_TILE_IR};
  TileCache *cache = cache_over(slot_with(recipe));
  CacheEntry *entry = obtain_as(&user, cache, recipe);
  for (Member member = 0; member < MEMBER_COUNT; member++)
    assert_true(has_member(&user, cache, entry, recipe, member));
  assert_counter(cache, COMPILES, 0);
}

TEST(a_source_never_comes_from_another_writer) {
  Slot *slot = slot_with((Recipe){1});
  TileCache *cache = cache_over(slot);
  CacheEntry *entry = obtain_as(&user, cache, (Recipe){1});
  *slot = *slot_with((Recipe){1, .variant = 1});
  Bytes ptx;
  assert_int_equal(tile_cache_member(cache, user.context, entry, MEMBER_PTX, &ptx), TILE_ERROR_IO);
  launch(cache, (Recipe){1, .variant = 1});
}

static const struct {
  EntryKind kind;
  Member member;
} requirements[] = {{ENTRY_KERNEL, MEMBER_METADATA}, {ENTRY_KERNEL, MEMBER_CUBIN},        {ENTRY_KERNEL, MEMBER_PTX},
                    {ENTRY_PROGRAM, MEMBER_CUBIN},   {ENTRY_PROGRAM, MEMBER_HOST_SOURCE}, {ENTRY_PTX, MEMBER_PTX},
                    {ENTRY_TUNING, MEMBER_METADATA}};

TEST(an_incomplete_entry_is_a_miss_before_anything_is_loaded) {
  for (size_t i = 0; i < COUNT_OF(requirements); i++) {
    EntryContents contents = {0};
    for (Member member = 0; member < MEMBER_COUNT; member++)
      contents.members[member] = noise(user.arena, 1, member, member == requirements[i].member ? 0 : 40);
    Slot slot = {key_of(1)};
    slot.bytes = tile_encode_entry(user.arena, &slot.key, requirements[i].kind, &contents);
    CacheEntry *entry = NULL;
    CacheRequest request = {slot.key, requirements[i].kind};
    assert_int_equal(tile_cache_obtain(cache_over(&slot), user.arena, &request, &entry), TILE_OK);
    assert_null(entry);
    assert_int_equal(slot.bytes_read, 204);
  }
}

TEST(saving_without_a_required_member_is_an_error) {
  TileCache *cache = cache_at(root);
  for (size_t i = 0; i < COUNT_OF(requirements); i++) {
    assert_null(obtain_as(&user, cache, (Recipe){1, requirements[i].kind, .omitted = 1U << requirements[i].member}));
    assert_int_equal(user.errors, i + 1);
    assert_non_null(strstr(user.last_message, tile_member_name(requirements[i].member)));
  }
  assert_int_equal(listing_of(root).count + count_staging_files(), 0);
}

TEST(an_entry_of_another_key_or_kind_is_a_miss) {
  Slot *slot = slot_with((Recipe){1});
  slot->key = key_of(2);
  assert_false(is_cached(cache_over(slot), 2));
  TileCache *cache = cache_over(slot);
  assert_non_null(obtain_as(&user, cache, (Recipe){1, ENTRY_PTX, .omitted = 1 << MEMBER_CUBIN}));
  launch(cache, (Recipe){1});
  assert_counter(cache, COMPILES, 2);
}

// Reads all of the entry as a user would, and asks again if a source has gone bad.
static void expect_repair(Slot *slot, Bytes sound) {
  TileCache *cache = cache_over(slot);
  launch(cache, (Recipe){1});
  for (Member member = 0; member < MEMBER_COUNT; member++) {
    int errors = user.errors;
    if (!has_member(&user, cache, obtain_as(&user, cache, (Recipe){1}), (Recipe){1}, member)) {
      assert_int_equal(user.errors, errors + 1);
      assert_true(has_member(&user, cache, obtain_as(&user, cache, (Recipe){1}), (Recipe){1}, member));
    }
  }
  assert_counter(cache, COMPILES, 1);
  assert_counter(cache, REJECTS, 1);
  assert_int_equal(slot->bytes.size, sound.size);
  assert_memory_equal(slot->bytes.data, sound.data, sound.size);
}

TEST(every_truncation_and_flipped_byte_is_a_miss_and_is_repaired) {
  Slot *slot = slot_with((Recipe){1});
  Bytes sound = slot->bytes;
  for (size_t i = 0; i < sound.size; i++) {
    slot->bytes = (Bytes){sound.data, i};
    assert_false(is_cached(bounded_cache(slot_store(slot, false), 0), 1));
    expect_repair(slot, sound);
    char *flipped = tile_duplicate(user.arena, sound.data, sound.size);
    flipped[i] = (char)(flipped[i] ^ 1 << i % 8);
    slot->bytes = (Bytes){flipped, sound.size};
    expect_repair(slot, sound);
  }
}

TEST(a_refused_entry_is_rebuilt_once_and_stored) {
  Slot *slot = slot_with((Recipe){1});
  TileCache *cache = cache_over(slot);
  Recipe better = {1, .variant = 1, .refused = obtain_as(&user, cache, (Recipe){1})};
  launch(cache, better);
  // Another thread that was also refused finds the repair.
  launch(cache, better);
  assert_counter(cache, STORE_HITS, 1);
  assert_counter(cache, COMPILES, 1);
  cache = cache_over(slot);
  launch(cache, (Recipe){1, .variant = 1});
  assert_counter(cache, COMPILES, 0);
}

TEST(a_refused_entry_of_a_read_only_store_is_passed_over) {
  Slot *shipped = slot_with((Recipe){1});
  TileCache *cache = behind(cache_at(root), slot_store(shipped, false));
  launch(cache, (Recipe){1, .variant = 1, .refused = obtain_as(&user, cache, (Recipe){1})});
  assert_non_null(shipped->bytes.data);
  launch(behind(cache_at(root), slot_store(shipped, false)), (Recipe){1, .variant = 1});
}

TEST(read_only_stores_sit_behind_the_writable_one) {
  Slot *first = slot_with((Recipe){1});
  TileCache *cache =
      behind(behind(cache_at(root), slot_store(first, false)), slot_store(slot_with((Recipe){2}), false));
  for (int number = 1; number <= 3; number++)
    assert_true(has_member(&user, cache, obtain_as(&user, cache, (Recipe){number}), (Recipe){number}, MEMBER_PTX));
  assert_counter(cache, STORE_HITS, 2);
  assert_counter(cache, WRITES, 1);
  assert_true(is_cached(cache_at(root), 3));
  assert_true(is_cached(cache_over(first), 1));
}

TEST(there_is_no_store_until_one_is_installed) {
  setenv("XDG_CACHE_HOME", root, true);
  TileCache *cache = bounded_cache(NULL, 0);
  launch(cache, (Recipe){1});
  launch(cache, (Recipe){1});
  assert_counter(cache, MEMORY_HITS, 1);
  assert_int_equal(access(root, F_OK), -1);
  TileStore *store = open_store(root, (TileStoreOptions){0});
  tile_cache_set_store(cache, store);
  assert_ptr_equal(tile_cache_store(cache), store);
  launch(cache, (Recipe){2});
  tile_cache_set_store(cache, NULL);
  assert_null(tile_cache_store(cache));
  launch(cache, (Recipe){3});
  assert_int_equal(listing_of(root).count, 1);
}

TEST(memory_is_bounded_and_keeps_the_recently_used) {
  TileCache *cache = bounded_cache(NULL, 160000);
  Recipe recipe = {0, .member_size = 10000};
  CacheEntry *evicted = obtain_as(&user, cache, recipe);
  for (recipe.number = 1; recipe.number < 200; recipe.number++) {
    launch(cache, recipe);
    assert_true(is_cached(cache, 1));
  }
  for (int number = 0; number < 200; number++)
    assert_int_equal(is_cached(cache, number), number == 1 || number >= 198);
  recipe.number = 0;
  assert_true(has_member(&user, cache, evicted, recipe, MEMBER_PTX));
  launch(cache, (Recipe){500, .member_size = 100000});
  assert_false(is_cached(cache, 500));
  assert_true(is_cached(cache, 1));
}

TEST(memory_holds_many_entries_until_cleared) {
  TileCache *cache = bounded_cache(NULL, 0);
  for (int i = 0; i < 2000; i++)
    launch(cache, (Recipe){i % 1000});
  assert_counter(cache, COMPILES, 1000);
  tile_cache_clear_memory(cache);
  assert_false(is_cached(cache, 1));
}

TEST(a_loaded_source_counts_against_the_memory_bound) {
  Recipe recipe = {1, .member_size = 10000};
  TileCache *cache = bounded_cache(slot_store(slot_with(recipe), true), 25000);
  launch(cache, recipe);
  assert_true(has_member(&user, cache, obtain_as(&user, cache, recipe), recipe, MEMBER_PTX));
  launch(cache, recipe);
  assert_counter(cache, MEMORY_HITS, 1);
  assert_counter(cache, STORE_HITS, 2);
}

TEST(a_store_that_stays_broken_is_reported_once) {
  Slot slot = {.write_error = ESTALE};
  TileCache *cache = cache_over(&slot);
  for (int number = 0; number < 3; number++)
    launch(cache, (Recipe){number});
  assert_counter(cache, IO_ERRORS, 3);
  assert_int_equal(user.warnings, 1);
  assert_int_equal(user.errors, 0);
}

static void run_out_of_memory(void) {
  tile_out_of_memory(user.context);
}

static TileStatus obtain_without_memory(void *cache) {
  return obtain_as(&user, cache, (Recipe){1, .during_build = run_out_of_memory}) ? TILE_OK : TILE_ERROR_INTERNAL;
}

TEST(running_out_of_memory_in_a_build_releases_its_locks) {
  Slot slot = {0};
  TileCache *cache = cache_over(&slot);
  assert_int_equal(tile_protect(user.context, obtain_without_memory, cache), TILE_ERROR_MEMORY);
  assert_int_equal(slot.locks_held, 0);
  launch(cache, (Recipe){1});
}

TEST(misdescribed_stores_are_refused) {
  TileStore *store = NULL;
  TileStoreCallbacks unsized = {.read = slot_read};
  TileStoreCallbacks half_locked = {sizeof half_locked, slot_read, .lock = slot_lock};
  assert_int_equal(tile_store_create(user.context, "mine", &unsized, NULL, &store), TILE_ERROR_INPUT);
  assert_int_equal(tile_store_create(user.context, "mine", &half_locked, NULL, &store), TILE_ERROR_INPUT);
  assert_int_equal(tile_store_open(user.context, root, &(TileStoreOptions){0}, &store), TILE_ERROR_INPUT);
  assert_int_equal(tile_store_open(user.context, "", NULL, &store), TILE_ERROR_INPUT);
  assert_int_equal(tile_store_open(user.context, "rediss://localhost", NULL, &store), TILE_ERROR_UNSUPPORTED);
  assert_int_equal(user.errors, 5);
}

static TileStatus run(void *data) {
  (void)data;
  const struct CMUnitTest tests[] = {
      ROW(a_hit_reads_no_sources),
      ROW(sources_load_at_first_request_and_are_kept),
      ROW(a_missing_optional_member_reads_as_absent),
      ROW(a_source_never_comes_from_another_writer),
      ROW(an_incomplete_entry_is_a_miss_before_anything_is_loaded),
      ROW(saving_without_a_required_member_is_an_error),
      ROW(an_entry_of_another_key_or_kind_is_a_miss),
      ROW(every_truncation_and_flipped_byte_is_a_miss_and_is_repaired),
      ROW(a_refused_entry_is_rebuilt_once_and_stored),
      ROW(a_refused_entry_of_a_read_only_store_is_passed_over),
      ROW(read_only_stores_sit_behind_the_writable_one),
      ROW(there_is_no_store_until_one_is_installed),
      ROW(memory_is_bounded_and_keeps_the_recently_used),
      ROW(memory_holds_many_entries_until_cleared),
      ROW(a_loaded_source_counts_against_the_memory_bound),
      ROW(a_store_that_stays_broken_is_reported_once),
      ROW(running_out_of_memory_in_a_build_releases_its_locks),
      ROW(misdescribed_stores_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL) ? TILE_ERROR_INTERNAL : TILE_OK;
}

int main(void) {
  return run_with_context(run);
}
