#include "Support/Memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BUFFERS = (1 << (63 - MEMORY_SLOT_BITS)) - 1 };
#define HALF_SLOT ((uint64_t)1 << (MEMORY_SLOT_BITS - 1))

static void free_buffers(void *data) {
  Memory *memory = data;
  for (size_t i = 0; i < memory->buffers.count; i++)
    free(memory->buffers.items[i].bytes);
}

Memory *tile_memory_create(Arena *arena) {
  Memory *memory = NEW(arena, Memory);
  memory->arena = arena;
  tile_arena_defer(arena, free_buffers, memory);
  return memory;
}

static uint64_t buffer_address(size_t index) {
  return ((uint64_t)(index + 1) << MEMORY_SLOT_BITS) + HALF_SLOT + MEMORY_ALIGNMENT;
}

bool tile_memory_borrow(Memory *memory, void *bytes, uint64_t size, uint64_t *address) {
  if (memory->buffers.count >= MOST_BUFFERS || size >= HALF_SLOT / 2)
    return false;
  *address = buffer_address(memory->buffers.count) + (uintptr_t)bytes % MEMORY_ALIGNMENT;
  VECTOR_PUSH(memory->arena, &memory->buffers, (MemoryBuffer){bytes, *address, size});
  return true;
}

// These slots alone are used again, or a program could launch only so many times.
void tile_memory_return(Memory *memory, size_t first, size_t count) {
  for (size_t i = first; i < first + count; i++)
    memory->buffers.items[i].bytes = NULL;
  while (memory->buffers.count > first && !memory->buffers.items[memory->buffers.count - 1].bytes)
    memory->buffers.count--;
}

TileStatus tile_memory_allocate(Memory *memory, uint64_t size, uint64_t *address) {
  size_t index = memory->buffers.count;
  *address = buffer_address(index);
  VECTOR_PUSH(memory->arena, &memory->buffers, (MemoryBuffer){NULL, *address, size});
  if (index < MOST_BUFFERS && size < HALF_SLOT / 2)
    memory->buffers.items[index].bytes = calloc(size ? size : 1, 1);
  if (memory->buffers.items[index].bytes)
    return TILE_OK;
  memory->buffers.count--;
  return tile_fail(tile_arena_context(memory->arena), TILE_ERROR_MEMORY, NO_LOCATION,
                   "cannot allocate a buffer of %" PRIu64 " bytes", size);
}

static MemoryBuffer *buffer_near(const Memory *memory, uint64_t address) {
  uint64_t index = (address >> MEMORY_SLOT_BITS) - 1;
  return index < memory->buffers.count ? &memory->buffers.items[index] : NULL;
}

bool tile_memory_free(Memory *memory, uint64_t address) {
  MemoryBuffer *buffer = buffer_near(memory, address);
  if (!buffer || !buffer->bytes || buffer->address != address)
    return false;
  free(buffer->bytes);
  buffer->bytes = NULL;
  return true;
}

const char *tile_memory_describe(const Memory *memory, Arena *arena, uint64_t address, uint64_t size) {
  const MemoryBuffer *buffer = buffer_near(memory, address);
  const char *unit = size == 1 ? "byte" : "bytes";
  if (!buffer)
    return tile_format(arena, "%" PRIu64 " %s at address 0x%" PRIx64 ", which is in no buffer", size, unit, address);
  return tile_format(arena, "%" PRIu64 " %s at offset %" PRId64 " of a %sbuffer of %" PRIu64 " bytes", size, unit,
                     (int64_t)(address - buffer->address), buffer->bytes ? "" : "freed ", buffer->size);
}

static TileStatus fail_copy(const Memory *memory, uint64_t address, size_t size) {
  return tile_fail(tile_arena_context(memory->arena), TILE_ERROR_DEVICE, NO_LOCATION, "copy out of bounds: %s",
                   tile_memory_describe(memory, memory->arena, address, size));
}

TileStatus tile_memory_write(Memory *memory, uint64_t address, const void *bytes, size_t size) {
  void *place = tile_memory_find(memory, address, size);
  if (!place)
    return fail_copy(memory, address, size);
  if (size)
    memcpy(place, bytes, size);
  return TILE_OK;
}

TileStatus tile_memory_read(const Memory *memory, uint64_t address, void *bytes, size_t size) {
  const void *place = tile_memory_find(memory, address, size);
  if (!place)
    return fail_copy(memory, address, size);
  if (size)
    memcpy(bytes, place, size);
  return TILE_OK;
}
