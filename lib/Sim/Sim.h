// The PTX simulator: runs a kernel on the host and reports what a GPU might let pass. See docs/simulator.md.
#pragma once

#include "Support/Memory.h"
#include "Support/Progress.h"

typedef struct SimKernel SimKernel;

// A check to leave out, for PTX that is not ours.
typedef enum {
  SIM_WAIVE_NOTHING,
  SIM_WAIVE_TCGEN05_FENCES,
  SIM_WAIVE_CHECKED_FORMS,
  SIM_WAIVE_CLUSTER_RULES
} SimWaiver;

typedef struct {
  uint32_t grid[3];
  const Bytes *arguments;
  size_t argument_count;
  uint64_t seed;                         // picks the schedule, the timing of copies, the poison and %nsmid
  void (*print)(Bytes text, void *data); // may be NULL
  void *print_data;
  Text *stats; // if set, receives the counts of the launch
  Progress progress;
  uint32_t dynamic_shared_size;
  SimWaiver waiver;
} SimLaunch;

// Decodes one entry of `ptx`, which is copied, and gives the module's variables their place in `memory`. If there is
// a `sibling`, of the same PTX and not yet launched, they share the place of its variables.
TILE_CHECKED TileStatus tile_sim_load(Arena *arena, Memory *memory, const SourceFile *ptx, const char *entry,
                                      const SimKernel *sibling, SimKernel **kernel);

TILE_CHECKED TileStatus tile_sim_find_global(const SimKernel *kernel, const char *name, uint64_t *address);

// Stops at the first fault, reports it and returns TILE_ERROR_DEVICE.
TILE_CHECKED TileStatus tile_sim_launch(const SimKernel *kernel, const SimLaunch *launch);
