// Fences, and the release and acquire patterns of 8.8 that they form with relaxed accesses.
//
// A fence and then a relaxed write release what came before the fence. A relaxed read and then a fence acquire what
// the read saw. The fence's scope must cover the other side, and its space, if it has one, limits what it orders.
#include "Sim/Decoder.h"
#include "Sim/Machine.h"

static Stamp *open_clock(Warp *warp, Stamp **clock) {
  if (!*clock)
    *clock = tile_sim_new_clock(warp->block);
  return *clock;
}

void tile_sim_publish(Warp *warp, const Instruction *instruction, Lanes lanes, Reach reach, Stamp *clock) {
  if (instruction->flags & FLAG_RELEASE)
    tile_sim_release(warp, lanes, clock);
  else if (lanes & warp->knowledge.fenced && warp->knowledge.before_fence[reach])
    tile_sim_join(warp->block, clock, warp->knowledge.before_fence[reach]);
}

void tile_sim_observe(Warp *warp, const Instruction *instruction, Lanes lanes, Reach reach, const Stamp *clock) {
  if (instruction->flags & FLAG_ACQUIRE) {
    tile_sim_acquire(warp, lanes, clock);
    return;
  }
  warp->knowledge.polled |= lanes;
  tile_sim_join(warp->block, open_clock(warp, &warp->knowledge.observed[reach]), clock);
}

void tile_sim_release_ahead(Warp *warp, Lanes lanes, Reach farthest, const Stamp *clock) {
  for (Reach reach = WITHIN_CTA; reach <= farthest; reach++)
    tile_sim_join(warp->block, open_clock(warp, &warp->knowledge.before_fence[reach]), clock);
  warp->knowledge.fenced |= lanes;
}

Time tile_sim_seen_time(const Warp *warp, uint32_t lane, Agent agent) {
  const WarpKnowledge *knowledge = &warp->knowledge;
  Time time = knowledge->clock_of[lane][agent].happened[SPACE_SHARED];
  for (Reach reach = WITHIN_CTA; reach <= ACROSS_CTAS && knowledge->polled >> lane & 1; reach++)
    if (knowledge->observed[reach])
      time = (Time)larger(time, knowledge->observed[reach][agent].happened[SPACE_SHARED]);
  return time;
}

static const Stamp *restricted(const Block *block, const Instruction *fence, Stamp *clock) {
  for (uint32_t agent = 0; fence->space == SPACE_SHARED && agent < block->races.agent_count; agent++)
    clock[agent].happened[SPACE_GLOBAL] = clock[agent].fenced[SPACE_GLOBAL] = 0;
  return clock;
}

static void execute_fence(Warp *warp, const Instruction *instruction, Lanes lanes) {
  const Block *block = warp->block;
  WarpKnowledge *knowledge = &warp->knowledge;
  Reach farthest = instruction->flags & FLAG_BEYOND_CTA ? ACROSS_CTAS : WITHIN_CTA;
  if (instruction->flags & FLAG_ACQUIRE && lanes & knowledge->polled) {
    Stamp *seen = tile_sim_scratch_clock(block);
    for (Reach reach = WITHIN_CTA; reach <= farthest; reach++)
      tile_sim_join(block, seen, open_clock(warp, &knowledge->observed[reach]));
    tile_sim_acquire(warp, lanes & knowledge->polled, restricted(block, instruction, seen));
  }
  if (instruction->flags & FLAG_RELEASE) {
    Stamp *done = tile_sim_scratch_clock(block);
    tile_sim_release(warp, lanes, done);
    tile_sim_release_ahead(warp, lanes, farthest, restricted(block, instruction, done));
  }
}

static void execute_proxy_fence(Warp *warp, const Instruction *instruction, Lanes lanes) {
  tile_sim_fence_proxy(warp, lanes, instruction->space);
}

// The fence for mbarrier.init is taken for one of all shared memory.
static bool decode_fence(Decoder *decoder, Instruction *instruction) {
  bool is_restricted =
      tile_sim_take(decoder, "mbarrier_init sync_restrict::shared::cta sync_restrict::shared::cluster");
  instruction->space = is_restricted ? SPACE_SHARED : SPACE_GENERIC;
  tile_sim_take_flag(decoder, "gl", FLAG_BEYOND_CTA);
  if (!tile_sim_take_order(decoder))
    instruction->flags |= FLAG_ACQUIRE | FLAG_RELEASE;
  return true;
}

static bool decode_proxy_fence(Decoder *decoder, Instruction *instruction) {
  int space = tile_sim_take_one(decoder, "global shared::cta shared::cluster");
  instruction->space = space < 0 ? SPACE_GENERIC : space ? SPACE_SHARED : SPACE_GLOBAL;
  return true;
}

static bool decode_restricted_proxy_fence(Decoder *decoder, Instruction *instruction) {
  instruction->space = SPACE_SHARED;
  return tile_sim_take(decoder, "sync_restrict::shared::cta sync_restrict::shared::cluster") &&
         tile_sim_take_order(decoder);
}

// No two addresses here are aliases (8.2.2), so the fence between them has nothing to order.
const Opcode tile_sim_fence_opcodes[] = {
    {"fence", decode_fence, "", .execute = execute_fence},
    {"membar", decode_fence, "", .execute = execute_fence},
    {"fence.proxy.async", decode_proxy_fence, "", .execute = execute_proxy_fence},
    {"fence.proxy.async::generic", decode_restricted_proxy_fence, "", .execute = execute_proxy_fence},
    {"fence.proxy.alias", tile_sim_decode_plain, "", .execute = tile_sim_do_nothing},
    {0},
};
