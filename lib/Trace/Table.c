#include "Trace/Table.h"

#include "Trace/Format.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define PREFIX "\n// tile-trace "

static const char *const kinds[] = {"mark", "begin", "end"};
static const char *const payloads[] = {"none", "i32", "u32", "f32"};

static void print_name(Text *ptx, const char *name) {
  for (; *name; name++) {
    if (isascii(*name) && (isalnum(*name) || strchr("_.:-", *name)))
      tile_text_append(ptx, name, 1);
    else
      tile_text_printf(ptx, "%%%02X", (unsigned char)*name);
  }
}

void tile_trace_table_print(const TraceTable *table, Text *ptx) {
  tile_text_printf(ptx, PREFIX "version %d" PREFIX "module ", TRACE_VERSION);
  print_name(ptx, table->module);
  for (size_t i = 0; i < table->events.count; i++) {
    const TraceDescriptor *event = &table->events.items[i];
    tile_text_printf(ptx, PREFIX "event %zu %s %s ", i + 1, kinds[event->kind], payloads[event->payload]);
    print_name(ptx, event->name);
    if (event->kind == TILE_TRACE_END)
      tile_text_printf(ptx, PREFIX "range %u %zu", event->begin, i + 1);
  }
  tile_text_put(ptx, "\n");
}

static Bytes take_word(const char **text) {
  Bytes word = {*text, strcspn(*text, " \n")};
  *text += word.size + (word.data[word.size] == ' ');
  return word;
}

static uint64_t take_number(const char **text) {
  Bytes word = take_word(text);
  return word.size && strspn(word.data, "0123456789") == word.size ? strtoull(word.data, NULL, 10) : 0;
}

// The word's place among the choices, or -1.
static int take_choice(const char **text, const char *const *choices, int count) {
  Bytes word = take_word(text);
  for (int i = 0; i < count; i++)
    if (tile_bytes_equal(word, choices[i]))
      return i;
  return -1;
}

static const char *take_name(Arena *arena, const char **text) {
  Bytes word = take_word(text);
  Text name = {arena};
  for (size_t i = 0; i < word.size; i++) {
    char byte = word.data[i];
    if (byte == '%' && i + 2 < word.size) {
      byte = (char)strtoul((char[]){word.data[i + 1], word.data[i + 2], '\0'}, NULL, 16);
      i += 2;
    }
    tile_text_append(&name, &byte, 1);
  }
  return tile_text_string(&name);
}

static bool parse_event(Arena *arena, const char *text, TraceTable *table) {
  uint64_t number = take_number(&text);
  int kind = take_choice(&text, kinds, COUNT_OF(kinds));
  int payload = take_choice(&text, payloads, COUNT_OF(payloads));
  if (number != table->events.count + 1 || kind < 0 || payload < 0)
    return false;
  VECTOR_PUSH(arena, &table->events,
              (TraceDescriptor){take_name(arena, &text), (TileTraceEventKind)kind, (TileTracePayload)payload});
  return true;
}

static bool parse_range(const char *text, TraceTable *table) {
  uint64_t begin = take_number(&text);
  uint64_t end = take_number(&text);
  if (!begin || begin >= end || end > table->events.count)
    return false;
  table->events.items[end - 1].begin = (uint32_t)begin;
  return true;
}

static bool parse_line(Arena *arena, const char *text, TraceTable *table) {
  Bytes word = take_word(&text);
  if (tile_bytes_equal(word, "event"))
    return parse_event(arena, text, table);
  if (tile_bytes_equal(word, "range"))
    return parse_range(text, table);
  table->module = take_name(arena, &text);
  return tile_bytes_equal(word, "module");
}

TileStatus tile_trace_table_parse(Arena *arena, const char *ptx, const TraceTable **table) {
  *table = NULL;
  TileContext *context = tile_arena_context(arena);
  const char *line = strstr(ptx, PREFIX "version ");
  if (!line)
    return TILE_OK;
  line += strlen(PREFIX "version ");
  uint64_t version = take_number(&line);
  if (version != TRACE_VERSION)
    return tile_fail(context, TILE_ERROR_UNSUPPORTED, NO_LOCATION, "expected PTX traced in version %d, found %llu",
                     TRACE_VERSION, (unsigned long long)version);
  TraceTable *made = NEW(arena, TraceTable);
  made->module = "";
  while ((line = strstr(line, PREFIX))) {
    line += strlen(PREFIX);
    if (!parse_line(arena, line, made))
      return tile_error(context, NO_LOCATION, "expected a descriptor of the trace in the PTX, found '%.*s'",
                        (int)strcspn(line, "\n"), line);
  }
  *table = made;
  return TILE_OK;
}
