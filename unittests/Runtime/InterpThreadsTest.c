// Launches that the interpreter shares among threads, and mapped tensors. This also runs under ThreadSanitizer.
#include "JitFixture.h"

enum { TILE = 4096, BLOCKS = 48, SIZE = BLOCKS * TILE };

// to[i % divisor] = from[i] + 1, in tiles.
static const char copy_source[] =
    "entry @copy(%from: tile<ptr<i32>>, %to: tile<ptr<i32>>, %divisor: tile<i32>) {\n"
    "  %from_view = make_tensor_view %from, shape = [196608], strides = [1] : !view\n"
    "  %to_view = make_tensor_view %to, shape = [196608], strides = [1] : !view\n"
    "  %from_tiles = make_partition_view %from_view : !tiles\n"
    "  %to_tiles = make_partition_view %to_view : !tiles\n"
    "  %i, %j, %k = get_tile_block_id : tile<i32>\n"
    "  %old, %loaded = load_view_tko weak %from_tiles[%i] : !tiles, tile<i32> -> !tile, token\n"
    "  %one = constant <i32: 1> : !tile\n"
    "  %new = addi %old, %one : !tile\n"
    "  %place = remi %i, %divisor signed : tile<i32>\n"
    "  %t = store_view_tko weak %new, %to_tiles[%place] : !tile, !tiles, tile<i32> -> token\n"
    "}\n"
    "!view = tensor_view<196608xi32, strides=[1]>\n"
    "!tiles = partition_view<tile=(4096), !view>\n"
    "!tile = tile<4096xi32>\n";

static _Alignas(16) int32_t from[SIZE], to[SIZE];

static DLTensor integers(int32_t *data, int64_t *size) {
  return (DLTensor){data, {kDLCPU, 0}, 1, {kDLInt, 32, 1}, size};
}

static TileFunction *function_on(TileDeviceOptions options, const char *source) {
  options.struct_size = sizeof options;
  tile_device_destroy(devices[TILE_DEVICE_INTERPRETER]);
  OK(tile_device_create(context, TILE_DEVICE_INTERPRETER, &options, &devices[TILE_DEVICE_INTERPRETER]));
  return function_of(TILE_DEVICE_INTERPRETER, source);
}

static TileStatus copy(TileFunction *function, TileArgument source, TileArgument target, int divisor) {
  TileLaunchOptions launch = {sizeof launch, {BLOCKS}};
  return tile_function_call(context, function, LIST(source, target, tile_integer(NULL, divisor)), &launch, NULL);
}

static void every_block_runs_once(UNUSED_STATE) {
  TileFunction *function = function_on((TileDeviceOptions){.flags = TILE_DEVICE_CHECK}, copy_source);
  DLTensor x = integers(from, &(int64_t){SIZE});
  for (int i = 0; i < SIZE; i++)
    from[i] = i;
  OK(copy(function, tile_tensor(NULL, &x), tile_tensor(NULL, &x), BLOCKS));
  for (int i = 0; i < SIZE; i++)
    assert_int_equal(from[i], i + 1);
}

static void the_fault_of_the_first_block_is_reported(UNUSED_STATE) {
  TileFunction *function = function_of(TILE_DEVICE_INTERPRETER, copy_source);
  DLTensor x = integers(from, &(int64_t){SIZE});
  DLTensor y = integers(to, &(int64_t){30 * TILE + 5});
  for (int repeat = 0; repeat < 4; repeat++)
    FAILS(copy(function, tile_tensor(NULL, &x), tile_tensor(NULL, &y), BLOCKS), TILE_ERROR_DEVICE,
          "(element [5] of block [30, 0, 0])");
}

static void a_race_is_found_across_threads_and_through_two_names(UNUSED_STATE) {
  TileFunction *function = function_on((TileDeviceOptions){.flags = TILE_DEVICE_CHECK}, copy_source);
  DLTensor x = integers(from, &(int64_t){SIZE});
  DLTensor y = integers(to, &(int64_t){SIZE});
  FAILS(copy(function, tile_tensor(NULL, &x), tile_tensor(NULL, &y), BLOCKS - 1), TILE_ERROR_DEVICE,
        "race: writes element 0 of 'to', which block [0, 0, 0] writes");
  DLTensor later = integers(from + TILE, &(int64_t){SIZE - TILE});
  FAILS(copy(function, tile_tensor(NULL, &x), tile_tensor(NULL, &later), BLOCKS), TILE_ERROR_DEVICE,
        "race: reads element 4096 of 'from', which block [0, 0, 0] writes");
}

static int stop_at_second_report(const TileLaunchProgress *progress, void *reports) {
  return progress->done == 0 && progress->total == BLOCKS && ++*(int *)reports == 2;
}

static void the_caller_can_stop_blocks_that_never_end(UNUSED_STATE) {
  static const char source[] = "entry @count() {\n"
                               "  %one = constant <i64: 1> : tile<i64>\n"
                               "  loop iter_values(%n = %one) : tile<i64> {\n"
                               "    %next = addi %n, %one : tile<i64>\n"
                               "    continue %next : tile<i64>\n"
                               "  }\n"
                               "}\n";
  int reports = 0;
  TileFunction *function =
      function_on((TileDeviceOptions){.user_data = &reports, .progress = stop_at_second_report}, source);
  FAILS(tile_function_call(context, function, NULL, 0, &(TileLaunchOptions){sizeof(TileLaunchOptions), {BLOCKS}}, NULL),
        TILE_ERROR_DEVICE, "the launch was stopped");
  assert_int_equal(reports, 2);
}

static void a_mapped_tensor_is_a_pointer_until_it_is_unmapped(UNUSED_STATE) {
  TileDevice *device = devices[TILE_DEVICE_INTERPRETER];
  TileFunction *function = function_of(TILE_DEVICE_INTERPRETER, copy_source);
  DLTensor x = integers(from, &(int64_t){SIZE});
  DLTensor y = integers(to, &(int64_t){SIZE});
  const void *input = NULL;
  const void *output = NULL;
  OK(tile_device_map(context, device, "input", &x, 1, &input));
  OK(tile_device_map(context, device, "output", &y, 0, &output));
  from[SIZE - 1] = 41;
  OK(copy(function, tile_pointer(NULL, input), tile_pointer(NULL, output), BLOCKS));
  assert_int_equal(to[SIZE - 1], 42);
  FAILS(copy(function, tile_pointer(NULL, output), tile_pointer(NULL, input), BLOCKS), TILE_ERROR_DEVICE,
        "write to 'input', which is read-only");
  tile_device_unmap(device, input);
  FAILS(copy(function, tile_pointer(NULL, input), tile_pointer(NULL, output), BLOCKS), TILE_ERROR_INPUT,
        "argument 'from' of 'copy' must be a tensor, or a pointer that tile_device_map gave");
  FAILS(tile_device_map(context, devices[TILE_DEVICE_CUDA], "x", &x, 0, &input), TILE_ERROR_UNSUPPORTED, "on a GPU");
  x.device.device_type = kDLCUDA;
  FAILS(tile_device_map(context, device, "x", &x, 0, &input), TILE_ERROR_INPUT, "'x' must be in the host's memory");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      JIT_TEST(every_block_runs_once),
      JIT_TEST(the_fault_of_the_first_block_is_reported),
      JIT_TEST(a_race_is_found_across_threads_and_through_two_names),
      JIT_TEST(the_caller_can_stop_blocks_that_never_end),
      JIT_TEST(a_mapped_tensor_is_a_pointer_until_it_is_unmapped),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
