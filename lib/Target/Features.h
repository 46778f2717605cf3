// What a user changes about a GPU: `-mattr=+FEATURE,-FEATURE` and `--max-shared`, or their variables.
#pragma once

#include "Support/Text.h"
#include "Target/Target.h"

// All zero changes nothing.
typedef struct {
  Features added, removed;
  Features required; // added by an option. A variable serves every target, so it adds only what the target has.
  int shared_kib;    // the most shared memory, for a block and for an SM; or 0
} TargetChanges;

// Reads TILE_MATTR and TILE_MAX_SHARED, and then the options, which win and may be NULL.
TILE_CHECKED TileStatus tile_parse_target_changes(TileContext *context, const char *features, const char *shared_kib,
                                                  TargetChanges *changes);

// As options, each after a space; empty if nothing is changed.
const char *tile_describe_target_changes(Arena *arena, const TargetChanges *changes);

// The machine that passes plan for. Fails if an option asks for what the GPU lacks.
TILE_CHECKED TileStatus tile_change_target(TileContext *context, const Target *gpu, const TargetChanges *changes,
                                           Target *changed);

// The name that -mattr has for one feature, or NULL if it cannot be switched.
const char *tile_feature_name(Features feature);
