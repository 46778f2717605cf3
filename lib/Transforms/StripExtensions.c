// Removes what standard Tile IR lacks, so that the module can be written as bytecode.
#include "Transforms/Pass.h"

TileStatus tile_pass_strip_extensions(Pass *pass) {
  pass->module->host_functions = (HostFunctions){0};
  return TILE_OK;
}
