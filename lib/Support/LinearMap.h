// Linear maps over GF(2): column i is the image of input bit i, and an input maps to the XOR of its bits' columns.
// With the columns [1, 2, 5], the input 0b110 maps to 2 ^ 5 = 7.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { LINEAR_MAP_BITS = 32 };

// Columns past `count` are zero, so equal maps have equal bytes.
typedef struct {
  int count;
  uint32_t columns[LINEAR_MAP_BITS];
} LinearMap;

void tile_linear_push(LinearMap *map, uint32_t column);
// Adds a column for each of the output bits that none touches yet, lowest first.
void tile_linear_push_missing(LinearMap *map, uint32_t bits);
LinearMap tile_linear_identity(int bits);
uint32_t tile_linear_apply(const LinearMap *map, uint32_t input);

// The map that applies `first`, then `second`.
LinearMap tile_linear_compose(const LinearMap *first, const LinearMap *second);

// Finds an input that maps to `output`, from the earliest columns that serve.
bool tile_linear_solve(const LinearMap *map, uint32_t output, uint32_t *input);

// A map from each of `bits` output bits to an input that gives it, or to zero where there is none.
LinearMap tile_linear_invert(const LinearMap *map, int bits);

// The output bits that any column touches.
uint32_t tile_linear_reach(const LinearMap *map);

// The input bits whose columns touch `outputs`.
uint32_t tile_linear_inputs_touching(const LinearMap *map, uint32_t outputs);

// The first input bit with exactly this column, or -1.
int tile_linear_find(const LinearMap *map, uint32_t column);
