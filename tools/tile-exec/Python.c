// cuTile Python prefers NVIDIA's pip package to PATH, so each Python loads a hook of ours: see python/ in the sources.
#include "Support/Process.h"
#include "Support/System.h"
#include "tile-exec/Clients.h"
#include "tile-exec/Paths.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

// Calls a function of tilecodegen._probe. The current folder is dropped, so that none of the user's files is imported.
static const char probe[] = "import sys\n"
                            "sys.path[:] = [sys.argv[1], *filter(None, sys.path)]\n"
                            "from tilecodegen import _probe\n"
                            "getattr(_probe, sys.argv[2])()\n";

static const char *hook_folder(Arena *arena, const char *tileiras) {
  return tile_format(arena, "%s/python", tile_folder_of(arena, tileiras));
}

void tile_point_python_at(Tool *tool, const char *tileiras) {
  const char *folder = hook_folder(tool->arena, tileiras);
  const char *others = tile_environment("PYTHONPATH");
  tile_set_variable(tool, "PYTHONPATH", others ? tile_format(tool->arena, "%s:%s", folder, others) : folder);
  tile_set_variable(tool, "TILE_EXEC_TILEIRAS", tileiras);
}

static TileStatus pass_device(Tool *tool, const PythonFlags *flags) {
  if (!flags->device && (flags->target || flags->skips_checks))
    return tile_usage_error(tool, "option '%s' needs --device", flags->target ? "-mcpu" : "--no-check");
  if (!flags->device)
    return TILE_OK;
  const Target *target = tile_default_target();
  TILE_TRY(tile_parse_choice(tool, "--device", flags->device, "interp|sim", &(int){0}));
  TILE_TRY(tile_parse_target(tool, flags->target, &target));
  tile_set_variable(tool, "TILE_EXEC_DEVICE", flags->device);
  tile_set_variable(tool, "TILE_EXEC_TARGET", target->name);
  tile_set_variable(tool, "TILE_EXEC_CHECK", flags->skips_checks ? "" : "1");
  return TILE_OK;
}

// The command may change its folder before it writes.
static TileStatus pass_path(Tool *tool, const char *variable, const char *path) {
  const char *folder = path[0] == '/' ? "" : tile_real_path(tool->arena, ".");
  if (!folder)
    return tile_fail_file(tool->arena, "find", path, errno);
  tile_set_variable(tool, variable, tile_format(tool->arena, "%s%s%s", folder, *folder ? "/" : "", path));
  return TILE_OK;
}

TileStatus tile_pass_python_flags(Tool *tool, const PythonFlags *flags) {
  TILE_TRY(pass_device(tool, flags));
  if (flags->reports)
    tile_set_variable(tool, "TILE_EXEC_REMARKS", "1");
  if (flags->dump_folder) {
    TILE_TRY(tile_make_dump_folder(tool, flags->dump_folder));
    TILE_TRY(pass_path(tool, "TILE_EXEC_DUMP", flags->dump_folder));
  }
  if (!flags->trace_file)
    return TILE_OK;
  TILE_TRY(tile_check_writable(tool->arena, flags->trace_file));
  tile_set_variable(tool, "TILE_EXEC_PROCESS", tile_format(tool->arena, "%d", (int)getpid()));
  return pass_path(tool, "TILE_EXEC_TRACE", flags->trace_file);
}

// `option` is one for the interpreter. The answer is its output, less the last line feed.
static bool ask(Tool *tool, const char *tileiras, const char *python, const char *option, const char *question,
                const char **answer) {
  const char *command[] = {python, option, "-c", probe, hook_folder(tool->arena, tileiras), question, NULL};
  ProcessResult result;
  bool has_run = tile_run_process(tool->arena, command, NULL, &result) == TILE_OK;
  *answer = tile_duplicate_string(tool->arena, result.output.data, result.output.size - (result.output.size > 0));
  return has_run && !result.failure;
}

// Those of Python's own options that keep the hook from loading, as one, or NULL. Options end at the script, -c or -m.
static const char *find_isolation(Arena *arena, Strings command) {
  Text found = {arena};
  for (size_t i = 1; i < command.count && command.items[i][0] == '-' && command.items[i][1]; i++) {
    const char *end = command.items[i] + 1;
    for (; !strchr("cmWX-", *end); end++)
      if (strchr("EIS", *end))
        tile_text_printf(&found, "%s%c", found.size ? "" : "-", *end);
    if (*end && *end != 'W' && *end != 'X')
      break;
    i += *end && !end[1]; // the value of -W or -X
  }
  return found.data;
}

TileStatus tile_check_python_options(Tool *tool, const char *tileiras, Strings command) {
  const char *python = tile_find_program(tool->arena, command.items[0]);
  const char *option = python && tile_name_begins(python, "python") ? find_isolation(tool->arena, command) : NULL;
  const char *answer = NULL;
  if (!option || ask(tool, tileiras, python, option, "check_without_hook", &answer))
    return TILE_OK;
  return tile_error(tool->context, NO_LOCATION, "%s", answer);
}

static const char *python_for(Arena *arena, const char *program) {
  const char *path = program ? tile_find_program(arena, program) : NULL;
  if (path && tile_name_begins(path, "python"))
    return path;
  // A script that pip installed, such as pytest, lies beside its environment's Python.
  const char *folder = path ? tile_folder_of(arena, path) : NULL;
  bool is_in_environment = folder && access(tile_format(arena, "%s/../pyvenv.cfg", folder), F_OK) == 0;
  return tile_find_program(arena, is_in_environment ? tile_format(arena, "%s/python3", folder) : "python3");
}

bool tile_describe_python(Tool *tool, const char *tileiras, const char *program, const char **description) {
  const char *python = python_for(tool->arena, program);
  const char *answer = NULL;
  bool is_ours = !python || ask(tool, tileiras, python, "-B", "describe", &answer);
  *description = python ? tile_format(tool->arena, "%s: %s", python, answer) : "none on PATH";
  return is_ours;
}
