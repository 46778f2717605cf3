// Memory that a block holds while it runs. Clients pass no workspace, so it is a slot of a module-level array, claimed
// by compare-and-swap. A block that finds none free waits for a running block to end.
#include "Analysis/ControlFlow.h"
#include "Lowering/Lowering.h"

enum {
  LOCK_BYTES = 32,
  LINE_BYTES = 128,
  MOST_PREFETCHED_BYTES = 512,
  SLOTS_PER_MULTIPROCESSOR = 4,
  SLOT_ALIGNMENT = 256,
  MOST_FRAMES = 2048,
  FRAME_POOL_BYTES = 1 << 26
};

static Reg global_array(Emitter *e, const char *name, const char *part, int64_t bytes, int64_t alignment) {
  Reg array = emit_array(e, tile_format(e->arena, "__tile_%s_%s", name, part), ADDRESS_SPACE_GLOBAL, (uint64_t)bytes,
                         (unsigned)alignment, NULL);
  return LLVMConstPtrToInt(array, e->i64);
}

static Slot slot_at(Emitter *e, const Claim *claim, Reg number) {
  number = emit_resize(e, number, e->i64, false);
  Slot slot = {emit_add(e, claim->locks, emit_with(e, LLVMMul, number, LOCK_BYTES))};
  slot.bytes = emit_add(e, claim->bytes, emit_with(e, LLVMMul, number, claim->pool.slot_bytes));
  return slot;
}

static const char *claim_order(const Pool *pool) {
  return pool->is_ordered ? "acquire" : "relaxed";
}

// The first slot tried is nearly always free, so it is fetched while its lock is.
Claim lower_begin_claim(Lowering *l, Pool pool, Reg claims) {
  Emitter *e = l->e;
  Claim claim = {pool, claims, global_array(e, pool.name, "locks", pool.slots * LOCK_BYTES, LOCK_BYTES)};
  claim.bytes = global_array(e, pool.name, "slots", pool.slots * pool.slot_bytes,
                             smaller(pool.slot_bytes & -pool.slot_bytes, 1 << 16));
  Reg first = emit_with(e, LLVMMul, emit_special_register(e, "smid"), SLOTS_PER_MULTIPROCESSOR);
  claim.number = emit_with(e, LLVMAnd, first, pool.slots - 1);
  Slot guess = slot_at(e, &claim, claim.number);
  for (int offset = 0; offset < pool.slot_bytes && offset < MOST_PREFETCHED_BYTES; offset += LINE_BYTES)
    emit_ptx(e, NULL, REGS(claims, guess.bytes), "@$0 prefetch.global.L2 [$1+%d];", offset);
  claim.was_taken = emit_ptx(e, e->i32, REGS(claims, guess.lock),
                             "mov.b32 $0, 0; @$1 atom.%s.gpu.global.cas.b32 $0, [$2], 0, 1;", claim_order(&pool));
  return claim;
}

// The whole warp goes round the loop. After one that a lone lane runs, ptxas would not trust the warp to be together,
// and would keep the slot's address out of its uniform registers.
Slot lower_finish_claim(Lowering *l, const Claim *claim) {
  Emitter *e = l->e;
  const char *code =
      tile_format(e->arena,
                  "{ .reg .pred free; .reg .b32 old; .reg .b64 lock; mov.b32 old, $2;\n"
                  "NEXT: shfl.sync.idx.b32 old, old, 0, 31, -1; setp.eq.b32 free, old, 0; @free bra.uni DONE;\n"
                  "add.u32 $0, $0, 1; and.b32 $0, $0, %lld; mad.wide.u32 lock, $0, %d, $3;\n"
                  "@$4 atom.%s.gpu.global.cas.b32 old, [lock], 0, 1; bra.uni NEXT; DONE: }",
                  (long long)claim->pool.slots - 1, LOCK_BYTES, claim_order(&claim->pool));
  Regs number = emit_assembly(
      e, (Assembly){code, REGS(claim->number, claim->was_taken, claim->locks, claim->claims), e->i32, 1, true});
  return slot_at(e, claim, number.items[0]);
}

void lower_release_slot(Lowering *l, Slot slot, Reg releases, bool is_ordered) {
  emit_ptx(l->e, NULL, REGS(releases, slot.lock), "@$0 st.%s.gpu.global.b32 [$1], 0;",
           is_ordered ? "release" : "relaxed");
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

// The first thread tells the others which frame it claimed.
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
  int64_t frames = (int64_t)1 << log2_floor((uint64_t)smaller(MOST_FRAMES, FRAME_POOL_BYTES / bytes));
  Claim claim = lower_begin_claim(l, (Pool){"frame", bytes, frames, .is_ordered = true}, is_first);
  l->frame = lower_finish_claim(l, &claim);
  emit_ptx(e, NULL, REGS(is_first, l->shared, l->frame.bytes), "@$0 st.shared.b64 [$1], $2;");
  lower_synchronise(l);
  l->frame.bytes = emit_ptx(e, e->i64, REGS(l->shared), "ld.shared.b64 $0, [$1];");
  lower_synchronise(l);
}

void lower_close_frame(Lowering *l) {
  if (!l->frame.lock)
    return;
  lower_synchronise(l);
  lower_release_slot(l, l->frame, lower_is_first_thread(l), true);
}

void lower_alloca(Lowering *l, const Op *op) {
  lower_bind_scalar(l, tile_result(op, 0), emit_with(l->e, LLVMAdd, l->frame.bytes, place(op, &l->frame_used)));
}
