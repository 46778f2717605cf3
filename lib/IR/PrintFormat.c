#include "IR/PrintFormat.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_DIGITS = 3 };

static bool is_one_of(char character, const char *set) {
  return character && strchr(set, character);
}

// How much of "[flags][width][.precision]" opens `body`, or -1 if more than a length modifier follows it.
static int measure_modifiers(const char *body, size_t size) {
  size_t flags = strspn(body, "-+ #0");
  size_t width = strspn(body + flags, "0123456789");
  size_t end = flags + width;
  size_t precision = body[end] == '.' ? strspn(body + ++end, "0123456789") : 0;
  end += precision;
  bool is_plain = width <= MOST_DIGITS && precision <= MOST_DIGITS && end + strspn(body + end, "hlLjzt") == size;
  return is_plain ? (int)end : -1;
}

static const char *letters_for(const Type *element) {
  return tile_type_is_float(element) ? "eEfFgGaA" : tile_type_is_integer(element) ? "diuoxXc" : "s";
}

// `body` is what stands between the percent sign and the letter.
static PrintPiece convert(Arena *arena, const char *text, const char *body, size_t size, const Type *element) {
  char letter = body[size];
  int modifiers = measure_modifiers(body, size);
  bool is_float = tile_type_is_float(element);
  if (modifiers < 0 || !is_one_of(letter, letters_for(element))) {
    if (!is_float && !tile_type_is_integer(element))
      return (PrintPiece){text, "0x%llx", PRINT_AS_UNSIGNED};
    return convert(arena, text, is_float ? "f" : "d", 0, element);
  }
  size_t halves = strspn(body + modifiers, "h");
  const char *length = !is_one_of(letter, "diuoxX") ? "" : halves > 1 ? "hh" : halves ? "h" : "ll";
  PrintPiece piece = {text, tile_format(arena, "%%%.*s%s%c", modifiers, body, length, letter)};
  bool is_signed = is_one_of(letter, "di") && element->kind != TYPE_I1;
  piece.argument = is_float        ? PRINT_AS_DOUBLE
                   : letter == 's' ? PRINT_AS_STRING
                   : is_signed     ? PRINT_AS_SIGNED
                                   : PRINT_AS_UNSIGNED;
  piece.is_int = letter == 'c' || *length == 'h';
  const char *point = memchr(body, '.', size);
  piece.precision = point ? (int)strtol(point + 1, NULL, 10) : -1;
  return piece;
}

// The op's text, less the zero bytes that printf would stop at.
static const char *text_of(Arena *arena, const Op *op) {
  const Attr *attr = tile_op_attr(op, ATTR_TEXT);
  Text text = {arena};
  for (size_t i = 0; attr && i < attr->count; i++)
    tile_text_append(&text, &attr->string[i], attr->string[i] != '\0');
  return tile_text_string(&text);
}

PrintFormat tile_print_format(Arena *arena, const Op *print) {
  PrintFormat format = {0};
  Text text = {arena};
  size_t operand_count = print->operands.count - 1; // less the token
  for (const char *next = text_of(arena, print); *next;) {
    size_t size = *next == '%' ? strcspn(next + 1, "diuoxXeEfFgGaAcsSpn%") : 0;
    if (*next != '%' || !next[size + 1] || next[1] == '%' || format.count == operand_count) {
      tile_text_append(&text, next, 1);
      next += next[0] == '%' && next[1] == '%' ? 2 : 1;
      continue;
    }
    const Type *element = tile_operand(print, format.count)->type->element;
    VECTOR_PUSH(arena, &format, convert(arena, tile_text_string(&text), next + 1, size, element));
    text = (Text){arena};
    next += size + 2;
  }
  VECTOR_PUSH(arena, &format, (PrintPiece){tile_text_string(&text)});
  return format;
}

PrintFormat tile_assert_format(Arena *arena, const Op *assertion) {
  Location place = tile_op_source(assertion);
  const char *opening = "block [";
  if (place.file && place.line)
    opening = tile_format(arena, "%s:%u:%u: block [", place.file->name, place.line, place.column);
  PrintFormat format = {0};
  for (int i = 0; i < 3 + tile_operand(assertion, 0)->type->rank; i++) {
    const char *text = i == 0 ? opening : i == 3 ? "], element [" : ", ";
    VECTOR_PUSH(arena, &format, (PrintPiece){text, "%llu", PRINT_AS_UNSIGNED});
  }
  const char *message = text_of(arena, assertion);
  const char *closing = tile_format(arena, "]: assertion failed%s%s\n", *message ? ": " : "", message);
  VECTOR_PUSH(arena, &format, (PrintPiece){closing});
  return format;
}

void tile_print_punctuation(Text *out, const Type *tile, int64_t index) {
  int64_t count = tile_type_count(tile);
  int lists = 0; // that end before this element and begin with it
  for (int64_t size = 1; lists < tile->rank; lists++) {
    size *= tile->shape[tile->rank - 1 - lists];
    if (index % size)
      break;
  }
  for (int i = 0; index > 0 && i < lists; i++)
    tile_text_put(out, "]");
  tile_text_put(out, index > 0 && index < count ? ", " : "");
  for (int i = 0; index < count && i < lists; i++)
    tile_text_put(out, "[");
}

void tile_print_escape(Text *format, const char *text) {
  for (; *text; text++)
    tile_text_append(format, *text == '%' ? "%%" : text, *text == '%' ? 2 : 1);
}
