#include "Interp/Interp.h"
#include "Runtime/CpuDevice.h"
#include "Runtime/InterpRecorder.h"

typedef struct {
  InterpProgram *program;
  const Op *entry;
  uint64_t trace_control; // 0 until it is asked for
} InterpKernel;

static TileStatus load(Device *device, const Image *image, const char *entry, DeviceKernel **kernel) {
  TileContext *context = tile_arena_context(device->arena);
  if (!image->module)
    return tile_fail(context, TILE_ERROR_UNSUPPORTED, NO_LOCATION,
                     "the interpreter runs Tile IR; PTX needs the simulator or a GPU");
  InterpKernel *loaded = NEW(image->arena, InterpKernel);
  loaded->entry = tile_module_find_symbol(image->module, entry);
  if (!loaded->entry || loaded->entry->kind != OP_ENTRY)
    return tile_error(context, image->module->location, "the module has no entry named '%s'", entry);
  *kernel = (DeviceKernel *)loaded;
  loaded->program = image->sibling ? ((const InterpKernel *)image->sibling)->program : NULL;
  return loaded->program ? TILE_OK : tile_interp_load(image->module, device->memory, &loaded->program);
}

static TileStatus launch_kernel(Device *device, DeviceKernel *kernel, const Launch *launch) {
  const InterpKernel *loaded = (const InterpKernel *)kernel;
  InterpRecorder recorder = {device->memory,
                             tile_memory_find(device->memory, loaded->trace_control, sizeof(TraceControl))};
  return tile_interp_run(loaded->program,
                         &(InterpLaunch){loaded->entry, launch->grid, launch->arguments, launch->argument_count,
                                         device->options.print, device->options.print_data,
                                         recorder.control ? tile_record_interpreted : NULL, &recorder,
                                         device->options.checks, device->options.progress});
}

static TileStatus find_trace_control(Device *device, DeviceKernel *kernel, uint64_t *address) {
  InterpKernel *loaded = (InterpKernel *)kernel;
  if (!loaded->trace_control)
    TILE_TRY(tile_memory_allocate(device->memory, sizeof(TraceControl), &loaded->trace_control));
  *address = loaded->trace_control;
  return TILE_OK;
}

TileStatus tile_interp_device_open(Arena *arena, const DeviceOptions *options, Device **device) {
  static const DeviceMethods methods = CPU_DEVICE_METHODS(load, launch_kernel, find_trace_control);
  *device = NEW(arena, Device);
  tile_cpu_device_init(*device, arena, options, &methods, "the interpreter");
  return TILE_OK;
}
