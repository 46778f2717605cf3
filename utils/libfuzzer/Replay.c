// The main of a fuzzer that is built without libFuzzer: it runs each file that is named, once.
#include "Harness.h"

#include "Common/Tool.h"

#include <stdio.h>

static TileStatus run(Tool *tool) {
  if (tool->argc < 2)
    return tile_usage_error(tool, "expected the files to replay");
  for (int i = 1; i < tool->argc; i++) {
    Bytes contents;
    TILE_TRY(tile_read_file(tool->arena, tool->argv[i], &contents));
    fprintf(stderr, "replaying %s\n", tool->argv[i]);
    // The copy has no byte to spare, so that sanitizers see any overrun.
    LLVMFuzzerTestOneInput(tile_duplicate(tool->arena, contents.data, contents.size), contents.size);
  }
  return TILE_OK;
}

int main(int argc, char **argv) {
  return tile_tool_main(argv[0], argc, argv, run);
}
