// The one way from a public kernel to its device, for single launches and for host programs alike.
#include "Runtime/Kernel.h"

typedef struct {
  const Dispatch *dispatch;
  Launch launch;
  size_t first_borrowed, borrowed_count;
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
    if (!tile_memory_borrow(memory, (void *)(uintptr_t)*address, turn->dispatch->extents[input->slot.index], address))
      return tile_error(kernel->device->context, NO_LOCATION, "argument '%s' of '%s' is too large for %s", input->name,
                        kernel->name, tile_device_name(kernel->device));
    turn->borrowed_count++;
  }
  return TILE_OK;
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
  CudaHandle outer = tile_device_lock(device, context);
  device->is_muted = turn->dispatch->seconds;
  TileStatus status = tile_protect(device->context, take_turn, turn);
  if (turn->borrowed_count)
    tile_memory_return(device->device->memory, turn->first_borrowed, turn->borrowed_count);
  tile_device_unlock(device, outer);
  return status;
}

TileStatus tile_dispatch(TileContext *context, const Dispatch *dispatch) {
  const TileKernel *kernel = dispatch->kernel;
  Bytes arguments[MAX_PARAMETERS];
  for (size_t i = 0; i < kernel->parameter_count; i++)
    arguments[i] = (Bytes){(const char *)&dispatch->words[i], kernel->parameter_sizes[i]};
  const uint32_t *grid = dispatch->grid;
  Launch launch = {{grid[0], grid[1], grid[2]}, arguments, kernel->parameter_count, dispatch->stream};
  const Cuda *cuda = kernel->device->cuda;
  if (!cuda || dispatch->seconds)
    return launch_under_lock(context, &(Turn){dispatch, launch});
  CudaHandle outer = tile_cuda_enter(cuda);
  TileStatus status = tile_cuda_launch(context, cuda, kernel->loaded, &launch);
  tile_cuda_leave(cuda, outer);
  return status;
}
