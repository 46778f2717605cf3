// The process's surroundings: its environment and the clock.
#pragma once

#include <stdint.h>

// NULL if the variable is unset or empty.
const char *tile_environment(const char *name);

// TMPDIR, or else /tmp.
const char *tile_temporary_folder(void);

// Since some moment in the past. The clock never goes back.
double tile_monotonic_seconds(void);
int64_t tile_monotonic_ms(void);
