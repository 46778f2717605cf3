// The bytes of an entry: a header, then one zstd frame for each member that is present, in the order of the members.
// docs/cache.md has the layout. The header holds its key, a checksum of each frame and one of itself, so whatever a
// store returns is either what one writer wrote under this key, or is refused.
#pragma once

#include "Support/Text.h"
#include "tile/Cache.h"

enum { ENTRY_FORMAT = 1, CHECKSUM_SIZE = 16 };

// The numbers of both enums are part of the format. The members that a hit needs come first.
typedef enum { MEMBER_METADATA, MEMBER_CUBIN, MEMBER_PTX, MEMBER_TILE_IR, MEMBER_HOST_SOURCE, MEMBER_COUNT } Member;

typedef enum {
  ENTRY_KERNEL,  // requires launch metadata, cubin and PTX
  ENTRY_PROGRAM, // those, and host source
  ENTRY_PTX,     // PTX
  ENTRY_TUNING,  // metadata, which names the winner
  ENTRY_KIND_COUNT
} EntryKind;

// An empty member is absent.
typedef struct {
  Bytes members[MEMBER_COUNT];
} EntryContents;

typedef struct {
  uint64_t offset;
  uint32_t stored_size, size;
  unsigned char checksum[CHECKSUM_SIZE];
} Frame;

typedef struct {
  EntryKind kind;
  Frame frames[MEMBER_COUNT];
} EntryHeader;

const char *tile_entry_kind_name(EntryKind kind);
const char *tile_member_name(Member member);

// A hit loads this many members, from the first.
int tile_eager_members(EntryKind kind);

// Returns a required member that `contents` lacks, or MEMBER_COUNT.
Member tile_missing_member(EntryKind kind, const EntryContents *contents);

// Empty if a member is too large for the format.
Bytes tile_encode_entry(Arena *arena, const TileCacheKey *key, EntryKind kind, const EntryContents *contents);

// The readers return 0, the store's errno value, or ENTRY_DAMAGED.
enum { ENTRY_DAMAGED = -1 };

// Refuses an entry of the wrong length, and one that lacks a member that its kind requires.
int tile_read_entry_header(TileStore *store, const TileCacheKey *key, EntryHeader *header);

// Loads the members from `first` up to `end` in one read. They are terminated, and live in `arena`.
int tile_read_members(Arena *arena, TileStore *store, const TileCacheKey *key, const EntryHeader *header, int first,
                      int end, EntryContents *contents);
