// From a call's arguments to a kernel's parameters, checked. On a GPU this takes no lock and allocates nothing.
#include "Asm/Parameters.h"
#include "Runtime/Kernel.h"
#include "Support/Api.h"
#include "Support/Bits.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
  TileContext *context;
  const TileKernel *kernel;
  const TileArgument *const *inputs;
  uint64_t *words;
  size_t *extents;
} Call;

#define argument_error(call, input, format, ...)                                                                       \
  tile_error((call)->context, NO_LOCATION, "argument '%s' of '%s' " format, (input)->name, (call)->kernel->name,       \
             __VA_ARGS__)

// ---- Arguments ----

static TileStatus pass_scalar(const Call *call, const Input *input, const TileArgument *argument) {
  uint64_t *word = &call->words[input->slot.index];
  bool wants_integer = input->slot.kind <= TYPE_I64;
  bool is_integer = argument->kind == TILE_ARGUMENT_INTEGER || argument->kind == TILE_ARGUMENT_BOOL;
  if (!is_integer && (wants_integer || argument->kind != TILE_ARGUMENT_FLOAT))
    return argument_error(call, input, "must be a number of type %s, but is of kind %s",
                          tile_type_kind_name(input->slot.kind), tile_argument_kind_name(argument->kind));
  int64_t value = argument->kind == TILE_ARGUMENT_BOOL ? argument->as.integer != 0 : argument->as.integer;
  if (!wants_integer) {
    *word = is_integer ? tile_float_from_integer(input->format, (uint64_t)value, true, FLOAT_NEAREST_EVEN)
                       : tile_float_encode(input->format, argument->as.real, FLOAT_NEAREST_EVEN, false);
    return TILE_OK;
  }
  // Integers have no sign in Tile IR, so both readings are in range.
  *word = (uint64_t)value & low_mask(input->slot.bits);
  if (*word != (uint64_t)value && sign_extend(*word, input->slot.bits) != value)
    return argument_error(call, input, "must fit %s, but is %" PRId64, tile_type_kind_name(input->slot.kind), value);
  return TILE_OK;
}

static TileStatus check_place(const Call *call, const Input *input, const DLTensor *given, const Tensor *tensor) {
  const Cuda *cuda = call->kernel->device->cuda;
  DLDevice place = given->device;
  bool is_here =
      cuda ? (place.device_type == kDLCUDA && place.device_id == cuda->gpu) || place.device_type == kDLCUDAManaged
           : place.device_type == kDLCPU || place.device_type == kDLCUDAHost;
  if (!is_here)
    return argument_error(call, input, "must be on %s, which is DLPack device %d:%d, but is on %d:%d",
                          tile_device_name(call->kernel->device), cuda ? kDLCUDA : kDLCPU, cuda ? cuda->gpu : 0,
                          (int)place.device_type, place.device_id);
  size_t size = 0;
  if (!given->data && (!tile_tensor_extent(tensor, &size) || size))
    return argument_error(call, input, "has elements, but %s", "its data is NULL");
  if (tensor->item_bits > 8 && tensor->address & (uintptr_t)(tensor->item_bits / 8 - 1))
    return argument_error(call, input, "must be aligned to its elements of %d bytes", tensor->item_bits / 8);
  return TILE_OK;
}

static TileStatus check_layout(const Call *call, const Input *input, const Tensor *tensor) {
  const TensorFacts *assumed = &input->assumed;
  uint32_t unread = tensor->loose_strides & ~input->read_strides;
  if (unread)
    return argument_error(call, input, "must be contiguous in dimension %d, since the entry has no %%%s.stride%d",
                          __builtin_ctz(unread), input->name, __builtin_ctz(unread));
  if (assumed->is_aligned && !tensor->facts.is_aligned)
    return argument_error(call, input, "must be aligned to %d bytes, as the kernel was made for that", WIDE_BYTES);
  uint32_t broken = (assumed->unit_strides & ~tensor->facts.unit_strides) |
                    (assumed->wide_strides & ~tensor->facts.wide_strides) |
                    (assumed->wide_sizes & ~tensor->facts.wide_sizes);
  if (broken)
    return argument_error(
        call, input, "lacks, in dimension %d, the unit stride or the multiple of %d bytes that the kernel was made for",
        __builtin_ctz(broken), WIDE_BYTES);
  return TILE_OK;
}

static TileStatus pass_measures(const Call *call, const Input *input, const Tensor *tensor) {
  if (tensor->item_bits < 8 && input->measures.count)
    return argument_error(call, input, "must have its 4-bit elements in pairs: %s",
                          "an even size along a stride of 1, and even other strides");
  for (size_t i = 0; i < input->measures.count; i++) {
    const Slot *slot = &input->measures.items[i];
    if (slot->dim >= tensor->rank)
      return argument_error(call, input, "must have a dimension %d, but is of rank %d", slot->dim, tensor->rank);
    int64_t value = (slot->source == SOURCE_SHAPE ? tensor->shape : tensor->strides)[slot->dim];
    if (sign_extend((uint64_t)value & low_mask(slot->bits), slot->bits) != value)
      return argument_error(call, input, "has a size or stride of %" PRId64 ", which does not fit %s", value,
                            tile_type_kind_name(slot->kind));
    call->words[slot->index] = (uint64_t)value;
  }
  return TILE_OK;
}

static TileStatus pass_tensor(const Call *call, const Input *input, const DLTensor *given) {
  Tensor tensor;
  const char *fault = tile_describe_tensor(given, &tensor);
  if (fault)
    return argument_error(call, input, "%s", fault);
  if (tensor.element != (input->pointee == TYPE_TF32 ? TYPE_F32 : input->pointee))
    return argument_error(call, input, "must be a tensor of %s, but is one of %s", tile_type_kind_name(input->pointee),
                          tile_type_kind_name(tensor.element));
  TILE_TRY(check_place(call, input, given, &tensor));
  TILE_TRY(pass_measures(call, input, &tensor));
  call->words[input->slot.index] = tensor.address;
  if (!call->kernel->device->cuda && !tile_tensor_extent(&tensor, &call->extents[input->slot.index]))
    return argument_error(call, input, "is too large for %s", tile_device_name(call->kernel->device));
  return check_layout(call, input, &tensor);
}

static TileStatus pass_input(const Call *call, const Input *input, const TileArgument *argument) {
  if (input->slot.kind != TYPE_POINTER)
    return pass_scalar(call, input, argument);
  if (argument->kind == TILE_ARGUMENT_TENSOR)
    return pass_tensor(call, input, argument->as.tensor);
  if (argument->kind != TILE_ARGUMENT_POINTER || input->measures.count)
    return argument_error(call, input, "must be a tensor, but is of kind %s", tile_argument_kind_name(argument->kind));
  call->words[input->slot.index] = (uintptr_t)argument->as.pointer;
  call->extents[input->slot.index] = MAPPED_EXTENT;
  return check_layout(call, input, &(Tensor){.facts = {(uintptr_t)argument->as.pointer % WIDE_BYTES == 0}});
}

static TileStatus pass_inputs(const Call *call) {
  for (size_t i = 0; i < call->kernel->inputs.count; i++)
    TILE_TRY(pass_input(call, &call->kernel->inputs.items[i], call->inputs[i]));
  return TILE_OK;
}

TileStatus tile_kernel_check(TileContext *context, const TileKernel *kernel, const TileArgument *const *inputs) {
  uint64_t words[MAX_PARAMETERS];
  size_t extents[MAX_PARAMETERS];
  return pass_inputs(&(Call){context, kernel, inputs, words, extents});
}

// ---- Launching ----

TileStatus tile_kernel_run(TileContext *context, const TileKernel *kernel, const TileArgument *const *inputs,
                           const TileLaunchOptions *options, double *seconds) {
  uint64_t words[MAX_PARAMETERS];
  size_t extents[MAX_PARAMETERS];
  TileLaunchOptions known;
  TILE_TRY(tile_read_options(context, "TileLaunchOptions", options, &known, sizeof known));
  TILE_TRY(pass_inputs(&(Call){context, kernel, inputs, words, extents}));
  uint64_t *grid = known.grid;
  for (int axis = 0; axis < 3; axis++)
    grid[axis] += !grid[axis];
  if (known.choose_grid)
    known.choose_grid(known.user_data, &kernel->values, grid);
  if (!grid[0] || !grid[1] || !grid[2])
    return TILE_OK;
  if ((grid[0] | grid[1] | grid[2]) > LARGEST_GRID)
    return tile_error(context, NO_LOCATION,
                      "expected a grid of at most %d each way, found %" PRIu64 ",%" PRIu64 ",%" PRIu64, LARGEST_GRID,
                      grid[0], grid[1], grid[2]);
  return tile_dispatch(
      context,
      &(Dispatch){
          kernel, {(uint32_t)grid[0], (uint32_t)grid[1], (uint32_t)grid[2]}, words, extents, known.stream, seconds});
}

static size_t find_input(const TileKernel *kernel, const char *name) {
  size_t index = 0;
  while (index < kernel->inputs.count && strcmp(kernel->inputs.items[index].name, name) != 0)
    index++;
  return index;
}

typedef struct {
  const TileKernel *kernel;
  size_t position;
  const char *name; // or NULL
} Stray;

static TileStatus refuse_argument(Arena *scratch, void *data) {
  const Stray *stray = data;
  Text names = {scratch};
  for (size_t i = 0; i < stray->kernel->inputs.count; i++)
    tile_text_printf(&names, "%s%s", i ? ", " : "", stray->kernel->inputs.items[i].name);
  return tile_fail(tile_arena_context(scratch), TILE_ERROR_UNDECLARED, NO_LOCATION,
                   "'%s' has no parameter for argument %zu (%s); it has %s", stray->kernel->name, stray->position,
                   stray->name ? stray->name : "without a name", names.size ? names.data : "none");
}

TileStatus tile_kernel_launch(TileContext *context, TileKernel *kernel, const TileArgument *arguments, size_t count,
                              const TileLaunchOptions *options) {
  const TileArgument *inputs[MAX_PARAMETERS];
  size_t input_count = kernel->inputs.count;
  memset(inputs, 0, input_count * sizeof *inputs);
  for (size_t i = 0; i < count; i++) {
    size_t index = arguments[i].name ? find_input(kernel, arguments[i].name) : i;
    if (index >= input_count)
      return tile_with_scratch(context, refuse_argument, &(Stray){kernel, i, arguments[i].name});
    if (inputs[index])
      return tile_fail(context, TILE_ERROR_DUPLICATE, NO_LOCATION, "'%s' is given twice",
                       kernel->inputs.items[index].name);
    inputs[index] = &arguments[i];
  }
  for (size_t i = 0; i < input_count; i++)
    if (!inputs[i])
      return tile_fail(context, TILE_ERROR_MISSING, NO_LOCATION, "'%s' has no value", kernel->inputs.items[i].name);
  return tile_kernel_run(context, kernel, inputs, options, NULL);
}
