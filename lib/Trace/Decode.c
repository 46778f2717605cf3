#include "Trace/Decode.h"

#include "Support/Bits.h"
#include "Support/Map.h"

#include <math.h>
#include <string.h>

typedef struct {
  uint64_t time, clock;
} Anchor;

// A multiprocessor's counter is taken to run evenly between its first anchor and its last.
typedef struct {
  Anchor first, last;
} Clock;

typedef struct {
  TraceHeader header;
  VECTOR(const TraceRecord *) events;
} Track;

typedef struct {
  Arena *arena, *scratch;
  const TraceTable *table;
  const char **names; // of the table's events, in `arena`
  Map clocks, tracks_by_header;
  VECTOR(Clock *) all_clocks;
  VECTOR(Track *) tracks;
  size_t event_count;
  uint64_t origin;
  double usual_period; // for a clock whose anchors are too few
} Decoder;

static TileStatus fail_damaged(const Decoder *decoder) {
  return tile_fail(tile_arena_context(decoder->arena), TILE_ERROR_DEVICE, NO_LOCATION,
                   "the trace buffer is damaged; the kernel may have written out of bounds");
}

static Clock *clock_of(const Decoder *decoder, const Track *track) {
  return tile_map_get_bytes(&decoder->clocks, &track->header.multiprocessor, sizeof track->header.multiprocessor);
}

static void add_anchor(Decoder *decoder, const Track *track, const TraceRecord *record) {
  Anchor anchor = {(uint64_t)(record->event & ~TRACE_ANCHOR) << 32 | record->payload, record->clock};
  Clock *clock = clock_of(decoder, track);
  if (!clock) {
    clock = tile_duplicate(decoder->scratch, &(Clock){anchor, anchor}, sizeof *clock);
    tile_map_put_bytes(decoder->scratch, &decoder->clocks, &track->header.multiprocessor,
                       sizeof track->header.multiprocessor, clock);
    VECTOR_PUSH(decoder->scratch, &decoder->all_clocks, clock);
  }
  clock->first = anchor.clock < clock->first.clock ? anchor : clock->first;
  clock->last = anchor.clock > clock->last.clock ? anchor : clock->last;
  decoder->origin = anchor.time < decoder->origin ? anchor.time : decoder->origin;
}

// A block that was moved to another multiprocessor stays one track.
static Track *track_of(Decoder *decoder, TraceHeader header) {
  TraceHeader key = header;
  key.size = key.multiprocessor = 0;
  Track *track = tile_map_get_bytes(&decoder->tracks_by_header, &key, sizeof key);
  if (!track) {
    track = tile_duplicate(decoder->scratch, &(Track){header}, sizeof *track);
    tile_map_put_bytes(decoder->scratch, &decoder->tracks_by_header, &key, sizeof key, track);
    VECTOR_PUSH(decoder->scratch, &decoder->tracks, track);
  }
  return track;
}

static TileStatus read_chunks(Decoder *decoder, const TraceRecord *records, size_t count) {
  for (TraceHeader header; count > TRACE_OPENING_RECORDS; records += header.size, count -= header.size) {
    memcpy(&header, records, sizeof header);
    if (header.size <= TRACE_OPENING_RECORDS || header.size > count || !(records[1].event & TRACE_ANCHOR) ||
        (header.role_and_rank & low_mask(TRACE_ROLE_BITS)) > TILE_TRACE_ROLE_PRODUCER)
      return fail_damaged(decoder);
    Track *track = track_of(decoder, header);
    add_anchor(decoder, track, &records[1]);
    const TraceRecord *record = records + TRACE_OPENING_RECORDS;
    for (; record < records + header.size && !(record->event & TRACE_ANCHOR); record++) {
      if (!record->event || record->event > decoder->table->events.count)
        return fail_damaged(decoder);
      VECTOR_PUSH(decoder->scratch, &track->events, record);
      decoder->event_count++;
    }
    if (record < records + header.size)
      add_anchor(decoder, track, record);
  }
  return TILE_OK;
}

static double since(uint64_t later, uint64_t earlier) {
  return (double)(int64_t)(later - earlier);
}

static void survey_clocks(Decoder *decoder, TileTraceLaunch *launch) {
  double time = 0;
  double cycles = 0;
  for (size_t i = 0; i < decoder->all_clocks.count; i++) {
    const Clock *clock = decoder->all_clocks.items[i];
    time += since(clock->last.time, clock->first.time);
    cycles += since(clock->last.clock, clock->first.clock);
    launch->duration = fmax(launch->duration, since(clock->last.time, decoder->origin));
  }
  decoder->usual_period = time > 0 && cycles > 0 ? time / cycles : 1;
}

static double time_of(const Decoder *decoder, const Clock *clock, uint64_t cycle) {
  double time = since(clock->last.time, clock->first.time);
  double cycles = since(clock->last.clock, clock->first.clock);
  double period = time > 0 && cycles > 0 ? time / cycles : decoder->usual_period;
  return since(clock->first.time, decoder->origin) + since(cycle, clock->first.clock) * period;
}

static TileTraceEvent describe(const Decoder *decoder, const Track *track, const TraceRecord *record) {
  const TraceHeader *header = &track->header;
  const TraceDescriptor *descriptor = &decoder->table->events.items[record->event - 1];
  return (TileTraceEvent){.name = decoder->names[record->event - 1],
                          .duration = descriptor->kind == TILE_TRACE_BEGIN ? -1 : 0,
                          .number = record->event,
                          .kind = descriptor->kind,
                          .payload_type = descriptor->payload,
                          .payload = descriptor->payload ? record->payload : 0,
                          .block = {header->x, header->y, header->z},
                          .multiprocessor = header->multiprocessor,
                          .warp = header->warp,
                          .cluster_rank = header->role_and_rank >> TRACE_ROLE_BITS,
                          .role = (TileTraceRole)(header->role_and_rank & low_mask(TRACE_ROLE_BITS))};
}

static TileStatus decode_track(Decoder *decoder, uint32_t index, TileTraceEvent *events, TileTraceLaunch *launch) {
  const Track *track = decoder->tracks.items[index];
  const Clock *clock = clock_of(decoder, track);
  VECTOR(TileTraceEvent *) open = {0};
  double now = 0;
  for (size_t i = 0; i < track->events.count; i++) {
    TileTraceEvent *event = &events[launch->event_count++];
    *event = describe(decoder, track, track->events.items[i]);
    event->track = index;
    // Whole units, so that a range that lies inside another still does once its ends are added up again.
    event->time = now = fmax(now, round(time_of(decoder, clock, track->events.items[i]->clock)));
    if (event->kind == TILE_TRACE_BEGIN)
      VECTOR_PUSH(decoder->scratch, &open, event);
    if (event->kind != TILE_TRACE_END)
      continue;
    TileTraceEvent *begin = open.count ? open.items[--open.count] : NULL;
    if (!begin || begin->number != decoder->table->events.items[event->number - 1].begin)
      return fail_damaged(decoder);
    begin->duration = now - begin->time;
  }
  launch->duration = fmax(launch->duration, now);
  return TILE_OK;
}

TileStatus tile_trace_decode(Arena *arena, Arena *scratch, const TraceTable *table, const TraceRecord *records,
                             size_t count, TileTraceLaunch *launch, uint64_t *origin) {
  Decoder decoder = {arena, scratch, table, NEW_ARRAY(scratch, const char *, table->events.count),
                     .origin = UINT64_MAX};
  for (size_t i = 0; i < table->events.count; i++)
    decoder.names[i] = tile_format(arena, "%s", table->events.items[i].name);
  TILE_TRY(read_chunks(&decoder, records, count));
  survey_clocks(&decoder, launch);
  TileTraceEvent *events = NEW_ARRAY(arena, TileTraceEvent, decoder.event_count);
  launch->events = events;
  for (uint32_t i = 0; i < decoder.tracks.count; i++)
    TILE_TRY(decode_track(&decoder, i, events, launch));
  *origin = decoder.tracks.count ? decoder.origin : 0;
  return TILE_OK;
}
