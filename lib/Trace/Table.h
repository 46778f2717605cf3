// What a module's event numbers mean. Traced PTX carries the table in comments, with names percent-encoded:
//
//   // tile-trace version 1
//   // tile-trace module layer
//   // tile-trace event 1 begin none first%20half
//   // tile-trace event 2 mark f32 scale
//   // tile-trace event 3 end none first%20half
//   // tile-trace range 1 3
#pragma once

#include "Support/Diagnostic.h"
#include "tile/Trace.h"

typedef struct {
  const char *name;
  TileTraceEventKind kind;
  TileTracePayload payload;
  uint32_t begin; // for an end, the number of its range's beginning
} TraceDescriptor;

typedef struct {
  const char *module;
  VECTOR(TraceDescriptor) events; // numbered from 1
} TraceTable;

void tile_trace_table_print(const TraceTable *table, Text *ptx);

// `ptx` is terminated. The table is NULL if it is not traced.
TILE_CHECKED TileStatus tile_trace_table_parse(Arena *arena, const char *ptx, const TraceTable **table);
