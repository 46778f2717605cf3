#include "Runtime/Npy.h"

#include <stdio.h>
#include <string.h>

#include <cmocka.h>

typedef struct {
  TileContext *context;
  Arena *arena;
  void (*body)(void *test);
  int errors;
  char message[256];
} Test;

static void remember(const TileDiagnostic *diagnostic, void *data) {
  Test *test = data;
  test->errors++;
  snprintf(test->message, sizeof test->message, "%s", diagnostic->message);
}

static Bytes make_file(Test *test, int version, const char *header, const char *data, size_t size) {
  Text file = {test->arena};
  uint32_t header_size = (uint32_t)strlen(header);
  tile_text_printf(&file, "\x93NUMPY%c%c", version, 0);
  tile_text_append(&file, &header_size, version == 1 ? 2 : 4);
  tile_text_put(&file, header);
  tile_text_append(&file, data, size);
  return (Bytes){file.data, file.size};
}

// The copy has no byte to spare, so that sanitizers see any overrun.
static TileStatus parse(Test *test, Bytes file, NpyArray *array) {
  test->errors = 0;
  TileStatus status = tile_npy_parse(test->arena, "a.npy",
                                     (Bytes){tile_duplicate(test->arena, file.data, file.size), file.size}, array);
  assert_int_equal(test->errors, status != TILE_OK);
  return status;
}

static void versions_and_spellings(void *test) {
  static const char *const headers[] = {"{'descr': '<V2', 'fortran_order': False, 'shape': (2, 1), }   \n",
                                        "{\"shape\":(2L,1L,),\"descr\":\"|V2\",\"fortran_order\":False}"};
  for (int i = 0; i < 6; i++) {
    NpyArray array;
    assert_int_equal(parse(test, make_file(test, 1 + i / 2, headers[i % 2], "abcd", 4), &array), TILE_OK);
    assert_true(array.kind == 'V' && array.item_size == 2 && array.rank == 2 && array.shape[0] == 2 && array.size == 4);
    assert_memory_equal(array.data, "abcd", 4);
  }
}

static void orders(void *data) {
  Test *test = data;
  NpyArray array;
  const char *header = "{'descr': '>u2', 'fortran_order': True, 'shape': (2, 1, 3)}";
  assert_int_equal(parse(test, make_file(test, 1, header, "AaDdBbEeCcFf", 12), &array), TILE_OK);
  assert_memory_equal(array.data, "aAbBcCdDeEfF", 12);
  Bytes written = tile_npy_serialize(test->arena, &array);
  assert_int_equal(written.size, 128 + 12);
  assert_non_null(strstr(written.data + 10, "{'descr': '>u2', 'fortran_order': False, 'shape': (2, 1, 3), }"));
  assert_memory_equal(written.data + 127, "\nAaBbCcDdEeFf", 13);
}

static void scalars_and_empty_arrays(void *data) {
  Test *test = data;
  static const char *const shapes[] = {"()", "(0,)", "(3, 0)"};
  for (size_t i = 0; i < COUNT_OF(shapes); i++) {
    NpyArray array;
    const char *header = tile_format(test->arena, "{'descr': '|b1', 'fortran_order': True, 'shape': %s}", shapes[i]);
    assert_int_equal(parse(test, make_file(test, 1, header, "\1", i == 0), &array), TILE_OK);
    Bytes written = tile_npy_serialize(test->arena, &array);
    assert_non_null(strstr(written.data + 10, shapes[i]));
    assert_int_equal(parse(test, written, &array), TILE_OK);
    assert_int_equal(array.size, i == 0);
  }
}

static void refuse(Test *test, const char *header, const char *message) {
  NpyArray array;
  assert_int_equal(parse(test, make_file(test, 1, header, "abcd", 4), &array), TILE_ERROR_INPUT);
  if (!strstr(test->message, message))
    fail_msg("%s gave: %s", header, test->message);
}

static void bad_headers(void *data) {
  Test *test = data;
  refuse(test, "", "expected a dictionary");
  refuse(test, "{'descr': '|O'}", "its type is '|O'");
  refuse(test, "{'descr': '<c8'}", "its type is '<c8'");
  refuse(test, "{'descr': '<f16'}", "its type is '<f16'");
  refuse(test, "{'descr': [('a', '<i4')]}", "the name of a type");
  refuse(test, "{'descr': '<i4', 'shape': (1,)}", "each of 'descr'");
  refuse(test, "{'shape': (1,), 'shape': (1,), 'shape': (1,)}", "each of 'descr'");
  refuse(test, "{'fortran_order': 1}", "True or False");
  refuse(test, "{'shape': (-1,)}", "expected a size");
  refuse(test, "{'shape': (18446744073709551617,)}", "the end of the shape");
  refuse(test, "{'descr': '<i4', 'fortran_order': False, 'shape': (1,)} x", "the end of the dictionary");
  refuse(test, "{'descr': '<i2', 'fortran_order': False, 'shape': (1,)}",
         "needs 2 bytes of elements, but the file has 4");
  refuse(test, "{'descr': '<i4', 'fortran_order': False, 'shape': (4611686018427387905,)}", "more elements than");
  Text deep = {test->arena};
  for (int i = 0; i <= NPY_MAX_RANK; i++)
    tile_text_put(&deep, i ? "1," : "{'shape': (1,");
  refuse(test, deep.data, "the end of the shape");
}

static void damaged_files(void *data) {
  Test *test = data;
  NpyArray array;
  Bytes file = make_file(test, 2, "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 2), }", "abcdefgh", 8);
  for (size_t place = 0; place < file.size; place++) {
    assert_int_equal(parse(test, (Bytes){file.data, place}, &array), TILE_ERROR_INPUT);
    char *changed = tile_duplicate(test->arena, file.data, file.size);
    for (int byte = 0; byte < 256; byte++) {
      changed[place] = (char)byte;
      if (parse(test, (Bytes){changed, file.size}, &array) == TILE_OK)
        assert_int_equal(array.size, 8);
    }
  }
}

static TileStatus run_body(void *data) {
  Test *test = data;
  test->arena = tile_arena_create(test->context);
  test->body(test);
  return TILE_OK;
}

static void run(void **state) {
  Test *test = *state;
  assert_int_equal(tile_context_create(remember, test, &test->context), TILE_OK);
  assert_int_equal(tile_protect(test->context, run_body, test), TILE_OK);
  tile_context_destroy(test->context);
}

#define TEST(function)                                                                                                 \
  {                                                                                                                    \
    #function, run, .initial_state = &(Test) {                                                                         \
      .body = function                                                                                                 \
    }                                                                                                                  \
  }

int main(void) {
  const struct CMUnitTest tests[] = {TEST(versions_and_spellings), TEST(orders), TEST(scalars_and_empty_arrays),
                                     TEST(bad_headers), TEST(damaged_files)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
