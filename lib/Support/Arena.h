// Bump allocation, and growable vectors on top of it. Allocations are zeroed and never fail (see Context.h).
#pragma once

#include "Support/Context.h"

Arena *tile_arena_create(TileContext *context);
void tile_arena_destroy(Arena *arena);
void tile_arena_destroy_since(TileContext *context, uint64_t first_arena);
TileContext *tile_arena_context(const Arena *arena);
// Hands the arena to another context, as its newest.
void tile_arena_move(Arena *arena, TileContext *context);

// Runs `cleanup` when the arena goes, newest first, so that outside resources are also freed on the way out of an
// allocation failure.
void tile_arena_defer(Arena *arena, void (*cleanup)(void *data), void *data);

__attribute__((returns_nonnull)) void *tile_allocate(Arena *arena, size_t count, size_t size);
__attribute__((returns_nonnull)) void *tile_duplicate(Arena *arena, const void *bytes, size_t size);
__attribute__((returns_nonnull)) char *tile_duplicate_string(Arena *arena, const char *text, size_t size);

#define NEW(arena, type) ((type *)tile_allocate(arena, 1, sizeof(type)))
#define NEW_ARRAY(arena, type, count) ((type *)tile_allocate(arena, count, sizeof(type)))

// A zeroed vector is empty. Pushing may move the items.
#define VECTOR(type)                                                                                                   \
  struct {                                                                                                             \
    type *items;                                                                                                       \
    size_t count, capacity;                                                                                            \
  }

// Returns storage with room for one more item.
__attribute__((returns_nonnull)) void *tile_vector_grow(Arena *arena, void *items, size_t count, size_t *capacity,
                                                        size_t item_size);

#define VECTOR_PUSH(arena, vector, ...)                                                                                \
  do {                                                                                                                 \
    __typeof__(*(vector)->items) pushed_ = __VA_ARGS__;                                                                \
    (vector)->items = (__typeof__((vector)->items))tile_vector_grow(arena, (void *)(vector)->items, (vector)->count,   \
                                                                    &(vector)->capacity, sizeof(__typeof__(pushed_))); \
    (vector)->items[(vector)->count++] = pushed_;                                                                      \
  } while (0)
