// A thread's place in a layout, and how threads pass values to each other.
#include "Layout/Conversion.h"
#include "Lowering/Lowering.h"

Reg lower_linear(Lowering *l, const LinearMap *map, Reg input) {
  // All input bits that move the same distance move together.
  uint32_t moving[2 * LINEAR_MAP_BITS] = {0};
  for (int bit = 0; bit < map->count; bit++)
    for (uint32_t column = map->columns[bit]; column; column &= column - 1)
      moving[LINEAR_MAP_BITS + __builtin_ctz(column) - bit] |= 1U << bit;
  Reg output = emit_i32(l->e, 0);
  uint32_t reached = 0;
  for (int shift = -LINEAR_MAP_BITS + 1; shift < LINEAR_MAP_BITS; shift++) {
    uint32_t bits = moving[LINEAR_MAP_BITS + shift];
    if (!bits)
      continue;
    Reg part = emit_with(l->e, shift < 0 ? LLVMLShr : LLVMShl, emit_with(l->e, LLVMAnd, input, bits),
                         shift < 0 ? -shift : shift);
    uint32_t landing = shift < 0 ? bits >> -shift : bits << shift;
    output = emit_binary(l->e, reached & landing ? LLVMXor : LLVMOr, output, part);
    reached |= landing;
  }
  return output;
}

Reg lower_thread_bits(Lowering *l, const Layout *layout, uint32_t mask) {
  LinearMap map = {0};
  for (int bit = 0; layout && bit < layout->threads.count; bit++)
    tile_linear_push(&map, gather_bits(layout->threads.columns[bit], mask));
  return lower_linear(l, &map, l->role.thread);
}

uint32_t lower_replica_bits(const Lowering *l, const Layout *layout) {
  return (uint32_t)(l->role.warps * WARP_SIZE - 1) & ~tile_layout_distinct_threads(layout);
}

Reg lower_is_first_replica(Lowering *l, const Layout *layout) {
  uint32_t replicas = lower_replica_bits(l, layout);
  return replicas ? emit_compare_with(l->e, LLVMIntEQ, emit_with(l->e, LLVMAnd, l->role.thread, replicas), 0) : NULL;
}

// A basic block makes each test once: for every repeat, LLVM would visit all uses of the first.
Reg lower_thread_has(Lowering *l, uint32_t bit) {
  Reg *test = &l->role.bit_tests[log2_floor(bit)];
  if (!*test || LLVMGetInstructionParent(*test) != LLVMGetInsertBlock(l->e->builder))
    *test = emit_compare_with(l->e, LLVMIntNE, emit_with(l->e, LLVMAnd, l->role.thread, bit), 0);
  return *test;
}

Reg lower_grid_place(Lowering *l, size_t axis, bool is_size) {
  const char *unit = tile_op_integer(l->entry, ATTR_CLUSTER) ? "cluster" : "cta";
  return emit_special_register(l->e, tile_format(l->e->arena, "%s%sid.%c", is_size ? "n" : "", unit, "xyz"[axis]));
}

Reg lower_cluster_rank(Lowering *l) {
  return tile_target_has(l->target, FEATURE_CLUSTERS) ? emit_special_register(l->e, "cluster.ctarank")
                                                      : emit_i32(l->e, 0);
}

Reg lower_is_first_thread(Lowering *l) {
  return emit_compare_with(l->e, LLVMIntEQ, l->role.thread, 0);
}

LLVMBasicBlockRef lower_if_first_warp(Lowering *l) {
  return emit_if(l->e, l->role.warps > 1 ? emit_compare_with(l->e, LLVMIntEQ, l->role.warp_thread, 0)
                                         : emit_integer(l->e->i1, 1));
}

void lower_synchronise_warp(Lowering *l) {
  emit_ptx(l->e, NULL, NO_REGS, "bar.warp.sync 0xffffffff;");
}

void lower_synchronise(Lowering *l) {
  if (l->role.warps == 1)
    lower_synchronise_warp(l);
  else
    emit_ptx(l->e, NULL, NO_REGS, "bar.sync %d, %d;", l->role.barrier, l->role.warps * WARP_SIZE);
}

static Reg own_warpgroup(Lowering *l) {
  return emit_with(l->e, LLVMUDiv, l->role.warp_thread, (int64_t)WARPGROUP_WARPS * WARP_SIZE);
}

static void stop_named_warpgroup(Lowering *l, const Op *op, int barrier) {
  Reg is_named = emit_compare_with(l->e, LLVMIntEQ, own_warpgroup(l), tile_op_integer(op, ATTR_WARPGROUP));
  for (size_t i = 0; i < op->operands.count; i++)
    is_named = emit_both(l->e, is_named, lower_scalar(l, tile_operand(op, i)));
  emit_ptx(l->e, NULL, REGS(is_named), "@$0 bar.sync %d, %d;", barrier, l->role.warps * WARP_SIZE);
}

void lower_hand_over(Lowering *l, const Op *op) {
  stop_named_warpgroup(l, op, HAND_OVER_BARRIER);
}

// Workaround WORK_SUNK_INTO_TURN: a loop that never repeats starts a basic block.
void lower_await_turn(Lowering *l, const Op *op) {
  int warpgroup = (int)tile_op_integer(op, ATTR_WARPGROUP);
  if (warpgroup)
    stop_named_warpgroup(l, op, TURN_BARRIERS + warpgroup);
  else
    emit_ptx(l->e, NULL, REGS(own_warpgroup(l)),
             "{ .reg .pred first, never; setp.eq.u32 first, $0, 0; setp.gt.u32 never, $0, 1; "
             "AGAIN: @first bar.sync %d, %d; @never bra.uni AGAIN; }",
             TURN_BARRIERS, l->role.warps * WARP_SIZE);
}

void lower_pass_turn(Lowering *l, const Op *op) {
  (void)op;
  Reg others = emit_binary(l->e, LLVMSub, emit_i32(l->e, TURN_BARRIERS + 1), own_warpgroup(l));
  emit_ptx(l->e, NULL, REGS(others), "bar.arrive $0, %d;", l->role.warps * WARP_SIZE);
}

void lower_barrier(Lowering *l, const Op *op) {
  if (tile_op_integer(op, ATTR_ASYNC))
    emit_ptx(l->e, NULL, NO_REGS, "cp.async.bulk.wait_group 0;");
  if (tile_op_integer(op, ATTR_PROXY_FENCE))
    emit_ptx(l->e, NULL, NO_REGS, "fence.proxy.async.shared::cta;");
  lower_synchronise(l);
}

void lower_any(Lowering *l, const Op *op) {
  Emitter *e = l->e;
  Reg found = emit_integer(e->i1, 0);
  bool is_spread = false;
  for (size_t i = 0; i < op->operands.count; i++) {
    is_spread |= tile_value_layout(tile_operand(op, i)) != NULL;
    for (size_t j = 0; j < lower_operand(l, op, i).count; j++)
      found = emit_binary(e, LLVMOr, found, lower_operand(l, op, i).items[j]);
  }
  if (is_spread)
    found =
        emit_ptx(e, e->i1, REGS(found), "bar.red.or.pred $0, %d, %d, $1;", l->role.barrier, l->role.warps * WARP_SIZE);
  lower_bind_scalar(l, tile_result(op, 0), found);
}

// Appends the one or two 32-bit words of a value.
static void push_words(Emitter *e, Regs *words, Reg value) {
  Reg word = emit_pack(e, REGS(value)).items[0];
  VECTOR_PUSH(e->arena, words, emit_resize(e, word, e->i32, false));
  if (emit_width(word) == 64)
    VECTOR_PUSH(e->arena, words, emit_resize(e, emit_with(e, LLVMLShr, word, 32), e->i32, false));
}

static Reg from_words(Emitter *e, Reg like, Reg low, Reg high) {
  if (emit_width(like) == 64)
    low = emit_bitcast(e, emit_vector(e, REGS(low, high)), e->i64);
  return emit_unpack(e, REGS(low), LLVMTypeOf(like), 1).items[0];
}

Reg lower_shuffle(Lowering *l, const char *mode, Reg value, Reg lane) {
  Emitter *e = l->e;
  Regs words = {0};
  push_words(e, &words, value);
  const char *name = tile_format(e->arena, "llvm.nvvm.shfl.sync.%s.i32", mode);
  for (size_t i = 0; i < words.count; i++)
    words.items[i] =
        emit_call(e, name, e->i32, REGS(emit_i32(e, -1), words.items[i], lane, emit_i32(e, WARP_SIZE - 1)));
  return from_words(e, value, words.items[0], words.items[words.count - 1]);
}

Reg lower_allocation(Lowering *l, const Op *op) {
  return emit_with(l->e, LLVMAdd, l->shared, tile_op_integer(op, ATTR_SHARED_OFFSET));
}

// Every thread writes its words to its own slots and reads `ways` others from `read`.
typedef struct {
  Reg written, read;
  int64_t word_stride, way_stride;
  size_t ways, words_per_round;
} Exchange;

static Exchange plan_exchange(Lowering *l, const Op *op, uint32_t distinct, uint32_t crossing, Reg owner) {
  // Lanes that differ take neighbouring banks. Where none do, a thread's ways are neighbours, and are read as vectors.
  uint32_t rest = distinct & ~crossing;
  bool lanes_differ = rest % WARP_SIZE != 0;
  uint32_t low = lanes_differ ? rest : crossing;
  uint32_t high = lanes_differ ? crossing : rest;
  LinearMap slots = {0};
  for (uint32_t bit = 1; bit <= (distinct | crossing); bit <<= 1)
    tile_linear_push(&slots, (gather_bits(bit, low) | gather_bits(bit, high) << count_bits(low)) * EXCHANGE_WORD_BYTES);
  Reg scratch = lower_allocation(l, op);
  Reg source = emit_with(l->e, LLVMAnd, l->role.thread, ~crossing);
  Exchange exchange = {emit_add(l->e, scratch, lower_linear(l, &slots, l->role.thread))};
  exchange.read =
      emit_add(l->e, scratch, lower_linear(l, &slots, owner ? emit_binary(l->e, LLVMOr, source, owner) : source));
  exchange.word_stride = (int64_t)EXCHANGE_WORD_BYTES << count_bits(distinct | crossing);
  exchange.way_stride = (int64_t)EXCHANGE_WORD_BYTES << (lanes_differ ? count_bits(rest) : 0);
  exchange.ways = owner ? 1 : (size_t)1 << count_bits(crossing);
  exchange.words_per_round = (size_t)(tile_op_integer(op, ATTR_SHARED_BYTES) / exchange.word_stride);
  return exchange;
}

static void exchange_round(Lowering *l, const Op *op, const Exchange *exchange, Regs words, Reg *fetched) {
  Emitter *e = l->e;
  if (l->exchanged == op)
    lower_synchronise(l);
  l->exchanged = op;
  for (size_t i = 0; i < words.count; i++)
    emit_ptx(e, NULL, REGS(exchange->written, words.items[i]), "st.shared.b32 [$0+%zu], $1;",
             i * (size_t)exchange->word_stride);
  lower_synchronise(l);
  size_t width = exchange->way_stride == EXCHANGE_WORD_BYTES ? (size_t)smaller((int64_t)exchange->ways, 4) : 1;
  for (size_t i = 0; i < words.count; i++) {
    for (size_t way = 0; way < exchange->ways; way += width) {
      const char *code = tile_format(e->arena, "ld.shared%s %s, [$%zu+%zu];", emit_move_suffix(e, e->i32, width),
                                     emit_operand_list(e, 0, width, false), width,
                                     i * (size_t)exchange->word_stride + way * (size_t)exchange->way_stride);
      Regs read = emit_assembly(e, (Assembly){code, REGS(exchange->read), e->i32, width});
      for (size_t j = 0; j < width; j++)
        *fetched++ = read.items[j];
    }
  }
}

static Regs exchange(Lowering *l, const Op *op, Regs values, uint32_t distinct, uint32_t crossing, Reg owner) {
  Exchange plan = plan_exchange(l, op, distinct, crossing, owner);
  Regs words = {0};
  for (size_t i = 0; i < values.count; i++)
    push_words(l->e, &words, values.items[i]);
  Regs fetched = emit_new_regs(l->e, words.count * plan.ways);
  for (size_t first = 0; first < words.count; first += plan.words_per_round) {
    size_t count = (size_t)smaller((int64_t)plan.words_per_round, (int64_t)(words.count - first));
    exchange_round(l, op, &plan, (Regs){words.items + first, count}, fetched.items + first * plan.ways);
  }
  Regs results = emit_new_regs(l->e, values.count * plan.ways);
  for (size_t i = 0, low = 0; i < values.count; i++) {
    size_t high = emit_width(values.items[i]) == 64 ? low + plan.ways : low;
    for (size_t way = 0; way < plan.ways; way++)
      results.items[i * plan.ways + way] =
          from_words(l->e, values.items[i], fetched.items[low + way], fetched.items[high + way]);
    low = high + plan.ways;
  }
  return results;
}

Regs lower_fetch_from(Lowering *l, const Op *op, Regs values, uint32_t distinct, uint32_t crossing, Reg owner) {
  if (crossing >= WARP_SIZE)
    return exchange(l, op, values, distinct, crossing, owner);
  if (!crossing)
    return values;
  Reg lane = emit_binary(l->e, LLVMOr, emit_with(l->e, LLVMAnd, l->role.thread, (WARP_SIZE - 1) & ~crossing), owner);
  Regs results = emit_new_regs(l->e, values.count);
  for (size_t i = 0; i < values.count; i++)
    results.items[i] = lower_shuffle(l, "idx", values.items[i], lane);
  return results;
}

Regs lower_fetch_from_all(Lowering *l, const Op *op, Regs values, uint32_t distinct, uint32_t crossing) {
  return exchange(l, op, values, distinct, crossing, NULL);
}
