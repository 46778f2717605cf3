// Threads share one program, and race to make the first call of exported C.
#include "Host/ProgramFixture.h"

#include <pthread.h>

enum { THREADS = 4, CALLS = 3 };

typedef struct {
  TileDevice *device;
  TileProgram *program; // or NULL, for exported C
  int (*exported)(const void *log, int64_t n, TileHostOptions *options);
  DLTensor logs[CALLS];
  int64_t number;
  int failures;
} Worker;

static void *work(void *data) {
  Worker *worker = data;
  TileContext *own = NULL;
  worker->failures = tile_context_create(NULL, NULL, &own) != TILE_OK;
  if (!worker->program) {
    TileHostOptions options = {NULL};
    worker->failures += worker->exported(&worker->logs[0], 1, &options) != TILE_HOST_DEVICE_FAILED ||
                        !strstr(options.error, "current CUDA context");
    int (*set_context)(void *context) = NULL;
    *(void **)&set_context = dlsym(dlopen(MOCK_CUDA, RTLD_NOW), "cuCtxSetCurrent");
    set_context(worker);
  }
  for (int i = 0; i < CALLS; i++)
    worker->failures +=
        worker->program
            ? tile_program_run(own, worker->program,
                               LIST(tile_tensor(NULL, &worker->logs[i]), tile_integer(NULL, worker->number)),
                               NULL) != TILE_OK
            : worker->exported(&worker->logs[i], worker->number, NULL) != TILE_HOST_OK;
  tile_context_destroy(own);
  return NULL;
}

static void race(Worker prototype) {
  Worker workers[THREADS];
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) {
    workers[i] = prototype;
    workers[i].number = i + 1;
    for (int call = 0; call < CALLS; call++)
      workers[i].logs[call] = new_log(context, prototype.device);
  }
  for (int i = 0; i < THREADS; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
  for (int i = 0; i < THREADS; i++) {
    char expected[32];
    (void)snprintf(expected, sizeof expected, "20 80 180 %d", 100 * (i + 1));
    pthread_join(threads[i], NULL);
    assert_int_equal(workers[i].failures, 0);
    for (int call = 0; call < CALLS; call++)
      expect_log(context, prototype.device, workers[i].logs[call], expected);
  }
}

static void threads_share_a_program(UNUSED_STATE) {
  for (TileDeviceKind kind = TILE_DEVICE_INTERPRETER; kind <= TILE_DEVICE_CUDA; kind++) {
    Worker worker = {devices[kind]};
    OK(tile_program_create(parse_programs(), devices[kind], OPTIONS("temporaries"), &worker.program));
    race(worker);
    tile_program_destroy(worker.program);
  }
}

static void threads_call_exported_c_in_contexts_of_their_own(UNUSED_STATE) {
  Worker worker = {devices[TILE_DEVICE_CUDA]};
  *(void **)&worker.exported = dlsym(export_programs(), "run_test_temporaries");
  race(worker);
}

int main(void) {
  const struct CMUnitTest tests[] = {JIT_TEST(threads_share_a_program),
                                     JIT_TEST(threads_call_exported_c_in_contexts_of_their_own)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
