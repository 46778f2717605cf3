// Rules of ops with regions, and of the terminators that leave them.
#include "IR/VerifierOps.h"

#include "IR/Trace.h"

#include <inttypes.h>

TileStatus tile_rule_module(Verifier *verifier, const Op *op) {
  tile_verifier_report(verifier, op, "cannot be inside another");
  return TILE_ERROR_INPUT;
}

TileStatus tile_rule_entry(Verifier *verifier, const Op *op) {
  const Block *body = tile_region(op, 0);
  for (size_t i = 0; i < body->arguments.count; i++) {
    const Type *type = tile_argument(body, i)->type;
    REQUIRE(verifier, op, type->kind != TYPE_TILE || type->rank == 0,
            "expects parameter %zu to be a tile of rank 0, found %s", i, spelled(verifier, type));
  }
  return tile_match_ranges(verifier->scratch, op, &(RangeEnds){0});
}

static Values after(Values values, size_t skipped) {
  return skipped < values.count ? (Values){values.items + skipped, values.count - skipped} : NO_VALUES;
}

// The operands of `op` from `first` on must have the types of `receivers`.
static TileStatus verify_passed(Verifier *verifier, const Op *op, size_t first, Values receivers, const char *what) {
  REQUIRE(verifier, op, op->operands.count - first == receivers.count, "expects %zu value%s for %s, found %zu",
          receivers.count, receivers.count == 1 ? "" : "s", what, op->operands.count - first);
  for (size_t i = 0; i < receivers.count; i++)
    REQUIRE(verifier, op, operand_type(op, first + i) == receivers.items[i]->type,
            "expects value %zu for %s to be %s, found %s", i, what, spelled(verifier, receivers.items[i]->type),
            spelled(verifier, operand_type(op, first + i)));
  return TILE_OK;
}

TileStatus tile_rule_for(Verifier *verifier, const Op *op) {
  const Type *index = operand_type(op, 0);
  Values arguments = tile_region(op, 0)->arguments;
  TILE_TRY(tile_require_type(verifier, op, "its upper bound", operand_type(op, 1), index));
  TILE_TRY(tile_require_type(verifier, op, "its step", operand_type(op, 2), index));
  REQUIRE(verifier, op, arguments.count > 0, "lacks its induction variable");
  TILE_TRY(tile_require_type(verifier, op, "its induction variable", arguments.items[0]->type, index));
  TILE_TRY(verify_passed(verifier, op, 3, after(arguments, 1), "its iter_values"));
  return verify_passed(verifier, op, 3, op->results, "its results");
}

TileStatus tile_rule_loop(Verifier *verifier, const Op *op) {
  return verify_passed(verifier, op, 0, tile_region(op, 0)->arguments, "its iter_values");
}

TileStatus tile_rule_if(Verifier *verifier, const Op *op) {
  for (size_t i = 0; i < op->regions.count; i++) {
    const Block *branch = tile_region(op, i);
    REQUIRE(verifier, op, branch->arguments.count == 0, "expects branches without arguments");
    if (!branch->last || branch->last->kind != OP_YIELD)
      continue;
    const char *name = i ? "else" : "then";
    REQUIRE(verifier, op, branch->last->operands.count == op->results.count,
            "expects its %s branch to yield %zu value%s, found %zu", name, op->results.count,
            op->results.count == 1 ? "" : "s", branch->last->operands.count);
    for (size_t j = 0; j < op->results.count; j++) {
      const Value *yielded = tile_operand(branch->last, j);
      REQUIRE(verifier, op, !yielded || yielded->type == result_type(op, j),
              "expects its %s branch to yield %s, found %s", name, spelled(verifier, result_type(op, j)),
              spelled(verifier, yielded->type));
    }
  }
  return TILE_OK;
}

static TileStatus verify_reduced(Verifier *verifier, const Op *op, size_t index) {
  const Type *source = operand_type(op, index);
  const Block *body = tile_region(op, 0);
  TILE_TRY(tile_require_shape(verifier, op, "each operand", source, operand_type(op, 0)));
  Type shape = *source;
  if (op->kind == OP_REDUCE)
    for (int dim = (int)tile_op_integer(op, ATTR_DIM) + 1; dim < source->rank; dim++)
      shape.shape[dim - 1] = source->shape[dim];
  shape.rank -= op->kind == OP_REDUCE;
  TILE_TRY(tile_require_tile(verifier, op, "a result", result_type(op, index), source->element, &shape));

  const Attr *identity = &tile_op_attr(op, ATTR_IDENTITIES)->items[index];
  REQUIRE(verifier, op, identity->kind == ATTR_KIND_NUMBER, "expects its identities to be numbers");
  TILE_TRY(tile_require_type(verifier, op, "an identity", identity->type, source->element));
  shape.rank = 0;
  const Value *scalars[] = {tile_argument(body, 2 * index), tile_argument(body, 2 * index + 1),
                            tile_operand(body->last, index)};
  for (size_t i = 0; i < COUNT_OF(scalars) && scalars[i]; i++)
    TILE_TRY(tile_require_tile(verifier, op, i < 2 ? "an argument of its body" : "a yielded value", scalars[i]->type,
                               source->element, &shape));
  return TILE_OK;
}

TileStatus tile_rule_reduction(Verifier *verifier, const Op *op) {
  size_t count = op->operands.count;
  const Block *body = tile_region(op, 0);
  REQUIRE(verifier, op, count > 0, "expects at least 1 operand");
  REQUIRE(verifier, op, op->results.count == count, "expects a result for each of %zu operands, found %zu", count,
          op->results.count);
  size_t identities = tile_op_attr(op, ATTR_IDENTITIES)->count;
  REQUIRE(verifier, op, identities == count, "expects an identity for each of %zu operands, found %zu", count,
          identities);
  int64_t dim = tile_op_integer(op, ATTR_DIM);
  REQUIRE(verifier, op, dim >= 0 && dim < operand_type(op, 0)->rank,
          "expects dim to be a dimension of %s, found %" PRId64, spelled(verifier, operand_type(op, 0)), dim);
  REQUIRE(verifier, op, body->arguments.count == 2 * count, "expects its body to have %zu arguments, found %zu",
          2 * count, body->arguments.count);
  REQUIRE(verifier, op, body->last && body->last->kind == OP_YIELD && body->last->operands.count == count,
          "expects its body to end in a yield of %zu value%s", count, count == 1 ? "" : "s");
  for (size_t i = 0; i < count; i++)
    TILE_TRY(verify_reduced(verifier, op, i));
  return TILE_OK;
}

// The values are checked by the op that receives them.
TileStatus tile_rule_yield(Verifier *verifier, const Op *op) {
  const Op *parent = tile_op_parent(op);
  REQUIRE(verifier, op,
          parent && (parent->kind == OP_IF || parent->kind == OP_REDUCE || parent->kind == OP_SCAN ||
                     tile_op_kind_is_schedule(parent->kind)),
          "expects to end a region of 'if', 'reduce' or 'scan', found '%s'", parent ? tile_op_name(parent) : "module");
  return TILE_OK;
}

// The op that a jump leaves, past any branches.
static const Op *jump_target(const Op *op) {
  do
    op = tile_op_parent(op);
  while (op && (op->kind == OP_IF || tile_op_kind_is_schedule(op->kind)));
  return op;
}

TileStatus tile_rule_continue(Verifier *verifier, const Op *op) {
  const Op *loop = jump_target(op);
  REQUIRE(verifier, op, loop && (loop->kind == OP_FOR || loop->kind == OP_LOOP),
          "expects to be in 'for' or 'loop', found '%s'", loop ? tile_op_name(loop) : "module");
  return verify_passed(verifier, op, 0, after(tile_region(loop, 0)->arguments, loop->kind == OP_FOR),
                       "the loop's iter_values");
}

TileStatus tile_rule_break(Verifier *verifier, const Op *op) {
  const Op *loop = jump_target(op);
  REQUIRE(verifier, op, loop && loop->kind == OP_LOOP, "expects to be in 'loop', found '%s'",
          loop ? tile_op_name(loop) : "module");
  return verify_passed(verifier, op, 0, loop->results, "the loop's results");
}

TileStatus tile_rule_return(Verifier *verifier, const Op *op) {
  const Op *function = jump_target(op);
  while (function && function->kind == OP_LOOP)
    function = jump_target(function);
  REQUIRE(verifier, op, function && tile_op_has_trait(function, TRAIT_SYMBOL),
          "expects to be in 'entry', 'if' or 'loop', found '%s'", function ? tile_op_name(function) : "module");
  return verify_passed(verifier, op, 0, function->results, "the function's results");
}
