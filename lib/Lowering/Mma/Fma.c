// An MMA without tensor cores: each thread multiplies and adds for its own sums.
#include "Lowering/Mma/Mma.h"

enum { FMA_STEP = 4 };

static Reg widen_to_sum(const Mma *mma, int side, Reg element) {
  Lowering *l = mma->l;
  LLVMTypeRef type = lower_element_type(l, mma->type->element);
  if (tile_type_is_integer(mma->type->element))
    return emit_resize(l->e, element, type, tile_op_integer(mma->op, side == LEFT ? ATTR_SIGNED : ATTR_SIGNED_RHS));
  return LLVMBuildFPCast(l->e->builder, lower_widen_float(l, element, mma->operands[side]->type->element), type, "");
}

// Each thread reads the rows and columns of its own sums.
static const Layout *fma_operand_layout(const Mma *mma, int side) {
  LinearMap threads = {LANE_BITS};
  if (mma->layout)
    threads = mma->layout->threads;
  for (int bit = 0; bit < threads.count; bit++)
    threads.columns[bit] = lower_operand_index(mma, side, threads.columns[bit], 0);
  return tile_layout_distribute(mma->op->module, &threads, tile_index_bits(mma->operands[side]->type));
}

static void multiply_step(const Mma *mma, const Fetched operands[2], int64_t k) {
  Emitter *e = mma->l->e;
  for (size_t i = 0; i < mma->sums.count; i++) {
    uint32_t index = scatter_bits((uint32_t)i, tile_layout_register_bits(mma->layout));
    Reg x[2];
    for (int side = LEFT; side <= RIGHT; side++)
      x[side] = operands[side].registers.items[gather_bits(lower_operand_index(mma, side, index, k),
                                                           tile_layout_register_bits(operands[side].layout))];
    Reg *sum = &mma->sums.items[i];
    *sum = tile_type_is_float(mma->type->element) ? emit_intrinsic(e, "llvm.fma", REGS(x[LEFT], x[RIGHT], *sum))
                                                  : emit_add(e, *sum, emit_binary(e, LLVMMul, x[LEFT], x[RIGHT]));
  }
}

// A loop that carries the MMA's sums.
typedef struct {
  CountedLoop loop;
  Regs phis;
} SumLoop;

static SumLoop open_sum_loop(const Mma *mma) {
  Emitter *e = mma->l->e;
  SumLoop sums = {emit_counted_loop(e)};
  sums.phis = emit_new_regs(e, mma->sums.count);
  for (size_t i = 0; i < sums.phis.count; i++)
    sums.phis.items[i] = mma->sums.items[i] = emit_carried(e, &sums.loop, mma->sums.items[i]);
  return sums;
}

static void close_sum_loop(const Mma *mma, const SumLoop *sums, int64_t step, int64_t end) {
  for (size_t i = 0; i < sums->phis.count; i++)
    emit_incoming(mma->l->e, sums->phis.items[i], mma->sums.items[i]);
  emit_end_counted_loop(mma->l->e, &sums->loop, step, end);
}

// Adds `count` terms to each sum, from depth `first` on.
static void add_terms(const Mma *mma, Reg first, int64_t count) {
  Emitter *e = mma->l->e;
  int64_t step = smaller(count, FMA_STEP);
  SumLoop sums = open_sum_loop(mma);
  Reg depth = first ? emit_add(e, first, sums.loop.counter) : sums.loop.counter;
  Fetched operands[2];
  for (int side = LEFT; side <= RIGHT; side++) {
    operands[side] = lower_open_operand(mma, side, fma_operand_layout(mma, side), step);
    operands[side].tile.running_bits = operands[side].tile.fixed_bits;
    operands[side].tile.running_index = emit_with(e, LLVMMul, depth, lower_operand_index(mma, side, 0, 1));
    lower_fetch_step(mma, side, &operands[side], 0, widen_to_sum);
  }
  for (int64_t within = 0; within < step; within++)
    multiply_step(mma, operands, within);
  close_sum_loop(mma, &sums, step, count);
}

// Integer sums saturate as often as they do on the tensor cores.
static void add_saturating(const Mma *mma) {
  Emitter *e = mma->l->e;
  int64_t run = smaller(mma->depth, MMA_DEPTH_BYTES);
  SumLoop sums = open_sum_loop(mma);
  for (size_t i = 0; i < sums.phis.count; i++)
    mma->sums.items[i] = emit_i32(e, 0);
  add_terms(mma, sums.loop.counter, run);
  for (size_t i = 0; i < sums.phis.count; i++)
    mma->sums.items[i] = emit_intrinsic(e, "llvm.sadd.sat", REGS(sums.phis.items[i], mma->sums.items[i]));
  close_sum_loop(mma, &sums, run, mma->depth);
}

void lower_mma_by_fma(Lowering *l, const Op *op) {
  Mma mma = lower_open_mma(l, op);
  if (tile_type_is_float(mma.type->element))
    add_terms(&mma, NULL, mma.depth);
  else
    add_saturating(&mma);
}
