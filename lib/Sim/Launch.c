// Sets up a launch and each of its blocks.
#include "Sim/Machine.h"

#include <string.h>

enum { REGISTERS_OF_SM = 65536, MOST_REGISTERS = 256, REGISTER_GRANULE = 8 };

// Every float format reads the first pattern as NaN. Since min and max drop a NaN, other seeds use huge numbers of each
// sign. As addresses all are outside memory, and they differ in the bit that a predicate reads.
static uint64_t choose_poison(uint64_t seed) {
  static const uint64_t patterns[] = {0x7fff7fff7fff7fff, 0x7a7a7a7a7a7a7a7a, 0xfafafafafafafafa};
  return patterns[seed % COUNT_OF(patterns)];
}

static void fill_with_poison(const Machine *machine, char *bytes, uint64_t size) {
  for (uint64_t at = 0; at < size; at += sizeof machine->poison)
    memcpy(bytes + at, &machine->poison, smaller(size - at, sizeof machine->poison));
}

static uint64_t thread_coordinate(const SimKernel *kernel, uint32_t thread, uint64_t axis) {
  for (uint64_t lower = 0; lower < axis; lower++)
    thread /= kernel->threads[lower];
  return thread % kernel->threads[axis];
}

static uint64_t initial_value(const Warp *warp, const RowInfo *row, uint32_t lane) {
  const Block *block = warp->block;
  switch (row->kind) {
  case ROW_REGISTER:
    return block->machine->poison;
  case ROW_THREAD_INDEX:
    return thread_coordinate(block->kernel, place_in_cta(warp) * WARP_SIZE + lane, row->value);
  case ROW_THREAD_COUNT:
    return block->kernel->threads[row->value];
  case ROW_BLOCK_INDEX:
    return row->value ? block->index[row->value] : block->index[0] * block->machine->cta_count + warp->cta->rank;
  case ROW_BLOCK_COUNT:
    return block->machine->launch->grid[row->value] * (row->value ? 1 : block->machine->cta_count);
  case ROW_CLUSTER_INDEX:
    return block->index[row->value];
  case ROW_CLUSTER_COUNT:
    return block->machine->launch->grid[row->value];
  case ROW_CLUSTER_RANK:
    return warp->cta->rank;
  case ROW_LANE:
    return lane;
  case ROW_LANE_MASK:
    return (row->value & 1 ? low_mask((int)lane) : 0) | (row->value & 2 ? low_mask((int)lane) + 1 : 0) |
           (row->value & 4 ? ~low_mask((int)lane + 1) : 0);
  case ROW_WARP:
    return place_in_cta(warp);
  case ROW_SM_INDEX:
    return (block->sm + warp->cta->rank) % block->machine->sm_count;
  case ROW_SM_COUNT:
    return block->machine->sm_count;
  default:
    return row->value;
  }
}

static void fill_rows(Warp *warp) {
  const SimKernel *kernel = warp->block->kernel;
  for (size_t row = 0; row < kernel->rows.count; row++) {
    const RowInfo *info = &kernel->rows.items[row];
    bool is_uniform = info->kind == ROW_REGISTER || info->kind == ROW_CONSTANT;
    uint64_t first = initial_value(warp, info, 0);
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
      warp->rows[row][lane] = first;
    for (uint32_t lane = 1; !is_uniform && lane < WARP_SIZE; lane++)
      warp->rows[row][lane] = initial_value(warp, info, lane);
  }
}

// As many as ptxas gives each thread of a kernel that uses setmaxnreg: its share, but no more than any will ask for.
static uint32_t registers_at_entry(const Machine *machine) {
  const SimKernel *kernel = machine->kernel;
  int64_t share = REGISTERS_OF_SM / (machine->cta_warps * WARP_SIZE * larger(kernel->fewest_blocks, 1));
  if (kernel->most_registers)
    share = round_up(kernel->most_registers, REGISTER_GRANULE);
  int64_t limit = kernel->most_wanted_registers ? kernel->most_wanted_registers : MOST_REGISTERS;
  return (uint32_t)smaller(share / REGISTER_GRANULE * REGISTER_GRANULE, limit);
}

static void start_warp(Block *block, uint32_t index) {
  const Machine *machine = block->machine;
  const SimKernel *kernel = block->kernel;
  Warp *warp = &block->warps[index];
  warp->block = block;
  warp->cta = &block->ctas[index / machine->cta_warps];
  warp->index = index;
  warp->rows = machine->rows + index * kernel->rows.count;
  warp->local = machine->local + index * WARP_SIZE * kernel->local_size;
  warp->live = (Lanes)low_mask((int)smaller(machine->cta_threads - place_in_cta(warp) * WARP_SIZE, WARP_SIZE));
  warp->strands[warp->strand_count++] = (Strand){warp->live, kernel->start};
  warp->register_count = registers_at_entry(machine);
  fill_rows(warp);
  for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
    fill_with_poison(machine, warp->local + lane * kernel->local_size, kernel->local_size);
}

static TileStatus run_block(Machine *machine, uint32_t x, uint32_t y, uint32_t z) {
  Arena *arena = tile_arena_create(machine->kernel->context);
  Block *block = NEW(arena, Block);
  *block = (Block){machine, machine->kernel, arena, .index = {x, y, z}, .live_warps = machine->warp_count};
  block->sm = tile_sim_random(machine, machine->sm_count);
  block->warps = NEW_ARRAY(arena, Warp, machine->warp_count);
  block->ctas = NEW_ARRAY(arena, Cta, machine->cta_count);
  for (uint32_t rank = 0; rank < machine->cta_count; rank++)
    block->ctas[rank] = (Cta){rank, block->warps + rank * machine->cta_warps, machine->cta_warps,
                              machine->shared + rank * machine->shared_size};
  for (uint32_t index = 0; index < machine->warp_count; index++)
    start_warp(block, index);
  fill_with_poison(machine, machine->shared, machine->cta_count * machine->shared_size);
  tile_sim_start_clocks(block);
  tile_sim_run_block(block);
  machine->clock += block->now;
  TileStatus status = block->status;
  tile_arena_destroy(arena);
  return status;
}

static TileStatus bind_arguments(Machine *machine) {
  const SimKernel *kernel = machine->kernel;
  const SimLaunch *launch = machine->launch;
  if (launch->argument_count != kernel->parameters.count)
    return tile_error(kernel->context, NO_LOCATION, "expected %zu arguments for '%s', found %zu",
                      kernel->parameters.count, kernel->name, launch->argument_count);
  machine->constants = tile_duplicate(machine->arena, kernel->constants.data, kernel->constants.size);
  for (size_t i = 0; i < launch->argument_count; i++) {
    Extent parameter = kernel->parameters.items[i];
    if (launch->arguments[i].size != parameter.size)
      return tile_error(kernel->context, NO_LOCATION, "expected %zu bytes for parameter %zu of '%s', found %zu",
                        (size_t)parameter.size, i, kernel->name, launch->arguments[i].size);
    memcpy(machine->constants + parameter.address, launch->arguments[i].data, parameter.size);
  }
  return TILE_OK;
}

static TileStatus run_grid(Machine *machine) {
  const SimKernel *kernel = machine->kernel;
  const SimLaunch *launch = machine->launch;
  TILE_TRY(bind_arguments(machine));
  if (machine->shared_size > FIRST_SHARED_ADDRESS + MOST_SHARED_BYTES)
    return tile_error(kernel->context, NO_LOCATION, "expected at most %d bytes of shared memory, found %zu",
                      MOST_SHARED_BYTES, (size_t)machine->shared_size - FIRST_SHARED_ADDRESS);
  machine->rows = tile_allocate(machine->arena, machine->warp_count * kernel->rows.count, sizeof *machine->rows);
  machine->shared = tile_allocate(machine->arena, machine->shared_size, machine->cta_count);
  machine->local = tile_allocate(machine->arena, machine->warp_count * WARP_SIZE, kernel->local_size);
  if (launch->stats) {
    machine->stats = NEW(machine->arena, Stats);
    machine->stats->executed = NEW_ARRAY(machine->arena, uint64_t, kernel->instructions.count);
    machine->stats->forms.arena = machine->arena;
  }
  const uint32_t *grid = launch->grid;
  Progress progress = launch->progress;
  for (uint64_t done = 0, total = tile_count_blocks(grid); done < total; done++) {
    if (!tile_progress_update(&progress, done, total))
      return tile_fail_stopped(kernel->context);
    TILE_TRY(run_block(machine, done % grid[0], done / grid[0] % grid[1], done / grid[0] / grid[1]));
  }
  if (launch->stats)
    tile_sim_print_stats(machine, launch->stats);
  return TILE_OK;
}

TileStatus tile_sim_find_global(const SimKernel *kernel, const char *name, uint64_t *address) {
  const uint64_t *found = tile_map_get_bytes(&kernel->globals, name, strlen(name));
  if (!found)
    return tile_error(kernel->context, NO_LOCATION, "the PTX has no global variable named '%s'", name);
  *address = *found;
  return TILE_OK;
}

TileStatus tile_sim_launch(const SimKernel *kernel, const SimLaunch *launch) {
  static const Timing timings[] = {TIMING_LATE, TIMING_EARLY, TIMING_RANDOM, TIMING_LATE, TIMING_EARLY};
  uint32_t thread_count = kernel->threads[0] * kernel->threads[1] * kernel->threads[2];
  uint32_t cta_warps = (thread_count + WARP_SIZE - 1) / WARP_SIZE;
  uint32_t cta_count = (uint32_t)larger(kernel->cluster_size, 1);
  Machine machine = {kernel,
                     launch,
                     tile_arena_create(kernel->context),
                     .random = launch->seed,
                     .poison = choose_poison(launch->seed),
                     .timing = timings[launch->seed % COUNT_OF(timings)],
                     .cta_count = cta_count,
                     .cta_threads = thread_count,
                     .cta_warps = cta_warps,
                     .warp_count = cta_count * cta_warps,
                     .sm_count = 2 + launch->seed % 2,
                     .shared_size = kernel->shared_size + launch->dynamic_shared_size};
  TileStatus status = run_grid(&machine);
  tile_arena_destroy(machine.arena);
  return status;
}
