// Measures what a launch plan adds to bare calls of the driver.
#include "Clock.h"
#include "Common/Options.h"
#include "Host/Program.h"

#include <stdio.h>

// A batch is short enough never to wait for room in the driver's queue.
enum { BATCH = 64, SIDE = 64, TENSORS = 3, SIZES = 3 };

// The kernel does nothing, but takes and assumes what a product would.
static const char source[] =
    "entry @product(%a: !p, %b: !p, %c: !p, %m: tile<i32>, %n: tile<i32>, %k: tile<i32>) {\n"
    "  assume div_by<16>, %a : !p\n"
    "  assume div_by<16>, %b : !p\n"
    "  assume div_by<16>, %c : !p\n"
    "  assume div_by<8>, %n : tile<i32>\n"
    "  assume div_by<8>, %k : tile<i32>\n"
    "}\n"
    "host.func @one(%a: tensor<f16[M, K]>, %b: tensor<f16[K, N]>, %c: out tensor<f16[M, N]>) {\n"
    "  host.launch @product grid(cdiv(M, 128), cdiv(N, 128)) (%a, %b, %c, M, N, K)\n"
    "}\n"
    "host.func @loop(%a: tensor<f16[M, K]>, %b: tensor<f16[K, N]>, %c: out tensor<f16[M, N]>) {\n"
    "  host.for I in (0 to 4) {\n"
    "    host.call @one(%a, %b, %c)\n"
    "  }\n"
    "}\n"
    "host.func @temporary(%a: tensor<f16[M, K]>, %b: tensor<f16[K, N]>, %c: out tensor<f16[M, N]>) {\n"
    "  host.alloc %t: tensor<f16[M, N]>\n"
    "  host.launch @product grid(cdiv(M, 128), cdiv(N, 128)) (%a, %b, %t, M, N, K)\n"
    "  host.launch @product grid(cdiv(M, 128), cdiv(N, 128)) (%t, %b, %c, M, N, K)\n"
    "}\n"
    "!p = tile<ptr<f16>>\n";

typedef struct {
  const char *entry, *description;
  int launches;
} Case;

static const Case cases[] = {
    {"one", "one launch", 1}, {"loop", "four calls of a helper", 4}, {"temporary", "two launches and a temporary", 2}};

typedef struct {
  TileContext *context;
  TileDevice *device;
  TileProgram *program;
  int launches;
  DLTensor tensors[TENSORS];
  TileArgument arguments[TENSORS];
} Bench;

// By hand, a temporary would take the same two calls of the driver.
static CudaResult call_bare(const Bench *bench, void **parameters, bool allocates) {
  const Cuda *cuda = bench->device->cuda;
  uint64_t temporary = 0;
  CudaResult result = allocates ? cuda->pool_allocate(&temporary, 2 * SIDE * SIDE, bench->program->pool, NULL) : 0;
  for (int i = 0; i < bench->launches && !result; i++)
    result = cuda->launch(bench->program->kernels[0]->loaded, 1, 1, 1, 1, 1, 1, 0, NULL, parameters, NULL);
  return result || !temporary ? result : cuda->pool_release(temporary, NULL);
}

typedef enum { PLAN, BARE, BARE_WITH_MEMORY, WAYS } Way;

static TileStatus time_batch(Bench *bench, Way way, double *time) {
  int32_t side = SIDE;
  void *parameters[TENSORS + SIZES];
  for (int i = 0; i < TENSORS + SIZES; i++)
    parameters[i] = i < TENSORS ? (void *)&bench->tensors[i].data : (void *)&side;
  double start = now_us();
  for (int i = 0; i < BATCH; i++) {
    if (way == PLAN)
      TILE_TRY(tile_program_run(bench->context, bench->program, bench->arguments, TENSORS, NULL));
    else if (call_bare(bench, parameters, way == BARE_WITH_MEMORY && bench->program->pool) != CUDA_SUCCESS)
      return tile_fail(bench->context, TILE_ERROR_DEVICE, NO_LOCATION, "a bare call of the driver failed");
  }
  *time = (now_us() - start) / (BATCH * bench->launches);
  return tile_device_synchronize(bench->context, bench->device, NULL);
}

static TileStatus measure(Bench *bench, const Case *measured) {
  TileModule *module = NULL;
  tile_program_destroy(bench->program);
  bench->program = NULL;
  bench->launches = measured->launches;
  TILE_TRY(tile_module_parse(bench->context, NULL, source, sizeof source - 1, &module));
  TILE_TRY(tile_program_create(module, bench->device,
                               &(TileProgramOptions){sizeof(TileProgramOptions), measured->entry}, &bench->program));
  double times[WAYS][ROUNDS];
  for (int round = 0; round < ROUNDS; round++)
    for (Way way = 0; way < WAYS; way++)
      TILE_TRY(time_batch(bench, way, &times[way][round]));
  double bare = median(times[BARE]);
  double with_memory = median(times[BARE_WITH_MEMORY]);
  printf("%s: %.3f us a launch over a bare cuLaunchKernel of %.3f us", measured->description,
         median(times[PLAN]) - bare, bare);
  if (bench->program->pool)
    printf(", of which the driver's allocation takes %.3f us", with_memory - bare);
  printf("\n");
  return TILE_OK;
}

static TileStatus measure_all(Bench *bench) {
  static int64_t shape[] = {SIDE, SIDE};
  TILE_TRY(tile_device_create(bench->context, TILE_DEVICE_CUDA, NULL, &bench->device));
  printf("on %s\n", tile_device_name(bench->device));
  for (int i = 0; i < TENSORS; i++) {
    DLTensor *tensor = &bench->tensors[i];
    *tensor = (DLTensor){NULL, {kDLCUDA, tile_device_ordinal(bench->device)}, 2, tile_dlpack_type(TYPE_F16), shape};
    TILE_TRY(tile_device_allocate(bench->context, bench->device, 2 * SIDE * SIDE, &tensor->data));
    bench->arguments[i] = tile_tensor(NULL, tensor);
  }
  for (size_t i = 0; i < COUNT_OF(cases); i++)
    TILE_TRY(measure(bench, &cases[i]));
  return TILE_OK;
}

static TileStatus run(Tool *tool) {
  const char *input = NULL;
  bool answered = false;
  TILE_TRY(tile_parse_command_line(
      tool, &(CommandLine){"", "Times host programs against bare launches on a GPU.", .input = &input}, &answered));
  if (answered || input)
    return answered ? TILE_OK : tile_usage_error(tool, "expected no arguments");
  Bench bench = {tool->context};
  TileStatus status = measure_all(&bench);
  tile_program_destroy(bench.program);
  tile_device_destroy(bench.device);
  return status;
}

int main(int argc, char **argv) {
  return tile_tool_main("program-bench", argc, argv, run);
}
