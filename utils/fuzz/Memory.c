// Loads and stores: of inputs, outputs, globals, allocas, and cells, whose accesses alias.
#include "IR/Dense.h"
#include "fuzz/Places.h"

#include <string.h>

enum { LARGEST_GLOBAL = 512, CELL_ALIGNMENT = 32, GLOBAL_ALIGNMENT = 16 };

static const Type *token_type(Generator *g) {
  return tile_type_simple(g->module, TYPE_TOKEN);
}

static Value *unordered(Generator *g) {
  return chance(g, 60) ? g->token : NULL;
}

static bool picks_view(Generator *g, const Place *place) {
  return fuzz_has_view(place) && (kind_of(place->tile) == TYPE_F4E2M1FN || !chance(g, place->gathered ? 60
                                                                                      : g->is_tidy    ? 15
                                                                                                      : 35));
}

static Op *finish_access(Generator *g, Op *op, const Place *place) {
  // A strong store must be known to fill its bytes.
  if (op->kind == OP_STORE_VIEW && kind_of(place->tile) == TYPE_F4E2M1FN && !place->is_aligned)
    tile_op_set_integer(op, ATTR_ORDER, ORDER_WEAK);
  else
    fuzz_pick_order(g, op);
  if (chance(g, 10))
    fuzz_add_hints(g, op);
  if (chance(g, 15) && !place->is_ragged && (op->kind == OP_LOAD_VIEW || op->kind == OP_STORE_VIEW))
    tile_op_set_integers(op, ATTR_IN_BOUNDS, (int64_t[]){1, 1, 1, 1}, (size_t)place->tile->rank);
  return op;
}

static Padding pick_padding(Generator *g, const Place *place, Need need) {
  TypeKind kind = kind_of(place->tile);
  if (kind == TYPE_F8E8M0FNU)
    return PADDING_NONE;
  int has_sign = kind > TYPE_I64 && kind != TYPE_F8E5M3FNU;
  int has_nan = kind > TYPE_F4E2M1FN && !need.bound;
  int has_infinity = has_nan && (kind == TYPE_F8E5M2 || kind >= TYPE_F16);
  Padding padding = (Padding)PICK_WEIGHTED(g, place->is_ragged ? 0 : 12, g->is_tidy ? 60 : 12, has_sign, 2 * has_nan,
                                           has_infinity, has_infinity);
  // The shrinker ignores weights, and a judge may read anything where there is no padding.
  return padding == PADDING_NONE && place->is_ragged ? PADDING_ZERO : padding;
}

static Value *narrow_mask(Generator *g, Value *mask, const Type *tile) {
  if (!oddity(g, 15) || !has_fuel(g) || g->wants_indices)
    return mask;
  g->fuel--;
  Value *other = fuzz_mask(g, tile);
  return mask ? tile_build_binary(here(g), OP_ANDI, mask, other) : other;
}

static Op *load_through(Generator *g, const Place *place, Pointers from, Need need, Value *token) {
  const Type *tile = place->tile;
  Value *mask = narrow_mask(g, from.mask, tile);
  Value *padding = NULL;
  if (mask && oddity(g, 15) && has_fuel(g)) {
    g->fuel--;
    padding = fuzz_value(g, tile, need);
  } else if (mask) {
    bool is_zero = !oddity(g, 40) && kind_of(tile) != TYPE_F8E8M0FNU;
    padding = is_zero ? tile_build_constant(here(g), tile, 0) : fuzz_constant(g, tile, need).value;
  }
  Op *op = tile_build(here(g), OP_LOAD_PTR, TYPES(tile, token_type(g)), VALUES(from.pointers, mask, padding, token));
  return finish_access(g, op, place);
}

static Op *load_from(Generator *g, const Place *place, Need need, Value *token) {
  if (!picks_view(g, place))
    return load_through(g, place, fuzz_pointers(g, place), need, token);
  Values operands = {0};
  fuzz_view(g, place, pick_padding(g, place, need), &operands);
  VECTOR_PUSH(g->arena, &operands, token);
  return finish_access(g, tile_build(here(g), OP_LOAD_VIEW, TYPES(place->tile, token_type(g)), operands), place);
}

// Returns the token. Unless the store must be `complete`, it may skip elements.
static Value *store_to(Generator *g, const Place *place, Value *value, Value *token, bool complete) {
  Values operands = {0};
  bool has_view = picks_view(g, place);
  if (has_view) {
    VECTOR_PUSH(g->arena, &operands, value);
    fuzz_view(g, place, PADDING_NONE, &operands);
  } else {
    Pointers to = fuzz_pointers(g, place);
    VECTOR_PUSH(g->arena, &operands, to.pointers);
    VECTOR_PUSH(g->arena, &operands, value);
    VECTOR_PUSH(g->arena, &operands, complete ? to.mask : narrow_mask(g, to.mask, place->tile));
  }
  VECTOR_PUSH(g->arena, &operands, token);
  Op *op = tile_build(here(g), has_view ? OP_STORE_VIEW : OP_STORE_PTR, TYPES(token_type(g)), operands);
  return tile_result(finish_access(g, op, place), 0);
}

static Op *give_global(Generator *g, Place *place, Need need) {
  const Type *element = place->tile->element;
  const char *name = tile_format(g->arena, "global%u", g->module->value_count);
  Op *global = tile_op_create(g->module, OP_GLOBAL, NO_LOCATION);
  tile_op_set_string(global, ATTR_NAME, name, strlen(name));
  tile_op_place(global, &g->module->body, g->entry);
  const Type *pointer = tile_type_tile(g->module, tile_type_pointer(g->module, element), 0, NULL);
  place->base = tile_build_value(here(g), OP_GET_GLOBAL, pointer, NO_VALUES);
  tile_op_set_string(place->base->op, ATTR_NAME, name, strlen(name));
  int64_t count = (int64_t)2 << log2_floor((uint64_t)fuzz_enter_slot(g, place));
  uint64_t state = (uint64_t)pick(g, 1 << 16);
  size_t distinct = count <= LARGEST_GLOBAL ? (size_t)count : 1;
  uint64_t *elements = NEW_ARRAY(g->module->arena, uint64_t, distinct);
  for (size_t i = 0; i < distinct; i++)
    elements[i] = fuzz_random_element(&state, element, need.bound);
  tile_op_set_attr(global, ATTR_VALUE, tile_dense_attr(fuzz_tile(g, element->kind, 1, &count), elements, distinct));
  tile_op_set_integer(global, ATTR_ALIGNMENT, place->is_aligned ? GLOBAL_ALIGNMENT : 0);
  return global;
}

// Through pointers that the loop carries and advances, as Triton's kernels do.
static Op *load_walking(Generator *g, const Type *type, Need need) {
  int64_t iterations = fuzz_loop_iterations(g->scope->loop);
  Scope before;
  Scope *inner = fuzz_step_out_of_loop(g, &before);
  Place place = fuzz_plan_place(g, type, PLACE_SHARED);
  int64_t step = place.is_aligned ? 16 << pick(g, 3) : 1 + pick(g, 40);
  place.extent += iterations * step;
  fuzz_give_buffer(g, &place, need, 0);
  Pointers from = fuzz_pointers(g, &place);
  g->scope = inner;
  from.pointers = fuzz_carry_pointers(g, from.pointers, step);
  return load_through(g, &place, from, need, unordered(g));
}

Known fuzz_load(Generator *g, const Type *type, Need need) {
  need.signed_zeros = true;
  if (kind_of(type) == TYPE_I4)
    return fuzz_convert(g, fuzz_load(g, fuzz_with_kind(g, type, TYPE_I8), need), TYPE_I4);
  if (oddity(g, 8) && g->scope->loop && kind_of(type) != TYPE_F4E2M1FN)
    return (Known){tile_result(load_walking(g, type, need), 0), need};
  Place place = fuzz_plan_place(g, type, PLACE_SHARED);
  if (!chance(g, 5) || place.extent * place.slot.count >= LARGEST_GLOBAL)
    fuzz_give_buffer(g, &place, need, 0);
  else if (!chance(g, 50))
    give_global(g, &place, need);
  else
    tile_op_set_integer(give_global(g, &place, need), ATTR_CONSTANT, true);
  return (Known){tile_result(load_from(g, &place, need, unordered(g)), 0), need};
}

void fuzz_store(Generator *g, Known known, int64_t ulps) {
  fuzz_choices_enter(g->choices);
  if (kind_of(known.value->type) == TYPE_I4)
    known.value = tile_build_resize(here(g), known.value, TYPE_I8, chance(g, 50));
  Place place = fuzz_plan_place(g, known.value->type, PLACE_OWNED);
  fuzz_give_buffer(g, &place, (Need){0, known.need.signed_zeros}, ulps);
  store_to(g, &place, known.value, unordered(g), false);
  fuzz_choices_leave(g->choices);
}

Known fuzz_view_size(Generator *g, const Type *type, Need need) {
  (void)need;
  Place place = fuzz_plan_place(g, fuzz_pick_shape(g, TYPE_I8, 1 + pick(g, 4)), PLACE_DISTINCT);
  if (!fuzz_has_view(&place))
    return (Known){0};
  fuzz_give_buffer(g, &place, ANY_NUMBERS, 0);
  Values operands = {0};
  fuzz_view(g, &place, PADDING_NONE, &operands);
  bool of_tensor = chance(g, 50);
  Value *view = of_tensor ? tile_operand(operands.items[0]->op, 0) : operands.items[0];
  Op *op = tile_build(here(g), of_tensor ? OP_GET_TENSOR_SHAPE : OP_GET_INDEX_SPACE_SHAPE, NO_TYPES, VALUES(view));
  const Type *size = tile_type_scalar(g->module, chance(g, 30) ? TYPE_I64 : TYPE_I32);
  for (int dim = 0; dim < view->type->rank; dim++)
    tile_op_add_result(op, size);
  Value *value = tile_build_broadcast(here(g), tile_result(op, (size_t)pick(g, view->type->rank)), type);
  return fuzz_convert(g, (Known){value}, kind_of(type));
}

// A token that orders what `token` does.
static Value *pass_on(Generator *g, Value *token) {
  switch (PICK_WEIGHTED(g, 14, 2, 1, 1, 1)) {
  case 1:
    return tile_build_value(here(g), OP_JOIN_TOKENS, token->type, VALUES(g->token, token));
  case 2:
    return tile_build_value(here(g), OP_MEMORY_FENCE_ALIAS, token->type, VALUES(token));
  case 3:
    return tile_build_value(here(g), OP_GDC_WAIT, token->type, VALUES(token));
  case 4:
    return tile_build_value(here(g), OP_GDC_LAUNCH_DEPENDENTS, token->type, VALUES(token));
  default:
    return token;
  }
}

static void give_alloca(Generator *g, Place *place) {
  const Type *element = place->tile->element;
  const Type *pointer = tile_type_tile(g->module, tile_type_pointer(g->module, element), 0, NULL);
  place->base = tile_build_value(here(g), OP_ALLOCA, pointer, NO_VALUES);
  tile_op_set_integer(place->base->op, ATTR_COUNT, place->extent);
  tile_op_set_integer(place->base->op, ATTR_ALIGNMENT, (int64_t)tile_type_bytes(element) << pick(g, 6));
  if (chance(g, 25))
    tile_op_set_integer(place->base->op, ATTR_GLOBAL, true);
}

// Stores a tile in one shape and loads it in another.
Known fuzz_round_trip(Generator *g, const Type *type, Need need) {
  if (kind_of(type) == TYPE_I4)
    return (Known){0};
  Value *value = fuzz_value(g, fuzz_pick_shape(g, kind_of(type), index_bits(type)), need);
  Place written = fuzz_plan_place(g, value->type, PLACE_DENSE);
  Place read = fuzz_plan_place(g, type, PLACE_DENSE);
  int memory = PICK_WEIGHTED(g, g->scope->repeats == 1, 3, g->scope->repeats == 1);
  if (memory == 0)
    fuzz_give_buffer(g, &written, need, 0);
  else if (memory == 1)
    give_alloca(g, &written);
  else
    give_global(g, &written, need);
  read.base = written.base;
  Value *token = pass_on(g, store_to(g, &written, value, unordered(g), true));
  return (Known){tile_result(load_from(g, &read, need, token), 0), need};
}

static Value *combine_with_any(Generator *g, Known old) {
  const Type *type = old.value->type;
  return fuzz_binary(g, tile_type_is_float(type->element) ? OP_MAXF : OP_ADDI, old.value,
                     fuzz_value(g, type, old.need));
}

void fuzz_update_in_place(Generator *g) {
  const Type *type = fuzz_pick_type(g);
  if (kind_of(type) == TYPE_I4)
    return;
  Need need = fuzz_pick_need(g, kind_of(type));
  Place place = fuzz_plan_place(g, type, PLACE_OWNED);
  fuzz_give_buffer(g, &place, need, 0);
  Op *load = load_from(g, &place, need, unordered(g));
  Known old = {tile_result(load, 0), need};
  fuzz_remember(g, old);
  // As in cutile-rs, only the data may order the store.
  bool has_token = !has_arithmetic(kind_of(type)) || !chance(g, 40);
  if (has_token && chance(g, 50))
    old.value = fuzz_shuffle(g, old.value);
  Value *value = has_token ? fuzz_update(g, (Accumulator){old, need.bound}, false) : combine_with_any(g, old);
  Value *token = store_to(g, &place, value, has_token ? pass_on(g, tile_result(load, 1)) : unordered(g), false);
  if (chance(g, 30))
    fuzz_store(g, old, 0);
  if (chance(g, 30))
    fuzz_store(g, (Known){tile_result(load_from(g, &place, need, token), 0), need}, 0);
}

// Cells

void fuzz_add_cell(Generator *g) {
  TypeKind kind = chance(g, 50) ? g->factor : fuzz_pick_kind(g);
  Cell *cell = &g->cells[g->cell_count];
  cell->element = tile_type_simple(g->module, has_arithmetic(kind) || kind == g->factor ? kind : TYPE_I32);
  cell->need = (Need){tile_type_is_float(cell->element) && !chance(g, 30) ? 4 : 0};
  cell->buffer = g->test->arguments.count;
  Value *base = fuzz_parameter(g, tile_type_pointer(g->module, cell->element),
                               (CaseArgument){true, .count = 1, .bound = cell->need.bound});
  base = fuzz_assume(&g->prologue, base, (Attr){ATTR_KIND_DIV_BY, GLOBAL_ALIGNMENT});
  cell->pitch = g->test->arguments.count;
  Value *pitch = fuzz_number(g, TYPE_I32, 0, true);
  Value *block = tile_build_integer(here(g), TYPE_I32, 0);
  for (int axis = 0; axis < 3; axis++)
    if (g->blocks[axis].count > 1)
      block = tile_build_binary(here(g), OP_ADDI,
                                tile_build_binary_constant(here(g), OP_MULI, block, g->blocks[axis].count),
                                g->blocks[axis].value);
  cell->base = fuzz_offset(g, base, tile_build_binary(here(g), OP_MULI, block, pitch));
  g->scope->tokens[g->cell_count++] = (CellTokens){g->token, g->token};
}

static Place place_in_cell(Generator *g, const Cell *cell, const Type *shaped, PlaceUse use) {
  Place place = fuzz_plan_place(g, tile_type_with_element(g->module, shaped, cell->element), use);
  place.base = cell->base;
  int64_t extent = fuzz_enter_slot(g, &place);
  CaseArgument *arguments = g->test->arguments.items;
  int64_t pitch = arguments[cell->pitch].bits = larger(arguments[cell->pitch].bits, round_up(extent, CELL_ALIGNMENT));
  arguments[cell->buffer].count = pitch * g->blocks[0].count * g->blocks[1].count * g->blocks[2].count;
  return place;
}

// Making an access may make others to the same cell, so it takes its token last.
static void order_access(Generator *g, Value *token, CellTokens *tokens) {
  Op *op = token->op;
  bool writes = tile_op_has_trait(op, TRAIT_WRITES);
  tile_op_set_operand(op, op->operands.count - 1, writes ? tokens->used : tokens->written);
  if (writes)
    tokens->written = tokens->used = pass_on(g, token);
  else
    tokens->used = tile_build_value(here(g), OP_JOIN_TOKENS, token->type, VALUES(tokens->used, token));
}

Known fuzz_load_cell(Generator *g, const Type *type, Need need) {
  (void)need;
  if (!g->scope->tokens[0].used)
    return (Known){0};
  int index = pick(g, g->cell_count);
  const Cell *cell = &g->cells[index];
  Place place = place_in_cell(g, cell, type, chance(g, 50) ? PLACE_SHARED : PLACE_DENSE);
  Op *load = load_from(g, &place, cell->need, NULL);
  order_access(g, tile_result(load, 1), &g->scope->tokens[index]);
  return fuzz_convert(g, (Known){tile_result(load, 0), cell->need}, kind_of(type));
}

void fuzz_store_cell(Generator *g) {
  int index = pick(g, g->cell_count);
  const Cell *cell = &g->cells[index];
  const Type *type = tile_type_with_element(g->module, fuzz_pick_type(g), cell->element);
  Value *value = fuzz_value(g, type, cell->need);
  Place place = place_in_cell(g, cell, type, chance(g, 50) ? PLACE_DISTINCT : PLACE_DENSE);
  order_access(g, store_to(g, &place, value, NULL, false), &g->scope->tokens[index]);
}
