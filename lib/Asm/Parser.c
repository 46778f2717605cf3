#include "Asm/Asm.h"

TileStatus tile_parse_text(Arena *arena, const char *file_name, Bytes text, ParseOptions options, Modules *modules) {
  (void)text, (void)options, (void)modules;
  return tile_fail(tile_arena_context(arena), TILE_ERROR_UNSUPPORTED, NO_LOCATION, "%s is not bytecode", file_name);
}
