// Aliases, and the two things that are mostly written through them: locations and layouts.
//
// An alias stands for the text of its definition, which is parsed as whatever its use asks for, once in each module.
#include "Asm/Parser.h"

#include "IR/Origin.h"

typedef struct {
  Position definition;
  const Module *module; // in which `production` gave `value`
  Production *production;
  const void *value;
} Alias;

// With its sigil; empty if no alias is here. A name with a dot belongs to a dialect.
static Bytes peek_alias(const Parser *parser) {
  char sigil = tile_peek_character(parser);
  if (sigil != '#' && sigil != '!')
    return (Bytes){0};
  Bytes name = tile_peek_name(parser);
  return name.size && !memchr(name.data, '.', name.size) ? (Bytes){name.data - 1, name.size + 1} : (Bytes){0};
}

static bool note_definition(Parser *parser, bool replaces) {
  Bytes name = peek_alias(parser);
  if (!name.size)
    return false;
  tile_parser_advance(parser, name.size);
  if (!tile_accept(parser, "="))
    return false;
  if (replaces || !tile_map_get_bytes(&parser->aliases, name.data, name.size)) {
    Alias *alias = NEW(parser->scratch, Alias);
    alias->definition = parser->position;
    tile_map_put_bytes(parser->scratch, &parser->aliases, name.data, name.size, alias);
  }
  return true;
}

void tile_find_aliases(Parser *parser) {
  Position start = parser->position;
  while (tile_peek_character(parser)) {
    uint32_t line = parser->position.line;
    note_definition(parser, false);
    if (parser->position.line == line)
      tile_parser_advance(parser, strcspn(parser->position.at, "\n"));
  }
  parser->position = start;
}

bool tile_parse_alias_definition(Parser *parser) {
  if (!peek_alias(parser).size)
    return false;
  if (!note_definition(parser, true))
    tile_parser_expected(parser, "'='");
  tile_skip_value(parser);
  return true;
}

static const void *expand(Parser *parser, Bytes name, Production *production) {
  Alias *alias = tile_map_get_bytes(&parser->aliases, name.data, name.size);
  if (!alias) {
    tile_parser_fail(parser, tile_parser_here(parser), "the alias %.*s is not defined", (int)name.size, name.data);
    return NULL;
  }
  tile_parser_advance(parser, name.size);
  if (alias->module != parser->module || alias->production != production) {
    Position resume = parser->position;
    tile_parser_seek(parser, alias->definition);
    const void *value = tile_parse_aliased(parser, production);
    *alias = (Alias){alias->definition, parser->module, production, value};
    tile_parser_seek(parser, resume);
  }
  return alias->value;
}

const void *tile_parse_aliased(Parser *parser, Production *production) {
  if (!tile_parser_descend(parser))
    return NULL;
  Bytes name = peek_alias(parser);
  const void *value = name.size ? expand(parser, name, production) : production(parser);
  parser->depth--;
  return parser->failed ? NULL : value;
}

static Production produce_location;

static Location parse_location(Parser *parser) {
  const Location *location = tile_parse_aliased(parser, produce_location);
  return location ? *location : NO_LOCATION;
}

static Location parse_enclosed_location(Parser *parser) {
  tile_expect(parser, "(");
  Location location = parse_location(parser);
  tile_expect(parser, ")");
  return location;
}

// "file":line:column, perhaps a range; or "name", perhaps around a location.
static Location parse_named_location(Parser *parser) {
  Attr name = tile_parse_string(parser);
  if (!tile_accept(parser, ":"))
    return tile_peek(parser, "(") ? parse_enclosed_location(parser) : NO_LOCATION;
  Location location = {tile_map_get_bytes(&parser->origin_files, name.string, name.count)};
  if (!location.file) {
    Arena *arena = parser->module ? parser->module->arena : parser->scratch;
    location.file = tile_duplicate(arena, &(SourceFile){name.string}, sizeof(SourceFile));
    tile_map_put_bytes(parser->scratch, &parser->origin_files, name.string, name.count, location.file);
  }
  location.line = (uint32_t)tile_parse_plain_integer(parser);
  location.column = tile_accept(parser, ":") ? (uint32_t)tile_parse_plain_integer(parser) : 0;
  if (!tile_accept(parser, "to"))
    return location;
  if (!tile_peek(parser, ":"))
    tile_parse_plain_integer(parser);
  tile_expect(parser, ":");
  tile_parse_plain_integer(parser);
  return location;
}

static Location parse_call_site(Parser *parser) {
  tile_expect(parser, "(");
  Location callee = parse_location(parser);
  tile_expect(parser, "at");
  Location caller = parse_location(parser);
  tile_expect(parser, ")");
  return tile_origin_of_call(callee, caller);
}

static Location parse_fused(Parser *parser) {
  if (tile_accept(parser, "<")) {
    tile_skip_value(parser);
    tile_expect(parser, ">");
  }
  Location first = NO_LOCATION;
  for (bool more = tile_open_list(parser, "[", "]"); more; more = tile_continue_list(parser, "]")) {
    Location location = parse_location(parser);
    first = first.file ? first : location;
  }
  return first;
}

static Location parse_scoped_location(Parser *parser) {
  tile_expect(parser, "<");
  Location location = parse_location(parser);
  tile_expect(parser, "in");
  tile_skip_value(parser);
  tile_expect(parser, ">");
  return location;
}

static const void *produce_location(Parser *parser) {
  Location location = NO_LOCATION;
  if (tile_peek(parser, "\""))
    location = parse_named_location(parser);
  else if (tile_accept(parser, "loc"))
    location = parse_enclosed_location(parser);
  else if (tile_accept(parser, "callsite"))
    location = parse_call_site(parser);
  else if (tile_accept(parser, "fused"))
    location = parse_fused(parser);
  else if (tile_accept(parser, "#cuda_tile.di_loc") || tile_accept(parser, "di_loc"))
    location = parse_scoped_location(parser);
  else if (!tile_accept(parser, "unknown"))
    tile_parser_expected(parser, "a location");
  return tile_duplicate(parser->scratch, &location, sizeof location);
}

Location tile_parse_optional_origin(Parser *parser) {
  return tile_accept(parser, "loc") ? parse_enclosed_location(parser) : NO_LOCATION;
}

static void parse_columns(Parser *parser, const char *name, LinearMap *map) {
  tile_expect(parser, name);
  tile_expect(parser, "=");
  for (bool more = tile_open_list(parser, "[", "]"); more; more = tile_continue_list(parser, "]")) {
    Location location = tile_parser_here(parser);
    int64_t column = tile_parse_plain_integer(parser);
    if (column < 0 || column > UINT32_MAX || map->count == LINEAR_MAP_BITS)
      tile_parser_fail(parser, location, "a layout has at most %d columns of 32 bits each", LINEAR_MAP_BITS);
    else
      tile_linear_push(map, (uint32_t)column);
  }
}

static const void *produce_layout(Parser *parser) {
  Layout layout = {0};
  tile_expect(parser, "layout");
  tile_expect(parser, "<");
  if (tile_peek(parser, "offsets")) {
    parse_columns(parser, "offsets", &layout.local);
  } else {
    parse_columns(parser, "registers", &layout.local);
    tile_expect(parser, ",");
    Location lanes = tile_parser_here(parser);
    parse_columns(parser, "lanes", &layout.threads);
    if (layout.threads.count != LANE_BITS)
      tile_parser_fail(parser, lanes, "expected %d lane columns, found %d", LANE_BITS, layout.threads.count);
    tile_expect(parser, ",");
    parse_columns(parser, "warps", &layout.threads);
  }
  tile_expect(parser, ">");
  return tile_layout_intern(parser->module, &layout);
}

const Layout *tile_parse_layout(Parser *parser) {
  return tile_parse_aliased(parser, produce_layout);
}
