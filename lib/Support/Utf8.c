#include "Support/Utf8.h"

static size_t decode(Bytes text, uint32_t *result) {
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  uint8_t lead = text.size ? (uint8_t)text.data[0] : UINT8_MAX;
  *result = lead;
  if (lead < 0x80)
    return 1;
  size_t size = lead >= 0xf8 ? 0 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 0;
  if (!size || size > text.size)
    return 0;
  uint32_t code = lead & 0x7fU >> size;
  for (size_t i = 1; i < size; i++) {
    if ((text.data[i] & 0xc0) != 0x80)
      return 0;
    code = code << 6 | (text.data[i] & 0x3f);
  }
  *result = code;
  bool is_surrogate = code >= 0xd800 && code < 0xe000;
  return code >= least[size] && code <= 0x10ffff && !is_surrogate ? size : 0;
}

size_t tile_utf8_character_size(Bytes text) {
  return decode(text, &(uint32_t){0});
}

size_t tile_utf8_printable_size(Bytes text) {
  uint32_t code = 0;
  size_t size = decode(text, &code);
  bool is_control = code < ' ' || (code >= 0x7f && code < 0xa0);
  return is_control || code == 0x2028 || code == 0x2029 || code == 0xfffe || code == 0xffff ? 0 : size;
}

size_t tile_utf8_valid_size(Bytes text) {
  size_t valid = 0;
  for (size_t size = 1; size; valid += size)
    size = tile_utf8_character_size((Bytes){text.data + valid, text.size - valid});
  return valid;
}
