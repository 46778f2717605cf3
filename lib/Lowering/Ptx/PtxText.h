// Reads back the simple arithmetic in NVPTX's text.
#pragma once

#include "Support/Text.h"

enum { MOST_PTX_OPERANDS = 3 };

typedef struct {
  Bytes mnemonic, operands[MOST_PTX_OPERANDS];
  const char *end;        // after the operands
  bool is_in_bounded_sum; // its result reaches a 32-bit minimum or maximum through nothing but sums, moves and choices
  bool packs_lone_pair;   // it joins a converted pair of fp8 with a half that is none; those are then its sources
} PtxLine;

typedef VECTOR(PtxLine *) PtxLines;

// The moves, sums, minima, maxima, comparisons, choices and changes of a 16-bit value's sign that have no guard, in
// order. They point into `ptx`.
PtxLines lower_read_arithmetic(Arena *arena, const char *ptx);

static inline bool lower_is_ptx_register(Bytes operand) {
  return operand.size && operand.data[0] == '%';
}
