// Reductions and scans. The layout says of each index bit along the axis whether it lies in registers, lanes or warps,
// and so whether its step is arithmetic alone, a shuffle or an exchange through shared memory.
#include "Layout/Conversion.h"
#include "Lowering/Lowering.h"

enum { FEWEST_SCATTERED = 4, FEWEST_STEPS_TO_SCATTER = 4 };

// One element of each operand.
typedef const Reg *Tuple;

typedef struct {
  Tuple *items;  // by register
  uint32_t held; // the index bits that number them
} Tuples;

typedef struct {
  Lowering *l;
  const Op *op;
  const Layout *layout;
  size_t width;
  bool reverse;
} Combiner;

static size_t count_of(Tuples tuples) {
  return (size_t)1 << count_bits(tuples.held);
}

static Tuples new_tuples(const Combiner *c, uint32_t held) {
  return (Tuples){NEW_ARRAY(c->l->e->arena, Tuple, (size_t)1 << count_bits(held)), held};
}

static Reg *new_tuple(const Combiner *c) {
  return emit_new_regs(c->l->e, c->width).items;
}

static Tuple *at(Tuples tuples, uint32_t index) {
  return &tuples.items[gather_bits(index, tuples.held)];
}

static Tuple combine(const Combiner *c, Tuple earlier, Tuple later) {
  const Block *body = tile_region(c->op, 0);
  for (size_t i = 0; i < c->width; i++) {
    lower_bind_scalar(c->l, tile_argument(body, 2 * i), earlier[i]);
    lower_bind_scalar(c->l, tile_argument(body, 2 * i + 1), later[i]);
  }
  lower_block_body(c->l, body);
  Reg *result = new_tuple(c);
  for (size_t i = 0; i < c->width; i++)
    result[i] = lower_scalar(c->l, tile_operand(body->last, i));
  return result;
}

static Tuple choose(const Combiner *c, Reg condition, Tuple if_true, Tuple if_false) {
  Reg *chosen = new_tuple(c);
  for (size_t i = 0; i < c->width; i++)
    chosen[i] = emit_select(c->l->e, condition, if_true[i], if_false[i]);
  return chosen;
}

static bool is_commutative(const Combiner *c) {
  const Block *body = tile_region(c->op, 0);
  const Op *only = body->first;
  return c->width == 1 && only->next == body->last && tile_op_has_trait(only, TRAIT_COMMUTATIVE) &&
         tile_operand(only, 0) != tile_operand(only, 1) && tile_operand(only, 0)->block == body &&
         tile_operand(only, 1)->block == body && tile_operand(body->last, 0)->op == only;
}

// Chooses by whether this thread's half, along that bit of its number, comes first or second.
static Tuple by_half(const Combiner *c, uint32_t thread_bit, Tuple if_earlier, Tuple if_later) {
  Reg is_upper = lower_thread_has(c->l, thread_bit);
  return c->reverse ? choose(c, is_upper, if_earlier, if_later) : choose(c, is_upper, if_later, if_earlier);
}

static Tuples fold_registers(const Combiner *c, Tuples tuples, uint32_t bit) {
  Tuples folded = new_tuples(c, tuples.held & ~bit);
  for (size_t i = 0; i < count_of(folded); i++) {
    uint32_t earlier = scatter_bits((uint32_t)i, folded.held) | (c->reverse ? bit : 0);
    folded.items[i] = combine(c, *at(tuples, earlier), *at(tuples, earlier ^ bit));
  }
  return folded;
}

static Tuple shuffle(const Combiner *c, const char *mode, Tuple tuple, Reg lane) {
  Reg *fetched = new_tuple(c);
  for (size_t i = 0; i < c->width; i++)
    fetched[i] = lower_shuffle(c->l, mode, tuple[i], lane);
  return fetched;
}

static Tuple combine_across(const Combiner *c, uint32_t lane_bit, Tuple own, Tuple other) {
  if (is_commutative(c))
    return combine(c, own, other);
  Tuple earlier = by_half(c, lane_bit, own, other);
  return combine(c, earlier, by_half(c, lane_bit, other, own));
}

// Both lanes of a pair get the same total, and `others` what the other lane had.
static Tuples fold_lanes(const Combiner *c, Tuples tuples, uint32_t lane_bit, Tuples *others) {
  Tuples folded = new_tuples(c, tuples.held);
  *others = new_tuples(c, tuples.held);
  for (size_t i = 0; i < count_of(tuples); i++) {
    others->items[i] = shuffle(c, "bfly", tuples.items[i], emit_i32(c->l->e, lane_bit));
    folded.items[i] = combine_across(c, lane_bit, tuples.items[i], others->items[i]);
  }
  return folded;
}

// Each lane of a pair gets half of the totals: the upper one those whose index has `bit`.
static Tuples fold_and_scatter(const Combiner *c, Tuples tuples, uint32_t lane_bit, uint32_t bit) {
  Tuples folded = new_tuples(c, tuples.held & ~bit);
  Reg is_upper = lower_thread_has(c->l, lane_bit);
  for (size_t i = 0; i < count_of(folded); i++) {
    Tuple low = *at(tuples, scatter_bits((uint32_t)i, folded.held));
    Tuple high = *at(tuples, scatter_bits((uint32_t)i, folded.held) | bit);
    Tuple other = shuffle(c, "bfly", choose(c, is_upper, low, high), emit_i32(c->l->e, lane_bit));
    folded.items[i] = combine_across(c, lane_bit, choose(c, is_upper, high, low), other);
  }
  return folded;
}

// Gives every lane the totals that were scattered over `lanes`, which took the lowest bits of `held`.
static Tuples gather_lanes(const Combiner *c, Tuples tuples, uint32_t lanes, uint32_t held) {
  Tuples gathered = new_tuples(c, held);
  Reg first = emit_with(c->l->e, LLVMAnd, c->l->role.thread, (WARP_SIZE - 1) & ~lanes);
  for (size_t i = 0; i < count_of(gathered); i++)
    gathered.items[i] = shuffle(c, "idx", tuples.items[i >> count_bits(lanes)],
                                emit_with(c->l->e, LLVMOr, first, scatter_bits((uint32_t)i, lanes)));
  return gathered;
}

// The tuples of all warps along `warp_bits`, with the index bits of those warps now held in registers.
static Tuples gather_warps(const Combiner *c, Tuples tuples, uint32_t distinct, uint32_t warp_bits) {
  Regs values = {0};
  for (size_t i = 0; i < count_of(tuples); i++)
    for (size_t j = 0; j < c->width; j++)
      VECTOR_PUSH(c->l->e->arena, &values, tuples.items[i][j]);
  Regs fetched = lower_fetch_from_all(c->l, c->op, values, distinct, warp_bits);
  Tuples gathered = new_tuples(c, tuples.held | tile_linear_apply(&c->layout->threads, warp_bits));
  size_t ways = (size_t)1 << count_bits(warp_bits);
  for (size_t i = 0; i < count_of(tuples); i++) {
    for (size_t way = 0; way < ways; way++) {
      Reg *tuple = new_tuple(c);
      for (size_t j = 0; j < c->width; j++)
        tuple[j] = fetched.items[(i * c->width + j) * ways + way];
      uint32_t index = tile_linear_apply(&c->layout->threads, scatter_bits((uint32_t)way, warp_bits));
      *at(gathered, scatter_bits((uint32_t)i, tuples.held) | index) = tuple;
    }
  }
  return gathered;
}

static Tuples operands_of(const Combiner *c) {
  Tuples tuples = new_tuples(c, tile_layout_register_bits(c->layout));
  for (size_t i = 0; i < count_of(tuples); i++) {
    Reg *tuple = new_tuple(c);
    for (size_t j = 0; j < c->width; j++)
      tuple[j] = lower_operand(c->l, c->op, j).items[i];
    tuples.items[i] = tuple;
  }
  return tuples;
}

static void bind_results(const Combiner *c, Tuples tuples) {
  for (size_t j = 0; j < c->width; j++) {
    Regs results = emit_new_regs(c->l->e, count_of(tuples));
    for (size_t i = 0; i < results.count; i++)
      results.items[i] = tuples.items[i][j];
    lower_bind(c->l, tile_result(c->op, j), results);
  }
}

static Combiner combiner_of(Lowering *l, const Op *op) {
  return (Combiner){l, op, tile_value_layout(tile_operand(op, 0)), op->operands.count,
                    tile_op_integer(op, ATTR_REVERSE)};
}

static uint32_t axis_of(const Op *op) {
  return tile_dim_mask(tile_operand(op, 0)->type, (int)tile_op_integer(op, ATTR_DIM));
}

static Tuples fold_held(const Combiner *c, Tuples tuples, uint32_t axis) {
  for (uint32_t bits = tuples.held & axis; bits; bits &= bits - 1)
    tuples = fold_registers(c, tuples, bits & -bits);
  return tuples;
}

// Shuffles and shared memory are the limit of a reduction with many totals. Where it takes several steps, the lanes
// share the totals out, so that each later step moves half as many, and fetch them back at the end.
static uint32_t scattering_lanes(const Combiner *c, Tuples tuples, uint32_t crossing, uint32_t distinct) {
  int64_t room = tile_op_integer(c->op, ATTR_SHARED_BYTES) / EXCHANGE_WORD_BYTES >>
                 count_bits(distinct | crossing / WARP_SIZE * WARP_SIZE);
  int most = crossing >= WARP_SIZE ? (int)smaller(count_bits(tuples.held), log2_floor((uint64_t)room))
                                   : count_bits(tuples.held);
  bool pays = count_of(tuples) >= FEWEST_SCATTERED && count_bits(crossing) >= FEWEST_STEPS_TO_SCATTER;
  return pays ? scatter_bits((uint32_t)low_mask(most), crossing % WARP_SIZE) : 0;
}

void lower_reduce(Lowering *l, const Op *op) {
  Combiner c = combiner_of(l, op);
  uint32_t crossing = c.layout ? tile_linear_inputs_touching(&c.layout->threads, axis_of(op)) : 0;
  uint32_t distinct = c.layout ? tile_layout_distinct_threads(c.layout) & ~crossing : 0;
  Tuples tuples = fold_held(&c, operands_of(&c), axis_of(op));
  uint32_t held = tuples.held;
  uint32_t scattering = scattering_lanes(&c, tuples, crossing, distinct);
  for (uint32_t bits = crossing % WARP_SIZE; bits; bits &= bits - 1)
    tuples = bits & -bits & scattering ? fold_and_scatter(&c, tuples, bits & -bits, tuples.held & -tuples.held)
                                       : fold_lanes(&c, tuples, bits & -bits, &(Tuples){0});
  if (crossing >= WARP_SIZE)
    tuples =
        fold_held(&c, gather_warps(&c, tuples, distinct | scattering, crossing & -(uint32_t)WARP_SIZE), axis_of(op));
  bind_results(&c, scattering ? gather_lanes(&c, tuples, scattering, held) : tuples);
}

// ---- Scans go up the axis one bit at a time, folding totals, and come down again with prefixes.

static Tuples prefixes(const Combiner *c, Tuples totals, uint32_t axis);

static Tuples identities(const Combiner *c, uint32_t held) {
  Reg *identity = new_tuple(c);
  for (size_t j = 0; j < c->width; j++) {
    Reg like = lower_operand(c->l, c->op, j).items[0];
    LLVMTypeRef bits = LLVMIntTypeInContext(c->l->e->context, (unsigned)emit_width(like));
    identity[j] = emit_bitcast(c->l->e, emit_integer(bits, tile_op_attr(c->op, ATTR_IDENTITIES)->items[j].integer),
                               LLVMTypeOf(like));
  }
  Tuples tuples = new_tuples(c, held);
  for (size_t i = 0; i < count_of(tuples); i++)
    tuples.items[i] = identity;
  return tuples;
}

static Tuples prefixes_over_registers(const Combiner *c, Tuples totals, uint32_t axis, uint32_t bit) {
  Tuples outer = prefixes(c, fold_registers(c, totals, bit), axis & ~bit);
  Tuples result = new_tuples(c, totals.held);
  for (size_t i = 0; i < count_of(outer); i++) {
    uint32_t earlier = scatter_bits((uint32_t)i, outer.held) | (c->reverse ? bit : 0);
    *at(result, earlier) = outer.items[i];
    *at(result, earlier ^ bit) = combine(c, outer.items[i], *at(totals, earlier));
  }
  return result;
}

static Tuples prefixes_over_lanes(const Combiner *c, Tuples totals, uint32_t axis, uint32_t lane_bit) {
  Tuples others = {0};
  Tuples result = prefixes(c, fold_lanes(c, totals, lane_bit, &others), axis & (axis - 1));
  for (size_t i = 0; i < count_of(result); i++)
    result.items[i] = by_half(c, lane_bit, result.items[i], combine(c, result.items[i], others.items[i]));
  return result;
}

// Every thread scans the totals of all warps along the rest of the axis, and keeps the prefixes of its own.
static Tuples prefixes_over_warps(const Combiner *c, Tuples totals, uint32_t axis) {
  uint32_t warp_bits = tile_linear_inputs_touching(&c->layout->threads, axis) & -(uint32_t)WARP_SIZE;
  uint32_t folded = axis_of(c->op) & ~axis;
  uint32_t distinct = tile_linear_inputs_touching(&c->layout->threads, ~folded);
  Tuples all = prefixes(c, gather_warps(c, totals, distinct, warp_bits), axis);
  for (; warp_bits; warp_bits &= warp_bits - 1) {
    uint32_t bit = c->layout->threads.columns[__builtin_ctz(warp_bits)];
    Reg is_set = lower_thread_has(c->l, warp_bits & -warp_bits);
    Tuples own = new_tuples(c, all.held & ~bit);
    for (size_t i = 0; i < count_of(own); i++) {
      uint32_t index = scatter_bits((uint32_t)i, own.held);
      own.items[i] = choose(c, is_set, *at(all, index | bit), *at(all, index));
    }
    all = own;
  }
  return all;
}

// For each total, the combination of all that come before it along the bits of `axis`.
static Tuples prefixes(const Combiner *c, Tuples totals, uint32_t axis) {
  uint32_t bit = axis & -axis;
  if (!axis)
    return identities(c, totals.held);
  if (totals.held & bit)
    return prefixes_over_registers(c, totals, axis, bit);
  int thread_bit = tile_linear_find(&c->layout->threads, bit);
  return thread_bit < LANE_BITS ? prefixes_over_lanes(c, totals, axis, 1U << thread_bit)
                                : prefixes_over_warps(c, totals, axis);
}

void lower_scan(Lowering *l, const Op *op) {
  Combiner c = combiner_of(l, op);
  Tuples elements = operands_of(&c);
  Tuples result = prefixes(&c, elements, axis_of(op));
  for (size_t i = 0; i < count_of(result); i++)
    result.items[i] = combine(&c, result.items[i], elements.items[i]);
  bind_results(&c, result);
}
