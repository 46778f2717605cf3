// Command lines, from a table. Options take one dash or two, and a value as `--a=b` or `--a b`. An option named by one
// capital letter also takes it joined, as in `-O3`.
#pragma once

#include "Common/Tool.h"
#include "Target/Features.h"

typedef VECTOR(const char *) Strings;

// Set one of `flag`, `value` and `list`.
typedef struct {
  const char *name;
  const char *value_name; // for the help, such as "FILE"; NULL for a flag
  const char *help;
  bool *flag;
  const char **value; // the last one given
  Strings *list;      // all that were given
  const char *alias;
  const char *implied; // makes the value optional: the option alone means this, and a value needs `=`
} Option;

typedef struct {
  const char *usage;   // what follows the program's name
  const char *summary; // follows the example
  const Option *options;
  size_t option_count;
  const char *epilogue;  // closes the help; may be NULL
  const char **input;    // receives the one argument that is no option, if there is one; starts as NULL
  Strings *after_dashes; // receives all that follows `--`; if NULL, that is the input
  Strings *command;      // instead of those two, receives the first argument that is no option and all after it
  const char *example;   // opens the help, after the program's name; may be NULL
} CommandLine;

// Sets `answered` if it has printed the help or the version, and the program has no more to do.
TILE_CHECKED TileStatus tile_parse_command_line(Tool *tool, const CommandLine *command_line, bool *answered);

// Each of these makes a usage error of what is wrong.
TILE_CHECKED TileStatus tile_require_input(Tool *tool, const char *input);
// Leaves `target` as it is if `name` is NULL.
// Two rows for a table of options, and what they and their variables say.
#define OPTIONS_OF_TARGET(features, max_shared)                                                                        \
  {"mattr", "+A,-B", "Switch features of the GPU on or off, after TILE_MATTR", .value = &(features)}, {                \
    "max-shared", "KIB", "Use at most this much shared memory (default: TILE_MAX_SHARED)", .value = &(max_shared)      \
  }
TILE_CHECKED TileStatus tile_parse_changes(Tool *tool, const char *features, const char *max_shared,
                                           TargetChanges *changes);

TILE_CHECKED TileStatus tile_parse_target(Tool *tool, const char *name, const Target **target);
// `choices` reads "a|b|c".
TILE_CHECKED TileStatus tile_parse_choice(Tool *tool, const char *option, const char *text, const char *choices,
                                          int *index);

// NVIDIA's previews of features. None is implemented, so the option changes nothing, and a file that uses one is
// refused.
#define OPTION_PREVIEW(previews)                                                                                       \
  {"preview", "simt", "Accepted; a file that uses the preview is refused", .list = &(previews)}
TILE_CHECKED TileStatus tile_check_previews(Tool *tool, Strings previews);

// A line for the help that lists the targets.
const char *tile_describe_targets(Tool *tool);
