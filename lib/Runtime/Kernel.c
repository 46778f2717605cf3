#include "Runtime/Kernel.h"

#include "Asm/Parameters.h"
#include "Cache/MemoryCache.h"
#include "Driver/Input.h"
#include "IR/Builder.h"
#include "IR/Measure.h"
#include "Runtime/Signature.h"
#include "Support/Api.h"

#include <string.h>

// ---- Parameters ----

bool tile_is_measure(const char *name, size_t *base_size, Slot *slot) {
  Measure measure;
  if (!tile_parse_measure(name, &measure))
    return false;
  *base_size = measure.base_size;
  slot->source = measure.is_stride ? SOURCE_STRIDE : SOURCE_SHAPE;
  slot->dim = measure.dim;
  return true;
}

TileStatus tile_choose_entry(const Module *module, const char *name, Op **entry) {
  size_t count = 0;
  FOR_EACH_OP (op, &module->body) {
    if (op->kind == OP_ENTRY && (!name || strcmp(tile_op_string(op, ATTR_NAME), name) == 0)) {
      *entry = op;
      count++;
    }
  }
  if (count == 1)
    return TILE_OK;
  if (name)
    return tile_error(module->context, module->location, "the module has no entry named '%s'", name);
  return tile_error(module->context, module->location, "expected one entry, or the name of one, but the module has %zu",
                    count);
}

static TileStatus add_measure(TileKernel *kernel, const Op *entry, const char *name, size_t base_size, Slot slot) {
  for (size_t i = 0; i < kernel->inputs.count && slot.kind > TYPE_I1 && slot.kind <= TYPE_I64; i++) {
    Input *input = &kernel->inputs.items[i];
    if (input->slot.kind == TYPE_POINTER && strncmp(input->name, name, base_size) == 0 && !input->name[base_size]) {
      VECTOR_PUSH(kernel->arena, &input->measures, slot);
      input->read_strides |= (uint32_t)(slot.source == SOURCE_STRIDE) << slot.dim;
      return TILE_OK;
    }
  }
  return tile_op_error(entry, "expected %%%s to be an integer that comes after the pointer %%%.*s", name,
                       (int)base_size, name);
}

static TileStatus add_parameter(TileKernel *kernel, const Op *entry, const Value *parameter) {
  const char *name = tile_parameter_name(kernel->arena, parameter);
  const Type *type = parameter->type->element;
  if (parameter->type->kind != TYPE_TILE || parameter->type->rank)
    return tile_fail(entry->module->context, TILE_ERROR_UNSUPPORTED, entry->location,
                     "'%s' cannot be launched: expected a scalar or a pointer as %%%s, found %s", kernel->name, name,
                     tile_type_string(kernel->arena, parameter->type));
  Slot slot = {SOURCE_INPUT, 0, kernel->parameter_count++, type->kind, tile_type_bits(type)};
  kernel->parameter_sizes[slot.index] = (uint8_t)tile_type_bytes(type);
  size_t base_size = 0;
  if (tile_is_measure(name, &base_size, &slot))
    return add_measure(kernel, entry, name, base_size, slot);
  Input input = {name, slot};
  if (type->kind == TYPE_POINTER)
    input.pointee = type->element->kind;
  else if (tile_type_is_float(type))
    input.format = tile_float_format(type);
  VECTOR_PUSH(kernel->arena, &kernel->inputs, input);
  return TILE_OK;
}

static void unload(void *data) {
  const TileKernel *kernel = data;
  CudaScope outer = tile_device_lock(kernel->device, NULL);
  tile_arena_destroy(kernel->loaded_arena);
  tile_module_destroy(kernel->module);
  tile_device_unlock(kernel->device, outer);
}

TileStatus tile_kernel_plan(TileDevice *device, const Op *entry, const TileArgument *values, TileKernel **kernel) {
  Arena *arena = tile_arena_create(entry->module->context);
  *kernel = NEW(arena, TileKernel);
  **kernel = (TileKernel){NULL, arena, device, tile_format(arena, "%s", tile_op_string(entry, ATTR_NAME)),
                          values ? tile_copy_value(arena, values) : tile_map(NULL, NULL, 0)};
  tile_arena_defer(arena, unload, *kernel);
  Values parameters = tile_region(entry, 0)->arguments;
  if (parameters.count > MAX_PARAMETERS)
    return tile_fail(entry->module->context, TILE_ERROR_UNSUPPORTED, entry->location,
                     "expected at most %d parameters, found %zu", MAX_PARAMETERS, parameters.count);
  for (size_t i = 0; i < parameters.count; i++)
    TILE_TRY(add_parameter(*kernel, entry, parameters.items[i]));
  return TILE_OK;
}

// ---- Assumptions ----

static void assume_multiple(Builder *builder, Value *value, int64_t divisor) {
  Op *assume = tile_build(builder, OP_ASSUME, TYPES(value->type), VALUES(value));
  tile_op_set_attr(assume, ATTR_PREDICATE, (Attr){ATTR_KIND_DIV_BY, divisor});
  tile_value_replace(value, tile_result(assume, 0));
  tile_op_set_operand(assume, 0, value);
}

void tile_kernel_assume(Input *input, const Op *entry, const Tensor *tensor) {
  const Block *body = tile_region(entry, 0);
  Builder builder = tile_builder_before(body->first);
  builder.location = entry->location;
  builder.origin = entry->origin;
  const TensorFacts *facts = &tensor->facts;
  if (input->slot.kind != TYPE_POINTER)
    return;
  input->assumed.is_aligned = facts->is_aligned;
  if (facts->is_aligned)
    assume_multiple(&builder, tile_argument(body, input->slot.index), WIDE_BYTES);
  for (size_t i = 0; i < input->measures.count; i++) {
    const Slot *slot = &input->measures.items[i];
    Value *value = tile_argument(body, slot->index);
    uint32_t bit = 1U << slot->dim;
    bool is_stride = slot->source == SOURCE_STRIDE;
    if (is_stride && facts->unit_strides & bit) {
      input->assumed.unit_strides |= bit;
      tile_value_replace(value, tile_build_constant(&builder, value->type, 1));
    } else if ((is_stride ? facts->wide_strides : facts->wide_sizes) & bit) {
      *(is_stride ? &input->assumed.wide_strides : &input->assumed.wide_sizes) |= bit;
      assume_multiple(&builder, value, tile_wide_count(tensor));
    }
  }
}

// ---- Loading ----

typedef struct {
  TileKernel *kernel;
  Image image;
} Loading;

static TileStatus load_image(void *data) {
  Loading *loading = data;
  TileKernel *kernel = loading->kernel;
  Device *device = kernel->device->device;
  loading->image.arena = tile_arena_create(kernel->device->context);
  loading->image.sibling = kernel->sibling ? kernel->sibling->loaded : NULL;
  TileStatus status = device->methods->load(device, &loading->image, kernel->name, &kernel->loaded);
  if (status == TILE_OK)
    kernel->loaded_arena = loading->image.arena;
  else
    tile_arena_destroy(loading->image.arena);
  return status;
}

TileStatus tile_kernel_load_code(const TileArtifact *code, void *kernel) {
  Loading loading = {kernel,
                     {.ptx = tile_code_member(code, MEMBER_PTX), .cubin = tile_code_member(code, MEMBER_CUBIN)}};
  TileContext *context = tile_arena_context(loading.kernel->arena);
  Bytes *ptx = &loading.image.ptx;
  // Traced code is never cached, so a hit need not read its PTX for that.
  if (!loading.kernel->device->cuda || !code->cache)
    TILE_TRY(tile_artifact_part(context, (TileArtifact *)code, TILE_PART_DEVICE_SOURCE, &ptx->data, &ptx->size));
  if (!code->cache && ptx->data)
    TILE_TRY(tile_trace_table_parse(loading.kernel->arena, ptx->data, &loading.kernel->trace));
  return tile_with_device(context, loading.kernel->device, load_image, &loading);
}

TileStatus tile_kernel_load_module(TileKernel *kernel, Module *module) {
  TileDevice *device = kernel->device;
  if (kernel->sibling)
    kernel->trace = kernel->sibling->trace;
  else if (module->context->settings.session)
    TILE_TRY(tile_instrument_for_interpreter(kernel->arena, module, &kernel->trace));
  CudaScope outer = tile_device_lock(device, tile_arena_context(kernel->arena));
  if (!kernel->sibling) {
    tile_arena_move(module->arena, device->context);
    module->context = device->context;
    kernel->module = module;
  }
  TileStatus status = tile_protect(device->context, load_image, &(Loading){kernel, {module}});
  tile_device_unlock(device, outer);
  return status;
}

TileStatus tile_kernel_finish(TileKernel *kernel, TileStatus status) {
  if (status == TILE_OK && tile_context_create(NULL, NULL, &kernel->owner) != TILE_OK)
    status = tile_no_memory(tile_arena_context(kernel->arena));
  if (status == TILE_OK)
    tile_arena_move(kernel->arena, kernel->owner);
  else
    tile_arena_destroy(kernel->arena);
  return status;
}

typedef struct {
  TileDevice *device;
  const TileArtifact *artifact;
  const char *entry;
  TileKernel **kernel;
} Request;

static TileStatus load_entry(const Request *request, const Module *signatures) {
  Op *entry = NULL;
  TileKernel *kernel = NULL;
  TILE_TRY(tile_choose_entry(signatures, request->entry, &entry));
  TileStatus status = tile_kernel_plan(request->device, entry, NULL, &kernel);
  kernel->code = *request->artifact;
  atomic_fetch_add(&kernel->code.entry->references, 1);
  tile_arena_defer(kernel->arena, tile_entry_release, kernel->code.entry);
  TILE_TRY(tile_kernel_finish(kernel, status == TILE_OK ? tile_kernel_load_code(&kernel->code, kernel) : status));
  *request->kernel = kernel;
  return TILE_OK;
}

static TileStatus load_artifact(Arena *scratch, void *data) {
  const Request *request = data;
  Module *signatures = NULL;
  TILE_TRY(
      tile_read_one_module(scratch, "<signatures>", tile_code_member(request->artifact, MEMBER_METADATA), &signatures));
  TileStatus status = load_entry(request, signatures);
  tile_module_destroy(signatures);
  return status;
}

TileStatus tile_kernel_load(TileContext *context, TileDevice *device, TileArtifact *artifact, const char *entry,
                            TileKernel **kernel) {
  *kernel = NULL;
  return tile_with_scratch(context, load_artifact, &(Request){device, artifact, entry, kernel});
}

void tile_kernel_destroy(TileKernel *kernel) {
  if (kernel)
    tile_context_destroy(kernel->owner);
}

const TileArgument *tile_kernel_values(const TileKernel *kernel) {
  return &kernel->values;
}

TileArtifact *tile_kernel_artifact(const TileKernel *kernel) {
  return kernel->code.entry ? (TileArtifact *)&kernel->code : NULL;
}
