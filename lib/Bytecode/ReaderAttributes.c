// Attributes: those whose form an op's row gives, and those that carry a tag.
#include "Bytecode/Reader.h"

#include "Support/Bits.h"

#include <inttypes.h>

// A signed number. Some writers take the bits of a negative f64 as positive, which makes it 65 bits long.
static uint64_t read_wide_float(Reader *reader) {
  const uint8_t *bytes = reader->in.at;
  uint64_t bits = (uint64_t)tile_read_signed(reader);
  bool has_bit_64 = reader->in.at - bytes == 10 && (bytes[9] & 2);
  return bits | (uint64_t)has_bit_64 << 63;
}

static Attr read_number(Reader *reader, bool is_float) {
  const Type *type = tile_read_type(reader);
  if (is_float ? !tile_type_is_float(type) : !tile_type_is_integer(type))
    tile_reader_fail(reader, "a number cannot have the type %s", tile_type_string(reader->scratch, type));
  int width = tile_type_written_bits(type);
  uint64_t bits = 0;
  if (!is_float)
    bits = tile_read_varint(reader);
  else if (width <= 8)
    bits = tile_read_fixed(reader, 1);
  else
    bits = read_wide_float(reader);
  return (Attr){ATTR_KIND_NUMBER, (int64_t)((bits & low_mask(width)) << tile_type_padding_bits(type)), type};
}

static void read_optional_pair(Reader *reader, Attr *attr) {
  uint64_t flags = tile_read_fixed(reader, 1);
  if (flags > 3)
    tile_reader_fail(reader, "a predicate has the unknown flags 0x%" PRIx64, flags & ~(uint64_t)3);
  if (flags & 1)
    attr->first = (OptionalInteger){true, tile_read_signed(reader)};
  if (flags & 2)
    attr->second = (OptionalInteger){true, tile_read_signed(reader)};
}

// In a dictionary an integer's type says nothing, and in an array a boolean is a number.
static Attr read_item(Reader *reader, AttrKind container) {
  const char *name = container == ATTR_KIND_DICTIONARY ? tile_read_string(reader).string : NULL;
  Attr item = tile_read_tagged(reader);
  if (name && item.kind == ATTR_KIND_NUMBER && tile_type_is_integer(item.type))
    item = (Attr){ATTR_KIND_INTEGER, sign_extend((uint64_t)item.integer, tile_type_bits(item.type))};
  if (!name && item.kind == ATTR_KIND_BOOL)
    item = (Attr){ATTR_KIND_NUMBER, item.integer, tile_type_simple(reader->module, TYPE_I1)};
  item.name = name;
  return item;
}

static Attr read_items(Reader *reader, AttrKind container) {
  size_t count = tile_read_count(reader, 2);
  VECTOR(Attr) items = {0};
  if (!tile_reader_descend(reader))
    return (Attr){container};
  while (items.count < count && !reader->failed)
    VECTOR_PUSH(reader->module->arena, &items, read_item(reader, container));
  reader->depth--;
  return (Attr){container, .count = items.count, .items = items.items};
}

Attr tile_read_tagged(Reader *reader) {
  uint64_t tag = tile_read_varint(reader);
  Attr attr = {0};
  switch (tag) {
  case TAG_INTEGER:
  case TAG_FLOAT:
    return read_number(reader, tag == TAG_FLOAT);
  case TAG_BOOL:
    return (Attr){ATTR_KIND_BOOL, tile_read_fixed(reader, 1) != 0};
  case TAG_STRING:
    return tile_read_string(reader);
  case TAG_ARRAY:
    return read_items(reader, ATTR_KIND_ARRAY);
  case TAG_DICTIONARY:
  case TAG_HINTS:
    return read_items(reader, ATTR_KIND_DICTIONARY);
  case TAG_DIV_BY:
    attr = (Attr){ATTR_KIND_DIV_BY, (int64_t)tile_read_varint(reader)};
    read_optional_pair(reader, &attr);
    return attr;
  case TAG_BOUNDED:
    attr.kind = ATTR_KIND_BOUNDED;
    read_optional_pair(reader, &attr);
    return attr;
  case TAG_SAME_ELEMENTS:
    attr = tile_read_integers(reader, 8);
    attr.kind = ATTR_KIND_SAME_ELEMENTS;
    return attr;
  default:
    tile_reader_fail(reader, "no op takes an attribute with the tag %" PRIu64, tag);
    return attr;
  }
}

static int64_t read_enumerator(Reader *reader, const AttrSlot *slot) {
  int64_t value = (int64_t)tile_read_varint(reader);
  if (!tile_enumerator_name(slot->key, value))
    tile_reader_fail(reader, "unknown %s %" PRId64, tile_attr_name(slot->key), value);
  return value;
}

static Attr read_data(Reader *reader, const Op *op, AttrForm form) {
  switch (form) {
  case FORM_STRING:
  case FORM_SYMBOL:
    return tile_read_string(reader);
  case FORM_INTEGERS:
    return tile_read_integers(reader, 4);
  case FORM_NUMBERS:
    return read_items(reader, ATTR_KIND_ARRAY);
  case FORM_HINTS:
    return read_items(reader, ATTR_KIND_DICTIONARY);
  case FORM_DENSE:
    return tile_read_dense(reader, tile_result(op, 0)->type);
  case FORM_PREDICATE:
    return tile_read_tagged(reader);
  case FORM_BOOL:
    return (Attr){ATTR_KIND_INTEGER, tile_read_fixed(reader, 1) != 0};
  default:
    return (Attr){ATTR_KIND_INTEGER, (int64_t)tile_read_varint(reader)};
  }
}

void tile_read_attribute(Reader *reader, Op *op, const AttrSlot *slot) {
  if (slot->form == FORM_FLAG) {
    tile_slot_set_integer(op, slot, true);
  } else if (slot->form == FORM_ENUM || slot->form == FORM_OPTIONAL_ENUM) {
    tile_slot_set_integer(op, slot, read_enumerator(reader, slot));
  } else if (slot->form == FORM_BOOLS) {
    Attr list = tile_read_integers(reader, 1);
    for (size_t i = 0; i < list.count; i++)
      if (list.integers[i] & ~1)
        tile_reader_fail(reader, "expected a boolean in %s, found %" PRId64, tile_attr_name(slot->key),
                         list.integers[i]);
    tile_slot_set_integers(op, slot, list.integers, list.count);
  } else {
    tile_op_set_attr(op, slot->key, read_data(reader, op, slot->form));
  }
}
