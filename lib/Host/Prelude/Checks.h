// What the statements of a host function mean. The library's launch plans and exported C both run this very code.
//
// A call first rehearses its function: it checks everything, adds up the temporaries and launches nothing. A plan then
// makes the launches that it has noted, and exported C goes through the function again; either can fail only in the
// driver. The first error is kept, and after it no function here does harm, so callers need not test each step.

#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define MAYBE_UNUSED __attribute__((unused))
#define HELPER MAYBE_UNUSED static inline

enum { MOST_DIMENSIONS = 8, TEMPORARY_ALIGNMENT = 256, NOT_A_GPU = -1 };

typedef struct {
  TileHostOptions *options;
  const char *function; // that is running, for messages
  int status;
  int gpu; // where tensors must be
  bool is_rehearsal;
  bool has_new_outputs;        // whose addresses this rehearsal has seen too late
  uint64_t workspace;          // of the temporaries, which are a stack
  int64_t in_use, most_in_use; // bytes of it
} CallState;

__attribute__((format(printf, 3, 4), cold, unused)) static int64_t fail(CallState *call, int status, const char *format,
                                                                        ...) {
  if (call->status)
    return 0;
  char *error = call->options->error;
  int used = snprintf(error, sizeof call->options->error, "in @%.100s: ", call->function);
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(error + used, sizeof call->options->error - (size_t)used, format, arguments);
  va_end(arguments);
  call->status = status;
  return 0;
}

#define REFUSE(call, ...) fail(call, TILE_HOST_BAD_ARGUMENT, __VA_ARGS__)

// Drives `while (rehearse(call)) function(call, ...)`. The last rehearsal sees just what the second pass will.
HELPER bool rehearse(CallState *call) {
  call->is_rehearsal = !call->status && (!call->is_rehearsal || call->has_new_outputs);
  call->has_new_outputs = false;
  return call->is_rehearsal;
}

// ---- Integers ----

// clang-format off
HELPER bool nonzero(int64_t a) { return a != 0; }
HELPER bool equal(int64_t a, int64_t b) { return a == b; }
HELPER bool not_equal(int64_t a, int64_t b) { return a != b; }
HELPER bool less(int64_t a, int64_t b) { return a < b; }
HELPER bool greater(int64_t a, int64_t b) { return a > b; }
HELPER bool at_most(int64_t a, int64_t b) { return a <= b; }
HELPER bool at_least(int64_t a, int64_t b) { return a >= b; }
HELPER int64_t minimum(int64_t a, int64_t b) { return a < b ? a : b; }
HELPER int64_t maximum(int64_t a, int64_t b) { return a > b ? a : b; }
// clang-format on

HELPER int64_t overflow(CallState *call, int64_t a, char sign, int64_t b) {
  return REFUSE(call, "%" PRId64 " %c %" PRId64 " overflows 64 bits", a, sign, b);
}

HELPER int64_t add(CallState *call, int64_t a, int64_t b) {
  int64_t sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? overflow(call, a, '+', b) : sum;
}

HELPER int64_t subtract(CallState *call, int64_t a, int64_t b) {
  int64_t difference = 0;
  return __builtin_sub_overflow(a, b, &difference) ? overflow(call, a, '-', b) : difference;
}

HELPER int64_t multiply(CallState *call, int64_t a, int64_t b) {
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? overflow(call, a, '*', b) : product;
}

// It has the sign of the divisor.
HELPER int64_t modulo(CallState *call, int64_t a, int64_t b) {
  if (b == 0)
    return REFUSE(call, "%" PRId64 " is divided by zero", a);
  int64_t rest = b == -1 ? 0 : a % b;
  return rest && (rest < 0) != (b < 0) ? rest + b : rest;
}

HELPER int64_t divide_and_round(CallState *call, int64_t a, int64_t b, bool upward) {
  if (b == 0)
    return REFUSE(call, "%" PRId64 " is divided by zero", a);
  // Sizes are mostly small, and many processors divide 32 bits several times as fast.
  if (((uint64_t)a | (uint64_t)b) <= INT32_MAX)
    return (uint32_t)(upward ? a + b - 1 : a) / (uint32_t)b;
  if (a == INT64_MIN && b == -1)
    return overflow(call, a, '/', b);
  bool is_positive = (a < 0) == (b < 0);
  return a % b == 0 || is_positive != upward ? a / b : a / b + (upward ? 1 : -1);
}

HELPER int64_t divide(CallState *call, int64_t a, int64_t b) {
  return divide_and_round(call, a, b, false);
}

HELPER int64_t divide_up(CallState *call, int64_t a, int64_t b) {
  return divide_and_round(call, a, b, true);
}

HELPER void require(CallState *call, bool holds, const char *condition, const char *reason) {
  if (!holds)
    REFUSE(call, "%s%sexpected %s", reason ? reason : "", reason ? ": " : "", condition);
}

// A scalar parameter is signed, unless it has one bit.
HELPER void expect_bits(CallState *call, const char *name, int64_t value, int bits) {
  int64_t most = bits == 1 ? 1 : INT64_MAX >> (64 - bits);
  if (value > most || value < (bits == 1 ? 0 : -most - 1))
    REFUSE(call, "%s is %" PRId64 ", which does not fit i%d", name, value, bits);
}

typedef struct {
  int64_t value, end, step;
} Loop;

HELPER Loop loop(CallState *call, int64_t start, int64_t end, int64_t step) {
  if (step <= 0)
    REFUSE(call, "expected a positive step for a loop, found %" PRId64, step);
  return (Loop){start, end, step};
}

HELPER bool continues(const CallState *call, const Loop *index) {
  return !call->status && index->value < index->end;
}

HELPER void advance(Loop *index) {
  if (__builtin_add_overflow(index->value, index->step, &index->value))
    index->value = index->end;
}

// ---- Tensors ----

// Elements of 4 bits come in pairs, which sizes and strides count.
typedef struct {
  const char *name;
  uint8_t code, bits, lanes;
} ElementType;

// An absent one has its name, type and rank, and all else is zero. An empty one has no address.
typedef struct {
  const char *name;
  const ElementType *type;
  int rank;
  bool is_present, is_in_workspace;
  uint64_t address;
  int64_t offset; // in the workspace
  int64_t bytes;  // from its first element to its last
  int64_t shape[MOST_DIMENSIONS], strides[MOST_DIMENSIONS];
} TensorValue;

// The stride of a dimension that is never stepped along means nothing, and frameworks report any.
HELPER bool is_stepped(const TensorValue *tensor, int dim) {
  return tensor->bytes && tensor->shape[dim] > 1;
}

HELPER void lay_out(CallState *call, TensorValue *tensor, const int64_t *shape, const int64_t *strides) {
  bool is_empty = false;
  for (int dim = 0; dim < tensor->rank; dim++) {
    if (shape[dim] < 0)
      REFUSE(call, "size %d of %s is negative: %" PRId64, dim, tensor->name, shape[dim]);
    is_empty |= shape[dim] <= 0;
  }
  int64_t count = 1;
  int64_t reach = 1;
  bool overflows = false;
  for (int dim = tensor->rank; dim-- > 0;) {
    bool has_steps = !is_empty && shape[dim] > 1;
    int64_t stride = !strides ? count : has_steps ? strides[dim] : maximum(strides[dim], count);
    int64_t span = 0;
    if (stride < 0 && has_steps)
      REFUSE(call, "stride %d of %s is negative: %" PRId64, dim, tensor->name, stride);
    overflows |= has_steps &&
                 (__builtin_mul_overflow(shape[dim] - 1, stride, &span) || __builtin_add_overflow(reach, span, &reach));
    overflows |= __builtin_mul_overflow(count, maximum(shape[dim], 1), &count);
    tensor->shape[dim] = shape[dim];
    tensor->strides[dim] = stride;
  }
  if (overflows ||
      __builtin_mul_overflow(is_empty ? 0 : reach, tensor->type->bits * tensor->type->lanes / 8, &tensor->bytes))
    REFUSE(call, "the size of %s in bytes overflows 64 bits", tensor->name);
  tensor->is_present = true;
}

HELPER void set_address(CallState *call, TensorValue *tensor, const void *data, uint64_t offset) {
  unsigned size = tensor->type->bits * tensor->type->lanes / 8U;
  tensor->address = tensor->bytes ? (uintptr_t)data + offset : 0;
  if (tensor->bytes && !data)
    REFUSE(call, "%s has elements, but its data is NULL", tensor->name);
  if (tensor->address & (size - 1))
    REFUSE(call, "expected %s to be aligned to its elements of %u bytes, found the address 0x%" PRIx64, tensor->name,
           size, tensor->address);
}

// Integers have no sign in Tile IR.
HELPER void check_type(CallState *call, const TensorValue *tensor, const TileHostTensor *given) {
  static const char *const prefixes[] = {"i", "u", "f", NULL, "bf", NULL, "bool"};
  const ElementType *type = tensor->type;
  if ((given->code == 1 ? 0 : given->code) == type->code && given->bits == type->bits &&
      (given->lanes == 1 || given->lanes == type->lanes))
    return;
  if (given->lanes == 1 && given->code < sizeof prefixes / sizeof *prefixes && prefixes[given->code])
    REFUSE(call, "expected %s to be a tensor of %s, found one of %s%d", tensor->name, type->name, prefixes[given->code],
           given->bits);
  REFUSE(call, "expected %s to be a tensor of %s, found DLPack's type %d of %d x %d bits", tensor->name, type->name,
         given->code, given->lanes, given->bits);
}

HELPER void check_device(CallState *call, const TensorValue *tensor, const TileHostTensor *given) {
  enum { CPU = 1, CUDA = 2, PINNED = 3, MANAGED = 13 };
  int type = given->device_type;
  if (call->gpu == NOT_A_GPU ? type == CPU || type == PINNED
                             : (type == CUDA && given->device_id == call->gpu) || type == MANAGED)
    return;
  char expected[32] = "the CPU";
  char found[48] = "the CPU";
  if (call->gpu != NOT_A_GPU)
    (void)snprintf(expected, sizeof expected, "GPU %d", call->gpu);
  if (type == CUDA)
    (void)snprintf(found, sizeof found, "GPU %d", given->device_id);
  else if (type != CPU)
    (void)snprintf(found, sizeof found, "DLPack's device %d:%d", type, given->device_id);
  REFUSE(call, "expected %s on %s, found it on %s", tensor->name, expected, found);
}

// Field by field, since compilers clear a structure of this size with an instruction that is slow to start.
HELPER void declare_tensor(TensorValue *tensor, const char *name, const ElementType *type, int rank) {
  tensor->name = name;
  tensor->type = type;
  tensor->rank = rank;
  tensor->is_present = tensor->is_in_workspace = false;
  tensor->address = 0;
  tensor->offset = tensor->bytes = 0;
  memset(tensor->shape, 0, sizeof tensor->shape);
  memset(tensor->strides, 0, sizeof tensor->strides);
}

// For a tensor that counts 4-bit elements singly.
HELPER void pair_up(CallState *call, TensorValue *tensor) {
  int64_t shape[MOST_DIMENSIONS];
  int64_t strides[MOST_DIMENSIONS];
  memcpy(shape, tensor->shape, sizeof shape);
  memcpy(strides, tensor->strides, sizeof strides);
  if (count_in_pairs(tensor->rank, shape, strides))
    lay_out(call, tensor, shape, strides);
  else
    REFUSE(call, "expected the 4-bit elements of %s in pairs: an even size along a stride of 1, and even other strides",
           tensor->name);
}

// `argument` is a TileHostTensor, or NULL.
HELPER void take_tensor(CallState *call, TensorValue *tensor, const char *name, const ElementType *type, int rank,
                        const void *argument) {
  declare_tensor(tensor, name, type, rank);
  if (!argument)
    return;
  TileHostTensor given;
  memcpy(&given, argument, sizeof given);
  check_type(call, tensor, &given);
  if (given.rank != rank)
    REFUSE(call, "expected %s to be of rank %d, found rank %d", name, rank, given.rank);
  check_device(call, tensor, &given);
  if (rank && !given.shape)
    REFUSE(call, "the shape of %s is NULL", name);
  else if (!call->status)
    lay_out(call, tensor, given.shape, given.strides);
  if (given.lanes != type->lanes && !call->status)
    pair_up(call, tensor);
  set_address(call, tensor, given.data, given.byte_offset);
}

HELPER void expect_present(CallState *call, const TensorValue *tensor) {
  if (!tensor->is_present)
    fail(call, TILE_HOST_MISSING_ARGUMENT, "%s is required, but is absent", tensor->name);
}

HELPER void allocate_output(CallState *call, TensorValue *tensor, const int64_t *shape) {
  const TileHostOptions *options = call->options;
  lay_out(call, tensor, shape, NULL);
  if (!options->allocate)
    fail(call, TILE_HOST_MISSING_ARGUMENT, "the output %s is absent, and the options have no way to allocate it",
         tensor->name);
  if (call->status || !options->allocate)
    return;
  bool is_gpu = call->gpu != NOT_A_GPU;
  const ElementType *type = tensor->type;
  TileHostTensor wanted = {NULL,       is_gpu ? 2 : 1, is_gpu ? call->gpu : 0, tensor->rank,    type->code,
                           type->bits, type->lanes,    tensor->shape,          tensor->strides, 0};
  void *data = options->allocate(options->user_data, tensor->name + 1, &wanted, (size_t)tensor->bytes);
  if (!data && tensor->bytes)
    fail(call, TILE_HOST_NO_MEMORY, "cannot allocate %" PRId64 " bytes for the output %s", tensor->bytes, tensor->name);
  set_address(call, tensor, data, 0);
  call->has_new_outputs = true;
}

// In a rehearsal it has the least aligned address that it can get.
HELPER void allocate_temporary(CallState *call, TensorValue *tensor, const char *name, const ElementType *type,
                               int rank, const int64_t *shape) {
  declare_tensor(tensor, name, type, rank);
  lay_out(call, tensor, shape, NULL);
  tensor->is_in_workspace = tensor->bytes != 0;
  tensor->offset = call->in_use;
  if (tensor->bytes)
    tensor->address = call->is_rehearsal ? (uint64_t)TEMPORARY_ALIGNMENT : call->workspace + (uint64_t)call->in_use;
  if (__builtin_add_overflow(call->in_use, tensor->bytes, &call->in_use) ||
      __builtin_add_overflow(call->in_use, -tensor->bytes & (TEMPORARY_ALIGNMENT - 1), &call->in_use))
    REFUSE(call, "with %s, the size of the temporaries overflows 64 bits", name);
  call->most_in_use = maximum(call->most_in_use, call->in_use);
}

HELPER void release_temporary(CallState *call, const TensorValue *tensor) {
  if (!call->status)
    call->in_use -= tensor->bytes + (-tensor->bytes & (TEMPORARY_ALIGNMENT - 1));
}

// ---- Symbols ----

// Start one with its name alone. It is zero until a tensor gives it a value.
typedef struct {
  const char *name;
  int64_t value;
  const TensorValue *source;
  const char *measure; // "size" or "stride"
  int dim;
  bool is_firm; // not from a stride that means nothing
} Symbol;

HELPER void match(CallState *call, const TensorValue *tensor, int dim, bool is_stride, Symbol *symbol) {
  int64_t value = is_stride ? tensor->strides[dim] : tensor->shape[dim];
  const char *measure = is_stride ? "stride" : "size";
  bool is_firm = !is_stride || is_stepped(tensor, dim);
  if (!tensor->is_present)
    return;
  if (!symbol->source || (is_firm && !symbol->is_firm))
    *symbol = (Symbol){symbol->name, value, tensor, measure, dim, is_firm};
  else if (is_firm && value != symbol->value)
    REFUSE(call, "%s %d of %s is %" PRId64 ", but %s is %" PRId64 ", from %s %d of %s", measure, dim, tensor->name,
           value, symbol->name, symbol->value, symbol->measure, symbol->dim, symbol->source->name);
}

HELPER void match_size(CallState *call, const TensorValue *tensor, int dim, Symbol *symbol) {
  match(call, tensor, dim, false, symbol);
}

HELPER void match_stride(CallState *call, const TensorValue *tensor, int dim, Symbol *symbol) {
  match(call, tensor, dim, true, symbol);
}

// The value of a size symbol, in the shape of an output.
HELPER int64_t needed(CallState *call, const Symbol *symbol, const TensorValue *output) {
  if (!symbol->source)
    fail(call, TILE_HOST_MISSING_ARGUMENT, "the shape of the output %s needs %s, but no tensor that has it is present",
         output->name, symbol->name);
  return symbol->value;
}

HELPER void expect_size(CallState *call, const TensorValue *tensor, int dim, int64_t size, const char *text) {
  if (tensor->shape[dim] != size)
    REFUSE(call, "size %d of %s is %" PRId64 ", but must be %s%s%" PRId64, dim, tensor->name, tensor->shape[dim], text,
           *text ? " = " : "", size);
}

HELPER void expect_stride(CallState *call, const TensorValue *tensor, int dim, int64_t stride, const char *text) {
  if (tensor->strides[dim] != stride && is_stepped(tensor, dim))
    REFUSE(call, "stride %d of %s is %" PRId64 ", but must be %s%s%" PRId64, dim, tensor->name, tensor->strides[dim],
           text, *text ? " = " : "", stride);
}

HELPER void expect_contiguous(CallState *call, const TensorValue *tensor) {
  int64_t count = 1;
  for (int dim = tensor->rank; dim-- > 0 && !call->status; count *= tensor->shape[dim])
    if (tensor->strides[dim] != count && is_stepped(tensor, dim))
      REFUSE(call, "%s must be contiguous, but its stride %d is %" PRId64 " and not %" PRId64, tensor->name, dim,
             tensor->strides[dim], count);
}

// ---- Launches ----

// What a parameter's type, and the kernel's assumptions, allow.
typedef struct {
  const char *name;
  int64_t least, most;
  uint64_t multiple; // a power of two
} KernelParameter;

typedef struct {
  const char *name;
  int parameter_count;
  const KernelParameter *parameters;
} KernelSignature;

// A number, or a tensor.
typedef struct {
  int64_t value;
  const TensorValue *tensor;
} LaunchArgument;

HELPER LaunchArgument number(int64_t value) {
  return (LaunchArgument){value, NULL};
}

HELPER LaunchArgument pointer(const TensorValue *tensor) {
  return (LaunchArgument){(int64_t)tensor->address, tensor};
}

HELPER void check_argument(CallState *call, const KernelSignature *kernel, int index, LaunchArgument argument) {
  const KernelParameter *parameter = &kernel->parameters[index];
  bool is_multiple = !((uint64_t)argument.value & (parameter->multiple - 1));
  if (!is_multiple && argument.tensor)
    REFUSE(call, "@%s assumes that its %s is aligned to %" PRIu64 " bytes, but %s is at 0x%" PRIx64, kernel->name,
           parameter->name, parameter->multiple, argument.tensor->name, argument.tensor->address);
  else if (!is_multiple)
    REFUSE(call, "@%s assumes that its %s is a multiple of %" PRIu64 ", but it would be %" PRId64, kernel->name,
           parameter->name, parameter->multiple, argument.value);
  else if (argument.value < parameter->least || argument.value > parameter->most)
    REFUSE(call, "@%s takes %s from %" PRId64 " to %" PRId64 ", but it would be %" PRId64, kernel->name,
           parameter->name, parameter->least, parameter->most, argument.value);
}

// Whether there is anything to launch. A grid with a zero launches nothing, and so asks nothing of the arguments.
HELPER bool check_launch(CallState *call, const KernelSignature *kernel, const int64_t *grid,
                         const LaunchArgument *arguments) {
  bool is_empty = !grid[0] || !grid[1] || !grid[2];
  for (int axis = 0; axis < 3 && call->is_rehearsal; axis++) {
    int most = axis ? 65535 : (1 << 24) - 1;
    if (grid[axis] < 0 || (grid[axis] > most && !is_empty))
      REFUSE(call, "expected the grid of @%s to be from 0 to %d in %c, found %" PRId64, kernel->name, most, "xyz"[axis],
             grid[axis]);
  }
  for (int i = 0; i < kernel->parameter_count && call->is_rehearsal && !is_empty; i++)
    check_argument(call, kernel, i, arguments[i]);
  return !is_empty && !call->status;
}

// CUmemPoolProps, for a pool on a GPU. Temporaries have one of their own that keeps what is freed, since the default
// pool gives its memory back at each wait, and the next call would have to map it again.
typedef struct {
  int is_pinned, handle_types, is_on_gpu, gpu;
  uint64_t reserved[9];
} PoolProperties;

enum { POOL_RELEASE_THRESHOLD = 4 };
