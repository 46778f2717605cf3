#include "tile-exec/Clients.h"

#include "Cache/Key.h"
#include "Cache/Store.h"
#include "Support/Process.h"
#include "Support/System.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *folder_of(Arena *arena, const char *path) {
  return tile_duplicate_string(arena, path, (size_t)(strrchr(path, '/') - path));
}

static const char *name_of(const char *path) {
  return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static const char *search_path(void) {
  return tile_environment("PATH") ? tile_environment("PATH") : "/usr/local/bin:/usr/bin:/bin";
}

// The file that execvp would run, or NULL.
static const char *find_program(Arena *arena, const char *name) {
  if (strchr(name, '/'))
    return access(name, X_OK) == 0 ? name : NULL;
  for (const char *const *folder = tile_split_path(arena, search_path()); *folder; folder++)
    if (access(tile_format(arena, "%s/%s", *folder, name), X_OK) == 0)
      return tile_format(arena, "%s/%s", *folder, name);
  return NULL;
}

TileStatus tile_find_own_tileiras(Tool *tool, const char **path) {
  char own[PATH_MAX];
  if (!realpath("/proc/self/exe", own))
    return tile_fail_file(tool->arena, "find this program through", "/proc/self/exe", errno);
  *path = tile_format(tool->arena, "%s/libexec/tile/tileiras", folder_of(tool->arena, folder_of(tool->arena, own)));
  return access(*path, X_OK) == 0 ? TILE_OK : tile_fail_file(tool->arena, "run", *path, errno);
}

static void set_variable(Tool *tool, const char *name, const char *value) {
  if (setenv(name, value, true) != 0)
    tile_out_of_memory(tool->context);
}

// ---- cuTile.jl reads no variable, only a preference, which any project on Julia's load path may give. ----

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

// The file names a program to run, so it is kept in the user's own folders. Each installation has its own.
static TileStatus point_julia_at(Tool *tool, const char *tileiras) {
  Arena *arena = tool->arena;
  char root[PATH_MAX];
  if (!tile_default_cache_folder(root))
    return tile_error(tool->context, NO_LOCATION, "cuTile.jl's preference needs a file, but HOME is not set");
  (void)mkdir(folder_of(arena, root), 0700); // a failure shows when the file is written
  (void)mkdir(root, 0700);
  KeyBuilder key;
  tile_key_begin(&key, "julia");
  tile_key_add_string(&key, tileiras);
  TileCacheKey name = tile_key_finish(&key);
  KeyText digits = tile_key_text(&name);
  const char *folder = tile_format(arena, "%s/julia-%.16s", root, digits.digits);
  (void)mkdir(folder, 0700);
  TILE_TRY(tile_write_file(arena, tile_format(arena, "%s/Project.toml", folder), julia_project(arena, tileiras)));
  // It goes last, so that it is never the active project. An empty entry stands for Julia's default.
  const char *load_path = tile_environment("JULIA_LOAD_PATH");
  set_variable(tool, "JULIA_LOAD_PATH", tile_format(arena, "%s:%s", load_path ? load_path : "", folder));
  return TILE_OK;
}

TileStatus tile_point_clients_at(Tool *tool, const char *tileiras, const char *program) {
  const char *folder = folder_of(tool->arena, tileiras);
  if (strchr(folder, ':'))
    return tile_error(tool->context, NO_LOCATION, "'%s' cannot go on PATH, since its name has a colon", folder);
  set_variable(tool, "PATH", tile_format(tool->arena, "%s:%s", folder, search_path()));
  set_variable(tool, "CUTILE_TILEIRAS_PATH", tileiras);
  set_variable(tool, "TRITON_TILEIRAS_PATH", folder);
  if (strncmp(name_of(program), "julia", strlen("julia")) == 0)
    return point_julia_at(tool, tileiras);
  // Any command may go on to run Julia, but should not fail for the sake of that.
  if (find_program(tool->arena, "julia") && point_julia_at(tool, tileiras) != TILE_OK)
    tile_report(tool->context, TILE_SEVERITY_NOTE, NO_LOCATION, "going on without pointing cuTile.jl at TileCodegen");
  return TILE_OK;
}

// ---- cuTile Python looks at PATH only if NVIDIA's three packages are not there in one release. ----

// The current folder is dropped first, so that none of the user's files is imported.
static const char rival_probe[] =
    "import sys\n"
    "sys.path[:] = filter(None, sys.path)\n"
    "from importlib.metadata import version\n"
    "found = [version('nvidia-' + name) for name in ('cuda-tileiras', 'cuda-nvcc', 'nvvm')]\n"
    "sys.exit(len({tuple(each.split('.')[:2]) for each in found}) != 1)\n";

static const char *python_for(Arena *arena, const char *program) {
  const char *path = program ? find_program(arena, program) : NULL;
  if (path && strncmp(name_of(path), "python", strlen("python")) == 0)
    return path;
  // A script that pip installed, such as pytest, lies beside its environment's Python.
  bool is_in_environment = path && access(tile_format(arena, "%s/../pyvenv.cfg", folder_of(arena, path)), F_OK) == 0;
  return find_program(arena, is_in_environment ? tile_format(arena, "%s/python3", folder_of(arena, path)) : "python3");
}

const char *tile_find_rival_package(Tool *tool, const char *program) {
  const char *python = python_for(tool->arena, program);
  ProcessResult result;
  if (!python ||
      tile_run_process(tool->arena, (const char *[]){python, "-c", rival_probe, NULL}, NULL, &result) != TILE_OK ||
      result.failure)
    return NULL;
  return tile_format(tool->arena,
                     "cuTile Python will NOT use TileCodegen: it prefers NVIDIA's package nvidia-cuda-tileiras, which "
                     "is installed. Remove that with: %s -m pip uninstall nvidia-cuda-tileiras",
                     python);
}
