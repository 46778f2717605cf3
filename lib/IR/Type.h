// Types. They are interned in their module, so equal types are one pointer.
#pragma once

#include "Support/Map.h"
#include "Support/SmallFloat.h"
#include "Support/Text.h"

enum { MAX_RANK = 24, MAX_TILE_BITS = 24 };
#define DYNAMIC INT64_MIN // a size or stride of a tensor_view that an operand gives

typedef struct TileModule Module;

typedef enum {
  TYPE_I1,
  TYPE_I4,
  TYPE_I8,
  TYPE_I16,
  TYPE_I32,
  TYPE_I64,
  TYPE_F4E2M1FN,
  TYPE_F8E4M3FN,
  TYPE_F8E5M2,
  TYPE_F8E8M0FNU,
  TYPE_F8E5M3FNU,
  TYPE_F16,
  TYPE_BF16,
  TYPE_TF32, // stored as an f32
  TYPE_F32,
  TYPE_F64,
  TYPE_POINTER,
  TYPE_TILE,
  TYPE_TOKEN,
  TYPE_TENSOR_VIEW,
  TYPE_PARTITION_VIEW,
  TYPE_STRIDED_VIEW,
  TYPE_GATHER_SCATTER_VIEW,
  // Only passes make the rest.
  TYPE_SHARED,     // a tile in shared memory
  TYPE_IN_FLIGHT,  // an accumulator that the tensor cores may still be writing
  TYPE_RING,       // the barriers of a ring of stages
  TYPE_DESCRIPTOR, // a tensor map for TMA
} TypeKind;

typedef enum {
  PADDING_NONE,
  PADDING_ZERO,
  PADDING_NEG_ZERO,
  PADDING_NAN,
  PADDING_POS_INF,
  PADDING_NEG_INF,
} Padding;

// Each but the first is 1 + its bytecode value.
typedef enum {
  POINTER_UNMARKED,
  POINTER_NONE,      // says the same
  POINTER_UNICAST,   // to the memory of another GPU
  POINTER_MULTICAST, // to a copy on each GPU of a group; only the multimem ops may access it
} PointerAttribute;

// Fields that a kind does not use are zero.
typedef struct TileType {
  TypeKind kind;
  int rank;
  const struct TileType *element; // a pointer's pointee; the elements of a tile or of any view
  const struct TileType *tensor;  // the tensor_view under a tiled view
  int64_t shape[MAX_RANK];        // of the tile, for a tiled view
  int64_t strides[MAX_RANK];      // a tensor_view's, in elements; a strided_view's traversal strides
  int dim_map[MAX_RANK];          // for every tiled view, the tensor's dimension under each of the tile's
  Padding padding;
  int sparse_dim;
  PointerAttribute pointer_attribute; // of a pointer or tensor_view
} Type;

const Type *tile_type_intern(Module *module, const Type *prototype);
const Type *tile_type_simple(Module *module, TypeKind kind);
const Type *tile_type_pointer(Module *module, const Type *pointee);
const Type *tile_type_tile(Module *module, const Type *element, int rank, const int64_t *shape);
const Type *tile_type_scalar(Module *module, TypeKind kind); // tile<kind>
const Type *tile_type_with_element(Module *module, const Type *shaped, const Type *element);
const Type *tile_type_without_dim(Module *module, const Type *tile, int dim);
const Type *tile_type_with_kind(Module *module, const Type *shaped, TypeKind kind);

static inline bool tile_type_is_integer(const Type *type) {
  return type->kind <= TYPE_I64;
}

static inline bool tile_type_is_float(const Type *type) {
  return type->kind >= TYPE_F4E2M1FN && type->kind <= TYPE_F64;
}

int tile_type_bits(const Type *element);  // of a number or pointer; 1 for i1 and 32 for tf32
int tile_type_bytes(const Type *element); // rounded up
FloatFormat tile_float_format(const Type *element);
int64_t tile_type_count(const Type *shaped);
bool tile_type_same_shape(const Type *a, const Type *b);

// Of a pointer, a tile of pointers or any view. It is POINTER_NONE for those that are unmarked, and for other types.
PointerAttribute tile_pointer_attribute(const Type *type);

// The kind's keyword in the text form, such as "bf16" or "tensor_view".
const char *tile_type_kind_name(TypeKind kind);
const char *tile_padding_name(Padding padding);                      // NULL for PADDING_NONE and past the last
const char *tile_pointer_attribute_name(PointerAttribute attribute); // likewise

// The type as the text form writes it.
void tile_type_print(const Type *type, Text *out);
const char *tile_type_string(Arena *arena, const Type *type);

static inline bool tile_type_is_tiled_view(const Type *type) {
  return type->kind >= TYPE_PARTITION_VIEW && type->kind <= TYPE_GATHER_SCATTER_VIEW;
}
