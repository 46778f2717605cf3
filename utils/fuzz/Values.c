// Answers a request for a value, and makes those that have no operands.
#include "IR/Dense.h"
#include "fuzz/Generator.h"

enum { LARGEST_TABLE = 256, MOST_CANDIDATES = 16, FUEL_OF_INDEX = 2 };

Known fuzz_constant(Generator *g, const Type *type, Need need) {
  if (kind_of(type) == TYPE_I4)
    return fuzz_convert(g, fuzz_constant(g, fuzz_with_kind(g, type, TYPE_I8), need), TYPE_I4);
  uint64_t state = (uint64_t)pick(g, 1 << 16);
  size_t count = chance(g, 20) && tile_type_count(type) <= LARGEST_TABLE ? (size_t)tile_type_count(type) : 1;
  uint64_t *elements = NEW_ARRAY(g->module->arena, uint64_t, count);
  int64_t bound = tile_type_is_float(type->element) ? need.bound : 0;
  for (size_t i = 0; i < count; i++)
    elements[i] = fuzz_random_element(&state, type->element, bound);
  Value *value = tile_build_value(here(g), OP_CONSTANT, type, NO_VALUES);
  tile_op_set_attr(value->op, ATTR_VALUE, tile_dense_attr(type, elements, count));
  return (Known){value, {need.bound, true}};
}

static Known parameter(Generator *g, const Type *type, Need need) {
  if (!has_arithmetic(kind_of(type)))
    return (Known){0};
  uint64_t state = (uint64_t)pick(g, 1 << 16);
  uint64_t bits = fuzz_random_element(&state, type->element, tile_type_is_float(type->element) ? need.bound : 0);
  Value *value = fuzz_parameter(g, type->element, (CaseArgument){.bits = (int64_t)bits});
  return (Known){tile_build_broadcast(here(g), value, type), {need.bound, true}};
}

static Known iota(Generator *g, const Type *type, Need need) {
  (void)need;
  if (!type->rank)
    return (Known){0};
  int dim = type->rank - 1 - pick(g, type->rank);
  TypeKind kind = kind_of(type);
  if (kind > TYPE_I64 || kind == TYPE_I4 || (uint64_t)type->shape[dim] - 1 > low_mask(tile_type_bits(type->element)))
    kind = TYPE_I32;
  Value *line = tile_build_iota_along(here(g), kind, type, dim);
  return fuzz_convert(g, (Known){tile_build_broadcast(here(g), line, type)}, kind_of(type));
}

static Known counter(Generator *g, const Type *type, Need need) {
  (void)need;
  Counter counters[MOST_COUNTERS];
  int count = fuzz_counters(g, counters);
  int which = pick(g, count + 1);
  Value *value = which < count ? counters[which].value : NULL;
  if (!value) {
    const Type *i32 = tile_type_scalar(g->module, TYPE_I32);
    Op *query = tile_build(here(g), OP_GET_NUM_TILE_BLOCKS, TYPES(i32, i32, i32), NO_VALUES);
    value = tile_result(query, (size_t)pick(g, 3));
  }
  return fuzz_convert(g, (Known){tile_build_broadcast(here(g), value, type)}, kind_of(type));
}

// Integers with an `assume` that holds of them.
static Known promised(Generator *g, const Type *type, Need need) {
  if (kind_of(type) < TYPE_I8 || kind_of(type) > TYPE_I64)
    return (Known){0};
  Value *value = fuzz_value(g, type, need);
  if (chance(g, 50)) {
    int64_t divisor = 2 << pick(g, 4);
    value = tile_build_binary_constant(here(g), OP_ANDI, value, -divisor);
    return (Known){fuzz_assume(here(g), value, (Attr){ATTR_KIND_DIV_BY, divisor})};
  }
  int64_t limit = 1 + pick(g, 100);
  int64_t least = pick(g, 8) - 4;
  value = tile_build_binary_constant(here(g), OP_ADDI, fuzz_below(g, value, limit), least);
  Attr bounded = {ATTR_KIND_BOUNDED, .first = {true, least}, .second = {true, least + limit - 1}};
  return (Known){fuzz_assume(here(g), value, bounded)};
}

void fuzz_remember(Generator *g, Known known) {
  VECTOR_PUSH(g->arena, &g->scope->known, known);
}

// The newest values that are in scope: those that are already what is needed, or else any.
static int find_candidates(Generator *g, const Type *type, Need need, bool must_suit, Known *candidates) {
  int count = 0;
  for (const Scope *scope = g->scope; scope; scope = scope->parent) {
    for (size_t i = scope->known.count; i-- > 0 && count < MOST_CANDIDATES;) {
      Known known = scope->known.items[i];
      if (!must_suit || (known.value->type == type && fuzz_meets(known, need)))
        candidates[count++] = known;
    }
  }
  return count;
}

static Known earlier(Generator *g, const Type *type, Need need) {
  Known candidates[MOST_CANDIDATES];
  int count = chance(g, 40) ? 0 : find_candidates(g, type, need, true, candidates);
  count = count ? count : find_candidates(g, type, need, false, candidates);
  if (!count)
    return (Known){0};
  Known known = candidates[pick(g, count)];
  if (kind_of(known.value->type) == TYPE_F4E2M1FN && known.value->type != type)
    known = fuzz_convert(g, known, TYPE_F16);
  known.value = fuzz_reform(g, known.value, type);
  return fuzz_convert(g, known, kind_of(type));
}

static const struct {
  Production *make;
  int weight, index_weight;
  bool needs_fuel;
} productions[] = {
    {fuzz_load, 24, 1},
    {fuzz_constant, 4, 10},
    {iota, 2, 14},
    {counter, 1, 3},
    {parameter, 1, 1},
    {earlier, 12, 2},
    {fuzz_load_cell, 4, 0},
    {fuzz_view_size, 1, 1},
    {fuzz_elementwise, 60, 50, true},
    {fuzz_broadcast, 10, 5, true},
    {fuzz_reshape, 8, 5, true},
    {fuzz_permute, 10, 3, true},
    {fuzz_cat, 5, 2, true},
    {fuzz_extract, 5, 2, true},
    {fuzz_insert, 3, 1, true},
    {fuzz_repack, 3, 0, true},
    {fuzz_reduce, 14, 1, true},
    {fuzz_scan, 7, 1, true},
    {fuzz_mma, 8, 0, true},
    {fuzz_branch, 5, 2, true},
    {fuzz_accumulation, 9, 1, true},
    {fuzz_round_trip, 3, 0, true},
    {fuzz_atomic_fetch, 4, 0, true},
    {promised, 3, 4, true},
};

static Known any_production(Generator *g, const Type *type, Need need) {
  // Formats without a sign or a zero do not hold the whole numbers that other ops would give.
  if (need.bound && (kind_of(type) == TYPE_F8E8M0FNU || kind_of(type) == TYPE_F8E5M3FNU))
    return (Known){0};
  int weights[COUNT_OF(productions)];
  for (size_t i = 0; i < COUNT_OF(productions); i++) {
    int weight = g->wants_indices ? productions[i].index_weight : productions[i].weight;
    weights[i] = productions[i].needs_fuel && !has_fuel(g) ? 0 : weight;
  }
  uint32_t picked = fuzz_choose(g->choices, COUNT_OF(productions), weights);
  g->fuel -= productions[picked].needs_fuel;
  return productions[picked].make(g, type, need);
}

Value *fuzz_produce(Generator *g, Production *production, const Type *type, Need need) {
  need.bound = tile_type_is_float(type->element) ? smaller(need.bound, fuzz_exact_limit(kind_of(type))) : 0;
  g->work += g->scope->repeats * tile_type_count(type);
  fuzz_choices_enter(g->choices);
  Known known = production(g, type, need);
  if (!known.value)
    known = g->wants_indices ? fuzz_constant(g, type, need) : fuzz_load(g, type, need);
  if (!fuzz_meets(known, need))
    known = (Known){fuzz_fit(g, known, need), need};
  fuzz_remember(g, known);
  fuzz_choices_leave(g->choices);
  return known.value;
}

Value *fuzz_value(Generator *g, const Type *type, Need need) {
  return fuzz_produce(g, any_production, type, need);
}

// Most indices and masks are arithmetic on iotas, since that is what the compiler reasons about.
static Value *mostly_from_indices(Generator *g, const Type *type) {
  bool wanted_indices = g->wants_indices;
  int fuel = g->fuel;
  if (!wanted_indices && chance(g, 70)) {
    g->wants_indices = true;
    g->fuel = FUEL_OF_INDEX;
  }
  Value *value = fuzz_value(g, type, ANY_NUMBERS);
  g->fuel = g->wants_indices == wanted_indices ? g->fuel : fuel;
  g->wants_indices = wanted_indices;
  return value;
}

Value *fuzz_index(Generator *g, const Type *type, int64_t limit) {
  return fuzz_below(g, mostly_from_indices(g, type), limit);
}

Value *fuzz_mask(Generator *g, const Type *shaped) {
  if (chance(g, 40))
    return mostly_from_indices(g, fuzz_with_kind(g, shaped, TYPE_I1));
  Value *integers = mostly_from_indices(g, fuzz_with_kind(g, shaped, TYPE_I32));
  Value *limit = tile_build_constant(here(g), integers->type, (uint64_t)pick(g, 12) + 1);
  Comparison comparison = (Comparison)((COMPARE_LESS + pick(g, 6)) % 6);
  return tile_build_compare(here(g), comparison, chance(g, 50), integers, limit);
}
