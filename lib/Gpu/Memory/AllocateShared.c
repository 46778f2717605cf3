// Packs everything that needs shared memory: buffers, the barriers of rings, descriptors being built, and the scratch
// space of ops that exchange elements. Two things share bytes only if they are never live together, by the same
// lifetimes that the scheduler's estimate has.
#include "Analysis/ControlFlow.h"
#include "Gpu/Schedule/Resources.h"
#include "Layout/Conversion.h"
#include "Layout/Hardware.h"

#include <stdlib.h>

enum { SWIZZLE_PERIOD_BYTES = SWIZZLE_PERIOD_LINES * SWIZZLE_LINE_BYTES, SMALL_SCRATCH_BYTES = 256 };

typedef struct {
  Op *op;
  int64_t bytes, alignment, offset;
  size_t number;
  Interval lifetime;
} Item;

typedef struct {
  Pass *pass;
  Timeline timeline;
  int64_t scratch_limit;
  bool is_tight;
} Packer;

static Item item_of(const Packer *packer, Op *op) {
  int64_t depth = larger(1, tile_op_integer(op, ATTR_DEPTH));
  if (op->kind == OP_BUFFER) {
    int64_t slot = tile_shared_bytes(tile_result(op, 0)->type);
    return (Item){op, slot * depth, smaller(slot, SWIZZLE_PERIOD_BYTES)};
  }
  if (op->kind == OP_RING)
    return (Item){op, depth * 2 * BARRIER_BYTES, BARRIER_BYTES};
  if (op->kind == OP_DESCRIPTOR)
    return (Item){op, DESCRIPTOR_BYTES, DESCRIPTOR_BYTES};
  return (Item){op, tile_scratch_bytes(op, packer->scratch_limit), DESCRIPTOR_BYTES};
}

static Interval lifetime_of(const Packer *packer, const Item *item) {
  // The producer runs beside all of the consumers' ops. A small exchange with bytes of its own saves a barrier.
  if (tile_producer_roles(item->op) ||
      (item->op->kind != OP_BUFFER && item->bytes <= SMALL_SCRATCH_BYTES && !packer->is_tight))
    return (Interval){0, SIZE_MAX};
  if (item->op->kind == OP_BUFFER || item->op->kind == OP_RING)
    return tile_lifetime_of(packer->pass->arena, &packer->timeline, item->op);
  return tile_interval_of(&packer->timeline, item->op);
}

static int compare_items(const void *left, const void *right) {
  const Item *a = left;
  const Item *b = right;
  if (a->bytes != b->bytes)
    return a->bytes < b->bytes ? 1 : -1;
  return (a->number > b->number) - (a->number < b->number);
}

static bool collide(const Item *a, const Item *b) {
  return a->lifetime.start <= b->lifetime.end && b->lifetime.start <= a->lifetime.end &&
         a->offset < b->offset + b->bytes && b->offset < a->offset + a->bytes;
}

// Largest first, each at the lowest offset that is free.
static int64_t pack(const Packer *packer) {
  VECTOR(Item) items = {0};
  FOR_EACH_NESTED_OP (op, packer->pass->entry) {
    Item item = item_of(packer, op);
    item.number = items.count;
    if (item.bytes)
      VECTOR_PUSH(packer->pass->arena, &items, item);
  }
  if (items.count)
    qsort(items.items, items.count, sizeof(Item), compare_items);
  int64_t total = 0;
  for (size_t i = 0; i < items.count; i++) {
    Item *item = &items.items[i];
    item->lifetime = lifetime_of(packer, item);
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
  int64_t scratch_limit = tile_setting(pass, ATTR_SCRATCH_LIMIT);
  Packer packer = {pass, tile_number_ops(pass->arena, pass->entry), scratch_limit ? scratch_limit : SMALLEST_SCRATCH};
  int64_t total = pack(&packer);
  // Exchanges then share bytes, and go in more rounds, until everything fits.
  while (total > tile_setting(pass, ATTR_SHARED_LIMIT) &&
         (!packer.is_tight || packer.scratch_limit > SMALLEST_SCRATCH)) {
    packer.scratch_limit >>= packer.is_tight;
    packer.is_tight = true;
    total = pack(&packer);
  }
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
