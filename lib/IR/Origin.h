// Which of the source lines behind an op to show its author.
#pragma once

#include "Support/Diagnostic.h"

#include <string.h>

// For inlined code, the innermost line that the user wrote, rather than one in cuTile Python's own package.
static inline bool tile_shows_callee(Location callee, Location caller) {
  bool is_users = callee.file && !strstr(callee.file->name, "cuda/tile/");
  return is_users || !caller.file;
}

static inline Location tile_origin_of_call(Location callee, Location caller) {
  return tile_shows_callee(callee, caller) ? callee : caller;
}
