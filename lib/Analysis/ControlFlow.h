// How values and control pass through `for`, `loop` and `if`.
#pragma once

#include "IR/IR.h"

typedef VECTOR(Op *) Ops;
typedef VECTOR(Use *) Uses;

enum { FOR_LOWER, FOR_UPPER, FOR_STEP, FOR_FIRST_CARRIED };

static inline bool tile_is_loop(const Op *op) {
  return op && (op->kind == OP_FOR || op->kind == OP_LOOP);
}

Op *tile_enclosing_loop(const Op *op);
Op *tile_outermost_loop(const Op *op);
Op *tile_enclosing_entry(const Op *op);
// The outermost reduce or scan in whose body `op` lies, or NULL.
Op *tile_outermost_combiner(const Op *op);
// The warp_roles op in whose producer `op` lies, or NULL.
const Op *tile_producer_roles(const Op *op);
bool tile_is_defined_inside(const Value *value, const Op *op);
// Whether `place` could use the value.
bool tile_dominates(const Value *value, Op *place);

// The op that a terminator hands control to.
Op *tile_exit_target(const Op *terminator);
// The terminators whose target is `op`, a loop or an `if`.
Ops tile_exits_of(Arena *arena, const Op *op);
// Whether control may leave `op` other than by reaching its end.
bool tile_may_jump_out(const Op *op);

// The arguments and results that an operand becomes, unchanged; returns how many there are.
int tile_forwarded_to(const Use *use, Value *targets[2]);
// The reverse: the operands that become `value`.
Uses tile_forwarded_from(Arena *arena, const Value *value);

// Every op of that kind inside `root`, in order.
Ops tile_collect(Arena *arena, const Op *root, OpKind kind);
Ops tile_collect_events(Arena *arena, const Op *root);
bool tile_contains_kind(const Op *root, OpKind kind);
static inline bool tile_contains_loop(const Op *root) {
  return tile_contains_kind(root, OP_FOR) || tile_contains_kind(root, OP_LOOP);
}
// The only use of a value, or NULL.
Use *tile_only_use(const Value *value);
