#include "Gpu/Memory/LayoutRules.h"

#include "Analysis/ControlFlow.h"
#include "Analysis/Mmas.h"
#include "Layout/Hardware.h"
#include "Layout/TensorMemory.h"
#include "Transforms/Access/RaiseMultimem.h"

enum { SECTOR_BYTES = 32 };

static int warps_at(const LayoutRules *rules, const Op *op) {
  const Op *roles = tile_producer_roles(op);
  return roles ? (int)tile_op_integer(tile_op_parent(roles), ATTR_PRODUCER_WARPS) : rules->warps;
}

// Each thread takes a block of rows and columns, so that every element that it reads serves many sums.
static const Layout *blocked_layout(const LayoutRules *rules, const Type *type) {
  uint32_t columns = tile_dim_mask(type, type->rank - 1);
  uint32_t rows = (uint32_t)low_mask(tile_index_bits(type)) & ~columns;
  int spare = tile_index_bits(type) - LANE_BITS - log2_floor((uint64_t)rules->warps);
  for (int kept = 0; kept < 2 && kept < (spare + 1) / 2; kept++)
    columns &= columns - 1;
  LinearMap threads = {0};
  while (threads.count < LANE_BITS + log2_floor((uint64_t)rules->warps)) {
    uint32_t *side = count_bits(columns) + 2 > count_bits(rows) && columns ? &columns : &rows;
    tile_linear_push(&threads, *side & -*side);
    *side &= *side - 1;
  }
  return tile_layout_distribute(rules->module, &threads, tile_index_bits(type));
}

const Layout *tile_mma_layout(const LayoutRules *rules, const Op *mma) {
  const Type *type = tile_result(mma, 0)->type;
  const MmaInstruction *instruction = tile_instruction_of(mma);
  if (instruction->unit != UNIT_TENSOR_CORES)
    return blocked_layout(rules, type);
  if (instruction->in_tensor_memory)
    return tile_layout_tensor_sums(rules->module, type, rules->warps);
  return instruction->warps > 1 ? tile_layout_warpgroup_result(rules->module, type, rules->warps)
                                : tile_layout_mma_result(rules->module, type, rules->warps, rules->chains_mmas);
}

const Layout *tile_plain_layout(const LayoutRules *rules, const Op *place, const Type *type) {
  LinearMap order = tile_linear_identity(tile_index_bits(type));
  int vector_bits = log2_floor((uint64_t)(VECTOR_BYTES / tile_type_bytes(type->element)));
  return tile_layout_coalesce(rules->module, &order, vector_bits, warps_at(rules, place), NULL);
}

bool tile_moves_vectors(const Target *target, const Op *access) {
  if (tile_is_multimem_access(access))
    return tile_multimem_moves_vectors(access);
  if (access->kind != OP_ATOMIC)
    return tile_op_integer(access, ATTR_ORDER) == ORDER_WEAK;
  return tile_target_has(target, FEATURE_VECTOR_ATOMICS) && tile_op_integer(access, ATTR_MODE) == ATOMIC_ADDF &&
         tile_result(access, 0)->type->element->kind != TYPE_F64;
}

static int usable_bits(const LayoutRules *rules, const Op *access, const AccessWidth *width) {
  if (!tile_moves_vectors(rules->target, access))
    return 0;
  return access->kind == OP_COPY ? width->clipped : width->aligned;
}

// A copy of a row lies in one warp's hands, and its rows are dealt round the warps.
static const Layout *copy_layout(const LayoutRules *rules, const Op *copy, const AccessWidth *width) {
  const LinearMap *offsets = &tile_operand(copy, ACCESS_DATA)->layout->local;
  int vector_bits = tile_common_vector_bits(width, offsets);
  LinearMap order = {0};
  for (int bit = 0; bit < offsets->count; bit++)
    if (offsets->columns[bit])
      tile_linear_push(&order, offsets->columns[bit] & ~tile_linear_reach(&order));
  LinearMap threads = {0};
  while (threads.count < LANE_BITS + log2_floor((uint64_t)warps_at(rules, copy)))
    tile_linear_push(&threads, order.columns[vector_bits + threads.count]);
  return tile_layout_distribute(rules->module, &threads, order.count);
}

// Each lane bit along a reduced row costs a round of shuffles. So once the lanes cover a cache line, they go on to
// other rows, if the warps leave any.
static LinearMap with_lanes_across_rows(const LinearMap *order, uint32_t reduced, int vector_bits, int warps) {
  int line = vector_bits + LANE_BITS_OF_A_LINE;
  int spare =
      (int)smaller(order->count - count_bits(reduced) - log2_floor((uint64_t)warps), LANE_BITS - LANE_BITS_OF_A_LINE);
  LinearMap changed = *order;
  for (int from = line, to = line; from < order->count && to < line + spare; from++) {
    if (order->columns[from] & reduced)
      continue;
    for (int bit = from; bit > to; bit--)
      changed.columns[bit] = changed.columns[bit - 1];
    changed.columns[to++] = order->columns[from];
  }
  return changed;
}

// Moves `bits` to just after those of the vector and the lanes, where they number registers. False if they are among
// those, or if the warps would be left with nothing else.
static bool put_in_registers(LinearMap *order, uint32_t bits, int vector_bits, int warps) {
  LinearMap changed = {0};
  while (changed.count < smaller(order->count, vector_bits + LANE_BITS))
    tile_linear_push(&changed, order->columns[changed.count]);
  if (!bits || tile_linear_reach(&changed) & bits ||
      order->count - changed.count - count_bits(bits) < log2_floor((uint64_t)warps))
    return false;
  tile_linear_push_missing(&changed, bits);
  tile_linear_push_missing(&changed, tile_linear_reach(order));
  *order = changed;
  return true;
}

static const Layout *coalesced_layout(const LayoutRules *rules, const Op *access, int most_bits, const Layout *like,
                                      TileUses uses) {
  Access parts = tile_access_of(access);
  AccessWidth width = tile_access_width(&rules->facts, &parts);
  if (access->kind == OP_COPY)
    return copy_layout(rules, access, &width);
  LinearMap order = width.contiguous;
  tile_linear_push_missing(&order, (uint32_t)low_mask(tile_index_bits(parts.type)));
  int vector_bits = (int)smaller(usable_bits(rules, access, &width), most_bits);
  int warps = warps_at(rules, access);
  if (!put_in_registers(&order, uses.repeated, vector_bits, warps) && order.columns[0] & uses.reduced &&
      tile_type_bytes(parts.type->element) << vector_bits == VECTOR_BYTES)
    order = with_lanes_across_rows(&order, uses.reduced, vector_bits, warps);
  return tile_layout_coalesce(rules->module, &order, vector_bits, warps, like);
}

const Layout *tile_coalesced_layout(const LayoutRules *rules, const Op *access, int most_bits, TileUses uses) {
  return coalesced_layout(rules, access, most_bits, NULL, uses);
}

const Layout *tile_reducing_layout(const LayoutRules *rules, const Op *reduce, uint32_t reduced, const Layout *usual) {
  enum { NEIGHBOUR_BITS = 3 }; // measured: fewer cost shuffles, and more cost copies of what is broadcast
  const Type *type = tile_operand(reduce, 0)->type;
  LinearMap of_warps = tile_layout_warps(usual);
  uint32_t kept = (uint32_t)low_mask(tile_index_bits(type)) & ~reduced;
  if (!(tile_linear_reach(&of_warps) & reduced) || count_bits(kept) < of_warps.count)
    return usual;
  LinearMap order = {0};
  tile_linear_push_missing(&order, reduced);
  tile_linear_push_missing(&order, kept);
  return tile_layout_coalesce(rules->module, &order, NEIGHBOUR_BITS, warps_at(rules, reduce), NULL);
}

// log2 of the neighbouring elements that one instruction of a warp touches.
static int run_bits(const LayoutRules *rules, const Layout *layout, const Op *access, const AccessWidth *width) {
  LinearMap lanes = tile_layout_lanes(layout);
  int bits = tile_layout_leading_registers(layout, &width->contiguous, usable_bits(rules, access, width));
  while (width->contiguous.columns[bits] & tile_linear_reach(&lanes))
    bits++;
  return bits;
}

// In bytes. The L1 cache serves the other half of a sector to the next load, but a store would cross to L2 twice, and
// atomics are measurably faster by whole lines.
static int shortest_good_run(const Op *access) {
  if (access->kind == OP_ATOMIC)
    return VECTOR_BYTES << LANE_BITS_OF_A_LINE;
  return access->kind == OP_LOAD ? SECTOR_BYTES / 2 : SECTOR_BYTES;
}

const Layout *tile_access_layout(const LayoutRules *rules, const Op *access, const Layout *wanted) {
  const Layout *coalesced = coalesced_layout(rules, access, LINEAR_MAP_BITS, wanted, (TileUses){0});
  if (!wanted || !coalesced)
    return coalesced;
  if (tile_is_bulk_reduction(access)) // it goes through shared memory anyway, but each element may be written only once
    return tile_layout_distinct_threads(wanted) + 1 == (uint32_t)rules->warps * WARP_SIZE ? wanted : coalesced;
  Access parts = tile_access_of(access);
  // A conversion would cost more than so few bytes can gain.
  if (access->kind != OP_ATOMIC &&
      tile_type_count(parts.type) * tile_type_bytes(parts.type->element) <= CACHE_LINE_BYTES)
    return wanted;
  AccessWidth width = tile_access_width(&rules->facts, &parts);
  int enough = log2_floor((uint64_t)(shortest_good_run(access) / tile_type_bytes(parts.type->element)));
  return run_bits(rules, wanted, access, &width) >= smaller(enough, run_bits(rules, coalesced, access, &width))
             ? wanted
             : coalesced;
}

const Layout *tile_operand_layout(const LayoutRules *rules, const Op *op, size_t index, const Layout *working) {
  const Type *type = tile_operand(op, index)->type;
  if (tile_is_access(op))
    return tile_layout_project(rules->module, working, tile_kept_bits(tile_access_of(op).type, type));
  if (op->kind == OP_BROADCAST || op->kind == OP_CAT)
    return tile_layout_project(rules->module, working, tile_kept_bits(tile_result(op, 0)->type, type));
  if (op->kind == OP_PERMUTE) {
    LinearMap forward = tile_permute_map(op);
    LinearMap backward = tile_linear_invert(&forward, forward.count);
    return tile_layout_reindex(rules->module, working, &backward);
  }
  if (tile_is_selected_mma(op) && index == MMA_LEFT)
    return tile_layout_mma_operand(rules->module, type, true, tile_result(op, 0)->type, working);
  if (tile_is_selected_mma(op) && index >= MMA_FIRST_SCALES)
    return tile_instruction_of(op)->in_tensor_memory
               ? tile_layout_tensor_scales(rules->module, type, index - MMA_FIRST_SCALES, rules->warps)
               : tile_layout_mma_scales(rules->module, type, index == MMA_FIRST_SCALES, tile_result(op, 0)->type,
                                        working);
  return working;
}

const Layout *tile_result_layout(const LayoutRules *rules, const Op *op, const Layout *working) {
  if (op->kind != OP_REDUCE && op->kind != OP_EXTRACT)
    return working;
  const Type *source = tile_operand(op, 0)->type;
  uint32_t all = (uint32_t)low_mask(tile_index_bits(source));
  return tile_layout_project(rules->module, working,
                             op->kind == OP_EXTRACT ? tile_kept_bits(source, tile_result(op, 0)->type)
                                                    : all & ~tile_dim_mask(source, (int)tile_op_integer(op, ATTR_DIM)));
}
