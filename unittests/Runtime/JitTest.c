// Binding, lazy and eager calls, and builders.
#include "JitFixture.h"

#include <dlfcn.h>
#include <stdalign.h>
#include <stdbool.h>

static TileCacheKey key_of(TileFunction *function, const TileArgument *arguments, size_t count) {
  TileBinding *binding = NULL;
  OK(tile_function_bind(context, function, arguments, count, &binding));
  TileCacheKey key = tile_binding_key(binding);
  tile_binding_destroy(binding);
  return key;
}

static bool same(TileCacheKey a, TileCacheKey b) {
  return memcmp(&a, &b, sizeof a) == 0;
}

static TileKernel *kernel_of(TileFunction *function, const TileArgument *arguments, size_t count) {
  TileKernel *kernel = NULL;
  OK(tile_function_kernel(context, function, arguments, count, &kernel));
  return kernel;
}

static void positional_named_reordered_and_defaulted_calls_give_one_key(UNUSED_STATE) {
  TileFunction *f = function_of(TILE_DEVICE_INTERPRETER, scale_source);
  DLTensor x = floats(NULL, &(int64_t){8});
  TileCacheKey key = key_of(f, NULL, 0);
  assert_true(same(key, key_of(f, LIST(tile_tensor(NULL, &x), tile_float(NULL, 1), tile_type(NULL, "f32"),
                                       tile_integer(NULL, 16)))));
  assert_true(same(key, key_of(f, LIST(tile_integer("N", 16), tile_float("SCALE", 2)))));
  assert_true(same(key, key_of(f, LIST(tile_float("SCALE", 2), tile_type("T", " f32 "), tile_integer("N", 16)))));
  assert_false(same(key, key_of(f, LIST(tile_integer("N", 32)))));
  assert_ptr_equal(kernel_of(f, NULL, 0), kernel_of(f, LIST(tile_integer("N", 16))));
}

static void a_repeated_call_returns_the_same_kernel_without_binding(UNUSED_STATE) {
  TileFunction *f = function_of(TILE_DEVICE_INTERPRETER, scale_source);
  TileKernel *kernel = kernel_of(f, LIST(tile_integer("N", 4)));
  assert_ptr_equal(kernel_of(f, LIST(tile_integer("N", 4))), kernel);
  assert_int_equal(tile_function_counter(f, TILE_FUNCTION_BINDINGS), 1);
  assert_ptr_not_equal(kernel_of(f, LIST(tile_integer("N", 8))), kernel);
  TileArgument many[500];
  for (int i = 0; i < 500; i++)
    many[i] = tile_integer(NULL, i);
  kernel = kernel_of(f, LIST(tile_list("EXTRA", many, 500)));
  assert_ptr_equal(kernel_of(f, LIST(tile_list("EXTRA", many, 500))), kernel);
  assert_int_equal(tile_function_counter(f, TILE_FUNCTION_BINDINGS), 3);
  many[499].as.integer = 0;
  assert_ptr_not_equal(kernel_of(f, LIST(tile_list("EXTRA", many, 500))), kernel);
}

static void an_opaque_pointer_is_refused_also_when_repeated(UNUSED_STATE) {
  TileFunction *f = function_of(TILE_DEVICE_INTERPRETER, scale_source);
  TileKernel *kernel = kernel_of(f, LIST(tile_integer("EXTRA", 0)));
  for (int i = 0; i < 2; i++) {
    FAILS(tile_function_kernel(context, f, LIST(tile_pointer("EXTRA", NULL)), &kernel), TILE_ERROR_UNKEYABLE,
          "'EXTRA' holds a pointer");
    FAILS(tile_function_kernel(context, f, LIST(tile_list("other", LIST(tile_pointer(NULL, f)))), &kernel),
          TILE_ERROR_UNKEYABLE, "'other'");
  }
  assert_null(kernel);
  TileArgument cycle = tile_list("EXTRA", NULL, 1);
  cycle.as.items = &cycle;
  FAILS(tile_function_kernel(context, f, &cycle, 1, &kernel), TILE_ERROR_INPUT, "nested deeper");
  FAILS(tile_function_kernel(context, f, LIST(tile_type("T", "f32>> {")), &kernel), TILE_ERROR_INPUT,
        "expected nothing more");
}

static void a_value_given_twice_and_a_missing_one_are_distinct_errors(UNUSED_STATE) {
  TileFunction *f = function_of(TILE_DEVICE_INTERPRETER, "module @m { param $A : int entry @k(%n: tile<i32>) {} }");
  TileKernel *kernel = NULL;
  FAILS(tile_function_kernel(context, f, LIST(tile_integer(NULL, 0), tile_integer(NULL, 1), tile_integer("A", 1)),
                             &kernel),
        TILE_ERROR_DUPLICATE, "'A' is given twice");
  FAILS(tile_function_kernel(context, f, LIST(tile_integer("A", 1), tile_bool("z", 1), tile_bool("z", 1)), &kernel),
        TILE_ERROR_DUPLICATE, "'z' is given twice");
  FAILS(tile_function_kernel(context, f, NULL, 0, &kernel), TILE_ERROR_MISSING, "'A' has no value");
  FAILS(tile_function_call(context, f, LIST(tile_integer("A", 1)), NULL, NULL), TILE_ERROR_MISSING, "'n' has no value");
  FAILS(tile_function_call(context, f, LIST(tile_integer("A", 1), tile_integer("m", 1)), NULL, NULL),
        TILE_ERROR_UNDECLARED, "there is no parameter 'm'; there are n, A");
  FAILS(tile_function_kernel(context, f, LIST(tile_integer("a", 1)), &kernel), TILE_ERROR_UNDECLARED,
        "there is no parameter 'a'; there are n, A");
  FAILS(tile_kernel_launch(context, kernel_of(f, LIST(tile_integer("A", 1))), LIST(tile_integer("m", 1)), NULL),
        TILE_ERROR_UNDECLARED, "argument 0 (m); it has n");
}

// Fills an (M, *user_data) matrix with its width, plus `extra` if that is given.
static TileStatus build_fill(void *user_data, TileBuilder *b) {
  int width = *(const int *)user_data;
  const TileArgument *extra = tile_argument_find(tile_builder_values(b), "extra");
  char text[4][200];
  (void)snprintf(text[0], sizeof *text, "tensor_view<$M x %d x i32, strides=[%d,1]>", width, width);
  (void)snprintf(text[1], sizeof *text, "partition_view<tile=($M x %d), %.100s>", width, text[0]);
  (void)snprintf(text[2], sizeof *text, "tile<$M x %d x i32>", width);
  (void)snprintf(text[3], sizeof *text, "value = dense<%d> : %.100s", width + (extra ? (int)extra->as.integer : 0),
                 text[2]);
  TileBlock *body = tile_builder_begin_region(b, tile_builder_op(b, "entry", NULL, 0, NULL, "sym_name = \"fill\""),
                                              "%out: tile<ptr<i32>>");
  TileValue *base = tile_builder_argument(b, body, 0);
  TileValue *view = tile_builder_result(b, tile_builder_op(b, "make_tensor_view", &base, 1, text[0], NULL), 0);
  TileValue *tiles = tile_builder_result(b, tile_builder_op(b, "make_partition_view", &view, 1, text[1], NULL), 0);
  TileValue *value = tile_builder_result(b, tile_builder_op(b, "constant", NULL, 0, text[2], text[3]), 0);
  TileValue *zero =
      tile_builder_result(b, tile_builder_op(b, "constant", NULL, 0, "tile<i32>", "value = dense<0> : tile<i32>"), 0);
  tile_builder_op(b, "store_view_tko", (TileValue *[]){value, tiles, zero, zero, NULL}, 5, "token",
                  "memory_ordering_semantics = weak");
  tile_builder_end_region(b);
  return TILE_OK;
}

static TileFunction *fill_function(int *width, uint64_t flags) {
  TileCompileOptions compile = {sizeof compile, .cache = cache};
  TileFunctionOptions options = {sizeof options, .compile = &compile, .flags = flags};
  OK(tile_function_from_builder(context, devices[TILE_DEVICE_SIMULATOR], "%out, $M : int = 2", build_fill, width,
                                &options, &functions[function_count]));
  return functions[function_count++];
}

static void one_callback_with_other_user_data_gives_another_kernel(UNUSED_STATE) {
  static int widths[] = {128, 256};
  for (int i = 0; i < 2; i++) {
    alignas(16) int32_t out[2 * 256 + 1] = {0};
    DLTensor tensor = {out, {kDLCPU, 0}, 2, {kDLInt, 32, 1}, (int64_t[]){2, widths[i]}};
    OK(tile_function_call(context, fill_function(&widths[i], 0), LIST(tile_tensor(NULL, &tensor)), NULL, NULL));
    assert_int_equal(out[2 * widths[i] - 1], widths[i]);
    assert_int_equal(out[2 * widths[i]], 0);
  }
  assert_int_equal(counted(TILE_CACHE_COMPILES), 2);
}

static void undeclared_values_join_the_key_and_reach_the_builder(UNUSED_STATE) {
  static int width = 4;
  TileFunction *f = fill_function(&width, 0);
  int32_t out[8] = {0};
  DLTensor tensor = {out, {kDLCPU, 0}, 1, {kDLInt, 32, 1}, (int64_t[]){8}};
  OK(tile_function_call(context, f, LIST(tile_tensor(NULL, &tensor), tile_integer("extra", 3)), NULL, NULL));
  assert_int_equal(out[7], 7);
  assert_false(same(key_of(f, NULL, 0), key_of(f, LIST(tile_integer("extra", 3)))));
  TileKernel *kernel = NULL;
  FAILS(tile_function_kernel(context, fill_function(&width, TILE_FUNCTION_STRICT), LIST(tile_integer("extra", 3)),
                             &kernel),
        TILE_ERROR_UNDECLARED, "no parameter 'extra'; there are out, M");
}

static void lists_and_maps_key_by_content(UNUSED_STATE) {
  TileFunction *f = function_of(TILE_DEVICE_INTERPRETER, scale_source);
  TileArgument inner[] = {tile_integer(NULL, 2), tile_integer("ignored", 3)};
  TileArgument sizes[] = {tile_integer(NULL, 1), tile_list(NULL, inner, 2)};
  TileArgument items[] = {tile_list("sizes", sizes, 2), tile_bool("flag", 5)};
  TileArgument copy = tile_map("EXTRA", items, 2);
  assert_true(same(key_of(f, NULL, 0), key_of(f, &copy, 1)));
  assert_true(same(key_of(f, NULL, 0), key_of(f, LIST(tile_map("EXTRA", LIST(items[1], items[0]))))));
  inner[1].as.integer = 4;
  assert_false(same(key_of(f, NULL, 0), key_of(f, &copy, 1)));
}

static void binding_gives_tensors_and_values_apart(UNUSED_STATE) {
  TileFunction *f = function_of(TILE_DEVICE_INTERPRETER, scale_source);
  DLTensor x = floats(NULL, &(int64_t){8});
  x.dtype = (DLDataType){10, 8, 1};
  TileBinding *binding = NULL;
  OK(tile_function_bind(context, f, LIST(tile_tensor(NULL, &x), tile_integer("N", 4)), &binding));
  assert_int_equal(tile_binding_arguments(binding)->count, 1);
  assert_ptr_equal(tile_argument_find(tile_binding_arguments(binding), "x")->as.tensor, &x);
  const TileArgument *values = tile_binding_values(binding);
  assert_int_equal(values->count, 4);
  assert_string_equal(tile_argument_find(values, "T")->as.type, "f8E4M3FN");
  assert_true(tile_argument_find(values, "SCALE")->as.real == 2.0);
  assert_true(same(tile_binding_key(binding), key_of(f, LIST(tile_type("T", "f8E4M3FN"), tile_integer("N", 4)))));
}

static void equal_numbers_of_other_kinds_have_other_keys(UNUSED_STATE) {
  TileFunction *f = function_of(TILE_DEVICE_INTERPRETER, scale_source);
  TileArgument values[] = {tile_integer("EXTRA", 1), tile_float("EXTRA", 1), tile_bool("EXTRA", 1),
                           tile_float("EXTRA", 0.0), tile_float("EXTRA", -0.0)};
  for (int i = 0; i < 5; i++) {
    for (int j = 0; j < i; j++) {
      assert_false(same(key_of(f, &values[i], 1), key_of(f, &values[j], 1)));
      assert_ptr_not_equal(kernel_of(f, &values[i], 1), kernel_of(f, &values[j], 1));
    }
  }
}

static void eager_calls_specialise_on_type_alignment_and_unit_stride(UNUSED_STATE) {
  for (TileDeviceKind kind = TILE_DEVICE_INTERPRETER; kind <= TILE_DEVICE_SIMULATOR; kind++) {
    TileFunction *f = function_of(kind, scale_source);
    // The first element, the stride and the size, and how many kernels there are after that call.
    static const int64_t calls[][4] = {{0, 1, 20, 1}, {4, 1, 24, 1}, {1, 1, 20, 2}, {0, 2, 20, 3}, {0, 1, 19, 4}};
    for (size_t call = 0; call < sizeof calls / sizeof *calls; call++) {
      alignas(16) float data[64];
      float expected[64];
      for (int i = 0; i < 64; i++)
        data[i] = expected[i] = (float)i;
      int64_t stride = calls[call][1];
      int64_t size = calls[call][2];
      for (int64_t i = 0, at = calls[call][0]; i < size; i++, at += stride)
        expected[at] = 2 * expected[at] + (float)call;
      DLTensor x = floats(data, &size);
      x.strides = &stride;
      x.byte_offset = (uint64_t)calls[call][0] * sizeof *data;
      OK(tile_function_call(context, f, LIST(tile_tensor(NULL, &x), tile_float(NULL, (double)call)), OVER(x), NULL));
      assert_memory_equal(data, expected, sizeof data);
      assert_int_equal(tile_function_counter(f, TILE_FUNCTION_KERNELS), calls[call][3]);
    }
    double wide[] = {1, 0.1};
    DLTensor x = floats(wide, &(int64_t){2});
    x.dtype.bits = 64;
    OK(tile_function_call(context, f, LIST(tile_tensor("x", &x), tile_integer("bias", 0)), OVER(x), NULL));
    assert_true(wide[1] == 0.2);
  }
}

static void what_is_known_of_a_tensor_reaches_the_code(UNUSED_STATE) {
  DLTensor x = floats(NULL, &(int64_t){4096});
  for (int is_generic = 0; is_generic < 2; is_generic++) {
    TileFunction *f = function_with(TILE_DEVICE_SIMULATOR, scale_source,
                                    (TileFunctionOptions){.flags = is_generic ? TILE_FUNCTION_GENERIC : 0});
    TileKernel *kernel = kernel_of(f, LIST(tile_tensor(NULL, &x), tile_integer("N", 1024)));
    const char *ptx = NULL;
    OK(tile_artifact_part(context, tile_kernel_artifact(kernel), TILE_PART_DEVICE_SOURCE, &ptx, NULL));
    assert_int_equal(strstr(ptx, ".v4.") || strstr(ptx, ".v2.b64"), !is_generic);
  }
}

static void blocks_are_paired_only_for_rows_that_straddle_cache_lines(UNUSED_STATE) {
  Arena *arena = tile_arena_create(context);
  Bytes source;
  OK(tile_read_file(arena, TILE_SOURCE_DIR "/examples/embed/matmul.mlir", &source));
  TileFunction *f = function_of(TILE_DEVICE_SIMULATOR, source.data);
  for (int64_t side = 4096; side <= 4112; side += 8) {
    DLTensor c = {NULL, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, (int64_t[]){side, side}};
    DLTensor a = c;
    a.dtype.bits = 16;
    TileKernel *kernel = NULL;
    const char *ptx = NULL;
    OK(tile_function_kernel(context, f, LIST(tile_tensor("a", &a), tile_tensor("b", &a), tile_tensor("c", &c)),
                            &kernel));
    OK(tile_artifact_part(context, tile_kernel_artifact(kernel), TILE_PART_DEVICE_SOURCE, &ptx, NULL));
    assert_int_equal(strstr(ptx, ".multicast") != NULL, side != 4096);
  }
}

static void a_lazy_kernel_launches_and_checks_its_tensors(UNUSED_STATE) {
  alignas(16) float data[8] = {1, 2, 3, 4, 5};
  DLTensor x = floats(NULL, &(int64_t){4});
  TileKernel *kernel = kernel_of(function_of(TILE_DEVICE_INTERPRETER, scale_source), LIST(tile_tensor(NULL, &x)));
  TileArgument arguments[] = {tile_float("bias", 1), tile_tensor("x", &x)};
  FAILS(tile_kernel_launch(context, kernel, arguments, 2, NULL), TILE_ERROR_INPUT, "data is NULL");
  x.data = data;
  OK(tile_kernel_launch(context, kernel, arguments, 2, NULL));
  assert_true(data[3] == 9 && data[4] == 5);
  FAILS(tile_kernel_launch(context, kernel, arguments, 1, NULL), TILE_ERROR_MISSING, "'x'");
  DLTensor bad[] = {x, x, x, x, x, x, x};
  bad[0].byte_offset = 4;
  bad[1].strides = &(int64_t){2};
  bad[2].dtype.bits = 16;
  bad[3].device.device_type = kDLCUDA;
  bad[4].ndim = 0;
  bad[5].shape = &(int64_t){1LL << 32};
  bad[6].strides = &(int64_t){-1};
  static const char *const faults[] = {"aligned to 16",
                                       "unit stride",
                                       "tensor of f32, but is one of f16",
                                       "must be on the interpreter",
                                       "is of rank 0",
                                       "does not fit i32",
                                       "negative stride"};
  for (int i = 0; i < 7; i++)
    FAILS(tile_kernel_launch(context, kernel, LIST(tile_tensor(NULL, &bad[i]), arguments[0]), NULL), TILE_ERROR_INPUT,
          faults[i]);
}

static void gaps_need_a_stride_and_numbers_must_fit(UNUSED_STATE) {
  TileFunction *f = function_of(TILE_DEVICE_INTERPRETER, store_source);
  int32_t data[4] = {0};
  DLTensor p = {data, {kDLCPU, 0}, 1, {kDLInt, 32, 1}, &(int64_t){2}, &(int64_t){2}};
  FAILS(tile_function_call(context, f, LIST(tile_tensor(NULL, &p), tile_integer(NULL, 1)), NULL, NULL),
        TILE_ERROR_INPUT, "no %p.stride0");
  p.strides = NULL;
  OK(tile_function_call(context, f, LIST(tile_tensor(NULL, &p), tile_integer(NULL, -5)), NULL, NULL));
  assert_int_equal(data[0], -5);
  FAILS(tile_function_call(context, f, LIST(tile_tensor(NULL, &p), tile_integer(NULL, 1LL << 32)), NULL, NULL),
        TILE_ERROR_INPUT, "must fit i32");
  FAILS(tile_function_call(context, f, LIST(tile_tensor(NULL, &p), tile_float(NULL, 1)), NULL, NULL), TILE_ERROR_INPUT,
        "of kind float");
}

static void sizes_count_pairs_of_4_bit_elements_whatever_the_lanes(UNUSED_STATE) {
  TileFunction *f = function_of(
      TILE_DEVICE_INTERPRETER,
      "entry @k(%x: tile<ptr<f4E2M1FN>>, %x.shape1: tile<i32>, %x.stride0: tile<i32>, %to: tile<ptr<i32>>) {\n"
      "  %both = muli %x.shape1, %x.stride0 : tile<i32>\n"
      "  %t = store_ptr_tko weak %to, %both : tile<ptr<i32>>, tile<i32> -> token\n"
      "}\n");
  char bytes[16] = {0};
  int32_t found = 0;
  DLTensor to = one_integer(&found, TILE_DEVICE_INTERPRETER);
  DLTensor x = {bytes, {kDLCPU, 0}, 2, {17, 4}};
  for (int lanes = 1; lanes <= 2; lanes++) {
    x = (DLTensor){bytes, x.device, 2, {17, 4, lanes}, (int64_t[]){3, 6 / lanes}, (int64_t[]){10 / lanes, 1}};
    found = 0;
    OK(tile_function_call(context, f, LIST(tile_tensor(NULL, &x), tile_tensor(NULL, &to)), NULL, NULL));
    assert_int_equal(found, 3 * 5);
  }
  x = (DLTensor){bytes, x.device, 2, {17, 4, 1}, (int64_t[]){3, 6}, (int64_t[]){7, 1}};
  FAILS(tile_function_call(context, f, LIST(tile_tensor(NULL, &x), tile_tensor(NULL, &to)), NULL, NULL),
        TILE_ERROR_INPUT, "must have its 4-bit elements in pairs");
}

static void a_tensor_of_another_8_bit_float_is_refused(UNUSED_STATE) {
  enum { DL_E4M3FN = 10, DL_E4M3FNUZ = 11, DL_E5M2 = 12 };
  TileFunction *f = function_of(TILE_DEVICE_INTERPRETER, "entry @k(%x: tile<ptr<f8E4M3FN>>) {}");
  DLTensor x = {&(char){0}, {kDLCPU, 0}, 0, {DL_E4M3FN, 8, 1}};
  OK(tile_function_call(context, f, LIST(tile_tensor(NULL, &x)), NULL, NULL));
  x.dtype.code = DL_E5M2;
  FAILS(tile_function_call(context, f, LIST(tile_tensor(NULL, &x)), NULL, NULL), TILE_ERROR_INPUT,
        "must be a tensor of f8E4M3FN, but is one of f8E5M2");
  x.dtype.code = DL_E4M3FNUZ;
  FAILS(tile_function_call(context, f, LIST(tile_tensor(NULL, &x)), NULL, NULL), TILE_ERROR_INPUT,
        "a type that Tile IR lacks");
}

static void tokens_and_views_are_refused_as_parameters(UNUSED_STATE) {
  TileKernel *kernel = NULL;
  FAILS(tile_function_kernel(context, function_of(TILE_DEVICE_INTERPRETER, "entry @k(%t: token) {}"), NULL, 0, &kernel),
        TILE_ERROR_UNSUPPORTED, "a scalar or a pointer as %t, found token");
  FAILS(tile_function_kernel(context, function_of(TILE_DEVICE_CUDA, "entry @k(%v: tensor_view<4xf32, strides=[1]>) {}"),
                             NULL, 0, &kernel),
        TILE_ERROR_UNSUPPORTED, "found tensor_view");
}

static void launches_use_the_callers_stream_and_the_devices_context(UNUSED_STATE) {
  void *mock = dlopen(MOCK_CUDA, RTLD_NOW);
  int (*set_context)(void *) = NULL;
  int (*get_context)(void **) = NULL;
  *(void **)&set_context = dlsym(mock, "cuCtxSetCurrent");
  *(void **)&get_context = dlsym(mock, "cuCtxGetCurrent");
  static int mine;
  static int other;
  static int stream;
  tile_device_destroy(devices[TILE_DEVICE_CUDA]);
  set_context(&mine);
  OK(tile_device_create(context, TILE_DEVICE_AUTO, NULL, &devices[TILE_DEVICE_CUDA]));
  set_context(&other);
  int32_t value = 0;
  TileLaunchOptions launch = {sizeof launch, .stream = &stream};
  OK(tile_function_call(context, function_of(TILE_DEVICE_CUDA, store_source),
                        LIST(tile_pointer(NULL, &value), tile_integer(NULL, 9)), &launch, NULL));
  assert_int_equal(value, 9);
  assert_ptr_equal(*(void **)dlsym(mock, "mock_stream"), &stream);
  assert_ptr_equal(*(void **)dlsym(mock, "mock_context"), &mine);
  void *current = NULL;
  get_context(&current);
  assert_ptr_equal(current, &other);
  set_context(NULL);
}

static void a_device_outlives_the_one_that_made_its_context(UNUSED_STATE) {
  TileDevice *first = devices[TILE_DEVICE_CUDA];
  OK(tile_device_create(context, TILE_DEVICE_CUDA, NULL, &devices[TILE_DEVICE_CUDA]));
  tile_device_destroy(first);
  void *memory = NULL;
  OK(tile_device_allocate(context, devices[TILE_DEVICE_CUDA], 4, &memory));
  tile_device_free(devices[TILE_DEVICE_CUDA], memory);
}

static void a_builder_remembers_its_first_failure_and_its_place(UNUSED_STATE) {
  TileBuilder *b = NULL;
  TileModule *module = NULL;
  OK(tile_builder_create(context, "m", LIST(tile_type("T", "f16")), &b));
  TileBlock *body =
      tile_builder_begin_region(b, tile_builder_op(b, "entry", NULL, 0, NULL, "sym_name = \"k\""), "%x: tile<$T>");
  TileValue *x = tile_builder_argument(b, body, 0);
  tile_builder_locate(b, "model.py", 12, 5);
  tile_builder_op(b, "addi", (TileValue *[]){x, x}, 2, "tile<$T>", NULL);
  tile_builder_end_region(b);
  FAILS(tile_builder_finish(b, &module), TILE_ERROR_INPUT, "model.py:12:5: 'addi' expects");
  assert_null(module);
  OK(tile_builder_create(context, "m", NULL, 0, &b));
  *first_error = '\0';
  assert_null(tile_builder_result(b, tile_builder_op(b, "nonsense", NULL, 0, NULL, NULL), 0));
  assert_null(tile_builder_op(b, "entry", NULL, 0, NULL, "sym_name = \"k\""));
  assert_int_equal(tile_builder_finish(b, &module), TILE_ERROR_INPUT);
  assert_non_null(strstr(first_error, "unknown op 'nonsense'"));
}

static void a_module_is_specialised_transformed_and_written(UNUSED_STATE) {
  TileModule *module = NULL;
  const void *bytes = NULL;
  const char *text = NULL;
  size_t size = 0;
  TileArtifact *artifact = NULL;
  OK(tile_module_parse(context, "test.mlir", scale_source, strlen(scale_source), &module));
  FAILS(tile_module_bytecode(module, 13, 3, &bytes, &size), TILE_ERROR_INPUT, "specialize it first");
  FAILS(tile_compile(module, NULL, &artifact), TILE_ERROR_INPUT, "specialize it first");
  FAILS(tile_module_specialize(module, LIST(tile_integer("N", 3))), TILE_ERROR_INPUT, "test.mlir:19:10:");
  OK(tile_module_specialize(module, LIST(tile_integer("N", 8))));
  OK(tile_module_run_passes(module, "canonicalize,dce", "sm_80"));
  OK(tile_module_bytecode(module, 13, 3, &bytes, &size));
  OK(tile_module_parse(context, NULL, bytes, size, &module));
  OK(tile_module_text(module, &text));
  assert_non_null(strstr(text, "tile<8xf32>"));
  OK(tile_module_run_passes(module, "default", NULL));
  FAILS(tile_compile(module, NULL, &artifact), TILE_ERROR_INPUT, "already scheduled");
}

static void options_of_an_older_or_newer_size_are_read(UNUSED_STATE) {
  struct {
    TileDeviceOptions options;
    char future[64];
  } newer = {{sizeof newer, "sm_12"}};
  TileDevice *device = NULL;
  FAILS(tile_device_create(context, TILE_DEVICE_SIMULATOR, &newer.options, &device), TILE_ERROR_UNSUPPORTED, "sm_12");
  newer.options.struct_size = 0;
  FAILS(tile_device_create(context, TILE_DEVICE_SIMULATOR, &newer.options, &device), TILE_ERROR_INPUT, "struct_size");
  newer.options.struct_size = offsetof(TileDeviceOptions, target);
  OK(tile_device_create(context, TILE_DEVICE_SIMULATOR, &newer.options, &device));
  tile_device_destroy(device);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      JIT_TEST(positional_named_reordered_and_defaulted_calls_give_one_key),
      JIT_TEST(a_repeated_call_returns_the_same_kernel_without_binding),
      JIT_TEST(an_opaque_pointer_is_refused_also_when_repeated),
      JIT_TEST(a_value_given_twice_and_a_missing_one_are_distinct_errors),
      JIT_TEST(one_callback_with_other_user_data_gives_another_kernel),
      JIT_TEST(undeclared_values_join_the_key_and_reach_the_builder),
      JIT_TEST(lists_and_maps_key_by_content),
      JIT_TEST(binding_gives_tensors_and_values_apart),
      JIT_TEST(equal_numbers_of_other_kinds_have_other_keys),
      JIT_TEST(eager_calls_specialise_on_type_alignment_and_unit_stride),
      JIT_TEST(what_is_known_of_a_tensor_reaches_the_code),
      JIT_TEST(blocks_are_paired_only_for_rows_that_straddle_cache_lines),
      JIT_TEST(a_lazy_kernel_launches_and_checks_its_tensors),
      JIT_TEST(gaps_need_a_stride_and_numbers_must_fit),
      JIT_TEST(sizes_count_pairs_of_4_bit_elements_whatever_the_lanes),
      JIT_TEST(a_tensor_of_another_8_bit_float_is_refused),
      JIT_TEST(tokens_and_views_are_refused_as_parameters),
      JIT_TEST(launches_use_the_callers_stream_and_the_devices_context),
      JIT_TEST(a_device_outlives_the_one_that_made_its_context),
      JIT_TEST(a_builder_remembers_its_first_failure_and_its_place),
      JIT_TEST(a_module_is_specialised_transformed_and_written),
      JIT_TEST(options_of_an_older_or_newer_size_are_read),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
