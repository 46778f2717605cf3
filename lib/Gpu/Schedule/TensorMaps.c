#include "Gpu/Schedule/TensorMaps.h"

#include "Layout/Hardware.h"

enum { ALIGNMENT_BITS = 4 };

Op *tile_descriptor_place(Op *load) {
  Op *place = load;
  for (Op *loop = tile_enclosing_loop(load); loop; loop = tile_enclosing_loop(loop))
    place = loop;
  return place;
}

bool tile_tensor_is_defined_before(const Access *access, const Op *place) {
  bool before = !tile_is_defined_inside(access->base, place);
  for (int i = 0; i < access->axis_count; i++) {
    const Axis *axis = &access->axes[i];
    before &=
        !(axis->size && tile_is_defined_inside(axis->size, place)) && !tile_is_defined_inside(axis->stride, place);
  }
  return before;
}

static const char *why_not_axis(const FactTable *facts, const Axis *axis, bool is_inner, int element_bits) {
  Facts start = tile_facts(facts, axis->start);
  Facts stride = tile_facts(facts, axis->stride);
  if (is_inner && !tile_is_constant(axis->stride, 1))
    return "its rows are not known to be contiguous";
  if ((is_inner ? start.zeros : stride.zeros) + element_bits < ALIGNMENT_BITS)
    return "its rows are not known to be aligned to 16 bytes";
  return NULL;
}

static bool has_one_axis_per_dim(const Access *access) {
  for (int dim = 0; dim < access->type->rank; dim++) {
    int axes = 0;
    for (int i = 0; i < access->axis_count; i++)
      axes += access->axes[i].dim == dim;
    if (access->type->shape[dim] > 1 && axes != 1)
      return false;
  }
  return access->axis_count <= MOST_TMA_AXES;
}

const char *tile_why_not_tma(const Pass *pass, const FactTable *facts, const Feed *feed) {
  Access access = tile_access_of(feed->load);
  int element_bits = log2_floor((uint64_t)tile_type_bytes(feed->type->element));
  SharedBox box;
  if (!tile_hint(feed->load, pass->target->hint_key, "allow_tma", true))
    return "a hint forbids it";
  if (access.data)
    return "its padding is not zero";
  if (!tile_is_uniform(access.base->type) || (access.mask && !tile_is_uniform(access.mask->type)) ||
      !has_one_axis_per_dim(&access))
    return "it is not a box of a tensor of at most 5 dimensions";
  if (tile_type_count(feed->type) < WARP_SIZE || !tile_shared_box(feed->type, feed->layout, &box) ||
      1 << (box.box_bits + element_bits) < box.line_bytes * SWIZZLE_PERIOD_LINES)
    return "its tile is too narrow";
  if (tile_facts(facts, access.base).zeros < ALIGNMENT_BITS)
    return "its base is not known to be aligned to 16 bytes";
  for (int i = 0; i < access.axis_count; i++) {
    const char *reason = why_not_axis(facts, &access.axes[i], access.axes[i].dim == box.box_dims[0], element_bits);
    if (reason)
      return reason;
  }
  return tile_tensor_is_defined_before(&access, tile_descriptor_place(feed->load)) ? NULL
                                                                                   : "its tensor changes in a loop";
}
