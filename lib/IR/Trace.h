// Trace events, and how their ranges nest.
//
// `trace.end` ends the innermost open range, which must have its name. A range also ends where control leaves the
// region that began it. So it may be ended from an inner region only on the way out:
//
//   trace.begin "step"
//   if %done { trace.end "step"  break }
//   trace.end "step"
#pragma once

#include "IR/IR.h"

enum { MAX_EVENT_NAME_BYTES = 32 };

static inline bool tile_is_event(const Op *op) {
  return op->kind >= OP_TRACE_MARK && op->kind <= OP_TRACE_END;
}

typedef struct {
  Op *begin;
  Op *end; // a `trace.end`, or a terminator that leaves the range
} RangeEnd;

typedef VECTOR(RangeEnd) RangeEnds;

// Every way in which a range of the entry ends, in the order of the program.
TILE_CHECKED TileStatus tile_match_ranges(Arena *arena, const Op *entry, RangeEnds *ends);

// Fails unless an event can have that name. `context` and `location` are for the error.
TILE_CHECKED TileStatus tile_check_event_name(TileContext *context, Location location, Bytes name);
