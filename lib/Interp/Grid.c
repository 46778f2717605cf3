// A launch: which thread runs which tile block, and when.
//
// If nothing in the entry can tell the order of its blocks, they are shared among a thread for each core. Otherwise
// one thread runs them in order, so that atomics and prints give the same result every time. There a block that waits
// is set aside with its machine, and is resumed once the others have had their turn.
#include "Interp/Machine.h"
#include "Support/Api.h"
#include "Support/Bits.h"
#include "Support/System.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

enum {
  MOST_MEBIBYTES = 4096,      // for the values of all machines
  MOST_WAITING_BLOCKS = 8192, // more than any GPU holds at once
};

typedef struct {
  const InterpProgram *program;
  const InterpLaunch *launch;
  Arena *arena;
  uint64_t *arguments;
  Races *races;
  uint64_t block_count, most_machines;
  bool is_ordered;
  Progress progress;
  bool is_stopped; // by the caller
  VECTOR(Worker *) workers;
  _Atomic uint64_t next_block, finished_blocks;
  _Atomic uint64_t end_block; // a failure lowers it, so that only earlier blocks go on
} Grid;

// The first is the thread that launches. The others, its helpers, each have a context of their own.
struct Worker {
  Grid *grid;
  Arena *arena;
  pthread_t thread;
  TileContext *context; // of a helper
  Reports reports;
  TileStatus status;
};

// ---- Blocks ----

static Machine *new_machine(Worker *worker) {
  const Grid *grid = worker->grid;
  Arena *arena = worker->arena;
  size_t values = grid->program->module->value_count;
  Machine *machine = NEW(arena, Machine);
  *machine = (Machine){grid->program,
                       grid->launch,
                       worker,
                       arena,
                       &worker->reports,
                       .words = NEW_ARRAY(arena, uint64_t *, values),
                       .spare_words = NEW_ARRAY(arena, uint64_t *, values),
                       .races = grid->races};
  Values parameters = tile_region(grid->launch->entry, 0)->arguments;
  for (size_t i = 0; i < parameters.count; i++)
    *tile_interp_words(machine, parameters.items[i]) = grid->arguments[i];
  return machine;
}

// False if no block is left.
static bool take_block(Grid *grid, Machine *machine) {
  const uint32_t *sizes = grid->launch->grid;
  uint64_t number = grid->next_block++;
  if (number >= grid->end_block)
    return false;
  machine->block_number = number;
  for (int axis = 0; axis < 3; number /= sizes[axis++])
    machine->block[axis] = (uint32_t)(number % sizes[axis]);
  machine->leaving = NULL;
  tile_interp_begin_interval(machine);
  return true;
}

static bool is_left_by(const Machine *machine, OpKind kind) {
  return machine->leaving && machine->leaving->kind == kind;
}

// Runs the machine's block until it ends or waits.
static TileStatus run_block(Machine *machine) {
  machine->resuming = machine->leaving;
  machine->leaving = NULL;
  TILE_TRY(tile_interp_block(machine, tile_region(machine->launch->entry, 0)));
  if (!is_left_by(machine, OP_LOOP))
    machine->worker->grid->finished_blocks++;
  return TILE_OK;
}

static TileStatus fail_endless(Machine *machine, const char *others) {
  return tile_interp_fault(machine, machine->leaving, NULL, 0, "an iteration changed nothing, so it would never end%s",
                           others);
}

// ---- Blocks in order ----

typedef struct {
  Worker *worker;
  VECTOR(Machine *) waiting;
  const Op *failed_assertion;
  uint64_t ops_run;
  bool has_moved; // since this was cleared, something has happened that may end a wait
} Queue;

static TileStatus take_turn(Queue *queue, Machine *machine) {
  uint64_t changes = machine->changes;
  machine->ops_run = queue->ops_run;
  TILE_TRY(run_block(machine));
  queue->ops_run = machine->ops_run;
  queue->has_moved |= !is_left_by(machine, OP_LOOP) || !machine->is_stuck || machine->changes != changes;
  // A failed assertion ends its block, and lets the others report theirs.
  if (!queue->failed_assertion && is_left_by(machine, OP_ASSERT))
    queue->failed_assertion = machine->leaving;
  return TILE_OK;
}

static TileStatus start_blocks(Queue *queue, Machine **idle) {
  Grid *grid = queue->worker->grid;
  while (queue->waiting.count < grid->most_machines && grid->next_block < grid->end_block) {
    Machine *machine = *idle = *idle ? *idle : new_machine(queue->worker);
    take_block(grid, machine);
    TILE_TRY(take_turn(queue, machine));
    if (is_left_by(machine, OP_LOOP)) {
      VECTOR_PUSH(queue->worker->arena, &queue->waiting, machine);
      *idle = NULL;
    }
  }
  return TILE_OK;
}

static TileStatus resume_blocks(Queue *queue, Machine **idle) {
  size_t kept = 0;
  for (size_t i = 0; i < queue->waiting.count; i++) {
    Machine *machine = queue->waiting.items[i];
    TILE_TRY(take_turn(queue, machine));
    if (is_left_by(machine, OP_LOOP))
      queue->waiting.items[kept++] = machine;
    else
      *idle = machine;
  }
  queue->waiting.count = kept;
  return TILE_OK;
}

static TileStatus fail_deadlock(const Queue *queue) {
  const Grid *grid = queue->worker->grid;
  bool all_began = grid->next_block >= grid->end_block;
  return fail_endless(queue->waiting.items[0],
                      all_began ? ": every other block has ended or waits too"
                                : tile_format(grid->arena, ": %zu blocks wait, and there is no room to start another",
                                              queue->waiting.count));
}

static TileStatus take_turns(Queue *queue) {
  const Grid *grid = queue->worker->grid;
  Machine *idle = NULL;
  while (queue->waiting.count || grid->next_block < grid->end_block) {
    TILE_TRY(start_blocks(queue, &idle));
    queue->has_moved = false;
    TILE_TRY(resume_blocks(queue, &idle));
    if (queue->waiting.count && !queue->has_moved)
      return fail_deadlock(queue);
  }
  return TILE_OK;
}

static TileStatus run_in_order(Worker *worker) {
  Queue queue = {worker};
  TileStatus status = take_turns(&queue);
  for (size_t i = 0; i < queue.waiting.count; i++)
    tile_interp_free_allocas(queue.waiting.items[i], NULL);
  if (status != TILE_OK || !queue.failed_assertion)
    return status;
  Report report = {UINT64_MAX, TILE_SEVERITY_ERROR, queue.failed_assertion, "the kernel failed an assertion"};
  VECTOR_PUSH(worker->arena, &worker->reports, report);
  return TILE_ERROR_DEVICE;
}

// ---- Blocks on every core ----

static void end_at(Grid *grid, uint64_t block_number) {
  uint64_t end = grid->end_block;
  while (block_number < end && !atomic_compare_exchange_weak(&grid->end_block, &end, block_number)) {
  }
}

static TileStatus run_share(Worker *worker) {
  Machine *machine = new_machine(worker);
  while (take_block(worker->grid, machine)) {
    TileStatus status = run_block(machine);
    if (status == TILE_OK && is_left_by(machine, OP_LOOP))
      status = fail_endless(machine, "");
    if (status != TILE_OK) {
      end_at(worker->grid, machine->block_number);
      return status;
    }
  }
  return TILE_OK;
}

static TileStatus help(void *worker) {
  return run_share(worker);
}

static void *run_helper(void *data) {
  Worker *worker = data;
  worker->status = tile_protect(worker->context, help, worker);
  if (worker->status == TILE_ERROR_MEMORY)
    end_at(worker->grid, 0);
  return NULL;
}

static void destroy_context(void *context) {
  tile_context_destroy(context);
}

// A helper that cannot start only makes the launch slower. Its arena is older than its tile_protect, and so outlives a
// lack of memory, since other threads point into it.
static bool start_helper(Grid *grid) {
  Worker *worker = NEW(grid->arena, Worker);
  VECTOR_PUSH(grid->arena, &grid->workers, worker);
  grid->workers.count--; // its place is ready, so that a running thread is never left out for lack of memory
  *worker = (Worker){grid, tile_arena_create(tile_arena_context(grid->arena))};
  if (tile_context_create(NULL, NULL, &worker->context) != TILE_OK)
    tile_out_of_memory(tile_arena_context(grid->arena));
  tile_arena_move(worker->arena, worker->context);
  tile_arena_defer(grid->arena, destroy_context, worker->context);
  bool has_started = pthread_create(&worker->thread, NULL, run_helper, worker) == 0;
  grid->workers.count += has_started;
  return has_started;
}

static void start_helpers(Grid *grid) {
  uint64_t wanted = (uint64_t)smaller(tile_core_count(), (int64_t)grid->most_machines);
  while (grid->workers.count < wanted && grid->next_block < grid->end_block && start_helper(grid)) {
  }
}

static void report_progress(Grid *grid) {
  if (grid->is_stopped || tile_progress_update(&grid->progress, grid->finished_blocks, grid->block_count))
    return;
  grid->is_stopped = true;
  end_at(grid, 0);
}

// Helpers start only here, so a short launch pays for no thread.
TileStatus tile_interp_check_in(Machine *machine) {
  Grid *grid = machine->worker->grid;
  machine->work = 0;
  if (!machine->worker->context) {
    if (!grid->is_ordered && grid->workers.count == 1)
      start_helpers(grid);
    report_progress(grid);
  }
  return machine->block_number < grid->end_block ? TILE_OK : TILE_ERROR_DEVICE;
}

static bool join_soon(pthread_t thread) {
  enum { BILLION = 1000000000 };
  struct timespec limit;
  clock_gettime(CLOCK_REALTIME, &limit);
  limit.tv_nsec += (long)PROGRESS_INTERVAL_MS * (BILLION / 1000);
  limit = (struct timespec){limit.tv_sec + limit.tv_nsec / BILLION, limit.tv_nsec % BILLION};
  return pthread_timedjoin_np(thread, NULL, &limit) == 0;
}

// ---- The launch ----

static TileStatus bind_arguments(Grid *grid) {
  const InterpLaunch *launch = grid->launch;
  Values parameters = tile_region(launch->entry, 0)->arguments;
  if (launch->argument_count != parameters.count)
    return tile_op_error(launch->entry, "the entry has %zu parameters, but the launch gives %zu", parameters.count,
                         launch->argument_count);
  grid->arguments = NEW_ARRAY(grid->arena, uint64_t, parameters.count);
  for (size_t i = 0; i < parameters.count; i++) {
    const Type *type = parameters.items[i]->type;
    if (type->kind != TYPE_TILE || type->rank)
      return tile_op_error(launch->entry, "the entry cannot be launched: parameter %zu is no scalar or pointer", i);
    const Type *element = type->element;
    if (launch->arguments[i].size != (size_t)tile_type_bytes(element))
      return tile_op_error(launch->entry, "parameter %zu has %d bytes, but the launch gives %zu", i,
                           tile_type_bytes(element), launch->arguments[i].size);
    uint64_t bits = 0;
    memcpy(&bits, launch->arguments[i].data, launch->arguments[i].size);
    grid->arguments[i] = element->kind == TYPE_I1 ? bits != 0 : bits & low_mask(tile_type_bits(element));
  }
  return TILE_OK;
}

static uint64_t bytes_of(Values values) {
  uint64_t bytes = 0;
  for (size_t i = 0; i < values.count; i++)
    bytes += tile_interp_word_count(values.items[i]->type) * sizeof(uint64_t);
  return bytes;
}

// Whether a result, or the output, could depend on the order of the blocks without there being a race.
static bool observes_order(const Op *op) {
  switch (op->kind) {
  case OP_ALLOCA:
  case OP_ASSERT:
  case OP_PRINT:
  case OP_TRACE_BEGIN:
  case OP_TRACE_END:
  case OP_TRACE_MARK:
    return true;
  default:
    return tile_op_integer(op, ATTR_ORDER) != ORDER_WEAK;
  }
}

static TileStatus survey_entry(Grid *grid) {
  uint64_t bytes = 0;
  FOR_EACH_NESTED_OP (op, grid->launch->entry) {
    if (!tile_interp_has_meaning(op))
      return tile_fail(op->module->context, TILE_ERROR_UNSUPPORTED, op->location,
                       "the interpreter runs standard Tile IR, which has no '%s' inside an entry", tile_op_name(op));
    grid->is_ordered |= observes_order(op);
    bytes += bytes_of(op->results) + (op->regions.count ? bytes_of(tile_region(op, 0)->arguments) : 0);
    if (bytes / MEBIBYTE > MOST_MEBIBYTES)
      return tile_fail(op->module->context, TILE_ERROR_UNSUPPORTED, tile_interp_place_of(op),
                       "the entry's tiles pass the interpreter's limit of %d MiB here", MOST_MEBIBYTES);
  }
  grid->most_machines =
      (uint64_t)larger(1, smaller((int64_t)MOST_MEBIBYTES * MEBIBYTE / (int64_t)(bytes + 1), MOST_WAITING_BLOCKS));
  return TILE_OK;
}

static TileStatus lead(void *data) {
  Worker *worker = data;
  return worker->grid->is_ordered ? run_in_order(worker) : run_share(worker);
}

// The outcome is that of the first block that failed.
static TileStatus conclude(Grid *grid) {
  TileContext *context = tile_arena_context(grid->arena);
  Reports reports = {0};
  TileStatus status = TILE_OK;
  for (size_t i = 0; i < grid->workers.count; i++) {
    const Worker *worker = grid->workers.items[i];
    if (worker->status == TILE_ERROR_MEMORY)
      return i ? tile_no_memory(context) : TILE_ERROR_MEMORY;
    status = status == TILE_OK ? worker->status : status;
    for (size_t report = 0; report < worker->reports.count; report++)
      VECTOR_PUSH(grid->arena, &reports, worker->reports.items[report]);
  }
  if (grid->is_stopped)
    return tile_fail_stopped(context);
  tile_interp_deliver(grid->arena, reports, grid->is_ordered ? UINT64_MAX : grid->end_block);
  return status;
}

static TileStatus run_grid(Grid *grid) {
  TILE_TRY(survey_entry(grid));
  TILE_TRY(bind_arguments(grid));
  if (grid->launch->checks)
    grid->races = tile_interp_watch(grid->arena, grid->program->memory);
  Worker *first = tile_duplicate(grid->arena, &(Worker){grid, grid->arena}, sizeof *first);
  VECTOR_PUSH(grid->arena, &grid->workers, first);
  // A lack of memory must not free the grid while helpers are at work.
  first->status = tile_protect(tile_arena_context(grid->arena), lead, first);
  if (first->status == TILE_ERROR_MEMORY)
    end_at(grid, 0);
  for (size_t i = 1; i < grid->workers.count; i++)
    while (!join_soon(grid->workers.items[i]->thread))
      report_progress(grid);
  return conclude(grid);
}

TileStatus tile_interp_run(const InterpProgram *program, const InterpLaunch *launch) {
  uint64_t block_count = tile_count_blocks(launch->grid);
  Grid grid = {program,
               launch,
               tile_arena_create(program->module->context),
               .block_count = block_count,
               .progress = launch->progress,
               .end_block = block_count};
  TileStatus status = run_grid(&grid);
  tile_arena_destroy(grid.arena);
  return status;
}
