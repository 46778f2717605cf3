// Atomics. Those that meet at an address commute, and their results go unused.
#include "fuzz/Places.h"

static AtomicMode pick_mode(Generator *g, TypeKind kind, bool may_exchange) {
  int integer = kind <= TYPE_I64;
  int exchanges = may_exchange && kind != TYPE_F16 && kind != TYPE_BF16;
  return (AtomicMode)PICK_WEIGHTED(g, integer, integer, integer, 4 * integer, 2 * !integer, integer, integer, integer,
                                   integer, exchanges);
}

static Op *build_atomic(Generator *g, OpKind kind, const Type *tile, Values operands) {
  const Type *token = tile_type_simple(g->module, TYPE_TOKEN);
  Op *op = tile_build(here(g), kind, kind == OP_ATOMIC_RED_VIEW ? TYPES(token) : TYPES(tile, token), operands);
  fuzz_pick_order(g, op);
  return op;
}

static Op *reduce_into_memory(Generator *g, Known known, PlaceUse use) {
  const Type *type = known.value->type;
  Place place = fuzz_plan_place(g, type, use);
  fuzz_give_buffer(g, &place, known.need, 0);
  Op *op = NULL;
  if (chance(g, 50) && fuzz_has_view(&place) && !place.gathered) {
    Values operands = {0};
    fuzz_view(g, &place, PADDING_NONE, &operands);
    VECTOR_PUSH(g->arena, &operands, known.value);
    VECTOR_PUSH(g->arena, &operands, g->token);
    op = build_atomic(g, OP_ATOMIC_RED_VIEW, type, operands);
  } else {
    Pointers to = fuzz_pointers(g, &place);
    op = build_atomic(g, OP_ATOMIC_RMW, type, VALUES(to.pointers, known.value, to.mask, NULL));
  }
  tile_op_set_integer(op, ATTR_SCOPE, larger(tile_op_integer(op, ATTR_SCOPE), SCOPE_DEVICE));
  return op;
}

// Blocks and iterations may meet at an address, but each adds to it only once.
void fuzz_add_atomically(Generator *g, Known known) {
  Need need = {smaller(known.need.bound, fuzz_exact_limit(kind_of(known.value->type)) / (1 + g->scope->repeats))};
  Known term = {fuzz_fit(g, known, need), need};
  tile_op_set_integer(reduce_into_memory(g, term, PLACE_DISTINCT), ATTR_MODE, ATOMIC_ADDF);
}

void fuzz_atomic_reduction(Generator *g) {
  static const TypeKind kinds[] = {TYPE_I32, TYPE_F32, TYPE_I64, TYPE_F64, TYPE_F16, TYPE_BF16};
  TypeKind kind = kinds[PICK_WEIGHTED(g, 4, 3, 2, 1, 2, 2)];
  const Type *type = fuzz_with_kind(g, fuzz_pick_type(g), kind);
  int64_t terms = 1 + g->scope->repeats * tile_type_count(type);
  bool collides = kind <= TYPE_I64 || terms <= fuzz_exact_limit(kind);
  Need need = {kind <= TYPE_I64 ? 0 : fuzz_exact_limit(kind) / (collides ? terms : 2)};
  Value *value = fuzz_value(g, type, need);
  Op *op = reduce_into_memory(g, (Known){value, need}, collides ? PLACE_SHARED : PLACE_OWNED);
  tile_op_set_integer(op, ATTR_MODE, pick_mode(g, kind, false));
}

// One or two atomics in a row, on elements that nothing else touches.
Known fuzz_atomic_fetch(Generator *g, const Type *type, Need need) {
  enum { FEW_NUMBERS = 2, MOST_ATOMICS = 2 };
  TypeKind kind = kind_of(type);
  if (!has_arithmetic(kind) || kind < TYPE_I32)
    return (Known){0};
  bool compares = chance(g, 35) && kind != TYPE_F16 && kind != TYPE_BF16;
  need = (Need){compares || kind > TYPE_I64 ? FEW_NUMBERS : 0, true};
  Place place = fuzz_plan_place(g, type, PLACE_OWNED);
  fuzz_give_buffer(g, &place, need, 0);
  Op *op = NULL;
  Pointers to = {0};
  for (int i = 0; i < MOST_ATOMICS && (!op || chance(g, 50)); i++) {
    Value *token = op ? tile_result(op, 1) : NULL;
    Value *value = fuzz_value(g, type, need);
    to = fuzz_pointers(g, &place);
    if (compares) {
      Value *expected = kind > TYPE_I64 ? fuzz_value(g, type, need) : fuzz_index(g, type, FEW_NUMBERS);
      op = build_atomic(g, OP_ATOMIC_CAS, type, VALUES(to.pointers, expected, value, to.mask, token));
    } else {
      op = build_atomic(g, OP_ATOMIC_RMW, type, VALUES(to.pointers, value, to.mask, token));
      tile_op_set_integer(op, ATTR_MODE, pick_mode(g, kind, true));
    }
  }
  Value *old = tile_result(op, 0);
  old = to.mask ? fuzz_select(g, to.mask, old, tile_build_constant(here(g), type, 0)) : old;
  return (Known){old, {MOST_ATOMICS * need.bound, true}};
}
