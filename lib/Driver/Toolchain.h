// Finds NVIDIA's libdevice and ptxas at run time, and runs ptxas. A miss names every place that was tried.
//
// Both are looked for in toolkits, in this order: CUDA_HOME, CUDA_ROOT, that of each ptxas on PATH, /usr/local/cuda,
// and pip's `nvidia/cu13` in VIRTUAL_ENV, beside each python on PATH, in our own prefix and in a `.venv` beside that.
// TILE_TOOLKITS, a list of folders separated by colons, replaces all of those.
#pragma once

#include "Target/Target.h"

// `given` is the user's choice, or NULL to search. The path lives in `arena`.
TILE_CHECKED TileStatus tile_find_libdevice(Arena *arena, const char *given, const char **path);

// These two report nothing. The first gives NULL after a miss; the second, every ptxas that may be run, and then NULL.
const char *tile_search_libdevice(Arena *arena);
const char *const *tile_list_ptxas(Arena *arena, const char *given);

typedef VECTOR(const char *) Paths;

typedef struct {
  Arena *arena;
  const char *file; // within a toolkit
  Paths found;
  Text tried;
} ToolSearch;

// For a caller that tries each in turn, and may add to what the message of a miss names.
ToolSearch tile_search_ptxas(Arena *arena, const char *given);
void tile_note_tried(ToolSearch *search, const char *place);
const char *tile_describe_missing_ptxas(const ToolSearch *search, const Target *target);
const char *tile_advise_on_ptxas(Arena *arena, const Target *target); // what to install

// ---- Ptxas.c ----

typedef struct {
  const Target *target;
  bool line_info;
  const char *ptxas; // its path, or NULL to search
} AssembleOptions;

typedef struct {
  Bytes cubin;
  const char *log; // as `ptxas -v` writes it
} Assembled;

// The search passes over a ptxas that is too old for the PTX. If it finds none, it reports nothing, returns
// TILE_ERROR_NOT_FOUND and leaves the reason in the log, since the caller may have another way.
TILE_CHECKED TileStatus tile_run_ptxas(Arena *arena, Bytes ptx, const AssembleOptions *options, Assembled *assembled);

// Turns the log's registers, spills and notes on lost speed into remarks, and passes its warnings on.
void tile_report_assembler_log(TileContext *context, const char *log);
