// A table for each kernel, with a line for each name of a range in each role.
#include "Support/Bits.h"
#include "Support/Map.h"
#include "Support/Utf8.h"
#include "Trace/Report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  const TileTraceEvent *example;
  size_t count;
  VECTOR(double) durations;
} Line;

typedef struct {
  const TileTraceLaunch *first;
  size_t launches, events;
  uint64_t dropped;
  double duration;
  Map by_name;
  VECTOR(Line *) lines;
} Table;

static Line *find_line(Arena *arena, Table *table, const TileTraceEvent *event) {
  char key[TILE_TRACE_NAME_BYTES + 2] = {(char)event->role, (char)event->kind};
  memcpy(key + 2, event->name, strnlen(event->name, TILE_TRACE_NAME_BYTES));
  Line *line = tile_map_get_bytes(&table->by_name, key, sizeof key);
  if (!line) {
    line = tile_duplicate(arena, &(Line){event}, sizeof *line);
    tile_map_put_bytes(arena, &table->by_name, key, sizeof key, line);
    VECTOR_PUSH(arena, &table->lines, line);
  }
  return line;
}

static void add_launch(Arena *arena, Table *table, const TileTraceLaunch *launch) {
  table->launches++;
  table->events += launch->event_count;
  table->dropped += launch->dropped;
  table->duration += launch->duration;
  for (size_t i = 0; i < launch->event_count; i++) {
    const TileTraceEvent *event = &launch->events[i];
    if (event->kind == TILE_TRACE_END || event->duration < 0)
      continue;
    Line *line = find_line(arena, table, event);
    line->count++;
    if (event->kind == TILE_TRACE_BEGIN)
      VECTOR_PUSH(arena, &line->durations, event->duration);
  }
}

static int compare_durations(const void *left, const void *right) {
  return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

// By role, and then as in the program.
static int compare_lines(const void *left, const void *right) {
  const TileTraceEvent *a = (*(Line *const *)left)->example;
  const TileTraceEvent *b = (*(Line *const *)right)->example;
  return a->role != b->role ? (int)a->role - (int)b->role : (a->number > b->number) - (a->number < b->number);
}

static void put_time(Text *text, int width, TileTraceUnit unit, double time) {
  bool is_timed = unit == TILE_TRACE_NANOSECONDS;
  tile_text_printf(text, " %*.*f", width, is_timed ? 3 : 0, is_timed ? time / 1000 : time);
}

// Control characters must not reach a terminal.
static void put_name(Text *text, const char *name, int width) {
  for (Bytes rest = {name, strlen(name)}; rest.size; width--) {
    size_t size = tile_utf8_printable_size(rest);
    tile_text_append(text, size ? rest.data : "?", size + !size);
    rest = (Bytes){rest.data + size + !size, rest.size - size - !size};
  }
  tile_text_printf(text, "%*s", (int)larger(width, 0), "");
}

static void put_line(Text *text, TileTraceUnit unit, Line *line) {
  enum { TOTAL_WIDTH = 14, TIME_WIDTH = 11 };
  tile_text_printf(text, "  %-10s ", tile_trace_role_name(line->example->role));
  put_name(text, line->example->name, TILE_TRACE_NAME_BYTES);
  tile_text_printf(text, " %9zu", line->count);
  const double *durations = line->durations.items;
  size_t count = line->durations.count;
  if (count) {
    qsort(line->durations.items, count, sizeof *durations, compare_durations);
    double total = 0;
    for (size_t i = 0; i < count; i++)
      total += durations[i];
    put_time(text, TOTAL_WIDTH, unit, total);
    put_time(text, TIME_WIDTH, unit, (durations[(count - 1) / 2] + durations[count / 2]) / 2);
    put_time(text, TIME_WIDTH, unit, durations[count - 1]);
  }
  tile_text_put(text, "\n");
}

static void put_table(Text *text, Table *table) {
  TileTraceUnit unit = table->first->unit;
  put_name(text, table->first->kernel, 0);
  tile_text_printf(text, ": %zu launch%s, span", table->launches, table->launches == 1 ? "" : "es");
  put_time(text, 0, unit, table->duration);
  tile_text_printf(text, ", %zu events, %" PRIu64 " dropped; times are %s\n", table->events, table->dropped,
                   tile_trace_unit_name(unit));
  if (!table->lines.count)
    return;
  tile_text_printf(text, "  %-10s %-*s %9s %14s %11s %11s\n", "role", TILE_TRACE_NAME_BYTES, "range or mark", "count",
                   "total", "median", "worst");
  qsort((void *)table->lines.items, table->lines.count, sizeof(Line *), compare_lines);
  for (size_t i = 0; i < table->lines.count; i++)
    put_line(text, unit, table->lines.items[i]);
}

void tile_trace_print_summary(Arena *scratch, TraceLaunches launches, Text *summary) {
  Map by_kernel = {0};
  VECTOR(Table *) tables = {0};
  for (size_t i = 0; i < launches.count; i++) {
    const TileTraceLaunch *launch = launches.items[i];
    const char *key =
        tile_format(scratch, "%d %zu %s%s", launch->unit, strlen(launch->module), launch->module, launch->kernel);
    Table *table = tile_map_get_bytes(&by_kernel, key, strlen(key));
    if (!table) {
      table = tile_duplicate(scratch, &(Table){launch}, sizeof *table);
      tile_map_put_bytes(scratch, &by_kernel, key, strlen(key), table);
      VECTOR_PUSH(scratch, &tables, table);
    }
    add_launch(scratch, table, launch);
  }
  for (size_t i = 0; i < tables.count; i++)
    put_table(summary, tables.items[i]);
  if (!tables.count)
    tile_text_put(summary, "no traced kernel was launched\n");
}
