// The process's surroundings: its environment, its cores and the clock.
#pragma once

#include "Support/Arena.h"

// NULL if the variable is unset or empty.
const char *tile_environment(const char *name);

// The folders of a list such as PATH, which may be NULL, and then NULL. Empty ones are left out.
const char *const *tile_split_path(Arena *arena, const char *list);

// TMPDIR, or else /tmp.
const char *tile_temporary_folder(void);

// How many cores this thread may run on; at least 1.
int tile_core_count(void);

// Since some moment in the past. The clock never goes back.
double tile_monotonic_seconds(void);
int64_t tile_monotonic_ms(void);
