// Reports what TileCodegen finds on this machine.
#pragma once

#include "Common/Tool.h"

// Fails if kernels cannot be compiled here, or not through us. A machine without a GPU is no failure.
TILE_CHECKED TileStatus tile_run_doctor(Tool *tool, const char *tileiras, const char *program);
