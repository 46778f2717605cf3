#include "Runtime/SharedDevice.h"

#include "Support/Api.h"

#include <stdlib.h>
#include <string.h>

CudaScope tile_device_lock(TileDevice *device, const TileContext *caller) {
  pthread_mutex_lock(&device->mutex);
  device->context->handler = caller ? caller->handler : NULL;
  device->context->user_data = caller ? caller->user_data : NULL;
  return device->cuda ? tile_cuda_enter(device->cuda) : (CudaScope){0};
}

void tile_device_unlock(TileDevice *device, CudaScope outer) {
  if (device->cuda)
    tile_cuda_leave(device->cuda, outer);
  device->context->handler = NULL;
  pthread_mutex_unlock(&device->mutex);
}

TileStatus tile_with_device(TileContext *caller, TileDevice *device, TileStatus (*work)(void *data), void *data) {
  CudaScope outer = tile_device_lock(device, caller);
  TileStatus status = tile_protect(device->context, work, data);
  tile_device_unlock(device, outer);
  return status;
}

static void print_from_kernel(Bytes text, void *data) {
  const TileDevice *device = data;
  if (device->options.print && !device->is_muted)
    device->options.print(device->options.user_data, text.data, text.size);
}

static int report_progress(void *data, uint64_t done, uint64_t total) {
  const TileDevice *device = data;
  return device->options.progress(&(TileLaunchProgress){done, total}, device->options.user_data);
}

typedef struct {
  TileDevice *device;
  DeviceOptions options;
} Opening;

static TileStatus open_device(void *data) {
  const Opening *opening = data;
  TileDevice *device = opening->device;
  return tile_device_open(tile_arena_create(device->context), &opening->options, &device->device);
}

TileStatus tile_device_create(TileContext *context, TileDeviceKind kind, const TileDeviceOptions *options,
                              TileDevice **device) {
  static const DeviceKind kinds[] = {DEVICE_AUTO, DEVICE_INTERP, DEVICE_SIM, DEVICE_CUDA};
  *device = NULL;
  TileDeviceOptions known;
  TILE_TRY(tile_read_options(context, "TileDeviceOptions", options, &known, sizeof known));
  if ((unsigned)kind >= COUNT_OF(kinds))
    return tile_error(context, NO_LOCATION, "expected a TileDeviceKind, found %d", (int)kind);
  if (known.flags & ~(uint64_t)TILE_DEVICE_CHECK)
    return tile_fail(context, TILE_ERROR_UNSUPPORTED, NO_LOCATION, "the options have a flag that this version lacks");
  Opening opening = {.options = {kinds[kind], .print = print_from_kernel, .checks = known.flags & TILE_DEVICE_CHECK,
                                 .progress = {known.progress ? report_progress : NULL}}};
  if (known.target)
    TILE_TRY(tile_target_find(context, known.target, &opening.options.target));
  TileDevice *made = malloc(sizeof *made);
  if (!made)
    return tile_no_memory(context);
  *made = (TileDevice){.options = known, .mutex = PTHREAD_MUTEX_INITIALIZER};
  opening.device = opening.options.print_data = opening.options.progress.data = made;
  TileStatus status = tile_context_create(NULL, NULL, &made->context) == TILE_OK
                          ? tile_with_device(context, made, open_device, &opening)
                          : tile_no_memory(context);
  if (status != TILE_OK) {
    tile_device_destroy(made);
    return status;
  }
  made->cuda = made->device->cuda;
  *device = made;
  return TILE_OK;
}

void tile_device_destroy(TileDevice *device) {
  if (!device)
    return;
  for (size_t i = 0; i < device->host_buffers.count; i++)
    free(device->host_buffers.items[i]);
  tile_context_destroy(device->context);
  pthread_mutex_destroy(&device->mutex);
  free(device);
}

TileDeviceKind tile_device_kind(const TileDevice *device) {
  if (device->cuda)
    return TILE_DEVICE_CUDA;
  return device->device->options.kind == DEVICE_SIM ? TILE_DEVICE_SIMULATOR : TILE_DEVICE_INTERPRETER;
}

const char *tile_device_name(const TileDevice *device) {
  return device->device->description;
}

int tile_device_ordinal(const TileDevice *device) {
  return device->cuda ? device->cuda->gpu : 0;
}

typedef struct {
  TileDevice *device;
  void *to;
  const void *from;
  size_t size;
} Transfer;

static TileStatus allocate(void *data) {
  Transfer *transfer = data;
  TileDevice *device = transfer->device;
  if (device->cuda) {
    uint64_t address = 0;
    TILE_TRY(device->device->methods->allocate(device->device, transfer->size, &address));
    transfer->to = (void *)(uintptr_t)address;
    return TILE_OK;
  }
  VECTOR_PUSH(device->device->arena, &device->host_buffers, NULL);
  if (posix_memalign(&transfer->to, MEMORY_ALIGNMENT, transfer->size ? transfer->size : 1) != 0)
    return tile_fail(device->context, TILE_ERROR_MEMORY, NO_LOCATION, "cannot allocate %zu bytes", transfer->size);
  device->host_buffers.items[device->host_buffers.count - 1] = transfer->to;
  return TILE_OK;
}

TileStatus tile_device_allocate(TileContext *context, TileDevice *device, size_t size, void **memory) {
  Transfer transfer = {device, .size = size};
  TileStatus status = tile_with_device(context, device, allocate, &transfer);
  *memory = status == TILE_OK ? transfer.to : NULL;
  return status;
}

void tile_device_free(TileDevice *device, void *memory) {
  CudaScope outer = tile_device_lock(device, NULL);
  if (device->cuda)
    device->device->methods->release(device->device, (uintptr_t)memory);
  for (size_t i = device->host_buffers.count; i-- > 0;) {
    if (device->host_buffers.items[i] == memory) {
      device->host_buffers.items[i] = device->host_buffers.items[--device->host_buffers.count];
      free(memory);
      break;
    }
  }
  tile_device_unlock(device, outer);
}

// The driver may return before a copy has arrived, and other streams need not wait for the default one.
static TileStatus write_to_gpu(void *data) {
  const Transfer *transfer = data;
  Device *gpu = transfer->device->device;
  TILE_TRY(gpu->methods->copy_in(gpu, (uintptr_t)transfer->to, transfer->from, transfer->size));
  return gpu->methods->synchronize(gpu, NULL);
}

static TileStatus read_from_gpu(void *data) {
  const Transfer *transfer = data;
  Device *gpu = transfer->device->device;
  return gpu->methods->copy_out(gpu, (uintptr_t)transfer->from, transfer->to, transfer->size);
}

static TileStatus copy(TileContext *context, TileStatus (*copy_on_gpu)(void *data), Transfer transfer) {
  if (transfer.device->cuda)
    return tile_with_device(context, transfer.device, copy_on_gpu, &transfer);
  if (transfer.size)
    memmove(transfer.to, transfer.from, transfer.size);
  return TILE_OK;
}

TileStatus tile_device_write(TileContext *context, TileDevice *device, void *to, const void *from, size_t size) {
  return copy(context, write_to_gpu, (Transfer){device, to, from, size});
}

TileStatus tile_device_read(TileContext *context, TileDevice *device, void *to, const void *from, size_t size) {
  return copy(context, read_from_gpu, (Transfer){device, to, from, size});
}

static TileStatus copy_rows_on_gpu(TileContext *context, const Cuda *cuda, Rows rows) {
  CudaRows host = {.kind = CUDA_MEMORY_HOST, .host = rows.host, .pitch = rows.pitch};
  CudaRows gpu = {.kind = CUDA_MEMORY_DEVICE, .device = rows.device, .pitch = rows.pitch};
  CudaScope outer = tile_cuda_enter(cuda);
  CudaResult result = cuda->copy_rows(
      &(CudaRowCopy){rows.to_device ? host : gpu, rows.to_device ? gpu : host, rows.width, rows.height});
  result = result ? result : cuda->stream_synchronize(NULL);
  tile_cuda_leave(cuda, outer);
  return tile_cuda_check_in(context, cuda, result, rows.to_device ? "copy to the GPU" : "copy from the GPU");
}

TileStatus tile_device_copy_rows(TileContext *context, TileDevice *device, Rows rows) {
  if (device->cuda && rows.height > 1)
    return copy_rows_on_gpu(context, device->cuda, rows);
  for (size_t row = 0, at = 0; row < rows.height; row++, at += rows.pitch)
    TILE_TRY(rows.to_device ? tile_device_write(context, device, rows.device + at, rows.host + at, rows.width)
                            : tile_device_read(context, device, rows.host + at, rows.device + at, rows.width));
  return TILE_OK;
}

// Without the lock, so that one thread's wait holds up no other.
TileStatus tile_device_synchronize(TileContext *context, TileDevice *device, void *stream) {
  if (!device->cuda)
    return TILE_OK;
  CudaScope outer = tile_cuda_enter(device->cuda);
  CudaResult result = device->cuda->stream_synchronize(stream);
  tile_cuda_leave(device->cuda, outer);
  return tile_cuda_check_in(context, device->cuda, result, "finish the kernel");
}

bool tile_device_is_capturing(const TileDevice *device, void *stream) {
  if (!device->cuda)
    return false;
  int status = 0;
  CudaScope outer = tile_cuda_enter(device->cuda);
  CudaResult result = device->cuda->stream_is_capturing(stream, &status);
  tile_cuda_leave(device->cuda, outer);
  return !result && status;
}
