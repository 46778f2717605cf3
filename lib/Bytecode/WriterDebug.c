// Debug information, laid out as ReaderDebug.c describes. Each origin becomes a location in its function's scope.
#include "Bytecode/Writer.h"

#include <string.h>

static Text begin_entry(Writer *writer, DebugTag tag) {
  Text entry = {writer->scratch};
  tile_write_varint(&entry, tag);
  return entry;
}

static size_t end_entry(Writer *writer, const Text *entry) {
  return tile_table_intern(writer, &writer->debug_entries, entry) + 1;
}

static void write_name(Writer *writer, Text *out, const char *name) {
  tile_write_string(writer, out, name, strlen(name));
}

static size_t intern_subprogram(Writer *writer, const char *name, Location origin) {
  Text entry = begin_entry(writer, DEBUG_FILE);
  write_name(writer, &entry, origin.file->name);
  write_name(writer, &entry, ""); // the directory
  size_t file = end_entry(writer, &entry);

  entry = begin_entry(writer, DEBUG_COMPILE_UNIT);
  tile_write_varint(&entry, file);
  size_t unit = end_entry(writer, &entry);

  entry = begin_entry(writer, DEBUG_SUBPROGRAM);
  tile_write_varint(&entry, file);
  tile_write_varint(&entry, origin.line);
  write_name(writer, &entry, name);
  write_name(writer, &entry, name); // for the linker
  tile_write_varint(&entry, unit);
  tile_write_varint(&entry, origin.line); // where its scope opens
  if (writer->version >= 5)
    tile_write_varint(&entry, 0); // flags
  return end_entry(writer, &entry);
}

void tile_write_op_location(Writer *writer, Location origin) {
  size_t index = 0;
  if (origin.file) {
    Text entry = begin_entry(writer, DEBUG_LOCATION);
    tile_write_varint(&entry, writer->debug_scope);
    write_name(writer, &entry, origin.file->name);
    tile_write_varint(&entry, origin.line);
    tile_write_varint(&entry, origin.column);
    index = end_entry(writer, &entry);
  }
  VECTOR_PUSH(writer->scratch, &writer->debug_indices, index);
}

// A function must have a location if any of its ops has one.
size_t tile_write_function_location(Writer *writer, const Op *entry) {
  Location origin = NO_LOCATION;
  for (const Op *op = entry; op && !origin.file; op = tile_op_walk(op, entry))
    origin = op->origin;
  writer->debug_scope = origin.file ? intern_subprogram(writer, tile_op_string(entry, ATTR_NAME), origin) : 0;
  VECTOR_PUSH(writer->scratch, &writer->function_offsets, writer->debug_indices.count);
  tile_write_op_location(writer, origin);
  return writer->function_offsets.count;
}

static void write_array(Text *out, const size_t *items, size_t count, int bytes_each) {
  tile_write_varint(out, count);
  tile_write_padding(out, (size_t)bytes_each);
  for (size_t i = 0; i < count; i++)
    tile_write_fixed(out, items[i], bytes_each);
}

void tile_write_debug_section(Writer *writer, Text *out) {
  if (!writer->debug_entries.offsets.count) { // NVIDIA's reader refuses an empty table
    Text entry = begin_entry(writer, DEBUG_UNKNOWN);
    end_entry(writer, &entry);
  }
  write_array(out, writer->function_offsets.items, writer->function_offsets.count, 4);
  write_array(out, writer->debug_indices.items, writer->debug_indices.count, 8);
  tile_write_table(out, &writer->debug_entries, 4);
}
