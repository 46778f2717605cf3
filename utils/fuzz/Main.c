#include "Common/Options.h"
#include "Support/System.h"
#include "fuzz/Generator.h"
#include "fuzz/Shrink.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_JOBS = 256, MOST_SECONDS = 86400, SHRUNK_OF_A_KIND = 3 };

typedef struct {
  uint64_t seed;
  Verdict verdict;
} Failure;

typedef struct {
  Tool *tool;
  const char *input, *folder;
  uint64_t first_seed, shrink_seconds;
  bool prints, explains_skips;
  SourceFile file;
  Batch batch;
  VECTOR(Failure) failures;
} Fuzzer;

static TileStatus parse_number(Tool *tool, const char *option, const char *text, uint64_t least, uint64_t most,
                               uint64_t *number) {
  char *end = NULL;
  *number = strtoull(text, &end, 10);
  if (*text < '0' || *text > '9' || *end || *number < least || *number > most)
    return tile_usage_error(tool, "option '--%s' takes a number from %" PRIu64 " to %" PRIu64 ", but got '%s'", option,
                            least, most, text);
  return TILE_OK;
}

static TileStatus parse_options(Fuzzer *fuzzer, bool *answered) {
  Tool *tool = fuzzer->tool;
  Batch *batch = &fuzzer->batch;
  Judge *judge = &batch->check.judge;
  const char *target = NULL;
  const char *seed = "0";
  const char *count = "1";
  const char *device = "sim";
  const char *jobs = "1";
  const char *timeout = "120";
  const char *shrink = "30";
  const Option options[] = {
      {"seed", "N", "The first seed (default: 0)", .value = &seed},
      {"count", "N", "How many seeds to check (default: 1)", .value = &count},
      {"device", "sim|cuda", "What to compare with the interpreter (default: sim)", .value = &device},
      {"assemble", NULL, "Run ptxas on the PTX too", .flag = &batch->check.assembles},
      {"ptxas", "FILE", "Assemble with this one", .value = &batch->check.ptxas},
      {"judge", "PATH", "Check on a GPU the code of this tileiras, or this folder of it", .value = &judge->path},
      {"save-cubins", "FOLDER", "Only fill such a folder, which needs no GPU", .value = &judge->saved},
      {"mcpu", "TARGET", "Compile for this GPU (default: the seed's, or for that folder sm_90)", .value = &target},
      {"mattr", "+A,-B", "Switch these features on or off (default: the seed's)",
       .value = &batch->check.machine.features},
      {"explain-skips", NULL, "Say why each case that cannot be run is skipped", .flag = &fuzzer->explains_skips},
      {"jobs", "N", "Processes to run at once (default: 1)", .value = &jobs},
      {"timeout", "SECONDS", "The most that one case may take (default: 120)", .value = &timeout},
      {"o", "FOLDER", "Shrink failures, and write them there as SEED.mlir", .value = &fuzzer->folder},
      {"shrink-time", "SECONDS", "The most to spend on shrinking one failure (default: 30)", .value = &shrink},
      {"print", NULL, "Print the cases instead of checking them", .flag = &fuzzer->prints},
  };
  CommandLine command_line = {"[FILE] [options]",
                              "Generates Tile IR programs, or reads one that it wrote, and checks that the compiled "
                              "code agrees with the interpreter.",
                              options,
                              COUNT_OF(options),
                              NULL,
                              &fuzzer->input,
                              .example = "--count 1000 --jobs 4 -o failures"};
  TILE_TRY(tile_parse_command_line(tool, &command_line, answered));
  if (*answered)
    return TILE_OK;
  int is_gpu = 0;
  uint64_t job_count = 0;
  uint64_t seconds = 0;
  TILE_TRY(tile_parse_choice(tool, "--device", device, "sim|cuda", &is_gpu));
  TILE_TRY(parse_number(tool, "seed", seed, 0, INT64_MAX, &fuzzer->first_seed));
  TILE_TRY(parse_number(tool, "count", count, 1, INT64_MAX, &batch->count));
  TILE_TRY(parse_number(tool, "jobs", jobs, 1, MOST_JOBS, &job_count));
  TILE_TRY(parse_number(tool, "timeout", timeout, 1, MOST_SECONDS, &seconds));
  TILE_TRY(parse_number(tool, "shrink-time", shrink, 0, MOST_SECONDS, &fuzzer->shrink_seconds));
  if (fuzzer->input && (fuzzer->folder || fuzzer->prints || fuzzer->first_seed || batch->count > 1 ||
                        (target && !judge->saved) || batch->check.machine.features))
    return tile_usage_error(
        tool, "options '--seed', '--count', '-o', '--print', '-mcpu' and '-mattr' are for generated cases, not a file");
  if (judge->saved && !judge->path)
    return tile_usage_error(tool, "option '--save-cubins' needs '--judge'");
  TILE_TRY(tile_parse_changes(tool, batch->check.machine.features, NULL, &(TargetChanges){0}));
  if (judge->saved)
    TILE_TRY(tile_parse_target(tool, target ? target : tile_default_target()->name, &batch->check.gpu));
  else
    TILE_TRY(tile_parse_target(tool, target, &batch->check.machine.target));
  batch->check.assembles |= batch->check.ptxas != NULL;
  batch->check.device = (is_gpu || judge->path) && !judge->saved ? DEVICE_CUDA : DEVICE_SIM;
  batch->check.dump_dir = tile_tool_dump_dir();
  batch->jobs = (int)job_count;
  batch->seconds = (unsigned)seconds;
  return TILE_OK;
}

static SourceFile make_case(Arena *arena, uint64_t index, const Fuzzer *fuzzer) {
  if (fuzzer->input)
    return fuzzer->file;
  uint64_t seed = fuzzer->first_seed + index;
  Text text = {arena};
  fuzz_generate(fuzz_choices_create(arena, seed, NULL), seed, fuzzer->batch.check.machine, &text);
  return (SourceFile){tile_format(arena, "seed %" PRIu64, seed), {text.data, text.size}};
}

static TileStatus check_case(Arena *arena, uint64_t index, const CheckOptions *options, Verdict *verdict, void *data) {
  const Fuzzer *fuzzer = data;
  SourceFile file = make_case(arena, index, fuzzer);
  TILE_TRY(fuzz_check(arena, &file, options, verdict));
  if (verdict->is_skipped && fuzzer->explains_skips)
    fprintf(stderr, "%s is skipped: %s\n", file.name, verdict->message);
  return TILE_OK;
}

static TileStatus print_cases(Fuzzer *fuzzer) {
  TileStatus status = TILE_OK;
  for (uint64_t index = 0; index < fuzzer->batch.count && status == TILE_OK; index++) {
    Arena *arena = tile_arena_create(fuzzer->tool->context);
    status = tile_tool_write(fuzzer->tool, NULL, make_case(arena, index, fuzzer).text);
    tile_arena_destroy(arena);
  }
  return status;
}

static void take_failure(uint64_t index, const Verdict *verdict, void *data) {
  Fuzzer *fuzzer = data;
  Failure failure = {fuzzer->first_seed + index, *verdict};
  VECTOR_PUSH(fuzzer->tool->arena, &fuzzer->failures, failure);
  const char *name = fuzzer->input ? fuzzer->input : tile_format(fuzzer->tool->arena, "seed %" PRIu64, failure.seed);
  tile_report(fuzzer->tool->context, TILE_SEVERITY_ERROR, NO_LOCATION, "%s, while %s: %s", name, verdict->stage,
              verdict->message);
}

static const char *shrunk_path(const Fuzzer *fuzzer, Arena *arena, uint64_t seed) {
  return tile_format(arena, "%s/%" PRIu64 ".mlir", fuzzer->folder, seed);
}

static TileStatus write_shrunk(const Fuzzer *fuzzer, Arena *arena, const Batch *settings, Verdict *resident,
                               Failure failure) {
  Text shrunk;
  TILE_TRY(fuzz_shrink(arena, settings, failure.seed, (unsigned)fuzzer->shrink_seconds, resident, &failure.verdict,
                       &shrunk));
  for (char *end = failure.verdict.message; (end = strchr(end, '\n'));)
    *end = ' ';
  // The symptom goes last, so that the lines that it names stay right.
  tile_text_printf(&shrunk, "// Failed while %s: %s\n", failure.verdict.stage, failure.verdict.message);
  return tile_write_file(arena, shrunk_path(fuzzer, arena, failure.seed), (Bytes){shrunk.data, shrunk.size});
}

static bool is_wrong_answer(const Failure *failure) {
  return strcmp(failure->verdict.stage, "comparing") == 0;
}

// A wrong answer harms no process, so each is shrunk within one worker.
static TileStatus shrink_wrong_answer(Arena *arena, uint64_t index, const CheckOptions *options, Verdict *verdict,
                                      void *data) {
  const Fuzzer *fuzzer = data;
  if (!is_wrong_answer(&fuzzer->failures.items[index]))
    return TILE_OK;
  TILE_TRY(write_shrunk(fuzzer, arena, &(Batch){*options}, verdict, fuzzer->failures.items[index]));
  return strcmp(verdict->stage, "running") == 0 ? TILE_ERROR_DEVICE : TILE_OK; // which replaces the worker
}

static void ignore_failure(uint64_t index, const Verdict *verdict, void *data) {
  (void)index;
  (void)verdict;
  (void)data;
}

static TileStatus shrink_failures(Fuzzer *fuzzer) {
  Batch batch = fuzzer->batch;
  batch.count = fuzzer->failures.count;
  batch.seconds += (unsigned)fuzzer->shrink_seconds;
  batch.check_case = shrink_wrong_answer;
  batch.take_failure = ignore_failure;
  // A worker shows that it has shrunk a failure by its file, so none may be left from an earlier run.
  Arena *scratch = tile_arena_create(fuzzer->tool->context);
  for (size_t i = 0; i < fuzzer->failures.count; i++)
    unlink(shrunk_path(fuzzer, scratch, fuzzer->failures.items[i].seed));
  tile_arena_destroy(scratch);
  TileStatus status = batch.count ? fuzz_run_batch(fuzzer->tool->context, &batch) : TILE_OK;
  const Failure *failures = fuzzer->failures.items;
  for (size_t i = 0; i < fuzzer->failures.count && status == TILE_OK; i++) {
    int alike = 0;
    for (size_t earlier = 0; earlier < i; earlier++)
      alike += fuzz_fail_alike(&failures[earlier].verdict, &failures[i].verdict);
    Arena *arena = tile_arena_create(fuzzer->tool->context);
    const char *path = shrunk_path(fuzzer, arena, failures[i].seed);
    bool is_left = is_wrong_answer(&failures[i]) ? access(path, F_OK) != 0 : alike < SHRUNK_OF_A_KIND;
    if (is_left && strcmp(failures[i].verdict.stage, "generating") != 0) // the shrinker runs the generator here
      status = write_shrunk(fuzzer, arena, &fuzzer->batch, NULL, failures[i]);
    if (access(path, F_OK) == 0)
      tile_report(fuzzer->tool->context, TILE_SEVERITY_NOTE, NO_LOCATION, "wrote %s", path);
    tile_arena_destroy(arena);
  }
  return status;
}

static void remove_folder(void *path) {
  tile_remove_tree(path);
}

// The compiler leaves a reproducer in TMPDIR for each internal error, and shrinking makes hundreds.
static TileStatus confine_temporary_files(Arena *arena) {
  Text path = {arena};
  tile_text_printf(&path, "%s/tile-fuzz-XXXXXX", tile_temporary_folder());
  if (!mkdtemp(path.data))
    return tile_fail_file(arena, "create", path.data, errno);
  tile_arena_defer(arena, remove_folder, path.data);
  setenv("TMPDIR", path.data, true);
  return TILE_OK;
}

static TileStatus make_folder(Arena *arena, const char *path) {
  return path && mkdir(path, 0777) != 0 && errno != EEXIST ? tile_fail_file(arena, "create", path, errno) : TILE_OK;
}

static TileStatus write_summary(const Fuzzer *fuzzer) {
  const Batch *batch = &fuzzer->batch;
  Text summary = {fuzzer->tool->arena};
  tile_text_printf(&summary, "%" PRIu64 " %s, %zu failed", batch->count - batch->skipped - fuzzer->failures.count,
                   batch->check.judge.saved ? "saved" : "passed", fuzzer->failures.count);
  if (batch->skipped)
    tile_text_printf(&summary, ", %" PRIu64 " skipped", batch->skipped);
  tile_text_put(&summary, "\n");
  return tile_tool_write(fuzzer->tool, NULL, (Bytes){summary.data, summary.size});
}

static TileStatus run_tool(Tool *tool) {
  Fuzzer fuzzer = {tool, .batch = {.check_case = check_case, .take_failure = take_failure, .data = &fuzzer}};
  bool answered = false;
  TILE_TRY(parse_options(&fuzzer, &answered));
  if (answered)
    return TILE_OK;
  if (fuzzer.prints)
    return print_cases(&fuzzer);
  fuzzer.file.name = fuzzer.input;
  if (fuzzer.input)
    TILE_TRY(tile_read_file(tool->arena, fuzzer.input, &fuzzer.file.text));
  TILE_TRY(make_folder(tool->arena, fuzzer.folder));
  TILE_TRY(make_folder(tool->arena, fuzzer.batch.check.judge.saved));
  TILE_TRY(confine_temporary_files(tool->arena));
  TILE_TRY(fuzz_run_batch(tool->context, &fuzzer.batch));
  TILE_TRY(write_summary(&fuzzer));
  if (fuzzer.folder)
    TILE_TRY(shrink_failures(&fuzzer));
  if (fuzzer.batch.skipped == fuzzer.batch.count)
    return tile_error(tool->context, NO_LOCATION, "every case was skipped; '--explain-skips' says why");
  return fuzzer.failures.count ? TILE_ERROR_DEVICE : TILE_OK;
}

int main(int argc, char **argv) {
  return tile_tool_main("tile-fuzz", argc, argv, run_tool);
}
