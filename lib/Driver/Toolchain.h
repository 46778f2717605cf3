// Finds NVIDIA's libdevice and ptxas at run time, and runs ptxas. A miss names every place that was tried.
#pragma once

#include "Target/Target.h"

// `given` is the user's choice, or NULL to search. The path lives in `arena`.
TILE_CHECKED TileStatus tile_find_libdevice(Arena *arena, const char *given, const char **path);
