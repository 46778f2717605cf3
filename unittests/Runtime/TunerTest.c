#include "JitFixture.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

typedef struct {
  char outcomes[16];
  double fastest;
  int64_t winner;
} Log;

static void log_progress(void *data, const TileTuningProgress *progress) {
  Log *log = data;
  log->outcomes[progress->done - 1] = "tfw"[progress->outcome];
  assert_int_equal(progress->error != NULL, progress->outcome != TILE_TUNING_TIMED);
  if (!progress->error && (!log->winner || progress->seconds < log->fastest)) {
    log->fastest = progress->seconds;
    log->winner = tile_argument_find(progress->values, "N")->as.integer;
  }
}

static TileFunction *tuned(TileDeviceKind kind, const char *source, Log *log) {
  return function_with(kind, source,
                       (TileFunctionOptions){.flags = TILE_FUNCTION_TUNE, .progress = log_progress, .user_data = log});
}

static int64_t scale(TileFunction *function, int64_t size) {
  alignas(16) float data[64];
  for (int i = 0; i < 64; i++)
    data[i] = (float)i;
  DLTensor x = floats(data, &size);
  TileKernel *kernel = NULL;
  OK(tile_function_call(context, function, LIST(tile_tensor(NULL, &x), tile_float(NULL, 1)), OVER(x), &kernel));
  for (int i = 0; i < 64; i++)
    assert_true(data[i] == (float)(i < size ? 2 * i + 1 : i));
  return tile_argument_find(tile_kernel_values(kernel), "N")->as.integer;
}

static void tuning_in_place_leaves_tensors_as_one_launch_would_and_picks_the_fastest(UNUSED_STATE) {
  for (TileDeviceKind kind = TILE_DEVICE_INTERPRETER; kind <= TILE_DEVICE_SIMULATOR; kind++) {
    Log log = {0};
    int64_t winner = scale(tuned(kind, scale_source, &log), 40);
    assert_string_equal(log.outcomes, "ttt");
    assert_int_equal(winner, log.winner);
  }
}

static void the_winner_is_stored_for_each_device_and_shape(UNUSED_STATE) {
  tile_cache_set_store(cache, store);
  Log log = {0};
  TileFunction *first = tuned(TILE_DEVICE_INTERPRETER, scale_source, &log);
  int64_t winner = scale(first, 40);
  scale(first, 40);
  assert_int_equal(tile_function_counter(first, TILE_FUNCTION_TUNINGS), 1);
  scale(first, 44);
  assert_int_equal(tile_function_counter(first, TILE_FUNCTION_TUNINGS), 2);
  tile_cache_clear_memory(cache);
  TileFunction *second = tuned(TILE_DEVICE_INTERPRETER, scale_source, &log);
  assert_int_equal(scale(second, 40), winner);
  assert_int_equal(tile_function_counter(second, TILE_FUNCTION_TUNINGS), 0);
  TileFunction *elsewhere = tuned(TILE_DEVICE_SIMULATOR, scale_source, &log);
  scale(elsewhere, 40);
  assert_int_equal(tile_function_counter(elsewhere, TILE_FUNCTION_TUNINGS), 1);
}

static void wrong_and_failing_candidates_are_dropped(UNUSED_STATE) {
  static const char source[] =
      "module @m {\n"
      "  param $N : int = 1\n"
      "  param $C tune [{add = 1.5, at = 0}, {add = 1, at = 0}, {add = 2, at = 0}, {add = 1, at = 9}]\n"
      "  entry @k(%p: tile<ptr<i32>>) {\n"
      "    %add = constant <i32: $C.add> : tile<i32>\n"
      "    %old, %t = atomic_rmw_tko relaxed device %p, add, %add : tile<ptr<i32>>, tile<i32> -> tile<i32>, token\n"
      "    %at = constant <i32: $C.at> : tile<i32>\n"
      "    %q = offset %p, %at : tile<ptr<i32>>, tile<i32> -> tile<ptr<i32>>\n"
      "    %v, %u = load_ptr_tko weak %q : tile<ptr<i32>> -> tile<i32>, token\n"
      "  }\n"
      "}\n";
  Log log = {0};
  TileFunction *f = tuned(TILE_DEVICE_INTERPRETER, source, &log);
  int32_t value = 10;
  DLTensor p = one_integer(&value, TILE_DEVICE_INTERPRETER);
  OK(tile_function_call(context, f, LIST(tile_tensor(NULL, &p)), NULL, NULL));
  assert_string_equal(log.outcomes, "ftwf");
  assert_int_equal(value, 11);
  p.dtype.code = kDLFloat;
  FAILS(tile_function_call(context, f, LIST(tile_tensor(NULL, &p)), NULL, NULL), TILE_ERROR_INPUT,
        "none of 4 candidates ran");
}

static void floats_may_differ_by_the_tolerance(UNUSED_STATE) {
  char source[sizeof scale_source + 64];
  const char *rest = strstr(scale_source, "\n  param $EXTRA");
  (void)snprintf(source, sizeof source, "%.*s tune [2.001, 2.5, 1.0e999]%s", (int)(rest - scale_source), scale_source,
                 rest);
  Log log = {0};
  float data[] = {1, 2, 3, 4};
  DLTensor x = floats(data, &(int64_t){4});
  OK(tile_function_call(context, tuned(TILE_DEVICE_INTERPRETER, source, &log),
                        LIST(tile_tensor(NULL, &x), tile_float(NULL, 0), tile_integer("N", 4)), NULL, NULL));
  assert_string_equal(log.outcomes, "ttww");
}

// Between trials it acts as other work on the same buffer would, and counts the trials in two of the gaps.
static void write_to_gaps(void *data, const TileTuningProgress *progress) {
  int32_t *buffer = data;
  assert_int_equal(progress->outcome, TILE_TUNING_TIMED);
  for (int i = 0; i < 32; i++)
    assert_int_equal(buffer[i], i == 2 || i == 9 ? progress->done - 1 : 0);
  buffer[2]++;
  buffer[9]++;
}

static void tuning_leaves_the_gaps_of_a_tensor_alone(UNUSED_STATE) {
  static const char source[] = "module @m {\n"
                               "  param $N : int = 1 tune [1, 2, 3]\n"
                               "  entry @k(%p: tile<ptr<i32>>, %value: tile<i32>, %p.stride0: tile<i32>, %p.stride1: "
                               "tile<i32>, %p.stride2: tile<i32>) {\n"
                               "    %last = constant <i32: 21> : tile<i32>\n"
                               "    %q = offset %p, %last : tile<ptr<i32>>, tile<i32> -> tile<ptr<i32>>\n"
                               "    %t = store_ptr_tko weak %p, %value : tile<ptr<i32>>, tile<i32> -> token\n"
                               "    %u = store_ptr_tko weak %q, %value : tile<ptr<i32>>, tile<i32> -> token\n"
                               "  }\n"
                               "}\n";
  for (TileDeviceKind kind = TILE_DEVICE_INTERPRETER; kind <= TILE_DEVICE_CUDA; kind++) {
    int32_t buffer[32] = {0};
    DLTensor p = one_integer(buffer, kind);
    p = (DLTensor){buffer, p.device, 3, p.dtype, (int64_t[]){2, 2, 2}, (int64_t[]){4, 16, 1}};
    TileFunctionOptions options = {.flags = TILE_FUNCTION_TUNE, .progress = write_to_gaps, .user_data = buffer};
    OK(tile_function_call(context, function_with(kind, source, options),
                          LIST(tile_tensor(NULL, &p), tile_integer(NULL, 7)), NULL, NULL));
    assert_true(buffer[0] == 7 && buffer[2] == 3 && buffer[9] == 3);
  }
}

typedef struct {
  pthread_t caller;
  atomic_bool was_helped;
} Meeting;

// The calling thread sees each candidate once for the key. In the first trial after that, it waits for a helper.
static TileStatus build_and_meet(void *data, TileBuilder *builder) {
  static int calls;
  Meeting *meeting = data;
  if (!pthread_equal(pthread_self(), meeting->caller))
    meeting->was_helped = true;
  else if (++calls == 3)
    for (int i = 0; i < 10000 && !meeting->was_helped; i++)
      nanosleep(&(struct timespec){0, 1000000}, NULL);
  TileOp *entry = tile_builder_op(builder, "entry", NULL, 0, NULL, "sym_name = \"k\"");
  tile_builder_begin_region(builder, entry, "%p: tile<ptr<i32>>, %value: tile<i32>");
  tile_builder_end_region(builder);
  return TILE_OK;
}

static void candidates_compile_in_parallel_and_once_each(UNUSED_STATE) {
  Meeting meeting = {pthread_self()};
  TileCompileOptions compile = {sizeof compile, .cache = cache};
  TileFunctionOptions options = {sizeof options, .compile = &compile, .flags = TILE_FUNCTION_TUNE};
  OK(tile_function_from_builder(context, devices[TILE_DEVICE_CUDA], "%p, %value, $N tune [1, 2]", build_and_meet,
                                &meeting, &options, &functions[function_count++]));
  int32_t value = 0;
  DLTensor p = one_integer(&value, TILE_DEVICE_CUDA);
  OK(tile_function_call(context, functions[0], LIST(tile_tensor(NULL, &p), tile_integer(NULL, 5)), NULL, NULL));
  assert_true(meeting.was_helped);
  assert_int_equal(value, 5);
  assert_int_equal(counted(TILE_CACHE_COMPILES), 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      JIT_TEST(tuning_in_place_leaves_tensors_as_one_launch_would_and_picks_the_fastest),
      JIT_TEST(the_winner_is_stored_for_each_device_and_shape),
      JIT_TEST(wrong_and_failing_candidates_are_dropped),
      JIT_TEST(floats_may_differ_by_the_tolerance),
      JIT_TEST(tuning_leaves_the_gaps_of_a_tensor_alone),
      JIT_TEST(candidates_compile_in_parallel_and_once_each),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
