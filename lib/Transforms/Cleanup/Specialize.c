// Substitutes compile-time parameters: those in the options, as in specialize{TM=64,T=f16}, and the defaults of the
// rest. A module with parameters has one entry, a placeholder, so this runs once on it and replaces the whole body.
#include "Asm/Template.h"
#include "Transforms/Pass.h"

TileStatus tile_pass_specialize(Pass *pass) {
  TileArguments arguments = {0};
  TileArgument values;
  TILE_TRY(tile_parse_definitions(pass->arena, "specialize", pass->options, &arguments));
  return tile_specialize(pass->arena, pass->module, arguments.items, arguments.count, &values);
}
