// The clock of the benchmarks, and the median of what it reads.
#pragma once

#include "Support/System.h"

#include <stdlib.h>

enum { ROUNDS = 101 };

static inline double now_us(void) {
  return tile_monotonic_seconds() * 1e6;
}

static inline int by_time(const void *a, const void *b) {
  double difference = *(const double *)a - *(const double *)b;
  return (difference > 0) - (difference < 0);
}

// Of ROUNDS times, which it sorts.
static inline double median(double *times) {
  qsort(times, ROUNDS, sizeof *times, by_time);
  return times[ROUNDS / 2];
}
