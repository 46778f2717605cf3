// spoil-cubins FOLDER: gives every kernel entry a cubin that no driver loads, under valid checksums.
#include "Cache/DiskStore.h"
#include "Cache/Format.h"
#include "Cache/Store.h"
#include "Common/Tool.h"

static TileStatus spoil(Arena *arena, TileStore *store) {
  DiskListing listing;
  int error = tile_disk_store_list(arena, store, &listing);
  size_t spoiled = 0;
  for (size_t i = 0; !error && i < listing.count; i++) {
    const TileCacheKey *key = &listing.items[i].key;
    EntryHeader header;
    EntryContents contents = {0};
    if ((error = tile_read_entry_header(store, key, &header)) || header.kind != ENTRY_KERNEL ||
        (error = tile_read_members(arena, store, key, &header, 0, MEMBER_COUNT, &contents)))
      continue;
    static const char junk[256] = "no cubin";
    contents.members[MEMBER_CUBIN] = (Bytes){junk, sizeof junk};
    Bytes bytes = tile_encode_entry(arena, key, ENTRY_KERNEL, &contents);
    error = store->callbacks.write(store->user_data, key, bytes.data, bytes.size);
    spoiled++;
  }
  return spoiled && !error ? TILE_OK
                           : tile_error(tile_arena_context(arena), NO_LOCATION, "no kernel entry was spoiled");
}

static TileStatus run(Tool *tool) {
  if (tool->argc != 2)
    return tile_usage_error(tool, "expected a folder");
  TileStore *store = NULL;
  TILE_TRY(tile_store_open(tool->context, tool->argv[1], NULL, &store));
  TileStatus status = spoil(tool->arena, store);
  tile_store_destroy(store);
  return status;
}

int main(int argc, char **argv) {
  return tile_tool_main("spoil-cubins", argc, argv, run);
}
