// Parses text, and compiles what verifies.
#include "Harness.h"
#include "Modules.h"

#include "Asm/Asm.h"

TileStatus tile_fuzz_one(Arena *arena, Bytes input) {
  Modules modules = {0};
  TILE_TRY(tile_parse_text(arena, "input.mlir", input, (ParseOptions){0}, &modules));
  for (size_t i = 0; i < modules.count; i++)
    TILE_TRY(tile_fuzz_module(arena, modules.items[i], tile_fuzz_choice(input)));
  return TILE_OK;
}
