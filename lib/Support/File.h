// Whole files, in and out.
#pragma once

#include "Support/Diagnostic.h"

#define ANY_SIZE (SIZE_MAX / 4)

// "-" is standard input. The bytes are terminated and go with `arena`. The first takes up to LARGEST_SOURCE of them.
// The second, for arrays and binaries, takes a regular file of any size, and LARGEST_STREAM from anything else.
TILE_CHECKED TileStatus tile_read_file(Arena *arena, const char *path, Bytes *contents);
TILE_CHECKED TileStatus tile_read_large_file(Arena *arena, const char *path, Bytes *contents);

// Writes all of `contents` or nothing: a regular file is staged beside its place and renamed.
TILE_CHECKED TileStatus tile_write_file(Arena *arena, const char *path, Bytes contents);

// Fails as tile_write_file would for a bad path, so that a program can find out before it does any work.
TILE_CHECKED TileStatus tile_check_writable(Arena *arena, const char *path);

// Makes a private folder, which is removed with all that it holds when the arena goes.
TILE_CHECKED TileStatus tile_make_temporary_folder(Arena *arena, const char **path);

// Reports "cannot VERB 'PATH'" with the text of an errno value.
TileStatus tile_fail_file(Arena *arena, const char *verb, const char *path, int error);

// These report nothing, and return 0 or an errno value.
int tile_read_descriptor(Arena *arena, int descriptor, size_t limit, Bytes *contents);
int tile_write_descriptor(int descriptor, Bytes contents);
int tile_remove_tree(const char *path); // follows no link, and stays on one file system

// Closes the int that `descriptor` points to, unless it is -1, and makes it -1. It suits tile_arena_defer.
void tile_close_descriptor(void *descriptor);
