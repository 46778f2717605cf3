// What the interpreter's and the simulator's devices share: all but loading and launching.
#pragma once

#include "Runtime/Device.h"

void tile_cpu_device_init(Device *device, Arena *arena, const DeviceOptions *options, const DeviceMethods *methods,
                          const char *description);

TileStatus tile_cpu_allocate(Device *device, uint64_t size, uint64_t *address);
void tile_cpu_release(Device *device, uint64_t address);
TileStatus tile_cpu_copy_in(Device *device, uint64_t address, const void *bytes, size_t size);
TileStatus tile_cpu_copy_out(Device *device, uint64_t address, void *bytes, size_t size);
TileStatus tile_cpu_synchronize(Device *device, void *stream);
TileStatus tile_cpu_time(Device *device, DeviceKernel *kernel, const Launch *launch, double *seconds);

// An initialiser for DeviceMethods.
#define CPU_DEVICE_METHODS(load, launch, find_trace_control)                                                           \
  {tile_cpu_allocate,    tile_cpu_release, tile_cpu_copy_in,  tile_cpu_copy_out, load, launch,                         \
   tile_cpu_synchronize, tile_cpu_time,    find_trace_control}
