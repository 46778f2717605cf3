// Rules of the ops that make tiles and rearrange them.
#include "IR/VerifierOps.h"

#include "Support/Bits.h"

#include <inttypes.h>

TileStatus tile_rule_constant(Verifier *verifier, const Op *op) {
  const Attr *value = tile_op_attr(op, ATTR_VALUE);
  TILE_TRY(tile_require_type(verifier, op, "its value", value->type, result_type(op, 0)));
  REQUIRE(verifier, op, value->count == 1 || value->count == (size_t)tile_type_count(value->type),
          "has %zu elements for %s", value->count, spelled(verifier, value->type));
  return TILE_OK;
}

TileStatus tile_rule_iota(Verifier *verifier, const Op *op) {
  const Type *type = result_type(op, 0);
  REQUIRE(verifier, op, type->rank == 1, "expects a result of rank 1, found %s", spelled(verifier, type));
  REQUIRE(verifier, op, (uint64_t)type->shape[0] - 1 <= low_mask(tile_type_bits(type->element)),
          "cannot count to %" PRId64 " in %s", type->shape[0] - 1, spelled(verifier, type->element));
  return TILE_OK;
}

static TileStatus require_same_element(Verifier *verifier, const Op *op, const Type *a, const Type *b) {
  REQUIRE(verifier, op, a->element == b->element, "expects one element type, found %s and %s", spelled(verifier, a),
          spelled(verifier, b));
  return TILE_OK;
}

static TileStatus require_same_element_and_rank(Verifier *verifier, const Op *op, const Type *a, const Type *b) {
  REQUIRE(verifier, op, a->rank == b->rank, "expects one rank, found %s and %s", spelled(verifier, a),
          spelled(verifier, b));
  return require_same_element(verifier, op, a, b);
}

TileStatus tile_rule_broadcast(Verifier *verifier, const Op *op) {
  const Type *from = operand_type(op, 0);
  const Type *to = result_type(op, 0);
  TILE_TRY(require_same_element_and_rank(verifier, op, from, to));
  for (int dim = 0; dim < from->rank; dim++)
    REQUIRE(verifier, op, from->shape[dim] == 1 || from->shape[dim] == to->shape[dim],
            "stretches only dimensions of size 1, found %s to %s", spelled(verifier, from), spelled(verifier, to));
  return TILE_OK;
}

TileStatus tile_rule_reshape(Verifier *verifier, const Op *op) {
  const Type *from = operand_type(op, 0);
  const Type *to = result_type(op, 0);
  REQUIRE(verifier, op, tile_type_count(from) == tile_type_count(to),
          "expects to keep the number of elements, found %s to %s", spelled(verifier, from), spelled(verifier, to));
  return require_same_element(verifier, op, from, to);
}

TileStatus tile_rule_permute(Verifier *verifier, const Op *op) {
  const Type *from = operand_type(op, 0);
  const Attr *permutation = tile_op_attr(op, ATTR_PERMUTATION);
  REQUIRE(verifier, op, from->rank >= 2, "expects a tile of rank 2 or more, found %s", spelled(verifier, from));
  REQUIRE(verifier, op, permutation->count == (size_t)from->rank, "expects a permutation of %d dimensions, found %zu",
          from->rank, permutation->count);
  Type permuted = *from;
  uint32_t seen = 0;
  for (int dim = 0; dim < from->rank; dim++) {
    int64_t source = permutation->integers[dim];
    REQUIRE(verifier, op, source >= 0 && source < from->rank && !(seen >> source & 1),
            "expects each dimension from 0 to %d once, found %" PRId64 " at place %d", from->rank - 1, source, dim);
    seen |= 1U << source;
    permuted.shape[dim] = from->shape[source];
  }
  return tile_require_tile(verifier, op, "its result", result_type(op, 0), from->element, &permuted);
}

TileStatus tile_rule_cat(Verifier *verifier, const Op *op) {
  const Type *lhs = operand_type(op, 0);
  const Type *rhs = operand_type(op, 1);
  TILE_TRY(require_same_element_and_rank(verifier, op, lhs, rhs));
  int64_t dim = tile_op_integer(op, ATTR_DIM);
  REQUIRE(verifier, op, dim >= 0 && dim < lhs->rank, "expects dim to be a dimension of %s, found %" PRId64,
          spelled(verifier, lhs), dim);
  Type expected = *lhs;
  expected.shape[dim] = rhs->shape[dim];
  TILE_TRY(tile_require_tile(verifier, op, "operand 1", rhs, lhs->element, &expected));
  expected.shape[dim] += lhs->shape[dim];
  return tile_require_tile(verifier, op, "its result", result_type(op, 0), lhs->element, &expected);
}

static TileStatus verify_slice(Verifier *verifier, const Op *op, const Type *part, const Type *whole, size_t indices) {
  TILE_TRY(require_same_element_and_rank(verifier, op, part, whole));
  for (int dim = 0; dim < whole->rank; dim++)
    REQUIRE(verifier, op, part->shape[dim] <= whole->shape[dim], "expects a slice that divides %s, found %s",
            spelled(verifier, whole), spelled(verifier, part));
  REQUIRE(verifier, op, indices == (size_t)whole->rank, "expects an index for each dimension of %s, found %zu",
          spelled(verifier, whole), indices);
  return TILE_OK;
}

TileStatus tile_rule_extract(Verifier *verifier, const Op *op) {
  return verify_slice(verifier, op, result_type(op, 0), operand_type(op, 0), op->operands.count - 1);
}

TileStatus tile_rule_insert(Verifier *verifier, const Op *op) {
  return verify_slice(verifier, op, operand_type(op, 0), result_type(op, 0), op->operands.count - 2);
}

TileStatus tile_rule_pack(Verifier *verifier, const Op *op) {
  const Type *bytes = op->kind == OP_PACK ? result_type(op, 0) : operand_type(op, 0);
  const Type *numbers = op->kind == OP_PACK ? operand_type(op, 0) : result_type(op, 0);
  REQUIRE(verifier, op, bytes->rank == 1 && numbers->rank == 1, "expects tiles of rank 1, found %s and %s",
          spelled(verifier, operand_type(op, 0)), spelled(verifier, result_type(op, 0)));
  REQUIRE(verifier, op, bytes->element->kind == TYPE_I8, "expects the packed tile to hold i8, found %s",
          spelled(verifier, bytes));
  int bits = tile_type_bits(numbers->element);
  REQUIRE(verifier, op, numbers->element->kind != TYPE_POINTER && bits != 8,
          "expects the unpacked tile to hold numbers that are not 8 bits wide, found %s", spelled(verifier, numbers));
  REQUIRE(verifier, op, numbers->shape[0] * bits == bytes->shape[0] * 8,
          "expects tiles of one size in bytes, found %s and %s", spelled(verifier, operand_type(op, 0)),
          spelled(verifier, result_type(op, 0)));
  return TILE_OK;
}
