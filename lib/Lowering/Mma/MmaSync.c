// An MMA by mma.sync. It reads shared operands one step along K at a time, to keep few registers live.
#include "Analysis/Mmas.h"
#include "Gpu/Schedule/InFlight.h"
#include "IR/Schedule.h"
#include "Layout/Conversion.h"
#include "Layout/TensorMemory.h"
#include "Lowering/Mma/Mma.h"
#include "Lowering/Module.h"

static Reg round_if_f32(const Mma *mma, int side, Reg element) {
  if (mma->operands[side]->type->element->kind != TYPE_F32)
    return element;
  return lower_narrow_float(mma->l, element, tile_type_simple(mma->op->module, TYPE_TF32), ROUND_NEAREST_EVEN);
}

// Turing's instructions are half as deep, and for integers half as tall. Their fragments are parts of Ampere's.
static const char *turing_code(const Mma *mma) {
  if (tile_type_is_float(mma->type->element))
    return "{ .reg .f32 s<4>;\n"
           "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {s0, s1, s2, s3}, {$8, $9}, {$12}, {$4, $5, $6, $7};\n"
           "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {$0, $1, $2, $3}, {$10, $11}, {$13}, {s0, s1, s2, s3}; }";
  // An integer sum saturates after the whole step, as on every other GPU.
  const char *mma_8x8 = tile_format(mma->l->e->arena, "mma.sync.aligned.m8n8k16.row.col.%s.s32", lower_mma_types(mma));
  return tile_format(
      mma->l->e->arena,
      "{ .reg .b32 zero, s<4>; mov.b32 zero, 0;\n"
      "%s {s0, s1}, {$8}, {$12}, {zero, zero};\n%s {s2, s3}, {$9}, {$12}, {zero, zero};\n"
      "%s {s0, s1}, {$10}, {$13}, {s0, s1};\n%s {s2, s3}, {$11}, {$13}, {s2, s3};\n"
      "add.sat.s32 $0, $4, s0; add.sat.s32 $1, $5, s1; add.sat.s32 $2, $6, s2; add.sat.s32 $3, $7, s3; }",
      mma_8x8, mma_8x8, mma_8x8, mma_8x8);
}

static const char *scaled_code(const Mma *mma) {
  int scales = lower_scales_per_step(mma);
  return tile_format(mma->l->e->arena,
                     "mma.sync.aligned.%s.block_scale.scale_vec::%dX.%s.f32.%s {$0, $1, $2, $3}, {$8, $9, $10, $11}, "
                     "{$12, $13}, {$4, $5, $6, $7}, $14, {0, 0}, $15, {0, 0};",
                     scales == 1 ? "m16n8k32.row.col.kind::mxf8f6f4" : "m16n8k64.row.col.kind::mxf4nvf4", scales,
                     lower_mma_types(mma), scales == SCALES_PER_CELL ? "ue4m3" : "ue8m0");
}

// Its operands are four sums out, four in, the words of the left and right fragments, and any words of scales.
static const char *mma_code(const Mma *mma) {
  if (tile_has_scales(mma->op))
    return scaled_code(mma);
  if (tile_instruction_of(mma->op)->needs == FEATURE_TURING_MMA)
    return turing_code(mma);
  if (mma->type->element->kind == TYPE_F64)
    return tile_target_has(mma->l->target, FEATURE_TALL_F64_MMA)
               ? "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {$0, $1, $2, $3}, {$8, $9}, {$10}, {$4, $5, $6, $7};"
               : "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {$0, $1}, {$8}, {$10}, {$4, $5};\n"
                 "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {$2, $3}, {$9}, {$10}, {$6, $7};";
  return tile_format(mma->l->e->arena,
                     "mma.sync.aligned.m16n8k%d.row.col.%s.%s {$0, $1, $2, $3}, {$8, $9, $10, $11}, {$12, $13}, "
                     "{$4, $5, $6, $7};",
                     MMA_DEPTH_BYTES / mma->element_bytes, lower_mma_types(mma),
                     tile_type_is_float(mma->type->element) ? "f32" : "s32");
}

// The operands of one step along K: for each side, the words of each of its fragments.
typedef struct {
  Regs *fragments[2];
} Step;

// The index bits of the result that number its instructions.
static uint32_t instruction_bits(const Mma *mma) {
  return tile_layout_register_bits(mma->layout) & ~(lower_row_step(mma, mma->type, MMA_ROWS / 2) | 1);
}

// Those that number one side's fragments.
static uint32_t fragment_bits(const Mma *mma, int side) {
  return instruction_bits(mma) & ~tile_dim_mask(mma->type, side == LEFT ? mma->columns : mma->rows);
}

static size_t count_fragments(const Mma *mma, int side) {
  return (size_t)1 << count_bits(fragment_bits(mma, side));
}

static bool comes_from_shared(const Value *operand) {
  const Op *conversion = tile_defined_by(operand, OP_CONVERT_LAYOUT);
  return operand->type->kind == TYPE_SHARED || tile_defined_by(operand, OP_LOAD_SHARED) ||
         (conversion && tile_conversion_of(conversion).kind == CONVERT_THROUGH_SHARED);
}

// Workaround UNPACKED_CONSTANT: without an instruction for fp8, ptxas unpacks the words itself. Those that come from
// shared memory cannot be constants.
static void hide_constant_words(const Mma *mma, int side, Regs words) {
  const Value *operand = mma->operands[side];
  if (mma->element_bytes > 1 || !tile_type_is_float(operand->type->element) || tile_has_scales(mma->op) ||
      comes_from_shared(operand))
    return;
  for (size_t i = 0; i < words.count; i++)
    words.items[i] = emit_binary(mma->l->e, LLVMXor, words.items[i], lower_hidden_zero(mma->l->e, -1));
}

static Step fetch_step(const Mma *mma, Fetched operands[2], int64_t k) {
  Step step = {0};
  for (int side = LEFT; side <= RIGHT; side++) {
    lower_fetch_step(mma, side, &operands[side], k, round_if_f32);
    step.fragments[side] = NEW_ARRAY(mma->l->e->arena, Regs, count_fragments(mma, side));
    for (uint32_t i = 0; i < count_fragments(mma, side); i++) {
      step.fragments[side][i] =
          lower_fragment(mma, side, operands[side].layout, operands[side].registers,
                         lower_operand_index(mma, side, scatter_bits(i, fragment_bits(mma, side)), k));
      hide_constant_words(mma, side, step.fragments[side][i]);
    }
  }
  return step;
}

static void issue_mma(const Mma *mma, Step step, uint32_t index, int64_t k) {
  Emitter *e = mma->l->e;
  uint32_t lower = lower_row_step(mma, mma->type, MMA_ROWS / 2);
  const uint32_t places[] = {index, index | 1, index | lower, index | lower | 1};
  Regs inputs = {0};
  for (size_t i = 0; i < COUNT_OF(places); i++)
    VECTOR_PUSH(e->arena, &inputs, *lower_sum_at(mma, places[i]));
  for (int side = LEFT; side <= RIGHT; side++) {
    Regs words = step.fragments[side][gather_bits(index, fragment_bits(mma, side))];
    for (size_t i = 0; i < words.count; i++)
      VECTOR_PUSH(e->arena, &inputs, words.items[i]);
  }
  for (size_t side = LEFT; side <= RIGHT && tile_has_scales(mma->op); side++)
    VECTOR_PUSH(e->arena, &inputs,
                lower_scale_word(mma->l, tile_scales(mma->op, side), side, lower_scale_index(mma, side, index, k)));
  Regs sums = emit_assembly(e, (Assembly){mma_code(mma), inputs, LLVMTypeOf(inputs.items[0]), COUNT_OF(places)});
  for (size_t i = 0; i < COUNT_OF(places); i++)
    *lower_sum_at(mma, places[i]) = sums.items[i];
}

static void issue_step(const Mma *mma, Step step, int64_t k) {
  for (uint32_t i = 0; i < 1U << count_bits(instruction_bits(mma)); i++)
    issue_mma(mma, step, scatter_bits(i, instruction_bits(mma)), k);
}

// ---- A step that is carried
//
// After a loop's barrier, the tensor cores would idle until the first fragments arrive. So an MMA that waits in the
// next iteration leaves its last step in registers, and the next MMA issues that once its own reads are under way.

struct CarriedStep {
  LLVMBasicBlockRef before; // the loop
  Step variables;
  Mma latest;
};

void lower_open_carried_step(Lowering *l, const Op *loop) {
  Ops mmas = tile_find_mma_chain(l->e->arena, loop);
  if (mmas.count && tile_op_integer(mmas.items[0], ATTR_WAIT) == WAIT_IN_NEXT_ITERATION)
    l->carried_step =
        tile_duplicate(l->e->arena, &(CarriedStep){LLVMGetInsertBlock(l->e->builder)}, sizeof(CarriedStep));
}

// The first iteration adds -0 times 0, which changes no sum.
static Reg neutral_word(const Mma *mma, int side, Reg like) {
  uint64_t signs = 0;
  for (int bit = emit_width(like); side == LEFT && bit > 0; bit -= 8 * mma->element_bytes)
    signs |= (uint64_t)1 << (bit - 1);
  return emit_integer(LLVMTypeOf(like), (int64_t)signs);
}

typedef Reg MapWord(const Mma *mma, int side, Reg word);

static Step map_step(const Mma *mma, Step step, MapWord *map) {
  Step mapped = {0};
  for (int side = LEFT; side <= RIGHT; side++) {
    mapped.fragments[side] = NEW_ARRAY(mma->l->e->arena, Regs, count_fragments(mma, side));
    for (size_t i = 0; i < count_fragments(mma, side); i++)
      for (size_t j = 0; j < step.fragments[side][i].count; j++)
        VECTOR_PUSH(mma->l->e->arena, &mapped.fragments[side][i], map(mma, side, step.fragments[side][i].items[j]));
  }
  return mapped;
}

static Reg make_variable(const Mma *mma, int side, Reg like) {
  Emitter *e = mma->l->e;
  Reg variable = emit_variable(e, LLVMTypeOf(like));
  LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder);
  LLVMPositionBuilderBefore(e->builder, LLVMGetBasicBlockTerminator(mma->l->carried_step->before));
  LLVMBuildStore(e->builder, neutral_word(mma, side, like), variable);
  LLVMPositionBuilderAtEnd(e->builder, here);
  return variable;
}

static Reg read_variable(const Mma *mma, int side, Reg variable) {
  (void)side;
  return LLVMBuildLoad2(mma->l->e->builder, LLVMGetAllocatedType(variable), variable, "");
}

static void issue_carried_step(const Mma *mma, Step like) {
  CarriedStep *carried = mma->l->carried_step;
  if (!carried->latest.op)
    carried->variables = map_step(mma, like, make_variable);
  issue_step(mma, map_step(mma, carried->variables, read_variable), 0);
}

static void carry_step(const Mma *mma, Step step) {
  CarriedStep *carried = mma->l->carried_step;
  carried->latest = *mma;
  for (int side = LEFT; side <= RIGHT; side++)
    for (size_t i = 0; i < count_fragments(mma, side); i++)
      for (size_t j = 0; j < step.fragments[side][i].count; j++)
        LLVMBuildStore(mma->l->e->builder, step.fragments[side][i].items[j],
                       carried->variables.fragments[side][i].items[j]);
}

// A loop that makes no iteration must hand on its sums bit for bit.
void lower_close_carried_step(Lowering *l, const Op *loop, Reg has_run) {
  const CarriedStep *carried = l->carried_step;
  Mma mma = carried->latest;
  const Value *result = tile_result(loop, tile_use_index(tile_result(mma.op, 0)->uses));
  Regs unfinished = lower_value(l, result);
  mma.sums =
      (Regs){tile_duplicate(l->e->arena, (void *)unfinished.items, unfinished.count * sizeof(Reg)), unfinished.count};
  Choice choice = emit_likely_choice(l->e, has_run);
  issue_carried_step(&mma, carried->variables);
  emit_else(l->e, &choice, mma.sums);
  lower_bind(l, result, emit_end_choice(l->e, &choice, unfinished));
  l->carried_step = NULL;
}

// ---- Copies that are put off
//
// Warps leave a loop's barrier together, so the tensor cores would idle while all compute the next copies' addresses.
// If the copies follow the reads of the first fragments, ptxas spreads that work among the MMA's instructions.

static bool is_copying(const Op *op) {
  return op->kind == OP_COPY || op->kind == OP_COMMIT_COPIES;
}

static bool takes_no_time(const Op *op) {
  const Type *type = op->results.count ? tile_result(op, 0)->type : NULL;
  return tile_op_has_trait(op, TRAIT_PURE) && !op->regions.count && type &&
         (op->kind == OP_CONSTANT || type->kind != TYPE_TILE || tile_is_uniform(type));
}

bool lower_put_off_copy(Lowering *l, const Op *op) {
  if (!is_copying(op))
    return false;
  const Op *next = op;
  while (is_copying(next) || takes_no_time(next))
    next = next->next;
  if (next->kind != OP_MMA || !tile_is_fetched_in_fragments(tile_instruction_of(next)))
    return false;
  VECTOR_PUSH(l->e->arena, &l->put_off, op);
  return true;
}

// With two slots, the next iteration needs them.
static bool copies_can_wait(const Lowering *l) {
  const Op *first = l->put_off.count ? l->put_off.items[0] : NULL;
  const Op *slot =
      first && first->kind == OP_COPY ? tile_defined_by(tile_viewed(tile_operand(first, ACCESS_DATA)), OP_SLOT) : NULL;
  return slot && tile_op_integer(tile_operand(slot, 0)->op, ATTR_DEPTH) > 2;
}

static void issue_copies_put_off(Lowering *l, const Op *mma) {
  for (size_t i = 0; i < l->put_off.count; i++)
    lower_op(l, l->put_off.items[i]);
  if (l->put_off.count && l->lines)
    lower_set_line(l, mma);
  l->put_off.count = 0;
}

void lower_mma_sync(Lowering *l, const Op *op) {
  Mma mma = lower_open_mma(l, op);
  int64_t step = MMA_DEPTH_BYTES / mma.element_bytes;
  Fetched operands[2];
  for (int side = LEFT; side <= RIGHT; side++)
    operands[side] = lower_open_operand(
        &mma, side, tile_layout_mma_operand(op->module, mma.operands[side]->type, side == LEFT, mma.type, mma.layout),
        step);
  for (int64_t k = 0; k < mma.depth; k += step) {
    Step fetched = fetch_step(&mma, operands, k);
    if (!copies_can_wait(l))
      issue_copies_put_off(l, op);
    if (l->carried_step && !k)
      issue_carried_step(&mma, fetched);
    issue_copies_put_off(l, op);
    if (l->carried_step && k + step == mma.depth)
      carry_step(&mma, fetched);
    else
      issue_step(&mma, fetched, k);
  }
}
