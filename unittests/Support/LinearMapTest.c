// Linear maps, against a search through every input.
#include "Property.h"

enum { MOST_BITS = 8, TRIALS = 2000 };

// Some columns are zero and some repeat others, so that every rank occurs.
static LinearMap random_map(Trial *trial, int inputs, int outputs) {
  LinearMap map = {0};
  while (map.count < inputs) {
    uint32_t column = (uint32_t)(random_bits(trial) & low_mask(outputs));
    tile_linear_push(&map, one_in(trial, 6) ? map.columns[random_between(trial, 0, map.count)] : column);
  }
  return map;
}

// A product of the matrix and a vector, row by row.
static uint32_t multiply(const LinearMap *map, uint32_t input) {
  uint32_t output = 0;
  for (int row = 0; row < LINEAR_MAP_BITS; row++) {
    uint32_t sum = 0;
    for (int bit = 0; bit < map->count; bit++)
      sum += (map->columns[bit] >> row & 1) * (input >> bit & 1);
    output |= sum % 2 << row;
  }
  return output;
}

// The least input that gives `output`, or -1.
static int search(const LinearMap *map, uint32_t output) {
  for (uint32_t input = 0; input < 1U << map->count; input++)
    if (tile_linear_apply(map, input) == output)
      return (int)input;
  return -1;
}

static void apply_multiplies_modulo_two(Trial *trial) {
  LinearMap map = random_map(trial, random_between(trial, 0, LINEAR_MAP_BITS), LINEAR_MAP_BITS);
  LinearMap identity = tile_linear_identity(map.count);
  uint32_t input = (uint32_t)(random_bits(trial) & low_mask(map.count));
  assert_int_equal(tile_linear_apply(&map, input), multiply(&map, input));
  assert_int_equal(tile_linear_apply(&identity, input), input);
}

static void compose_applies_first_then_second(Trial *trial) {
  LinearMap second = random_map(trial, random_between(trial, 0, LINEAR_MAP_BITS), LINEAR_MAP_BITS);
  LinearMap first = random_map(trial, random_between(trial, 0, MOST_BITS), second.count);
  LinearMap both = tile_linear_compose(&first, &second);
  assert_int_equal(both.count, first.count);
  for (uint32_t input = 0; input < 1U << first.count; input++)
    assert_int_equal(tile_linear_apply(&both, input), tile_linear_apply(&second, tile_linear_apply(&first, input)));
}

// The earliest columns that serve make the least input.
static void solve_finds_the_least_input(Trial *trial) {
  int outputs = random_between(trial, 0, MOST_BITS - 2);
  LinearMap map = random_map(trial, random_between(trial, 0, MOST_BITS), outputs);
  for (uint32_t output = 0; output < 1U << outputs; output++) {
    uint32_t input = 0;
    bool solved = tile_linear_solve(&map, output, &input);
    assert_int_equal(solved ? (int)input : -1, search(&map, output));
  }
}

static void invert_solves_each_output_bit(Trial *trial) {
  int outputs = random_between(trial, 0, MOST_BITS);
  LinearMap map = random_map(trial, random_between(trial, 0, MOST_BITS), outputs);
  LinearMap inverse = tile_linear_invert(&map, outputs);
  assert_int_equal(inverse.count, outputs);
  for (int bit = 0; bit < outputs; bit++)
    assert_int_equal(inverse.columns[bit], larger(0, search(&map, 1U << bit)));
}

static void a_bijection_and_its_inverse_cancel(Trial *trial) {
  int bits = random_between(trial, 1, LINEAR_MAP_BITS);
  LinearMap map = random_permutation(trial, bits);
  for (int step = 0; step < 4 * bits; step++) {
    int from = random_between(trial, 0, bits - 1);
    int to = random_between(trial, 0, bits - 1);
    map.columns[to] ^= from == to ? 0 : map.columns[from];
  }
  LinearMap inverse = tile_linear_invert(&map, bits);
  LinearMap identity = tile_linear_identity(bits);
  LinearMap there_and_back = tile_linear_compose(&map, &inverse);
  LinearMap back_and_there = tile_linear_compose(&inverse, &map);
  assert_memory_equal(&there_and_back, &identity, sizeof identity);
  assert_memory_equal(&back_and_there, &identity, sizeof identity);
}

static void queries_agree_with_the_outputs(Trial *trial) {
  LinearMap map = random_map(trial, random_between(trial, 0, MOST_BITS), 4);
  uint32_t wanted = (uint32_t)random_between(trial, 0, 15);
  uint32_t reach = 0;
  uint32_t touching = 0;
  int first = -1;
  for (uint32_t input = 1U << map.count; input-- > 0;) {
    uint32_t output = multiply(&map, input);
    reach |= output;
    touching |= is_power_of_two(input) && output & wanted ? input : 0;
    first = is_power_of_two(input) && output == wanted ? log2_floor(input) : first;
  }
  assert_int_equal(tile_linear_reach(&map), reach);
  assert_int_equal(tile_linear_inputs_touching(&map, wanted), touching);
  assert_int_equal(tile_linear_find(&map, wanted), first);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      PROPERTY(apply_multiplies_modulo_two, TRIALS),        PROPERTY(compose_applies_first_then_second, TRIALS),
      PROPERTY(solve_finds_the_least_input, TRIALS),        PROPERTY(invert_solves_each_output_bit, TRIALS),
      PROPERTY(a_bijection_and_its_inverse_cancel, TRIALS), PROPERTY(queries_agree_with_the_outputs, TRIALS),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
