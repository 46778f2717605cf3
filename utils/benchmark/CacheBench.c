// Measures the disk cache: how its costs grow with the number of entries, and the size and hit time of real kernels.
#include "Cache/Cache.h"
#include "Cache/DiskStore.h"
#include "Clock.h"
#include "Common/Compiling.h"

#include <stdio.h>
#include <stdlib.h>

// Enough stores that even the larger store is listed and trimmed among them.
enum { FEW = 100, MANY = 100000, STORES = 20000, LOOKUPS = 20000, HITS = 200, FILLER_SIZE = 1024 };

typedef struct {
  Tool *tool;
  TileCache *cache;
  TileStore *store;
} Bench;

static TileCacheKey key_of(int number) {
  KeyBuilder builder;
  tile_key_begin(&builder, "benchmark");
  tile_key_add_integer(&builder, number);
  return tile_key_finish(&builder);
}

static TileStatus copy_contents(void *data, Arena *arena, EntryContents *contents) {
  (void)arena;
  *contents = *(const EntryContents *)data;
  return TILE_OK;
}

// Stores `contents`, or looks the entry up on disk if that is NULL.
static TileStatus obtain(const Bench *bench, int number, EntryContents *contents) {
  tile_cache_clear_memory(bench->cache);
  Arena *scratch = tile_arena_create(bench->tool->context);
  CacheRequest request = {key_of(number), ENTRY_KERNEL, contents ? copy_contents : NULL, contents};
  CacheEntry *entry = NULL;
  TileStatus status = tile_cache_obtain(bench->cache, scratch, &request, &entry);
  tile_arena_destroy(scratch);
  if (status == TILE_OK && (!entry || tile_cache_counter(bench->cache, TILE_CACHE_IO_ERRORS)))
    return tile_fail(bench->tool->context, TILE_ERROR_IO, NO_LOCATION, "the store has lost entry %d", number);
  return status;
}

static void remove_store(void *store) {
  (void)tile_disk_store_prune(store, 0);
  tile_store_destroy(store);
}

static TileStatus use_new_store(Bench *bench, const char *folder, uint64_t limit) {
  Tool *tool = bench->tool;
  const char *root = tile_format(tool->arena, "%s/bench-%llu", folder, (unsigned long long)limit);
  TILE_TRY(tile_store_open(tool->context, root, &(TileStoreOptions){sizeof(TileStoreOptions), limit}, &bench->store));
  if (!tile_is_disk_store(bench->store)) {
    tile_store_destroy(bench->store);
    return tile_usage_error(tool, "expected a folder, found a URL");
  }
  tile_arena_defer(tool->arena, remove_store, bench->store);
  tile_cache_set_store(bench->cache, bench->store);
  return TILE_OK;
}

// The store is kept at its limit, so the time of a store includes eviction.
static TileStatus measure_growth(Bench *bench, const char *folder, int entries) {
  char filler[FILLER_SIZE];
  tile_hash((Bytes){"", 0}, filler, sizeof filler);
  EntryContents contents = {{{filler, 16}, {filler, sizeof filler}, {filler, 16}}};
  size_t size = tile_encode_entry(bench->tool->arena, &(TileCacheKey){0}, ENTRY_KERNEL, &contents).size;
  TILE_TRY(use_new_store(bench, folder, size * (size_t)entries));
  int written = 0;
  while (written < entries)
    TILE_TRY(obtain(bench, written++, &contents));
  double start = now_us();
  for (int i = 0; i < STORES; i++)
    TILE_TRY(obtain(bench, written++, &contents));
  double stored = now_us();
  for (int i = 0; i < LOOKUPS; i++)
    TILE_TRY(obtain(bench, written - 1 - i * 7919 % (entries * 4 / 5), NULL));
  printf("%6d entries: %6.1f us a store, %5.1f us a lookup\n", entries, (stored - start) / STORES,
         (now_us() - stored) / LOOKUPS);
  return TILE_OK;
}

static TileStatus measure_kernels(Bench *bench, const char *folder, const Strings *files) {
  Tool *tool = bench->tool;
  CompileSetup options = {0};
  TILE_TRY(tile_parse_compile_flags(tool, &(CompileFlags){0}, &options));
  TILE_TRY(use_new_store(bench, folder, 0));
  size_t raw_bytes = 0;
  double slowest = 0;
  for (size_t i = 0; i < files->count; i++) {
    EntryContents contents = {{[MEMBER_METADATA] = {"threads", 7}}};
    TILE_TRY(tile_compile_file(tool, files->items[i], options, EMIT_CUBIN, &contents.members[MEMBER_CUBIN]));
    TILE_TRY(tile_compile_file(tool, files->items[i], options, EMIT_PTX, &contents.members[MEMBER_PTX]));
    for (Member member = 0; member < MEMBER_COUNT; member++)
      raw_bytes += contents.members[member].size;
    TILE_TRY(obtain(bench, (int)i, &contents));
    double start = now_us();
    for (int hit = 0; hit < HITS; hit++)
      TILE_TRY(obtain(bench, (int)i, NULL));
    double time = (now_us() - start) / HITS;
    slowest = time > slowest ? time : slowest;
  }
  DiskListing listing;
  if (tile_disk_store_list(tool->arena, bench->store, &listing) != 0)
    return tile_fail(tool->context, TILE_ERROR_IO, NO_LOCATION, "cannot list the store in '%s'", folder);
  printf("%6zu kernels: stored in %.2f of their %zu bytes; the slowest disk hit takes %.0f us\n", files->count,
         (double)listing.bytes / (double)raw_bytes, raw_bytes, slowest);
  return TILE_OK;
}

static void destroy_cache(void *cache) {
  tile_cache_destroy(cache);
}

static TileStatus run(Tool *tool) {
  const char *folder = NULL;
  Strings files = {0};
  CommandLine command_line = {"FOLDER [-- KERNEL...]", "Times the cache, in stores that it makes inside FOLDER.",
                              .input = &folder, .after_dashes = &files};
  bool answered = false;
  TILE_TRY(tile_parse_command_line(tool, &command_line, &answered));
  if (answered)
    return TILE_OK;
  TILE_TRY(tile_require_input(tool, folder));
  Bench bench = {tool};
  TILE_TRY(tile_cache_create(tool->context, 0, &bench.cache));
  tile_arena_defer(tool->arena, destroy_cache, bench.cache);
  if (files.count)
    return measure_kernels(&bench, folder, &files);
  TILE_TRY(measure_growth(&bench, folder, FEW));
  return measure_growth(&bench, folder, MANY);
}

int main(int argc, char **argv) {
  return tile_tool_main("cache-bench", argc, argv, run);
}
