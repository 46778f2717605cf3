// The tokens of PTX. An opcode with its modifiers is one word; a directive or a type starts at its dot.
#pragma once

#include "Support/Diagnostic.h"

typedef enum { PTX_END, PTX_WORD, PTX_DIRECTIVE, PTX_NUMBER, PTX_STRING, PTX_MARK } PtxTokenKind;

typedef struct {
  PtxTokenKind kind;
  Bytes text;
  Location location;
} PtxToken;

typedef struct {
  TileContext *context;
  const SourceFile *file; // its text is terminated
  const char *cursor, *line_start;
  uint32_t line;
  PtxToken token;
} PtxLexer;

PtxLexer tile_ptx_lexer(TileContext *context, const SourceFile *file);

// Returns the current token and moves past it.
PtxToken tile_ptx_next(PtxLexer *lexer);

bool tile_ptx_is(Bytes text, const char *word);
// The place of `text` among the words of `list`, which spaces separate, or -1.
int tile_ptx_index(Bytes text, const char *list);

bool tile_ptx_accept(PtxLexer *lexer, const char *text);
// `mark` is one character.
TILE_CHECKED TileStatus tile_ptx_expect(PtxLexer *lexer, const char *mark);
TILE_CHECKED TileStatus tile_ptx_word(PtxLexer *lexer, PtxToken *word);
// A signed integer, or the bits of a float written with 0f or 0d.
TILE_CHECKED TileStatus tile_ptx_number(PtxLexer *lexer, uint64_t *value);
// An integer from 0 to `most`.
TILE_CHECKED TileStatus tile_ptx_count(PtxLexer *lexer, uint32_t most, uint32_t *value);

void tile_ptx_report_unexpected(const PtxLexer *lexer, const char *expected);
#define tile_ptx_unexpected(lexer, expected) (tile_ptx_report_unexpected(lexer, expected), TILE_ERROR_INPUT)
#define tile_ptx_refuse(lexer, token)                                                                                  \
  tile_fail((lexer)->context, TILE_ERROR_UNSUPPORTED, (token).location, "the simulator does not support '%.*s'",       \
            (int)(token).text.size, (token).text.data)
