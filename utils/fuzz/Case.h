// A case is one file: a module with one entry, after comments that say how to run it.
//
//   // launch: seed=7 target=sm_90 level=3 grid=2,1,1 fallbacks=0 shared=0 mattr=-tma
//   // buffer: count=64 skip=0 bound=4 ulps=0 signed-zeros=1
//   // number: 17
//
// There is a `buffer` or a `number` for each parameter. The seed fills the buffers and times the simulator.
#pragma once

#include "IR/IR.h"
#include "Target/Features.h"

typedef struct {
  bool is_buffer;
  int64_t bits;        // of a number
  int64_t count, skip; // the pointer is `skip` elements into the buffer, and `count` from its end
  int64_t bound;       // it is filled with whole numbers of at most this magnitude, or with anything if this is 0
  int64_t ulps;        // how far floats may differ
  bool signed_zeros;   // whether 0 and -0 differ
} CaseArgument;

typedef struct {
  uint64_t seed;
  const Target *target;
  const char *features; // as -mattr has them, or NULL
  int level, fallbacks; // as in CompileOptions
  int shared_kib;       // as --max-shared has it, or 0
  uint32_t grid[3];
  VECTOR(CaseArgument) arguments;
} Case;

// What generated cases are compiled for. Where a member is NULL, the seed chooses.
typedef struct {
  const Target *target;
  const char *features;
} Machine;

void fuzz_print_case(const Case *test, const Module *module, Text *out);
// The module goes with the arena, and its last op is the entry.
TILE_CHECKED TileStatus fuzz_read_case(Arena *arena, const SourceFile *file, Case *test, Module **module);
// Makes the printer number the values afresh.
void fuzz_forget_names(Module *module);

// The bits of an element, drawn as a buffer's are: awkward values are likely.
uint64_t fuzz_random_element(uint64_t *state, const Type *element, int64_t bound);
