// The one form of a global access, which pointer tiles and views are both raised to.
//
// Each axis has a start, an optional size and a stride, all i64 scalars, and runs along one dimension of the tile or
// along none. With position = start + the element's coordinate in that dimension,
//
//   address = base + the sum of position * stride        valid = mask and every position < size, unsigned
//
// `base`, `mask` and a load's padding are scalars, or tiles that broadcast to the access. A gather of rows has a base
// of shape Mx1 and one axis; an access of which nothing is known has a full base and no axis.
#pragma once

#include "Analysis/Facts.h"
#include "IR/Builder.h"
#include "IR/Schedule.h"

enum { VECTOR_BYTES = 16 };

typedef struct {
  int dim; // or -1
  Value *start, *size, *stride;
} Axis;

typedef struct {
  const Type *type; // of the tile
  Value *base, *mask, *data, *other, *token;
  int axis_count;
  Axis axes[MAX_AXES];
} Access;

// How elements can be moved together. The widths count the first bits of `contiguous`.
typedef struct {
  LinearMap contiguous; // the index bits that step by 1, 2, 4, ... elements
  int aligned;          // these make an aligned vector of 16 bytes at most, under one mask bit
  int clipped;          // and bounds can only cut off its end
  int bounded;          // and it lies inside the bounds or outside them as a whole
} AccessWidth;

// The index bits of the tile that an axis runs along.
static inline uint32_t tile_axis_bits(const Access *access, const Axis *axis) {
  return axis->dim < 0 ? 0 : tile_dim_mask(access->type, axis->dim);
}

// Whether the op names bytes of the buffer that is its first operand.
static inline bool tile_is_shared_alias(const Op *op) {
  return op->kind == OP_SLOT || op->kind == OP_VIEW || op->kind == OP_PART;
}

// The slot or the buffer of which a value in shared memory is a view or a part.
Value *tile_viewed(Value *shared);

bool tile_is_access(const Op *op);
Access tile_access_of(const Op *op);

// Makes an op of `kind`, with the memory order, scope, mode, hints and mark of `like`, which may be NULL.
Op *tile_build_access(Builder *builder, OpKind kind, const Access *access, const Op *like);

// A whole tile stored row-major at `base`, a byte to an element at least.
Access tile_dense_access(Builder *builder, Value *base, const Type *type);

// Whether each element of one has the address of the same element of the other, by a scalar base and equal axes.
bool tile_access_same_elements(const Access *a, const Access *b);

// The axis of stride 1 that alone runs along a dimension of the tile, or NULL.
const Axis *tile_contiguous_axis(const Access *access);

AccessWidth tile_access_width(const FactTable *facts, const Access *access);

// The widest vector that a copy both reads and, in a buffer with these offsets, writes in one piece.
int tile_common_vector_bits(const AccessWidth *width, const LinearMap *offsets);

// An integer hint of an entry or an access for that target, or `fallback`.
int64_t tile_hint(const Op *op, const char *target_name, const char *hint, int64_t fallback);
// The op borrows both names.
void tile_set_hint(Op *op, const char *target_name, const char *hint, int64_t value);
