#include "Driver/Events.h"

static TileTracePayload payload_of(const Op *event) {
  const Value *payload = tile_operand(event, 0);
  if (!payload)
    return TILE_TRACE_PAYLOAD_NONE;
  if (payload->type->element->kind == TYPE_F32)
    return TILE_TRACE_PAYLOAD_F32;
  return tile_op_integer(event, ATTR_IS_UNSIGNED) ? TILE_TRACE_PAYLOAD_U32 : TILE_TRACE_PAYLOAD_I32;
}

const TraceTable *tile_tabulate_events(Arena *arena, const Module *module) {
  TraceTable *table = NEW(arena, TraceTable);
  table->module = tile_format(arena, "%s", module->name);
  FOR_EACH_OP (entry, &module->body) {
    FOR_EACH_NESTED_OP (op, entry) {
      if (tile_is_event(op))
        VECTOR_PUSH(arena, &table->events,
                    (TraceDescriptor){tile_format(arena, "%s", tile_op_string(op, ATTR_TEXT)),
                                      (TileTraceEventKind)(op->kind - OP_TRACE_MARK), payload_of(op),
                                      (uint32_t)tile_op_integer(op, ATTR_BEGIN_EVENT)});
    }
  }
  return table->events.count ? table : NULL;
}
