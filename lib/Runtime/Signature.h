// What it takes to launch a kernel: its name and its parameters, from Tile IR or from PTX.
#pragma once

#include "IR/IR.h"
#include "Target/Target.h"

typedef struct {
  const char *name; // or NULL
  const Type *type; // a number or a pointer; NULL for anything else, which no launch can pass
  bool is_untyped;  // PTX gave only its size, so the integer may stand for a float or a pointer
} Parameter;

typedef struct {
  const char *name;
  const Module *module; // NULL for PTX
  VECTOR(Parameter) parameters;
} Signature;

typedef VECTOR(Signature) Signatures;

// These append one signature for each entry.
void tile_module_signatures(Arena *arena, const Module *module, Signatures *signatures);
TILE_CHECKED TileStatus tile_ptx_signatures(Arena *arena, const char *file_name, Bytes ptx, Signatures *signatures);

// As it was written, or else "arg0" and so on. It lives in `arena`.
const char *tile_parameter_name(Arena *arena, const Value *parameter);

bool tile_is_ptx(Bytes contents);

// The target that the PTX names, or NULL if it is none of ours.
const Target *tile_ptx_target(Bytes ptx);
