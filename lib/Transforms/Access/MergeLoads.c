// Two weak loads of the same elements under the same token may as well be one. The second may have its dimensions in
// another order, as when attention reads one cache for both its keys and its values.
//
// No tile is kept for this across a loop, or across many loads: whoever loads it again there may be saving registers.
#include "Analysis/Access.h"
#include "Analysis/Effects.h"
#include "Transforms/Pass.h"
#include "Transforms/Rewrite.h"

enum { MOST_LOADS_APART = 8 };

typedef struct {
  const Op *load;
  size_t number; // among the loads that its block keeps
} Kept;

// Equal for loads that can be merged, whatever the order of their axes.
typedef struct {
  const Op *stretch; // the block's last loop so far, or else its terminator
  const Type *element;
  const Value *base, *mask, *padding, *token;
  uint64_t axes;
} Key;

static Key key_of(const Op *stretch, const Access *access) {
  Key key = {stretch, access->type->element, access->base, access->mask, access->data, access->token};
  for (const Axis *axis = access->axes; axis < access->axes + access->axis_count; axis++)
    key.axes += ((uint64_t)axis->start->id + 1) * ((uint64_t)axis->stride->id + 1);
  return key;
}

// Whether the two have the same axes along these dimensions, or along none for -1.
static bool walk_alike(const Access *a, int a_dim, const Access *b, int b_dim) {
  int i = 0;
  int j = 0;
  for (;; i++, j++) {
    while (i < a->axis_count && a->axes[i].dim != a_dim)
      i++;
    while (j < b->axis_count && b->axes[j].dim != b_dim)
      j++;
    if (i == a->axis_count || j == b->axis_count)
      return i == a->axis_count && j == b->axis_count;
    if (a->axes[i].start != b->axes[j].start || a->axes[i].size != b->axes[j].size ||
        a->axes[i].stride != b->axes[j].stride)
      return false;
  }
}

static bool is_scalar(const Value *value) {
  return !value || tile_is_uniform(value->type);
}

// Finds, for each dimension of `later`, the one of `earlier` that reads the same.
static bool match_dims(const Access *earlier, const Access *later, int64_t *permutation) {
  bool may_permute = is_scalar(later->base) && is_scalar(later->mask) && is_scalar(later->data);
  int rank = later->type->rank;
  uint32_t taken = 0;
  for (int dim = 0; dim < rank && earlier->type->rank == rank; dim++) {
    for (int other = 0; other < rank && count_bits(taken) == dim; other++) {
      if (!(taken >> other & 1) && (may_permute || other == dim) &&
          earlier->type->shape[other] == later->type->shape[dim] && walk_alike(earlier, other, later, dim)) {
        permutation[dim] = other;
        taken |= 1U << other;
      }
    }
  }
  return earlier->type->rank == rank && count_bits(taken) == rank && walk_alike(earlier, -1, later, -1);
}

static bool try_merging(const Op *kept, Op *load) {
  Access earlier = tile_access_of(kept);
  Access later = tile_access_of(load);
  int64_t permutation[MAX_RANK];
  if (!match_dims(&earlier, &later, permutation))
    return false;
  Builder builder = tile_builder_before(load);
  Value *tile = tile_result(kept, 0);
  for (int dim = 0; dim < later.type->rank && tile == tile_result(kept, 0); dim++)
    if (permutation[dim] != dim)
      tile = tile_build_permute(&builder, tile, permutation);
  tile_replace_op(load, VALUES(tile, tile_result(kept, 1)));
  return true;
}

static void merge_in_block(Arena *arena, Map *loads, Block *block) {
  const Op *stretch = block->last;
  size_t number = 0;
  FOR_EACH_OP (op, block) {
    for (size_t i = 0; i < op->regions.count; i++)
      merge_in_block(arena, loads, tile_region(op, i));
    if (tile_is_loop(op) || tile_contains_loop(op))
      stretch = op;
    if (op->kind != OP_LOAD || tile_has_effect(op))
      continue;
    Access access = tile_access_of(op);
    Key key = key_of(stretch, &access);
    const Kept *kept = tile_map_get_bytes(loads, &key, sizeof key);
    if (kept && number - kept->number < MOST_LOADS_APART && try_merging(kept->load, op))
      continue;
    number++;
    // Programs without tokens may count on the order in which they are written.
    if (access.token)
      tile_map_put_bytes(arena, loads, &key, sizeof key, tile_duplicate(arena, &(Kept){op, number}, sizeof(Kept)));
  }
}

TileStatus tile_pass_merge_loads(Pass *pass) {
  merge_in_block(pass->arena, &(Map){0}, tile_region(pass->entry, 0));
  return TILE_OK;
}
