// Runs a command with every known front end pointed at our `tileiras`.
#include "Common/Options.h"
#include "tile-exec/Clients.h"
#include "tile-exec/Doctor.h"
#include "tile-exec/SelfTest/SelfTest.h"
#include "tile-exec/SelfTest/Trial.h"

#include <errno.h>
#include <unistd.h>

static TileStatus execute(Tool *tool, const char *tileiras, Strings command) {
  TILE_TRY(tile_point_clients_at(tool, tileiras, command));
  const char *program = command.items[0];
  VECTOR_PUSH(tool->arena, &command, NULL);
  execvp(program, (char *const *)command.items);
  return tile_fail_file(tool->arena, "run", program, errno);
}

static TileStatus run(Tool *tool) {
  if (tile_is_trial(tool))
    return tile_run_trial(tool);
  bool is_doctor = false;
  bool is_self_test = false;
  PythonFlags python = {0};
  Strings command = {0};
  const Option options[] = {
      {"device", "interp|sim", "Run cuTile Python's kernels with no GPU, and check them", .value = &python.device},
      {"mcpu", "TARGET", "With --device, the GPU to pass for (default: sm_90)", .value = &python.target},
      {"no-check", NULL, "With --device, do not look for races and undefined elements", .flag = &python.skips_checks},
      {"remarks", NULL, "Report on each cuTile Python kernel: what it uses, and what costs speed",
       .flag = &python.reports},
      {"dump", "FOLDER", "Write the Tile IR, PTX and resources of each cuTile Python kernel",
       .value = &python.dump_folder},
      {"trace", "FILE", "Write a timeline of cuTile Python's kernels, for Perfetto", .value = &python.trace_file},
      {"doctor", NULL, "Report the driver, GPU, ptxas, libdevice and cache, and run nothing", .flag = &is_doctor},
      {"self-test", NULL, "Check our code on the GPU, or with --device sim; arguments name the kernels to try",
       .flag = &is_self_test},
  };
  CommandLine command_line = {"[options] COMMAND [ARGUMENT]...",
                              "Runs a command so that cuTile Python, nvcc, cutile-rs, cuTile.jl and Triton-to-tile-IR "
                              "compile with TileCodegen.\n"
                              "With --device, a cuTile Python program needs no GPU.",
                              options,
                              COUNT_OF(options),
                              .command = &command,
                              .example = "--device interp python matmul.py"};
  bool answered = false;
  TILE_TRY(tile_parse_command_line(tool, &command_line, &answered));
  if (answered)
    return TILE_OK;
  if (is_self_test && is_doctor)
    return tile_usage_error(tool, "give either --self-test or --doctor");
  if (is_self_test)
    return tile_run_self_test(tool, &python, command);
  if (!is_doctor && !command.count)
    return tile_usage_error(tool, "no command; see 'tile-exec --help'");
  TILE_TRY(tile_pass_python_flags(tool, &python));
  const char *tileiras = NULL;
  TILE_TRY(tile_find_own_tileiras(tool, &tileiras));
  if (is_doctor)
    return tile_run_doctor(tool, tileiras, command.count ? command.items[0] : NULL);
  return execute(tool, tileiras, command);
}

int main(int argc, char **argv) {
  return tile_tool_main("tile-exec", argc, argv, run);
}
