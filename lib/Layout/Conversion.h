// Plans how elements move between threads: from one layout to another, and between registers and shared memory.
#pragma once

#include "Layout/Layout.h"

typedef enum { CONVERT_IN_REGISTERS, CONVERT_BY_SHUFFLES, CONVERT_THROUGH_SHARED } ConversionKind;

typedef struct {
  ConversionKind kind;
  // The rest describes the way through shared memory.
  bool within_warps;   // no element changes its warp
  uint32_t round_bits; // each value of these index bits is one round through the buffer
  LinearMap
      buffer; // from an offset to the other index bits, swizzled so that reads meet no bank conflict and writes few
} Conversion;

Conversion tile_choose_conversion(const Layout *from, const Layout *to, int element_bytes, int64_t buffer_limit);
// The plan of a convert_layout op, once it has its shared memory.
Conversion tile_conversion_of(const Op *op);
// A conversion that only a store needs is put off until that store, which then sends each round to global memory while
// the next goes through shared memory.
bool tile_is_fused_with_store(const Op *conversion);

typedef enum { MOVE_VECTORS, MOVE_MATRICES, MOVE_TRANSPOSED_MATRICES } MoveKind;

// The widest instruction that moves a layout's registers to or from a buffer.
typedef struct {
  MoveKind kind;
  LinearMap together; // the register bits of one instruction, in the order of its operands
  LinearMap threads;  // from a thread's number to the index of the element whose address it supplies
} SharedMove;

typedef struct {
  uint32_t bits; // the register bits that may be moved together
  // Those that should number the words of ldmatrix, or zeros. An MMA takes consecutive registers, so in another order
  // ptxas copies every fragment before each use.
  uint32_t words[2];
} Movable;

SharedMove tile_choose_shared_move(const Layout *layout, Movable movable, const LinearMap *buffer, int element_bytes,
                                   bool allow_matrices);

// Of one stage of a buffer.
int64_t tile_shared_bytes(const Type *shared);

// The shared memory that an op exchanges elements through, once layouts are assigned.
int64_t tile_scratch_bytes(const Op *op, int64_t limit);

enum { EXCHANGE_WORD_BYTES = 4 };
