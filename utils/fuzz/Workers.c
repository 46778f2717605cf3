#include "fuzz/Workers.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
  pid_t process;
  bool has_case, is_finished;
  uint64_t index;
  Verdict verdict;
} Slot;

// Shared between the processes.
typedef struct {
  _Atomic uint64_t next, skipped;
  Slot slots[];
} Board;

typedef struct {
  TileContext *context;
  const Batch *batch;
  Board *board;
  Slot *slot;
} Worker;

static TileStatus work(void *data) {
  const Worker *worker = data;
  const Batch *batch = worker->batch;
  Slot *slot = worker->slot;
  CheckOptions options = batch->check;
  if (options.device == DEVICE_CUDA) {
    Device *keeper = NULL; // of the context
    TILE_TRY(tile_device_open(tile_arena_create(worker->context), &(DeviceOptions){DEVICE_CUDA}, &keeper));
    options.gpu = keeper->options.target;
  }
  while ((slot->index = atomic_fetch_add(&worker->board->next, 1)) < batch->count) {
    slot->has_case = true;
    slot->verdict = (Verdict){"generating"};
    alarm(batch->seconds);
    Arena *arena = tile_arena_create(worker->context);
    TILE_TRY(batch->check_case(arena, slot->index, &options, &slot->verdict, batch->data));
    worker->board->skipped += slot->verdict.is_skipped;
    tile_arena_destroy(arena);
  }
  slot->is_finished = true;
  return TILE_OK;
}

static void discard(int descriptor) {
  int null = open("/dev/null", O_WRONLY);
  if (null >= 0) {
    dup2(null, descriptor);
    close(null);
  }
}

static TileStatus start_worker(Worker worker) {
  *worker.slot = (Slot){0};
  fflush(NULL);
  pid_t process = fork();
  if (process < 0)
    return tile_fail(worker.context, TILE_ERROR_IO, NO_LOCATION, "cannot start a worker: %s", strerror(errno));
  if (process) {
    worker.slot->process = process;
    return TILE_OK;
  }
  discard(STDOUT_FILENO); // where a GPU prints
  if (worker.batch->is_quiet)
    discard(STDERR_FILENO);
  worker.context->handler = fuzz_record_diagnostic;
  worker.context->user_data = &worker.slot->verdict;
  _exit(tile_protect(worker.context, work, &worker) != TILE_OK);
}

static void explain_death(Verdict *verdict, int status, unsigned seconds) {
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
    snprintf(verdict->message, sizeof verdict->message, "no end after %u s", seconds);
  else if (WIFSIGNALED(status))
    snprintf(verdict->message, sizeof verdict->message, "crash: %s", strsignal(WTERMSIG(status)));
  else if (!verdict->message[0])
    snprintf(verdict->message, sizeof verdict->message, "the process exited with code %d", WEXITSTATUS(status));
}

// Replaces the worker if a case ended it.
static TileStatus bury_worker(Worker worker, int status) {
  Slot *slot = worker.slot;
  if (slot->is_finished)
    return TILE_OK;
  explain_death(&slot->verdict, status, worker.batch->seconds);
  if (!slot->has_case)
    return tile_fail(worker.context, TILE_ERROR_DEVICE, NO_LOCATION, "%s", slot->verdict.message);
  worker.batch->take_failure(slot->index, &slot->verdict, worker.batch->data);
  return worker.board->next < worker.batch->count ? start_worker(worker) : TILE_OK;
}

TileStatus fuzz_run_batch(TileContext *context, Batch *batch) {
  size_t size = sizeof(Board) + (size_t)batch->jobs * sizeof(Slot);
  Board *board = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (board == MAP_FAILED)
    return tile_fail(context, TILE_ERROR_MEMORY, NO_LOCATION, "cannot share memory with workers: %s", strerror(errno));
  TileStatus result = TILE_OK;
  for (int i = 0; i < batch->jobs && result == TILE_OK; i++)
    result = start_worker((Worker){context, batch, board, &board->slots[i]});
  int status = 0;
  for (pid_t process; (process = wait(&status)) > 0;)
    for (int i = 0; i < batch->jobs && result == TILE_OK; i++)
      if (board->slots[i].process == process)
        result = bury_worker((Worker){context, batch, board, &board->slots[i]}, status);
  batch->skipped = board->skipped;
  munmap(board, size);
  return result;
}
