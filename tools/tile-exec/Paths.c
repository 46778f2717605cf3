#include "tile-exec/Paths.h"

#include "Cache/Key.h"
#include "Cache/Store.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *tile_folder_of(Arena *arena, const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? tile_duplicate_string(arena, path, (size_t)(slash - path)) : ".";
}

const char *tile_name_of(const char *path) {
  return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

bool tile_name_begins(const char *path, const char *prefix) {
  return strncmp(tile_name_of(path), prefix, strlen(prefix)) == 0;
}

const char *tile_real_path(Arena *arena, const char *path) {
  char resolved[PATH_MAX];
  return realpath(path, resolved) ? tile_format(arena, "%s", resolved) : NULL;
}

TileStatus tile_find_own_program(Tool *tool, const char **path) {
  *path = tile_real_path(tool->arena, "/proc/self/exe");
  return *path ? TILE_OK : tile_fail_file(tool->arena, "find this program through", "/proc/self/exe", errno);
}

const char *tile_search_path(void) {
  return tile_environment("PATH") ? tile_environment("PATH") : "/usr/local/bin:/usr/bin:/bin";
}

const char *tile_find_program(Arena *arena, const char *name) {
  if (strchr(name, '/'))
    return access(name, X_OK) == 0 ? name : NULL;
  for (const char *const *folder = tile_split_path(arena, tile_search_path()); *folder; folder++)
    if (access(tile_format(arena, "%s/%s", *folder, name), X_OK) == 0)
      return tile_format(arena, "%s/%s", *folder, name);
  return NULL;
}

void tile_set_variable(Tool *tool, const char *name, const char *value) {
  if (setenv(name, value, true) != 0)
    tile_out_of_memory(tool->context);
}

TileStatus tile_make_client_folder(Tool *tool, const char *kind, const char *identity, const char **folder) {
  char root[PATH_MAX];
  if (!tile_default_cache_folder(root))
    return tile_error(tool->context, NO_LOCATION, "%s needs a folder in the cache, but HOME is not set", kind);
  if (strchr(root, ':'))
    return tile_error(tool->context, NO_LOCATION, "'%s' cannot go on a path, since its name has a colon", root);
  (void)mkdir(tile_folder_of(tool->arena, root), 0700); // a failure shows below
  (void)mkdir(root, 0700);
  KeyBuilder key;
  tile_key_begin(&key, kind);
  tile_key_add_string(&key, identity);
  TileCacheKey name = tile_key_finish(&key);
  KeyText digits = tile_key_text(&name);
  *folder = tile_format(tool->arena, "%s/%s-%.16s", root, kind, digits.digits);
  return mkdir(*folder, 0700) == 0 || errno == EEXIST ? TILE_OK : tile_fail_file(tool->arena, "make", *folder, errno);
}

TileStatus tile_make_dump_folder(Tool *tool, const char *folder) {
  if (mkdir(folder, 0777) != 0 && errno != EEXIST)
    return tile_fail_file(tool->arena, "make", folder, errno);
  return tile_check_writable(tool->arena, tile_format(tool->arena, "%s/kernel", folder));
}
