// Blanks, words, punctuation and strings.
#include "Asm/Parser.h"

#include "IR/Verifier.h"
#include "Support/Utf8.h"

enum { LONGEST_QUOTE = 40 };

static const char *text_end(const Parser *parser) {
  return parser->file.text.data + parser->file.text.size;
}

Location tile_parser_here(const Parser *parser) {
  const Position *position = &parser->position;
  const SourceFile *file = parser->module && !parser->is_fragment ? parser->module->location.file : &parser->file;
  if (parser->columns)
    return (Location){file, position->line, parser->columns[position->at - parser->file.text.data]};
  return (Location){file, position->line, (uint32_t)(position->at - position->line_start) + 1};
}

void tile_parser_stop(Parser *parser) {
  parser->failed = true;
  parser->position.at = text_end(parser);
}

void tile_parser_fail(Parser *parser, Location location, const char *format, ...) {
  if (parser->failed)
    return;
  va_list arguments;
  va_start(arguments, format);
  tile_report_list(tile_arena_context(parser->scratch), TILE_SEVERITY_ERROR, NULL, location, format, arguments);
  va_end(arguments);
  tile_parser_stop(parser);
}

// Of the UTF-8 sequence here, or 0 if there is none of more than one byte.
static uint32_t code_point_at(const char *at) {
  size_t size = tile_utf8_character_size((Bytes){at, strnlen(at, sizeof(uint32_t))});
  uint32_t point = size > 1 ? *at & 0x7f >> size : 0;
  for (size_t i = 1; i < size; i++)
    point = point << 6 | (at[i] & 0x3f);
  return point;
}

void tile_parser_expected(Parser *parser, const char *what) {
  const char *at = parser->position.at;
  Location here = tile_parser_here(parser);
  int size = 1;
  if (tile_is_word_part(*at) || (*at && strchr("%@#!-", *at)))
    while (size < LONGEST_QUOTE && tile_is_word_part(at[size]))
      size++;
  if (at == text_end(parser))
    tile_parser_fail(parser, here, "expected %s, found the end of the file", what);
  else if (code_point_at(at)) // such as a no-break space or a curly quote, which the source line would not give away
    tile_parser_fail(parser, here, "expected %s, found U+%04X; only comments and strings may go beyond ASCII", what,
                     code_point_at(at));
  else if (*at < ' ' || *at > '~')
    tile_parser_fail(parser, here, "expected %s, found the byte 0x%02X", what, (unsigned char)*at);
  else
    tile_parser_fail(parser, here, "expected %s, found '%.*s'", what, size, at);
}

void tile_parser_seek(Parser *parser, Position position) {
  if (!parser->failed)
    parser->position = position;
}

static const char *end_of_line(const char *at) {
  return at + strcspn(at, "\n");
}

void tile_parser_advance(Parser *parser, size_t characters) {
  if (parser->failed)
    return;
  Position *position = &parser->position;
  for (position->at += characters;;) {
    char c = *position->at;
    if (c == '\n') {
      position->line++;
      position->line_start = ++position->at;
    } else if (c == ' ' || c == '\t' || c == '\r' || c == '\f') {
      position->at++;
    } else if (c == '/' && position->at[1] == '/') {
      position->at = end_of_line(position->at);
    } else {
      return;
    }
  }
}

bool tile_parser_descend(Parser *parser) {
  if (parser->depth >= MAX_NESTING)
    tile_parser_fail(parser, tile_parser_here(parser), "nesting is deeper than the limit of %d", MAX_NESTING);
  parser->depth += !parser->failed;
  return !parser->failed;
}

Bytes tile_peek_word(const Parser *parser) {
  Bytes word = {parser->position.at, 0};
  if (tile_is_word_start(*word.data))
    while (tile_is_word_part(word.data[word.size]))
      word.size++;
  return word;
}

Bytes tile_peek_name(const Parser *parser) {
  Bytes name = {parser->position.at + (tile_peek_character(parser) != '\0'), 0};
  while (tile_is_word_part(name.data[name.size]) || (name.data[name.size] == '-' && name.data[name.size + 1] != '>'))
    name.size++;
  return name;
}

Bytes tile_without_dialect(Bytes name) {
  static const char prefix[] = "cuda_tile.";
  size_t size = sizeof prefix - 1;
  return name.size > size && memcmp(name.data, prefix, size) == 0 ? (Bytes){name.data + size, name.size - size} : name;
}

void tile_refuse_preview(Parser *parser, Bytes name) {
  if (strncmp(name.data, "preview$", strlen("preview$")) == 0)
    tile_parser_fail(parser, tile_parser_here(parser), "'%.*s' " USES_PREVIEW, (int)name.size, name.data);
}

bool tile_peek(const Parser *parser, const char *token) {
  const char *at = parser->position.at;
  bool is_word = tile_is_word_start(*token);
  for (; *token; token++, at++)
    if (*at != *token)
      return false;
  return !is_word || !tile_is_word_part(*at);
}

bool tile_accept(Parser *parser, const char *token) {
  if (!tile_peek(parser, token))
    return false;
  tile_parser_advance(parser, strlen(token));
  return true;
}

void tile_expect(Parser *parser, const char *token) {
  if (!tile_accept(parser, token) && !parser->failed)
    tile_parser_expected(parser, tile_format(parser->scratch, "'%s'", token));
}

bool tile_peek_pair(Parser *parser, const char *first, const char *second) {
  Position start = parser->position;
  bool found = tile_accept(parser, first) && tile_peek(parser, second);
  tile_parser_seek(parser, start);
  return found;
}

bool tile_open_list(Parser *parser, const char *open, const char *close) {
  tile_expect(parser, open);
  return !tile_accept(parser, close) && !parser->failed;
}

bool tile_continue_list(Parser *parser, const char *close) {
  if (tile_accept(parser, ","))
    return true;
  if (!tile_accept(parser, close) && !parser->failed)
    tile_parser_expected(parser, tile_format(parser->scratch, "',' or '%s'", close));
  return false;
}

int tile_hex_digit(char c) {
  if (tile_is_digit(c))
    return c - '0';
  return (c | ' ') >= 'a' && (c | ' ') <= 'f' ? (c | ' ') - 'a' + 10 : -1;
}

// The closing quote of the string that opens at `at`, or else where its line ends.
static const char *string_end(const char *at) {
  for (at++; *at && *at != '"' && *at != '\n'; at++)
    at += *at == '\\' && (at[1] == '"' || at[1] == '\\');
  return at;
}

// Returns the length of the escape, or 0 if it is none.
static size_t unescape(const char *escape, char *out) {
  if (tile_hex_digit(escape[1]) >= 0 && tile_hex_digit(escape[2]) >= 0) {
    *out = (char)(16 * tile_hex_digit(escape[1]) + tile_hex_digit(escape[2]));
    return 3;
  }
  *out = escape[1] == 'n' ? '\n' : escape[1] == 't' ? '\t' : escape[1];
  return strchr("nt\"\\", escape[1]) ? 2 : 0;
}

Attr tile_parse_string(Parser *parser) {
  const char *start = parser->position.at;
  const char *end = *start == '"' ? string_end(start) : start;
  if (*start != '"')
    tile_parser_expected(parser, "a string");
  else if (*end != '"')
    tile_parser_fail(parser, tile_parser_here(parser), "the string has no closing quote on its line");
  char *text = NEW_ARRAY(parser->module ? parser->module->arena : parser->scratch, char, (size_t)(end - start) + 1);
  size_t size = 0;
  for (const char *at = start + 1; at < end && !parser->failed; size++) {
    text[size] = *at;
    size_t length = *at == '\\' ? unescape(at, &text[size]) : 1;
    if (!length)
      tile_parser_fail(parser, tile_parser_here(parser),
                       "unknown escape in a string; expected \\n, \\t, \\\", \\\\ or two hexadecimal digits");
    at += length;
  }
  tile_parser_advance(parser, (size_t)(end + 1 - start));
  return (Attr){ATTR_KIND_STRING, .count = size, .string = text};
}

Attr tile_parse_key(Parser *parser) {
  if (tile_peek_character(parser) == '"')
    return tile_parse_string(parser);
  Bytes word = tile_peek_word(parser);
  if (!word.size)
    tile_parser_expected(parser, "a name");
  tile_parser_advance(parser, word.size);
  Arena *arena = parser->module ? parser->module->arena : parser->scratch;
  return (Attr){ATTR_KIND_STRING, .count = word.size, .string = tile_duplicate_string(arena, word.data, word.size)};
}

Attr tile_parse_symbol(Parser *parser) {
  if (!tile_accept(parser, "@"))
    tile_parser_expected(parser, "a name that starts with '@'");
  return tile_parse_key(parser);
}

void tile_skip_value(Parser *parser) {
  uint32_t line = parser->position.line;
  for (size_t open = 0; tile_peek_character(parser);) {
    const char *at = parser->position.at;
    bool closes = strchr(")]}>", *at);
    if (!open && (closes || *at == ',' || parser->position.line != line))
      return;
    open += (strchr("([{<", *at) != NULL) - (size_t)closes;
    line = parser->position.line;
    const char *last = *at == '"' ? string_end(at) : at + (*at == '-' && at[1] == '>');
    tile_parser_advance(parser, (size_t)(last - at) + (*last && *last != '\n'));
  }
}
