// Where in memory a tile lies, and the ways to reach it: through each kind of view, or through pointers.
#pragma once

#include "fuzz/Generator.h"

typedef enum {
  PLACE_SHARED,   // elements, blocks and iterations may all overlap
  PLACE_OWNED,    // nothing overlaps, given a slot for each counter that the indices leave out
  PLACE_DISTINCT, // the elements of one tile do not overlap
  PLACE_DENSE,    // they fill the memory exactly
} PlaceUse;

typedef struct {
  Value *index;  // an i32 below `count`, or NULL for 0
  int64_t count; // of indices
  int64_t step;  // in elements, from one index to the next
  int64_t size, stride;
  Value *size_value, *stride_value; // NULL where they are fixed
} Axis;

typedef struct {
  const Type *tile;
  Axis axes[LARGEST_RANK];
  TypeKind index_kind;
  bool is_aligned;   // to 16 bytes, as `assume`s say
  bool splits_bytes; // its 4-bit elements may start, end and step anywhere
  bool is_ragged;    // some elements may lie outside the tensor
  int sparse_dim;    // whose coordinates are `gathered`
  Value *gathered;   // or NULL
  Value *offsets;    // of every element, instead of the axes; or NULL
  int64_t extent;    // in elements
  Counter slot;
  Value *group; // on which its base, a size or a stride depends; or NULL
  Value *shift; // of its base, in elements; or NULL
  Value *base;
} Place;

Place fuzz_plan_place(Generator *g, const Type *tile, PlaceUse use);
// For a view of `count` tiles along `dim`. The caller sets that index of each access.
Place fuzz_plan_pages(Generator *g, const Type *tile, int dim, int64_t count);
// Gives the place a new parameter, which is filled and compared as `need` and `ulps` say.
void fuzz_give_buffer(Generator *g, Place *place, Need need, int64_t ulps);
// Moves the base to the place's slot, and returns the number of elements in all the slots.
int64_t fuzz_enter_slot(Generator *g, Place *place);
Value *fuzz_offset(Generator *g, Value *pointers, Value *offsets);

typedef struct {
  Value *pointers, *mask; // the mask may be NULL
} Pointers;

Pointers fuzz_pointers(Generator *g, const Place *place);

bool fuzz_has_view(const Place *place);
// Appends the view and its indices.
void fuzz_view(Generator *g, const Place *place, Padding padding, Values *operands);

// Sets the order and scope of a load or store, or of an atomic that no other block meets.
void fuzz_pick_order(Generator *g, Op *op);
