#include "Runtime/Device.h"

TileStatus tile_device_open(Arena *arena, const DeviceOptions *options, Device **device) {
  if (options->kind == DEVICE_SIM)
    return tile_sim_device_open(arena, options, device);
  if (options->kind != DEVICE_INTERP) {
    TileStatus status = tile_cuda_device_open(arena, options, device);
    if (status != TILE_ERROR_NOT_FOUND || options->kind == DEVICE_CUDA)
      return status;
  }
  DeviceOptions chosen = *options;
  chosen.kind = DEVICE_INTERP;
  return tile_interp_device_open(arena, &chosen, device);
}
