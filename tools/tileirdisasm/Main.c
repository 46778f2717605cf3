// The command line of NVIDIA's tileirdisasm, which front ends look for beside tileiras.
#include "Asm/Asm.h"
#include "Bytecode/Bytecode.h"
#include "Common/Options.h"

#include <string.h>

enum { EXIT_BAD_BYTECODE = 3, INDENT = 2 };

// Front ends expect the globals and entries alone. The printer gives the module's head and its end a line each, and
// indents all between them.
static Bytes unwrap(Arena *arena, const char *module) {
  Text text = {arena};
  for (const char *line = module; *line; line = strchr(line, '\n') + 1)
    if (*line == ' ')
      tile_text_append(&text, line + INDENT, strcspn(line, "\n") + 1 - INDENT);
  return (Bytes){text.data, text.size};
}

static TileStatus read_bytecode(Tool *tool, const char *path, Module **module) {
  Bytes contents;
  tool->misused = tile_read_file(tool->arena, path, &contents) != TILE_OK;
  if (tool->misused)
    return TILE_ERROR_IO;
  TileStatus status = tile_read_bytecode(tool->context, tile_input_name(path), contents, module);
  tool->failure_code = status == TILE_OK ? 0 : EXIT_BAD_BYTECODE;
  return status;
}

static TileStatus run(Tool *tool) {
  const char *input = NULL;
  bool with_locations = false;
  Strings previews = {0};
  const Option options[] = {
      {"g", NULL, "Print each op's source line as loc(...)", .flag = &with_locations, .alias = "print-debug-info"},
      OPTION_PREVIEW(previews),
  };
  CommandLine command_line = {"FILE [options]", "Prints Tile IR bytecode as text.", options, COUNT_OF(options),
                              .input = &input,  .example = "matmul.tileirbc -g"};
  bool answered = false;
  TILE_TRY(tile_parse_command_line(tool, &command_line, &answered));
  if (answered)
    return TILE_OK;
  TILE_TRY(tile_check_previews(tool, previews));
  TILE_TRY(tile_require_input(tool, input));
  Module *module = NULL;
  TILE_TRY(read_bytecode(tool, input, &module));
  Text text = {tool->arena};
  (with_locations ? tile_print_module_with_locations : tile_print_module)(module, &text);
  return tile_tool_write(tool, NULL, unwrap(tool->arena, text.data));
}

int main(int argc, char **argv) {
  return tile_tool_main("tileirdisasm", argc, argv, run);
}
