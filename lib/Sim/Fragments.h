// How a warp holds the matrices of a tensor-core MMA, and the arithmetic that mma and wgmma share.
//
// Lane 4g + t holds parts of rows g and g + 8. In A and B a register is four bytes of a row of K: bytes 4t to 4t + 3
// of some 16. In the accumulator a lane has columns 2t and 2t + 1 of every eight.
//
// Sums are exact in double precision and rounded once for each instruction. A GPU keeps fewer bits and truncates, so
// the two agree where every partial sum is representable.
#pragma once

#include "Sim/Machine.h"

enum { FRAGMENT_ROWS = 16, LONGEST_K = 32 };

// One row of A or one column of B.
typedef double Line[LONGEST_K];

static inline double element_value(const PtxType *type, uint64_t bits) {
  return type->kind == SCALAR_FLOAT ? tile_float_decode(type->format, bits) : (double)(int64_t)extend(type, bits);
}

// Register i holds lines from 8 * (i % groups), and the (i / groups)th 16 bytes of K.
void tile_sim_read_fragment(const Warp *warp, const Operand *registers, const PtxType *type, uint32_t groups,
                            Line *lines);

// result = a * b + addend for 16 rows and as many columns as `result` holds, in the lanes of `accumulating`; the other
// lanes leave out the addend.
void tile_sim_multiply(Warp *warp, const Instruction *instruction, Line *a, Line *b, uint32_t k, const Operand *addend,
                       Lanes accumulating);
