// Warp specialization. Consumers are the first warps, so that their warpgroups are aligned.
#include "Gpu/Schedule/Resources.h"
#include "Lowering/Lowering.h"

static void lower_producer(Lowering *l, const Op *op, Role whole) {
  Emitter *e = l->e;
  int first_thread = whole.warps * WARP_SIZE;
  l->role = (Role){(int)tile_op_integer(l->entry, ATTR_PRODUCER_WARPS), PRODUCER_BARRIER,
                   emit_with(e, LLVMSub, whole.thread, first_thread)};
  l->role.warp_thread = emit_with(e, LLVMSub, whole.warp_thread, first_thread);
  l->role.exit = emit_new_block(e);
  // setmaxnreg waits for the answer about the pool's slot, so the drafts come before it.
  lower_draft_first_descriptors(l, op);
  int registers = (int)tile_op_integer(l->entry, ATTR_PRODUCER_REGISTERS);
  if (registers)
    emit_ptx(e, NULL, NO_REGS, "setmaxnreg.dec.sync.aligned.u32 %d;", registers);
  LLVMBasicBlockRef idle =
      emit_if(e, emit_compare_with(e, LLVMIntULT, l->role.warp_thread, (int64_t)l->role.warps * WARP_SIZE));
  lower_open_recorder(l, tile_region(op, 1), TILE_TRACE_ROLE_PRODUCER);
  lower_open_rings(l);
  lower_open_descriptors(l, op);
  lower_region(l, tile_region(op, 1));
  emit_continue_in(e, l->role.exit);
  // A multicast copy may land in the other CTA after it has here, so a cluster waits for the consumers first.
  bool is_clustered = tile_op_integer(l->entry, ATTR_CLUSTER);
  if (!is_clustered)
    lower_close_descriptors(l, op);
  lower_drain_rings(l);
  if (is_clustered)
    lower_close_descriptors(l, op);
  lower_close_recorder(l);
  emit_end_if(e, idle);
}

void lower_warp_roles(Lowering *l, const Op *op) {
  Emitter *e = l->e;
  Role whole = l->role;
  int consumer_registers = (int)tile_op_integer(l->entry, ATTR_REGISTERS);
  int producer_registers = (int)tile_op_integer(l->entry, ATTR_PRODUCER_REGISTERS);
  // Only a whole warpgroup can give up registers, so idle warps fill it.
  int64_t warps = tile_op_integer(l->entry, ATTR_PRODUCER_WARPS);
  l->threads += WARP_SIZE * (int)round_up(warps, producer_registers ? WARPGROUP_WARPS : 1);
  l->registers = tile_registers_at_entry(l->threads / WARP_SIZE, tile_op_integer(l->entry, ATTR_OCCUPANCY));
  lower_ask_for_descriptors(l, op);
  lower_await_rings(l);
  LLVMBasicBlockRef end = emit_new_block(e);
  LLVMBasicBlockRef producer =
      emit_if(e, emit_compare_with(e, LLVMIntULT, whole.warp_thread, (int64_t)whole.warps * WARP_SIZE));

  if (consumer_registers)
    emit_ptx(e, NULL, NO_REGS, "setmaxnreg.inc.sync.aligned.u32 %d;", consumer_registers);
  l->role.barrier = CONSUMERS_BARRIER;
  l->role.exit = emit_new_block(e);
  lower_open_recorder(l, tile_region(op, 0), TILE_TRACE_ROLE_CONSUMERS);
  lower_open_rings(l);
  lower_region(l, tile_region(op, 0));
  emit_continue_in(e, l->role.exit);
  lower_close_bulk_reductions(l);
  lower_close_tensor_memory(l);
  lower_close_recorder(l);
  LLVMBuildBr(e->builder, end);

  emit_continue_in(e, producer);
  lower_producer(l, op, whole);
  emit_end_if(e, end);
  l->role = whole;
}
