// The waits, fences and commits of tcgen05, and the check of an access against the records. Tmem.h has the model.
#include "Sim/Decoder.h"
#include "Sim/Tmem.h"

enum { MOST_QUEUES = QUEUES_OF_WARP * MOST_WARPS * LARGEST_CLUSTER };

struct TmemQueue {
  uint16_t index;
  // Their times say what has completed, and what fence::before_thread_sync has then followed. A commit does both.
  Agent completed, fenced;
  Time ordered[][WARP_SIZE]; // for each warp and lane, what fence::after_thread_sync has followed in turn
};

typedef struct {
  const TmemAccessor *accessor;
  TmemRecord record;
  uint32_t band, column;
  Time known[MOST_QUEUES]; // to all of the accessor's lanes
} Access;

static TmemQueue *add_queue(Warp *warp, uint32_t lane, bool commits) {
  Block *block = warp->block;
  uint32_t warp_count = block->machine->warp_count;
  if (block->tmem_queues.count == QUEUES_OF_WARP * warp_count) {
    tile_sim_fault(warp, lane, "the simulator does not support so many threads that issue tcgen05 instructions");
    return block->tmem_queues.items[0];
  }
  TmemQueue *queue = tile_allocate(block->arena, 1, sizeof *queue + warp_count * sizeof *queue->ordered);
  queue->index = (uint16_t)block->tmem_queues.count;
  queue->completed = tile_sim_new_agent(block, AGENT_TMEM, 0);
  queue->fenced = commits ? queue->completed : tile_sim_new_agent(block, AGENT_TMEM, 0);
  VECTOR_PUSH(block->arena, &block->tmem_queues, queue);
  return queue;
}

static TmemQueue *queue_of(Warp *warp, uint32_t lane, TmemUse use) {
  TmemQueue **queue = use <= USE_STORE ? &warp->tmem_moves[use] : &warp->tmem_mmas[lane];
  if (!*queue)
    *queue = add_queue(warp, lane, use > USE_STORE);
  return *queue;
}

Accessor tile_sim_mma_accessor(Warp *warp, uint32_t lane) {
  Agent agent = queue_of(warp, lane, USE_OPERAND)->completed;
  return (Accessor){warp, lane, warp->knowledge.clock_of[lane], agent, 1, ACCESS_ASYNC_PROXY};
}

static Time known_time(const TmemAccessor *accessor, uint32_t lane, const TmemQueue *queue) {
  const Warp *warp = accessor->warp;
  if (queue == warp->tmem_moves[USE_LOAD] || queue == warp->tmem_moves[USE_STORE] ||
      warp->block->machine->launch->waiver == SIM_WAIVE_TCGEN05_FENCES)
    return tile_sim_seen_time(warp, lane, queue->completed);
  // fence::after_thread_sync is for asynchronous instructions only.
  if (accessor->use == USE_DEALLOCATION)
    return tile_sim_seen_time(warp, lane, queue->fenced);
  return queue->ordered[warp->index][lane];
}

// The pairs of 9.7.18.6.2. Scales count as an MMA's metadata.
static bool is_pipelined(const Access *access, const TmemRecord *earlier) {
  const Warp *warp = access->accessor->warp;
  const TmemRecord *later = &access->record;
  if (later->use <= USE_STORE)
    return earlier->use <= USE_STORE &&
           warp->block->tmem_queues.items[earlier->queue] == warp->tmem_moves[earlier->use];
  if (later->use == USE_DEALLOCATION || earlier->queue != later->queue)
    return false;
  if (earlier->use == USE_ACCUMULATOR)
    return later->use == USE_ACCUMULATOR && later->pipeline == earlier->pipeline;
  return earlier->use == USE_OPERAND || later->use == USE_OPERAND;
}

static void report(const Access *access, const TmemRecord *earlier) {
  static const char *const verbs[] = {"reads", "writes", "reads", "writes", "writes", "frees"};
  static const char *const nouns[] = {"load", "store", "MMA", "MMA", "copy"};
  static const char *const waits[] = {"tcgen05.wait::ld and barrier", "tcgen05.wait::st and barrier",
                                      "tcgen05.commit and wait"};
  Warp *warp = access->accessor->warp;
  const TmemQueue *queue = warp->block->tmem_queues.items[earlier->queue];
  Lanes lanes = access->accessor->lanes;
  while (known_time(access->accessor, first_lane(lanes), queue) >= earlier->time)
    lanes &= lanes - 1;
  uint32_t lane = first_lane(lanes);
  const char *noun = nouns[earlier->use];
  const char *action = tile_format(warp->block->arena, "%s lane %u, column %u of its allocation",
                                   verbs[access->record.use], access->band * BAND_LANES, access->column);
  bool is_first = false;
  if (tile_sim_seen_time(warp, lane, queue->completed) < earlier->time)
    is_first = tile_sim_fault(warp, lane, "tensor memory in flight: %s, but no %s order it after an earlier %s", action,
                              waits[smaller(earlier->use, USE_OPERAND)], noun);
  else if (tile_sim_seen_time(warp, lane, queue->fenced) < earlier->time)
    is_first = tile_sim_fault(warp, lane,
                              "missing tcgen05.fence::before_thread_sync: %s, but none lies between the wait for an "
                              "earlier %s and the barrier",
                              action, noun);
  else
    is_first = tile_sim_fault(warp, lane,
                              "missing tcgen05.fence::after_thread_sync: %s, but none follows the barrier that orders "
                              "it after an earlier %s",
                              action, noun);
  if (is_first)
    tile_sim_note(warp->block, earlier->instruction, "the earlier %s is here", noun);
}

static bool check(const Access *access, const TmemRecord *earlier) {
  if (!earlier->time || access->known[earlier->queue] >= earlier->time || is_pipelined(access, earlier))
    return true;
  report(access, earlier);
  return false;
}

static bool read_cell(const Access *access, TmemCell *cell) {
  size_t slot = 0;
  while (slot < cell->reads.count && cell->reads.items[slot].queue != access->record.queue)
    slot++;
  if (slot == cell->reads.count)
    VECTOR_PUSH(access->accessor->warp->block->arena, &cell->reads, access->record);
  else
    cell->reads.items[slot] = access->record;
  return check(access, &cell->write);
}

// The reads followed the last write, so whatever follows one of them does too.
static bool write_cell(const Access *access, TmemCell *cell) {
  if (!cell->reads.count && !check(access, &cell->write))
    return false;
  for (size_t i = 0; i < cell->reads.count; i++)
    if (!check(access, &cell->reads.items[i]))
      return false;
  cell->reads.count = 0;
  cell->write = access->record;
  return true;
}

static void start_access(Access *access, const TmemAccessor *accessor) {
  Warp *warp = accessor->warp;
  const Block *block = warp->block;
  access->accessor = accessor;
  access->record = (TmemRecord){warp->instruction, block->now, 0, accessor->use, accessor->pipeline};
  if (accessor->use != USE_DEALLOCATION)
    access->record.queue = queue_of(warp, first_lane(accessor->lanes), accessor->use)->index;
  for (size_t i = 0; i < block->tmem_queues.count; i++) {
    access->known[i] = UINT32_MAX;
    FOR_EACH_LANE (lane, accessor->lanes)
      access->known[i] = (Time)smaller(access->known[i], known_time(accessor, lane, block->tmem_queues.items[i]));
  }
}

bool tile_sim_record_tmem(const TmemAccessor *accessor, const TmemAllocation *allocation, uint32_t bands,
                          uint32_t column, uint32_t count) {
  Access access = {0};
  bool reads = accessor->use == USE_LOAD || accessor->use == USE_OPERAND;
  start_access(&access, accessor);
  FOR_EACH_LANE (band, bands) {
    TmemCell *cells = allocation->cells + band * allocation->column_count;
    access.band = band;
    for (access.column = column; access.column < column + count; access.column++)
      if (!(reads ? read_cell(&access, &cells[access.column]) : write_cell(&access, &cells[access.column])))
        return false;
  }
  return true;
}

static void execute_wait(Warp *warp, const Instruction *instruction, Lanes lanes) {
  const TmemQueue *queue = warp->tmem_moves[instruction->variant];
  if (tile_sim_require_whole_warp(warp, lanes) && queue)
    tile_sim_learn(warp, queue->completed, warp->block->now);
}

// Any execution ordering passes these times on, a relaxed one too.
static void execute_fence_before(Warp *warp, const Instruction *instruction, Lanes lanes) {
  (void)instruction;
  const Block *block = warp->block;
  Stamp *passed = tile_sim_scratch_clock(block);
  for (size_t i = 0; i < block->tmem_queues.count; i++) {
    const TmemQueue *queue = block->tmem_queues.items[i];
    bool is_own = queue == warp->tmem_moves[USE_LOAD] || queue == warp->tmem_moves[USE_STORE];
    Time time = 0;
    FOR_EACH_LANE (lane, lanes)
      time = (Time)larger(time, tile_sim_seen_time(warp, lane, is_own ? queue->completed : queue->fenced));
    tile_sim_advance(&passed[queue->completed], time);
    tile_sim_advance(&passed[queue->fenced], time);
  }
  tile_sim_acquire(warp, lanes, passed);
  tile_sim_release_ahead(warp, lanes, ACROSS_CTAS, passed);
}

static void execute_fence_after(Warp *warp, const Instruction *instruction, Lanes lanes) {
  (void)instruction;
  for (size_t i = 0; i < warp->block->tmem_queues.count; i++) {
    TmemQueue *queue = warp->block->tmem_queues.items[i];
    FOR_EACH_LANE (lane, lanes)
      queue->ordered[warp->index][lane] = tile_sim_seen_time(warp, lane, queue->fenced);
  }
}

// A commit is no release. It vouches for what its MMAs could have read: the asynchronous operations that the thread
// has seen complete, and the accesses of threads that a proxy fence has followed.
static void pass_on_operands(Warp *warp, uint32_t lane, Stamp *clock) {
  const Block *block = warp->block;
  Stamp *known = tile_sim_scratch_clock(block);
  tile_sim_release(warp, 1U << lane, known);
  for (uint32_t agent = 0; agent < block->races.agent_count; agent++)
    for (Space space = SPACE_GLOBAL; space <= SPACE_SHARED && block->races.agents[agent].kind == AGENT_THREAD; space++)
      known[agent].happened[space] = known[agent].fenced[space];
  tile_sim_join(block, clock, known);
}

static void execute_commit(Warp *warp, const Instruction *instruction, Lanes lanes) {
  execute_fence_before(warp, instruction, lanes);
  FOR_EACH_LANE (lane, lanes) {
    uint64_t address = tile_sim_address(warp, &instruction->operands[0], instruction->space, lane);
    Mbarrier *mbarrier = tile_sim_find_mbarrier(warp, lane, address);
    if (!mbarrier)
      return;
    Agent agent = queue_of(warp, lane, USE_OPERAND)->completed;
    pass_on_operands(warp, lane, mbarrier->current);
    tile_sim_send_signal(warp->block, (Signal){mbarrier, warp, lane, instruction, warp->block->now, agent, 0, 1});
  }
}

static bool decode_wait(Decoder *decoder, Instruction *instruction) {
  (void)instruction;
  return tile_sim_take_aligned(decoder);
}

static bool decode_commit(Decoder *decoder, Instruction *instruction) {
  tile_sim_take_space(decoder, &instruction->operands[0]);
  return tile_sim_take(decoder, "cta_group::1") && tile_sim_take(decoder, "mbarrier::arrive::one");
}

const Opcode tile_sim_tmem_order_opcodes[] = {
    {"tcgen05.wait::ld", decode_wait, "", .variant = USE_LOAD, execute_wait},
    {"tcgen05.wait::st", decode_wait, "", .variant = USE_STORE, execute_wait},
    {"tcgen05.fence::before_thread_sync", tile_sim_decode_plain, "", .execute = execute_fence_before},
    {"tcgen05.fence::after_thread_sync", tile_sim_decode_plain, "", .execute = execute_fence_after},
    {"tcgen05.commit", decode_commit, "a", "b64", .execute = execute_commit},
    {0},
};
