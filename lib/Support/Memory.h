// The global memory of a device that is really the host.
//
// Buffer i starts in the middle of slot i + 1 of the address space. Slots are 1 TiB and never reused, so a shift finds
// the buffer of an address, an overrun meets no neighbour, and a pointer that is stale or cut to 32 bits meets nothing.
// Like a GPU's, buffers are aligned to 256 bytes and no more.
#pragma once

#include "Support/Diagnostic.h"

enum { MEMORY_SLOT_BITS = 40, MEMORY_ALIGNMENT = 256 };

typedef struct {
  char *bytes; // NULL once freed
  uint64_t address, size;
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
// after another, when there were `first` in all, must be returned together before the memory goes.
bool tile_memory_borrow(Memory *memory, void *bytes, uint64_t size, uint64_t *address);
void tile_memory_return(Memory *memory, size_t first, size_t count);

// False if no live buffer starts at `address`.
bool tile_memory_free(Memory *memory, uint64_t address);

// The host's pointer to `size` bytes at `address`, or NULL unless they all lie in one live buffer.
static inline void *tile_memory_find(const Memory *memory, uint64_t address, uint64_t size) {
  uint64_t index = (address >> MEMORY_SLOT_BITS) - 1;
  if (index >= memory->buffers.count)
    return NULL;
  const MemoryBuffer *buffer = &memory->buffers.items[index];
  uint64_t offset = address - buffer->address;
  return buffer->bytes && offset <= buffer->size && size <= buffer->size - offset ? buffer->bytes + offset : NULL;
}

// Says where an access that was not found lies, such as "4 bytes at offset 1024 of a buffer of 1024 bytes".
const char *tile_memory_describe(const Memory *memory, Arena *arena, uint64_t address, uint64_t size);

// Copies, or reports that the range is outside every buffer.
TILE_CHECKED TileStatus tile_memory_write(Memory *memory, uint64_t address, const void *bytes, size_t size);
TILE_CHECKED TileStatus tile_memory_read(const Memory *memory, uint64_t address, void *bytes, size_t size);
