#include "Runtime/CpuDevice.h"

#include "Support/System.h"

void tile_cpu_device_init(Device *device, Arena *arena, const DeviceOptions *options, const DeviceMethods *methods,
                          const char *description) {
  *device = (Device){methods, arena, *options, description, tile_memory_create(arena)};
  if (!options->target)
    device->options.target = tile_default_target();
}

TileStatus tile_cpu_allocate(Device *device, uint64_t size, uint64_t *address) {
  return tile_memory_allocate(device->memory, size, address);
}

void tile_cpu_release(Device *device, uint64_t address) {
  tile_memory_free(device->memory, address);
}

TileStatus tile_cpu_copy_in(Device *device, uint64_t address, const void *bytes, size_t size) {
  return tile_memory_write(device->memory, address, bytes, size);
}

TileStatus tile_cpu_copy_out(Device *device, uint64_t address, void *bytes, size_t size) {
  return tile_memory_read(device->memory, address, bytes, size);
}

TileStatus tile_cpu_synchronize(Device *device, void *stream) {
  (void)device;
  (void)stream;
  return TILE_OK;
}

TileStatus tile_cpu_time(Device *device, DeviceKernel *kernel, const Launch *launch, double *seconds) {
  double start = tile_monotonic_seconds();
  TILE_TRY(device->methods->launch(device, kernel, launch));
  *seconds = tile_monotonic_seconds() - start;
  return TILE_OK;
}
