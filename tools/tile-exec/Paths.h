// File names, the environment, and the folders that tile-exec keeps for front ends.
#pragma once

#include "Common/Tool.h"

const char *tile_folder_of(Arena *arena, const char *path);
const char *tile_name_of(const char *path);
bool tile_name_begins(const char *path, const char *prefix);

// With every link followed, or NULL.
const char *tile_real_path(Arena *arena, const char *path);

// The real place of this program.
TILE_CHECKED TileStatus tile_find_own_program(Tool *tool, const char **path);

// PATH, or what execvp takes instead.
const char *tile_search_path(void);

// The file that execvp would run, or NULL.
const char *tile_find_program(Arena *arena, const char *name);

void tile_set_variable(Tool *tool, const char *name, const char *value);

// Makes the folder `KIND-HASH` in the user's cache, where the hash is of `identity`. What is kept there names programs
// to run, so it must not be in a shared place.
TILE_CHECKED TileStatus tile_make_client_folder(Tool *tool, const char *kind, const char *identity,
                                                const char **folder);

// Makes the folder that --dump names, unless it is there, and checks that it can be written.
TILE_CHECKED TileStatus tile_make_dump_folder(Tool *tool, const char *folder);
