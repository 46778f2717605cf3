// Calls while a stream captures a CUDA graph, against the mock driver's model of what a capture forbids.
#include "Host/ProgramFixture.h"
#include "tile/Trace.h"

static const char tuned_source[] = "module @m {\n"
                                   "  param $N : int = 2 tune [1, 2]\n"
                                   "  entry @store(%p: tile<ptr<i32>>, %value: tile<i32>) {}\n"
                                   "}\n";
static char streams[2];
static void *const captured = &streams[0];
static int32_t stored;

static int ask_driver(const char *name, void *first, void *second) {
  void *driver = dlopen(MOCK_CUDA, RTLD_NOW);
  int (*function)(void *, void *) = NULL;
  *(void **)&function = dlsym(driver, name);
  int result = function(first, second);
  dlclose(driver);
  return result;
}

static void begin_capture(void) {
  stored = 0;
  assert_int_equal(ask_driver("cuStreamBeginCapture_v2", captured, NULL), 0);
}

// The capture has held, the thread's mode is as it was, and only a replay stores the value.
static void end_capture_and_expect(int32_t value) {
  void *graph = NULL;
  int mode = 0;
  assert_int_equal(ask_driver("cuStreamEndCapture", captured, (void *)&graph), 0);
  assert_int_equal(ask_driver("cuThreadExchangeStreamCaptureMode", &mode, NULL) | mode, 0);
  assert_int_equal(stored, 0);
  assert_int_equal(ask_driver("cuGraphLaunch", graph, NULL), 0);
  assert_int_equal(stored, value);
}

static TileKernel *call(TileFunction *function, void *stream, int32_t value) {
  TileKernel *kernel = NULL;
  DLTensor p = one_integer(&stored, TILE_DEVICE_CUDA);
  OK(tile_function_call(context, function, LIST(tile_tensor(NULL, &p), tile_integer(NULL, value)),
                        &(TileLaunchOptions){sizeof(TileLaunchOptions), .stream = stream}, &kernel));
  return kernel;
}

static TileFunction *tuned(void) {
  return function_with(TILE_DEVICE_CUDA, tuned_source, (TileFunctionOptions){.flags = TILE_FUNCTION_TUNE});
}

static int64_t choice_of(const TileKernel *kernel) {
  return tile_argument_find(tile_kernel_values(kernel), "N")->as.integer;
}

static void a_first_call_is_captured(UNUSED_STATE) {
  begin_capture();
  call(function_of(TILE_DEVICE_CUDA, store_source), captured, 7);
  end_capture_and_expect(7);
  assert_int_equal(counted(TILE_CACHE_LINKS), 1);
}

static void a_first_call_is_captured_with_the_defaults_and_tunes_later(UNUSED_STATE) {
  TileFunction *function = tuned();
  begin_capture();
  assert_int_equal(choice_of(call(function, captured, 7)), 2);
  end_capture_and_expect(7);
  assert_int_equal(tile_function_counter(function, TILE_FUNCTION_TUNINGS), 0);
  call(function, captured, 8);
  assert_int_equal(tile_function_counter(function, TILE_FUNCTION_TUNINGS), 1);
}

// Only a call that is settled leaves a route, which spares the next one its binding.
static void a_captured_call_takes_a_stored_winner(UNUSED_STATE) {
  int64_t winner = choice_of(call(tuned(), captured, 1));
  TileFunction *function = tuned();
  begin_capture();
  call(function, captured, 6);
  assert_int_equal(choice_of(call(function, captured, 7)), winner);
  end_capture_and_expect(7);
  assert_int_equal(tile_function_counter(function, TILE_FUNCTION_BINDINGS), 1);
}

static void a_call_in_a_trace_session_is_captured_untraced(UNUSED_STATE) {
  TileTraceSession *session = NULL;
  OK(tile_trace_session_create(context, NULL, &session));
  OK(tile_trace_session_enter(session));
  begin_capture();
  call(function_of(TILE_DEVICE_CUDA, store_source), captured, 7);
  end_capture_and_expect(7);
  assert_null(tile_trace_launch(session, 0));
}

static void other_work_does_not_spoil_a_capture(UNUSED_STATE) {
  static const char source[] = "module @m { entry @k(%p: tile<ptr<i32>>) {}\n"
                               "host.func @f() { host.alloc %t: tensor<i32[4]> host.launch @k grid(1) (%t) } }";
  TileFunction *function = tuned();
  TileProgram *program = NULL;
  begin_capture();
  call(function, &streams[1], 3);
  assert_int_equal(tile_function_counter(function, TILE_FUNCTION_TUNINGS), 1);
  stored = 0;
  tile_function_destroy(functions[--function_count]);
  OK(tile_program_create(parse(source), devices[TILE_DEVICE_CUDA], NULL, &program));
  tile_program_destroy(program);
  call(function_of(TILE_DEVICE_CUDA, store_source), captured, 7);
  end_capture_and_expect(7);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      JIT_TEST(a_first_call_is_captured),
      JIT_TEST(a_first_call_is_captured_with_the_defaults_and_tunes_later),
      JIT_TEST(a_captured_call_takes_a_stored_winner),
      JIT_TEST(a_call_in_a_trace_session_is_captured_untraced),
      JIT_TEST(other_work_does_not_spoil_a_capture),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
