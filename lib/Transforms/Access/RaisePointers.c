// The offset is read as a sum of terms `index * stride`, and the mask as a conjunction. A term whose index is
// `start + iota` along one dimension becomes an axis, and a conjunct `index < size` on the same index its bound.
#include "Transforms/Access/RaisePointers.h"

// Each access follows its address this far back at most, so that those of an unrolled loop take linear time.
enum { MOST_PARTS = 32, MOST_DEPTH = 32 };

typedef struct {
  Arena *arena;
  Builder *builder;
  const FactTable *facts;
  const Type *type;
  Values terms, conjuncts;
} Raiser;

// start + iota along `dim`, where the start is a sum of scalars.
typedef struct {
  int dim;
  Values starts;
  bool may_wrap; // past the largest number of a narrow type, before it was sign-extended
  int narrow_bits;
} Range;

Value *tile_unbroadcast(Value *value) {
  while (value &&
         (tile_defined_by(value, OP_BROADCAST) || (tile_is_uniform(value->type) && tile_defined_by(value, OP_RESHAPE))))
    value = tile_operand(value->op, 0);
  return value;
}

static bool is_splat(Value *value) {
  uint64_t bits = 0;
  return tile_is_uniform(tile_unbroadcast(value)->type) || tile_constant_bits(value, &bits);
}

static Value *wide_scalar(Builder *builder, Value *splat) {
  uint64_t bits = 0;
  if (tile_constant_bits(splat, &bits))
    return tile_build_integer(builder, TYPE_I64, sign_extend(bits, tile_type_bits(splat->type->element)));
  return tile_build_resize(builder, tile_build_reshape(builder, tile_unbroadcast(splat), 0, NULL), TYPE_I64, true);
}

static bool cannot_wrap(const Raiser *raiser, const Op *sum) {
  Facts a = tile_facts(raiser->facts, tile_operand(sum, 0));
  Facts b = tile_facts(raiser->facts, tile_operand(sum, 1));
  int bits = tile_type_bits(tile_result(sum, 0)->type->element);
  if (bits == 64 || tile_op_integer(sum, ATTR_OVERFLOW) & OVERFLOW_NO_SIGNED_WRAP)
    return true;
  int64_t largest = (int64_t)low_mask(bits - 1);
  return a.high + b.high <= largest && a.low + b.low >= -largest - 1;
}

static bool add_parts(Raiser *raiser, Value *value, OpKind joiner, Values *parts, int depth) {
  value = tile_unbroadcast(value);
  const Op *op = tile_defined_by(value, joiner);
  if (op && parts->count < MOST_PARTS && (joiner == OP_ANDI || cannot_wrap(raiser, op)))
    return depth < MOST_DEPTH && add_parts(raiser, tile_operand(op, 0), joiner, parts, depth + 1) &&
           add_parts(raiser, tile_operand(op, 1), joiner, parts, depth + 1);
  VECTOR_PUSH(raiser->arena, parts, value);
  return true;
}

static void flatten(Raiser *raiser, Value *value, OpKind joiner, Values *parts) {
  size_t before = parts->count;
  if (add_parts(raiser, value, joiner, parts, 0))
    return;
  parts->count = before;
  VECTOR_PUSH(raiser->arena, parts, tile_unbroadcast(value));
}

// Whether adding the scalar to the range `line` leaves the scalar's own bits alone.
static bool fills_zero_bits(const Raiser *raiser, const Value *scalar, const Value *line) {
  Facts facts = tile_facts(raiser->facts, line);
  int zeros = tile_facts(raiser->facts, scalar).zeros;
  return facts.low >= 0 && (zeros >= 63 || facts.high < (int64_t)1 << zeros);
}

static bool match_line(Raiser *raiser, Value *value, Range *range, int depth) {
  const Op *op = value->op;
  if (!op || op->kind == OP_IOTA)
    return op && tile_facts(raiser->facts, value).low >= 0;
  if (depth == MOST_DEPTH)
    return false;
  if (op->kind == OP_RESHAPE || op->kind == OP_ASSUME || (op->kind == OP_EXTI && tile_op_integer(op, ATTR_SIGNED)))
    return match_line(raiser, tile_operand(op, 0), range, depth + 1);
  if (op->kind != OP_ADDI)
    return false;
  size_t scalar = is_splat(tile_operand(op, 1));
  Value *line = tile_operand(op, 1 - scalar);
  if (!is_splat(tile_operand(op, scalar)) || !match_line(raiser, line, range, depth + 1) || range->may_wrap)
    return false;
  VECTOR_PUSH(raiser->arena, &range->starts, tile_operand(op, scalar));
  if (cannot_wrap(raiser, op) || fills_zero_bits(raiser, tile_operand(op, scalar), line))
    return true;
  range->may_wrap = true;
  range->narrow_bits = tile_type_bits(value->type->element);
  // A sum that wraps downwards could land inside the bounds.
  return tile_facts(raiser->facts, line).low >= 0 || tile_facts(raiser->facts, tile_operand(op, scalar)).low >= 0;
}

static bool match_range(Raiser *raiser, Value *index, Range *range) {
  *range = (Range){-1};
  for (int dim = 0; dim < index->type->rank; dim++)
    if (index->type->shape[dim] > 1 && index->type->shape[dim] == tile_type_count(index->type))
      range->dim = dim;
  return range->dim >= 0 && match_line(raiser, index, range, 0);
}

static Value *without_extension(Value *index) {
  index = tile_unbroadcast(index);
  bool extends = tile_defined_by(index, OP_EXTI) && tile_op_integer(index->op, ATTR_SIGNED);
  return extends ? tile_unbroadcast(tile_operand(index->op, 0)) : index;
}

// The conjunct `index < size` that agrees with an unsigned comparison of the unwrapped range, or -1.
static int find_bound(const Raiser *raiser, Value *index, const Range *range) {
  for (size_t i = 0; i < raiser->conjuncts.count; i++) {
    const Op *compare = tile_defined_by(raiser->conjuncts.items[i], OP_CMPI);
    if (!compare || tile_op_integer(compare, ATTR_COMPARISON) != COMPARE_LESS ||
        without_extension(tile_operand(compare, 0)) != without_extension(index) || !is_splat(tile_operand(compare, 1)))
      continue;
    Facts size = tile_facts(raiser->facts, tile_operand(compare, 1));
    if (size.low < 0 || (tile_op_integer(compare, ATTR_SIGNED) && tile_facts(raiser->facts, index).low < 0))
      continue;
    // A wrapped index is negative and an unwrapped one too large, so this bound masks both.
    if (!range->may_wrap || size.high <= (int64_t)low_mask(range->narrow_bits - 1))
      return (int)i;
  }
  return -1;
}

static bool raise_term(Raiser *raiser, Value *term, Axis *axis) {
  Builder *builder = raiser->builder;
  Value *index = term;
  Value *stride = NULL;
  if (tile_defined_by(term, OP_MULI) && term->type->element->kind == TYPE_I64) {
    size_t scalar = is_splat(tile_operand(term->op, 1));
    index = tile_unbroadcast(tile_operand(term->op, 1 - scalar));
    stride = tile_operand(term->op, scalar);
  }
  Range range;
  if ((stride && !is_splat(stride)) || !match_range(raiser, index, &range))
    return false;
  int bound = find_bound(raiser, index, &range);
  if (range.may_wrap && bound < 0)
    return false;
  *axis = (Axis){range.dim, tile_build_integer(builder, TYPE_I64, 0)};
  for (size_t i = 0; i < range.starts.count; i++)
    axis->start = tile_build_binary(builder, OP_ADDI, axis->start, wide_scalar(builder, range.starts.items[i]));
  axis->stride = stride ? wide_scalar(builder, stride) : tile_build_integer(builder, TYPE_I64, 1);
  if (bound >= 0) {
    axis->size = wide_scalar(builder, tile_operand(raiser->conjuncts.items[bound]->op, 1));
    raiser->conjuncts.items[bound] = NULL;
  }
  return true;
}

static Value *shrunk(Builder *builder, Value *value) {
  uint64_t bits = 0;
  if (tile_constant_bits(value, &bits))
    return tile_build_constant(builder, tile_type_tile(builder->module, value->type->element, 0, NULL), bits);
  return tile_is_uniform(value->type) ? tile_build_reshape(builder, value, 0, NULL) : value;
}

// Applies a binary op in the smallest shape that holds both operands.
static Value *combine(Builder *builder, OpKind kind, Value *lhs, Value *rhs) {
  rhs = shrunk(builder, rhs);
  if (!lhs)
    return rhs;
  Type shape = *(lhs->type->rank ? lhs : rhs)->type;
  for (int dim = 0; dim < rhs->type->rank; dim++)
    shape.shape[dim] = larger(shape.shape[dim], rhs->type->shape[dim]);
  lhs = tile_build_broadcast(builder, lhs, &shape);
  return tile_build_binary(builder, kind, lhs, tile_build_broadcast(builder, rhs, &shape));
}

static const Op *uniform_step(const Value *pointers) {
  const Op *op = tile_defined_by(pointers, OP_OFFSET);
  return op && !tile_is_uniform(pointers->type) && is_splat(tile_operand(op, 1)) ? op : NULL;
}

void tile_merge_steps(Builder *builder, Op *offset) {
  const Op *before = uniform_step(tile_result(offset, 0)) ? uniform_step(tile_operand(offset, 0)) : NULL;
  if (!before)
    return;
  Value *first = wide_scalar(builder, tile_operand(before, 1));
  Value *sum = tile_build_binary(builder, OP_ADDI, first, wide_scalar(builder, tile_operand(offset, 1)));
  tile_op_set_operand(offset, 0, tile_operand(before, 0));
  tile_op_set_operand(offset, 1, tile_build_broadcast(builder, sum, tile_result(offset, 0)->type));
}

static Value *step_back(const Value *pointers) {
  return tile_defined_by(pointers, OP_OFFSET) ? tile_unbroadcast(tile_operand(pointers->op, 0)) : NULL;
}

static bool is_far_from_root(const Value *pointers) {
  for (int depth = 0; pointers && depth <= MOST_DEPTH; depth++)
    pointers = step_back(pointers);
  return pointers;
}

void tile_raise_pointers(Arena *arena, Builder *builder, const FactTable *facts, Access *access) {
  Raiser raiser = {arena, builder, facts, access->type};
  Value *root = tile_unbroadcast(access->base);
  if (!is_far_from_root(root))
    for (; step_back(root); root = step_back(root))
      flatten(&raiser, tile_operand(root->op, 1), OP_ADDI, &raiser.terms);
  if (access->mask)
    flatten(&raiser, access->mask, OP_ANDI, &raiser.conjuncts);

  access->base = shrunk(builder, root);
  Values indexed = {0};
  for (size_t i = 0; i < raiser.terms.count; i++) {
    Value *term = raiser.terms.items[i];
    if (is_splat(term))
      access->base = combine(builder, OP_OFFSET, access->base, term);
    else if (access->axis_count < MAX_AXES && raise_term(&raiser, term, &access->axes[access->axis_count]))
      access->axis_count++;
    else
      VECTOR_PUSH(arena, &indexed, term);
  }
  for (size_t i = 0; i < indexed.count; i++)
    access->base = combine(builder, OP_OFFSET, access->base, indexed.items[i]);

  access->mask = NULL;
  for (size_t i = 0; i < raiser.conjuncts.count; i++)
    if (raiser.conjuncts.items[i] && !tile_is_constant(raiser.conjuncts.items[i], 1))
      access->mask = combine(builder, OP_ANDI, access->mask, raiser.conjuncts.items[i]);
}
