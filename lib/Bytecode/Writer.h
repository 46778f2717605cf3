// The parts of the bytecode writer. As in the reader, the first fault is reported and sticks.
#pragma once

#include "Bytecode/Format.h"

// Entries are interned by their bytes.
typedef struct {
  Text data;
  VECTOR(size_t) offsets;
  Map indices;
} TableBuilder;

typedef struct {
  Arena *scratch;
  int version;
  bool failed;
  const Op *op; // that is being written
  TableBuilder strings, types, constants, debug_entries;
  Map type_indices;
  VECTOR(size_t) function_offsets; // into the next
  VECTOR(size_t) debug_indices;
  size_t debug_scope; // of the current function; 0 if it has no locations
  size_t *numbers;    // by value id
  size_t next_number;
} Writer;

// WriterTables.c
void tile_write_fixed(Text *out, uint64_t value, int bytes);
void tile_write_varint(Text *out, uint64_t value);
void tile_write_signed(Text *out, int64_t value);
void tile_write_integers(Text *out, const int64_t *values, size_t count, int bytes_each);
void tile_write_padding(Text *out, size_t alignment);
void tile_write_table(Text *out, const TableBuilder *table, int offset_bytes);
size_t tile_table_intern(Writer *writer, TableBuilder *table, const Text *entry);
// Fails at the current op unless the version is at least `since`, which is 0 for what no version holds.
void tile_writer_require(Writer *writer, int since, const char *what);

// Each of these writes an index into a table.
void tile_write_string(Writer *writer, Text *out, const char *text, size_t size);
void tile_write_type(Writer *writer, Text *out, const Type *type);
void tile_write_function_type(Writer *writer, Text *out, Values parameters);
void tile_write_dense(Writer *writer, Text *out, const Attr *dense);

// WriterAttributes.c
void tile_write_hints(Writer *writer, Text *out, const Attr *hints);
void tile_write_attribute(Writer *writer, Text *out, const Op *op, const AttrSlot *slot);

// WriterDebug.c
size_t tile_write_function_location(Writer *writer, const Op *entry); // returns the function's debug index
void tile_write_op_location(Writer *writer, Location origin);
void tile_write_debug_section(Writer *writer, Text *out);
