// Temporary folders for tests that touch the disk.
#pragma once

#include "Support/File.h"
#include "Support/System.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static inline bool make_temporary_folder(char *path, size_t size, const char *name) {
  (void)snprintf(path, size, "%s/%s-XXXXXX", tile_temporary_folder(), name);
  return mkdtemp(path);
}
