// Matches a call's arguments to a function's parameters.
#include "Runtime/Function.h"
#include "Support/Api.h"

static TileStatus bind_run_time(const TileFunction *function, TileBinding *binding) {
  Arena *arena = binding->arena;
  TileArguments arguments = {0};
  for (size_t i = 0; i < function->declarations.count; i++) {
    const Declaration *declaration = &function->declarations.items[i];
    if (!declaration->is_run_time || !binding->match.given[i])
      continue;
    TileArgument argument = *binding->match.given[i];
    argument.name = tile_format(arena, "%s", declaration->name);
    VECTOR_PUSH(arena, &arguments, argument);
    if (argument.kind != TILE_ARGUMENT_TENSOR)
      continue;
    Tensor *tensor = NEW(arena, Tensor);
    const char *fault = tile_describe_tensor(argument.as.tensor, tensor);
    if (fault)
      return tile_error(tile_arena_context(arena), NO_LOCATION, "the tensor '%s' %s", argument.name, fault);
    binding->tensors[i] = tensor;
  }
  binding->arguments = tile_map(NULL, arguments.items, arguments.count);
  return TILE_OK;
}

static void infer_types(const Declarations *declarations, TileBinding *binding) {
  for (size_t i = 0; i < declarations->count; i++) {
    if (!declarations->items[i].type_of || binding->match.given[i])
      continue;
    const Tensor *tensor = binding->tensors[tile_find_declaration(declarations, declarations->items[i].type_of)];
    if (!tensor)
      continue;
    TileArgument type = tile_type(NULL, tile_type_kind_name(tensor->element));
    binding->match.given[i] = tile_duplicate(binding->arena, &type, sizeof type);
  }
}

TileStatus tile_bind(Arena *arena, const TileFunction *function, const TileArgument *arguments, size_t count,
                     TileBinding *binding) {
  const Declarations *declarations = &function->declarations;
  *binding = (TileBinding){arena, .tensors = NEW_ARRAY(arena, const Tensor *, declarations->count)};
  TILE_TRY(tile_match_arguments(arena, declarations, arguments, count, function->options.flags & TILE_FUNCTION_STRICT,
                                &binding->match));
  TILE_TRY(bind_run_time(function, binding));
  infer_types(declarations, binding);
  return tile_complete_values(arena, declarations, &binding->match, &binding->values);
}

void tile_key_add_tensors(KeyBuilder *key, const TileFunction *function, const TileBinding *binding, bool with_shapes) {
  for (size_t i = 0; i < function->declarations.count; i++) {
    const Tensor *tensor = binding->tensors[i];
    tile_key_add_bool(key, tensor);
    if (!tensor)
      continue;
    tile_key_add_type(key, tile_type_kind_name(tensor->element));
    tile_key_add_integer(key, tensor->item_bits);
    if (!(function->options.flags & TILE_FUNCTION_GENERIC))
      tile_key_add_bytes(key, (Bytes){(const char *)&tensor->facts, sizeof tensor->facts});
    for (int dim = 0; with_shapes && dim < tensor->rank; dim++) {
      tile_key_add_integer(key, tensor->shape[dim]);
      tile_key_add_integer(key, tensor->strides[dim]);
    }
  }
}

TileStatus tile_gather_inputs(const TileBinding *binding, const TileFunction *function, const TileKernel *kernel,
                              const TileArgument **inputs) {
  TileContext *context = tile_arena_context(binding->arena);
  for (size_t i = 0; i < kernel->inputs.count; i++) {
    const char *name = kernel->inputs.items[i].name;
    size_t index = tile_find_declaration(&function->declarations, name);
    if (index == function->declarations.count || !function->declarations.items[index].is_run_time)
      return tile_error(context, NO_LOCATION, "'%s' takes %%%s, which is not among the function's parameters",
                        kernel->name, name);
    inputs[i] = binding->match.given[index];
    if (!inputs[i])
      return tile_fail(context, TILE_ERROR_MISSING, NO_LOCATION, "'%s' has no value", name);
  }
  return TILE_OK;
}

typedef struct {
  TileContext *context;
  const TileFunction *function;
  const TileArgument *arguments;
  size_t count;
  TileBinding **binding;
} Request;

static TileStatus bind_in_own_arena(void *data) {
  const Request *request = data;
  Arena *arena = tile_arena_create(request->context);
  TileBinding *binding = NEW(arena, TileBinding);
  TileStatus status = tile_bind(arena, request->function, request->arguments, request->count, binding);
  if (status == TILE_OK)
    *request->binding = binding;
  else
    tile_arena_destroy(arena);
  return status;
}

TileStatus tile_function_bind(TileContext *context, TileFunction *function, const TileArgument *arguments, size_t count,
                              TileBinding **binding) {
  *binding = NULL;
  return tile_protect(context, bind_in_own_arena, &(Request){context, function, arguments, count, binding});
}

const TileArgument *tile_binding_arguments(const TileBinding *binding) {
  return &binding->arguments;
}

const TileArgument *tile_binding_values(const TileBinding *binding) {
  return &binding->values;
}

TileCacheKey tile_binding_key(const TileBinding *binding) {
  KeyBuilder key;
  tile_key_begin(&key, "binding");
  tile_key_add_value(&key, &binding->values);
  return tile_key_finish(&key);
}

void tile_binding_destroy(TileBinding *binding) {
  if (binding)
    tile_arena_destroy(binding->arena);
}
