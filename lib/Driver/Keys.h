// What a compile's result depends on, as parts of a cache key. docs/cache.md says what goes into each key.
#pragma once

#include "Cache/Cache.h"
#include "Driver/Compile.h"

// The key of this build with these options. It settles which libdevice they mean, in `arena`.
TileCacheKey tile_identify_options(Arena *arena, Arena *scratch, CompileOptions *options);

void tile_key_add_file(Arena *scratch, KeyBuilder *key, const char *path);
void tile_key_add_value(KeyBuilder *key, const TileArgument *canonical);
// Returns the module's text, which is part of what it adds.
Bytes tile_key_add_module(Arena *arena, KeyBuilder *key, const Module *module, bool line_info);
