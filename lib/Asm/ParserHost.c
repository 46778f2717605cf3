// Host functions and their statements.
#include "Asm/ParserHost.h"

#include "IR/Verifier.h"

static Arena *arena_of(const HostParser *host) {
  return host->parser->module->arena;
}

static void parse_list(HostParser *host, const char *open, const char *close, HostExpressions *list) {
  for (bool more = tile_open_list(host->parser, open, close); more; more = tile_continue_list(host->parser, close))
    VECTOR_PUSH(arena_of(host), list, tile_parse_host_expression(host));
}

// Host code passes its names and messages on as C strings.
static const char *parse_text(Parser *parser, Attr (*parse)(Parser *parser)) {
  Location location = tile_parser_here(parser);
  Attr text = parse(parser);
  if (!text.count || strlen(text.string) != text.count)
    tile_parser_fail(parser, location, "expected text that is not empty and has no zero byte");
  return text.string;
}

static TypeKind parse_number_type(Parser *parser, const char *expected) {
  Location location = tile_parser_here(parser);
  const Type *type = tile_parse_type(parser);
  if (type->kind > TYPE_F64)
    tile_parser_fail(parser, location, "expected %s, found %s", expected, tile_type_string(parser->scratch, type));
  return type->kind;
}

static void parse_tensor_type(HostParser *host, HostVariable *tensor) {
  Parser *parser = host->parser;
  tile_expect(parser, "tensor");
  tile_expect(parser, "<");
  tensor->type = parse_number_type(parser, "a type of elements, such as f32");
  Location location = tile_parser_here(parser);
  parse_list(host, "[", "]", &tensor->shape);
  if (tensor->shape.count > MAX_HOST_RANK)
    tile_parser_fail(parser, location, "expected at most %d dimensions, found %zu", MAX_HOST_RANK, tensor->shape.count);
  if (tile_accept(parser, ",")) {
    location = tile_parser_here(parser);
    tile_expect(parser, "strides");
    tile_expect(parser, "=");
    parse_list(host, "[", "]", &tensor->strides);
    if (tensor->role == HOST_TEMPORARY)
      tile_parser_fail(parser, location, "a temporary is contiguous, and takes no strides");
    if (tensor->strides.count != tensor->shape.count)
      tile_parser_fail(parser, location, "expected strides for each of %zu dimensions, found %zu", tensor->shape.count,
                       tensor->strides.count);
  }
  tile_expect(parser, ">");
}

// ---- Functions ----

static void parse_parameter(HostParser *host) {
  Parser *parser = host->parser;
  HostVariable *parameter = tile_parse_host_variable(host, HOST_SCALAR);
  tile_expect(parser, ":");
  if (tile_accept(parser, "optional"))
    parameter->role = HOST_OPTIONAL;
  else if (tile_accept(parser, "out"))
    parameter->role = HOST_OUTPUT;
  else if (tile_peek(parser, "tensor"))
    parameter->role = HOST_INPUT;
  if (tile_host_is_tensor(parameter))
    parse_tensor_type(host, parameter);
  else
    parameter->type = parse_number_type(parser, "a tensor, or a type such as i32");
  tile_declare_host_variable(host, parameter, host->block);
  VECTOR_PUSH(arena_of(host), &host->block->function->parameters, parameter);
}

static HostBlock *parse_function_header(const HostParser *outside) {
  Parser *parser = outside->parser;
  HostFunction *function = NEW(arena_of(outside), HostFunction);
  function->location = tile_host_here(outside);
  function->body.function = function;
  if (parser->module->host_functions.count == MAX_HOST_FUNCTIONS)
    tile_parser_fail(parser, function->location, "a module has at most %d host functions", MAX_HOST_FUNCTIONS);
  tile_expect(parser, "host.func");
  function->is_private = tile_accept(parser, "private");
  function->name = parse_text(parser, tile_parse_symbol);
  HostParser host = {parser, &function->body, outside->origin, true};
  for (bool more = tile_open_list(parser, "(", ")"); more; more = tile_continue_list(parser, ")"))
    parse_parameter(&host);
  VECTOR_PUSH(arena_of(outside), &parser->module->host_functions, function);
  return &function->body;
}

// ---- Statements ----

static HostBlock *new_block(const HostParser *host) {
  return tile_duplicate(arena_of(host), &(HostBlock){host->block->function, host->block}, sizeof(HostBlock));
}

static void parse_operand(HostParser *host, HostStatement *statement) {
  VECTOR_PUSH(arena_of(host), &statement->operands, tile_parse_host_expression(host));
}

static void define(HostParser *host, HostStatement *statement, HostVariable *variable) {
  tile_declare_host_variable(host, variable, statement->body ? statement->body : host->block);
  statement->variable = variable;
}

static void parse_let(HostParser *host, HostStatement *statement) {
  HostVariable *local = tile_parse_host_variable(host, HOST_LOCAL);
  tile_expect(host->parser, "=");
  parse_operand(host, statement);
  define(host, statement, local);
}

static void parse_alloc(HostParser *host, HostStatement *statement) {
  HostVariable *temporary = tile_parse_host_variable(host, HOST_TEMPORARY);
  tile_expect(host->parser, ":");
  parse_tensor_type(host, temporary);
  statement->is_zeroed = tile_accept(host->parser, "=");
  if (statement->is_zeroed)
    tile_expect(host->parser, "zeros");
  define(host, statement, temporary);
}

static void parse_require(HostParser *host, HostStatement *statement) {
  parse_operand(host, statement);
  if (tile_accept(host->parser, ","))
    statement->text = parse_text(host->parser, tile_parse_string);
}

static void parse_for(HostParser *host, HostStatement *statement) {
  Parser *parser = host->parser;
  HostVariable *index = tile_parse_host_variable(host, HOST_INDEX);
  tile_expect(parser, "in");
  tile_expect(parser, "(");
  parse_operand(host, statement);
  tile_expect(parser, "to");
  parse_operand(host, statement);
  if (tile_accept(parser, ",")) {
    tile_expect(parser, "step");
    parse_operand(host, statement);
  } else {
    HostExpression one = {HOST_INTEGER, statement->location, .integer = 1};
    VECTOR_PUSH(arena_of(host), &statement->operands, tile_duplicate(arena_of(host), &one, sizeof one));
  }
  tile_expect(parser, ")");
  statement->body = new_block(host);
  define(host, statement, index);
}

static void parse_if(HostParser *host, HostStatement *statement) {
  parse_operand(host, statement);
  statement->body = new_block(host);
}

// `array(%x)` is short for the operands that cuTile makes of an array: the tensor, its sizes and its strides.
static void parse_array(HostParser *host, HostStatement *statement) {
  Parser *parser = host->parser;
  tile_expect(parser, "array");
  tile_expect(parser, "(");
  const HostExpression *tensor = tile_parse_host_expression(host);
  tile_expect(parser, ")");
  if (tensor->kind != HOST_VARIABLE || !tensor->variable || !tile_host_is_tensor(tensor->variable)) {
    tile_parser_fail(parser, tensor->location, "expected a tensor in array(...)");
    return;
  }
  VECTOR_PUSH(arena_of(host), &statement->operands, tensor);
  for (size_t i = 0, rank = tensor->variable->shape.count; i < 2 * rank; i++) {
    HostExpression measure = {i < rank ? HOST_SHAPE : HOST_STRIDE, tensor->location, 0, (int64_t)(i % rank),
                              tensor->variable};
    VECTOR_PUSH(arena_of(host), &statement->operands, tile_duplicate(arena_of(host), &measure, sizeof measure));
  }
}

static void parse_transfer(HostParser *host, HostStatement *statement) {
  Parser *parser = host->parser;
  statement->text = parse_text(parser, tile_parse_symbol);
  Location location = tile_parser_here(parser);
  if (statement->kind == HOST_LAUNCH && tile_accept(parser, "grid")) {
    parse_list(host, "(", ")", &statement->grid);
    if (statement->grid.count < 1 || statement->grid.count > 3)
      tile_parser_fail(parser, location, "expected a grid of 1 to 3 sizes, found %zu", statement->grid.count);
  }
  for (bool more = tile_open_list(parser, "(", ")"); more; more = tile_continue_list(parser, ")")) {
    if (tile_peek_pair(parser, "array", "("))
      parse_array(host, statement);
    else
      parse_operand(host, statement);
  }
  VECTOR_PUSH(arena_of(host), &host->block->function->transfers, statement);
}

static HostBlock *parse_else(HostParser *host) {
  const HostBlock *block = host->block;
  HostStatement *last = block->statements.count ? block->statements.items[block->statements.count - 1] : NULL;
  if (!last || last->kind != HOST_IF || last->otherwise) {
    tile_parser_fail(host->parser, tile_parser_here(host->parser), "'else' must follow the block of a 'host.if'");
    return NULL;
  }
  tile_expect(host->parser, "else");
  last->otherwise = new_block(host);
  return last->otherwise;
}

HostBlock *tile_parse_host_line(HostParser *host) {
  static void (*const parsers[HOST_STATEMENT_KINDS])(HostParser *, HostStatement *) = {
      parse_let, parse_alloc, parse_require, parse_for, parse_if, parse_transfer, parse_transfer};
  Parser *parser = host->parser;
  if (!host->block)
    return parse_function_header(host);
  if (tile_peek(parser, "else"))
    return parse_else(host);
  HostStatement *statement = NEW(arena_of(host), HostStatement);
  statement->location = tile_host_here(host);
  if (++parser->op_count > MAX_OPS)
    tile_parser_fail(parser, statement->location, "the module is above the limit of %d ops", MAX_OPS);
  while (statement->kind < HOST_STATEMENT_KINDS && !tile_accept(parser, tile_host_statement_name(statement->kind)))
    statement->kind++;
  if ((size_t)statement->kind >= COUNT_OF(parsers)) {
    tile_parser_expected(parser, "host.launch, host.call, host.let, host.alloc, host.require, host.for or host.if");
    return NULL;
  }
  parsers[statement->kind](host, statement);
  VECTOR_PUSH(arena_of(host), &host->block->statements, statement);
  return statement->body;
}

static void parse_line_and_block(Parser *parser, HostBlock *outer) {
  HostBlock *block = tile_parse_host_line(&(HostParser){parser, outer});
  if (!block || !tile_parser_descend(parser))
    return;
  tile_expect(parser, "{");
  while (!tile_accept(parser, "}") && !parser->failed)
    parse_line_and_block(parser, block);
  parser->depth--;
}

void tile_parse_host_function(Parser *parser) {
  parse_line_and_block(parser, NULL);
}
