// The Chrome trace format. Each multiprocessor is a process, and each role on it a thread. Where several blocks are
// resident at once, a role has as many threads as it takes to keep them apart.
#include "Support/Map.h"
#include "Support/Utf8.h"
#include "Trace/Report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LAUNCHES_PROCESS = 1, FIRST_MULTIPROCESSOR_PROCESS = 2, PROCESSES_PER_UNIT = 1 << 17, ROLES = 3 };

// The events of one role of one CTA.
typedef struct {
  const TileTraceEvent *first, *last;
} Track;

// A line of the picture.
typedef struct {
  int thread;
  double busy_until;
} Row;

typedef struct {
  int number;
  VECTOR(Row) rows[ROLES];
} Process;

typedef struct {
  Arena *scratch;
  Text *json;
  TileTraceUnit unit;
  Map processes;
  int threads;
  const char *separator;
} Exporter;

// Perfetto shows the escapes of control characters as they are written, so the short ones are used where JSON has them.
static void put_string(Text *json, const char *text) {
  static const char escaped[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
  tile_text_put(json, "\"");
  for (Bytes rest = {text, strlen(text)}; rest.size;) {
    size_t size = tile_utf8_character_size(rest);
    const char *escape = strchr(escaped, *rest.data);
    if (!size)
      tile_text_put(json, "\xef\xbf\xbd"); // the replacement character
    else if (escape)
      tile_text_printf(json, "\\%c", letters[escape - escaped]);
    else if ((unsigned char)*rest.data < ' ')
      tile_text_printf(json, "\\u%04x", (unsigned)*rest.data);
    else
      tile_text_append(json, rest.data, size);
    rest = (Bytes){rest.data + size + !size, rest.size - size - !size};
  }
  tile_text_put(json, "\"");
}

// The format counts microseconds. Integers keep the text exact, and clear of the locale's decimal point.
static void put_time(const Exporter *exporter, const char *key, double time) {
  uint64_t whole = (uint64_t)time;
  if (exporter->unit == TILE_TRACE_NANOSECONDS)
    tile_text_printf(exporter->json, ",\"%s\":%" PRIu64 ".%03u", key, whole / 1000, (unsigned)(whole % 1000));
  else
    tile_text_printf(exporter->json, ",\"%s\":%" PRIu64, key, whole);
}

static void open_event(Exporter *exporter, char phase, const char *name, int process, int thread) {
  tile_text_printf(exporter->json, "%s\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"name\":", exporter->separator, phase,
                   process, thread);
  put_string(exporter->json, name);
  exporter->separator = ",";
}

static void put_name(Exporter *exporter, const char *what, int process, int thread, const char *name) {
  open_event(exporter, 'M', what, process, thread);
  tile_text_put(exporter->json, ",\"args\":{\"name\":");
  put_string(exporter->json, name);
  tile_text_put(exporter->json, "}}");
}

// Launches on stand-ins for a GPU get processes of their own, which say what their times are.
static Process *find_process(Exporter *exporter, int place) {
  int number = place + (int)exporter->unit * PROCESSES_PER_UNIT;
  Process *process = tile_map_get_bytes(&exporter->processes, &number, sizeof number);
  if (process)
    return process;
  process = tile_duplicate(exporter->scratch, &(Process){number}, sizeof *process);
  tile_map_put_bytes(exporter->scratch, &exporter->processes, &number, sizeof number, process);
  const char *name = place == LAUNCHES_PROCESS
                         ? "Launches"
                         : tile_format(exporter->scratch, "SM %03d", place - FIRST_MULTIPROCESSOR_PROCESS);
  if (exporter->unit != TILE_TRACE_NANOSECONDS)
    name = tile_format(exporter->scratch, "%s (times are %s)", name, tile_trace_unit_name(exporter->unit));
  put_name(exporter, "process_name", number, number, name);
  return process;
}

// The first of the role's rows that is free when the track starts.
static int place_track(Exporter *exporter, Process *process, Track track) {
  __typeof__(*process->rows) *rows = &process->rows[track.first->role];
  size_t index = 0;
  while (index < rows->count && rows->items[index].busy_until > track.first->time)
    index++;
  if (index == rows->count) {
    VECTOR_PUSH(exporter->scratch, rows, (Row){++exporter->threads});
    const char *role = tile_trace_role_name(track.first->role);
    put_name(exporter, "thread_name", process->number, exporter->threads,
             index ? tile_format(exporter->scratch, "%s #%zu", role, index + 1) : role);
  }
  rows->items[index].busy_until = track.last->time;
  return rows->items[index].thread;
}

// JSON has no NaN and no infinity, and so a float also comes as its bits.
static void put_payload(Exporter *exporter, const char *key, const TileTraceEvent *event) {
  Text *json = exporter->json;
  if (event->payload_type != TILE_TRACE_PAYLOAD_F32) {
    bool is_signed = event->payload_type == TILE_TRACE_PAYLOAD_I32;
    tile_text_printf(json, "\"%s\":%" PRId64, key, is_signed ? (int32_t)event->payload : (int64_t)event->payload);
    return;
  }
  float value;
  memcpy(&value, &event->payload, sizeof value);
  tile_text_printf(json, "\"%s_bits\":\"0x%08" PRIx32 "\",\"%s\":", key, event->payload, key);
  size_t start = json->size;
  tile_text_printf(json, isfinite(value) ? "%.9g" : "\"%g\"", (double)value);
  char *comma = strchr(json->data + start, ',');
  if (comma)
    *comma = '.';
}

// Only what stands outside all ranges says where it ran, which keeps the file small.
static void put_arguments(Exporter *exporter, const TileTraceEvent *event, const TileTraceEvent *end,
                          bool is_outermost) {
  bool has_end_payload = end && end->payload_type;
  if (!is_outermost && !event->payload_type && !has_end_payload)
    return;
  tile_text_put(exporter->json, ",\"args\":{");
  if (is_outermost)
    tile_text_printf(exporter->json, "\"block\":[%u,%u,%u],\"warp\":%u,\"cluster_rank\":%u%s", event->block[0],
                     event->block[1], event->block[2], event->warp, event->cluster_rank,
                     event->payload_type || has_end_payload ? "," : "");
  if (event->payload_type)
    put_payload(exporter, "payload", event);
  tile_text_put(exporter->json, event->payload_type && has_end_payload ? "," : "");
  if (has_end_payload)
    put_payload(exporter, "end_payload", end);
  tile_text_put(exporter->json, "}");
}

// For each event of the track that begins a range, the one that ends it.
static const TileTraceEvent **find_ends(Arena *arena, Track track) {
  size_t count = (size_t)(track.last - track.first) + 1;
  const TileTraceEvent **ends = NEW_ARRAY(arena, const TileTraceEvent *, count);
  VECTOR(size_t) open = {0};
  for (size_t i = 0; i < count; i++) {
    if (track.first[i].kind == TILE_TRACE_BEGIN)
      VECTOR_PUSH(arena, &open, i);
    else if (track.first[i].kind == TILE_TRACE_END && open.count)
      ends[open.items[--open.count]] = &track.first[i];
  }
  return ends;
}

// A range whose end was dropped is drawn up to the track's last event.
static void put_track(Exporter *exporter, Track track) {
  Process *process = find_process(exporter, FIRST_MULTIPROCESSOR_PROCESS + track.first->multiprocessor);
  int thread = place_track(exporter, process, track);
  const TileTraceEvent **ends = find_ends(exporter->scratch, track);
  size_t depth = 0;
  for (const TileTraceEvent *event = track.first; event <= track.last; event++) {
    if (event->kind == TILE_TRACE_END) {
      depth--;
      continue;
    }
    const TileTraceEvent *end = ends[event - track.first];
    open_event(exporter, event->kind == TILE_TRACE_MARK ? 'i' : 'X', event->name, process->number, thread);
    put_time(exporter, "ts", event->time);
    if (event->kind == TILE_TRACE_BEGIN)
      put_time(exporter, "dur", (end ? end : track.last)->time - event->time);
    put_arguments(exporter, event, end, depth == 0);
    tile_text_put(exporter->json, "}");
    depth += event->kind == TILE_TRACE_BEGIN;
  }
}

static int compare_starts(const void *left, const void *right) {
  const TileTraceEvent *a = ((const Track *)left)->first;
  const TileTraceEvent *b = ((const Track *)right)->first;
  return a->time != b->time ? (a->time > b->time) - (a->time < b->time) : (a > b) - (a < b);
}

static void put_launch(Exporter *exporter, const TileTraceLaunch *launch) {
  exporter->unit = launch->unit;
  int process = find_process(exporter, LAUNCHES_PROCESS)->number;
  open_event(exporter, 'X', launch->kernel, process, process);
  put_time(exporter, "ts", launch->start);
  put_time(exporter, "dur", launch->duration);
  tile_text_printf(exporter->json, ",\"args\":{\"events\":%zu,\"dropped\":%" PRIu64 ",\"module\":", launch->event_count,
                   launch->dropped);
  put_string(exporter->json, launch->module);
  tile_text_put(exporter->json, "}}");

  VECTOR(Track) tracks = {0};
  for (size_t i = 0; i < launch->event_count; i++) {
    if (!tracks.count || launch->events[i].track != launch->events[i - 1].track)
      VECTOR_PUSH(exporter->scratch, &tracks, (Track){&launch->events[i]});
    tracks.items[tracks.count - 1].last = &launch->events[i];
  }
  if (tracks.count)
    qsort(tracks.items, tracks.count, sizeof(Track), compare_starts);
  for (size_t i = 0; i < tracks.count; i++)
    put_track(exporter, tracks.items[i]);
}

void tile_trace_print_json(Arena *scratch, TraceLaunches launches, Text *json) {
  // Threads are numbered past all processes, since viewers take a thread with a process's number for its first.
  Exporter exporter = {scratch, json, .threads = (TILE_TRACE_OPS + 1) * PROCESSES_PER_UNIT, .separator = ""};
  tile_text_put(json, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
  for (size_t i = 0; i < launches.count; i++)
    put_launch(&exporter, launches.items[i]);
  tile_text_put(json, "\n]}\n");
}
