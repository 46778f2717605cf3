#include "Harness.h"

#include "Support/Api.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
  Bytes input;
  char last_error[QUIET_ERROR_SIZE];
} Trial;

void tile_fuzz_require(bool condition, const char *what) {
  if (condition)
    return;
  fprintf(stderr, "finding: %s\n", what);
  abort();
}

// Copying the source line lets the sanitizers check it.
static void keep_error(const TileDiagnostic *diagnostic, void *data) {
  Trial *trial = data;
  if (diagnostic->severity == TILE_SEVERITY_ERROR)
    (void)snprintf(trial->last_error, sizeof trial->last_error, "%s:%u: %s\n%.*s",
                   diagnostic->file ? diagnostic->file : "", diagnostic->line, diagnostic->message,
                   (int)diagnostic->source_line_size, diagnostic->source_line ? diagnostic->source_line : "");
}

static TileStatus attempt(Arena *arena, void *data) {
  return tile_fuzz_one(arena, ((const Trial *)data)->input);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Trial trial = {{(const char *)data, size}};
  TileContext *context = NULL;
  tile_fuzz_require(tile_context_create(keep_error, &trial, &context) == TILE_OK, "no context");
  TileStatus status = tile_with_scratch(context, attempt, &trial);
  tile_fuzz_require(status != TILE_ERROR_INTERNAL, trial.last_error);
  tile_fuzz_require(status == TILE_OK || *trial.last_error, "a refusal without a message");
  tile_context_destroy(context);
  return 0;
}
