// Located messages for the context's handler. Reporting allocates nothing, so it works when memory has run out.
#pragma once

#include "Support/Text.h"

typedef struct {
  const char *name;
  Bytes text;                      // empty for a file that debug information only names
  VECTOR(const char *) milestones; // optional: the starts of evenly spaced lines
} SourceFile;

typedef struct {
  const SourceFile *file; // NULL when unknown
  uint32_t line, column;  // from 1; 0 when unknown
} Location;

#define NO_LOCATION ((Location){0})

// Borrows the text, and marks its lines, so that each of many remarks finds its own quickly.
void tile_set_source_text(Arena *arena, SourceFile *file, Bytes text);

void tile_report_list(TileContext *context, TileSeverity severity, const char *name, Location location,
                      const char *format, va_list arguments);
PRINTF_LIKE(4)
void tile_report(TileContext *context, TileSeverity severity, Location location, const char *format, ...);

// Reports an error and evaluates to `status`. A macro, so that static analysis sees that it is no success.
#define tile_fail(context, status, location, ...)                                                                      \
  (tile_report(context, TILE_SEVERITY_ERROR, location, __VA_ARGS__), (TileStatus)(status))
#define tile_error(context, location, ...) tile_fail(context, TILE_ERROR_INPUT, location, __VA_ARGS__)
