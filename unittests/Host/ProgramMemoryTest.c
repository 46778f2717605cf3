// Fails each allocation of a host program's life in turn. LLVM cannot survive that, so no kernel is compiled.
#include "Host/ProgramFixture.h"

#include "FailingAllocator.h"

static const char source[] = "entry @store(%p: tile<ptr<i32>>, %value: tile<i32>) {\n"
                             "  %t = store_ptr_tko weak %p, %value : tile<ptr<i32>>, tile<i32> -> token\n"
                             "}\n"
                             "entry @idle() {}\n"
                             "host.func @main(%x: tensor<i32[]>) {\n"
                             "  host.alloc %t: tensor<i32[]>\n"
                             "  host.launch @idle grid(1) ()\n"
                             "  host.launch @store grid(1) (%x, 7)\n"
                             "}\n";
static const char signatures[] =
    "entry @store(%p: tile<ptr<i32>>, %value: tile<i32>) {} // 32 threads, 0 bytes of shared memory\n"
    "entry @idle() {} // 32 threads, 0 bytes of shared memory\n";

typedef struct {
  TileContext *context;
  TileDevice *device;
  TileArtifact *kernels, *artifact;
  TileProgram *program;
} Session;

static TileStatus generate_and_run(Session *session, int32_t *result) {
  TileModule *module = NULL;
  DLTensor x = one_integer(result, TILE_DEVICE_INTERPRETER);
  TILE_TRY(tile_context_create(NULL, NULL, &session->context));
  TILE_TRY(tile_device_create(session->context, TILE_DEVICE_INTERPRETER, NULL, &session->device));
  TILE_TRY(tile_module_parse(session->context, NULL, source, strlen(source), &module));
  TILE_TRY(tile_artifact_from_cubin(session->context, "cubin", strlen("cubin"), signatures, &session->kernels));
  TILE_TRY(tile_program_compile(module, OPTIONS(.kernels = session->kernels), &session->artifact));
  TILE_TRY(tile_program_create(module, session->device, NULL, &session->program));
  return tile_program_run(session->context, session->program, LIST(tile_tensor(NULL, &x)), NULL);
}

static void running_out_of_memory_is_a_status_and_leaks_nothing(UNUSED_STATE) {
  for (long failing = 1, left = 0; left <= 0; failing++) {
    Session session = {0};
    int32_t result = 0;
    long before = live;
    countdown = failing;
    TileStatus status = generate_and_run(&session, &result);
    left = countdown;
    countdown = 0;
    tile_program_destroy(session.program);
    tile_artifact_destroy(session.artifact);
    tile_artifact_destroy(session.kernels);
    tile_device_destroy(session.device);
    tile_context_destroy(session.context);
    if ((status == TILE_OK ? result != 7 : status != TILE_ERROR_MEMORY || left > 0) || live != before)
      fail_msg("allocation %ld: status %d, result %d, %ld leaks", failing, status, result, live - before);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(running_out_of_memory_is_a_status_and_leaks_nothing)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
