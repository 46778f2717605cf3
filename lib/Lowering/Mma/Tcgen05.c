// An MMA by tcgen05. One thread issues it for the whole block, from shared memory into tensor memory.
#include "Layout/TensorMemory.h"
#include "Lowering/Mma/Mma.h"

enum { MOST_COLUMNS = 256, DESCRIPTOR_VERSION_BIT = 46 };

// ptxas computes all descriptors of a basic block first. With more, it runs out of uniform registers and spills.
enum { MOST_STEPS_IN_A_BLOCK = 4 };

// Where the fields of an instruction descriptor start.
enum {
  SUMS_ARE_F32 = 4,
  RIGHT_SCALE_BYTE = 4,
  LEFT_TYPE = 7,
  RIGHT_TYPE = 10,
  LEFT_IS_TRANSPOSED = 15,
  RIGHT_IS_TRANSPOSED = 16,
  COLUMNS_BY_8 = 17,
  SCALES_ARE_POWERS = 23,
  ROWS_BY_16 = 24,
  LEFT_SCALE_BYTE = 29,
};

typedef struct {
  Mma mma;
  Matrix matrices[2];
  Reg sums, scales[2]; // in tensor memory
  bool starts_at_zero;
} Group;

static const char *kind_of(const Mma *mma) {
  TypeKind kind = mma->operands[LEFT]->type->element->kind;
  if (tile_has_scales(mma->op)) {
    int scales = lower_scales_per_step(mma);
    return scales == 1   ? "mxf8f6f4.block_scale.block32"
           : scales == 2 ? "mxf4.block_scale.block32"
                         : "mxf4nvf4.block_scale.block16";
  }
  return kind == TYPE_TF32 ? "tf32" : mma->element_bytes == 2 ? "f16" : "f8f6f4";
}

// Each kind numbers its own types. Bytes are pairs of e2m1.
static uint32_t type_code(const Mma *mma, int side) {
  TypeKind kind = mma->operands[side]->type->element->kind;
  return kind == TYPE_TF32 ? 2 : kind == TYPE_BF16 || kind == TYPE_F8E5M2 || kind == TYPE_I8;
}

static uint32_t columns_at_once(const Mma *mma) {
  return (uint32_t)smaller(mma->type->shape[mma->columns], MOST_COLUMNS);
}

static uint32_t instruction_descriptor(const Group *group, int64_t k) {
  const Mma *mma = &group->mma;
  uint32_t fields = type_code(mma, LEFT) << LEFT_TYPE | type_code(mma, RIGHT) << RIGHT_TYPE |
                    (uint32_t)group->matrices[LEFT].is_transposed << LEFT_IS_TRANSPOSED |
                    (uint32_t)group->matrices[RIGHT].is_transposed << RIGHT_IS_TRANSPOSED |
                    columns_at_once(mma) / 8 << COLUMNS_BY_8 | TENSOR_LANES / 16U << ROWS_BY_16;
  if (!tile_has_scales(mma->op))
    return fields | 1U << SUMS_ARE_F32;
  uint32_t byte = lower_first_scale(mma, k) % SCALES_PER_CELL;
  uint32_t are_powers = tile_scales(mma->op, LEFT)->type->element->kind == TYPE_F8E8M0FNU;
  return fields | byte << LEFT_SCALE_BYTE | byte << RIGHT_SCALE_BYTE | are_powers << SCALES_ARE_POWERS;
}

// The instruction that adds the step from `k` to the part of the result that starts at `index`.
static void issue_step(const Group *group, uint32_t index, int64_t k) {
  const Mma *mma = &group->mma;
  Emitter *e = mma->l->e;
  Regs inputs = REGS(emit_with(e, LLVMAdd, group->sums, tile_tensor_column(mma->type, index)));
  for (int side = LEFT; side <= RIGHT; side++)
    VECTOR_PUSH(e->arena, &inputs,
                lower_descriptor_at(mma, &group->matrices[side], lower_operand_index(mma, side, index, k)));
  VECTOR_PUSH(e->arena, &inputs, emit_i32(e, instruction_descriptor(group, k)));
  VECTOR_PUSH(e->arena, &inputs, emit_integer(e->i1, k || !group->starts_at_zero));
  for (size_t side = LEFT; side <= RIGHT && tile_has_scales(mma->op); side++) {
    uint32_t column = tile_scale_column(tile_scales(mma->op, side)->type, side, lower_scale_index(mma, side, index, k));
    VECTOR_PUSH(e->arena, &inputs, emit_with(e, LLVMAdd, group->scales[side], column));
  }
  emit_ptx(e, NULL, inputs, "tcgen05.mma.cta_group::1.kind::%s [$0], $1, $2, $3, %s$4;", kind_of(mma),
           tile_has_scales(mma->op) ? "[$5], [$6], " : "");
}

// Each election picks the same thread.
static LLVMBasicBlockRef if_elected(Emitter *e) {
  return emit_if(e, emit_ptx(e, e->i1, NO_REGS, "elect.sync _|$0, 0xffffffff;"));
}

static void issue_group(Group *group, Reg number) {
  const Mma *mma = &group->mma;
  Emitter *e = mma->l->e;
  for (int side = LEFT; side <= RIGHT; side++) {
    group->matrices[side] = lower_open_matrix(mma, side);
    group->matrices[side].fields |= (uint64_t)1 << DESCRIPTOR_VERSION_BIT;
    lower_place_matrix(e, &group->matrices[side], lower_scalar(mma->l, mma->operands[side]));
  }
  uint32_t apart = (uint32_t)low_mask(tile_index_bits(mma->type)) &
                   ~(lower_row_step(mma, mma->type, TENSOR_LANES - 1) | (columns_at_once(mma) - 1));
  int64_t step = MMA_DEPTH_BYTES / mma->element_bytes;
  emit_ptx(e, NULL, NO_REGS, "tcgen05.fence::after_thread_sync;");
  LLVMBasicBlockRef end = if_elected(e);
  for (int64_t i = 0; i < mma->depth / step << count_bits(apart); i++) {
    if (i && i % MOST_STEPS_IN_A_BLOCK == 0) {
      emit_end_if(e, end);
      end = if_elected(e);
    }
    issue_step(group, scatter_bits((uint32_t)(i * step / mma->depth), apart), i * step % mma->depth);
  }
  emit_ptx(e, NULL, REGS(lower_group_barrier(mma->l, number)),
           "tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [$0];");
  emit_end_if(e, end);
}

static void store_scales(Group *group, Reg number) {
  Lowering *l = group->mma.l;
  const Op *memory = l->tensor_memory.op;
  Reg place = emit_with(l->e, LLVMAnd, number, GROUPS_IN_FLIGHT - 1);
  Reg address = emit_add(l->e, l->tensor_memory.address,
                         emit_with(l->e, LLVMMul, place, tile_op_integer(memory, ATTR_SCALE_COLUMNS)));
  int64_t column = tile_op_integer(memory, ATTR_COLUMN);
  for (size_t side = LEFT; side <= RIGHT; side++) {
    const Value *scales = tile_scales(group->mma.op, side);
    group->scales[side] = emit_with(l->e, LLVMAdd, address, column);
    lower_store_scales(l, scales, side, group->scales[side]);
    column += tile_scale_columns(scales->type, side);
  }
}

void lower_tcgen05(Lowering *l, const Op *op) {
  const Value *accumulator = tile_operand(op, MMA_ACCUMULATOR);
  Group group = {lower_open_mma(l, op), .starts_at_zero = tile_is_constant(accumulator, 0)};
  bool is_in_flight = accumulator->type->kind == TYPE_IN_FLIGHT;
  group.sums = is_in_flight ? lower_scalar(l, accumulator)
                            : lower_bring_sums(l, op, group.starts_at_zero ? NO_REGS : group.mma.sums);
  lower_bind_scalar(l, tile_result(op, 0), group.sums);
  Reg number = lower_next_group(l);
  if (tile_has_scales(op))
    store_scales(&group, number);
  // This frees the next group's mbarrier, and the meeting tells all warps that its place for scales is free too.
  lower_await_groups(l, GROUPS_IN_FLIGHT - 2);
  if (tile_op_integer(l->tensor_memory.op, ATTR_SCALE_COLUMNS) || !(is_in_flight || group.starts_at_zero))
    lower_meet_for_tensor_memory(l);
  LLVMBasicBlockRef end = lower_if_first_warp(l);
  issue_group(&group, number);
  lower_synchronise_warp(l);
  emit_end_if(l->e, end);
  LLVMBuildStore(l->e->builder, emit_with(l->e, LLVMAdd, number, 1), l->tensor_memory.groups);
}

void lower_tcgen05_in_flight(Lowering *l, const Op *op) {
  lower_bind_scalar(l, tile_result(op, 0), lower_bring_sums(l, op, lower_operand(l, op, 0)));
  lower_meet_for_tensor_memory(l);
}

void lower_tcgen05_wait(Lowering *l, const Op *op) {
  lower_await_groups(l, tile_op_integer(op, ATTR_PENDING));
  if (op->operands.count)
    lower_bind(l, tile_result(op, 0), lower_read_sums(l, tile_result(op, 0), lower_scalar(l, tile_operand(op, 0))));
}
