// Starts the processes of trials, a few at a time, and reads what they say.
#include "Support/Api.h"
#include "Support/Process.h"
#include "tile-exec/SelfTest/Trial.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  const TrialSettings *settings;
  Trials trials;
  atomic_size_t next;
} Queue;

// A thread that waits for one process after another.
typedef struct {
  Queue *queue;
  TileContext *context;
  pthread_t thread;
  bool is_started;
  TileStatus status;
} Worker;

// The first error says the most, with the line after it if that quotes ptxas or the driver. A crash may have left none.
static const char *describe_failure(Arena *arena, const ProcessResult *result) {
  const char *error = strstr(result->output.data, "error: ");
  if (!error)
    return tile_format(arena, "the process %s", result->failure ? result->failure : "gave no verdict");
  error += strlen("error: ");
  int size = (int)strcspn(error, "\n");
  const char *quoted = size && error[size - 1] == ':' && error[size] ? error + size + 1 : "";
  return tile_format(arena, "%.*s%s%.*s", size, error, *quoted ? " " : "", (int)strcspn(quoted, "\n"), quoted);
}

static void read_verdict(Arena *arena, const ProcessResult *result, Trial *trial) {
  const char *passed = strstr(result->output.data, SAYS_PASSED);
  trial->lacked_large_shared = strstr(result->output.data, SAYS_LACKED_LARGE_SHARED) != NULL;
  if (!result->failure && passed) {
    trial->verdict = TRIAL_PASSED;
    trial->teraflops = strtod(passed + strlen(SAYS_PASSED), NULL);
  } else if (!result->failure && strstr(result->output.data, SAYS_UNCHANGED)) {
    trial->verdict = TRIAL_UNCHANGED;
  } else {
    trial->verdict = TRIAL_FAILED;
    trial->failure = describe_failure(arena, result);
  }
}

static TileStatus empty_queue(void *data) {
  const Worker *worker = data;
  Queue *queue = worker->queue;
  const TrialSettings *settings = queue->settings;
  Arena *arena = tile_arena_create(worker->context);
  for (size_t i = queue->next++; i < queue->trials.count; i = queue->next++) {
    Trial *trial = &queue->trials.items[i];
    const char *command[TRIAL_ARGUMENT_COUNT + 1] = {settings->program,
                                                     [TRIAL_MARK] = TRIAL_OPTION,
                                                     [TRIAL_KERNEL] = trial->kernel->name,
                                                     [TRIAL_DEVICE] = settings->uses_gpu ? "cuda" : "sim",
                                                     [TRIAL_TARGET] = settings->target->name,
                                                     [TRIAL_SWITCHES] = trial->switches,
                                                     [TRIAL_FOLDER] = settings->dump_folder};
    ProcessResult result;
    TILE_TRY(tile_run_process(arena, command, NULL, &result));
    read_verdict(arena, &result, trial);
  }
  return TILE_OK;
}

static void *work(void *data) {
  Worker *worker = data;
  worker->status = tile_protect(worker->context, empty_queue, worker);
  return NULL;
}

static void print_diagnostic(const TileDiagnostic *diagnostic, void *tool) {
  tile_tool_print_diagnostic(tool, diagnostic);
}

static void destroy_context(void *context) {
  tile_context_destroy(context);
}

TileStatus tile_run_trials(Tool *tool, const TrialSettings *settings, Trials trials) {
  Queue queue = {settings, trials};
  Worker *workers = NEW_ARRAY(tool->arena, Worker, (size_t)settings->processes);
  for (int i = 0; i < settings->processes; i++) {
    workers[i].queue = &queue;
    if (tile_context_create(print_diagnostic, tool, &workers[i].context) != TILE_OK)
      return tile_no_memory(tool->context);
    tile_arena_defer(tool->arena, destroy_context, workers[i].context); // which holds the trials' messages
  }
  for (int i = 1; i < settings->processes; i++)
    workers[i].is_started = pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0;
  work(&workers[0]);
  TileStatus status = TILE_OK;
  for (int i = 0; i < settings->processes; i++) {
    if (workers[i].is_started)
      pthread_join(workers[i].thread, NULL);
    status = status == TILE_OK ? workers[i].status : status;
  }
  return status;
}
