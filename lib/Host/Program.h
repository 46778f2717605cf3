// The public program: a plan, and its kernels on a device.
#pragma once

#include "Host/Plan.h"
#include "Runtime/Kernel.h"
#include "tile/Program.h"

struct TileProgram {
  TileContext *owner; // of the arena and the module, once the program is made
  Arena *arena;
  TileDevice *device;
  Plan plan;
  const PlannedFunction *entry;
  TileArtifact code;    // without an entry on the interpreter
  TileKernel **kernels; // for each of the plan's
  CudaHandle pool;      // for temporaries on a GPU
};

// ---- Compile.c ----

// Prunes the module to the host function `entry`, or to all public ones if that is NULL, and plans it.
TILE_CHECKED TileStatus tile_plan_program(Arena *arena, Module *module, const char *entry, Plan *plan);

// `request` lacks the module and the host side. The code lives as long as `arena`.
TILE_CHECKED TileStatus tile_obtain_program(Arena *arena, const Plan *plan, CodeRequest request, TileArtifact *code);

// ---- Program.c ----

// As tile_program_create, for the tools, which have a compiler. It gets the device's target and assembler.
TILE_CHECKED TileStatus tile_make_program(Module *module, TileDevice *device, const char *entry,
                                          const Compiler *compiler, TileProgram **program);
