#include "Gpu/Schedule/ListSchedule.h"

#include "Analysis/Mmas.h"

enum { MOST_DOUBLED_WORDS = 1024 };

typedef struct Task Task;

typedef struct {
  Task *task;
  bool awaits; // its completion, if it is an asynchronous MMA
} Precedent;

// A node, and what must come before it within one pass through the body.
struct Task {
  Node *node;
  VECTOR(Precedent) precedents;
  int64_t height; // the longest path from it to the end
  bool is_placed, is_visited, is_measured, feeds_mma, is_allowed;
  size_t group;   // among the MMAs issued, from 1
  int64_t finish; // of an MMA
  Interval *interval;
};

typedef struct {
  Arena *arena;
  LoopSchedule *schedule;
  Task *tasks;
  size_t count;
  VECTOR(Task *) issued;
  size_t landed; // how many of those have been waited for
  int64_t now, tensor_cores_free;
} Lister;

// ---- Precedence

static void precede(const Lister *lister, Task *first, Task *second, bool awaits) {
  VECTOR_PUSH(lister->arena, &second->precedents, (Precedent){first, awaits && first->node->is_async});
}

static void add_precedents(const Lister *lister, const Resources *resources, Task *task) {
  const bool *is_late = lister->schedule->is_late;
  for (size_t i = 0; i < task->node->inputs.count; i++) {
    Edge edge = task->node->inputs.items[i];
    Task *from = &lister->tasks[edge.from->index];
    int passes = is_late[task->node->index] + edge.is_carried - is_late[edge.from->index];
    if (passes == 0)
      precede(lister, from, task, edge.need == NEEDS_RESULT || edge.need == NEEDS_COMPLETION);
    // Otherwise the tile would need two sets of registers, and a copy from one to the other.
    bool is_handed_over = passes == 1 && !edge.is_carried && edge.need <= NEEDS_ACCUMULATOR;
    if (is_handed_over && tile_words_of(resources, tile_result(edge.from->op, 0)) > MOST_DOUBLED_WORDS)
      precede(lister, task, from, true);
  }
}

// Lists each task after its precedents. False if they form a cycle.
static bool sort_tasks(const Lister *lister, Task *task, Task **sorted, size_t *count) {
  if (task->is_visited)
    return task->is_measured;
  task->is_visited = true;
  for (size_t i = 0; i < task->precedents.count; i++)
    if (!sort_tasks(lister, task->precedents.items[i].task, sorted, count))
      return false;
  sorted[(*count)++] = task;
  task->is_measured = true;
  return true;
}

static bool measure_heights(const Lister *lister) {
  Task **sorted = NEW_ARRAY(lister->arena, Task *, lister->count);
  size_t count = 0;
  for (size_t i = 0; i < lister->count; i++)
    if (!sort_tasks(lister, &lister->tasks[i], sorted, &count))
      return false;
  while (count--) {
    Task *task = sorted[count];
    task->height += task->node->is_async ? task->node->cycles[UNIT_TENSOR_CORES] : tile_thread_cycles(task->node);
    for (size_t i = 0; i < task->precedents.count; i++) {
      Task *precedent = task->precedents.items[i].task;
      precedent->height = larger(precedent->height, task->height);
      precedent->feeds_mma |= task->feeds_mma || task->node->is_async;
    }
  }
  return true;
}

// ---- Placing

// The present place in the sequence, counted from the start of the task's own iteration.
static size_t time_of(const Lister *lister, const Task *task) {
  const LoopSchedule *schedule = lister->schedule;
  return 2 * schedule->sequence.count + (schedule->is_late[task->node->index] ? schedule->timeline.length : 0);
}

static void land(Lister *lister, size_t group) {
  for (; lister->landed < group; lister->landed++) {
    Task *mma = lister->issued.items[lister->landed];
    lister->now = larger(lister->now, mma->finish);
    mma->interval->end = time_of(lister, mma) - 1;
  }
}

static void place(Lister *lister, Task *task) {
  LoopSchedule *schedule = lister->schedule;
  for (size_t i = 0; i < task->precedents.count; i++)
    if (!task->precedents.items[i].task->is_placed)
      place(lister, task->precedents.items[i].task);
  for (size_t i = 0; i < task->precedents.count; i++)
    if (task->precedents.items[i].awaits)
      land(lister, task->precedents.items[i].task->group);
  size_t start = time_of(lister, task);
  task->interval = tile_duplicate(lister->arena, &(Interval){start, start + 1}, sizeof(Interval));
  tile_map_put(lister->arena, &schedule->timeline.intervals, task->node->op, task->interval);
  VECTOR_PUSH(lister->arena, &schedule->sequence, task->node);
  task->is_placed = true;
  lister->now += tile_thread_cycles(task->node);
  if (!task->node->is_async)
    return;
  const int64_t *cycles = task->node->cycles;
  lister->tensor_cores_free =
      larger(lister->now, lister->tensor_cores_free) + larger(cycles[UNIT_TENSOR_CORES], cycles[UNIT_SHARED_MEMORY]);
  task->finish = lister->tensor_cores_free + tile_instruction_of(task->node->op)->latency;
  VECTOR_PUSH(lister->arena, &lister->issued, task);
  task->group = lister->issued.count;
  if (schedule->wait == WAIT_AT_ONCE)
    land(lister, task->group);
}

// The newest group that the task, and the lazy tasks before it, would wait for; SIZE_MAX if it is not ready.
static size_t awaited_group(const Lister *lister, const Task *task) {
  size_t group = lister->landed;
  for (size_t i = 0; i < task->precedents.count && group != SIZE_MAX; i++) {
    Precedent precedent = task->precedents.items[i];
    size_t own = precedent.awaits ? precedent.task->group : 0;
    if (!precedent.task->is_placed)
      own = precedent.task->node->is_lazy ? awaited_group(lister, precedent.task) : SIZE_MAX;
    group = own > group ? own : group;
  }
  return group;
}

// Whether it goes on with the run of arithmetic that was placed last, whose tile takes registers until it ends.
static bool continues_run(const Lister *lister, const Task *task) {
  const LoopSchedule *schedule = lister->schedule;
  const Op *last = schedule->sequence.count ? schedule->sequence.items[schedule->sequence.count - 1]->op : NULL;
  const Use *use = last && tile_op_has_trait(last, TRAIT_ELEMENTWISE) ? tile_only_use(tile_result(last, 0)) : NULL;
  return use && use->user == task->node->op;
}

static bool is_more_urgent(const Lister *lister, const Task *task, const Task *other) {
  if (continues_run(lister, task) || continues_run(lister, other))
    return continues_run(lister, task);
  if (task->node->is_async != other->node->is_async)
    return task->node->is_async;
  return task->node->is_async ? task->height > other->height : task->feeds_mma && !other->feeds_mma;
}

static Task *choose(const Lister *lister) {
  Task *best = NULL;
  size_t best_group = SIZE_MAX;
  for (Task *task = lister->tasks; task < lister->tasks + lister->count; task++) {
    size_t group = task->is_placed || task->node->is_lazy || !task->is_allowed ? SIZE_MAX : awaited_group(lister, task);
    if (group < best_group || (best && group == best_group && is_more_urgent(lister, task, best))) {
      best = task;
      best_group = group;
    }
  }
  return best;
}

static void allow(Task *task) {
  if (task->is_allowed)
    return;
  task->is_allowed = true;
  for (size_t i = 0; i < task->precedents.count; i++)
    allow(task->precedents.items[i].task);
}

static void place_allowed(Lister *lister) {
  for (Task *task; (task = choose(lister));)
    place(lister, task);
}

bool tile_list_schedule(const Scheduler *scheduler, const Graph *graph, LoopSchedule *schedule) {
  Arena *arena = scheduler->pass->arena;
  Lister lister = {arena, schedule, NEW_ARRAY(arena, Task, graph->nodes.count), graph->nodes.count};
  for (size_t i = 0; i < lister.count; i++)
    lister.tasks[i].node = graph->nodes.items[i];
  for (size_t i = 0; i < lister.count; i++)
    add_precedents(&lister, &scheduler->resources, &lister.tasks[i]);
  if (!measure_heights(&lister))
    return false;
  schedule->timeline.length = 2 * lister.count + 2;
  for (size_t i = 0; i < schedule->mmas.count; i++) {
    allow(&lister.tasks[schedule->mmas.items[i]->index]);
    place_allowed(&lister);
  }
  for (size_t i = 0; i < lister.count; i++)
    lister.tasks[i].is_allowed = schedule->is_reordered;
  place_allowed(&lister);
  for (size_t i = 0; i < lister.count; i++)
    if (!lister.tasks[i].is_placed)
      place(&lister, &lister.tasks[i]);
  land(&lister, lister.issued.count);
  schedule->cycles = lister.now;
  return true;
}
