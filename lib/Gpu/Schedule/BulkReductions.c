// Chooses the atomic additions that TMA makes. A loop of MMAs that adds a tile to global memory on each iteration, as
// attention backward does for dQ, would otherwise leave the tensor cores idle until L2 has taken it all.
#include "Analysis/Effects.h"
#include "Gpu/Memory/LayoutRules.h"
#include "Gpu/Schedule/Scheduler.h"
#include "Layout/Conversion.h"
#include "Transforms/Access/RaiseMultimem.h"

enum { FEWEST_ELEMENTS = 2048, SHORTEST_ROW_BYTES = 256, MOST_SHARE_OF_SHARED_MEMORY = 4 };

const char *tile_why_not_bulk_reduction(const Pass *pass, const FactTable *facts, const Op *op) {
  if (!tile_target_has(pass->target, FEATURE_TMA))
    return "the target has no TMA";
  if (op->kind != OP_ATOMIC || tile_is_multimem_access(op) || !tile_moves_vectors(pass->target, op) ||
      tile_result(op, 0)->uses || tile_op_integer(op, ATTR_ORDER) != ORDER_RELAXED ||
      tile_op_integer(op, ATTR_SCOPE) == SCOPE_SYSTEM)
    return "it is no relaxed addition of floats whose old values are unused";
  Access access = tile_access_of(op);
  // That would take a proxy fence for global memory, which costs more than TMA saves.
  if (tile_op_integer(op, ATTR_UPDATE) || tile_token_follows_load_or_store(pass->arena, access.token))
    return "it must follow a load or a store";
  const Axis *row = tile_contiguous_axis(&access);
  int element_bytes = tile_type_bytes(access.type->element);
  if (tile_operand(op, ACCESS_DATA)->type != access.type || tile_type_count(access.type) < FEWEST_ELEMENTS || !row ||
      access.type->shape[row->dim] * element_bytes < SHORTEST_ROW_BYTES)
    return "its tile or its contiguous rows are too short";
  if (!tile_is_uniform(access.base->type) || (access.mask && !tile_is_uniform(access.mask->type)) ||
      tile_facts(facts, row->start).low < 0 ||
      element_bytes << tile_access_width(facts, &access).bounded < VECTOR_BYTES)
    return "its rows are not known to start and end at multiples of 16 bytes";
  return NULL;
}

// The memory model makes no promise where TMA and threads update one element, so all of an entry's go one way.
void tile_choose_bulk_reductions(Scheduler *scheduler) {
  const Pass *pass = scheduler->pass;
  if (pass->settings->opt_level < 2 || tile_setting(pass, ATTR_FALLBACK) || !scheduler->has_async_mma)
    return;
  Ops chosen = {0};
  int64_t bytes = 0;
  FOR_EACH_NESTED_OP (op, pass->entry) {
    if (!tile_is_access(op) || tile_op_integer(op, ATTR_ORDER) == ORDER_WEAK)
      continue;
    if (!tile_map_get(&scheduler->mma_loops, tile_enclosing_loop(op)) ||
        tile_why_not_bulk_reduction(pass, &scheduler->facts, op))
      return;
    VECTOR_PUSH(pass->arena, &chosen, op);
    bytes = larger(bytes, tile_shared_bytes(tile_result(op, 0)->type));
  }
  int64_t occupancy = tile_hint(pass->entry, pass->target->hint_key, "occupancy", 1);
  int64_t limit = tile_shared_limit(pass, occupancy);
  if (bytes * MOST_SHARE_OF_SHARED_MEMORY > limit ||
      bytes + tile_peak_bytes(&scheduler->resources, pass->entry) + tile_scratch_limit(pass, limit) > limit)
    return;
  for (size_t i = 0; i < chosen.count; i++)
    tile_op_set_integer(chosen.items[i], ATTR_VIA, VIA_TMA);
  tile_reserve_bytes(&scheduler->resources, tile_interval_of(&scheduler->resources.timeline, pass->entry), bytes);
}
