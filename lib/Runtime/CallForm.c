// Every repeated call pays for this, so it checks only what it must to be safe. No two calls that could bind
// differently have one form: each piece has a fixed size, a terminator or a count.
#include "Runtime/Function.h"

#include <string.h>

static inline void put(CallForm *form, const void *bytes, size_t size) {
  if (form->size + size <= form->capacity)
    memcpy(form->bytes + form->size, bytes, size);
  form->size += size;
}

static bool put_head(CallForm *form, const TileArgument *argument) {
  if (argument->kind < TILE_ARGUMENT_INTEGER || argument->kind > TILE_ARGUMENT_POINTER)
    return false;
  put(form, &(char){(char)(2 * argument->kind + (argument->name != NULL))}, 1);
  if (argument->name)
    put(form, argument->name, strlen(argument->name) + 1);
  return true;
}

static bool put_value(CallForm *form, const TileArgument *value, int depth) {
  if (value->kind <= TILE_ARGUMENT_BOOL) {
    put(form, &value->as, sizeof(int64_t));
    return true;
  }
  if (value->kind == TILE_ARGUMENT_TYPE) {
    if (value->as.type)
      put(form, value->as.type, strlen(value->as.type) + 1);
    return value->as.type;
  }
  if (value->kind > TILE_ARGUMENT_MAP || depth >= MAX_VALUE_DEPTH || (value->count && !value->as.items))
    return false;
  put(form, &value->count, sizeof value->count);
  for (size_t i = 0; i < value->count; i++) {
    TileArgument item = value->as.items[i];
    item.name = value->kind == TILE_ARGUMENT_MAP ? item.name : NULL;
    if (!put_head(form, &item) || !put_value(form, &item, depth + 1))
      return false;
  }
  return true;
}

static bool put_tensor(CallForm *form, const DLTensor *given, bool with_shape) {
  Tensor tensor;
  if (tile_describe_tensor(given, &tensor))
    return false;
  const TensorFacts *facts = &tensor.facts;
  uint32_t words[] = {tensor.element | (uint32_t)tensor.rank << 8 | (uint32_t)tensor.item_bits << 16 |
                          facts->is_aligned << 24 | facts->straddles << 25,
                      facts->unit_strides, facts->wide_strides, facts->wide_sizes};
  put(form, words, sizeof words);
  for (int dim = 0; with_shape && dim < tensor.rank; dim++)
    put(form, (int64_t[]){tensor.shape[dim], tensor.strides[dim]}, 2 * sizeof(int64_t));
  return true;
}

bool tile_write_call_form(const TileFunction *function, const TileArgument *arguments, size_t count, int mode,
                          CallForm *form) {
  const Declarations *declarations = &function->declarations;
  bool is_tuned = mode & CALL_EAGER && function->options.flags & TILE_FUNCTION_TUNE;
  form->size = 0;
  put(form, &(char){(char)mode}, 1);
  for (size_t i = 0; i < count; i++) {
    const TileArgument *argument = &arguments[i];
    size_t index = argument->name ? tile_find_declaration(declarations, argument->name) : i;
    bool is_run_time = index < declarations->count && declarations->items[index].is_run_time;
    if (!put_head(form, argument))
      return false;
    if (is_run_time ? argument->kind == TILE_ARGUMENT_TENSOR && !put_tensor(form, argument->as.tensor, is_tuned)
                    : !put_value(form, argument, 0))
      return false;
  }
  return true;
}
