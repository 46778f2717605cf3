#include "Asm/Template.h"

#include "Asm/Parser.h"
#include "Support/Limits.h"

#include <stdlib.h>

void tile_make_template(Module *module, Bytes text, ParseOptions options, Declarations declarations) {
  SourceFile *file = (SourceFile *)module->location.file;
  tile_set_source_text(module->arena, file,
                       (Bytes){tile_duplicate_string(module->arena, text.data, text.size), text.size});
  options.first_line = 0; // the text has been put at its place already
  module->parameterized = NEW(module->arena, Template);
  *module->parameterized = (Template){*file, options, declarations};
  Op *entry = tile_op_create(module, OP_ENTRY, module->location);
  tile_op_set_string(entry, ATTR_NAME, module->name, strlen(module->name));
  tile_add_implicit_terminator(tile_op_add_region(entry));
  tile_op_place(entry, &module->body, NULL);
}

// ---- Pieces of text ----

static bool is_comment(const char *at) {
  return at[0] == '/' && at[1] == '/';
}

static size_t identifier_size(const char *at) {
  size_t size = 0;
  while (tile_is_word_start(at[size]) || tile_is_digit(at[size]))
    size++;
  return size;
}

// A comment, a string, a name with its sigil, a word, or one character. A `$` inside any but a word is just text.
static Bytes piece_at(const char *at) {
  size_t size = 1;
  if (is_comment(at)) {
    size = strcspn(at, "\n");
  } else if (*at == '"') {
    while (at[size] && at[size] != '"' && at[size] != '\n')
      size += 1 + (at[size] == '\\' && (at[size + 1] == '"' || at[size + 1] == '\\'));
    size += at[size] == '"';
  } else if (*at && strchr("%@#!^", *at)) {
    while (tile_is_word_part(at[size]) || (at[size] == '-' && at[size + 1] != '>'))
      size++;
  } else if (tile_is_word_start(*at)) {
    size = identifier_size(at);
  }
  return (Bytes){at, size};
}

static bool is_blank(Bytes piece) {
  return is_comment(piece.data) || (*piece.data && strchr(" \t\r\f\n", *piece.data));
}

void tile_print_template(const Template *source, Text *out) {
  const char *line = source->file.text.data;
  const char *code_end = line;
  for (const char *at = line;; at += piece_at(at).size) {
    if (*at && *at != '\n') {
      code_end = is_blank(piece_at(at)) ? code_end : at + piece_at(at).size;
      continue;
    }
    if (code_end > line)
      tile_text_printf(out, "%.*s\n", (int)(code_end - line), line);
    if (!*at)
      return;
    line = code_end = at + 1;
  }
}

// The next piece that is not blank; at the end of the text, its terminator.
static Bytes take_piece(const char **at) {
  while (is_blank(piece_at(*at)))
    *at += piece_at(*at).size;
  Bytes piece = piece_at(*at);
  *at += **at ? piece.size : 0;
  return piece;
}

static bool seek_entry(const char **at, const char *entry) {
  for (Bytes piece = take_piece(at); *piece.data; piece = take_piece(at)) {
    if (!tile_bytes_equal(piece, "entry"))
      continue;
    Bytes symbol = take_piece(at);
    if (*symbol.data == '@' && (!entry || tile_bytes_equal((Bytes){symbol.data + 1, symbol.size - 1}, entry)))
      return true;
  }
  return false;
}

bool tile_template_entry_parameters(Arena *arena, const Template *source, const char *entry,
                                    Declarations *declarations) {
  const char *at = source->file.text.data;
  if (!seek_entry(&at, entry))
    return false;
  int depth = 0;
  do {
    Bytes piece = take_piece(&at);
    depth += (*piece.data == '(') - (*piece.data == ')');
    if (*piece.data == '%')
      VECTOR_PUSH(arena, declarations,
                  (Declaration){tile_duplicate_string(arena, piece.data + 1, piece.size - 1), .is_run_time = true});
  } while (depth > 0 && *at);
  return true;
}

// ---- Substitution ----

enum { MOST_SUBSTITUTED = 8 * MEBIBYTE };

static const TileArgument *take_item(Arena *arena, const char **at, const TileArgument *map) {
  size_t size = identifier_size(++*at);
  *at += size;
  return tile_argument_find(map, tile_duplicate_string(arena, *at - size, size));
}

// Moves past `$NAME` and its selectors. NULL if it names nothing.
static const TileArgument *take_reference(Arena *arena, const char **at, const TileArgument *values) {
  const TileArgument *value = take_item(arena, at, values);
  while (value) {
    if (value->kind == TILE_ARGUMENT_MAP && **at == '.') {
      value = take_item(arena, at, value);
    } else if (value->kind == TILE_ARGUMENT_LIST && **at == '[' && tile_is_digit((*at)[1])) {
      char *end = NULL;
      unsigned long long index = strtoull(*at + 1, &end, 10);
      *at = end + (*end == ']');
      value = *end == ']' && index < value->count ? &value->as.items[index] : NULL;
    } else {
      break;
    }
  }
  return value;
}

TileStatus tile_substitute(Arena *arena, const SourceFile *file, const TileArgument *values, Substituted *substituted) {
  *substituted = (Substituted){{arena}};
  Text *text = &substituted->text;
  Location location = {file, 1, 1};
  bool is_declaration = false;
  for (const char *at = file->text.data; at < file->text.data + file->text.size;) {
    Bytes piece = piece_at(at);
    bool is_reference = *at == '$' && tile_is_word_start(at[1]) && !is_declaration;
    if (is_reference) {
      const TileArgument *value = take_reference(arena, &at, values);
      if (!value)
        return tile_error(tile_arena_context(arena), location, "%.*s has no value%s", (int)(at - piece.data),
                          piece.data, *at == '$' ? "; write a space before the 'x' of a shape" : "");
      tile_print_value(value, text);
      if (text->size > file->text.size + MOST_SUBSTITUTED)
        return tile_error(tile_arena_context(arena), location,
                          "parameters have added more than the limit of %d MiB of text", MOST_SUBSTITUTED / MEBIBYTE);
    } else {
      tile_text_append(text, piece.data, piece.size);
      at += piece.size;
    }
    for (uint32_t offset = 0; substituted->columns.count < text->size; offset += !is_reference)
      VECTOR_PUSH(arena, &substituted->columns, location.column + offset);
    is_declaration = is_blank(piece) ? is_declaration : tile_bytes_equal(piece, "param");
    location.line += *piece.data == '\n';
    location.column = *piece.data == '\n' ? 1 : location.column + (uint32_t)(at - piece.data);
  }
  VECTOR_PUSH(arena, &substituted->columns, location.column);
  return TILE_OK;
}

typedef struct {
  Module *module;
  const TileArgument *values;
} Specialization;

static TileStatus substitute_and_parse(void *data) {
  const Specialization *job = data;
  Module *module = job->module;
  Arena *scratch = tile_arena_create(module->context);
  size_t outer = tile_begin_budget(module->context);
  Substituted substituted;
  TileStatus status = tile_substitute(scratch, &module->parameterized->file, job->values, &substituted);
  if (status == TILE_OK)
    status = tile_parse_substituted(scratch, module, &substituted);
  tile_end_budget(module->context, outer);
  if (status != TILE_OK)
    tile_report(module->context, TILE_SEVERITY_NOTE, NO_LOCATION, "with %s",
                tile_describe_values(scratch, job->values));
  tile_arena_destroy(scratch);
  return status;
}

TileStatus tile_specialize_with(Module *module, const TileArgument *values) {
  if (!module->parameterized)
    return TILE_OK;
  Block placeholder = module->body;
  module->body = (Block){0};
  TileStatus status = tile_protect(module->context, substitute_and_parse, &(Specialization){module, values});
  if (status == TILE_OK) {
    module->parameterized = NULL;
  } else {
    module->body = placeholder;
    module->host_functions = (HostFunctions){0};
  }
  return status;
}

TileStatus tile_specialize(Arena *arena, Module *module, const TileArgument *arguments, size_t count,
                           TileArgument *values) {
  Declarations declarations = module->parameterized ? module->parameterized->declarations : (Declarations){0};
  Match match;
  TILE_TRY(tile_match_arguments(arena, &declarations, arguments, count, true, &match));
  TILE_TRY(tile_complete_values(arena, &declarations, &match, values));
  return tile_specialize_with(module, values);
}

TileStatus tile_require_specialized(const Module *module) {
  if (!module->parameterized)
    return TILE_OK;
  return tile_error(module->context, module->parameterized->declarations.items[0].location,
                    "the module has compile-time parameters; specialize it first");
}
