#include "Expectations.h"

#include <stdlib.h>
#include <string.h>

Bytes tile_take_line(Bytes *text) {
  const char *newline = memchr(text->data, '\n', text->size);
  Bytes line = {text->data, newline ? (size_t)(newline + 1 - text->data) : text->size};
  *text = (Bytes){text->data + line.size, text->size - line.size};
  return line;
}

// What follows "expected-KIND" in a comment of the line, or NULL.
static const char *find_marker(Arena *arena, Bytes line, const char **kind) {
  static const char marker[] = "expected-";
  const char *comment = memmem(line.data, line.size, "//", 2);
  const char *end = line.data + line.size;
  const char *at = comment ? memmem(comment, (size_t)(end - comment), marker, strlen(marker)) : NULL;
  if (!at)
    return NULL;
  at += strlen(marker);
  at = tile_duplicate_string(arena, at, (size_t)(end - at));
  for (TileSeverity severity = TILE_SEVERITY_ERROR; severity <= TILE_SEVERITY_MISSED; severity++) {
    *kind = tile_severity_name(severity);
    if (strncmp(at, *kind, strlen(*kind)) == 0)
      return at + strlen(*kind) + strspn(at + strlen(*kind), " \t");
  }
  return NULL;
}

enum { NEXT_PLAIN_LINE = 0 };

static uint32_t place_of(const char *at, uint32_t line, uint32_t last_plain_line) {
  if (strncmp(at, "@below", strlen("@below")) == 0)
    return NEXT_PLAIN_LINE;
  if (strncmp(at, "@above", strlen("@above")) == 0)
    return last_plain_line;
  return *at == '@' ? line + (uint32_t)strtol(at + 1, NULL, 10) : line;
}

static TileStatus read_comments(Expectations *expectations) {
  Arena *arena = expectations->tool->arena;
  uint32_t last_plain_line = 0;
  size_t placed = 0;
  Bytes rest = expectations->file.text;
  for (uint32_t line = 1; rest.size; line++) {
    const char *kind = NULL;
    const char *at = find_marker(arena, tile_take_line(&rest), &kind);
    if (!at) {
      for (last_plain_line = line; placed < expectations->list.count; placed++)
        if (expectations->list.items[placed].line == NEXT_PLAIN_LINE)
          expectations->list.items[placed].line = line;
      continue;
    }
    const char *open = strstr(at, "{{");
    const char *close = open ? strstr(open, "}}") : NULL;
    if (!close)
      return tile_error(expectations->tool->context, ((Location){&expectations->file, line}),
                        "expected {{text}} after expected-%s", kind);
    const char *text = tile_duplicate_string(arena, open + 2, (size_t)(close - open - 2));
    VECTOR_PUSH(arena, &expectations->list, (Expectation){kind, text, place_of(at, line, last_plain_line), line});
  }
  return TILE_OK;
}

static void match_diagnostic(const TileDiagnostic *diagnostic, void *data) {
  Expectations *expectations = data;
  for (size_t i = 0; i < expectations->list.count; i++) {
    Expectation *expected = &expectations->list.items[i];
    if (!expected->met && expected->line == diagnostic->line &&
        strcmp(expected->kind, tile_severity_name(diagnostic->severity)) == 0 &&
        strstr(diagnostic->message, expected->text)) {
      expected->met = true;
      return;
    }
  }
  expectations->failed |= diagnostic->severity < TILE_SEVERITY_MISSED || expectations->tool->show_remarks;
  tile_tool_print_diagnostic(expectations->tool, diagnostic);
}

TileStatus tile_expectations_begin(Expectations *expectations, Tool *tool, const char *file_name, Bytes text) {
  *expectations = (Expectations){tool, {file_name, text}};
  TILE_TRY(read_comments(expectations));
  tool->handler = match_diagnostic;
  tool->handler_data = expectations;
  return TILE_OK;
}

TileStatus tile_expectations_end(Expectations *expectations) {
  Tool *tool = expectations->tool;
  tool->handler = NULL;
  TileStatus status = TILE_OK;
  if (expectations->failed)
    status = tile_error(tool->context, NO_LOCATION, "the diagnostics above were not expected");
  for (size_t i = 0; i < expectations->list.count; i++) {
    const Expectation *expected = &expectations->list.items[i];
    if (!expected->met)
      status = tile_error(tool->context, ((Location){&expectations->file, expected->comment_line}),
                          "the expected %s \"%s\" did not occur", expected->kind, expected->text);
  }
  return status;
}
