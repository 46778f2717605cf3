// Drops the helpers and kernels that no public host function reaches, so that they are neither compiled nor blamed.
#include "Transforms/Host/Programs.h"
#include "Transforms/Pass.h"

#include <string.h>

static bool is_reached(const Map *reached, const char *name) {
  return tile_map_get_bytes(reached, name, strlen(name));
}

static void reach(Arena *scratch, const Module *module, const char *name, Map *reached) {
  if (is_reached(reached, name))
    return;
  tile_map_put_bytes(scratch, reached, name, strlen(name), name);
  const HostFunction *function = tile_find_host_function(module, name);
  for (size_t i = 0; function && i < function->transfers.count; i++)
    reach(scratch, module, function->transfers.items[i]->text, reached);
}

TileStatus tile_prune_program(Arena *scratch, Module *module, const char *entry) {
  HostFunctions all = module->host_functions;
  Map reached = {0};
  Text names = {scratch};
  for (size_t i = 0; i < all.count; i++) {
    if (all.items[i]->is_private)
      continue;
    tile_text_printf(&names, "%s%s", names.size ? ", " : "", all.items[i]->name);
    if (!entry || strcmp(entry, all.items[i]->name) == 0)
      reach(scratch, module, all.items[i]->name, &reached);
  }
  if (!names.size)
    return tile_error(module->context, module->location, "the module has no public host function");
  if (!reached.count)
    return tile_error(module->context, module->location, "the module has no public host function named '%s'; it has %s",
                      entry, names.data);
  module->host_functions = (HostFunctions){0};
  for (size_t i = 0; i < all.count; i++) {
    if (!is_reached(&reached, all.items[i]->name))
      continue;
    HostFunction *kept = tile_duplicate(module->arena, all.items[i], sizeof *kept);
    kept->is_private |= entry && strcmp(entry, kept->name) != 0;
    VECTOR_PUSH(module->arena, &module->host_functions, kept);
  }
  FOR_EACH_OP (op, &module->body)
    if (op->kind == OP_ENTRY && !is_reached(&reached, tile_op_string(op, ATTR_NAME)))
      tile_op_erase(op);
  return TILE_OK;
}

TileStatus tile_pass_prune_program(Pass *pass) {
  return tile_prune_program(pass->arena, pass->module, NULL);
}
