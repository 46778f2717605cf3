// What the CTAs of a cluster share: a barrier, and each other's shared memory.
//
// The bits of a shared address from CTA_SHIFT up are 0 for the CTA that uses it, and otherwise one more than a rank.
#include "Sim/Decoder.h"
#include "Sim/Machine.h"

uint64_t tile_sim_shared_of(const Block *block, uint32_t rank, uint64_t address) {
  uint64_t owner = block->machine->cta_count > 1 ? rank + 1 : 0;
  return window_of(SPACE_SHARED) + (owner << CTA_SHIFT | (address & low_mask(CTA_SHIFT)));
}

uint64_t tile_sim_absolute(const Warp *warp, uint64_t address) {
  bool is_own_shared = address >> CTA_SHIFT == window_of(SPACE_SHARED) >> CTA_SHIFT;
  return is_own_shared ? tile_sim_shared_of(warp->block, warp->cta->rank, address) : address;
}

Cta *tile_sim_owner(const Warp *warp, uint64_t address) {
  uint64_t owner = (address - window_of(SPACE_SHARED)) >> CTA_SHIFT;
  if (!owner)
    return warp->cta;
  return owner <= warp->block->machine->cta_count ? &warp->block->ctas[owner - 1] : NULL;
}

static void execute_map(Warp *warp, const Instruction *instruction, Lanes lanes) {
  FOR_EACH_LANE (lane, lanes) {
    uint32_t rank = (uint32_t)row_of(warp, instruction, 2)[lane];
    if (rank >= warp->block->machine->cta_count)
      tile_sim_fault(warp, lane, "expected a rank below %u, found %u", warp->block->machine->cta_count, rank);
    row_of(warp, instruction, 0)[lane] =
        (uint32_t)tile_sim_shared_of(warp->block, rank, row_of(warp, instruction, 1)[lane]);
  }
}

// A warp that has exited counts as having arrived.
void tile_sim_review_cluster_barrier(Block *block) {
  ClusterBarrier *barrier = &block->cluster_barrier;
  Warp *end = block->warps + block->machine->warp_count;
  if (!barrier->clock)
    return;
  for (const Warp *warp = block->warps; warp < end; warp++)
    if (warp->live && warp->cluster_arrivals == barrier->phase)
      return;
  barrier->phase++;
  for (Warp *warp = block->warps; warp < end; warp++)
    tile_sim_wake(warp, WAIT_CLUSTER, 0);
}

static void execute_arrive(Warp *warp, const Instruction *instruction, Lanes lanes) {
  ClusterBarrier *barrier = &warp->block->cluster_barrier;
  if (warp->cluster_arrivals != barrier->phase)
    tile_sim_fault(warp, first_lane(lanes), "arrives twice at the cluster's barrier without waiting for it");
  if (!barrier->clock)
    barrier->clock = tile_sim_new_clock(warp->block);
  tile_sim_publish(warp, instruction, lanes, ACROSS_CTAS, barrier->clock);
  warp->cluster_arrivals++;
  tile_sim_review_cluster_barrier(warp->block);
}

static void execute_wait(Warp *warp, const Instruction *instruction, Lanes lanes) {
  (void)instruction;
  const ClusterBarrier *barrier = &warp->block->cluster_barrier;
  if (!warp->cluster_arrivals || warp->cluster_arrivals > barrier->phase)
    tile_sim_wait_and_retry(warp, lanes, WAIT_CLUSTER, 0);
  else
    tile_sim_acquire(warp, lanes, barrier->clock);
}

static bool decode_barrier(Decoder *decoder, Instruction *instruction) {
  if (!tile_sim_take_order(decoder))
    instruction->flags |= FLAG_RELEASE;
  tile_sim_take(decoder, "aligned");
  instruction->gather = GATHER_WARP;
  return true;
}

const Opcode tile_sim_cluster_opcodes[] = {
    {"mapa.shared::cluster", tile_sim_decode_plain, "rvv", "u32", .execute = execute_map},
    {"barrier.cluster.arrive", decode_barrier, "", .execute = execute_arrive},
    {"barrier.cluster.wait", decode_barrier, "", .execute = execute_wait},
    {0},
};
