// Seeded property tests. A property runs once for each trial, with a fresh module and the trial's number as its seed.
#pragma once

#include "IR/IndexBits.h"

#include <cmocka.h>

typedef struct Trial {
  void (*property)(struct Trial *trial);
  int count, number;
  uint64_t random;
  TileContext *context;
  Module *module;
} Trial;

// SplitMix64.
static inline uint64_t random_bits(Trial *trial) {
  uint64_t bits = trial->random += 0x9E3779B97F4A7C15U;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
  return bits ^ bits >> 31;
}

static inline int random_between(Trial *trial, int least, int most) {
  return least + (int)(random_bits(trial) % (uint64_t)(most - least + 1));
}

static inline bool one_in(Trial *trial, int times) {
  return random_between(trial, 1, times) == 1;
}

static inline LinearMap random_permutation(Trial *trial, int bits) {
  LinearMap map = tile_linear_identity(bits);
  for (int bit = 1; bit < bits; bit++) {
    int other = random_between(trial, 0, bit);
    uint32_t column = map.columns[bit];
    map.columns[bit] = map.columns[other];
    map.columns[other] = column;
  }
  return map;
}

static inline void print_diagnostic(const TileDiagnostic *diagnostic, void *data) {
  (void)data;
  print_error("%s\n", diagnostic->message);
}

static inline TileStatus run_trials(void *data) {
  Trial *trial = data;
  for (; trial->number < trial->count; trial->number++) {
    trial->random = (uint64_t)trial->number;
    trial->module = tile_module_new(trial->context, "trial");
    trial->property(trial);
    tile_module_destroy(trial->module);
  }
  return TILE_OK;
}

static inline void test_property(void **state) {
  Trial *trial = *state;
  assert_int_equal(tile_context_create(print_diagnostic, NULL, &trial->context), TILE_OK);
  assert_int_equal(tile_protect(trial->context, run_trials, trial), TILE_OK);
}

static inline int finish_property(void **state) {
  Trial *trial = *state;
  if (trial->number < trial->count)
    print_error("trial %d failed\n", trial->number);
  tile_context_destroy(trial->context);
  return 0;
}

#define PROPERTY(property, trials)                                                                                     \
  {                                                                                                                    \
    #property, test_property, NULL, finish_property, &(Trial) {                                                        \
      property, trials                                                                                                 \
    }                                                                                                                  \
  }
