// Temporary folders for tests that touch the disk.
#pragma once

#include <ftw.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static inline bool make_temporary_folder(char *path, size_t size, const char *name) {
  const char *parent = getenv("TMPDIR");
  (void)snprintf(path, size, "%s/%s-XXXXXX", parent ? parent : "/tmp", name);
  return mkdtemp(path);
}

static inline int remove_visited(const char *path, const struct stat *status, int type, struct FTW *position) {
  (void)status;
  (void)type;
  (void)position;
  return remove(path);
}

static inline int remove_folder(const char *path) {
  return nftw(path, remove_visited, 8, FTW_DEPTH | FTW_PHYS);
}
