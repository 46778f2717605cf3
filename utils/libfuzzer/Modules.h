// What becomes of a module that a fuzzer has read.
#pragma once

#include "IR/IR.h"
#include "Target/Target.h"

// A number that follows from the input, to vary what is done with it.
uint32_t tile_fuzz_choice(Bytes input);
const Target *tile_fuzz_target(uint32_t choice);

// Prints the module, reads that back, and compiles it to PTX, and any host functions to C. Sometimes it is traced.
TILE_CHECKED TileStatus tile_fuzz_module(Arena *arena, Module *module, uint32_t choice);
