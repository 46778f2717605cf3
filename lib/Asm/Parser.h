// The parts of the parser, which reads characters directly: what a token is depends on where it stands, as in 8x8xf32.
//
// The position is always past blanks and comments. The first fault is reported and moves the position to the end of
// the text for good, so every loop stops, and each function gives a harmless stand-in; callers test `failed` only
// before they trust what they parsed.
#pragma once

#include "Asm/Syntax.h"
#include "Asm/Template.h"

typedef struct {
  const char *at, *line_start;
  uint32_t line;
} Position;

typedef struct Binding Binding;

typedef struct {
  Arena *scratch;
  ParseOptions options;
  SourceFile file; // its text is terminated
  Position position;
  const uint32_t *columns; // if parameters were substituted, where each character stood in its line before
  bool is_fragment;        // the text is not the module's source
  bool failed;
  int depth;
  Map op_kinds, aliases;
  Module *module;  // that is being read
  size_t op_count; // in it
  Map bindings, origin_files;
  VECTOR(Binding *) scope; // the names in force, innermost last
} Parser;

// Parser.c
// Starts on a piece of text, such as a type, that is read into `module`.
Parser tile_open_fragment(Arena *scratch, Module *module, const char *name, Bytes text);
// Checks that all of the text was read.
TILE_CHECKED TileStatus tile_close_fragment(Parser *parser);

// Lexer.c
Location tile_parser_here(const Parser *parser);
PRINTF_LIKE(3) void tile_parser_fail(Parser *parser, Location location, const char *format, ...);
void tile_parser_expected(Parser *parser, const char *what); // and says what it found
void tile_parser_stop(Parser *parser);                       // after a fault that someone else has reported
void tile_parser_seek(Parser *parser, Position position);
void tile_parser_advance(Parser *parser, size_t characters);
bool tile_parser_descend(Parser *parser); // on success, the caller later lowers `depth`

static inline char tile_peek_character(const Parser *parser) {
  return *parser->position.at;
}

Bytes tile_peek_word(const Parser *parser); // empty if there is none
Bytes tile_peek_name(const Parser *parser); // what follows a sigil such as '%'
Bytes tile_without_dialect(Bytes name);
void tile_refuse_preview(Parser *parser, Bytes name); // if the op or type that is named here belongs to one

// Tokens are punctuation or whole words.
bool tile_peek(const Parser *parser, const char *token);
bool tile_accept(Parser *parser, const char *token);
void tile_expect(Parser *parser, const char *token);
// Whether the two tokens come next.
bool tile_peek_pair(Parser *parser, const char *first, const char *second);
// Drives `for (bool more = tile_open_list(...); more; more = tile_continue_list(...))`.
bool tile_open_list(Parser *parser, const char *open, const char *close);
bool tile_continue_list(Parser *parser, const char *close);

Attr tile_parse_string(Parser *parser); // these three live in the module
Attr tile_parse_key(Parser *parser);    // a word or a string
Attr tile_parse_symbol(Parser *parser);
int tile_hex_digit(char c); // or -1
// Skips up to a comma, a closing bracket or the end of the line, whichever comes first outside brackets.
void tile_skip_value(Parser *parser);

// ParserAliases.c
void tile_find_aliases(Parser *parser);
bool tile_parse_alias_definition(Parser *parser);
typedef const void *Production(Parser *parser);
// Runs `production` here, or on the definition of the alias that is here. NULL after a fault.
const void *tile_parse_aliased(Parser *parser, Production *production);
Location tile_parse_optional_origin(Parser *parser);
const Layout *tile_parse_layout(Parser *parser);

// ParserNumbers.c
int64_t tile_parse_integer(Parser *parser);
int64_t tile_parse_plain_integer(Parser *parser); // without a type after it
int64_t tile_parse_dimension(Parser *parser);     // decimal, and may run on into "x"
Attr tile_parse_integers(Parser *parser);         // `true` and `false` too
Attr tile_parse_typed_number(Parser *parser);
Attr tile_parse_dense(Parser *parser);

// ParserTypes.c
const Type *tile_parse_type(Parser *parser);
Types tile_parse_types(Parser *parser);
Types tile_parse_result_types(Parser *parser); // one, or any number in parentheses

// ParserAttributes.c
bool tile_peek_enumerator(const Parser *parser, AttrKey key);
void tile_parse_slot(Parser *parser, Op *op, const AttrSlot *slot);
void tile_parse_schedule(Parser *parser, Op *op);

// ParserGeneric.c
typedef struct {
  Attr segment_sizes, producer;
  bool has_function_type;
  Types parameters, results;
} StructuralAttrs;
// Reads a dictionary if one is here. Without `op` all of it is ignored; `structural` may be NULL too.
void tile_parse_optional_attributes(Parser *parser, Op *op, StructuralAttrs *structural);
void tile_parse_generic_op(Parser *parser, Op *op);
// Fails if a dictionary has left out one that has no default.
void tile_require_enumerators(Parser *parser, const Op *op);

// ParserParameters.c
void tile_parse_declarations(Parser *parser, Declarations *declarations);

// ParserHost.c
void tile_parse_host_function(Parser *parser);

// ParserOps.c
void tile_parse_op_syntax(Parser *parser, Op *op);

// ParserBlocks.c
typedef struct {
  Bytes name;
  Location location;
  size_t count; // of values, as in %x:2
} WrittenName;
typedef VECTOR(WrittenName) WrittenNames;

void tile_index_op_names(Parser *parser);
WrittenName tile_parse_value_name(Parser *parser);
Value *tile_parse_operand(Parser *parser);
// Checks a type that is written for the operand. `value` may be NULL after a fault.
void tile_check_written_type(Parser *parser, Location location, const Value *value, const Type *written);
// Reads "(%a: type, ...)" as the arguments of `block`.
WrittenNames tile_parse_arguments(Parser *parser, Block *block);
// Reads ops up to a closing brace, with `names` for the block's arguments, and adds a terminator if they have none.
void tile_parse_block(Parser *parser, Block *block, WrittenNames names);
void tile_add_implicit_terminator(Block *block);
void tile_parse_op(Parser *parser, Block *block);
