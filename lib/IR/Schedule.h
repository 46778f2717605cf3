// The values of scheduling attributes, and the operands of the scheduling ops that access global memory.
#pragma once

#include "IR/IR.h"

#include "IR/Type.h"

typedef enum { ROLE_CONSUMERS, ROLE_PRODUCER } WarpRole;

// How a load travels. All but the first go through shared memory.
typedef enum { VIA_REGISTERS, VIA_TMA, VIA_CP_ASYNC, VIA_THREADS } Transport;

// When an asynchronous MMA is waited for.
typedef enum { WAIT_AT_ONCE, WAIT_AT_FIRST_USE, WAIT_IN_NEXT_ITERATION } WaitPoint;

// What one iteration of a persistent loop runs: a tile block, or a short and a long one.
enum { WALKS_BLOCKS = 1, WALKS_BALANCED_RUNS };

// Analysis/Access.h says what the operands of an access mean. Those of the axes follow, and then the token.
enum {
  ACCESS_BASE, // for a tensor copy, the descriptor
  ACCESS_MASK,
  ACCESS_DATA,  // a load's padding, zero if absent; what is stored; where a copy goes
  ACCESS_OTHER, // the value that a compare-and-swap expects; a tensor copy's ring
  ACCESS_FIRST_AXIS,
};

enum { AXIS_START, AXIS_SIZE, AXIS_STRIDE, OPERANDS_PER_AXIS };
enum { MAX_AXES = 2 * MAX_RANK };

// How the text names the operands of an access, or of a descriptor, after its base. NULL for other ops.
static inline const char *tile_access_label(OpKind kind, size_t operand) {
  static const char *const data[OP_KIND_COUNT] = {
      [OP_LOAD] = "padding",     [OP_STORE] = "value",     [OP_ATOMIC] = "value", [OP_COPY] = "into",
      [OP_TENSOR_COPY] = "into", [OP_DESCRIPTOR] = "into", [OP_PREFETCH] = "into"};
  if (!data[kind] || operand == ACCESS_DATA)
    return data[kind];
  return operand == ACCESS_MASK ? "mask" : operand != ACCESS_OTHER ? "token" : kind == OP_ATOMIC ? "expected" : "ring";
}

static inline const char *tile_axis_label(size_t operand) {
  return operand == AXIS_START ? "start" : operand == AXIS_SIZE ? "size" : "stride";
}

// An atomic addition that TMA makes, from shared memory, while the threads go on.
static inline bool tile_is_bulk_reduction(const Op *op) {
  return op->kind == OP_ATOMIC && tile_op_integer(op, ATTR_VIA) == VIA_TMA;
}
