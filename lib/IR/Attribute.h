// Attributes: the constant data of an op. They are immutable once set, and live in the module's arena.
#pragma once

#include "IR/Type.h"

// Enumerators have their bytecode values.
typedef enum {
  ROUND_NEAREST_EVEN,
  ROUND_ZERO,
  ROUND_NEGATIVE_INF,
  ROUND_POSITIVE_INF,
  ROUND_APPROX,
  ROUND_FULL,
  ROUND_NEAREST_INT_TO_ZERO,
  ROUND_NEAREST_AWAY,
} Rounding;
typedef enum { OVERFLOW_NONE, OVERFLOW_NO_SIGNED_WRAP, OVERFLOW_NO_UNSIGNED_WRAP, OVERFLOW_NO_WRAP } Overflow;
typedef enum {
  COMPARE_EQUAL,
  COMPARE_NOT_EQUAL,
  COMPARE_LESS,
  COMPARE_LESS_EQUAL,
  COMPARE_GREATER,
  COMPARE_GREATER_EQUAL,
} Comparison;
typedef enum { ORDER_WEAK, ORDER_RELAXED, ORDER_ACQUIRE, ORDER_RELEASE, ORDER_ACQ_REL } MemoryOrder;
typedef enum { SCOPE_BLOCK, SCOPE_DEVICE, SCOPE_SYSTEM } MemoryScope;
typedef enum {
  ATOMIC_AND,
  ATOMIC_OR,
  ATOMIC_XOR,
  ATOMIC_ADD,
  ATOMIC_ADDF,
  ATOMIC_MAX,
  ATOMIC_MIN,
  ATOMIC_UMAX,
  ATOMIC_UMIN,
  ATOMIC_XCHG,
} AtomicMode;
typedef enum {
  REDUCTION_ADD,
  REDUCTION_MIN,
  REDUCTION_MAX,
  REDUCTION_AND,
  REDUCTION_OR,
  REDUCTION_XOR,
  REDUCTION_UMIN,
  REDUCTION_UMAX,
} ReductionKind;

typedef enum {
  ATTR_KIND_INTEGER,       // `integer`; flags and enumerators too
  ATTR_KIND_BOOL,          // `integer`; only inside dictionaries and arrays
  ATTR_KIND_NUMBER,        // `type` and its bits in `integer`, zero-extended
  ATTR_KIND_STRING,        // `string`, terminated, of `count` bytes
  ATTR_KIND_INTEGERS,      // `count` `integers`
  ATTR_KIND_DENSE,         // `count` `elements` of tile `type`, row-major, as zero-extended bits; one if all are equal
  ATTR_KIND_ARRAY,         // `count` `items`
  ATTR_KIND_DICTIONARY,    // `count` `items`, each with a `name`
  ATTR_KIND_DIV_BY,        // the divisor in `integer`; `first` is `every` and `second` is `along`
  ATTR_KIND_BOUNDED,       // `first` is the lower bound and `second` the upper, both inclusive and signed
  ATTR_KIND_SAME_ELEMENTS, // `count` `integers`
} AttrKind;

typedef struct {
  bool present;
  int64_t value;
} OptionalInteger;

typedef struct Attr {
  AttrKind kind;
  int64_t integer;
  const Type *type;
  const char *name;
  size_t count;
  union {
    const char *string;
    const int64_t *integers;
    const uint64_t *elements;
    const struct Attr *items;
  };
  OptionalInteger first, second;
} Attr;

typedef enum {
#define TILE_ATTRIBUTE(id, ...) ATTR_##id,
#include "IR/Attributes.def"
  ATTR_KEY_COUNT
} AttrKey;

bool tile_attr_equal(const Attr *a, const Attr *b);

// The dictionary's item of that name, or NULL. The dictionary may be NULL.
const Attr *tile_attr_lookup(const Attr *dictionary, const char *name);
