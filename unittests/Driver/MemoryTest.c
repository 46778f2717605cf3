// Running out of memory is a status that leaks nothing, and compiling leaves nothing behind.
#include "Support/File.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "FailingAllocator.h"

#include <cmocka.h>

// AddressSanitizer makes each allocation from an arena a call of malloc, so there a small module has thousands.
#ifdef __SANITIZE_ADDRESS__
static const bool is_sanitized = true;
#else
static const bool is_sanitized = false;
#endif

static const char small[] = "cuda_tile.module @small {\n"
                            "  param $N : int = 256\n"
                            "  entry @sum(%p: tile<ptr<i32>>) {\n"
                            "    %x = iota : tile<$N x i32>\n"
                            "    %y = reduce %x dim=0 identities=[0 : i32] : tile<$N x i32> -> tile<i32>\n"
                            "        (%a: tile<i32>, %b: tile<i32>) {\n"
                            "      %c = addi %a, %b : tile<i32>\n"
                            "      yield %c : tile<i32>\n"
                            "    }\n"
                            "    %t = store_ptr_tko weak %p, %y : tile<ptr<i32>>, tile<i32> -> token\n"
                            "  }\n"
                            "}\n";
static const Bytes small_source = {small, sizeof small - 1};

static TileContext *files;
static Bytes matmul, attention;
static int errors;

static void count_error(const TileDiagnostic *diagnostic, void *data) {
  (void)data;
  errors += diagnostic->severity == TILE_SEVERITY_ERROR;
}

static TileStatus read_and_transform(Bytes source) {
  TileContext *context = NULL;
  TileModule *module = NULL;
  const char *text = NULL;
  errors = tile_context_create(count_error, NULL, &context) != TILE_OK;
  TileStatus status = errors ? TILE_ERROR_MEMORY : tile_module_parse(context, NULL, source.data, source.size, &module);
  if (status == TILE_OK)
    status = tile_module_run_passes(module, "specialize,default", NULL);
  if (status == TILE_OK)
    status = tile_module_text(module, &text);
  tile_module_destroy(module);
  assert_true(!context || !context->arenas);
  tile_context_destroy(context);
  return status;
}

static void fail_each_allocation(Bytes source) {
  assert_int_equal(read_and_transform(source), TILE_OK);
  long refused = 0;
  for (long failing = 1, left = 0; left <= 0; failing++) {
    long before = live;
    countdown = failing;
    TileStatus status = read_and_transform(source);
    left = countdown;
    countdown = 0;
    // The C library gets by without some of its own, such as qsort's.
    if ((status != TILE_OK && (status != TILE_ERROR_MEMORY || left > 0)) || errors != (status != TILE_OK) ||
        live != before)
      fail_msg("allocation %ld: status %d, %d errors, %ld leaks", failing, status, errors, live - before);
    refused += status != TILE_OK;
  }
  print_message("%ld allocations failed in turn\n", refused);
  assert_true(refused > 0);
}

static void each_allocation_of_a_parse_and_the_passes_may_fail(void **state) {
  (void)state;
  fail_each_allocation(small_source);
  if (!is_sanitized) {
    fail_each_allocation(matmul);
    fail_each_allocation(attention);
  }
}

static TileStatus compile(TileContext *context, Bytes source, size_t most_bytes) {
  TileModule *module = NULL;
  TileArtifact *artifact = NULL;
  TileCompileOptions options = {sizeof options, .ptx_only = true};
  assert_int_equal(tile_module_parse(context, NULL, source.data, source.size, &module), TILE_OK);
  assert_int_equal(tile_module_specialize(module, NULL, 0), TILE_OK);
  context->most_bytes = most_bytes;
  TileStatus status = tile_compile(module, &options, &artifact);
  context->most_bytes = SIZE_MAX;
  tile_artifact_destroy(artifact);
  tile_module_destroy(module);
  assert_null(context->arenas);
  return status;
}

static size_t heap_in_use(void) {
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

// LLVM cannot survive a failed malloc, so here the context's budget fails our allocations alone. LeakSanitizer then
// checks that LLVM's objects were freed.
static void the_lowering_may_run_out_too(void **state) {
  (void)state;
  enum { STEP = 16384 };
  TileContext *context = NULL;
  assert_int_equal(tile_context_create(NULL, NULL, &context), TILE_OK);
  size_t most_bytes = 0;
  TileStatus status = TILE_ERROR_MEMORY;
  for (; status == TILE_ERROR_MEMORY; most_bytes += STEP)
    status = compile(context, matmul, most_bytes);
  assert_int_equal(status, TILE_OK);
  assert_true(most_bytes > STEP);
  tile_context_destroy(context);
}

static void a_thousand_compiles_do_not_grow_the_heap(void **state) {
  (void)state;
  if (is_sanitized) // its allocator keeps no such figures
    skip();
  enum { WARM_UP = 100, COMPILES = 1000, LARGE_EVERY = 100 };
  enum { MOST_CACHED_BYTES = 7 * 64 * (32 + 1040) / 2 }; // glibc keeps 7 freed blocks of each of 64 sizes
  TileContext *context = NULL;
  assert_int_equal(tile_context_create(NULL, NULL, &context), TILE_OK);
  size_t before = 0;
  long live_before = 0;
  for (int i = -WARM_UP; i < COMPILES; i++) {
    before = i == 0 ? heap_in_use() : before;
    live_before = i == 0 ? live : live_before;
    assert_int_equal(compile(context, i % LARGE_EVERY ? small_source : attention, SIZE_MAX), TILE_OK);
  }
  size_t after = heap_in_use();
  print_message("%ld blocks in %zu bytes became %ld in %zu\n", live_before, before, live, after);
  assert_int_equal(live, live_before);
  assert_true(after <= before + MOST_CACHED_BYTES);
  tile_context_destroy(context);
}

static TileStatus read_files(void *data) {
  (void)data;
  Arena *arena = tile_arena_create(files);
  TILE_TRY(tile_read_file(arena, TILE_SOURCE_DIR "/examples/matmul.mlir", &matmul));
  return tile_read_file(arena, TILE_SOURCE_DIR "/test/cases/bytecode/attention.tileirbc", &attention);
}

int main(void) {
  if (tile_context_create(NULL, NULL, &files) != TILE_OK || tile_protect(files, read_files, NULL) != TILE_OK)
    return EXIT_FAILURE;
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_allocation_of_a_parse_and_the_passes_may_fail),
                                     cmocka_unit_test(the_lowering_may_run_out_too),
                                     cmocka_unit_test(a_thousand_compiles_do_not_grow_the_heap)};
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  tile_context_destroy(files);
  return failures;
}
