// Another compiler, whose code is compared with the interpreter in place of ours. The interpreter and our compiler may
// share a misreading of the specification, and then agree with each other.
#pragma once

#include "IR/IR.h"
#include "Target/Target.h"

typedef struct {
  const char *path;  // of a `tileiras`, or of a folder of its cubins; NULL if there is no judge
  const char *saved; // a folder to put its cubins in, instead of running them; or NULL
} Judge;

// The cubin is empty if the judge refuses the module, and `refusal` then says why.
TILE_CHECKED TileStatus fuzz_ask_judge(Arena *arena, const Judge *judge, const Module *module, const Target *target,
                                       Bytes *cubin, const char **refusal);

// Rewrites what NVIDIA's compiler is known to compute otherwise, which docs/semantics.md lists. Each would fail many
// programs, and hide what else is in them.
void fuzz_avoid_known_differences(Op *entry);
