// Strings, types and constants. Each is decoded once, when first used.
#include "Bytecode/Reader.h"

#include "IR/Verifier.h"
#include "Support/Bits.h"

#include <inttypes.h>
#include <string.h>

Attr tile_read_string(Reader *reader) {
  uint64_t index = tile_read_varint(reader);
  Table *strings = &reader->strings;
  if (!tile_reader_check_index(reader, strings, index, "string"))
    return (Attr){ATTR_KIND_STRING, .string = ""};
  Cursor entry = strings->entries[index];
  size_t size = (size_t)(entry.end - entry.at);
  if (!strings->decoded[index])
    strings->decoded[index] = tile_duplicate_string(reader->module->arena, (const char *)entry.at, size);
  return (Attr){ATTR_KIND_STRING, .count = size, .string = strings->decoded[index]};
}

static void read_shape(Reader *reader, int bytes_each, Type *type) {
  Attr shape = tile_read_integers(reader, bytes_each);
  if (shape.count > MAX_RANK)
    tile_reader_fail(reader, "a type has rank %zu, above the limit of %d", shape.count, MAX_RANK);
  type->rank = reader->failed ? 0 : (int)shape.count;
  memcpy(type->shape, shape.integers, (size_t)type->rank * sizeof *type->shape);
}

static void read_per_dimension(Reader *reader, int bytes_each, int rank, int64_t *values) {
  Attr list = tile_read_integers(reader, bytes_each);
  if (list.count == (size_t)rank)
    memcpy(values, list.integers, list.count * sizeof *values);
  else
    tile_reader_fail(reader, "expected a number for each of a type's %d dimensions, found %zu", rank, list.count);
}

static bool read_presence(Reader *reader) {
  uint64_t flags = tile_read_varint(reader);
  if (flags > 1)
    tile_reader_fail(reader, "a type has the unknown flags 0x%" PRIx64, flags);
  return flags == 1;
}

static PointerAttribute read_pointer_attribute(Reader *reader) {
  uint64_t code = tile_read_varint(reader);
  PointerAttribute last = reader->version < 5 ? POINTER_NONE : POINTER_MULTICAST;
  if (code > last - POINTER_NONE)
    tile_reader_fail(reader, "bytecode 13.%d has no pointer attribute %" PRIu64, reader->version, code);
  return reader->failed ? POINTER_UNMARKED : (PointerAttribute)(POINTER_NONE + code);
}

static void read_pointer_or_tensor(Reader *reader, Type *type) {
  bool has_attribute = reader->version >= 4 && read_presence(reader);
  type->element = tile_read_type(reader);
  if (type->kind == TYPE_TENSOR_VIEW) {
    read_shape(reader, 8, type);
    read_per_dimension(reader, 8, type->rank, type->strides);
  }
  type->pointer_attribute = has_attribute ? read_pointer_attribute(reader) : POINTER_UNMARKED;
}

static void read_tiled_view(Reader *reader, Type *view) {
  bool is_padded = reader->version >= 3 && read_presence(reader);
  read_shape(reader, 4, view);
  if (view->kind == TYPE_STRIDED_VIEW)
    read_per_dimension(reader, 4, view->rank, view->strides);
  view->tensor = tile_read_type(reader);
  view->element = view->tensor->element ? view->tensor->element : view->tensor;
  bool gathers = view->kind == TYPE_GATHER_SCATTER_VIEW;
  int64_t dim_map[MAX_RANK] = {0};
  if (gathers)
    view->sparse_dim = (int)smaller((int64_t)(tile_read_varint(reader) & INT64_MAX), INT32_MAX);
  else
    read_per_dimension(reader, 4, view->rank, dim_map);
  for (int dim = 0; dim < view->rank; dim++)
    view->dim_map[dim] = gathers ? dim : (int)dim_map[dim];
  if (reader->version < 3)
    is_padded = read_presence(reader);
  view->padding = is_padded ? (Padding)(PADDING_ZERO + tile_read_fixed(reader, 1)) : PADDING_NONE;
  if (is_padded && !tile_padding_name(view->padding))
    tile_reader_fail(reader, "unknown padding value %d", (int)view->padding - PADDING_ZERO);
}

static TypeKind read_type_kind(Reader *reader) {
  uint64_t code = tile_read_varint(reader);
  for (TypeKind kind = 0; tile_type_encoding(kind).since; kind++)
    if (tile_type_encoding(kind).code == code)
      return kind;
  tile_reader_fail(reader, "expected the type of a value, found the type code %" PRIu64, code);
  return TYPE_TOKEN;
}

static const Type *decode_type(Reader *reader) {
  Type type = {read_type_kind(reader)};
  if (type.kind == TYPE_POINTER || type.kind == TYPE_TENSOR_VIEW) {
    read_pointer_or_tensor(reader, &type);
  } else if (type.kind == TYPE_TILE) {
    type.element = tile_read_type(reader);
    read_shape(reader, 8, &type);
  } else if (tile_type_is_tiled_view(&type)) {
    read_tiled_view(reader, &type);
  }
  reader->failed = reader->failed || tile_verify_type(reader->scratch, reader->module->location, &type) != TILE_OK;
  return reader->failed ? NULL : tile_type_intern(reader->module, &type);
}

const Type *tile_read_type(Reader *reader) {
  uint64_t index = tile_read_varint(reader);
  Table *types = &reader->types;
  if (tile_reader_check_index(reader, types, index, "type") && !types->decoded[index] && tile_reader_descend(reader)) {
    Cursor resume = reader->in;
    reader->in = types->entries[index];
    types->decoded[index] = decode_type(reader);
    reader->in = resume;
    reader->depth--;
  }
  return reader->failed ? tile_type_simple(reader->module, TYPE_TOKEN) : types->decoded[index];
}

void tile_read_parameters(Reader *reader, Block *body) {
  uint64_t index = tile_read_varint(reader);
  if (!tile_reader_check_index(reader, &reader->types, index, "type"))
    return;
  Cursor resume = reader->in;
  reader->in = reader->types.entries[index];
  if (tile_read_varint(reader) != FUNCTION_TYPE_CODE)
    tile_reader_fail(reader, "expected the type of a function");
  for (size_t left = tile_read_count(reader, 1); left && !reader->failed; left--)
    tile_block_add_argument(reader->module, body, tile_read_type(reader));
  if (tile_read_varint(reader))
    tile_reader_fail(reader, "an entry cannot have results");
  reader->in = resume;
}

static Attr decode_dense(Reader *reader, const Type *type) {
  size_t size = tile_read_count(reader, 1);
  Attr dense = {0};
  if (!tile_dense_decode(reader->module->arena, type, (Bytes){(const char *)reader->in.at, size}, &dense))
    tile_reader_fail(reader, "a constant of %zu bytes cannot fill %s", size, tile_type_string(reader->scratch, type));
  return dense;
}

Attr tile_read_dense(Reader *reader, const Type *type) {
  uint64_t index = tile_read_varint(reader);
  if (type->kind != TYPE_TILE || type->element->kind == TYPE_POINTER)
    tile_reader_fail(reader, "expected a constant of numbers, found %s", tile_type_string(reader->scratch, type));
  if (!tile_reader_check_index(reader, &reader->constants, index, "constant"))
    return (Attr){0};
  uint64_t key[] = {index, type->element->kind, (uint64_t)tile_type_count(type)};
  const Attr *known = tile_map_get_bytes(&reader->dense_elements, key, sizeof key);
  if (!known) {
    Cursor resume = reader->in;
    reader->in = reader->constants.entries[index];
    Attr decoded = decode_dense(reader, type);
    reader->in = resume;
    known = tile_duplicate(reader->scratch, &decoded, sizeof decoded);
    tile_map_put_bytes(reader->scratch, &reader->dense_elements, key, sizeof key, known);
  }
  Attr dense = *known;
  dense.type = type;
  return dense;
}
