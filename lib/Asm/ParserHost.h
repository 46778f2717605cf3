// The parser of host functions. The builder gives it one line at a time, so all its state is in the blocks.
#pragma once

#include "Asm/Parser.h"
#include "IR/Host.h"

typedef struct {
  Parser *parser;
  HostBlock *block;       // that is open, or NULL between functions
  const Location *origin; // if set, the location of all that is made
  bool is_in_signature;   // where a new name is a symbol
} HostParser;

static inline Location tile_host_here(const HostParser *host) {
  return host->origin ? *host->origin : tile_parser_here(host->parser);
}

// ParserHost.c
// Reads a function's header, a statement or `else`, up to any brace. Gives the block that it opens, or NULL.
HostBlock *tile_parse_host_line(HostParser *host);

// ParserHostExpressions.c
const HostExpression *tile_parse_host_expression(HostParser *host);
// Reads a name that is not in scope, with a `%` or without, as the role has it. tile_declare_host_variable follows.
HostVariable *tile_parse_host_variable(HostParser *host, HostRole role);
void tile_declare_host_variable(HostParser *host, HostVariable *variable, const HostBlock *scope);
