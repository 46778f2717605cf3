// A terse way to make ops at an insertion point. It checks nothing; the verifier does.
#pragma once

#include "IR/IR.h"

typedef struct {
  Module *module;
  Block *block;
  Op *before; // NULL for the end of the block
  Location location, origin;
} Builder;

// New ops take the location of `op`, or of the block's parent.
Builder tile_builder_before(Op *op);
Builder tile_builder_after(Op *op);
Builder tile_builder_at_end(Block *block);

Op *tile_build(Builder *builder, OpKind kind, Types results, Values operands);
Value *tile_build_value(Builder *builder, OpKind kind, const Type *type, Values operands);
Op *tile_build_clone(Builder *builder, const Op *op, Arena *scratch, Map *mapping);

// A tile whose elements all have these bits, cut to the element's width.
Value *tile_build_constant(Builder *builder, const Type *type, uint64_t bits);
Value *tile_build_integer(Builder *builder, TypeKind kind, int64_t value);
Value *tile_build_binary(Builder *builder, OpKind kind, Value *lhs, Value *rhs);
Value *tile_build_binary_constant(Builder *builder, OpKind kind, Value *lhs, int64_t rhs);
Value *tile_build_compare(Builder *builder, Comparison comparison, bool is_signed, Value *lhs, Value *rhs);

// Assumes that the integer lies in this range, inclusive.
Value *tile_build_bounded(Builder *builder, Value *integer, int64_t low, int64_t high);

// These return their operand where it already has the type.
Value *tile_build_resize(Builder *builder, Value *integer, TypeKind kind, bool is_signed);
Value *tile_build_float_cast(Builder *builder, Value *value, TypeKind kind);
Value *tile_build_reshape(Builder *builder, Value *value, int rank, const int64_t *shape);
// To the shape of `shaped`, from a tile of that rank or of one element.
Value *tile_build_broadcast(Builder *builder, Value *value, const Type *shaped);

// Returns a tile of rank 0 or 1 as it is, since the op takes none.
Value *tile_build_permute(Builder *builder, Value *value, const int64_t *permutation);
// The index along `dim`, in a tile of the rank of `shaped` whose other dimensions are 1.
Value *tile_build_iota_along(Builder *builder, TypeKind kind, const Type *shaped, int dim);

// The regions of these have their arguments, and no terminator yet.
Op *tile_build_for(Builder *builder, Value *lower, Value *upper, Value *step, Values initial);
Op *tile_build_if(Builder *builder, Value *condition, Types results);
// Builds an `if` without results, and returns a builder for what runs when the condition has that value.
Builder tile_build_when(Builder *builder, Value *condition, bool value);

// Whether all elements of `value` are one constant, looking through reshapes and broadcasts.
bool tile_constant_bits(const Value *value, uint64_t *bits);
bool tile_is_constant(const Value *value, uint64_t bits);
