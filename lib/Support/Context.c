#include "Support/Context.h"

#include "Support/Arena.h"
#include "Support/Diagnostic.h"

#include <stdlib.h>

TileStatus tile_context_create(TileDiagnosticHandler handler, void *user_data, TileContext **context) {
  *context = calloc(1, sizeof **context);
  if (!*context)
    return TILE_ERROR_MEMORY;
  **context = (TileContext){handler, user_data, .most_bytes = SIZE_MAX};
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
  volatile size_t most_bytes = context->most_bytes;
  if (!outer) { // each call may come from another thread
    context->stack_top = (uintptr_t)__builtin_frame_address(0);
    context->stack_room = 0;
  }
  volatile bool is_reported = true;
  switch (setjmp(recovery)) {
  case 0: {
    context->recovery = &recovery;
    TileStatus status = work(data);
    context->recovery = outer;
    return status;
  }
  case LEFT_WITHOUT_MEMORY:
    is_reported = false;
    break;
  default:
    break;
  }
  context->recovery = outer;
  context->most_bytes = most_bytes;
  tile_arena_destroy_since(context, first_arena);
  return is_reported ? TILE_ERROR_MEMORY : tile_fail(context, TILE_ERROR_MEMORY, NO_LOCATION, "out of memory");
}

void tile_out_of_memory(TileContext *context) {
  longjmp(*context->recovery, LEFT_WITHOUT_MEMORY);
}

void tile_context_set_caching(TileContext *context, int uses_cache) {
  context->settings.skips_cache = !uses_cache;
}

int tile_context_caching(const TileContext *context) {
  return !context->settings.skips_cache;
}

void tile_context_set_ptx_hook(TileContext *context, TilePtxHook hook, void *user_data) {
  context->settings.hook = hook;
  context->settings.hook_data = hook ? user_data : NULL;
}

TilePtxHook tile_context_ptx_hook(const TileContext *context, void **user_data) {
  if (user_data)
    *user_data = context->settings.hook_data;
  return context->settings.hook;
}
