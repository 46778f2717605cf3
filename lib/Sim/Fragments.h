// How a warp holds the matrices of a tensor-core MMA, and the arithmetic that all MMAs share.
//
// Lane 4g + t holds parts of rows g and g + 8. In A and B a register is four bytes of a row of K: bytes 4t to 4t + 3
// of some 16. In the accumulator a lane has columns 2t and 2t + 1 of every eight.
//
// Sums are exact in double precision and rounded once for each instruction. A GPU keeps fewer bits and truncates, so
// the two agree where every partial sum is representable.
#pragma once

#include "Sim/Machine.h"

#include <math.h>

enum { FRAGMENT_ROWS = 16, FRAGMENT_COLUMNS = 8, K_BYTES = 32, LONGEST_K = 2 * K_BYTES, MOST_COLUMNS = 256 };

// The rows of A or the columns of B, one line of `k` values after another.
typedef struct {
  const PtxType *type;
  uint32_t count, k;
  double *values;
} Lines;

static inline double *line_of(Lines lines, uint32_t line) {
  return lines.values + line * lines.k;
}

static inline double element_value(const PtxType *type, uint64_t bits) {
  return type->kind == SCALAR_FLOAT ? tile_float_decode(type->format, bits) : (double)(int64_t)extend(type, bits);
}

// Four sums keep the host's adders busy. `k` is a multiple of 4.
static inline double dot(const double *a, const double *b, uint32_t k) {
  double sums[4] = {0};
  for (const double *end = a + k; a < end; a += 4, b += 4)
    for (int i = 0; i < 4; i++)
      sums[i] += a[i] * b[i];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static inline uint64_t encode_sum(const PtxType *type, bool saturates, double sum) {
  if (type->kind != SCALAR_FLOAT)
    return (uint32_t)(int64_t)(saturates ? fmin(fmax(sum, INT32_MIN), INT32_MAX) : sum);
  if (type->format != FLOAT_F32 || isnan(sum))
    return tile_float_encode(type->format, sum, FLOAT_NEAREST_EVEN, false);
  return (HostFloat){(float)sum}.bits;
}

// Matrix.c

// With g groups of eight lines, register i holds lines from 8 * (i % g), and the (i / g)th 16 bytes of K.
void tile_sim_read_fragment(const Warp *warp, const Operand *registers, Lines lines);

// result = a * b + addend for as many rows and columns as `result` holds, in the lanes of `accumulating`; the other
// lanes leave out the addend.
void tile_sim_multiply(Warp *warp, const Instruction *instruction, Lines a, Lines b, const Operand *addend,
                       Lanes accumulating);

// Scales.c

// Cuts a line into `count` equal blocks, and multiplies each by its byte of `scales`, from the lowest.
void tile_sim_scale_line(Lines lines, uint32_t line, const PtxType *type, uint32_t count, uint32_t scales);
// Applies the scale operands of a block-scaled mma.sync. False after a fault.
bool tile_sim_scale_fragments(Warp *warp, const Instruction *instruction, Lines a, Lines b);

// SharedMatrix.c

enum { CHUNK_SIZE = 16 };

// Where a matrix lies in shared memory. A span of CHUNK_SIZE is no swizzle.
typedef struct {
  uint32_t start, leading_offset, stride_offset, span;
  bool is_transposed; // MN-major
} SharedMatrix;

// These return false after a fault. `byte` is a multiple of CHUNK_SIZE.
bool tile_sim_read_chunk(const Accessor *accessor, SharedMatrix matrix, uint32_t line, uint32_t byte, void *chunk);
bool tile_sim_read_matrix(const Accessor *accessor, SharedMatrix matrix, Lines lines);

// Spreads the elements that `count` words hold, lowest bits first, over every `step`th of `values`.
void tile_sim_unpack(const PtxType *type, const uint32_t *words, uint32_t count, double *values, uint32_t step);
