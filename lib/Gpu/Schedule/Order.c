// Chooses, for each loop of MMAs, what runs beside what.
//
// If the MMAs only add to their own accumulators, as in a GEMM, those stay in flight from one iteration to the next.
// Otherwise a few schedules are tried, and the fastest that fits the registers is kept: the program's own order; the
// MMAs as early as they can be; if that does not fit, each order of the MMAs; and the last MMAs, or what follows them,
// put off by one iteration.
#include "Analysis/Mmas.h"
#include "Gpu/Schedule/InFlight.h"
#include "Gpu/Schedule/ListSchedule.h"
#include "Gpu/Schedule/Turns.h"
#include "Layout/Layout.h"

enum {
  MOST_NODES = 256,
  MOST_LATE_MMAS = 3,
  MOST_PERMUTED_MMAS = 5,
  FRAGMENT_REGISTERS = 32, // for one step of 64x64 sums a warp
  LEAST_GAIN_PERCENT = 3,  // less is within the model's error, and not worth more code or registers
};

// ---- Accumulators in flight

// An MMA in flight reads its slots until the next iteration's has been issued.
static const char *why_operand_goes(const Scheduler *scheduler, Value *operand, const Op *loop) {
  if (operand->type->kind != TYPE_SHARED)
    return "an MMA takes an operand from registers, which the next iteration needs";
  if (!tile_is_defined_inside(tile_viewed(operand), loop))
    return NULL;
  FOR_EACH_USE (use, tile_viewed(operand)) {
    const StagedLoad *staged = tile_map_get(&scheduler->staged, use->user);
    int64_t depth = staged ? tile_op_integer(tile_first_load(staged), ATTR_DEPTH) : 0;
    if (depth)
      return depth > 1 ? NULL : "shared memory has room for only one slot";
  }
  return "no producer warp fills an operand's buffer";
}

// NULL if the loop carries its accumulators in flight.
static const char *try_carrying(const Scheduler *scheduler, Op *loop) {
  Arena *arena = scheduler->pass->arena;
  if (!tile_find_in_flight(arena, loop).count)
    return "each MMA's result is needed before any other work can start";
  Ops mmas = tile_collect(arena, loop, OP_MMA);
  for (size_t i = 0; i < mmas.count; i++) {
    for (size_t side = MMA_LEFT; side <= MMA_RIGHT; side++) {
      const char *reason = why_operand_goes(scheduler, tile_operand(mmas.items[i], side), loop);
      if (reason)
        return reason;
    }
  }
  for (size_t i = 0; i < mmas.count; i++)
    tile_op_set_integer(mmas.items[i], ATTR_WAIT, WAIT_IN_NEXT_ITERATION);
  tile_give_turn_at_end(scheduler, loop, mmas);
  tile_remark(loop, TILE_SEVERITY_PASSED, "Overlapped", "MMAs stay in flight across iterations");
  return NULL;
}

// Beside a producer, warps never meet, and so one's reads already run beside another's MMAs.
static void carry_last_steps(const Scheduler *scheduler, const Op *loop) {
  Ops mmas = tile_find_mma_chain(scheduler->pass->arena, loop);
  int64_t threads = tile_setting(scheduler->pass, ATTR_WARPS) * WARP_SIZE;
  if (scheduler->producer || tile_peak_words(&scheduler->resources, loop) >
                                 threads * (scheduler->registers - SPARE_REGISTERS - FRAGMENT_REGISTERS))
    return;
  for (size_t i = 0; i < mmas.count; i++)
    tile_op_set_integer(mmas.items[i], ATTR_WAIT, WAIT_IN_NEXT_ITERATION);
  if (mmas.count)
    tile_remark(loop, TILE_SEVERITY_PASSED, "Overlapped",
                "each MMA's last step runs beside the next one's first reads");
}

// ---- Candidates

typedef struct {
  const Scheduler *scheduler;
  const Graph *graph;
  int64_t most_words;
  LoopSchedule best;
  int64_t missed_cycles; // of the fastest that was ruled out, if any was
  const char *missed_because;
} Search;

static bool only_feeds_mma(const Op *op) {
  return tile_only_use(tile_result(op, 0)) && tile_result(op, 0)->uses->user->kind == OP_MMA;
}

// NULL if the late nodes can still read their buffers in the next iteration. A slot that both stages read is held
// twice as long, and one more must be free for the producer to fill.
static const char *why_buffers_go(const Graph *graph, const bool *is_late, Arena *arena) {
  bool *is_read_early = NEW_ARRAY(arena, bool, graph->nodes.count);
  for (int late = 0; late <= 1; late++) {
    for (size_t i = 0; i < graph->nodes.count; i++) {
      for (size_t j = 0; is_late[i] == late && j < graph->nodes.items[i]->inputs.count; j++) {
        Edge edge = graph->nodes.items[i]->inputs.items[j];
        if (edge.need == NEEDS_BUFFER && edge.from->depth == 1 && graph->nodes.items[i]->is_async &&
            only_feeds_mma(graph->nodes.items[i]->op))
          return "a ring of one slot must be released at once";
        is_read_early[edge.from->index] |= !late && edge.need == NEEDS_BUFFER;
        if (late && edge.need == NEEDS_BUFFER && edge.from->depth < 2 + is_read_early[edge.from->index])
          return edge.from->depth ? "its rings have too few slots"
                                  : "threads fill an operand's buffer on each iteration";
      }
    }
  }
  return NULL;
}

static bool is_faster(int64_t cycles, int64_t than) {
  return cycles * 100 <= than * (100 - LEAST_GAIN_PERCENT);
}

static void try_schedule(Search *search, LoopSchedule schedule) {
  const Scheduler *scheduler = search->scheduler;
  schedule.wait = WAIT_AT_FIRST_USE;
  if (!tile_list_schedule(scheduler, search->graph, &schedule) || !is_faster(schedule.cycles, search->best.cycles))
    return;
  const char *reason = why_buffers_go(search->graph, schedule.is_late, scheduler->pass->arena);
  if (!reason &&
      tile_peak_words_if(&scheduler->resources, search->graph->block, &schedule.timeline) > search->most_words)
    reason = "its tiles would not fit in the registers together";
  if (!reason) {
    search->best = schedule;
  } else if (!search->missed_because || schedule.cycles < search->missed_cycles) {
    search->missed_cycles = schedule.cycles;
    search->missed_because = reason;
  }
}

// Adds all that depends on `root`, with or without it. NULL if some of that must run in its own iteration.
static bool *put_off(const Search *search, const bool *already, const Node *root, bool with_root) {
  const Graph *graph = search->graph;
  bool *is_late = tile_duplicate(search->scheduler->pass->arena, already, graph->nodes.count * sizeof(bool));
  is_late[root->index] |= with_root;
  for (size_t i = root->index; i < graph->nodes.count; i++) {
    const Node *node = graph->nodes.items[i];
    for (const Edge *edge = node->inputs.items; edge && edge < node->inputs.items + node->inputs.count; edge++)
      is_late[i] |=
          !edge->is_carried && edge->need != PREFERS_ISSUE && (edge->from == root || is_late[edge->from->index]);
    if (is_late[i] && (node->is_pinned || node->op->kind == OP_BUFFER))
      return NULL;
  }
  return is_late;
}

static bool is_plain_counted_loop(Arena *arena, const Op *loop) {
  return loop->kind == OP_FOR && !tile_may_jump_out(loop) && tile_exits_of(arena, loop).count == 1;
}

static void try_permutations(Search *search, const bool *none, Nodes mmas, size_t fixed) {
  if (fixed == mmas.count)
    try_schedule(search, (LoopSchedule){none, true, .mmas = mmas});
  for (size_t i = fixed; i < mmas.count; i++) {
    Node *first = mmas.items[fixed];
    mmas.items[fixed] = mmas.items[i];
    mmas.items[i] = first;
    try_permutations(search, none, mmas, fixed + 1);
    mmas.items[i] = mmas.items[fixed];
    mmas.items[fixed] = first;
  }
}

// An early MMA keeps its operand in registers. So in attention backward, the sum of dV must wait until dP is gone.
static void try_orders_of_mmas(Search *search, const bool *none) {
  Nodes mmas = {0};
  for (size_t i = 0; i < search->graph->nodes.count; i++)
    if (search->graph->nodes.items[i]->is_async)
      VECTOR_PUSH(search->scheduler->pass->arena, &mmas, search->graph->nodes.items[i]);
  if (mmas.count <= MOST_PERMUTED_MMAS)
    try_permutations(search, none, mmas, 0);
}

static void try_late_stages(Search *search, const bool *none) {
  const Graph *graph = search->graph;
  const bool *is_late = none;
  int late_mmas = 0;
  for (size_t i = graph->nodes.count; i-- > 0 && late_mmas < MOST_LATE_MMAS;) {
    const Node *node = graph->nodes.items[i];
    const bool *after = node->is_async && !late_mmas ? put_off(search, none, node, false) : NULL;
    const bool *with = node->is_async ? put_off(search, is_late, node, true) : NULL;
    if (with) {
      try_schedule(search, (LoopSchedule){is_late = with, true});
      late_mmas++;
    }
    if (after)
      try_schedule(search, (LoopSchedule){after, true});
  }
}

// ---- Writing the choice

static size_t write_schedule(const Scheduler *scheduler, const LoopSchedule *schedule) {
  size_t late = 0;
  for (size_t i = 0; i < schedule->sequence.count; i++) {
    const Node *node = schedule->sequence.items[i];
    late += schedule->is_late[node->index];
    if (schedule->is_late[node->index])
      tile_op_set_integer(node->op, ATTR_STAGE, 1);
    if (schedule->is_reordered)
      tile_op_set_integer(node->op, ATTR_POSITION, (int64_t)i);
    if (node->is_async && schedule->wait != WAIT_AT_ONCE)
      tile_op_set_integer(node->op, ATTR_WAIT, schedule->wait);
  }
  tile_give_turns_at_mmas(scheduler, schedule);
  return late;
}

static void order_graph(const Scheduler *scheduler, const Graph *graph, const Op *loop, const char *why_not_carried) {
  Arena *arena = scheduler->pass->arena;
  const bool *none = NEW_ARRAY(arena, bool, graph->nodes.count);
  Search search = {scheduler, graph, .best = {none, false, WAIT_AT_ONCE}};
  tile_list_schedule(scheduler, graph, &search.best);
  int64_t threads = tile_setting(scheduler->pass, ATTR_WARPS) * WARP_SIZE;
  search.most_words = larger(threads * (scheduler->registers - SPARE_REGISTERS),
                             tile_peak_words_if(&scheduler->resources, graph->block, &search.best.timeline));
  try_schedule(&search, (LoopSchedule){none, false});
  try_schedule(&search, (LoopSchedule){none, true});
  if (search.missed_because)
    try_orders_of_mmas(&search, none);
  if (graph->block->parent == loop && is_plain_counted_loop(arena, loop))
    try_late_stages(&search, none);
  bool has_late = write_schedule(scheduler, &search.best);
  if (search.best.wait != WAIT_AT_ONCE)
    tile_remark(loop, TILE_SEVERITY_PASSED, "Overlapped",
                has_late ? "the end of each iteration runs beside the next one's start"
                         : "MMAs run beside other work of their iteration");
  if (search.missed_because && is_faster(search.missed_cycles, search.best.cycles))
    tile_remark(loop, TILE_SEVERITY_MISSED, "NotOverlapped", "this loop waits for MMAs early because %s",
                search.missed_because);
  else if (search.best.wait == WAIT_AT_ONCE)
    tile_remark(loop, TILE_SEVERITY_MISSED, "NotOverlapped", "this loop waits after each MMA because %s",
                why_not_carried);
}

// ---- Loops

static void remark_on_bound(const Graph *graph, const Op *loop) {
  static const char *const names[UNIT_COUNT] = {"the tensor cores", "the ALUs", "the SFUs", "shared memory",
                                                "loads and stores"};
  int64_t cycles[UNIT_COUNT] = {0};
  Unit busiest = UNIT_TENSOR_CORES;
  for (Unit unit = 0; unit < UNIT_COUNT; unit++) {
    for (size_t i = 0; i < graph->nodes.count; i++)
      cycles[unit] += graph->nodes.items[i]->cycles[unit];
    busiest = cycles[unit] > cycles[busiest] ? unit : busiest;
  }
  tile_remark(loop, TILE_SEVERITY_PASSED, "LoopBound",
              "this loop is bound by %s: about %lld cycles an iteration, with %lld on the tensor cores", names[busiest],
              (long long)cycles[busiest], (long long)cycles[UNIT_TENSOR_CORES]);
}

static size_t count_ops(const Block *block, bool (*counts)(const Op *)) {
  size_t count = 0;
  FOR_EACH_OP (op, block)
    count += counts(op);
  return count;
}

static bool holds_mma_or_loop(const Op *op) {
  return tile_is_loop(op) || tile_contains_loop(op) || tile_contains_kind(op, OP_MMA);
}

static bool takes_time(const Op *op) {
  return op->results.count != 1 || !tile_is_uniform(tile_result(op, 0)->type);
}

// Waiting late costs these no registers.
static void wait_late_for_shared_operands(const Block *block) {
  FOR_EACH_OP (op, block)
    if (tile_is_async_mma(op) && tile_operand(op, MMA_LEFT)->type->kind == TYPE_SHARED && only_feeds_mma(op))
      tile_op_set_integer(op, ATTR_WAIT, WAIT_AT_FIRST_USE);
}

// `loop` is the innermost around the block, or NULL. Its accumulators are in flight unless there is a reason.
static void order_block(const Scheduler *scheduler, const Block *block, const Op *loop, const char *why_not_carried) {
  FOR_EACH_OP (op, block) {
    bool is_mma_loop = tile_is_loop(op) && scheduler->has_async_mma && tile_contains_kind(op, OP_MMA);
    if (op->kind == OP_FOR)
      carry_last_steps(scheduler, op);
    const char *reason = is_mma_loop ? try_carrying(scheduler, op) : why_not_carried;
    for (size_t i = 0; i < op->regions.count && tile_op_has_trait(op, TRAIT_CONTROL); i++)
      order_block(scheduler, tile_region(op, i), tile_is_loop(op) ? op : loop, reason);
  }
  if (!count_ops(block, tile_is_selected_mma))
    return;
  bool must_wait = count_ops(block, tile_is_async_mma) && (why_not_carried || !loop);
  if (loop && !count_ops(block, holds_mma_or_loop) && count_ops(block, takes_time) <= MOST_NODES) {
    Graph graph = tile_build_graph(scheduler, block);
    if (!tile_op_integer(loop, ATTR_REMAINDER))
      remark_on_bound(&graph, loop);
    if (must_wait && !tile_op_integer(loop, ATTR_REMAINDER))
      order_graph(scheduler, &graph, loop, why_not_carried);
  } else if (must_wait) {
    wait_late_for_shared_operands(block);
    if (loop)
      tile_remark(loop, TILE_SEVERITY_MISSED, "NotOverlapped",
                  "this loop keeps its order because its body is very long, or has MMAs both in and outside an inner "
                  "loop or branch");
  }
}

void tile_order_mmas(Scheduler *scheduler) {
  if (scheduler->pass->settings->opt_level < 2 || !scheduler->mmas.count)
    return;
  order_block(scheduler, tile_region(scheduler->pass->entry, 0), NULL, NULL);
  tile_give_turns_at_stores(scheduler);
}
