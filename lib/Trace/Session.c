// Sessions form a stack on their context. Each remembers the settings that it found, and puts them back.
#include "Trace/Session.h"

#include "Support/Api.h"
#include "Trace/Decode.h"
#include "Trace/Report.h"

#include <math.h>

enum { DEFAULT_BUFFER_BYTES = 64 << 20 };

struct TileTraceSession {
  Arena *arena;
  TileTraceOptions options;
  bool is_active, has_warned;
  CodeSettings outer;
  TraceLaunches launches;
  uint64_t origin; // by a GPU's global timer; 0 until it is known
  double end;      // of the launches so far
};

static TileContext *context_of(const TileTraceSession *session) {
  return tile_arena_context(session->arena);
}

void tile_trace_set_payloads(TileContext *context, int records) {
  context->settings.drops_payloads = !records;
}

int tile_trace_payloads(const TileContext *context) {
  return !context->settings.drops_payloads;
}

int tile_trace_is_active(const TileContext *context) {
  return context->settings.session != NULL;
}

// ---- Lifetimes

typedef struct {
  TileTraceOptions options;
  TileTraceSession **session;
} Creation;

static TileStatus create(Arena *scratch, void *data) {
  const Creation *creation = data;
  Arena *arena = tile_arena_create(tile_arena_context(scratch));
  *creation->session = tile_duplicate(arena, &(TileTraceSession){arena, creation->options}, sizeof(TileTraceSession));
  return TILE_OK;
}

TileStatus tile_trace_session_create(TileContext *context, const TileTraceOptions *options,
                                     TileTraceSession **session) {
  *session = NULL;
  Creation creation = {.session = session};
  TileTraceOptions *known = &creation.options;
  TILE_TRY(tile_read_options(context, "TileTraceOptions", options, known, sizeof *known));
  if ((unsigned)known->automatic > TILE_TRACE_NO || (unsigned)known->payloads > TILE_TRACE_NO)
    return tile_error(context, NO_LOCATION, "expected a TileTraceChoice, found %d",
                      (int)((unsigned)known->automatic > TILE_TRACE_NO ? known->automatic : known->payloads));
  known->buffer_bytes = known->buffer_bytes ? known->buffer_bytes : DEFAULT_BUFFER_BYTES;
  return tile_with_scratch(context, create, &creation);
}

// The hook is held so that no rewrite can move an event, or part it from its descriptor.
static TileStatus keep_ptx(void *user_data, const char *ptx, size_t size, const char **rewritten) {
  (void)user_data;
  (void)size;
  *rewritten = ptx;
  return TILE_OK;
}

TileStatus tile_trace_session_enter(TileTraceSession *session) {
  TileContext *context = context_of(session);
  CodeSettings *settings = &context->settings;
  if (session->is_active)
    return tile_error(context, NO_LOCATION, "this trace session is already active");
  if (session->options.keep_hook && settings->hook && settings->hook != keep_ptx)
    return tile_error(context, NO_LOCATION, "the context has a hook on PTX, which this trace session may not displace");
  session->is_active = true;
  session->outer = *settings;
  TileTraceChoice payloads = session->options.payloads;
  *settings = (CodeSettings){.skips_cache = true,
                             .hook = keep_ptx,
                             .session = session,
                             .automatic_ranges = (AutomaticRanges)session->options.automatic,
                             .drops_payloads = payloads ? payloads == TILE_TRACE_NO : settings->drops_payloads};
  return TILE_OK;
}

// Sessions inside it stay active, and will put back what it found.
static void leave_stack(TileTraceSession *session) {
  CodeSettings *settings = &context_of(session)->settings;
  while (settings->session != session)
    settings = &settings->session->outer;
  *settings = session->outer;
  session->is_active = false;
}

TileStatus tile_trace_session_exit(TileTraceSession *session) {
  if (context_of(session)->settings.session != session)
    return tile_error(context_of(session), NO_LOCATION,
                      session->is_active ? "a trace session inside this one is still active"
                                         : "this trace session is not active");
  leave_stack(session);
  return TILE_OK;
}

void tile_trace_session_destroy(TileTraceSession *session) {
  if (session && session->is_active)
    leave_stack(session);
  if (session)
    tile_arena_destroy(session->arena);
}

// ---- Collecting

uint64_t tile_trace_capacity(const TileContext *context) {
  return context->settings.session->options.buffer_bytes / TRACE_RECORD_BYTES;
}

void tile_trace_note_untraced(TileContext *context, const char *kernel, const char *reason) {
  if (!context->settings.session->has_warned)
    tile_report(context, TILE_SEVERITY_WARNING, NO_LOCATION, "'%s' records nothing: %s", kernel, reason);
  context->settings.session->has_warned = true;
}

// A GPU's timer runs on between launches. The stand-ins start each from zero, so theirs follow one another.
static double start_of(TileTraceSession *session, TileTraceUnit unit, uint64_t origin) {
  if (unit != TILE_TRACE_NANOSECONDS || !origin)
    return session->end;
  session->origin = session->origin ? session->origin : origin;
  return fmax(session->end, (double)(int64_t)(origin - session->origin));
}

static TileStatus deliver(Arena *scratch, void *data) {
  const Recording *recording = data;
  for (TileTraceSession *session = tile_arena_context(scratch)->settings.session; session;
       session = session->outer.session) {
    Arena *arena = session->arena;
    TileTraceLaunch *launch = NEW(arena, TileTraceLaunch);
    *launch = (TileTraceLaunch){tile_format(arena, "%s", recording->table->module), .dropped = recording->dropped,
                                .unit = recording->unit};
    launch->kernel = tile_format(arena, "%s", recording->kernel);
    uint64_t origin = 0;
    TILE_TRY(
        tile_trace_decode(arena, scratch, recording->table, recording->records, recording->count, launch, &origin));
    launch->start = start_of(session, launch->unit, origin);
    for (size_t i = 0; i < launch->event_count; i++)
      ((TileTraceEvent *)launch->events)[i].time += launch->start;
    VECTOR_PUSH(arena, &session->launches, launch);
    session->end = launch->start + launch->duration;
  }
  return TILE_OK;
}

TileStatus tile_trace_deliver(TileContext *context, const Recording *recording) {
  return tile_with_scratch(context, deliver, (void *)recording);
}

// ---- Reading

size_t tile_trace_launch_count(const TileTraceSession *session) {
  return session->launches.count;
}

const TileTraceLaunch *tile_trace_launch(const TileTraceSession *session, size_t index) {
  return index < session->launches.count ? session->launches.items[index] : NULL;
}

typedef struct {
  const TileTraceSession *session;
  void (*print)(Arena *scratch, TraceLaunches launches, Text *text);
  Bytes printed;
} Report;

static TileStatus print_report(Arena *scratch, void *data) {
  Report *report = data;
  Text text = {scratch};
  report->print(scratch, report->session->launches, &text);
  report->printed = (Bytes){tile_duplicate_string(report->session->arena, text.data, text.size), text.size};
  return TILE_OK;
}

static TileStatus lend_report(Report report, const char **text, size_t *size) {
  TileStatus status = tile_with_scratch(context_of(report.session), print_report, &report);
  *text = report.printed.data;
  if (size)
    *size = report.printed.size;
  return status;
}

TileStatus tile_trace_json(TileTraceSession *session, const char **text, size_t *size) {
  return lend_report((Report){session, tile_trace_print_json}, text, size);
}

TileStatus tile_trace_summary(TileTraceSession *session, const char **text) {
  return lend_report((Report){session, tile_trace_print_summary}, text, NULL);
}
