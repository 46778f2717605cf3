#include "Support/Api.h"

#include <stdio.h>
#include <string.h>

typedef struct {
  TileContext *context;
  TileStatus (*work)(Arena *scratch, void *data);
  void *data;
} ScratchCall;

static TileStatus call_with_scratch(void *data) {
  const ScratchCall *call = data;
  Arena *scratch = tile_arena_create(call->context);
  TileStatus status = call->work(scratch, call->data);
  tile_arena_destroy(scratch);
  return status;
}

TileStatus tile_with_scratch(TileContext *context, TileStatus (*work)(Arena *scratch, void *data), void *data) {
  return tile_protect(context, call_with_scratch, &(ScratchCall){context, work, data});
}

TileStatus tile_read_options(TileContext *context, const char *type_name, const void *theirs, void *ours,
                             size_t our_size) {
  memset(ours, 0, our_size);
  if (!theirs)
    return TILE_OK;
  size_t their_size = *(const size_t *)theirs;
  if (their_size < sizeof their_size)
    return tile_error(context, NO_LOCATION, "expected the size of %s in its struct_size, found %zu", type_name,
                      their_size);
  memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
  return TILE_OK;
}

static void keep_first_error(const TileDiagnostic *diagnostic, void *data) {
  char *error = data;
  if (diagnostic->severity == TILE_SEVERITY_ERROR && !*error)
    (void)snprintf(error, QUIET_ERROR_SIZE, "%s", diagnostic->message);
}

TileStatus tile_quietly(TileContext *context, TileStatus (*work)(Arena *scratch, void *data), void *data,
                        char error[QUIET_ERROR_SIZE]) {
  TileDiagnosticHandler handler = context->handler;
  void *user_data = context->user_data;
  *error = '\0';
  context->handler = keep_first_error;
  context->user_data = error;
  TileStatus status = tile_with_scratch(context, work, data);
  context->handler = handler;
  context->user_data = user_data;
  return status;
}
