// Numbers, lists and tables, read within bounds.
#include "Bytecode/Reader.h"

#include "IR/Verifier.h"
#include "Support/Bits.h"

#include <inttypes.h>

void tile_reader_fail(Reader *reader, const char *format, ...) {
  if (reader->failed)
    return;
  reader->failed = true;
  Text message = {reader->scratch};
  va_list arguments;
  va_start(arguments, format);
  tile_text_vprintf(&message, format, arguments);
  va_end(arguments);
  tile_report(reader->module->context, TILE_SEVERITY_ERROR, reader->module->location,
              "invalid bytecode at byte %td: %s", reader->in.at - reader->start, tile_text_string(&message));
}

bool tile_reader_descend(Reader *reader) {
  if (reader->depth >= MAX_NESTING)
    tile_reader_fail(reader, "nesting is deeper than the limit of %d", MAX_NESTING);
  reader->depth += !reader->failed;
  return !reader->failed;
}

static size_t remaining(const Reader *reader) {
  return (size_t)(reader->in.end - reader->in.at);
}

Cursor tile_read_span(Reader *reader, uint64_t size, const char *what) {
  if (size > remaining(reader))
    tile_reader_fail(reader, "%s is truncated: expected %" PRIu64 " more byte%s, found %zu", reader->in.what, size,
                     size == 1 ? "" : "s", remaining(reader));
  const uint8_t *at = reader->in.at;
  reader->in.at += reader->failed ? 0 : size;
  return (Cursor){at, reader->in.at, what};
}

uint64_t tile_read_fixed(Reader *reader, int bytes) {
  Cursor span = tile_read_span(reader, (uint64_t)bytes, NULL);
  uint64_t value = 0;
  while (span.end > span.at)
    value = value << 8 | *--span.end;
  return value;
}

uint64_t tile_read_varint(Reader *reader) {
  uint64_t value = 0;
  for (int shift = 0; shift < 70; shift += 7) {
    uint64_t byte = tile_read_fixed(reader, 1);
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80)
      return reader->failed ? 0 : value;
  }
  tile_reader_fail(reader, "a number is longer than 64 bits");
  return 0;
}

int64_t tile_read_signed(Reader *reader) {
  uint64_t zigzag = tile_read_varint(reader);
  return (int64_t)(zigzag >> 1 ^ -(zigzag & 1));
}

size_t tile_read_count(Reader *reader, size_t least_item_bytes) {
  uint64_t count = tile_read_varint(reader);
  if (count > remaining(reader) / least_item_bytes)
    tile_reader_fail(reader, "%s is truncated: expected %" PRIu64 " items, found only %zu bytes", reader->in.what,
                     count, remaining(reader));
  return reader->failed ? 0 : count;
}

Attr tile_read_integers(Reader *reader, int bytes_each) {
  size_t count = tile_read_count(reader, (size_t)bytes_each);
  int64_t *integers = NEW_ARRAY(reader->module->arena, int64_t, count);
  for (size_t i = 0; i < count; i++)
    integers[i] = sign_extend(tile_read_fixed(reader, bytes_each), 8 * bytes_each);
  return (Attr){ATTR_KIND_INTEGERS, .count = count, .integers = integers};
}

void tile_read_padding(Reader *reader, const uint8_t *base, uint64_t alignment) {
  if (!is_power_of_two(alignment))
    tile_reader_fail(reader, "expected an alignment that is a power of two, found %" PRIu64, alignment);
  tile_read_span(reader, (uint64_t)(base - reader->in.at) & (alignment - 1), NULL);
}

Table tile_read_table(Reader *reader, const uint8_t *base, int offset_bytes, const char *what) {
  size_t count = tile_read_count(reader, (size_t)offset_bytes);
  if (!count)
    return (Table){0};
  tile_read_padding(reader, base, (uint64_t)offset_bytes);
  Cursor offsets = tile_read_span(reader, count * (size_t)offset_bytes, reader->in.what);
  Cursor data = reader->in;
  Table table = {count, NEW_ARRAY(reader->scratch, Cursor, count), NEW_ARRAY(reader->scratch, const void *, count)};
  reader->in = offsets;
  uint64_t previous = 0;
  for (size_t i = 0; i < count && !reader->failed; i++) {
    uint64_t offset = tile_read_fixed(reader, offset_bytes);
    if (offset < previous || offset > (uint64_t)(data.end - data.at)) {
      tile_reader_fail(reader, "entry %zu of %s lies outside it or out of order", i, data.what);
      break;
    }
    table.entries[i] = (Cursor){data.at + offset, data.end, what};
    if (i > 0)
      table.entries[i - 1].end = data.at + offset;
    previous = offset;
  }
  return reader->failed ? (Table){0} : table;
}

bool tile_reader_check_index(Reader *reader, const Table *table, uint64_t index, const char *what) {
  if (index >= table->count)
    tile_reader_fail(reader, "there is no %s %" PRIu64 "; the file has %zu", what, index, table->count);
  return !reader->failed;
}
