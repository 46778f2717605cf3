// Products by mma.sync and by FMA. Both read shared operands one step along K at a time, to keep few registers live.
#include "Lowering/Products.h"

enum { FMA_STEP = 4, LANES_ALONG_K = 4 };

Product lower_open_product(Lowering *l, const Op *op) {
  const Value *result = tile_result(op, 0);
  const Type *left = tile_operand(op, LEFT)->type;
  Regs initial = lower_operand(l, op, 2);
  Regs sums = {tile_duplicate(l->e->arena, (void *)initial.items, initial.count * sizeof(Reg)), initial.count};
  lower_bind(l, result, sums);
  return (Product){l,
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

Reg *lower_sum_at(const Product *product, uint32_t index) {
  return &product->sums.items[gather_bits(index, tile_layout_register_bits(product->layout))];
}

uint32_t lower_row_step(const Product *product, const Type *type, int rows) {
  return (uint32_t)rows << tile_dim_shift(type, product->rows);
}

uint32_t lower_operand_index(const Product *product, int side, uint32_t index, int64_t k) {
  const Type *type = product->operands[side]->type;
  int depth_dim = side == LEFT ? product->columns : product->rows;
  uint32_t found = 0;
  for (int dim = 0; dim < type->rank; dim++)
    found |= (dim == depth_dim ? (uint32_t)k : gather_bits(index, tile_dim_mask(product->type, dim)))
             << tile_dim_shift(type, dim);
  return found;
}

Regs lower_fragment(const Product *product, int side, const Layout *layout, Regs registers, uint32_t index) {
  const Type *type = product->operands[side]->type;
  int run = tile_fragment_run(type->element);
  Regs elements = {0};
  for (int k = 0; k < MMA_DEPTH_BYTES / product->element_bytes; k += LANES_ALONG_K * run) {
    for (int row = 0; row < (side == LEFT ? MMA_ROWS : 1); row += MMA_ROWS / 2) {
      for (int i = 0; i < run; i++) {
        uint32_t at = index | lower_row_step(product, type, row) | lower_operand_index(product, side, 0, k + i);
        VECTOR_PUSH(product->l->e->arena, &elements,
                    registers.items[gather_bits(at, tile_layout_register_bits(layout))]);
      }
    }
  }
  return emit_pack(product->l->e, elements);
}

static const char *operand_type(const Product *product, int side) {
  switch (product->operands[side]->type->element->kind) {
  case TYPE_I8:
    return tile_op_integer(product->op, side == LEFT ? ATTR_SIGNED : ATTR_SIGNED_RHS) ? "s8" : "u8";
  case TYPE_F8E4M3FN:
    return "e4m3";
  case TYPE_F8E5M2:
    return "e5m2";
  case TYPE_F32:
    return "tf32";
  default:
    return tile_type_kind_name(product->operands[side]->type->element->kind);
  }
}

const char *lower_product_types(const Product *product) {
  return tile_format(product->l->e->arena, "%s.%s.%s",
                     tile_type_is_float(product->type->element) ? "f32" : "satfinite.s32", operand_type(product, LEFT),
                     operand_type(product, RIGHT));
}

// An operand in registers, of which a shared one holds only the current step.
typedef struct {
  const Layout *layout;
  Regs registers;
  SharedTile tile;
} Fetched;

static Fetched open_operand(const Product *product, int side, const Layout *layout, int64_t step) {
  const Value *operand = product->operands[side];
  if (operand->type->kind != TYPE_SHARED)
    return (Fetched){layout, lower_value(product->l, operand)};
  Fetched fetched = {layout, emit_new_regs(product->l->e, tile_layout_register_count(layout)),
                     lower_shared_tile(product->l, operand)};
  fetched.tile.fixed_bits = lower_operand_index(product, side, 0, product->depth - step);
  return fetched;
}

// Reads the step, and sends each of its elements through `prepare`.
static void fetch_step(const Product *product, int side, Fetched *fetched, int64_t k,
                       Reg (*prepare)(const Product *, int, Reg)) {
  if (!fetched->tile.address)
    return;
  fetched->tile.fixed_index = lower_operand_index(product, side, 0, k);
  lower_read_shared(product->l, &fetched->tile, fetched->layout, fetched->registers);
  uint32_t held = tile_layout_register_bits(fetched->layout);
  uint32_t within = held & ~fetched->tile.fixed_bits;
  for (uint32_t i = 0; i < 1U << count_bits(within); i++) {
    Reg *element = &fetched->registers.items[gather_bits(scatter_bits(i, within) | fetched->tile.fixed_index, held)];
    *element = prepare(product, side, *element);
  }
}

// ---- mma.sync

static Reg round_if_f32(const Product *product, int side, Reg element) {
  if (product->operands[side]->type->element->kind != TYPE_F32)
    return element;
  return lower_narrow_float(product->l, element, tile_type_simple(product->op->module, TYPE_TF32), ROUND_NEAREST_EVEN);
}

// Its operands are four sums out, four in, and the words of the left and right fragments.
static const char *mma_code(const Product *product) {
  if (product->type->element->kind == TYPE_F64)
    return product->l->target->has_tall_f64_mma
               ? "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {$0, $1, $2, $3}, {$8, $9}, {$10}, {$4, $5, $6, $7};"
               : "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {$0, $1}, {$8}, {$10}, {$4, $5};\n"
                 "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {$2, $3}, {$9}, {$10}, {$6, $7};";
  return tile_format(product->l->e->arena,
                     "mma.sync.aligned.m16n8k%d.row.col.%s.%s {$0, $1, $2, $3}, {$8, $9, $10, $11}, {$12, $13}, "
                     "{$4, $5, $6, $7};",
                     MMA_DEPTH_BYTES / product->element_bytes, lower_product_types(product),
                     tile_type_is_float(product->type->element) ? "f32" : "s32");
}

static void issue_mma(const Product *product, const Fetched operands[2], uint32_t index, int64_t k) {
  Emitter *e = product->l->e;
  uint32_t lower = lower_row_step(product, product->type, MMA_ROWS / 2);
  const uint32_t places[] = {index, index | 1, index | lower, index | lower | 1};
  Regs inputs = {0};
  for (size_t i = 0; i < COUNT_OF(places); i++)
    VECTOR_PUSH(e->arena, &inputs, *lower_sum_at(product, places[i]));
  for (int side = LEFT; side <= RIGHT; side++) {
    Regs words = lower_fragment(product, side, operands[side].layout, operands[side].registers,
                                lower_operand_index(product, side, index, k));
    for (size_t i = 0; i < words.count; i++)
      VECTOR_PUSH(e->arena, &inputs, words.items[i]);
  }
  Regs sums = emit_assembly(e, (Assembly){mma_code(product), inputs, LLVMTypeOf(inputs.items[0]), COUNT_OF(places)});
  for (size_t i = 0; i < COUNT_OF(places); i++)
    *lower_sum_at(product, places[i]) = sums.items[i];
}

void lower_mma(Lowering *l, const Op *op) {
  Product product = lower_open_product(l, op);
  int64_t step = MMA_DEPTH_BYTES / product.element_bytes;
  Fetched operands[2];
  for (int side = LEFT; side <= RIGHT; side++)
    operands[side] = open_operand(
        &product, side,
        tile_layout_mma_operand(op->module, product.operands[side]->type, side == LEFT, product.type, product.layout),
        step);
  uint32_t apart =
      tile_layout_register_bits(product.layout) & ~(lower_row_step(&product, product.type, MMA_ROWS / 2) | 1);
  for (int64_t k = 0; k < product.depth; k += step) {
    for (int side = LEFT; side <= RIGHT; side++)
      fetch_step(&product, side, &operands[side], k, round_if_f32);
    for (uint32_t i = 0; i < 1U << count_bits(apart); i++)
      issue_mma(&product, operands, scatter_bits(i, apart), k);
  }
}

// ---- FMA

static Reg widen_to_sum(const Product *product, int side, Reg element) {
  Lowering *l = product->l;
  LLVMTypeRef type = lower_element_type(l, product->type->element);
  if (tile_type_is_integer(product->type->element))
    return emit_resize(l->e, element, type, tile_op_integer(product->op, side == LEFT ? ATTR_SIGNED : ATTR_SIGNED_RHS));
  return LLVMBuildFPCast(l->e->builder, lower_widen_float(l, element, product->operands[side]->type->element), type,
                         "");
}

// Each thread reads the rows and columns of its own sums.
static const Layout *fma_operand_layout(const Product *product, int side) {
  LinearMap threads = {LANE_BITS};
  if (product->layout)
    threads = product->layout->threads;
  for (int bit = 0; bit < threads.count; bit++)
    threads.columns[bit] = lower_operand_index(product, side, threads.columns[bit], 0);
  return tile_layout_distribute(product->op->module, &threads, tile_index_bits(product->operands[side]->type));
}

static void multiply_step(const Product *product, const Fetched operands[2], int64_t k) {
  Emitter *e = product->l->e;
  for (size_t i = 0; i < product->sums.count; i++) {
    uint32_t index = scatter_bits((uint32_t)i, tile_layout_register_bits(product->layout));
    Reg x[2];
    for (int side = LEFT; side <= RIGHT; side++)
      x[side] = operands[side].registers.items[gather_bits(lower_operand_index(product, side, index, k),
                                                           tile_layout_register_bits(operands[side].layout))];
    Reg *sum = &product->sums.items[i];
    *sum = tile_type_is_float(product->type->element) ? emit_intrinsic(e, "llvm.fma", REGS(x[LEFT], x[RIGHT], *sum))
                                                      : emit_add(e, *sum, emit_binary(e, LLVMMul, x[LEFT], x[RIGHT]));
  }
}

// A loop that carries the product's sums.
typedef struct {
  CountedLoop loop;
  Regs phis;
} SumLoop;

static SumLoop open_sum_loop(const Product *product) {
  Emitter *e = product->l->e;
  SumLoop sums = {emit_counted_loop(e)};
  sums.phis = emit_new_regs(e, product->sums.count);
  for (size_t i = 0; i < sums.phis.count; i++)
    sums.phis.items[i] = product->sums.items[i] = emit_carried(e, &sums.loop, product->sums.items[i]);
  return sums;
}

static void close_sum_loop(const Product *product, const SumLoop *sums, int64_t step, int64_t end) {
  for (size_t i = 0; i < sums->phis.count; i++)
    emit_incoming(product->l->e, sums->phis.items[i], product->sums.items[i]);
  emit_end_counted_loop(product->l->e, &sums->loop, step, end);
}

// Adds `count` terms to each sum, from depth `first` on.
static void add_terms(const Product *product, Reg first, int64_t count) {
  Emitter *e = product->l->e;
  int64_t step = smaller(count, FMA_STEP);
  SumLoop sums = open_sum_loop(product);
  Reg depth = first ? emit_add(e, first, sums.loop.counter) : sums.loop.counter;
  Fetched operands[2];
  for (int side = LEFT; side <= RIGHT; side++) {
    operands[side] = open_operand(product, side, fma_operand_layout(product, side), step);
    operands[side].tile.running_bits = operands[side].tile.fixed_bits;
    operands[side].tile.running_index = emit_with(e, LLVMMul, depth, lower_operand_index(product, side, 0, 1));
    fetch_step(product, side, &operands[side], 0, widen_to_sum);
  }
  for (int64_t within = 0; within < step; within++)
    multiply_step(product, operands, within);
  close_sum_loop(product, &sums, step, count);
}

// Integer sums saturate as often as they do on the tensor cores.
static void add_saturating(const Product *product) {
  Emitter *e = product->l->e;
  int64_t run = smaller(product->depth, MMA_DEPTH_BYTES);
  SumLoop sums = open_sum_loop(product);
  for (size_t i = 0; i < sums.phis.count; i++)
    product->sums.items[i] = emit_i32(e, 0);
  add_terms(product, sums.loop.counter, run);
  for (size_t i = 0; i < sums.phis.count; i++)
    product->sums.items[i] = emit_intrinsic(e, "llvm.sadd.sat", REGS(sums.phis.items[i], product->sums.items[i]));
  close_sum_loop(product, &sums, run, product->depth);
}

void lower_fma_product(Lowering *l, const Op *op) {
  Product product = lower_open_product(l, op);
  if (tile_type_is_float(product.type->element))
    add_terms(&product, NULL, product.depth);
  else
    add_saturating(&product);
}
