// Where the runtime hands over what it has collected.
#pragma once

#include "Trace/Format.h"
#include "Trace/Table.h"

#include <stddef.h>

// The buffer of one launch, back on the host.
typedef struct {
  const TraceTable *table;
  const char *kernel;
  TileTraceUnit unit;
  TraceRecord *records;
  size_t count;
  uint64_t dropped;
} Recording;

// These need an active session. The first gives the recording to all of them.
TILE_CHECKED TileStatus tile_trace_deliver(TileContext *context, const Recording *recording);
uint64_t tile_trace_capacity(const TileContext *context); // in records
// Warns, once a session, that a kernel has no events to record.
void tile_trace_note_untraced(TileContext *context, const char *kernel, const char *reason);
