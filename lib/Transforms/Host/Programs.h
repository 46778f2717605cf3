// The passes on a module's host functions, for those who make programs of it.
#pragma once

#include "IR/Host.h"

// Keeps the host function `entry`, or every public one if that is NULL, and the helpers and kernels that those reach.
TILE_CHECKED TileStatus tile_prune_program(Arena *scratch, Module *module, const char *entry);

// Cuts each kernel down to what a launch must know: its parameters, and what it always assumes of them.
void tile_extract_plan(Module *module);

// The parameter of its entry that `op` makes an assumption on, if it is an `assume` on one; else NULL.
const Value *tile_assumed_parameter(const Op *op);

// The first op in the entry's own block that some runs of it may not pass.
const Op *tile_first_exit(const Op *entry);
