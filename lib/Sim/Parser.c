// Reads a module's declarations and the structure of its functions, in one pass. Other entries are skipped.
#include "Sim/Parser.h"

#include "Sim/Decoder.h"

#include <ctype.h>
#include <string.h>

enum {
  FIRST_SHARED_ADDRESS = 1024, // as on a GPU, which keeps the first KiB for itself
  MOST_SHARED_BYTES = 227 * 1024,
  MOST_LOCAL_BYTES = 512 * 1024,
  MOST_CONSTANT_BYTES = 128 * 1024,
  MOST_ALIGNMENT = 1 << 16,
  FIRST_ADDRESS = 16, // of local and constant memory, so that a null pointer meets nothing
};

typedef struct {
  PtxToken name;
  const PtxType *type;
  uint32_t alignment;
  uint64_t size;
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
  }
  return variable->extent.address;
}

static void open_scope(Parser *parser) {
  Scope *scope = NEW(parser->scratch, Scope);
  *scope = (Scope){parser->scope, .local_top = parser->local_top};
  parser->scope = scope;
}

static void close_scope(Parser *parser) {
  parser->local_top = parser->scope->local_top;
  parser->scope = parser->scope->outer;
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

static TileStatus parse_declarator(PtxLexer *lexer, Declarator *declarator) {
  TILE_TRY(parse_type(lexer, declarator));
  TILE_TRY(tile_ptx_word(lexer, &declarator->name));
  declarator->size = larger(size_of_type(declarator->type), 1);
  declarator->alignment = larger(declarator->alignment, declarator->size);
  while (tile_ptx_accept(lexer, "[")) {
    uint32_t count = 0;
    if (tile_ptx_is(lexer->token.text, "]"))
      return tile_fail(lexer->context, TILE_ERROR_UNSUPPORTED, lexer->token.location,
                       "the simulator does not support arrays without a size, such as dynamic shared memory");
    TILE_TRY(tile_ptx_count(lexer, UINT32_MAX / larger(declarator->size, 1), &count));
    TILE_TRY(tile_ptx_expect(lexer, "]"));
    declarator->size *= count;
  }
  return TILE_OK;
}

static TileStatus fail_too_large(Parser *parser, Location location, const char *space, uint64_t size, int most) {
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
      return fail_too_large(parser, location, "local", kernel->local_size, MOST_LOCAL_BYTES);
  } else if (space == SPACE_CONSTANT) {
    uint64_t top = larger(kernel->constants.size, FIRST_ADDRESS);
    *address = place(&top, declarator->size, declarator->alignment);
    if (top > MOST_CONSTANT_BYTES)
      return fail_too_large(parser, location, "constant", top, MOST_CONSTANT_BYTES);
    while (kernel->constants.size < top)
      tile_text_append(&kernel->constants, "", 1);
  }
  return TILE_OK;
}

static Symbol *declare_variable(Parser *parser, const Declarator *declarator, Space space, uint64_t address) {
  Symbol symbol = {SYMBOL_VARIABLE, space, {address, declarator->size}, declarator->alignment};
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

static TileStatus parse_variable(Parser *parser, Space space) {
  SimKernel *kernel = parser->kernel;
  Declarator declarator = {0};
  uint64_t address = 0;
  TILE_TRY(parse_declarator(&parser->lexer, &declarator));
  TILE_TRY(allocate(parser, &declarator, space, &address));
  declare_variable(parser, &declarator, space, address);
  if ((space == SPACE_GLOBAL || space == SPACE_CONSTANT) && tile_ptx_accept(&parser->lexer, "=")) {
    char *bytes = space == SPACE_GLOBAL ? tile_memory_find(kernel->memory, address, declarator.size)
                                        : kernel->constants.data + address;
    TILE_TRY(parse_initialiser(parser, &declarator, bytes));
  }
  return tile_ptx_expect(&parser->lexer, ";");
}

static TileStatus parse_registers(Parser *parser) {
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

// .file may come after the .loc that refers to it.
static TileStatus parse_file_number(Parser *parser, SourceFile **file) {
  uint32_t number = 0;
  TILE_TRY(tile_ptx_count(&parser->lexer, UINT32_MAX, &number));
  *file = tile_map_get_bytes(&parser->files, &number, sizeof number);
  if (!*file) {
    *file = NEW(parser->arena, SourceFile);
    (*file)->name = "<unknown>";
    tile_map_put_bytes(parser->scratch, &parser->files, &number, sizeof number, *file);
  }
  return TILE_OK;
}

static void skip_line(PtxLexer *lexer, uint32_t line) {
  while (lexer->token.kind != PTX_END && lexer->token.location.line == line)
    tile_ptx_next(lexer);
}

static TileStatus parse_file(Parser *parser) {
  PtxLexer *lexer = &parser->lexer;
  SourceFile *file = NULL;
  TILE_TRY(parse_file_number(parser, &file));
  if (lexer->token.kind != PTX_STRING)
    return tile_ptx_unexpected(lexer, "a file name");
  Bytes name = lexer->token.text;
  file->name = tile_duplicate_string(parser->arena, name.data + 1, name.size - 2);
  skip_line(lexer, lexer->token.location.line);
  return TILE_OK;
}

static TileStatus parse_source_location(Parser *parser) {
  PtxLexer *lexer = &parser->lexer;
  uint32_t line = lexer->token.location.line;
  SourceFile *file = NULL;
  TILE_TRY(parse_file_number(parser, &file));
  Location source = {file};
  TILE_TRY(tile_ptx_count(lexer, UINT32_MAX, &source.line));
  TILE_TRY(tile_ptx_count(lexer, UINT32_MAX, &source.column));
  if (source.line)
    parser->source = source;
  if (tile_ptx_is(lexer->token.text, ","))
    skip_line(lexer, line);
  return TILE_OK;
}

static TileStatus skip_past(PtxLexer *lexer, const char *mark) {
  while (lexer->token.kind != PTX_END && !tile_ptx_is(lexer->token.text, mark))
    tile_ptx_next(lexer);
  return tile_ptx_expect(lexer, mark);
}

static TileStatus skip_braces(PtxLexer *lexer) {
  TILE_TRY(skip_past(lexer, "{"));
  for (size_t depth = 1; depth;) {
    if (lexer->token.kind == PTX_END)
      return tile_ptx_unexpected(lexer, "'}'");
    Bytes text = tile_ptx_next(lexer).text;
    depth += tile_ptx_is(text, "{") - tile_ptx_is(text, "}");
  }
  return TILE_OK;
}

// A table of targets becomes a branch over a row of branches.
static TileStatus parse_branch_targets(Parser *parser) {
  SimKernel *kernel = parser->kernel;
  size_t table = kernel->instructions.count;
  TILE_TRY(tile_ptx_add_implied(parser, "bra", NULL));
  do {
    PtxToken label;
    TILE_TRY(tile_ptx_word(&parser->lexer, &label));
    TILE_TRY(tile_ptx_add_implied(parser, "bra", &label));
  } while (tile_ptx_accept(&parser->lexer, ","));
  // So that ranking reaches every row from the head.
  for (size_t row = table; row < kernel->instructions.count; row++)
    kernel->instructions.items[row].flags &= ~FLAG_LEAVES;
  kernel->instructions.items[table].target = (uint32_t)kernel->instructions.count;
  kernel->instructions.items[table].count = (int)(kernel->instructions.count - table - 1);
  return tile_ptx_expect(&parser->lexer, ";");
}

static TileStatus parse_directive(Parser *parser) {
  PtxLexer *lexer = &parser->lexer;
  bool in_function = parser->scope->outer;
  int space = tile_ptx_index(lexer->token.text, ".global .shared .local .const");
  if (space >= 0) {
    tile_ptx_next(lexer);
    return parse_variable(parser, (Space)space);
  }
  if (tile_ptx_accept(lexer, ".loc"))
    return parse_source_location(parser);
  if (tile_ptx_accept(lexer, ".file"))
    return parse_file(parser);
  if (tile_ptx_accept(lexer, ".pragma"))
    return skip_past(lexer, ";");
  if (in_function && tile_ptx_accept(lexer, ".reg"))
    return parse_registers(parser);
  if (in_function && tile_ptx_accept(lexer, ".param"))
    return parse_variable(parser, SPACE_LOCAL);
  if (in_function && tile_ptx_accept(lexer, ".branchtargets"))
    return parse_branch_targets(parser);
  if (lexer->token.kind != PTX_DIRECTIVE)
    return tile_ptx_unexpected(lexer, "a directive");
  return tile_ptx_refuse(lexer, lexer->token);
}

static bool accept_label(Parser *parser) {
  PtxLexer ahead = parser->lexer;
  PtxToken name = tile_ptx_next(&ahead);
  if (name.kind != PTX_WORD || !tile_ptx_accept(&ahead, ":"))
    return false;
  parser->lexer = ahead;
  Symbol label = {SYMBOL_LABEL, .index = (uint32_t)parser->kernel->instructions.count};
  tile_ptx_declare(parser, parser->scope, name.text, label);
  return true;
}

static TileStatus resolve_labels(Parser *parser) {
  for (size_t i = 0; i < parser->label_uses.count; i++) {
    LabelUse use = parser->label_uses.items[i];
    const Symbol *label = tile_ptx_look_up(parser, use.scope, use.name.text);
    if (!label || label->kind != SYMBOL_LABEL)
      return tile_error(parser->lexer.context, use.name.location, "expected a label, found '%.*s'",
                        (int)use.name.text.size, use.name.text.data);
    parser->kernel->instructions.items[use.instruction].target = label->index;
  }
  parser->label_uses.count = 0;
  return TILE_OK;
}

static TileStatus parse_body(Parser *parser) {
  PtxLexer *lexer = &parser->lexer;
  const Scope *signature = parser->scope;
  parser->source = NO_LOCATION;
  TILE_TRY(tile_ptx_expect(lexer, "{"));
  open_scope(parser);
  while (parser->scope != signature) {
    if (tile_ptx_accept(lexer, "{"))
      open_scope(parser);
    else if (tile_ptx_accept(lexer, "}"))
      close_scope(parser);
    else if (lexer->token.kind == PTX_DIRECTIVE)
      TILE_TRY(parse_directive(parser));
    else if (!tile_ptx_accept(lexer, ";") && !accept_label(parser))
      TILE_TRY(tile_ptx_parse_instruction(parser));
  }
  TILE_TRY(tile_ptx_add_implied(parser, "ret", NULL));
  return resolve_labels(parser);
}

static TileStatus parse_parameters(Parser *parser, Space space, Extents *extents) {
  PtxLexer *lexer = &parser->lexer;
  if (!tile_ptx_accept(lexer, "(") || tile_ptx_accept(lexer, ")"))
    return TILE_OK;
  do {
    Declarator declarator = {0};
    uint64_t address = 0;
    if (!tile_ptx_accept(lexer, ".param"))
      return tile_ptx_unexpected(lexer, "'.param'");
    TILE_TRY(parse_declarator(lexer, &declarator));
    TILE_TRY(allocate(parser, &declarator, space, &address));
    VECTOR_PUSH(parser->arena, extents, declare_variable(parser, &declarator, space, address)->extent);
  } while (tile_ptx_accept(lexer, ","));
  return tile_ptx_expect(lexer, ")");
}

// No other function may have the frame that ends here.
static void close_function(Parser *parser) {
  close_scope(parser);
  parser->local_top = larger(parser->local_top, parser->kernel->local_size);
  parser->function = NULL;
}

// A definition replaces what a prototype said; calls look at it only when they run.
static TileStatus parse_function(Parser *parser) {
  PtxLexer *lexer = &parser->lexer;
  Scope *module = parser->scope;
  Callee callee = {.return_row = tile_ptx_add_row(parser, (RowInfo){ROW_CONSTANT})};
  PtxToken name;
  open_scope(parser);
  TILE_TRY(parse_parameters(parser, SPACE_LOCAL, &callee.results));
  TILE_TRY(tile_ptx_word(lexer, &name));
  TILE_TRY(parse_parameters(parser, SPACE_LOCAL, &callee.parameters));
  tile_ptx_accept(lexer, ".noreturn");
  bool is_defined = !tile_ptx_accept(lexer, ";");
  callee.name = tile_duplicate_string(parser->arena, name.text.data, name.text.size);
  callee.kind = is_defined ? CALLEE_DEFINED : CALLEE_PRINT + tile_ptx_index(name.text, "vprintf __assertfail");
  callee.start = (uint32_t)parser->kernel->instructions.count;
  Symbol *symbol = tile_ptx_look_up(parser, module, name.text);
  bool is_new = !symbol || symbol->kind != SYMBOL_FUNCTION;
  if (is_new)
    symbol =
        tile_ptx_declare(parser, module, name.text, (Symbol){SYMBOL_FUNCTION, .callee = NEW(parser->arena, Callee)});
  if (is_new || is_defined)
    *symbol->callee = callee;
  parser->function = symbol->callee;
  if (is_defined)
    TILE_TRY(parse_body(parser));
  close_function(parser);
  return TILE_OK;
}

static TileStatus parse_thread_counts(PtxLexer *lexer, uint32_t counts[3]) {
  Location location = lexer->token.location;
  int axis = 0;
  do
    TILE_TRY(tile_ptx_count(lexer, MOST_THREADS, &counts[axis++]));
  while (axis < 3 && tile_ptx_accept(lexer, ","));
  uint32_t total = counts[0] * counts[1] * counts[2];
  if (!total || total > MOST_THREADS)
    return tile_error(lexer->context, location, "expected 1 to %d threads, found %u", MOST_THREADS, total);
  return TILE_OK;
}

static TileStatus parse_cluster_size(PtxLexer *lexer, uint32_t *size) {
  enum { LARGEST_CLUSTER = 4 };
  Location location = lexer->token.location;
  uint32_t counts[3] = {1, 1, 1};
  TILE_TRY(parse_thread_counts(lexer, counts));
  *size = counts[0];
  if (*size > LARGEST_CLUSTER || counts[1] * counts[2] > 1)
    return tile_fail(lexer->context, TILE_ERROR_UNSUPPORTED, location,
                     "the simulator supports only clusters of up to %d CTAs along x", LARGEST_CLUSTER);
  return TILE_OK;
}

static TileStatus parse_entry_attribute(Parser *parser) {
  PtxLexer *lexer = &parser->lexer;
  SimKernel *kernel = parser->kernel;
  if (tile_ptx_accept(lexer, ".reqntid"))
    return parse_thread_counts(lexer, kernel->threads);
  if (tile_ptx_accept(lexer, ".maxntid"))
    return parse_thread_counts(lexer, (uint32_t[]){1, 1, 1});
  if (tile_ptx_accept(lexer, ".reqnctapercluster"))
    return parse_cluster_size(lexer, &kernel->cluster_size);
  if (tile_ptx_accept(lexer, ".blocksareclusters")) {
    kernel->grid_counts_clusters = true;
    return TILE_OK;
  }
  if (tile_ptx_accept(lexer, ".explicitcluster"))
    return TILE_OK;
  if (tile_ptx_accept(lexer, ".maxnreg"))
    return tile_ptx_count(lexer, 256, &kernel->most_registers);
  if (tile_ptx_accept(lexer, ".minnctapersm"))
    return tile_ptx_count(lexer, MOST_THREADS, &kernel->fewest_blocks);
  if (tile_ptx_accept(lexer, ".pragma"))
    return skip_past(lexer, ";");
  return tile_ptx_refuse(lexer, lexer->token);
}

static TileStatus parse_entry(Parser *parser) {
  PtxLexer *lexer = &parser->lexer;
  SimKernel *kernel = parser->kernel;
  PtxToken name;
  TILE_TRY(tile_ptx_word(lexer, &name));
  if (parser->found_entry || !tile_ptx_is(name.text, kernel->name))
    return skip_braces(lexer);
  parser->found_entry = true;
  kernel->start = (uint32_t)kernel->instructions.count;
  open_scope(parser);
  TILE_TRY(parse_parameters(parser, SPACE_CONSTANT, &kernel->parameters));
  while (lexer->token.kind == PTX_DIRECTIVE)
    TILE_TRY(parse_entry_attribute(parser));
  if (kernel->cluster_size && !kernel->grid_counts_clusters)
    return tile_fail(lexer->context, TILE_ERROR_UNSUPPORTED, name.location,
                     "the simulator supports clusters only with .blocksareclusters");
  TILE_TRY(parse_body(parser));
  close_function(parser);
  if (kernel->shared_size > FIRST_SHARED_ADDRESS + MOST_SHARED_BYTES)
    return fail_too_large(parser, name.location, "shared", kernel->shared_size - FIRST_SHARED_ADDRESS,
                          MOST_SHARED_BYTES);
  return TILE_OK;
}

static TileStatus parse_top_level(Parser *parser) {
  PtxLexer *lexer = &parser->lexer;
  if (tile_ptx_index(lexer->token.text, ".version .target .address_size") >= 0) {
    skip_line(lexer, lexer->token.location.line);
    return TILE_OK;
  }
  if (tile_ptx_index(lexer->token.text, ".visible .extern .weak .common") >= 0)
    tile_ptx_next(lexer);
  if (tile_ptx_accept(lexer, ".section"))
    return skip_braces(lexer);
  if (tile_ptx_accept(lexer, ".entry"))
    return parse_entry(parser);
  if (tile_ptx_accept(lexer, ".func"))
    return parse_function(parser);
  return parse_directive(parser);
}

static TileStatus parse_module(Parser *parser) {
  SimKernel *kernel = parser->kernel;
  open_scope(parser);
  for (int row = 0; row < FIXED_ROWS; row++)
    tile_ptx_add_row(parser, (RowInfo){ROW_CONSTANT});
  while (parser->lexer.token.kind != PTX_END)
    TILE_TRY(parse_top_level(parser));
  if (!parser->found_entry)
    return tile_error(kernel->context, ((Location){&kernel->file}), "the PTX has no entry named '%s'", kernel->name);
  tile_sim_mark_product_registers(kernel);
  tile_sim_rank_instructions(kernel, parser->scratch);
  return TILE_OK;
}

TileStatus tile_sim_load(Arena *arena, Memory *memory, const SourceFile *ptx, const char *entry,
                         const SimKernel *sibling, SimKernel **kernel) {
  TileContext *context = tile_arena_context(arena);
  SourceFile file = {tile_format(arena, "%s", ptx->name),
                     {tile_duplicate_string(arena, ptx->text.data, ptx->text.size), ptx->text.size}};
  SimKernel *loaded = NEW(arena, SimKernel);
  *loaded = (SimKernel){context,
                        memory,
                        file,
                        tile_format(arena, "%s", entry),
                        .threads = {1, 1, 1},
                        .constants = {arena},
                        .globals = sibling ? tile_map_copy(arena, &sibling->globals) : (Map){0},
                        .shared_size = FIRST_SHARED_ADDRESS};
  Parser parser = {tile_ptx_lexer(context, &loaded->file), arena, tile_arena_create(context), loaded,
                   .local_top = FIRST_ADDRESS};
  TileStatus status = parse_module(&parser);
  tile_arena_destroy(parser.scratch);
  *kernel = loaded;
  return status;
}
