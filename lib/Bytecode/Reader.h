// The parts of the bytecode reader.
//
// The first fault is reported and sticks: from then on every read gives zero, or a harmless stand-in, so callers test
// `failed` only where they loop or would trust what they read. Every count is checked against the bytes that remain.
#pragma once

#include "Bytecode/Format.h"

typedef struct {
  const uint8_t *at, *end;
  const char *what; // for messages
} Cursor;

typedef struct {
  size_t count;
  Cursor *entries;
  const void **decoded; // NULL until an entry is first used
} Table;

typedef struct {
  Arena *scratch;
  Module *module;
  const uint8_t *start;
  int version;
  bool failed;
  int depth;
  Cursor in;
  Table strings, types, constants, debug_entries;
  Map dense_elements, source_files;
  Cursor function_offsets, debug_indices; // fixed-width arrays of the debug section
  Cursor op_locations;                    // what is left of the current function's debug indices
  OpKind kinds[128];                      // by opcode; OP_KIND_COUNT where there is none
  Values values;
  size_t op_count;
} Reader;

// ReaderBytes.c
PRINTF_LIKE(2) void tile_reader_fail(Reader *reader, const char *format, ...);
bool tile_reader_descend(Reader *reader); // on success, the caller later lowers `depth`
Cursor tile_read_span(Reader *reader, uint64_t size, const char *what);
uint64_t tile_read_fixed(Reader *reader, int bytes);
uint64_t tile_read_varint(Reader *reader);
int64_t tile_read_signed(Reader *reader);
size_t tile_read_count(Reader *reader, size_t least_item_bytes);
Attr tile_read_integers(Reader *reader, int bytes_each); // they live in the module
void tile_read_padding(Reader *reader, const uint8_t *base, uint64_t alignment);
Table tile_read_table(Reader *reader, const uint8_t *base, int offset_bytes, const char *what);
bool tile_reader_check_index(Reader *reader, const Table *table, uint64_t index, const char *what);

// ReaderTables.c. Each reads an index, and gives what it stands for.
Attr tile_read_string(Reader *reader);
const Type *tile_read_type(Reader *reader);
void tile_read_parameters(Reader *reader, Block *body);
Attr tile_read_dense(Reader *reader, const Type *type);

// ReaderAttributes.c
Attr tile_read_tagged(Reader *reader);
void tile_read_attribute(Reader *reader, Op *op, const AttrSlot *slot);

// ReaderDebug.c
void tile_read_debug_section(Reader *reader);
void tile_read_function_locations(Reader *reader);
Op *tile_reader_new_op(Reader *reader, OpKind kind); // at the next of the function's locations
