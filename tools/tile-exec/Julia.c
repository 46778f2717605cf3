// cuTile.jl reads no variable, only a preference, which any project on Julia's load path may give.
#include "Support/System.h"
#include "tile-exec/Clients.h"
#include "tile-exec/Paths.h"

static Bytes julia_project(Arena *arena, const char *tileiras) {
  Text text = {arena};
  tile_text_put(&text, "[extras]\ncuTile = \"0dea8319-8c4a-4662-a73d-20234d115b9a\"\n\n");
  tile_text_put(&text, "[preferences.cuTile]\ntileiras = \"");
  for (const unsigned char *at = (const unsigned char *)tileiras; *at; at++) {
    if (*at < ' ' || *at == '"' || *at == '\\' || *at == 0x7f)
      tile_text_printf(&text, "\\u%04X", *at);
    else
      tile_text_append(&text, at, 1);
  }
  tile_text_put(&text, "\"\n");
  return (Bytes){text.data, text.size};
}

TileStatus tile_point_julia_at(Tool *tool, const char *tileiras) {
  Arena *arena = tool->arena;
  const char *folder = NULL;
  TILE_TRY(tile_make_client_folder(tool, "julia", tileiras, &folder));
  TILE_TRY(tile_write_file(arena, tile_format(arena, "%s/Project.toml", folder), julia_project(arena, tileiras)));
  // It goes last, so that it is never the active project. An empty entry stands for Julia's default.
  const char *load_path = tile_environment("JULIA_LOAD_PATH");
  tile_set_variable(tool, "JULIA_LOAD_PATH", tile_format(arena, "%s:%s", load_path ? load_path : "", folder));
  return TILE_OK;
}
