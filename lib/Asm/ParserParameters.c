// Declarations of parameters, and their values.
#include "Asm/Parser.h"

static const char *parse_name(Parser *parser, Arena *arena) {
  Bytes word = tile_peek_word(parser);
  if (!word.size)
    tile_parser_expected(parser, "a name");
  tile_parser_advance(parser, word.size);
  return tile_duplicate_string(arena, word.data, word.size);
}

static TileArgument parse_number(Parser *parser) {
  Position start = parser->position;
  const char *digits = start.at + (*start.at == '-');
  const char *rest = digits + strspn(digits, "0123456789");
  if (!*rest || !strchr(".eE", *rest))
    return tile_integer(NULL, tile_parse_plain_integer(parser));
  Attr number = tile_parse_typed_number(parser);
  if (parser->failed)
    return tile_float(NULL, 0);
  return tile_float(NULL, tile_float_decode(tile_float_format(number.type), (uint64_t)number.integer));
}

static TileArgument parse_value(Parser *parser, Arena *arena);

static TileArgument parse_definition(Parser *parser, Arena *arena) {
  const char *name = parse_name(parser, arena);
  tile_expect(parser, "=");
  TileArgument value = parse_value(parser, arena);
  value.name = name;
  return value;
}

static TileArgument parse_items(Parser *parser, Arena *arena, bool is_map) {
  const char *close = is_map ? "}" : "]";
  TileArguments items = {0};
  if (tile_parser_descend(parser)) {
    for (bool more = tile_open_list(parser, is_map ? "{" : "[", close); more; more = tile_continue_list(parser, close))
      VECTOR_PUSH(arena, &items, is_map ? parse_definition(parser, arena) : parse_value(parser, arena));
    parser->depth--;
  }
  return is_map ? tile_map(NULL, items.items, items.count) : tile_list(NULL, items.items, items.count);
}

static TileArgument parse_value(Parser *parser, Arena *arena) {
  char next = tile_peek_character(parser);
  if (next == '[' || next == '{')
    return parse_items(parser, arena, next == '{');
  if (next == '-' || tile_is_digit(next))
    return parse_number(parser);
  bool is_true = tile_accept(parser, "true");
  if (is_true || tile_accept(parser, "false"))
    return tile_bool(NULL, is_true);
  if (!tile_is_word_start(next) && next != '!')
    tile_parser_expected(parser, "a number, true, false, a type, a list or a map");
  return tile_type(NULL, tile_type_string(arena, tile_parse_type(parser)));
}

static TileArgumentKind parse_kind(Parser *parser) {
  for (TileArgumentKind kind = TILE_ARGUMENT_INTEGER; kind <= TILE_ARGUMENT_MAP; kind++)
    if (tile_accept(parser, tile_argument_kind_name(kind)))
      return kind;
  tile_parser_expected(parser, "int, float, bool, type, list or map");
  return 0;
}

static TileArgument parse_value_for(Parser *parser, Arena *arena, Declaration declaration) {
  declaration.location = tile_parser_here(parser);
  TileArgument value = parse_value(parser, arena);
  TileArgument canonical = value;
  if (!parser->failed && tile_canonical_value(arena, &declaration, &value, &canonical) != TILE_OK)
    tile_parser_stop(parser);
  return canonical;
}

static const TileArgument *keep(Arena *arena, TileArgument value) {
  return tile_duplicate(arena, &value, sizeof value);
}

static void parse_candidates(Parser *parser, Arena *arena, Declaration *declaration) {
  TileArguments items = {0};
  tile_expect(parser, "[");
  do
    VECTOR_PUSH(arena, &items, parse_value_for(parser, arena, *declaration));
  while (tile_continue_list(parser, "]"));
  declaration->candidates = keep(arena, tile_list(NULL, items.items, items.count));
  if (!declaration->fallback)
    declaration->fallback = items.items;
}

static const char *parse_run_time_name(Parser *parser, Arena *arena) {
  Bytes name = tile_parse_value_name(parser).name;
  return tile_duplicate_string(arena, name.data, name.size);
}

// $NAME [: KIND] [of %TENSOR] [= DEFAULT] [tune [CANDIDATE, ...]]
static void parse_compile_time(Parser *parser, Arena *arena, Declaration *declaration) {
  tile_expect(parser, "$");
  declaration->name = parse_name(parser, arena);
  if (tile_accept(parser, ":"))
    declaration->kind = parse_kind(parser);
  if (declaration->kind == TILE_ARGUMENT_TYPE && tile_accept(parser, "of"))
    declaration->type_of = parse_run_time_name(parser, arena);
  if (tile_accept(parser, "="))
    declaration->fallback = keep(arena, parse_value_for(parser, arena, *declaration));
  if (tile_accept(parser, "tune"))
    parse_candidates(parser, arena, declaration);
}

static void parse_declaration(Parser *parser, Arena *arena, Declarations *declarations) {
  Location location = tile_parser_here(parser);
  Declaration declaration = {.location = parser->is_fragment ? NO_LOCATION : location,
                             .is_run_time = parser->is_fragment && tile_peek(parser, "%")};
  if (declaration.is_run_time)
    declaration.name = parse_run_time_name(parser, arena);
  else
    parse_compile_time(parser, arena, &declaration);
  if (tile_find_declaration(declarations, declaration.name) < declarations->count)
    tile_parser_fail(parser, location, "'%s' is already declared", declaration.name);
  VECTOR_PUSH(arena, declarations, declaration);
}

void tile_parse_declarations(Parser *parser, Declarations *declarations) {
  while (tile_accept(parser, "param"))
    parse_declaration(parser, parser->module->arena, declarations);
}

// Types need a module to be in, if only until they are printed.
static Parser open_alone(Arena *arena, const char *source, Bytes text) {
  Module *module = tile_module_new(tile_arena_context(arena), "");
  return tile_open_fragment(module->arena, module, source, text);
}

static TileStatus close_alone(Parser *parser) {
  TileStatus status = tile_close_fragment(parser);
  tile_module_destroy(parser->module);
  return status;
}

TileStatus tile_parse_definitions(Arena *arena, const char *source, Bytes text, TileArguments *values) {
  Parser parser = open_alone(arena, source, text);
  while (tile_peek_character(&parser)) {
    VECTOR_PUSH(arena, values, parse_definition(&parser, arena));
    tile_accept(&parser, ",");
  }
  return close_alone(&parser);
}

TileStatus tile_parse_parameter_list(Arena *arena, const char *source, const char *text, Declarations *declarations) {
  Parser parser = open_alone(arena, source, (Bytes){text, strlen(text)});
  for (bool more = tile_peek_character(&parser); more; more = tile_accept(&parser, ","))
    parse_declaration(&parser, arena, declarations);
  return close_alone(&parser);
}

TileStatus tile_canonical_type(Arena *arena, const char *source, const char *text, const char **canonical) {
  Parser parser = open_alone(arena, source, (Bytes){text, strlen(text)});
  *canonical = tile_type_string(arena, tile_parse_type(&parser));
  return close_alone(&parser);
}
