// Inspects and tidies a cache folder.
#include "Cache/DiskStore.h"
#include "Cache/Format.h"
#include "Cache/Key.h"
#include "Cache/Store.h"
#include "Common/Options.h"
#include "Support/System.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { SHORT_KEY = 16 };

typedef struct {
  Tool *tool;
  const char *key, *member, *output, *max_size;
  bool repair;
  TileStore *reader; // looking at an entry must not count as a use
  TileStore *writer;
  DiskListing listing;
  Text text;
} Inspection;

static TileStatus store_failure(const Inspection *inspection, const char *verb, int error) {
  return tile_fail(inspection->tool->context, TILE_ERROR_IO, NO_LOCATION, "cannot %s the cache at '%s': %s", verb,
                   tile_store_name(inspection->reader), error == ENTRY_DAMAGED ? "damaged entry" : strerror(error));
}

static TileStatus list_entries(Inspection *inspection) {
  int error = tile_disk_store_list(inspection->tool->arena, inspection->reader, &inspection->listing);
  return error ? store_failure(inspection, "list", error) : TILE_OK;
}

static TileStatus print(Inspection *inspection) {
  return tile_tool_write(inspection->tool, inspection->output,
                         (Bytes){tile_text_string(&inspection->text), inspection->text.size});
}

static TileStatus list(Inspection *inspection) {
  for (size_t i = inspection->listing.count; i-- > 0;) {
    const DiskEntry *entry = &inspection->listing.items[i];
    EntryHeader header;
    bool is_sound = tile_read_entry_header(inspection->reader, &entry->key, &header) == 0;
    time_t seconds = entry->used / 1000000000;
    struct tm parts = {0};
    char used[32] = "";
    if (localtime_r(&seconds, &parts))
      (void)strftime(used, sizeof used, "%Y-%m-%d %H:%M:%S", &parts);
    KeyText key = tile_key_text(&entry->key);
    tile_text_printf(&inspection->text, "%.*s  %-8s %10" PRIu64 "  %s\n", SHORT_KEY, key.digits,
                     is_sound ? tile_entry_kind_name(header.kind) : "damaged", entry->size, used);
  }
  return print(inspection);
}

static TileStatus find_key(const Inspection *inspection, TileCacheKey *key) {
  size_t matches = 0;
  for (size_t i = 0; i < inspection->listing.count; i++) {
    KeyText text = tile_key_text(&inspection->listing.items[i].key);
    if (strncmp(text.digits, inspection->key, strlen(inspection->key)) == 0) {
      *key = inspection->listing.items[i].key;
      matches++;
    }
  }
  if (matches != 1)
    return tile_error(inspection->tool->context, NO_LOCATION, "expected one key that begins with '%s', found %zu",
                      inspection->key, matches);
  return TILE_OK;
}

static TileStatus show_member(Inspection *inspection, const TileCacheKey *key, const EntryHeader *header) {
  Tool *tool = inspection->tool;
  Text names = {tool->arena};
  for (Member member = 0; member < MEMBER_COUNT; member++)
    tile_text_printf(&names, "%s%s", member ? "|" : "", tile_member_name(member));
  int member = 0;
  TILE_TRY(tile_parse_choice(tool, "--member", inspection->member, names.data, &member));
  if (!header->frames[member].size)
    return tile_error(tool->context, NO_LOCATION, "this entry has no %s", inspection->member);
  EntryContents contents = {0};
  int error = tile_read_members(tool->arena, inspection->reader, key, header, member, member + 1, &contents);
  if (error)
    return store_failure(inspection, "read", error);
  return tile_tool_write(tool, inspection->output, contents.members[member]);
}

static TileStatus show(Inspection *inspection) {
  TileCacheKey key;
  TILE_TRY(find_key(inspection, &key));
  EntryHeader header;
  int error = tile_read_entry_header(inspection->reader, &key, &header);
  if (error)
    return store_failure(inspection, "read", error);
  if (inspection->member)
    return show_member(inspection, &key, &header);
  KeyText text = tile_key_text(&key);
  tile_text_printf(&inspection->text, "%s entry %s\n", tile_entry_kind_name(header.kind), text.digits);
  for (Member member = 0; member < MEMBER_COUNT; member++)
    if (header.frames[member].size)
      tile_text_printf(&inspection->text, "  %-12s %10" PRIu32 " bytes, %10" PRIu32 " stored\n",
                       tile_member_name(member), header.frames[member].size, header.frames[member].stored_size);
  return print(inspection);
}

static TileStatus stats(Inspection *inspection) {
  const DiskListing *listing = &inspection->listing;
  size_t counts[ENTRY_KIND_COUNT] = {0};
  uint64_t raw_bytes = 0;
  for (size_t i = 0; i < listing->count; i++) {
    EntryHeader header;
    if (tile_read_entry_header(inspection->reader, &listing->items[i].key, &header) != 0)
      continue;
    counts[header.kind]++;
    for (Member member = 0; member < MEMBER_COUNT; member++)
      raw_bytes += header.frames[member].size;
  }
  Text *text = &inspection->text;
  tile_text_printf(text, "folder: %s\nentries: %zu\n", tile_store_name(inspection->reader), listing->count);
  for (EntryKind kind = 0; kind < ENTRY_KIND_COUNT; kind++)
    tile_text_printf(text, "  %s: %zu\n", tile_entry_kind_name(kind), counts[kind]);
  tile_text_printf(text, "bytes stored: %" PRIu64 "\nbytes uncompressed: %" PRIu64 "\n", listing->bytes, raw_bytes);
  return print(inspection);
}

static int read_whole_entry(const Inspection *inspection, const TileCacheKey *key) {
  Arena *scratch = tile_arena_create(inspection->tool->context);
  EntryHeader header;
  EntryContents contents = {0};
  int error = tile_read_entry_header(inspection->reader, key, &header);
  if (!error)
    error = tile_read_members(scratch, inspection->reader, key, &header, 0, MEMBER_COUNT, &contents);
  tile_arena_destroy(scratch);
  return error;
}

static TileStatus verify(Inspection *inspection) {
  size_t damaged = 0;
  for (size_t i = 0; i < inspection->listing.count; i++) {
    const TileCacheKey *key = &inspection->listing.items[i].key;
    int error = read_whole_entry(inspection, key);
    if (error == ENTRY_DAMAGED) {
      KeyText text = tile_key_text(key);
      tile_text_printf(&inspection->text, "%.*s  damaged\n", SHORT_KEY, text.digits);
      damaged++;
      error = inspection->repair ? inspection->writer->callbacks.remove(inspection->writer->user_data, key) : 0;
    }
    if (error && error != ENOENT)
      return store_failure(inspection, "verify", error);
  }
  tile_text_printf(&inspection->text, "%zu checked, %zu %s\n", inspection->listing.count, damaged,
                   inspection->repair ? "removed" : "damaged");
  TILE_TRY(print(inspection));
  if (damaged && !inspection->repair)
    return tile_error(inspection->tool->context, NO_LOCATION, "the cache has damaged entries; --repair removes them");
  return TILE_OK;
}

static TileStatus parse_size(Tool *tool, const char *text, uint64_t *bytes) {
  static const char units[] = "KMGT";
  char *end = NULL;
  errno = 0;
  *bytes = strtoull(text, &end, 10);
  const char *unit = *end ? strchr(units, *end) : NULL;
  if (!isdigit((unsigned char)*text) || errno || end[unit != NULL] ||
      (unit && __builtin_mul_overflow(*bytes, (uint64_t)1 << 10 * (unit - units + 1), bytes)))
    return tile_usage_error(tool, "expected a size such as 4096, 500M or 2G for --max-size, found '%s'", text);
  return TILE_OK;
}

static TileStatus shrink_to(Inspection *inspection, uint64_t bytes) {
  DiskListing before = inspection->listing;
  int error = before.count ? tile_disk_store_prune(inspection->writer, bytes) : 0;
  if (error)
    return store_failure(inspection, "prune", error);
  TILE_TRY(list_entries(inspection));
  tile_text_printf(&inspection->text, "before: %zu entries, %" PRIu64 " bytes\nnow: %zu entries, %" PRIu64 " bytes\n",
                   before.count, before.bytes, inspection->listing.count, inspection->listing.bytes);
  return print(inspection);
}

static TileStatus prune(Inspection *inspection) {
  uint64_t bytes = tile_disk_store_limit(inspection->writer);
  if (inspection->max_size)
    TILE_TRY(parse_size(inspection->tool, inspection->max_size, &bytes));
  return shrink_to(inspection, bytes);
}

static TileStatus clear(Inspection *inspection) {
  return shrink_to(inspection, 0);
}

static TileStatus open_store(Tool *tool, const char *folder, bool read_only, TileStore **store) {
  TILE_TRY(tile_store_open_in(tool->arena, folder, (TileStoreOptions){.read_only = read_only}, store));
  if (!tile_is_disk_store(*store))
    return tile_usage_error(tool, "expected a folder, found the server %s", tile_store_name(*store));
  return TILE_OK;
}

static const struct {
  const char *name;
  TileStatus (*run)(Inspection *inspection);
} commands[] = {{"list", list},     {"show", show},   {"stats", stats},
                {"verify", verify}, {"prune", prune}, {"clear", clear}};

static TileStatus run(Tool *tool) {
  Inspection inspection = {tool, .text = {tool->arena}};
  const char *folder = tile_environment("TILE_CACHE_DIR");
  const Option options[] = {
      {"dir", "FOLDER", "The cache (default: TILE_CACHE_DIR, else ~/.cache/tilecodegen)", .value = &folder},
      {"member", "NAME", "show: write this member, such as ptx or cubin", .value = &inspection.member},
      {"repair", NULL, "verify: remove damaged entries", .flag = &inspection.repair},
      {"max-size", "BYTES", "prune: what may be left, such as 500M (default: 2G)", .value = &inspection.max_size},
      {"o", "FILE", "Write here instead of to standard output", .value = &inspection.output},
  };
  const char *command_name = "";
  if (tool->argc > 1 && tool->argv[1][0] != '-') {
    command_name = *++tool->argv;
    tool->argc--;
  }
  CommandLine command_line = {"list|show KEY|stats|verify|prune|clear [OPTION]...",
                              "Inspects and tidies the cache of compiled kernels.",
                              options,
                              COUNT_OF(options),
                              "list prints the most recently used entry first. Any unique prefix serves as a KEY.",
                              &inspection.key,
                              .example = "prune --max-size 500M"};
  bool answered = false;
  TILE_TRY(tile_parse_command_line(tool, &command_line, &answered));
  if (answered)
    return TILE_OK;
  size_t command = 0;
  while (command < COUNT_OF(commands) && strcmp(commands[command].name, command_name) != 0)
    command++;
  if (command == COUNT_OF(commands))
    return tile_usage_error(tool, "expected list, show, stats, verify, prune or clear first, found '%s'", command_name);
  if ((commands[command].run == show) != (inspection.key != NULL))
    return tile_usage_error(tool, "'%s' takes %s key", command_name, inspection.key ? "no" : "a");
  if (commands[command].run == clear && inspection.max_size)
    return tile_usage_error(tool, "'clear' removes everything; --max-size goes with 'prune'");
  TILE_TRY(open_store(tool, folder, true, &inspection.reader));
  TILE_TRY(open_store(tool, folder, false, &inspection.writer));
  if (folder && access(folder, F_OK) != 0 && errno == ENOENT)
    tile_report(tool->context, TILE_SEVERITY_WARNING, NO_LOCATION, "there is no folder '%s'", folder);
  TILE_TRY(list_entries(&inspection));
  return commands[command].run(&inspection);
}

int main(int argc, char **argv) {
  return tile_tool_main("tile-cache", argc, argv, run);
}
