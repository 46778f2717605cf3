// Runs other programs, without a shell.
#pragma once

#include "Support/Diagnostic.h"

typedef struct {
  Bytes output;        // standard output and error together, terminated
  const char *failure; // NULL after exit code 0, else such as "exited with code 1"
} ProcessResult;

// `command` ends with NULL. The call fails only if the program cannot be run at all.
TILE_CHECKED TileStatus tile_run_process(Arena *arena, const char *const *command, ProcessResult *result);
