// Debug information, of which we keep one source position for each op, and the calls that led there.
//
// The section lists where each function's indices begin, then the indices (a function's own, then one for each op in
// the order that they begin), then the table of entries, which counts from 1.
#include "Bytecode/Reader.h"

#include "IR/Origin.h"
#include "IR/Verifier.h"

#include <inttypes.h>

static void check_subprogram_flags(Reader *reader) {
  enum { FIELDS_BEFORE_FLAGS = 6 };
  if (reader->in.at == reader->in.end || tile_read_varint(reader) != DEBUG_SUBPROGRAM)
    return;
  for (int i = 0; i < FIELDS_BEFORE_FLAGS; i++)
    tile_read_varint(reader);
  uint64_t unknown = tile_read_varint(reader) & ~(uint64_t)SUBPROGRAM_IS_DECLARATION;
  if (unknown)
    tile_reader_fail(reader, "a subprogram has the unknown flags 0x%" PRIx64, unknown);
}

void tile_read_debug_section(Reader *reader) {
  const uint8_t *base = reader->in.at;
  size_t functions = tile_read_count(reader, 4);
  tile_read_padding(reader, base, 4);
  reader->function_offsets = tile_read_span(reader, 4 * functions, reader->in.what);
  size_t indices = tile_read_count(reader, 8);
  tile_read_padding(reader, base, 8);
  reader->debug_indices = tile_read_span(reader, 8 * indices, reader->in.what);
  reader->debug_entries = tile_read_table(reader, base, 4, "a debug entry");
  for (size_t i = 0; i < reader->debug_entries.count && reader->version >= 5 && !reader->failed; i++) {
    reader->in = reader->debug_entries.entries[i];
    check_subprogram_flags(reader);
  }
}

void tile_read_function_locations(Reader *reader) {
  uint64_t function = tile_read_varint(reader);
  reader->op_locations = (Cursor){0};
  if (!function || !reader->function_offsets.at)
    return;
  Cursor resume = reader->in;
  reader->in = reader->function_offsets;
  tile_read_span(reader, 4 * ((function - 1) & UINT32_MAX), NULL);
  uint64_t first = tile_read_fixed(reader, 4);
  reader->in = reader->debug_indices;
  tile_read_span(reader, 8 * first, NULL);
  reader->op_locations = reader->in;
  reader->in = resume;
}

static Location read_position(Reader *reader) {
  tile_read_varint(reader); // the scope
  const char *name = tile_read_string(reader).string;
  SourceFile *file = tile_map_get(&reader->source_files, name);
  if (!file) {
    file = NEW(reader->module->arena, SourceFile);
    file->name = name;
    tile_map_put(reader->scratch, &reader->source_files, name, file);
  }
  uint32_t line = (uint32_t)tile_read_varint(reader);
  return (Location){file, line, (uint32_t)tile_read_varint(reader)};
}

static const CallSite *site_of(Reader *reader, uint64_t entry);

static CallSite decode_site(Reader *reader) {
  uint64_t tag = tile_read_varint(reader);
  if (tag == DEBUG_LOCATION)
    return (CallSite){read_position(reader)};
  if (tag != DEBUG_CALL_SITE)
    return (CallSite){0};
  const CallSite *callee = site_of(reader, tile_read_varint(reader));
  const CallSite *caller = site_of(reader, tile_read_varint(reader));
  if (!tile_shows_callee(callee->location, caller->location))
    return *caller;
  return (CallSite){callee->location, callee->outer || !caller->location.file ? callee->outer : caller};
}

static const CallSite *site_of(Reader *reader, uint64_t entry) {
  static const CallSite unknown = {0};
  Table *entries = &reader->debug_entries;
  if (!entry || !tile_reader_check_index(reader, entries, entry - 1, "debug entry"))
    return &unknown;
  if (!entries->decoded[entry - 1] && tile_reader_descend(reader)) {
    Cursor resume = reader->in;
    reader->in = entries->entries[entry - 1];
    CallSite site = decode_site(reader);
    entries->decoded[entry - 1] = tile_duplicate(reader->module->arena, &site, sizeof site);
    reader->in = resume;
    reader->depth--;
  }
  return reader->failed ? &unknown : entries->decoded[entry - 1];
}

Op *tile_reader_new_op(Reader *reader, OpKind kind) {
  Op *op = tile_op_create(reader->module, kind, reader->module->location);
  if (++reader->op_count > MAX_OPS || reader->module->value_count > MAX_VALUES)
    tile_reader_fail(reader, "the module is above the limit of %d ops or %d values", MAX_OPS, MAX_VALUES);
  if (reader->op_locations.at == reader->op_locations.end)
    return op;
  Cursor resume = reader->in;
  reader->in = reader->op_locations;
  const CallSite *site = site_of(reader, tile_read_fixed(reader, 8));
  op->origin = site->location;
  op->calls = site->outer;
  reader->op_locations = reader->in;
  reader->in = resume;
  if (op->origin.file)
    op->location = op->origin;
  return op;
}
