// Runs other programs, without a shell.
#pragma once

#include "Support/Diagnostic.h"

typedef struct {
  Bytes output;        // standard output and error together, terminated
  const char *failure; // NULL after exit code 0, else such as "exited with code 1"
} ProcessResult;

// A file in no folder, so that nothing of it stays however this process ends. It goes with its arena.
typedef struct {
  int descriptor;
  const char *path; // opens it, here and in a program that is given the file
} MemoryFile;

TILE_CHECKED TileStatus tile_make_memory_file(Arena *arena, Bytes contents, MemoryFile **file);

// `command` ends with NULL, and so does `files`, unless it is NULL. The call fails only if the program cannot be run at
// all. If this process ends first, even by SIGKILL, the program gets SIGTERM.
TILE_CHECKED TileStatus tile_run_process(Arena *arena, const char *const *command, const MemoryFile *const *files,
                                         ProcessResult *result);
