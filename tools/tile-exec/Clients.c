#include "tile-exec/Clients.h"

#include "Common/Options.h"
#include "Driver/Version.h"
#include "Support/System.h"
#include "tile-exec/Paths.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

TileStatus tile_find_own_tileiras(Tool *tool, const char **path) {
  Arena *arena = tool->arena;
  const char *own = NULL;
  TILE_TRY(tile_find_own_program(tool, &own));
  *path = tile_format(arena, "%s/libexec/tile/tileiras", tile_folder_of(arena, tile_folder_of(arena, own)));
  return access(*path, X_OK) == 0 ? TILE_OK : tile_fail_file(arena, "run", *path, errno);
}

// Triton's keys do not say which build of a compiler made a cubin, so each of ours gets a cache inside the user's.
static TileStatus separate_triton_cache(Tool *tool) {
  TargetChanges changes;
  TILE_TRY(tile_parse_changes(tool, NULL, NULL, &changes));
  const char *home = tile_environment("TRITON_HOME") ? tile_environment("TRITON_HOME") : tile_environment("HOME");
  const char *outer = tile_environment("TRITON_CACHE_DIR");
  if (!outer)
    outer = tile_format(tool->arena, "%s/.triton/cache", home ? home : ".");
  const char *name = tile_format(tool->arena, "tilecodegen-%.16s%s", tile_build_identity(tool->arena),
                                 tile_describe_target_changes(tool->arena, &changes));
  if (strcmp(tile_name_of(outer), name) != 0)
    tile_set_variable(tool, "TRITON_CACHE_DIR", tile_format(tool->arena, "%s/%s", outer, name));
  return TILE_OK;
}

// Any command may go on to run a front end, but only that front end itself should fail for its sake.
static TileStatus excuse(Tool *tool, TileStatus status, const char *program, const char *client) {
  if (status == TILE_OK || tile_name_begins(program, client))
    return status;
  tile_report(tool->context, TILE_SEVERITY_NOTE, NO_LOCATION, "going on without pointing %s at TileCodegen", client);
  return TILE_OK;
}

TileStatus tile_point_clients_at(Tool *tool, const char *tileiras, Strings command) {
  const char *program = command.items[0];
  const char *folder = tile_folder_of(tool->arena, tileiras);
  if (strchr(folder, ':'))
    return tile_error(tool->context, NO_LOCATION, "'%s' cannot go on PATH, since its name has a colon", folder);
  tile_set_variable(tool, "PATH", tile_format(tool->arena, "%s:%s", folder, tile_search_path()));
  tile_set_variable(tool, "CUTILE_TILEIRAS_PATH", tileiras);
  tile_set_variable(tool, "TRITON_TILEIRAS_PATH", folder);
  TILE_TRY(separate_triton_cache(tool));
  tile_point_python_at(tool, tileiras);
  TILE_TRY(tile_check_python_options(tool, tileiras, command));
  TILE_TRY(excuse(tool, tile_point_nvcc_at(tool, tileiras, command), program, "nvcc"));
  if (!tile_name_begins(program, "julia") && !tile_find_program(tool->arena, "julia"))
    return TILE_OK;
  return excuse(tool, tile_point_julia_at(tool, tileiras), program, "julia");
}
