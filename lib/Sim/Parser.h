// What the parsers of modules, declarations and instructions share.
#pragma once

#include "Sim/Kernel.h"
#include "Sim/Lexer.h"
#include "Support/Map.h"

enum { FIRST_ADDRESS = 16 }; // of local and constant memory, so that a null pointer meets nothing

typedef enum { SYMBOL_REGISTER, SYMBOL_RANGE, SYMBOL_VARIABLE, SYMBOL_LABEL, SYMBOL_FUNCTION } SymbolKind;

typedef struct {
  SymbolKind kind;
  Space space;
  Extent extent; // a shared variable has address 0 until it is used
  uint32_t alignment;
  uint32_t index; // a register's row, a range's length or a label's instruction
  bool is_predicate;
  bool is_dynamic; // a shared array without a size
  Callee *callee;
} Symbol;

typedef struct Scope {
  struct Scope *outer;
  Map symbols, ranges; // `%r<9>` is the range `%r`; its registers become symbols when first named
  uint64_t local_top;  // on entry
} Scope;

typedef struct {
  uint32_t instruction;
  Scope *scope;
  PtxToken name;
} LabelUse;

typedef struct {
  PtxLexer lexer;
  Arena *arena, *scratch;
  SimKernel *kernel;
  Scope *scope;
  const Callee *function; // NULL in the entry
  Map constants, specials, files, opcodes;
  VECTOR(LabelUse) label_uses;
  uint64_t local_top;
  FloatFormat decimal_format; // of literals such as 1.5 in the current instruction
  Location source;            // from the last .loc
  bool found_entry;
} Parser;

// DeclarationParser.c
Row tile_ptx_add_row(Parser *parser, RowInfo info);
Symbol *tile_ptx_declare(Parser *parser, Scope *scope, Bytes name, Symbol symbol);
Symbol *tile_ptx_look_up(Parser *parser, Scope *scope, Bytes name);
// In the variable's own space.
uint64_t tile_ptx_address_of(Parser *parser, Symbol *variable);
TILE_CHECKED TileStatus tile_ptx_parse_variable(Parser *parser, Space space);
TILE_CHECKED TileStatus tile_ptx_parse_registers(Parser *parser);
TILE_CHECKED TileStatus tile_ptx_parse_parameters(Parser *parser, Space space, Extents *extents);
TileStatus tile_ptx_fail_too_large(Parser *parser, Location location, const char *space, uint64_t size, int most);

// InstructionParser.c
TILE_CHECKED TileStatus tile_ptx_parse_instruction(Parser *parser);
// Adds a `bra` or a `ret` that the text implies. A `bra` goes to `label`, if there is one.
TILE_CHECKED TileStatus tile_ptx_add_implied(Parser *parser, const char *opcode, const PtxToken *label);
