// cp.async, and the groups by which threads wait for it and for bulk stores.
#include "Sim/Decoder.h"
#include "Sim/Machine.h"

enum { WIDEST_COPY = 16 };
enum { COPY_GROUPS, BULK_GROUPS, BULK_GROUP_READS };

// The fourth operand is a size, or a predicate that says to read nothing.
static uint32_t source_size_of(const Warp *warp, const Instruction *instruction, uint32_t lane) {
  uint32_t value = (uint32_t)row_of(warp, instruction, 3)[lane];
  if (instruction->operand_count == 4 && !warp->block->kernel->rows.items[instruction->rows[3]].is_predicate)
    return value;
  return value & 1 ? 0 : (uint32_t)instruction->operands[2].value;
}

static void execute_copy(Warp *warp, const Instruction *instruction, Lanes lanes) {
  uint32_t size = (uint32_t)instruction->operands[2].value;
  uint64_t sources[WARP_SIZE];
  uint64_t destinations[WARP_SIZE];
  Lanes reading = 0;
  FOR_EACH_LANE (lane, lanes) {
    Accessor accessor = tile_sim_accessor(warp, AGENT_COPIES, lane, 0);
    uint32_t source_size = source_size_of(warp, instruction, lane);
    char bytes[WIDEST_COPY] = {0};
    destinations[lane] = tile_sim_address(warp, &instruction->operands[0], SPACE_SHARED, lane);
    sources[lane] = tile_sim_address(warp, &instruction->operands[1], SPACE_GLOBAL, lane);
    if (source_size > size) {
      tile_sim_fault(warp, lane, "expected a source size of at most %u, found %u", size, source_size);
      return;
    }
    if (source_size && !tile_sim_read(&accessor, sources[lane], bytes, source_size, size))
      return;
    if (!tile_sim_write(&accessor, destinations[lane], bytes, size, size))
      return;
    reading |= (Lanes)(source_size > 0) << lane;
  }
  tile_sim_count_request(warp->block->machine->stats, sources, reading, size, false);
  tile_sim_count_request(warp->block->machine->stats, destinations, lanes, size, true);
}

static Groups *groups_of(Warp *warp, const Instruction *instruction) {
  Groups **groups = instruction->variant == COPY_GROUPS ? &warp->copy_groups : &warp->bulk_groups;
  if (!*groups)
    *groups = NEW_ARRAY(warp->block->arena, Groups, WARP_SIZE);
  return *groups;
}

static void execute_commit(Warp *warp, const Instruction *instruction, Lanes lanes) {
  Groups *groups = groups_of(warp, instruction);
  FOR_EACH_LANE (lane, lanes)
    commit_group(&groups[lane], warp->block->now);
}

static void execute_wait(Warp *warp, const Instruction *instruction, Lanes lanes) {
  const Groups *groups = groups_of(warp, instruction);
  FOR_EACH_LANE (lane, lanes) {
    Time time = completed_time(&groups[lane], (uint32_t)row_of(warp, instruction, 0)[lane]);
    AgentKind reader = instruction->variant == COPY_GROUPS ? AGENT_COPIES : AGENT_BULK_READS;
    tile_sim_advance(&warp->knowledge.own[reader][lane], time);
    if (instruction->variant == BULK_GROUPS)
      tile_sim_advance(&warp->knowledge.own[AGENT_BULK_WRITES][lane], time);
  }
}

static void execute_wait_for_all(Warp *warp, const Instruction *instruction, Lanes lanes) {
  execute_commit(warp, instruction, lanes);
  execute_wait(warp, instruction, lanes);
}

static void report_in_flight(BulkCopy copy) {
  copy.warp->instruction = copy.instruction;
  tile_sim_fault(copy.warp, copy.lane, "missing wait: the block ends while this copy may still use its shared memory");
}

void tile_sim_check_copies_at_exit(Block *block) {
  for (size_t i = 0; i < block->mbarriers.count; i++)
    if (block->mbarriers.items[i]->last_load.issued > block->mbarriers.items[i]->waited_for)
      report_in_flight(block->mbarriers.items[i]->last_load);
  for (Warp *warp = block->warps; warp < block->warps + block->machine->warp_count; warp++)
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
      if (warp->last_stores[lane].issued > warp->knowledge.own[AGENT_BULK_READS][lane].happened[SPACE_SHARED])
        report_in_flight(warp->last_stores[lane]);
}

static bool decode_copy(Decoder *decoder, Instruction *instruction) {
  bool has_spaces = tile_sim_take(decoder, "shared shared::cta") && tile_sim_take(decoder, "global");
  tile_sim_take_cache_hints(decoder);
  if (!has_spaces || !tile_sim_match_operands(decoder, "aac?v"))
    return false;
  uint64_t size = instruction->operands[2].value;
  return is_power_of_two(size) && size >= (uint64_t)instruction->variant && size <= WIDEST_COPY;
}

static bool decode_wait(Decoder *decoder, Instruction *instruction) {
  (void)decoder;
  return instruction->operands[0].value < REMEMBERED_GROUPS;
}

const Opcode tile_sim_copy_opcodes[] = {
    {"cp.async.ca", decode_copy, .variant = 4, execute_copy},
    {"cp.async.cg", decode_copy, .variant = 16, execute_copy},
    {"cp.async.commit_group", tile_sim_decode_plain, "", .variant = COPY_GROUPS, execute_commit},
    {"cp.async.wait_group", decode_wait, "c", .variant = COPY_GROUPS, execute_wait},
    {"cp.async.wait_all", tile_sim_decode_plain, "", .variant = COPY_GROUPS, execute_wait_for_all},
    {"cp.async.bulk.commit_group", tile_sim_decode_plain, "", .variant = BULK_GROUPS, execute_commit},
    {"cp.async.bulk.wait_group", decode_wait, "c", .variant = BULK_GROUPS, execute_wait},
    {"cp.async.bulk.wait_group.read", decode_wait, "c", .variant = BULK_GROUP_READS, execute_wait},
    {0},
};
