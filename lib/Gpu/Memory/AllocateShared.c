// Packs everything that needs shared memory: buffers, the barriers of rings, descriptors being built, and the scratch
// space of ops that exchange elements. Two things share bytes only if they are never live together.
#include "Layout/Conversion.h"
#include "Layout/Hardware.h"
#include "Transforms/Pass.h"
#include "Transforms/Rewrite.h"

#include <stdlib.h>

enum { SWIZZLE_PERIOD_BYTES = SWIZZLE_PERIOD_LINES * SWIZZLE_LINE_BYTES, SMALL_SCRATCH_BYTES = 256 };

typedef struct {
  Op *op;
  int64_t bytes, alignment, offset;
  size_t first, last; // the ops through which it is live, numbered in order
} Item;

typedef VECTOR(Item) Items;

static Item item_of(const Pass *pass, Op *op) {
  int64_t stages = larger(1, tile_op_integer(op, ATTR_STAGES));
  if (op->kind == OP_BUFFER) {
    int64_t stage = tile_shared_bytes(tile_result(op, 0)->type);
    return (Item){op, stage * stages, smaller(stage, SWIZZLE_PERIOD_BYTES)};
  }
  if (op->kind == OP_RING)
    return (Item){op, stages * 2 * BARRIER_BYTES, BARRIER_BYTES};
  if (op->kind == OP_DESCRIPTOR)
    return (Item){op, DESCRIPTOR_BYTES, DESCRIPTOR_BYTES};
  return (Item){op, tile_scratch_bytes(op, tile_setting(pass, ATTR_SCRATCH_LIMIT)), DESCRIPTOR_BYTES};
}

// Numbers the ops of the regions, and records in `ends` the last number inside each.
static void find_items(Pass *pass, const Op *parent, size_t *next, Map *ends, Items *items) {
  for (size_t i = 0; i < parent->regions.count; i++) {
    FOR_EACH_OP (op, tile_region(parent, i)) {
      Item item = item_of(pass, op);
      item.first = item.last = ++*next;
      if (item.bytes)
        VECTOR_PUSH(pass->arena, items, item);
      find_items(pass, op, next, ends, items);
      tile_map_put(pass->arena, ends, op, tile_duplicate(pass->arena, next, sizeof *next));
    }
  }
}

static void find_lifetime(Pass *pass, const Map *ends, Item *item, bool is_tight) {
  // The producer runs beside all of the consumers' ops. A small exchange with bytes of its own saves a barrier.
  if (tile_producer_roles(item->op) ||
      (item->op->kind != OP_BUFFER && item->bytes <= SMALL_SCRATCH_BYTES && !is_tight)) {
    item->first = 0;
    item->last = SIZE_MAX;
  } else if (item->op->kind == OP_BUFFER || item->op->kind == OP_RING) {
    Op *first = NULL;
    Op *last = NULL;
    tile_find_users_span(pass->arena, tile_result(item->op, 0), &first, &last);
    item->last = last ? *(size_t *)tile_map_get(ends, last) : item->last;
  }
}

static int compare_items(const void *left, const void *right) {
  const Item *a = left;
  const Item *b = right;
  if (a->bytes != b->bytes)
    return a->bytes < b->bytes ? 1 : -1;
  return (a->first > b->first) - (a->first < b->first);
}

static bool collide(const Item *a, const Item *b) {
  return a->first <= b->last && b->first <= a->last && a->offset < b->offset + b->bytes &&
         b->offset < a->offset + a->bytes;
}

static int64_t pack(Pass *pass, const Map *ends, Items items, bool is_tight) {
  int64_t total = 0;
  for (size_t i = 0; i < items.count; i++) {
    Item *item = &items.items[i];
    find_lifetime(pass, ends, item, is_tight);
    for (int64_t tried = -1; tried != item->offset;) {
      tried = item->offset;
      for (const Item *placed = items.items; placed < item; placed++)
        if (collide(item, placed))
          item->offset = round_up(placed->offset + placed->bytes, item->alignment);
    }
    tile_op_set_integer(item->op, ATTR_SHARED_OFFSET, item->offset);
    tile_op_set_integer(item->op, ATTR_SHARED_BYTES, item->bytes);
    total = larger(total, item->offset + item->bytes);
  }
  return total;
}

TileStatus tile_pass_allocate_shared(Pass *pass) {
  Items items = {0};
  Map ends = {0};
  find_items(pass, pass->entry, &(size_t){0}, &ends, &items);
  if (items.count)
    qsort(items.items, items.count, sizeof(Item), compare_items);
  Items spare = {tile_duplicate(pass->arena, items.items, items.count * sizeof(Item)), items.count};
  int64_t total = pack(pass, &ends, items, false);
  if (total > tile_setting(pass, ATTR_SHARED_LIMIT))
    total = pack(pass, &ends, spare, true);
  if (tile_contains_kind(pass->entry, OP_ALLOCA)) // the address of their frame is passed round first of all
    total = larger(total, sizeof(uint64_t));
  tile_op_set_integer(pass->entry, ATTR_SHARED_BYTES, total);
  if (total <= pass->target->static_shared_bytes || pass->settings->may_overflow)
    return TILE_OK;
  return tile_fail(pass->module->context, TILE_ERROR_UNSUPPORTED, pass->entry->location,
                   "entry '%s' uses too much shared data (0x%llx bytes, 0x%x max)",
                   tile_op_string(pass->entry, ATTR_NAME), (unsigned long long)total,
                   (unsigned)pass->target->static_shared_bytes);
}
