// The clock of the benchmarks.
#pragma once

#include "Support/System.h"

static inline double now_us(void) {
  return tile_monotonic_seconds() * 1e6;
}
