// Runs ptxas, and reads its log.
#include "Driver/Toolchain.h"

#include "Driver/LargeShared.h"
#include "Support/File.h"
#include "Support/Process.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  MemoryFile *ptx, *cubin;
} Workspace;

// A host that ignores SIGCHLD learns of a failure only from the missing cubin.
static TileStatus run_once(Arena *arena, const char *ptxas, const Workspace *workspace, const AssembleOptions *options,
                           ProcessResult *result, Bytes *cubin) {
  // ptxas always optimises: at lower levels it serialises the tensor cores' work.
  const char *command[] = {ptxas,
                           "-v",
                           tile_format(arena, "-arch=%s", options->target->ptx_name),
                           workspace->ptx->path,
                           "-o",
                           workspace->cubin->path,
                           options->line_info ? "-lineinfo" : NULL,
                           NULL};
  TILE_TRY(tile_run_process(arena, command, (const MemoryFile *[]){workspace->ptx, workspace->cubin, NULL}, result));
  if (result->failure)
    return TILE_OK;
  TILE_TRY(tile_read_large_file(arena, workspace->cubin->path, cubin));
  result->failure = cubin->size ? NULL : "wrote no cubin";
  return TILE_OK;
}

static TileStatus assemble(Arena *arena, const Workspace *workspace, const AssembleOptions *options, ToolSearch *search,
                           Assembled *assembled) {
  for (size_t i = 0; i < search->found.count; i++) {
    const char *ptxas = search->found.items[i];
    ProcessResult result;
    TILE_TRY(run_once(arena, ptxas, workspace, options, &result, &assembled->cubin));
    assembled->log = result.output.data;
    if (!result.failure)
      return TILE_OK;
    bool is_old = strstr(assembled->log, "Unsupported .version") || strstr(assembled->log, "for option 'gpu-name'");
    int size = (int)result.output.size - (result.output.size && assembled->log[result.output.size - 1] == '\n');
    if (!is_old || options->ptxas)
      return tile_fail(tile_arena_context(arena), TILE_ERROR_IO, NO_LOCATION, "'%s' %s%s%.*s%s%s", ptxas,
                       result.failure, size ? ":\n" : "", size, assembled->log, is_old ? "\n" : "",
                       is_old ? tile_advise_on_ptxas(arena, options->target) : "");
    tile_note_tried(search, tile_format(arena, "%s (too old)", ptxas));
  }
  assembled->log = tile_describe_missing_ptxas(search, options->target);
  return TILE_ERROR_NOT_FOUND;
}

TileStatus tile_run_ptxas(Arena *arena, Bytes ptx, const AssembleOptions *options, Assembled *assembled) {
  ToolSearch search = tile_search_ptxas(arena, options->ptxas);
  Arena *scratch = tile_arena_create(tile_arena_context(arena));
  Workspace *workspace = NEW(scratch, Workspace);
  ShrunkPtx shrunk = tile_shrink_shared(scratch, ptx, options->target);
  TileStatus status = tile_make_memory_file(scratch, shrunk.ptx, &workspace->ptx);
  if (status == TILE_OK)
    status = tile_make_memory_file(scratch, (Bytes){0}, &workspace->cubin);
  if (status == TILE_OK)
    status = assemble(arena, workspace, options, &search, assembled);
  if (status == TILE_OK)
    status = tile_enlarge_shared(arena, &shrunk, &assembled->cubin, &assembled->log);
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
      remark(context, TILE_SEVERITY_MISSED, strstr(line, "serialized") ? "SerializedMMAs" : "AssemblerNote", "%s",
             rest);
    else if ((rest = after(line, "stack frame, ")) && strtol(rest, NULL, 10) > 0)
      remark(context, TILE_SEVERITY_MISSED, "RegisterSpill",
             "'%s' does not fit in registers: %s; use smaller tiles, more worker warps or a lower occupancy", function,
             rest);
    else if ((rest = after(line, ": Used ")))
      remark(context, TILE_SEVERITY_PASSED, "ResourceUse", "'%s' uses %s", function, rest);
    else if ((rest = after(line, "warning : ")))
      tile_report(context, TILE_SEVERITY_WARNING, NO_LOCATION, "ptxas: %s", rest);
  }
  tile_arena_destroy(scratch);
}
