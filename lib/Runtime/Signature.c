#include "Runtime/Signature.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void tile_module_signatures(Arena *arena, const Module *module, Signatures *signatures) {
  for (const Op *op = module->body.first; op; op = op->next) {
    if (op->kind != OP_ENTRY)
      continue;
    Signature signature = {tile_op_string(op, ATTR_NAME), module};
    Values arguments = tile_region(op, 0)->arguments;
    for (size_t i = 0; i < arguments.count; i++) {
      const Type *type = arguments.items[i]->type;
      bool is_scalar = type->kind == TYPE_TILE && type->rank == 0;
      VECTOR_PUSH(arena, &signature.parameters,
                  (Parameter){arguments.items[i]->name, is_scalar ? type->element : NULL});
    }
    VECTOR_PUSH(arena, signatures, signature);
  }
}

const char *tile_parameter_name(Arena *arena, const Value *parameter) {
  return parameter->name ? tile_format(arena, "%s", parameter->name) : tile_format(arena, "arg%d", parameter->index);
}

// Just enough of a PTX lexer to find directives. The token is empty at the end.
typedef struct {
  const char *next, *end;
  Bytes token;
} Scanner;

static void skip_past(Scanner *scanner, size_t opening, const char *closing) {
  const char *from = scanner->next + opening;
  const char *found = memmem(from, (size_t)(scanner->end - from), closing, strlen(closing));
  scanner->next = found ? found + strlen(closing) : scanner->end;
}

static bool is_at(const Scanner *scanner, const char *text) {
  return (size_t)(scanner->end - scanner->next) >= strlen(text) && memcmp(scanner->next, text, strlen(text)) == 0;
}

static bool is_word_character(char character) {
  return isalnum((unsigned char)character) || character == '_' || character == '$' || character == '%';
}

static bool advance(Scanner *scanner) {
  while (scanner->next < scanner->end) {
    if (is_at(scanner, "//") || is_at(scanner, "/*"))
      skip_past(scanner, 2, is_at(scanner, "//") ? "\n" : "*/");
    else if (is_at(scanner, "\""))
      skip_past(scanner, 1, "\"");
    else if (isspace((unsigned char)*scanner->next))
      scanner->next++;
    else
      break;
  }
  const char *start = scanner->next;
  if (start < scanner->end) {
    scanner->next++;
    while ((*start == '.' || is_word_character(*start)) && scanner->next < scanner->end &&
           is_word_character(*scanner->next))
      scanner->next++;
  }
  scanner->token = (Bytes){start, (size_t)(scanner->next - start)};
  return scanner->token.size > 0;
}

static bool token_is(const Scanner *scanner, const char *text) {
  return tile_bytes_equal(scanner->token, text);
}

static Scanner scan(Bytes ptx) {
  return (Scanner){ptx.data, ptx.data + ptx.size};
}

static bool advance_past(Scanner *scanner, const char *directive) {
  while (advance(scanner))
    if (token_is(scanner, directive))
      return advance(scanner);
  return false;
}

bool tile_is_ptx(Bytes contents) {
  Scanner scanner = scan(contents);
  return advance(&scanner) && token_is(&scanner, ".version");
}

const Target *tile_ptx_target(Bytes ptx) {
  Scanner scanner = scan(ptx);
  advance_past(&scanner, ".target");
  size_t count = 0;
  const Target *targets = tile_targets(&count);
  for (size_t i = 0; i < count; i++)
    if (token_is(&scanner, targets[i].ptx_name))
      return &targets[i];
  return NULL;
}

// Reads `.param [.align N] .TYPE [.ptr ...] NAME[[N]]`, up to the comma or parenthesis. False unless it is a scalar.
static bool read_parameter(Scanner *scanner, Arena *arena, Parameter *parameter) {
  char letter = 0;
  long bits = 0;
  while (advance(scanner) && !token_is(scanner, ",") && !token_is(scanner, ")")) {
    const char *token = tile_duplicate_string(arena, scanner->token.data, scanner->token.size);
    if (token[0] == '.' && token[1] && strchr("bsuf", token[1]) && isdigit((unsigned char)token[2])) {
      letter = token[1];
      bits = strtol(token + 2, NULL, 10);
    } else if (isdigit((unsigned char)token[0]) && parameter->name) {
      long count = strtol(token, NULL, 10);
      bits = count <= 8 && bits <= 64 ? bits * count : 0;
    } else if (is_word_character(token[0]) && !isdigit((unsigned char)token[0])) {
      parameter->name = token;
    }
  }
  static const Type integers[] = {{TYPE_I8}, {TYPE_I16}, {TYPE_I32}, {TYPE_I64}};
  static const Type floats[] = {{TYPE_F16}, {TYPE_F32}, {TYPE_F64}};
  const Type *types = letter == 'f' ? floats : integers;
  for (size_t i = 0; i < (letter == 'f' ? COUNT_OF(floats) : COUNT_OF(integers)); i++)
    if (tile_type_bits(&types[i]) == bits)
      parameter->type = &types[i];
  parameter->is_untyped = letter == 'b' || (letter != 'f' && bits == 64);
  return parameter->type != NULL;
}

TileStatus tile_ptx_signatures(Arena *arena, const char *file_name, Bytes ptx, Signatures *signatures) {
  Scanner scanner = scan(ptx);
  while (advance_past(&scanner, ".entry")) {
    Signature signature = {tile_duplicate_string(arena, scanner.token.data, scanner.token.size)};
    bool has_list = advance(&scanner) && token_is(&scanner, "(");
    while (has_list && !token_is(&scanner, ")") && advance(&scanner) && !token_is(&scanner, ")")) {
      Parameter parameter = {0};
      if (!token_is(&scanner, ".param") || !read_parameter(&scanner, arena, &parameter))
        return tile_error(tile_arena_context(arena), ((Location){&(SourceFile){file_name}}),
                          "expected parameter %zu of '%s' to be a .param of 1, 2, 4 or 8 bytes",
                          signature.parameters.count, signature.name);
      VECTOR_PUSH(arena, &signature.parameters, parameter);
    }
    VECTOR_PUSH(arena, signatures, signature);
  }
  return TILE_OK;
}
