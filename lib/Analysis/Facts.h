// What is known of the elements of an integer or pointer tile.
//
// Some bits of the element's index have a known step, so that, modulo the element's width,
//
//   value(index) = rest(the other bits of index) + the sum of steps[b] over the known bits b set in index
//
// and `rest` is a multiple of 2^zeros. Steps of 0 are constancy, steps of 1, 2, 4, ... contiguity, and `zeros` is
// divisibility. `16 * n + iota<8>` has steps [1, 2, 4] and zeros 4. A pointer's steps are in bytes.
#pragma once

#include "IR/IndexBits.h"

typedef struct {
  uint32_t known;
  int zeros;
  int64_t low, high; // inclusive, with the elements read as signed
  uint64_t steps[MAX_TILE_BITS];
} Facts;

typedef struct {
  Facts **of_value;
  uint32_t count;
} FactTable;

FactTable tile_find_facts(Arena *arena, const Op *entry);
// Takes in new ops without control flow, from `first` to just before `end`.
void tile_add_facts(Arena *arena, FactTable *table, const Op *first, const Op *end);

// Nothing is known of a value that is newer than the table.
Facts tile_facts(const FactTable *table, const Value *value);

// Front ends say when a size or a stride is a multiple of 16. One that is not known to be is probably ragged.
static inline bool tile_may_be_ragged(const FactTable *table, const Value *value) {
  return tile_facts(table, value).zeros < 4;
}

// Gives up the steps of the index bits in `bits`.
Facts tile_facts_forget(Facts facts, uint32_t bits);
// The index bits along which the value does not change.
uint32_t tile_facts_constant_bits(const Facts *facts);
Facts tile_facts_broadcast(const Facts *facts, const Type *from, const Type *to);
