// Moves tiles between registers and shared memory, with the widest instruction that the two layouts allow.
#include "Layout/Conversion.h"
#include "Lowering/Lowering.h"

enum { MOST_ELEMENTS_MOVED = 16 };

SharedTile lower_shared_tile(Lowering *l, const Value *shared) {
  return (SharedTile){lower_scalar(l, shared), &shared->layout->local, lower_element_type(l, shared->type->element)};
}

SharedCursor lower_shared_cursor(Lowering *l, const SharedTile *tile, const LinearMap *threads) {
  SharedCursor cursor = {tile->address, .inverse = tile_linear_invert(tile->offsets, MAX_TILE_BITS),
                         .element_bytes = emit_element_bytes(tile->element)};
  for (int bit = 0; bit < cursor.inverse.count; bit++)
    cursor.inverse.columns[bit] *= (uint32_t)cursor.element_bytes;
  LinearMap of_thread = tile_linear_compose(threads, &cursor.inverse);
  cursor.offset = lower_linear(l, &of_thread, l->role.thread);
  cursor.reach = tile_linear_reach(&of_thread);
  if (tile->running_bits) {
    LinearMap of_running = {0};
    for (int bit = 0; bit < cursor.inverse.count; bit++)
      tile_linear_push(&of_running, tile->running_bits >> bit & 1 ? cursor.inverse.columns[bit] : 0);
    cursor.offset = emit_binary(l->e, LLVMXor, cursor.offset, lower_linear(l, &of_running, tile->running_index));
    cursor.reach |= tile_linear_reach(&of_running);
  }
  return cursor;
}

// XOR is addition where no thread has a bit, and there it costs nothing.
Reg lower_shared_address(Lowering *l, const SharedCursor *cursor, uint32_t index, int64_t *constant) {
  uint32_t offset = tile_linear_apply(&cursor->inverse, index);
  *constant = offset & ~cursor->reach;
  return emit_add(l->e, cursor->address, emit_with(l->e, LLVMXor, cursor->offset, offset & cursor->reach));
}

static const char *mnemonic(Emitter *e, const SharedTile *tile, const SharedMove *move, bool is_store) {
  size_t count = (size_t)1 << move->together.count;
  if (move->kind == MOVE_VECTORS)
    return tile_format(e->arena, "%s.shared%s", is_store ? "st" : "ld", emit_move_suffix(e, tile->element, count));
  return tile_format(e->arena, "%smatrix.sync.aligned.m8n8.x%zu%s.shared.b16", is_store ? "st" : "ld",
                     count * (size_t)emit_element_bytes(tile->element) / 4,
                     move->kind == MOVE_TRANSPOSED_MATRICES ? ".trans" : "");
}

static void write_once(Emitter *e, const SharedTile *tile, const SharedMove *move, Regs elements, Reg address,
                       int64_t constant) {
  Regs inputs = emit_pack(e, elements);
  size_t words = inputs.count;
  VECTOR_PUSH(e->arena, &inputs, address);
  if (tile->predicate)
    VECTOR_PUSH(e->arena, &inputs, tile->predicate);
  emit_ptx(e, NULL, inputs, "%s%s [$%zu+%lld], %s;", tile->predicate ? tile_format(e->arena, "@$%zu ", words + 1) : "",
           mnemonic(e, tile, move, true), words, (long long)constant,
           emit_operand_list(e, 0, words, move->kind != MOVE_VECTORS));
}

static Regs read_once(Emitter *e, const SharedTile *tile, const SharedMove *move, Reg address, int64_t constant) {
  size_t count = (size_t)1 << move->together.count;
  int word_bytes = (int)larger(4, emit_element_bytes(tile->element));
  size_t words = (size_t)larger(1, (int64_t)count * emit_element_bytes(tile->element) / word_bytes);
  const char *code =
      tile_format(e->arena, "%s %s, [$%zu+%lld];", mnemonic(e, tile, move, false),
                  emit_operand_list(e, 0, words, move->kind != MOVE_VECTORS), words, (long long)constant);
  Regs read = emit_assembly(e, (Assembly){code, REGS(address), word_bytes == 8 ? e->i64 : e->i32, words});
  return emit_unpack(e, read, tile->element, count);
}

static void move_tile(Lowering *l, const SharedTile *tile, const Layout *layout, Regs registers, bool is_store) {
  uint32_t held = tile_layout_register_bits(layout);
  uint32_t free_bits = held & ~tile->fixed_bits;
  bool allow_matrices = !is_store || (tile_target_has(l->target, FEATURE_STMATRIX) && !tile->predicate);
  SharedMove move = tile_choose_shared_move(layout, (Movable){free_bits, {tile->words[0], tile->words[1]}},
                                            tile->offsets, emit_element_bytes(tile->element), allow_matrices);
  SharedCursor cursor = lower_shared_cursor(l, tile, &move.threads);
  uint32_t apart = free_bits & ~tile_linear_reach(&move.together);
  size_t count = (size_t)1 << move.together.count;
  for (uint32_t step = 0; step < 1U << count_bits(apart); step++) {
    uint32_t first = scatter_bits(step, apart) | (tile->fixed_index & held);
    int64_t constant = 0;
    Reg address = lower_shared_address(l, &cursor, first, &constant);
    Reg stored[MOST_ELEMENTS_MOVED];
    Regs moved = is_store ? (Regs){stored, count} : read_once(l->e, tile, &move, address, constant);
    for (uint32_t i = 0; i < count; i++) {
      Reg *place = &registers.items[gather_bits(first | tile_linear_apply(&move.together, i), held)];
      if (is_store)
        moved.items[i] = *place;
      else
        *place = moved.items[i];
    }
    if (is_store)
      write_once(l->e, tile, &move, moved, address, constant);
  }
}

void lower_read_shared(Lowering *l, const SharedTile *tile, const Layout *layout, Regs registers) {
  move_tile(l, tile, layout, registers, false);
}

void lower_write_shared(Lowering *l, const SharedTile *tile, const Layout *layout, Regs registers) {
  move_tile(l, tile, layout, registers, true);
}

void lower_buffer(Lowering *l, const Op *op) {
  lower_bind_scalar(l, tile_result(op, 0), lower_allocation(l, op));
}

void lower_slot(Lowering *l, const Op *op) {
  Reg offset =
      emit_with(l->e, LLVMMul, lower_scalar(l, tile_operand(op, 1)), tile_shared_bytes(tile_result(op, 0)->type));
  lower_bind_scalar(l, tile_result(op, 0), emit_add(l->e, lower_scalar(l, tile_operand(op, 0)), offset));
}

void lower_part(Lowering *l, const Op *op) {
  int64_t bytes = tile_op_integer(op, ATTR_OFFSET) * tile_type_bytes(tile_result(op, 0)->type->element);
  lower_bind_scalar(l, tile_result(op, 0), emit_with(l->e, LLVMAdd, lower_scalar(l, tile_operand(op, 0)), bytes));
}

void lower_store_shared(Lowering *l, const Op *op) {
  SharedTile tile = lower_shared_tile(l, tile_operand(op, 1));
  lower_write_shared(l, &tile, tile_value_layout(tile_operand(op, 0)), lower_operand(l, op, 0));
}

void lower_load_shared(Lowering *l, const Op *op) {
  const Value *result = tile_result(op, 0);
  SharedTile tile = lower_shared_tile(l, tile_operand(op, 0));
  lower_bind(l, result, emit_new_regs(l->e, tile_layout_register_count(result->layout)));
  lower_read_shared(l, &tile, result->layout, lower_value(l, result));
}
