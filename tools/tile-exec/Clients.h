// The front ends that run `tileiras`, and what makes each of them run ours.
#pragma once

#include "Common/Options.h"

// The real place of our `tileiras`, which lies at a fixed place from this program.
TILE_CHECKED TileStatus tile_find_own_tileiras(Tool *tool, const char **path);

// Sets this process's environment, which `command` will inherit, and may change the program that it names.
TILE_CHECKED TileStatus tile_point_clients_at(Tool *tool, const char *tileiras, Strings command);

// ---- Julia.c, Nvcc.c and Python.c do their part of that. ----

TILE_CHECKED TileStatus tile_point_julia_at(Tool *tool, const char *tileiras);
TILE_CHECKED TileStatus tile_point_nvcc_at(Tool *tool, const char *tileiras, Strings command);
void tile_point_python_at(Tool *tool, const char *tileiras);

typedef struct {
  const char *device, *target, *dump_folder, *trace_file; // or NULL
  bool skips_checks, reports;
} PythonFlags;

// Checks the flags, and puts them in the environment for the hook. Those of an outer tile-exec stay, unless replaced.
TILE_CHECKED TileStatus tile_pass_python_flags(Tool *tool, const PythonFlags *flags);

// Fails if the command is a Python whose options would leave it on NVIDIA's compiler.
TILE_CHECKED TileStatus tile_check_python_options(Tool *tool, const char *tileiras, Strings command);

// Says what cuTile Python will use, once it has been pointed at us, and returns false if that is not us. The Python
// that is asked is `program` itself, the one beside it, or the one on PATH. `program` may be NULL.
bool tile_describe_python(Tool *tool, const char *tileiras, const char *program, const char **description);
