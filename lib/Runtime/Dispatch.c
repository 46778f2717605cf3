// The one way from a public kernel to its device, for single launches and for host programs alike.
#include "Runtime/Kernel.h"

#include <stdlib.h>

typedef struct {
  const Dispatch *dispatch;
  Launch launch;
  size_t first_borrowed, borrowed_count;
  uint64_t trace_capacity;
  Recording *recording; // NULL unless the launch is traced
} Turn;

// The interpreter and the simulator see the host's tensors, for one launch, as buffers with exact bounds.
static TileStatus borrow_tensors(Turn *turn, Memory *memory) {
  const TileKernel *kernel = turn->dispatch->kernel;
  turn->first_borrowed = memory->buffers.count;
  for (size_t i = 0; i < kernel->inputs.count; i++) {
    const Input *input = &kernel->inputs.items[i];
    uint64_t *address = &turn->dispatch->words[input->slot.index];
    if (input->slot.kind != TYPE_POINTER || !*address)
      continue;
    size_t extent = turn->dispatch->extents[input->slot.index];
    if (extent == MAPPED_EXTENT) {
      if (!tile_memory_find(memory, *address, 0))
        return tile_error(kernel->device->context, NO_LOCATION,
                          "argument '%s' of '%s' must be a tensor, or a pointer that tile_device_map gave", input->name,
                          kernel->name);
      continue;
    }
    MemoryLabel label = {input->name, tile_type_bytes(&(Type){input->pointee})};
    if (!tile_memory_borrow(memory, (void *)(uintptr_t)*address, extent, label, address))
      return tile_error(kernel->device->context, NO_LOCATION, "argument '%s' of '%s' is too large for %s", input->name,
                        kernel->name, tile_device_name(kernel->device));
    turn->borrowed_count++;
  }
  return TILE_OK;
}

static TileStatus launch_recording(const Turn *turn, Device *device, DeviceKernel *kernel, const TraceBuffer *buffer) {
  TILE_TRY(tile_rewind_trace_buffer(buffer, turn->launch.stream));
  TILE_TRY(device->methods->launch(device, kernel, &turn->launch));
  return device->methods->synchronize(device, turn->launch.stream);
}

static TileStatus take_traced_turn(void *data) {
  Turn *turn = data;
  const TileKernel *kernel = turn->dispatch->kernel;
  Device *device = kernel->device->device;
  TraceBuffer buffer;
  TILE_TRY(tile_open_trace_buffer(device, kernel->loaded, turn->trace_capacity, &buffer));
  TileStatus status = device->memory ? borrow_tensors(turn, device->memory) : TILE_OK;
  if (status == TILE_OK)
    status = launch_recording(turn, device, kernel->loaded, &buffer);
  return tile_close_trace_buffer(&buffer, status, turn->recording);
}

static TileStatus take_turn(void *data) {
  Turn *turn = data;
  const TileKernel *kernel = turn->dispatch->kernel;
  Device *device = kernel->device->device;
  double *seconds = turn->dispatch->seconds;
  if (device->memory)
    TILE_TRY(borrow_tensors(turn, device->memory));
  return seconds ? device->methods->time(device, kernel->loaded, &turn->launch, seconds)
                 : device->methods->launch(device, kernel->loaded, &turn->launch);
}

static TileStatus launch_under_lock(TileContext *context, Turn *turn) {
  TileDevice *device = turn->dispatch->kernel->device;
  CudaScope outer = tile_device_lock(device, context);
  device->is_muted = turn->dispatch->seconds;
  TileStatus status = tile_protect(device->context, turn->recording ? take_traced_turn : take_turn, turn);
  if (turn->borrowed_count)
    tile_memory_return(device->device->memory, turn->first_borrowed, turn->borrowed_count);
  tile_device_unlock(device, outer);
  return status;
}

static TileStatus launch_traced(TileContext *context, const Dispatch *dispatch, Launch launch) {
  Recording recording = {dispatch->kernel->trace, dispatch->kernel->name};
  Turn turn = {dispatch, launch, .trace_capacity = tile_trace_capacity(context), .recording = &recording};
  TileStatus status = launch_under_lock(context, &turn);
  if (status == TILE_OK)
    status = tile_trace_deliver(context, &recording);
  free(recording.records);
  return status;
}

TileStatus tile_dispatch(TileContext *context, const Dispatch *dispatch) {
  const TileKernel *kernel = dispatch->kernel;
  Bytes arguments[MAX_PARAMETERS];
  for (size_t i = 0; i < kernel->parameter_count; i++)
    arguments[i] = (Bytes){(const char *)&dispatch->words[i], kernel->parameter_sizes[i]};
  const uint32_t *grid = dispatch->grid;
  Launch launch = {{grid[0], grid[1], grid[2]}, arguments, kernel->parameter_count, dispatch->stream};
  if (context->settings.session && !dispatch->seconds) {
    if (kernel->trace && !tile_device_is_capturing(kernel->device, dispatch->stream))
      return launch_traced(context, dispatch, launch);
    tile_trace_note_untraced(context, kernel->name,
                             kernel->trace ? "its stream is capturing a graph"
                                           : "it has no events, or was made outside a trace session");
  }
  const Cuda *cuda = kernel->device->cuda;
  if (!cuda || dispatch->seconds)
    return launch_under_lock(context, &(Turn){dispatch, launch});
  CudaScope outer = tile_cuda_enter(cuda);
  TileStatus status = tile_cuda_launch(context, cuda, kernel->loaded, &launch);
  tile_cuda_leave(cuda, outer);
  return status;
}
