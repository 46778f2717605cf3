// Chooses which warp and which of its strands runs next, and runs it.
//
// Warps take turns of seeded length in seeded order. Within a warp the strand that is furthest behind goes first,
// which brings lanes back together; but a turn may start with any strand, since PTX promises no more than that.
#include "Sim/Machine.h"

enum {
  LONGEST_TURN_LOG2 = 13,
  MOST_POLLS = 1 << 18,
  MOST_INSTRUCTIONS = 1 << 30, // also keeps Time from wrapping
};

uint32_t tile_sim_random(Machine *machine, uint32_t bound) {
  uint64_t mixed = machine->random += 0x9e3779b97f4a7c15U;
  mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93U;
  mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93U;
  return (uint32_t)((mixed >> 32) * bound >> 32);
}

static void add_strand(Warp *warp, Strand strand) {
  warp->running.lanes &= ~strand.lanes;
  warp->must_choose = true;
  for (Strand *other = warp->strands; other < warp->strands + warp->strand_count; other++) {
    if (other->next == strand.next && other->wait == strand.wait && other->object == strand.object) {
      other->lanes |= strand.lanes;
      if (other->wait == WAIT_LANES)
        other->wait = WAIT_NONE;
      return;
    }
  }
  warp->strands[warp->strand_count++] = strand;
}

void tile_sim_jump(Warp *warp, Lanes lanes, uint32_t target) {
  if (lanes == warp->running.lanes)
    warp->running.next = target;
  else
    add_strand(warp, (Strand){lanes, target});
}

void tile_sim_wait(Warp *warp, Lanes lanes, Wait wait, uint32_t object) {
  add_strand(warp, (Strand){lanes, warp->running.next, wait, object, warp->instruction});
}

void tile_sim_wait_and_retry(Warp *warp, Lanes lanes, Wait wait, uint32_t object) {
  add_strand(warp, (Strand){lanes, warp->running.next - 1, wait, object, warp->instruction});
}

Lanes tile_sim_wake(Warp *warp, Wait wait, uint32_t object) {
  Lanes woken = 0;
  for (Strand *strand = warp->strands; strand < warp->strands + warp->strand_count; strand++) {
    if (strand->wait == wait && strand->object == object) {
      *strand = (Strand){strand->lanes, strand->next};
      woken |= strand->lanes;
      warp->must_choose = true;
    }
  }
  return woken;
}

void tile_sim_exit(Warp *warp, Lanes lanes) {
  warp->running.lanes &= ~lanes;
  warp->live &= ~lanes;
  warp->must_choose = true;
  tile_sim_wake(warp, WAIT_LANES, 0);
  if (!warp->live) {
    warp->block->live_warps--;
    warp->cta->live_warps--;
    tile_sim_review_barriers(warp->cta);
    tile_sim_review_cluster_barrier(warp->block);
  }
}

void tile_sim_poll(Warp *warp) {
  enum { POLLS_A_TURN = 16 };
  Block *block = warp->block;
  if (++block->polls % POLLS_A_TURN)
    return;
  warp->yields = warp->must_choose = true;
  if (!tile_sim_deliver_signal(block) && block->polls >= MOST_POLLS)
    tile_sim_fault(warp, first_lane(warp->live), "deadlock: the block has polled %d times, and memory has not changed",
                   MOST_POLLS);
}

void tile_sim_compute_lanes(Warp *warp, const Instruction *instruction, Lanes lanes) {
  uint64_t *result = row_of(warp, instruction, 0);
  const uint64_t *a = row_of(warp, instruction, 1);
  const uint64_t *b = row_of(warp, instruction, 2);
  const uint64_t *c = row_of(warp, instruction, 3);
  const uint64_t *d = row_of(warp, instruction, 4);
  Compute *compute = instruction->compute;
  FOR_EACH_LANE (lane, lanes)
    result[lane] = compute(instruction, a[lane], b[lane], c[lane], d[lane]);
}

void tile_sim_do_nothing(Warp *warp, const Instruction *instruction, Lanes lanes) {
  (void)warp;
  (void)instruction;
  (void)lanes;
}

static Lanes guarded_lanes(const Warp *warp, const Instruction *instruction) {
  if (instruction->guard == ZERO_ROW)
    return warp->running.lanes;
  const uint64_t *guard = warp->rows[instruction->guard];
  Lanes lanes = 0;
  for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
    lanes |= (Lanes)(guard[lane] & 1) << lane;
  return warp->running.lanes & (instruction->guard_negated ? ~lanes : lanes);
}

// Says whether all lanes that take part are here; if not, those that are wait.
static bool gather(Warp *warp, const Instruction *instruction, Lanes lanes) {
  Lanes members = ALL_LANES;
  if (instruction->gather == GATHER_MEMBERS) {
    const uint64_t *masks = warp->rows[instruction->operands[instruction->operand_count - 1].row];
    members = 0;
    FOR_EACH_LANE (lane, lanes) {
      if (!(masks[lane] >> lane & 1))
        tile_sim_fault(warp, lane, "the member mask 0x%08x leaves out lane %u, which runs the instruction",
                       (Lanes)masks[lane], lane);
      members |= (Lanes)masks[lane];
    }
  }
  if (!(members & warp->live & ~lanes))
    return true;
  tile_sim_wait_and_retry(warp, lanes, WAIT_LANES, 0);
  return false;
}

static void step(Warp *warp) {
  Block *block = warp->block;
  uint32_t index = warp->running.next++;
  const Instruction *instruction = warp->instruction = &block->kernel->instructions.items[index];
  Lanes lanes = guarded_lanes(warp, instruction);
  block->now++;
  if (!lanes || (instruction->gather != GATHER_NONE && !gather(warp, instruction, lanes)))
    return;
  if (instruction->flags & FLAG_TOUCHES_PRODUCT)
    tile_sim_check_product_registers(warp, instruction, lanes);
  if (block->machine->stats)
    block->machine->stats->executed[index]++;
  instruction->execute(warp, instruction, lanes);
}

static uint32_t rank_of(const Warp *warp, const Strand *strand) {
  return warp->block->kernel->instructions.items[strand->next].rank;
}

// The strand that can run and is furthest behind, or with `any`, a seeded one; -1 if all wait.
static int choose_strand(const Warp *warp, bool any) {
  int chosen = -1;
  uint32_t candidates = 0;
  for (int i = 0; i < warp->strand_count; i++) {
    if (warp->strands[i].wait != WAIT_NONE)
      continue;
    candidates++;
    if (chosen < 0 || (any ? !tile_sim_random(warp->block->machine, candidates)
                           : rank_of(warp, &warp->strands[i]) < rank_of(warp, &warp->strands[chosen])))
      chosen = i;
  }
  return chosen;
}

// Makes the strand, with others that are ready at its place, the running one. Returns the rank of the next one ahead.
static uint32_t take_strand(Warp *warp, int chosen) {
  uint32_t meeting = UINT32_MAX;
  warp->running = warp->strands[chosen];
  for (int i = warp->strand_count - 1; i >= 0; i--) {
    Strand strand = warp->strands[i];
    if (strand.wait == WAIT_NONE && strand.next == warp->running.next) {
      warp->running.lanes |= strand.lanes;
      warp->strands[i] = warp->strands[--warp->strand_count];
    } else if (strand.wait == WAIT_NONE && rank_of(warp, &strand) > rank_of(warp, &warp->running)) {
      meeting = (uint32_t)smaller(meeting, rank_of(warp, &strand));
    }
  }
  return meeting;
}

static void run_turn(Warp *warp) {
  Block *block = warp->block;
  uint32_t longest = 1U << tile_sim_random(block->machine, LONGEST_TURN_LOG2);
  Time end = block->now + longest + tile_sim_random(block->machine, longest);
  int chosen = choose_strand(warp, warp->yields || block->machine->launch->seed);
  warp->yields = false;
  for (; chosen >= 0 && block->now < end && !warp->yields && block->status == TILE_OK;
       chosen = choose_strand(warp, false)) {
    uint32_t meeting = take_strand(warp, chosen);
    warp->must_choose = false;
    do
      step(warp);
    while (!warp->must_choose && rank_of(warp, &warp->running) < meeting && block->now < end &&
           block->status == TILE_OK);
    if (warp->running.lanes)
      add_strand(warp, warp->running);
  }
}

static Warp *choose_warp(Block *block) {
  uint32_t count = block->machine->warp_count;
  uint32_t first = tile_sim_random(block->machine, count);
  for (uint32_t i = 0; i < count; i++) {
    Warp *warp = &block->warps[(first + i) % count];
    if (choose_strand(warp, false) >= 0)
      return warp;
  }
  return NULL;
}

void tile_sim_run_block(Block *block) {
  while (block->live_warps && block->status == TILE_OK) {
    Warp *warp = choose_warp(block);
    if (!warp) {
      if (!tile_sim_deliver_signal(block))
        tile_sim_report_deadlock(block);
      continue;
    }
    run_turn(warp);
    if (block->machine->timing == TIMING_RANDOM && !tile_sim_random(block->machine, 4))
      tile_sim_deliver_signal(block);
    if (block->now > MOST_INSTRUCTIONS)
      tile_sim_fault(warp, 0, "the block has not ended after %d instructions", MOST_INSTRUCTIONS);
  }
  tile_sim_check_copies_at_exit(block);
  tile_sim_check_tmem_at_exit(block);
}
