// A file is a magic string, a version, the size of a header, the header, and the elements. The header is Python:
//   {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
#include "Runtime/Npy.h"

#include "Support/Bits.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static const char magic[] = "\x93NUMPY";
enum { MAGIC_SIZE = sizeof magic - 1, HEADER_ALIGNMENT = 64, LONGEST_QUOTE = 32 };

typedef struct {
  TileContext *context;
  Location file;
  const char *next, *end;
  NpyArray *array;
  bool is_fortran;
} Reader;

static TileStatus malformed(const Reader *reader, const char *expected) {
  int size = (int)smaller(reader->end - reader->next, LONGEST_QUOTE);
  while (size && isspace((unsigned char)reader->next[size - 1]))
    size--;
  return tile_error(reader->context, reader->file, "malformed .npy header: expected %s, but found %s%.*s%s", expected,
                    size ? "\"" : "its end", size, reader->next, size ? "\"" : "");
}

static bool take(Reader *reader, const char *text) {
  while (reader->next < reader->end && isspace((unsigned char)*reader->next))
    reader->next++;
  if ((size_t)(reader->end - reader->next) < strlen(text) || memcmp(reader->next, text, strlen(text)) != 0)
    return false;
  reader->next += strlen(text);
  return true;
}

static bool take_string(Reader *reader, Bytes *string) {
  if (!take(reader, "'") && !take(reader, "\""))
    return false;
  const char *closing = memchr(reader->next, reader->next[-1], (size_t)(reader->end - reader->next));
  if (!closing)
    return false;
  *string = (Bytes){reader->next, (size_t)(closing - reader->next)};
  reader->next = closing + 1;
  return true;
}

static TileStatus read_type(Reader *reader) {
  Bytes type;
  if (!take_string(reader, &type))
    return malformed(reader, "the name of a type of numbers");
  size_t start = type.size && type.data[0] && strchr("<>|=", type.data[0]);
  if (type.size != start + 2 || !type.data[start] || !strchr("biufV", type.data[start]) || !type.data[start + 1] ||
      !strchr("1248", type.data[start + 1]))
    return tile_error(reader->context, reader->file,
                      "expected an array of numbers of 1, 2, 4 or 8 bytes, but its type is '%.*s'",
                      (int)smaller((int64_t)type.size, LONGEST_QUOTE), type.data);
  reader->array->kind = type.data[start];
  reader->array->item_size = type.data[start + 1] - '0';
  reader->array->is_big_endian = type.data[0] == '>';
  return TILE_OK;
}

static TileStatus read_order(Reader *reader) {
  reader->is_fortran = take(reader, "True");
  return reader->is_fortran || take(reader, "False") ? TILE_OK : malformed(reader, "True or False");
}

static TileStatus read_shape(Reader *reader) {
  NpyArray *array = reader->array;
  if (!take(reader, "("))
    return malformed(reader, "a tuple");
  for (bool has_comma = true; !take(reader, ")"); has_comma = take(reader, ",")) {
    if (!has_comma || array->rank == NPY_MAX_RANK)
      return malformed(reader, "the end of the shape");
    const char *start = reader->next;
    uint64_t size = 0;
    for (; reader->next < reader->end && isdigit((unsigned char)*reader->next) && size < INT64_MAX / 10; reader->next++)
      size = size * 10 + (uint64_t)(*reader->next - '0');
    if (reader->next == start)
      return malformed(reader, "a size");
    take(reader, "L"); // from Python 2
    array->shape[array->rank++] = size;
  }
  return TILE_OK;
}

static TileStatus read_header(Reader *reader) {
  static const struct {
    const char *name;
    TileStatus (*read)(Reader *reader);
  } keys[] = {{"descr", read_type}, {"fortran_order", read_order}, {"shape", read_shape}};
  bool seen[COUNT_OF(keys)] = {0};
  if (!take(reader, "{"))
    return malformed(reader, "a dictionary");
  for (size_t count = 0; count < COUNT_OF(keys); count++) {
    bool is_separated = count == 0 || take(reader, ",");
    take(reader, "");
    Reader at_key = *reader;
    Bytes name = {""};
    size_t key = is_separated && take_string(reader, &name) ? 0 : COUNT_OF(keys);
    while (key < COUNT_OF(keys) && !tile_bytes_equal(name, keys[key].name))
      key++;
    if (key == COUNT_OF(keys) || seen[key] || !take(reader, ":"))
      return malformed(&at_key, "each of 'descr', 'fortran_order' and 'shape' once");
    seen[key] = true;
    TILE_TRY(keys[key].read(reader));
  }
  take(reader, ",");
  return take(reader, "}") && take(reader, "") && reader->next == reader->end
             ? TILE_OK
             : malformed(reader, "the end of the dictionary");
}

static TileStatus find_header(Reader *reader, Bytes contents) {
  if (contents.size >= 4 && memcmp(contents.data, "PK\3\4", 4) == 0)
    return tile_error(reader->context, reader->file,
                      "this is a zip archive, as numpy.savez and torch.save write; save one array with numpy.save");
  if (contents.size < MAGIC_SIZE + 2 || memcmp(contents.data, magic, MAGIC_SIZE) != 0)
    return tile_error(reader->context, reader->file, "not a .npy file, as numpy.save writes them");
  const unsigned char *version = (const unsigned char *)contents.data + MAGIC_SIZE;
  if (version[0] < 1 || version[0] > 3)
    return tile_error(reader->context, reader->file, "expected .npy version 1, 2 or 3, but found %d.%d", version[0],
                      version[1]);
  size_t field = version[0] == 1 ? 2 : 4;
  size_t start = MAGIC_SIZE + 2 + field;
  uint32_t size = 0;
  if (contents.size >= start)
    memcpy(&size, version + 2, field);
  if (contents.size < start + size)
    return tile_error(reader->context, reader->file, "the .npy file ends inside its header");
  reader->next = contents.data + start;
  reader->end = reader->next + size;
  return TILE_OK;
}

// SIZE_MAX if it overflows.
static size_t data_size(const NpyArray *array) {
  size_t size = (size_t)array->item_size;
  for (int dim = 0; dim < array->rank; dim++)
    if (__builtin_mul_overflow(size, array->shape[dim], &size))
      size = SIZE_MAX;
  return size;
}

static void swap_bytes(char *data, size_t size, size_t item_size) {
  for (char *item = data; item < data + size; item += item_size) {
    for (size_t i = 0; i < item_size / 2; i++) {
      char first = item[i];
      item[i] = item[item_size - 1 - i];
      item[item_size - 1 - i] = first;
    }
  }
}

static void copy_from_fortran(NpyArray *array, const char *source) {
  size_t item_size = (size_t)array->item_size;
  for (size_t index = 0; index < array->size / item_size; index++) {
    size_t rest = index;
    size_t reversed = 0;
    for (int dim = array->rank - 1; dim >= 0; dim--) {
      reversed = reversed * array->shape[dim] + rest % array->shape[dim];
      rest /= array->shape[dim];
    }
    memcpy(array->data + index * item_size, source + reversed * item_size, item_size);
  }
}

TileStatus tile_npy_parse(Arena *arena, const char *file_name, Bytes contents, NpyArray *array) {
  *array = (NpyArray){0};
  SourceFile file = {file_name};
  Reader reader = {tile_arena_context(arena), {&file}, .array = array};
  TILE_TRY(find_header(&reader, contents));
  TILE_TRY(read_header(&reader));
  array->size = data_size(array);
  size_t present = (size_t)(contents.data + contents.size - reader.end);
  if (array->size == SIZE_MAX)
    return tile_error(reader.context, reader.file, "the shape has more elements than any file can hold");
  if (array->size != present)
    return tile_error(reader.context, reader.file, "the shape needs %zu bytes of elements, but the file has %zu",
                      array->size, present);
  array->data = tile_duplicate(arena, reader.end, array->size);
  if (reader.is_fortran)
    copy_from_fortran(array, reader.end);
  if (array->is_big_endian)
    swap_bytes(array->data, array->size, (size_t)array->item_size);
  return TILE_OK;
}

Bytes tile_npy_serialize(Arena *arena, const NpyArray *array) {
  Text header = {arena};
  tile_text_printf(&header, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (",
                   array->item_size == 1 ? '|' : "<>"[array->is_big_endian], array->kind, array->item_size);
  for (int dim = 0; dim < array->rank; dim++)
    tile_text_printf(&header, "%s%" PRIu64, dim ? ", " : "", array->shape[dim]);
  tile_text_put(&header, array->rank == 1 ? ",), }" : "), }");
  size_t prefix = MAGIC_SIZE + 4;
  size_t start = (size_t)round_up((int64_t)(prefix + header.size + 1), HEADER_ALIGNMENT);
  tile_text_printf(&header, "%*s", (int)(start - prefix - header.size), "\n");
  Text file = {arena};
  tile_text_put(&file, magic);
  tile_text_append(&file, (unsigned char[]){1, 0, header.size & 0xff, header.size >> 8}, 4);
  tile_text_append(&file, header.data, header.size);
  tile_text_append(&file, array->data, array->size);
  if (array->is_big_endian)
    swap_bytes(file.data + start, array->size, (size_t)array->item_size);
  return (Bytes){file.data, file.size};
}

const char *tile_npy_type_name(Arena *arena, const NpyArray *array) {
  if (array->kind == 'b')
    return "bool";
  if (array->kind == 'f' && array->item_size == 1)
    return "float8_e5m2";
  const char *stem = array->kind == 'i' ? "int" : array->kind == 'u' ? "uint" : array->kind == 'f' ? "float" : "void";
  return tile_format(arena, "%s%d", stem, 8 * array->item_size);
}
