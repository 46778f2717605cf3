#include "Sim/Lexer.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool is_name_character(char character) {
  return isalnum((unsigned char)character) || character == '_' || character == '$';
}

static const char *comment_end(const char *at) {
  if (at[0] != '/')
    return at;
  if (at[1] == '/')
    return at + strcspn(at, "\n");
  const char *close = at[1] == '*' ? strstr(at + 2, "*/") : NULL;
  return close ? close + 2 : at;
}

static void skip_blanks(PtxLexer *lexer) {
  for (;;) {
    const char *end = isspace((unsigned char)*lexer->cursor) ? lexer->cursor + 1 : comment_end(lexer->cursor);
    if (end == lexer->cursor)
      return;
    while (lexer->cursor < end) {
      if (*lexer->cursor++ == '\n') {
        lexer->line++;
        lexer->line_start = lexer->cursor;
      }
    }
  }
}

static const char *name_end(const char *at, bool with_dots) {
  for (;; at++) {
    if (at[0] == ':' && at[1] == ':')
      at++;
    else if (!is_name_character(*at) && !(with_dots && *at == '.'))
      return at;
  }
}

// NULL if the line ends first.
static const char *string_end(const char *at) {
  for (at++; *at && *at != '\n'; at++) {
    if (*at == '"')
      return at + 1;
    if (*at == '\\' && at[1])
      at++;
  }
  return NULL;
}

static PtxTokenKind scan(const char *start, const char **end) {
  if (*start == '.' && is_name_character(start[1])) {
    *end = name_end(start + 1, false);
    return PTX_DIRECTIVE;
  }
  if (is_name_character(*start) || *start == '%') {
    *end = name_end(start + 1, true);
    return isdigit((unsigned char)*start) ? PTX_NUMBER : PTX_WORD;
  }
  if (*start == '"' && (*end = string_end(start)))
    return PTX_STRING;
  *end = *start ? start + 1 : start;
  return *start ? PTX_MARK : PTX_END;
}

PtxToken tile_ptx_next(PtxLexer *lexer) {
  PtxToken passed = lexer->token;
  skip_blanks(lexer);
  const char *start = lexer->cursor;
  PtxTokenKind kind = scan(start, &lexer->cursor);
  Location location = {lexer->file, lexer->line, (uint32_t)(start - lexer->line_start) + 1};
  lexer->token = (PtxToken){kind, {start, (size_t)(lexer->cursor - start)}, location};
  return passed;
}

PtxLexer tile_ptx_lexer(TileContext *context, const SourceFile *file) {
  PtxLexer lexer = {context, file, file->text.data, file->text.data, 1};
  tile_ptx_next(&lexer);
  return lexer;
}

bool tile_ptx_is(Bytes text, const char *word) {
  return text.size && *text.data == *word && !strncmp(text.data, word, text.size) && !word[text.size];
}

int tile_ptx_index(Bytes text, const char *list) {
  for (int index = 0; *list; index++) {
    size_t size = strcspn(list, " ");
    if (size == text.size && !memcmp(list, text.data, size))
      return index;
    list += size + (list[size] == ' ');
  }
  return -1;
}

bool tile_ptx_accept(PtxLexer *lexer, const char *text) {
  bool found = tile_ptx_is(lexer->token.text, text);
  if (found)
    tile_ptx_next(lexer);
  return found;
}

void tile_ptx_report_unexpected(const PtxLexer *lexer, const char *expected) {
  PtxToken token = lexer->token;
  if (token.kind == PTX_END)
    tile_report(lexer->context, TILE_SEVERITY_ERROR, token.location, "expected %s, found the end of the file",
                expected);
  else
    tile_report(lexer->context, TILE_SEVERITY_ERROR, token.location, "expected %s, found '%.*s'", expected,
                (int)token.text.size, token.text.data);
}

TileStatus tile_ptx_expect(PtxLexer *lexer, const char *mark) {
  if (tile_ptx_accept(lexer, mark))
    return TILE_OK;
  return tile_ptx_unexpected(lexer, ((char[]){'\'', *mark, '\'', 0}));
}

TileStatus tile_ptx_word(PtxLexer *lexer, PtxToken *word) {
  if (lexer->token.kind != PTX_WORD)
    return tile_ptx_unexpected(lexer, "a name");
  *word = tile_ptx_next(lexer);
  return TILE_OK;
}

TileStatus tile_ptx_number(PtxLexer *lexer, uint64_t *value) {
  bool negative = tile_ptx_accept(lexer, "-");
  Bytes text = lexer->token.text;
  if (lexer->token.kind != PTX_NUMBER)
    return tile_ptx_unexpected(lexer, "a number");
  int prefix = text.data[0] == '0' ? tolower((unsigned char)text.data[1]) : 0;
  bool is_float = prefix == 'f' || prefix == 'd';
  char *end = NULL;
  errno = 0;
  if (is_float || prefix == 'b')
    *value = strtoull(text.data + 2, &end, is_float ? 16 : 2);
  else
    *value = strtoull(text.data, &end, 0);
  if (errno || end + (*end == 'U') != text.data + text.size)
    return tile_ptx_unexpected(lexer, "a 64-bit integer, or a float in hexadecimal");
  if (negative)
    *value = is_float ? *value ^ (uint64_t)1 << (prefix == 'f' ? 31 : 63) : -*value;
  tile_ptx_next(lexer);
  return TILE_OK;
}

TileStatus tile_ptx_count(PtxLexer *lexer, uint32_t most, uint32_t *value) {
  Location location = lexer->token.location;
  uint64_t number = 0;
  TILE_TRY(tile_ptx_number(lexer, &number));
  if (number > most)
    return tile_error(lexer->context, location, "expected a number from 0 to %u, found %lld", most, (long long)number);
  *value = (uint32_t)number;
  return TILE_OK;
}
