// Fails each allocation of a session with the JIT in turn. LLVM cannot survive that, so the device is the interpreter.
#include "JitFixture.h"

#include "FailingAllocator.h"

#include <stdalign.h>

static TileStatus tune_and_call(float *data) {
  TileContext *own = NULL;
  TileDevice *device = NULL;
  TileFunction *function = NULL;
  DLTensor x = floats(data, &(int64_t){4});
  TileFunctionOptions options = {sizeof options, .flags = TILE_FUNCTION_TUNE};
  TileStatus status = tile_context_create(NULL, NULL, &own);
  if (status == TILE_OK)
    status = tile_device_create(own, TILE_DEVICE_INTERPRETER, NULL, &device);
  if (status == TILE_OK)
    status = tile_function_from_source(own, device, NULL, scale_source, strlen(scale_source), &options, &function);
  if (status == TILE_OK)
    status = tile_function_call(own, function, LIST(tile_tensor(NULL, &x), tile_float(NULL, 1)), NULL, NULL);
  tile_function_destroy(function);
  tile_device_destroy(device);
  tile_context_destroy(own);
  return status;
}

static void running_out_of_memory_is_a_status_and_leaks_nothing(UNUSED_STATE) {
  for (long failing = 1, left = 0; left <= 0; failing++) {
    alignas(16) float data[4] = {[3] = 5};
    long before = live;
    countdown = failing;
    TileStatus status = tune_and_call(data);
    left = countdown;
    countdown = 0;
    if ((status != TILE_OK && (status != TILE_ERROR_MEMORY || left > 0)) || data[3] != (status == TILE_OK ? 11 : 5) ||
        live != before)
      fail_msg("allocation %ld: status %d, result %g, %ld leaks", failing, status, data[3], live - before);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(running_out_of_memory_is_a_status_and_leaks_nothing)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
