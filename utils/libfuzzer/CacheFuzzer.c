// Decodes a cache entry as it is, and again with its checksums made right, since no mutation would get past them.
#include "Harness.h"

#include "Cache/Format.h"
#include "Cache/Store.h"
#include "Support/Hash.h"

#include <string.h>

// From the table in docs/cache.md.
enum { KEY_AT = 16, ROWS_AT = 48, ROW_SIZE = 28, STORED_SIZE_IN_ROW = 4, CHECKSUM_IN_ROW = 12, CHECKSUM_AT = 188 };
enum { HEADER_SIZE = CHECKSUM_AT + CHECKSUM_SIZE, LARGEST_ENCODED_AGAIN = 1 << 16 };

static int read_range(void *data, const TileCacheKey *key, uint64_t offset, void *buffer, size_t size,
                      uint64_t *entry_size) {
  (void)key;
  const Bytes *entry = data;
  *entry_size = entry->size;
  if (offset < entry->size)
    memcpy(buffer, entry->data + offset, size < entry->size - offset ? size : entry->size - offset);
  return 0;
}

static bool decode(Arena *arena, Bytes entry, const TileCacheKey *key, EntryHeader *header, EntryContents *contents) {
  TileStore store = {{.read = read_range}, &entry};
  *contents = (EntryContents){0};
  if (tile_read_entry_header(&store, key, header))
    return false;
  int eager = tile_eager_members(header->kind);
  return !tile_read_members(arena, &store, key, header, 0, eager, contents) &&
         !tile_read_members(arena, &store, key, header, eager, MEMBER_COUNT, contents);
}

static void try_entry(Arena *arena, Bytes entry, const TileCacheKey *key) {
  EntryHeader header;
  EntryContents contents;
  if (!decode(arena, entry, key, &header, &contents))
    return;
  tile_fuzz_require(tile_missing_member(header.kind, &contents) == MEMBER_COUNT, "an incomplete entry is accepted");
  for (Member member = 0; member < MEMBER_COUNT; member++)
    if (contents.members[member].size > LARGEST_ENCODED_AGAIN)
      return;
  EntryContents again;
  tile_fuzz_require(decode(arena, tile_encode_entry(arena, key, header.kind, &contents), key, &header, &again),
                    "a written entry is refused");
  for (Member member = 0; member < MEMBER_COUNT; member++) {
    Bytes first = contents.members[member];
    Bytes second = again.members[member];
    tile_fuzz_require(first.size == second.size && (!first.size || memcmp(first.data, second.data, first.size) == 0),
                      "a written entry reads differently");
  }
}

// The entry is also cut or padded to the length that its table gives, where that is near its own.
static Bytes sealed(Arena *arena, Bytes input) {
  size_t room = 2 * input.size;
  char *bytes = memcpy(tile_allocate(arena, room, 1), input.data, input.size);
  size_t end = HEADER_SIZE;
  for (char *row = bytes + ROWS_AT; row < bytes + CHECKSUM_AT; row += ROW_SIZE) {
    uint32_t size = 0;
    memcpy(&size, row + STORED_SIZE_IN_ROW, sizeof size);
    if (size > room - end)
      break;
    tile_hash((Bytes){bytes + end, size}, row + CHECKSUM_IN_ROW, CHECKSUM_SIZE);
    end += size;
  }
  tile_hash((Bytes){bytes, CHECKSUM_AT}, bytes + CHECKSUM_AT, CHECKSUM_SIZE);
  return (Bytes){bytes, end};
}

TileStatus tile_fuzz_one(Arena *arena, Bytes input) {
  TileCacheKey key = {0};
  if (input.size >= HEADER_SIZE) {
    memcpy(&key, input.data + KEY_AT, sizeof key);
    try_entry(arena, sealed(arena, input), &key);
  }
  try_entry(arena, input, &key);
  return TILE_OK;
}
