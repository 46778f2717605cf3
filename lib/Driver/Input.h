// Reads Tile IR in either of its forms.
#pragma once

#include "Asm/Asm.h"
#include "Transforms/PassManager.h"

// Tells text from bytecode by content, and verifies what it reads. The list grows in `arena`; the modules borrow
// nothing, and the caller destroys them. On failure the list is as it was.
TILE_CHECKED TileStatus tile_read_modules(Arena *arena, const char *file_name, Bytes contents, ParseOptions options,
                                          Modules *modules);

// The same, for a file that must hold one module of standard Tile IR.
TILE_CHECKED TileStatus tile_read_one_module(Arena *arena, const char *file_name, Bytes contents, Module **module);

// Runs a user's pipeline, which must begin with `specialize` if the module has parameters.
TILE_CHECKED TileStatus tile_run_pipeline(Module *module, const char *pipeline, const PassSettings *settings);
