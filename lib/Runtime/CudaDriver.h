// The part of the CUDA Driver API that we use, opened at run time so that building needs no toolkit.
#pragma once

#include "Driver/Toolchain.h"

typedef int CudaResult;
typedef void *CudaHandle; // a context, module, function, link, pool, stream or event

enum { CUDA_SUCCESS = 0, CUDA_ERROR_NOT_FOUND = 500 };
enum { CUDA_CAPTURE_RELAXED = 2 };
enum { LARGEST_GRID_Y_OR_Z = 65535 };

// CUDA_MEMCPY2D, and each of its ends.
typedef struct {
  size_t x, y;
  enum { CUDA_MEMORY_HOST = 1, CUDA_MEMORY_DEVICE } kind;
  void *host, *device;
  CudaHandle array;
  size_t pitch;
} CudaRows;

typedef struct {
  CudaRows from, to;
  size_t width, height;
} CudaRowCopy;

// ROW(member, symbol, parameters...)
// clang-format off
#define CUDA_FUNCTIONS(ROW) \
  ROW(init, "cuInit", unsigned) \
  ROW(error_name, "cuGetErrorName", CudaResult, const char **) \
  ROW(error_text, "cuGetErrorString", CudaResult, const char **) \
  ROW(device_get, "cuDeviceGet", int *, int) \
  ROW(device_name, "cuDeviceGetName", char *, int, int) \
  ROW(device_attribute, "cuDeviceGetAttribute", int *, int, int) \
  ROW(primary_retain, "cuDevicePrimaryCtxRetain", CudaHandle *, int) \
  ROW(primary_release, "cuDevicePrimaryCtxRelease_v2", int) \
  ROW(primary_state, "cuDevicePrimaryCtxGetState", int, unsigned *, int *) \
  ROW(context_get, "cuCtxGetCurrent", CudaHandle *) \
  ROW(context_set, "cuCtxSetCurrent", CudaHandle) \
  ROW(context_device, "cuCtxGetDevice", int *) \
  ROW(allocate, "cuMemAlloc_v2", uint64_t *, size_t) \
  ROW(release, "cuMemFree_v2", uint64_t) \
  ROW(pool_create, "cuMemPoolCreate", CudaHandle *, const void *) \
  ROW(pool_set, "cuMemPoolSetAttribute", CudaHandle, int, void *) \
  ROW(pool_destroy, "cuMemPoolDestroy", CudaHandle) \
  ROW(pool_allocate, "cuMemAllocFromPoolAsync", uint64_t *, size_t, CudaHandle, CudaHandle) \
  ROW(pool_release, "cuMemFreeAsync", uint64_t, CudaHandle) \
  ROW(fill, "cuMemsetD8Async", uint64_t, unsigned char, size_t, CudaHandle) \
  ROW(copy_in, "cuMemcpyHtoD_v2", uint64_t, const void *, size_t) \
  ROW(copy_out, "cuMemcpyDtoH_v2", void *, uint64_t, size_t) \
  ROW(copy_rows, "cuMemcpy2DUnaligned_v2", const CudaRowCopy *) \
  ROW(link_create, "cuLinkCreate_v2", unsigned, int *, void **, CudaHandle *) \
  ROW(link_add, "cuLinkAddData_v2", CudaHandle, int, const void *, size_t, const char *, unsigned, int *, void **) \
  ROW(link_complete, "cuLinkComplete", CudaHandle, void **, size_t *) \
  ROW(link_destroy, "cuLinkDestroy", CudaHandle) \
  ROW(module_load, "cuModuleLoadData", CudaHandle *, const void *) \
  ROW(module_unload, "cuModuleUnload", CudaHandle) \
  ROW(module_function, "cuModuleGetFunction", CudaHandle *, CudaHandle, const char *) \
  ROW(module_global, "cuModuleGetGlobal_v2", uint64_t *, size_t *, CudaHandle, const char *) \
  ROW(function_module, "cuFuncGetModule", CudaHandle *, CudaHandle) \
  ROW(launch, "cuLaunchKernel", CudaHandle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
      CudaHandle, void **, void **) \
  ROW(stream_synchronize, "cuStreamSynchronize", CudaHandle) \
  ROW(stream_is_capturing, "cuStreamIsCapturing", CudaHandle, int *) \
  ROW(exchange_capture_mode, "cuThreadExchangeStreamCaptureMode", int *) \
  ROW(event_create, "cuEventCreate", CudaHandle *, unsigned) \
  ROW(event_destroy, "cuEventDestroy_v2", CudaHandle) \
  ROW(event_record, "cuEventRecord", CudaHandle, CudaHandle) \
  ROW(event_elapsed, "cuEventElapsedTime", float *, CudaHandle, CudaHandle)
// clang-format on

typedef struct {
#define CUDA_MEMBER(member, symbol, ...) CudaResult (*member)(__VA_ARGS__);
  CUDA_FUNCTIONS(CUDA_MEMBER)
#undef CUDA_MEMBER
  Arena *arena;
  int gpu;
  CudaHandle context;
  CudaHandle primary; // the context, if it was we who made it current
  int compute_capability;
  char gpu_name[256];
} Cuda;

// Loads the driver (libcuda.so.1, or the file that TILE_LIBCUDA names) and makes sure that the thread has a context,
// until the arena goes. Reports nothing: returns NULL, and sets `reason` to what was tried and what to do.
Cuda *tile_cuda_open(Arena *arena, const char **reason);

// Unless `result` is success, reports "cannot ACTION" with the driver's reason and the likely cause.
TILE_CHECKED TileStatus tile_cuda_check(const Cuda *cuda, CudaResult result, const char *action);

// The target's CUjit_target.
unsigned tile_cuda_jit_target(const Target *target);

// Makes a cubin of terminated PTX with cuLink, for `target`, or for the GPU at hand if that is NULL.
TILE_CHECKED TileStatus tile_cuda_link(const Cuda *cuda, Arena *arena, Bytes ptx, const Target *target, bool line_info,
                                       Assembled *assembled);

// ---- Any thread may call the rest. ----

// What a thread had before it entered.
typedef struct {
  CudaHandle context;
  int capture_mode;
} CudaScope;

// Makes our CUDA context the thread's, until tile_cuda_leave. While any thread captures a graph, the driver refuses
// calls that the graph could not replay, such as an allocation, and the capture is lost (see its manual on
// cuThreadExchangeStreamCaptureMode). Ours only prepare a launch, and need no replay, so that check is lifted
// meanwhile.
static inline CudaScope tile_cuda_enter(const Cuda *cuda) {
  CudaScope outer = {NULL, CUDA_CAPTURE_RELAXED};
  if (cuda->context_get(&outer.context) != CUDA_SUCCESS || outer.context != cuda->context)
    cuda->context_set(cuda->context);
  cuda->exchange_capture_mode(&outer.capture_mode);
  return outer;
}

static inline void tile_cuda_leave(const Cuda *cuda, CudaScope outer) {
  cuda->exchange_capture_mode(&outer.capture_mode);
  if (outer.context != cuda->context)
    cuda->context_set(outer.context);
}

// As tile_cuda_check, but reports to `context`, and needs no tile_protect.
TILE_CHECKED TileStatus tile_cuda_check_in(TileContext *context, const Cuda *cuda, CudaResult result,
                                           const char *action);

// In CudaDevice.c. PTX that also suits later GPUs is linked for the one at hand. PTX that cuLink would slow down goes
// to `ptxas`, or to one that is found if that is NULL, unless that fails. PTX that needs large shared memory then
// gives TILE_ERROR_NOT_FOUND, in silence.
TILE_CHECKED TileStatus tile_cuda_link_for_gpu(const Cuda *cuda, Arena *arena, Bytes ptx, const char *ptxas,
                                               Bytes *cubin);

// The driver's file, or NULL.
const char *tile_cuda_library_path(const Cuda *cuda);
