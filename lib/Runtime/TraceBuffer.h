// The memory on a device in which a traced kernel records, for one launch.
#pragma once

#include "Runtime/Device.h"
#include "Trace/Session.h"

typedef struct {
  Device *device;
  uint64_t control; // the address of the kernel's TraceControl
  uint64_t address, capacity;
} TraceBuffer;

// Once it has been opened, it must be closed.
TILE_CHECKED TileStatus tile_open_trace_buffer(Device *device, DeviceKernel *kernel, uint64_t capacity,
                                               TraceBuffer *buffer);

// Has the next launch on the stream record from the buffer's start.
TILE_CHECKED TileStatus tile_rewind_trace_buffer(const TraceBuffer *buffer, void *stream);

// Takes the status of the launch, which has ended. If that is TILE_OK, it fills in all of the recording but its table
// and its kernel. The records come from malloc.
TILE_CHECKED TileStatus tile_close_trace_buffer(const TraceBuffer *buffer, TileStatus status, Recording *recording);

// What the interpreter runs in a trace session: the module gains its ranges and numbers, and the table describes them.
TILE_CHECKED TileStatus tile_instrument_for_interpreter(Arena *arena, Module *module, const TraceTable **table);
