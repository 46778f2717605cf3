// Faults, each at its PTX line with a note at the source line that .loc gives.
#include "Sim/Machine.h"

#include <inttypes.h>

static void note_source(Block *block, const Instruction *instruction) {
  if (instruction->source.file)
    tile_report(block->kernel->context, TILE_SEVERITY_NOTE, instruction->source, "compiled from here");
}

static const char *describe_thread(const Warp *warp, uint32_t lane) {
  const char *thread = tile_format(warp->block->arena, "thread %u", place_in_cta(warp) * WARP_SIZE + lane);
  return warp->block->machine->cta_count > 1 ? tile_format(warp->block->arena, "%s of CTA %u", thread, warp->cta->rank)
                                             : thread;
}

bool tile_sim_fault(Warp *warp, uint32_t lane, const char *format, ...) {
  Block *block = warp->block;
  if (block->status != TILE_OK)
    return false;
  Text message = {block->arena};
  va_list arguments;
  va_start(arguments, format);
  tile_text_vprintf(&message, format, arguments);
  va_end(arguments);
  block->status =
      tile_fail(block->kernel->context, TILE_ERROR_DEVICE, warp->instruction->location, "%s (%s of block %u,%u,%u)",
                message.data, describe_thread(warp, lane), block->index[0], block->index[1], block->index[2]);
  note_source(block, warp->instruction);
  return true;
}

void tile_sim_note(Block *block, const Instruction *instruction, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  tile_report_list(block->kernel->context, TILE_SEVERITY_NOTE, NULL, instruction->location, format, arguments);
  va_end(arguments);
  note_source(block, instruction);
}

bool tile_sim_require_whole_warp(Warp *warp, Lanes lanes) {
  if (lanes != ALL_LANES)
    tile_sim_fault(warp, first_lane(lanes), "expected all 32 lanes to run this instruction, found %d",
                   count_bits(lanes));
  return lanes == ALL_LANES;
}

static const char *describe_mbarrier(const Block *block, uint32_t address) {
  const Mbarrier *mbarrier = block->mbarriers.items[0];
  for (size_t i = 1; mbarrier->address != address; i++)
    mbarrier = block->mbarriers.items[i];
  return tile_format(block->arena,
                     "the mbarrier at shared address %u, whose phase %u lacks %" PRId64 " of %" PRId64
                     " arrivals and %" PRId64 " bytes",
                     address % (1U << CTA_SHIFT), mbarrier->phase, mbarrier->pending, mbarrier->expected,
                     mbarrier->bytes);
}

static const char *describe_wait(const Warp *warp, const Strand *strand) {
  const Block *block = warp->block;
  switch (strand->wait) {
  case WAIT_BARRIER: {
    const NamedBarrier *barrier = &warp->cta->barriers[strand->object];
    return tile_format(block->arena, "barrier %u, which %u of %u threads have reached", strand->object,
                       barrier->arrived, barrier->expected ? barrier->expected : warp->cta->live_warps * WARP_SIZE);
  }
  case WAIT_MBARRIER:
    return describe_mbarrier(block, strand->object);
  case WAIT_WARPGROUP:
    return "the other warps of the warpgroup";
  case WAIT_REGISTERS:
    return tile_format(block->arena, "more registers than the %u left in the block's pool",
                       warp->cta->free_registers * WARP_SIZE);
  case WAIT_TMEM:
    return "more columns of tensor memory than the CTA has left";
  case WAIT_CLUSTER:
    return "the cluster's barrier";
  default:
    return "the other lanes of the warp";
  }
}

// Names each place where threads wait, once.
void tile_sim_report_deadlock(Block *block) {
  Map reported = {0};
  for (Warp *warp = block->warps; warp < block->warps + block->machine->warp_count; warp++) {
    for (const Strand *strand = warp->strands; strand < warp->strands + warp->strand_count; strand++) {
      if (tile_map_get(&reported, strand->waits_at))
        continue;
      tile_map_put(block->arena, &reported, strand->waits_at, strand);
      uint32_t lane = first_lane(strand->lanes);
      const char *wait = describe_wait(warp, strand);
      warp->instruction = strand->waits_at;
      if (!tile_sim_fault(warp, lane, "deadlock: waits for %s", wait))
        tile_sim_note(block, strand->waits_at, "%s waits for %s", describe_thread(warp, lane), wait);
    }
  }
}
