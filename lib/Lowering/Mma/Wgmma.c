// An MMA by wgmma is one block of assembly, from its fence to its commit, so that nothing can come between its
// instructions and touch their registers.
#include "Lowering/Mma/Mma.h"

enum { DESCRIPTOR_UNIT = 16, LINES_PER_GROUP = 8, SPARE_REGISTERS = 32, MOST_PROMOTED_COLUMNS = 128 };

// How wgmma is told where a shared operand is.
typedef struct {
  Reg descriptor;    // of the warpgroup's first element; NULL for an operand in registers
  LinearMap offsets; // from an element's index
  bool is_transposed;
} Matrix;

static Matrix describe(const Mma *mma, int side) {
  Lowering *l = mma->l;
  Emitter *e = l->e;
  const Value *operand = mma->operands[side];
  if (operand->type->kind != TYPE_SHARED)
    return (Matrix){0};
  const LinearMap *buffer = &operand->layout->local;
  int inner = tile_dim_of_bit(operand->type, buffer->columns[0]);
  Matrix matrix = {.offsets = tile_linear_invert(buffer, buffer->count),
                   .is_transposed = inner != (side == LEFT ? mma->columns : mma->rows)};
  int64_t line = smaller(operand->type->shape[inner] * mma->element_bytes, SWIZZLE_LINE_BYTES);
  uint64_t to_next_panel = matrix.is_transposed ? (uint64_t)(mma->depth * line) : DESCRIPTOR_UNIT;
  uint64_t to_next_group = (uint64_t)(LINES_PER_GROUP * line);
  uint64_t swizzle = 1 + (uint64_t)log2_floor((uint64_t)(SWIZZLE_LINE_BYTES / line));
  uint64_t fields =
      (to_next_panel / DESCRIPTOR_UNIT & 0x3fff) << 16 | to_next_group / DESCRIPTOR_UNIT << 32 | swizzle << 62;

  LinearMap of_warpgroup = mma->layout->threads;
  for (int bit = 0; bit < of_warpgroup.count; bit++) {
    uint32_t index =
        1 << bit < WARPGROUP_WARPS * WARP_SIZE ? 0 : lower_operand_index(mma, side, of_warpgroup.columns[bit], 0);
    of_warpgroup.columns[bit] = tile_linear_apply(&matrix.offsets, index) * (uint32_t)mma->element_bytes;
  }
  Reg address = emit_add(e, lower_scalar(l, operand), lower_linear(l, &of_warpgroup, l->role.warp_thread));
  Reg start = emit_with(e, LLVMAnd, emit_with(e, LLVMUDiv, address, DESCRIPTOR_UNIT), 0x3fff);
  matrix.descriptor = emit_with(e, LLVMOr, start, (int64_t)(fields & UINT32_MAX));
  matrix.descriptor = emit_vector(e, REGS(matrix.descriptor, emit_i32(e, (int64_t)(fields >> 32))));
  return matrix;
}

// Adds the operand of one instruction to the inputs, and returns how the instruction names it.
static const char *name_operand(const Mma *mma, int side, const Matrix *matrix, uint32_t index, size_t outputs,
                                Regs *inputs) {
  Emitter *e = mma->l->e;
  size_t first = outputs + inputs->count;
  if (matrix->descriptor) {
    int64_t units = (int64_t)tile_linear_apply(&matrix->offsets, index) * mma->element_bytes / DESCRIPTOR_UNIT;
    Reg low = emit_with(e, LLVMAdd, emit_element(e, matrix->descriptor, 0), units);
    VECTOR_PUSH(e->arena, inputs,
                emit_bitcast(e, emit_vector(e, REGS(low, emit_element(e, matrix->descriptor, 1))), e->i64));
    return emit_operand_list(e, first, 1, false);
  }
  const Value *operand = mma->operands[side];
  Regs words = lower_fragment(mma, side, tile_value_layout(operand), lower_value(mma->l, operand), index);
  Regs *in_flight = tile_map_get(&mma->l->in_flight, mma->op);
  for (size_t i = 0; i < words.count; i++) {
    VECTOR_PUSH(e->arena, inputs, words.items[i]);
    VECTOR_PUSH(e->arena, in_flight, words.items[i]);
  }
  return emit_operand_list(e, first, words.count, true);
}

// The index bits of one instruction's accumulator registers, in its order. ptxas refuses an instruction that needs more
// registers than a thread starts with, whatever setmaxnreg gives it later.
static LinearMap accumulator_order(const Mma *mma) {
  LinearMap order = {2, {1, lower_row_step(mma, mma->type, MMA_ROWS / 2)}};
  uint32_t columns = tile_layout_register_bits(mma->layout) & tile_dim_mask(mma->type, mma->columns);
  uint32_t most = tile_op_integer(mma->op, ATTR_PROMOTE) ? MOST_PROMOTED_COLUMNS : WGMMA_MOST_COLUMNS;
  for (uint32_t bit = MMA_COLUMNS; bit < most && columns & bit && (int)bit + SPARE_REGISTERS <= mma->l->registers;
       bit <<= 1)
    tile_linear_push(&order, bit);
  return order;
}

// `held` is the index bits that number the block's outputs.
static const char *name_accumulator(Emitter *e, const LinearMap *order, uint32_t index, uint32_t held) {
  Text list = {e->arena};
  for (uint32_t i = 0; i < 1U << order->count; i++)
    tile_text_printf(&list, "%s$%u", i ? ", " : "", gather_bits(index | tile_linear_apply(order, i), held));
  return list.data;
}

static const char *modifiers_of(const Mma *mma, const Matrix matrices[2]) {
  if (tile_type_is_integer(mma->type->element))
    return "";
  if (mma->element_bytes != 2)
    return ", 1, 1";
  const char *left = matrices[LEFT].is_transposed ? ", 1" : ", 0";
  return tile_format(mma->l->e->arena, ", 1, 1%s, %d", matrices[LEFT].descriptor ? left : "",
                     matrices[RIGHT].is_transposed);
}

// Issues one group for the sums whose index is `first` but for the `held` bits. They start from `initial`, or from zero
// if that is empty.
static Regs issue_group(const Mma *mma, const Matrix matrices[2], uint32_t first, uint32_t held, Regs initial) {
  Emitter *e = mma->l->e;
  size_t outputs = (size_t)1 << count_bits(held);
  Regs inputs = {initial.items, initial.count, initial.count};
  LinearMap order = accumulator_order(mma);
  uint32_t apart = held & ~tile_linear_reach(&order);
  int64_t step = MMA_DEPTH_BYTES / mma->element_bytes;
  Text code = {e->arena};
  tile_text_put(&code, "wgmma.fence.sync.aligned;\n");
  for (int64_t k = 0; k < mma->depth; k += step) {
    for (uint32_t i = 0; i < 1U << count_bits(apart); i++) {
      uint32_t index = first | scatter_bits(i, apart);
      const char *names[2];
      for (int side = LEFT; side <= RIGHT; side++)
        names[side] =
            name_operand(mma, side, &matrices[side], lower_operand_index(mma, side, index, k), outputs, &inputs);
      tile_text_printf(&code, "\twgmma.mma_async.sync.aligned.m64n%dk%d.%s {%s}, %s, %s, %d%s;\n", 2 << order.count,
                       (int)step, lower_mma_types(mma), name_accumulator(e, &order, index, held), names[LEFT],
                       names[RIGHT], initial.count || k, modifiers_of(mma, matrices));
    }
  }
  tile_text_put(&code, "\twgmma.commit_group.sync.aligned;");
  return emit_assembly(
      e, (Assembly){code.data, inputs, lower_element_type(mma->l, mma->type->element), outputs, initial.count > 0});
}

// The sums pass through the wait, since nothing else would keep their readers behind it.
static Regs await(Emitter *e, Regs sums, int64_t pending) {
  const char *code = tile_format(e->arena, "wgmma.wait_group.sync.aligned %d;", (int)pending);
  return emit_assembly(e, (Assembly){code, sums, sums.count ? LLVMTypeOf(sums.items[0]) : NULL, sums.count, true});
}

// One instruction's sums at a time, so that the fresh ones need few registers.
static void add_promoted(const Mma *mma, const Matrix matrices[2]) {
  Emitter *e = mma->l->e;
  LinearMap order = accumulator_order(mma);
  uint32_t held = tile_linear_reach(&order);
  uint32_t apart = tile_layout_register_bits(mma->layout) & ~held;
  for (uint32_t group = 0; group < 1U << count_bits(apart); group++) {
    uint32_t first = scatter_bits(group, apart);
    Regs fresh = await(e, issue_group(mma, matrices, first, held, NO_REGS), 0);
    for (uint32_t i = 0; i < fresh.count; i++) {
      Reg *sum = lower_sum_at(mma, first | scatter_bits(i, held));
      *sum = emit_ptx(e, e->f32, REGS(*sum, fresh.items[i]), "add.rn.f32 $0, $1, $2;");
    }
  }
}

void lower_wgmma(Lowering *l, const Op *op) {
  Mma mma = lower_open_mma(l, op);
  tile_map_put(l->e->arena, &l->in_flight, op, NEW(l->e->arena, Regs));
  Matrix matrices[2];
  for (int side = LEFT; side <= RIGHT; side++)
    matrices[side] = describe(&mma, side);
  if (tile_op_integer(op, ATTR_PROMOTE)) {
    add_promoted(&mma, matrices);
    return;
  }
  Regs initial = tile_is_constant(tile_operand(op, 2), 0) ? NO_REGS : mma.sums;
  lower_bind(l, tile_result(op, 0), issue_group(&mma, matrices, 0, tile_layout_register_bits(mma.layout), initial));
}

void lower_wait(Lowering *l, const Op *op) {
  const Op *mma = op->operands.count ? tile_operand(op, 0)->op : NULL;
  if (mma && tile_op_integer(mma, ATTR_PROMOTE)) { // it has waited already
    lower_identity(l, op);
    return;
  }
  Regs landed = await(l->e, op->operands.count ? lower_operand(l, op, 0) : NO_REGS, tile_op_integer(op, ATTR_PENDING));
  // Unless they are used here, LLVM may load the next iteration's operand into these registers while they are being
  // read.
  const Regs *operand = mma && mma != op->previous ? tile_map_get(&l->in_flight, mma) : NULL;
  if (operand && operand->count)
    emit_assembly(l->e, (Assembly){"", *operand});
  if (op->results.count)
    lower_bind(l, tile_result(op, 0), landed);
}
