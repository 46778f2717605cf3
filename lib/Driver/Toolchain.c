#include "Driver/Toolchain.h"

#include "Support/File.h"
#include "Support/Process.h"
#include "Support/System.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef VECTOR(const char *) Paths;

typedef struct {
  Arena *arena;
  const char *file; // within a toolkit
  Paths found;
  Text tried;
} Search;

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

static void note_tried(Search *search, const char *place) {
  tile_text_printf(&search->tried, "%s%s", search->tried.size ? ", " : "", place);
}

static void try_file(Search *search, const char *path) {
  for (size_t i = 0; i < search->found.count; i++)
    if (strcmp(search->found.items[i], path) == 0)
      return;
  if (is_file(path, search->file == ptxas_file ? X_OK : R_OK))
    VECTOR_PUSH(search->arena, &search->found, path);
}

static void try_toolkit(Search *search, const char *toolkit) {
  if (toolkit)
    try_file(search, tile_format(search->arena, "%s/%s", toolkit, search->file));
}

static void close_folder(void *folder) {
  closedir(folder);
}

static void try_python(Search *search, const char *prefix) {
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

static void try_variable(Search *search, const char *name, void (*attempt)(Search *, const char *)) {
  const char *value = tile_environment(name);
  note_tried(search, tile_format(search->arena, "%s (%s)", name, value ? value : "not set"));
  attempt(search, value);
}

static void try_path(Search *search) {
  note_tried(search, search->file == ptxas_file ? "PATH" : "the toolkit of each ptxas on PATH");
  for (const char *const *folder = tile_split_path(search->arena, tile_environment("PATH")); *folder; folder++) {
    const char *ptxas = tile_format(search->arena, "%s/ptxas", *folder);
    if (search->file == ptxas_file)
      try_file(search, ptxas);
    else
      try_toolkit(search, ancestor(search->arena, ptxas, 2));
  }
}

static void try_pip(Search *search) {
  Arena *arena = search->arena;
  try_variable(search, "VIRTUAL_ENV", try_python);
  note_tried(search, "the packages of each python on PATH");
  for (const char *const *folder = tile_split_path(arena, tile_environment("PATH")); *folder; folder++)
    if (is_file(tile_format(arena, "%s/python3", *folder), X_OK) ||
        is_file(tile_format(arena, "%s/python", *folder), X_OK))
      try_python(search, ancestor(arena, *folder, 1));
}

// pip may have installed this library beside NVIDIA's packages, or utils/quickstart have put them in the checkout.
static void try_own_environment(Search *search) {
  Dl_info library;
  const char *prefix = dladdr(ptxas_file, &library) ? ancestor(search->arena, library.dli_fname, 2) : NULL;
  if (!prefix)
    return;
  const char *beside = tile_format(search->arena, "%s/../.venv", prefix);
  note_tried(search, tile_format(search->arena, "the packages in %s and %s", prefix, beside));
  try_python(search, prefix);
  try_python(search, ancestor(search->arena, beside, 0));
}

static void try_toolkits(Search *search, const char *list) {
  for (const char *const *folder = tile_split_path(search->arena, list); *folder; folder++)
    try_toolkit(search, *folder);
}

static Search search_for(Arena *arena, const char *file) {
  Search search = {arena, file, .tried = {arena}};
  if (tile_environment("TILE_TOOLKITS")) {
    try_variable(&search, "TILE_TOOLKITS", try_toolkits);
    return search;
  }
  try_variable(&search, "CUDA_HOME", try_toolkit);
  try_variable(&search, "CUDA_ROOT", try_toolkit);
  try_path(&search);
  note_tried(&search, "/usr/local/cuda");
  try_toolkit(&search, "/usr/local/cuda");
  try_pip(&search);
  try_own_environment(&search);
  return search;
}

static const char *describe_miss(const Search *search, const char *what, const char *package) {
  return tile_format(search->arena,
                     "cannot find %s (%s in a CUDA toolkit); tried %s. Run 'pip install %s', or set CUDA_HOME to a "
                     "toolkit of CUDA 13",
                     what, search->file, tile_text_string(&search->tried), package);
}

TileStatus tile_find_libdevice(Arena *arena, const char *given, const char **path) {
  TileContext *context = tile_arena_context(arena);
  *path = given;
  if (given)
    return is_file(given, R_OK)
               ? TILE_OK
               : tile_fail(context, TILE_ERROR_NOT_FOUND, NO_LOCATION, "libdevice '%s' is not a readable file", given);
  Search search = search_for(arena, libdevice_file);
  if (!search.found.count)
    return tile_fail(context, TILE_ERROR_NOT_FOUND, NO_LOCATION, "%s",
                     describe_miss(&search, "libdevice", "nvidia-nvvm"));
  *path = search.found.items[0];
  return TILE_OK;
}

const char *tile_search_libdevice(Arena *arena) {
  Paths found = search_for(arena, libdevice_file).found;
  return found.count ? found.items[0] : NULL;
}

const char *const *tile_list_ptxas(Arena *arena, const char *given) {
  Paths found = {0};
  if (given)
    VECTOR_PUSH(arena, &found, given);
  else
    found = search_for(arena, ptxas_file).found;
  VECTOR_PUSH(arena, &found, NULL);
  return found.items;
}

typedef struct {
  const char *ptx, *cubin;
} Workspace;

static TileStatus make_workspace(Arena *arena, Workspace *workspace) {
  const char *folder = NULL;
  TILE_TRY(tile_make_temporary_folder(arena, &folder));
  *workspace = (Workspace){tile_format(arena, "%s/kernel.ptx", folder), tile_format(arena, "%s/kernel.cubin", folder)};
  return TILE_OK;
}

// ptxas always optimises: at lower levels it serialises the tensor cores' work.
static TileStatus assemble(Arena *arena, const Workspace *workspace, const AssembleOptions *options, Search *search,
                           Assembled *assembled) {
  for (size_t i = 0; i < search->found.count; i++) {
    const char *ptxas = search->found.items[i];
    const char *command[] = {ptxas,
                             "-v",
                             tile_format(arena, "-arch=%s", options->target->ptx_name),
                             workspace->ptx,
                             "-o",
                             workspace->cubin,
                             options->line_info ? "-lineinfo" : NULL,
                             NULL};
    ProcessResult result;
    TILE_TRY(tile_run_process(arena, command, &result));
    assembled->log = result.output.data;
    if (!result.failure)
      return tile_read_large_file(arena, workspace->cubin, &assembled->cubin);
    bool is_old = strstr(assembled->log, "Unsupported .version") || strstr(assembled->log, "for option 'gpu-name'");
    int size = (int)result.output.size - (result.output.size && assembled->log[result.output.size - 1] == '\n');
    if (!is_old || options->ptxas)
      return tile_fail(tile_arena_context(arena), TILE_ERROR_IO, NO_LOCATION, "'%s' %s%s%.*s", ptxas, result.failure,
                       size ? ":\n" : "", size, assembled->log);
    note_tried(search, tile_format(arena, "%s (too old)", ptxas));
  }
  assembled->log = describe_miss(search, "ptxas", "nvidia-cuda-nvcc");
  return TILE_ERROR_NOT_FOUND;
}

TileStatus tile_run_ptxas(Arena *arena, Bytes ptx, const AssembleOptions *options, Assembled *assembled) {
  Search search = {arena};
  if (options->ptxas)
    VECTOR_PUSH(arena, &search.found, options->ptxas);
  else
    search = search_for(arena, ptxas_file);
  Arena *scratch = tile_arena_create(tile_arena_context(arena));
  Workspace *workspace = NEW(scratch, Workspace);
  TileStatus status = make_workspace(scratch, workspace);
  if (status == TILE_OK)
    status = tile_write_file(scratch, workspace->ptx, ptx);
  if (status == TILE_OK)
    status = assemble(arena, workspace, options, &search, assembled);
  tile_arena_destroy(scratch);
  return status;
}

PRINTF_LIKE(4)
static void remark(TileContext *context, TileSeverity severity, const char *name, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  tile_report_list(context, severity, name, NO_LOCATION, format, arguments);
  va_end(arguments);
}

static const char *after(const char *line, const char *marker) {
  const char *place = strstr(line, marker);
  return place ? place + strlen(marker) : NULL;
}

void tile_report_assembler_log(TileContext *context, const char *log) {
  Arena *scratch = tile_arena_create(context);
  const char *function = "";
  while (*log) {
    size_t size = strcspn(log, "\n");
    const char *line = tile_duplicate_string(scratch, log, size);
    log += size + (log[size] != '\0');
    const char *rest = NULL;
    if ((rest = after(line, "Function properties for ")))
      function = rest;
    else if ((rest = strstr(line, "(C75")))
      remark(context, TILE_SEVERITY_MISSED, strstr(line, "wgmma") ? "SerializedProducts" : "AssemblerNote", "%s", rest);
    else if ((rest = after(line, "stack frame, ")) && strtol(rest, NULL, 10) > 0)
      remark(context, TILE_SEVERITY_MISSED, "RegisterSpill", "'%s' does not fit in registers: %s", function, rest);
    else if ((rest = after(line, ": Used ")))
      remark(context, TILE_SEVERITY_PASSED, "ResourceUse", "'%s' uses %s", function, rest);
    else if ((rest = after(line, "warning : ")))
      tile_report(context, TILE_SEVERITY_WARNING, NO_LOCATION, "ptxas: %s", rest);
  }
  tile_arena_destroy(scratch);
}
