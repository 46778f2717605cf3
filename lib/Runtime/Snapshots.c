#include "Runtime/Snapshots.h"

#include <math.h>
#include <string.h>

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
    snapshot.start = (void *)snapshot.tensor->address;
    snapshot.before = NEW_ARRAY(arena, char, snapshot.size);
    TILE_TRY(tile_device_read(context, function->device, snapshot.before, snapshot.start, snapshot.size));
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
    TILE_TRY(tile_device_read(tile_arena_context(snapshots->arena), snapshots->device, found, snapshot->start,
                              snapshot->size));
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
  TileContext *context = tile_arena_context(snapshots->arena);
  for (size_t i = 0; i < snapshots->tensors.count; i++) {
    const Snapshot *snapshot = &snapshots->tensors.items[i];
    // An input may be in memory that cannot be written.
    if (all)
      TILE_TRY(tile_device_read(context, snapshots->device, snapshots->buffer, snapshot->start, snapshot->size));
    if (all ? memcmp(snapshots->buffer, snapshot->before, snapshot->size) != 0 : snapshot->may_differ)
      TILE_TRY(tile_device_write(context, snapshots->device, snapshot->start, snapshot->before, snapshot->size));
  }
  return TILE_OK;
}
