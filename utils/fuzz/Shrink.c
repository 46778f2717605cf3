#include "fuzz/Shrink.h"

#include "fuzz/Generator.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

enum { TELLING_LETTERS = 24 };

typedef struct {
  Arena *arena;
  Batch batch;
  uint64_t seed;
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

static SourceFile give_candidate(Arena *arena, uint64_t index, void *data) {
  (void)arena;
  (void)index;
  const Shrinker *shrinker = data;
  return (SourceFile){"shrunk", {shrinker->candidate.data, shrinker->candidate.size}};
}

static void take_failure(uint64_t index, const Verdict *verdict, void *data) {
  (void)index;
  Shrinker *shrinker = data;
  shrinker->has_failed = fuzz_fail_alike(verdict, shrinker->verdict);
  if (shrinker->has_failed)
    *shrinker->verdict = *verdict;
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

// Whether the tree, as it now is, makes a case that is no longer and still fails.
static bool attempt(Shrinker *shrinker) {
  if (is_over(shrinker))
    return false;
  TileContext *context = tile_arena_context(shrinker->arena);
  Arena *scratch = tile_arena_create(context);
  Text *candidate = &shrinker->candidate;
  *candidate = (Text){scratch};
  fuzz_generate(fuzz_choices_create(scratch, shrinker->seed, shrinker->tree), shrinker->seed, candidate);
  shrinker->has_failed = false;
  if (count_lines(candidate) <= count_lines(shrinker->text) &&
      !tile_map_get_bytes(&shrinker->tried, candidate->data, candidate->size)) {
    tile_map_put_bytes(shrinker->arena, &shrinker->tried, candidate->data, candidate->size, shrinker);
    shrinker->status = fuzz_run_batch(context, &shrinker->batch);
  }
  if (shrinker->has_failed) {
    shrinker->text->size = 0;
    tile_text_append(shrinker->text, candidate->data, candidate->size);
  }
  tile_arena_destroy(scratch);
  return shrinker->has_failed;
}

static bool try_replacing(Shrinker *shrinker, ChoiceNode *node, ChoiceNode replacement) {
  ChoiceNode old = *node;
  *node = replacement;
  if (attempt(shrinker))
    return true;
  *node = old;
  return false;
}

// Empties nodes, and puts children in the place of their parents.
static bool prune(Shrinker *shrinker, ChoiceNode *parent) {
  bool has_shrunk = false;
  for (size_t i = parent->children.count; i-- > 0;)
    has_shrunk |= try_replacing(shrinker, parent->children.items[i], (ChoiceNode){0});
  for (size_t i = 0; i < parent->children.count; i++) {
    ChoiceNode *node = parent->children.items[i];
    for (size_t j = 0; j < node->children.count; j++)
      has_shrunk |= try_replacing(shrinker, node, *node->children.items[j]);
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

TileStatus fuzz_shrink(Arena *arena, const Batch *settings, uint64_t seed, unsigned seconds, Verdict *verdict,
                       Text *text) {
  Shrinker shrinker = {arena, .seed = seed, .deadline = time(NULL) + seconds, .text = text, .verdict = verdict};
  shrinker.batch = (Batch){settings->check, 1, settings->seconds, true, 1, give_candidate, take_failure, &shrinker};
  for (bool has_shrunk = true; has_shrunk;) {
    // Replaying drops the answers that are no longer asked for.
    Choices *choices = fuzz_choices_create(arena, seed, shrinker.tree);
    *text = (Text){arena};
    fuzz_generate(choices, seed, text);
    tile_map_put_bytes(arena, &shrinker.tried, text->data, text->size, text);
    shrinker.tree = choices->root;
    has_shrunk = prune(&shrinker, shrinker.tree) || lower_answers(&shrinker, shrinker.tree);
  }
  return shrinker.status;
}
