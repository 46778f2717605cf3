// Which TileCodegen this is.
#pragma once

#include "Support/Text.h"

// The N of the versions 13.N of Tile IR that we compile.
enum { OLDEST_TILE_IR = 1, NEWEST_TILE_IR = 4 };

// The linker's hash of the library, LLVM included, in hexadecimal. It changes whenever the code does.
const char *tile_build_identity(Arena *arena);
