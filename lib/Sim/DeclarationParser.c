// Names, and the declarations that make them: registers, variables and parameters, each given its place in memory.
#include "Sim/Decoder.h"
#include "Sim/Parser.h"

#include <ctype.h>
#include <string.h>

enum { MOST_LOCAL_BYTES = 512 * 1024, MOST_CONSTANT_BYTES = 128 * 1024, MOST_ALIGNMENT = 1 << 16 };

typedef struct {
  PtxToken name;
  const PtxType *type;
  uint32_t alignment;
  uint64_t size;
  bool is_dynamic;
} Declarator;

Row tile_ptx_add_row(Parser *parser, RowInfo info) {
  VECTOR_PUSH(parser->arena, &parser->kernel->rows, info);
  return (Row)parser->kernel->rows.count - 1;
}

Symbol *tile_ptx_declare(Parser *parser, Scope *scope, Bytes name, Symbol symbol) {
  Symbol *stored = tile_duplicate(parser->scratch, &symbol, sizeof symbol);
  tile_map_put_bytes(parser->scratch, symbol.kind == SYMBOL_RANGE ? &scope->ranges : &scope->symbols, name.data,
                     name.size, stored);
  return stored;
}

static Symbol *declare_register(Parser *parser, Scope *scope, Bytes name, bool is_predicate) {
  RowInfo info = {ROW_REGISTER, 0, tile_duplicate_string(parser->arena, name.data, name.size), is_predicate};
  return tile_ptx_declare(parser, scope, name, (Symbol){SYMBOL_REGISTER, .index = tile_ptx_add_row(parser, info)});
}

static const Symbol *find_range(const Scope *scope, Bytes name) {
  uint64_t number = 0;
  uint64_t weight = 1;
  for (size_t stem = name.size; stem > 1 && isdigit((unsigned char)name.data[stem - 1]); stem--, weight *= 10) {
    number += weight * (uint64_t)(name.data[stem - 1] - '0');
    const Symbol *range = tile_map_get_bytes(&scope->ranges, name.data, stem - 1);
    if (range && number < range->index)
      return range;
  }
  return NULL;
}

Symbol *tile_ptx_look_up(Parser *parser, Scope *scope, Bytes name) {
  for (; scope; scope = scope->outer) {
    Symbol *symbol = tile_map_get_bytes(&scope->symbols, name.data, name.size);
    if (symbol)
      return symbol;
    const Symbol *range = find_range(scope, name);
    if (range)
      return declare_register(parser, scope, name, range->is_predicate);
  }
  return NULL;
}

static uint64_t place(uint64_t *top, uint64_t size, uint32_t alignment) {
  uint64_t address = round_up(*top, alignment);
  *top = address + size;
  return address;
}

uint64_t tile_ptx_address_of(Parser *parser, Symbol *variable) {
  SimKernel *kernel = parser->kernel;
  if (variable->space == SPACE_SHARED && !variable->extent.address) {
    variable->extent.address = place(&kernel->shared_size, variable->extent.size, variable->alignment);
    VECTOR_PUSH(parser->arena, &kernel->shared_variables, variable->extent);
    if (variable->is_dynamic && !kernel->dynamic_shared)
      kernel->dynamic_shared = variable->extent.address;
  }
  return variable->extent.address;
}

static TileStatus parse_alignment(PtxLexer *lexer, uint32_t *alignment) {
  Location location = lexer->token.location;
  TILE_TRY(tile_ptx_count(lexer, MOST_ALIGNMENT, alignment));
  if (!is_power_of_two(*alignment))
    return tile_error(lexer->context, location, "expected a power of two, found %u", *alignment);
  return TILE_OK;
}

// Reads the type and the attributes around it. What follows .ptr describes the memory pointed to.
static TileStatus parse_type(PtxLexer *lexer, Declarator *declarator) {
  bool is_pointer = false;
  while (lexer->token.kind == PTX_DIRECTIVE) {
    PtxToken token = tile_ptx_next(lexer);
    const PtxType *type = tile_ptx_type((Bytes){token.text.data + 1, token.text.size - 1});
    uint32_t ignored = 0;
    if (type)
      declarator->type = type;
    else if (tile_ptx_is(token.text, ".align"))
      TILE_TRY(parse_alignment(lexer, is_pointer ? &ignored : &declarator->alignment));
    else if (tile_ptx_index(token.text, ".ptr .global .shared .const .local") >= 0)
      is_pointer = true;
    else
      return tile_ptx_refuse(lexer, token);
  }
  return declarator->type ? TILE_OK : tile_ptx_unexpected(lexer, "a type");
}

static TileStatus parse_declarator(PtxLexer *lexer, Space space, Declarator *declarator) {
  TILE_TRY(parse_type(lexer, declarator));
  TILE_TRY(tile_ptx_word(lexer, &declarator->name));
  declarator->size = larger(size_of_type(declarator->type), 1);
  declarator->alignment = larger(declarator->alignment, declarator->size);
  while (tile_ptx_accept(lexer, "[")) {
    uint32_t count = 0;
    declarator->is_dynamic = tile_ptx_is(lexer->token.text, "]");
    if (declarator->is_dynamic && space != SPACE_SHARED)
      return tile_fail(lexer->context, TILE_ERROR_UNSUPPORTED, lexer->token.location,
                       "the simulator does not support arrays without a size, except in shared memory");
    if (!declarator->is_dynamic)
      TILE_TRY(tile_ptx_count(lexer, UINT32_MAX / larger(declarator->size, 1), &count));
    TILE_TRY(tile_ptx_expect(lexer, "]"));
    declarator->size *= count;
  }
  return TILE_OK;
}

TileStatus tile_ptx_fail_too_large(Parser *parser, Location location, const char *space, uint64_t size, int most) {
  return tile_error(parser->lexer.context, location, "expected at most %d bytes of %s memory, found %llu", most, space,
                    (unsigned long long)size);
}

static TileStatus allocate(Parser *parser, const Declarator *declarator, Space space, uint64_t *address) {
  SimKernel *kernel = parser->kernel;
  Location location = declarator->name.location;
  Bytes name = declarator->name.text;
  const uint64_t *shared = tile_map_get_bytes(&kernel->globals, name.data, name.size);
  if (space == SPACE_GLOBAL && shared && !parser->scope->outer) {
    *address = *shared;
  } else if (space == SPACE_GLOBAL) {
    // Buffers are aligned to 256 bytes.
    TILE_TRY(tile_memory_allocate(kernel->memory, declarator->size + (declarator->alignment - 1) / 256 * 256, address));
    *address = round_up(*address, declarator->alignment);
    tile_map_put_bytes(parser->arena, &kernel->globals, name.data, name.size,
                       tile_duplicate(parser->arena, address, sizeof *address));
  } else if (space == SPACE_LOCAL) {
    *address = place(&parser->local_top, declarator->size, declarator->alignment);
    kernel->local_size = larger(kernel->local_size, parser->local_top);
    if (kernel->local_size > MOST_LOCAL_BYTES)
      return tile_ptx_fail_too_large(parser, location, "local", kernel->local_size, MOST_LOCAL_BYTES);
  } else if (space == SPACE_CONSTANT) {
    uint64_t top = larger(kernel->constants.size, FIRST_ADDRESS);
    *address = place(&top, declarator->size, declarator->alignment);
    if (top > MOST_CONSTANT_BYTES)
      return tile_ptx_fail_too_large(parser, location, "constant", top, MOST_CONSTANT_BYTES);
    while (kernel->constants.size < top)
      tile_text_append(&kernel->constants, "", 1);
  }
  return TILE_OK;
}

static Symbol *declare_variable(Parser *parser, const Declarator *declarator, Space space, uint64_t address) {
  Symbol symbol = {
      SYMBOL_VARIABLE, space, {address, declarator->size}, declarator->alignment, .is_dynamic = declarator->is_dynamic};
  return tile_ptx_declare(parser, parser->scope, declarator->name.text, symbol);
}

static TileStatus parse_initial_value(Parser *parser, uint64_t *value) {
  PtxLexer *lexer = &parser->lexer;
  if (lexer->token.kind != PTX_WORD)
    return tile_ptx_number(lexer, value);
  bool is_generic = tile_ptx_accept(lexer, "generic");
  if (is_generic)
    TILE_TRY(tile_ptx_expect(lexer, "("));
  Symbol *symbol = tile_ptx_look_up(parser, parser->scope, lexer->token.text);
  if (!symbol || symbol->kind != SYMBOL_VARIABLE)
    return tile_ptx_unexpected(lexer, "a variable");
  tile_ptx_next(lexer);
  if (is_generic)
    TILE_TRY(tile_ptx_expect(lexer, ")"));
  if (tile_ptx_accept(lexer, "+"))
    TILE_TRY(tile_ptx_number(lexer, value));
  *value += tile_ptx_address_of(parser, symbol) + (is_generic ? window_of(symbol->space) : 0);
  return TILE_OK;
}

static TileStatus parse_initialiser(Parser *parser, const Declarator *declarator, char *bytes) {
  PtxLexer *lexer = &parser->lexer;
  bool is_list = tile_ptx_accept(lexer, "{");
  size_t size = size_of_type(declarator->type);
  uint64_t offset = 0;
  do {
    uint64_t value = 0;
    if (offset + size > declarator->size)
      return tile_ptx_unexpected(lexer, "no more values");
    TILE_TRY(parse_initial_value(parser, &value));
    memcpy(bytes + offset, &value, size);
    offset += size;
  } while (is_list && tile_ptx_accept(lexer, ","));
  return is_list ? tile_ptx_expect(lexer, "}") : TILE_OK;
}

TileStatus tile_ptx_parse_variable(Parser *parser, Space space) {
  SimKernel *kernel = parser->kernel;
  Declarator declarator = {0};
  uint64_t address = 0;
  TILE_TRY(parse_declarator(&parser->lexer, space, &declarator));
  TILE_TRY(allocate(parser, &declarator, space, &address));
  declare_variable(parser, &declarator, space, address);
  if ((space == SPACE_GLOBAL || space == SPACE_CONSTANT) && tile_ptx_accept(&parser->lexer, "=")) {
    char *bytes = space == SPACE_GLOBAL ? tile_memory_find(kernel->memory, address, declarator.size)
                                        : kernel->constants.data + address;
    TILE_TRY(parse_initialiser(parser, &declarator, bytes));
  }
  return tile_ptx_expect(&parser->lexer, ";");
}

TileStatus tile_ptx_parse_registers(Parser *parser) {
  PtxLexer *lexer = &parser->lexer;
  Declarator declarator = {0};
  TILE_TRY(parse_type(lexer, &declarator));
  do {
    Symbol range = {SYMBOL_RANGE, .is_predicate = declarator.type->bits == 1};
    TILE_TRY(tile_ptx_word(lexer, &declarator.name));
    if (!tile_ptx_accept(lexer, "<")) {
      declare_register(parser, parser->scope, declarator.name.text, range.is_predicate);
      continue;
    }
    TILE_TRY(tile_ptx_count(lexer, UINT32_MAX, &range.index));
    TILE_TRY(tile_ptx_expect(lexer, ">"));
    tile_ptx_declare(parser, parser->scope, declarator.name.text, range);
  } while (tile_ptx_accept(lexer, ","));
  return tile_ptx_expect(lexer, ";");
}

TileStatus tile_ptx_parse_parameters(Parser *parser, Space space, Extents *extents) {
  PtxLexer *lexer = &parser->lexer;
  if (!tile_ptx_accept(lexer, "(") || tile_ptx_accept(lexer, ")"))
    return TILE_OK;
  do {
    Declarator declarator = {0};
    uint64_t address = 0;
    if (!tile_ptx_accept(lexer, ".param"))
      return tile_ptx_unexpected(lexer, "'.param'");
    TILE_TRY(parse_declarator(lexer, space, &declarator));
    TILE_TRY(allocate(parser, &declarator, space, &address));
    VECTOR_PUSH(parser->arena, extents, declare_variable(parser, &declarator, space, address)->extent);
  } while (tile_ptx_accept(lexer, ","));
  return tile_ptx_expect(lexer, ")");
}
