#include "IR/Dense.h"

#include "Support/Bits.h"

Attr tile_dense_attr(const Type *type, const uint64_t *elements, size_t count) {
  size_t equal = 1;
  while (equal < count && elements[equal] == elements[0])
    equal++;
  return (Attr){ATTR_KIND_DENSE, .type = type, .count = equal == count ? 1 : count, .elements = elements};
}

// Booleans take a bit each, or one whole byte for all. In the text of NVIDIA's disassembler they take a byte each.
static bool decode_booleans(Arena *arena, const Type *type, const uint8_t *bytes, size_t size, Attr *dense) {
  size_t count = (size_t)tile_type_count(type);
  if (size == 1 && count > 8)
    count = 1;
  if (size != (count + 7) / 8 && size != count)
    return false;
  uint64_t *elements = NEW_ARRAY(arena, uint64_t, count);
  for (size_t i = 0; i < count; i++)
    elements[i] = size == count ? bytes[i] != 0 : bytes[i / 8] >> i % 8 & 1;
  *dense = tile_dense_attr(type, elements, count);
  return true;
}

static size_t bytes_for(const Type *element) {
  return (size_t)(tile_type_written_bits(element) + 7) / 8;
}

bool tile_dense_decode(Arena *arena, const Type *type, Bytes bytes, Attr *dense) {
  const uint8_t *at = (const uint8_t *)bytes.data;
  if (type->element->kind == TYPE_I1)
    return decode_booleans(arena, type, at, bytes.size, dense);
  size_t width = bytes_for(type->element);
  size_t count = bytes.size == width ? 1 : (size_t)tile_type_count(type);
  if (bytes.size != count * width)
    return false;
  uint64_t *elements = NEW_ARRAY(arena, uint64_t, count);
  for (size_t i = 0; i < count; i++) {
    uint64_t bits = 0;
    for (size_t byte = 0; byte < width; byte++)
      bits |= (uint64_t)*at++ << 8 * byte;
    elements[i] = (bits & low_mask(tile_type_written_bits(type->element))) << tile_type_padding_bits(type->element);
  }
  *dense = tile_dense_attr(type, elements, count);
  return true;
}

static void encode_booleans(const Attr *dense, Text *out) {
  for (size_t first = 0; first < dense->count; first += 8) {
    uint8_t byte = dense->count == 1 && dense->elements[0] ? 0xff : 0;
    for (size_t i = first; i < dense->count && i < first + 8; i++)
      byte |= (uint8_t)(dense->elements[i] << i % 8);
    tile_text_append(out, &byte, 1);
  }
}

void tile_dense_encode(const Attr *dense, Text *out) {
  const Type *element = dense->type->element;
  if (element->kind == TYPE_I1) {
    encode_booleans(dense, out);
    return;
  }
  for (size_t i = 0; i < dense->count; i++)
    for (size_t byte = 0; byte < bytes_for(element); byte++)
      tile_text_append(out, &(uint8_t){dense->elements[i] >> tile_type_padding_bits(element) >> 8 * byte}, 1);
}
