// Branches, loops and the values that they carry.
#include "fuzz/Generator.h"

enum { MOST_CARRIED = 3, MOST_NESTED_LOOPS = 3, MOST_REPEATS = 96, LONG_ITERATIONS = 11, SMALL_START = 16 };
enum { MOST_OUTER_ITERATIONS = 4 };

struct Loop {
  Op *op;
  Scope *outer;
  Loop *parent;
  int64_t iterations; // at most
  bool wants_mma, carries_tokens;
  Accumulator carried[MOST_CARRIED]; // as the body gets them, with the growth of one iteration
  size_t carried_count;
  Step *step; // or NULL, to update each accumulator alone
  const void *step_data;
  Value *iteration; // of a `loop`, which counts for itself
  bool is_while;    // it is in cuTile Python's form, and its last result is the count
  Values next_pointers;
  VECTOR(Op *) continues;
};

static Scope open_scope(Generator *g, Block *block) {
  return (Scope){g->scope, tile_builder_at_end(block), g->scope->repeats, g->scope->loop};
}

static bool has_tokens(const Generator *g) {
  return g->scope->tokens[0].used != NULL;
}

static void push_tokens(Generator *g, Values *values) {
  for (int i = 0; i < g->cell_count; i++)
    VECTOR_PUSH(g->arena, values, g->scope->tokens[i].used);
}

static void take_tokens(Generator *g, Scope *scope, Value **tokens) {
  for (int i = 0; i < g->cell_count; i++)
    scope->tokens[i] = (CellTokens){tokens[i], tokens[i]};
}

static Value *condition(Generator *g) {
  Counter counters[MOST_COUNTERS];
  int count = fuzz_counters(g, counters);
  switch (PICK_WEIGHTED(g, 2, count ? 5 : 0, 3)) {
  case 0:
    return fuzz_parameter(g, tile_type_simple(g->module, TYPE_I1), (CaseArgument){.bits = !chance(g, 35)});
  case 1: {
    Counter counter = counters[pick(g, count)];
    Value *limit = tile_build_integer(here(g), TYPE_I32, pick(g, counter.count));
    return tile_build_compare(here(g), (Comparison)pick(g, 6), true, counter.value, limit);
  }
  default:
    return fuzz_mask(g, tile_type_scalar(g->module, TYPE_I1));
  }
}

// Branches

Value *fuzz_if(Generator *g, Arm *arm, const void *data) {
  Op *op = tile_build_if(here(g), condition(g), NO_TYPES);
  Scope *outer = g->scope;
  bool carries_tokens = chance(g, 70) && has_tokens(g);
  Values yielded = {0};
  for (size_t i = 0; i < 2; i++) {
    Scope scope = open_scope(g, tile_region(op, i));
    for (int cell = 0; carries_tokens && cell < g->cell_count; cell++)
      scope.tokens[cell] = outer->tokens[cell];
    g->scope = &scope;
    Value *value = arm(g, data, i);
    yielded.count = 0;
    if (carries_tokens)
      push_tokens(g, &yielded);
    if (value)
      VECTOR_PUSH(g->arena, &yielded, value);
    tile_build(here(g), OP_YIELD, NO_TYPES, yielded);
    g->scope = outer;
  }
  for (size_t i = 0; i < yielded.count; i++)
    tile_op_add_result(op, yielded.items[i]->type);
  if (carries_tokens)
    take_tokens(g, outer, op->results.items);
  return yielded.count ? tile_result(op, yielded.count - 1) : NULL;
}

typedef struct {
  const Type *type;
  Need need;
} Request;

static Value *value_arm(Generator *g, const void *data, bool is_else) {
  const Request *request = data;
  fuzz_statements(g, !is_else && chance(g, 20));
  return fuzz_value(g, request->type, request->need);
}

Known fuzz_branch(Generator *g, const Type *type, Need need) {
  return (Known){fuzz_if(g, value_arm, &(Request){type, need}), need};
}

static Value *statement_arm(Generator *g, const void *data, bool is_else) {
  (void)data;
  fuzz_statements(g, is_else ? chance(g, 40) : 2);
  return NULL;
}

// Ends the branch that it opens with `leave`, which builds a terminator.
static void leave_early(Generator *g, void (*leave)(Generator *g)) {
  Op *op = tile_build_if(here(g), condition(g), NO_TYPES);
  size_t leaving = chance(g, 25);
  Builder staying = tile_builder_at_end(tile_region(op, !leaving));
  tile_build(&staying, OP_YIELD, NO_TYPES, NO_VALUES);
  Scope *outer = g->scope;
  Scope scope = open_scope(g, tile_region(op, leaving));
  for (int cell = 0; cell < g->cell_count; cell++)
    scope.tokens[cell] = outer->tokens[cell];
  g->scope = &scope;
  fuzz_statements(g, chance(g, 20));
  leave(g);
  g->scope = outer;
}

static bool can_return(const Generator *g) {
  for (const Loop *loop = g->scope->loop; loop; loop = loop->parent)
    if (loop->op->kind == OP_FOR)
      return false;
  return true;
}

static void build_return(Generator *g) {
  tile_build(here(g), OP_RETURN, NO_TYPES, NO_VALUES);
}

void fuzz_return_early(Generator *g) {
  leave_early(g, build_return);
}

void fuzz_conditional_statements(Generator *g) {
  if (chance(g, 25) && can_return(g))
    fuzz_return_early(g);
  else
    fuzz_if(g, statement_arm, NULL);
}

// Accumulators

Accumulator fuzz_start_accumulator(Generator *g, const Type *type, Need need) {
  int64_t start = need.bound ? larger(1, smaller(need.bound / 2, SMALL_START)) : 0;
  Need first = {start, need.signed_zeros};
  Value *value = chance(g, 50) ? fuzz_value(g, type, first) : fuzz_produce(g, fuzz_constant, type, first);
  return (Accumulator){{value, need}, start, need.bound - start};
}

static Value *add(Generator *g, Accumulator accumulator) {
  Known known = accumulator.known;
  const Type *type = known.value->type;
  if (tile_type_is_integer(type->element))
    return fuzz_binary(g, OP_ADDI, known.value, fuzz_value(g, type, ANY_NUMBERS));
  bool is_full = known.need.bound && !accumulator.growth;
  Value *other = fuzz_value(g, type, (Need){is_full ? accumulator.start : accumulator.growth, known.need.signed_zeros});
  return fuzz_binary(g, is_full ? OP_MAXF : OP_ADDF, known.value, other);
}

Value *fuzz_rescale(Generator *g, Known known) {
  Type rows = *known.value->type;
  for (int dim = 0; dim < rows.rank; dim++)
    rows.shape[dim] = dim + 1 < rows.rank ? rows.shape[dim] : 1;
  Value *factors = fuzz_value(g, tile_type_intern(g->module, &rows), (Need){1, known.need.signed_zeros});
  return fuzz_binary(g, tile_type_is_float(rows.element) ? OP_MULF : OP_MULI, known.value,
                     tile_build_broadcast(here(g), factors, known.value->type));
}

typedef struct {
  Accumulator accumulator;
  bool wants_mma;
} Update;

static Value *update_arm(Generator *g, const void *data, bool is_else) {
  const Update *update = data;
  return is_else && !chance(g, 40) ? update->accumulator.known.value
                                   : fuzz_update(g, update->accumulator, update->wants_mma);
}

static Value *update_once(Generator *g, Accumulator accumulator, bool wants_mma) {
  enum { PLAINLY, REPLACE, SHUFFLE, RESCALE, TWICE, BRANCH, LOOP };
  Known known = accumulator.known;
  const Type *type = known.value->type;
  bool computes = has_arithmetic(kind_of(type));
  int deep = has_fuel(g);
  int how = PICK_WEIGHTED(g, computes * (wants_mma ? 24 : 10), wants_mma ? 0 : 4, deep,
                          deep * computes * (wants_mma ? 5 + 20 * g->chains : 1), deep * 2, deep * 2, deep * 2);
  g->fuel -= how > REPLACE;
  switch (how) {
  case PLAINLY:
    return wants_mma ? fuzz_add_mma(g, accumulator) : add(g, accumulator);
  case REPLACE:
    return fuzz_value(g, type, (Need){accumulator.start, known.need.signed_zeros});
  case BRANCH:
    return fuzz_if(g, update_arm, &(Update){accumulator, wants_mma});
  case LOOP:
    return fuzz_loop(g, &accumulator, wants_mma);
  case TWICE:
    accumulator.growth /= 2;
    accumulator.known.value = fuzz_update(g, accumulator, wants_mma && !chance(g, 40));
    return fuzz_update(g, accumulator, wants_mma);
  default:
    accumulator.known.value = how == SHUFFLE ? fuzz_shuffle(g, known.value) : fuzz_rescale(g, known);
    return fuzz_update(g, accumulator, wants_mma);
  }
}

Value *fuzz_update(Generator *g, Accumulator accumulator, bool wants_mma) {
  fuzz_choices_enter(g->choices);
  Value *value = update_once(g, accumulator, wants_mma);
  fuzz_choices_leave(g->choices);
  return value;
}

Known fuzz_accumulation(Generator *g, const Type *type, Need need) {
  Accumulator accumulator = fuzz_start_accumulator(g, type, need);
  return (Known){fuzz_loop(g, &accumulator, false), need};
}

// Loops

static Values carried_values(Generator *g, bool updates) {
  Loop *loop = g->scope->loop;
  Value *stepped[MOST_CARRIED] = {0};
  if (updates && loop->step) {
    fuzz_choices_enter(g->choices);
    loop->step(g, loop->step_data, loop->carried, stepped);
    fuzz_choices_leave(g->choices);
  }
  Values values = {0};
  for (size_t i = 0; i < loop->carried_count; i++) {
    Known known = loop->carried[i].known;
    if (stepped[i])
      known.value = stepped[i];
    else if (updates)
      known.value = fuzz_update(g, loop->carried[i], loop->wants_mma && fuzz_can_multiply_into(known.value->type));
    VECTOR_PUSH(g->arena, &values, known.value);
  }
  if (updates)
    fuzz_statements(g, oddity(g, 12));
  if (loop->carries_tokens)
    push_tokens(g, &values);
  return values;
}

static void continue_with(Generator *g, Values values) {
  Loop *loop = g->scope->loop;
  if (loop->iteration) {
    Value *next = tile_build_binary_constant(here(g), OP_ADDI, loop->iteration, 1);
    VECTOR_PUSH(g->arena, &values, next);
  }
  VECTOR_PUSH(g->arena, &loop->continues, tile_build(here(g), OP_CONTINUE, NO_TYPES, values));
}

static void build_break(Builder *builder, const Loop *loop, Values values) {
  Op *op = tile_build(builder, OP_BREAK, NO_TYPES, values);
  if (loop->is_while)
    tile_op_add_operand(op, loop->iteration);
}

static void build_exit(Generator *g) {
  int how = PICK_WEIGHTED(g, 3, g->scope->loop->iteration ? 3 : 0, can_return(g));
  if (how == 2) {
    build_return(g);
    return;
  }
  Values values = carried_values(g, chance(g, 35));
  if (how == 1)
    build_break(here(g), g->scope->loop, values);
  else
    continue_with(g, values);
}

// The number of iterations, as an i32 of at most `most`.
static Value *pick_iterations(Generator *g, int64_t most) {
  Counter counters[MOST_COUNTERS];
  int count = fuzz_counters(g, counters);
  switch (PICK_WEIGHTED(g, 4, 6, count ? 5 : 0, 1)) {
  case 0:
    return tile_build_integer(here(g), TYPE_I32, most);
  case 1:
    return fuzz_number(g, TYPE_I32, most, chance(g, 50));
  case 2: {
    Value *next = tile_build_binary_constant(here(g), OP_ADDI, counters[pick(g, count)].value, 1);
    return chance(g, 60) ? tile_build_binary_constant(here(g), OP_MINI, next, most) : fuzz_below(g, next, most + 1);
  }
  default:
    return fuzz_index(g, tile_type_scalar(g->module, TYPE_I32), most + 1);
  }
}

// Returns the iteration, from 0.
static Value *open_for(Generator *g, Loop *loop, Value *iterations, Values initial, Scope *body) {
  static const TypeKind kinds[] = {TYPE_I32, TYPE_I64, TYPE_I16, TYPE_I8};
  TypeKind kind = kinds[PICK_WEIGHTED(g, 16, 2, 1, 1)];
  int64_t first = chance(g, 25) ? pick(g, 9) - 4 : 0;
  int64_t step = chance(g, 25) ? 2 + pick(g, 3) : 1;
  Value *upper = tile_build_resize(here(g), iterations, kind, true);
  if (step > 1)
    upper = tile_build_binary_constant(here(g), OP_MULI, upper, step);
  int64_t shift = first - pick(g, step);
  if (shift)
    upper = tile_build_binary_constant(here(g), OP_ADDI, upper, shift);
  Value *lower = tile_build_integer(here(g), kind, first);
  Value *stride = chance(g, 10) ? fuzz_number(g, kind, step, false) : tile_build_integer(here(g), kind, step);
  loop->op = tile_build_for(here(g), lower, upper, stride, initial);
  if (chance(g, 15) && shift >= 0)
    tile_op_set_integer(loop->op, ATTR_UNSIGNED, true);
  *body = open_scope(g, tile_region(loop->op, 0));
  Value *iteration = tile_build_resize(&body->builder, tile_argument(body->builder.block, 0), TYPE_I32, true);
  iteration = first ? tile_build_binary_constant(&body->builder, OP_SUBI, iteration, first) : iteration;
  return step > 1 ? tile_build_binary_constant(&body->builder, OP_DIVI, iteration, step) : iteration;
}

static Value *open_loop(Generator *g, Loop *loop, Value *iterations, Values initial, Scope *body) {
  Value *zero = tile_build_integer(here(g), TYPE_I32, 0);
  loop->op = tile_build(here(g), OP_LOOP, NO_TYPES, initial);
  Block *block = tile_op_add_region(loop->op);
  for (size_t i = 0; i < initial.count; i++) {
    tile_op_add_result(loop->op, initial.items[i]->type);
    tile_block_add_argument(g->module, block, initial.items[i]->type);
  }
  tile_op_add_operand(loop->op, zero);
  loop->iteration = tile_block_add_argument(g->module, block, zero->type);
  loop->is_while = chance(g, 70);
  if (loop->is_while)
    tile_op_add_result(loop->op, zero->type);
  *body = open_scope(g, block);
  Comparison comparison = loop->is_while ? COMPARE_LESS : COMPARE_GREATER_EQUAL;
  Value *holds = tile_build_compare(&body->builder, comparison, true, loop->iteration, iterations);
  Op *test = tile_build_if(&body->builder, holds, NO_TYPES);
  Builder leaving = tile_builder_at_end(tile_region(test, loop->is_while));
  Builder staying = tile_builder_at_end(tile_region(test, !loop->is_while));
  build_break(&leaving, loop, (Values){block->arguments.items, initial.count});
  tile_build(&staying, OP_YIELD, NO_TYPES, NO_VALUES);
  return loop->iteration;
}

static int64_t pick_most_iterations(Generator *g, const Accumulator *accumulator) {
  static const int counts[] = {1, 2, 3, 4, 5, 0, LONG_ITERATIONS, LONG_ITERATIONS + 2};
  int long_weight = g->is_kernel ? 3 : 1;
  int64_t iterations = counts[PICK_WEIGHTED(g, 3, 6, 6, 4, 4, 1, long_weight, long_weight)];
  int64_t elements = accumulator ? tile_type_count(accumulator->known.value->type) : (int64_t)1 << g->tile_bits;
  int64_t affordable = larger(2, g->most_work / 2 / elements) / g->scope->repeats;
  int depth = 0;
  for (const Loop *loop = g->scope->loop; loop; loop = loop->parent)
    depth++;
  return smaller(iterations,
                 depth < MOST_NESTED_LOOPS ? larger(1, smaller(affordable, MOST_REPEATS / g->scope->repeats)) : 1);
}

static void pick_carried(Generator *g, Loop *loop, const Accumulator *accumulator) {
  if (!accumulator)
    return;
  loop->carried[loop->carried_count++] = *accumulator;
  for (int extra = PICK_WEIGHTED(g, 12, 4 * has_fuel(g), has_fuel(g)); extra > 0; extra--) {
    const Type *type = accumulator->known.value->type;
    Need need = accumulator->known.need;
    if (chance(g, 40)) {
      type = fuzz_pick_type(g);
      need = fuzz_pick_need(g, kind_of(type));
    }
    g->fuel--;
    loop->carried[loop->carried_count++] = fuzz_start_accumulator(g, type, need);
  }
}

static void fill_body(Generator *g, Loop *loop, Value **arguments) {
  for (size_t i = 0; i < loop->carried_count; i++) {
    loop->carried[i].known.value = arguments[i];
    loop->carried[i].growth /= larger(1, loop->iterations);
    fuzz_remember(g, loop->carried[i].known);
  }
  if (loop->carries_tokens)
    take_tokens(g, g->scope, arguments + loop->carried_count);
  fuzz_statements(g, loop->carried_count || loop->step ? (loop->carries_tokens ? chance(g, 50) : oddity(g, 15)) : 2);
  if (oddity(g, 15) && has_fuel(g)) {
    g->fuel--;
    leave_early(g, build_exit);
  }
  Values values = carried_values(g, true);
  if (oddity(g, 6))
    leave_early(g, build_exit);
  if (loop->carries_tokens) {
    values.count = loop->carried_count;
    push_tokens(g, &values);
  }
  continue_with(g, values);
  for (size_t i = 0; i < loop->continues.count; i++)
    for (size_t j = 0; j < loop->next_pointers.count; j++)
      tile_op_add_operand(loop->continues.items[i], loop->next_pointers.items[j]);
}

void fuzz_pick_group(Generator *g, Value *counter) {
  int how = PICK_WEIGHTED(g, 2, 2, 3);
  if (how == 1) // it stays the same for two iterations
    counter = tile_build_binary_constant(here(g), OP_SHRI, counter, 1);
  if (how == 2)
    counter = fuzz_produce(g, fuzz_load, counter->type, ANY_NUMBERS);
  g->scope->group = tile_build_binary_constant(here(g), OP_ANDI, counter, GROUP_COUNT - 1);
}

static void build_loop(Generator *g, Loop *loop) {
  loop->outer = g->scope;
  loop->parent = g->scope->loop;
  Value *iterations = pick_iterations(g, loop->iterations);
  loop->carries_tokens = chance(g, 75) && has_tokens(g);
  Values initial = {0};
  for (size_t i = 0; i < loop->carried_count; i++)
    VECTOR_PUSH(g->arena, &initial, loop->carried[i].known.value);
  if (loop->carries_tokens)
    push_tokens(g, &initial);

  Scope body;
  bool counts_itself = loop->step ? chance(g, 22) : oddity(g, 20);
  Value *iteration = (counts_itself ? open_loop : open_for)(g, loop, iterations, initial, &body);
  body.loop = loop;
  body.counter = (Counter){iteration, larger(1, loop->iterations)};
  body.repeats *= body.counter.count;
  g->scope = &body;
  if (g->has_groups && chance(g, loop->carried_count ? 55 : 100))
    fuzz_pick_group(g, iteration);
  fill_body(g, loop, body.builder.block->arguments.items + (loop->op->kind == OP_FOR));
  g->scope = loop->outer;

  if (loop->carries_tokens)
    take_tokens(g, g->scope, loop->op->results.items + loop->carried_count);
}

Value *fuzz_loop(Generator *g, const Accumulator *accumulator, bool wants_mma) {
  Loop loop = {.iterations = pick_most_iterations(g, accumulator), .wants_mma = wants_mma};
  pick_carried(g, &loop, accumulator);
  build_loop(g, &loop);
  for (size_t i = 1; i < loop.carried_count; i++)
    if (chance(g, 80))
      fuzz_store(g, (Known){tile_result(loop.op, i), loop.carried[i].known.need}, 0);
  return accumulator ? tile_result(loop.op, 0) : NULL;
}

Value **fuzz_loop_of(Generator *g, Step *step, const void *data, const Accumulator *accumulators, size_t count) {
  Loop loop = {.iterations = pick_most_iterations(g, accumulators), .step = step, .step_data = data};
  if (!count) // leave most of the work to the loops within
    loop.iterations = smaller(loop.iterations, MOST_OUTER_ITERATIONS);
  for (; loop.carried_count < count; loop.carried_count++)
    loop.carried[loop.carried_count] = accumulators[loop.carried_count];
  build_loop(g, &loop);
  return loop.op->results.items;
}

Scope *fuzz_step_out_of_loop(Generator *g, Scope *scope) {
  Scope *inner = g->scope;
  const Loop *loop = inner->loop;
  *scope = (Scope){loop->outer, tile_builder_before(loop->op), loop->outer->repeats, loop->parent};
  g->scope = scope;
  return inner;
}

int64_t fuzz_loop_iterations(const Loop *loop) {
  return loop->iterations;
}

Value *fuzz_carry_pointers(Generator *g, Value *first, int64_t step) {
  Loop *loop = g->scope->loop;
  Block *body = tile_region(loop->op, 0);
  tile_op_add_operand(loop->op, first);
  if (loop->op->kind == OP_FOR)
    tile_op_add_result(loop->op, first->type);
  Value *pointers = tile_block_add_argument(g->module, body, first->type);
  Builder top = {g->module, body, body->first};
  Value *steps = tile_build_constant(&top, fuzz_with_kind(g, first->type, TYPE_I32), (uint64_t)step);
  VECTOR_PUSH(g->arena, &loop->next_pointers, tile_build_value(&top, OP_OFFSET, first->type, VALUES(pointers, steps)));
  return pointers;
}
