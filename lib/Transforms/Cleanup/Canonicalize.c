// Folds and cleans. It ends because every rule removes an op or a division, or makes an op work on fewer elements.
//
// The normal form computes on the smallest tile that it can and broadcasts afterwards, so scalars are visibly scalars,
// and a row index is an Mx1 tile however wide the access that uses it.
#include "IR/IndexBits.h"
#include "Interp/Elementwise.h"
#include "Transforms/Pass.h"
#include "Transforms/Rewrite.h"

static Value *broadcast_source(Value *value) {
  if (tile_defined_by(value, OP_BROADCAST))
    value = tile_operand(value->op, 0);
  if (tile_is_uniform(value->type) && tile_defined_by(value, OP_RESHAPE))
    value = tile_operand(value->op, 0);
  return value;
}

// Library functions are left to the device, whose last bit may differ from the host's. Arithmetic is not: the driver's
// compiler has been seen to fold a sum with the wrong rounding.
static bool is_exact(const Op *op) {
  if (op->kind == OP_ADDF || op->kind == OP_SUBF || op->kind == OP_MULF || op->kind == OP_FMA)
    return true;
  for (size_t i = 0; i < op->operands.count; i++)
    if (!tile_type_is_integer(tile_operand(op, i)->type->element))
      return op->kind == OP_FTOF || op->kind == OP_NEGF || op->kind == OP_BITCAST;
  return op->kind != OP_INT_TO_PTR;
}

static Value *fold_constants(Builder *builder, const Op *op) {
  uint64_t operands[3] = {0};
  uint64_t result = 0;
  for (size_t i = 0; i < op->operands.count; i++)
    if (!tile_constant_bits(tile_operand(op, i), &operands[i]))
      return NULL;
  if (!is_exact(op) || !tile_evaluate_elementwise(op, operands, &result))
    return NULL;
  return tile_build_constant(builder, tile_result(op, 0)->type, result);
}

static Value *fold_identity(const Op *op, Value *lhs, Value *rhs) {
  switch (op->kind) {
  case OP_ADDI:
  case OP_SUBI:
  case OP_ORI:
  case OP_XORI:
  case OP_SHLI:
  case OP_SHRI:
  case OP_OFFSET:
    return tile_is_constant(rhs, 0) ? lhs : NULL;
  case OP_MULI:
  case OP_ANDI:
    if (tile_is_constant(rhs, 0))
      return rhs;
    return tile_is_constant(rhs, op->kind == OP_MULI ? 1 : UINT64_MAX) ? lhs : NULL;
  case OP_DIVI:
    return tile_is_constant(rhs, 1) ? lhs : NULL;
  default:
    return NULL;
  }
}

static Value *fold_select(const Op *op) {
  uint64_t condition = 0;
  if (tile_constant_bits(tile_operand(op, 0), &condition))
    return tile_operand(op, condition ? 1 : 2);
  return tile_operand(op, 1) == tile_operand(op, 2) ? tile_operand(op, 1) : NULL;
}

// A float that was only widened comes back as it was. The 8-bit formats would not: they saturate.
static Value *fold_round_trip(const Op *op) {
  const Op *widening = tile_defined_by(tile_operand(op, 0), OP_FTOF);
  const Type *type = tile_result(op, 0)->type;
  TypeKind wide = tile_operand(op, 0)->type->element->kind;
  bool is_exact = (tile_type_bits(type->element) == 16 && wide >= TYPE_F32) ||
                  (type->element->kind == TYPE_F32 && wide == TYPE_F64);
  return widening && is_exact && tile_operand(widening, 0)->type == type ? tile_operand(widening, 0) : NULL;
}

// Where a power of two and its reciprocal are both normal, dividing by one rounds the same number as multiplying by the
// other.
static Value *multiply_by_reciprocal(Builder *builder, const Op *op) {
  enum { MANTISSA_BITS = 23, ONE = 127 };
  const Type *type = tile_result(op, 0)->type;
  uint64_t bits = 0;
  if (type->element->kind != TYPE_F32 || tile_op_integer(op, ATTR_ROUNDING) != ROUND_NEAREST_EVEN ||
      !tile_constant_bits(tile_operand(op, 1), &bits) || bits & low_mask(MANTISSA_BITS))
    return NULL;
  uint64_t exponent = bits >> MANTISSA_BITS;
  if (!exponent || exponent >= 2 * (uint64_t)ONE)
    return NULL;
  Value *reciprocal = tile_build_constant(builder, type, (2 * (uint64_t)ONE - exponent) << MANTISSA_BITS);
  Value *product = tile_build_binary(builder, OP_MULF, tile_operand(op, 0), reciprocal);
  tile_op_copy_attrs(product->op, op);
  return product;
}

static Value *shrink_operand(Builder *builder, Value *operand, const Type *shape) {
  uint64_t bits = 0;
  if (tile_constant_bits(operand, &bits))
    return tile_build_constant(builder, tile_type_with_element(builder->module, shape, operand->type->element), bits);
  return tile_build_broadcast(builder, broadcast_source(operand), shape);
}

static Value *compute_before_broadcast(Builder *builder, const Op *op) {
  const Type *type = tile_result(op, 0)->type;
  Type shape = {TYPE_TILE, type->rank};
  for (int dim = 0; dim < type->rank; dim++)
    shape.shape[dim] = 1;
  uint64_t bits = 0;
  for (size_t i = 0; i < op->operands.count; i++) {
    const Type *source = broadcast_source(tile_operand(op, i))->type;
    for (int dim = 0; dim < source->rank && !tile_is_uniform(source) && !tile_constant_bits(tile_operand(op, i), &bits);
         dim++)
      shape.shape[dim] = larger(shape.shape[dim], source->shape[dim]);
  }
  if (tile_type_count(&shape) == tile_type_count(type))
    return NULL;
  if (tile_is_uniform(&shape))
    shape = (Type){TYPE_TILE};
  Value *operands[3];
  for (size_t i = 0; i < op->operands.count; i++)
    operands[i] = shrink_operand(builder, tile_operand(op, i), &shape);
  Value *small = tile_build_value(builder, op->kind, tile_type_with_element(builder->module, &shape, type->element),
                                  (Values){operands, op->operands.count});
  tile_op_copy_attrs(small->op, op);
  return tile_build_broadcast(builder, small, type);
}

static Value *fold_elementwise(Builder *builder, const Op *op) {
  Value *folded = fold_constants(builder, op);
  if (!folded && op->operands.count == 2)
    folded = fold_identity(op, tile_operand(op, 0), tile_operand(op, 1));
  if (!folded && tile_op_has_trait(op, TRAIT_COMMUTATIVE))
    folded = fold_identity(op, tile_operand(op, 1), tile_operand(op, 0));
  if (!folded && op->kind == OP_SELECT)
    folded = fold_select(op);
  if (!folded && op->kind == OP_FTOF)
    folded = fold_round_trip(op);
  if (!folded && op->kind == OP_DIVF)
    folded = multiply_by_reciprocal(builder, op);
  return folded ? folded : compute_before_broadcast(builder, op);
}

// Any rearrangement of a tile whose elements are all equal.
static Value *fold_rearranged_splat(Builder *builder, const Op *op) {
  Value *source = tile_operand(op, 0);
  const Type *type = tile_result(op, 0)->type;
  uint64_t bits = 0;
  if (tile_constant_bits(source, &bits))
    return tile_build_constant(builder, type, bits);
  if (tile_defined_by(source, OP_BROADCAST) && tile_is_uniform(broadcast_source(source)->type))
    return tile_build_broadcast(builder, broadcast_source(source), type);
  return NULL;
}

// A reshape moves above a broadcast if each new dimension is wholly repeated or wholly kept.
static Value *reshape_before_broadcast(Builder *builder, const Op *broadcast, const Type *type) {
  Value *source = tile_operand(broadcast, 0);
  uint32_t kept = tile_kept_bits(tile_result(broadcast, 0)->type, source->type);
  int64_t shape[MAX_RANK];
  for (int dim = 0; dim < type->rank; dim++) {
    uint32_t mask = tile_dim_mask(type, dim);
    if (mask & kept && mask & ~kept)
      return NULL;
    shape[dim] = mask & kept ? type->shape[dim] : 1;
  }
  return tile_build_broadcast(builder, tile_build_reshape(builder, source, type->rank, shape), type);
}

static Value *fold_permute(Builder *builder, const Op *op) {
  const Attr *outer = tile_op_attr(op, ATTR_PERMUTATION);
  Value *source = tile_operand(op, 0);
  const Op *inner = tile_defined_by(source, OP_PERMUTE);
  int64_t permutation[MAX_RANK];
  bool is_identity = true;
  for (size_t dim = 0; dim < outer->count; dim++) {
    is_identity &= outer->integers[dim] == (int64_t)dim;
    permutation[dim] = inner ? tile_op_attr(inner, ATTR_PERMUTATION)->integers[outer->integers[dim]] : 0;
  }
  if (is_identity)
    return source;
  return inner ? tile_build_permute(builder, tile_operand(inner, 0), permutation) : NULL;
}

static Value *fold_rearrangement(Builder *builder, const Op *op) {
  Value *source = tile_operand(op, 0);
  const Type *type = tile_result(op, 0)->type;
  if (op->kind != OP_PERMUTE && source->type == type)
    return source;
  Value *splat = fold_rearranged_splat(builder, op);
  if (splat || op->kind == OP_EXTRACT)
    return splat;
  if (op->kind == OP_PERMUTE)
    return fold_permute(builder, op);
  if (tile_defined_by(source, op->kind))
    return tile_build_value(builder, op->kind, type, VALUES(tile_operand(source->op, 0)));
  if (op->kind == OP_RESHAPE && tile_defined_by(source, OP_BROADCAST))
    return reshape_before_broadcast(builder, source->op, type);
  return NULL;
}

static bool has_nibbles(const Value *value) {
  return value && value->type->kind == TYPE_TILE && tile_type_bits(value->type->element) == 4;
}

static Value *fold_value(Builder *builder, const Op *op) {
  // Standard Tile IR has no constant of i4 and no scalar of f4.
  if ((op->results.count && has_nibbles(tile_result(op, 0))) ||
      (op->operands.count && has_nibbles(tile_operand(op, 0))))
    return NULL;
  if (tile_op_has_trait(op, TRAIT_ELEMENTWISE))
    return fold_elementwise(builder, op);
  if (op->kind == OP_RESHAPE || op->kind == OP_BROADCAST || op->kind == OP_PERMUTE || op->kind == OP_EXTRACT)
    return fold_rearrangement(builder, op);
  if (op->kind == OP_IOTA && tile_is_uniform(tile_result(op, 0)->type))
    return tile_build_constant(builder, tile_result(op, 0)->type, 0);
  return NULL;
}

// Combining one element with the identity gives that element.
static bool fold_trivial_combining(Builder *builder, Op *op) {
  if (tile_operand(op, 0)->type->shape[tile_op_integer(op, ATTR_DIM)] != 1)
    return false;
  for (size_t i = 0; i < op->results.count; i++) {
    const Type *type = tile_result(op, i)->type;
    tile_value_replace(tile_result(op, i), tile_build_reshape(builder, tile_operand(op, i), type->rank, type->shape));
  }
  tile_op_erase(op);
  return true;
}

static bool fold_if(Builder *builder, Op *op) {
  uint64_t condition = 0;
  if (!tile_constant_bits(tile_operand(op, 0), &condition))
    return false;
  Block *taken = tile_region(op, condition ? 0 : 1);
  if (taken->last->kind != OP_YIELD)
    return false;
  tile_move_ops(builder, taken->first);
  for (size_t i = 0; i < op->results.count; i++)
    tile_value_replace(tile_result(op, i), tile_operand(taken->last, i));
  tile_op_erase(op);
  return true;
}

static bool makes_one_iteration(const Op *loop) {
  uint64_t bits[FOR_FIRST_CARRIED];
  int64_t values[FOR_FIRST_CARRIED];
  for (size_t i = 0; i < FOR_FIRST_CARRIED; i++) {
    if (!tile_constant_bits(tile_operand(loop, i), &bits[i]))
      return false;
    values[i] = sign_extend(bits[i], tile_type_bits(tile_operand(loop, i)->type->element));
  }
  return values[FOR_LOWER] >= 0 && values[FOR_UPPER] > values[FOR_LOWER] &&
         values[FOR_UPPER] - values[FOR_LOWER] <= values[FOR_STEP];
}

static bool fold_single_iteration(Arena *arena, Builder *builder, Op *loop) {
  Block *body = tile_region(loop, 0);
  if (!makes_one_iteration(loop) || body->last->kind != OP_CONTINUE || tile_exits_of(arena, loop).count > 1)
    return false;
  tile_value_replace(tile_argument(body, 0), tile_operand(loop, FOR_LOWER));
  for (size_t i = 0; i < loop->results.count; i++)
    tile_value_replace(tile_argument(body, i + 1), tile_operand(loop, FOR_FIRST_CARRIED + i));
  tile_move_ops(builder, body->first);
  for (size_t i = 0; i < loop->results.count; i++)
    tile_value_replace(tile_result(loop, i), tile_operand(body->last, i));
  tile_op_erase(loop);
  return true;
}

// Front ends inline a function that returns early as a loop to break out of. Often only the last way out is left.
static bool fold_single_pass(Arena *arena, Builder *builder, Op *loop) {
  Block *body = tile_region(loop, 0);
  if (body->last->kind != OP_BREAK || tile_exits_of(arena, loop).count > 1)
    return false;
  for (size_t i = 0; i < loop->operands.count; i++)
    tile_value_replace(tile_argument(body, i), tile_operand(loop, i));
  tile_move_ops(builder, body->first);
  for (size_t i = 0; i < loop->results.count; i++)
    tile_value_replace(tile_result(loop, i), tile_operand(body->last, i));
  tile_op_erase(loop);
  return true;
}

// A carried value that no iteration changes is its initial value.
static void forward_invariants(Arena *arena, Op *loop) {
  for (size_t i = 0; i < loop->results.count; i++) {
    Value *argument = tile_argument(tile_region(loop, 0), i + 1);
    Value *initial = tile_operand(loop, FOR_FIRST_CARRIED + i);
    Uses sources = tile_forwarded_from(arena, argument);
    bool is_invariant = true;
    for (size_t j = 0; j < sources.count; j++)
      is_invariant &= sources.items[j]->value == argument || sources.items[j]->value == initial;
    if (is_invariant) {
      tile_value_replace(argument, initial);
      tile_value_replace(tile_result(loop, i), initial);
    }
  }
}

// The invariant that every iteration adds to a carried integer or pointer, if it is the same for all elements.
static Value *steady_increment(Arena *arena, const Op *loop, const Value *argument) {
  Uses sources = tile_forwarded_from(arena, argument);
  const Op *step = sources.count == 2 ? sources.items[1]->value->op : NULL;
  if (!step || (step->kind != OP_OFFSET && step->kind != OP_ADDI) || tile_operand(step, 0) != argument)
    return NULL;
  Value *increment = broadcast_source(tile_operand(step, 1));
  uint64_t bits = 0;
  bool is_steady = tile_constant_bits(increment, &bits) ||
                   (tile_is_uniform(increment->type) && !tile_is_defined_inside(increment, loop));
  return is_steady ? increment : NULL;
}

// Such a value follows from the induction variable. Written that way, its accesses can be raised and run ahead.
static void derive_from_induction(Arena *arena, Op *loop) {
  Block *body = tile_region(loop, 0);
  for (size_t i = 0; i < loop->results.count; i++) {
    Value *argument = tile_argument(body, i + 1);
    Value *increment = argument->uses && !tile_result(loop, i)->uses ? steady_increment(arena, loop, argument) : NULL;
    if (!increment)
      continue;
    Builder builder = tile_builder_before(body->first);
    bool is_pointer = argument->type->element->kind == TYPE_POINTER;
    TypeKind kind = is_pointer ? TYPE_I64 : argument->type->element->kind;
    Value *distance = tile_build_binary(&builder, OP_SUBI, tile_argument(body, 0), tile_operand(loop, FOR_LOWER));
    Value *iterations = tile_build_resize(
        &builder, tile_build_binary(&builder, OP_DIVI, distance, tile_operand(loop, FOR_STEP)), kind, false);
    increment = tile_build_resize(&builder, shrink_operand(&builder, increment, iterations->type), kind, true);
    Value *moved =
        tile_build_broadcast(&builder, tile_build_binary(&builder, OP_MULI, iterations, increment), argument->type);
    Value *initial = tile_operand(loop, FOR_FIRST_CARRIED + i);
    tile_value_replace(argument, tile_build_binary(&builder, is_pointer ? OP_OFFSET : OP_ADDI, initial, moved));
  }
}

static bool fold(Arena *arena, Op *op) {
  Builder builder = tile_builder_before(op);
  if (op->kind == OP_IF)
    return fold_if(&builder, op);
  if (op->kind == OP_FOR)
    return fold_single_iteration(arena, &builder, op);
  if (op->kind == OP_LOOP)
    return fold_single_pass(arena, &builder, op);
  if (op->kind == OP_REDUCE || op->kind == OP_SCAN)
    return fold_trivial_combining(&builder, op);
  Value *folded = fold_value(&builder, op);
  if (folded)
    tile_replace_op(op, VALUES(folded));
  return folded != NULL;
}

static void fold_block(Pass *pass, Block *block) {
  for (Op *op = block->first; op;) {
    Op *previous = op->previous;
    if (fold(pass->arena, op)) { // go back to what the rule built
      op = previous ? previous->next : block->first;
      continue;
    }
    if (op->kind == OP_FOR)
      derive_from_induction(pass->arena, op);
    for (size_t i = 0; i < op->regions.count; i++)
      fold_block(pass, tile_region(op, i));
    if (op->kind == OP_FOR)
      forward_invariants(pass->arena, op);
    op = op->next;
  }
}

TileStatus tile_pass_canonicalize(Pass *pass) {
  fold_block(pass, tile_region(pass->entry, 0));
  return TILE_OK;
}
