// --trace: a session around the run, and its files.
#pragma once

#include "Common/Options.h"
#include "Runtime/TraceBuffer.h"

typedef struct {
  const char *path, *ranges, *bytes; // from the command line; `path` is NULL without --trace
  TileTraceSession *session;
  // These are for a kernel. A host function's launches are traced by the library.
  Recording recording;
  TraceBuffer buffer;
} Tracing;

#define OPTIONS_TRACE(tracing)                                                                                         \
  {"trace", "FILE", "Write a timeline for Perfetto, and print a summary", .value = &(tracing).path},                   \
      {"trace-ranges", "auto|always|never", "Add ranges for loops and waits (default: unless it has events)",          \
       .value = &(tracing).ranges},                                                                                    \
  {                                                                                                                    \
    "trace-bytes", "N", "The size of the trace's buffer (default: 64 MiB)", .value = &(tracing).bytes                  \
  }

// These do nothing without --trace. The first checks the options, and makes the session without entering it.
TILE_CHECKED TileStatus tile_prepare_tracing(Tool *tool, Tracing *tracing);
TILE_CHECKED TileStatus tile_trace_kernel(Tool *tool, Tracing *tracing, Device *device, DeviceKernel *kernel,
                                          const char *name, const Image *image);
// The trace is that of the launch which follows the last call.
TILE_CHECKED TileStatus tile_trace_next_launch(const Tracing *tracing);
TILE_CHECKED TileStatus tile_write_trace(Tool *tool, Tracing *tracing);
