// How compiling and the JIT use the cache.
#include "JitFixture.h"

#include <stdalign.h>
#include <sys/stat.h>
#include <unistd.h>

static TileKernel *call_store(TileFunction *function, TileDeviceKind kind) {
  alignas(16) int32_t value = 0;
  DLTensor p = one_integer(&value, kind);
  TileKernel *kernel = NULL;
  OK(tile_function_call(context, function, LIST(tile_tensor(NULL, &p), tile_integer(NULL, 7)), NULL, &kernel));
  assert_int_equal(value, 7);
  return kernel;
}

static const char *part_of(TileArtifact *artifact, TilePart part) {
  const char *bytes = NULL;
  OK(tile_artifact_part(context, artifact, part, &bytes, NULL));
  return bytes;
}

static void there_is_no_store_by_default(UNUSED_STATE) {
  setenv("XDG_CACHE_HOME", folder, 1);
  setenv("TILE_CACHE_DIR", folder, 1);
  TileCompileOptions plain = {sizeof plain};
  call_store(function_with(TILE_DEVICE_SIMULATOR, store_source, (TileFunctionOptions){.compile = &plain}),
             TILE_DEVICE_SIMULATOR);
  call_store(function_of(TILE_DEVICE_CUDA, store_source), TILE_DEVICE_CUDA);
  assert_null(tile_cache_store(cache));
  assert_int_equal(rmdir(folder), 0);
  assert_int_equal(mkdir(folder, 0700), 0);
}

static void launches_succeed_with_a_file_for_a_root(UNUSED_STATE) {
  assert_int_equal(rmdir(folder), 0);
  assert_int_equal(mknod(folder, S_IFREG | 0600, 0), 0);
  tile_cache_set_store(cache, store);
  call_store(function_of(TILE_DEVICE_SIMULATOR, store_source), TILE_DEVICE_SIMULATOR);
  assert_true(counted(TILE_CACHE_IO_ERRORS) > 0);
}

static void compiling_from_shapes_alone_stores_what_a_launch_then_hits(UNUSED_STATE) {
  tile_cache_set_store(cache, store);
  DLTensor p = one_integer(NULL, TILE_DEVICE_CUDA);
  TileKernel *kernel = NULL;
  OK(tile_function_kernel(context, function_of(TILE_DEVICE_CUDA, store_source), LIST(tile_tensor(NULL, &p)), &kernel));
  assert_int_equal(counted(TILE_CACHE_WRITES), 2);
  tile_cache_clear_memory(cache);
  call_store(function_of(TILE_DEVICE_CUDA, store_source), TILE_DEVICE_CUDA);
  assert_int_equal(counted(TILE_CACHE_STORE_HITS), 1);
  assert_int_equal(counted(TILE_CACHE_COMPILES), 1);
  assert_int_equal(counted(TILE_CACHE_LINKS), 1);
}

static void source_loads_on_first_request_and_is_then_kept(UNUSED_STATE) {
  tile_cache_set_store(cache, store);
  call_store(function_of(TILE_DEVICE_CUDA, store_source), TILE_DEVICE_CUDA);
  TileArtifact *artifacts[2];
  for (int i = 0; i < 2; i++) {
    tile_cache_clear_memory(cache);
    artifacts[i] = tile_kernel_artifact(call_store(function_of(TILE_DEVICE_CUDA, store_source), TILE_DEVICE_CUDA));
  }
  const char *ptx = part_of(artifacts[0], TILE_PART_DEVICE_SOURCE);
  assert_non_null(strstr(ptx, ".entry store"));
  tile_cache_set_store(cache, NULL);
  assert_ptr_equal(part_of(artifacts[0], TILE_PART_DEVICE_SOURCE), ptx);
  assert_string_equal(part_of(artifacts[0], TILE_PART_ALL_SOURCE), ptx);
  assert_null(part_of(artifacts[0], TILE_PART_HOST_SOURCE));
  FAILS(tile_artifact_part(context, artifacts[1], TILE_PART_DEVICE_SOURCE, &ptx, NULL), TILE_ERROR_IO,
        "no longer holds");
}

static void a_bare_cubin_launches_and_has_no_source(UNUSED_STATE) {
  TileArtifact *whole = tile_kernel_artifact(call_store(function_of(TILE_DEVICE_CUDA, store_source), TILE_DEVICE_CUDA));
  const char *cubin = NULL;
  size_t size = 0;
  OK(tile_artifact_part(context, whole, TILE_PART_CUBIN, &cubin, &size));
  TileArtifact *bare = NULL;
  TileKernel *kernel = NULL;
  OK(tile_artifact_from_cubin(context, cubin, size, part_of(whole, TILE_PART_SIGNATURES), &bare));
  FAILS(tile_kernel_load(context, devices[TILE_DEVICE_SIMULATOR], bare, NULL, &kernel), TILE_ERROR_INPUT,
        "needs the PTX");
  OK(tile_kernel_load(context, devices[TILE_DEVICE_CUDA], bare, "store", &kernel));
  tile_artifact_destroy(bare);
  assert_null(part_of(tile_kernel_artifact(kernel), TILE_PART_DEVICE_SOURCE));
  assert_null(part_of(tile_kernel_artifact(kernel), TILE_PART_HOST_SOURCE));
  assert_string_equal(part_of(tile_kernel_artifact(kernel), TILE_PART_ALL_SOURCE), "");
  int32_t value = 0;
  OK(tile_kernel_launch(context, kernel, LIST(tile_integer("value", 3), tile_pointer("p", &value)), NULL));
  assert_int_equal(value, 3);
  tile_kernel_destroy(kernel);
}

static void a_compiled_module_loads_from_its_artifact(UNUSED_STATE) {
  TileModule *module = NULL;
  TileArtifact *artifact = NULL;
  OK(tile_module_parse(context, NULL, store_source, strlen(store_source), &module));
  OK(tile_compile(module, &(TileCompileOptions){sizeof(TileCompileOptions), "sm_80", .ptx_only = 1}, &artifact));
  assert_null(part_of(artifact, TILE_PART_CUBIN));
  for (TileDeviceKind kind = TILE_DEVICE_SIMULATOR; kind <= TILE_DEVICE_CUDA; kind++) {
    TileKernel *kernel = NULL;
    int32_t value = 0;
    DLTensor p = one_integer(&value, kind);
    OK(tile_kernel_load(context, devices[kind], artifact, NULL, &kernel));
    OK(tile_kernel_launch(context, kernel, LIST(tile_tensor(NULL, &p), tile_integer(NULL, 4)), NULL));
    assert_int_equal(value, 4);
    tile_kernel_destroy(kernel);
  }
  tile_artifact_destroy(artifact);
}

static long number_after(TileArtifact *artifact, TilePart part, const char *words) {
  const char *text = NULL;
  OK(tile_artifact_part(context, artifact, part, &text, NULL));
  text = text ? strstr(text, words) : NULL;
  return text ? strtol(text + strlen(words), NULL, 10) : 0;
}

static long shared_bytes_declared(TileModule *module, TileCompileOptions options) {
  TileArtifact *artifact = NULL;
  options.struct_size = sizeof options;
  OK(tile_compile(module, &options, &artifact));
  long declared = number_after(artifact, TILE_PART_DEVICE_SOURCE, ".b8 __tile_shared[");
  long used = number_after(artifact, TILE_PART_SIGNATURES, " threads, ");
  assert_true(options.ptx_only ? used == declared : used > 48 << 10);
  tile_artifact_destroy(artifact);
  return declared;
}

static void the_ptx_beside_an_enlarged_cubin_suits_any_assembler(UNUSED_STATE) {
  TileModule *module = NULL;
  Arena *arena = tile_arena_create(context);
  Bytes text;
  OK(tile_read_file(arena, TILE_SOURCE_DIR "/examples/matmul.mlir", &text));
  OK(tile_module_parse(context, NULL, text.data, text.size, &module));
  assert_in_range(shared_bytes_declared(module, (TileCompileOptions){.target = "sm_80"}), 1, 48 << 10);
  assert_in_range(shared_bytes_declared(module, (TileCompileOptions){.target = "sm_80", .ptx_only = 1}), 1, 48 << 10);
  assert_in_range(
      shared_bytes_declared(
          module,
          (TileCompileOptions){.target = "sm_80", .ptx_only = 1, .max_shared_kib = 70, .features = "+large-shared"}),
      (48 << 10) + 1, 70 << 10);
  tile_module_destroy(module);
  tile_arena_destroy(arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      JIT_TEST(there_is_no_store_by_default),
      JIT_TEST(launches_succeed_with_a_file_for_a_root),
      JIT_TEST(compiling_from_shapes_alone_stores_what_a_launch_then_hits),
      JIT_TEST(source_loads_on_first_request_and_is_then_kept),
      JIT_TEST(a_bare_cubin_launches_and_has_no_source),
      JIT_TEST(a_compiled_module_loads_from_its_artifact),
      JIT_TEST(the_ptx_beside_an_enlarged_cubin_suits_any_assembler),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
