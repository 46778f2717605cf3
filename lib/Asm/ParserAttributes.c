// The values of attributes. Each form takes both its spelling in an op's own syntax and that in a dictionary.
#include "Asm/Parser.h"

static int64_t find_enumerator(AttrKey key, Bytes word) {
  for (int64_t value = 0; tile_enumerator_name(key, value); value++)
    if (tile_bytes_equal(word, tile_enumerator_name(key, value)))
      return value;
  return -1;
}

bool tile_peek_enumerator(const Parser *parser, AttrKey key) {
  return find_enumerator(key, tile_peek_word(parser)) >= 0;
}

// Takes `keyword`, "keyword", #cuda_tile.anything<keyword>, or the enumerator's number. The verifier decides which
// enumerators the op allows.
static int64_t parse_enumerator(Parser *parser, const AttrSlot *slot) {
  if (tile_is_digit(tile_peek_character(parser)))
    return tile_parse_integer(parser);
  const char *close = tile_accept(parser, "\"") ? "\"" : NULL;
  if (!close && tile_peek(parser, "#cuda_tile.")) {
    tile_parser_advance(parser, 1 + tile_peek_name(parser).size);
    tile_expect(parser, "<");
    close = ">";
  }
  Bytes word = tile_peek_word(parser);
  int64_t value = find_enumerator(slot->key, word);
  if (value < 0)
    tile_parser_expected(parser, tile_slot_choices(parser->scratch, slot));
  tile_parser_advance(parser, word.size);
  if (close)
    tile_expect(parser, close);
  return value;
}

static bool peek_bool(const Parser *parser) {
  return tile_peek(parser, "true") || tile_peek(parser, "false");
}

static bool parse_bool(Parser *parser) {
  if (!peek_bool(parser))
    tile_parser_expected(parser, "true or false");
  return tile_accept(parser, "true") || !tile_accept(parser, "false");
}

// Takes `name` and `#cuda_tile.name` alike.
static bool accept_attribute_name(Parser *parser, const char *name) {
  Position start = parser->position;
  tile_accept(parser, "#");
  Bytes word = tile_peek_word(parser);
  if (!tile_bytes_equal(tile_without_dialect(word), name)) {
    tile_parser_seek(parser, start);
    return false;
  }
  tile_parser_advance(parser, word.size);
  return true;
}

static Attr parse_hint(Parser *parser) {
  if (peek_bool(parser))
    return (Attr){ATTR_KIND_BOOL, parse_bool(parser)};
  return (Attr){ATTR_KIND_INTEGER, tile_parse_integer(parser)};
}

static Attr parse_dictionary(Parser *parser, const char *open, const char *close, Attr (*parse_item)(Parser *)) {
  VECTOR(Attr) items = {0};
  for (bool more = tile_open_list(parser, open, close); more; more = tile_continue_list(parser, close)) {
    const char *name = tile_parse_key(parser).string;
    tile_expect(parser, "=");
    Attr item = parse_item(parser);
    item.name = name;
    VECTOR_PUSH(parser->module->arena, &items, item);
  }
  return (Attr){ATTR_KIND_DICTIONARY, .count = items.count, .items = items.items};
}

static Attr parse_target_hints(Parser *parser) {
  return parse_dictionary(parser, "{", "}", parse_hint);
}

static const void *keep(Parser *parser, Attr attr) {
  return tile_duplicate(parser->scratch, &attr, sizeof attr);
}

static const void *produce_hints(Parser *parser) {
  accept_attribute_name(parser, "optimization_hints");
  return keep(parser, parse_dictionary(parser, "<", ">", parse_target_hints));
}

static OptionalInteger parse_bound(Parser *parser) {
  return tile_accept(parser, "?") ? (OptionalInteger){0} : (OptionalInteger){true, tile_parse_integer(parser)};
}

static const void *produce_predicate(Parser *parser) {
  Attr predicate = {ATTR_KIND_DIV_BY};
  if (accept_attribute_name(parser, "div_by")) {
    tile_expect(parser, "<");
    predicate.integer = tile_parse_integer(parser);
    if (tile_accept(parser, ",")) {
      tile_expect(parser, "every");
      predicate.first = (OptionalInteger){true, tile_parse_integer(parser)};
      tile_expect(parser, "along");
      predicate.second = (OptionalInteger){true, tile_parse_integer(parser)};
    }
  } else if (accept_attribute_name(parser, "bounded")) {
    tile_expect(parser, "<");
    predicate = (Attr){ATTR_KIND_BOUNDED, .first = parse_bound(parser)};
    tile_expect(parser, ",");
    predicate.second = parse_bound(parser);
  } else if (accept_attribute_name(parser, "same_elements")) {
    tile_expect(parser, "<");
    predicate = tile_parse_integers(parser);
    predicate.kind = ATTR_KIND_SAME_ELEMENTS;
  } else {
    tile_parser_expected(parser, "div_by, bounded or same_elements");
  }
  tile_expect(parser, ">");
  return keep(parser, predicate);
}

static const void *produce_numbers(Parser *parser) {
  VECTOR(Attr) items = {0};
  for (bool more = tile_open_list(parser, "[", "]"); more; more = tile_continue_list(parser, "]"))
    VECTOR_PUSH(parser->module->arena, &items, tile_parse_typed_number(parser));
  return keep(parser, (Attr){ATTR_KIND_ARRAY, .count = items.count, .items = items.items});
}

static const void *produce_dense(Parser *parser) {
  return keep(parser, tile_parse_dense(parser));
}

static const void *produce_string(Parser *parser) {
  return keep(parser, tile_parse_string(parser));
}

static const void *produce_symbol(Parser *parser) {
  return keep(parser, tile_parse_symbol(parser));
}

static const void *produce_integers(Parser *parser) {
  return keep(parser, tile_parse_integers(parser));
}

static const void *produce_integer(Parser *parser) {
  return keep(parser, (Attr){ATTR_KIND_INTEGER, peek_bool(parser) ? parse_bool(parser) : tile_parse_integer(parser)});
}

static const void *produce_bool(Parser *parser) {
  return keep(parser, (Attr){ATTR_KIND_INTEGER, parse_bool(parser)});
}

void tile_parse_slot(Parser *parser, Op *op, const AttrSlot *slot) {
  static Production *const productions[] = {
      [FORM_INTEGER] = produce_integer, [FORM_BOOL] = produce_bool,         [FORM_STRING] = produce_string,
      [FORM_SYMBOL] = produce_symbol,   [FORM_INTEGERS] = produce_integers, [FORM_BOOLS] = produce_integers,
      [FORM_NUMBERS] = produce_numbers, [FORM_DENSE] = produce_dense,       [FORM_PREDICATE] = produce_predicate,
      [FORM_HINTS] = produce_hints,
  };
  if (!productions[slot->form]) {
    tile_slot_set_integer(op, slot, parse_enumerator(parser, slot));
    return;
  }
  const Attr *attr = tile_parse_aliased(parser, productions[slot->form]);
  if (attr && slot->form == FORM_BOOLS)
    tile_slot_set_integers(op, slot, attr->integers, attr->count);
  else if (attr)
    tile_op_set_attr(op, slot->key, *attr);
}

static void parse_schedule_attribute(Parser *parser, Op *op) {
  static const AttrForm forms[] = {[ATTR_KIND_INTEGER] = FORM_INTEGER, [ATTR_KIND_INTEGERS] = FORM_INTEGERS,
                                   [ATTR_KIND_STRING] = FORM_STRING,   [ATTR_KIND_DENSE] = FORM_DENSE,
                                   [ATTR_KIND_ARRAY] = FORM_NUMBERS,   [ATTR_KIND_DICTIONARY] = FORM_HINTS,
                                   [ATTR_KIND_DIV_BY] = FORM_PREDICATE};
  for (AttrKey key = 0; key < ATTR_KEY_COUNT; key++) {
    if (!tile_accept(parser, tile_attr_name(key)))
      continue;
    tile_expect(parser, "=");
    AttrForm form = tile_enumerator_name(key, 0) ? FORM_ENUM : forms[tile_attr_kind(key)];
    tile_parse_slot(parser, op, &(AttrSlot){form, key});
    return;
  }
  tile_parser_expected(parser, "the name of an attribute");
}

void tile_parse_schedule(Parser *parser, Op *op) {
  for (bool more = tile_open_list(parser, "{", "}"); more; more = tile_continue_list(parser, "}"))
    parse_schedule_attribute(parser, op);
}
