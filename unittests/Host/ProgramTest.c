// Each call is made as a plan on the three devices, and as exported C. All four must log the same launches, or launch
// nothing and give the same error.
#include "Host/ProgramFixture.h"

enum { EXPORTED = TILE_DEVICE_CUDA + 1, MOST_ARGUMENTS = 6, BUFFER_SIZE = 4096 };

typedef struct {
  enum { END, NUMBER, TENSOR, ABSENT } kind;
  int64_t number;
  int rank;
  int64_t shape[2], strides[2];
  DLDataType type;
  uint64_t offset;
  bool is_elsewhere, has_no_data;
} Given;

#define N(value) {NUMBER, value}
#define NONE {ABSENT}
#define VECTOR_OF(size, ...) {TENSOR, .rank = 1, .shape = {size}, __VA_ARGS__}
#define MATRIX(rows, columns, ...) {TENSOR, .rank = 2, .shape = {rows, columns}, __VA_ARGS__}
#define LOGS(name, log, ...) check(name, TILE_OK, log, (Given[MOST_ARGUMENTS]){__VA_ARGS__})
#define REFUSES(name, error, ...) check(name, TILE_ERROR_INPUT, error, (Given[MOST_ARGUMENTS]){__VA_ARGS__})
#define MISSES(name, error, ...) check(name, TILE_ERROR_MISSING, error, (Given[MOST_ARGUMENTS]){__VA_ARGS__})

static void *library, *driver;
static void *buffers[TILE_DEVICE_CUDA + 1];
static void *const stream = &driver;
static bool may_allocate;
static char allocated[256]; // what the last call asked for

static void *allocate(void *device, const char *name, const void *dl_tensor, size_t size) {
  const DLTensor *tensor = dl_tensor;
  void *memory = NULL;
  assert_int_equal(tensor->device.device_type, tile_device_kind(device) == TILE_DEVICE_CUDA ? kDLCUDA : kDLCPU);
  (void)snprintf(allocated + strlen(allocated), sizeof allocated - strlen(allocated), "%s: %zu bytes, %d bits, %dx%d",
                 name, size, tensor->dtype.bits, (int)tensor->shape[0], (int)tensor->shape[1]);
  OK(tile_device_allocate(context, device, size, &memory));
  return memory;
}

// Integers and pointers travel alike, and a callee ignores those past its own.
static TileStatus call_exported(const char *name, const TileArgument *arguments, size_t count) {
  char symbol[64];
  (void)snprintf(symbol, sizeof symbol, "run_test_%s", name);
  int (*function)(int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t) = NULL;
  *(void **)&function = dlsym(library, symbol);
  TileHostOptions options = {stream, may_allocate ? allocate : NULL, devices[TILE_DEVICE_CUDA]};
  int64_t words[MOST_ARGUMENTS + 1] = {0};
  for (size_t i = 0; i < count; i++)
    words[i] = arguments[i].as.integer;
  words[count] = (intptr_t)&options;
  int status = function(words[0], words[1], words[2], words[3], words[4], words[5], words[6]);
  (void)snprintf(first_error, sizeof first_error, "%s", options.error);
  return (TileStatus)status;
}

static TileStatus call_plan(TileDevice *device, const char *name, const TileArgument *arguments, size_t count) {
  TileProgram *program = NULL;
  OK(tile_program_create(parse_programs(), device, OPTIONS(name, COMPILING(.cache = cache)), &program));
  TileRunOptions options = {sizeof options, stream, may_allocate ? allocate : NULL, device};
  TileStatus status = tile_program_run(context, program, arguments, count, &options);
  tile_program_destroy(program);
  return status;
}

static void check_way(int way, const char *name, TileStatus status, const char *expected, Given *given) {
  TileDeviceKind kind = way == EXPORTED ? TILE_DEVICE_CUDA : (TileDeviceKind)way;
  DLTensor tensors[MOST_ARGUMENTS] = {new_log(context, devices[kind])};
  TileArgument arguments[MOST_ARGUMENTS] = {tile_tensor(NULL, &tensors[0])};
  size_t count = 1;
  for (; given->kind != END; given++, count++) {
    tensors[count] = (DLTensor){given->has_no_data ? NULL : buffers[kind],
                                given->is_elsewhere ? (DLDevice){kDLCUDA, 3} : tensors[0].device,
                                given->rank,
                                given->type.bits ? given->type : (DLDataType){kDLFloat, 32, 1},
                                given->shape,
                                given->strides[0] ? given->strides : NULL,
                                given->offset};
    arguments[count] = given->kind == NUMBER ? tile_integer(NULL, given->number)
                                             : tile_tensor(NULL, given->kind == TENSOR ? &tensors[count] : NULL);
  }
  *first_error = *allocated = '\0';
  TileStatus found =
      way == EXPORTED ? call_exported(name, arguments, count) : call_plan(devices[kind], name, arguments, count);
  if (found != status || (status != TILE_OK && !strstr(first_error, expected)))
    fail_msg("way %d of @%s: expected status %d and '%s', found %d and '%s'", way, name, status, expected, found,
             first_error);
  expect_log(context, devices[kind], tensors[0], status == TILE_OK ? expected : "");
  assert_int_equal(*(_Atomic int *)dlsym(driver, "simulated_temporaries"), 0);
}

static void check(const char *name, TileStatus status, const char *expected, Given *given) {
  for (int way = TILE_DEVICE_INTERPRETER; way <= EXPORTED; way++)
    check_way(way, name, status, expected, given);
}

static void launches_follow_the_order_of_calls(UNUSED_STATE) {
  LOGS("order", "1 2 3 4", {END});
}

static void two_calls_of_one_kernel_are_two_launches(UNUSED_STATE) {
  LOGS("twice", "7 7", {END});
}

static void a_shared_symbol_is_read_from_the_first_tensor_that_is_present(UNUSED_STATE) {
  LOGS("shared", "5", VECTOR_OF(5), VECTOR_OF(5), NONE);
  LOGS("shared", "6", NONE, VECTOR_OF(6), VECTOR_OF(12));
  REFUSES("shared", "in @shared: size 0 of %b is 6, but N is 5, from size 0 of %a", VECTOR_OF(5), VECTOR_OF(6), NONE);
  REFUSES("shared", "size 0 of %c is 11, but must be 2 * N = 12", NONE, VECTOR_OF(6), VECTOR_OF(11));
}

static void the_stride_of_an_absent_tensor_is_zero(UNUSED_STATE) {
  LOGS("strided", "0", NONE, NONE);
  LOGS("strided", "8", NONE, MATRIX(2, 3, .strides = {8, 1}));
  LOGS("measures", "0 0 0 15872 4611686018427387904", NONE);
  LOGS("measures", "1 3 8 15872 4611686018427387904", MATRIX(2, 3, .strides = {8, 1}));
}

static void a_stride_that_is_never_stepped_along_may_be_anything(UNUSED_STATE) {
  LOGS("strided", "8", MATRIX(1, 3, .strides = {1, 1}), MATRIX(2, 3, .strides = {8, 1}));
  LOGS("strided", "3", MATRIX(1, 3, .strides = {1, 1}), NONE);
  LOGS("strided", "4", MATRIX(2, 1, .strides = {4, 9}), NONE);
  REFUSES("strided", "stride 0 of %b is 8, but S is 4, from stride 0 of %a", MATRIX(2, 3, .strides = {4, 1}),
          MATRIX(2, 3, .strides = {8, 1}));
}

static void a_size_that_no_tensor_gives_is_zero_unless_an_output_needs_it(UNUSED_STATE) {
  LOGS("shared", "0", NONE, NONE, NONE);
  MISSES("output", "the shape of the output %y needs N, but no tensor that has it is present", NONE, NONE);
}

static void outputs_are_allocated_from_expressions_or_checked_against_them(UNUSED_STATE) {
  DLDataType integers = {kDLInt, 64, 1};
  LOGS("output", "2 80", VECTOR_OF(3), NONE);
  assert_string_equal(allocated, "y: 64 bytes, 64 bits, 4x2");
  LOGS("output", "2 80", VECTOR_OF(3), MATRIX(4, 2, .type = integers));
  assert_string_equal(allocated, "");
  REFUSES("output", "size 0 of %y is 3, but must be N + 1 = 4", VECTOR_OF(3), MATRIX(3, 2, .type = integers));
  may_allocate = false;
  MISSES("output", "the output %y is absent, and the options have no way to allocate it", VECTOR_OF(3), NONE);
  may_allocate = true;
}

static void every_tensor_is_checked_before_any_launch(UNUSED_STATE) {
  LOGS("checked", "3", MATRIX(3, 2), MATRIX(2, 4));
  MISSES("checked", "%b is required, but is absent", MATRIX(3, 2), NONE);
  REFUSES("checked", "expected %b to be a tensor of f32, found one of bf16", MATRIX(3, 2),
          MATRIX(2, 4, .type = {kDLBfloat, 16, 1}));
  REFUSES("checked", "a tensor of f32, found DLPack's type 2 of 4 x 32 bits", MATRIX(3, 2),
          MATRIX(2, 4, .type = {kDLFloat, 32, 4}));
  REFUSES("checked", "expected %b to be of rank 2, found rank 1", MATRIX(3, 2), VECTOR_OF(8));
  REFUSES("checked", ", found it on GPU 3", MATRIX(3, 2), MATRIX(2, 4, .is_elsewhere = true));
  REFUSES("checked", "size 0 of %b is 6, but K is 2, from size 1 of %a", MATRIX(3, 2), MATRIX(6, 4));
  REFUSES("checked", "size 1 of %b is 5, but must be 4", MATRIX(3, 2), MATRIX(2, 5));
  REFUSES("checked", "%b must be contiguous, but its stride 0 is 8 and not 4", MATRIX(3, 2),
          MATRIX(2, 4, .strides = {8, 1}));
  REFUSES("checked", "stride 0 of %b is negative: -4", MATRIX(3, 2), MATRIX(2, 4, .strides = {-4, 1}));
  REFUSES("checked", "size 0 of %a is negative: -3", MATRIX(-3, 2), MATRIX(2, 4));
  REFUSES("checked", "the size of %a in bytes overflows", MATRIX(INT64_MAX / 4, 2), MATRIX(2, 4));
  REFUSES("checked", "%b has elements, but its data is NULL", MATRIX(3, 2), MATRIX(2, 4, .has_no_data = true));
  REFUSES("checked", "expected %b to be aligned to its elements of 4 bytes", MATRIX(3, 2), MATRIX(2, 4, .offset = 2));
  REFUSES("strided", "stride 1 of %a is 2, but must be 1", MATRIX(2, 3, .strides = {8, 2}), NONE);
}

static void what_a_kernel_assumes_is_checked_before_any_launch(UNUSED_STATE) {
  REFUSES("checked", "@choosy assumes that its %x is aligned to 16 bytes, but %b is at 0x", MATRIX(3, 2),
          MATRIX(2, 4, .offset = 4));
  REFUSES("checked", "@choosy assumes that its %n is a multiple of 2, but it would be 3", MATRIX(3, 3), MATRIX(3, 4));
  REFUSES("late", "@choosy takes %n from 0 to 2147483647, but it would be -2", N(1), N(1), N(1), N(-2), VECTOR_OF(4));
}

static void loops_and_conditions_are_kept(UNUSED_STATE) {
  LOGS("control", "1 -2 3 -4", N(5), N(1), NONE);
  LOGS("control", "1 4 7", N(8), N(3), {TENSOR});
  LOGS("control", "", N(1), N(1), NONE);
  LOGS("control", "1 9223372036854775805", N(INT64_MAX), N(INT64_MAX - 3), NONE);
  REFUSES("control", "expected a positive step for a loop, found 0", N(5), N(0), NONE);
}

static void a_call_may_make_many_launches(UNUSED_STATE) {
  LOGS("many", "4950", N(100));
}

static void temporaries_are_allocated_from_expressions_in_the_streams_order(UNUSED_STATE) {
  static const char *const streams[] = {"simulated_allocation_stream", "simulated_launch_stream",
                                        "simulated_release_stream"};
  for (int way = TILE_DEVICE_INTERPRETER; way <= EXPORTED; way++) {
    for (size_t i = 0; i < 3; i++)
      *(void *_Atomic *)dlsym(driver, streams[i]) = NULL;
    check_way(way, "temporaries", TILE_OK, "20 80 180 500", (Given[]){N(5), {END}});
    for (size_t i = 0; i < 3 && way >= TILE_DEVICE_CUDA; i++)
      assert_ptr_equal(*(void *_Atomic *)dlsym(driver, streams[i]), stream);
    // The trips share one place.
    if (way >= TILE_DEVICE_CUDA)
      assert_int_equal(*(_Atomic size_t *)dlsym(driver, "simulated_workspace_size"), 256 + 512);
  }
}

static void a_temporary_of_zeros_is_filled_each_time_it_is_made(UNUSED_STATE) {
  LOGS("zeroed", "5 5", N(3));
  LOGS("zeroed", "0 0", N(0));
}

static void division_rounds_down_or_up_whatever_the_signs(UNUSED_STATE) {
  LOGS("arithmetic", "3 4 1 -2 28", N(7), N(2));
  LOGS("arithmetic", "-4 -3 1 -20 19", N(-7), N(2));
  LOGS("arithmetic", "-4 -3 -1 2 28", N(7), N(-2));
  LOGS("arithmetic", "1 1 0 6 10", N(-6), N(-6));
  LOGS("arithmetic", "1 1 0 -2147483647 10", N(INT32_MAX), N(INT32_MAX));
  LOGS("arithmetic", "2147483648 2147483649 1 -2 28", N((1LL << 32) + 1), N(2));
}

static void conditions_evaluate_only_what_they_need(UNUSED_STATE) {
  LOGS("lazy", "-1 1 0", N(0));
  LOGS("lazy", "2 0 1", N(6));
}

static void bad_sizes_are_errors_before_any_launch(UNUSED_STATE) {
  LOGS("late", "0 1 2", N(2), N(3), N(1), N(4), VECTOR_OF(4));
  REFUSES("arithmetic", "7 is divided by zero", N(7), N(0));
  REFUSES("arithmetic", "-9223372036854775808 / -1 overflows 64 bits", N(INT64_MIN), N(-1));
  REFUSES("arithmetic", "9223372036854775807 * 2 overflows 64 bits", N(1), N(INT64_MAX));
  REFUSES("arithmetic", "-9223372036854775808 - 2 overflows 64 bits", N(INT64_MIN), N(1));
  REFUSES("late", "size 1 of %t is negative: -3", N(2), N(-3), N(1), N(4), VECTOR_OF(4));
  REFUSES("late", "the size of %t in bytes overflows 64 bits", N(1LL << 31), N(1LL << 31), N(1), N(4), VECTOR_OF(4));
  REFUSES("late", "expected the grid of @choosy to be from 0 to 65535 in y, found -1", N(2), N(3), N(-1), N(4),
          VECTOR_OF(4));
  REFUSES("late", "from 0 to 65535 in y, found 65536", N(2), N(3), N(65536), N(4), VECTOR_OF(4));
  REFUSES("late", "takes %n from 0 to 2147483647, but it would be 2147483648", N(2), N(3), N(1), N(1LL << 31),
          VECTOR_OF(4));
  REFUSES("late", "that is unlucky: expected N != 13", N(2), N(3), N(1), N(4), VECTOR_OF(13));
  LOGS("narrow", "1 -128", N(-128));
  REFUSES("narrow", "in @byte: %small is 128, which does not fit i8", N(128));
}

static void an_empty_tensor_is_no_error_and_a_grid_of_zero_launches_nothing(UNUSED_STATE) {
  LOGS("checked", "0", MATRIX(0, 3, .has_no_data = true), MATRIX(3, 4));
  LOGS("checked", "3", MATRIX(3, 0, .offset = 1), MATRIX(0, 4, .has_no_data = true));
  LOGS("temporaries", "20 80 180 0", N(0));
}

static void the_kernels_of_a_program_share_its_globals(UNUSED_STATE) {
  LOGS("global", "42", {END});
}

static void errors_point_at_the_source_and_arguments_go_by_name(UNUSED_STATE) {
  TileProgram *program = NULL;
  OK(tile_program_create(parse("host.func @f(%n: i32, %x: optional tensor<f32[N]>) {\n  host.let A = 1 + 8 / %n\n}"),
                         devices[TILE_DEVICE_INTERPRETER], NULL, &program));
  OK(tile_program_run(context, program, LIST(tile_tensor("x", NULL), tile_integer("n", 1)), NULL));
  FAILS(tile_program_run(context, program, LIST(tile_integer("n", 0)), NULL), TILE_ERROR_INPUT,
        "test.mlir:2:22: in @f: 8 is divided by zero");
  FAILS(tile_program_run(context, program, NULL, 0, NULL), TILE_ERROR_MISSING,
        "test.mlir:1:14: in @f: %n has no value");
  FAILS(tile_program_run(context, program, LIST(tile_integer(NULL, 1), tile_integer("n", 1)), NULL),
        TILE_ERROR_DUPLICATE, "%n is given twice");
  FAILS(tile_program_run(context, program, LIST(tile_integer("m", 1)), NULL), TILE_ERROR_UNDECLARED,
        "argument 0 (m); there are n, x");
  FAILS(tile_program_run(context, program, LIST(tile_float("n", 1)), NULL), TILE_ERROR_INPUT,
        "expected an i32 as %n, found an argument of kind float");
  FAILS(tile_program_run(context, program, LIST(tile_integer("n", 1), tile_pointer("x", folder)), NULL),
        TILE_ERROR_INPUT, "expected a tensor as %x, found an argument of kind pointer");
  tile_program_destroy(program);
}

static void sizes_count_pairs_of_4_bit_elements_whatever_the_lanes(UNUSED_STATE) {
  LOGS("nibbles", "3 4 4", MATRIX(3, 4, .type = {17, 4, 2}));
  LOGS("nibbles", "3 4 4", MATRIX(3, 8, .type = {17, 4, 1}));
  LOGS("nibbles", "3 4 5", MATRIX(3, 8, .strides = {10, 1}, .type = {17, 4, 1}));
  REFUSES("nibbles", "expected the 4-bit elements of %x in pairs", MATRIX(2, 7, .type = {17, 4, 1}));
  REFUSES("nibbles", "expected the 4-bit elements of %x in pairs", MATRIX(3, 8, .strides = {9, 1}, .type = {17, 4, 1}));
}

static int set_up_all(void **state) {
  set_up(state);
  library = export_programs();
  driver = dlopen(MOCK_CUDA, RTLD_NOW);
  may_allocate = true;
  for (TileDeviceKind kind = TILE_DEVICE_INTERPRETER; kind <= TILE_DEVICE_CUDA; kind++)
    OK(tile_device_allocate(context, devices[kind], BUFFER_SIZE, &buffers[kind]));
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(launches_follow_the_order_of_calls),
      cmocka_unit_test(two_calls_of_one_kernel_are_two_launches),
      cmocka_unit_test(a_shared_symbol_is_read_from_the_first_tensor_that_is_present),
      cmocka_unit_test(the_stride_of_an_absent_tensor_is_zero),
      cmocka_unit_test(a_stride_that_is_never_stepped_along_may_be_anything),
      cmocka_unit_test(a_size_that_no_tensor_gives_is_zero_unless_an_output_needs_it),
      cmocka_unit_test(outputs_are_allocated_from_expressions_or_checked_against_them),
      cmocka_unit_test(every_tensor_is_checked_before_any_launch),
      cmocka_unit_test(sizes_count_pairs_of_4_bit_elements_whatever_the_lanes),
      cmocka_unit_test(what_a_kernel_assumes_is_checked_before_any_launch),
      cmocka_unit_test(loops_and_conditions_are_kept),
      cmocka_unit_test(a_call_may_make_many_launches),
      cmocka_unit_test(temporaries_are_allocated_from_expressions_in_the_streams_order),
      cmocka_unit_test(a_temporary_of_zeros_is_filled_each_time_it_is_made),
      cmocka_unit_test(division_rounds_down_or_up_whatever_the_signs),
      cmocka_unit_test(conditions_evaluate_only_what_they_need),
      cmocka_unit_test(bad_sizes_are_errors_before_any_launch),
      cmocka_unit_test(an_empty_tensor_is_no_error_and_a_grid_of_zero_launches_nothing),
      cmocka_unit_test(the_kernels_of_a_program_share_its_globals),
      cmocka_unit_test(errors_point_at_the_source_and_arguments_go_by_name),
  };
  return cmocka_run_group_tests(tests, set_up_all, tear_down);
}
