#include "Runtime/InterpRecorder.h"

static void *claim_record(const InterpRecorder *recorder) {
  TraceControl *control = recorder->control;
  return tile_memory_find(recorder->memory, control->buffer + control->claimed++ * TRACE_RECORD_BYTES,
                          TRACE_RECORD_BYTES);
}

static void open_chunk(InterpRecorder *recorder, const InterpEvent *event) {
  const uint32_t *block = event->block;
  recorder->chunk = claim_record(recorder);
  *recorder->chunk = (TraceHeader){TRACE_OPENING_RECORDS, block[0], (uint16_t)block[1], (uint16_t)block[2]};
  *(TraceRecord *)claim_record(recorder) =
      (TraceRecord){TRACE_ANCHOR | (uint32_t)(event->ops_run >> 32), (uint32_t)event->ops_run, event->ops_run};
}

void tile_record_interpreted(const InterpEvent *event, void *data) {
  InterpRecorder *recorder = data;
  TraceControl *control = recorder->control;
  const TraceHeader *chunk = recorder->chunk;
  const uint32_t *block = event->block;
  bool is_open = chunk && chunk->x == block[0] && chunk->y == block[1] && chunk->z == block[2];
  if (control->claimed + (is_open ? 0 : TRACE_OPENING_RECORDS) >= control->capacity) {
    control->dropped++;
    return;
  }
  if (!is_open)
    open_chunk(recorder, event);
  *(TraceRecord *)claim_record(recorder) =
      (TraceRecord){(uint32_t)tile_op_integer(event->op, ATTR_EVENT), event->payload, event->ops_run};
  recorder->chunk->size++;
}
