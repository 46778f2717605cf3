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

// Sets of enumerators.
enum {
  DIRECTED = 1 << ROUND_ZERO | 1 << ROUND_NEGATIVE_INF | 1 << ROUND_POSITIVE_INF,
  NEAREST = 1 << ROUND_NEAREST_EVEN,
  IEEE = NEAREST | DIRECTED,
  APPROX = 1 << ROUND_APPROX,
  FULL = 1 << ROUND_FULL,
  TRUNCATE = 1 << ROUND_NEAREST_INT_TO_ZERO,
  AWAY = 1 << ROUND_NEAREST_AWAY,
  WEAK = 1 << ORDER_WEAK,
  RELAXED = 1 << ORDER_RELAXED,
  ACQUIRE = 1 << ORDER_ACQUIRE,
  RELEASE = 1 << ORDER_RELEASE,
  ACQ_REL = 1 << ORDER_ACQ_REL,
};

#define CUSTOM NULL
#define OUT(...) .results = {__VA_ARGS__}
#define IN(...) .operands = {__VA_ARGS__}
#define HAS(...) .attrs = {__VA_ARGS__}
#define REGIONS(count) .regions = count
#define MAYBE(rule) (SLOT_OPTIONAL | rule)
#define MANY(rule) (SLOT_VARIADIC | rule)

#define DATA(key, form) {FORM_##form, ATTR_##key, 1}
#define ENUM(key) {FORM_ENUM, ATTR_##key, 1}
#define FLAG(key, since) {FORM_FLAG, ATTR_##key, since}
#define ROUNDING(since, fallback, allowed) {FORM_ENUM, ATTR_ROUNDING, since, fallback, allowed}
#define OVERFLOW(since) {FORM_ENUM, ATTR_OVERFLOW, since}
#define ORDER(allowed) {FORM_ENUM, ATTR_ORDER, 1, 0, allowed}
#define FLUSH FLAG(FLUSH_TO_ZERO, 1)
#define IEEE_ROUNDING ROUNDING(1, ROUND_NEAREST_EVEN, IEEE)
#define OPTIONAL_SCOPE {FORM_OPTIONAL_ENUM, ATTR_SCOPE, 1}
#define HINTS {FORM_HINTS, ATTR_HINTS, 1}
#define IN_BOUNDS(since) {FORM_BOOLS, ATTR_IN_BOUNDS, since}
#define VISIBILITY {FORM_ENUM, ATTR_PRIVATE, 3}

static const OpInfo table[OP_KIND_COUNT] = {
#define TILE_OP(id, mnemonic, opcode, since, traits, verify, ...)                                                      \
  [OP_##id] = {mnemonic, opcode, since, traits, __VA_ARGS__},
#include "IR/Ops.def"
    [OP_TESTING_FUNC] = {"testing$func", -1, 0, SYMBOL, CUSTOM, HAS(DATA(NAME, SYMBOL)), REGIONS(1)},
#define TILE_TRACE_OP(id, mnemonic)                                                                                    \
  [OP_##id] = {mnemonic,                                                                                               \
               -1,                                                                                                     \
               0,                                                                                                      \
               WRITES,                                                                                                 \
               " $0{, %0 : ^0}{ $1}",                                                                                  \
               IN(MAYBE(IS_TILE)),                                                                                     \
               HAS(DATA(TEXT, STRING), FLAG(IS_UNSIGNED, 1))},
#include "IR/TraceOps.def"
#define TILE_SCHEDULE_OP(id, mnemonic, traits, verify, ...) [OP_##id] = {mnemonic, -1, 0, traits, CUSTOM, __VA_ARGS__},
#include "IR/ScheduleOps.def"
};

const OpInfo *tile_op_info(OpKind kind) {
  return &table[kind];
}
