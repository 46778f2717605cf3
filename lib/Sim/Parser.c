// Reads the structure of a module and of its functions, in one pass. Other entries are skipped.
#include "Sim/Parser.h"

#include "Sim/Decoder.h"

#include <string.h>

static void open_scope(Parser *parser) {
  Scope *scope = NEW(parser->scratch, Scope);
  *scope = (Scope){parser->scope, .local_top = parser->local_top};
  parser->scope = scope;
}

static void close_scope(Parser *parser) {
  parser->local_top = parser->scope->local_top;
  parser->scope = parser->scope->outer;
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
    return tile_ptx_parse_variable(parser, (Space)space);
  }
  if (tile_ptx_accept(lexer, ".loc"))
    return parse_source_location(parser);
  if (tile_ptx_accept(lexer, ".file"))
    return parse_file(parser);
  if (tile_ptx_accept(lexer, ".pragma"))
    return skip_past(lexer, ";");
  if (in_function && tile_ptx_accept(lexer, ".reg"))
    return tile_ptx_parse_registers(parser);
  if (in_function && tile_ptx_accept(lexer, ".param"))
    return tile_ptx_parse_variable(parser, SPACE_LOCAL);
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
  TILE_TRY(tile_ptx_parse_parameters(parser, SPACE_LOCAL, &callee.results));
  TILE_TRY(tile_ptx_word(lexer, &name));
  TILE_TRY(tile_ptx_parse_parameters(parser, SPACE_LOCAL, &callee.parameters));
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
  TILE_TRY(tile_ptx_parse_parameters(parser, SPACE_CONSTANT, &kernel->parameters));
  while (lexer->token.kind == PTX_DIRECTIVE)
    TILE_TRY(parse_entry_attribute(parser));
  if (kernel->cluster_size && !kernel->grid_counts_clusters)
    return tile_fail(lexer->context, TILE_ERROR_UNSUPPORTED, name.location,
                     "the simulator supports clusters only with .blocksareclusters");
  TILE_TRY(parse_body(parser));
  close_function(parser);
  if (kernel->dynamic_shared && kernel->dynamic_shared != kernel->shared_size)
    return tile_fail(
        lexer->context, TILE_ERROR_UNSUPPORTED, name.location,
        "the simulator does not support a shared variable whose first use follows that of dynamic shared memory");
  if (kernel->shared_size > FIRST_SHARED_ADDRESS + MOST_SHARED_BYTES)
    return tile_ptx_fail_too_large(parser, name.location, "shared", kernel->shared_size - FIRST_SHARED_ADDRESS,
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
