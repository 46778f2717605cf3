#include "Support/Progress.h"

#include "Support/System.h"

bool tile_progress_update(Progress *progress, uint64_t done, uint64_t total) {
  if (!progress->report)
    return true;
  double now = tile_monotonic_seconds();
  if (now < progress->due)
    return true;
  bool is_first = progress->due == 0;
  progress->due = now + PROGRESS_INTERVAL_MS / 1000.0;
  return is_first || !progress->report(progress->data, done, total);
}

uint64_t tile_count_blocks(const uint32_t grid[3]) {
  uint64_t count = 0;
  return __builtin_mul_overflow((uint64_t)grid[0] * grid[1], grid[2], &count) ? UINT64_MAX : count;
}
