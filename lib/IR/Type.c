#include "IR/Type.h"

#include "IR/IR.h"

#include <string.h>

static const struct {
  const char *name;
  int bits;
} kinds[] = {
    [TYPE_I1] = {"i1", 1},
    [TYPE_I4] = {"i4", 4},
    [TYPE_I8] = {"i8", 8},
    [TYPE_I16] = {"i16", 16},
    [TYPE_I32] = {"i32", 32},
    [TYPE_I64] = {"i64", 64},
    [TYPE_F4E2M1FN] = {"f4E2M1FN", 4},
    [TYPE_F8E4M3FN] = {"f8E4M3FN", 8},
    [TYPE_F8E5M2] = {"f8E5M2", 8},
    [TYPE_F8E8M0FNU] = {"f8E8M0FNU", 8},
    [TYPE_F8E5M3FNU] = {"f8E5M3FNU", 8},
    [TYPE_F16] = {"f16", 16},
    [TYPE_BF16] = {"bf16", 16},
    [TYPE_TF32] = {"tf32", 32},
    [TYPE_F32] = {"f32", 32},
    [TYPE_F64] = {"f64", 64},
    [TYPE_POINTER] = {"ptr", 64},
    [TYPE_TILE] = {"tile"},
    [TYPE_TOKEN] = {"token"},
    [TYPE_TENSOR_VIEW] = {"tensor_view"},
    [TYPE_PARTITION_VIEW] = {"partition_view"},
    [TYPE_STRIDED_VIEW] = {"strided_view"},
    [TYPE_GATHER_SCATTER_VIEW] = {"gather_scatter_view"},
    [TYPE_SHARED] = {"shared"},
    [TYPE_IN_FLIGHT] = {"in_flight"},
    [TYPE_RING] = {"ring"},
    [TYPE_DESCRIPTOR] = {"descriptor"},
};

const Type *tile_type_intern(Module *module, const Type *prototype) {
  int64_t key[7 + 3 * MAX_RANK];
  size_t words = 0;
  key[words++] = prototype->kind;
  key[words++] = prototype->rank;
  key[words++] = (intptr_t)prototype->element;
  key[words++] = (intptr_t)prototype->tensor;
  key[words++] = prototype->padding;
  key[words++] = prototype->sparse_dim;
  key[words++] = prototype->pointer_attribute;
  for (int dim = 0; dim < prototype->rank; dim++) {
    key[words++] = prototype->shape[dim];
    key[words++] = prototype->strides[dim];
    key[words++] = prototype->dim_map[dim];
  }
  const Type *type = tile_map_get_bytes(&module->types, key, words * sizeof *key);
  if (!type) {
    type = tile_duplicate(module->arena, prototype, sizeof *prototype);
    tile_map_put_bytes(module->arena, &module->types, key, words * sizeof *key, type);
  }
  return type;
}

const Type *tile_type_simple(Module *module, TypeKind kind) {
  return tile_type_intern(module, &(Type){kind});
}

const Type *tile_type_pointer(Module *module, const Type *pointee) {
  return tile_type_intern(module, &(Type){TYPE_POINTER, .element = pointee});
}

const Type *tile_type_tile(Module *module, const Type *element, int rank, const int64_t *shape) {
  Type type = {TYPE_TILE, rank, element};
  for (int dim = 0; dim < rank; dim++)
    type.shape[dim] = shape[dim];
  return tile_type_intern(module, &type);
}

const Type *tile_type_scalar(Module *module, TypeKind kind) {
  return tile_type_tile(module, tile_type_simple(module, kind), 0, NULL);
}

const Type *tile_type_with_element(Module *module, const Type *shaped, const Type *element) {
  Type type = *shaped;
  type.element = element;
  return tile_type_intern(module, &type);
}

const Type *tile_type_without_dim(Module *module, const Type *tile, int dim) {
  int64_t shape[MAX_RANK];
  for (int kept = 0; kept < tile->rank - 1; kept++)
    shape[kept] = tile->shape[kept + (kept >= dim)];
  return tile_type_tile(module, tile->element, tile->rank - 1, shape);
}

const Type *tile_type_with_kind(Module *module, const Type *shaped, TypeKind kind) {
  Type type = *shaped;
  type.kind = kind;
  return tile_type_intern(module, &type);
}

int tile_type_bits(const Type *element) {
  return kinds[element->kind].bits;
}

int tile_type_bytes(const Type *element) {
  return (tile_type_bits(element) + 7) / 8;
}

FloatFormat tile_float_format(const Type *element) {
  static const FloatFormat formats[] = {[TYPE_F4E2M1FN] = FLOAT_E2M1,  [TYPE_F8E4M3FN] = FLOAT_E4M3,
                                        [TYPE_F8E5M2] = FLOAT_E5M2,    [TYPE_F8E8M0FNU] = FLOAT_E8M0,
                                        [TYPE_F8E5M3FNU] = FLOAT_E5M3, [TYPE_F16] = FLOAT_F16,
                                        [TYPE_BF16] = FLOAT_BF16,      [TYPE_TF32] = FLOAT_TF32,
                                        [TYPE_F32] = FLOAT_F32,        [TYPE_F64] = FLOAT_F64};
  return formats[element->kind];
}

int64_t tile_type_count(const Type *shaped) {
  int64_t count = 1;
  for (int dim = 0; dim < shaped->rank; dim++)
    count *= shaped->shape[dim];
  return count;
}

bool tile_type_same_shape(const Type *a, const Type *b) {
  return a->rank == b->rank && memcmp(a->shape, b->shape, (size_t)a->rank * sizeof *a->shape) == 0;
}

PointerAttribute tile_pointer_attribute(const Type *type) {
  if (type->tensor || type->kind == TYPE_TILE)
    type = type->tensor ? type->tensor : type->element;
  return type->pointer_attribute ? type->pointer_attribute : POINTER_NONE;
}

const char *tile_type_kind_name(TypeKind kind) {
  return kinds[kind].name;
}
