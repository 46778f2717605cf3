// Attributes: those whose form an op's row gives, and those that carry a tag.
#include "Bytecode/Writer.h"

#include "IR/ViewAccess.h"
#include "Support/Bits.h"

#include <string.h>

static void write_number(Writer *writer, Text *out, const Type *type, uint64_t bits) {
  int width = tile_type_written_bits(type);
  bits = bits >> tile_type_padding_bits(type) & low_mask(width);
  tile_write_varint(out, tile_type_is_float(type) ? TAG_FLOAT : TAG_INTEGER);
  tile_write_type(writer, out, type);
  if (!tile_type_is_float(type))
    tile_write_varint(out, bits);
  else if (width <= 8)
    tile_write_fixed(out, bits, 1);
  else
    tile_write_signed(out, (int64_t)bits);
}

static void write_optional_pair(Text *out, const Attr *attr) {
  tile_write_fixed(out, (unsigned)attr->first.present | (unsigned)attr->second.present << 1, 1);
  if (attr->first.present)
    tile_write_signed(out, attr->first.value);
  if (attr->second.present)
    tile_write_signed(out, attr->second.value);
}

static void write_tagged(Writer *writer, Text *out, const Attr *attr);

static void write_items(Writer *writer, Text *out, const Attr *container) {
  tile_write_varint(out, container->count);
  for (size_t i = 0; i < container->count; i++) {
    const Attr *item = &container->items[i];
    if (container->kind == ATTR_KIND_DICTIONARY)
      tile_write_string(writer, out, item->name, strlen(item->name));
    write_tagged(writer, out, item);
  }
}

static void write_tagged(Writer *writer, Text *out, const Attr *attr) {
  switch (attr->kind) {
  case ATTR_KIND_INTEGER: {
    TypeKind kind = attr->integer == sign_extend((uint64_t)attr->integer, 32) ? TYPE_I32 : TYPE_I64;
    write_number(writer, out, tile_type_simple(writer->op->module, kind), (uint64_t)attr->integer);
    break;
  }
  case ATTR_KIND_NUMBER:
    write_number(writer, out, attr->type, (uint64_t)attr->integer);
    break;
  case ATTR_KIND_BOOL:
    tile_write_varint(out, TAG_BOOL);
    tile_write_fixed(out, attr->integer != 0, 1);
    break;
  case ATTR_KIND_DIV_BY:
    tile_write_varint(out, TAG_DIV_BY);
    tile_write_varint(out, (uint64_t)attr->integer);
    write_optional_pair(out, attr);
    break;
  case ATTR_KIND_BOUNDED:
    tile_write_varint(out, TAG_BOUNDED);
    write_optional_pair(out, attr);
    break;
  case ATTR_KIND_SAME_ELEMENTS:
    tile_write_varint(out, TAG_SAME_ELEMENTS);
    tile_write_integers(out, attr->integers, attr->count, 8);
    break;
  default:
    tile_write_varint(out, TAG_DICTIONARY);
    write_items(writer, out, attr);
  }
}

void tile_write_hints(Writer *writer, Text *out, const Attr *hints) {
  if (tile_attr_lookup(hints, "default"))
    tile_writer_require(writer, 3, "the hint key 'default'");
  write_items(writer, out, hints);
}

// There is one for each index, even if all are false.
static void write_in_bounds(Text *out, const Op *op, const Attr *in_bounds) {
  size_t rank = tile_view_access(op).indices.count;
  tile_write_integers(out, in_bounds ? in_bounds->integers : (int64_t[MAX_RANK]){0}, rank, 1);
}

void tile_write_attribute(Writer *writer, Text *out, const Op *op, const AttrSlot *slot) {
  const Attr *attr = tile_op_attr(op, slot->key);
  switch (slot->form) {
  case FORM_FLAG:
    break;
  case FORM_STRING:
  case FORM_SYMBOL:
    tile_write_string(writer, out, attr->string, attr->count);
    break;
  case FORM_INTEGERS:
    tile_write_integers(out, attr->integers, attr->count, 4);
    break;
  case FORM_BOOLS:
    write_in_bounds(out, op, attr);
    break;
  case FORM_NUMBERS:
    write_items(writer, out, attr);
    break;
  case FORM_DENSE:
    tile_write_dense(writer, out, attr);
    break;
  case FORM_PREDICATE:
    write_tagged(writer, out, attr);
    break;
  case FORM_HINTS:
    tile_write_hints(writer, out, attr);
    break;
  default:
    tile_write_varint(out, (uint64_t)tile_op_integer(op, slot->key));
  }
}
