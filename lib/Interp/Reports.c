// Faults, warnings and notes. Each thread collects its own, and the launch delivers them at its end.
#include "Interp/Machine.h"

#include <inttypes.h>
#include <stdlib.h>

// Bytecode has no lines of its own, so there the user's source is the better place.
Location tile_interp_place_of(const Op *op) {
  return op->location.line || !op->origin.file ? op->location : op->origin;
}

static void keep(Machine *machine, TileSeverity severity, const Op *op, const char *text) {
  VECTOR_PUSH(machine->arena, machine->reports, (Report){machine->block_number, severity, op, text});
}

static void close_with_place(Text *text, const Machine *machine, const Type *tile, int64_t element) {
  tile_text_put(text, " (");
  int64_t inner = tile ? tile_type_count(tile) : 1;
  for (int dim = 0; tile && dim < tile->rank; dim++) {
    inner /= tile->shape[dim];
    tile_text_printf(text, "%s%" PRId64 "%s", dim ? ", " : "element [", element / inner % tile->shape[dim],
                     dim == tile->rank - 1 ? "] of " : "");
  }
  tile_text_printf(text, "block [%u, %u, %u])", machine->block[0], machine->block[1], machine->block[2]);
}

void tile_interp_report(Machine *machine, const Op *op, const Type *tile, int64_t element, const char *format, ...) {
  Text text = {machine->arena};
  tile_text_printf(&text, "%s: ", tile_op_name(op));
  va_list arguments;
  va_start(arguments, format);
  tile_text_vprintf(&text, format, arguments);
  va_end(arguments);
  close_with_place(&text, machine, tile, element);
  keep(machine, TILE_SEVERITY_ERROR, op, text.data);
}

void tile_interp_note(Machine *machine, const Op *op, const char *format, ...) {
  Text text = {machine->arena};
  va_list arguments;
  va_start(arguments, format);
  tile_text_vprintf(&text, format, arguments);
  va_end(arguments);
  keep(machine, TILE_SEVERITY_NOTE, op, text.data);
}

void tile_interp_warn_undefined(Machine *machine, const Op *op, const char *reason) {
  if (tile_map_get(&machine->warned, op))
    return;
  tile_map_put(machine->arena, &machine->warned, op, op);
  Text text = {machine->arena};
  tile_text_printf(&text, "%s: the result is undefined: %s", tile_op_name(op), reason);
  close_with_place(&text, machine, NULL, 0);
  keep(machine, TILE_SEVERITY_WARNING, op, text.data);
}

// The reports of one block keep their order.
static int compare_reports(const void *left, const void *right) {
  const Report *a = *(const Report *const *)left;
  const Report *b = *(const Report *const *)right;
  if (a->block_number != b->block_number)
    return a->block_number < b->block_number ? -1 : 1;
  return (a > b) - (a < b);
}

void tile_interp_deliver(Arena *arena, Reports reports, uint64_t last_block) {
  if (!reports.count) // a launch that has gone well must not now fail for lack of memory
    return;
  TileContext *context = tile_arena_context(arena);
  const Report **sorted = NEW_ARRAY(arena, const Report *, reports.count);
  for (size_t i = 0; i < reports.count; i++)
    sorted[i] = &reports.items[i];
  qsort((void *)sorted, reports.count, sizeof *sorted, compare_reports);
  Map warned = {0};
  for (size_t i = 0; i < reports.count && sorted[i]->block_number <= last_block; i++) {
    const Op *op = sorted[i]->op;
    if (sorted[i]->severity == TILE_SEVERITY_WARNING) {
      if (tile_map_get(&warned, op))
        continue;
      tile_map_put(arena, &warned, op, op);
    }
    tile_report(context, sorted[i]->severity, tile_interp_place_of(op), "%s", sorted[i]->text);
    for (const CallSite *call = op->calls; call; call = call->outer)
      tile_report(context, TILE_SEVERITY_NOTE, call->location, "called from here");
  }
}
