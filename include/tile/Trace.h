// Timelines from inside kernels. See docs/tracing.md.
//
// While a session of a context is active, what is compiled in that context records its trace events, and each launch
// through it waits for the kernel and collects them.
#ifndef TILE_TRACE_H
#define TILE_TRACE_H

#include "tile/Builder.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- Events, in the builder ----

typedef enum TileTraceEventKind {
  TILE_TRACE_MARK = 0,
  TILE_TRACE_BEGIN = 1,
  TILE_TRACE_END = 2, ///< Of the innermost open range, which has the same name.
} TileTraceEventKind;

/// The longest name of an event, in bytes of UTF-8.
#define TILE_TRACE_NAME_BYTES 32

/// Appends `trace.mark`, `trace.begin` or `trace.end`. `payload` is a scalar of i32 or f32, or NULL; an i32 is read as
/// unsigned if `is_unsigned` is not zero.
TileOp *tile_trace_build_event(TileBuilder *builder, TileTraceEventKind kind, const char *name, TileValue *payload,
                               int is_unsigned);

/// Whether kernels that are compiled for tracing from now on record payloads. At first they do.
void tile_trace_set_payloads(TileContext *context, int records);
int tile_trace_payloads(const TileContext *context);

// ---- Sessions ----

/// It belongs to its context.
typedef struct TileTraceSession TileTraceSession;

typedef enum TileTraceChoice {
  TILE_TRACE_DEFAULT = 0,
  TILE_TRACE_YES = 1,
  TILE_TRACE_NO = 2,
} TileTraceChoice;

typedef struct TileTraceOptions {
  size_t struct_size;        ///< sizeof(TileTraceOptions)
  uint64_t buffer_bytes;     ///< On the device, for one launch: 64 MiB. An event takes 16.
  TileTraceChoice automatic; ///< Ranges for loops, waits and epilogues: in kernels that have no events of their own.
  TileTraceChoice payloads;  ///< As the context is set.
  int keep_hook;             ///< If not zero, entering fails where it would displace a hook of yours on PTX.
  int reserved;              ///< Zero.
} TileTraceOptions;

TILE_CHECKED TileStatus tile_trace_session_create(TileContext *context, const TileTraceOptions *options,
                                                  TileTraceSession **session);

/// Exits the session if it is active, and frees it before its context does. NULL is allowed.
void tile_trace_session_destroy(TileTraceSession *session);

/// Starts tracing, turns the context's caching off and takes its hook on PTX. Sessions nest: the innermost sets the
/// options, and all that are active receive the events. Entering an active session fails, and changes nothing.
TILE_CHECKED TileStatus tile_trace_session_enter(TileTraceSession *session);

/// Puts back the settings that entering found. It fails, and changes nothing, unless the session is the innermost.
TILE_CHECKED TileStatus tile_trace_session_exit(TileTraceSession *session);

int tile_trace_is_active(const TileContext *context);

// ---- What was recorded ----

typedef enum TileTracePayload {
  TILE_TRACE_PAYLOAD_NONE = 0,
  TILE_TRACE_PAYLOAD_I32 = 1,
  TILE_TRACE_PAYLOAD_U32 = 2,
  TILE_TRACE_PAYLOAD_F32 = 3,
} TileTracePayload;

/// The warps that an event speaks for. The first of them records it.
typedef enum TileTraceRole {
  TILE_TRACE_ROLE_ALL = 0,
  TILE_TRACE_ROLE_CONSUMERS = 1,
  TILE_TRACE_ROLE_PRODUCER = 2,
} TileTraceRole;

typedef enum TileTraceUnit {
  TILE_TRACE_NANOSECONDS = 0,
  TILE_TRACE_INSTRUCTIONS = 1, ///< That the simulator has run, counting all warps.
  TILE_TRACE_OPS = 2,          ///< That the interpreter has run.
} TileTraceUnit;

/// Its layout is fixed.
typedef struct TileTraceEvent {
  const char *name;
  double time;     ///< Since the session's first event.
  double duration; ///< Of the range that it begins, or -1 if its end was dropped; otherwise 0.
  uint32_t number; ///< Of its op in the module, from 1.
  TileTraceEventKind kind;
  TileTracePayload payload_type;
  uint32_t payload; ///< Its bits.
  uint32_t block[3];
  uint16_t multiprocessor;
  uint8_t warp, cluster_rank;
  TileTraceRole role;
  uint32_t track; ///< The same for the events of one role of one CTA, which are adjacent and in order.
} TileTraceEvent;

/// Later versions may add fields.
typedef struct TileTraceLaunch {
  const char *module, *kernel;
  const TileTraceEvent *events;
  size_t event_count;
  uint64_t dropped;       ///< Events that found the buffer full.
  double start, duration; ///< From the first time that a block recorded to the last.
  TileTraceUnit unit;
} TileTraceLaunch;

size_t tile_trace_launch_count(const TileTraceSession *session);

/// Lends a launch, counted from 0, until the session is destroyed, or gives NULL.
const TileTraceLaunch *tile_trace_launch(const TileTraceSession *session, size_t index);

/// Lends the launches so far as Chrome trace JSON, which Perfetto opens, until the session is destroyed. The text is
/// terminated, and `size` may be NULL.
TILE_CHECKED TileStatus tile_trace_json(TileTraceSession *session, const char **text, size_t *size);

/// Likewise lends a table with the count, and the total, median and worst time, of each range.
TILE_CHECKED TileStatus tile_trace_summary(TileTraceSession *session, const char **text);

#ifdef __cplusplus
}
#endif
#endif
