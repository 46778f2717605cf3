// What the op tables say of each op.
#pragma once

#include "IR/Attribute.h"

typedef enum {
#define TILE_OP(id, ...) OP_##id,
#include "IR/Ops.def"
  OP_TESTING_FUNC, // a function of any signature, for tests of the text form
#define TILE_TRACE_OP(id, ...) OP_##id,
#include "IR/TraceOps.def"
#define TILE_SCHEDULE_OP(id, ...) OP_##id,
#include "IR/ScheduleOps.def"
  OP_KIND_COUNT
} OpKind;

enum {
  TRAIT_PURE = 1 << 0,        // the results depend on the operands alone, and nothing else happens
  TRAIT_ELEMENTWISE = 1 << 1, // operands and result share a shape, and each element is computed alone
  TRAIT_COMMUTATIVE = 1 << 2,
  TRAIT_READS = 1 << 3,
  TRAIT_WRITES = 1 << 4, // memory, or anything else that can be observed
  TRAIT_ALLOCATES = 1 << 5,
  TRAIT_CONTROL = 1 << 6, // does what its regions do
  TRAIT_TERMINATOR = 1 << 7,
  TRAIT_SYMBOL = 1 << 8,
};

// What a value in a slot must be. Unless a rule names another kind of type, it asks for a tile of such elements.
typedef enum {
  IS_ANY = 1,
  IS_SAME,    // as the first result
  IS_CARRIED, // anything but a view
  IS_TILE,
  IS_NUMBER,
  IS_FLOAT, // f16, bf16, f32 or f64
  IS_ANY_FLOAT,
  IS_INTEGER, // but not i4
  IS_ANY_INTEGER,
  IS_I64,
  IS_MASK,
  IS_POINTER,
  IS_SCALAR_INTEGER,
  IS_SCALAR_I32,
  IS_SCALAR_MASK,
  IS_SCALAR_POINTER,
  IS_TOKEN,
  IS_TENSOR_VIEW,
  IS_TILED_VIEW,
  IS_SHARED,
  IS_IN_FLIGHT,
  IS_RING,
  IS_DESCRIPTOR,
} TypeRule;

// A slot holds one value, unless it has one of these.
enum { SLOT_RULE = 0x3f, SLOT_OPTIONAL = 0x40, SLOT_VARIADIC = 0x80 };
typedef uint8_t ValueSlot;

// How an attribute is written, in text and in bytecode.
typedef enum {
  FORM_FLAG = 1,
  FORM_ENUM,
  FORM_OPTIONAL_ENUM,
  FORM_INTEGER,
  FORM_BOOL,
  FORM_STRING,
  FORM_SYMBOL,
  FORM_INTEGERS,
  FORM_BOOLS, // absent when all are false
  FORM_NUMBERS,
  FORM_DENSE,
  FORM_PREDICATE,
  FORM_HINTS,
} AttrForm;

typedef struct {
  AttrForm form;
  AttrKey key;
  uint8_t since;    // the first minor version that has it
  uint8_t fallback; // the enumerator where text or older bytecode gives none
  uint8_t allowed;  // a bit for each enumerator that the op takes, or 0 for all
} AttrSlot;

// What both readers say of a file that has any op, type or attribute of that preview.
#define USES_PREVIEW "uses the preview feature 'simt' (calls of SIMT libraries), which TileCodegen does not support"

enum { MAX_SLOTS = 5 };

typedef struct {
  const char *mnemonic;
  int opcode; // -1 outside the standard
  int since;  // the N of the first bytecode version 13.N that has it
  unsigned traits;
  const char *syntax;                                        // see Ops.def; NULL if it is custom
  ValueSlot results[MAX_SLOTS + 1], operands[MAX_SLOTS + 1]; // each list ends in a zero
  AttrSlot attrs[MAX_SLOTS + 1];
  size_t regions;
} OpInfo;

const OpInfo *tile_op_info(OpKind kind);

static inline bool tile_op_kind_is_schedule(OpKind kind) {
  return kind > OP_TRACE_END;
}
