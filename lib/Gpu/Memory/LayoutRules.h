// What each op asks of layouts. An op works in one layout, from which those of its operands and results follow.
#pragma once

#include "Analysis/Access.h"
#include "Layout/Layout.h"
#include "Target/Target.h"

typedef struct {
  Module *module;
  const Target *target;
  FactTable facts;
  int warps;
  bool chains_mmas; // some MMA takes its left operand from registers
} LayoutRules;

// Whether one instruction may serve several neighbouring elements of the access.
bool tile_moves_vectors(const Target *target, const Op *access);

static inline bool tile_needs_layout(const Value *value) {
  return value && (value->type->kind == TYPE_TILE || value->type->kind == TYPE_IN_FLIGHT) &&
         tile_type_count(value->type) > 1;
}

const Layout *tile_mma_layout(const LayoutRules *rules, const Op *mma);

// Row-major, with 16 bytes to a thread where the tile allows.
const Layout *tile_plain_layout(const LayoutRules *rules, const Op *place, const Type *type);

// Index bits of a tile.
typedef struct {
  uint32_t reduced;
  uint32_t repeated; // it meets a value that a loop holds, broadcast along these; threads that differ there hold copies
} TileUses;

// The layout that coalesces an access, with vectors of at most `most_bits`.
const Layout *tile_coalesced_layout(const LayoutRules *rules, const Op *access, int most_bits, TileUses uses);
// One in which no reduction along the bits of `reduced` crosses warps: `usual` if it is such, or if there is none.
const Layout *tile_reducing_layout(const LayoutRules *rules, const Op *reduce, uint32_t reduced, const Layout *usual);
// `wanted` if that uses memory well enough to spare a conversion, else the coalesced layout.
const Layout *tile_access_layout(const LayoutRules *rules, const Op *access, const Layout *wanted);

// The working layout of a reduce or extract is its operand's; of any other op, its result's or its access's.
const Layout *tile_operand_layout(const LayoutRules *rules, const Op *op, size_t index, const Layout *working);
const Layout *tile_result_layout(const LayoutRules *rules, const Op *op, const Layout *working);
