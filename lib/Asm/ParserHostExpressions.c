// The names and expressions of host functions.
#include "Asm/ParserHost.h"

#include "Support/Bits.h"

enum { LOOSEST = 1, TIGHTEST = 6 };

// ---- Names ----

// With its `%`, if it has one; empty if no name is here.
static Bytes peek_name(const Parser *parser) {
  if (tile_peek(parser, "%"))
    return (Bytes){parser->position.at, tile_peek_name(parser).size + 1};
  static const char *const keywords[] = {"and", "or", "not", "true", "false"};
  Bytes word = tile_peek_word(parser);
  for (size_t i = 0; i < COUNT_OF(keywords); i++)
    if (tile_bytes_equal(word, keywords[i]))
      return (Bytes){word.data, 0};
  return memchr(word.data, '.', word.size) ? (Bytes){word.data, 0} : word;
}

static const HostVariable *find_variable(const HostBlock *block, Bytes name) {
  const HostVariables *variables = &block->function->variables;
  for (size_t i = variables->count; i-- > 0;) {
    const HostVariable *variable = variables->items[i];
    if (!tile_bytes_equal(name, variable->name))
      continue;
    while (block && block != variable->scope)
      block = block->outer;
    return block ? variable : NULL;
  }
  return NULL;
}

HostVariable *tile_parse_host_variable(HostParser *host, HostRole role) {
  Parser *parser = host->parser;
  Arena *arena = parser->module->arena;
  Bytes name = peek_name(parser);
  bool has_sigil = role <= HOST_SCALAR;
  if (name.size <= has_sigil || has_sigil != tile_peek(parser, "%"))
    tile_parser_expected(parser, has_sigil ? "a name such as %x" : "a name such as N");
  else if (find_variable(host->block, name))
    tile_parser_fail(parser, tile_parser_here(parser), "%.*s is already defined", (int)name.size, name.data);
  HostVariable variable = {role, tile_duplicate_string(arena, name.data, name.size), tile_host_here(host),
                           .type = TYPE_I64};
  tile_parser_advance(parser, name.size);
  return tile_duplicate(arena, &variable, sizeof variable);
}

void tile_declare_host_variable(HostParser *host, HostVariable *variable, const HostBlock *scope) {
  HostVariables *variables = &scope->function->variables;
  if (variables->count == MAX_HOST_VARIABLES)
    tile_parser_fail(host->parser, variable->location, "a host function has at most %d names", MAX_HOST_VARIABLES);
  variable->index = variables->count;
  variable->scope = scope;
  VECTOR_PUSH(host->parser->module->arena, variables, variable);
}

static const HostVariable *parse_use(HostParser *host) {
  Parser *parser = host->parser;
  Bytes name = peek_name(parser);
  const HostVariable *variable = find_variable(host->block, name);
  if (!name.size) {
    tile_parser_expected(parser, "an expression");
  } else if (variable) {
    tile_parser_advance(parser, name.size);
  } else if (host->is_in_signature && !tile_peek(parser, "%")) {
    HostVariable *symbol = tile_parse_host_variable(host, HOST_SYMBOL);
    tile_declare_host_variable(host, symbol, host->block);
    variable = symbol;
  } else {
    tile_parser_fail(parser, tile_parser_here(parser), "%.*s is not defined here", (int)name.size, name.data);
  }
  return variable;
}

// ---- Expressions ----

static const HostExpression *make(HostParser *host, HostExpression expression) {
  for (size_t i = 0; i < COUNT_OF(expression.operands) && expression.operands[i]; i++)
    expression.height = (int)larger(expression.height, expression.operands[i]->height + 1);
  if (expression.height > MAX_EXPRESSION_HEIGHT)
    tile_parser_fail(host->parser, expression.location, "the expression is deeper than the limit of %d",
                     MAX_EXPRESSION_HEIGHT);
  return tile_duplicate(host->parser->module->arena, &expression, sizeof expression);
}

static void parse_literal(Parser *parser, HostExpression *literal) {
  Position start = parser->position;
  const char *digits = start.at + (*start.at == '-');
  char after = digits[strspn(digits, "0123456789")];
  if (tile_is_digit(*digits) && after != '.' && after != 'e' && after != 'E') {
    literal->kind = HOST_INTEGER;
    literal->integer = tile_parse_plain_integer(parser);
    return;
  }
  Attr number = tile_parse_typed_number(parser);
  if (number.type->kind != TYPE_F64 && number.type->kind != TYPE_I1)
    tile_parser_fail(parser, literal->location, "expected a number without a type: it takes that of its parameter");
  literal->kind = number.type->kind == TYPE_F64 ? HOST_FLOAT : HOST_INTEGER;
  literal->integer = number.integer;
}

static void parse_call(HostParser *host, HostExpression *call) {
  Parser *parser = host->parser;
  const HostOperator *info = tile_host_operator(call->kind);
  tile_expect(parser, info->spelling);
  tile_expect(parser, "(");
  for (int i = 0; i < info->operands; i++) {
    if (i > 0)
      tile_expect(parser, ",");
    call->operands[i] = tile_parse_host_expression(host);
  }
  if (call->kind >= HOST_PRESENT)
    call->variable = parse_use(host);
  if (call->kind > HOST_PRESENT) {
    tile_expect(parser, ",");
    call->integer = tile_parse_plain_integer(parser);
  }
  tile_expect(parser, ")");
}

// The operator of that precedence which comes next, or HOST_VARIABLE.
static HostExpressionKind peek_operator(Parser *parser, int precedence) {
  for (HostExpressionKind kind = 0; kind < HOST_VARIABLE; kind++) {
    const HostOperator *info = tile_host_operator(kind);
    if (info->precedence == precedence &&
        (precedence ? tile_peek(parser, info->spelling) : tile_peek_pair(parser, info->spelling, "(")))
      return kind;
  }
  return HOST_VARIABLE;
}

static const HostExpression *parse_level(HostParser *host, int precedence);

static const HostExpression *parse_nested(HostParser *host, int precedence) {
  if (!tile_parser_descend(host->parser))
    return make(host, (HostExpression){HOST_INTEGER});
  const HostExpression *expression = parse_level(host, precedence);
  host->parser->depth--;
  return expression;
}

static const HostExpression *parse_primary(HostParser *host) {
  Parser *parser = host->parser;
  HostExpression primary = {peek_operator(parser, 0), tile_host_here(host)};
  const char *at = parser->position.at;
  if (tile_accept(parser, "(")) {
    const HostExpression *inner = tile_parse_host_expression(host);
    tile_expect(parser, ")");
    return inner;
  }
  if (tile_is_digit(at[*at == '-']) || tile_peek(parser, "true") || tile_peek(parser, "false")) {
    parse_literal(parser, &primary);
  } else if (tile_accept(parser, "-")) {
    primary.kind = HOST_SUBTRACT;
    primary.operands[0] = make(host, (HostExpression){HOST_INTEGER, primary.location});
    primary.operands[1] = parse_nested(host, TIGHTEST + 1);
  } else if (primary.kind != HOST_VARIABLE) {
    parse_call(host, &primary);
  } else {
    primary.variable = parse_use(host);
  }
  return make(host, primary);
}

static const HostExpression *parse_level(HostParser *host, int precedence) {
  Parser *parser = host->parser;
  if (precedence > TIGHTEST)
    return parse_primary(host);
  Location location = tile_host_here(host);
  if (precedence == tile_host_operator(HOST_NOT)->precedence)
    return tile_accept(parser, "not")
               ? make(host, (HostExpression){HOST_NOT, location, .operands = {parse_nested(host, precedence)}})
               : parse_level(host, precedence + 1);
  const HostExpression *left = parse_level(host, precedence + 1);
  for (int count = 0; peek_operator(parser, precedence) != HOST_VARIABLE; count++) {
    HostExpression binary = {peek_operator(parser, precedence), tile_host_here(host), .operands = {left}};
    if (count > 0 && precedence == tile_host_operator(HOST_LESS)->precedence)
      tile_parser_fail(parser, tile_parser_here(parser), "comparisons do not chain; join them with 'and'");
    tile_expect(parser, tile_host_operator(binary.kind)->spelling);
    binary.operands[1] = parse_level(host, precedence + 1);
    left = make(host, binary);
  }
  return left;
}

const HostExpression *tile_parse_host_expression(HostParser *host) {
  return parse_nested(host, LOOSEST);
}
