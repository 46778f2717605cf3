// The reference interpreter: what a program of standard Tile IR means.
//
// Ops run in program order. Tile blocks run as if one after another, x fastest, except that a block which waits lets
// the others go on. Accesses outside every buffer and false promises (`assume`, `inbounds`) are errors. An undefined
// number, such as a quotient by zero, is a warning, because padded elements often make harmless ones.
#pragma once

#include "IR/IR.h"
#include "Support/Memory.h"
#include "Support/Progress.h"

// A module whose globals are in memory.
typedef struct InterpProgram InterpProgram;

typedef struct {
  const Op *op;
  const uint32_t *block; // x, y and z
  uint64_t ops_run;      // since the launch began
  uint32_t payload;
} InterpEvent;

// Its callbacks run on the thread that launches.
typedef struct {
  const Op *entry;
  const uint32_t *grid;   // x, y and z
  const Bytes *arguments; // one for each parameter, little-endian, at its natural size
  size_t argument_count;
  void (*print)(Bytes text, void *data); // may be NULL
  void *print_data;
  void (*record)(const InterpEvent *event, void *data); // takes trace events; may be NULL
  void *record_data;
  bool checks; // also fail on a race between blocks, and on the use of an undefined element
  Progress progress;
} InterpLaunch;

// The program lives in the memory's arena, and borrows the module, which must be verified.
TILE_CHECKED TileStatus tile_interp_load(const Module *module, Memory *memory, InterpProgram **program);

TILE_CHECKED TileStatus tile_interp_run(const InterpProgram *program, const InterpLaunch *launch);
