// Makes a failing case smaller, by editing the choices that made it.
#pragma once

#include "fuzz/Workers.h"

// Whether two failures look like one fault: their stage and the start of their message are alike, numbers aside.
bool fuzz_fail_alike(const Verdict *a, const Verdict *b);

// Gives the smallest case found within `seconds` that fails as the seed's does, and updates `verdict` to match.
// `settings` says how to check a case. Each attempt has a process of its own, unless the caller is a worker and gives
// its verdict as `resident`. That spares a CUDA context for each, but the first fault then ends the search.
TILE_CHECKED TileStatus fuzz_shrink(Arena *arena, const Batch *settings, uint64_t seed, unsigned seconds,
                                    Verdict *resident, Verdict *verdict, Text *text);
