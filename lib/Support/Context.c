#include "Support/Context.h"

#include "Support/Arena.h"
#include "Support/Diagnostic.h"

#include <stdlib.h>

TileStatus tile_context_create(TileDiagnosticHandler handler, void *user_data, TileContext **context) {
  *context = calloc(1, sizeof **context);
  if (!*context)
    return TILE_ERROR_MEMORY;
  (*context)->handler = handler;
  (*context)->user_data = user_data;
  return TILE_OK;
}

void tile_context_destroy(TileContext *context) {
  if (!context)
    return;
  tile_arena_destroy_since(context, 0);
  free(context);
}

TileStatus tile_protect(TileContext *context, TileStatus (*work)(void *data), void *data) {
  jmp_buf recovery;
  jmp_buf *volatile outer = context->recovery;
  volatile uint64_t first_arena = context->arenas_made;
  if (setjmp(recovery)) {
    context->recovery = outer;
    tile_arena_destroy_since(context, first_arena);
    return tile_fail(context, TILE_ERROR_MEMORY, NO_LOCATION, "out of memory");
  }
  context->recovery = &recovery;
  TileStatus status = work(data);
  context->recovery = outer;
  return status;
}

void tile_out_of_memory(TileContext *context) {
  longjmp(*context->recovery, 1);
}
