// The PTX simulator as a device.
#include "Runtime/CpuDevice.h"
#include "Sim/Sim.h"
#include "Trace/Format.h"

static TileStatus load_kernel(Device *device, const Image *image, const char *entry, DeviceKernel **kernel) {
  if (!image->ptx.data)
    return tile_error(tile_arena_context(device->arena), NO_LOCATION, "the simulator needs the PTX of '%s'", entry);
  SourceFile file = {image->file_name ? image->file_name : "<PTX>", image->ptx};
  SimKernel *loaded = NULL;
  TILE_TRY(tile_sim_load(image->arena, device->memory, &file, entry, (const SimKernel *)image->sibling, &loaded));
  *kernel = (DeviceKernel *)loaded;
  return TILE_OK;
}

static TileStatus launch_kernel(Device *device, DeviceKernel *kernel, const Launch *launch) {
  SimLaunch simulated = {.grid = {launch->grid[0], launch->grid[1], launch->grid[2]},
                         .arguments = launch->arguments,
                         .argument_count = launch->argument_count,
                         .seed = device->options.seed,
                         .print = device->options.print,
                         .print_data = device->options.print_data,
                         .stats = device->options.stats,
                         .progress = device->options.progress,
                         .dynamic_shared_size = device->options.dynamic_shared_size,
                         .waiver = device->options.waiver};
  return tile_sim_launch((const SimKernel *)kernel, &simulated);
}

static TileStatus find_trace_control(Device *device, DeviceKernel *kernel, uint64_t *address) {
  (void)device;
  return tile_sim_find_global((const SimKernel *)kernel, TRACE_CONTROL_NAME, address);
}

TileStatus tile_sim_device_open(Arena *arena, const DeviceOptions *options, Device **device) {
  static const DeviceMethods methods = CPU_DEVICE_METHODS(load_kernel, launch_kernel, find_trace_control);
  *device = NEW(arena, Device);
  tile_cpu_device_init(*device, arena, options, &methods, "the simulator");
  return TILE_OK;
}
