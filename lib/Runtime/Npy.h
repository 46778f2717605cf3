// NumPy's .npy files, versions 1 to 3, with elements that are plain numbers.
#pragma once

#include "Support/Diagnostic.h"

enum { NPY_MAX_RANK = 64 };

typedef struct {
  char kind; // NumPy's: 'b', 'i', 'u', 'f', or 'V' for the types of ml_dtypes
  int item_size;
  bool is_big_endian; // in the file
  int rank;
  uint64_t shape[NPY_MAX_RANK];
  char *data; // always little-endian and row-major
  size_t size;
} NpyArray;

// The array lives in `arena`, and borrows nothing.
TILE_CHECKED TileStatus tile_npy_parse(Arena *arena, const char *file_name, Bytes contents, NpyArray *array);

Bytes tile_npy_serialize(Arena *arena, const NpyArray *array);

// NumPy's name for the elements, such as "float32" or "void16".
const char *tile_npy_type_name(Arena *arena, const NpyArray *array);
