// Measures what the JIT adds to a launch, and what a kernel on disk costs a new function.
#include "Clock.h"
#include "Common/Options.h"
#include "Runtime/Function.h"
#include "Support/Api.h"

#include <stdio.h>

// A batch is short enough never to wait for room in the driver's queue.
enum { BATCH = 200, SIDE = 64, TENSORS = 3, PARAMETERS = 4 * TENSORS };

typedef struct {
  Tool *tool;
  TileDevice *device;
  TileCache *cache;
  TileFunction *function;
  TileKernel *kernel;
  DLTensor tensors[TENSORS];
  TileArgument arguments[TENSORS + 1];
} Bench;

static TileStatus time_batch(Bench *bench, bool is_bare, double *time) {
  TileContext *context = bench->tool->context;
  const Cuda *cuda = bench->device->cuda;
  int32_t side = SIDE;
  void *parameters[PARAMETERS];
  for (int i = 0; i < PARAMETERS; i++)
    parameters[i] = i % 4 ? (void *)&side : (void *)&bench->tensors[i / 4].data;
  TileLaunchOptions launch = {sizeof launch};
  double start = now_us();
  for (int i = 0; i < BATCH && is_bare; i++)
    if (cuda->launch(bench->kernel->loaded, 1, 1, 1, 1, 1, 1, 0, NULL, parameters, NULL) != CUDA_SUCCESS)
      return tile_fail(context, TILE_ERROR_DEVICE, NO_LOCATION, "the bare launch failed");
  for (int i = 0; i < BATCH && !is_bare; i++)
    TILE_TRY(tile_function_call(context, bench->function, bench->arguments, TENSORS + 1, &launch, NULL));
  *time = (now_us() - start) / BATCH;
  return tile_device_synchronize(context, bench->device, NULL);
}

static TileStatus time_launches(Bench *bench) {
  double bare[ROUNDS];
  double eager[ROUNDS];
  for (int round = 0; round < ROUNDS; round++) {
    TILE_TRY(time_batch(bench, true, &bare[round]));
    TILE_TRY(time_batch(bench, false, &eager[round]));
  }
  printf("eager call: %.3f us over a bare cuLaunchKernel of %.3f us, on %s\n", median(eager) - median(bare),
         median(bare), tile_device_name(bench->device));
  return TILE_OK;
}

static TileStatus find_on_disk(Arena *scratch, void *data) {
  const Bench *bench = data;
  TileBinding binding;
  TILE_TRY(tile_bind(scratch, bench->function, bench->arguments, TENSORS + 1, &binding));
  return tile_make_kernel(scratch, bench->function, &binding, &binding.values, NULL);
}

// All that a first call does before the driver's load: bind, parse, specialise, hash, read and decompress.
static TileStatus time_hits(Bench *bench) {
  double times[ROUNDS];
  uint64_t hits = tile_cache_counter(bench->cache, TILE_CACHE_STORE_HITS);
  for (int round = 0; round < ROUNDS; round++) {
    tile_cache_clear_memory(bench->cache);
    double start = now_us();
    TILE_TRY(tile_with_scratch(bench->tool->context, find_on_disk, bench));
    times[round] = now_us() - start;
  }
  if (tile_cache_counter(bench->cache, TILE_CACHE_STORE_HITS) != hits + ROUNDS)
    return tile_fail(bench->tool->context, TILE_ERROR_IO, NO_LOCATION, "the store did not keep the kernel");
  printf("disk hit: %.0f us from the call to the cubin\n", median(times));
  return TILE_OK;
}

static TileStatus measure(Bench *bench, const char *path) {
  TileContext *context = bench->tool->context;
  static int64_t shape[] = {SIDE, SIDE};
  Bytes source;
  TILE_TRY(tile_read_file(bench->tool->arena, path, &source));
  TILE_TRY(tile_device_create(context, TILE_DEVICE_CUDA, NULL, &bench->device));
  for (int i = 0; i < TENSORS; i++) {
    DLTensor *tensor = &bench->tensors[i];
    *tensor = (DLTensor){NULL,
                         {kDLCUDA, tile_device_ordinal(bench->device)},
                         2,
                         tile_dlpack_type(i == TENSORS - 1 ? TYPE_F32 : TYPE_F16),
                         shape};
    TILE_TRY(tile_device_allocate(context, bench->device, sizeof(float) * SIDE * SIDE, &tensor->data));
    bench->arguments[i] = tile_tensor(NULL, tensor);
  }
  bench->arguments[TENSORS] = tile_integer("TM", SIDE);
  TileCompileOptions compile = {sizeof compile, .cache = bench->cache};
  TILE_TRY(tile_function_from_source(context, bench->device, path, source.data, source.size,
                                     &(TileFunctionOptions){sizeof(TileFunctionOptions), .compile = &compile},
                                     &bench->function));
  TILE_TRY(tile_function_call(context, bench->function, bench->arguments, TENSORS + 1, NULL, &bench->kernel));
  if (bench->kernel->parameter_count != PARAMETERS)
    return tile_usage_error(bench->tool, "expected the kernel of examples/embed");
  TILE_TRY(time_launches(bench));
  return time_hits(bench);
}

static TileStatus run(Tool *tool) {
  const char *path = NULL;
  const char *folder = NULL;
  const Option options[] = {{"cache", "FOLDER", "Where to store the kernel", .value = &folder}};
  CommandLine command_line = {"examples/embed/matmul.mlir --cache FOLDER",
                              "Times repeated eager calls and disk hits on a GPU.", options, COUNT_OF(options),
                              .input = &path};
  bool answered = false;
  TILE_TRY(tile_parse_command_line(tool, &command_line, &answered));
  if (answered || !path || !folder)
    return answered ? TILE_OK : tile_usage_error(tool, "expected a kernel and --cache");
  Bench bench = {tool};
  TileStore *store = NULL;
  TILE_TRY(tile_store_open(tool->context, folder, NULL, &store));
  TileStatus status = tile_cache_create(tool->context, 0, &bench.cache);
  if (status == TILE_OK) {
    tile_cache_set_store(bench.cache, store);
    status = measure(&bench, path);
  }
  tile_function_destroy(bench.function);
  tile_device_destroy(bench.device);
  tile_cache_destroy(bench.cache);
  tile_store_destroy(store);
  return status;
}

int main(int argc, char **argv) {
  return tile_tool_main("jit-bench", argc, argv, run);
}
