// Barriers in shared memory, and the signals that asynchronous copies send them.
//
// The state is kept beside the memory. The eight bytes hold a tag that names it, so a barrier that was never
// initialised, or has been overwritten, is noticed.
#include "Sim/Decoder.h"
#include "Sim/Machine.h"

#include <inttypes.h>

enum { MOST_COUNT = (1 << 20) - 1 };
enum { EXPECTS = 1, ARRIVES = 2 };
#define TAG 0x6d62617200000000U

Mbarrier *tile_sim_find_mbarrier(Warp *warp, uint32_t lane, uint64_t address) {
  const Block *block = warp->block;
  Accessor accessor = tile_sim_accessor(warp, AGENT_THREAD, lane, ACCESS_STRONG);
  uint64_t tag = 0;
  if (!tile_sim_read(&accessor, address, &tag, sizeof tag, sizeof tag))
    return NULL;
  uint64_t index = tag - TAG;
  if (index < block->mbarriers.count &&
      window_of(SPACE_SHARED) + block->mbarriers.items[index]->address == tile_sim_absolute(warp, address))
    return block->mbarriers.items[index];
  tile_sim_fault(warp, lane, "no initialised mbarrier is at shared address %u", (uint32_t)address);
  return NULL;
}

static Mbarrier *operand_mbarrier(Warp *warp, const Instruction *instruction, int operand, uint32_t lane) {
  uint64_t address = tile_sim_address(warp, &instruction->operands[operand], instruction->space, lane);
  return tile_sim_find_mbarrier(warp, lane, address);
}

static void update(Warp *warp, uint32_t lane, Mbarrier *mbarrier, int64_t arrivals, int64_t bytes) {
  Block *block = warp->block;
  if (arrivals > mbarrier->pending)
    tile_sim_fault(warp, lane, "too many arrivals: phase %u of the mbarrier at shared address %u expects %" PRId64,
                   mbarrier->phase, mbarrier->address, mbarrier->expected);
  mbarrier->pending -= arrivals;
  mbarrier->bytes += bytes;
  if (mbarrier->bytes > MOST_COUNT || mbarrier->bytes < -MOST_COUNT)
    tile_sim_fault(warp, lane, "expected at most %d bytes pending on an mbarrier, found %" PRId64, MOST_COUNT,
                   mbarrier->bytes);
  block->polls = 0;
  if (mbarrier->pending || mbarrier->bytes)
    return;
  mbarrier->phase++;
  mbarrier->pending = mbarrier->expected;
  tile_sim_join(block, mbarrier->completed, mbarrier->current);
  for (uint32_t i = 0; i < block->machine->warp_count; i++)
    tile_sim_wake(&block->warps[i], WAIT_MBARRIER, mbarrier->address);
}

static Reach note_signaller(const Warp *warp, Mbarrier *mbarrier) {
  if (tile_sim_owner(warp, window_of(SPACE_SHARED) + mbarrier->address) == warp->cta)
    return WITHIN_CTA;
  return mbarrier->reach = ACROSS_CTAS;
}

static void check_scope(Warp *warp, const Instruction *instruction, Lanes lanes, Reach reach) {
  if (reach == ACROSS_CTAS && !(instruction->flags & FLAG_BEYOND_CTA) &&
      warp->block->machine->launch->waiver != SIM_WAIVE_CLUSTER_RULES)
    tile_sim_fault(warp, first_lane(lanes),
                   "scope too narrow: several CTAs use this mbarrier, but the scope is .cta; expected .cluster");
}

// A signal vouches for its own copies alone, and not for what its thread did before (8.9.1.1).
static void deliver(Signal signal) {
  tile_sim_advance(&signal.mbarrier->current[signal.agent], signal.issued);
  note_signaller(signal.warp, signal.mbarrier);
  // A fault belongs to the instruction that sent the signal.
  const Instruction *current = signal.warp->instruction;
  signal.warp->instruction = signal.instruction;
  update(signal.warp, signal.lane, signal.mbarrier, signal.arrivals, -(int64_t)signal.bytes);
  signal.warp->instruction = current;
}

void tile_sim_send_signal(Block *block, Signal signal) {
  if (block->machine->timing == TIMING_EARLY)
    deliver(signal);
  else
    VECTOR_PUSH(block->arena, &block->signals, signal);
}

bool tile_sim_deliver_signal(Block *block) {
  if (!block->signals.count)
    return false;
  // One thread's arrivals on one mbarrier keep their order: the oldest goes in the chosen one's place.
  Signal *chosen = &block->signals.items[tile_sim_random(block->machine, (uint32_t)block->signals.count)];
  Signal *oldest = chosen;
  for (size_t i = 0; chosen->arrivals && i < block->signals.count; i++) {
    Signal *other = &block->signals.items[i];
    if (other->agent == oldest->agent && other->mbarrier == oldest->mbarrier && other->issued < oldest->issued)
      oldest = other;
  }
  Signal signal = *oldest;
  *oldest = block->signals.items[--block->signals.count];
  deliver(signal);
  return true;
}

// The place in the block's list of the mbarrier at `address`, which is added if it is new; -1 after a fault.
static int64_t place_mbarrier(Warp *warp, uint32_t lane, uint32_t address) {
  Block *block = warp->block;
  for (size_t i = 0; i < block->mbarriers.count; i++)
    if (block->mbarriers.items[i]->address == address)
      return (int64_t)i;
  if (block->mbarriers.count == (size_t)block->machine->cta_count * MBARRIERS_OF_CTA) {
    tile_sim_fault(warp, lane, "the simulator does not support more than %d mbarriers a CTA", MBARRIERS_OF_CTA);
    return -1;
  }
  Mbarrier *mbarrier = NEW(block->arena, Mbarrier);
  mbarrier->address = address;
  mbarrier->copies = tile_sim_new_agent(block, AGENT_BULK_LOADS, 0);
  mbarrier->current = tile_sim_new_clock(block);
  mbarrier->completed = tile_sim_new_clock(block);
  VECTOR_PUSH(block->arena, &block->mbarriers, mbarrier);
  return (int64_t)block->mbarriers.count - 1;
}

static void initialise(Warp *warp, uint32_t lane, uint64_t address, uint32_t count) {
  Block *block = warp->block;
  if (!count || count > MOST_COUNT || space_of(address) != SPACE_SHARED) {
    tile_sim_fault(warp, lane, "expected shared memory and a count from 1 to %d, found %u", MOST_COUNT, count);
    return;
  }
  int64_t index = place_mbarrier(warp, lane, (uint32_t)tile_sim_absolute(warp, address));
  if (index < 0)
    return;
  // Arrivals of copies that have been waited for in another way must not reach the new barrier.
  Mbarrier *mbarrier = block->mbarriers.items[index];
  while (mbarrier->expected && tile_sim_deliver_signal(block))
    continue;
  // Two writes, so that it never passes for a store of the same value.
  Accessor accessor = tile_sim_accessor(warp, AGENT_THREAD, lane, 0);
  for (uint64_t tag = 0, step = 0; step < 2; step++, tag = TAG + (uint64_t)index)
    tile_sim_write(&accessor, address, &tag, sizeof tag, sizeof tag);
  mbarrier->phase = 0;
  mbarrier->reach = WITHIN_CTA;
  mbarrier->expected = mbarrier->pending = count;
  mbarrier->bytes = 0;
}

static void execute_init(Warp *warp, const Instruction *instruction, Lanes lanes) {
  FOR_EACH_LANE (lane, lanes)
    initialise(warp, lane, tile_sim_address(warp, &instruction->operands[0], instruction->space, lane),
               (uint32_t)row_of(warp, instruction, 1)[lane]);
}

static void execute_invalidate(Warp *warp, const Instruction *instruction, Lanes lanes) {
  FOR_EACH_LANE (lane, lanes) {
    Accessor accessor = tile_sim_accessor(warp, AGENT_THREAD, lane, 0);
    tile_sim_write(&accessor, tile_sim_address(warp, &instruction->operands[0], instruction->space, lane),
                   &warp->block->machine->poison, sizeof(uint64_t), sizeof(uint64_t));
  }
}

// The lanes whose address operand is that of the first.
static Lanes lanes_at_same_address(const Warp *warp, const Operand *address, Lanes lanes) {
  const uint64_t *row = warp->rows[address->row];
  Lanes same = 0;
  FOR_EACH_LANE (lane, lanes)
    same |= (Lanes)((uint32_t)row[lane] == (uint32_t)row[first_lane(lanes)]) << lane;
  return same;
}

static void execute_arrive(Warp *warp, const Instruction *instruction, Lanes lanes) {
  bool arrives = instruction->variant & ARRIVES;
  for (Lanes same = 0; lanes; lanes &= ~same) {
    same = lanes_at_same_address(warp, &instruction->operands[arrives], lanes);
    Mbarrier *mbarrier = operand_mbarrier(warp, instruction, arrives, first_lane(same));
    if (!mbarrier)
      return;
    Reach reach = note_signaller(warp, mbarrier);
    check_scope(warp, instruction, same, reach);
    if (arrives)
      tile_sim_publish(warp, instruction, same, reach, mbarrier->current);
    FOR_EACH_LANE (lane, same) {
      uint32_t value = (uint32_t)row_of(warp, instruction, arrives + 1)[lane];
      if (arrives)
        row_of(warp, instruction, 0)[lane] = mbarrier->phase;
      if (instruction->variant & EXPECTS)
        update(warp, lane, mbarrier, arrives, value);
      else
        update(warp, lane, mbarrier, instruction->operand_count == 3 ? value : 1, 0);
    }
  }
}

static void observe_phase(Warp *warp, const Instruction *instruction, Lanes lanes, Mbarrier *mbarrier) {
  mbarrier->waited_for = mbarrier->completed[mbarrier->copies].happened[SPACE_SHARED];
  check_scope(warp, instruction, lanes, mbarrier->reach);
  tile_sim_observe(warp, instruction, lanes, mbarrier->reach, mbarrier->completed);
  if (mbarrier->reach == WITHIN_CTA)
    return;
  // The CTA's own scope is enough for what its own copies have read. They are not told apart from the others'.
  Stamp *sources = tile_sim_scratch_clock(warp->block);
  sources[mbarrier->copies].happened[SPACE_GLOBAL] = mbarrier->waited_for;
  tile_sim_observe(warp, instruction, lanes, WITHIN_CTA, sources);
}

// A try_wait that fails sleeps until the phase changes, and then still says that it failed.
static void execute_wait(Warp *warp, const Instruction *instruction, Lanes lanes) {
  for (Lanes same = 0; lanes; lanes &= ~same) {
    same = lanes_at_same_address(warp, &instruction->operands[1], lanes);
    Mbarrier *mbarrier = operand_mbarrier(warp, instruction, 1, first_lane(same));
    if (!mbarrier)
      return;
    Lanes passed = 0;
    FOR_EACH_LANE (lane, same) {
      uint64_t is_over = (row_of(warp, instruction, 2)[lane] ^ mbarrier->phase) & 1;
      row_of(warp, instruction, 0)[lane] = is_over;
      passed |= (Lanes)is_over << lane;
    }
    if (passed)
      observe_phase(warp, instruction, passed, mbarrier);
    if (passed != same && instruction->variant)
      tile_sim_wait(warp, same & ~passed, WAIT_MBARRIER, mbarrier->address);
    else if (passed != same)
      tile_sim_poll(warp);
  }
}

static void execute_arrive_after_copies(Warp *warp, const Instruction *instruction, Lanes lanes) {
  FOR_EACH_LANE (lane, lanes) {
    Mbarrier *mbarrier = operand_mbarrier(warp, instruction, 0, lane);
    if (!mbarrier)
      return;
    mbarrier->pending += instruction->variant;
    Agent agent = tile_sim_lane_agent(warp, AGENT_COPIES, lane);
    tile_sim_send_signal(warp->block, (Signal){mbarrier, warp, lane, instruction, warp->block->now, agent, 0, 1});
  }
}

static bool decode_mbarrier(Decoder *decoder, Instruction *instruction) {
  tile_sim_take_space(decoder, &instruction->operands[instruction->operands[0].kind != OPERAND_ADDRESS]);
  if (!tile_sim_take_order(decoder))
    instruction->flags |= instruction->execute == execute_wait ? FLAG_ACQUIRE : FLAG_RELEASE;
  return instruction->space == SPACE_SHARED || instruction->space == SPACE_GENERIC;
}

// A state token is the number of a phase, so it is waited for just as a parity is.
static bool decode_wait(Decoder *decoder, Instruction *instruction) {
  tile_sim_take(decoder, "parity");
  return decode_mbarrier(decoder, instruction);
}

const Opcode tile_sim_mbarrier_opcodes[] = {
    {"mbarrier.init", decode_mbarrier, "av", "b64", .execute = execute_init},
    {"mbarrier.inval", decode_mbarrier, "a", "b64", .execute = execute_invalidate},
    {"mbarrier.arrive", decode_mbarrier, "ra?v", "b64", .variant = ARRIVES, execute_arrive},
    {"mbarrier.arrive.expect_tx", decode_mbarrier, "rav", "b64", .variant = ARRIVES | EXPECTS, execute_arrive},
    {"mbarrier.expect_tx", decode_mbarrier, "av", "b64", .variant = EXPECTS, execute_arrive},
    {"mbarrier.test_wait", decode_wait, "rav", "b64", .variant = false, execute_wait},
    {"mbarrier.try_wait", decode_wait, "rav?v", "b64", .variant = true, execute_wait},
    {"cp.async.mbarrier.arrive", decode_mbarrier, "a", "b64", .variant = 1, execute_arrive_after_copies},
    {"cp.async.mbarrier.arrive.noinc", decode_mbarrier, "a", "b64", .variant = 0, execute_arrive_after_copies},
    {0},
};
