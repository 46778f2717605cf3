// Writes the interpreter's trace events as a kernel would, with its count of ops for both clocks. Blocks run one at a
// time, so a block's chunk grows until it ends or waits.
#pragma once

#include "Interp/Interp.h"
#include "Trace/Format.h"

// Start one with the first two members.
typedef struct {
  const Memory *memory;
  TraceControl *control;
  TraceHeader *chunk; // the latest
} InterpRecorder;

// For InterpLaunch, with the recorder as its data.
void tile_record_interpreted(const InterpEvent *event, void *data);
