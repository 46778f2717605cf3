// Rules of arithmetic, conversions, matrix MMAs and assumptions.
#include "IR/VerifierOps.h"

#include "IR/Dense.h"
#include "Support/Bits.h"

#include <inttypes.h>

static const char *rounding_name(const Op *op) {
  return tile_enumerator_name(ATTR_ROUNDING, tile_op_integer(op, ATTR_ROUNDING));
}

TileStatus tile_rule_float_modes(Verifier *verifier, const Op *op) {
  const Type *element = result_type(op, 0)->element;
  if (element->kind == TYPE_F32)
    return TILE_OK;
  REQUIRE(verifier, op, !tile_op_integer(op, ATTR_FLUSH_TO_ZERO), "takes flush_to_zero only for f32, found %s",
          spelled(verifier, element));
  int64_t rounding = tile_op_integer(op, ATTR_ROUNDING);
  REQUIRE(verifier, op, rounding != ROUND_APPROX && (rounding != ROUND_FULL || op->kind != OP_DIVF),
          "takes rounding<%s> only for f32, found %s", rounding_name(op), spelled(verifier, element));
  return TILE_OK;
}

TileStatus tile_rule_fpowi(Verifier *verifier, const Op *op) {
  REQUIRE(verifier, op, operand_type(op, 1)->element->kind != TYPE_I64,
          "expects an exponent of at most 32 bits, found %s", spelled(verifier, operand_type(op, 1)));
  return TILE_OK;
}

TileStatus tile_rule_negi(Verifier *verifier, const Op *op) {
  REQUIRE(verifier, op, tile_op_integer(op, ATTR_OVERFLOW) != OVERFLOW_NO_UNSIGNED_WRAP,
          "cannot promise no_unsigned_wrap");
  return TILE_OK;
}

TileStatus tile_rule_divi(Verifier *verifier, const Op *op) {
  REQUIRE(verifier, op, tile_op_integer(op, ATTR_SIGNED) || tile_op_integer(op, ATTR_ROUNDING) != ROUND_NEGATIVE_INF,
          "takes rounding<negative_inf> only when signed");
  return TILE_OK;
}

TileStatus tile_rule_compare(Verifier *verifier, const Op *op) {
  return tile_require_type(verifier, op, "operand 1", operand_type(op, 1), operand_type(op, 0));
}

TileStatus tile_rule_select(Verifier *verifier, const Op *op) {
  REQUIRE(verifier, op, result_type(op, 0)->element->kind != TYPE_F4E2M1FN || tile_has_unpacked_nibbles(op),
          "cannot choose between elements of f4E2M1FN");
  return TILE_OK;
}

TileStatus tile_rule_bitcast(Verifier *verifier, const Op *op) {
  const Type *from = operand_type(op, 0)->element;
  const Type *to = result_type(op, 0)->element;
  REQUIRE(verifier, op, tile_type_written_bits(from) == tile_type_written_bits(to),
          "expects elements of one width, found %s and %s", spelled(verifier, from), spelled(verifier, to));
  return TILE_OK;
}

TileStatus tile_rule_resize(Verifier *verifier, const Op *op) {
  const Type *from = operand_type(op, 0)->element;
  const Type *to = result_type(op, 0)->element;
  bool widens = op->kind == OP_EXTI;
  REQUIRE(verifier, op, widens ? to->kind > from->kind : to->kind < from->kind, "expects a result %s than %s, found %s",
          widens ? "wider" : "narrower", spelled(verifier, from), spelled(verifier, to));
  return TILE_OK;
}

// The format's list of conversions that lose nothing. It leaves out those to 8 bits, and f8E8M0FNU to all but f64.
static bool widens_exactly(TypeKind from, TypeKind to) {
  if (from == TYPE_F8E8M0FNU)
    return to == TYPE_F64;
  if (from == TYPE_F8E5M3FNU)
    return to >= TYPE_BF16;
  return from < TYPE_F16 ? to >= TYPE_F16 : to > from && to >= TYPE_TF32;
}

static uint8_t conversion_roundings(TypeKind from, TypeKind to) {
  enum {
    NEAREST = 1 << ROUND_NEAREST_EVEN,
    ZERO = 1 << ROUND_ZERO,
    UP = 1 << ROUND_POSITIVE_INF,
    DOWN = 1 << ROUND_NEGATIVE_INF,
    AWAY = 1 << ROUND_NEAREST_AWAY,
  };
  // From bf16 to f16, NVIDIA's tools take only the first two.
  if (widens_exactly(from, to) || (from == TYPE_BF16 && to == TYPE_F16))
    return NEAREST | ZERO | UP | DOWN | AWAY;
  if (to < TYPE_F16)
    return to == TYPE_F8E8M0FNU ? ZERO | UP : NEAREST;
  if (from == TYPE_F64 && to == TYPE_F32)
    return NEAREST | ZERO | UP | DOWN;
  return from == TYPE_F32 && to == TYPE_TF32 ? NEAREST | ZERO | AWAY : NEAREST | ZERO;
}

TileStatus tile_rule_ftof(Verifier *verifier, const Op *op) {
  const Type *from = operand_type(op, 0)->element;
  const Type *to = result_type(op, 0)->element;
  REQUIRE(verifier, op, from != to, "expects two different types, found %s twice", spelled(verifier, from));
  AttrSlot slot = {FORM_ENUM, ATTR_ROUNDING, .allowed = conversion_roundings(from->kind, to->kind)};
  REQUIRE(verifier, op, tile_slot_allows(&slot, tile_op_integer(op, ATTR_ROUNDING)),
          "from %s to %s expects rounding_mode to be %s, found %s", spelled(verifier, from), spelled(verifier, to),
          tile_slot_choices(verifier->scratch, &slot), rounding_name(op));
  return TILE_OK;
}

TileStatus tile_rule_itof(Verifier *verifier, const Op *op) {
  REQUIRE(verifier, op, result_type(op, 0)->element->kind != TYPE_F8E8M0FNU,
          "cannot give f8E8M0FNU; convert through another float type");
  return TILE_OK;
}

// Whether `type` is rows x columns, after the batch dimension of `batched` if that has one.
static bool is_matrix(const Type *type, const Type *batched, int64_t rows, int64_t columns) {
  return type->rank == batched->rank && (type->rank == 2 || type->shape[0] == batched->shape[0]) &&
         type->shape[type->rank - 2] == rows && type->shape[type->rank - 1] == columns;
}

static TileStatus verify_mma(Verifier *verifier, const Op *op) {
  const Type *lhs = operand_type(op, 0);
  const Type *rhs = operand_type(op, 1);
  const Type *sum = result_type(op, 0);
  REQUIRE(verifier, op, lhs->element == rhs->element, "expects factors of one element type, found %s and %s",
          spelled(verifier, lhs), spelled(verifier, rhs));
  REQUIRE(verifier, op, lhs->rank == 2 || lhs->rank == 3, "expects tiles of rank 2 or 3, found %s",
          spelled(verifier, lhs));
  int64_t m = lhs->shape[lhs->rank - 2];
  int64_t k = lhs->shape[lhs->rank - 1];
  int64_t n = rhs->shape[lhs->rank - 1];
  REQUIRE(verifier, op, is_matrix(rhs, lhs, k, n) && is_matrix(sum, lhs, m, n),
          "expects shapes MxK, KxN and MxN, after any common batch dimension, found %s, %s and %s",
          spelled(verifier, lhs), spelled(verifier, rhs), spelled(verifier, sum));
  return TILE_OK;
}

TileStatus tile_rule_mmaf(Verifier *verifier, const Op *op) {
  TILE_TRY(verify_mma(verifier, op));
  TypeKind factor = operand_type(op, 0)->element->kind;
  TypeKind sum = result_type(op, 0)->element->kind;
  bool sums_in_f16 = factor == TYPE_F16 || factor == TYPE_F8E4M3FN || factor == TYPE_F8E5M2;
  REQUIRE(verifier, op, sums_in_f16 || factor >= TYPE_BF16, "cannot multiply %s", tile_type_kind_name(factor));
  TypeKind wide = factor == TYPE_F64 ? TYPE_F64 : TYPE_F32;
  REQUIRE(verifier, op, sum == wide || (sums_in_f16 && sum == TYPE_F16),
          "of %s expects to accumulate in %s%s, found %s", tile_type_kind_name(factor), sums_in_f16 ? "f16 or " : "",
          tile_type_kind_name(wide), tile_type_kind_name(sum));
  return TILE_OK;
}

TileStatus tile_rule_mmai(Verifier *verifier, const Op *op) {
  TILE_TRY(verify_mma(verifier, op));
  TypeKind factor = operand_type(op, 0)->element->kind;
  TypeKind sum = result_type(op, 0)->element->kind;
  REQUIRE(verifier, op, factor == TYPE_I8 && sum == TYPE_I32, "expects to multiply i8 into i32, found %s and %s",
          tile_type_kind_name(factor), tile_type_kind_name(sum));
  return TILE_OK;
}

static bool is_scaled_format(TypeKind factor, TypeKind scale, int64_t block) {
  if (factor == TYPE_F8E4M3FN || factor == TYPE_F8E5M2)
    return scale == TYPE_F8E8M0FNU && block == 32;
  if (factor != TYPE_F4E2M1FN)
    return false;
  if (scale == TYPE_F8E4M3FN)
    return block == 16;
  return (scale == TYPE_F8E8M0FNU || scale == TYPE_F8E5M3FNU) && (block == 16 || block == 32);
}

TileStatus tile_rule_mmaf_scaled(Verifier *verifier, const Op *op) {
  TILE_TRY(verify_mma(verifier, op));
  const Type *lhs = operand_type(op, 0);
  const Type *sum = result_type(op, 0);
  const Type *lhs_scale = operand_type(op, 3);
  const Type *rhs_scale = operand_type(op, 4);
  REQUIRE(verifier, op, sum->element->kind == TYPE_F32, "expects to accumulate in f32, found %s",
          spelled(verifier, sum));
  int last = lhs->rank - 1;
  int64_t blocks = lhs_scale->shape[last];
  REQUIRE(verifier, op,
          lhs_scale->element == rhs_scale->element && is_matrix(lhs_scale, lhs, sum->shape[last - 1], blocks) &&
              is_matrix(rhs_scale, lhs, blocks, sum->shape[last]),
          "expects scales of one element type and the shapes MxS and SxN, for the result %s, found %s and %s",
          spelled(verifier, sum), spelled(verifier, lhs_scale), spelled(verifier, rhs_scale));
  int64_t block = lhs->shape[last] / blocks;
  REQUIRE(verifier, op, is_scaled_format(lhs->element->kind, lhs_scale->element->kind, block),
          "has no format with one %s scale for every %" PRId64 " elements of %s", spelled(verifier, lhs_scale->element),
          block, spelled(verifier, lhs->element));
  return TILE_OK;
}

static bool holds_integers_or_pointers(const Type *type) {
  return type->kind == TYPE_TILE && !tile_type_is_float(type->element);
}

static TileStatus verify_div_by(Verifier *verifier, const Op *op, const Attr *predicate, const Type *type) {
  REQUIRE(verifier, op, predicate->integer > 0 && is_power_of_two((uint64_t)predicate->integer),
          "expects a divisor that is a power of two up to 2^62, found %" PRIu64, (uint64_t)predicate->integer);
  REQUIRE(verifier, op, holds_integers_or_pointers(type) || type->kind == TYPE_TENSOR_VIEW,
          "expects div_by of integers, pointers or a tensor_view, found %s", spelled(verifier, type));
  OptionalInteger every = predicate->first;
  OptionalInteger along = predicate->second;
  REQUIRE(verifier, op, every.present == along.present, "expects 'every' and 'along' together or not at all");
  if (!every.present)
    return TILE_OK;
  REQUIRE(verifier, op, type->kind == TYPE_TILE && along.value >= 0 && along.value < type->rank,
          "expects 'along' to be a dimension of a tile, found %" PRId64 " for %s", along.value,
          spelled(verifier, type));
  REQUIRE(verifier, op, every.value >= 0 && every.value <= type->shape[along.value],
          "expects 'every' to be from 0 to %" PRId64 ", found %" PRId64, type->shape[along.value], every.value);
  return TILE_OK;
}

static TileStatus verify_same_elements(Verifier *verifier, const Op *op, const Attr *predicate, const Type *type) {
  REQUIRE(verifier, op, holds_integers_or_pointers(type), "expects same_elements of integers or pointers, found %s",
          spelled(verifier, type));
  REQUIRE(verifier, op, predicate->count == (size_t)type->rank,
          "expects a group size for each dimension of %s, found %zu", spelled(verifier, type), predicate->count);
  for (int dim = 0; dim < type->rank; dim++)
    REQUIRE(verifier, op, predicate->integers[dim] >= 0 && predicate->integers[dim] <= type->shape[dim],
            "expects a group size from 0 to %" PRId64 ", found %" PRId64, type->shape[dim], predicate->integers[dim]);
  return TILE_OK;
}

static TileStatus verify_bounded(Verifier *verifier, const Op *op, const Attr *predicate, const Type *type) {
  REQUIRE(verifier, op, type->kind == TYPE_TILE && tile_type_is_integer(type->element),
          "expects bounds on integers, found %s", spelled(verifier, type));
  OptionalInteger bounds[] = {predicate->first, predicate->second};
  for (size_t i = 0; i < COUNT_OF(bounds); i++)
    REQUIRE(verifier, op,
            !bounds[i].present ||
                sign_extend((uint64_t)bounds[i].value, tile_type_bits(type->element)) == bounds[i].value,
            "expects bounds that a signed %s holds, found %" PRId64, spelled(verifier, type->element), bounds[i].value);
  REQUIRE(verifier, op, !bounds[0].present || !bounds[1].present || bounds[0].value <= bounds[1].value,
          "expects the lower bound first, found %" PRId64 " and %" PRId64, bounds[0].value, bounds[1].value);
  return TILE_OK;
}

TileStatus tile_rule_assume(Verifier *verifier, const Op *op) {
  const Attr *predicate = tile_op_attr(op, ATTR_PREDICATE);
  if (predicate->kind == ATTR_KIND_DIV_BY)
    return verify_div_by(verifier, op, predicate, result_type(op, 0));
  if (predicate->kind == ATTR_KIND_BOUNDED)
    return verify_bounded(verifier, op, predicate, result_type(op, 0));
  REQUIRE(verifier, op, predicate->kind == ATTR_KIND_SAME_ELEMENTS, "expects div_by, bounded or same_elements");
  return verify_same_elements(verifier, op, predicate, result_type(op, 0));
}
