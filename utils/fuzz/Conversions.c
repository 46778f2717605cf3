// Brings values to the type and the range that their user needs.
#include "fuzz/Generator.h"

Value *fuzz_float(Generator *g, const Type *type, double value) {
  uint64_t bits = tile_float_encode(tile_float_format(type->element), value, FLOAT_NEAREST_EVEN, false);
  return tile_build_constant(here(g), type, bits);
}

Value *fuzz_select(Generator *g, Value *mask, Value *chosen, Value *otherwise) {
  return tile_build_value(here(g), OP_SELECT, chosen->type, VALUES(mask, chosen, otherwise));
}

Value *fuzz_binary(Generator *g, OpKind kind, Value *lhs, Value *rhs) {
  Value *result = tile_build_binary(here(g), kind, lhs, rhs);
  if (kind == OP_ADDF || kind == OP_SUBF || kind == OP_MULF)
    tile_op_set_integer(result->op, ATTR_ROUNDING, ROUND_NEAREST_EVEN);
  return result;
}

static Value *compare_floats(Generator *g, Comparison comparison, Value *lhs, Value *rhs) {
  Value *mask = tile_build_value(here(g), OP_CMPF, fuzz_with_kind(g, lhs->type, TYPE_I1), VALUES(lhs, rhs));
  tile_op_set_integer(mask->op, ATTR_COMPARISON, comparison);
  tile_op_set_integer(mask->op, ATTR_ORDERED, true);
  return mask;
}

Value *fuzz_below(Generator *g, Value *integers, int64_t limit) {
  if (is_power_of_two((uint64_t)limit) && !chance(g, 20))
    return tile_build_binary_constant(here(g), OP_ANDI, integers, limit - 1);
  if (limit == 1 || chance(g, 25))
    return tile_build_binary_constant(here(g), OP_MINI, integers, limit - 1);
  return tile_build_binary_constant(here(g), OP_REMI, integers, limit);
}

static Value *to_integers(Generator *g, Known known) {
  Value *result =
      tile_build_value(here(g), OP_FTOI, fuzz_with_kind(g, known.value->type, TYPE_I32), VALUES(known.value));
  tile_op_set_integer(result->op, ATTR_SIGNED, true);
  tile_op_set_integer(result->op, ATTR_ROUNDING, ROUND_NEAREST_INT_TO_ZERO);
  if (!known.need.bound)
    tile_op_set_integer(result->op, ATTR_SATURATING, true);
  return result;
}

static Value *to_floats(Generator *g, Value *integers, TypeKind kind) {
  Value *result = tile_build_value(here(g), OP_ITOF, fuzz_with_kind(g, integers->type, kind), VALUES(integers));
  tile_op_set_integer(result->op, ATTR_SIGNED, true);
  tile_op_set_integer(result->op, ATTR_ROUNDING, ROUND_NEAREST_EVEN);
  return result;
}

static Value *cast_floats(Generator *g, Value *floats, TypeKind kind) {
  Value *result = tile_build_float_cast(here(g), floats, kind);
  if (result != floats && kind == TYPE_F8E8M0FNU)
    tile_op_set_integer(result->op, ATTR_ROUNDING, ROUND_ZERO);
  return result;
}

bool fuzz_meets(Known known, Need need) {
  bool is_small = !need.bound || (known.need.bound && known.need.bound <= need.bound);
  return !tile_type_is_float(known.value->type->element) ||
         (is_small && (known.need.signed_zeros || !need.signed_zeros));
}

// Unlike clamping, this keeps the low bits of large numbers, and so any fault in them.
static Value *wrap(Generator *g, Known known, int64_t bound) {
  int64_t half = (int64_t)1 << log2_floor((uint64_t)bound);
  Value *low = tile_build_binary_constant(here(g), OP_ANDI, to_integers(g, known), 2 * half - 1);
  return to_floats(g, tile_build_binary_constant(here(g), OP_SUBI, low, half), kind_of(known.value->type));
}

static Value *clamp(Generator *g, Known known, int64_t bound) {
  const Type *type = known.value->type;
  Value *value = known.need.bound ? known.value : tile_build_value(here(g), OP_FLOOR, type, VALUES(known.value));
  value = fuzz_binary(g, OP_MINF, value, fuzz_float(g, type, (double)bound));
  return fuzz_binary(g, OP_MAXF, value, fuzz_float(g, type, (double)-bound));
}

Value *fuzz_fit(Generator *g, Known known, Need need) {
  if (fuzz_meets(known, need))
    return known.value;
  TypeKind kind = kind_of(known.value->type);
  if (!has_arithmetic(kind))
    known.value = cast_floats(g, known.value, TYPE_F32);
  if (!fuzz_meets(known, (Need){need.bound})) {
    if (!chance(g, 25))
      return cast_floats(g, wrap(g, known, need.bound), kind);
    known.value = clamp(g, known, need.bound);
  }
  if (need.signed_zeros && !known.need.signed_zeros)
    known.value = fuzz_binary(g, OP_ADDF, known.value, fuzz_float(g, known.value->type, 0));
  return cast_floats(g, known.value, kind);
}

Known fuzz_convert(Generator *g, Known known, TypeKind kind) {
  TypeKind from = kind_of(known.value->type);
  if (kind <= TYPE_I64)
    return (Known){tile_build_resize(here(g), from <= TYPE_I64 ? known.value : to_integers(g, known), kind, true)};
  if (from <= TYPE_I64) {
    Value *wide = from == TYPE_I4 ? tile_build_resize(here(g), known.value, TYPE_I8, true) : known.value;
    known = (Known){to_floats(g, wide, kind == TYPE_F8E8M0FNU ? TYPE_F32 : kind), ANY_SIGNED_NUMBERS};
  }
  if (known.need.bound > fuzz_exact_limit(kind) || kind == TYPE_F8E8M0FNU)
    known.need.bound = 0;
  return (Known){cast_floats(g, known.value, kind), known.need};
}

Value *fuzz_exact_bits(Generator *g, const Type *type) {
  Value *value = fuzz_value(g, type, ANY_SIGNED_NUMBERS);
  if (tile_type_is_integer(type->element) || kind_of(type) == TYPE_F4E2M1FN)
    return value;
  Value *wide = has_arithmetic(kind_of(type)) ? value : cast_floats(g, value, TYPE_F32);
  Value *is_number = compare_floats(g, COMPARE_EQUAL, wide, wide);
  return fuzz_select(g, is_number, value, fuzz_float(g, type, 2));
}
