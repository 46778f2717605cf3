#include "tile-exec/SelfTest/SelfTest.h"

#include "Runtime/Device.h"
#include "Support/Api.h"
#include "Support/Bits.h"
#include "Support/System.h"
#include "tile-exec/Doctor.h"
#include "tile-exec/Paths.h"
#include "tile-exec/SelfTest/Cures.h"

#include <string.h>

// Most of a trial's time goes into starting CUDA and compiling. Each process costs the GPU's memory a context.
enum { MOST_PROCESSES = 4, ATTRIBUTE_COMPUTE_MODE = 20 };

typedef struct {
  Tool *tool;
  TrialSettings settings;
  Target machine; // the target, as TILE_MATTR changes it
  Trials trials;
  Text report; // what has not been written yet
} SelfTest;

static TileStatus flush(SelfTest *test) {
  Bytes lines = {test->report.data, test->report.size};
  test->report = (Text){test->tool->arena};
  return tile_tool_write(test->tool, NULL, lines);
}

// ---- Settings ----

static TileStatus read_flags(Tool *tool, const PythonFlags *flags, TrialSettings *settings) {
  if (flags->skips_checks || flags->reports || flags->trace_file)
    return tile_usage_error(tool, "--self-test takes only the options --device, -mcpu and --dump");
  if (flags->device && strcmp(flags->device, "sim") != 0)
    return tile_usage_error(tool, "--self-test runs on the GPU, or with '--device sim', but not on '%s'",
                            flags->device);
  *settings = (TrialSettings){.uses_gpu = !flags->device,
                              .dump_folder = flags->dump_folder ? flags->dump_folder : "",
                              .processes = (int)smaller(tile_core_count(), MOST_PROCESSES)};
  TILE_TRY(tile_parse_target(tool, flags->target, &settings->target));
  TILE_TRY(tile_find_own_program(tool, &settings->program));
  return flags->dump_folder ? tile_make_dump_folder(tool, flags->dump_folder) : TILE_OK;
}

static bool admits_one_process(const Cuda *cuda) {
  int mode = 0;
  return cuda->device_attribute(&mode, ATTRIBUTE_COMPUTE_MODE, cuda->gpu) != CUDA_SUCCESS || mode;
}

// The GPU is closed again afterwards, for the sake of one that admits only one process.
static TileStatus examine_device(Arena *scratch, void *data) {
  SelfTest *test = data;
  TrialSettings *settings = &test->settings;
  Device *device = NULL;
  TILE_TRY(tile_device_open(scratch, &(DeviceOptions){settings->uses_gpu ? DEVICE_CUDA : DEVICE_SIM, settings->target},
                            &device));
  settings->target = device->options.target;
  if (device->cuda && admits_one_process(device->cuda))
    settings->processes = 1;
  Text setup = {scratch};
  tile_describe_setup(&setup, settings->uses_gpu);
  tile_text_put(&test->report, setup.data);
  return TILE_OK;
}

static TileStatus settle_target(SelfTest *test) {
  Tool *tool = test->tool;
  TargetChanges changes;
  TILE_TRY(tile_parse_changes(tool, NULL, NULL, &changes));
  TILE_TRY(tile_with_scratch(tool->context, examine_device, test));
  tile_put_row(&test->report, "target", "%s%s, on the %s", test->settings.target->name,
               tile_describe_target_changes(tool->arena, &changes), test->settings.uses_gpu ? "GPU" : "simulator");
  return tile_change_target(tool->context, test->settings.target, &changes, &test->machine);
}

static TileStatus refuse_name(Tool *tool, const char *name) {
  if (*name == '-')
    return tile_usage_error(tool, "give '%s' before the names of kernels", name);
  size_t count = 0;
  const TestKernel *kernels = tile_test_kernels(&count);
  Text known = {tool->arena};
  for (size_t i = 0; i < count; i++)
    tile_text_printf(&known, "%s%s", i ? ", " : "", kernels[i].name);
  return tile_usage_error(tool, "the self-test has no kernel '%s'; the kernels are %s", name, known.data);
}

static TileStatus choose_kernels(SelfTest *test, Strings names) {
  size_t count = 0;
  const TestKernel *kernels = tile_test_kernels(&count);
  for (size_t i = 0; i < count && !names.count; i++)
    if (!kernels[i].needs || kernels[i].needs & (test->machine.features | test->machine.on_request))
      VECTOR_PUSH(test->tool->arena, &test->trials, (Trial){&kernels[i], ""});
  for (size_t i = 0; i < names.count; i++) {
    const TestKernel *kernel = tile_find_test_kernel(names.items[i]);
    if (!kernel)
      return refuse_name(test->tool, names.items[i]);
    VECTOR_PUSH(test->tool->arena, &test->trials, (Trial){kernel, ""});
  }
  return TILE_OK;
}

// ---- The report ----

static size_t count_verdicts(Trials trials, TrialVerdict verdict) {
  size_t count = 0;
  for (size_t i = 0; i < trials.count; i++)
    count += trials.items[i].verdict == verdict;
  return count;
}

static void put_results(SelfTest *test, const char *label, Trials trials) {
  tile_put_row(&test->report, label, "%zu passed, %zu failed", count_verdicts(trials, TRIAL_PASSED),
               count_verdicts(trials, TRIAL_FAILED));
  for (size_t i = 0; i < trials.count; i++)
    if (trials.items[i].verdict == TRIAL_FAILED)
      tile_put_row(&test->report, "FAILED", "%s: %s", trials.items[i].kernel->name, trials.items[i].failure);
}

static void put_untried(SelfTest *test) {
  bool lacked_large_shared = false;
  for (size_t i = 0; i < test->trials.count; i++)
    lacked_large_shared |= test->trials.items[i].lacked_large_shared;
  if (lacked_large_shared)
    tile_put_row(&test->report, "not tried", "large-shared, which needs ptxas and is not used without it");
}

// It keeps what the user has set already.
static const char *setting_with(Arena *arena, const char *switches) {
  const char *present = tile_environment("TILE_MATTR");
  return tile_format(arena, "TILE_MATTR=%s%s%s", present ? present : "", present ? "," : "", switches);
}

// NULL if there are none.
static const char *list_failures(const SelfTest *test, const Cures *cures, bool are_cured) {
  Text names = {test->tool->arena};
  for (size_t i = 0; i < test->trials.count; i++)
    if (test->trials.items[i].verdict == TRIAL_FAILED && cures->is_cured[i] == are_cured)
      tile_text_printf(&names, "%s%s", names.size ? ", " : "", test->trials.items[i].kernel->name);
  return names.data;
}

static TileStatus put_cures(SelfTest *test) {
  Cures cures;
  TILE_TRY(tile_find_cures(test->tool, &test->settings, test->machine.features, test->trials, &cures));
  const char *cured = list_failures(test, &cures, true);
  const char *uncured = list_failures(test, &cures, false);
  if (cured)
    tile_put_row(&test->report, "workaround", "set %s, which cures %s", setting_with(test->tool->arena, cures.switches),
                 cured);
  if (uncured)
    tile_put_row(&test->report, "workaround", "none found for %s", uncured);
  return flush(test);
}

// ---- Features that are off until they are asked for ----

// Each trial runs alone, so that it has the GPU to itself.
static TileStatus put_speed(SelfTest *test, const char *name, const char *switches) {
  Trial pair[] = {{tile_find_test_kernel(TIMED_KERNEL), switches}, {tile_find_test_kernel(TIMED_KERNEL), ""}};
  TrialSettings alone = test->settings;
  alone.processes = 1;
  TILE_TRY(tile_run_trials(test->tool, &alone, (Trials){pair, COUNT_OF(pair)}));
  if (pair[0].verdict == TRIAL_PASSED && pair[1].verdict == TRIAL_PASSED)
    tile_put_row(&test->report, name, TIMED_KERNEL " reaches %.3g TFLOP/s with it, and %.3g without", pair[0].teraflops,
                 pair[1].teraflops);
  return TILE_OK;
}

static TileStatus try_unproven(SelfTest *test, const char *name) {
  Arena *arena = test->tool->arena;
  const char *switches = tile_format(arena, "+%s", name);
  Trials trials = {0};
  for (size_t i = 0; i < test->trials.count; i++)
    VECTOR_PUSH(arena, &trials, (Trial){test->trials.items[i].kernel, switches});
  TILE_TRY(tile_run_trials(test->tool, &test->settings, trials));
  if (count_verdicts(trials, TRIAL_UNCHANGED) == trials.count) {
    tile_put_row(&test->report, "not tried", "%s, which none of these kernels uses", name);
    return flush(test);
  }
  put_results(test, name, trials);
  if (count_verdicts(trials, TRIAL_FAILED)) {
    tile_put_row(&test->report, name, "leave it off, as it is by default");
    return flush(test);
  }
  if (test->settings.uses_gpu)
    TILE_TRY(put_speed(test, name, switches));
  tile_put_row(&test->report, name, "to turn it on, set %s", setting_with(arena, switches));
  return flush(test);
}

TileStatus tile_run_self_test(Tool *tool, const PythonFlags *flags, Strings names) {
  SelfTest test = {tool, .report = {tool->arena}};
  TILE_TRY(read_flags(tool, flags, &test.settings));
  TILE_TRY(settle_target(&test));
  TILE_TRY(choose_kernels(&test, names));
  TILE_TRY(flush(&test));
  TILE_TRY(tile_run_trials(tool, &test.settings, test.trials));
  put_results(&test, "kernels", test.trials);
  put_untried(&test);
  TILE_TRY(flush(&test));
  TILE_TRY(put_cures(&test));
  for (Features rest = test.machine.on_request; rest; rest &= rest - 1)
    TILE_TRY(try_unproven(&test, tile_feature_name(rest & -rest)));
  if (count_verdicts(test.trials, TRIAL_FAILED))
    return tile_error(tool->context, NO_LOCATION, "the self-test failed; please paste its report into a bug");
  return TILE_OK;
}
