// A plan as standalone C.
#pragma once

#include "Driver/Compile.h"
#include "Host/Plan.h"

typedef struct {
  const Plan *plan;
  const Target *target;
  const KernelInfo *kernels; // for each of the plan's
  Bytes cubin, ptx;          // the PTX is embedded if there is no cubin
} HostSourceRequest;

Bytes tile_write_host_source(Arena *arena, const HostSourceRequest *request);

typedef struct {
  Arena *arena;
  const Plan *plan;
  Text *out;
  int depth;
  Map names;                  // the identifier of each planned kernel, planned function and variable
  const HostVariable *output; // whose shape is being written, or NULL
} SourceWriter;

static inline const char *tile_c_name_of(const SourceWriter *writer, const void *thing) {
  return tile_map_get(&writer->names, thing);
}

// ---- SourceFunctions.c ----

// The static function that both passes of a call go through.
void tile_write_host_function(SourceWriter *writer, const PlannedFunction *function);

// ---- SourceNames.c ----

// Indents, and ends the line.
PRINTF_LIKE(2) void tile_c_line(SourceWriter *writer, const char *format, ...);

// An identifier that is not yet `taken`: the letters and digits of `name`, with a prefix or a suffix that no keyword,
// macro or name of the prelude has.
const char *tile_c_name(SourceWriter *writer, Map *taken, const char *prefix, const char *name, const char *suffix);

void tile_c_put_string(Text *out, Bytes bytes);
const char *tile_c_string(Arena *arena, const char *text); // which may be NULL
const char *tile_c_integer(Arena *arena, int64_t value);
