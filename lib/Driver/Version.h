// Which TileCodegen this is.
#pragma once

#include "Support/Text.h"

// The linker's hash of the library, LLVM included, in hexadecimal. It changes whenever the code does.
const char *tile_build_identity(Arena *arena);
