// Reports what TileCodegen finds on this machine.
#pragma once

#include "Common/Tool.h"

// Fails if kernels cannot be compiled here, or not through us. A machine without a GPU is no failure.
TILE_CHECKED TileStatus tile_run_doctor(Tool *tool, const char *tileiras, const char *program);

// One line of such a report.
PRINTF_LIKE(3) void tile_put_row(Text *report, const char *label, const char *format, ...);

// The lines that a bug report needs: the build, and for a GPU its driver and ptxas. The GPU stays open in the report's
// arena.
void tile_describe_setup(Text *report, bool uses_gpu);
