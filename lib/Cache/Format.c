#include "Cache/Format.h"

#include "Cache/Key.h"
#include "Cache/Store.h"

#include <endian.h>
#include <string.h>
#include <zstd.h>
#include <zstd_errors.h>

// A few kilobytes of zstd can stand for gigabytes, so the members' sizes together are bounded before any is read.
enum { LARGEST_CONTENTS = 1 << 28, COMPRESSION_LEVEL = 6 };

static const char magic[8] = {'T', 'I', 'L', 'E', 'C', 'A', 'C', 'H'};

// As stored: little-endian, without padding. The row of an absent member is zero but for its number.
typedef struct {
  uint32_t member, stored_size, size;
  unsigned char checksum[CHECKSUM_SIZE];
} StoredRow;

typedef struct {
  char magic[sizeof magic];
  uint32_t format, kind;
  TileCacheKey key;
  StoredRow rows[MEMBER_COUNT];
  unsigned char checksum[CHECKSUM_SIZE];
} StoredHeader;

_Static_assert(sizeof(StoredHeader) == 204, "a change to the header needs a new ENTRY_FORMAT");

static const struct {
  const char *name;
  int eager_members;
  bool required[MEMBER_COUNT];
} kinds[ENTRY_KIND_COUNT] = {
    [ENTRY_KERNEL] = {"kernel", MEMBER_CUBIN + 1, {true, true, true}},
    [ENTRY_PROGRAM] = {"program", MEMBER_CUBIN + 1, {true, true, true, [MEMBER_HOST_SOURCE] = true}},
    [ENTRY_PTX] = {"ptx", MEMBER_PTX + 1, {[MEMBER_PTX] = true}},
    [ENTRY_TUNING] = {"tuning", MEMBER_METADATA + 1, {[MEMBER_METADATA] = true}},
};

const char *tile_entry_kind_name(EntryKind kind) {
  return kinds[kind].name;
}

const char *tile_member_name(Member member) {
  static const char *const names[MEMBER_COUNT] = {"metadata", "cubin", "ptx", "tile-ir", "host-source"};
  return names[member];
}

int tile_eager_members(EntryKind kind) {
  return kinds[kind].eager_members;
}

Member tile_missing_member(EntryKind kind, const EntryContents *contents) {
  Member member = 0;
  while (member < MEMBER_COUNT && (contents->members[member].size || !kinds[kind].required[member]))
    member++;
  return member;
}

static Bytes checked_part(const StoredHeader *header) {
  return (Bytes){(const char *)header, offsetof(StoredHeader, checksum)};
}

static bool has_checksum(Bytes bytes, const unsigned char *expected) {
  unsigned char found[CHECKSUM_SIZE];
  tile_hash(bytes, found, sizeof found);
  return memcmp(found, expected, sizeof found) == 0;
}

Bytes tile_encode_entry(Arena *arena, const TileCacheKey *key, EntryKind kind, const EntryContents *contents) {
  size_t capacity = sizeof(StoredHeader);
  size_t total = 0;
  for (Member member = 0; member < MEMBER_COUNT; member++) {
    total += contents->members[member].size;
    if (total > LARGEST_CONTENTS)
      return (Bytes){0};
    capacity += ZSTD_compressBound(contents->members[member].size);
  }
  char *bytes = tile_allocate(arena, capacity, 1);
  size_t size = sizeof(StoredHeader);
  StoredHeader header = {.format = htole32(ENTRY_FORMAT), .kind = htole32(kind), .key = *key};
  memcpy(header.magic, magic, sizeof magic);
  for (Member member = 0; member < MEMBER_COUNT; member++) {
    Bytes raw = contents->members[member];
    StoredRow *row = &header.rows[member];
    row->member = htole32(member);
    if (!raw.size)
      continue;
    size_t stored_size = ZSTD_compress(bytes + size, capacity - size, raw.data, raw.size, COMPRESSION_LEVEL);
    // With room for the worst case, only zstd's own allocation can fail.
    if (ZSTD_isError(stored_size))
      tile_out_of_memory(tile_arena_context(arena));
    row->stored_size = htole32((uint32_t)stored_size);
    row->size = htole32((uint32_t)raw.size);
    tile_hash((Bytes){bytes + size, stored_size}, row->checksum, CHECKSUM_SIZE);
    size += stored_size;
  }
  tile_hash(checked_part(&header), header.checksum, CHECKSUM_SIZE);
  memcpy(bytes, &header, sizeof header);
  return (Bytes){bytes, size};
}

static bool decode_header(const StoredHeader *stored, const TileCacheKey *key, uint64_t entry_size,
                          EntryHeader *header) {
  if (memcmp(stored->magic, magic, sizeof magic) != 0 || le32toh(stored->format) != ENTRY_FORMAT ||
      !has_checksum(checked_part(stored), stored->checksum) || !keys_equal(&stored->key, key) ||
      le32toh(stored->kind) >= ENTRY_KIND_COUNT)
    return false;
  header->kind = (EntryKind)le32toh(stored->kind);
  uint64_t offset = sizeof *stored;
  uint64_t total = 0;
  for (Member member = 0; member < MEMBER_COUNT; member++) {
    const StoredRow *row = &stored->rows[member];
    Frame *frame = &header->frames[member];
    *frame = (Frame){offset, le32toh(row->stored_size), le32toh(row->size)};
    memcpy(frame->checksum, row->checksum, CHECKSUM_SIZE);
    total += frame->size;
    if (le32toh(row->member) != member || total > LARGEST_CONTENTS ||
        frame->stored_size > ZSTD_compressBound(frame->size) || (!frame->size && kinds[header->kind].required[member]))
      return false;
    offset += frame->stored_size;
  }
  return offset == entry_size;
}

int tile_read_entry_header(TileStore *store, const TileCacheKey *key, EntryHeader *header) {
  StoredHeader stored = {0};
  uint64_t entry_size = 0;
  int error = store->callbacks.read(store->user_data, key, 0, &stored, sizeof stored, &entry_size);
  if (error)
    return error;
  return decode_header(&stored, key, entry_size, header) ? 0 : ENTRY_DAMAGED;
}

static bool decode_member(Arena *arena, const Frame *frame, const char *stored, Bytes *member) {
  if (!has_checksum((Bytes){stored, frame->stored_size}, frame->checksum) ||
      ZSTD_getFrameContentSize(stored, frame->stored_size) != frame->size)
    return false;
  char *raw = tile_allocate(arena, (size_t)frame->size + 1, 1);
  size_t size = ZSTD_decompress(raw, frame->size, stored, frame->stored_size);
  if (ZSTD_getErrorCode(size) == ZSTD_error_memory_allocation)
    tile_out_of_memory(tile_arena_context(arena));
  *member = (Bytes){raw, frame->size};
  return size == frame->size;
}

int tile_read_members(Arena *arena, TileStore *store, const TileCacheKey *key, const EntryHeader *header, int first,
                      int end, EntryContents *contents) {
  uint64_t start = header->frames[first].offset;
  size_t size = header->frames[end - 1].offset + header->frames[end - 1].stored_size - start;
  char *stored = tile_allocate(arena, size, 1);
  uint64_t entry_size = 0;
  int error = size ? store->callbacks.read(store->user_data, key, start, stored, size, &entry_size) : 0;
  for (int member = first; member < end && !error; member++) {
    const Frame *frame = &header->frames[member];
    if (frame->size && !decode_member(arena, frame, stored + (frame->offset - start), &contents->members[member]))
      error = ENTRY_DAMAGED;
  }
  return error;
}
