// The front ends that run `tileiras`, and what makes each of them run ours.
#pragma once

#include "Common/Tool.h"

// The real place of our `tileiras`, which lies at a fixed place from this program.
TILE_CHECKED TileStatus tile_find_own_tileiras(Tool *tool, const char **path);

// Sets this process's environment, which `program` will inherit.
TILE_CHECKED TileStatus tile_point_clients_at(Tool *tool, const char *tileiras, const char *program);

// If cuTile Python would prefer NVIDIA's pip package, says so and what to do; else NULL. The Python that is asked is
// `program` itself, the one beside it, or the one on PATH. `program` may be NULL.
const char *tile_find_rival_package(Tool *tool, const char *program);
