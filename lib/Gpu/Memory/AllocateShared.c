// Packs everything that needs shared memory: buffers, the barriers of rings, descriptors being built, and the scratch
// space of ops that exchange elements. Two things share bytes only if they are never live together, by the same
// lifetimes that the scheduler's estimate has.
#include "Analysis/ControlFlow.h"
#include "Gpu/Memory/Packing.h"
#include "Layout/Conversion.h"
#include "Layout/Hardware.h"
#include "Layout/TensorMemory.h"

enum { SWIZZLE_PERIOD_BYTES = SWIZZLE_PERIOD_LINES * SWIZZLE_LINE_BYTES, SMALL_SCRATCH_BYTES = 256 };

typedef struct {
  Pass *pass;
  Timeline timeline;
  int64_t scratch_limit;
  bool is_tight;
} Packer;

static PackedItem item_of(const Packer *packer, Op *op) {
  int64_t depth = larger(1, tile_op_integer(op, ATTR_DEPTH));
  if (op->kind == OP_BUFFER) {
    int64_t slot = tile_shared_bytes(tile_result(op, 0)->type);
    return (PackedItem){op, slot * depth, smaller(slot, SWIZZLE_PERIOD_BYTES)};
  }
  if (op->kind == OP_RING)
    return (PackedItem){op, depth * 2 * BARRIER_BYTES, BARRIER_BYTES};
  if (op->kind == OP_TENSOR_MEMORY)
    return (PackedItem){op, TENSOR_BOOKKEEPING_BYTES, BARRIER_BYTES};
  if (op->kind == OP_DESCRIPTOR)
    return (PackedItem){op, DESCRIPTOR_BYTES << (tile_op_integer(op, ATTR_EDGE) != 0), DESCRIPTOR_BYTES};
  return (PackedItem){op, tile_scratch_bytes(op, packer->scratch_limit), DESCRIPTOR_BYTES};
}

static Interval lifetime_of(const Packer *packer, const PackedItem *item) {
  // The producer runs beside all of the consumers' ops, and TMA may too. A small exchange with bytes of its own saves a
  // barrier.
  if (tile_producer_roles(item->op) || item->op->kind == OP_TENSOR_MEMORY || tile_is_bulk_reduction(item->op) ||
      (item->op->kind != OP_BUFFER && item->size <= SMALL_SCRATCH_BYTES && !packer->is_tight))
    return (Interval){0, SIZE_MAX};
  if (item->op->kind == OP_BUFFER || item->op->kind == OP_RING)
    return tile_lifetime_of(packer->pass->arena, &packer->timeline, item->op);
  return tile_interval_of(&packer->timeline, item->op);
}

static void place(Op *op, const PackedItem *item) {
  tile_op_set_integer(op, ATTR_SHARED_OFFSET, item->offset);
  tile_op_set_integer(op, ATTR_SHARED_BYTES, item->size);
}

// Each waits until the one before it has been read, so all of an entry's share one buffer.
static Op *largest_bulk_reduction(const Op *entry) {
  Op *largest = NULL;
  FOR_EACH_NESTED_OP (op, entry)
    if (tile_is_bulk_reduction(op) && (!largest || tile_scratch_bytes(op, 0) > tile_scratch_bytes(largest, 0)))
      largest = op;
  return largest;
}

static int64_t pack(const Packer *packer) {
  PackedItems items = {0};
  Ops sharing = {0};
  const Op *reduction = largest_bulk_reduction(packer->pass->entry);
  FOR_EACH_NESTED_OP (op, packer->pass->entry) {
    PackedItem item = item_of(packer, op);
    if (!item.size)
      continue;
    item.lifetime = lifetime_of(packer, &item);
    if (tile_is_bulk_reduction(op) && op != reduction)
      VECTOR_PUSH(packer->pass->arena, &sharing, op);
    else
      VECTOR_PUSH(packer->pass->arena, &items, item);
  }
  int64_t total = tile_pack(items);
  for (size_t i = 0; i < items.count; i++) {
    place(items.items[i].op, &items.items[i]);
    for (size_t j = 0; items.items[i].op == reduction && j < sharing.count; j++)
      place(sharing.items[j], &items.items[i]);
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
