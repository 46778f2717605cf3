#include "IR/OpInfo.h"

enum {
  PURE = TRAIT_PURE,
  ELEMENTWISE = PURE | TRAIT_ELEMENTWISE,
  COMMUTATIVE = ELEMENTWISE | TRAIT_COMMUTATIVE,
  READS = TRAIT_READS,
  WRITES = TRAIT_WRITES,
  ALLOCATES = TRAIT_ALLOCATES,
  CONTROL = TRAIT_CONTROL,
  TERMINATOR = TRAIT_TERMINATOR,
  SYMBOL = TRAIT_SYMBOL,
};

static const OpInfo table[OP_KIND_COUNT] = {
#define TILE_OP(id, mnemonic, opcode, since, traits) [OP_##id] = {mnemonic, opcode, since, traits},
#include "IR/Ops.def"
    [OP_TESTING_FUNC] = {"testing$func", -1, 0, SYMBOL},
#define TILE_SCHEDULE_OP(id, mnemonic, traits) [OP_##id] = {mnemonic, -1, 0, traits},
#include "IR/ScheduleOps.def"
};

const OpInfo *tile_op_info(OpKind kind) {
  return &table[kind];
}
