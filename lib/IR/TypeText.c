// Types as the text form writes them. This is here, not in Asm, because diagnostics at every level name types.
#include "IR/Type.h"

#include <inttypes.h>

const char *tile_padding_name(Padding padding) {
  static const char *const names[] = {NULL, "zero", "neg_zero", "nan", "pos_inf", "neg_inf"};
  return padding < COUNT_OF(names) ? names[padding] : NULL;
}

const char *tile_pointer_attribute_name(PointerAttribute attribute) {
  static const char *const names[] = {NULL, "none", "unicast", "multicast"};
  return attribute < COUNT_OF(names) ? names[attribute] : NULL;
}

static void print_sizes(const int64_t *sizes, int count, const char *separator, Text *out) {
  for (int i = 0; i < count; i++) {
    tile_text_put(out, i ? separator : "");
    if (sizes[i] == DYNAMIC)
      tile_text_put(out, "?");
    else
      tile_text_printf(out, "%" PRId64, sizes[i]);
  }
}

static void print_dim_map(const Type *view, Text *out) {
  bool identity = true;
  for (int dim = 0; dim < view->rank; dim++)
    identity &= view->dim_map[dim] == dim;
  if (identity)
    return;
  for (int dim = 0; dim < view->rank; dim++)
    tile_text_printf(out, "%s%d", dim ? ", " : ", dim_map=[", view->dim_map[dim]);
  tile_text_put(out, "]");
}

static void print_tiled_view(const Type *view, Text *out) {
  tile_text_put(out, "tile=(");
  print_sizes(view->shape, view->rank, "x", out);
  tile_text_put(out, "), ");
  if (view->kind == TYPE_STRIDED_VIEW) {
    tile_text_put(out, "traversal_strides=[");
    print_sizes(view->strides, view->rank, ",", out);
    tile_text_put(out, "], ");
  }
  if (view->padding != PADDING_NONE)
    tile_text_printf(out, "padding_value = %s, ", tile_padding_name(view->padding));
  tile_type_print(view->tensor, out);
  print_dim_map(view, out);
  if (view->kind == TYPE_GATHER_SCATTER_VIEW)
    tile_text_printf(out, ", sparse_dim=%d", view->sparse_dim);
}

static void print_shaped(const Type *type, Text *out) {
  print_sizes(type->shape, type->rank, "x", out);
  tile_text_put(out, type->rank ? "x" : "");
  tile_type_print(type->element, out);
  if (type->kind == TYPE_TENSOR_VIEW && type->rank) {
    tile_text_put(out, ", strides=[");
    print_sizes(type->strides, type->rank, ",", out);
    tile_text_put(out, "]");
  }
  if (type->pointer_attribute)
    tile_text_printf(out, ", %s<%s>", type->kind == TYPE_POINTER ? "" : "#cuda_tile.ptr_attr",
                     tile_pointer_attribute_name(type->pointer_attribute));
}

void tile_type_print(const Type *type, Text *out) {
  tile_text_put(out, tile_type_kind_name(type->kind));
  if (!type->element)
    return;
  tile_text_put(out, "<");
  if (tile_type_is_tiled_view(type))
    print_tiled_view(type, out);
  else
    print_shaped(type, out);
  tile_text_put(out, ">");
}

const char *tile_type_string(Arena *arena, const Type *type) {
  Text text = {arena};
  tile_type_print(type, &text);
  return tile_text_string(&text);
}
