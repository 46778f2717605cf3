// Picks types, shapes and needs.
#include "fuzz/Generator.h"

TypeKind fuzz_pick_kind(Generator *g) {
  static const TypeKind kinds[] = {TYPE_I32,       TYPE_F32,       TYPE_F16,      TYPE_I8,       TYPE_I16,  TYPE_I64,
                                   TYPE_BF16,      TYPE_F64,       TYPE_I1,       TYPE_F8E4M3FN, TYPE_TF32, TYPE_F8E5M2,
                                   TYPE_F8E8M0FNU, TYPE_F8E5M3FNU, TYPE_F4E2M1FN, TYPE_I4};
  return kinds[PICK_WEIGHTED(g, 18, 20, 10, 7, 5, 7, 7, 5, 5, 3, 2, 2, 1, 1, 2, 1)];
}

const Type *fuzz_tile(Generator *g, TypeKind kind, int rank, const int64_t *shape) {
  return tile_type_tile(g->module, tile_type_simple(g->module, kind), rank, shape);
}

const Type *fuzz_with_kind(Generator *g, const Type *shaped, TypeKind kind) {
  return fuzz_tile(g, kind, shaped->rank, shaped->shape);
}

const Type *fuzz_pick_shape(Generator *g, TypeKind kind, int bits) {
  int rank = PICK_WEIGHTED(g, bits ? 0 : 8, 4, 9, 4, 2);
  int64_t shape[LARGEST_RANK] = {0};
  for (int dim = 0; dim < rank; dim++) {
    int left = rank - dim;
    int taken = left == 1 ? bits : pick(g, smaller(bits, 2 * bits / left + 1) + 1);
    shape[dim] = (int64_t)1 << taken;
    bits -= taken;
  }
  return fuzz_tile(g, kind, rank, shape);
}

const Type *fuzz_pick_type(Generator *g) {
  TypeKind kind = fuzz_pick_kind(g);
  int fitting = log2_floor((uint64_t)(g->most_work / 4 / g->scope->repeats));
  int bits = (int)smaller(g->tile_bits, fitting) - PICK_WEIGHTED(g, g->is_split ? 40 : 8, 3, 2, 1, 1);
  return fuzz_pick_shape(g, kind, (int)larger(bits, kind == TYPE_F4E2M1FN));
}

void fuzz_pick_permutation(Generator *g, int rank, int64_t *permutation) {
  for (int dim = 0; dim < rank; dim++) {
    int other = dim - pick(g, dim + 1);
    permutation[dim] = dim;
    permutation[dim] = permutation[other];
    permutation[other] = dim;
  }
}

bool fuzz_is_legal(const Type *tile) {
  return kind_of(tile) != TYPE_F4E2M1FN || tile_type_count(tile) > 1;
}

int64_t fuzz_exact_limit(TypeKind kind) {
  static const int bits[] = {[TYPE_F4E2M1FN] = 2,  [TYPE_F8E4M3FN] = 4, [TYPE_F8E5M2] = 3, [TYPE_F8E8M0FNU] = 1,
                             [TYPE_F8E5M3FNU] = 4, [TYPE_F16] = 11,     [TYPE_BF16] = 8,   [TYPE_TF32] = 11,
                             [TYPE_F32] = 22,      [TYPE_F64] = 30};
  return (int64_t)1 << bits[kind];
}

Need fuzz_pick_need(Generator *g, TypeKind kind) {
  Need need = {0};
  need.bound = chance(g, 40) && kind > TYPE_I64 ? fuzz_exact_limit(kind) : 0;
  need.signed_zeros = chance(g, 50);
  return need;
}
