// From the buffer of one launch to its events.
#pragma once

#include "Trace/Format.h"
#include "Trace/Table.h"

// Fills in the launch's events and duration, with times from its start, which `*origin` gives by the global timer. The
// events and their names live in `arena`.
TILE_CHECKED TileStatus tile_trace_decode(Arena *arena, Arena *scratch, const TraceTable *table,
                                          const TraceRecord *records, size_t count, TileTraceLaunch *launch,
                                          uint64_t *origin);
