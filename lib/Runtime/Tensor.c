#include "Runtime/Tensor.h"

#include "Runtime/Pairs.h"

// The codes that DLPack gained after 0.6.
enum { DL_BOOL = 6, DL_FLOAT8_E4M3FN = 10, DL_FLOAT8_E5M2 = 12, DL_FLOAT8_E8M0FNU = 14, DL_FLOAT4_E2M1FN = 17 };

static const DLDataType dlpack_types[TYPE_POINTER] = {
    [TYPE_I1] = {DL_BOOL, 8, 1},
    [TYPE_I4] = {kDLInt, 4, 2},
    [TYPE_I8] = {kDLInt, 8, 1},
    [TYPE_I16] = {kDLInt, 16, 1},
    [TYPE_I32] = {kDLInt, 32, 1},
    [TYPE_I64] = {kDLInt, 64, 1},
    [TYPE_F4E2M1FN] = {DL_FLOAT4_E2M1FN, 4, 2},
    [TYPE_F8E4M3FN] = {DL_FLOAT8_E4M3FN, 8, 1},
    [TYPE_F8E5M2] = {DL_FLOAT8_E5M2, 8, 1},
    [TYPE_F8E8M0FNU] = {DL_FLOAT8_E8M0FNU, 8, 1},
    [TYPE_F16] = {kDLFloat, 16, 1},
    [TYPE_BF16] = {kDLBfloat, 16, 1},
    [TYPE_F32] = {kDLFloat, 32, 1},
    [TYPE_F64] = {kDLFloat, 64, 1},
};

DLDataType tile_dlpack_type(TypeKind pointee) {
  return pointee < TYPE_POINTER ? dlpack_types[pointee == TYPE_TF32 ? TYPE_F32 : pointee] : (DLDataType){0};
}

// Integers have no sign in Tile IR. Elements of 4 bits may come in pairs.
static bool find_element(DLDataType type, TypeKind *element) {
  int code = type.code == kDLUInt ? kDLInt : type.code;
  if (!type.bits || (type.lanes != 1 && !(type.lanes == 2 && type.bits == 4)))
    return false;
  for (int kind = TYPE_F64; kind >= 0; kind--) {
    if (dlpack_types[kind].bits == type.bits && dlpack_types[kind].code == code) {
      *element = (TypeKind)kind;
      return true;
    }
  }
  return false;
}

static const char *read_layout(const DLTensor *given, Tensor *tensor) {
  int64_t count = 1;
  for (int dim = given->ndim; dim-- > 0;) {
    int64_t size = tensor->shape[dim] = given->shape[dim];
    int64_t stride = tensor->strides[dim] = given->strides ? given->strides[dim] : count;
    if (size < 0 || __builtin_mul_overflow(count, size, &count))
      return "has a size that is negative or too large";
    if (stride < 0 && size > 1)
      return "has a negative stride, and those of Tile IR have no sign";
  }
  return NULL;
}

static void find_facts(Tensor *tensor) {
  TensorFacts facts = {tensor->address % WIDE_BYTES == 0};
  int64_t narrow_bits = tile_wide_count(tensor) - 1;
  int64_t count = 1;
  uint32_t loose_strides = 0;
  for (int dim = tensor->rank; dim-- > 0;) {
    int64_t size = tensor->shape[dim];
    int64_t stride = tensor->strides[dim];
    facts.unit_strides |= (uint32_t)(stride == 1) << dim;
    facts.wide_strides |= (uint32_t)!(stride & narrow_bits) << dim;
    facts.wide_sizes |= (uint32_t)(stride == 1 && !(size & narrow_bits)) << dim;
    facts.straddles |= !(stride & narrow_bits) && stride % (tile_wide_count(tensor) * WIDES_PER_CACHE_LINE);
    loose_strides |= (uint32_t)(stride != count && size > 1) << dim;
    count *= size;
  }
  tensor->loose_strides = count ? loose_strides : 0;
  tensor->facts = facts;
}

const char *tile_describe_tensor(const DLTensor *given, Tensor *tensor) {
  if (!given || (given->ndim && !given->shape))
    return "is NULL, or has no shape";
  if (given->ndim < 0 || given->ndim > MAX_RANK)
    return "has more dimensions than Tile IR allows";
  if (!find_element(given->dtype, &tensor->element))
    return "has a type that Tile IR lacks";
  const char *fault = read_layout(given, tensor);
  if (fault)
    return fault;
  tensor->rank = given->ndim;
  tensor->item_bits = given->dtype.bits * given->dtype.lanes;
  tensor->address = (uintptr_t)given->data + given->byte_offset;
  if (tensor->item_bits == 4 && count_in_pairs(tensor->rank, tensor->shape, tensor->strides))
    tensor->item_bits = 8;
  find_facts(tensor);
  return NULL;
}

bool tile_tensor_extent(const Tensor *tensor, size_t *size) {
  *size = 0;
  for (int dim = 0; dim < tensor->rank; dim++)
    if (!tensor->shape[dim])
      return true;
  int64_t count = 1;
  for (int dim = 0; dim < tensor->rank; dim++) {
    int64_t reach = 0;
    if (__builtin_mul_overflow(tensor->shape[dim] - 1, tensor->strides[dim], &reach) ||
        __builtin_add_overflow(count, reach, &count))
      return false;
  }
  *size = ((size_t)count * (size_t)tensor->item_bits + 7) / 8;
  return count <= INT64_MAX / tensor->item_bits;
}
