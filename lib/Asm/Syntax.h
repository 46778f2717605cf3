// What the parser and the printer agree on: how to read an op's syntax in Ops.def, and how numbers are spelled.
#pragma once

#include "IR/Dense.h"
#include "IR/Signature.h"

#include <string.h>

// The first slot inside the optional group that opens at `group`, such as "%1".
static inline const char *tile_syntax_anchor(const char *group) {
  return strpbrk(group, "%^~$@&");
}

static inline bool tile_syntax_is_directive(char c) {
  return c == '%' || c == '^' || c == '~' || c == '#' || c == '$' || c == '@';
}

// For a directive such as "%1".
static inline size_t tile_syntax_slot(const char *directive) {
  return (size_t)(directive[1] - '0');
}

static inline bool tile_is_digit(char c) {
  return c >= '0' && c <= '9';
}

static inline bool tile_is_word_start(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

static inline bool tile_is_word_part(char c) {
  return tile_is_word_start(c) || tile_is_digit(c) || c == '$' || c == '.';
}

// The bits of a decimal literal such as "-1.5e3", whatever the locale.
uint64_t tile_decimal_to_float(Arena *scratch, const Type *element, Bytes literal);

// Floats are decimal where that reads back to the same bits, and otherwise hexadecimal.
void tile_print_number(Arena *scratch, const Type *element, uint64_t bits, Text *out);
