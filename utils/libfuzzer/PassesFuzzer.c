// Reads text as tile-opt does, scheduling ops included, and runs passes on it in any order.
#include "Harness.h"
#include "Modules.h"

#include "Driver/Input.h"

enum { SEQUENCE_LENGTH = 3 };

static size_t count_passes(void) {
  size_t count = 1;
  while (tile_pass_info(count))
    count++;
  return count;
}

// Every pass gets a copy of the module, and goes on to some that the input picks. Any may refuse what it is given.
static void try_passes(const Module *module, uint32_t choice) {
  PassSettings settings = {tile_fuzz_target(choice), .opt_level = 3, .verify_each = true};
  size_t count = count_passes();
  for (size_t first = 0; first < count; first++) {
    Module *copy = tile_module_clone(module);
    size_t next = first;
    for (int i = 0; i < SEQUENCE_LENGTH && tile_run_pipeline(copy, tile_pass_info(next)->name, &settings) == TILE_OK;
         i++)
      next = (next + 1 + (choice >> 8 * (i + 1) & 0xff)) % count;
    tile_module_destroy(copy);
  }
}

TileStatus tile_fuzz_one(Arena *arena, Bytes input) {
  Modules modules = {0};
  ParseOptions options = {.allow_test_ops = true, .allow_schedule = true};
  TILE_TRY(tile_parse_text(arena, "input.mlir", input, options, &modules));
  if (!modules.items[0]->parameterized)
    try_passes(modules.items[0], tile_fuzz_choice(input));
  return TILE_OK;
}
