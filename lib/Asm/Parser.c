// A file: its encoding, its modules, and what may stand around them.
#include "Asm/Parser.h"

#include "IR/Verifier.h"

typedef struct {
  Parser parser;
  Modules modules; // the last is the parser's, while it has one
  Position module_start;
  Module *specialized; // that the text is read into, once its parameters are substituted
  bool is_template;
} FileParser;

static const char only_one_module[] = "a module with parameters must be the only one in its file";

static void begin_module(FileParser *file) {
  Parser *parser = &file->parser;
  if (file->modules.count == MAX_MODULES_IN_FILE)
    tile_parser_fail(parser, tile_parser_here(parser), "a file holds at most %d modules", MAX_MODULES_IN_FILE);
  if (file->specialized && file->modules.count)
    tile_parser_fail(parser, tile_parser_here(parser), "%s", only_one_module);
  bool is_specialized = file->specialized && !file->modules.count;
  Module *module = is_specialized ? file->specialized : tile_module_new(tile_arena_context(parser->scratch), "kernels");
  VECTOR_PUSH(parser->scratch, &file->modules, module);
  SourceFile *source = tile_duplicate(module->arena, &parser->file, sizeof *source);
  source->name = tile_duplicate_string(module->arena, source->name, strlen(source->name));
  module->location = tile_parser_here(parser);
  module->location.file = is_specialized ? &module->parameterized->file : source;
  parser->module = module;
  parser->op_count = 0;
  parser->bindings = parser->origin_files = (Map){0};
  file->module_start = parser->position;
}

// The module keeps its own lines, at their own numbers, for later diagnostics.
static void keep_source(Module *module, Position start, const char *end) {
  size_t blank_lines = start.line - 1;
  size_t size = (size_t)(end - start.line_start);
  char *text = NEW_ARRAY(module->arena, char, blank_lines + size + 1);
  memset(text, '\n', blank_lines);
  memcpy(text + blank_lines, start.line_start, size);
  tile_set_source_text(module->arena, (SourceFile *)module->location.file, (Bytes){text, blank_lines + size});
}

static void end_module(FileParser *file) {
  Parser *parser = &file->parser;
  if (!parser->module || parser->failed)
    return;
  if (tile_verify_module(parser->module) != TILE_OK)
    tile_parser_stop(parser);
  if (!file->specialized)
    keep_source(parser->module, file->module_start, parser->position.at);
  parser->module = NULL;
  parser->origin_files = (Map){0};
}

// Takes the name and the producer from a dictionary, if one is here.
static void parse_module_attributes(Parser *parser, bool is_wrapper) {
  if (is_wrapper) {
    tile_parse_optional_attributes(parser, NULL, NULL);
    return;
  }
  Module *module = parser->module;
  Op *holder = tile_op_create(module, OP_MODULE, module->location);
  StructuralAttrs structural = {0};
  tile_parse_optional_attributes(parser, holder, &structural);
  if (tile_op_attr(holder, ATTR_NAME))
    module->name = tile_op_string(holder, ATTR_NAME);
  if (structural.producer.string)
    module->producer = structural.producer.string;
}

static void parse_top_level(FileParser *file);

// What follows the declarations has no types until they have values, so reading ends there.
static void parse_parameters(FileParser *file) {
  Parser *parser = &file->parser;
  if (file->modules.count > 1)
    tile_parser_fail(parser, tile_parser_here(parser), "%s", only_one_module);
  Declarations declarations = {0};
  tile_parse_declarations(parser, &declarations);
  if (file->specialized || parser->failed)
    return;
  tile_make_template(parser->module, parser->file.text, parser->options, declarations);
  file->is_template = true;
  tile_parser_stop(parser);
}

static void parse_module_body(FileParser *file, bool is_wrapper) {
  Parser *parser = &file->parser;
  tile_expect(parser, "{");
  if (tile_peek(parser, "^")) {
    tile_parser_advance(parser, 1 + tile_peek_name(parser).size);
    tile_expect(parser, ":");
  }
  if (!is_wrapper && tile_peek(parser, "param"))
    parse_parameters(file);
  if (is_wrapper)
    parse_top_level(file);
  else
    while (tile_peek_character(parser) && !tile_peek(parser, "}"))
      tile_parse_op(parser, &parser->module->body);
  tile_expect(parser, "}");
}

static void expect_each(Parser *parser, const char *characters) {
  for (; *characters; characters++)
    tile_expect(parser, (char[]){*characters, '\0'});
}

static void parse_generic_module(FileParser *file, bool is_wrapper) {
  Parser *parser = &file->parser;
  expect_each(parser, "()");
  if (tile_accept(parser, "<")) {
    parse_module_attributes(parser, is_wrapper);
    tile_expect(parser, ">");
  }
  tile_expect(parser, "(");
  parse_module_body(file, is_wrapper);
  tile_expect(parser, ")");
  parse_module_attributes(parser, is_wrapper);
  expect_each(parser, ":()->()");
}

static void parse_module_header(Parser *parser, bool is_wrapper) {
  if (!is_wrapper)
    parser->module->name = tile_parse_symbol(parser).string;
  else if (tile_peek(parser, "@"))
    tile_parse_symbol(parser);
  if (tile_accept(parser, "attributes"))
    parse_module_attributes(parser, is_wrapper);
}

static const char *peek_module_keyword(const Parser *parser) {
  static const char *const keywords[] = {"module", "cuda_tile.module", "builtin.module", "\"cuda_tile.module\"",
                                         "\"builtin.module\""};
  for (size_t i = 0; i < COUNT_OF(keywords); i++)
    if (tile_peek(parser, keywords[i]))
      return keywords[i];
  return NULL;
}

// A plain `module` is MLIR's wrapper if it has no name, or holds another.
static bool is_wrapper_next(Parser *parser, const char *keyword) {
  if (strchr(keyword, '.'))
    return strstr(keyword, "builtin");
  Position start = parser->position;
  tile_expect(parser, keyword);
  bool is_named = tile_peek(parser, "@");
  parse_module_header(parser, true);
  bool is_wrapper = !is_named || (tile_accept(parser, "{") && peek_module_keyword(parser));
  tile_parser_seek(parser, start);
  return is_wrapper;
}

static void parse_module(FileParser *file, const char *keyword) {
  Parser *parser = &file->parser;
  bool is_wrapper = is_wrapper_next(parser, keyword);
  if (!is_wrapper)
    begin_module(file);
  tile_expect(parser, keyword);
  if (*keyword == '"') {
    parse_generic_module(file, is_wrapper);
  } else {
    parse_module_header(parser, is_wrapper);
    parse_module_body(file, is_wrapper);
  }
  tile_parse_optional_origin(parser);
}

// Ops outside any module, as NVIDIA's disassembler prints entries, get one of their own.
static void parse_top_level(FileParser *file) {
  Parser *parser = &file->parser;
  if (!tile_parser_descend(parser))
    return;
  while (tile_peek_character(parser) && !tile_peek(parser, "}")) {
    const char *keyword = peek_module_keyword(parser);
    if (keyword) {
      end_module(file);
      parse_module(file, keyword);
      end_module(file);
    } else if (!tile_parse_alias_definition(parser)) {
      if (!parser->module)
        begin_module(file);
      tile_parse_op(parser, &parser->module->body);
    }
  }
  end_module(file);
  parser->depth--;
}

static bool starts_with(Bytes text, const char *prefix) {
  return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

static bool is_utf16(Bytes text) {
  if (starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff"))
    return true;
  const char *bytes = text.data;
  return text.size >= 4 && !bytes[0] == !bytes[2] && !bytes[1] == !bytes[3] && !bytes[0] != !bytes[1];
}

// Copies the text, terminated, after enough empty lines to put it at its place in the file.
static void load_text(Parser *parser, const char *file_name, Bytes text) {
  text = tile_plain_text(parser->scratch, text);
  uint32_t blank_lines = parser->options.first_line ? parser->options.first_line - 1 : 0;
  char *copy = NEW_ARRAY(parser->scratch, char, blank_lines + text.size + 1);
  char *start = (char *)memset(copy, '\n', blank_lines) + blank_lines;
  if (text.size)
    memcpy(start, text.data, text.size);
  parser->file = (SourceFile){file_name, {copy, blank_lines + text.size}};
  parser->position = (Position){start, start, blank_lines + 1};
  if (is_utf16(text))
    tile_parser_fail(parser, (Location){&parser->file}, "the text is UTF-16; save it as UTF-8");
  tile_parser_advance(parser, 0);
}

static bool parse_file(FileParser *file, const char *file_name, Bytes text) {
  Parser *parser = &file->parser;
  load_text(parser, file_name, text);
  tile_index_op_names(parser);
  tile_find_aliases(parser);
  parse_top_level(file);
  if (!file->modules.count || parser->position.at != parser->file.text.data + parser->file.text.size)
    tile_parser_expected(parser, "a module");
  return !parser->failed || file->is_template;
}

TileStatus tile_parse_text(Arena *arena, const char *file_name, Bytes text, ParseOptions options, Modules *modules) {
  FileParser file = {{tile_arena_create(tile_arena_context(arena)), options}};
  bool is_read = parse_file(&file, file_name, text);
  for (size_t i = 0; i < file.modules.count; i++) {
    if (is_read)
      VECTOR_PUSH(arena, modules, file.modules.items[i]);
    else
      tile_module_destroy(file.modules.items[i]);
  }
  tile_arena_destroy(file.parser.scratch);
  return is_read ? TILE_OK : TILE_ERROR_INPUT;
}

TileStatus tile_parse_substituted(Arena *scratch, Module *module, const Substituted *substituted) {
  const Template *source = module->parameterized;
  FileParser file = {{scratch, source->options, .columns = substituted->columns.items}, .specialized = module};
  bool is_read = parse_file(&file, source->file.name, (Bytes){substituted->text.data, substituted->text.size});
  for (size_t i = 1; i < file.modules.count; i++)
    tile_module_destroy(file.modules.items[i]);
  return is_read ? TILE_OK : TILE_ERROR_INPUT;
}

Parser tile_open_fragment(Arena *scratch, Module *module, const char *name, Bytes text) {
  Parser parser = {scratch, .is_fragment = true, .module = module};
  load_text(&parser, name, text);
  return parser;
}

TileStatus tile_close_fragment(Parser *parser) {
  if (tile_peek_character(parser))
    tile_parser_expected(parser, "nothing more");
  return parser->failed ? TILE_ERROR_INPUT : TILE_OK;
}
