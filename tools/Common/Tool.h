// What every program shares: its main, its diagnostics and its output.
#pragma once

#include "Support/File.h"

typedef struct {
  const char *name;
  int argc;
  char **argv;
  TileContext *context;
  Arena *arena;      // lives until the program ends
  bool show_remarks; // print remarks too
  bool misused;      // a failure exits with 2 instead of 1
  int failure_code;  // if not 0, a failure exits with this instead
  // If set, takes every diagnostic instead of tile_tool_print_diagnostic.
  TileDiagnosticHandler handler;
  void *handler_data;
} Tool;

// Makes the context, calls `run` under tile_protect, and returns the exit code.
int tile_tool_main(const char *name, int argc, char **argv, TileStatus (*run)(Tool *tool));

// Writes "file:line:col: error: text", the source line and a caret to standard error.
void tile_tool_print_diagnostic(const Tool *tool, const TileDiagnostic *diagnostic);

const char *tile_severity_name(TileSeverity severity);

// What diagnostics call the input at `path`.
const char *tile_input_name(const char *path);

// Reports bad usage, and evaluates to a failure that exits with 2.
#define tile_usage_error(tool, ...) ((tool)->misused = true, tile_error((tool)->context, NO_LOCATION, __VA_ARGS__))

// Writes to the file, or to standard output if `path` is NULL or "-".
TILE_CHECKED TileStatus tile_tool_write(Tool *tool, const char *path, Bytes contents);

// The folder that TILE_DUMP_DIR names, or NULL.
const char *tile_tool_dump_dir(void);

// Whether TILE_CACHE says so.
bool tile_tool_cache_is_off(void);
