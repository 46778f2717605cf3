#include "tile-run/Host.h"

#include "Asm/PrinterHost.h"
#include "Support/System.h"
#include "tile-run/Tensors.h"

void tile_host_signatures(Arena *arena, Module *module, Signatures *signatures) {
  for (size_t i = 0; i < module->host_functions.count; i++) {
    const HostFunction *function = module->host_functions.items[i];
    Signature signature = {function->name, module};
    for (size_t j = 0; j < function->parameters.count; j++) {
      const HostVariable *parameter = function->parameters.items[j];
      const Type *type = tile_type_simple(module, parameter->type);
      VECTOR_PUSH(
          arena, &signature.parameters,
          (Parameter){parameter->name + 1, tile_host_is_tensor(parameter) ? tile_type_pointer(module, type) : type});
    }
    if (!function->is_private)
      VECTOR_PUSH(arena, signatures, signature);
  }
}

// ---- Arguments ----

static TileStatus parse_word(HostRun *run, size_t index, const char *word) {
  const HostVariable *variable = run->function->parameters.items[index];
  Parameter parameter = run->signature->parameters.items[index];
  Argument *argument = &run->arguments[index];
  bool may_be_absent = variable->role == HOST_OPTIONAL || variable->role == HOST_OUTPUT;
  if (!word && !may_be_absent)
    return tile_usage_error(run->tool, "expected an argument after '--' for %s of %s", variable->name,
                            tile_host_header_text(run->tool->arena, run->function));
  if (may_be_absent && (!word || strcmp(word, "none") == 0)) {
    argument->array = variable->role == HOST_OUTPUT ? NEW(run->tool->arena, NpyArray) : NULL;
    run->call[index] = tile_tensor(NULL, NULL);
    return TILE_OK;
  }
  // Integers are signed here, and the program itself checks that they fit.
  bool is_integer = tile_type_is_integer(parameter.type);
  parameter.type = is_integer && variable->type != TYPE_I1 ? &(Type){TYPE_I64} : parameter.type;
  TILE_TRY(tile_parse_argument(run->tool, &parameter, variable->name, word, argument));
  if (argument->array)
    run->call[index] = tile_tensor(NULL, &run->tensors[index]);
  else
    run->call[index] = is_integer
                           ? tile_integer(NULL, (int64_t)argument->bits)
                           : tile_float(NULL, tile_float_decode(tile_float_format(parameter.type), argument->bits));
  return TILE_OK;
}

TileStatus tile_parse_host_arguments(Tool *tool, const Signature *signature, Strings words, HostRun *run) {
  size_t count = signature->parameters.count;
  *run = (HostRun){tool,
                   signature,
                   tile_find_host_function(signature->module, signature->name),
                   NEW_ARRAY(tool->arena, Argument, count),
                   .call = NEW_ARRAY(tool->arena, TileArgument, count),
                   .tensors = NEW_ARRAY(tool->arena, DLTensor, count)};
  if (words.count > count)
    return tile_usage_error(tool, "got %zu arguments after '--' for %s", words.count,
                            tile_host_header_text(tool->arena, run->function));
  for (size_t i = 0; i < count; i++)
    TILE_TRY(parse_word(run, i, i < words.count ? words.items[i] : NULL));
  return TILE_OK;
}

// ---- Outputs ----

// That of an array of the same type that was given, so that the types of ml_dtypes come back as they came.
static char numpy_kind(const HostRun *run, TypeKind type) {
  for (size_t i = 0; i < run->function->parameters.count; i++)
    if (run->function->parameters.items[i]->type == type && run->arguments[i].array && run->arguments[i].array->kind)
      return run->arguments[i].array->kind;
  if (type == TYPE_F16 || type >= TYPE_F32)
    return 'f';
  return type == TYPE_I1 ? 'b' : type >= TYPE_I8 && type <= TYPE_I64 ? 'i' : 'u';
}

static void *allocate_array(void *data, const char *name, const void *dl_tensor, size_t size) {
  HostRun *run = data;
  size_t index = 0;
  while (strcmp(run->signature->parameters.items[index].name, name) != 0)
    index++;
  DLTensor *tensor = &run->tensors[index];
  memcpy(tensor, dl_tensor, sizeof *tensor);
  tensor->shape = tile_duplicate(run->tool->arena, tensor->shape, (size_t)tensor->ndim * sizeof *tensor->shape);
  tensor->strides = NULL;
  if (tile_device_allocate(run->tool->context, run->device, size, &tensor->data) != TILE_OK)
    return NULL;
  const Type *element = run->signature->parameters.items[index].type->element;
  NpyArray *array = run->arguments[index].array;
  *array = (NpyArray){numpy_kind(run, element->kind), tile_type_bytes(element), .rank = tensor->ndim,
                      .data = NEW_ARRAY(run->tool->arena, char, size), .size = size};
  for (int dim = 0; dim < tensor->ndim; dim++)
    array->shape[dim] = (uint64_t)tensor->shape[dim];
  run->arguments[index].bits = (uintptr_t)tensor->data;
  run->call[index] = tile_tensor(NULL, tensor);
  // What no kernel writes is saved as zeros.
  return tile_device_write(run->tool->context, run->device, tensor->data, array->data, size) == TILE_OK ? tensor->data
                                                                                                        : NULL;
}

// ---- Running ----

static void destroy_program(void *program) {
  tile_program_destroy(program);
}

// The program takes a clone, since the signature goes on pointing into the module.
TileStatus tile_load_host(HostRun *run, const Device *chosen, const Compiler *compiler) {
  Arena *arena = run->tool->arena;
  TILE_TRY(tile_open_public_device(arena, chosen, &run->device));
  run->device->device->options = chosen->options; // for the seed, the counts and what kernels print
  TILE_TRY(tile_make_program(tile_module_clone(run->signature->module), run->device, run->signature->name, compiler,
                             &run->program));
  tile_arena_defer(arena, destroy_program, run->program);
  for (size_t i = 0; i < run->signature->parameters.count; i++) {
    Argument *argument = &run->arguments[i];
    if (!argument->array || !argument->array->kind)
      continue;
    const Type *element = run->signature->parameters.items[i].type->element;
    TILE_TRY(tile_copy_array(run->tool, run->device, argument->array, element, &run->tensors[i]));
    argument->bits = (uintptr_t)run->tensors[i].data;
  }
  return TILE_OK;
}

TileStatus tile_run_host(HostRun *run, double *seconds) {
  TileContext *context = run->tool->context;
  TileRunOptions options = {sizeof options, .allocate = allocate_array, .user_data = run};
  double start = tile_monotonic_seconds();
  TILE_TRY(tile_program_run(context, run->program, run->call, run->signature->parameters.count, &options));
  TILE_TRY(tile_device_synchronize(context, run->device, NULL));
  *seconds = tile_monotonic_seconds() - start;
  return TILE_OK;
}
