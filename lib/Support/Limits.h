// Bounds on what an input can cost. docs/limits.md lists them, with those on the IR itself in IR/Verifier.h.
#pragma once

#include "Support/Diagnostic.h"

enum {
  MEBIBYTE = 1 << 20,
  LARGEST_SOURCE = 128 * MEBIBYTE, // of a program, as text or bytecode
  LARGEST_STREAM = 512 * MEBIBYTE, // of other data from a pipe or a device, which may never end
  MEMORY_BUDGET = 640 * MEBIBYTE,  // that arenas may gain while a module is read, transformed, compiled or printed
};

// Until tile_end_budget is given the result, arenas give up when they have grown by MEMORY_BUDGET, or sooner if an
// outer budget says so.
size_t tile_begin_budget(TileContext *context);
void tile_end_budget(TileContext *context, size_t outer);

// For a function whose depth of recursion follows the input. Gives up if the thread's stack is nearly used.
void tile_check_stack(TileContext *context, Location location);

// Reports an error and leaves as a failed allocation does, for a limit that is met where no status can be returned.
PRINTF_LIKE(3) _Noreturn void tile_give_up(TileContext *context, Location location, const char *format, ...);
