// Facts must hold of every element. Random programs of integers and pointers are run, and each value is checked.
#include "Analysis/Facts.h"
#include "../Support/Property.h"
#include "Analysis/ControlFlow.h"
#include "Asm/Asm.h"
#include "IR/Builder.h"
#include "IR/Verifier.h"
#include "Interp/Elementwise.h"

#include <stdio.h>
#include <string.h>

enum { TRIALS = 10000, STEPS = 16, MOST_ELEMENTS = 64 };

typedef struct {
  Trial *trial;
  Arena *arena;
  Op *entry;
  Builder builder;
  Values pool;
  Map elements; // of each value, from the latest run
  FactTable facts;
  bool is_undefined;
} Program;

// ---- Running.

static uint64_t *elements_of(Program *program, const Value *value) {
  if (!tile_map_get(&program->elements, value))
    tile_map_put(program->arena, &program->elements, value, NEW_ARRAY(program->arena, uint64_t, MOST_ELEMENTS));
  return tile_map_get(&program->elements, value);
}

static const char *broken_fact(const Facts *facts, const uint64_t *elements, uint32_t index, int width) {
  uint64_t rest = elements[index];
  for (int bit = 0; bit < MAX_TILE_BITS; bit++)
    rest -= (index & facts->known) >> bit & 1 ? facts->steps[bit] : 0;
  if ((rest & low_mask(width)) != elements[index & ~facts->known])
    return "steps";
  if (rest & low_mask((int)smaller(facts->zeros, width)))
    return "zeros";
  int64_t number = sign_extend(elements[index], width);
  return number < facts->low || number > facts->high ? "bounds" : NULL;
}

static void define(Program *program, Value *value, const uint64_t *elements) {
  memmove(elements_of(program, value), elements, MOST_ELEMENTS * sizeof *elements);
  Facts facts = tile_facts(&program->facts, value);
  for (uint32_t index = 0; index < tile_type_count(value->type) && !program->is_undefined; index++) {
    const char *broken = broken_fact(&facts, elements, index, tile_type_bits(value->type->element));
    if (broken) {
      Text text = {program->arena};
      value->name = "wrong";
      tile_print_module(program->entry->module, &text);
      fputs(text.data, stderr); // cmocka would cut it short
      fail_msg("the %s of %%wrong fail at element %u, which is %#llx", broken, index,
               (unsigned long long)elements[index]);
    }
  }
}

// The element of a rearrangement's source that goes to `index`. Those that are not reshapes work on matrices.
static int64_t source_index(Program *program, const Op *op, int64_t index) {
  if (op->kind == OP_RESHAPE || op->kind == OP_ASSUME)
    return index;
  const int64_t *from = tile_operand(op, 0)->type->shape;
  const int64_t *to = tile_result(op, 0)->type->shape;
  int64_t place[] = {index / to[1], index % to[1]};
  if (op->kind == OP_PERMUTE)
    return place[1] * from[1] + place[0];
  for (size_t dim = 0; op->kind == OP_EXTRACT && dim < 2; dim++)
    place[dim] += to[dim] * (int64_t)*elements_of(program, tile_operand(op, 1 + dim));
  return place[0] % from[0] * from[1] + place[1] % from[1];
}

static uint64_t evaluate(Program *program, const Op *op, int64_t index) {
  if (op->kind == OP_IOTA)
    return (uint64_t)index;
  if (op->kind == OP_CONSTANT)
    return tile_op_attr(op, ATTR_VALUE)->elements[0];
  if (!tile_op_has_trait(op, TRAIT_ELEMENTWISE))
    return elements_of(program, tile_operand(op, 0))[source_index(program, op, index)];
  uint64_t operands[3] = {0};
  uint64_t result = 0;
  for (size_t i = 0; i < op->operands.count; i++)
    operands[i] = elements_of(program, tile_operand(op, i))[index];
  program->is_undefined |= !tile_evaluate_elementwise(op, operands, &result);
  return result;
}

static void run_block(Program *program, const Block *block);

static void run_for(Program *program, const Op *loop) {
  const Block *body = tile_region(loop, 0);
  const Value *carried = tile_operand(loop, FOR_FIRST_CARRIED);
  int64_t bounds[3];
  for (size_t i = 0; i < COUNT_OF(bounds); i++)
    bounds[i] = sign_extend(*elements_of(program, tile_operand(loop, i)), 32);
  for (int64_t variable = bounds[FOR_LOWER]; variable < bounds[FOR_UPPER]; variable += bounds[FOR_STEP]) {
    define(program, tile_argument(body, 0), (uint64_t[MOST_ELEMENTS]){(uint32_t)variable});
    define(program, tile_argument(body, 1), elements_of(program, carried));
    run_block(program, body);
    carried = tile_operand(body->last, 0);
  }
  define(program, tile_result(loop, 0), elements_of(program, carried));
}

static void run_block(Program *program, const Block *block) {
  FOR_EACH_OP (op, block) {
    if (op->kind == OP_FOR) {
      run_for(program, op);
    } else if (op->kind == OP_IF) {
      const Block *taken = tile_region(op, !*elements_of(program, tile_operand(op, 0)));
      run_block(program, taken);
      define(program, tile_result(op, 0), elements_of(program, tile_operand(taken->last, 0)));
    } else if (op->results.count) {
      uint64_t elements[MOST_ELEMENTS] = {0};
      for (int64_t index = 0; index < tile_type_count(tile_result(op, 0)->type); index++)
        elements[index] = evaluate(program, op, index);
      define(program, tile_result(op, 0), elements);
    }
  }
}

// ---- Generating.

// Mostly small multiples of powers of two, and numbers near the ends of each type.
static uint64_t random_number(Trial *trial) {
  uint64_t small = (uint64_t)random_between(trial, one_in(trial, 4) ? -4 : 0, 4);
  small <<= random_between(trial, 0, 5);
  return one_in(trial, 5) ? ((uint64_t)1 << ((8 << random_between(trial, 0, 3)) - 1)) - small : small;
}

static Value *random_value(Program *program) {
  int last = (int)program->pool.count - 1;
  int first = one_in(program->trial, 3) ? 0 : (int)larger(0, last - 2);
  return program->pool.items[random_between(program->trial, first, last)];
}

// Cuts, broadcasts and resizes a matrix until it has that type.
static Value *fit(Program *program, Value *value, const Type *type) {
  Builder *builder = &program->builder;
  int64_t shape[2];
  for (int dim = 0; dim < 2; dim++)
    shape[dim] = value->type->shape[dim] < type->shape[dim] ? 1 : type->shape[dim];
  const Type *slice = tile_type_tile(builder->module, value->type->element, 2, shape);
  if (slice != value->type) {
    Value *operands[3] = {value};
    for (int dim = 0; dim < 2; dim++)
      operands[1 + dim] = tile_build_integer(
          builder, TYPE_I32, random_between(program->trial, 0, (int)(value->type->shape[dim] / shape[dim]) - 1));
    value = tile_build_value(builder, OP_EXTRACT, slice, (Values){operands, 3});
  }
  value = tile_build_broadcast(builder, value, type);
  return tile_build_resize(builder, value, type->element->kind, !one_in(program->trial, 3));
}

static Value *random_operand(Program *program, const Type *type) {
  if (one_in(program->trial, 3))
    return tile_build_constant(&program->builder, type, random_number(program->trial));
  return fit(program, random_value(program), type);
}

static const Type *random_type(Program *program) {
  Trial *trial = program->trial;
  TypeKind kind = (TypeKind)random_between(trial, TYPE_I8, TYPE_I64);
  int64_t shape[2];
  for (int dim = 0; dim < 2; dim++)
    shape[dim] = one_in(trial, 2) ? 8 : 1 << random_between(trial, 0, 2);
  return tile_type_tile(trial->module, tile_type_simple(trial->module, kind), 2, shape);
}

static Value *random_scalar(Program *program, TypeKind kind) {
  Module *module = program->builder.module;
  Value *one = random_operand(program, tile_type_tile(module, tile_type_simple(module, kind), 2, (int64_t[]){1, 1}));
  return tile_build_reshape(&program->builder, one, 0, NULL);
}

static Value *make_binary(Program *program, Value *value) {
  static const OpKind with_signedness[] = {OP_DIVI, OP_REMI, OP_MINI, OP_MAXI, OP_SHRI};
  static const OpKind others[] = {OP_ADDI, OP_ADDI, OP_ADDI, OP_SUBI, OP_MULI, OP_MULI, OP_SHLI, OP_ANDI, OP_ORI};
  Trial *trial = program->trial;
  bool has_signedness = one_in(trial, 3);
  OpKind kind = has_signedness ? with_signedness[random_bits(trial) % COUNT_OF(with_signedness)]
                               : others[random_bits(trial) % COUNT_OF(others)];
  Value *operands[] = {value, random_operand(program, value->type)};
  if (kind == OP_DIVI || kind == OP_REMI)
    operands[1] = one_in(trial, 2) ? tile_build_binary_constant(&program->builder, OP_MAXI, operands[1], 4)
                                   : tile_build_constant(&program->builder, value->type, random_number(trial) | 8);
  size_t first = kind != OP_DIVI && kind != OP_REMI && one_in(trial, 3);
  Value *result = tile_build_binary(&program->builder, kind, operands[first], operands[1 - first]);
  if (has_signedness)
    tile_op_set_integer(result->op, ATTR_SIGNED, one_in(trial, 2));
  if (kind == OP_DIVI && one_in(trial, 3))
    tile_op_set_integer(result->op, ATTR_ROUNDING, ROUND_POSITIVE_INF);
  return result;
}

static Value *make_choice(Program *program, Value *value) {
  Comparison comparison = (Comparison)random_between(program->trial, COMPARE_EQUAL, COMPARE_GREATER_EQUAL);
  bool is_signed = one_in(program->trial, 2);
  Value *other = random_operand(program, value->type);
  Value *mask = tile_build_compare(&program->builder, comparison, is_signed, value, other);
  if (one_in(program->trial, 3))
    return mask;
  return tile_build_value(&program->builder, OP_SELECT, value->type,
                          VALUES(mask, random_operand(program, value->type), value));
}

static Value *make_address(Program *program, Value *value) {
  Builder *builder = &program->builder;
  Module *module = builder->module;
  const Type *wide = tile_type_with_element(module, value->type, tile_type_simple(module, TYPE_I64));
  const Type *pointee = tile_type_simple(module, (TypeKind)random_between(program->trial, TYPE_I8, TYPE_I64));
  const Type *pointers = tile_type_with_element(module, wide, tile_type_pointer(module, pointee));
  Value *base = tile_build_value(builder, OP_INT_TO_PTR, pointers, VALUES(random_operand(program, wide)));
  return tile_build_value(builder, OP_PTR_TO_INT, wide, VALUES(tile_build_binary(builder, OP_OFFSET, base, value)));
}

static Value *make_rearrangement(Program *program, Value *value) {
  if (one_in(program->trial, 3))
    return tile_build_permute(&program->builder, value, (int64_t[]){1, 0});
  if (one_in(program->trial, 2))
    return fit(program, value, random_type(program));
  return tile_build_reshape(&program->builder, value, 2, (int64_t[]){value->type->shape[1], value->type->shape[0]});
}

// Whether each aligned group of `length` elements in a row steps by `step`.
static bool has_runs(const Type *type, const uint64_t *elements, int64_t length, uint64_t step) {
  for (int64_t index = 0; index < tile_type_count(type); index++)
    if (index % type->shape[1] % length && elements[index] != elements[index - 1] + step)
      return false;
  return true;
}

// Promises something that is true of the elements that the value has in this run.
static Value *make_assumption(Program *program, Value *value) {
  run_block(program, program->builder.block);
  const Type *type = value->type;
  const uint64_t *elements = elements_of(program, value);
  int64_t length = random_between(program->trial, 1, (int)type->shape[1]);
  int64_t every = has_runs(type, elements, length, 1) ? length : 1;
  Attr bounded = {ATTR_KIND_BOUNDED, .first = {true, INT64_MAX}, .second = {true, INT64_MIN}};
  uint64_t starts = 64;
  for (int64_t index = 0; index < tile_type_count(type); index++) {
    int64_t number = sign_extend(elements[index], tile_type_bits(type->element));
    bounded.first.value = smaller(bounded.first.value, number);
    bounded.second.value = larger(bounded.second.value, number);
    starts |= index % type->shape[1] % every ? 0 : elements[index];
  }
  Attr predicate = {ATTR_KIND_DIV_BY, (int64_t)(starts & -starts), .first = {true, every}, .second = {true, 1}};
  if (one_in(program->trial, 2))
    predicate = bounded;
  else if (length > 1 && has_runs(type, elements, length, 0))
    predicate = (Attr){ATTR_KIND_SAME_ELEMENTS, .count = 2,
                       .integers = tile_duplicate(program->arena, (int64_t[]){1, length}, 2 * sizeof length)};
  Value *assumed = tile_build_value(&program->builder, OP_ASSUME, type, VALUES(value));
  tile_op_set_attr(assumed->op, ATTR_PREDICATE, predicate);
  return assumed;
}

static void make_steps(Program *program, int count, int depth);

static void fill_region(Program *program, Block *block, OpKind terminator, int depth) {
  Builder outside = program->builder;
  size_t visible = program->pool.count;
  program->builder = tile_builder_at_end(block);
  for (size_t i = 0; i < block->arguments.count; i++) {
    Value *argument = tile_argument(block, i);
    argument = i ? argument : tile_build_reshape(&program->builder, argument, 2, (int64_t[]){1, 1});
    VECTOR_PUSH(program->arena, &program->pool, argument);
  }
  make_steps(program, random_between(program->trial, 0, 3), depth + 1);
  tile_build(&program->builder, terminator, NO_TYPES,
             VALUES(random_operand(program, tile_result(block->parent, 0)->type)));
  program->pool.count = visible;
  program->builder = outside;
}

static Value *make_control(Program *program, Value *value, int depth) {
  Builder *builder = &program->builder;
  if (one_in(program->trial, 3)) {
    Op *branch = tile_build_if(builder, random_scalar(program, TYPE_I1), TYPES(value->type));
    for (size_t i = 0; i < branch->regions.count; i++)
      fill_region(program, tile_region(branch, i), OP_YIELD, depth);
    return tile_result(branch, 0);
  }
  // Bytes keep the trips few, and the variable from overflowing.
  Value *lower = tile_build_resize(builder, random_scalar(program, TYPE_I8), TYPE_I32, true);
  int step = random_between(program->trial, 1, 12);
  Value *upper = tile_build_binary_constant(builder, OP_ADDI, lower, random_between(program->trial, -1, 4 * step));
  Op *loop = tile_build_for(builder, lower, upper, tile_build_integer(builder, TYPE_I32, step), VALUES(value));
  fill_region(program, tile_region(loop, 0), OP_CONTINUE, depth);
  return tile_result(loop, 0);
}

static void make_steps(Program *program, int count, int depth) {
  static Value *(*const makers[])(Program *, Value *) = {
      make_binary, make_binary,        make_binary,  make_binary,
      make_choice, make_rearrangement, make_address, make_assumption,
  };
  while (count-- > 0) {
    Value *value = random_value(program);
    // One run cannot tell what is true on every trip.
    size_t maker = random_bits(program->trial) % (COUNT_OF(makers) - (depth > 0));
    value =
        depth < 2 && one_in(program->trial, 10) ? make_control(program, value, depth) : makers[maker](program, value);
    VECTOR_PUSH(program->arena, &program->pool, value);
  }
}

// An entry with one i32 parameter, of which nothing is known.
static Program open_program(Trial *trial) {
  Module *module = trial->module;
  Program program = {trial, module->arena, tile_op_create(module, OP_ENTRY, NO_LOCATION)};
  tile_op_set_string(program.entry, ATTR_NAME, "k", 1);
  tile_op_place(program.entry, &module->body, NULL);
  Block *body = tile_op_add_region(program.entry);
  Value *parameter = tile_block_add_argument(module, body, tile_type_scalar(module, TYPE_I32));
  *elements_of(&program, parameter) = (uint32_t)random_number(trial);
  program.builder = tile_builder_at_end(body);
  VECTOR_PUSH(program.arena, &program.pool, tile_build_reshape(&program.builder, parameter, 2, (int64_t[]){1, 1}));
  return program;
}

static void close_program(Program *program) {
  tile_build(&program->builder, OP_RETURN, NO_TYPES, NO_VALUES);
  assert_int_equal(tile_verify_module(program->entry->module), TILE_OK);
  program->facts = tile_find_facts(program->arena, program->entry);
}

static void facts_hold_of_every_element(Trial *trial) {
  Program program = open_program(trial);
  for (int dim = 0; dim < 2; dim++) {
    const Type *type = random_type(&program);
    VECTOR_PUSH(program.arena, &program.pool, tile_build_iota_along(&program.builder, type->element->kind, type, dim));
  }
  Value *first = random_value(&program);
  VECTOR_PUSH(program.arena, &program.pool, fit(&program, first, random_type(&program)));
  make_steps(&program, STEPS, 0);
  close_program(&program);
  program.is_undefined = false;
  run_block(&program, program.builder.block);
}

// Knowing nothing would be sound too. `16 * n + iota<8>` is contiguous and aligned, also once extended, and lies on one
// side of any multiple of 8.
static void an_aligned_range_is_known(Trial *trial) {
  Program program = open_program(trial);
  Builder *builder = &program.builder;
  const Type *row = tile_type_tile(trial->module, tile_type_simple(trial->module, TYPE_I32), 2, (int64_t[]){1, 8});
  Value *n = tile_build_broadcast(builder, program.pool.items[0], row);
  Value *start = tile_build_binary_constant(builder, OP_MULI, n, 16);
  Value *range = tile_build_binary(builder, OP_ADDI, start, tile_build_iota_along(builder, TYPE_I32, row, 1));
  Value *wide = tile_build_resize(builder, range, TYPE_I64, true);
  Value *inside = tile_build_compare(builder, COMPARE_LESS, true, range, tile_build_constant(builder, row, 24));
  Value *ragged = tile_build_compare(builder, COMPARE_LESS, true, range, tile_build_constant(builder, row, 22));
  close_program(&program);

  Facts facts = tile_facts(&program.facts, wide);
  assert_int_equal(facts.known, 7);
  assert_int_equal(facts.zeros, 4);
  assert_memory_equal(facts.steps, ((uint64_t[]){1, 2, 4}), 3 * sizeof *facts.steps);
  assert_true(facts.low == INT32_MIN && facts.high == INT32_MAX);
  facts = tile_facts(&program.facts, inside);
  assert_int_equal(tile_facts_constant_bits(&facts), 7);
  facts = tile_facts(&program.facts, ragged);
  assert_int_equal(tile_facts_constant_bits(&facts), 1);
}

// It follows that a tile's number times its length does not wrap.
static void a_quotient_is_bounded(Trial *trial) {
  Program program = open_program(trial);
  Value *size = tile_build_bounded(&program.builder, program.pool.items[0], 0, INT32_MAX);
  Value *tiles = tile_build_binary_constant(&program.builder, OP_DIVI, size, 64);
  tile_op_set_integer(tiles->op, ATTR_ROUNDING, ROUND_POSITIVE_INF);
  close_program(&program);
  assert_int_equal(tile_facts(&program.facts, tiles).high, 1 << 25);
}

int main(void) {
  const struct CMUnitTest tests[] = {PROPERTY(facts_hold_of_every_element, TRIALS),
                                     PROPERTY(an_aligned_range_is_known, 1), PROPERTY(a_quotient_is_bounded, 1)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
