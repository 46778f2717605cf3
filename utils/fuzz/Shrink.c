#include "fuzz/Shrink.h"

#include "Transforms/PassManager.h"
#include "fuzz/Generator.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

enum { TELLING_LETTERS = 24, LONGEST_LIFT = 3 };

typedef struct {
  Arena *arena;
  Batch batch;
  Verdict *resident;
  uint64_t seed;
  Machine machine;
  time_t deadline;
  TileStatus status;
  Map tried;
  // The smallest failure so far. Attempts edit its tree, and undo that unless they succeed.
  ChoiceNode *tree;
  Text *text;
  Verdict *verdict;
  // The attempt.
  Text candidate;
  bool has_failed;
} Shrinker;

bool fuzz_fail_alike(const Verdict *a, const Verdict *b) {
  const char *x = a->message;
  const char *y = b->message;
  for (int letters = 0; letters < TELLING_LETTERS; letters++, x++, y++) {
    while (*x && !isalpha((unsigned char)*x))
      x++;
    while (*y && !isalpha((unsigned char)*y))
      y++;
    if (*x != *y)
      return false;
    if (!*x)
      break;
  }
  return strcmp(a->stage, b->stage) == 0;
}

static TileStatus check_candidate(Arena *arena, uint64_t index, const CheckOptions *options, Verdict *verdict,
                                  void *data) {
  (void)index;
  const Shrinker *shrinker = data;
  return fuzz_check(arena, &(SourceFile){"shrunk", {shrinker->candidate.data, shrinker->candidate.size}}, options,
                    verdict);
}

static void take_failure(uint64_t index, const Verdict *verdict, void *data) {
  (void)index;
  Shrinker *shrinker = data;
  shrinker->has_failed = fuzz_fail_alike(verdict, shrinker->verdict);
  if (shrinker->has_failed)
    *shrinker->verdict = *verdict;
}

static void check_here(Shrinker *shrinker) {
  Arena *scratch = tile_arena_create(tile_arena_context(shrinker->arena));
  *shrinker->resident = (Verdict){0};
  if (check_candidate(scratch, 0, &shrinker->batch.check, shrinker->resident, shrinker) != TILE_OK)
    take_failure(0, shrinker->resident, shrinker);
  if (strcmp(shrinker->resident->stage, "running") == 0)
    shrinker->deadline = 0;
  tile_arena_destroy(scratch);
}

static bool is_over(const Shrinker *shrinker) {
  return shrinker->status != TILE_OK || time(NULL) >= shrinker->deadline;
}

static size_t count_lines(const Text *text) {
  size_t count = 0;
  for (size_t i = 0; i < text->size; i++)
    count += text->data[i] == '\n';
  return count;
}

// Keeps the candidate if it is no longer, and still fails.
static bool try_candidate(Shrinker *shrinker) {
  const Text *candidate = &shrinker->candidate;
  if (count_lines(candidate) > count_lines(shrinker->text) ||
      tile_map_get_bytes(&shrinker->tried, candidate->data, candidate->size))
    return false;
  tile_map_put_bytes(shrinker->arena, &shrinker->tried, candidate->data, candidate->size, shrinker);
  shrinker->has_failed = false;
  if (shrinker->resident)
    check_here(shrinker);
  else
    shrinker->status = fuzz_run_batch(tile_arena_context(shrinker->arena), &shrinker->batch);
  if (shrinker->has_failed) {
    shrinker->text->size = 0;
    tile_text_append(shrinker->text, candidate->data, candidate->size);
  }
  return shrinker->has_failed;
}

// Tries the tree as it now is.
static bool attempt(Shrinker *shrinker) {
  if (is_over(shrinker))
    return false;
  Arena *scratch = tile_arena_create(tile_arena_context(shrinker->arena));
  shrinker->candidate = (Text){scratch};
  fuzz_generate(fuzz_choices_create(scratch, shrinker->seed, shrinker->tree), shrinker->seed, shrinker->machine,
                &shrinker->candidate);
  bool is_kept = try_candidate(shrinker);
  tile_arena_destroy(scratch);
  return is_kept;
}

static bool try_replacing(Shrinker *shrinker, ChoiceNode *node, ChoiceNode replacement) {
  ChoiceNode old = *node;
  *node = replacement;
  if (attempt(shrinker))
    return true;
  *node = old;
  return false;
}

static bool try_descendants(Shrinker *shrinker, ChoiceNode *node, ChoiceNode ancestor, int depth) {
  for (size_t i = 0; depth && i < ancestor.children.count; i++) {
    ChoiceNode child = *ancestor.children.items[i];
    if (try_replacing(shrinker, node, child) || try_descendants(shrinker, node, child, depth - 1))
      return true;
  }
  return false;
}

// Empties nodes, and puts their descendants in their place.
static bool prune(Shrinker *shrinker, ChoiceNode *parent) {
  bool has_shrunk = false;
  for (size_t i = parent->children.count; i-- > 0;)
    has_shrunk |= try_replacing(shrinker, parent->children.items[i], (ChoiceNode){0});
  for (size_t i = 0; i < parent->children.count; i++) {
    ChoiceNode *node = parent->children.items[i];
    while (try_descendants(shrinker, node, *node, LONGEST_LIFT))
      has_shrunk = true;
    has_shrunk |= prune(shrinker, node);
  }
  return has_shrunk;
}

static bool try_answering(Shrinker *shrinker, uint32_t *answer, uint32_t lower) {
  uint32_t old = *answer;
  *answer = lower;
  if (lower < old && attempt(shrinker))
    return true;
  *answer = old;
  return false;
}

static bool lower_answers(Shrinker *shrinker, ChoiceNode *node) {
  enum { SMALL_ANSWER = 20 };
  bool has_shrunk = false;
  for (size_t i = 0; i < node->answers.count; i++) {
    uint32_t *answer = &node->answers.items[i];
    while (*answer && (try_answering(shrinker, answer, 0) ||
                       (*answer < SMALL_ANSWER && (try_answering(shrinker, answer, *answer / 2) ||
                                                   try_answering(shrinker, answer, *answer - 1)))))
      has_shrunk = true;
  }
  for (size_t i = 0; i < node->children.count; i++)
    has_shrunk |= lower_answers(shrinker, node->children.items[i]);
  return has_shrunk;
}

// Merges repeated constants and views, and drops dead ops.
static TileStatus tidy(Shrinker *shrinker) {
  SourceFile file = {"shrunk", {shrinker->text->data, shrinker->text->size}};
  Case test;
  Module *module = NULL;
  TILE_TRY(fuzz_read_case(shrinker->arena, &file, &test, &module));
  TILE_TRY(tile_run_passes(module, "cse,dce", &(PassSettings){test.target, test.level}));
  fuzz_forget_names(module);
  shrinker->candidate = (Text){shrinker->arena};
  fuzz_print_case(&test, module, &shrinker->candidate);
  try_candidate(shrinker);
  return shrinker->status;
}

TileStatus fuzz_shrink(Arena *arena, const Batch *settings, uint64_t seed, unsigned seconds, Verdict *resident,
                       Verdict *verdict, Text *text) {
  Shrinker shrinker = {arena,
                       .resident = resident,
                       .seed = seed,
                       .machine = settings->check.machine,
                       .deadline = time(NULL) + seconds,
                       .text = text,
                       .verdict = verdict};
  shrinker.batch = (Batch){settings->check,
                           1,
                           settings->seconds,
                           true,
                           .count = 1,
                           .check_case = check_candidate,
                           .take_failure = take_failure,
                           .data = &shrinker};
  for (bool has_shrunk = true; has_shrunk;) {
    // Replaying drops the answers that are no longer asked for.
    Choices *choices = fuzz_choices_create(arena, seed, shrinker.tree);
    *text = (Text){arena};
    fuzz_generate(choices, seed, shrinker.machine, text);
    tile_map_put_bytes(arena, &shrinker.tried, text->data, text->size, text);
    shrinker.tree = choices->root;
    has_shrunk = prune(&shrinker, shrinker.tree) || lower_answers(&shrinker, shrinker.tree);
  }
  TILE_TRY(shrinker.status);
  return strcmp(verdict->stage, "reading") == 0 ? TILE_OK : tidy(&shrinker);
}
