#include "Support/Arena.h"

#include "Support/Limits.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

// Under AddressSanitizer every allocation is its own chunk, so that overruns are seen.
#ifdef __SANITIZE_ADDRESS__
enum { FIRST_CHUNK = 0, LARGEST_CHUNK = 0, GRANULE = 1 };
#else
enum { FIRST_CHUNK = 4096, LARGEST_CHUNK = 65536, GRANULE = alignof(max_align_t) };
#endif

typedef struct Chunk {
  struct Chunk *next;
  alignas(max_align_t) char bytes[];
} Chunk;

typedef struct Cleanup {
  struct Cleanup *next;
  void (*run)(void *data);
  void *data;
} Cleanup;

struct Arena {
  TileContext *context;
  Arena *older, **link;
  uint64_t serial;
  Chunk *chunks;
  Cleanup *cleanups;
  char *next;
  size_t room, chunk_size, held_bytes;
};

static void join(Arena *arena, TileContext *context) {
  arena->context = context;
  arena->older = context->arenas;
  arena->link = &context->arenas;
  arena->serial = context->arenas_made++;
  if (arena->older)
    arena->older->link = &arena->older;
  context->arenas = arena;
  context->held_bytes += arena->held_bytes;
}

static void leave(const Arena *arena) {
  arena->context->held_bytes -= arena->held_bytes;
  *arena->link = arena->older;
  if (arena->older)
    arena->older->link = arena->link;
}

void tile_arena_move(Arena *arena, TileContext *context) {
  leave(arena);
  join(arena, context);
}

Arena *tile_arena_create(TileContext *context) {
  Arena *arena = malloc(sizeof *arena);
  if (!arena)
    tile_out_of_memory(context);
  *arena = (Arena){.chunk_size = FIRST_CHUNK};
  join(arena, context);
  return arena;
}

void tile_arena_destroy(Arena *arena) {
  if (!arena)
    return;
  while (arena->cleanups) {
    Cleanup cleanup = *arena->cleanups;
    free(arena->cleanups);
    arena->cleanups = cleanup.next;
    cleanup.run(cleanup.data);
  }
  while (arena->chunks) {
    Chunk *chunk = arena->chunks;
    arena->chunks = chunk->next;
    free(chunk);
  }
  leave(arena);
  free(arena);
}

void tile_arena_destroy_since(TileContext *context, uint64_t first_arena) {
  // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): destroying an arena unlinks it
  while (context->arenas && context->arenas->serial >= first_arena)
    tile_arena_destroy(context->arenas);
}

TileContext *tile_arena_context(const Arena *arena) {
  return arena->context;
}

void tile_arena_defer(Arena *arena, void (*cleanup)(void *data), void *data) {
  Cleanup *entry = malloc(sizeof *entry);
  if (!entry) {
    cleanup(data);
    tile_out_of_memory(arena->context);
  }
  *entry = (Cleanup){arena->cleanups, cleanup, data};
  arena->cleanups = entry;
}

static char *add_chunk(Arena *arena, size_t size) {
  TileContext *context = arena->context;
  if (context->held_bytes + size > context->most_bytes)
    tile_give_up(context, NO_LOCATION, "the module needs more than the limit of %d MiB of memory",
                 MEMORY_BUDGET / MEBIBYTE);
  Chunk *chunk = calloc(1, sizeof(Chunk) + size);
  if (!chunk)
    tile_out_of_memory(context);
  context->held_bytes += size;
  arena->held_bytes += size;
  chunk->next = arena->chunks;
  arena->chunks = chunk;
  return chunk->bytes;
}

void *tile_allocate(Arena *arena, size_t count, size_t size) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
    tile_out_of_memory(arena->context);
  bytes = bytes ? (bytes + GRANULE - 1) / GRANULE * GRANULE : GRANULE;
  if (bytes > arena->room) {
    if (bytes > arena->chunk_size / 4)
      return add_chunk(arena, bytes);
    arena->next = add_chunk(arena, arena->chunk_size);
    arena->room = arena->chunk_size;
    if (arena->chunk_size != LARGEST_CHUNK)
      arena->chunk_size *= 2;
  }
  void *memory = arena->next;
  arena->next += bytes;
  arena->room -= bytes;
  return memory;
}

void *tile_duplicate(Arena *arena, const void *bytes, size_t size) {
  void *copy = tile_allocate(arena, size, 1);
  return size ? memcpy(copy, bytes, size) : copy;
}

char *tile_duplicate_string(Arena *arena, const char *text, size_t size) {
  char *copy = tile_allocate(arena, size + 1, 1);
  return size ? memcpy(copy, text, size) : copy;
}

void *tile_vector_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size) {
  if (count < *capacity)
    return items;
  size_t larger = count ? 2 * count : 2;
  void *moved = tile_allocate(arena, larger, item_size);
  *capacity = larger;
  return count ? memcpy(moved, items, count * item_size) : moved;
}
