#include "Common/Compiling.h"

#include "Driver/Input.h"
#include "Runtime/Assemble.h"

#include <string.h>

TileStatus tile_parse_compile_flags(Tool *tool, const CompileFlags *flags, CompileOptions *options) {
  *options =
      (CompileOptions){.line_info = flags->line_info, .libdevice = flags->libdevice, .dump_dir = tile_tool_dump_dir()};
  TILE_TRY(tile_parse_target(tool, flags->target, &options->target));
  return tile_parse_choice(tool, "-O", flags->level ? flags->level : "3", "0|1|2|3", &options->opt_level);
}

const char *tile_input_name(const char *path) {
  return strcmp(path, "-") == 0 ? "<stdin>" : path;
}

TileStatus tile_compile_file(Tool *tool, const char *path, CompileOptions options, const char *ptxas, Compiled *compiled,
                             Bytes *cubin) {
  Bytes contents;
  Modules modules = {0};
  SourceFile file = {tile_input_name(path)};
  TILE_TRY(tile_read_file(tool->arena, path, &contents));
  TILE_TRY(tile_read_modules(tool->arena, file.name, contents, (ParseOptions){0}, &modules));
  if (modules.count != 1)
    return tile_error(tool->context, (Location){&file}, "expected one module, but found %zu", modules.count);
  if (!options.target)
    options.target = tile_default_target();
  *compiled = (Compiled){0};
  TILE_TRY(tile_compile_to_ptx(modules.items[0], &options, tool->arena, compiled));
  if (!cubin)
    return TILE_OK;
  return tile_assemble(tool->arena, compiled->ptx, &(AssembleOptions){options.target, options.line_info, ptxas}, cubin);
}
