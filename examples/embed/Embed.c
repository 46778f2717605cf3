// Specialises, tunes, launches and checks a matrix product, on the GPU if there is one and else on the interpreter.
// usage: embed matmul.mlir [CACHE_FOLDER]
#include <tile/Jit.h>

#include <dlpack/dlpack.h>
#include <stdio.h>
#include <stdlib.h>

enum { M = 200, N = 136, K = 72, LARGEST_SOURCE = 1 << 16 };

static TileContext *context;
static TileDevice *device;

static void print_diagnostic(const TileDiagnostic *diagnostic, void *user_data) {
  (void)user_data;
  if (diagnostic->severity <= TILE_SEVERITY_NOTE)
    fprintf(stderr, "%s:%u: %s\n", diagnostic->file ? diagnostic->file : "embed", diagnostic->line,
            diagnostic->message);
}

// The handler has already said why.
static void check(TileStatus status) {
  if (status != TILE_OK)
    exit(EXIT_FAILURE);
}

static void print_progress(void *user_data, const TileTuningProgress *progress) {
  (void)user_data;
  printf("candidate %zu of %zu, %s: ", progress->done, progress->total, progress->description);
  if (progress->error)
    printf("dropped: %s\n", progress->error);
  else
    printf("%.1f us\n", 1e6 * progress->seconds);
}

static void choose_grid(void *user_data, const TileArgument *values, uint64_t grid[3]) {
  (void)user_data;
  grid[0] = (uint64_t)((M - 1) / tile_argument_find(values, "TM")->as.integer + 1);
  grid[1] = (uint64_t)((N - 1) / tile_argument_find(values, "TN")->as.integer + 1);
}

static DLTensor upload(const void *elements, int64_t shape[2], DLDataType type) {
  DLDevice place = {tile_device_kind(device) == TILE_DEVICE_CUDA ? kDLCUDA : kDLCPU, tile_device_ordinal(device)};
  DLTensor tensor = {.device = place, .ndim = 2, .dtype = type, .shape = shape};
  size_t size = (size_t)(shape[0] * shape[1]) * type.bits / 8;
  check(tile_device_allocate(context, device, size, &tensor.data));
  check(tile_device_write(context, device, tensor.data, elements, size));
  return tensor;
}

// Small integers are exact in bf16, which is the upper half of a float, and so are their sums in f32.
static int element(int index) {
  return index * 7 % 11 - 5;
}

static void fill(uint16_t *elements, int count) {
  for (int i = 0; i < count; i++) {
    union {
      float value;
      uint32_t bits;
    } number = {(float)element(i)};
    elements[i] = (uint16_t)(number.bits >> 16);
  }
}

static int multiply(TileFunction *matmul) {
  static uint16_t a[M * K];
  static uint16_t b[K * N];
  static float c[M * N];
  fill(a, M * K);
  fill(b, K * N);
  DLTensor tensors[] = {upload(a, (int64_t[]){M, K}, (DLDataType){kDLBfloat, 16, 1}),
                        upload(b, (int64_t[]){K, N}, (DLDataType){kDLBfloat, 16, 1}),
                        upload(c, (int64_t[]){M, N}, (DLDataType){kDLFloat, 32, 1})};

  // T comes from a's type, TK is given, and TM and TN are tuned.
  TileArgument arguments[] = {tile_tensor("a", &tensors[0]), tile_tensor("b", &tensors[1]),
                              tile_tensor("c", &tensors[2]), tile_integer("TK", 64)};
  TileLaunchOptions launch = {sizeof launch, .choose_grid = choose_grid};
  TileKernel *kernel = NULL;
  check(tile_function_call(context, matmul, arguments, 4, &launch, &kernel));
  check(tile_device_synchronize(context, device, NULL));
  check(tile_device_read(context, device, c, tensors[2].data, sizeof c));

  int wrong = 0;
  for (int i = 0; i < M * N; i++) {
    int sum = 0;
    for (int k = 0; k < K; k++)
      sum += element(i / N * K + k) * element(k * N + i % N);
    wrong += c[i] != (float)sum;
  }
  const TileArgument *values = tile_kernel_values(kernel);
  printf("%d of %d elements are right, with %s tiles of %dx%d on %s\n", M * N - wrong, M * N,
         tile_argument_find(values, "T")->as.type, (int)tile_argument_find(values, "TM")->as.integer,
         (int)tile_argument_find(values, "TN")->as.integer, tile_device_name(device));
  return wrong;
}

int main(int argc, char **argv) {
  static char source[LARGEST_SOURCE];
  FILE *file = argc > 1 ? fopen(argv[1], "rb") : NULL;
  if (!file) {
    fputs("usage: embed matmul.mlir [CACHE_FOLDER]\n", stderr);
    return 2;
  }
  size_t size = fread(source, 1, sizeof source, file);
  fclose(file);

  TileCache *cache = NULL;
  TileStore *store = NULL;
  check(tile_context_create(print_diagnostic, NULL, &context));
  check(tile_device_create(context, TILE_DEVICE_AUTO, NULL, &device));
  check(tile_cache_create(context, 0, &cache));
  if (argc > 2)
    check(tile_store_open(context, argv[2], NULL, &store));
  tile_cache_set_store(cache, store);

  TileCompileOptions compile = {sizeof compile, .cache = cache};
  TileFunctionOptions options = {sizeof options, .compile = &compile, .flags = TILE_FUNCTION_TUNE,
                                 .progress = print_progress};
  TileFunction *matmul = NULL;
  check(tile_function_from_source(context, device, argv[1], source, size, &options, &matmul));
  int wrong = multiply(matmul);
  printf("compiles: %d, tunings: %d\n", (int)tile_cache_counter(cache, TILE_CACHE_COMPILES),
         (int)tile_function_counter(matmul, TILE_FUNCTION_TUNINGS));

  tile_function_destroy(matmul);
  tile_cache_destroy(cache);
  tile_store_destroy(store);
  tile_device_destroy(device);
  tile_context_destroy(context);
  return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
