#include "Common/Compiling.h"
#include "tile/Trace.h"

#include <string.h>
#include <unistd.h>

static TileStatus choose_host_options(Tool *tool, Emit emit, const char *entry, const char *embed,
                                      CompileSetup *setup) {
  if ((entry || embed) && emit != EMIT_HOST_C)
    return tile_usage_error(tool, "option '--%s' needs --emit=host-c", entry ? "entry" : "embed");
  int is_ptx = false;
  TILE_TRY(tile_parse_choice(tool, "--embed", embed ? embed : "cubin", "cubin|ptx", &is_ptx));
  setup->host_entry = entry;
  setup->embeds_ptx = is_ptx;
  return TILE_OK;
}

static TileStatus run(Tool *tool) {
  CompileFlags flags = {0};
  const char *input = NULL;
  const char *output = "-";
  const char *emit = "ptx";
  const char *entry = NULL;
  const char *embed = NULL;
  bool verify_each = false;
  bool traces = false;
  const Option options[] = {
      {"mcpu", "TARGET", "Compile for this GPU (default: sm_90)", .value = &flags.target},
      OPTIONS_OF_TARGET(flags.features, flags.max_shared),
      OPTION_LEVEL(flags),
      OPTION_DEFINE(flags),
      {"o", "FILE", "Write here (default: standard output)", .value = &output},
      {"emit", "ptx|llvm|cubin|host-c|report", "What to write (default: ptx)", .value = &emit},
      {"entry", "NAME", "For host-c: the one host function to export (default: all public ones)", .value = &entry},
      {"embed", "cubin|ptx", "For host-c: the form of the kernels in it (default: cubin)", .value = &embed},
      {"remarks", NULL, "Say what was optimised, and what costs speed", .flag = &tool->show_remarks},
      OPTION_LINE_INFO(flags),
      {"trace", NULL, "Record trace events, when tile-run --trace runs the PTX", .flag = &traces},
      {"verify-each", NULL, "Run the verifier after every pass", .flag = &verify_each},
      OPTION_LIBDEVICE(flags),
      OPTION_PTXAS(flags),
  };
  CommandLine command_line = {"FILE [options]",
                              "Compiles Tile IR, as text or bytecode, for a GPU.",
                              options,
                              COUNT_OF(options),
                              tile_describe_targets(tool),
                              &input,
                              .example = "matmul.mlir -mcpu=sm_90 -o matmul.ptx"};
  bool answered = false;
  TILE_TRY(tile_parse_command_line(tool, &command_line, &answered));
  if (answered)
    return TILE_OK;
  CompileSetup compile;
  int form = EMIT_PTX;
  TILE_TRY(tile_parse_compile_flags(tool, &flags, &compile));
  TILE_TRY(tile_parse_choice(tool, "--emit", emit, "ptx|llvm|cubin|host-c|report", &form));
  TILE_TRY(choose_host_options(tool, (Emit)form, entry, embed, &compile));
  TILE_TRY(tile_require_input(tool, input));
  if (form == EMIT_CUBIN && strcmp(output, "-") == 0 && isatty(STDOUT_FILENO))
    return tile_usage_error(tool, "a cubin is not for a terminal; name a file with -o");
  compile.compiler.options.verify_each = verify_each;
  TILE_TRY(tile_attach_cache(tool, CACHE_IF_NAMED, &compile.compiler));
  TileTraceSession *session = NULL;
  if (traces) {
    TILE_TRY(tile_trace_session_create(tool->context, NULL, &session));
    TILE_TRY(tile_trace_session_enter(session));
  }
  Bytes code;
  TILE_TRY(tile_compile_file(tool, input, compile, (Emit)form, &code));
  return tile_tool_write(tool, output, code);
}

int main(int argc, char **argv) {
  return tile_tool_main("tile-llc", argc, argv, run);
}
