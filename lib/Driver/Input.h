// Reads Tile IR in either of its forms.
#pragma once

#include "Asm/Asm.h"

// Tells text from bytecode by content, and verifies what it reads. The list grows in `arena`; the modules borrow
// nothing, and the caller destroys them. On failure the list is as it was.
TILE_CHECKED TileStatus tile_read_modules(Arena *arena, const char *file_name, Bytes contents, ParseOptions options,
                                          Modules *modules);
