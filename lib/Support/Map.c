#include "Support/Map.h"

#include <string.h>

#define BY_ADDRESS SIZE_MAX

typedef struct MapEntry {
  const void *key; // NULL in a free entry
  size_t size;
  uint64_t hash;
  const void *value;
} MapEntry;

static uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
  return hash ^ hash >> 32;
}

static MapEntry entry_for(const void *key, size_t size) {
  if (size == BY_ADDRESS)
    return (MapEntry){key, size, mix(0, (uintptr_t)key)};
  uint64_t hash = size;
  for (size_t at = 0; at < size; at += 8) {
    uint64_t word = 0;
    memcpy(&word, (const char *)key + at, size - at < 8 ? size - at : 8);
    hash = mix(hash, word);
  }
  return (MapEntry){size ? key : "", size, mix(hash, 0)};
}

static bool same_key(const MapEntry *a, const MapEntry *b) {
  if (a->hash != b->hash || a->size != b->size)
    return false;
  return a->size == BY_ADDRESS ? a->key == b->key : memcmp(a->key, b->key, a->size) == 0;
}

static MapEntry *probe(const Map *map, const MapEntry *wanted) {
  for (size_t at = wanted->hash;; at++) {
    MapEntry *entry = &map->entries[at & (map->capacity - 1)];
    if (!entry->key || same_key(entry, wanted))
      return entry;
  }
}

static void grow(Arena *arena, Map *map) {
  Map larger = {NULL, map->count, map->capacity ? 2 * map->capacity : 16};
  larger.entries = NEW_ARRAY(arena, MapEntry, larger.capacity);
  for (size_t i = 0; i < map->capacity; i++)
    if (map->entries[i].key)
      *probe(&larger, &map->entries[i]) = map->entries[i];
  *map = larger;
}

void *tile_map_get_bytes(const Map *map, const void *key, size_t size) {
  MapEntry wanted = entry_for(key, size);
  return map->count && wanted.key ? (void *)probe(map, &wanted)->value : NULL;
}

void tile_map_put_bytes(Arena *arena, Map *map, const void *key, size_t size, const void *value) {
  if (2 * map->count >= map->capacity)
    grow(arena, map);
  MapEntry wanted = entry_for(key, size);
  MapEntry *entry = probe(map, &wanted);
  if (!entry->key) {
    if (size != BY_ADDRESS)
      wanted.key = tile_duplicate(arena, key, size);
    *entry = wanted;
    map->count++;
  }
  entry->value = value;
}

void *tile_map_get(const Map *map, const void *key) {
  return tile_map_get_bytes(map, key, BY_ADDRESS);
}

void tile_map_put(Arena *arena, Map *map, const void *key, const void *value) {
  tile_map_put_bytes(arena, map, key, BY_ADDRESS, value);
}

Map tile_map_copy(Arena *arena, const Map *map) {
  return (Map){tile_duplicate(arena, map->entries, map->capacity * sizeof(MapEntry)), map->count, map->capacity};
}
