#include "Driver/Input.h"

#include "Bytecode/Bytecode.h"

TileStatus tile_read_modules(Arena *arena, const char *file_name, Bytes contents, ParseOptions options,
                             Modules *modules) {
  if (!tile_is_bytecode(contents))
    return tile_parse_text(arena, file_name, contents, options, modules);
  Module *module = NULL;
  TILE_TRY(tile_read_bytecode(tile_arena_context(arena), file_name, contents, &module));
  VECTOR_PUSH(arena, modules, module);
  return TILE_OK;
}
