// Accesses of 4-bit elements, which lie two to a byte.
#pragma once

#include "Analysis/Access.h"

// An access whose starts, sizes and strides count 4-bit elements. A gather adds `indices * stride` to each position.
typedef struct {
  Access access;
  Value *indices, *stride; // or NULL
} NibbleAccess;

// Replaces `op`, a load or a store, with accesses of bytes. `facts` must know the access's operands.
TILE_CHECKED TileStatus tile_replace_nibble_access(Builder *builder, const FactTable *facts, Op *op, OpKind kind,
                                                   const NibbleAccess *nibbles);
