// The numbers of the bytecode format, shared by its reader and its writer.
//
// A file is the magic, a version, and sections in any order, ended by a zero. Strings, types, constants and debug
// entries are in tables, and everything else refers to them by index. Numbers are little-endian base-128 unless fixed.
//
// An op is its opcode, result types, flags, attributes, operands and regions, all as its row in Ops.def implies:
// - the result types have a count if any result or operand slot is variadic;
// - flags have a bit for each optional attribute and then each optional operand, and are absent if there is none;
// - a lone variadic slot has the count of all operands ahead of them; beside an optional or another variadic slot, it
//   has a count of its own.
// Values are numbered as they are defined, an op's results after its regions, whose numbers are then used again.
#pragma once

#include "IR/Dense.h"
#include "IR/Signature.h"

#define BYTECODE_MAGIC "\x7fTileIR" // and its terminator

enum { HEADER_USES_PREVIEW = 1 }; // the only flag of the 16-bit tag after the version
enum { SECTION_IS_ALIGNED = 0x80, PADDING_BYTE = 0xcb };

typedef enum {
  SECTION_END,
  SECTION_STRINGS,
  SECTION_FUNCTIONS,
  SECTION_DEBUG,
  SECTION_CONSTANTS,
  SECTION_TYPES,
  SECTION_GLOBALS,
  SECTION_PRODUCER,
  SECTION_COUNT
} Section;

// From 13.5 an entry always has hints. That bit and the next then give a form, which is zero outside previews.
enum { FUNCTION_IS_PRIVATE = 1, FUNCTION_IS_ENTRY = 2, FUNCTION_HAS_HINTS = 4 };
enum { SUBPROGRAM_IS_DECLARATION = 1 };

typedef enum {
  TAG_INTEGER = 1,
  TAG_FLOAT = 2,
  TAG_BOOL = 3,
  TAG_STRING = 5,
  TAG_ARRAY = 6,
  TAG_DIV_BY = 8,
  TAG_SAME_ELEMENTS = 9,
  TAG_DICTIONARY = 10,
  TAG_HINTS = 11,
  TAG_BOUNDED = 12,
} AttrTag;

typedef enum {
  DEBUG_UNKNOWN,
  DEBUG_COMPILE_UNIT,
  DEBUG_FILE,
  DEBUG_LEXICAL_BLOCK,
  DEBUG_LOCATION,
  DEBUG_SUBPROGRAM,
  DEBUG_CALL_SITE,
} DebugTag;

enum { FUNCTION_TYPE_CODE = 16 };

typedef struct {
  unsigned code;
  int since; // 0 for a type that bytecode never holds
} TypeEncoding;

TypeEncoding tile_type_encoding(TypeKind kind);

TILE_CHECKED TileStatus tile_check_bytecode_version(const Module *module, int major, int minor);

bool tile_attr_slot_has_flag(const AttrSlot *slot);
bool tile_encodes_flags(OpKind kind, int version);
bool tile_encodes_result_count(const OpInfo *info);
bool tile_encodes_operand_total(const OpInfo *info);

// In 13.1, print neither takes nor gives a token.
static inline bool tile_encodes_without_tokens(OpKind kind, int version) {
  return kind == OP_PRINT && version < 2;
}
