#include "Runtime/TraceBuffer.h"

#include "Driver/Events.h"
#include "Support/Api.h"
#include "Transforms/PassManager.h"

#include <stdlib.h>

TileStatus tile_open_trace_buffer(Device *device, DeviceKernel *kernel, uint64_t capacity, TraceBuffer *buffer) {
  *buffer = (TraceBuffer){device, .capacity = capacity};
  TILE_TRY(device->methods->find_trace_control(device, kernel, &buffer->control));
  return device->methods->allocate(device, capacity * TRACE_RECORD_BYTES, &buffer->address);
}

// A copy is ordered only with the default stream.
static TileStatus set_control(const TraceBuffer *buffer, TraceControl control) {
  Device *device = buffer->device;
  TILE_TRY(device->methods->copy_in(device, buffer->control, &control, sizeof control));
  return device->methods->synchronize(device, NULL);
}

TileStatus tile_rewind_trace_buffer(const TraceBuffer *buffer, void *stream) {
  TILE_TRY(buffer->device->methods->synchronize(buffer->device, stream));
  return set_control(buffer, (TraceControl){buffer->address, buffer->capacity});
}

static TileStatus fetch(const TraceBuffer *buffer, Recording *recording) {
  static const TileTraceUnit units[] = {
      [DEVICE_INTERP] = TILE_TRACE_OPS, [DEVICE_SIM] = TILE_TRACE_INSTRUCTIONS, [DEVICE_CUDA] = TILE_TRACE_NANOSECONDS};
  Device *device = buffer->device;
  TraceControl control;
  TILE_TRY(device->methods->copy_out(device, buffer->control, &control, sizeof control));
  recording->unit = units[device->options.kind];
  recording->dropped = control.dropped;
  recording->count = control.claimed < buffer->capacity ? control.claimed : buffer->capacity;
  recording->records = malloc(recording->count * TRACE_RECORD_BYTES + 1);
  if (!recording->records)
    return tile_no_memory(tile_arena_context(device->arena));
  return device->methods->copy_out(device, buffer->address, recording->records, recording->count * TRACE_RECORD_BYTES);
}

TileStatus tile_close_trace_buffer(const TraceBuffer *buffer, TileStatus status, Recording *recording) {
  if (status == TILE_OK)
    status = fetch(buffer, recording);
  // The buffer may go only once the kernel has forgotten it. After a fault on a GPU, neither is of any more use.
  bool is_lost = status == TILE_ERROR_DEVICE && buffer->device->cuda;
  TileStatus forgotten = is_lost ? status : set_control(buffer, (TraceControl){0});
  if (forgotten == TILE_OK)
    buffer->device->methods->release(buffer->device, buffer->address);
  return status == TILE_OK ? forgotten : status;
}

TileStatus tile_instrument_for_interpreter(Arena *arena, Module *module, const TraceTable **table) {
  TILE_TRY(tile_run_passes(module, "instrument", &(PassSettings){tile_default_target()}));
  *table = tile_tabulate_events(arena, module);
  return TILE_OK;
}
