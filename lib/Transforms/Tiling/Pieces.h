// Computes one piece of a tile without the whole, by sinking an `extract` through the ops that define it.
#pragma once

#include "Analysis/Access.h"

// Which piece: its shape, and along each dimension its number as an i32 scalar, or NULL where it is the whole.
typedef struct {
  int64_t shape[MAX_RANK];
  Value *numbers[MAX_RANK];
} Piece;

typedef struct Cutter {
  Arena *arena;
  Builder *builder;
  int64_t tile_limit;
  // Returns a load of `value` from scratch memory. It is asked for larger tiles whose pieces cannot be computed alone.
  Value *(*spill)(struct Cutter *cutter, Value *value);
  void *data;
  bool cuts_addresses; // even small tiles of pointers, integers and masks are computed again, not taken apart
  Map made, places;
} Cutter;

Piece tile_whole_piece(const Type *type);
const Type *tile_piece_type(Module *module, const Type *whole, const Piece *piece);
Value *tile_cut(Cutter *cutter, Value *value, const Piece *piece);
Access tile_cut_access(Cutter *cutter, const Op *op, const Piece *piece);

// Whether the load may happen later than it stands, and more than once.
bool tile_load_can_wait(Arena *arena, const Op *load);
