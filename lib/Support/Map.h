// Hash maps in an arena. A zeroed map is empty, and a missing key reads as NULL. There is no iteration, so no output
// can depend on an address.
#pragma once

#include "Support/Arena.h"

typedef struct {
  struct MapEntry *entries;
  size_t count, capacity;
} Map;

// Keyed by address.
void *tile_map_get(const Map *map, const void *key);
void tile_map_put(Arena *arena, Map *map, const void *key, const void *value);

// Keyed by content, which is copied. One map holds one kind of key.
void *tile_map_get_bytes(const Map *map, const void *key, size_t size);
void tile_map_put_bytes(Arena *arena, Map *map, const void *key, size_t size, const void *value);

// The copy borrows the keys.
Map tile_map_copy(Arena *arena, const Map *map);
