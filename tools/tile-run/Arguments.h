// From the words of a command line to a kernel's arguments.
#pragma once

#include "Common/Options.h"
#include "Runtime/Npy.h"
#include "Runtime/Signature.h"

typedef struct {
  NpyArray *array; // NULL for a scalar
  uint64_t bits;   // of the scalar, or the array's address once it is on the device
} Argument;

// Makes one argument for each parameter, reading the arrays and checking their types.
TILE_CHECKED TileStatus tile_parse_arguments(Tool *tool, const Signature *signature, Strings words,
                                             Argument **arguments);

// Messages call the parameter `who`.
TILE_CHECKED TileStatus tile_parse_argument(Tool *tool, const Parameter *parameter, const char *who, const char *word,
                                            Argument *argument);

// "parameter 2 (%n: i32)"
const char *tile_describe_parameter(Tool *tool, const Signature *signature, size_t index);

// Reads decimal digits, and moves `text` past them. False if there are none, or they are more than `largest`.
bool tile_take_count(const char **text, uint32_t largest, uint32_t *count);
