// Tells the caller of a long launch how far it is, and lets the caller stop it.
#pragma once

#include "Support/Diagnostic.h"

// Start one with the first two members, afresh for each launch.
typedef struct {
  int (*report)(void *data, uint64_t done, uint64_t total); // may be NULL; anything but 0 stops the launch
  void *data;
  double due; // the time of the next report, or 0 before the first update
} Progress;

enum { PROGRESS_INTERVAL_MS = 250 };

// Reports if it is time to. False if the launch must stop.
bool tile_progress_update(Progress *progress, uint64_t done, uint64_t total);

// The tile blocks of a grid, or UINT64_MAX if there are more.
uint64_t tile_count_blocks(const uint32_t grid[3]);

#define tile_fail_stopped(context) tile_fail(context, TILE_ERROR_DEVICE, NO_LOCATION, "the launch was stopped")
