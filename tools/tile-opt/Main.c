#include "Expectations.h"

#include "Asm/Template.h"
#include "Bytecode/Bytecode.h"
#include "Common/Options.h"
#include "Driver/Input.h"
#include "Transforms/PassManager.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char separator[] = "// -----";

typedef struct {
  Tool *tool;
  const char *input, *output, *passes;
  bool list_passes, print_after_all, time_passes, print_locations, split_input, verify_diagnostics;
  int bytecode_version; // 0 for text
  ParseOptions parse;
  PassSettings settings;
  Text out;
} Job;

static void print_module(const Job *job, const Module *module, Text *out) {
  if (job->print_locations)
    tile_print_module_with_locations(module, out);
  else
    tile_print_module(module, out);
}

static void after_pass(const char *name, const Module *module, double seconds, void *data) {
  const Job *job = data;
  if (job->time_passes)
    fprintf(stderr, "%10.3f ms  %s\n", 1000 * seconds, name);
  if (!job->print_after_all)
    return;
  Text text = {tile_arena_create(job->tool->context)};
  print_module(job, module, &text);
  fprintf(stderr, "// After %s\n%s", name, tile_text_string(&text));
  tile_arena_destroy(text.arena);
}

static TileStatus process_module(Job *job, Module *module) {
  if (job->passes)
    TILE_TRY(tile_run_pipeline(module, job->passes, &job->settings));
  if (!job->bytecode_version) {
    print_module(job, module, &job->out);
    return TILE_OK;
  }
  TILE_TRY(tile_require_specialized(module));
  if (job->out.size)
    return tile_error(module->context, module->location, "a bytecode file holds one module, and this is a second");
  return tile_write_bytecode(module, job->bytecode_version, &job->out);
}

static TileStatus process(Job *job, const char *file_name, Bytes contents) {
  Modules modules = {0};
  TileStatus status = tile_read_modules(job->tool->arena, file_name, contents, job->parse, &modules);
  for (size_t i = 0; i < modules.count; i++) {
    if (status == TILE_OK)
      status = process_module(job, modules.items[i]);
    tile_module_destroy(modules.items[i]);
  }
  return status;
}

// Takes the text up to the next separator off `rest`, and counts the lines that go.
static Bytes take_part(Bytes *rest, uint32_t *line_number, bool *has_code) {
  Bytes part = {rest->data, 0};
  while (rest->size) {
    Bytes line = tile_take_line(rest);
    ++*line_number;
    if (strncmp(line.data, separator, strlen(separator)) == 0)
      break;
    part.size += line.size;
    size_t indent = strspn(line.data, " \t\r\n");
    *has_code |= indent < line.size && strncmp(line.data + indent, "//", 2) != 0;
  }
  return part;
}

static TileStatus process_parts(Job *job, const char *file_name, Bytes contents) {
  TileStatus status = TILE_OK;
  for (uint32_t line = 1; contents.size;) {
    bool has_code = false;
    job->parse.first_line = line;
    Bytes part = take_part(&contents, &line, &has_code);
    if (has_code && job->out.size && !job->bytecode_version)
      tile_text_printf(&job->out, "%s\n", separator);
    if (has_code && process(job, file_name, part) != TILE_OK)
      status = TILE_ERROR_INPUT;
  }
  return status;
}

static TileStatus process_file(Job *job) {
  Tool *tool = job->tool;
  Bytes contents;
  TILE_TRY(tile_read_file(tool->arena, job->input, &contents));
  if (!tile_is_bytecode(contents)) // separators and expectations are found by line
    contents = tile_plain_text(tool->arena, contents);
  const char *file_name = tile_input_name(job->input);
  Expectations *expectations = job->verify_diagnostics ? NEW(tool->arena, Expectations) : NULL;
  if (expectations)
    TILE_TRY(tile_expectations_begin(expectations, tool, file_name, contents));
  bool splits = job->split_input && !tile_is_bytecode(contents);
  size_t outer = tile_begin_budget(tool->context);
  TileStatus status = splits ? process_parts(job, file_name, contents) : process(job, file_name, contents);
  tile_end_budget(tool->context, outer);
  TILE_TRY(expectations ? tile_expectations_end(expectations) : status);
  return tile_tool_write(tool, job->output, (Bytes){job->out.data, job->out.size});
}

static TileStatus list_passes(Job *job) {
  for (size_t i = 0; tile_pass_info(i); i++)
    tile_text_printf(&job->out, "%-18s %s\n", tile_pass_info(i)->name, tile_pass_info(i)->summary);
  return tile_tool_write(job->tool, job->output, (Bytes){job->out.data, job->out.size});
}

static TileStatus parse_bytecode_version(Job *job, const char *version) {
  if (!version)
    return TILE_OK;
  TILE_TRY(
      tile_parse_choice(job->tool, "--emit-bytecode", version, "13.1|13.2|13.3|13.4|13.5", &job->bytecode_version));
  job->bytecode_version += BYTECODE_OLDEST_MINOR;
  if (strcmp(job->output, "-") == 0 && isatty(STDOUT_FILENO))
    return tile_usage_error(job->tool, "bytecode is not for a terminal; name a file with -o");
  return TILE_OK;
}

static TileStatus run(Tool *tool) {
  Job job = {tool, .output = "-", .parse = {.allow_schedule = true}, .out = {tool->arena}};
  Target changed;
  job.settings = (PassSettings){&changed, .verify_each = true, .after_pass = after_pass, .data = &job};
  const char *target = NULL;
  const char *features = NULL;
  const char *max_shared = NULL;
  const char *level = "3";
  const char *version = NULL;
  const Option options[] = {
      {"passes", "A,B{KEY=VALUE}", "Run these passes; 'default' is those of a whole compile", .value = &job.passes},
      {"mcpu", "TARGET", "Plan for this GPU (default: sm_90)", .value = &target},
      OPTIONS_OF_TARGET(features, max_shared),
      {"O", "0|1|2|3", "The level of optimisation (default: 3)", .value = &level},
      {"o", "FILE", "Write here (default: standard output)", .value = &job.output},
      {"emit-bytecode", "13.N", "Write bytecode of this version (default: 13.3)", .value = &version, .implied = "13.3"},
      {"list-passes", NULL, "List the passes", .flag = &job.list_passes},
      {"print-after-all", NULL, "Print the module to standard error after each pass", .flag = &job.print_after_all},
      {"print-locations", NULL, "Print each op's source line as loc(...)", .flag = &job.print_locations},
      {"time-passes", NULL, "Print how long each pass takes", .flag = &job.time_passes},
      {"remarks", NULL, "Say what was optimised, and what costs speed", .flag = &tool->show_remarks},
      {"split-input-file", NULL, "Treat each part between '// -----' lines alone", .flag = &job.split_input},
      {"verify-diagnostics", NULL, "Check diagnostics against expected-* comments", .flag = &job.verify_diagnostics},
      {"allow-test-ops", NULL, "Admit testing$func, and ops outside an entry", .flag = &job.parse.allow_test_ops},
  };
  CommandLine command_line = {"FILE [options]",
                              "Reads Tile IR as text or bytecode, runs passes on it, and writes it.",
                              options,
                              COUNT_OF(options),
                              .input = &job.input,
                              .example = "matmul.mlir -passes=canonicalize,cse"};
  bool answered = false;
  TILE_TRY(tile_parse_command_line(tool, &command_line, &answered));
  if (answered)
    return TILE_OK;
  if (job.list_passes)
    return list_passes(&job);
  const Target *gpu = tile_default_target();
  TargetChanges changes;
  TILE_TRY(tile_parse_target(tool, target, &gpu));
  TILE_TRY(tile_parse_changes(tool, features, max_shared, &changes));
  TILE_TRY(tile_change_target(tool->context, gpu, &changes, &changed));
  TILE_TRY(tile_parse_choice(tool, "-O", level, "0|1|2|3", &job.settings.opt_level));
  TILE_TRY(parse_bytecode_version(&job, version));
  TILE_TRY(tile_require_input(tool, job.input));
  return process_file(&job);
}

int main(int argc, char **argv) {
  return tile_tool_main("tile-opt", argc, argv, run);
}
