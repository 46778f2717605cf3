#include "Runtime/Snapshots.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// ---- Copying elements, and no gaps ----

typedef struct {
  size_t count, pitch; // in bytes
} Step;

// A tensor is a run of bytes, repeated along each step.
typedef struct {
  size_t width;
  int step_count;
  Step steps[MAX_RANK];
} Runs;

static int compare_pitches(const void *left, const void *right) {
  const Step *a = left;
  const Step *b = right;
  return (a->pitch > b->pitch) - (a->pitch < b->pitch);
}

static Runs find_runs(const Snapshot *snapshot) {
  const Tensor *tensor = snapshot->tensor;
  size_t item_size = (size_t)tensor->item_bits / 8;
  if (!snapshot->size || !item_size)
    return (Runs){snapshot->size};
  Step steps[MAX_RANK];
  for (int dim = 0; dim < tensor->rank; dim++)
    steps[dim] =
        (Step){(size_t)tensor->shape[dim], tensor->shape[dim] > 1 ? (size_t)tensor->strides[dim] * item_size : 0};
  qsort(steps, (size_t)tensor->rank, sizeof *steps, compare_pitches);
  Runs runs = {item_size};
  for (int i = 0; i < tensor->rank; i++) {
    Step *last = runs.step_count ? &runs.steps[runs.step_count - 1] : NULL;
    if (steps[i].pitch <= runs.width)
      runs.width += (steps[i].count - 1) * steps[i].pitch;
    else if (last && steps[i].pitch == last->count * last->pitch)
      last->count *= steps[i].count;
    else
      runs.steps[runs.step_count++] = steps[i];
  }
  return runs;
}

// `rows` is one run, which the first `count` steps repeat.
static TileStatus copy_runs(const Snapshots *snapshots, const Step *steps, int count, Rows rows) {
  if (count == 1 && steps[0].pitch <= INT32_MAX) {
    rows.pitch = steps[0].pitch;
    rows.height = steps[0].count;
    count = 0;
  }
  if (!count)
    return tile_device_copy_rows(tile_arena_context(snapshots->arena), snapshots->device, rows);
  for (size_t i = 0; i < steps[count - 1].count; i++) {
    Rows part = rows;
    part.device += i * steps[count - 1].pitch;
    part.host += i * steps[count - 1].pitch;
    TILE_TRY(copy_runs(snapshots, steps, count - 1, part));
  }
  return TILE_OK;
}

static TileStatus copy_elements(const Snapshots *snapshots, const Snapshot *snapshot, char *host, bool to_device) {
  Runs runs = find_runs(snapshot);
  if (runs.step_count && !to_device)
    memset(host, 0, snapshot->size);
  return copy_runs(snapshots, runs.steps, runs.step_count,
                   (Rows){(char *)snapshot->tensor->address, host, runs.width, runs.width, 1, to_device});
}

// ---- Snapshots ----

TileStatus tile_snapshots_take(Arena *arena, const TileFunction *function, const TileBinding *binding,
                               Snapshots *snapshots) {
  TileContext *context = tile_arena_context(arena);
  Snapshots taken = {arena, function->device}; // a failure must leave nothing half made for tile_snapshots_restore
  size_t largest = 0;
  for (size_t i = 0; i < function->declarations.count; i++) {
    Snapshot snapshot = {function->declarations.items[i].name, binding->tensors[i]};
    if (!snapshot.tensor)
      continue;
    if (!tile_tensor_extent(snapshot.tensor, &snapshot.size))
      return tile_error(context, NO_LOCATION, "the tensor '%s' is too large to copy", snapshot.name);
    snapshot.before = NEW_ARRAY(arena, char, snapshot.size);
    TILE_TRY(copy_elements(&taken, &snapshot, snapshot.before, false));
    VECTOR_PUSH(arena, &taken.tensors, snapshot);
    largest = snapshot.size > largest ? snapshot.size : largest;
  }
  taken.buffer = NEW_ARRAY(arena, char, largest);
  *snapshots = taken;
  return TILE_OK;
}

static double element_at(const char *bytes, size_t offset, size_t size, FloatFormat format) {
  uint64_t bits = 0;
  memcpy(&bits, bytes + offset, size);
  return tile_float_decode(format, bits);
}

// Tiles of other sizes add in another order, so an error is as large as the terms, not as the sum that they leave.
static bool is_close(const Snapshot *snapshot, const char *found, double tolerance) {
  if (memcmp(found, snapshot->expected, snapshot->size) == 0)
    return true;
  const Type element = {snapshot->tensor->element};
  if (!tile_type_is_float(&element) || tile_type_bits(&element) < 8)
    return false;
  FloatFormat format = tile_float_format(&element);
  size_t size = (size_t)tile_type_bytes(&element);
  double largest = 0;
  double worst = 0;
  for (size_t at = 0; at + size <= snapshot->size; at += size) {
    double expected = element_at(snapshot->expected, at, size, format);
    double value = element_at(found, at, size, format);
    // What the kernel did not write may be anything, and must not set the scale.
    if (isfinite(expected) && memcmp(snapshot->expected + at, snapshot->before + at, size) != 0)
      largest = fmax(largest, fabs(expected));
    if (value == expected || (isnan(value) && isnan(expected)))
      continue;
    if (!isfinite(value) || !isfinite(expected))
      return false;
    worst = fmax(worst, fabs(value - expected));
    largest = fmax(largest, fabs(expected));
  }
  return worst <= tolerance * largest;
}

TileStatus tile_snapshots_compare(Snapshots *snapshots, double tolerance, const char **wrong) {
  *wrong = NULL;
  char *found = snapshots->buffer;
  for (size_t i = 0; i < snapshots->tensors.count; i++) {
    Snapshot *snapshot = &snapshots->tensors.items[i];
    TILE_TRY(copy_elements(snapshots, snapshot, found, false));
    snapshot->may_differ = memcmp(found, snapshot->before, snapshot->size) != 0;
    if (!snapshots->has_expected)
      snapshot->expected =
          snapshot->may_differ ? tile_duplicate(snapshots->arena, found, snapshot->size) : snapshot->before;
    else if (!is_close(snapshot, found, tolerance))
      *wrong = snapshot->name;
  }
  snapshots->has_expected = true;
  return TILE_OK;
}

TileStatus tile_snapshots_restore(const Snapshots *snapshots, bool all) {
  for (size_t i = 0; i < snapshots->tensors.count; i++) {
    const Snapshot *snapshot = &snapshots->tensors.items[i];
    // An input may be in memory that cannot be written.
    if (all)
      TILE_TRY(copy_elements(snapshots, snapshot, snapshots->buffer, false));
    if (all ? memcmp(snapshots->buffer, snapshot->before, snapshot->size) != 0 : snapshot->may_differ)
      TILE_TRY(copy_elements(snapshots, snapshot, snapshot->before, true));
  }
  return TILE_OK;
}
