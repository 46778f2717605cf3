// Damaged input must be refused with one error, or else give a module that prints, parses back and can be written.
#include "Bytecode/Bytecode.h"
#include "Driver/Input.h"
#include "Support/File.h"

#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

typedef struct {
  const char *path; // under test/
  bool as_bytecode; // to convert text first
  size_t stride;    // between the bytes that are damaged
  TileContext *context;
  int errors;
} Sample;

static void count_error(const TileDiagnostic *diagnostic, void *data) {
  ((Sample *)data)->errors += diagnostic->severity == TILE_SEVERITY_ERROR;
}

static const ParseOptions options = {.allow_schedule = true};

static void check_accepted(Arena *arena, const Module *module, bool from_bytecode) {
  Text text = {arena};
  tile_print_module_with_locations(module, &text);
  Modules again = {0};
  assert_int_equal(tile_parse_text(arena, "printed", (Bytes){text.data, text.size}, options, &again), TILE_OK);
  Text reprinted = {arena};
  tile_print_module_with_locations(again.items[0], &reprinted);
  assert_string_equal(text.data, reprinted.data);
  tile_module_destroy(again.items[0]);
  if (from_bytecode)
    assert_int_equal(tile_write_bytecode(module, BYTECODE_NEWEST_MINOR, &(Text){arena}), TILE_OK);
}

// The input is copied to the heap at its exact size, so that a sanitizer sees any read past it.
static bool accepts(Sample *sample, const char *bytes, size_t size) {
  char *copy = malloc(size);
  assert_non_null(copy);
  Bytes input = {memcpy(copy, bytes, size), size};
  Arena *arena = tile_arena_create(sample->context);
  Modules modules = {0};
  sample->errors = 0;
  TileStatus status = tile_read_modules(arena, "damaged", input, options, &modules);
  bool is_bytecode = tile_is_bytecode(input);
  free(copy);
  assert_int_equal(sample->errors, status != TILE_OK);
  assert_int_equal(modules.count > 0, status == TILE_OK);
  for (size_t i = 0; i < modules.count; i++) {
    check_accepted(arena, modules.items[i], is_bytecode);
    tile_module_destroy(modules.items[i]);
  }
  tile_arena_destroy(arena);
  return status == TILE_OK;
}

static TileStatus load(Sample *sample, Arena *arena, Text *contents) {
  Bytes file;
  TILE_TRY(tile_read_file(arena, tile_format(arena, "%s/test/%s", TILE_SOURCE_DIR, sample->path), &file));
  if (!sample->as_bytecode) {
    tile_text_append(contents, file.data, file.size);
    return TILE_OK;
  }
  Modules modules = {0};
  TILE_TRY(tile_parse_text(arena, sample->path, file, options, &modules));
  return tile_write_bytecode(modules.items[0], BYTECODE_NEWEST_MINOR, contents);
}

static TileStatus damage(void *data) {
  Sample *sample = data;
  Text contents = {tile_arena_create(sample->context)};
  TILE_TRY(load(sample, contents.arena, &contents));
  assert_true(accepts(sample, contents.data, contents.size));
  bool is_bytecode = tile_is_bytecode((Bytes){contents.data, contents.size});
  for (size_t size = 1; size < contents.size; size += sample->stride)
    assert_false(accepts(sample, contents.data, size) && is_bytecode);

  static const uint8_t flips[] = {0x01, 0x02, 0x10, 0x80, 0xff};
  size_t refused = 0;
  for (size_t at = 0; at < contents.size; at += sample->stride) {
    char original = contents.data[at];
    for (size_t i = 0; i < COUNT_OF(flips); i++) {
      contents.data[at] = (char)(original ^ flips[i]);
      refused += !accepts(sample, contents.data, contents.size);
    }
    contents.data[at] = original;
  }
  assert_true(refused > 0);
  return TILE_OK;
}

static void test_sample(void **state) {
  Sample *sample = *state;
  assert_int_equal(tile_context_create(count_error, sample, &sample->context), TILE_OK);
  assert_int_equal(tile_protect(sample->context, damage, sample), TILE_OK);
  tile_context_destroy(sample->context);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      {"a case", test_sample, .initial_state = &(Sample){"cases/bytecode/axpy_13_1.tileirbc", false, 1}},
      {"every op as bytecode", test_sample, .initial_state = &(Sample){"Asm/every-op.mlir", true, 5}},
      {"every op as text", test_sample, .initial_state = &(Sample){"Asm/every-op.mlir", false, 17}},
      {"other spellings", test_sample, .initial_state = &(Sample){"Asm/spellings.mlir", false, 5}},
      {"scheduling ops", test_sample, .initial_state = &(Sample){"Asm/schedule.mlir", false, 1}},
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
