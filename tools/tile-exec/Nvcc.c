// nvcc runs the tileiras that stands beside it, and has no option for another. But it takes the folder that it was run
// from for its own, without following links. So a toolkit that has a tileiras gets a mirror in the user's cache: a
// folder of links to all that it holds, but with our programs in bin/. The mirror then takes the toolkit's place in the
// environment. It is whole, since build systems look for headers and libraries around the nvcc that they find.
#include "Support/System.h"
#include "tile-exec/Clients.h"
#include "tile-exec/Paths.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
  Tool *tool;
  Arena *arena;
  const char *tileiras;
} Mirroring;

static const char *join(Arena *arena, const char *folder, const char *name) {
  return tile_format(arena, "%s/%s", folder, name);
}

// Without a tileiras of its own, nvcc finds ours on PATH.
static bool has_rival(const Mirroring *job, const char *bin) {
  const char *beside = tile_real_path(job->arena, join(job->arena, bin, "tileiras"));
  return beside && strcmp(beside, job->tileiras) != 0 && access(join(job->arena, bin, "nvcc"), X_OK) == 0;
}

// What is there already stays, so that many processes can make one mirror at once.
static TileStatus add_link(Arena *arena, const char *from, const char *to, const char *name) {
  const char *link = join(arena, to, name);
  return symlink(join(arena, from, name), link) == 0 || errno == EEXIST ? TILE_OK
                                                                        : tile_fail_file(arena, "make", link, errno);
}

static void close_folder(void *folder) {
  closedir(folder);
}

static TileStatus link_all(Arena *arena, const char *from, const char *to) {
  DIR *folder = opendir(from);
  if (!folder)
    return tile_fail_file(arena, "list", from, errno);
  tile_arena_defer(arena, close_folder, folder);
  for (const struct dirent *entry = NULL; (entry = readdir(folder));)
    if (entry->d_name[0] != '.' && strcmp(entry->d_name, "nvcc.profile") != 0)
      TILE_TRY(add_link(arena, from, to, entry->d_name));
  return TILE_OK;
}

// The profile finds the toolkit as `$(_HERE_)/..`. Ours names the real one, so that what is built does not need the
// cache.
static TileStatus write_profile(Arena *arena, const char *bin, const char *mirror) {
  static const char here[] = "$(_HERE_)";
  const char *path = join(arena, bin, "nvcc.profile");
  if (access(path, F_OK) != 0)
    return TILE_OK;
  Bytes rest;
  TILE_TRY(tile_read_file(arena, path, &rest));
  Text text = {arena};
  for (const char *at = NULL; (at = strstr(rest.data, "$(_HERE_)/..")); rest.data = at + strlen(here))
    tile_text_printf(&text, "%.*s%s", (int)(at - rest.data), rest.data, bin);
  tile_text_put(&text, rest.data);
  return tile_write_file(arena, join(arena, mirror, "nvcc.profile"), (Bytes){text.data, text.size});
}

// Gives the mirror of a toolkit's bin/. Each run adds what the toolkit has gained.
static TileStatus mirror_bin(const Mirroring *job, const char *given, const char **mirror) {
  Arena *arena = job->arena;
  const char *bin = tile_real_path(arena, given);
  const char *ours = tile_folder_of(arena, job->tileiras);
  const char *root = NULL;
  TILE_TRY(tile_make_client_folder(job->tool, "nvcc", tile_format(arena, "%s:%s", ours, bin), &root));
  *mirror = join(arena, root, "bin");
  (void)mkdir(*mirror, 0700); // a failure shows below
  TILE_TRY(add_link(arena, ours, *mirror, "tileiras"));
  TILE_TRY(add_link(arena, ours, *mirror, "tileirdisasm"));
  TILE_TRY(write_profile(arena, bin, *mirror));
  TILE_TRY(link_all(arena, bin, *mirror));
  return link_all(arena, join(arena, bin, ".."), root);
}

// ---- What names a toolkit ----

// Every folder counts, since the first nvcc may be a wrapper that runs the next.
static TileStatus redirect_path(const Mirroring *job) {
  Text path = {job->arena};
  char *rest = (char *)tile_format(job->arena, "%s", tile_search_path());
  while (rest) {
    const char *folder = strsep(&rest, ":");
    if (*folder && has_rival(job, folder))
      TILE_TRY(mirror_bin(job, folder, &folder));
    tile_text_printf(&path, "%s%s", folder, rest ? ":" : "");
  }
  tile_set_variable(job->tool, "PATH", tile_text_string(&path));
  return TILE_OK;
}

static TileStatus redirect_root(const Mirroring *job, const char *variable) {
  const char *root = tile_environment(variable);
  const char *bin = root ? join(job->arena, root, "bin") : NULL;
  if (!bin || !has_rival(job, bin))
    return TILE_OK;
  TILE_TRY(mirror_bin(job, bin, &bin));
  tile_set_variable(job->tool, variable, tile_folder_of(job->arena, bin));
  return TILE_OK;
}

static bool is_rival_nvcc(const Mirroring *job, const char *path) {
  return strchr(path, '/') && strcmp(tile_name_of(path), "nvcc") == 0 &&
         has_rival(job, tile_folder_of(job->arena, path));
}

static TileStatus redirect_program(const Mirroring *job, const char **path) {
  if (!*path || !is_rival_nvcc(job, *path))
    return TILE_OK;
  const char *mirror = NULL;
  TILE_TRY(mirror_bin(job, tile_folder_of(job->arena, *path), &mirror));
  *path = join(job->arena, mirror, "nvcc");
  return TILE_OK;
}

// An argument such as NVCC=/opt/cuda/bin/nvcc means what only its command knows, so it is not changed.
static void warn_of_arguments(const Mirroring *job, Strings command) {
  for (size_t i = 1; i < command.count; i++) {
    const char *equals = strchr(command.items[i], '=');
    const char *path = equals ? equals + 1 : command.items[i];
    if (is_rival_nvcc(job, path))
      tile_report(job->tool->context, TILE_SEVERITY_WARNING, NO_LOCATION,
                  "'%s' would use NVIDIA's tileiras; put its folder on PATH, and name it as plain 'nvcc'", path);
  }
}

TileStatus tile_point_nvcc_at(Tool *tool, const char *tileiras, Strings command) {
  Mirroring job = {tool, tool->arena, tileiras};
  warn_of_arguments(&job, command);
  TILE_TRY(redirect_program(&job, &command.items[0]));
  TILE_TRY(redirect_path(&job));
  TILE_TRY(redirect_root(&job, "CUDA_HOME"));
  TILE_TRY(redirect_root(&job, "CUDA_PATH"));
  const char *for_cmake = tile_environment("CUDACXX");
  TILE_TRY(redirect_program(&job, &for_cmake));
  if (for_cmake)
    tile_set_variable(tool, "CUDACXX", for_cmake);
  return TILE_OK;
}
