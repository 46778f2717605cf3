// What the programs that compile share: the options for it, and the way from a file to PTX or a cubin.
#pragma once

#include "Asm/Parameters.h"
#include "Common/Options.h"
#include "Runtime/Code.h"

// As they come from the command line. NULL is the default.
typedef struct {
  const char *target, *level, *libdevice, *ptxas;
  const char *features, *max_shared;
  bool line_info;
  Strings definitions;
} CompileFlags;

// Rows for a table of options.
#define OPTION_LEVEL(flags)                                                                                            \
  {"O", "0|1|2|3", "Optimisation level (default: 3)", .value = &(flags).level, .alias = "opt-level"}
#define OPTION_LINE_INFO(flags)                                                                                        \
  {"lineinfo", NULL, "Map the code to source lines, for profilers", .flag = &(flags).line_info}
#define OPTION_LIBDEVICE(flags)                                                                                        \
  {"libdevice", "FILE", "Use this libdevice instead of searching", .value = &(flags).libdevice}
#define OPTION_PTXAS(flags) {"ptxas", "FILE", "Use this ptxas instead of searching", .value = &(flags).ptxas}
#define OPTION_DEFINE(flags)                                                                                           \
  {"D", "NAME=VALUE", "Set a compile-time parameter; may be repeated", .list = &(flags).definitions}

typedef struct {
  Compiler compiler;
  TileArguments definitions;
  const char *host_entry; // for EMIT_HOST_C: the one function to export, or NULL
  bool embeds_ptx;        // there, instead of a cubin
} CompileSetup;

// The target stays NULL unless the flags name one.
TILE_CHECKED TileStatus tile_parse_compile_flags(Tool *tool, const CompileFlags *flags, CompileSetup *setup);

typedef enum { CACHE_IF_NAMED, CACHE_BY_DEFAULT } CacheHabit;

// Gives the compiler a cache. It gets the store that TILE_CACHE and TILE_CACHE_DIR choose, unless the user wants to
// watch the compile, since a hit would show nothing.
TILE_CHECKED TileStatus tile_attach_cache(Tool *tool, CacheHabit habit, Compiler *compiler);

typedef enum { EMIT_PTX, EMIT_LLVM, EMIT_CUBIN, EMIT_HOST_C, EMIT_REPORT } Emit;

// Compiles the one module in the file, for the default target if the setup has none.
TILE_CHECKED TileStatus tile_compile_file(Tool *tool, const char *path, CompileSetup setup, Emit emit, Bytes *output);
