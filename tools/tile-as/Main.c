// The command line of NVIDIA's tileiras, so that its clients can use us unchanged.
#include "Bytecode/Bytecode.h"
#include "Common/Compiling.h"
#include "tile-as/Report.h"

#include <string.h>

typedef struct {
  CompileFlags compile;
  const char *input, *output;
  const char *host_arch, *host_os, *sanitize;
  const char *remarks, *passed, *missed, *failed, *analysis;
  const char *remark_format, *remarks_file;
  const char *controls;
  Strings previews, libraries;
  bool list_versions;
} Flags;

static TileStatus parse_flags(Tool *tool, Flags *flags, Report *report, bool *answered) {
  *flags = (Flags){.remark_format = "command-line", .remarks_file = "tileir_remarks.yaml"};
  const Option options[] = {
      {"o", "FILE", "Write the cubin here", .value = &flags->output, .alias = "output-file"},
      {"gpu-name", "TARGET", "Compile for this GPU (default: sm_90)", .value = &flags->compile.target, .alias = "arch"},
      OPTIONS_OF_TARGET(flags->compile.features, flags->compile.max_shared),
      OPTION_LEVEL(flags->compile),
      OPTION_LINE_INFO(flags->compile),
      {"g", NULL, "The same as --lineinfo", .flag = &flags->compile.line_info, .alias = "device-debug"},
      {"sanitize", "memcheck", "The same as --lineinfo: compute-sanitizer needs no more", .value = &flags->sanitize},
      {"host-arch", "x86_64|aarch64", "Accepted; a cubin has no host code", .value = &flags->host_arch},
      {"host-os", "linux|windows", "Accepted; a cubin has no host code", .value = &flags->host_os},
      {"w", NULL, "Give no warnings", .flag = &report->hides_warnings},
      {"Werror", NULL, "Make warnings errors", .flag = &report->warnings_are_errors},
      OPTION_PREVIEW(flags->previews),
      {"l", "FILE", "Accepted with --preview=simt, whose calls alone would need it", .list = &flags->libraries},
      {"apply-controls", "FILE", "Ignored with a warning; it tunes NVIDIA's compiler", .value = &flags->controls},
      {"list-versions", NULL, "List the versions of bytecode that are read", .flag = &flags->list_versions},
      {"remarks", "CATEGORY", "Give all remarks of a category: " REMARK_CATEGORIES, .value = &flags->remarks},
      {"remarks-passed", "CATEGORY", "Give those on what was optimised", .value = &flags->passed},
      {"remarks-missed", "CATEGORY", "Give those on what costs speed", .value = &flags->missed},
      {"remarks-failed", "CATEGORY", "The same as --remarks-missed", .value = &flags->failed},
      {"remarks-analysis", "CATEGORY", "Give those on the resources in use", .value = &flags->analysis},
      {"remark-format", "FORMAT", "command-line (the default) or yaml", .value = &flags->remark_format},
      {"remarks-output-file", "FILE", "Write YAML here (default: tileir_remarks.yaml)", .value = &flags->remarks_file},
      OPTION_LIBDEVICE(flags->compile),
      OPTION_PTXAS(flags->compile),
  };
  CommandLine command_line = {"FILE -o FILE [options]",
                              "Compiles Tile IR to a cubin, with the command line of tileiras.",
                              options,
                              COUNT_OF(options),
                              tile_describe_targets(tool),
                              &flags->input,
                              .example = "matmul.tileirbc --gpu-name sm_90 -o matmul.cubin"};
  return tile_parse_command_line(tool, &command_line, answered);
}

static TileStatus check_choice(Tool *tool, const char *option, const char *text, const char *choices) {
  int index = 0;
  return text ? tile_parse_choice(tool, option, text, choices, &index) : TILE_OK;
}

// An option for one kind of remark overrides the one for all.
static TileStatus want_remarks(Tool *tool, const char *option, const char *own, const char *shared, unsigned *wanted) {
  int categories = CATEGORY_NONE;
  if (own || shared)
    TILE_TRY(tile_parse_choice(tool, own ? option : "--remarks", own ? own : shared, REMARK_CATEGORIES, &categories));
  *wanted |= (unsigned)categories;
  return TILE_OK;
}

// These steer parts of NVIDIA's compiler that we lack.
static TileStatus check_unused(Tool *tool, const Flags *flags) {
  TILE_TRY(check_choice(tool, "--host-arch", flags->host_arch, "x86_64|aarch64"));
  TILE_TRY(check_choice(tool, "--host-os", flags->host_os, "linux|windows"));
  TILE_TRY(tile_check_previews(tool, flags->previews));
  if (flags->libraries.count && !flags->previews.count)
    return tile_usage_error(tool, "the library '%s' needs --preview=simt", flags->libraries.items[0]);
  if (flags->controls)
    tile_report(tool->context, TILE_SEVERITY_WARNING, NO_LOCATION,
                "ignoring '%s': controls tune only NVIDIA's compiler", flags->controls);
  return TILE_OK;
}

static TileStatus configure(Tool *tool, Flags *flags, Report *report, CompileSetup *setup) {
  TILE_TRY(check_unused(tool, flags));
  TILE_TRY(check_choice(tool, "--sanitize", flags->sanitize, "memcheck"));
  TILE_TRY(check_choice(tool, "--remark-format", flags->remark_format, "command-line|yaml"));
  report->as_yaml = strcmp(flags->remark_format, "yaml") == 0;
  unsigned *wanted = report->wanted;
  TILE_TRY(want_remarks(tool, "--remarks-passed", flags->passed, flags->remarks, &wanted[REMARK_PASSED]));
  TILE_TRY(want_remarks(tool, "--remarks-missed", flags->missed, flags->remarks, &wanted[REMARK_MISSED]));
  TILE_TRY(want_remarks(tool, "--remarks-failed", flags->failed, NULL, &wanted[REMARK_MISSED]));
  TILE_TRY(want_remarks(tool, "--remarks-analysis", flags->analysis, flags->remarks, &wanted[REMARK_ANALYSIS]));
  flags->compile.line_info |= flags->sanitize != NULL;
  TILE_TRY(tile_parse_compile_flags(tool, &flags->compile, setup));
  tool->show_remarks = wanted[REMARK_PASSED] || wanted[REMARK_MISSED] || wanted[REMARK_ANALYSIS];
  // A hit would hide the compile's warnings, and one from the store itself must not fail a build.
  if (!report->warnings_are_errors)
    TILE_TRY(tile_attach_cache(tool, CACHE_IF_NAMED, &setup->compiler));
  TILE_TRY(tile_require_input(tool, flags->input));
  return flags->output ? TILE_OK : tile_usage_error(tool, "no output file; name one with -o");
}

static TileStatus list_versions(Tool *tool) {
  Text text = {tool->arena};
  for (int minor = BYTECODE_OLDEST_MINOR; minor <= BYTECODE_NEWEST_MINOR; minor++)
    tile_text_printf(&text, "13.%d\n", minor);
  return tile_tool_write(tool, NULL, (Bytes){text.data, text.size});
}

static TileStatus run(Tool *tool) {
  static Report kept; // running out of memory is reported after this frame and its arena have gone
  Report *report = &kept;
  *report = (Report){tool, .yaml = {tool->arena}};
  tool->handler = tile_report_for_client;
  tool->handler_data = report;
  Flags flags;
  bool answered = false;
  TILE_TRY(parse_flags(tool, &flags, report, &answered));
  if (answered || flags.list_versions)
    return answered ? TILE_OK : list_versions(tool);
  CompileSetup setup;
  TILE_TRY(configure(tool, &flags, report, &setup));
  if (strcmp(flags.output, "-") != 0)
    TILE_TRY(tile_check_writable(tool->arena, flags.output));
  Bytes cubin;
  TILE_TRY(tile_compile_file(tool, flags.input, setup, EMIT_CUBIN, &cubin));
  if (report->has_failed)
    return TILE_ERROR_INPUT;
  if (report->as_yaml)
    TILE_TRY(tile_tool_write(tool, flags.remarks_file, (Bytes){report->yaml.data, report->yaml.size}));
  return tile_tool_write(tool, flags.output, cubin);
}

int main(int argc, char **argv) {
  return tile_tool_main("tile-as", argc, argv, run);
}
