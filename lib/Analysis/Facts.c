#include "Analysis/Facts.h"

#include "Analysis/ControlFlow.h"

#include <string.h>

// A round takes a fact one iteration further, so values that feed each other in a long line could take as many.
enum { ALL_ZEROS = 64, MOST_ROUNDS = 128 };

__extension__ typedef __int128 Wide;

typedef struct {
  Arena *arena;
  FactTable table;
  bool changed;
  int rounds;
} Solver;

static int zeros_of(uint64_t value) {
  return value ? __builtin_ctzll(value) : ALL_ZEROS;
}

static int width_of(const Type *type) {
  return tile_type_bits(type->element);
}

static bool is_tracked(const Type *type) {
  return type->kind == TYPE_TILE && (tile_type_is_integer(type->element) || type->element->kind == TYPE_POINTER);
}

static Facts nothing_known(const Type *type) {
  int64_t high = is_tracked(type) ? (int64_t)low_mask(width_of(type) - 1) : INT64_MAX;
  return (Facts){.low = -high - 1, .high = high};
}

// A range that leaves the type may have wrapped, and so says nothing.
static Facts with_range(Facts facts, const Type *type, Wide low, Wide high) {
  Facts full = nothing_known(type);
  bool fits = low >= full.low && high <= full.high;
  facts.low = fits ? (int64_t)low : full.low;
  facts.high = fits ? (int64_t)high : full.high;
  return facts;
}

Facts tile_facts(const FactTable *table, const Value *value) {
  const Facts *facts = value->id < table->count ? table->of_value[value->id] : NULL;
  return facts ? *facts : nothing_known(value->type);
}

Facts tile_facts_forget(Facts facts, uint32_t bits) {
  for (bits &= facts.known; bits; bits &= bits - 1) {
    int bit = __builtin_ctz(bits);
    facts.zeros = (int)smaller(facts.zeros, zeros_of(facts.steps[bit]));
    facts.steps[bit] = 0;
    facts.known &= ~(1U << bit);
  }
  return facts;
}

static uint32_t bits_with_step_from(const Facts *facts, uint64_t least) {
  uint32_t bits = 0;
  for (int bit = 0; bit < MAX_TILE_BITS; bit++)
    bits |= facts->steps[bit] >= least ? 1U << bit : 0;
  return bits & facts->known;
}

uint32_t tile_facts_constant_bits(const Facts *facts) {
  return facts->known & ~bits_with_step_from(facts, 1);
}

static Facts only_constancy(Facts facts) {
  return tile_facts_forget(facts, bits_with_step_from(&facts, 1));
}

// Keeps the steps that only fill the zero bits of `rest` below bit `limit`. They cause no carry, so they survive
// extension, comparison and division.
static Facts without_carries(Facts facts, int limit) {
  for (;;) {
    Wide sum = 0;
    uint64_t largest = 0;
    for (int bit = 0; bit < MAX_TILE_BITS; bit++) {
      sum += facts.steps[bit];
      largest = facts.steps[bit] > largest ? facts.steps[bit] : largest;
    }
    if (sum < (Wide)1 << larger(0, smaller(facts.zeros, limit)))
      return facts;
    facts = tile_facts_forget(facts, bits_with_step_from(&facts, largest));
  }
}

// Moves the fact of index bit b to the bit `map->columns[b]`.
static Facts move_bits(const Facts *facts, const LinearMap *map) {
  Facts moved = {tile_linear_apply(map, facts->known), facts->zeros, facts->low, facts->high};
  for (int bit = 0; bit < map->count; bit++)
    moved.steps[log2_floor(map->columns[bit])] = facts->steps[bit];
  return moved;
}

Facts tile_facts_broadcast(const Facts *facts, const Type *from, const Type *to) {
  uint32_t kept = tile_kept_bits(to, from);
  LinearMap map = {0};
  for (uint32_t bits = kept; bits; bits &= bits - 1)
    tile_linear_push(&map, bits & -bits);
  Facts spread = move_bits(facts, &map);
  spread.known |= (uint32_t)low_mask(tile_index_bits(to)) & ~kept;
  return spread;
}

// What holds of a value that is one of two.
static Facts either(Facts a, Facts b) {
  uint32_t differing = a.known ^ b.known;
  for (int bit = 0; bit < MAX_TILE_BITS; bit++)
    differing |= a.steps[bit] != b.steps[bit] ? 1U << bit : 0;
  a = tile_facts_forget(a, differing);
  b = tile_facts_forget(b, differing);
  a.zeros = (int)smaller(a.zeros, b.zeros);
  a.low = smaller(a.low, b.low);
  a.high = larger(a.high, b.high);
  return a;
}

static Facts sum(Facts a, Facts b, const Type *type) {
  a = tile_facts_forget(a, ~b.known);
  b = tile_facts_forget(b, ~a.known);
  for (int bit = 0; bit < MAX_TILE_BITS; bit++)
    a.steps[bit] = (a.steps[bit] + b.steps[bit]) & low_mask(width_of(type));
  a.zeros = (int)smaller(a.zeros, b.zeros);
  return with_range(a, type, (Wide)a.low + b.low, (Wide)a.high + b.high);
}

static Facts scaled(Facts a, int64_t factor, const Type *type) {
  for (int bit = 0; bit < MAX_TILE_BITS; bit++)
    a.steps[bit] = (a.steps[bit] * (uint64_t)factor) & low_mask(width_of(type));
  a.zeros = (int)smaller(a.zeros + zeros_of((uint64_t)factor), ALL_ZEROS);
  Wide ends[] = {(Wide)a.low * factor, (Wide)a.high * factor};
  return with_range(a, type, ends[factor < 0], ends[factor >= 0]);
}

static Facts product(Facts a, Facts b, const Type *type) {
  if (a.low == a.high || b.low == b.high)
    return b.low == b.high ? scaled(a, b.low, type) : scaled(b, a.low, type);
  a = only_constancy(a);
  b = only_constancy(b);
  Facts facts = nothing_known(type);
  facts.known = a.known & b.known;
  facts.zeros = (int)smaller(a.zeros + b.zeros, ALL_ZEROS);
  return a.low < 0 || b.low < 0 ? facts : with_range(facts, type, (Wide)a.low * b.low, (Wide)a.high * b.high);
}

static Facts extended(Facts a, int from_bits, bool is_signed) {
  a = without_carries(a, from_bits - 1);
  if (!is_signed && a.low < 0) {
    a.low = 0;
    a.high = (int64_t)low_mask(from_bits);
  }
  return a;
}

static Facts truncated(Facts a, const Type *type) {
  for (int bit = 0; bit < MAX_TILE_BITS; bit++)
    a.steps[bit] &= low_mask(width_of(type));
  return with_range(a, type, a.low, a.high);
}

// The index bits along which `a` stays between two neighbouring multiples of `b`.
static uint32_t bits_between_multiples(Facts a, Facts b, int width) {
  b = only_constancy(b);
  return without_carries(a, (int)smaller(b.zeros, width - 1)).known & b.known;
}

static Facts compared(const Op *op, Facts a, Facts b, Facts facts) {
  int64_t comparison = tile_op_integer(op, ATTR_COMPARISON);
  int width = width_of(tile_operand(op, 0)->type);
  if (comparison == COMPARE_LESS || comparison == COMPARE_GREATER_EQUAL)
    facts.known |= bits_between_multiples(a, b, width);
  if (comparison == COMPARE_GREATER || comparison == COMPARE_LESS_EQUAL)
    facts.known |= bits_between_multiples(b, a, width);
  return facts;
}

static Facts divided(const Op *op, Facts a, Facts b, Facts facts) {
  uint32_t between = bits_between_multiples(a, b, width_of(tile_operand(op, 0)->type));
  if (op->kind == OP_DIVI && b.low > 0 && tile_op_integer(op, ATTR_ROUNDING) == ROUND_NEGATIVE_INF)
    facts.known |= between;
  if (a.low < 0 || (b.low < 0 && op->kind != OP_REMI)) // a remainder ignores the divisor's sign
    return facts;
  if (op->kind == OP_REMI) {
    facts = tile_facts_forget(a, ~between);
    facts.zeros = (int)smaller(facts.zeros, only_constancy(b).zeros);
  } else if (tile_op_integer(op, ATTR_ROUNDING) != ROUND_POSITIVE_INF) {
    facts.known |= between;
  }
  facts.low = 0;
  int64_t least_divisor = larger(b.low, 1);
  facts.high = op->kind == OP_REMI ? smaller(a.high, b.low < 0 ? a.high : b.high)
                                   : a.high / least_divisor + (a.high % least_divisor != 0);
  return facts;
}

static Facts masked(Facts a, Facts b, Facts facts) {
  facts.zeros = (int)larger(only_constancy(a).zeros, only_constancy(b).zeros);
  if (a.low >= 0 || b.low >= 0) {
    facts.low = 0;
    facts.high = smaller(a.low >= 0 ? a.high : INT64_MAX, b.low >= 0 ? b.high : INT64_MAX);
  }
  return facts;
}

static Facts extreme(const Op *op, Facts a, Facts b) {
  Facts facts = either(only_constancy(a), only_constancy(b));
  if (tile_op_integer(op, ATTR_SIGNED) || facts.low >= 0) {
    facts.low = op->kind == OP_MAXI ? larger(a.low, b.low) : facts.low;
    facts.high = op->kind == OP_MINI ? smaller(a.high, b.high) : facts.high;
  }
  return facts;
}

// A sum or product of numbers that are not negative is not either, if the program promises that it does not wrap.
static Facts with_promised_sign(const Op *op, const Facts *in, Facts facts) {
  if (tile_op_integer(op, ATTR_OVERFLOW) & OVERFLOW_NO_SIGNED_WRAP && in[0].low >= 0 && in[1].low >= 0)
    facts.low = larger(facts.low, 0);
  return facts;
}

static Facts of_elementwise(const FactTable *table, const Op *op) {
  const Type *type = tile_result(op, 0)->type;
  Facts in[3] = {0};
  Facts facts = nothing_known(type);
  facts.known = (uint32_t)low_mask(tile_index_bits(type));
  for (size_t i = 0; i < op->operands.count; i++) {
    in[i] = tile_facts(table, tile_operand(op, i));
    facts.known &= tile_facts_constant_bits(&in[i]);
  }
  switch (op->kind) {
  case OP_ADDI:
    return with_promised_sign(op, in, sum(in[0], in[1], type));
  case OP_SUBI:
    return sum(in[0], scaled(in[1], -1, type), type);
  case OP_MULI:
    return with_promised_sign(op, in, product(in[0], in[1], type));
  case OP_SHLI:
    return in[1].low == in[1].high && in[1].low >= 0 && in[1].low < width_of(type) - 1
               ? scaled(in[0], (int64_t)1 << in[1].low, type)
               : facts;
  case OP_OFFSET: {
    int width = width_of(tile_operand(op, 1)->type);
    Facts elements = width < 64 ? extended(in[1], width, true) : in[1];
    if (tile_type_bits(type->element->element) == 4) // two to a byte
      elements = (Facts){tile_facts_constant_bits(&elements), (int)larger(0, only_constancy(elements).zeros - 1),
                         INT64_MIN, INT64_MAX};
    return sum(in[0], scaled(elements, tile_type_bytes(type->element->element), type), type);
  }
  case OP_EXTI:
    return extended(in[0], width_of(tile_operand(op, 0)->type), tile_op_integer(op, ATTR_SIGNED));
  case OP_TRUNCI:
    return truncated(in[0], type);
  case OP_PTR_TO_INT:
  case OP_INT_TO_PTR:
  case OP_PTR_TO_PTR:
    return in[0];
  case OP_CMPI:
    return compared(op, in[0], in[1], facts);
  case OP_DIVI:
  case OP_REMI:
    return divided(op, in[0], in[1], facts);
  case OP_ANDI:
    return masked(in[0], in[1], facts);
  case OP_MINI:
  case OP_MAXI:
    return extreme(op, in[0], in[1]);
  case OP_SELECT:
    return tile_facts_forget(either(in[1], in[2]), ~tile_facts_constant_bits(&in[0]));
  default:
    return facts;
  }
}

// Gives the low `count` bits of a dimension the steps first, 2 * first, ...
static Facts with_run(Facts facts, const Type *type, int dim, int64_t count, uint64_t first) {
  int64_t length = count >= type->shape[dim] ? type->shape[dim] : count & -count;
  for (int i = 0; i < log2_floor((uint64_t)length); i++) {
    facts.known |= 1U << (tile_dim_shift(type, dim) + i);
    facts.steps[tile_dim_shift(type, dim) + i] = first << i;
  }
  return facts;
}

static Facts divisible(Facts facts, const Type *type, const Attr *predicate) {
  int zeros = zeros_of((uint64_t)predicate->integer);
  int64_t every = predicate->first.present ? predicate->first.value : 1;
  facts = only_constancy(facts);
  if (every > 1) {
    int dim = (int)predicate->second.value;
    uint64_t unit = type->element->kind == TYPE_POINTER ? (uint64_t)tile_type_bytes(type->element->element) : 1;
    facts = with_run(facts, type, dim, every, unit);
    if (!is_power_of_two((uint64_t)every) && every < type->shape[dim])
      zeros = (int)smaller(zeros, zeros_of((uint64_t)every * unit));
  }
  facts.zeros = (int)larger(facts.zeros, zeros);
  return facts;
}

static Facts assumed(Facts facts, const Type *type, const Attr *predicate) {
  if (predicate->kind == ATTR_KIND_DIV_BY)
    return divisible(facts, type, predicate);
  if (predicate->kind == ATTR_KIND_BOUNDED) {
    facts.low = predicate->first.present ? larger(facts.low, predicate->first.value) : facts.low;
    facts.high = predicate->second.present ? smaller(facts.high, predicate->second.value) : facts.high;
    return facts;
  }
  for (int dim = 0; dim < type->rank; dim++)
    facts = with_run(facts, type, dim, predicate->integers[dim], 0);
  return facts;
}

static Facts of_constant(const Attr *dense, const Type *type) {
  Facts facts = {dense->count == 1 ? (uint32_t)low_mask(tile_index_bits(type)) : 0, ALL_ZEROS, INT64_MAX, INT64_MIN};
  for (size_t i = 0; i < dense->count; i++) {
    int64_t value = sign_extend(dense->elements[i], width_of(type));
    facts.zeros = (int)smaller(facts.zeros, zeros_of(dense->elements[i]));
    facts.low = smaller(facts.low, value);
    facts.high = larger(facts.high, value);
  }
  return facts;
}

static Facts of_slice(Facts source, const Type *whole, const Type *part) {
  uint32_t kept = tile_kept_bits(whole, part);
  source = tile_facts_forget(source, ~kept);
  Facts facts = {gather_bits(source.known, kept), source.zeros, source.low, source.high};
  for (int bit = 0; bit < count_bits(kept); bit++)
    facts.steps[bit] = source.steps[log2_floor(scatter_bits(1U << bit, kept))];
  return facts;
}

static Facts of_result(const FactTable *table, const Op *op, const Type *type) {
  if (tile_op_has_trait(op, TRAIT_ELEMENTWISE))
    return of_elementwise(table, op);
  Facts facts = nothing_known(type);
  const Value *first = op->operands.count ? tile_operand(op, 0) : NULL;
  const Type *first_type = first ? first->type : type;
  Facts source = first ? tile_facts(table, first) : facts;
  switch (op->kind) {
  case OP_CONSTANT:
    return of_constant(tile_op_attr(op, ATTR_VALUE), type);
  case OP_IOTA:
    return with_range(with_run((Facts){.zeros = ALL_ZEROS}, type, 0, type->shape[0], 1), type, 0, type->shape[0] - 1);
  case OP_ASSUME:
    return assumed(source, type, tile_op_attr(op, ATTR_PREDICATE));
  case OP_RESHAPE:
  case OP_CONVERT_LAYOUT:
    return source;
  case OP_BROADCAST:
    return tile_facts_broadcast(&source, first_type, type);
  case OP_PERMUTE: {
    LinearMap map = tile_permute_map(op);
    return move_bits(&source, &map);
  }
  case OP_EXTRACT:
    return of_slice(source, first_type, type);
  case OP_GET_TILE_BLOCK_ID:
  case OP_GET_NUM_TILE_BLOCKS:
  case OP_RESIDENT_BLOCKS:
  case OP_TAKE:
    return with_range(facts, type, 0, facts.high);
  case OP_ALLOCA:
    facts.zeros = zeros_of((uint64_t)tile_op_integer(op, ATTR_ALIGNMENT));
    return facts;
  default:
    return facts;
  }
}

static Facts of_induction_variable(const FactTable *table, const Op *loop) {
  Facts lower = tile_facts(table, tile_operand(loop, FOR_LOWER));
  Facts upper = tile_facts(table, tile_operand(loop, FOR_UPPER));
  Facts facts = nothing_known(tile_operand(loop, FOR_LOWER)->type);
  facts.zeros = (int)smaller(lower.zeros, tile_facts(table, tile_operand(loop, FOR_STEP)).zeros);
  if (upper.high > lower.low && (!tile_op_integer(loop, ATTR_UNSIGNED) || (lower.low >= 0 && upper.low >= 0))) {
    facts.low = lower.low;
    facts.high = upper.high - 1;
  }
  return facts;
}

static void record(Solver *solver, const Value *value, Facts facts) {
  Facts **slot = &solver->table.of_value[value->id];
  if (!*slot)
    *slot = NEW(solver->arena, Facts);
  **slot = facts;
}

static void merge(Solver *solver, const Value *target, Facts incoming, bool widen) {
  const Facts *old = solver->table.of_value[target->id];
  Facts merged = old ? either(*old, incoming) : incoming;
  if (old && widen) { // a growing range goes to its end at once, so that loops settle
    Facts full = nothing_known(target->type);
    merged.low = merged.low < old->low ? full.low : merged.low;
    merged.high = merged.high > old->high ? full.high : merged.high;
    merged = solver->rounds > MOST_ROUNDS ? full : merged;
  }
  solver->changed |= old && widen && memcmp(old, &merged, sizeof merged) != 0;
  record(solver, target, merged);
}

static void visit(Solver *solver, const Op *op) {
  for (size_t i = 0; i < op->operands.count; i++) {
    Value *targets[2];
    const Value *operand = tile_operand(op, i);
    for (int j = tile_forwarded_to(op->operands.items[i], targets); j-- > 0 && is_tracked(operand->type);)
      merge(solver, targets[j], tile_facts(&solver->table, operand), op->kind == OP_CONTINUE);
  }
  if (op->kind == OP_FOR)
    record(solver, tile_argument(tile_region(op, 0), 0), of_induction_variable(&solver->table, op));
  for (size_t i = 0; i < op->results.count && !tile_op_has_trait(op, TRAIT_CONTROL); i++)
    if (is_tracked(tile_result(op, i)->type))
      record(solver, tile_result(op, i), of_result(&solver->table, op, tile_result(op, i)->type));
}

FactTable tile_find_facts(Arena *arena, const Op *entry) {
  uint32_t count = entry->module->value_count;
  Solver solver = {arena, {NEW_ARRAY(arena, Facts *, count), count}, true};
  while (solver.changed) {
    solver.changed = false;
    solver.rounds++;
    FOR_EACH_NESTED_OP (op, entry)
      visit(&solver, op);
  }
  return solver.table;
}

void tile_add_facts(Arena *arena, FactTable *table, const Op *first, const Op *end) {
  Solver solver = {arena, *table};
  if (table->count < end->module->value_count) {
    solver.table.count = 2 * end->module->value_count;
    solver.table.of_value = NEW_ARRAY(arena, Facts *, solver.table.count);
    memcpy(solver.table.of_value, table->of_value, table->count * sizeof *table->of_value);
  }
  for (const Op *op = first; op != end; op = op->next)
    visit(&solver, op);
  *table = solver.table;
}
