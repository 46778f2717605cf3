// --verify-diagnostics: comments in the input say which diagnostics it must cause.
//
//   // expected-error @below {{part of the message}}
//
// The kind is error, warning, note or remark. The place is @below or @above (the nearest line without an expectation),
// @+N, @-N, or the comment's own line.
#pragma once

#include "Common/Tool.h"

typedef struct {
  const char *kind, *text;
  uint32_t line, comment_line;
  bool met;
} Expectation;

typedef struct {
  Tool *tool;
  SourceFile file;
  VECTOR(Expectation) list;
  bool failed;
} Expectations;

// Reads the comments of `text`, and takes over the tool's diagnostics.
TILE_CHECKED TileStatus tile_expectations_begin(Expectations *expectations, Tool *tool, const char *file_name,
                                                Bytes text);
// Fails if a diagnostic was not expected, or an expected one did not come.
TILE_CHECKED TileStatus tile_expectations_end(Expectations *expectations);

// Takes the first line, with its line end, off `text`.
Bytes tile_take_line(Bytes *text);
