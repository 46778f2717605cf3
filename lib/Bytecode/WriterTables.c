// Numbers, tables, and what goes in them: strings, types and constants.
#include "Bytecode/Writer.h"

#include "Bytecode/Bytecode.h"

void tile_write_fixed(Text *out, uint64_t value, int bytes) {
  for (int i = 0; i < bytes; i++)
    tile_text_append(out, &(uint8_t){value >> 8 * i}, 1);
}

void tile_write_varint(Text *out, uint64_t value) {
  for (; value >= 0x80; value >>= 7)
    tile_write_fixed(out, value | 0x80, 1);
  tile_write_fixed(out, value, 1);
}

void tile_write_signed(Text *out, int64_t value) {
  tile_write_varint(out, (uint64_t)value << 1 ^ -(uint64_t)(value < 0));
}

void tile_write_integers(Text *out, const int64_t *values, size_t count, int bytes_each) {
  tile_write_varint(out, count);
  for (size_t i = 0; i < count; i++)
    tile_write_fixed(out, (uint64_t)values[i], bytes_each);
}

void tile_write_padding(Text *out, size_t alignment) {
  while (out->size % alignment)
    tile_write_fixed(out, PADDING_BYTE, 1);
}

void tile_write_table(Text *out, const TableBuilder *table, int offset_bytes) {
  tile_write_varint(out, table->offsets.count);
  tile_write_padding(out, (size_t)offset_bytes);
  for (size_t i = 0; i < table->offsets.count; i++)
    tile_write_fixed(out, table->offsets.items[i], offset_bytes);
  tile_text_append(out, table->data.data, table->data.size);
}

static size_t intern_bytes(Writer *writer, TableBuilder *table, const char *bytes, size_t size) {
  const size_t *index = tile_map_get_bytes(&table->indices, bytes, size);
  if (index)
    return *index;
  index = tile_duplicate(writer->scratch, &table->offsets.count, sizeof *index);
  tile_map_put_bytes(writer->scratch, &table->indices, bytes, size, index);
  VECTOR_PUSH(writer->scratch, &table->offsets, table->data.size);
  table->data.arena = writer->scratch;
  tile_text_append(&table->data, bytes, size);
  return *index;
}

size_t tile_table_intern(Writer *writer, TableBuilder *table, const Text *entry) {
  return intern_bytes(writer, table, entry->data, entry->size);
}

void tile_writer_require(Writer *writer, int since, const char *what) {
  if (writer->failed || (since > 0 && since <= writer->version))
    return;
  writer->failed = true;
  TileContext *context = tile_arena_context(writer->scratch);
  if (since > 0)
    tile_report(context, TILE_SEVERITY_ERROR, writer->op->location, "%s needs bytecode %d.%d, and this is %d.%d", what,
                BYTECODE_MAJOR, since, BYTECODE_MAJOR, writer->version);
  else
    tile_report(context, TILE_SEVERITY_ERROR, writer->op->location, "bytecode cannot hold %s", what);
}

void tile_write_string(Writer *writer, Text *out, const char *text, size_t size) {
  tile_write_varint(out, intern_bytes(writer, &writer->strings, text, size));
}

static void encode_pointer_or_tensor(Writer *writer, Text *out, const Type *type) {
  if (type->pointer_attribute)
    tile_writer_require(writer, type->pointer_attribute == POINTER_NONE ? 4 : 5,
                        tile_format(writer->scratch, "the pointer attribute '%s'",
                                    tile_pointer_attribute_name(type->pointer_attribute)));
  if (writer->version >= 4)
    tile_write_varint(out, type->pointer_attribute != 0);
  tile_write_type(writer, out, type->element);
  if (type->kind == TYPE_TENSOR_VIEW) {
    tile_write_integers(out, type->shape, (size_t)type->rank, 8);
    tile_write_integers(out, type->strides, (size_t)type->rank, 8);
  }
  if (type->pointer_attribute)
    tile_write_varint(out, type->pointer_attribute - POINTER_NONE);
}

static void encode_tiled_view(Writer *writer, Text *out, const Type *view) {
  bool is_padded = view->padding != PADDING_NONE;
  if (writer->version >= 3)
    tile_write_varint(out, is_padded);
  tile_write_integers(out, view->shape, (size_t)view->rank, 4);
  if (view->kind == TYPE_STRIDED_VIEW)
    tile_write_integers(out, view->strides, (size_t)view->rank, 4);
  tile_write_type(writer, out, view->tensor);
  bool gathers = view->kind == TYPE_GATHER_SCATTER_VIEW;
  tile_write_varint(out, (uint64_t)(gathers ? view->sparse_dim : view->rank));
  for (int dim = 0; dim < view->rank && !gathers; dim++)
    tile_write_fixed(out, (uint64_t)view->dim_map[dim], 4);
  if (writer->version < 3)
    tile_write_varint(out, is_padded);
  if (is_padded)
    tile_write_fixed(out, view->padding - PADDING_ZERO, 1);
}

static size_t intern_type(Writer *writer, const Type *type) {
  Text entry = {writer->scratch};
  TypeEncoding encoding = tile_type_encoding(type->kind);
  tile_writer_require(writer, encoding.since,
                      tile_format(writer->scratch, "the type %s", tile_type_kind_name(type->kind)));
  tile_write_varint(&entry, encoding.code);
  if (type->kind == TYPE_POINTER || type->kind == TYPE_TENSOR_VIEW) {
    encode_pointer_or_tensor(writer, &entry, type);
  } else if (type->kind == TYPE_TILE) {
    tile_write_type(writer, &entry, type->element);
    tile_write_integers(&entry, type->shape, (size_t)type->rank, 8);
  } else if (tile_type_is_tiled_view(type)) {
    encode_tiled_view(writer, &entry, type);
  }
  return tile_table_intern(writer, &writer->types, &entry);
}

void tile_write_type(Writer *writer, Text *out, const Type *type) {
  const size_t *index = tile_map_get(&writer->type_indices, type);
  if (!index) {
    index = tile_duplicate(writer->scratch, &(size_t){intern_type(writer, type)}, sizeof *index);
    tile_map_put(writer->scratch, &writer->type_indices, type, index);
  }
  tile_write_varint(out, *index);
}

void tile_write_function_type(Writer *writer, Text *out, Values parameters) {
  Text entry = {writer->scratch};
  tile_write_varint(&entry, FUNCTION_TYPE_CODE);
  tile_write_varint(&entry, parameters.count);
  for (size_t i = 0; i < parameters.count; i++)
    tile_write_type(writer, &entry, parameters.items[i]->type);
  tile_write_varint(&entry, 0);
  tile_write_varint(out, tile_table_intern(writer, &writer->types, &entry));
}

void tile_write_dense(Writer *writer, Text *out, const Attr *dense) {
  Text bytes = {writer->scratch};
  tile_dense_encode(dense, &bytes);
  Text entry = {writer->scratch};
  tile_write_varint(&entry, bytes.size);
  tile_text_append(&entry, bytes.data, bytes.size);
  tile_write_varint(out, tile_table_intern(writer, &writer->constants, &entry));
}
