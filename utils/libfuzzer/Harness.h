// What the fuzzers share. Each defines `tile_fuzz_one`, and is linked with libFuzzer or else with Replay.c.
#pragma once

#include "Support/Text.h"

// Fails, after an error diagnostic, if the input is refused. What it makes in the arena's context is freed for it.
TileStatus tile_fuzz_one(Arena *arena, Bytes input);

// Ends the process, as a finding, unless the condition holds.
void tile_fuzz_require(bool condition, const char *what);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
