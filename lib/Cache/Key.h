// Builds a key from a sequence of values. Each is hashed as a type tag, a 64-bit length or value, and any bytes, so two
// different sequences never give the hash the same input: 1, 1.0 and true differ, as do ("ab", "c") and ("a", "bc").
#pragma once

#include "Support/Hash.h"
#include "tile/Cache.h"

typedef struct {
  Hasher hasher;
} KeyBuilder;

// `purpose` keeps apart the keys of different things that are made from the same values, such as "kernel" and "ptx".
void tile_key_begin(KeyBuilder *builder, const char *purpose);
TileCacheKey tile_key_finish(const KeyBuilder *builder);

void tile_key_add_bool(KeyBuilder *builder, bool value);
void tile_key_add_integer(KeyBuilder *builder, int64_t value);
// By its bits, so 0.0 and -0.0 differ.
void tile_key_add_float(KeyBuilder *builder, double value);
// NULL differs from the empty string.
void tile_key_add_string(KeyBuilder *builder, const char *text);
void tile_key_add_bytes(KeyBuilder *builder, Bytes bytes);
// A type, by its printed form.
void tile_key_add_type(KeyBuilder *builder, const char *text);
void tile_key_add_key(KeyBuilder *builder, const TileCacheKey *key);
// `count` values follow.
void tile_key_add_list(KeyBuilder *builder, size_t count);
// `count` pairs of a name and a value follow, which the caller has sorted by name.
void tile_key_add_map(KeyBuilder *builder, size_t count);

static inline bool keys_equal(const TileCacheKey *a, const TileCacheKey *b) {
  return __builtin_memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

// In lower-case hexadecimal, terminated.
typedef struct {
  char digits[2 * sizeof(TileCacheKey) + 1];
} KeyText;

KeyText tile_key_text(const TileCacheKey *key);
bool tile_key_parse(const char *digits, TileCacheKey *key);
