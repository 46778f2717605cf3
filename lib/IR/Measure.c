#include "IR/Measure.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool tile_parse_measure(const char *name, Measure *measure) {
  const char *dot = name ? strrchr(name, '.') : NULL;
  bool is_stride = dot && strncmp(dot, ".stride", strlen(".stride")) == 0;
  if (!is_stride && !(dot && strncmp(dot, ".shape", strlen(".shape")) == 0))
    return false;
  const char *digits = dot + strlen(is_stride ? ".stride" : ".shape");
  char *end = NULL;
  long dim = strtol(digits, &end, 10);
  if (!isdigit((unsigned char)*digits) || *end || dim >= MAX_RANK)
    return false;
  *measure = (Measure){(size_t)(dot - name), is_stride, (int)dim};
  return true;
}
