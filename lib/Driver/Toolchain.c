#include "Driver/Toolchain.h"

#include "Support/System.h"

#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char ptxas_file[] = "bin/ptxas";
static const char libdevice_file[] = "nvvm/libdevice/libdevice.10.bc";

static bool is_file(const char *path, int permission) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, permission) == 0;
}

// The folder `levels` above the real place of `path`, or NULL.
static const char *ancestor(Arena *arena, const char *path, int levels) {
  char resolved[PATH_MAX];
  if (!realpath(path, resolved))
    return NULL;
  for (char *slash = NULL; levels > 0 && (slash = strrchr(resolved, '/')); levels--)
    *slash = '\0';
  return tile_format(arena, "%s", resolved);
}

void tile_note_tried(ToolSearch *search, const char *place) {
  tile_text_printf(&search->tried, "%s%s", search->tried.size ? ", " : "", place);
}

static void try_file(ToolSearch *search, const char *path) {
  for (size_t i = 0; i < search->found.count; i++)
    if (strcmp(search->found.items[i], path) == 0)
      return;
  if (is_file(path, search->file == ptxas_file ? X_OK : R_OK))
    VECTOR_PUSH(search->arena, &search->found, path);
}

static void try_toolkit(ToolSearch *search, const char *toolkit) {
  if (toolkit)
    try_file(search, tile_format(search->arena, "%s/%s", toolkit, search->file));
}

static void close_folder(void *folder) {
  closedir(folder);
}

static void try_python(ToolSearch *search, const char *prefix) {
  if (!prefix)
    return;
  Arena *scratch = tile_arena_create(tile_arena_context(search->arena));
  DIR *folder = opendir(tile_format(scratch, "%s/lib", prefix));
  if (folder)
    tile_arena_defer(scratch, close_folder, folder);
  for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));) {
    if (strncmp(entry->d_name, "python3", strlen("python3")) != 0)
      continue;
    try_toolkit(search, tile_format(scratch, "%s/lib/%s/site-packages/nvidia/cu13", prefix, entry->d_name));
    try_toolkit(search, tile_format(scratch, "%s/lib/%s/dist-packages/nvidia/cu13", prefix, entry->d_name));
  }
  tile_arena_destroy(scratch);
}

static void try_variable(ToolSearch *search, const char *name, void (*attempt)(ToolSearch *, const char *)) {
  const char *value = tile_environment(name);
  tile_note_tried(search, tile_format(search->arena, "%s (%s)", name, value ? value : "not set"));
  attempt(search, value);
}

static void try_path(ToolSearch *search) {
  tile_note_tried(search, search->file == ptxas_file ? "PATH" : "the toolkit of each ptxas on PATH");
  for (const char *const *folder = tile_split_path(search->arena, tile_environment("PATH")); *folder; folder++) {
    const char *ptxas = tile_format(search->arena, "%s/ptxas", *folder);
    if (search->file == ptxas_file)
      try_file(search, ptxas);
    else
      try_toolkit(search, ancestor(search->arena, ptxas, 2));
  }
}

static void try_pip(ToolSearch *search) {
  Arena *arena = search->arena;
  try_variable(search, "VIRTUAL_ENV", try_python);
  tile_note_tried(search, "the packages of each python on PATH");
  for (const char *const *folder = tile_split_path(arena, tile_environment("PATH")); *folder; folder++)
    if (is_file(tile_format(arena, "%s/python3", *folder), X_OK) ||
        is_file(tile_format(arena, "%s/python", *folder), X_OK))
      try_python(search, ancestor(arena, *folder, 1));
}

// pip may have installed this library beside NVIDIA's packages, or utils/quickstart have put them in the checkout.
static void try_own_environment(ToolSearch *search) {
  Dl_info library;
  const char *prefix = dladdr(ptxas_file, &library) ? ancestor(search->arena, library.dli_fname, 2) : NULL;
  if (!prefix)
    return;
  const char *beside = tile_format(search->arena, "%s/../.venv", prefix);
  tile_note_tried(search, tile_format(search->arena, "the packages in %s and %s", prefix, beside));
  try_python(search, prefix);
  try_python(search, ancestor(search->arena, beside, 0));
}

static void try_toolkits(ToolSearch *search, const char *list) {
  for (const char *const *folder = tile_split_path(search->arena, list); *folder; folder++)
    try_toolkit(search, *folder);
}

static ToolSearch search_for(Arena *arena, const char *file) {
  ToolSearch search = {arena, file, .tried = {arena}};
  if (tile_environment("TILE_TOOLKITS")) {
    try_variable(&search, "TILE_TOOLKITS", try_toolkits);
    return search;
  }
  try_variable(&search, "CUDA_HOME", try_toolkit);
  try_variable(&search, "CUDA_ROOT", try_toolkit);
  try_path(&search);
  tile_note_tried(&search, "/usr/local/cuda");
  try_toolkit(&search, "/usr/local/cuda");
  try_pip(&search);
  try_own_environment(&search);
  return search;
}

static const char *describe_miss(const ToolSearch *search, const char *what, const char *advice) {
  return tile_format(search->arena, "cannot find %s (%s in a CUDA toolkit); tried %s. %s", what, search->file,
                     tile_text_string(&search->tried), advice);
}

TileStatus tile_find_libdevice(Arena *arena, const char *given, const char **path) {
  TileContext *context = tile_arena_context(arena);
  *path = given;
  if (given)
    return is_file(given, R_OK)
               ? TILE_OK
               : tile_fail(context, TILE_ERROR_NOT_FOUND, NO_LOCATION, "libdevice '%s' is not a readable file", given);
  ToolSearch search = search_for(arena, libdevice_file);
  if (!search.found.count)
    return tile_fail(
        context, TILE_ERROR_NOT_FOUND, NO_LOCATION, "%s",
        describe_miss(&search, "libdevice", "Run 'pip install nvidia-nvvm', or set CUDA_HOME to a toolkit of CUDA 13"));
  *path = search.found.items[0];
  return TILE_OK;
}

const char *tile_search_libdevice(Arena *arena) {
  Paths found = search_for(arena, libdevice_file).found;
  return found.count ? found.items[0] : NULL;
}

ToolSearch tile_search_ptxas(Arena *arena, const char *given) {
  if (!given)
    return search_for(arena, ptxas_file);
  ToolSearch search = {arena, ptxas_file, .tried = {arena}};
  VECTOR_PUSH(arena, &search.found, given);
  return search;
}

const char *tile_advise_on_ptxas(Arena *arena, const Target *target) {
  if (!target->ptx_minor)
    return "Run 'pip install nvidia-cuda-nvcc', or set CUDA_HOME to a toolkit of CUDA 13";
  return tile_format(arena,
                     "%s needs ptxas 13.%d or newer. Run 'pip install --upgrade nvidia-cuda-nvcc', or set CUDA_HOME to "
                     "such a toolkit",
                     target->name, target->ptx_minor);
}

const char *tile_describe_missing_ptxas(const ToolSearch *search, const Target *target) {
  return describe_miss(search, "ptxas", tile_advise_on_ptxas(search->arena, target));
}

const char *const *tile_list_ptxas(Arena *arena, const char *given) {
  Paths found = tile_search_ptxas(arena, given).found;
  VECTOR_PUSH(arena, &found, NULL);
  return found.items;
}
