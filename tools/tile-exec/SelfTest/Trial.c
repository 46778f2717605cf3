#include "tile-exec/SelfTest/Trial.h"

#include "Asm/Asm.h"
#include "Common/Options.h"
#include "Driver/LargeShared.h"
#include "Runtime/Code.h"
#include "tile-exec/SelfTest/Compare.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The first is for a launch on a GPU, which takes milliseconds. The second is for each other step.
enum { LAUNCH_LIMIT_SECONDS = 3, STEP_LIMIT_SECONDS = 60 };

// A switch must not pass for a cure because a race happened to stay away, so its trial goes on for longer.
static const double usual_repeat_seconds = 0.2, cure_repeat_seconds = 0.6;

typedef struct {
  Tool *tool;
  const Target *target;
  TestModule test;
  TileCache *cache; // in memory, so that making the cubin does not compile again
} Subject;

// ---- The time limit ----

static _Noreturn void exit_with(const char *message, size_t size) {
  (void)!write(STDERR_FILENO, message, size);
  _exit(EXIT_FAILURE);
}

static void end_launch(int number) {
  static const char message[] = "error: the kernel hangs\n";
  (void)number;
  exit_with(message, sizeof message - 1);
}

static void end_step(int number) {
  static const char message[] = "error: the compiler, the driver or the simulator hangs\n";
  (void)number;
  exit_with(message, sizeof message - 1);
}

// For the next step, which may be a launch on a GPU.
static void limit_time(bool is_on_gpu) {
  signal(SIGALRM, is_on_gpu ? end_launch : end_step);
  alarm(is_on_gpu ? LAUNCH_LIMIT_SECONDS : STEP_LIMIT_SECONDS);
}

// ---- Code ----

// The cubin is made as tile-as makes it for a front end.
static TileStatus compile(const Subject *subject, const char *switches, bool wants_cubin, Image *image) {
  Tool *tool = subject->tool;
  Compiler compiler = {{subject->target, .opt_level = 3}, subject->cache, wants_cubin};
  TILE_TRY(tile_parse_changes(tool, switches, NULL, &compiler.options.changes));
  tile_identify_compiler(tool->arena, &compiler);
  TileArtifact code;
  TILE_TRY(
      tile_obtain_code(tool->arena, &(CodeRequest){&compiler, subject->test.module, &subject->test.values}, &code));
  *image = (Image){.cubin = tile_code_member(&code, MEMBER_CUBIN), .arena = tool->arena};
  return tile_artifact_part(tool->context, &code, TILE_PART_DEVICE_SOURCE, &image->ptx.data, &image->ptx.size);
}

static TileStatus is_changed_by_last_switch(const Subject *subject, const char *switches, Bytes ptx, bool *is_changed) {
  const char *last = strrchr(switches, ',');
  Image before;
  TILE_TRY(compile(subject, tile_duplicate_string(subject->tool->arena, switches, last ? (size_t)(last - switches) : 0),
                   false, &before));
  *is_changed = !tile_bytes_equal(ptx, before.ptx.data);
  return TILE_OK;
}

static TileStatus dump(const Subject *subject, Bytes ptx) {
  Arena *arena = subject->tool->arena;
  char **arguments = subject->tool->argv;
  const char *stem =
      tile_format(arena, "%s/%s%s", arguments[TRIAL_FOLDER], arguments[TRIAL_KERNEL], arguments[TRIAL_SWITCHES]);
  Text text = {arena};
  tile_print_module(subject->test.module, &text);
  TILE_TRY(tile_write_file(arena, tile_format(arena, "%s.mlir", stem), (Bytes){text.data, text.size}));
  return tile_write_file(arena, tile_format(arena, "%s.ptx", stem), ptx);
}

// ---- The trial ----

static TileStatus say(Tool *tool, const char *text) {
  const char *line = tile_format(tool->arena, "%s\n", text);
  return tile_tool_write(tool, NULL, (Bytes){line, strlen(line)});
}

static TileStatus assemble(const Subject *subject, const char *switches, Image *image) {
  Arena *arena = subject->tool->arena;
  bool wanted_large_shared = tile_needs_large_shared(arena, image->ptx, subject->target);
  TILE_TRY(compile(subject, switches, true, image));
  if (wanted_large_shared && !tile_needs_large_shared(arena, image->ptx, subject->target))
    return say(subject->tool, SAYS_LACKED_LARGE_SHARED);
  return TILE_OK;
}

static TileStatus check(const Subject *subject, const char *switches, Image image) {
  Tool *tool = subject->tool;
  int uses_gpu = 0;
  TILE_TRY(tile_parse_choice(tool, "--device", tool->argv[TRIAL_DEVICE], "sim|cuda", &uses_gpu));
  Experiment experiment = {NULL, &subject->test, image,
                           strstr(switches, ",-") || *switches == '-' ? cure_repeat_seconds : usual_repeat_seconds,
                           limit_time};
  TILE_TRY(tile_device_open(tool->arena, &(DeviceOptions){uses_gpu ? DEVICE_CUDA : DEVICE_SIM, subject->target},
                            &experiment.device));
  if (uses_gpu)
    TILE_TRY(assemble(subject, switches, &experiment.image));
  double teraflops = 0;
  TileStatus status = tile_compare_with_interpreter(&experiment, &teraflops);
  limit_time(false);
  return status == TILE_OK ? say(tool, tile_format(tool->arena, SAYS_PASSED "%g", teraflops)) : status;
}

static void destroy_cache(void *cache) {
  tile_cache_destroy(cache);
}

bool tile_is_trial(const Tool *tool) {
  return tool->argc == TRIAL_ARGUMENT_COUNT && strcmp(tool->argv[TRIAL_MARK], TRIAL_OPTION) == 0 &&
         tile_find_test_kernel(tool->argv[TRIAL_KERNEL]);
}

TileStatus tile_run_trial(Tool *tool) {
  const char *switches = tool->argv[TRIAL_SWITCHES];
  Subject subject = {tool};
  limit_time(false);
  TILE_TRY(tile_parse_target(tool, tool->argv[TRIAL_TARGET], &subject.target));
  TILE_TRY(tile_make_test_module(tool->arena, tile_find_test_kernel(tool->argv[TRIAL_KERNEL]), &subject.test));
  TILE_TRY(tile_cache_create(tool->context, 0, &subject.cache));
  tile_arena_defer(tool->arena, destroy_cache, subject.cache);
  Image image;
  bool is_changed = true;
  TILE_TRY(compile(&subject, switches, false, &image));
  if (*switches)
    TILE_TRY(is_changed_by_last_switch(&subject, switches, image.ptx, &is_changed));
  if (!is_changed)
    return say(tool, SAYS_UNCHANGED);
  if (*tool->argv[TRIAL_FOLDER])
    TILE_TRY(dump(&subject, image.ptx));
  return check(&subject, switches, image);
}
