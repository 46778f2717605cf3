// Edits that several passes make.
#pragma once

#include "Analysis/Access.h"
#include "Analysis/Slice.h"
#include "IR/Builder.h"

void tile_replace_op(Op *op, Values replacements);

// Moves the ops from `first` up to the terminator of their block to the builder's place.
void tile_move_ops(Builder *builder, Op *first);

// Adds a carried value to a `for`, and returns its argument. The caller extends each `continue`.
Value *tile_add_carried(Op *loop, Value *initial);

// Zero unless the bounds and the step of the `for` are constants, and none is negative.
int64_t tile_count_iterations(const Op *loop);
// What a `for` carries into its first iteration.
Values tile_initial_values(Arena *arena, const Op *loop);
// Builds one iteration of a `for` that has one exit, and returns what it carries on.
Values tile_copy_iteration(Arena *arena, Builder *builder, const Op *loop, Value *variable, Values carried);

// Erases what `live` lacks from the block, carried values and results included.
void tile_sweep(const Slice *live, Block *block);
void tile_remove_dead_code(Arena *arena, Op *entry);

// The first and the last op of the value's block that use it, or use a view of it; NULL if there is none.
void tile_find_users_span(Arena *arena, const Value *value, Op **first, Op **last);

// Whether a `for` makes any iteration.
Value *tile_build_loop_runs(Builder *builder, const Op *loop);
Value *tile_build_token(Builder *builder);
// What stands for the token of an op that is going away: its last operand, or else a new token made before it.
Value *tile_token_passed_by(Op *op);

// Reduces along `dim` with a commutative binary op.
Value *tile_build_reduce(Builder *builder, OpKind combiner, uint64_t identity, Value *value, int dim);

// The same bits as elements of another type. It makes an op even where the type is the same.
Value *tile_build_reinterpret(Builder *builder, Value *value, TypeKind kind);

// Joins or cuts the integer elements along `dim` into those of another width, lowest bits first.
Value *tile_build_repack(Builder *builder, Value *value, int dim, const Type *element);
// The same, for f4 into bytes. Where the f4 were cut from such bytes, it gives those.
Value *tile_build_nibble_pairs(Builder *builder, Value *nibbles, int dim);

// Makes the access move neighbours along axis `paired`, of stride 1, as one integer of twice the width. That axis's
// start and size and the other strides must be even. The caller repacks what a load returns.
void tile_pair_elements(Builder *builder, Access *access, OpKind kind, int paired);

// Repeats `value` to fill the shape of `type`: as a whole along each dimension, or element by element.
Value *tile_build_repeat(Builder *builder, Value *value, const Type *type, bool as_whole);
