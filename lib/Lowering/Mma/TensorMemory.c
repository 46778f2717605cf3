// Tensor memory, and the order of what uses it. An accumulator in flight is the address of its first column.
//
// The first warp issues every MMA, and commits each group of them to the next of a few mbarriers. Only that warp waits
// for those, so no other can fall behind and miss a phase. Other warps learn of it at a barrier, or through a ring,
// whose slot is free only once the first warp too has released it.
//
//   put a tile in    meet; st; wait::st            issue    [meet;] mma ... commit
//   wait             first warp: mbarrier          read     wait; meet; ld; wait::ld
#include "Layout/TensorMemory.h"

#include "Lowering/Mma/Mma.h"

enum { LANE_SHIFT = 16, MOST_COLUMNS_AT_ONCE = 32 };

void lower_meet_for_tensor_memory(Lowering *l) {
  emit_ptx(l->e, NULL, NO_REGS, "tcgen05.fence::before_thread_sync;");
  lower_synchronise(l);
  emit_ptx(l->e, NULL, NO_REGS, "tcgen05.fence::after_thread_sync;");
}

// All of the block's threads come here, a producer's too.
void lower_tensor_memory(Lowering *l, const Op *op) {
  Emitter *e = l->e;
  TensorMemory *memory = &l->tensor_memory;
  *memory = (TensorMemory){op, .barriers = lower_allocation(l, op)};
  memory->groups = emit_variable(e, e->i32);
  LLVMBuildStore(e->builder, emit_i32(e, 0), memory->groups);
  Reg answer = emit_with(e, LLVMAdd, memory->barriers, (int64_t)GROUPS_IN_FLIGHT * BARRIER_BYTES);
  LLVMBasicBlockRef end = lower_if_first_warp(l);
  Reg barrier = emit_add(e, memory->barriers, emit_with(e, LLVMMul, l->role.thread, BARRIER_BYTES));
  emit_ptx(e, NULL, REGS(emit_compare_with(e, LLVMIntULT, l->role.thread, GROUPS_IN_FLIGHT), barrier, answer),
           "@$0 mbarrier.init.shared::cta.b64 [$1], 1;\n"
           "tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [$2], %d;\n"
           "tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;",
           (int)tile_op_integer(l->entry, ATTR_TENSOR_COLUMNS));
  emit_end_if(e, end);
  memory->address = emit_ptx(e, e->i32, REGS(answer),
                             "tcgen05.fence::before_thread_sync; bar.sync 0; tcgen05.fence::after_thread_sync;\n"
                             "ld.shared.b32 $0, [$1];");
}

void lower_close_tensor_memory(Lowering *l) {
  if (!l->tensor_memory.op)
    return;
  lower_meet_for_tensor_memory(l);
  LLVMBasicBlockRef end = lower_if_first_warp(l);
  emit_ptx(l->e, NULL, REGS(l->tensor_memory.address), "tcgen05.dealloc.cta_group::1.sync.aligned.b32 $0, %d;",
           (int)tile_op_integer(l->entry, ATTR_TENSOR_COLUMNS));
  emit_end_if(l->e, end);
  l->tensor_memory = (TensorMemory){0};
}

// ---- Groups of MMAs

Reg lower_next_group(Lowering *l) {
  return LLVMBuildLoad2(l->e->builder, l->e->i32, l->tensor_memory.groups, "");
}

Reg lower_group_barrier(Lowering *l, Reg group) {
  Reg place = emit_with(l->e, LLVMAnd, group, GROUPS_IN_FLIGHT - 1);
  return emit_add(l->e, l->tensor_memory.barriers, emit_with(l->e, LLVMMul, place, BARRIER_BYTES));
}

// A group before the first is in the phase before the first, which counts as complete.
void lower_await_groups(Lowering *l, int64_t pending) {
  Emitter *e = l->e;
  Reg group = emit_with(e, LLVMSub, lower_next_group(l), 1 + smaller(pending, GROUPS_IN_FLIGHT - 1));
  Reg parity = emit_with(e, LLVMAnd, emit_with(e, LLVMUDiv, group, GROUPS_IN_FLIGHT), 1);
  LLVMBasicBlockRef end = lower_if_first_warp(l);
  lower_await_phase(l, lower_group_barrier(l, group), parity, "");
  emit_ptx(e, NULL, NO_REGS, "tcgen05.fence::after_thread_sync;");
  emit_end_if(e, end);
}

// ---- Between registers and tensor memory

static Reg in_own_lanes(Lowering *l, Reg address) {
  Reg lane = emit_with(l->e, LLVMAnd, l->role.warp_thread, TENSOR_LANES - 1);
  return emit_add(l->e, address, emit_with(l->e, LLVMShl, lane, LANE_SHIFT));
}

static Reg own_sums(Lowering *l, Reg address, size_t columns) {
  Reg warpgroup = emit_with(l->e, LLVMUDiv, l->role.warp_thread, TENSOR_LANES);
  return in_own_lanes(l, emit_add(l->e, address, emit_with(l->e, LLVMMul, warpgroup, (int64_t)columns)));
}

// The registers are the first operands, and the address is the last. The wait is in the same block, since nothing else
// would keep a load's readers behind it.
static const char *move_code(Emitter *e, bool stores, size_t columns) {
  Text code = {e->arena};
  size_t run = (size_t)smaller((int64_t)columns, MOST_COLUMNS_AT_ONCE);
  for (size_t first = 0; first < columns; first += run) {
    const char *place = tile_format(e->arena, "[$%zu + %zu]", columns, first);
    const char *registers = emit_operand_list(e, first, run, true);
    tile_text_printf(&code, "tcgen05.%s.sync.aligned.32x32b.x%zu.b32 %s, %s;\n", stores ? "st" : "ld", run,
                     stores ? place : registers, stores ? registers : place);
  }
  tile_text_printf(&code, "tcgen05.wait::%s.sync.aligned;", stores ? "st" : "ld");
  return code.data;
}

static void store_columns(Emitter *e, Regs columns, Reg address) {
  Regs inputs = {columns.items, columns.count, columns.count};
  VECTOR_PUSH(e->arena, &inputs, address);
  emit_assembly(e, (Assembly){move_code(e, true, columns.count), inputs});
}

Reg lower_bring_sums(Lowering *l, const Op *op, Regs sums) {
  Reg address = emit_with(l->e, LLVMAdd, l->tensor_memory.address, tile_op_integer(op, ATTR_COLUMN));
  lower_meet_for_tensor_memory(l); // with whatever had these columns before
  if (sums.count)
    store_columns(l->e, sums, own_sums(l, address, sums.count));
  return address;
}

Regs lower_read_sums(Lowering *l, const Value *tile, Reg address) {
  size_t columns = tile_layout_register_count(tile->layout);
  lower_meet_for_tensor_memory(l);
  return emit_assembly(l->e, (Assembly){move_code(l->e, false, columns), REGS(own_sums(l, address, columns)),
                                        lower_element_type(l, tile->type->element), columns});
}

void lower_store_scales(Lowering *l, const Value *scales, size_t side, Reg address) {
  Emitter *e = l->e;
  Regs cells = emit_new_regs(e, (size_t)tile_scale_columns(scales->type, side));
  for (size_t i = 0; i < cells.count; i++)
    cells.items[i] = emit_i32(e, 0);
  uint32_t along_depth =
      scatter_bits(SCALES_PER_CELL - 1, tile_dim_mask(scales->type, tile_depth_dim(scales->type, side)));
  uint32_t apart = tile_layout_register_bits(tile_value_layout(scales)) & ~along_depth;
  for (uint32_t i = 0; i < 1U << count_bits(apart); i++)
    cells.items[tile_scale_column(scales->type, side, scatter_bits(i, apart))] =
        lower_scale_word(l, scales, side, scatter_bits(i, apart));
  LLVMBasicBlockRef end = emit_if(e, emit_compare_with(e, LLVMIntULT, l->role.warp_thread, TENSOR_LANES));
  store_columns(e, cells, in_own_lanes(l, address));
  emit_end_if(e, end);
}
