#include "IR/Trace.h"

#include "IR/VerifierOps.h"
#include "Support/Utf8.h"

#include <string.h>

// A stack, of which inner regions share the bottom.
typedef struct OpenRange {
  Op *begin;
  const struct OpenRange *outer;
} OpenRange;

static bool leaves(const Op *terminator, const Block *block) {
  if (terminator->parent == block || terminator->kind == OP_RETURN)
    return true;
  const Op *op = tile_op_parent(terminator);
  while (terminator->kind != OP_YIELD && op->kind == OP_IF && op->parent != block)
    op = tile_op_parent(op);
  return terminator->kind != OP_YIELD && op->kind == OP_IF;
}

static TileStatus check_end(const Op *end, const OpenRange *open) {
  const char *name = tile_op_string(end, ATTR_TEXT);
  if (!open)
    return tile_op_error(end, "'trace.end' ends \"%s\", but no range is open", name);
  const char *innermost = tile_op_string(open->begin, ATTR_TEXT);
  bool is_named = strcmp(name, innermost) == 0;
  if (is_named && leaves(end->parent->last, open->begin->parent))
    return TILE_OK;
  TileStatus status =
      is_named ? tile_op_error(end, "'trace.end' ends \"%s\" in an inner region, from which control comes back", name)
               : tile_op_error(end, "'trace.end' ends \"%s\", but the innermost open range is \"%s\"", name, innermost);
  tile_report(end->module->context, TILE_SEVERITY_NOTE, open->begin->location, "that range begins here");
  return status;
}

static TileStatus match_block(Arena *arena, const Block *block, const OpenRange *open, RangeEnds *ends) {
  FOR_EACH_OP (op, block) {
    for (size_t i = 0; i < op->regions.count; i++)
      TILE_TRY(match_block(arena, tile_region(op, i), open, ends));
    if (op->kind == OP_TRACE_BEGIN)
      open = tile_duplicate(arena, &(OpenRange){op, open}, sizeof *open);
    if (op->kind == OP_TRACE_END)
      TILE_TRY(check_end(op, open));
    if (op->kind == OP_TRACE_END && open) {
      VECTOR_PUSH(arena, ends, (RangeEnd){open->begin, op});
      open = open->outer;
    }
  }
  for (; open && leaves(block->last, open->begin->parent); open = open->outer)
    VECTOR_PUSH(arena, ends, (RangeEnd){open->begin, block->last});
  return TILE_OK;
}

TileStatus tile_match_ranges(Arena *arena, const Op *entry, RangeEnds *ends) {
  *ends = (RangeEnds){0};
  return match_block(arena, tile_region(entry, 0), NULL, ends);
}

TileStatus tile_check_event_name(TileContext *context, Location location, Bytes name) {
  if (!name.size || name.size > MAX_EVENT_NAME_BYTES)
    return tile_error(context, location, "expected an event's name to have 1 to %d bytes, found %zu",
                      MAX_EVENT_NAME_BYTES, name.size);
  if (tile_utf8_valid_size(name) < name.size || memchr(name.data, '\0', name.size))
    return tile_error(context, location, "expected an event's name to be UTF-8 without a null character");
  return TILE_OK;
}

TileStatus tile_rule_event(Verifier *verifier, const Op *op) {
  const Attr *name = tile_op_attr(op, ATTR_TEXT);
  TILE_TRY(tile_check_event_name(op->module->context, op->location, (Bytes){name->string, name->count}));
  const Type *payload = tile_operand(op, 0) ? operand_type(op, 0) : NULL;
  REQUIRE(verifier, op,
          !payload || (!payload->rank && (payload->element->kind == TYPE_I32 || payload->element->kind == TYPE_F32)),
          "expects its payload to be tile<i32> or tile<f32>, found %s", spelled(verifier, payload));
  REQUIRE(verifier, op, !tile_op_integer(op, ATTR_IS_UNSIGNED) || (payload && payload->element->kind == TYPE_I32),
          "can be unsigned only with a payload of i32");
  return TILE_OK;
}
