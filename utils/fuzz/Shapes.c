// Ops that rearrange elements.
#include "fuzz/Generator.h"

static Value *reshape(Generator *g, Value *value, const Type *shaped) {
  return tile_build_reshape(here(g), value, shaped->rank, shaped->shape);
}

static const Type *intern(Generator *g, const Type *prototype) {
  return tile_type_intern(g->module, prototype);
}

static Type pick_part(Generator *g, const Type *whole) {
  Type part = *whole;
  for (int dim = 0; dim < part.rank; dim++)
    part.shape[dim] >>= smaller(PICK_WEIGHTED(g, 3, 2, 1, 1), log2_floor((uint64_t)part.shape[dim]));
  return part;
}

Known fuzz_broadcast(Generator *g, const Type *type, Need need) {
  Type source = *type;
  int64_t *groups = NEW_ARRAY(g->module->arena, int64_t, LARGEST_RANK);
  for (int dim = 0; dim < type->rank; dim++) {
    source.shape[dim] = chance(g, 50) ? type->shape[dim] : 1;
    groups[dim] = type->shape[dim] / source.shape[dim];
  }
  if (!fuzz_is_legal(&source))
    return (Known){0};
  Value *value = fuzz_value(g, intern(g, &source), need);
  value = tile_build_value(here(g), OP_BROADCAST, type, VALUES(value));
  if (chance(g, 25) && tile_type_is_integer(type->element))
    value =
        fuzz_assume(here(g), value, (Attr){ATTR_KIND_SAME_ELEMENTS, .count = (size_t)type->rank, .integers = groups});
  return (Known){value, need};
}

Known fuzz_reshape(Generator *g, const Type *type, Need need) {
  Value *source = fuzz_value(g, fuzz_pick_shape(g, kind_of(type), index_bits(type)), need);
  return (Known){tile_build_value(here(g), OP_RESHAPE, type, VALUES(source)), need};
}

Known fuzz_permute(Generator *g, const Type *type, Need need) {
  if (type->rank < 2)
    return (Known){fuzz_shuffle(g, fuzz_value(g, type, need)), need};
  int64_t permutation[LARGEST_RANK] = {1, 0};
  if (type->rank > 2)
    fuzz_pick_permutation(g, type->rank, permutation);
  Type source = *type;
  for (int dim = 0; dim < type->rank; dim++)
    source.shape[permutation[dim]] = type->shape[dim];
  return (Known){tile_build_permute(here(g), fuzz_value(g, intern(g, &source), need), permutation), need};
}

Known fuzz_cat(Generator *g, const Type *type, Need need) {
  if (!type->rank)
    return (Known){0};
  int dim = pick(g, type->rank);
  Type half = *type;
  half.shape[dim] /= 2;
  if (!half.shape[dim] || !fuzz_is_legal(&half))
    return (Known){0};
  Value *first = fuzz_value(g, intern(g, &half), need);
  Value *second = fuzz_value(g, first->type, need);
  Value *result = tile_build_value(here(g), OP_CAT, type, VALUES(first, second));
  tile_op_set_integer(result->op, ATTR_DIM, dim);
  return (Known){result, need};
}

// `leading` is the operands before the indices.
static Value *build_slicing(Generator *g, OpKind kind, Values leading, const Type *part, const Type *whole) {
  Value *operands[2 + LARGEST_RANK];
  size_t count = 0;
  for (; count < leading.count; count++)
    operands[count] = leading.items[count];
  for (int dim = 0; dim < whole->rank; dim++) {
    int64_t slices = whole->shape[dim] / part->shape[dim];
    if (slices > 1 && chance(g, 35))
      operands[count++] = fuzz_index(g, tile_type_scalar(g->module, TYPE_I32), slices);
    else
      operands[count++] = tile_build_integer(here(g), TYPE_I32, pick(g, slices));
  }
  return tile_build_value(here(g), kind, kind == OP_EXTRACT ? part : whole, (Values){operands, count});
}

Known fuzz_extract(Generator *g, const Type *type, Need need) {
  Type whole = *type;
  for (int dim = 0; dim < type->rank; dim++)
    whole.shape[dim] <<= smaller(PICK_WEIGHTED(g, 2, 3, 1, 1), larger(0, g->tile_bits + 1 - index_bits(&whole)));
  Value *source = fuzz_value(g, intern(g, &whole), need);
  return (Known){build_slicing(g, OP_EXTRACT, VALUES(source), type, source->type), need};
}

Known fuzz_insert(Generator *g, const Type *type, Need need) {
  Type shape = pick_part(g, type);
  if (!fuzz_is_legal(&shape))
    return (Known){0};
  Value *part = fuzz_value(g, intern(g, &shape), need);
  Value *whole = fuzz_value(g, type, need);
  return (Known){build_slicing(g, OP_INSERT, VALUES(part, whole), part->type, type), need};
}

static bool is_packable(const Type *element) {
  return tile_type_bits(element) != 8 && element->kind != TYPE_TF32;
}

// Through bytes, from any type whose tile has as many bits.
Known fuzz_repack(Generator *g, const Type *type, Need need) {
  (void)need;
  int64_t bits = tile_type_count(type) * tile_type_bits(type->element);
  const Type *element = tile_type_simple(g->module, fuzz_pick_kind(g));
  int64_t count = bits / tile_type_bits(element);
  bool is_bytes = kind_of(type) == TYPE_I8;
  if (bits < 8 || !count || count > 4 << g->tile_bits || !(is_bytes || is_packable(type->element)))
    return (Known){0};
  const Type *bytes = fuzz_tile(g, TYPE_I8, 1, (int64_t[]){bits / 8});
  Value *value = fuzz_exact_bits(g, is_packable(element) ? fuzz_tile(g, element->kind, 1, &count) : bytes);
  if (value->type != bytes)
    value = tile_build_value(here(g), OP_PACK, bytes, VALUES(value));
  if (!is_bytes)
    value = tile_build_value(here(g), OP_UNPACK, fuzz_tile(g, kind_of(type), 1, (int64_t[]){tile_type_count(type)}),
                             VALUES(value));
  return (Known){reshape(g, value, type), ANY_SIGNED_NUMBERS};
}

Value *fuzz_reform(Generator *g, Value *value, const Type *shaped) {
  int64_t have = tile_type_count(value->type);
  int64_t want = tile_type_count(shaped);
  if (have == want)
    return reshape(g, value, shaped);
  int inner = pick(g, 2);
  Type small = {TYPE_TILE, 2, value->type->element, .shape = {1, 1}};
  small.shape[inner] = smaller(have, want);
  Type large = small;
  large.shape[!inner] = larger(have, want) / smaller(have, want);
  if (have < want)
    return reshape(g, tile_build_broadcast(here(g), reshape(g, value, &small), &large), shaped);
  Value *operands[] = {reshape(g, value, &large), NULL, NULL};
  operands[1 + inner] = tile_build_integer(here(g), TYPE_I32, 0);
  operands[2 - inner] = tile_build_integer(here(g), TYPE_I32, pick(g, have / want));
  return reshape(g, tile_build_value(here(g), OP_EXTRACT, intern(g, &small), (Values){operands, 3}), shaped);
}

Value *fuzz_shuffle(Generator *g, Value *value) {
  const Type *type = value->type;
  const Type *shaped = type->rank > 1 && !chance(g, 50) ? type : fuzz_pick_shape(g, kind_of(type), index_bits(type));
  if (!shaped->rank)
    return value;
  int64_t permutation[LARGEST_RANK] = {1, 0};
  if (shaped->rank != 2)
    fuzz_pick_permutation(g, shaped->rank, permutation);
  return reshape(g, tile_build_permute(here(g), reshape(g, value, shaped), permutation), type);
}

static Value *swap_halves(Generator *g, Value *value) {
  Type half = *value->type;
  int dim = pick(g, half.rank);
  if (half.shape[dim] == 1)
    return value;
  half.shape[dim] /= 2;
  Value *halves[2];
  for (int i = 0; i < 2; i++) {
    Value *operands[1 + LARGEST_RANK] = {value};
    for (int other = 0; other < half.rank; other++)
      operands[1 + other] = tile_build_integer(here(g), TYPE_I32, other == dim ? i : 0);
    halves[i] = tile_build_value(here(g), OP_EXTRACT, intern(g, &half), (Values){operands, 1 + (size_t)half.rank});
  }
  Value *result = tile_build_value(here(g), OP_CAT, value->type, VALUES(halves[1], halves[0]));
  tile_op_set_integer(result->op, ATTR_DIM, dim);
  return result;
}

void fuzz_store_chain(Generator *g) {
  enum { LONGEST = 24 };
  const Type *type = fuzz_pick_shape(g, chance(g, 50) ? TYPE_I32 : TYPE_I16, g->tile_bits);
  Value *value = fuzz_value(g, type, ANY_NUMBERS);
  for (int left = 1 + pick(g, LONGEST); left > 0; left--) {
    fuzz_choices_enter(g->choices);
    int how = PICK_WEIGHTED(g, 1, 1, type->rank > 0);
    Value *moved = how == 0   ? reshape(g, value, fuzz_pick_shape(g, kind_of(type), g->tile_bits))
                   : how == 1 ? fuzz_shuffle(g, value)
                              : swap_halves(g, value);
    // Adding an even number can be undone, so no step hides a fault of an earlier one.
    moved = reshape(g, tile_build_binary_constant(here(g), OP_MULI, moved, 2), type);
    value = tile_build_binary(here(g), OP_ADDI, value, moved);
    g->work += g->scope->repeats * tile_type_count(type);
    fuzz_choices_leave(g->choices);
  }
  fuzz_store(g, (Known){value}, 0);
}
