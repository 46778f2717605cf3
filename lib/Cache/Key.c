#include "Cache/Key.h"

#include <endian.h>
#include <string.h>

static const char hexadecimal[] = "0123456789abcdef";

static void add_word(KeyBuilder *builder, char tag, uint64_t word) {
  uint64_t encoded = htole64(word);
  tile_hash_add(&builder->hasher, &tag, 1);
  tile_hash_add(&builder->hasher, &encoded, sizeof encoded);
}

static void add_sized(KeyBuilder *builder, char tag, const void *bytes, size_t size) {
  add_word(builder, tag, size);
  tile_hash_add(&builder->hasher, bytes, size);
}

void tile_key_begin(KeyBuilder *builder, const char *purpose) {
  tile_hash_begin(&builder->hasher);
  tile_key_add_string(builder, purpose);
}

TileCacheKey tile_key_finish(const KeyBuilder *builder) {
  TileCacheKey key;
  tile_hash_finish(&builder->hasher, key.bytes, sizeof key.bytes);
  return key;
}

void tile_key_add_bool(KeyBuilder *builder, bool value) {
  add_word(builder, 'b', value);
}

void tile_key_add_integer(KeyBuilder *builder, int64_t value) {
  add_word(builder, 'i', (uint64_t)value);
}

void tile_key_add_float(KeyBuilder *builder, double value) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  add_word(builder, 'f', bits);
}

void tile_key_add_string(KeyBuilder *builder, const char *text) {
  if (text)
    add_sized(builder, 's', text, strlen(text));
  else
    add_word(builder, 'n', 0);
}

void tile_key_add_bytes(KeyBuilder *builder, Bytes bytes) {
  add_sized(builder, 'x', bytes.data, bytes.size);
}

void tile_key_add_type(KeyBuilder *builder, const char *text) {
  add_sized(builder, 't', text, strlen(text));
}

void tile_key_add_key(KeyBuilder *builder, const TileCacheKey *key) {
  add_sized(builder, 'k', key->bytes, sizeof key->bytes);
}

void tile_key_add_list(KeyBuilder *builder, size_t count) {
  add_word(builder, 'l', count);
}

void tile_key_add_map(KeyBuilder *builder, size_t count) {
  add_word(builder, 'm', count);
}

KeyText tile_key_text(const TileCacheKey *key) {
  KeyText text = {0};
  for (size_t i = 0; i < sizeof key->bytes; i++) {
    text.digits[2 * i] = hexadecimal[key->bytes[i] >> 4];
    text.digits[2 * i + 1] = hexadecimal[key->bytes[i] & 15];
  }
  return text;
}

static int digit_value(char digit) {
  return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

bool tile_key_parse(const char *digits, TileCacheKey *key) {
  size_t count = strspn(digits, hexadecimal);
  if (count != 2 * sizeof key->bytes || digits[count])
    return false;
  for (size_t i = 0; i < sizeof key->bytes; i++)
    key->bytes[i] = (unsigned char)(16 * digit_value(digits[2 * i]) + digit_value(digits[2 * i + 1]));
  return true;
}
