// A failed kernel is tried without each feature. Those that cure it are then tried on the other failed kernels, and the
// one that cures the most is kept. That repeats for the kernels that still fail, with what has been kept so far.
#include "tile-exec/SelfTest/Cures.h"

#include "Target/Features.h"

// Each search runs a dozen processes, and where several are in vain the fault is likely not in a feature.
enum { MOST_VAIN_SEARCHES = 3 };

// Other features go off with these, so they cure those features' faults too. They win only if they cure more.
enum { BROAD_FEATURES = FEATURE_WGMMA | FEATURE_MMA_SYNC | FEATURE_TMA };

typedef struct {
  Tool *tool;
  const TrialSettings *settings;
  Features features; // that are still on
  Trials failed;
  Cures *cures;
} Search;

// A feature to turn off, and how the failed kernels fare without it.
typedef struct {
  Features feature;
  Trials trials; // one for each kernel that still fails, in order
  size_t cured_count;
} Candidate;

static bool still_fails(const Search *search, size_t index) {
  return search->failed.items[index].verdict == TRIAL_FAILED && !search->cures->is_cured[index];
}

static Trial without(const Search *search, size_t index, Features feature) {
  const char *kept = search->cures->switches;
  return (Trial){search->failed.items[index].kernel,
                 tile_format(search->tool->arena, "%s%s-%s", kept, *kept ? "," : "", tile_feature_name(feature))};
}

static TileStatus find_curing_features(const Search *search, size_t index, Features *curing) {
  Trials trials = {0};
  for (Features rest = search->features; rest; rest &= rest - 1)
    VECTOR_PUSH(search->tool->arena, &trials, without(search, index, rest & -rest));
  TILE_TRY(tile_run_trials(search->tool, search->settings, trials));
  const Trial *trial = trials.items;
  for (Features rest = search->features; rest; rest &= rest - 1)
    *curing |= trial++->verdict == TRIAL_PASSED ? rest & -rest : 0;
  return TILE_OK;
}

// The kernel at `cured` has passed already.
static TileStatus try_on_others(const Search *search, size_t cured, Candidate *candidate) {
  for (size_t i = 0; i < search->failed.count; i++)
    if (i != cured && still_fails(search, i))
      VECTOR_PUSH(search->tool->arena, &candidate->trials, without(search, i, candidate->feature));
  TILE_TRY(tile_run_trials(search->tool, search->settings, candidate->trials));
  candidate->cured_count = 1;
  for (size_t i = 0; i < candidate->trials.count; i++)
    candidate->cured_count += candidate->trials.items[i].verdict == TRIAL_PASSED;
  return TILE_OK;
}

static bool is_better(const Candidate *candidate, const Candidate *best) {
  if (candidate->cured_count != best->cured_count)
    return candidate->cured_count > best->cured_count;
  return best->feature & BROAD_FEATURES;
}

static void keep(Search *search, size_t cured, const Candidate *best) {
  const Trial *trial = best->trials.items;
  for (size_t i = 0; i < search->failed.count; i++)
    if (still_fails(search, i))
      search->cures->is_cured[i] = i == cured || trial++->verdict == TRIAL_PASSED;
  search->cures->switches = without(search, cured, best->feature).switches;
  search->features &= ~best->feature;
}

static TileStatus cure(Search *search, size_t index) {
  Features curing = 0;
  TILE_TRY(find_curing_features(search, index, &curing));
  Candidate best = {0};
  for (; curing; curing &= curing - 1) {
    Candidate candidate = {curing & -curing};
    TILE_TRY(try_on_others(search, index, &candidate));
    best = is_better(&candidate, &best) ? candidate : best;
  }
  if (best.feature)
    keep(search, index, &best);
  return TILE_OK;
}

TileStatus tile_find_cures(Tool *tool, const TrialSettings *settings, Features features, Trials trials, Cures *cures) {
  *cures = (Cures){"", NEW_ARRAY(tool->arena, bool, trials.count)};
  Search search = {tool, settings, 0, trials, cures};
  for (; features; features &= features - 1)
    search.features |= tile_feature_name(features & -features) ? features & -features : 0;
  int vain_searches = 0;
  for (size_t i = 0; i < trials.count && vain_searches < MOST_VAIN_SEARCHES; i++) {
    if (still_fails(&search, i))
      TILE_TRY(cure(&search, i));
    vain_searches += still_fails(&search, i);
  }
  return TILE_OK;
}
