// Counts of instructions and of the cost of accesses.
#include "Sim/Machine.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SECTOR_SIZE = 32, BANKS = 32, BANK_SIZE = 4 };

typedef struct {
  const char *opcode;
  uint64_t count;
} OpcodeCount;

// Collects the different values of address / unit.
static uint32_t distinct_units(const uint64_t addresses[WARP_SIZE], Lanes lanes, uint32_t unit,
                               uint64_t found[WARP_SIZE]) {
  uint32_t count = 0;
  FOR_EACH_LANE (lane, lanes) {
    uint32_t i = 0;
    while (i < count && found[i] != addresses[lane] / unit)
      i++;
    found[i] = addresses[lane] / unit;
    count += i == count;
  }
  return count;
}

static void count_sectors(Traffic *traffic, const uint64_t addresses[WARP_SIZE], Lanes lanes, uint32_t size) {
  uint64_t found[WARP_SIZE];
  traffic->cost += distinct_units(addresses, lanes, SECTOR_SIZE, found);
  traffic->least_cost += (distinct_units(addresses, lanes, size, found) * size + SECTOR_SIZE - 1) / SECTOR_SIZE;
}

// Lanes are served in groups that ask for at most 128 bytes. A group takes as many passes as the most different words
// that it wants from one bank.
static void count_passes(Traffic *traffic, const uint64_t addresses[WARP_SIZE], Lanes lanes, uint32_t size) {
  uint32_t unit = (uint32_t)larger(size, BANK_SIZE);
  uint32_t group_size = BANKS * BANK_SIZE / unit;
  for (uint32_t first = 0; first < WARP_SIZE; first += group_size) {
    uint64_t found[WARP_SIZE];
    uint32_t wanted[BANKS] = {0};
    uint32_t count = distinct_units(addresses, lanes & (Lanes)(low_mask((int)group_size) << first), unit, found);
    int64_t passes = 0;
    for (uint32_t i = 0; i < count; i++)
      passes = larger(passes, ++wanted[found[i] % group_size]);
    traffic->cost += passes;
    traffic->least_cost += count > 0;
  }
}

void tile_sim_count_request(Stats *stats, const uint64_t addresses[WARP_SIZE], Lanes lanes, uint32_t size,
                            bool is_store) {
  Space space = stats && lanes ? space_of(addresses[first_lane(lanes)]) : SPACE_GENERIC;
  if (space > SPACE_SHARED)
    return;
  Traffic *traffic = &stats->traffic[space][is_store];
  traffic->requests++;
  (space == SPACE_GLOBAL ? count_sectors : count_passes)(traffic, addresses, lanes, size);
}

static int compare_opcodes(const void *a, const void *b) {
  return strcmp(((const OpcodeCount *)a)->opcode, ((const OpcodeCount *)b)->opcode);
}

static void print_instructions(const Machine *machine, Text *text) {
  size_t count = machine->kernel->instructions.count;
  OpcodeCount *counts = NEW_ARRAY(machine->arena, OpcodeCount, count);
  uint64_t total = 0;
  for (size_t i = 0; i < count; i++) {
    counts[i] = (OpcodeCount){machine->kernel->instructions.items[i].opcode, machine->stats->executed[i]};
    total += counts[i].count;
  }
  qsort(counts, count, sizeof *counts, compare_opcodes);
  tile_text_printf(text, "warp instructions: %" PRIu64 "\n", total);
  for (size_t i = 0; i < count; i++) {
    if (i + 1 < count && !compare_opcodes(&counts[i], &counts[i + 1]))
      counts[i + 1].count += counts[i].count;
    else if (counts[i].count)
      tile_text_printf(text, "  %s: %" PRIu64 "\n", counts[i].opcode, counts[i].count);
  }
}

void tile_sim_print_stats(const Machine *machine, Text *text) {
  static const char *const directions[] = {"loads", "stores"};
  const Stats *stats = machine->stats;
  for (int i = 0; i < 2; i++) {
    Traffic traffic = stats->traffic[SPACE_GLOBAL][i];
    tile_text_printf(text,
                     "global %s: %" PRIu64 " requests, %" PRIu64 " sectors, %.2f sectors per request, %" PRIu64
                     " excess sectors\n",
                     directions[i], traffic.requests, traffic.cost,
                     (double)traffic.cost / (double)larger(traffic.requests, 1), traffic.cost - traffic.least_cost);
  }
  for (int i = 0; i < 2; i++) {
    Traffic traffic = stats->traffic[SPACE_SHARED][i];
    tile_text_printf(text, "shared %s: %" PRIu64 " requests, %" PRIu64 " bank conflicts\n", directions[i],
                     traffic.requests, traffic.cost - traffic.least_cost);
  }
  for (int i = 0; i < 2; i++)
    tile_text_printf(text, "tensor %s: %" PRIu64 " bytes\n", directions[i], stats->tensor_bytes[i]);
  print_instructions(machine, text);
  if (stats->forms.size)
    tile_text_append(text, stats->forms.data, stats->forms.size);
}
