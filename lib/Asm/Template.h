// Modules with compile-time parameters.
//
// `tile<$TM x $T>` is no type until both have values, so such a module keeps its text, and specialising it means
// substituting canonical values and parsing the result. A value never spans lines, and a table gives each character
// the column that it came from, so every location is one in what the user wrote.
#pragma once

#include "Asm/Asm.h"
#include "Asm/Parameters.h"

typedef struct Template {
  SourceFile file;
  ParseOptions options;
  Declarations declarations;
} Template;

// Until it is specialised, the module's body is one empty entry, so that a pass has something to be run on.
void tile_make_template(Module *module, Bytes text, ParseOptions options, Declarations declarations);

// The text, without its comments and empty lines.
void tile_print_template(const Template *source, Text *out);

// Appends the run-time parameters of that entry, or of the first if `entry` is NULL. False if there is no such entry.
bool tile_template_entry_parameters(Arena *arena, const Template *source, const char *entry,
                                    Declarations *declarations);

typedef struct {
  Text text;
  VECTOR(uint32_t) columns; // for each character of the text, and for its end
} Substituted;

// Replaces `$NAME`, `$LIST[0]` and `$MAP.key` in terminated text with the items of a canonical map.
TILE_CHECKED TileStatus tile_substitute(Arena *arena, const SourceFile *file, const TileArgument *values,
                                        Substituted *substituted);

// In Parser.c: fills the module's empty body.
TILE_CHECKED TileStatus tile_parse_substituted(Arena *scratch, Module *module, const Substituted *substituted);

// These leave alone a module that has no parameters, or that they fail on. The first takes a complete canonical map.
TILE_CHECKED TileStatus tile_specialize_with(Module *module, const TileArgument *values);
// Binds the arguments strictly, and gives their canonical map in `arena`.
TILE_CHECKED TileStatus tile_specialize(Arena *arena, Module *module, const TileArgument *arguments, size_t count,
                                        TileArgument *values);

// Fails if the module still has parameters.
TILE_CHECKED TileStatus tile_require_specialized(const Module *module);
