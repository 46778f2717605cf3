// Which types are well formed.
#include "IR/Verifier.h"

#include "Support/Bits.h"

// Each of these says what is wrong, or returns NULL.

static bool is_addressable(const Type *element) {
  return tile_type_is_float(element) || (tile_type_is_integer(element) && element->kind != TYPE_I4);
}

static const char *tile_shape_fault(const Type *type) {
  int bits = 0;
  for (int dim = 0; dim < type->rank; dim++) {
    if (type->shape[dim] <= 0 || !is_power_of_two((uint64_t)type->shape[dim]))
      return "each dimension of a tile must be a fixed power of two";
    bits += log2_floor((uint64_t)type->shape[dim]);
  }
  if (bits > MAX_TILE_BITS)
    return "a tile holds at most 16777216 elements";
  if (bits == 0 && type->element->kind == TYPE_F4E2M1FN && tile_type_is_tiled_view(type))
    return "a tile of f4E2M1FN must fill whole bytes";
  return NULL;
}

static const char *tensor_view_fault(const Type *view) {
  if (!is_addressable(view->element))
    return "the elements of a tensor_view must be numbers other than i4";
  for (int dim = 0; dim < view->rank; dim++) {
    if (view->shape[dim] <= 0 && view->shape[dim] != DYNAMIC)
      return "sizes must be positive";
    if (view->strides[dim] <= 0 && view->strides[dim] != DYNAMIC)
      return "strides must be positive";
  }
  return NULL;
}

static const char *tiled_view_fault(const Type *view) {
  if (view->tensor->kind != TYPE_TENSOR_VIEW)
    return "a tiled view must lie over a tensor_view";
  if (view->rank < 1 || view->rank != view->tensor->rank)
    return "the tile must have the rank of the tensor_view, and that must be at least 1";
  uint32_t mapped = 0;
  for (int dim = 0; dim < view->rank; dim++) {
    if (view->dim_map[dim] >= 0 && view->dim_map[dim] < view->rank)
      mapped |= 1U << view->dim_map[dim];
    if (view->kind == TYPE_STRIDED_VIEW && (view->strides[dim] <= 0 || view->strides[dim] > INT32_MAX))
      return "traversal strides must be positive 32-bit numbers";
  }
  if (mapped != low_mask(view->rank))
    return "dim_map must name each dimension of the tensor_view once";
  if (view->sparse_dim < 0 || view->sparse_dim >= view->rank)
    return "sparse_dim must be a dimension of the tensor_view";
  if (view->padding > PADDING_ZERO && !tile_type_is_float(view->element))
    return "integers can only be padded with zero";
  return tile_shape_fault(view);
}

static const char *type_fault(const Type *type) {
  if (!type->element)
    return NULL;
  if (type->kind == TYPE_POINTER)
    return is_addressable(type->element) ? NULL : "a pointer must point to a number other than i4";
  if (type->kind == TYPE_TENSOR_VIEW)
    return tensor_view_fault(type);
  if (tile_type_is_tiled_view(type))
    return tiled_view_fault(type);
  return type->element->kind > TYPE_POINTER ? "the elements of a tile must be numbers or pointers"
                                            : tile_shape_fault(type);
}

TileStatus tile_verify_type(Arena *scratch, Location location, const Type *type) {
  const char *fault = type_fault(type);
  if (!fault)
    return TILE_OK;
  return tile_error(tile_arena_context(scratch), location, "%s, found %s", fault, tile_type_string(scratch, type));
}
