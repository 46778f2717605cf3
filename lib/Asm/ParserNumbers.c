// Integers, floats, and the elements of constants.
#include "Asm/Parser.h"

#include "Support/Bits.h"

#include <inttypes.h>

typedef enum { LITERAL_DECIMAL, LITERAL_HEXADECIMAL, LITERAL_FLOAT, LITERAL_BOOL } LiteralKind;

// A number whose type may not be known yet.
typedef struct {
  LiteralKind kind;
  Location location;
  Bytes text;
  bool is_negative, overflows;
  uint64_t magnitude;
} Literal;

static const char *scan_digits(const char *at, unsigned base, Literal *literal) {
  for (int digit = 0; (digit = tile_hex_digit(*at)) >= 0 && (unsigned)digit < base; at++) {
    literal->overflows |= literal->magnitude > (UINT64_MAX - (unsigned)digit) / base;
    literal->magnitude = literal->magnitude * base + (unsigned)digit;
  }
  return at;
}

static const char *skip_fraction_and_exponent(const char *at) {
  static const char digits[] = "0123456789";
  if (*at == '.')
    at += 1 + strspn(at + 1, digits);
  if (*at != 'e' && *at != 'E')
    return at;
  const char *exponent = at + 1 + (at[1] == '+' || at[1] == '-');
  return tile_is_digit(*exponent) ? exponent + strspn(exponent, digits) : at;
}

static Literal parse_literal(Parser *parser, const char *what) {
  const char *start = parser->position.at;
  Literal literal = {LITERAL_DECIMAL, tile_parser_here(parser), {start, 0}, *start == '-'};
  const char *at = start + literal.is_negative;
  if (tile_peek(parser, "true") || tile_peek(parser, "false")) {
    literal.kind = LITERAL_BOOL;
    literal.magnitude = *at == 't';
    at += tile_peek_word(parser).size;
  } else if (!tile_is_digit(*at)) {
    tile_parser_expected(parser, what);
  } else if (at[0] == '0' && at[1] == 'x' && tile_hex_digit(at[2]) >= 0) {
    literal.kind = LITERAL_HEXADECIMAL;
    at = scan_digits(at + 2, 16, &literal);
  } else {
    const char *integer_end = scan_digits(at, 10, &literal);
    at = skip_fraction_and_exponent(integer_end);
    literal.kind = at == integer_end ? LITERAL_DECIMAL : LITERAL_FLOAT;
  }
  literal.text.size = (size_t)(at - start);
  tile_parser_advance(parser, literal.text.size);
  return literal;
}

static uint64_t reject(Parser *parser, const Literal *literal, const char *what, const char *type) {
  tile_parser_fail(parser, literal->location, "expected %s%s, found %.*s", what, type,
                   (int)smaller((int64_t)literal->text.size, 40), literal->text.data);
  return 0;
}

static uint64_t float_bits(Parser *parser, const Literal *literal, const Type *type) {
  const char *name = tile_type_kind_name(type->kind);
  if (literal->kind == LITERAL_FLOAT)
    return tile_decimal_to_float(parser->scratch, type, literal->text);
  if (literal->kind != LITERAL_HEXADECIMAL)
    return reject(parser, literal, "a number with a decimal point for ", name);
  if (literal->is_negative || literal->overflows || literal->magnitude > low_mask(tile_type_written_bits(type)))
    return reject(parser, literal, "the bits of an ", name);
  return literal->magnitude << tile_type_padding_bits(type);
}

static uint64_t literal_bits(Parser *parser, const Literal *literal, const Type *type) {
  if (parser->failed)
    return 0;
  if (tile_type_is_float(type))
    return float_bits(parser, literal, type);
  uint64_t mask = low_mask(tile_type_bits(type));
  if (literal->kind == LITERAL_FLOAT || (literal->kind == LITERAL_BOOL && type->kind != TYPE_I1) ||
      literal->overflows || literal->magnitude > (literal->is_negative ? mask / 2 + 1 : mask))
    return reject(parser, literal, "an integer that fits ", tile_type_kind_name(type->kind));
  return (literal->is_negative ? -literal->magnitude : literal->magnitude) & mask;
}

static int64_t signed_value(Parser *parser, const Literal *literal) {
  if (literal->kind > LITERAL_HEXADECIMAL || literal->overflows ||
      literal->magnitude > (uint64_t)INT64_MAX + literal->is_negative)
    return (int64_t)reject(parser, literal, "a signed 64-bit integer", "");
  return (int64_t)(literal->is_negative ? -literal->magnitude : literal->magnitude);
}

int64_t tile_parse_plain_integer(Parser *parser) {
  Literal literal = parse_literal(parser, "an integer");
  return signed_value(parser, &literal);
}

int64_t tile_parse_integer(Parser *parser) {
  int64_t value = tile_parse_plain_integer(parser);
  for (TypeKind kind = TYPE_I1; kind <= TYPE_I64; kind++) {
    if (tile_peek_pair(parser, ":", tile_type_kind_name(kind))) {
      tile_expect(parser, ":");
      tile_expect(parser, tile_type_kind_name(kind));
    }
  }
  return value;
}

int64_t tile_parse_dimension(Parser *parser) {
  Literal literal = {LITERAL_DECIMAL, tile_parser_here(parser), {parser->position.at, 0}};
  literal.text.size = (size_t)(scan_digits(literal.text.data, 10, &literal) - literal.text.data);
  if (!literal.text.size)
    tile_parser_expected(parser, "a dimension");
  tile_parser_advance(parser, literal.text.size);
  return signed_value(parser, &literal);
}

Attr tile_parse_integers(Parser *parser) {
  const char *close = "]";
  bool more = false;
  if (tile_accept(parser, "array")) {
    close = ">";
    tile_expect(parser, "<");
    tile_parse_type(parser);
    more = tile_accept(parser, ":");
    if (!more)
      tile_expect(parser, close);
  } else {
    more = tile_open_list(parser, "[", close);
  }
  VECTOR(int64_t) list = {0};
  for (; more; more = tile_continue_list(parser, close)) {
    bool is_true = tile_accept(parser, "true");
    VECTOR_PUSH(parser->module->arena, &list,
                is_true || tile_accept(parser, "false") ? is_true : tile_parse_integer(parser));
  }
  return (Attr){ATTR_KIND_INTEGERS, .count = list.count, .integers = list.items};
}

static const Type *parse_number_type(Parser *parser) {
  Location location = tile_parser_here(parser);
  const Type *type = tile_parse_type(parser);
  if (type->kind > TYPE_F64)
    tile_parser_fail(parser, location, "expected an integer or float type, found %s",
                     tile_type_string(parser->scratch, type));
  return type;
}

Attr tile_parse_typed_number(Parser *parser) {
  Literal literal = parse_literal(parser, "a number");
  TypeKind implied = literal.kind == LITERAL_BOOL ? TYPE_I1 : literal.kind == LITERAL_FLOAT ? TYPE_F64 : TYPE_I64;
  const Type *type = tile_accept(parser, ":") ? parse_number_type(parser) : tile_type_simple(parser->module, implied);
  return (Attr){ATTR_KIND_NUMBER, (int64_t)literal_bits(parser, &literal, type), type};
}

typedef VECTOR(uint64_t) Elements;

static void parse_elements(Parser *parser, const Type *type, int dim, Elements *elements) {
  if (dim == type->rank) {
    Literal literal = parse_literal(parser, "a number");
    VECTOR_PUSH(parser->module->arena, elements, literal_bits(parser, &literal, type->element));
    return;
  }
  Location location = tile_parser_here(parser);
  int64_t count = 0;
  for (bool more = tile_open_list(parser, "[", "]"); more; more = tile_continue_list(parser, "]"), count++)
    parse_elements(parser, type, dim + 1, elements);
  if (count != type->shape[dim])
    tile_parser_fail(parser, location, "expected %" PRId64 " items in dimension %d of %s, found %" PRId64,
                     type->shape[dim], dim, tile_type_string(parser->scratch, type), count);
}

// MLIR prints a large constant as its raw bytes.
static Attr parse_raw_elements(Parser *parser, const Type *type) {
  Location location = tile_parser_here(parser);
  Attr text = tile_parse_string(parser);
  bool is_hexadecimal = strncmp(text.string, "0x", 2) == 0 && text.count % 2 == 0;
  Text bytes = {parser->scratch};
  for (size_t i = 2; i < text.count && is_hexadecimal; i += 2) {
    int high = tile_hex_digit(text.string[i]);
    int low = tile_hex_digit(text.string[i + 1]);
    is_hexadecimal = high >= 0 && low >= 0;
    tile_text_append(&bytes, &(uint8_t){16 * high + low}, 1);
  }
  Attr dense = {ATTR_KIND_DENSE, .type = type};
  if (!is_hexadecimal || !tile_dense_decode(parser->module->arena, type, (Bytes){bytes.data, bytes.size}, &dense))
    tile_parser_fail(parser, location, "expected \"0x\" and the bytes of %s", tile_type_string(parser->scratch, type));
  return dense;
}

static Attr parse_dense_of_type(Parser *parser, const Type *type) {
  if (tile_peek(parser, "\""))
    return parse_raw_elements(parser, type);
  Elements elements = {0};
  parse_elements(parser, type, tile_peek(parser, "[") ? 0 : type->rank, &elements);
  return tile_dense_attr(type, elements.items, elements.count);
}

// The elements come before their type, so they are skipped at first.
Attr tile_parse_dense(Parser *parser) {
  bool names_element = !tile_accept(parser, "dense");
  tile_expect(parser, "<");
  const Type *element = names_element ? parse_number_type(parser) : NULL;
  if (names_element)
    tile_expect(parser, ":");
  Position elements = parser->position;
  tile_skip_value(parser);
  tile_expect(parser, ">");
  tile_expect(parser, ":");
  Location location = tile_parser_here(parser);
  const Type *type = tile_parse_type(parser);
  if (type->kind != TYPE_TILE || type->element->kind == TYPE_POINTER || (element && element != type->element))
    tile_parser_fail(parser, location, "expected a tile of %s, found %s",
                     element ? tile_type_kind_name(element->kind) : "numbers", tile_type_string(parser->scratch, type));
  if (parser->failed)
    return (Attr){ATTR_KIND_DENSE, .type = type};
  Position end = parser->position;
  tile_parser_seek(parser, elements);
  Attr dense = parse_dense_of_type(parser, type);
  tile_expect(parser, ">");
  tile_parser_seek(parser, end);
  return dense;
}
