// Keeps only what some effect needs. Starting from the effects also removes cycles of carried values.
#include "Transforms/Pass.h"
#include "Transforms/Rewrite.h"

TileStatus tile_pass_dce(Pass *pass) {
  tile_remove_dead_code(pass->arena, pass->entry);
  return TILE_OK;
}
