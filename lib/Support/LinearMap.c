#include "Support/LinearMap.h"

#include "Support/Bits.h"

// Row echelon form: `output[b]` is a combination of columns whose highest bit is b, and `input[b]` says which.
typedef struct {
  uint32_t output[LINEAR_MAP_BITS], input[LINEAR_MAP_BITS];
} Echelon;

void tile_linear_push(LinearMap *map, uint32_t column) {
  map->columns[map->count++] = column;
}

void tile_linear_push_missing(LinearMap *map, uint32_t bits) {
  for (bits &= ~tile_linear_reach(map); bits; bits &= bits - 1)
    tile_linear_push(map, bits & -bits);
}

LinearMap tile_linear_identity(int bits) {
  LinearMap map = {0};
  for (int bit = 0; bit < bits; bit++)
    tile_linear_push(&map, 1U << bit);
  return map;
}

uint32_t tile_linear_apply(const LinearMap *map, uint32_t input) {
  uint32_t output = 0;
  for (; input; input &= input - 1)
    output ^= map->columns[__builtin_ctz(input)];
  return output;
}

LinearMap tile_linear_compose(const LinearMap *first, const LinearMap *second) {
  LinearMap map = {0};
  for (int bit = 0; bit < first->count; bit++)
    tile_linear_push(&map, tile_linear_apply(second, first->columns[bit]));
  return map;
}

// Returns what is left of `output` after taking away all that the echelon spans.
static uint32_t eliminate(const Echelon *echelon, uint32_t output, uint32_t *input) {
  while (output && echelon->output[log2_floor(output)]) {
    *input ^= echelon->input[log2_floor(output)];
    output ^= echelon->output[log2_floor(output)];
  }
  return output;
}

static Echelon echelon_of(const LinearMap *map) {
  Echelon echelon = {0};
  for (int bit = 0; bit < map->count; bit++) {
    uint32_t input = 1U << bit;
    uint32_t rest = eliminate(&echelon, map->columns[bit], &input);
    if (rest) {
      echelon.output[log2_floor(rest)] = rest;
      echelon.input[log2_floor(rest)] = input;
    }
  }
  return echelon;
}

bool tile_linear_solve(const LinearMap *map, uint32_t output, uint32_t *input) {
  Echelon echelon = echelon_of(map);
  *input = 0;
  return eliminate(&echelon, output, input) == 0;
}

LinearMap tile_linear_invert(const LinearMap *map, int bits) {
  Echelon echelon = echelon_of(map);
  LinearMap inverse = {0};
  for (int bit = 0; bit < bits; bit++) {
    uint32_t input = 0;
    bool reached = eliminate(&echelon, 1U << bit, &input) == 0;
    tile_linear_push(&inverse, reached ? input : 0);
  }
  return inverse;
}

uint32_t tile_linear_reach(const LinearMap *map) {
  uint32_t reach = 0;
  for (int bit = 0; bit < map->count; bit++)
    reach |= map->columns[bit];
  return reach;
}

uint32_t tile_linear_inputs_touching(const LinearMap *map, uint32_t outputs) {
  uint32_t inputs = 0;
  for (int bit = 0; bit < map->count; bit++)
    inputs |= map->columns[bit] & outputs ? 1U << bit : 0;
  return inputs;
}

int tile_linear_find(const LinearMap *map, uint32_t column) {
  for (int bit = 0; bit < map->count; bit++)
    if (map->columns[bit] == column)
      return bit;
  return -1;
}
