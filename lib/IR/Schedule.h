// The operands of the scheduling ops that access global memory. Analysis/Access.h says what they mean.
#pragma once

#include "IR/Type.h"

// Those of the axes follow, and then the token.
enum {
  ACCESS_BASE, // for a tensor copy, the descriptor
  ACCESS_MASK,
  ACCESS_DATA,  // a load's padding, zero if absent; what is stored; where a copy goes
  ACCESS_OTHER, // the value that a compare-and-swap expects; a tensor copy's ring
  ACCESS_FIRST_AXIS,
};

enum { AXIS_START, AXIS_SIZE, AXIS_STRIDE, OPERANDS_PER_AXIS };
enum { MAX_AXES = 2 * MAX_RANK };
