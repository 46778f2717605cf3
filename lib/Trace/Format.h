// What a traced kernel writes.
//
// The first warp of each role records for it. It claims a chunk of the buffer with one atomic addition, and then
// writes events with plain stores until it needs another:
//
//   header | anchor | event | event | ... | anchor, unless the events fill it | unused
//
// Events are stamped with the multiprocessor's cycle counter, which is quick to read and fine-grained, but its own. An
// anchor pairs that counter with the global timer, so that the decoder can put all multiprocessors on one time line.
#pragma once

#include <stdint.h>

// The module's global variable that holds a TraceControl. While it is zero, every event is dropped.
#define TRACE_CONTROL_NAME "__tile_trace"

typedef struct {
  uint64_t buffer;   // its address
  uint64_t capacity; // in records
  uint64_t claimed;  // records; it goes past the capacity when claims fail
  uint64_t dropped;  // events
} TraceControl;

typedef struct {
  uint32_t size; // of the chunk, in records, this one included
  uint32_t x;
  uint16_t y, z;
  uint16_t multiprocessor;
  uint8_t warp;
  uint8_t role_and_rank; // a TileTraceRole, below the rank in the cluster
} TraceHeader;

// An anchor has the global timer's high half in `event`, with TRACE_ANCHOR set, and its low half in `payload`.
typedef struct {
  uint32_t event, payload;
  uint64_t clock;
} TraceRecord;

#define TRACE_ANCHOR 0x80000000U

enum {
  TRACE_VERSION = 1,
  TRACE_RECORD_BYTES = 16,
  TRACE_OPENING_RECORDS = 2, // a chunk that has no room for more is not begun
  TRACE_ROLE_BITS = 2,
};

_Static_assert(sizeof(TraceHeader) == TRACE_RECORD_BYTES && sizeof(TraceRecord) == TRACE_RECORD_BYTES,
               "a record is one vector store");
