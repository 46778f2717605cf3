#include "Target/Features.h"

#include "Support/Bits.h"
#include "Support/System.h"

#include <stdlib.h>
#include <string.h>

// The least is what the last fallback of the schedule needs. RTX cards give a block no more than LARGE_SHARED_BYTES.
enum { LEAST_SHARED_KIB = 16, MOST_SHARED_KIB = 1024, LARGE_SHARED_BYTES = 99 * KIB };

static const struct {
  const char *name;
  Features feature;
  bool is_unproven; // no GPU has run our code for it, so it is off until it is asked for
} switches[] = {
    {"tcgen05", FEATURE_TCGEN05, .is_unproven = true},
    {"wgmma", FEATURE_WGMMA},
    {"scaled-mma", FEATURE_SCALED_MMA},
    {"mma-sync", FEATURE_MMA_SYNC},
    {"turing-mma", FEATURE_TURING_MMA},
    {"tall-f64-mma", FEATURE_TALL_F64_MMA},
    {"tma", FEATURE_TMA},
    {"multicast", FEATURE_MULTICAST},
    {"cp-async", FEATURE_CP_ASYNC},
    {"setmaxnreg", FEATURE_SETMAXNREG},
    {"stmatrix", FEATURE_STMATRIX},
    {"large-shared", FEATURE_LARGE_SHARED},
    {"fp8", FEATURE_FP8},
    {"tf32-rounding", FEATURE_TF32_ROUNDING},
    {"bf16-atomics", FEATURE_BF16_ATOMICS},
    {"vector-atomics", FEATURE_VECTOR_ATOMICS},
};

const char *tile_feature_name(Features feature) {
  for (size_t i = 0; i < COUNT_OF(switches); i++)
    if (switches[i].feature == feature)
      return switches[i].name;
  return NULL;
}

static TileStatus fail_on_switch(TileContext *context, const char *origin, Bytes text) {
  char known[COUNT_OF(switches) * sizeof ", vector-atomics"];
  char *end = known;
  for (size_t i = 0; i < COUNT_OF(switches); i++)
    end = stpcpy(stpcpy(end, i ? ", " : ""), switches[i].name);
  return tile_error(context, NO_LOCATION, "%s takes +FEATURE or -FEATURE, but got '%.*s'; the features are %s", origin,
                    (int)text.size, text.data, known);
}

static Features feature_of_switch(Bytes text) {
  for (size_t i = 0; (*text.data == '+' || *text.data == '-') && i < COUNT_OF(switches); i++)
    if (tile_bytes_equal((Bytes){text.data + 1, text.size - 1}, switches[i].name))
      return switches[i].feature;
  return 0;
}

static TileStatus parse_features(TileContext *context, const char *origin, const char *list, TargetChanges *changes) {
  while (list && *(list += strspn(list, ", "))) {
    Bytes text = {list, strcspn(list, ", ")};
    Features feature = feature_of_switch(text);
    if (!feature)
      return fail_on_switch(context, origin, text);
    changes->added = *list == '+' ? changes->added | feature : changes->added & ~feature;
    changes->removed = *list == '-' ? changes->removed | feature : changes->removed & ~feature;
    list += text.size;
  }
  return TILE_OK;
}

static TileStatus parse_shared(TileContext *context, const char *origin, const char *text, int *kib) {
  if (!text)
    return TILE_OK;
  char *end = NULL;
  long number = strtol(text, &end, 10);
  if (*end || number < LEAST_SHARED_KIB || number > MOST_SHARED_KIB)
    return tile_error(context, NO_LOCATION, "%s takes a number of KiB from %d to %d, but got '%s'", origin,
                      LEAST_SHARED_KIB, MOST_SHARED_KIB, text);
  *kib = (int)number;
  return TILE_OK;
}

TileStatus tile_parse_target_changes(TileContext *context, const char *features, const char *shared_kib,
                                     TargetChanges *changes) {
  TargetChanges options = {0};
  *changes = options;
  TILE_TRY(parse_features(context, "TILE_MATTR", tile_environment("TILE_MATTR"), changes));
  TILE_TRY(parse_shared(context, "TILE_MAX_SHARED", tile_environment("TILE_MAX_SHARED"), &changes->shared_kib));
  TILE_TRY(parse_features(context, "-mattr", features, &options));
  changes->added = (changes->added & ~options.removed) | options.added;
  changes->removed = (changes->removed & ~options.added) | options.removed;
  changes->required = options.added;
  return parse_shared(context, "--max-shared", shared_kib, &changes->shared_kib);
}

const char *tile_describe_target_changes(Arena *arena, const TargetChanges *changes) {
  Text text = {arena};
  for (size_t i = 0; i < COUNT_OF(switches); i++)
    if (switches[i].feature & (changes->added | changes->removed))
      tile_text_printf(&text, "%s%c%s", text.size ? "," : " -mattr=", switches[i].feature & changes->added ? '+' : '-',
                       switches[i].name);
  if (changes->shared_kib)
    tile_text_printf(&text, " --max-shared=%d", changes->shared_kib);
  return tile_text_string(&text);
}

TileStatus tile_change_target(TileContext *context, const Target *gpu, const TargetChanges *changes, Target *changed) {
  Features lacking = changes->required & ~gpu->features;
  if (lacking)
    return tile_fail(context, TILE_ERROR_UNSUPPORTED, NO_LOCATION, "-mattr asks for %s, which %s lacks",
                     tile_feature_name(lacking & -lacking), gpu->name);
  *changed = *gpu;
  for (size_t i = 0; i < COUNT_OF(switches); i++)
    if (switches[i].is_unproven)
      changed->on_request |= gpu->features & switches[i].feature & ~(changes->added | changes->removed);
  changed->features &= ~(changes->removed | changed->on_request);
  if (tile_target_has(changed, FEATURE_LARGE_SHARED))
    changed->static_shared_bytes = LARGE_SHARED_BYTES;
  if (changes->shared_kib) {
    int bytes = changes->shared_kib * KIB;
    changed->static_shared_bytes = (int)smaller(changed->static_shared_bytes, bytes);
    changed->sm_shared_bytes = (int)smaller(changed->sm_shared_bytes, bytes + RESERVED_SHARED_BYTES);
  }
  return TILE_OK;
}
