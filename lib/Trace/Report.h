// Launches as people read them: a timeline for Perfetto, and a table.
#pragma once

#include "Support/Text.h"
#include "tile/Trace.h"

typedef VECTOR(const TileTraceLaunch *) TraceLaunches;

void tile_trace_print_json(Arena *scratch, TraceLaunches launches, Text *json);
void tile_trace_print_summary(Arena *scratch, TraceLaunches launches, Text *summary);

static inline const char *tile_trace_role_name(TileTraceRole role) {
  return (const char *[]){"all warps", "consumers", "producer"}[role];
}

static inline const char *tile_trace_unit_name(TileTraceUnit unit) {
  return (const char *[]){"microseconds", "instruction counts", "op counts"}[unit];
}
