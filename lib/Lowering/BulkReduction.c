// A tile that is added to global memory by TMA, so that the threads need not wait for L2.
//
// It needs no tensor map. The threads write the tile to shared memory row by row, and one instruction sends each row,
// or all of them if they are also contiguous in global memory. Each instruction delays its warp by tens of cycles.
#include "Layout/Conversion.h"
#include "Lowering/Addresses.h"

enum { BANK_BYTES = 4, ALL_BANKS_BYTES = 128 };

typedef struct {
  Lowering *l;
  const Op *op;
  int element_bytes;
  uint32_t row;    // the index bits along it
  LinearMap order; // from an offset in the buffer to an index
} Rows;

static Rows rows_of(Lowering *l, const Op *op) {
  Access access = tile_access_of(op);
  Rows rows = {l, op, tile_type_bytes(access.type->element), tile_axis_bits(&access, tile_contiguous_axis(&access))};
  const uint32_t groups[] = {rows.row, (uint32_t)low_mask(tile_index_bits(access.type)) & ~rows.row};
  for (size_t i = 0; i < COUNT_OF(groups); i++)
    for (uint32_t bits = groups[i]; bits; bits &= bits - 1)
      tile_linear_push(&rows.order, bits & -bits);
  return rows;
}

static SharedCursor cursor_of(const Rows *rows, const Addresses *addresses, const LinearMap *threads) {
  return lower_shared_cursor(
      rows->l, &(SharedTile){lower_allocation(rows->l, rows->op), &rows->order, addresses->element}, threads);
}

// Where the lane bit is set, exchanges the vectors whose numbers differ in `bit`.
static void exchange_vectors(Lowering *l, Regs *words, size_t count, uint32_t lane_bit, uint32_t bit) {
  Reg is_set = lower_thread_has(l, lane_bit);
  for (size_t low = 0; low < count; low++) {
    for (size_t i = 0; !(low & bit) && i < words[low].count; i++) {
      Reg old = words[low].items[i];
      words[low].items[i] = emit_select(l->e, is_set, words[low | bit].items[i], old);
      words[low | bit].items[i] = emit_select(l->e, is_set, old, words[low | bit].items[i]);
    }
  }
}

// The buffer cannot be swizzled. So lanes of different rows, which would meet in the same banks, write their vectors in
// different orders.
static void write_rows(const Rows *rows) {
  Lowering *l = rows->l;
  Emitter *e = l->e;
  Addresses data = lower_addresses(l, rows->op, tile_value_layout(tile_operand(rows->op, ACCESS_DATA)));
  data.width.contiguous = rows->order;
  Vectors vectors = lower_vectors(&data, log2_floor((uint64_t)(VECTOR_BYTES / rows->element_bytes)));
  Regs *words = NEW_ARRAY(e->arena, Regs, vectors.count);
  for (size_t i = 0; i < vectors.count; i++)
    words[i] = lower_data_words(&data, &vectors, i);
  LinearMap threads = data.layout->threads;
  uint32_t banks = tile_linear_apply(&rows->order, (uint32_t)(ALL_BANKS_BYTES / rows->element_bytes - 1));
  uint32_t spare = vectors.apart & banks;
  int64_t lanes_at_once = ALL_BANKS_BYTES / larger(BANK_BYTES, (int64_t)vectors.size * rows->element_bytes);
  for (int lane = 0; spare && 1 << lane < lanes_at_once; lane++) {
    if (!(threads.columns[lane] & ~banks))
      continue;
    exchange_vectors(l, words, vectors.count, 1U << lane, gather_bits(spare & -spare, vectors.apart));
    threads.columns[lane] ^= spare & -spare;
    spare &= spare - 1;
  }
  SharedCursor cursor = cursor_of(rows, &data, &threads);
  for (size_t i = 0; i < vectors.count; i++) {
    int64_t constant = 0;
    Regs inputs = words[i];
    VECTOR_PUSH(e->arena, &inputs, lower_shared_address(l, &cursor, lower_vector_index(&vectors, i, 0), &constant));
    emit_ptx(e, NULL, inputs, "st.shared%s [$%zu+%lld], %s;", emit_move_suffix(e, data.element, vectors.size),
             words[i].count, (long long)constant, emit_operand_list(e, 0, words[i].count, false));
  }
}

static void send(const Rows *rows, const Addresses *addresses, uint32_t index, Reg bytes) {
  Emitter *e = rows->l->e;
  SharedCursor cursor = cursor_of(rows, addresses, &addresses->layout->threads);
  int64_t constants[2] = {0};
  Reg to = lower_address(addresses, index, &constants[0]);
  Reg from = lower_shared_address(rows->l, &cursor, index, &constants[1]);
  Reg sends = lower_is_first_replica(rows->l, addresses->layout);
  sends = emit_both(e, sends, emit_compare_with(e, LLVMIntNE, bytes, 0));
  emit_ptx(e, NULL, REGS(sends, to, from, bytes),
           "@$0 cp.reduce.async.bulk.global.shared::cta.bulk_group.add%s.%s [$1+%lld], [$2+%lld], $3;",
           rows->element_bytes == 2 ? ".noftz" : "", tile_type_kind_name(addresses->access.type->element->kind),
           (long long)constants[0], (long long)constants[1]);
}

// The first `senders` bits of a row's number choose its thread. Warps come first, since lanes send one after another.
static Addresses addresses_of_senders(const Rows *rows, int senders) {
  LinearMap threads = {LANE_BITS + log2_floor((uint64_t)rows->l->role.warps)};
  for (int bit = 0; bit < senders && bit < threads.count; bit++)
    threads.columns[(LANE_BITS + bit) % threads.count] = rows->order.columns[count_bits(rows->row) + bit];
  return lower_addresses(rows->l, rows->op, tile_layout_distribute(rows->op->module, &threads, rows->order.count));
}

static Reg bytes_in_row(const Rows *rows, const Addresses *addresses, uint32_t index) {
  return lower_bytes_in_bounds(addresses, &(Vectors){rows->order, .size = (size_t)1 << count_bits(rows->row)}, index);
}

static void send_each_row(const Rows *rows) {
  Addresses addresses = addresses_of_senders(rows, rows->order.count - count_bits(rows->row));
  uint32_t apart = tile_layout_register_bits(addresses.layout) & ~rows->row;
  for (uint32_t i = 0; i < 1U << count_bits(apart); i++)
    send(rows, &addresses, scatter_bits(i, apart), bytes_in_row(rows, &addresses, scatter_bits(i, apart)));
}

// Whether the tile is whole, and one run in global memory.
static Reg is_contiguous(const Rows *rows, const Addresses *whole) {
  Emitter *e = rows->l->e;
  Reg holds = emit_integer(e->i1, 1);
  const uint32_t corners[] = {0, tile_linear_reach(&rows->order)};
  for (size_t i = 0; i < COUNT_OF(corners); i++)
    holds = emit_both(e, holds, lower_is_valid(whole, corners[i]));
  for (int dim = 0; dim < whole->access.type->rank; dim++) {
    uint32_t bits = tile_dim_mask(whole->access.type, dim);
    Reg stride = emit_i64(e, 0);
    for (int i = 0; i < whole->access.axis_count; i++)
      stride = whole->access.axes[i].dim == dim ? emit_add(e, stride, whole->axes[i].byte_stride) : stride;
    if (bits)
      holds =
          emit_both(e, holds,
                    emit_compare_with(e, LLVMIntEQ, stride,
                                      (int64_t)rows->element_bytes << tile_linear_find(&rows->order, bits & -bits)));
  }
  return holds;
}

// A block's shared memory must outlive the reads.
void lower_close_bulk_reductions(Lowering *l) {
  if (l->has_bulk_reduction)
    emit_ptx(l->e, NULL, NO_REGS, "cp.async.bulk.wait_group 0;");
  l->has_bulk_reduction = false;
}

void lower_bulk_reduction(Lowering *l, const Op *op) {
  Emitter *e = l->e;
  Rows rows = rows_of(l, op);
  lower_remark_on_access(l, op, "TMA", 0);
  l->has_bulk_reduction = true;
  if (!op->previous || op->previous->kind != OP_BARRIER || !tile_op_integer(op->previous, ATTR_ASYNC)) {
    emit_ptx(e, NULL, NO_REGS, "cp.async.bulk.wait_group.read 0;");
    lower_synchronise(l);
  }
  write_rows(&rows);
  emit_ptx(e, NULL, NO_REGS, "fence.proxy.async.shared::cta;");
  lower_synchronise(l);
  Addresses whole = addresses_of_senders(&rows, 0);
  Choice choice = emit_likely_choice(e, is_contiguous(&rows, &whole));
  send(&rows, &whole, 0, emit_i32(e, tile_shared_bytes(whole.access.type)));
  emit_else(e, &choice, NO_REGS);
  send_each_row(&rows);
  emit_end_choice(e, &choice, NO_REGS);
  emit_ptx(e, NULL, NO_REGS, "cp.async.bulk.commit_group;");
}
