// The option --tune.
#pragma once

#include "Common/Compiling.h"
#include "Runtime/Device.h"
#include "tile-run/Arguments.h"
#include "tile-run/Grid.h"

typedef struct {
  Tool *tool;
  const Device *device;
  const char *file_name;
  Bytes source;
  const Signature *signature;
  const Argument *arguments;
  Grid *grid;
} Tuning;

// Tunes on copies of the arrays, and replaces the setup's definitions with the winner's values.
TILE_CHECKED TileStatus tile_tune_definitions(const Tuning *tuning, CompileSetup *setup);
