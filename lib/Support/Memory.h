// The global memory of a device that is really the host.
//
// Buffer i starts in the middle of slot i + 1 of the address space. Slots are 1 TiB and never reused, so a shift finds
// the buffer of an address, an overrun meets no neighbour, and a pointer that is stale or cut to 32 bits meets nothing.
// Like a GPU's, buffers are aligned to 256 bytes and no more.
#pragma once

#include "Support/Diagnostic.h"

enum { MEMORY_SLOT_BITS = 40, MEMORY_ALIGNMENT = 256 };

// What a buffer holds, for reports. It borrows what it points to.
typedef struct {
  const char *name; // NULL if nothing is known
  int item_bytes;
  int rank;               // if 0, elements are counted from the first
  const int64_t *strides; // in items
  bool is_read_only;
  uint64_t lead_bytes; // before the first item
} MemoryLabel;

typedef struct {
  char *bytes; // NULL once freed
  uint64_t address, size;
  MemoryLabel label;
  bool is_borrowed;
} MemoryBuffer;

typedef struct {
  Arena *arena;
  VECTOR(MemoryBuffer) buffers;
} Memory;

// The memory and all its buffers go with the arena.
Memory *tile_memory_create(Arena *arena);

// The new buffer is zeroed.
TILE_CHECKED TileStatus tile_memory_allocate(Memory *memory, uint64_t size, uint64_t *address);

// Makes a buffer of the caller's bytes, aligned as they are. False if there is no room. Buffers that were borrowed one
// after another, when there were `first` in all, are returned together.
bool tile_memory_borrow(Memory *memory, void *bytes, uint64_t size, MemoryLabel label, uint64_t *address);
void tile_memory_return(Memory *memory, size_t first, size_t count);

// False if no live buffer starts at `address`.
bool tile_memory_free(Memory *memory, uint64_t address);

// The buffer, live or freed, whose slot holds `address`; or NULL.
static inline MemoryBuffer *tile_memory_buffer(const Memory *memory, uint64_t address) {
  uint64_t index = (address >> MEMORY_SLOT_BITS) - 1;
  return index < memory->buffers.count ? &memory->buffers.items[index] : NULL;
}

// The host's pointer to `size` bytes at `address`, or NULL unless they all lie in one live buffer.
static inline void *tile_memory_find(const Memory *memory, uint64_t address, uint64_t size) {
  const MemoryBuffer *buffer = tile_memory_buffer(memory, address);
  if (!buffer)
    return NULL;
  uint64_t offset = address - buffer->address;
  return buffer->bytes && offset <= buffer->size && size <= buffer->size - offset ? buffer->bytes + offset : NULL;
}

// Says where an access that was not found lies, such as "4 bytes at offset 1024 of a buffer of 1024 bytes".
const char *tile_memory_describe(const Memory *memory, Arena *arena, uint64_t address, uint64_t size);

// Names the element at an address, as in "element [3, 5] of 'x'".
const char *tile_memory_name_element(const Memory *memory, Arena *arena, uint64_t address);

// Copies, or reports that the range is outside every buffer.
TILE_CHECKED TileStatus tile_memory_write(Memory *memory, uint64_t address, const void *bytes, size_t size);
TILE_CHECKED TileStatus tile_memory_read(const Memory *memory, uint64_t address, void *bytes, size_t size);
