// An entry's parameter named `%x.shape0` or `%x.stride1` takes no argument: it is read from the tensor for `%x`.
#pragma once

#include "IR/Type.h"

typedef struct {
  size_t base_size; // the length of "x"
  bool is_stride;
  int dim;
} Measure;

// `name` may be NULL.
bool tile_parse_measure(const char *name, Measure *measure);
