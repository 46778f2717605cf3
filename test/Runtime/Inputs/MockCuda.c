// A stand-in for libcuda.so.1 that writes what it is asked to standard error. Its "kernel" copies its second argument,
// of 4 bytes, to the start of its first. MOCK_SM is the GPU, MOCK_FAIL reads "FUNCTION=CODE",
// and MOCK_QUIET silences it.
//
// One stream at a time may capture a graph, in the global mode. As the driver's manual has it, a call that is not
// replayed then fails and spoils the capture, unless its thread's mode is relaxed; a wait for that stream always does.
// The manual does not list such calls, so here they are all that make or destroy an object, copy or wait.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { JIT_INFO_LOG = 3, JIT_ERROR_LOG = 5, JIT_TARGET = 9, CAPABILITY_MAJOR = 75 };
enum { CAPTURE_RELAXED = 2, CAPTURE_UNSUPPORTED = 900, CAPTURE_INVALIDATED = 901 };

// A captured launch.
typedef struct {
  void *to;
  uint32_t value;
} Graph;

static _Thread_local void *current_context;
static _Thread_local char *info_log, *error_log;
static _Atomic int live_objects, primary_users;
static _Atomic int is_quiet;
static void *_Atomic capturing_stream;
static _Atomic int capture_error;
static _Thread_local int capture_mode;
static Graph graph;
// What the last launch was given.
_Thread_local void *mock_stream, *mock_context;

#define LOG(...) (is_quiet ? 0 : fprintf(stderr, __VA_ARGS__))
static char cubin[] = "mock cubin";
static uint64_t global[4]; // every module's every variable

static int outcome(const char *function) {
  const char *failure = getenv("MOCK_FAIL");
  size_t size = strlen(function);
  return failure && strncmp(failure, function, size) == 0 && failure[size] == '='
             ? (int)strtol(failure + size + 1, NULL, 10)
             : 0;
}

static int refuse_in_capture(int necessarily_conflicts) {
  if (!capturing_stream || (capture_mode == CAPTURE_RELAXED && !necessarily_conflicts))
    return 0;
  capture_error = CAPTURE_INVALIDATED;
  return CAPTURE_UNSUPPORTED;
}

static int create(const char *function, void **handle) {
  if (refuse_in_capture(0))
    return CAPTURE_UNSUPPORTED;
  if (!current_context || (current_context == cubin && !primary_users))
    return 201;
  if (outcome(function))
    return outcome(function);
  *handle = cubin;
  live_objects++;
  return 0;
}

static int destroy(void) {
  live_objects--;
  return refuse_in_capture(0);
}

// NOLINTBEGIN(misc-unused-parameters): the driver fixes the signatures
// clang-format off
int cuGetErrorName(int error, const char **name) { return *name = "MOCK_ERROR", 0; }
int cuGetErrorString(int error, const char **text) { return *text = "the mock refuses", 0; }
int cuDeviceGet(int *device, int ordinal) { return *device = ordinal, 0; }
int cuDeviceGetName(char *name, int size, int device) { return snprintf(name, (size_t)size, "Mock GPU"), 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { return *context = cubin, ++primary_users < 0; }
int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active) { return *active = primary_users > 0, 0; }
int cuCtxGetCurrent(void **context) { return *context = current_context, 0; }
int cuCtxSetCurrent(void *context) { return current_context = context, 0; }
int cuCtxGetDevice(int *device) { return *device = 0, 0; }
int cuMemAlloc_v2(void **address, size_t size) { return create(__func__, address) ? 2 : !(*address = malloc(size)); }
int cuMemFree_v2(void *address) { return free(address), destroy(); }
int cuMemcpyHtoD_v2(void *to, const void *from, size_t size) { return memcpy(to, from, size), refuse_in_capture(0); }
int cuMemcpyDtoH_v2(void *to, const void *from, size_t size) { return memcpy(to, from, size), refuse_in_capture(0); }
int cuLinkDestroy(void *link) { return destroy(); }
int cuModuleLoadData(void **module, const char *image) { return strcmp(image, cubin) ? 200 : create(__func__, module); }
int cuModuleUnload(void *module) { return destroy(); }
int cuModuleGetFunction(void **function, void *module, const char *name) { return *function = module, 0; }
int cuModuleGetGlobal_v2(void **address, size_t *size, void *module, const char *name) { return *address = global, 0; }
int cuFuncGetModule(void **module, void *function) { return *module = function, 0; }
int cuMemPoolCreate(void **pool, const void *properties) { return create(__func__, pool); }
int cuMemPoolSetAttribute(void *pool, int attribute, void *value) { return 0; }
int cuMemPoolDestroy(void *pool) { return destroy(); }
int cuMemAllocFromPoolAsync(void **to, size_t size, void *pool, void *stream) { return cuMemAlloc_v2(to, size); }
int cuMemFreeAsync(void *address, void *stream) { return cuMemFree_v2(address); }
int cuMemsetD8Async(void *to, unsigned char byte, size_t size, void *stream) { return memset(to, byte, size), 0; }
int cuStreamIsCapturing(void *stream, int *status) { return *status = stream && stream == capturing_stream, 0; }
int cuGraphLaunch(const Graph *made, void *stream) { return memcpy(made->to, &made->value, 4), 0; }
int cuEventCreate(void **event, unsigned flags) { return create(__func__, event); }
int cuEventDestroy_v2(void *event) { return destroy(); }
int cuEventRecord(void *event, void *stream) { return 0; }
int cuEventElapsedTime(float *milliseconds, void *start, void *end) { return *milliseconds = 125, 0; }
// clang-format on

int cuStreamBeginCapture_v2(void *stream, int mode) {
  capturing_stream = stream;
  capture_error = 0;
  return 0;
}

int cuStreamEndCapture(void *stream, Graph **made) {
  capturing_stream = NULL;
  *made = &graph;
  return capture_error;
}

// CUDA_MEMCPY2D is 16 words: x, y, kind, host, device, array and pitch for each end, and then the width and height.
int cuMemcpy2DUnaligned_v2(const uintptr_t *copy) {
  const uintptr_t *from = copy;
  const uintptr_t *to = copy + 7;
  if (from[6] < copy[14] || to[6] < copy[14])
    return 1;
  for (size_t row = 0; row < copy[15]; row++)
    memcpy((char *)to[2 + (uint32_t)to[2]] + row * to[6], (char *)from[2 + (uint32_t)from[2]] + row * from[6],
           copy[14]);
  return refuse_in_capture(0);
}

int cuThreadExchangeStreamCaptureMode(int *mode) {
  int old = capture_mode;
  capture_mode = *mode;
  *mode = old;
  return 0;
}

int cuStreamSynchronize(void *stream) {
  return refuse_in_capture(stream == capturing_stream) ? CAPTURE_UNSUPPORTED : outcome(__func__);
}

int cuInit(unsigned flags) {
  is_quiet = getenv("MOCK_QUIET") != NULL;
  return outcome(__func__);
}

int cuDevicePrimaryCtxRelease_v2(int device) {
  if (--primary_users == 0)
    LOG("mock: released the context with %d objects alive\n", live_objects);
  return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  const char *given = getenv("MOCK_SM");
  int capability = given ? (int)strtol(given, NULL, 10) : 90;
  *value = attribute == CAPABILITY_MAJOR ? capability / 10 : capability % 10;
  return 0;
}

int cuLinkCreate_v2(unsigned count, const int *keys, void **values, void **link) {
  uintptr_t target = 0;
  for (unsigned i = 0; i < count; i++) {
    info_log = keys[i] == JIT_INFO_LOG ? values[i] : info_log;
    error_log = keys[i] == JIT_ERROR_LOG ? values[i] : error_log;
    target = keys[i] == JIT_TARGET ? (uintptr_t)values[i] : target;
  }
  LOG("mock: link for target 0x%lx\n", (unsigned long)target);
  return create(__func__, link);
}

int cuLinkAddData_v2(void *link, int kind, const char *ptx, size_t size, const char *name, unsigned count, int *keys,
                     void **values) {
  const char *target = strstr(ptx, ".target");
  if (!target || ptx[size - 1])
    return 1;
  LOG("mock: add %.*s\n", (int)strcspn(target, "\n"), target);
  sprintf(info_log, "info    : Used 17 registers\n");
  sprintf(error_log, "%s", outcome(__func__) ? "ptxas kernel.ptx, line 1; fatal : no good" : "");
  return outcome(__func__);
}

int cuLinkComplete(void *link, void **image, size_t *size) {
  *image = cubin;
  *size = sizeof cubin;
  return 0;
}

int cuLaunchKernel(void *function, unsigned x, unsigned y, unsigned z, unsigned block_x, unsigned block_y,
                   unsigned block_z, unsigned shared, void *stream, void **arguments, void **extra) {
  LOG("mock: launch grid %u,%u,%u block %u,%u,%u shared %u\n", x, y, z, block_x, block_y, block_z, shared);
  mock_stream = stream;
  mock_context = current_context;
  int is_captured = stream && stream == capturing_stream;
  if (is_captured)
    graph.to = *(void **)arguments[0];
  memcpy(is_captured ? &graph.value : *(void **)arguments[0], arguments[1], 4);
  return outcome(__func__);
}
// NOLINTEND(misc-unused-parameters)
