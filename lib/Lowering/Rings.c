// A ring is two mbarriers for each slot: one completes when the slot is full, the other when every consumer warp has
// released it. Each role keeps its own cursor, a slot and the parity of its lap.
//
// A ring's operand, if it has one, says whether the two CTAs of the cluster fill each other's slots. Consumers then
// release a slot in both, and arrivals and waits need the cluster's scope. A release of that scope would wait for all
// of the thread's global stores, so they are relaxed, and fences that are restricted to shared memory order them.
#include "Layout/Hardware.h"
#include "Lowering/Lowering.h"

typedef struct {
  Reg slot, parity; // variables
  Reg kept;         // and one for the slot that a late release has kept, or -1
} Cursor;

static int64_t depth_of(const Value *ring) {
  return tile_op_integer(ring->op, ATTR_DEPTH);
}

// The CTAs that use the ring together: one or two.
static Reg sharers_of(Lowering *l, const Value *ring) {
  if (!ring->op->operands.count)
    return emit_i32(l->e, 1);
  return emit_with(l->e, LLVMAdd, emit_resize(l->e, lower_scalar(l, tile_operand(ring->op, 0)), l->e->i32, false), 1);
}

Reg lower_full_barrier(Lowering *l, const Value *ring, Reg slot) {
  return emit_add(l->e, lower_scalar(l, ring), emit_with(l->e, LLVMMul, slot, BARRIER_BYTES));
}

static Reg empty_barrier(Lowering *l, const Value *ring, Reg slot) {
  return emit_with(l->e, LLVMAdd, lower_full_barrier(l, ring, slot), depth_of(ring) * BARRIER_BYTES);
}

// Lanes would set up barriers one after another, so the warps share them out.
void lower_ring(Lowering *l, const Op *op) {
  Emitter *e = l->e;
  const Value *ring = tile_result(op, 0);
  lower_bind_scalar(l, ring, lower_allocation(l, op));
  Reg releases = emit_with(e, LLVMMul, sharers_of(l, ring), l->role.warps);
  Reg warp = emit_with(e, LLVMLShr, l->role.warp_thread, LANE_BITS);
  int64_t barriers = 2 * depth_of(ring);
  for (int64_t first = 0; first < barriers; first += l->role.warps) {
    Reg number = emit_with(e, LLVMAdd, warp, first);
    Reg count = emit_select(e, emit_compare_with(e, LLVMIntULT, number, depth_of(ring)),
                            emit_i32(e, tile_op_integer(op, ATTR_ARRIVALS)), releases);
    LLVMBasicBlockRef end =
        emit_if(e, emit_compare_with(e, LLVMIntULT, warp, smaller(l->role.warps, barriers - first)));
    emit_ptx(e, NULL, REGS(lower_full_barrier(l, ring, number), count),
             "{ .reg .pred elected; elect.sync _|elected, 0xffffffff;\n"
             "@elected mbarrier.init.shared::cta.b64 [$0], $1; }");
    emit_end_if(e, end);
  }
}

void lower_await_rings(Lowering *l) {
  if (tile_op_integer(l->entry, ATTR_CLUSTER))
    emit_ptx(
        l->e, NULL, NO_REGS,
        "fence.mbarrier_init.release.cluster; barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;");
  else
    emit_ptx(l->e, NULL, NO_REGS, "bar.sync 0;");
}

void lower_open_rings(Lowering *l) {
  Emitter *e = l->e;
  FOR_EACH_OP (op, tile_region(l->entry, 0)) {
    if (op->kind != OP_RING)
      continue;
    Cursor *cursor = NEW(e->arena, Cursor);
    cursor->slot = emit_variable(e, e->i32);
    cursor->parity = emit_variable(e, e->i32);
    LLVMBuildStore(e->builder, emit_i32(e, 0), cursor->slot);
    LLVMBuildStore(e->builder, emit_i32(e, 0), cursor->parity);
    cursor->kept = emit_variable(e, e->i32);
    LLVMBuildStore(e->builder, emit_i32(e, -1), cursor->kept);
    tile_map_put(e->arena, &l->cursors, tile_result(op, 0), cursor);
  }
}

void lower_await_phase(Lowering *l, Reg barrier, Reg parity, const char *ordering) {
  emit_ptx(l->e, NULL, REGS(barrier, parity),
           "{ .reg .pred done; WAIT: mbarrier.try_wait.parity%s.shared::cta.b64 done, [$0], $1; @!done bra WAIT; }",
           ordering);
}

static void await_phase(Lowering *l, const Value *ring, Reg barrier, Reg parity) {
  bool is_shared = ring->op->operands.count > 0;
  lower_await_phase(l, barrier, parity, is_shared ? ".relaxed.cluster" : "");
  // The second is for global memory that the CTA's own copies have read, and the third for the other's async proxy.
  if (is_shared)
    emit_ptx(l->e, NULL, NO_REGS,
             "fence.acquire.sync_restrict::shared::cluster.cluster; fence.acquire.cta;\n"
             "fence.proxy.async::generic.acquire.sync_restrict::shared::cluster.cluster;");
}

// Waits for the next slot to be free or full, moves on, and returns that slot.
static Reg await_next(Lowering *l, const Value *ring, bool until_free) {
  Emitter *e = l->e;
  const Cursor *cursor = tile_map_get(&l->cursors, ring);
  Reg slot = LLVMBuildLoad2(e->builder, e->i32, cursor->slot, "");
  Reg parity = LLVMBuildLoad2(e->builder, e->i32, cursor->parity, "");
  Reg barrier = until_free ? empty_barrier(l, ring, slot) : lower_full_barrier(l, ring, slot);
  // A warp that has no part in filling a ring could fall a lap behind, and miss its phase. Only the first issues TMA.
  bool is_for_first_warp =
      until_free && l->role.warps > 1 && tile_op_integer(ring->op, ATTR_ARRIVALS) < (int64_t)l->role.warps * WARP_SIZE;
  LLVMBasicBlockRef waited = is_for_first_warp ? lower_if_first_warp(l) : NULL;
  // On the first lap, the wait for a free slot is for the phase before the first, which counts as complete.
  await_phase(l, ring, barrier, emit_with(e, LLVMXor, parity, until_free));
  if (waited)
    emit_end_if(e, waited);
  Reg next = emit_with(e, LLVMAdd, slot, 1);
  Reg wraps = emit_compare_with(e, LLVMIntEQ, next, depth_of(ring));
  LLVMBuildStore(e->builder, emit_select(e, wraps, emit_i32(e, 0), next), cursor->slot);
  LLVMBuildStore(e->builder, emit_binary(e, LLVMXor, parity, emit_resize(e, wraps, e->i32, false)), cursor->parity);
  return slot;
}

static void fence_if_asked(Lowering *l, const Op *op) {
  if (tile_op_integer(op, ATTR_PROXY_FENCE))
    emit_ptx(l->e, NULL, NO_REGS, "fence.proxy.async.shared::cta;");
}

void lower_claim(Lowering *l, const Op *op) {
  lower_bind_scalar(l, tile_result(op, 0), await_next(l, tile_operand(op, 0), true));
}

void lower_take(Lowering *l, const Op *op) {
  lower_bind_scalar(l, tile_result(op, 0), await_next(l, tile_operand(op, 0), false));
  fence_if_asked(l, op);
}

void lower_publish(Lowering *l, const Op *op) {
  fence_if_asked(l, op);
  Reg barrier = lower_full_barrier(l, tile_operand(op, 0), lower_scalar(l, tile_operand(op, 1)));
  emit_ptx(l->e, NULL, REGS(barrier), "%s [$0];",
           tile_op_integer(op, ATTR_ASYNC) ? "cp.async.mbarrier.arrive.noinc.shared::cta.b64"
                                           : "mbarrier.arrive.shared::cta.b64 _,");
}

void lower_release(Lowering *l, const Op *op) {
  Emitter *e = l->e;
  Reg slot = lower_scalar(l, tile_operand(op, 1));
  const Value *ring = tile_operand(op, 0);
  if (tile_op_integer(op, ATTR_LATE)) {
    const Cursor *cursor = tile_map_get(&l->cursors, ring);
    Reg kept = LLVMBuildLoad2(e->builder, e->i32, cursor->kept, "");
    LLVMBuildStore(e->builder, slot, cursor->kept);
    slot = kept;
  }
  Reg lane = emit_with(e, LLVMAnd, l->role.thread, WARP_SIZE - 1);
  Reg arrives = emit_compare(e, LLVMIntULT, lane, sharers_of(l, ring));
  if (tile_op_integer(op, ATTR_LATE))
    arrives = emit_both(e, arrives, emit_compare_with(e, LLVMIntSGE, slot, 0));
  fence_if_asked(l, op);
  lower_synchronise_warp(l);
  Reg barrier = empty_barrier(l, ring, slot);
  if (!ring->op->operands.count) {
    emit_ptx(e, NULL, REGS(arrives, barrier), "@$0 mbarrier.arrive.shared::cta.b64 _, [$1];");
    return;
  }
  Reg rank = emit_binary(e, LLVMXor, emit_with(e, LLVMAnd, lane, 1), lower_cluster_rank(l));
  barrier = emit_pure_ptx(e, e->i32, REGS(barrier, rank), "mapa.shared::cluster.u32 $0, $1, $2;");
  emit_ptx(e, NULL, REGS(arrives, barrier),
           "fence.release.sync_restrict::shared::cta.cluster;\n"
           "@$0 mbarrier.arrive.relaxed.cluster.shared::cluster.b64 _, [$1];");
}

static void await_last(Lowering *l, const Value *ring) {
  Emitter *e = l->e;
  const Cursor *cursor = tile_map_get(&l->cursors, ring);
  Reg next = LLVMBuildLoad2(e->builder, e->i32, cursor->slot, "");
  Reg parity = LLVMBuildLoad2(e->builder, e->i32, cursor->parity, "");
  Reg is_first = emit_compare_with(e, LLVMIntEQ, next, 0);
  Reg last = emit_with(e, LLVMSub, emit_select(e, is_first, emit_i32(e, depth_of(ring)), next), 1);
  LLVMBuildStore(e->builder, last, cursor->slot);
  Reg flip = emit_resize(e, LLVMBuildNot(e->builder, is_first, ""), e->i32, false);
  LLVMBuildStore(e->builder, emit_binary(e, LLVMXor, parity, flip), cursor->parity);
  await_next(l, ring, true);
}

static void await_all(Lowering *l, const Value *ring) {
  CountedLoop loop = emit_counted_loop(l->e);
  await_next(l, ring, true);
  emit_end_counted_loop(l->e, &loop, 1, depth_of(ring));
}

// Once the last slot of each ring has been released, every copy has landed. A CTA must
// also outlive every arrival from the other one.
void lower_drain_rings(Lowering *l) {
  FOR_EACH_OP (op, tile_region(l->entry, 0))
    if (op->kind == OP_RING)
      (op->operands.count ? await_all : await_last)(l, tile_result(op, 0));
}

// A slot that was never filled is in the phase after one that counts as complete.
void lower_await_fills(Lowering *l, const Value *ring) {
  Emitter *e = l->e;
  const Cursor *cursor = tile_map_get(&l->cursors, ring);
  Reg next = LLVMBuildLoad2(e->builder, e->i32, cursor->slot, "");
  Reg parity = LLVMBuildLoad2(e->builder, e->i32, cursor->parity, "");
  CountedLoop loop = emit_counted_loop(e);
  emit_ptx(e, NULL, NO_REGS, ".pragma \"nounroll\";");
  Reg is_of_last_lap = emit_resize(e, emit_compare(e, LLVMIntUGE, loop.counter, next), e->i32, false);
  await_phase(l, ring, lower_full_barrier(l, ring, loop.counter), emit_binary(e, LLVMXor, parity, is_of_last_lap));
  emit_end_counted_loop(e, &loop, 1, depth_of(ring));
}
