// Memory that a block holds while it runs. Clients pass no workspace, so it is a slot of a module-level array, leased
// by compare-and-swap. A block that finds none free waits for a running block to end.
//
// If blocks wait for each other too, the holders may never end. Such a kernel gets a larger pool, and a block that has
// seen no slot released for some seconds fails the kernel.
#include "Analysis/Effects.h"
#include "Layout/Hardware.h"
#include "Lowering/Lowering.h"

enum {
  LOCK_BYTES = 32,
  MOST_PREFETCHED_BYTES = 512,
  SLOTS_PER_MULTIPROCESSOR = 4,
  SLOT_ALIGNMENT = 256,
  MOST_QUEUED_FRAMES = 2048,
  USUAL_POOL_BYTES = 1 << 26,
  MOST_SMS = 256, // of any GPU, with room to grow
  MOST_RESIDENT_BLOCKS = 32,
  MOST_RESIDENT_THREADS = 2048,
  PATIENCE_SECONDS = 5,
};

static const int64_t largest_pool_bytes = (int64_t)1 << 31;

static int64_t fitting(int64_t slot_bytes, int64_t pool_bytes) {
  return (int64_t)1 << log2_floor((uint64_t)(pool_bytes / slot_bytes));
}

int64_t lower_pool_slots(const Lowering *l, int64_t slot_bytes, int64_t fewest) {
  if (!tile_may_wait_for_other_blocks(l->entry))
    return fewest;
  int64_t resident = MOST_SMS * smaller(MOST_RESIDENT_BLOCKS, MOST_RESIDENT_THREADS / (l->role.warps * WARP_SIZE));
  int64_t wanted = smaller(resident, larger(MOST_SMS, fitting(slot_bytes, USUAL_POOL_BYTES)));
  return smaller(wanted, fitting(slot_bytes, largest_pool_bytes));
}

static Reg global_array(Emitter *e, const char *name, const char *part, int64_t bytes, int64_t alignment) {
  Reg array = emit_array(e, tile_format(e->arena, "__tile_%s_%s", name, part), ADDRESS_SPACE_GLOBAL, (uint64_t)bytes,
                         (unsigned)alignment, NULL);
  return LLVMConstPtrToInt(array, e->i64);
}

static Slot slot_at(Emitter *e, const Lease *lease, Reg number) {
  number = emit_resize(e, number, e->i64, false);
  Slot slot = {emit_add(e, lease->locks, emit_with(e, LLVMMul, number, LOCK_BYTES))};
  slot.bytes = emit_add(e, lease->bytes, emit_with(e, LLVMMul, number, lease->pool.slot_bytes));
  slot.turnover = lease->turnover;
  return slot;
}

// The first slot tried is nearly always free, so it is fetched while its lock is.
Lease lower_begin_lease(Lowering *l, Pool pool, Reg asks) {
  Emitter *e = l->e;
  Lease lease = {pool, asks, global_array(e, pool.name, "locks", pool.slots * LOCK_BYTES, LOCK_BYTES)};
  lease.bytes = global_array(e, pool.name, "slots", pool.slots * pool.slot_bytes,
                             smaller(pool.slot_bytes & -pool.slot_bytes, 1 << 16));
  if (tile_may_wait_for_other_blocks(l->entry))
    lease.turnover = global_array(e, pool.name, "turnover", LOCK_BYTES, LOCK_BYTES);
  Reg first = emit_with(e, LLVMMul, emit_special_register(e, "smid"), SLOTS_PER_MULTIPROCESSOR);
  lease.number = emit_with(e, LLVMAnd, first, pool.slots - 1);
  Slot guess = slot_at(e, &lease, lease.number);
  for (int offset = 0; offset < pool.slot_bytes && offset < MOST_PREFETCHED_BYTES; offset += CACHE_LINE_BYTES)
    emit_ptx(e, NULL, REGS(asks, guess.bytes), "@$0 prefetch.global.L2 [$1+%d];", offset);
  lease.was_taken =
      emit_ptx(e, e->i32, REGS(asks, guess.lock), "mov.b32 $0, 0; @$1 atom.relaxed.gpu.global.cas.b32 $0, [$2], 0, 1;");
  return lease;
}

// Leaves the loop with the number -1 if the turnover has stood still for too long, and no other block has said so.
static const char *patience(Emitter *e) {
  return tile_format(e->arena,
                     "ld.relaxed.gpu.global.b32 seen, [$5]; mov.u64 now, %%globaltimer;\n"
                     "setp.ne.b32 p, seen, last; selp.b64 since, now, since, p; mov.b32 last, seen;\n"
                     "sub.s64 now, now, since; setp.gt.and.s64 p, now, %d000000000, $4; mov.b32 seen, 1;\n"
                     "@p atom.relaxed.gpu.global.exch.b32 seen, [$5+4], 1; shfl.sync.idx.b32 seen, seen, 0, 31, -1;\n"
                     "setp.eq.b32 p, seen, 0; selp.b32 $0, -1, $0, p; @p bra.uni DONE;\n",
                     PATIENCE_SECONDS);
}

static void fail_if_starved(Lowering *l, const Lease *lease, Reg number) {
  Emitter *e = l->e;
  LLVMBasicBlockRef end = emit_unlikely_if(e, emit_both(e, lease->asks, emit_compare_with(e, LLVMIntSLT, number, 0)));
  lower_call_printf(
      e,
      tile_format(
          e->arena,
          "%s: all %lld %ss of scratch memory, of %lld bytes each, have been in use for %d s. If blocks wait for "
          "each other, launch at most that many at once, or use smaller tiles and allocas.\n",
          tile_op_string(l->entry, ATTR_NAME), (long long)lease->pool.slots, lease->pool.name,
          (long long)lease->pool.slot_bytes, PATIENCE_SECONDS),
      NULL);
  emit_ptx(e, NULL, NO_REGS, "trap;");
  emit_end_if(e, end);
}

// The whole warp goes round the loop. After one that a lone lane runs, ptxas would not trust the warp to be together,
// and would keep the slot's address out of its uniform registers.
Slot lower_finish_lease(Lowering *l, const Lease *lease) {
  Emitter *e = l->e;
  Regs inputs = REGS(lease->number, lease->was_taken, lease->locks, lease->asks, lease->turnover);
  inputs.count -= !lease->turnover;
  const char *code = tile_format(
      e->arena,
      "{ .reg .pred p; .reg .b32 old; .reg .b64 lock; mov.b32 old, $2; %s\n"
      "NEXT: shfl.sync.idx.b32 old, old, 0, 31, -1; setp.eq.b32 p, old, 0; @p bra.uni DONE;\n%s"
      "add.u32 $0, $0, 1; and.b32 $0, $0, %lld; mad.wide.u32 lock, $0, %d, $3;\n"
      "@$4 atom.relaxed.gpu.global.cas.b32 old, [lock], 0, 1; bra.uni NEXT; DONE: @$4 fence.%s.gpu; }",
      lease->turnover ? ".reg .b32 seen, last; .reg .b64 now, since; mov.b32 last, 0; mov.u64 since, %globaltimer;"
                      : "",
      lease->turnover ? patience(e) : "", (long long)lease->pool.slots - 1, LOCK_BYTES, lease->pool.fence);
  Reg number = emit_assembly(e, (Assembly){code, inputs, e->i32, 1, true}).items[0];
  if (lease->turnover)
    fail_if_starved(l, lease, number);
  return slot_at(e, lease, number);
}

void lower_release_slot(Lowering *l, Slot slot, Reg releases) {
  emit_ptx(l->e, NULL, REGS(releases, slot.lock), "@$0 st.release.gpu.global.b32 [$1], 0;");
  if (slot.turnover)
    emit_ptx(l->e, NULL, REGS(releases, slot.turnover), "@$0 red.relaxed.gpu.global.add.u32 [$1], 1;");
}

static int64_t alignment_of(const Op *alloca) {
  return larger(VECTOR_BYTES, tile_op_integer(alloca, ATTR_ALIGNMENT));
}

// Returns the alloca's offset in the frame.
static int64_t place(const Op *alloca, int64_t *used) {
  int64_t offset = round_up(*used, alignment_of(alloca));
  *used =
      offset + tile_op_integer(alloca, ATTR_COUNT) * tile_type_bytes(tile_result(alloca, 0)->type->element->element);
  return offset;
}

// The first thread tells the others which frame it leased.
void lower_open_frame(Lowering *l) {
  Emitter *e = l->e;
  Ops allocas = tile_collect(e->arena, l->entry, OP_ALLOCA);
  if (!allocas.count)
    return;
  int64_t bytes = 0;
  int64_t alignment = SLOT_ALIGNMENT;
  for (size_t i = 0; i < allocas.count; i++) {
    place(allocas.items[i], &bytes);
    alignment = larger(alignment, alignment_of(allocas.items[i]));
  }
  bytes = round_up(larger(bytes, 1), alignment);
  Reg is_first = lower_is_first_thread(l);
  int64_t frames = lower_pool_slots(l, bytes, smaller(MOST_QUEUED_FRAMES, fitting(bytes, USUAL_POOL_BYTES)));
  Lease lease = lower_begin_lease(l, (Pool){"frame", bytes, frames, "acq_rel"}, is_first);
  l->frame = lower_finish_lease(l, &lease);
  emit_ptx(e, NULL, REGS(is_first, l->shared, l->frame.bytes), "@$0 st.shared.b64 [$1], $2;");
  lower_synchronise(l);
  l->frame.bytes = emit_ptx(e, e->i64, REGS(l->shared), "ld.shared.b64 $0, [$1];");
  lower_synchronise(l);
}

void lower_close_frame(Lowering *l) {
  if (!l->frame.lock)
    return;
  lower_synchronise(l);
  lower_release_slot(l, l->frame, lower_is_first_thread(l));
}

void lower_alloca(Lowering *l, const Op *op) {
  lower_bind_scalar(l, tile_result(op, 0), emit_with(l->e, LLVMAdd, l->frame.bytes, place(op, &l->frame_used)));
}
