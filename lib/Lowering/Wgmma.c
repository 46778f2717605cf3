// A product by wgmma is one block of assembly, from its fence to its commit, so that nothing can come between its
// instructions and touch their registers.
#include "Lowering/Products.h"

enum { DESCRIPTOR_UNIT = 16, LINES_PER_GROUP = 8, SPARE_REGISTERS = 32 };

// How wgmma is told where a shared operand is.
typedef struct {
  Reg descriptor;    // of the warpgroup's first element; NULL for an operand in registers
  LinearMap offsets; // from an element's index
  bool is_transposed;
} Matrix;

static Matrix describe(const Product *product, int side) {
  Lowering *l = product->l;
  Emitter *e = l->e;
  const Value *operand = product->operands[side];
  if (operand->type->kind != TYPE_SHARED)
    return (Matrix){0};
  const LinearMap *buffer = &operand->layout->local;
  int inner = tile_dim_of_bit(operand->type, buffer->columns[0]);
  Matrix matrix = {.offsets = tile_linear_invert(buffer, buffer->count),
                   .is_transposed = inner != (side == LEFT ? product->columns : product->rows)};
  int64_t line = smaller(operand->type->shape[inner] * product->element_bytes, SWIZZLE_LINE_BYTES);
  uint64_t to_next_panel = matrix.is_transposed ? (uint64_t)(product->depth * line) : DESCRIPTOR_UNIT;
  uint64_t to_next_group = (uint64_t)(LINES_PER_GROUP * line);
  uint64_t swizzle = 1 + (uint64_t)log2_floor((uint64_t)(SWIZZLE_LINE_BYTES / line));
  uint64_t fields =
      (to_next_panel / DESCRIPTOR_UNIT & 0x3fff) << 16 | to_next_group / DESCRIPTOR_UNIT << 32 | swizzle << 62;

  LinearMap of_warpgroup = product->layout->threads;
  for (int bit = 0; bit < of_warpgroup.count; bit++) {
    uint32_t index =
        1 << bit < WARPGROUP_WARPS * WARP_SIZE ? 0 : lower_operand_index(product, side, of_warpgroup.columns[bit], 0);
    of_warpgroup.columns[bit] = tile_linear_apply(&matrix.offsets, index) * (uint32_t)product->element_bytes;
  }
  Reg address = emit_add(e, lower_scalar(l, operand), lower_linear(l, &of_warpgroup, l->role.warp_thread));
  Reg start = emit_with(e, LLVMAnd, emit_with(e, LLVMUDiv, address, DESCRIPTOR_UNIT), 0x3fff);
  matrix.descriptor = emit_with(e, LLVMOr, start, (int64_t)(fields & UINT32_MAX));
  matrix.descriptor = emit_vector(e, REGS(matrix.descriptor, emit_i32(e, (int64_t)(fields >> 32))));
  return matrix;
}

// Adds the operand of one instruction to the inputs, and returns how the instruction names it.
static const char *name_operand(const Product *product, int side, const Matrix *matrix, uint32_t index, Regs *inputs) {
  Emitter *e = product->l->e;
  size_t first = product->sums.count + inputs->count;
  if (matrix->descriptor) {
    int64_t units = (int64_t)tile_linear_apply(&matrix->offsets, index) * product->element_bytes / DESCRIPTOR_UNIT;
    Reg low = emit_with(e, LLVMAdd, emit_element(e, matrix->descriptor, 0), units);
    VECTOR_PUSH(e->arena, inputs,
                emit_bitcast(e, emit_vector(e, REGS(low, emit_element(e, matrix->descriptor, 1))), e->i64));
    return emit_operand_list(e, first, 1, false);
  }
  const Value *operand = product->operands[side];
  Regs words = lower_fragment(product, side, tile_value_layout(operand), lower_value(product->l, operand), index);
  for (size_t i = 0; i < words.count; i++)
    VECTOR_PUSH(e->arena, inputs, words.items[i]);
  return emit_operand_list(e, first, words.count, true);
}

// The index bits of one instruction's accumulator registers, in its order. ptxas refuses an instruction that needs more
// registers than a thread starts with, whatever setmaxnreg gives it later.
static LinearMap accumulator_order(const Product *product) {
  LinearMap order = {2, {1, lower_row_step(product, product->type, MMA_ROWS / 2)}};
  uint32_t columns = tile_layout_register_bits(product->layout) & tile_dim_mask(product->type, product->columns);
  for (uint32_t bit = MMA_COLUMNS;
       bit < WGMMA_MOST_COLUMNS && columns & bit && (int)bit + SPARE_REGISTERS <= product->l->registers; bit <<= 1)
    tile_linear_push(&order, bit);
  return order;
}

static const char *name_accumulator(const Product *product, const LinearMap *order, uint32_t index) {
  Text list = {product->l->e->arena};
  for (uint32_t i = 0; i < 1U << order->count; i++)
    tile_text_printf(&list, "%s$%td", i ? ", " : "",
                     lower_sum_at(product, index | tile_linear_apply(order, i)) - product->sums.items);
  return list.data;
}

static const char *modifiers_of(const Product *product, const Matrix matrices[2]) {
  if (tile_type_is_integer(product->type->element))
    return "";
  if (product->element_bytes != 2)
    return ", 1, 1";
  const char *left = matrices[LEFT].is_transposed ? ", 1" : ", 0";
  return tile_format(product->l->e->arena, ", 1, 1%s, %d", matrices[LEFT].descriptor ? left : "",
                     matrices[RIGHT].is_transposed);
}

void lower_wgmma(Lowering *l, const Op *op) {
  Emitter *e = l->e;
  Product product = lower_open_product(l, op);
  Matrix matrices[2];
  for (int side = LEFT; side <= RIGHT; side++)
    matrices[side] = describe(&product, side);
  bool accumulates = !tile_is_constant(tile_operand(op, 2), 0);
  Regs inputs = {0};
  for (size_t i = 0; accumulates && i < product.sums.count; i++)
    VECTOR_PUSH(e->arena, &inputs, product.sums.items[i]);
  LinearMap order = accumulator_order(&product);
  uint32_t apart = tile_layout_register_bits(product.layout) & ~tile_linear_reach(&order);
  int64_t step = MMA_DEPTH_BYTES / product.element_bytes;

  Text code = {e->arena};
  tile_text_put(&code, "wgmma.fence.sync.aligned;\n");
  for (int64_t k = 0; k < product.depth; k += step) {
    for (uint32_t i = 0; i < 1U << count_bits(apart); i++) {
      uint32_t index = scatter_bits(i, apart);
      const char *names[2];
      for (int side = LEFT; side <= RIGHT; side++)
        names[side] =
            name_operand(&product, side, &matrices[side], lower_operand_index(&product, side, index, k), &inputs);
      tile_text_printf(&code, "\twgmma.mma_async.sync.aligned.m64n%dk%d.%s.%s.%s {%s}, %s, %s, %d%s;\n",
                       2 << order.count, (int)step, tile_type_is_float(product.type->element) ? "f32" : "s32",
                       lower_operand_type(&product, LEFT), lower_operand_type(&product, RIGHT),
                       name_accumulator(&product, &order, index), names[LEFT], names[RIGHT], accumulates || k,
                       modifiers_of(&product, matrices));
    }
  }
  tile_text_put(&code, "\twgmma.commit_group.sync.aligned;");
  LLVMTypeRef sum = lower_element_type(l, product.type->element);
  lower_bind(l, tile_result(op, 0),
             emit_assembly(e, (Assembly){code.data, inputs, sum, product.sums.count, accumulates}));
}

// The accumulator passes through the wait, since nothing else would keep its readers behind it.
void lower_wait(Lowering *l, const Op *op) {
  Regs sums = op->operands.count ? lower_operand(l, op, 0) : NO_REGS;
  const char *code =
      tile_format(l->e->arena, "wgmma.wait_group.sync.aligned %d;", (int)tile_op_integer(op, ATTR_PENDING));
  Regs landed =
      emit_assembly(l->e, (Assembly){code, sums, sums.count ? LLVMTypeOf(sums.items[0]) : NULL, sums.count, true});
  if (op->results.count)
    lower_bind(l, tile_result(op, 0), landed);
}
