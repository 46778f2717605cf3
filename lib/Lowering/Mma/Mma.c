// MMAs by mma.sync and by FMA. Both read shared operands one step along K at a time, to keep few registers live.
#include "Lowering/Mma/Mma.h"

enum { FMA_STEP = 4, LANES_ALONG_K = 4 };

Mma lower_open_mma(Lowering *l, const Op *op) {
  const Value *result = tile_result(op, 0);
  const Type *left = tile_operand(op, LEFT)->type;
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

uint32_t lower_operand_index(const Mma *mma, int side, uint32_t index, int64_t k) {
  const Type *type = mma->operands[side]->type;
  int depth_dim = side == LEFT ? mma->columns : mma->rows;
  uint32_t found = 0;
  for (int dim = 0; dim < type->rank; dim++)
    found |= (dim == depth_dim ? (uint32_t)k : gather_bits(index, tile_dim_mask(mma->type, dim)))
             << tile_dim_shift(type, dim);
  return found;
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
  switch (mma->operands[side]->type->element->kind) {
  case TYPE_I8:
    return tile_op_integer(mma->op, side == LEFT ? ATTR_SIGNED : ATTR_SIGNED_RHS) ? "s8" : "u8";
  case TYPE_F8E4M3FN:
    return "e4m3";
  case TYPE_F8E5M2:
    return "e5m2";
  case TYPE_F32:
    return "tf32";
  default:
    return tile_type_kind_name(mma->operands[side]->type->element->kind);
  }
}

const char *lower_mma_types(const Mma *mma) {
  return tile_format(mma->l->e->arena, "%s.%s.%s", tile_type_is_float(mma->type->element) ? "f32" : "satfinite.s32",
                     operand_type(mma, LEFT), operand_type(mma, RIGHT));
}

// An operand in registers, of which a shared one holds only the current step.
typedef struct {
  const Layout *layout;
  Regs registers;
  SharedTile tile;
} Fetched;

static Fetched open_operand(const Mma *mma, int side, const Layout *layout, int64_t step) {
  const Value *operand = mma->operands[side];
  if (operand->type->kind != TYPE_SHARED)
    return (Fetched){layout, lower_value(mma->l, operand)};
  Fetched fetched = {layout, emit_new_regs(mma->l->e, tile_layout_register_count(layout)),
                     lower_shared_tile(mma->l, operand)};
  fetched.tile.fixed_bits = lower_operand_index(mma, side, 0, mma->depth - step);
  return fetched;
}

// Reads the step, and sends each of its elements through `prepare`.
static void fetch_step(const Mma *mma, int side, Fetched *fetched, int64_t k, Reg (*prepare)(const Mma *, int, Reg)) {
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

// ---- mma.sync

static Reg round_if_f32(const Mma *mma, int side, Reg element) {
  if (mma->operands[side]->type->element->kind != TYPE_F32)
    return element;
  return lower_narrow_float(mma->l, element, tile_type_simple(mma->op->module, TYPE_TF32), ROUND_NEAREST_EVEN);
}

// Its operands are four sums out, four in, and the words of the left and right fragments.
static const char *mma_code(const Mma *mma) {
  if (mma->type->element->kind == TYPE_F64)
    return mma->l->target->has_tall_f64_mma
               ? "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {$0, $1, $2, $3}, {$8, $9}, {$10}, {$4, $5, $6, $7};"
               : "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {$0, $1}, {$8}, {$10}, {$4, $5};\n"
                 "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {$2, $3}, {$9}, {$10}, {$6, $7};";
  return tile_format(mma->l->e->arena,
                     "mma.sync.aligned.m16n8k%d.row.col.%s.%s {$0, $1, $2, $3}, {$8, $9, $10, $11}, {$12, $13}, "
                     "{$4, $5, $6, $7};",
                     MMA_DEPTH_BYTES / mma->element_bytes, lower_mma_types(mma),
                     tile_type_is_float(mma->type->element) ? "f32" : "s32");
}

static void issue_mma(const Mma *mma, const Fetched operands[2], uint32_t index, int64_t k) {
  Emitter *e = mma->l->e;
  uint32_t lower = lower_row_step(mma, mma->type, MMA_ROWS / 2);
  const uint32_t places[] = {index, index | 1, index | lower, index | lower | 1};
  Regs inputs = {0};
  for (size_t i = 0; i < COUNT_OF(places); i++)
    VECTOR_PUSH(e->arena, &inputs, *lower_sum_at(mma, places[i]));
  for (int side = LEFT; side <= RIGHT; side++) {
    Regs words = lower_fragment(mma, side, operands[side].layout, operands[side].registers,
                                lower_operand_index(mma, side, index, k));
    for (size_t i = 0; i < words.count; i++)
      VECTOR_PUSH(e->arena, &inputs, words.items[i]);
  }
  Regs sums = emit_assembly(e, (Assembly){mma_code(mma), inputs, LLVMTypeOf(inputs.items[0]), COUNT_OF(places)});
  for (size_t i = 0; i < COUNT_OF(places); i++)
    *lower_sum_at(mma, places[i]) = sums.items[i];
}

void lower_mma(Lowering *l, const Op *op) {
  Mma mma = lower_open_mma(l, op);
  int64_t step = MMA_DEPTH_BYTES / mma.element_bytes;
  Fetched operands[2];
  for (int side = LEFT; side <= RIGHT; side++)
    operands[side] = open_operand(
        &mma, side, tile_layout_mma_operand(op->module, mma.operands[side]->type, side == LEFT, mma.type, mma.layout),
        step);
  uint32_t apart = tile_layout_register_bits(mma.layout) & ~(lower_row_step(&mma, mma.type, MMA_ROWS / 2) | 1);
  for (int64_t k = 0; k < mma.depth; k += step) {
    for (int side = LEFT; side <= RIGHT; side++)
      fetch_step(&mma, side, &operands[side], k, round_if_f32);
    for (uint32_t i = 0; i < 1U << count_bits(apart); i++)
      issue_mma(&mma, operands, scatter_bits(i, apart), k);
  }
}

// ---- FMA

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
    operands[side] = open_operand(mma, side, fma_operand_layout(mma, side), step);
    operands[side].tile.running_bits = operands[side].tile.fixed_bits;
    operands[side].tile.running_index = emit_with(e, LLVMMul, depth, lower_operand_index(mma, side, 0, 1));
    fetch_step(mma, side, &operands[side], 0, widen_to_sum);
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

void lower_fma_product(Lowering *l, const Op *op) {
  Mma mma = lower_open_mma(l, op);
  if (tile_type_is_float(mma.type->element))
    add_terms(&mma, NULL, mma.depth);
  else
    add_saturating(&mma);
}
