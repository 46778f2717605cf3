// Sends an MMA to the file of its instruction, and has what those files share.
#include "Lowering/Mma/Mma.h"

#include "Analysis/Mmas.h"
#include "Layout/TensorMemory.h"
#include "Transforms/Pass.h"

enum { LANES_ALONG_K = 4 };

// Tensor cores take f32 as tf32, and with scales they take bytes as pairs of f4.
static TypeKind kind_multiplied(const Op *op) {
  TypeKind kind = tile_operand(op, LEFT)->type->element->kind;
  if (kind == TYPE_F32 && tile_instruction_of(op)->unit == UNIT_TENSOR_CORES)
    return TYPE_TF32;
  return kind == TYPE_I8 && tile_has_scales(op) ? TYPE_F4E2M1FN : kind;
}

Mma lower_open_mma(Lowering *l, const Op *op) {
  const Value *result = tile_result(op, 0);
  const Type *left = tile_operand(op, LEFT)->type;
  TypeKind kind = kind_multiplied(op);
  tile_remark(op, TILE_SEVERITY_PASSED, "MMA", "this %dx%dx%d MMA of %s uses %s", (int)left->shape[left->rank - 2],
              (int)result->type->shape[left->rank - 1], (int)left->shape[left->rank - 1] << (kind == TYPE_F4E2M1FN),
              tile_type_kind_name(kind), tile_op_string(op, ATTR_INSTRUCTION));
  Regs initial = lower_operand(l, op, 2);
  Regs sums = {tile_duplicate(l->e->arena, (void *)initial.items, initial.count * sizeof(Reg)), initial.count};
  lower_bind(l, result, sums);
  return (Mma){l,
               op,
               {tile_operand(op, LEFT), tile_operand(op, RIGHT)},
               result->type,
               result->layout,
               left->rank - 2,
               left->rank - 1,
               left->shape[left->rank - 1],
               tile_type_bytes(left->element),
               sums};
}

Reg *lower_sum_at(const Mma *mma, uint32_t index) {
  return &mma->sums.items[gather_bits(index, tile_layout_register_bits(mma->layout))];
}

uint32_t lower_row_step(const Mma *mma, const Type *type, int rows) {
  return (uint32_t)rows << tile_dim_shift(type, mma->rows);
}

static uint32_t index_in(const Mma *mma, const Type *type, size_t side, uint32_t index, int64_t k) {
  uint32_t found = 0;
  for (int dim = 0; dim < type->rank; dim++)
    found |= (dim == tile_depth_dim(type, side) ? (uint32_t)k : gather_bits(index, tile_dim_mask(mma->type, dim)))
             << tile_dim_shift(type, dim);
  return found;
}

uint32_t lower_operand_index(const Mma *mma, int side, uint32_t index, int64_t k) {
  return index_in(mma, mma->operands[side]->type, (size_t)side, index, k);
}

int lower_scales_per_step(const Mma *mma) {
  return (int)(tile_scales(mma->op, LEFT)->type->shape[mma->columns] * MMA_DEPTH_BYTES / mma->depth);
}

uint32_t lower_first_scale(const Mma *mma, int64_t k) {
  return (uint32_t)(k / MMA_DEPTH_BYTES * lower_scales_per_step(mma));
}

uint32_t lower_scale_index(const Mma *mma, size_t side, uint32_t index, int64_t k) {
  return index_in(mma, tile_scales(mma->op, side)->type, side, index, lower_first_scale(mma, k));
}

Reg lower_scale_word(Lowering *l, const Value *scales, size_t side, uint32_t index) {
  uint32_t neighbours =
      scatter_bits(SCALES_PER_CELL - 1, tile_dim_mask(scales->type, tile_depth_dim(scales->type, side)));
  Regs bytes = emit_new_regs(l->e, SCALES_PER_CELL);
  for (uint32_t i = 0; i < SCALES_PER_CELL; i++)
    bytes.items[i] =
        lower_element(l, scales, (index & ~neighbours) | scatter_bits(gather_bits(index, neighbours) + i, neighbours));
  return emit_pack(l->e, bytes).items[0];
}

Regs lower_fragment(const Mma *mma, int side, const Layout *layout, Regs registers, uint32_t index) {
  const Type *type = mma->operands[side]->type;
  int run = tile_fragment_run(type->element);
  Regs elements = {0};
  for (int k = 0; k < MMA_DEPTH_BYTES / mma->element_bytes; k += LANES_ALONG_K * run) {
    for (int row = 0; row < (side == LEFT ? MMA_ROWS : 1); row += MMA_ROWS / 2) {
      for (int i = 0; i < run; i++) {
        uint32_t at = index | lower_row_step(mma, type, row) | lower_operand_index(mma, side, 0, k + i);
        VECTOR_PUSH(mma->l->e->arena, &elements, registers.items[gather_bits(at, tile_layout_register_bits(layout))]);
      }
    }
  }
  return emit_pack(mma->l->e, elements);
}

static const char *operand_type(const Mma *mma, int side) {
  switch (kind_multiplied(mma->op)) {
  case TYPE_I8:
    return tile_op_integer(mma->op, side == LEFT ? ATTR_SIGNED : ATTR_SIGNED_RHS) ? "s8" : "u8";
  case TYPE_F4E2M1FN:
    return "e2m1";
  case TYPE_F8E4M3FN:
    return "e4m3";
  case TYPE_F8E5M2:
    return "e5m2";
  default:
    return tile_type_kind_name(kind_multiplied(mma->op));
  }
}

const char *lower_mma_types(const Mma *mma) {
  return tile_format(mma->l->e->arena, "%s.%s.%s",
                     tile_type_is_float(mma->type->element) ? tile_type_kind_name(mma->type->element->kind)
                                                            : "satfinite.s32",
                     operand_type(mma, LEFT), operand_type(mma, RIGHT));
}

Fetched lower_open_operand(const Mma *mma, int side, const Layout *layout, int64_t step) {
  const Value *operand = mma->operands[side];
  if (operand->type->kind != TYPE_SHARED)
    return (Fetched){layout, lower_value(mma->l, operand)};
  Fetched fetched = {layout, emit_new_regs(mma->l->e, tile_layout_register_count(layout)),
                     lower_shared_tile(mma->l, operand)};
  fetched.tile.fixed_bits = lower_operand_index(mma, side, 0, mma->depth - step);
  const Type *type = operand->type;
  fetched.tile.words[0] = side == LEFT ? lower_row_step(mma, type, MMA_ROWS / 2) : 0;
  fetched.tile.words[1] = lower_operand_index(mma, side, 0, (int64_t)LANES_ALONG_K * tile_fragment_run(type->element));
  return fetched;
}

void lower_fetch_step(const Mma *mma, int side, Fetched *fetched, int64_t k, Reg (*prepare)(const Mma *, int, Reg)) {
  if (!fetched->tile.address)
    return;
  fetched->tile.fixed_index = lower_operand_index(mma, side, 0, k);
  lower_read_shared(mma->l, &fetched->tile, fetched->layout, fetched->registers);
  uint32_t held = tile_layout_register_bits(fetched->layout);
  uint32_t within = held & ~fetched->tile.fixed_bits;
  for (uint32_t i = 0; i < 1U << count_bits(within); i++) {
    Reg *element = &fetched->registers.items[gather_bits(scatter_bits(i, within) | fetched->tile.fixed_index, held)];
    *element = prepare(mma, side, *element);
  }
}

void lower_mma(Lowering *l, const Op *op) {
  const MmaInstruction *instruction = tile_instruction_of(op);
  if (instruction->is_async)
    (instruction->in_tensor_memory ? lower_tcgen05 : lower_wgmma)(l, op);
  else
    (instruction->unit == UNIT_TENSOR_CORES ? lower_mma_sync : lower_mma_by_fma)(l, op);
}

void lower_in_flight(Lowering *l, const Op *op) {
  (l->tensor_memory.op ? lower_tcgen05_in_flight : lower_wgmma_in_flight)(l, op);
}

void lower_wait(Lowering *l, const Op *op) {
  (l->tensor_memory.op ? lower_tcgen05_wait : lower_wgmma_wait)(l, op);
}
