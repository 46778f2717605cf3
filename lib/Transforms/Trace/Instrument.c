// Readies trace events to be recorded. It runs last, when the waits exist that automatic ranges are to show. Every way
// out of a range then gets its own `trace.end`, and events are numbered from 1 through the whole module.
#include "Analysis/ControlFlow.h"
#include "IR/Trace.h"
#include "Support/Utf8.h"
#include "Transforms/Pass.h"
#include "tile/Trace.h"

#include <string.h>

_Static_assert(MAX_EVENT_NAME_BYTES == TILE_TRACE_NAME_BYTES, "the public header states the verifier's limit");

// ---- Automatic ranges

// Such as "loop kernels.py:45". The file's name gives way if that is too long.
static const char *name_after(Arena *arena, const char *what, const Op *op) {
  Location place = tile_op_source(op);
  if (!place.file || !place.line)
    return what;
  const char *slash = strrchr(place.file->name, '/');
  const char *file = slash ? slash + 1 : place.file->name;
  const char *line = tile_format(arena, ":%u", place.line);
  size_t room = TILE_TRACE_NAME_BYTES - strlen(what) - strlen(" ") - strlen(line);
  size_t size = tile_utf8_valid_size((Bytes){file, strnlen(file, room)});
  return tile_format(arena, "%s %.*s%s", what, (int)size, file, line);
}

static Op *build_event(Builder builder, OpKind kind, const char *name) {
  Op *event = tile_build(&builder, kind, NO_TYPES, VALUES(NULL));
  tile_op_set_string(event, ATTR_TEXT, name, strlen(name));
  return event;
}

static void surround(Arena *arena, Op *first, Op *last, const char *what) {
  const char *name = name_after(arena, what, first);
  build_event(tile_builder_before(first), OP_TRACE_BEGIN, name);
  build_event(tile_builder_after(last), OP_TRACE_END, name);
}

// Only accesses have a memory order, before and after they are raised.
static const Op *find_write(const Op *root) {
  for (const Op *op = root; op; op = tile_op_walk(op, root))
    if (tile_op_has_trait(op, TRAIT_WRITES) && (op->kind == OP_STORE || tile_op_attr(op, ATTR_ORDER)))
      return op;
  return NULL;
}

// What follows a region's last loop, if it writes. It starts past the ends of ranges that began before it.
static void add_epilogue(Arena *arena, Block *block) {
  Op *loop = block->last;
  while (loop && !tile_is_loop(loop) && !tile_contains_loop(loop))
    loop = loop->previous;
  Op *first = loop ? loop->next : NULL;
  const Op *write = NULL;
  size_t depth = 0;
  for (Op *op = first; op; op = op->next) {
    if (op->kind == OP_TRACE_END && !depth) {
      first = op->next;
      write = NULL;
    } else {
      depth += (size_t)(op->kind == OP_TRACE_BEGIN) - (op->kind == OP_TRACE_END);
    }
    write = write ? write : find_write(op);
  }
  if (write)
    build_event(tile_builder_before(first), OP_TRACE_BEGIN, name_after(arena, "epilogue", write));
}

static const char *const waits[OP_KIND_COUNT] = {
    [OP_CLAIM] = "await free stage",
    [OP_TAKE] = "await load",
    [OP_WAIT_COPIES] = "await load",
    [OP_WAIT] = "await product",
};

// Where MMAs stay in flight, a warp stalls as it issues the next and hardly at the wait. A range there would show
// nothing, and would cost as much as all the others.
static bool overlaps_mmas(const Block *block) {
  FOR_EACH_OP (op, block)
    if (op->kind == OP_WAIT && tile_op_integer(op, ATTR_PENDING))
      return true;
  return false;
}

static void add_ranges(Pass *pass, Block *block);

static void add_ranges_of_op(Pass *pass, Op *op) {
  for (size_t i = 0; i < op->regions.count && tile_op_has_trait(op, TRAIT_CONTROL); i++)
    add_ranges(pass, tile_region(op, i));
  if (waits[op->kind] || (tile_is_loop(op) && !tile_op_integer(op, ATTR_PERSISTENT)))
    surround(pass->arena, op, op, waits[op->kind] ? waits[op->kind] : "loop");
}

// The range that lasts as long as the region runs, or NULL.
static const char *title_of(const Block *block) {
  const Op *parent = block->parent;
  if (parent->kind == OP_WARP_ROLES)
    return block == tile_region(parent, 0) ? "consume" : "produce";
  if (parent->kind == OP_ENTRY)
    return tile_contains_kind(parent, OP_WARP_ROLES) ? NULL : "kernel";
  return tile_op_integer(parent, ATTR_PERSISTENT) == WALKS_BLOCKS ? "tile block" : NULL;
}

static void add_ranges(Pass *pass, Block *block) {
  add_epilogue(pass->arena, block);
  const char *title = title_of(block);
  bool skips_mmas = overlaps_mmas(block);
  FOR_EACH_OP (op, block)
    if (op->kind != OP_WAIT || !skips_mmas)
      add_ranges_of_op(pass, op);
  for (Op *op = block->first; op; op = op->next) {
    Op *first = op;
    while (op->kind == OP_DESCRIPTOR && op->next->kind == OP_DESCRIPTOR)
      op = op->next;
    if (op->kind == OP_DESCRIPTOR)
      surround(pass->arena, first, op, "descriptors");
  }
  if (title)
    build_event(tile_builder_before(block->first), OP_TRACE_BEGIN, name_after(pass->arena, title, pass->entry));
}

// ---- Numbers

static int64_t last_number_before(Pass *pass) {
  for (const Op *entry = pass->entry->previous; entry; entry = entry->previous) {
    Ops events = tile_collect_events(pass->arena, entry);
    if (events.count)
      return tile_op_integer(events.items[events.count - 1], ATTR_EVENT);
  }
  return 0;
}

static bool wants_automatic(const Pass *pass) {
  AutomaticRanges choice = pass->module->context->settings.automatic_ranges;
  bool by_default =
      choice == RANGES_UNLESS_EVENTS ? !tile_collect_events(pass->arena, pass->entry).count : choice == RANGES_ALWAYS;
  return tile_pass_option(pass, "automatic", by_default);
}

TileStatus tile_pass_instrument(Pass *pass) {
  if (wants_automatic(pass))
    add_ranges(pass, tile_region(pass->entry, 0));
  RangeEnds ends;
  TILE_TRY(tile_match_ranges(pass->arena, pass->entry, &ends));
  for (size_t i = 0; i < ends.count; i++) {
    RangeEnd *range = &ends.items[i];
    if (range->end->kind != OP_TRACE_END)
      range->end = build_event(tile_builder_before(range->end), OP_TRACE_END, tile_op_string(range->begin, ATTR_TEXT));
  }

  bool keeps_payloads = tile_pass_option(pass, "payloads", !pass->module->context->settings.drops_payloads);
  Ops events = tile_collect_events(pass->arena, pass->entry);
  int64_t number = last_number_before(pass);
  for (size_t i = 0; i < events.count; i++) {
    tile_op_set_integer(events.items[i], ATTR_EVENT, ++number);
    if (!keeps_payloads) {
      tile_op_set_operand(events.items[i], 0, NULL);
      tile_op_set_integer(events.items[i], ATTR_IS_UNSIGNED, false);
    }
  }
  for (size_t i = 0; i < ends.count; i++)
    tile_op_set_integer(ends.items[i].end, ATTR_BEGIN_EVENT, tile_op_integer(ends.items[i].begin, ATTR_EVENT));
  return TILE_OK;
}
