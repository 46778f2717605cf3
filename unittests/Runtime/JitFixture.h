// What the JIT's tests share. They use the public API alone.
#pragma once

#include "Folders.h"
#include "tile/Jit.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <dlpack/dlpack.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OK(call) assert_int_equal(call, TILE_OK)
#define LIST(...) (const TileArgument[]){__VA_ARGS__}, sizeof((TileArgument[]){__VA_ARGS__}) / sizeof(TileArgument)
#define FAILS(call, status, text)                                                                                      \
  do {                                                                                                                 \
    *first_error = '\0';                                                                                               \
    assert_int_equal(call, status);                                                                                    \
    if (!strstr(first_error, text))                                                                                    \
      fail_msg("expected '%s' in '%s'", text, first_error);                                                            \
  } while (0)
#define UNUSED_STATE void **state __attribute__((unused))
#define JIT_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

enum { MOST_FUNCTIONS = 8 };

static TileContext *context;
static TileDevice *devices[TILE_DEVICE_CUDA + 1];
static TileCache *cache;
static TileStore *store; // in `folder`; not installed at first
static TileFunction *functions[MOST_FUNCTIONS];
static size_t function_count;
static char folder[256], first_error[1024];

// x[i] = x[i] * SCALE + bias, a tile of N for each block.
static const char scale_source[] =
    "cuda_tile.module @test {\n"
    "  param $T : type of %x = f32\n"
    "  param $N : int = 16 tune [4, 16, 32]\n"
    "  param $SCALE : float = 2.0\n"
    "  param $EXTRA = {sizes = [1, [2, 3]], flag = true}\n"
    "  entry @scale(%x: tile<ptr<$T>>, %x.shape0: tile<i32>, %x.stride0: tile<i32>, %bias: tile<$T>) {\n"
    "    %view = make_tensor_view %x, shape = [%x.shape0], strides = [%x.stride0] : tile<i32> -> !view\n"
    "    %tiles = make_partition_view %view : !tiles\n"
    "    %i, %j, %k = get_tile_block_id : tile<i32>\n"
    "    %old, %loaded = load_view_tko weak %tiles[%i] : !tiles, tile<i32> -> !tile, token\n"
    "    %scale = constant <$T: $SCALE> : !tile\n"
    "    %one = reshape %bias : tile<$T> -> tile<1x$T>\n"
    "    %all = broadcast %one : tile<1x$T> -> !tile\n"
    "    %new = fma %old, %scale, %all : !tile\n"
    "    %t = store_view_tko weak %new, %tiles[%i] token = %loaded : !tile, !tiles, tile<i32> -> token\n"
    "  }\n"
    "}\n"
    "!view = tensor_view<?x$T, strides=[?]>\n"
    "!tiles = partition_view<tile=($N), !view>\n"
    "!tile = tile<$N x $T>\n";

// What the mock driver's every kernel does.
static const char store_source[] = "entry @store(%p: tile<ptr<i32>>, %value: tile<i32>) {\n"
                                   "  %t = store_ptr_tko weak %p, %value : tile<ptr<i32>>, tile<i32> -> token\n"
                                   "}\n";

static inline void note_error(const TileDiagnostic *diagnostic, void *data) {
  (void)data;
  if (diagnostic->severity == TILE_SEVERITY_ERROR && !*first_error)
    (void)snprintf(first_error, sizeof first_error, "%s:%u:%u: %s", diagnostic->file ? diagnostic->file : "",
                   diagnostic->line, diagnostic->column, diagnostic->message);
}

static inline int set_up(void **state) {
  (void)state;
  setenv("TILE_LIBCUDA", MOCK_CUDA, 1);
  setenv("MOCK_QUIET", "1", 1);
  assert_true(make_temporary_folder(folder, sizeof folder, "tile-jit"));
  OK(tile_context_create(note_error, NULL, &context));
  OK(tile_cache_create(context, 0, &cache));
  OK(tile_store_open(context, folder, NULL, &store));
  for (TileDeviceKind kind = TILE_DEVICE_INTERPRETER; kind <= TILE_DEVICE_CUDA; kind++)
    OK(tile_device_create(context, kind, NULL, &devices[kind]));
  return 0;
}

static inline int tear_down(void **state) {
  (void)state;
  while (function_count)
    tile_function_destroy(functions[--function_count]);
  for (TileDeviceKind kind = TILE_DEVICE_INTERPRETER; kind <= TILE_DEVICE_CUDA; kind++)
    tile_device_destroy(devices[kind]);
  tile_cache_destroy(cache);
  tile_store_destroy(store);
  tile_context_destroy(context);
  return tile_remove_tree(folder);
}

static inline TileFunction *function_with(TileDeviceKind kind, const char *source, TileFunctionOptions options) {
  TileCompileOptions compile = {sizeof compile, .cache = cache};
  options.struct_size = sizeof options;
  options.compile = options.compile ? options.compile : &compile;
  if (function_count >= MOST_FUNCTIONS)
    abort();
  OK(tile_function_from_source(context, devices[kind], "test.mlir", source, strlen(source), &options,
                               &functions[function_count]));
  return functions[function_count++];
}

static inline TileFunction *function_of(TileDeviceKind kind, const char *source) {
  return function_with(kind, source, (TileFunctionOptions){0});
}

static inline DLTensor floats(void *data, int64_t *size) {
  return (DLTensor){data, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, size};
}

// The mock driver's memory is the host's.
static inline DLTensor one_integer(void *data, TileDeviceKind kind) {
  return (DLTensor){data, {kind == TILE_DEVICE_CUDA ? kDLCUDA : kDLCPU, 0}, 0, {kDLInt, 32, 1}};
}

static inline void cover(void *size, const TileArgument *values, uint64_t grid[3]) {
  int64_t tile = tile_argument_find(values, "N")->as.integer;
  grid[0] = (uint64_t)((*(const int64_t *)size + tile - 1) / tile);
}

// A launch with enough tiles of N for a tensor of rank 1.
#define OVER(tensor)                                                                                                   \
  (&(TileLaunchOptions){sizeof(TileLaunchOptions), .choose_grid = cover, .user_data = (tensor).shape})

static inline uint64_t counted(TileCacheCounter counter) {
  return tile_cache_counter(cache, counter);
}
