// Parameters, their values, and the matching of a call's arguments to them.
//
// A canonical value owns its strings and items, has its maps sorted by name and its types spelled as the printer does.
// So two values mean the same just when their canonical forms are equal.
#pragma once

#include "Support/Diagnostic.h"

enum { MAX_VALUE_DEPTH = 32 };

typedef struct {
  const char *name;
  Location location;
  bool is_run_time;
  TileArgumentKind kind;          // 0 for any
  const TileArgument *fallback;   // or NULL
  const TileArgument *candidates; // the list that tuning tries, or NULL
  const char *type_of;            // the tensor whose element type this is, unless it is given; or NULL
} Declaration;

typedef VECTOR(Declaration) Declarations;
typedef VECTOR(TileArgument) TileArguments;

// The place of that name, or the count of declarations.
size_t tile_find_declaration(const Declarations *declarations, const char *name);

typedef struct {
  const TileArgument **given; // for each declaration, or NULL
  TileArguments undeclared;
} Match;

// The match borrows the arguments.
TILE_CHECKED TileStatus tile_match_arguments(Arena *arena, const Declarations *declarations,
                                             const TileArgument *arguments, size_t count, bool is_strict, Match *match);

// For a parameter that has no value. Fails if an argument names no parameter, since it was probably meant for this one.
TILE_CHECKED TileStatus tile_refuse_misspelling(Arena *arena, const Declarations *declarations, const Match *match,
                                                const Declaration *missing);

// The compile-time values, with defaults applied, as a canonical map.
TILE_CHECKED TileStatus tile_complete_values(Arena *arena, const Declarations *declarations, const Match *match,
                                             TileArgument *values);

// Checks `value` against the declaration, and copies it under that name.
TILE_CHECKED TileStatus tile_canonical_value(Arena *arena, const Declaration *declaration, const TileArgument *value,
                                             TileArgument *canonical);

// A deep copy of a canonical value.
TileArgument tile_copy_value(Arena *arena, const TileArgument *value);

// "int", "list" and so on, as declarations spell them.
const char *tile_argument_kind_name(TileArgumentKind kind);

// As the text form writes it, on one line.
void tile_print_value(const TileArgument *value, Text *out);
// A map without its braces: "A = 1, B = f16".
const char *tile_describe_values(Arena *arena, const TileArgument *map);

// ---- ParserParameters.c. Diagnostics call the text `source`. ----

// Appends the values of "A=1, B=[f16, 2.0]"; the commas are optional.
TILE_CHECKED TileStatus tile_parse_definitions(Arena *arena, const char *source, Bytes text, TileArguments *values);

// Reads "%x, $N : int = 4".
TILE_CHECKED TileStatus tile_parse_parameter_list(Arena *arena, const char *source, const char *text,
                                                  Declarations *declarations);

TILE_CHECKED TileStatus tile_canonical_type(Arena *arena, const char *source, const char *text, const char **canonical);
