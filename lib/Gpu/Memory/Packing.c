#include "Gpu/Memory/Packing.h"

#include <stdlib.h>

static int compare_items(const void *left, const void *right) {
  const PackedItem *a = left;
  const PackedItem *b = right;
  if (a->size != b->size)
    return a->size < b->size ? 1 : -1;
  return (a->number > b->number) - (a->number < b->number);
}

static bool collide(const PackedItem *a, const PackedItem *b) {
  return a->lifetime.start <= b->lifetime.end && b->lifetime.start <= a->lifetime.end &&
         a->offset < b->offset + b->size && b->offset < a->offset + a->size;
}

int64_t tile_pack(PackedItems items) {
  for (size_t i = 0; i < items.count; i++)
    items.items[i].number = i;
  if (items.count)
    qsort(items.items, items.count, sizeof(PackedItem), compare_items);
  int64_t total = 0;
  for (size_t i = 0; i < items.count; i++) {
    PackedItem *item = &items.items[i];
    for (int64_t tried = -1; tried != item->offset;) {
      tried = item->offset;
      for (const PackedItem *placed = items.items; placed < item; placed++)
        if (collide(item, placed))
          item->offset = round_up(placed->offset + placed->size, item->alignment);
    }
    total = larger(total, item->offset + item->size);
  }
  return total;
}
