// The autotuner. Candidates are all combinations of the `tune` lists that a call leaves open, the defaults first.
//
// The calling thread takes them in order: it runs each on the call's own tensors, compares the results with those of
// the first that ran, times it and restores the tensors. Helper threads compile ahead of it into the cache. The
// winner's number is a cache entry like any other, so one process of many tunes, and the others read its result.
#include "Runtime/Snapshots.h"
#include "Support/Api.h"
#include "Support/Bits.h"

#include <math.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CANDIDATES = 4096, MOST_HELPERS = 16, HELPER_STACK = 16 << 20, GPU_TIMINGS = 5 };
static const double default_tolerance = 0.01;

typedef struct {
  TileArgument values;
  const char *description;
} Candidate;

typedef struct {
  TileFunction *function;
  const TileBinding *binding;
  const TileLaunchOptions *launch;
  void *stream;
  VECTOR(Candidate) candidates;
  atomic_size_t next; // to compile ahead
  pthread_t helpers[MOST_HELPERS];
  size_t helper_count;
  Snapshots snapshots;
} Tuner;

// One candidate's turn, on any thread.
typedef struct {
  Tuner *tuner;
  const Candidate *candidate;
  KeyBuilder *key;
  TileKernel *kernel;
  const char *wrong;
  double seconds;
} Trial;

// ---- Candidates ----

static bool is_open(const Tuner *tuner, size_t index) {
  return tuner->function->declarations.items[index].candidates && !tuner->binding->match.given[index];
}

// `number` has a digit for each open parameter. SIZE_MAX stands for the defaults.
static TileStatus add_candidate(Arena *arena, Tuner *tuner, size_t number) {
  const Declarations *declarations = &tuner->function->declarations;
  Match match = tuner->binding->match;
  match.given = tile_duplicate(arena, match.given, declarations->count * sizeof *match.given);
  TileArguments tuned = {0};
  for (size_t i = 0, rest = number; i < declarations->count; i++) {
    if (!is_open(tuner, i))
      continue;
    const TileArgument *list = declarations->items[i].candidates;
    match.given[i] = number == SIZE_MAX ? declarations->items[i].fallback : &list->as.items[rest % list->count];
    rest /= list->count;
    VECTOR_PUSH(arena, &tuned, *match.given[i]);
  }
  TileArgument map = tile_map(NULL, tuned.items, tuned.count);
  Candidate candidate = {.description = tile_describe_values(arena, &map)};
  if (tuner->candidates.count && strcmp(candidate.description, tuner->candidates.items[0].description) == 0)
    return TILE_OK;
  TILE_TRY(tile_complete_values(arena, declarations, &match, &candidate.values));
  VECTOR_PUSH(arena, &tuner->candidates, candidate);
  return TILE_OK;
}

static TileStatus list_candidates(Arena *arena, Tuner *tuner) {
  const Declarations *declarations = &tuner->function->declarations;
  size_t total = 1;
  for (size_t i = 0; i < declarations->count; i++) {
    total *= is_open(tuner, i) ? declarations->items[i].candidates->count : 1;
    if (total > MOST_CANDIDATES)
      return tile_error(tile_arena_context(arena), declarations->items[i].location,
                        "expected at most %d combinations to tune, found more", MOST_CANDIDATES);
  }
  TILE_TRY(add_candidate(arena, tuner, SIZE_MAX));
  for (size_t number = 0; number < total; number++)
    TILE_TRY(add_candidate(arena, tuner, number));
  return TILE_OK;
}

static TileStatus add_built_module(Arena *scratch, void *data) {
  const Trial *trial = data;
  Module *module = NULL;
  TILE_TRY(tile_instantiate(scratch, trial->tuner->function, &trial->candidate->values, &module));
  tile_key_add_module(scratch, trial->key, module, false);
  tile_module_destroy(module);
  return TILE_OK;
}

// A callback is known only by what it builds.
static TileCacheKey tuning_key(TileContext *context, Tuner *tuner) {
  const TileFunction *function = tuner->function;
  KeyBuilder key;
  tile_key_begin(&key, "tuning");
  tile_key_add_key(&key, &function->compiler.identity);
  tile_key_add_string(&key, tile_device_name(function->device));
  tile_key_add_string(&key, function->options.entry);
  tile_key_add_float(&key, function->options.tolerance);
  tile_key_add_bytes(&key, function->build ? (Bytes){"", 0} : function->source);
  tile_key_add_tensors(&key, function, tuner->binding, true);
  for (size_t i = 0; i < tuner->candidates.count; i++) {
    Trial trial = {tuner, &tuner->candidates.items[i], &key};
    char error[QUIET_ERROR_SIZE];
    tile_key_add_value(&key, &trial.candidate->values);
    if (function->build)
      tile_key_add_integer(&key, tile_quietly(context, add_built_module, &trial, error));
  }
  return tile_key_finish(&key);
}

// ---- Compiling ahead ----

static TileStatus compile_candidate(Arena *scratch, void *data) {
  const Trial *trial = data;
  return tile_make_kernel(scratch, trial->tuner->function, trial->tuner->binding, &trial->candidate->values, NULL);
}

// What fails here fails again on the calling thread, which reports it.
static void *compile_ahead(void *data) {
  Tuner *tuner = data;
  TileContext *context = NULL;
  TileStatus status = tile_context_create(NULL, NULL, &context);
  for (size_t i = 0; status != TILE_ERROR_MEMORY && (i = tuner->next++) < tuner->candidates.count;)
    status = tile_with_scratch(context, compile_candidate, &(Trial){tuner, &tuner->candidates.items[i]});
  tile_context_destroy(context);
  return NULL;
}

static void stop_helpers(void *data) {
  Tuner *tuner = data;
  tuner->next = tuner->candidates.count;
  while (tuner->helper_count)
    pthread_join(tuner->helpers[--tuner->helper_count], NULL);
}

static void start_helpers(Arena *arena, Tuner *tuner) {
  cpu_set_t processors;
  int spare = sched_getaffinity(0, sizeof processors, &processors) == 0 ? CPU_COUNT(&processors) - 1 : 1;
  size_t wanted = (size_t)smaller(larger(spare, 1), smaller(MOST_HELPERS, (int64_t)tuner->candidates.count - 1));
  pthread_attr_t attributes;
  tile_arena_defer(arena, stop_helpers, tuner);
  if (tile_device_kind(tuner->function->device) == TILE_DEVICE_INTERPRETER || pthread_attr_init(&attributes) != 0)
    return;
  pthread_attr_setstacksize(&attributes, HELPER_STACK);
  tuner->next = 1;
  while (tuner->helper_count < wanted &&
         pthread_create(&tuner->helpers[tuner->helper_count], &attributes, compile_ahead, tuner) == 0)
    tuner->helper_count++;
  pthread_attr_destroy(&attributes);
}

// ---- Trials ----

// The tensors are copied only once a kernel has accepted them.
static TileStatus take_snapshots(Tuner *tuner, const TileKernel *kernel, const TileArgument *const *inputs) {
  Arena *arena = tuner->snapshots.arena;
  TileContext *context = tile_arena_context(arena);
  TILE_TRY(tile_kernel_check(context, kernel, inputs));
  if (tuner->snapshots.buffer)
    return TILE_OK;
  TILE_TRY(tile_device_synchronize(context, tuner->function->device, tuner->stream));
  return tile_snapshots_take(arena, tuner->function, tuner->binding, &tuner->snapshots);
}

static TileStatus try_candidate(Arena *scratch, void *data) {
  Trial *trial = data;
  Tuner *tuner = trial->tuner;
  const TileFunction *function = tuner->function;
  TileContext *context = tile_arena_context(scratch);
  TILE_TRY(tile_make_kernel(scratch, function, tuner->binding, &trial->candidate->values, &trial->kernel));
  const TileArgument **inputs = NEW_ARRAY(scratch, const TileArgument *, trial->kernel->inputs.count);
  TILE_TRY(tile_gather_inputs(tuner->binding, function, trial->kernel, inputs));
  TILE_TRY(take_snapshots(tuner, trial->kernel, inputs));
  TILE_TRY(tile_kernel_run(context, trial->kernel, inputs, tuner->launch, &trial->seconds));
  double tolerance = function->options.tolerance > 0 ? function->options.tolerance : default_tolerance;
  TILE_TRY(tile_snapshots_compare(&tuner->snapshots, tolerance, &trial->wrong));
  for (int i = 0; i < GPU_TIMINGS && function->device->cuda && !trial->wrong; i++) {
    double seconds = 0;
    TILE_TRY(tile_snapshots_restore(&tuner->snapshots, false));
    TILE_TRY(tile_kernel_run(context, trial->kernel, inputs, tuner->launch, &seconds));
    trial->seconds = fmin(trial->seconds, seconds);
  }
  return TILE_OK;
}

// Fails only if tuning cannot go on.
static TileStatus judge(Arena *arena, Tuner *tuner, TileTuningProgress *progress, TileStatus *status) {
  TileContext *context = tile_arena_context(arena);
  Trial trial = {tuner, &tuner->candidates.items[progress->done++]};
  char error[QUIET_ERROR_SIZE];
  *status = tile_quietly(context, try_candidate, &trial, error);
  tile_kernel_destroy(trial.kernel);
  TileStatus restored = tile_snapshots_restore(&tuner->snapshots, *status != TILE_OK);
  if (restored != TILE_OK)
    return tile_fail(context, restored, NO_LOCATION, "tuning cannot go on after %s%s%s", trial.candidate->description,
                     *error ? ": " : "", error);
  if (*status == TILE_ERROR_MEMORY)
    return tile_no_memory(context);
  *progress =
      (TileTuningProgress){progress->done, progress->total, &trial.candidate->values, trial.candidate->description};
  if (*status != TILE_OK) {
    progress->outcome = TILE_TUNING_FAILED;
    progress->error = tile_format(arena, "%s", error);
  } else if (trial.wrong) {
    progress->outcome = TILE_TUNING_WRONG;
    progress->error = tile_format(arena, "'%s' differs from the first candidate's", trial.wrong);
  } else {
    progress->seconds = trial.seconds;
  }
  return TILE_OK;
}

static TileStatus find_winner(void *data, Arena *arena, EntryContents *contents) {
  Tuner *tuner = data;
  const TileFunctionOptions *options = &tuner->function->options;
  tuner->function->counters[TILE_FUNCTION_TUNINGS]++;
  tuner->snapshots.arena = arena;
  if (tile_uses_cache(&tile_arena_context(arena)->settings))
    start_helpers(arena, tuner);
  TileTuningProgress progress = {.total = tuner->candidates.count};
  TileTuningProgress best = {0};
  TileStatus status = TILE_OK;
  while (progress.done < progress.total) {
    TILE_TRY(judge(arena, tuner, &progress, &status));
    if (options->progress)
      options->progress(options->user_data, &progress);
    if (progress.outcome == TILE_TUNING_TIMED && (!best.done || progress.seconds < best.seconds))
      best = progress;
  }
  if (!best.done)
    return tile_fail(tile_arena_context(arena), status, NO_LOCATION, "none of %zu candidates ran; with %s: %s",
                     progress.total, progress.description, progress.error);
  const char *winner = tile_format(arena, "%zu: %s\n", best.done - 1, best.description);
  contents->members[MEMBER_METADATA] = (Bytes){winner, strlen(winner)};
  return TILE_OK;
}

// Leaves `entry` NULL if the winner is not stored, and cannot be found now.
static TileStatus obtain_winner(Arena *arena, Tuner *tuner, CacheEntry **entry) {
  TileContext *context = tile_arena_context(arena);
  const TileFunction *function = tuner->function;
  TileCache *cache = tile_uses_cache(&context->settings) ? function->compiler.cache : NULL;
  bool can_time = !tile_device_is_capturing(function->device, tuner->stream);
  CacheRequest request = {tuning_key(context, tuner), ENTRY_TUNING, can_time ? find_winner : NULL, tuner};
  return cache || can_time ? tile_obtain_entry(arena, cache, &request, entry) : TILE_OK;
}

TileStatus tile_tune(TileFunction *function, TileBinding *binding, const TileLaunchOptions *launch, bool *is_put_off) {
  Arena *arena = binding->arena;
  TileContext *context = tile_arena_context(arena);
  Tuner *tuner = NEW(arena, Tuner); // helpers may outlive this frame, if memory runs out
  tuner->function = function;
  tuner->binding = tile_duplicate(arena, binding, sizeof *binding);
  tuner->launch = launch;
  TileLaunchOptions known;
  TILE_TRY(tile_read_options(context, "TileLaunchOptions", launch, &known, sizeof known));
  tuner->stream = known.stream;
  TILE_TRY(list_candidates(arena, tuner));
  if (tuner->candidates.count == 1)
    return TILE_OK;
  for (size_t i = 0; i < binding->arguments.count; i++)
    if (binding->arguments.as.items[i].kind == TILE_ARGUMENT_POINTER)
      return tile_error(context, NO_LOCATION, "tuning must restore '%s', and so needs a tensor, not a pointer",
                        binding->arguments.as.items[i].name);
  CacheEntry *entry = NULL;
  TILE_TRY(obtain_winner(arena, tuner, &entry));
  *is_put_off = !entry;
  if (!entry) {
    tile_report(
        context, TILE_SEVERITY_WARNING, NO_LOCATION,
        "the stream is capturing a graph, so this call is not tuned, and takes %s; make it once before the capture",
        tuner->candidates.items[0].description);
    return TILE_OK;
  }
  unsigned long winner = strtoul(tile_code_member(&(TileArtifact){NULL, entry}, MEMBER_METADATA).data, NULL, 10);
  binding->values = tuner->candidates.items[winner < tuner->candidates.count ? winner : 0].values;
  return TILE_OK;
}
