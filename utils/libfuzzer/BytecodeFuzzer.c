// Reads bytecode, and compiles what verifies.
#include "Harness.h"
#include "Modules.h"

#include "Bytecode/Bytecode.h"

TileStatus tile_fuzz_one(Arena *arena, Bytes input) {
  Module *module = NULL;
  TILE_TRY(tile_read_bytecode(tile_arena_context(arena), "input.tileirbc", input, &module));
  return tile_fuzz_module(arena, module, tile_fuzz_choice(input));
}
