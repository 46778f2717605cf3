// The sixteen named barriers of a CTA, and its pool of registers. Both count whole warps.
#include "Sim/Decoder.h"
#include "Sim/Machine.h"

enum { ARRIVES, WAITS, VOTES };

static void release_if_full(Cta *cta, uint32_t number) {
  const Block *block = cta->warps->block;
  NamedBarrier *barrier = &cta->barriers[number];
  if (!barrier->arrived || barrier->arrived < (barrier->expected ? barrier->expected : cta->live_warps * WARP_SIZE))
    return;
  for (Warp *warp = cta->warps; warp < cta->warps + block->machine->cta_warps; warp++) {
    Lanes woken = tile_sim_wake(warp, WAIT_BARRIER, number);
    if (woken)
      tile_sim_adopt(warp, woken, barrier->clock);
    if (woken && warp->awaited_vote)
      FOR_EACH_LANE (lane, woken)
        row_of(warp, warp->awaited_vote, 0)[lane] = barrier->vote;
  }
  barrier->arrived = 0;
  barrier->vote = false;
  tile_sim_clear_clock(block, barrier->clock);
}

void tile_sim_review_barriers(Cta *cta) {
  for (uint32_t number = 0; number < NAMED_BARRIERS; number++)
    release_if_full(cta, number);
}

static void execute_barrier(Warp *warp, const Instruction *instruction, Lanes lanes) {
  Block *block = warp->block;
  uint32_t lane = first_lane(lanes);
  bool votes = instruction->variant == VOTES; // its result comes first
  uint32_t number = (uint32_t)row_of(warp, instruction, votes)[lane];
  uint32_t expected = (uint32_t)row_of(warp, instruction, votes + 1)[lane];
  if (number >= NAMED_BARRIERS || expected % WARP_SIZE) {
    tile_sim_fault(warp, lane, "expected a barrier below %d and a multiple of %d threads, found %u and %u",
                   NAMED_BARRIERS, WARP_SIZE, number, expected);
    return;
  }
  NamedBarrier *barrier = &warp->cta->barriers[number];
  uint32_t all = block->machine->cta_warps * WARP_SIZE;
  uint32_t theirs = barrier->expected ? barrier->expected : all;
  if (barrier->arrived && theirs != (expected ? expected : all))
    tile_sim_fault(warp, lane, "barrier %u is in use for %u threads, but this instruction counts %u", number, theirs,
                   expected ? expected : all);
  if (!barrier->clock)
    barrier->clock = tile_sim_new_clock(block);
  barrier->expected = expected;
  barrier->arrived += WARP_SIZE;
  tile_sim_release(warp, lanes, barrier->clock);
  warp->awaited_vote = votes ? instruction : NULL;
  FOR_EACH_LANE (voter, votes ? lanes : 0)
    barrier->vote |= row_of(warp, instruction, 3)[voter] & 1;
  if (instruction->variant != ARRIVES)
    tile_sim_wait(warp, lanes, WAIT_BARRIER, number);
  release_if_full(warp->cta, number);
}

// The pool is counted in registers of one lane.
static void execute_set_registers(Warp *warp, const Instruction *instruction, Lanes lanes) {
  Cta *cta = warp->cta;
  uint32_t wanted = (uint32_t)instruction->operands[0].value;
  bool grows = instruction->variant;
  if (grows ? wanted < warp->register_count : wanted > warp->register_count) {
    tile_sim_fault(warp, first_lane(lanes), "expected at %s the %u registers that the thread has, found %u",
                   grows ? "least" : "most", warp->register_count, wanted);
  } else if (wanted > warp->register_count + cta->free_registers) {
    tile_sim_wait_and_retry(warp, lanes, WAIT_REGISTERS, 0);
  } else {
    cta->free_registers += warp->register_count - wanted;
    warp->register_count = wanted;
    for (uint32_t i = 0; !grows && i < warp->block->machine->cta_warps; i++)
      tile_sim_wake(&cta->warps[i], WAIT_REGISTERS, 0);
  }
}

static bool decode_barrier(Decoder *decoder, Instruction *instruction) {
  tile_sim_take(decoder, "cta");
  tile_sim_take(decoder, "aligned");
  instruction->gather = GATHER_WARP;
  instruction->variant = tile_sim_take_one(decoder, "arrive sync red");
  if (instruction->variant == VOTES)
    return tile_sim_take(decoder, "or") && tile_sim_take(decoder, "pred") && tile_sim_match_operands(decoder, "rvvv");
  return instruction->variant >= 0 && tile_sim_match_operands(decoder, instruction->variant ? "v?v" : "vv");
}

static bool decode_set_registers(Decoder *decoder, Instruction *instruction) {
  uint64_t count = instruction->operands[0].value;
  if (instruction->variant && count > decoder->kernel->most_wanted_registers)
    decoder->kernel->most_wanted_registers = (uint32_t)count;
  return tile_sim_take_aligned(decoder) && count >= 24 && count <= 256 && count % 8 == 0;
}

const Opcode tile_sim_barrier_opcodes[] = {
    {"bar", decode_barrier, .execute = execute_barrier},
    {"barrier", decode_barrier, .execute = execute_barrier},
    {"setmaxnreg.inc", decode_set_registers, "c", "u32", .variant = true, execute_set_registers},
    {"setmaxnreg.dec", decode_set_registers, "c", "u32", .variant = false, execute_set_registers},
    {0},
};
