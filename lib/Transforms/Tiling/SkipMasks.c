// Attention masks its scores by comparing positions, which costs several instructions for each score, although most
// tiles lie wholly on one side of the diagonal or inside the window. The least and the greatest position of a tile say
// so, and they are scalars:
//
//   select(rows >= columns, scores, -inf)   =>   if least(rows) >= greatest(columns): scores   else: the select
#include "Analysis/ControlFlow.h"
#include "IR/IndexBits.h"
#include "IR/Mma.h"
#include "Transforms/Pass.h"
#include "Transforms/Rewrite.h"

enum { SMALLEST_TILE = 2048, MOST_OPS = 64, LARGEST_FACTOR = 1 << 16 };

// In i64, as if nothing wrapped. Sums and products agree with the real ones wherever the bounds fit the real type.
typedef struct {
  Value *least, *greatest;
} Bounds;

typedef struct {
  Builder builder;
  int budget; // of ops to look at
  bool has_multiplied;
} Prover;

static bool only_moves_elements(const Op *op) {
  return op->kind == OP_RESHAPE || op->kind == OP_BROADCAST || op->kind == OP_PERMUTE || op->kind == OP_ASSUME;
}

static Bounds bounds_of(Prover *prover, Value *value);

static Bounds bounds_of_arithmetic(Prover *prover, const Op *op) {
  Builder *builder = &prover->builder;
  uint64_t factor = 0;
  if (op->kind == OP_MULI &&
      (prover->has_multiplied || !tile_constant_bits(tile_operand(op, 1), &factor) || factor > LARGEST_FACTOR))
    return (Bounds){0};
  prover->has_multiplied |= op->kind == OP_MULI;
  Bounds left = bounds_of(prover, tile_operand(op, 0));
  prover->has_multiplied &= op->kind != OP_MULI;
  Bounds right = bounds_of(prover, tile_operand(op, 1));
  if (!left.least || !right.least)
    return (Bounds){0};
  if (op->kind == OP_SUBI)
    right = (Bounds){right.greatest, right.least};
  Value *least = tile_build_binary(builder, op->kind, left.least, right.least);
  return (Bounds){least, tile_build_binary(builder, op->kind, left.greatest, right.greatest)};
}

static Bounds bounds_of(Prover *prover, Value *value) {
  Builder *builder = &prover->builder;
  const Op *op = value->op;
  uint64_t bits = 0;
  if (tile_constant_bits(value, &bits) || tile_is_uniform(value->type)) {
    Value *scalar = tile_is_uniform(value->type) ? tile_build_reshape(builder, value, 0, NULL)
                                                 : tile_build_integer(builder, TYPE_I32, (int64_t)bits);
    scalar = tile_build_resize(builder, scalar, TYPE_I64, true);
    return (Bounds){scalar, scalar};
  }
  if (!op || prover->budget-- <= 0)
    return (Bounds){0};
  if (op->kind == OP_IOTA) {
    Value *zero = tile_build_integer(builder, TYPE_I64, 0);
    return (Bounds){zero, tile_build_integer(builder, TYPE_I64, tile_type_count(value->type) - 1)};
  }
  if (only_moves_elements(op))
    return bounds_of(prover, tile_operand(op, 0));
  return op->kind == OP_ADDI || op->kind == OP_SUBI || op->kind == OP_MULI ? bounds_of_arithmetic(prover, op)
                                                                           : (Bounds){0};
}

static Value *and_at_most(Builder *builder, Value *holds, Value *low, Value *high) {
  return tile_build_binary(builder, OP_ANDI, holds, tile_build_compare(builder, COMPARE_LESS_EQUAL, true, low, high));
}

static Value *prove_comparison(Prover *prover, const Op *op, bool outcome) {
  Builder *builder = &prover->builder;
  Comparison comparison = (Comparison)tile_op_integer(op, ATTR_COMPARISON);
  if (comparison < COMPARE_LESS || tile_operand(op, 0)->type->element->kind != TYPE_I32)
    return NULL;
  bool is_left_lower = (comparison <= COMPARE_LESS_EQUAL) == outcome;
  bool is_strict = (comparison == COMPARE_LESS || comparison == COMPARE_GREATER) == outcome;
  Bounds low = bounds_of(prover, tile_operand(op, !is_left_lower));
  Bounds high = bounds_of(prover, tile_operand(op, is_left_lower));
  if (!low.least || !high.least)
    return NULL;
  Value *holds =
      tile_build_compare(builder, is_strict ? COMPARE_LESS : COMPARE_LESS_EQUAL, true, low.greatest, high.least);
  Value *floor = tile_build_integer(builder, TYPE_I64, tile_op_integer(op, ATTR_SIGNED) ? INT32_MIN : 0);
  holds = and_at_most(builder, holds, floor, low.least);
  return and_at_most(builder, holds, high.greatest, tile_build_integer(builder, TYPE_I64, INT32_MAX));
}

// A scalar that is true only if every element of the mask is `outcome`; NULL if none can be had.
static Value *prove(Prover *prover, Value *mask, bool outcome) {
  Builder *builder = &prover->builder;
  const Op *op = mask->op;
  uint64_t bits = 0;
  if (tile_constant_bits(mask, &bits))
    return tile_build_integer(builder, TYPE_I1, bits == outcome);
  if (tile_is_uniform(mask->type))
    return tile_build_binary_constant(builder, OP_XORI, tile_build_reshape(builder, mask, 0, NULL), !outcome);
  if (!op || prover->budget-- <= 0)
    return NULL;
  if (only_moves_elements(op))
    return prove(prover, tile_operand(op, 0), outcome);
  if (op->kind == OP_CMPI)
    return prove_comparison(prover, op, outcome);
  if (op->kind == OP_XORI && tile_is_constant(tile_operand(op, 1), 1))
    return prove(prover, tile_operand(op, 0), !outcome);
  if (op->kind != OP_ANDI && op->kind != OP_ORI)
    return NULL;
  Value *left = prove(prover, tile_operand(op, 0), outcome);
  Value *right = prove(prover, tile_operand(op, 1), outcome);
  if ((op->kind == OP_ANDI) == outcome)
    return left && right ? tile_build_binary(builder, OP_ANDI, left, right) : NULL;
  return left && right ? tile_build_binary(builder, OP_ORI, left, right) : left ? left : right;
}

// The mask is computed again inside the branch, so that the other does not pay for it.
static void copy_mask(Arena *arena, Builder *builder, const Value *value, const Block *body, Map *copies) {
  const Op *op = value->op;
  if (!op || op->parent != body || tile_is_uniform(value->type) || tile_map_get(copies, value) ||
      !(tile_op_keeps_elements(op) || op->kind == OP_ASSUME))
    return;
  tile_check_chain(op);
  for (size_t i = 0; i < op->operands.count; i++)
    copy_mask(arena, builder, tile_operand(op, i), body, copies);
  tile_build_clone(builder, op, arena, copies);
}

// `last` is the select, or the sum to which it adds a bias.
static void branch_around(Arena *arena, Op *select, Op *last, Value *is_plain, bool outcome) {
  Builder builder = tile_builder_before(last);
  Op *branch = tile_build_if(&builder, is_plain, TYPES(tile_result(last, 0)->type));
  for (size_t masks = 0; masks <= 1; masks++) {
    Builder inside = tile_builder_at_end(tile_region(branch, masks));
    Map copies = {0};
    if (masks) {
      copy_mask(arena, &inside, tile_operand(select, 0), select->parent, &copies);
      tile_build_clone(&inside, select, arena, &copies);
    } else {
      tile_map_put(arena, &copies, tile_result(select, 0), tile_operand(select, outcome ? 1 : 2));
    }
    if (last != select)
      tile_build_clone(&inside, last, arena, &copies);
    tile_build(&inside, OP_YIELD, NO_TYPES, VALUES(tile_mapped(&copies, tile_result(last, 0))));
  }
  tile_replace_op(last, branch->results);
}

static void try_select(Arena *arena, Op *select) {
  uint64_t bits[2] = {0};
  bool is_constant[] = {tile_constant_bits(tile_operand(select, 1), &bits[0]),
                        tile_constant_bits(tile_operand(select, 2), &bits[1])};
  const Use *use = tile_only_use(tile_result(select, 0));
  bool is_bias = is_constant[0] && is_constant[1];
  if (is_bias ? !use || use->user->kind != OP_ADDF || use->user->parent != select->parent || (bits[0] && bits[1])
              : !is_constant[0] && !is_constant[1])
    return;
  bool outcome = is_bias ? !bits[0] : is_constant[1];
  Prover prover = {tile_builder_before(select), MOST_OPS};
  Value *is_plain = prove(&prover, tile_operand(select, 0), outcome);
  if (!is_plain)
    return;
  tile_remark(select, TILE_SEVERITY_PASSED, "MaskSkipped", "tiles that this mask leaves whole skip it");
  branch_around(arena, select, is_bias ? use->user : select, is_plain, outcome);
}

// Without an MMA, memory is the limit and the arithmetic is free. A loop that takes up where another left off is the
// part that the program has set aside for masks.
static bool may_gain(const Op *loop) {
  for (size_t i = 0; i < loop->operands.count; i++)
    if (tile_operand(loop, i)->op && tile_is_loop(tile_operand(loop, i)->op))
      return false;
  FOR_EACH_OP (op, tile_region(loop, 0))
    if (tile_is_mma(op))
      return true;
  return false;
}

TileStatus tile_pass_skip_masks(Pass *pass) {
  Ops selects = {0};
  for (Op *loop = pass->entry; loop && pass->settings->opt_level >= 2; loop = tile_op_walk(loop, pass->entry))
    for (Op *op = tile_is_loop(loop) && may_gain(loop) ? tile_region(loop, 0)->first : NULL; op; op = op->next)
      if (op->kind == OP_SELECT && tile_type_is_float(tile_result(op, 0)->type->element) &&
          tile_type_count(tile_result(op, 0)->type) >= SMALLEST_TILE &&
          tile_is_defined_inside(tile_operand(op, 0), loop))
        VECTOR_PUSH(pass->arena, &selects, op);
  for (size_t i = 0; i < selects.count; i++)
    try_select(pass->arena, selects.items[i]);
  if (selects.count)
    tile_remove_dead_code(pass->arena, pass->entry);
  return TILE_OK;
}
