#include "Driver/Input.h"

#include "Asm/Template.h"
#include "Bytecode/Bytecode.h"
#include "Support/Limits.h"

#include <string.h>

static TileStatus read_either_form(Arena *arena, const char *file_name, Bytes contents, ParseOptions options,
                                   Modules *modules) {
  if (!tile_is_bytecode(contents))
    return tile_parse_text(arena, file_name, contents, options, modules);
  Module *module = NULL;
  TILE_TRY(tile_read_bytecode(tile_arena_context(arena), file_name, contents, &module));
  VECTOR_PUSH(arena, modules, module);
  return TILE_OK;
}

TileStatus tile_read_modules(Arena *arena, const char *file_name, Bytes contents, ParseOptions options,
                             Modules *modules) {
  TileContext *context = tile_arena_context(arena);
  if (contents.size > LARGEST_SOURCE)
    return tile_error(context, (Location){&(SourceFile){file_name}}, "the source is longer than the limit of %d MiB",
                      LARGEST_SOURCE / MEBIBYTE);
  size_t outer = tile_begin_budget(context);
  TileStatus status = read_either_form(arena, file_name, contents, options, modules);
  tile_end_budget(context, outer);
  return status;
}

TileStatus tile_read_one_module(Arena *arena, const char *file_name, Bytes contents, Module **module) {
  Modules modules = {0};
  TILE_TRY(tile_read_modules(arena, file_name, contents, (ParseOptions){0}, &modules));
  if (modules.count == 1) {
    *module = modules.items[0];
    return TILE_OK;
  }
  for (size_t i = 0; i < modules.count; i++)
    tile_module_destroy(modules.items[i]);
  return tile_error(tile_arena_context(arena), (Location){&(SourceFile){file_name}},
                    "expected one module, but found %zu", modules.count);
}

TileStatus tile_run_pipeline(Module *module, const char *pipeline, const PassSettings *settings) {
  if (strncmp(pipeline, "specialize", strlen("specialize")) != 0)
    TILE_TRY(tile_require_specialized(module));
  size_t outer = tile_begin_budget(module->context);
  TileStatus status = tile_run_passes(module, pipeline, settings);
  tile_end_budget(module->context, outer);
  return status;
}
