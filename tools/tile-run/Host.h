// Runs a host function on the arrays and numbers of a command line.
#pragma once

#include "Host/Program.h"
#include "tile-run/Arguments.h"

typedef struct {
  Tool *tool;
  const Signature *signature;
  const HostFunction *function;
  Argument *arguments; // an output's array is empty until the program has given its shape
  TileDevice *device;
  TileProgram *program;
  TileArgument *call;
  DLTensor *tensors;
} HostRun;

// Appends one signature for each public host function, with a pointer for each tensor.
void tile_host_signatures(Arena *arena, Module *module, Signatures *signatures);

TILE_CHECKED TileStatus tile_parse_host_arguments(Tool *tool, const Signature *signature, Strings words, HostRun *run);

// Loads the program on a device like `chosen`, and sends it the arrays.
TILE_CHECKED TileStatus tile_load_host(HostRun *run, const Device *chosen, const Compiler *compiler);

// Runs it, waits, and gives the time that both took. Later runs use the outputs that the first has allocated.
TILE_CHECKED TileStatus tile_run_host(HostRun *run, double *seconds);
