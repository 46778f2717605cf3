// What follows an op's mnemonic: its syntax from Ops.def, or that of an irregular op.
#include "Asm/Parser.h"
#include "IR/Schedule.h"

typedef struct {
  Parser *parser;
  Op *op;
  Span operands[MAX_SLOTS]; // by slot; empty for an absent operand
  WrittenNames arguments;   // of the first region
} OpParser;

static void add_results(Op *op, Types types) {
  for (size_t i = 0; i < types.count; i++)
    tile_op_add_result(op, types.items[i]);
}

static void parse_operands(OpParser *state, size_t slot) {
  Parser *parser = state->parser;
  Op *op = state->op;
  bool is_variadic = tile_op_info(op->kind)->operands[slot] & SLOT_VARIADIC;
  size_t first = op->operands.count;
  for (bool more = !is_variadic || tile_peek(parser, "%"); more; more = is_variadic && tile_accept(parser, ","))
    tile_op_add_operand(op, tile_parse_operand(parser));
  state->operands[slot] = (Span){first, op->operands.count - first};
}

static bool peek_token_type(Parser *parser) {
  Position start = parser->position;
  bool found = tile_accept(parser, ",") && tile_parse_type(parser)->kind == TYPE_TOKEN;
  tile_parser_seek(parser, start);
  return found;
}

// The type of a token may follow them in the same list.
static Types parse_index_types(Parser *parser) {
  Types types = {0};
  do
    VECTOR_PUSH(parser->scratch, &types, tile_parse_type(parser));
  while (!peek_token_type(parser) && tile_accept(parser, ","));
  return types;
}

static void parse_operand_types(OpParser *state, size_t slot, bool one_may_serve) {
  Parser *parser = state->parser;
  Span span = state->operands[slot];
  Location location = tile_parser_here(parser);
  if (!(tile_op_info(state->op->kind)->operands[slot] & SLOT_VARIADIC)) {
    tile_check_written_type(parser, location, tile_operand(state->op, span.first), tile_parse_type(parser));
    return;
  }
  Types types = one_may_serve ? parse_index_types(parser) : tile_parse_types(parser);
  if (types.count != span.count && !(one_may_serve && types.count == 1))
    tile_parser_fail(parser, location, "expected a type for each of %zu operands, found %zu", span.count, types.count);
  for (size_t i = 0; i < span.count && !parser->failed; i++)
    tile_check_written_type(parser, location, tile_operand(state->op, span.first + i), types.items[i % types.count]);
}

static void parse_result_slot(Parser *parser, Op *op, size_t slot) {
  if (tile_op_info(op->kind)->results[slot] & SLOT_VARIADIC)
    add_results(op, tile_parse_types(parser));
  else
    tile_op_add_result(op, tile_parse_type(parser));
}

// Variadic results that share a type are the dimensions of the operand.
static size_t uniform_result_count(const Op *op) {
  const ValueSlot *slots = tile_op_info(op->kind)->results;
  if (!(slots[0] & SLOT_VARIADIC))
    return tile_count_slots(slots, 0);
  return tile_operand(op, 0) ? (size_t)tile_operand(op, 0)->type->rank : 0;
}

static void parse_uniform_results(Parser *parser, Op *op) {
  const Type *type = tile_parse_type(parser);
  for (size_t left = uniform_result_count(op); left; left--)
    tile_op_add_result(op, type);
}

// Flags may come in any order.
static void parse_flags(Parser *parser, Op *op) {
  const AttrSlot *slots = tile_op_info(op->kind)->attrs;
  for (const AttrSlot *slot = slots; slot->form;) {
    bool found =
        slot->form == FORM_FLAG && !tile_op_attr(op, slot->key) && tile_accept(parser, tile_attr_name(slot->key));
    if (found)
      tile_slot_set_integer(op, slot, true);
    slot = found ? slots : slot + 1;
  }
}

static void parse_directive(OpParser *state, char directive, size_t slot) {
  const AttrSlot *attr = &tile_op_info(state->op->kind)->attrs[slot];
  if (directive == '%')
    parse_operands(state, slot);
  else if (directive == '#')
    parse_result_slot(state->parser, state->op, slot);
  else if (directive == '@')
    tile_parse_optional_attributes(state->parser, state->op, NULL);
  else if (directive != '$')
    parse_operand_types(state, slot, directive == '~');
  else if (attr->form == FORM_FLAG)
    parse_flags(state->parser, state->op);
  else
    tile_parse_slot(state->parser, state->op, attr);
}

enum { LONGEST_TOKEN = 31 };

// Copies the word or punctuation at `syntax`, and returns its length.
static size_t copy_token(const char *syntax, char *token) {
  size_t size = syntax[0] == '-' ? 2 : 1;
  while (tile_is_word_start(syntax[0]) && tile_is_word_start(syntax[size]))
    size++;
  memcpy(token, syntax, size);
  token[size] = '\0';
  return size;
}

// As against the start of another op.
static bool peek_use(Parser *parser) {
  if (!tile_peek(parser, "%"))
    return false;
  Position start = parser->position;
  tile_parse_value_name(parser);
  bool is_use = !tile_peek(parser, "=");
  tile_parser_seek(parser, start);
  return is_use;
}

static bool group_is_next(const OpParser *state, const char *group) {
  const char *anchor = tile_syntax_anchor(group);
  const char *first = group + 1 + (group[1] == ' ');
  if (*anchor == '^' || *anchor == '~')
    return state->operands[tile_syntax_slot(anchor)].count;
  if (first != anchor) {
    char token[LONGEST_TOKEN + 1];
    copy_token(first, token);
    return tile_peek(state->parser, token);
  }
  if (*anchor == '%')
    return peek_use(state->parser);
  const AttrSlot *slot = &tile_op_info(state->op->kind)->attrs[tile_syntax_slot(anchor)];
  if (slot->form == FORM_OPTIONAL_ENUM)
    return !tile_peek(state->parser, "%");
  return slot->form == FORM_FLAG || tile_peek_enumerator(state->parser, slot->key);
}

static const char *skip_group(OpParser *state, const char *group) {
  const char *anchor = tile_syntax_anchor(group);
  if (*anchor == '%' && tile_op_info(state->op->kind)->operands[tile_syntax_slot(anchor)] & SLOT_OPTIONAL)
    tile_op_add_operand(state->op, NULL);
  return strchr(group, '}');
}

static void parse_syntax(OpParser *state, const char *syntax) {
  Parser *parser = state->parser;
  const char *end = syntax + strlen(syntax);
  for (const char *at = syntax; at < end && !parser->failed; at++) {
    if (*at == '{') {
      at = group_is_next(state, at) ? at : skip_group(state, at);
    } else if (*at == '&') {
      parse_uniform_results(parser, state->op);
    } else if (tile_syntax_is_directive(*at)) {
      parse_directive(state, *at, tile_syntax_slot(at));
      at++;
    } else if (*at != ' ' && *at != '}') {
      char token[LONGEST_TOKEN + 1];
      at += copy_token(at, token) - 1;
      tile_parse_optional_attributes(parser, state->op, NULL);
      tile_expect(parser, token);
    }
  }
}

static void parse_regular(OpParser *state) {
  Op *op = state->op;
  const OpInfo *info = tile_op_info(op->kind);
  tile_parse_optional_attributes(state->parser, op, NULL);
  parse_syntax(state, info->syntax);
  if (state->parser->failed || op->results.count || tile_count_slots(info->results, 0) != 1 ||
      info->results[0] & SLOT_VARIADIC)
    return;
  const Attr *value = tile_op_attr(op, ATTR_VALUE);
  tile_op_add_result(op, value ? value->type : tile_type_simple(op->module, TYPE_TOKEN));
}

static void parse_function(OpParser *state) {
  Parser *parser = state->parser;
  Op *op = state->op;
  parse_syntax(state, "$0");
  state->arguments = tile_parse_arguments(parser, tile_op_add_region(op));
  if (tile_accept(parser, "->"))
    add_results(op, tile_parse_result_types(parser));
  if (op->kind == OP_ENTRY)
    parse_syntax(state, "{ optimization_hints=$1}");
  if (tile_accept(parser, "attributes"))
    tile_parse_optional_attributes(parser, op, NULL);
}

static void add_argument_like(OpParser *state, const Value *value) {
  Module *module = state->op->module;
  tile_block_add_argument(module, tile_region(state->op, 0),
                          value ? value->type : tile_type_simple(module, TYPE_TOKEN));
}

static bool parse_iter_values(OpParser *state, size_t slot) {
  Parser *parser = state->parser;
  if (!tile_accept(parser, "iter_values"))
    return false;
  size_t first = state->op->operands.count;
  for (bool more = tile_open_list(parser, "(", ")"); more; more = tile_continue_list(parser, ")")) {
    VECTOR_PUSH(parser->scratch, &state->arguments, tile_parse_value_name(parser));
    tile_expect(parser, "=");
    Value *initial = tile_parse_operand(parser);
    tile_op_add_operand(state->op, initial);
    add_argument_like(state, initial);
  }
  state->operands[slot] = (Span){first, state->op->operands.count - first};
  return true;
}

static void parse_for(OpParser *state) {
  Parser *parser = state->parser;
  Op *op = state->op;
  tile_op_add_region(op);
  if (tile_accept(parser, "unsigned"))
    tile_op_set_integer(op, ATTR_UNSIGNED, true);
  VECTOR_PUSH(parser->scratch, &state->arguments, tile_parse_value_name(parser));
  parse_syntax(state, "in (%0 to %1, step %2) : ^0");
  add_argument_like(state, op->operands.count ? tile_operand(op, 0) : NULL);
  if (!parse_iter_values(state, 3))
    return;
  tile_expect(parser, "->");
  add_results(op, tile_parse_result_types(parser));
}

static void parse_loop(OpParser *state) {
  Parser *parser = state->parser;
  tile_op_add_region(state->op);
  bool carries = parse_iter_values(state, 0);
  parse_syntax(state, "{ : ^0}");
  if (tile_accept(parser, "->") || (!carries && tile_accept(parser, ":")))
    add_results(state->op, tile_peek(parser, "(") ? tile_parse_result_types(parser) : tile_parse_types(parser));
}

static void parse_if(OpParser *state) {
  parse_syntax(state, "%0");
  if (tile_accept(state->parser, "->"))
    add_results(state->op, tile_parse_result_types(state->parser));
}

// Values become operands, and stand in the list as DYNAMIC.
static Attr parse_mixed_list(OpParser *state, const char *syntax) {
  Parser *parser = state->parser;
  VECTOR(int64_t) sizes = {0};
  parse_syntax(state, syntax);
  for (bool more = tile_open_list(parser, "[", "]"); more; more = tile_continue_list(parser, "]")) {
    bool is_value = tile_peek(parser, "%");
    if (is_value)
      tile_op_add_operand(state->op, tile_parse_operand(parser));
    else if (!tile_is_digit(tile_peek_character(parser)))
      tile_parser_expected(parser, "a value or a positive integer");
    VECTOR_PUSH(parser->scratch, &sizes, is_value ? DYNAMIC : tile_parse_plain_integer(parser));
  }
  return (Attr){ATTR_KIND_INTEGERS, .count = sizes.count, .integers = sizes.items};
}

static bool list_matches(const Attr *list, const int64_t *sizes, int rank) {
  return list->count == (size_t)rank && (!rank || memcmp(list->integers, sizes, list->count * sizeof *sizes) == 0);
}

// The base's type, that of the sizes and strides, or both, may come before the result's.
static const Type *parse_tensor_view_types(Parser *parser, const Op *op) {
  Location location = tile_parser_here(parser);
  const Type *type = tile_parse_type(parser);
  if (type->kind == TYPE_TILE && type->element->kind == TYPE_POINTER && !parser->failed) {
    tile_check_written_type(parser, location, tile_operand(op, 0), type);
    if (!tile_accept(parser, ",")) {
      tile_expect(parser, "->");
      return tile_parse_type(parser);
    }
    location = tile_parser_here(parser);
    type = tile_parse_type(parser);
  }
  if (!tile_accept(parser, "->"))
    return type;
  for (size_t i = 1; i < op->operands.count; i++)
    tile_check_written_type(parser, location, tile_operand(op, i), type);
  return tile_parse_type(parser);
}

static void parse_make_tensor_view(OpParser *state) {
  Parser *parser = state->parser;
  Op *op = state->op;
  Attr shape = parse_mixed_list(state, "%0, shape =");
  Attr strides = parse_mixed_list(state, ", strides =");
  parse_syntax(state, ":");
  const Type *type = parse_tensor_view_types(parser, op);
  tile_op_add_result(op, type);
  bool shape_matches = list_matches(&shape, type->shape, type->rank);
  if (type->kind == TYPE_TENSOR_VIEW && !(shape_matches && list_matches(&strides, type->strides, type->rank)))
    tile_parser_fail(parser, op->location, "'make_tensor_view' expects the %s of %s, with a value for each '?'",
                     shape_matches ? "strides" : "shape", tile_type_string(parser->scratch, type));
}

// A dictionary opens with `name =`, as no region does.
static bool peek_dictionary(Parser *parser) {
  Position start = parser->position;
  bool found = tile_accept(parser, "{") && tile_peek_word(parser).size;
  tile_parser_advance(parser, tile_peek_word(parser).size);
  found = found && tile_peek(parser, "=");
  tile_parser_seek(parser, start);
  return found;
}

static Value *parse_labelled(Parser *parser, const char *label) {
  tile_expect(parser, label);
  tile_expect(parser, "=");
  return tile_parse_operand(parser);
}

static Value *parse_if_labelled(Parser *parser, const char *label) {
  return tile_peek_pair(parser, ",", label) && tile_accept(parser, ",") ? parse_labelled(parser, label) : NULL;
}

static void parse_access(Parser *parser, Op *op) {
  tile_op_add_operand(op, tile_parse_operand(parser));
  while (op->operands.count < ACCESS_FIRST_AXIS)
    tile_op_add_operand(op, NULL);
  while (tile_peek_pair(parser, ",", "axis") && tile_accept(parser, ",") && tile_accept(parser, "axis")) {
    tile_expect(parser, "(");
    for (size_t part = 0; part < OPERANDS_PER_AXIS; part++) {
      bool is_given = tile_peek(parser, tile_axis_label(part));
      tile_op_add_operand(op, is_given ? parse_labelled(parser, tile_axis_label(part)) : NULL);
      tile_accept(parser, ",");
    }
    tile_expect(parser, ")");
  }
  for (size_t i = ACCESS_MASK; i < ACCESS_FIRST_AXIS; i++)
    tile_op_set_operand(op, i, parse_if_labelled(parser, tile_access_label(op->kind, i)));
  tile_op_add_operand(op, parse_if_labelled(parser, tile_access_label(op->kind, ACCESS_FIRST_AXIS)));
}

// Nothing marks an empty list of operands, so the list must begin on the op's line.
static void parse_schedule_op(OpParser *state) {
  Parser *parser = state->parser;
  Op *op = state->op;
  bool is_access = tile_access_label(op->kind, ACCESS_DATA);
  if (is_access)
    parse_access(parser, op);
  bool more =
      !is_access && parser->position.line == op->location.line && (tile_peek(parser, "%") || tile_peek(parser, "_"));
  for (; more; more = tile_accept(parser, ","))
    tile_op_add_operand(op, tile_accept(parser, "_") ? NULL : tile_parse_operand(parser));
  if (peek_dictionary(parser))
    tile_parse_schedule(parser, op);
  if (tile_accept(parser, ":"))
    add_results(op, tile_parse_types(parser));
}

static void parse_schedule_and_layouts(Parser *parser, Op *op) {
  if (tile_accept(parser, "schedule"))
    tile_parse_schedule(parser, op);
  if (!op->results.count || !tile_accept(parser, "in"))
    return;
  for (size_t i = 0; i < op->results.count; i++) {
    if (i > 0)
      tile_expect(parser, ",");
    tile_result(op, i)->layout = tile_accept(parser, "_") ? NULL : tile_parse_layout(parser);
  }
}

static void parse_region(Parser *parser, Block *block, WrittenNames arguments) {
  tile_expect(parser, "{");
  tile_parse_block(parser, block, arguments);
}

static void parse_regions(OpParser *state) {
  Parser *parser = state->parser;
  Op *op = state->op;
  if (tile_op_kind_is_schedule(op->kind)) {
    while (tile_peek(parser, "{"))
      parse_region(parser, tile_op_add_region(op), (WrittenNames){0});
  } else if (op->kind == OP_IF) {
    parse_region(parser, tile_op_add_region(op), (WrittenNames){0});
    if (tile_accept(parser, "else"))
      parse_region(parser, tile_op_add_region(op), (WrittenNames){0});
    else
      tile_add_implicit_terminator(tile_op_add_region(op));
  } else if (tile_op_info(op->kind)->regions) {
    if (!op->regions.count)
      state->arguments = tile_parse_arguments(parser, tile_op_add_region(op));
    parse_region(parser, tile_region(op, 0), state->arguments);
  }
}

void tile_parse_op_syntax(Parser *parser, Op *op) {
  static void (*const custom_parsers[OP_KIND_COUNT])(OpParser *) = {
      [OP_ENTRY] = parse_function, [OP_TESTING_FUNC] = parse_function,
      [OP_FOR] = parse_for,        [OP_LOOP] = parse_loop,
      [OP_IF] = parse_if,          [OP_MAKE_TENSOR_VIEW] = parse_make_tensor_view,
  };
  OpParser state = {parser, op};
  if (tile_op_kind_is_schedule(op->kind))
    parse_schedule_op(&state);
  else if (custom_parsers[op->kind])
    custom_parsers[op->kind](&state);
  else
    parse_regular(&state);
  if (parser->options.allow_schedule)
    parse_schedule_and_layouts(parser, op);
  parse_regions(&state);
  tile_parse_optional_attributes(parser, op, NULL);
}
