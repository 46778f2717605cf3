// A stand-in for libcuda.so.1 that runs kernels on the simulator, so that code which needs the driver can be checked
// for right answers. Its cubins are PTX. Threads take turns.
//
// SIMULATED_SM is the GPU. A launch never returns if its PTX contains the text of SIMULATED_HANG.
#include "Runtime/CudaDriver.h"
#include "Runtime/Device.h"
#include "Runtime/Signature.h"
#include "Support/System.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OUT_OF_MEMORY = 2, INVALID_IMAGE = 200, NO_CONTEXT = 201, NOT_FOUND = 500, LAUNCH_FAILED = 719 };
enum { SM_COUNT = 16, MAJOR = 75, MINOR = 76 };

typedef struct {
  Bytes ptx;
  Signatures signatures;
  DeviceKernel *first;
} LoadedModule;

typedef struct {
  LoadedModule *module;
  const Signature *signature;
  DeviceKernel *kernel;
} Function;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static Arena *arena;
static Device *device;
static _Thread_local void *current_context;
static _Thread_local Bytes linked;
// For tests to read.
_Atomic int simulated_temporaries;
_Atomic size_t simulated_workspace_size;
void *_Atomic simulated_launch_stream, *_Atomic simulated_allocation_stream, *_Atomic simulated_release_stream;

static void print_error(const TileDiagnostic *diagnostic, void *data) {
  fprintf(stderr, "simulated driver: %s\n", diagnostic->message);
}

static int unlock(TileStatus status, int failure) {
  pthread_mutex_unlock(&mutex);
  return status == TILE_OK ? 0 : failure;
}

#define LOCKED(call, failure) (pthread_mutex_lock(&mutex), unlock(call, failure))

static TileStatus open_device(void) {
  TileContext *context = NULL;
  if (device)
    return TILE_OK;
  TILE_TRY(tile_context_create(print_error, NULL, &context));
  arena = tile_arena_create(context);
  return tile_device_open(arena, &(DeviceOptions){DEVICE_SIM}, &device);
}

static TileStatus load_module(LoadedModule **module, const char *ptx) {
  *module = NEW(arena, LoadedModule);
  Bytes text = (*module)->ptx = (Bytes){tile_format(arena, "%s", ptx), strlen(ptx)};
  return tile_is_ptx(text) ? tile_ptx_signatures(arena, "<PTX>", text, &(*module)->signatures) : TILE_ERROR_INPUT;
}

static TileStatus load_function(Function **function, LoadedModule *module, const char *name) {
  for (size_t i = 0; i < module->signatures.count; i++) {
    if (strcmp(module->signatures.items[i].name, name) != 0)
      continue;
    *function = tile_duplicate(arena, &(Function){module, &module->signatures.items[i]}, sizeof **function);
    TILE_TRY(device->methods->load(device, &(Image){.ptx = module->ptx, .arena = arena, .sibling = module->first}, name,
                                   &(*function)->kernel));
    module->first = module->first ? module->first : (*function)->kernel;
    return TILE_OK;
  }
  return TILE_ERROR_INPUT;
}

static TileStatus release(uint64_t address) {
  return tile_memory_free(device->memory, address) ? TILE_OK : TILE_ERROR_INPUT;
}

// NOLINTBEGIN(misc-unused-parameters): the driver fixes the signatures
int cuInit(unsigned flags) {
  return LOCKED(open_device(), OUT_OF_MEMORY);
}
int cuGetErrorName(int error, const char **name) {
  return *name = "SIMULATED_ERROR", 0;
}
int cuGetErrorString(int error, const char **text) {
  return *text = "the simulated driver refuses", 0;
}
int cuDeviceGet(int *gpu, int ordinal) {
  return *gpu = ordinal, 0;
}
int cuDeviceGetName(char *name, int size, int gpu) {
  return snprintf(name, (size_t)size, "Simulated GPU"), 0;
}
int cuDeviceGetAttribute(int *value, int attribute, int gpu) {
  const char *given = tile_environment("SIMULATED_SM");
  int capability = given ? (int)strtol(given, NULL, 10) : 90;
  *value = attribute == MAJOR ? capability / 10 : attribute == MINOR ? capability % 10 : attribute == SM_COUNT;
  return 0;
}
int cuDevicePrimaryCtxRetain(void **context, int gpu) {
  return *context = &mutex, 0;
}
int cuDevicePrimaryCtxRelease_v2(int gpu) {
  return 0;
}
int cuDevicePrimaryCtxGetState(int gpu, unsigned *flags, int *active) {
  return *active = 1, 0;
}
int cuCtxGetCurrent(void **context) {
  return *context = current_context, 0;
}
int cuCtxSetCurrent(void *context) {
  return current_context = context, 0;
}
int cuCtxGetDevice(int *gpu) {
  return *gpu = 0, current_context ? 0 : NO_CONTEXT;
}
int cuThreadExchangeStreamCaptureMode(int *mode) {
  return 0;
}
int cuStreamIsCapturing(void *stream, int *status) {
  return *status = 0, 0;
}
int cuMemAlloc_v2(uint64_t *at, size_t size) {
  return LOCKED(tile_memory_allocate(device->memory, size, at), OUT_OF_MEMORY);
}
int cuMemFree_v2(uint64_t at) {
  return LOCKED(release(at), 1);
}
int cuMemcpyHtoD_v2(uint64_t to, const void *from, size_t size) {
  return LOCKED(tile_memory_write(device->memory, to, from, size), 1);
}
int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t size) {
  return LOCKED(tile_memory_read(device->memory, from, to, size), 1);
}
int cuMemcpy2DUnaligned_v2(const CudaRowCopy *copy) {
  int result = 0;
  for (size_t row = 0; row < copy->height && !result; row++) {
    size_t from = row * copy->from.pitch;
    size_t to = row * copy->to.pitch;
    result = copy->to.kind == CUDA_MEMORY_DEVICE
                 ? cuMemcpyHtoD_v2((uintptr_t)copy->to.device + to, (char *)copy->from.host + from, copy->width)
                 : cuMemcpyDtoH_v2((char *)copy->to.host + to, (uintptr_t)copy->from.device + from, copy->width);
  }
  return result;
}
int cuMemPoolCreate(void **pool, const void *properties) {
  return *pool = &mutex, 0;
}
int cuMemPoolSetAttribute(void *pool, int attribute, void *value) {
  return 0;
}
int cuMemPoolDestroy(void *pool) {
  return 0;
}
int cuLinkCreate_v2(unsigned count, const int *keys, void **values, void **link) {
  return *link = &mutex, 0;
}
int cuLinkAddData_v2(void *link, int kind, const char *ptx, size_t size) {
  return linked = (Bytes){ptx, size}, 0;
}
int cuLinkComplete(void *link, const void **image, size_t *size) {
  return *image = linked.data, *size = linked.size, 0;
}
int cuLinkDestroy(void *link) {
  return 0;
}
int cuModuleLoadData(LoadedModule **module, const char *ptx) {
  return LOCKED(load_module(module, ptx), INVALID_IMAGE);
}
int cuModuleUnload(void *module) {
  return 0;
}
int cuModuleGetFunction(Function **to, LoadedModule *from, const char *name) {
  return LOCKED(load_function(to, from, name), NOT_FOUND);
}
int cuFuncGetModule(LoadedModule **module, const Function *function) {
  return *module = function->module, 0;
}
int cuModuleGetGlobal_v2(uint64_t *address, size_t *size, LoadedModule *module, const char *name) {
  return LOCKED(device->methods->find_trace_control(device, module->first, address), NOT_FOUND);
}
int cuLibraryLoadData(LoadedModule **module, const char *ptx) {
  return cuModuleLoadData(module, ptx);
}
int cuLibraryGetKernel(Function **to, LoadedModule *from, const char *name) {
  return cuModuleGetFunction(to, from, name);
}
int cuStreamSynchronize(void *stream) {
  return 0;
}
int cuEventCreate(void **event, unsigned flags) {
  return *event = &mutex, 0;
}
int cuEventDestroy_v2(void *event) {
  return 0;
}
int cuEventRecord(void *event, void *stream) {
  return 0;
}
int cuEventElapsedTime(float *milliseconds, void *start, void *end) {
  return *milliseconds = 125, 0;
}

int cuMemAllocFromPoolAsync(uint64_t *address, size_t size, void *pool, void *stream) {
  int result = cuMemAlloc_v2(address, size);
  simulated_temporaries += !result;
  simulated_workspace_size = size;
  simulated_allocation_stream = stream;
  return result;
}

int cuMemFreeAsync(uint64_t address, void *stream) {
  simulated_temporaries--;
  simulated_release_stream = stream;
  return cuMemFree_v2(address);
}

int cuMemsetD8Async(uint64_t address, unsigned char byte, size_t size, void *stream) {
  int result = 0;
  for (size_t i = 0; i < size && !result; i++)
    result = cuMemcpyHtoD_v2(address + i, &byte, 1);
  return result;
}

int cuLaunchKernel(const Function *function, unsigned x, unsigned y, unsigned z, unsigned block_x, unsigned block_y,
                   unsigned block_z, unsigned shared, void *stream, void **values, void **extra) {
  if (!current_context || !x || !y || !z || block_x * block_y * block_z != 1 || shared)
    return 1;
  const char *hanging = tile_environment("SIMULATED_HANG");
  while (hanging && strstr(function->module->ptx.data, hanging))
    pause();
  Bytes arguments[MAX_PARAMETERS];
  size_t count = function->signature->parameters.count;
  for (size_t i = 0; i < count; i++)
    arguments[i] = (Bytes){values[i], (size_t)tile_type_bytes(function->signature->parameters.items[i].type)};
  simulated_launch_stream = stream;
  return LOCKED(device->methods->launch(device, function->kernel, &(Launch){{x, y, z}, arguments, count}),
                LAUNCH_FAILED);
}
// NOLINTEND(misc-unused-parameters)
