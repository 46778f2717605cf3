// ---- The CUDA driver ----
//
// It is opened at the first call. The kernels are loaded as a library, which the driver brings into each context that
// launches them.

#include <dlfcn.h>
#include <pthread.h>

#ifndef TILE_LIBCUDA
#define TILE_LIBCUDA "libcuda.so.1"
#endif

enum { MOST_GPUS = 64, JIT_TARGET = 9, CAPTURE_RELAXED = 2 };

typedef struct {
  KernelSignature signature;
  int threads, shared_bytes; // the code declares them; they are here for messages
  void *handle;
} Kernel;

static struct {
  pthread_mutex_t mutex; // guards setting up
  void *library;
  void *pools[MOST_GPUS];
  int (*cuInit)(unsigned);
  int (*cuGetErrorString)(int, const char **);
  int (*cuCtxGetDevice)(int *);
  int (*cuThreadExchangeStreamCaptureMode)(int *);
  int (*cuLibraryLoadData)(void **, const void *, int *, void **, unsigned, int *, void **, unsigned);
  int (*cuLibraryGetKernel)(void **, void *, const char *);
  int (*cuMemPoolCreate)(void **, const PoolProperties *);
  int (*cuMemPoolSetAttribute)(void *, int, void *);
  int (*cuMemAllocFromPoolAsync)(uint64_t *, size_t, void *, void *);
  int (*cuMemFreeAsync)(uint64_t, void *);
  int (*cuMemsetD8Async)(uint64_t, unsigned char, size_t, void *);
  int (*cuLaunchKernel)(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **,
                        void **);
} driver = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static const void *device_code(void);

HELPER const char *explain(int result) {
  const char *reason = NULL;
  return driver.cuGetErrorString(result, &reason) == 0 ? reason : "an unknown error";
}

HELPER bool succeeds(CallState *call, int result, const char *action) {
  if (result)
    fail(call, result == 2 ? TILE_HOST_NO_MEMORY : TILE_HOST_DEVICE_FAILED, "cannot %s: %s", action, explain(result));
  return !result;
}

HELPER void find_function(CallState *call, void *library, const char *name, void *function) {
  void *found = dlsym(library, name);
  if (!found)
    fail(call, TILE_HOST_NO_DRIVER, "the CUDA driver has no %s; install 580 or newer", name);
  memcpy(function, (const void *)&found, sizeof found);
}

#define FIND(name) find_function(call, library, #name, (void *)&driver.name)

HELPER void open_driver(CallState *call) {
  void *library = dlopen(TILE_LIBCUDA, RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    fail(call, TILE_HOST_NO_DRIVER, "cannot load the CUDA driver: %s", dlerror());
    return;
  }
  FIND(cuInit);
  FIND(cuGetErrorString);
  FIND(cuCtxGetDevice);
  FIND(cuThreadExchangeStreamCaptureMode);
  FIND(cuLibraryLoadData);
  FIND(cuLibraryGetKernel);
  FIND(cuMemPoolCreate);
  FIND(cuMemPoolSetAttribute);
  FIND(cuMemAllocFromPoolAsync);
  FIND(cuMemFreeAsync);
  FIND(cuMemsetD8Async);
  FIND(cuLaunchKernel);
}

// `target` is the CU_JIT_TARGET that PTX needs, or 0. A set-up that fails is tried again by the next call.
HELPER void load_kernels(CallState *call, Kernel *const *kernels, uintptr_t target) {
  open_driver(call);
  if (call->status || !succeeds(call, driver.cuInit(0), "start the CUDA driver"))
    return;
  int mode = CAPTURE_RELAXED;
  static int option = JIT_TARGET;
  static void *value;
  value = (void *)target;
  void *library = NULL;
  driver.cuThreadExchangeStreamCaptureMode(&mode);
  succeeds(call, driver.cuLibraryLoadData(&library, device_code(), &option, &value, target != 0, NULL, NULL, 0),
           "load the kernels");
  for (; *kernels && !call->status; kernels++)
    succeeds(call, driver.cuLibraryGetKernel(&(*kernels)->handle, library, (*kernels)->signature.name),
             "load a kernel");
  driver.cuThreadExchangeStreamCaptureMode(&mode);
  driver.library = call->status ? NULL : library;
}

HELPER void begin_call(CallState *call, TileHostOptions *options, const char *function, Kernel *const *kernels,
                       uintptr_t target) {
  *call = (CallState){.options = options, .function = function};
  options->error[0] = '\0';
  pthread_mutex_lock(&driver.mutex);
  if (!driver.library)
    load_kernels(call, kernels, target);
  pthread_mutex_unlock(&driver.mutex);
  if (!call->status)
    succeeds(call, driver.cuCtxGetDevice(&call->gpu), "find this thread's current CUDA context");
}

HELPER void *find_pool(CallState *call) {
  if (call->gpu >= MOST_GPUS) {
    fail(call, TILE_HOST_DEVICE_FAILED, "expected one of the first %d GPUs, found GPU %d", MOST_GPUS, call->gpu);
    return NULL;
  }
  pthread_mutex_lock(&driver.mutex);
  void *pool = driver.pools[call->gpu];
  if (!pool) {
    int mode = CAPTURE_RELAXED;
    driver.cuThreadExchangeStreamCaptureMode(&mode);
    if (succeeds(call, driver.cuMemPoolCreate(&pool, &(PoolProperties){1, 0, 1, call->gpu, {0}}),
                 "make a memory pool")) {
      driver.cuMemPoolSetAttribute(pool, POOL_RELEASE_THRESHOLD, &(uint64_t){UINT64_MAX});
      driver.pools[call->gpu] = pool;
    }
    driver.cuThreadExchangeStreamCaptureMode(&mode);
  }
  pthread_mutex_unlock(&driver.mutex);
  return pool;
}

// Follows the rehearsals, and says whether to go on to the launches.
HELPER bool reserve_workspace(CallState *call) {
  void *pool = call->most_in_use && !call->status ? find_pool(call) : NULL;
  uint64_t address = 0;
  if (pool && !call->status &&
      succeeds(call, driver.cuMemAllocFromPoolAsync(&address, (size_t)call->most_in_use, pool, call->options->stream),
               "allocate the temporaries"))
    call->workspace = address;
  return !call->status;
}

HELPER int end_call(CallState *call) {
  if (call->workspace)
    succeeds(call, driver.cuMemFreeAsync(call->workspace, call->options->stream), "free the temporaries");
  return call->status;
}

HELPER void fill_with_zeros(CallState *call, const TensorValue *tensor) {
  if (tensor->bytes && !call->is_rehearsal && !call->status)
    succeeds(call, driver.cuMemsetD8Async(tensor->address, 0, (size_t)tensor->bytes, call->options->stream),
             "fill a temporary with zeros");
}

// With a block of one thread, the driver takes the size from the kernel. It reads the low bytes of each value.
HELPER void launch(CallState *call, const Kernel *kernel, const int64_t *grid, LaunchArgument *arguments) {
  if (!check_launch(call, &kernel->signature, grid, arguments) || call->is_rehearsal)
    return;
  void *values[512];
  for (int i = 0; i < kernel->signature.parameter_count; i++)
    values[i] = &arguments[i].value;
  int result = driver.cuLaunchKernel(kernel->handle, (unsigned)grid[0], (unsigned)grid[1], (unsigned)grid[2], 1, 1, 1,
                                     0, call->options->stream, values, NULL);
  if (result)
    fail(call, TILE_HOST_DEVICE_FAILED, "cannot launch @%s, of %d threads and %d bytes of shared memory: %s",
         kernel->signature.name, kernel->threads, kernel->shared_bytes, explain(result));
}

HELPER int64_t bits_of_float(float value) {
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

HELPER int64_t bits_of_double(double value) {
  int64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

#define GRID(x, y, z) ((const int64_t[]){x, y, z})
#define SHAPE(...) ((const int64_t[]){__VA_ARGS__})
#define ARGUMENTS(...) ((LaunchArgument[]){__VA_ARGS__})
