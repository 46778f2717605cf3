// What the programs that compile share: the options for it, and the way from a file to PTX or a cubin.
#pragma once

#include "Common/Options.h"
#include "Driver/Compile.h"

// As they come from the command line. NULL is the default.
typedef struct {
  const char *target, *level, *libdevice, *ptxas;
  bool line_info;
} CompileFlags;

// Rows for a table of options.
#define OPTION_LEVEL(flags) {"O", "0|1|2|3", "Optimisation level (default: 3)", .value = &(flags).level, .alias = "opt-level"}
#define OPTION_LINE_INFO(flags) {"lineinfo", NULL, "Map the code to source lines, for profilers", .flag = &(flags).line_info}
#define OPTION_LIBDEVICE(flags) {"libdevice", "FILE", "Use this libdevice instead of searching", .value = &(flags).libdevice}
#define OPTION_PTXAS(flags) {"ptxas", "FILE", "Use this ptxas instead of searching", .value = &(flags).ptxas}

// The target stays NULL unless the flags name one.
TILE_CHECKED TileStatus tile_parse_compile_flags(Tool *tool, const CompileFlags *flags, CompileOptions *options);

// What diagnostics call the input at `path`.
const char *tile_input_name(const char *path);

// Compiles the one module in the file, for the default target if `options` has none. Assembles too if `cubin` is given.
TILE_CHECKED TileStatus tile_compile_file(Tool *tool, const char *path, CompileOptions options, const char *ptxas,
                                          Compiled *compiled, Bytes *cubin);
