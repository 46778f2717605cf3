#include "Driver/LargeShared.h"
#include "Runtime/CudaDriver.h"
#include "Runtime/Device.h"
#include "Runtime/Signature.h"
#include "Support/Api.h"
#include "Trace/Format.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  Device device;
  VECTOR(uint64_t) buffers;
  CudaHandle events[2]; // made on first use
} CudaDevice;

static TileStatus allocate(Device *device, uint64_t size, uint64_t *address) {
  CudaDevice *gpu = (CudaDevice *)device;
  VECTOR_PUSH(device->arena, &gpu->buffers, 0);
  CudaResult result = device->cuda->allocate(address, size ? size : 1);
  if (result) {
    gpu->buffers.count--;
    return tile_cuda_check(device->cuda, result, tile_format(device->arena, "allocate %" PRIu64 " bytes", size));
  }
  gpu->buffers.items[gpu->buffers.count - 1] = *address;
  return TILE_OK;
}

static void release(Device *device, uint64_t address) {
  CudaDevice *gpu = (CudaDevice *)device;
  for (size_t i = gpu->buffers.count; i-- > 0;) {
    if (gpu->buffers.items[i] == address) {
      device->cuda->release(address);
      gpu->buffers.items[i] = gpu->buffers.items[--gpu->buffers.count];
      return;
    }
  }
}

static TileStatus copy_in(Device *device, uint64_t address, const void *bytes, size_t size) {
  const Cuda *cuda = device->cuda;
  return size ? tile_cuda_check(cuda, cuda->copy_in(address, bytes, size), "copy to the GPU") : TILE_OK;
}

static TileStatus copy_out(Device *device, uint64_t address, void *bytes, size_t size) {
  const Cuda *cuda = device->cuda;
  return size ? tile_cuda_check(cuda, cuda->copy_out(bytes, address, size), "copy from the GPU") : TILE_OK;
}

static TileStatus check_target(const Cuda *cuda, const Target *target) {
  if (tile_target_runs_on(target, cuda->compute_capability))
    return TILE_OK;
  return tile_fail(tile_arena_context(cuda->arena), TILE_ERROR_UNSUPPORTED, NO_LOCATION,
                   "code for %s cannot run on this GPU, the %s, which is sm_%d", target->ptx_name, cuda->gpu_name,
                   cuda->compute_capability);
}

// cuLink makes relocatable code, in which a division is a call to another unit. Beside such a call, every MMA waits
// for the one before it and setmaxnreg is ignored, which can halve a kernel's speed.
static bool needs_whole_program(Bytes ptx) {
  return strstr(ptx.data, ".mma_async") || strstr(ptx.data, "setmaxnreg");
}

static bool has_line_info(Bytes ptx) {
  return strstr(ptx.data, "\t.loc");
}

static TileStatus link_ptx(const Cuda *cuda, Arena *arena, Bytes ptx, Bytes *cubin) {
  const Target *target = tile_ptx_target(ptx);
  if (target)
    TILE_TRY(check_target(cuda, target));
  Assembled assembled;
  TILE_TRY(tile_cuda_link(cuda, arena, ptx, target && tile_target_is_exclusive(target) ? target : NULL,
                          has_line_info(ptx), &assembled));
  tile_report_assembler_log(tile_arena_context(arena), assembled.log);
  *cubin = assembled.cubin;
  return TILE_OK;
}

typedef struct {
  Cuda cuda; // a copy, whose arena is the calling thread's
  Bytes ptx, *cubin;
  const char *ptxas;
  Assembled assembled;
} Linking;

// A ptxas may be too new for the driver.
static TileStatus assemble_loadable(Arena *scratch, void *data) {
  Linking *linking = data;
  const Cuda *cuda = &linking->cuda;
  (void)scratch;
  AssembleOptions options = {tile_ptx_target(linking->ptx), has_line_info(linking->ptx), linking->ptxas};
  TILE_TRY(options.target ? tile_run_ptxas(cuda->arena, linking->ptx, &options, &linking->assembled)
                          : TILE_ERROR_INPUT);
  CudaHandle module = NULL;
  TILE_TRY(tile_cuda_check(cuda, cuda->module_load(&module, linking->assembled.cubin.data), "load the cubin"));
  return tile_cuda_check(cuda, cuda->module_unload(module), "unload the cubin");
}

static TileStatus link_protected(void *data) {
  Linking *linking = data;
  TileContext *context = tile_arena_context(linking->cuda.arena);
  char error[QUIET_ERROR_SIZE];
  bool is_large = tile_needs_large_shared(linking->cuda.arena, linking->ptx, tile_ptx_target(linking->ptx));
  TileStatus status = is_large || needs_whole_program(linking->ptx)
                          ? tile_quietly(context, assemble_loadable, linking, error)
                          : TILE_ERROR_UNSUPPORTED;
  if (status == TILE_ERROR_MEMORY)
    return tile_no_memory(context);
  if (status == TILE_OK) {
    tile_report_assembler_log(context, linking->assembled.log);
    *linking->cubin = linking->assembled.cubin;
    return TILE_OK;
  }
  return is_large ? TILE_ERROR_NOT_FOUND : link_ptx(&linking->cuda, linking->cuda.arena, linking->ptx, linking->cubin);
}

TileStatus tile_cuda_link_for_gpu(const Cuda *cuda, Arena *arena, Bytes ptx, const char *ptxas, Bytes *cubin) {
  Linking linking = {*cuda, ptx, cubin, ptxas};
  linking.cuda.arena = arena;
  CudaScope outer = tile_cuda_enter(cuda);
  TileStatus status = tile_protect(tile_arena_context(arena), link_protected, &linking);
  tile_cuda_leave(cuda, outer);
  return status;
}

typedef struct {
  const Cuda *cuda;
  CudaHandle handle;
} LoadedModule;

static void unload_module(void *data) {
  const LoadedModule *module = data;
  if (!module->handle)
    return;
  CudaScope outer = tile_cuda_enter(module->cuda);
  module->cuda->module_unload(module->handle);
  tile_cuda_leave(module->cuda, outer);
}

static TileStatus load_module(const Cuda *cuda, const Image *image, CudaHandle *module) {
  TileContext *context = tile_arena_context(cuda->arena);
  if (!image->cubin.size && !image->ptx.size)
    return tile_fail(context, TILE_ERROR_UNSUPPORTED, NO_LOCATION,
                     "a GPU needs PTX or a cubin: compile the module first");
  // The loader compiles PTX as a whole program. If it fails, the linker will say why.
  if (!image->cubin.size && needs_whole_program(image->ptx) && !cuda->module_load(module, image->ptx.data))
    return TILE_OK;
  Arena *scratch = tile_arena_create(context);
  Bytes cubin = image->cubin;
  TileStatus status = cubin.size ? TILE_OK : link_ptx(cuda, scratch, image->ptx, &cubin);
  if (status == TILE_OK)
    status = tile_cuda_check(cuda, cuda->module_load(module, cubin.data), "load the cubin");
  tile_arena_destroy(scratch);
  return status;
}

static TileStatus load(Device *device, const Image *image, const char *entry, DeviceKernel **kernel) {
  LoadedModule *module = NEW(image->arena, LoadedModule);
  module->cuda = device->cuda;
  tile_arena_defer(image->arena, unload_module, module);
  CudaHandle shared = NULL;
  TILE_TRY(image->sibling ? tile_cuda_check(device->cuda, device->cuda->function_module(&shared, image->sibling),
                                            "load the kernel")
                          : load_module(device->cuda, image, &module->handle));
  CudaHandle function = NULL;
  CudaResult result = device->cuda->module_function(&function, shared ? shared : module->handle, entry);
  if (result == CUDA_ERROR_NOT_FOUND)
    return tile_error(tile_arena_context(device->arena), NO_LOCATION, "the code has no entry named '%s'", entry);
  *kernel = function;
  return tile_cuda_check(device->cuda, result, "load the kernel");
}

TileStatus tile_cuda_launch(TileContext *context, const Cuda *cuda, DeviceKernel *kernel, const Launch *launch) {
  const uint32_t *grid = launch->grid;
  if (grid[1] > LARGEST_GRID_Y_OR_Z || grid[2] > LARGEST_GRID_Y_OR_Z)
    return tile_error(context, NO_LOCATION, "a GPU's grid is at most %d in y and z, but this one is %u,%u,%u",
                      LARGEST_GRID_Y_OR_Z, grid[0], grid[1], grid[2]);
  // Only tile-run can bring more than that.
  void *few[MAX_PARAMETERS];
  void **parameters = launch->argument_count <= COUNT_OF(few) ? few : calloc(launch->argument_count, sizeof *few);
  if (!parameters)
    return tile_no_memory(context);
  for (size_t i = 0; i < launch->argument_count; i++)
    parameters[i] = (void *)launch->arguments[i].data;
  // With a block of one thread, the driver takes the size from the kernel's .reqntid.
  CudaResult result = cuda->launch(kernel, grid[0], grid[1], grid[2], 1, 1, 1, 0, launch->stream, parameters, NULL);
  if (parameters != few)
    free(parameters);
  return result ? tile_cuda_check_in(context, cuda, result, "launch the kernel") : TILE_OK;
}

static TileStatus launch_kernel(Device *device, DeviceKernel *kernel, const Launch *launch) {
  return tile_cuda_launch(tile_arena_context(device->arena), device->cuda, kernel, launch);
}

static TileStatus synchronize(Device *device, void *stream) {
  return tile_cuda_check(device->cuda, device->cuda->stream_synchronize(stream), "finish the kernel");
}

static TileStatus time_kernel(Device *device, DeviceKernel *kernel, const Launch *launch, double *seconds) {
  const Cuda *cuda = device->cuda;
  CudaHandle *events = ((CudaDevice *)device)->events;
  for (int i = 0; i < 2; i++)
    if (!events[i])
      TILE_TRY(tile_cuda_check(cuda, cuda->event_create(&events[i], 0), "make an event"));
  TILE_TRY(tile_cuda_check(cuda, cuda->event_record(events[0], launch->stream), "record an event"));
  TILE_TRY(launch_kernel(device, kernel, launch));
  TILE_TRY(tile_cuda_check(cuda, cuda->event_record(events[1], launch->stream), "record an event"));
  TILE_TRY(synchronize(device, launch->stream));
  float milliseconds = 0;
  TILE_TRY(tile_cuda_check(cuda, cuda->event_elapsed(&milliseconds, events[0], events[1]), "time the kernel"));
  *seconds = milliseconds / 1e3;
  return TILE_OK;
}

static TileStatus find_trace_control(Device *device, DeviceKernel *kernel, uint64_t *address) {
  const Cuda *cuda = device->cuda;
  CudaHandle module = NULL;
  CudaResult result = cuda->function_module(&module, kernel);
  result = result ? result : cuda->module_global(address, NULL, module, TRACE_CONTROL_NAME);
  return tile_cuda_check(cuda, result, "find the kernel's trace buffer");
}

static void close_device(void *data) {
  const CudaDevice *gpu = data;
  const Device *device = &gpu->device;
  CudaScope outer = tile_cuda_enter(device->cuda);
  for (size_t i = 0; i < gpu->buffers.count; i++)
    device->cuda->release(gpu->buffers.items[i]);
  for (size_t i = 0; i < COUNT_OF(gpu->events); i++)
    if (gpu->events[i])
      device->cuda->event_destroy(gpu->events[i]);
  tile_cuda_leave(device->cuda, outer);
}

// The newest target that the GPU can run, or NULL.
static const Target *best_target(const Cuda *cuda) {
  size_t count = 0;
  const Target *targets = tile_targets(&count);
  while (count-- > 0)
    if (tile_target_runs_on(&targets[count], cuda->compute_capability))
      return &targets[count];
  return NULL;
}

TileStatus tile_cuda_device_open(Arena *arena, const DeviceOptions *options, Device **device) {
  static const DeviceMethods methods = {allocate,      release,     copy_in,     copy_out,          load,
                                        launch_kernel, synchronize, time_kernel, find_trace_control};
  const char *reason = NULL;
  const Cuda *cuda = tile_cuda_open(arena, &reason);
  const Target *target = cuda ? best_target(cuda) : NULL;
  if (cuda && !target)
    reason = tile_format(arena, "the %s is sm_%d, and TileCodegen needs sm_75 or newer", cuda->gpu_name,
                         cuda->compute_capability);
  if (!target && options->kind == DEVICE_AUTO)
    return TILE_ERROR_NOT_FOUND;
  if (!target)
    return tile_fail(tile_arena_context(arena), TILE_ERROR_NOT_FOUND, NO_LOCATION,
                     "%s. The devices 'interp' and 'sim' need no GPU", reason);
  if (options->target)
    TILE_TRY(check_target(cuda, options->target));
  CudaDevice *gpu = NEW(arena, CudaDevice);
  *gpu = (CudaDevice){{&methods, arena, *options, cuda->gpu_name, .cuda = cuda}};
  gpu->device.options.kind = DEVICE_CUDA;
  gpu->device.options.target = options->target ? options->target : target;
  tile_arena_defer(arena, close_device, gpu);
  *device = &gpu->device;
  return TILE_OK;
}
