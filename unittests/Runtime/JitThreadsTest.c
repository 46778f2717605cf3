// Eight threads on one function. This also runs under ThreadSanitizer.
#include "JitFixture.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { THREADS = 8, CALLS = 20 };

typedef struct {
  TileFunction *function;
  bool (*call)(TileContext *own, TileFunction *function, int number);
  pthread_barrier_t start;
  atomic_int right;
} Race;

static bool call_scale(TileContext *own, TileFunction *function, int number) {
  alignas(16) float data[8] = {[7] = 3};
  DLTensor x = floats(data, &(int64_t){8});
  return tile_function_call(own, function, LIST(tile_tensor(NULL, &x), tile_float(NULL, number)), OVER(x), NULL) ==
             TILE_OK &&
         data[7] == (float)(6 + number);
}

static bool call_store(TileContext *own, TileFunction *function, int number) {
  alignas(16) int32_t value = -1;
  DLTensor p = one_integer(&value, TILE_DEVICE_CUDA);
  TileKernel *kernel = NULL;
  const char *ptx = NULL;
  return tile_function_call(own, function,
                            LIST(tile_tensor(NULL, &p), tile_integer(NULL, number), tile_bool("odd", number % 2)), NULL,
                            &kernel) == TILE_OK &&
         tile_artifact_part(own, tile_kernel_artifact(kernel), TILE_PART_DEVICE_SOURCE, &ptx, NULL) == TILE_OK && ptx &&
         value == number;
}

static void *run_thread(void *data) {
  Race *race = data;
  TileContext *own = NULL;
  TileStatus status = tile_context_create(NULL, NULL, &own);
  pthread_barrier_wait(&race->start);
  for (int number = 0; status == TILE_OK && number < CALLS; number++)
    race->right += race->call(own, race->function, number);
  tile_context_destroy(own);
  return NULL;
}

static void run_race(Race *race) {
  pthread_t threads[THREADS];
  tile_cache_set_store(cache, store);
  assert_int_equal(pthread_barrier_init(&race->start, NULL, THREADS), 0);
  for (int i = 0; i < THREADS; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, run_thread, race), 0);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  pthread_barrier_destroy(&race->start);
  assert_int_equal(race->right, THREADS * CALLS);
}

static void eight_threads_compile_each_kernel_once(UNUSED_STATE) {
  run_race(&(Race){function_of(TILE_DEVICE_CUDA, store_source), call_store});
  assert_int_equal(counted(TILE_CACHE_COMPILES), 2);
  assert_int_equal(tile_function_counter(functions[0], TILE_FUNCTION_KERNELS), 2);
}

static void eight_threads_tune_once(UNUSED_STATE) {
  for (TileDeviceKind kind = TILE_DEVICE_INTERPRETER; kind <= TILE_DEVICE_SIMULATOR; kind++) {
    TileFunction *function = function_with(kind, scale_source, (TileFunctionOptions){.flags = TILE_FUNCTION_TUNE});
    run_race(&(Race){function, call_scale});
    assert_int_equal(tile_function_counter(function, TILE_FUNCTION_TUNINGS), 1);
  }
  assert_int_equal(counted(TILE_CACHE_COMPILES), 3);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      JIT_TEST(eight_threads_compile_each_kernel_once),
      JIT_TEST(eight_threads_tune_once),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
