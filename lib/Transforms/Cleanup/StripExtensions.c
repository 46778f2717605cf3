// Removes what standard Tile IR lacks, so that the module can be written as bytecode.
#include "Transforms/Pass.h"

TileStatus tile_pass_strip_extensions(Pass *pass) {
  pass->module->host_functions = (HostFunctions){0};
  FOR_EACH_OP (entry, &pass->module->body) {
    Pass of_entry = *pass;
    of_entry.entry = entry;
    TILE_TRY(tile_pass_strip_trace(&of_entry));
  }
  return TILE_OK;
}
