// Numbers to and from text. The C library's decimal point depends on the host's locale, so it is never used.
#include "Asm/Syntax.h"

#include "Support/Bits.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SHORT_LITERAL = 64, HUGE_EXPONENT = 1 << 30 };

uint64_t tile_decimal_to_float(Arena *scratch, const Type *element, Bytes literal) {
  char buffer[2 * SHORT_LITERAL];
  char *digits = literal.size <= SHORT_LITERAL ? buffer : NEW_ARRAY(scratch, char, literal.size + SHORT_LITERAL);
  size_t size = 0;
  int64_t exponent = 0;
  bool in_fraction = false;
  for (size_t i = 0; i < literal.size; i++) {
    if (literal.data[i] == 'e' || literal.data[i] == 'E') {
      exponent += larger(-HUGE_EXPONENT, smaller(strtoll(literal.data + i + 1, NULL, 10), HUGE_EXPONENT));
      break;
    }
    exponent -= in_fraction;
    if (literal.data[i] == '.')
      in_fraction = true;
    else
      digits[size++] = literal.data[i];
  }
  snprintf(digits + size, SHORT_LITERAL, "e%" PRId64, exponent);
  return tile_float_encode(tile_float_format(element), strtod(digits, NULL), FLOAT_NEAREST_EVEN, false);
}

static size_t spell_decimal(double value, int decimals, char *out) {
  char local[SHORT_LITERAL];
  snprintf(local, sizeof local, "%.*e", decimals, value);
  const char *fraction = strchr(local, 'e') - decimals;
  return (size_t)snprintf(out, SHORT_LITERAL, "%.*s.%s", local[0] == '-' ? 2 : 1, local, fraction);
}

static void print_float(Arena *scratch, const Type *element, uint64_t bits, Text *out) {
  double value = tile_float_decode(tile_float_format(element), bits);
  for (int decimals = 6; decimals <= 16 && isfinite(value); decimals++) {
    char text[SHORT_LITERAL];
    size_t size = spell_decimal(value, decimals, text);
    if (tile_decimal_to_float(scratch, element, (Bytes){text, size}) == bits) {
      tile_text_append(out, text, size);
      return;
    }
  }
  tile_text_printf(out, "0x%" PRIX64, bits >> tile_type_padding_bits(element));
}

void tile_print_number(Arena *scratch, const Type *element, uint64_t bits, Text *out) {
  if (tile_type_is_float(element))
    print_float(scratch, element, bits, out);
  else if (element->kind == TYPE_I1)
    tile_text_put(out, bits ? "true" : "false");
  else
    tile_text_printf(out, "%" PRId64, sign_extend(bits, tile_type_bits(element)));
}
