#include "Support/Diagnostic.h"

#include "Support/Bits.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_MESSAGE = 4096, LINES_PER_MILESTONE = 256 };

void tile_set_source_text(Arena *arena, SourceFile *file, Bytes text) {
  *file = (SourceFile){file->name, text};
  const char *end = text.data + text.size;
  size_t lines = 0;
  for (const char *at = text.data; (at = memchr(at, '\n', (size_t)(end - at))); at++)
    if (++lines % LINES_PER_MILESTONE == 0)
      VECTOR_PUSH(arena, &file->milestones, at + 1);
}

static Bytes line_at(Location location) {
  if (!location.file || !location.line || !location.file->text.size)
    return (Bytes){0};
  const SourceFile *file = location.file;
  size_t passed = (size_t)smaller((location.line - 1) / LINES_PER_MILESTONE, (int64_t)file->milestones.count);
  const char *start = passed ? file->milestones.items[passed - 1] : file->text.data;
  const char *end = file->text.data + file->text.size;
  for (size_t line = passed * LINES_PER_MILESTONE + 1; line < location.line; line++) {
    const char *newline = memchr(start, '\n', (size_t)(end - start));
    if (!newline)
      return (Bytes){0};
    start = newline + 1;
  }
  const char *stop = start;
  while (stop < end && *stop != '\n' && *stop != '\r')
    stop++;
  return (Bytes){start, (size_t)(stop - start)};
}

void tile_report_list(TileContext *context, TileSeverity severity, const char *name, Location location,
                      const char *format, va_list arguments) {
  if (!context->handler)
    return;
  char message[LONGEST_MESSAGE];
  if (vsnprintf(message, sizeof message, format, arguments) >= LONGEST_MESSAGE)
    memcpy(message + sizeof message - sizeof "...", "...", sizeof "...");
  Bytes line = line_at(location);
  TileDiagnostic diagnostic = {.severity = severity,
                               .message = message,
                               .file = location.file ? location.file->name : NULL,
                               .line = location.line,
                               .column = location.column,
                               .source_line = line.data,
                               .source_line_size = line.size,
                               .name = name};
  context->handler(&diagnostic, context->user_data);
}

void tile_report(TileContext *context, TileSeverity severity, Location location, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  tile_report_list(context, severity, NULL, location, format, arguments);
  va_end(arguments);
}
