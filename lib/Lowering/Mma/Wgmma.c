// An MMA by wgmma is one block of assembly, from its fence to its commit, so that nothing can come between its
// instructions and touch their registers.
#include "Lowering/Mma/Mma.h"

enum { MOST_COLUMNS = 256, SPARE_REGISTERS = 32 };

// Its descriptor is that of the warpgroup's first element, or NULL for an operand in registers.
static Matrix describe(const Mma *mma, int side) {
  Lowering *l = mma->l;
  const Value *operand = mma->operands[side];
  if (operand->type->kind != TYPE_SHARED)
    return (Matrix){0};
  Matrix matrix = lower_open_matrix(mma, side);
  LinearMap of_warpgroup = mma->layout->threads;
  for (int bit = 0; bit < of_warpgroup.count; bit++) {
    uint32_t index =
        1 << bit < WARPGROUP_WARPS * WARP_SIZE ? 0 : lower_operand_index(mma, side, of_warpgroup.columns[bit], 0);
    of_warpgroup.columns[bit] = tile_linear_apply(&matrix.offsets, index) * (uint32_t)mma->element_bytes;
  }
  lower_place_matrix(l->e, &matrix,
                     emit_add(l->e, lower_scalar(l, operand), lower_linear(l, &of_warpgroup, l->role.warp_thread)));
  return matrix;
}

// Adds the operand of one instruction to the inputs, and returns how the instruction names it.
static const char *name_operand(const Mma *mma, int side, const Matrix *matrix, uint32_t index, size_t outputs,
                                Regs *inputs) {
  Emitter *e = mma->l->e;
  size_t first = outputs + inputs->count;
  if (matrix->descriptor) {
    VECTOR_PUSH(e->arena, inputs, lower_descriptor_at(mma, matrix, index));
    return emit_operand_list(e, first, 1, false);
  }
  const Value *operand = mma->operands[side];
  Regs words = lower_fragment(mma, side, tile_value_layout(operand), lower_value(mma->l, operand), index);
  Regs *in_flight = &mma->l->in_flight.items[mma->l->in_flight.count - 1];
  // Nothing may even read these registers until the wait, and other values may share them.
  bool is_awaited_at_once = mma->op->next->kind == OP_WAIT && !tile_op_integer(mma->op->next, ATTR_PENDING);
  for (size_t i = 0; i < words.count; i++) {
    words.items[i] = is_awaited_at_once ? words.items[i] : emit_opaque_copy(e, words.items[i]);
    VECTOR_PUSH(e->arena, inputs, words.items[i]);
    VECTOR_PUSH(e->arena, in_flight, words.items[i]);
  }
  return emit_operand_list(e, first, words.count, true);
}

// Two neighbouring sums of f16 share a register.
static uint32_t packed_bits(const Mma *mma) {
  return mma->type->element->kind == TYPE_F16;
}

static Regs as_words(Emitter *e, const Value *sums, Regs regs) {
  return sums->type->kind == TYPE_TILE && sums->type->element->kind == TYPE_F16 ? emit_pack(e, regs) : regs;
}

// The index bits of one instruction's accumulator registers, in its order. ptxas refuses an instruction that needs more
// registers than a thread starts with, whatever setmaxnreg gives it later.
static LinearMap accumulator_order(const Mma *mma) {
  LinearMap order = {0};
  if (!packed_bits(mma))
    tile_linear_push(&order, 1);
  tile_linear_push(&order, lower_row_step(mma, mma->type, MMA_ROWS / 2));
  uint32_t columns = tile_layout_register_bits(mma->layout) & tile_dim_mask(mma->type, mma->columns);
  for (uint32_t bit = MMA_COLUMNS;
       bit < MOST_COLUMNS && columns & bit && (int)bit + SPARE_REGISTERS <= mma->l->registers; bit <<= 1)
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

// The sums start from `initial`, or from zero if that is empty.
static Regs issue_group(const Mma *mma, const Matrix matrices[2], Regs initial) {
  uint32_t held = tile_layout_register_bits(mma->layout) & ~packed_bits(mma);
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
      uint32_t index = scatter_bits(i, apart);
      const char *names[2];
      for (int side = LEFT; side <= RIGHT; side++)
        names[side] =
            name_operand(mma, side, &matrices[side], lower_operand_index(mma, side, index, k), outputs, &inputs);
      tile_text_printf(&code, "\twgmma.mma_async.sync.aligned.m64n%dk%d.%s {%s}, %s, %s, %d%s;\n",
                       2 << (order.count + packed_bits(mma)), (int)step, lower_mma_types(mma),
                       name_accumulator(e, &order, index, held), names[LEFT], names[RIGHT], initial.count || k,
                       modifiers_of(mma, matrices));
    }
  }
  tile_text_put(&code, "\twgmma.commit_group.sync.aligned;");
  return emit_assembly(e, (Assembly){code.data, inputs,
                                     packed_bits(mma) ? e->i32 : lower_element_type(mma->l, mma->type->element),
                                     outputs, initial.count > 0});
}

void lower_wgmma(Lowering *l, const Op *op) {
  Mma mma = lower_open_mma(l, op);
  const Value *accumulator = tile_operand(op, MMA_ACCUMULATOR);
  VECTOR_PUSH(l->e->arena, &l->in_flight, NO_REGS);
  Matrix matrices[2];
  for (int side = LEFT; side <= RIGHT; side++)
    matrices[side] = describe(&mma, side);
  Regs initial = tile_is_constant(accumulator, 0) ? NO_REGS : as_words(l->e, accumulator, mma.sums);
  lower_bind(l, tile_result(op, 0), issue_group(&mma, matrices, initial));
}

void lower_wgmma_in_flight(Lowering *l, const Op *op) {
  lower_bind(l, tile_result(op, 0), as_words(l->e, tile_operand(op, 0), lower_operand(l, op, 0)));
}

// Workaround HOISTED_WAIT: a loop that never repeats starts a basic block.
void lower_hold_wait(Lowering *l) {
  enum { IMPOSSIBLE_THREAD = 4096 };
  if (l->landed < l->in_flight.count)
    emit_ptx(
        l->e, NULL, REGS(l->role.warp_thread),
        "{ .reg .pred never; setp.eq.u32 never, $0, %lld; AGAIN: bar.warp.sync 0xffffffff; @never bra.uni AGAIN; }",
        (long long)(IMPOSSIBLE_THREAD + l->hidden_values++));
}

// The sums pass through the wait, since nothing else would keep their readers behind it. ptxas may move the wait up
// past other arithmetic. Holding it at its own place made attention 4% slower.
void lower_wgmma_wait(Lowering *l, const Op *op) {
  Emitter *e = l->e;
  Regs sums = op->operands.count ? lower_operand(l, op, 0) : NO_REGS;
  const char *code = tile_format(e->arena, "wgmma.wait_group.sync.aligned %d;", (int)tile_op_integer(op, ATTR_PENDING));
  sums = emit_assembly(e, (Assembly){code, sums, sums.count ? LLVMTypeOf(sums.items[0]) : NULL, sums.count, true});
  // Unless they are used here, LLVM may give an operand's registers to another value while they are being read.
  for (; l->landed + (size_t)tile_op_integer(op, ATTR_PENDING) < l->in_flight.count; l->landed++) {
    bool is_newest = l->landed + 1 == l->in_flight.count && op->previous && op->previous->kind == OP_MMA_ASYNC;
    if (l->in_flight.items[l->landed].count && !is_newest)
      emit_assembly(e, (Assembly){"", l->in_flight.items[l->landed]});
  }
  if (!op->operands.count)
    return;
  bool is_packed = tile_result(op, 0)->type->element->kind == TYPE_F16;
  lower_bind(l, tile_result(op, 0), is_packed ? emit_unpack(e, sums, e->f16, 2 * sums.count) : sums);
}
