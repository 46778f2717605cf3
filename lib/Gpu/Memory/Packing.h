// Places things in one memory, so that two share a place only if they are never live together.
#pragma once

#include "Gpu/Schedule/Resources.h"

typedef struct {
  Op *op;
  int64_t size, alignment;
  Interval lifetime;
  int64_t offset; // the result
  size_t number;  // which keeps the order of equal sizes
} PackedItem;

typedef VECTOR(PackedItem) PackedItems;

// Largest first, each at the lowest offset that is free. Returns the size of the whole.
int64_t tile_pack(PackedItems items);
