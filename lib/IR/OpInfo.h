// What the op tables say of each op.
#pragma once

typedef enum {
#define TILE_OP(id, ...) OP_##id,
#include "IR/Ops.def"
  OP_TESTING_FUNC, // a function of any signature, for tests of the text form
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

typedef struct {
  const char *mnemonic;
  int opcode; // -1 outside the standard
  int since;  // the N of the first bytecode version 13.N that has it
  unsigned traits;
} OpInfo;

const OpInfo *tile_op_info(OpKind kind);
