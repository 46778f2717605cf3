#include "Support/Memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BUFFERS = (1 << (63 - MEMORY_SLOT_BITS)) - 1 };
#define HALF_SLOT ((uint64_t)1 << (MEMORY_SLOT_BITS - 1))

static void free_buffers(void *data) {
  Memory *memory = data;
  for (size_t i = 0; i < memory->buffers.count; i++)
    if (!memory->buffers.items[i].is_borrowed)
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

bool tile_memory_borrow(Memory *memory, void *bytes, uint64_t size, MemoryLabel label, uint64_t *address) {
  if (memory->buffers.count >= MOST_BUFFERS || size >= HALF_SLOT / 2)
    return false;
  *address = buffer_address(memory->buffers.count) + (uintptr_t)bytes % MEMORY_ALIGNMENT;
  VECTOR_PUSH(memory->arena, &memory->buffers, (MemoryBuffer){bytes, *address, size, label, true});
  return true;
}

// These slots alone are used again, or a program could launch only so many times.
void tile_memory_return(Memory *memory, size_t first, size_t count) {
  for (size_t i = first; i < first + count; i++)
    memory->buffers.items[i].bytes = NULL;
  for (; memory->buffers.count; memory->buffers.count--) {
    const MemoryBuffer *last = &memory->buffers.items[memory->buffers.count - 1];
    if (last->bytes || (memory->buffers.count <= first && !last->is_borrowed))
      break;
  }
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

bool tile_memory_free(Memory *memory, uint64_t address) {
  MemoryBuffer *buffer = tile_memory_buffer(memory, address);
  if (!buffer || !buffer->bytes || buffer->address != address)
    return false;
  free(buffer->bytes);
  buffer->bytes = NULL;
  return true;
}

const char *tile_memory_describe(const Memory *memory, Arena *arena, uint64_t address, uint64_t size) {
  const MemoryBuffer *buffer = tile_memory_buffer(memory, address);
  const char *unit = size == 1 ? "byte" : "bytes";
  if (!buffer)
    return tile_format(arena, "%" PRIu64 " %s at address 0x%" PRIx64 ", which is in no buffer", size, unit, address);
  const char *owner = !buffer->bytes       ? "a freed buffer of"
                      : buffer->label.rank ? tile_format(arena, "'%s', which spans", buffer->label.name)
                                           : "a buffer of";
  return tile_format(arena, "%" PRIu64 " %s at offset %" PRId64 " of %s %" PRIu64 " bytes", size, unit,
                     (int64_t)(address - buffer->address), owner, buffer->size);
}

// Longer strides take their share of the offset first.
static int64_t coordinate_of(const MemoryLabel *label, int64_t offset, int wanted) {
  for (int64_t limit = INT64_MAX;;) {
    int longest = -1;
    for (int dim = 0; dim < label->rank; dim++)
      if (label->strides[dim] > 0 && label->strides[dim] < limit &&
          (longest < 0 || label->strides[dim] >= label->strides[longest]))
        longest = dim;
    if (longest < 0)
      return 0;
    limit = label->strides[longest];
    if (longest == wanted)
      return offset / limit;
    offset %= limit;
  }
}

const char *tile_memory_name_element(const Memory *memory, Arena *arena, uint64_t address) {
  const MemoryBuffer *buffer = tile_memory_buffer(memory, address);
  if (!buffer || !buffer->bytes || !buffer->label.name)
    return "memory";
  const MemoryLabel *label = &buffer->label;
  int64_t offset = (int64_t)(address - buffer->address - label->lead_bytes) / label->item_bytes;
  if (!label->rank)
    return tile_format(arena, "element %" PRId64 " of '%s'", offset, label->name);
  Text text = {arena};
  for (int dim = 0; dim < label->rank; dim++)
    tile_text_printf(&text, "%s%" PRId64, dim ? ", " : "element [", coordinate_of(label, offset, dim));
  tile_text_printf(&text, "] of '%s'", label->name);
  return text.data;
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
