#include "Runtime/Assemble.h"

#include "Driver/LargeShared.h"
#include "Runtime/CudaDriver.h"

static TileStatus link_instead(Arena *arena, Bytes ptx, const AssembleOptions *options, Assembled *assembled) {
  TileContext *context = tile_arena_context(arena);
  Arena *scratch = tile_arena_create(context);
  const char *reason = NULL;
  const Cuda *cuda = tile_cuda_open(scratch, &reason);
  TileStatus status = TILE_ERROR_NOT_FOUND;
  if (cuda) {
    status = tile_cuda_link(cuda, arena, ptx, options->target, options->line_info, assembled);
    if (status != TILE_OK && options->target->ptx_minor) // the driver may be too old as well
      tile_report(context, TILE_SEVERITY_NOTE, NO_LOCATION, "%s", tile_advise_on_ptxas(scratch, options->target));
  } else {
    tile_report(context, TILE_SEVERITY_ERROR, NO_LOCATION, "%s", assembled->log);
    tile_report(context, TILE_SEVERITY_NOTE, NO_LOCATION, "the driver could assemble instead, but %s", reason);
  }
  tile_arena_destroy(scratch);
  return status;
}

TileStatus tile_assemble(Arena *arena, Bytes ptx, const AssembleOptions *options, Bytes *cubin) {
  Assembled assembled = {0};
  TileStatus status = tile_run_ptxas(arena, ptx, options, &assembled);
  bool is_for_driver = status == TILE_ERROR_NOT_FOUND && !tile_needs_large_shared(arena, ptx, options->target);
  TILE_TRY(is_for_driver ? link_instead(arena, ptx, options, &assembled) : status);
  tile_report_assembler_log(tile_arena_context(arena), assembled.log);
  *cubin = assembled.cubin;
  return TILE_OK;
}
