#include "Fixture.h"

// `values` reads like "i1/sabc": a letter for each value's type, then its text.
static TileCacheKey key_from(const char *purpose, const char *values) {
  KeyBuilder builder;
  tile_key_begin(&builder, purpose);
  char *copy = tile_duplicate_string(user.arena, values, strlen(values));
  for (char *value; (value = strsep(&copy, "/"));) {
    const char *text = value + 1;
    switch (*value) {
    case 'b':
      tile_key_add_bool(&builder, *text == '1');
      break;
    case 'i':
      tile_key_add_integer(&builder, strtoll(text, NULL, 10));
      break;
    case 'f':
      tile_key_add_float(&builder, strtod(text, NULL));
      break;
    case 's':
    case 'n':
      tile_key_add_string(&builder, *value == 's' ? text : NULL);
      break;
    case 't':
      tile_key_add_type(&builder, text);
      break;
    case 'x':
      tile_key_add_bytes(&builder, (Bytes){text, strlen(text)});
      break;
    default:
      (*value == 'l' ? tile_key_add_list : tile_key_add_map)(&builder, strtoul(text, NULL, 10));
    }
  }
  return tile_key_finish(&builder);
}

TEST(different_values_give_different_keys) {
  static const char *const sequences[] = {
      "i1",          "f1",          "b1",          "s1",       "x1",       "t1",      "i0",    "f0",
      "f-0",         "b0",          "s",           "x",        "n",        "l0",      "m0",    "i-1",
      "i4294967297", "sab/sc",      "sa/sbc",      "sabc",     "sabc/s",   "i1/i2",   "i2/i1", "l2/i1/i2",
      "l1/i1/i2",    "l2/l1/i1/i2", "l1/l2/i1/i2", "m1/sa/i1", "l2/sa/i1", "l1/sa/i1"};
  for (size_t i = 0; i < COUNT_OF(sequences); i++) {
    TileCacheKey key = key_from("kernel", sequences[i]);
    TileCacheKey other_purpose = key_from("ptx", sequences[i]);
    assert_false(keys_equal(&key, &other_purpose));
    for (size_t j = 0; j < COUNT_OF(sequences); j++) {
      TileCacheKey other = key_from("kernel", sequences[j]);
      assert_int_equal(keys_equal(&key, &other), i == j);
    }
  }
}

TEST(a_key_is_blake3_of_tags_lengths_and_bytes) {
  unsigned char digest[32];
  tile_hash((Bytes){"", 0}, digest, sizeof digest);
  assert_memory_equal(digest, "\xaf\x13\x49\xb9\xf5\xf9\xa1\xa6", 8);
  static const char encoded[] = "s\3\0\0\0\0\0\0\0ptx"
                                "i\2\1\0\0\0\0\0\0";
  tile_hash((Bytes){encoded, sizeof encoded - 1}, digest, sizeof digest);
  TileCacheKey key = key_from("ptx", "i258");
  assert_memory_equal(key.bytes, digest, sizeof digest);
}

TEST(a_key_can_go_into_another) {
  TileCacheKey outer[2];
  for (int i = 0; i < 2; i++) {
    KeyBuilder builder;
    TileCacheKey inner = key_of(i);
    tile_key_begin(&builder, "kernel");
    tile_key_add_key(&builder, &inner);
    outer[i] = tile_key_finish(&builder);
  }
  assert_false(keys_equal(&outer[0], &outer[1]));
}

TEST(only_a_whole_key_parses) {
  TileCacheKey key = key_of(1);
  TileCacheKey parsed = {0};
  KeyText text = tile_key_text(&key);
  assert_true(tile_key_parse(text.digits, &parsed));
  assert_true(keys_equal(&key, &parsed));
  assert_false(tile_key_parse(text.digits + 1, &parsed));
  assert_false(tile_key_parse(tile_format(user.arena, "%s.tmp", text.digits), &parsed));
}

static TileStatus run(void *data) {
  (void)data;
  const struct CMUnitTest tests[] = {
      ROW(different_values_give_different_keys),
      ROW(a_key_is_blake3_of_tags_lengths_and_bytes),
      ROW(a_key_can_go_into_another),
      ROW(only_a_whole_key_parses),
  };
  return cmocka_run_group_tests(tests, NULL, NULL) ? TILE_ERROR_INTERNAL : TILE_OK;
}

int main(void) {
  return run_with_context(run);
}
