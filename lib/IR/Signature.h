// An op seen through its row in Ops.def: which values fill which slot, and what its attributes are called.
#pragma once

#include "IR/IR.h"

typedef struct {
  size_t first, count;
} Span;

// The operands in a slot. The op must have at least one operand for each slot that is not variadic.
Span tile_operand_span(const Op *op, size_t slot);
Span tile_result_span(const Op *op, size_t slot);
size_t tile_count_slots(const ValueSlot *slots, unsigned having); // all of them if `having` is 0
size_t tile_count_dynamic(const int64_t *sizes, int rank);

const char *tile_attr_name(AttrKey key);
AttrKind tile_attr_kind(AttrKey key);
const AttrSlot *tile_find_slot(OpKind kind, AttrKey key); // or NULL
// The enumerator's keyword, or NULL if the attribute has none of that value.
const char *tile_enumerator_name(AttrKey key, int64_t value);
bool tile_slot_allows(const AttrSlot *slot, int64_t value);
const char *tile_slot_choices(Arena *arena, const AttrSlot *slot); // as "a, b or c"

// Whether text may leave the enumerator out.
bool tile_slot_has_default(const AttrSlot *slot);
// Whether the attribute is there, and says more than leaving it out would.
bool tile_slot_is_set(const Op *op, const AttrSlot *slot);
// These leave out what reads the same when absent, so that equal ops have equal attributes however they were read.
void tile_slot_set_integer(Op *op, const AttrSlot *slot, int64_t value);
void tile_slot_set_integers(Op *op, const AttrSlot *slot, const int64_t *values, size_t count);
