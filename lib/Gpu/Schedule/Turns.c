#include "Gpu/Schedule/Turns.h"

#include "Analysis/Mmas.h"
#include "Layout/Conversion.h"

enum {
  // Measured: with smaller MMAs the arithmetic between them is the limit, and turns only add waits.
  SMALLEST_RESULT_FOR_TURNS = 128 * 128,
  // Measured: smaller GEMMs are bound by their loads, and a warpgroup that lags holds on to slots. A chain gains from
  // warpgroups that are out of step, unless it is so narrow that its arithmetic is the limit.
  SMALLEST_STORE_FOR_TURNS = 65536,
  SMALLEST_STORE_AFTER_CHAIN = 32768,
  LONG_RUN_CYCLES = 256,
};

// MMAs in tensor memory are issued for both warpgroups at once.
static bool takes_turns(const Scheduler *scheduler) {
  return scheduler->producer && scheduler->has_async_mma && !tile_uses_tensor_memory(scheduler->pass->entry) &&
         tile_setting(scheduler->pass, ATTR_WARPS) == 2 * (int64_t)WARPGROUP_WARPS;
}

static bool is_large(const Op *mma) {
  return tile_type_count(tile_result(mma, 0)->type) >= SMALLEST_RESULT_FOR_TURNS;
}

// A turn's last MMA ends about when a softmax has started on its exponentials. Measured: with a second long run on the
// SFUs, or without turns, holding the wait there loses as often as it gains.
static void hold_wait(const LoopSchedule *schedule) {
  Op *run = NULL;
  for (size_t i = 0; i < schedule->sequence.count; i++) {
    const Node *node = schedule->sequence.items[i];
    if (node->cycles[UNIT_SFU] < LONG_RUN_CYCLES)
      continue;
    if (run)
      return;
    run = node->op;
  }
  if (run && tile_op_has_trait(run, TRAIT_ELEMENTWISE))
    tile_op_set_integer(run, ATTR_HOLDS_WAIT, true);
}

// Two warpgroups in step would multiply together and then compute together. So they issue the MMAs with which an
// iteration starts in turn, and each computes while the other's run.
void tile_give_turns_at_mmas(const Scheduler *scheduler, const LoopSchedule *schedule) {
  size_t end = 0;
  size_t mmas = 0;
  bool has_late = false;
  for (; end < schedule->sequence.count; end++) {
    const Node *node = schedule->sequence.items[end];
    if (!node->is_async && tile_thread_cycles(node))
      break;
    if (node->is_async && !is_large(node->op))
      return;
    mmas += node->is_async;
    has_late |= node->is_async && schedule->is_late[node->index];
  }
  if (mmas < 2 || !has_late || !takes_turns(scheduler))
    return;
  for (size_t i = 0; i < end; i++)
    if (schedule->sequence.items[i]->is_async)
      tile_op_set_integer(schedule->sequence.items[i]->op, ATTR_TURN, true);
  hold_wait(schedule);
}

// The first warpgroup then ends early, and its epilogue runs beside the second's last MMAs. Measured: a producer that
// copies with its threads does not make up for the slots that the second holds meanwhile.
void tile_give_turn_at_end(const Scheduler *scheduler, Op *loop, Ops mmas) {
  if (loop->kind == OP_FOR && is_large(mmas.items[0]) && tile_setting(scheduler->pass, ATTR_PRODUCER_WARPS) == 1 &&
      takes_turns(scheduler))
    tile_op_set_integer(loop, ATTR_TURN, true);
}

// A large store is bound by the SM's path to L2, and tensor cores idle while both warpgroups wait on it. So in a loop
// of MMAs they take turns, and the first starts its next MMAs while the second stores.
void tile_give_turns_at_stores(const Scheduler *scheduler) {
  if (!takes_turns(scheduler))
    return;
  FOR_EACH_NESTED_OP (store, scheduler->pass->entry) {
    const Op *loop = store->kind == OP_STORE ? tile_enclosing_loop(store) : NULL;
    if (!loop || tile_op_integer(store, ATTR_ORDER) != ORDER_WEAK)
      continue;
    int64_t bytes = tile_shared_bytes(tile_access_of(store).type);
    for (const Op *op = loop; op && bytes >= SMALLEST_STORE_AFTER_CHAIN; op = tile_op_walk(op, loop))
      if (tile_is_async_mma(op) &&
          (bytes >= SMALLEST_STORE_FOR_TURNS || tile_operand(op, MMA_LEFT)->type->kind == TYPE_TILE))
        tile_op_set_integer(store, ATTR_TURN, true);
  }
}
