// `tile-exec --self-test`: checks the code that we emit for the GPU at hand, and prints a report for a bug.
#pragma once

#include "tile-exec/Clients.h"

// `names` picks kernels; with none, it tries all that suit the target. It fails if a kernel does as it is compiled by
// default, but not for a feature that is off until it is asked for.
TILE_CHECKED TileStatus tile_run_self_test(Tool *tool, const PythonFlags *flags, Strings names);
