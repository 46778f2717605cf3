// The interpreter's state, and the ops that its files implement.
//
// Every value has one array of 64-bit words for the whole launch. A tile's holds its elements in row-major order, as
// zero-extended bits. Any view's holds its tensor: the address, then the sizes, then the strides. A token's is empty.
#pragma once

#include "Interp/Interp.h"

typedef struct {
  const Op *op;
  uint64_t address, size;
} InterpGlobal;

struct InterpProgram {
  const Module *module;
  Memory *memory;
  VECTOR(InterpGlobal) globals;
};

typedef struct {
  const InterpProgram *program;
  const InterpLaunch *launch;
  Arena *arena; // for the launch
  uint32_t block[3];
  uint64_t **words;         // by value, made on first use
  uint64_t **spare_words;   // the same again, for values that must be copied aside
  const Op *leaving;        // a terminator that is yet to be acted on, or a failed assert
  VECTOR(uint64_t) allocas; // live, oldest first
  Map warned;               // ops
  uint64_t changes;         // of elements in memory
  uint64_t ops_run;
} Machine;

size_t tile_interp_word_count(const Type *type);
uint64_t *tile_interp_words(Machine *machine, const Value *value);

// NULL for an absent operand.
static inline const uint64_t *operand_words(Machine *machine, const Op *op, size_t index) {
  const Value *value = tile_operand(op, index);
  return value ? tile_interp_words(machine, value) : NULL;
}

static inline uint64_t *result_words(Machine *machine, const Op *op, size_t index) {
  return tile_interp_words(machine, tile_result(op, index));
}

// Steps to the next element in row-major order.
static inline void advance_position(const Type *tile, int64_t *position) {
  // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): no rank exceeds MAX_RANK
  for (int dim = tile->rank - 1; dim >= 0 && ++position[dim] == tile->shape[dim]; dim--)
    position[dim] = 0;
}

// Runs until a terminator, which it leaves in `leaving`.
TILE_CHECKED TileStatus tile_interp_block(Machine *machine, const Block *block);

// Reports "OP: MESSAGE (element [...] of block [...])". `tile` is NULL if no one element is at fault.
__attribute__((format(printf, 5, 6))) void tile_interp_report(Machine *machine, const Op *op, const Type *tile,
                                                              int64_t element, const char *format, ...);
#define tile_interp_fault(...) (tile_interp_report(__VA_ARGS__), (TileStatus)TILE_ERROR_DEVICE)

typedef TileStatus Execute(Machine *machine, const Op *op);

// Access.c
Execute tile_interp_alloca, tile_interp_get_global, tile_interp_make_tensor_view, tile_interp_view_shape,
    tile_interp_load_pointers, tile_interp_store_pointers, tile_interp_load_view, tile_interp_store_view,
    tile_interp_atomic_cas, tile_interp_atomic_rmw, tile_interp_atomic_view, tile_interp_multimem;
// Checks.c
Execute tile_interp_assume, tile_interp_assert, tile_interp_print;
// Combine.c
Execute tile_interp_float_product, tile_interp_integer_product, tile_interp_reduce, tile_interp_scan;
// Shape.c
Execute tile_interp_constant, tile_interp_iota, tile_interp_copy, tile_interp_broadcast, tile_interp_permute,
    tile_interp_cat, tile_interp_extract, tile_interp_insert, tile_interp_repack;
