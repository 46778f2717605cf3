#include "fuzz/Places.h"

// In elements, so that it is at least 16 bytes of any type.
enum { ALIGNMENT = 16, NIBBLE_ALIGNMENT = 32, SMALL_TILE = 2048 };

static bool is_nibbles(const Place *place) {
  return kind_of(place->tile) == TYPE_F4E2M1FN;
}

static bool keeps_pairs(const Place *place) {
  return is_nibbles(place) && !place->splits_bytes;
}

static int64_t alignment_of(const Place *place) {
  if (place->is_aligned)
    return is_nibbles(place) ? NIBBLE_ALIGNMENT : ALIGNMENT / tile_type_bytes(place->tile->element);
  return is_nibbles(place) ? 2 : 1;
}

static Counter combine(Generator *g, Counter outer, Counter inner) {
  if (!outer.value)
    return inner;
  Value *scaled = tile_build_binary_constant(here(g), OP_MULI, outer.value, inner.count);
  return (Counter){tile_build_binary(here(g), OP_ADDI, scaled, inner.value), outer.count * inner.count};
}

static void assign_indices(Generator *g, Place *place, PlaceUse use) {
  int rank = place->tile->rank;
  Counter counters[MOST_COUNTERS];
  for (int i = fuzz_counters(g, counters); i-- > 0;) {
    int dim = rank && chance(g, 85) ? pick(g, rank) : -1;
    if (dim >= 0) {
      Axis *axis = &place->axes[dim];
      Counter index = combine(g, (Counter){axis->index, axis->count}, counters[i]);
      axis->index = index.value;
      axis->count = index.count;
    } else if (use == PLACE_OWNED || (use == PLACE_SHARED && oddity(g, 30))) {
      place->slot = combine(g, place->slot, counters[i]);
    }
  }
  if (!rank || tile_type_count(place->tile) > SMALL_TILE || !chance(g, 30))
    return;
  Axis *axis = &place->axes[pick(g, rank)];
  if (axis->index)
    return;
  axis->count = 2 + pick(g, 2);
  if (chance(g, 30) && has_fuel(g))
    axis->index = fuzz_index(g, tile_type_scalar(g->module, TYPE_I32), axis->count);
  else
    axis->index = tile_build_integer(here(g), TYPE_I32, axis->count - 1);
}

static void pick_sizes(Generator *g, Place *place, PlaceUse use, int innermost) {
  // These have nothing to be padded with that is a whole number.
  bool may_be_ragged = use != PLACE_DENSE && kind_of(place->tile) != TYPE_F8E8M0FNU && chance(g, 55);
  int strided = use != PLACE_DENSE && oddity(g, 10) ? pick(g, place->tile->rank + 1) : -1;
  for (int dim = 0; dim < place->tile->rank; dim++) {
    Axis *axis = &place->axes[dim];
    int64_t length = place->tile->shape[dim];
    int64_t unit = dim == innermost && keeps_pairs(place) ? 2 : 1;
    if (dim == strided)
      axis->step = round_up(use == PLACE_SHARED ? 1 + pick(g, length + 2) : length + 1 + pick(g, 8), unit);
    int64_t last = length;
    if (may_be_ragged && chance(g, 60))
      last = smaller(length, round_up(length - pick(g, length), place->is_aligned && chance(g, 60) ? ALIGNMENT : unit));
    axis->size = (axis->count - 1) * axis->step + last;
    place->is_ragged |= last < length;
  }
}

static void pick_strides(Generator *g, Place *place, PlaceUse use, const int64_t *order) {
  int rank = place->tile->rank;
  bool is_loose = use != PLACE_DENSE;
  int64_t stride = is_loose && !keeps_pairs(place) && !place->is_aligned && chance(g, 20) ? 2 + pick(g, 2) : 1;
  for (int i = rank; i-- > 0;) {
    Axis *axis = &place->axes[order[i]];
    axis->stride = stride;
    place->extent += (axis->size - 1) * stride;
    stride *= axis->size;
    if (is_loose)
      stride = round_up(stride + (chance(g, 30) ? 1 + pick(g, 3) : 0), place->splits_bytes ? 1 : alignment_of(place));
  }
}

static void pick_dynamic(Generator *g, Place *place) {
  int percent = (int[]){0, 100, 50}[PICK_WEIGHTED(g, 3, 5, 2)];
  for (int dim = 0; percent && dim < place->tile->rank; dim++) {
    Axis *axis = &place->axes[dim];
    if (chance(g, percent))
      axis->size_value = fuzz_number(g, place->index_kind, axis->size, place->is_aligned);
    if (chance(g, axis->stride > 1 ? percent : place->is_aligned || keeps_pairs(place) ? 0 : 20))
      axis->stride_value = fuzz_number(g, place->index_kind, axis->stride, place->is_aligned);
  }
}

// The numbers below `count`, which is a power of two, in some order.
static Value *pick_bijection(Generator *g, int64_t count) {
  Value *value = tile_build_value(here(g), OP_IOTA, fuzz_tile(g, TYPE_I32, 1, &count), NO_VALUES);
  if (chance(g, 50))
    return tile_build_binary_constant(here(g), OP_XORI, value, pick(g, count));
  value = tile_build_binary_constant(here(g), OP_MULI, value, 1 + 2 * pick(g, 4));
  value = tile_build_binary_constant(here(g), OP_ADDI, value, pick(g, count));
  return tile_build_binary_constant(here(g), OP_ANDI, value, count - 1);
}

static Value *first_coordinate(Generator *g, const Axis *axis) {
  if (!axis->index)
    return tile_build_integer(here(g), TYPE_I32, 0);
  return tile_build_binary_constant(here(g), OP_MULI, axis->index, axis->step);
}

static Value *from_first(Generator *g, const Axis *axis, Value *line) {
  if (!axis->index)
    return line;
  return tile_build_binary(here(g), OP_ADDI, tile_build_broadcast(here(g), first_coordinate(g, axis), line->type),
                           line);
}

static void pick_gathered(Generator *g, Place *place, PlaceUse use) {
  const Axis *axis = &place->axes[place->sparse_dim];
  const int64_t *length = &place->tile->shape[place->sparse_dim];
  if (use != PLACE_SHARED) {
    place->gathered = from_first(g, axis, pick_bijection(g, *length));
    return;
  }
  bool strays = chance(g, 40) && kind_of(place->tile) != TYPE_F8E8M0FNU;
  place->gathered = fuzz_index(g, fuzz_tile(g, TYPE_I32, 1, length), axis->size + 2 * strays);
  if (strays)
    place->gathered = tile_build_binary_constant(here(g), OP_SUBI, place->gathered, 1);
  place->is_ragged |= strays;
}

static void pick_offsets(Generator *g, Place *place, PlaceUse use) {
  const Type *tile = place->tile;
  place->extent = tile_type_count(tile);
  if (use == PLACE_SHARED) {
    place->extent = chance(g, 50) ? 1 + pick(g, 2 * place->extent) : place->extent;
    place->offsets = fuzz_index(g, fuzz_with_kind(g, tile, place->index_kind), place->extent);
    return;
  }
  place->offsets = tile_build_reshape(here(g), pick_bijection(g, place->extent), tile->rank, tile->shape);
  Counter counters[MOST_COUNTERS];
  for (int i = use == PLACE_OWNED ? fuzz_counters(g, counters) : 0; i-- > 0;)
    place->slot = combine(g, place->slot, counters[i]);
}

// Returns the dimension that is innermost in memory.
static int pick_memory_order(Generator *g, const Place *place, int64_t *order) {
  int last = place->tile->rank - 1;
  if (last < 0)
    return -1;
  for (int dim = 0; dim <= last; dim++)
    order[dim] = dim;
  if (chance(g, 25))
    fuzz_pick_permutation(g, last + 1, order);
  for (int i = 0; keeps_pairs(place) && place->tile->shape[order[last]] == 1; i++) {
    int64_t other = order[i];
    order[i] = order[last];
    order[last] = other;
  }
  return (int)order[last];
}

// The group of a loop around here, or of the block. That of an outer loop is the likeliest.
static Value *pick_group(Generator *g) {
  Value *group = NULL;
  for (const Scope *scope = g->scope; scope; scope = scope->parent)
    if (scope->group && (!group || chance(g, 60)))
      group = scope->group;
  return group;
}

// `fixed + group * step`, with the `assume`s that a front end would give it.
static Value *by_group(Generator *g, const Place *place, int64_t fixed, int64_t step) {
  Value *group = tile_build_resize(here(g), place->group, place->index_kind, true);
  Value *value = tile_build_binary_constant(here(g), OP_MULI, group, step);
  value = tile_build_binary_constant(here(g), OP_ADDI, value, fixed);
  return place->is_aligned ? fuzz_promise(here(g), value, fixed | step) : value;
}

// The last tile loses some of its elements, but never all.
static void vary_size(Generator *g, Place *place, int dim) {
  Axis *axis = &place->axes[dim];
  int64_t unit = axis->stride == 1 ? alignment_of(place) : 1;
  int64_t last = axis->size - (axis->count - 1) * axis->step;
  int64_t most_units = (last - 1) / (GROUP_COUNT - 1) / unit;
  if (!most_units)
    return;
  axis->size_value = by_group(g, place, axis->size, -unit * (1 + pick(g, most_units)));
  place->is_ragged = true;
}

// Tensors that move could overlap, so only shared ones do.
static void vary_by_group(Generator *g, Place *place, PlaceUse use, int outermost) {
  int64_t unit = alignment_of(place);
  for (int dim = 0; dim < place->tile->rank; dim++)
    if (chance(g, 45))
      vary_size(g, place, dim);
  if (use != PLACE_SHARED)
    return;
  Axis *axis = &place->axes[outermost];
  if (axis->stride > 1 && chance(g, 40)) {
    axis->stride_value = by_group(g, place, axis->stride, unit);
    place->extent += (axis->size - 1) * (GROUP_COUNT - 1) * unit;
  }
  if (chance(g, 65)) {
    int64_t step = unit * (1 + pick(g, 40));
    place->shift = by_group(g, place, 0, step);
    place->extent += (GROUP_COUNT - 1) * step;
  }
}

// `pages` tiles lie along `paged_dim`, unless that is -1.
static void plan_axes(Generator *g, Place *place, PlaceUse use, int paged_dim, int64_t pages) {
  const Type *tile = place->tile;
  int64_t order[LARGEST_RANK] = {0};
  int innermost = pick_memory_order(g, place, order);
  for (int dim = 0; dim < tile->rank; dim++)
    place->axes[dim] = (Axis){.count = 1, .step = tile->shape[dim]};
  if (use != PLACE_DENSE)
    assign_indices(g, place, use);
  if (paged_dim >= 0)
    place->axes[paged_dim] = (Axis){.count = pages, .step = tile->shape[paged_dim]};
  pick_sizes(g, place, use, innermost);
  pick_strides(g, place, use, order);
  pick_dynamic(g, place);
  bool may_vary =
      g->has_groups && tile->rank && use != PLACE_DENSE && !is_nibbles(place) && kind_of(tile) != TYPE_F8E8M0FNU;
  place->group = may_vary && chance(g, 75) ? pick_group(g) : NULL;
  if (place->group) {
    vary_by_group(g, place, use, (int)order[0]);
  } else if (tile->rank && paged_dim < 0 && !g->wants_indices && oddity(g, 12)) {
    place->sparse_dim = chance(g, 30) ? pick(g, tile->rank) : 0;
    if (!keeps_pairs(place) || place->sparse_dim != innermost)
      pick_gathered(g, place, use);
  }
}

static Place start_place(Generator *g, const Type *tile) {
  Place place = {tile, .extent = 1, .slot = {NULL, 1}};
  place.is_aligned = !chance(g, g->unaligned_chance);
  place.splits_bytes = is_nibbles(&place) && !place.is_aligned && chance(g, 70);
  place.index_kind = chance(g, 12) ? TYPE_I64 : TYPE_I32;
  return place;
}

Place fuzz_plan_pages(Generator *g, const Type *tile, int dim, int64_t count) {
  fuzz_choices_enter(g->choices);
  Place place = start_place(g, tile);
  plan_axes(g, &place, PLACE_SHARED, dim, count);
  fuzz_choices_leave(g->choices);
  return place;
}

Place fuzz_plan_place(Generator *g, const Type *tile, PlaceUse use) {
  fuzz_choices_enter(g->choices);
  Place place = start_place(g, tile);
  if (oddity(g, 6) && !is_nibbles(&place) && !g->wants_indices && has_fuel(g))
    pick_offsets(g, &place, use);
  else
    plan_axes(g, &place, use, -1, 0);
  fuzz_choices_leave(g->choices);
  return place;
}

Value *fuzz_offset(Generator *g, Value *pointers, Value *offsets) {
  pointers = tile_build_broadcast(here(g), pointers, offsets->type);
  return tile_build_value(here(g), OP_OFFSET, pointers->type, VALUES(pointers, offsets));
}

int64_t fuzz_enter_slot(Generator *g, Place *place) {
  int64_t pitch = round_up(place->extent, alignment_of(place));
  if (place->slot.value)
    place->base = fuzz_offset(g, place->base, tile_build_binary_constant(here(g), OP_MULI, place->slot.value, pitch));
  if (place->shift)
    place->base = fuzz_offset(g, place->base, place->shift);
  return (place->slot.count - 1) * pitch + place->extent;
}

void fuzz_give_buffer(Generator *g, Place *place, Need need, int64_t ulps) {
  const Type *element = place->tile->element;
  CaseArgument buffer = {true, .bound = need.bound, .ulps = ulps, .signed_zeros = need.signed_zeros};
  buffer.skip = place->is_aligned ? 0 : pick(g, 4) * alignment_of(place);
  size_t index = g->test->arguments.count;
  place->base = fuzz_parameter(g, tile_type_pointer(g->module, element), buffer);
  if (place->is_aligned)
    place->base = fuzz_assume(&g->prologue, place->base, (Attr){ATTR_KIND_DIV_BY, ALIGNMENT});
  g->test->arguments.items[index].count = fuzz_enter_slot(g, place);
}

// Pointers

static Value *coordinates_along(Generator *g, const Place *place, int dim) {
  const Type *tile = place->tile;
  const Axis *axis = &place->axes[dim];
  Value *line = place->gathered;
  if (!line || dim != place->sparse_dim) {
    line = from_first(g, axis,
                      tile_build_value(here(g), OP_IOTA, fuzz_tile(g, TYPE_I32, 1, &tile->shape[dim]), NO_VALUES));
    int64_t run = smaller(axis->step & -axis->step, tile->shape[dim]);
    if (chance(g, 15))
      line = fuzz_assume(here(g), line, (Attr){ATTR_KIND_DIV_BY, run, .first = {true, run}, .second = {true, 0}});
  }
  int64_t shape[LARGEST_RANK] = {1, 1, 1, 1};
  shape[dim] = tile->shape[dim];
  return tile_build_reshape(here(g), line, tile->rank, shape);
}

static Value *spread(Generator *g, Value *dynamic, int64_t fixed, const Type *type) {
  if (!dynamic)
    return tile_build_constant(here(g), type, (uint64_t)fixed);
  return tile_build_broadcast(here(g), tile_build_resize(here(g), dynamic, kind_of(type), true), type);
}

static Value *join(Generator *g, OpKind kind, Value *sum, Value *term, const Type *tile) {
  term = tile_build_broadcast(here(g), term, tile);
  return sum ? tile_build_binary(here(g), kind, sum, term) : term;
}

// The same pointers, by a way that hides where they came from.
static Value *disguise(Generator *g, Value *pointers) {
  const Type *type = pointers->type;
  bool as_integers = chance(g, 50);
  const Type *element = tile_type_simple(g->module, as_integers ? TYPE_I64 : TYPE_I8);
  const Type *other =
      tile_type_with_element(g->module, type, as_integers ? element : tile_type_pointer(g->module, element));
  Value *hidden = tile_build_value(here(g), as_integers ? OP_PTR_TO_INT : OP_PTR_TO_PTR, other, VALUES(pointers));
  hidden = tile_build_value(here(g), as_integers ? OP_INT_TO_PTR : OP_PTR_TO_PTR, type, VALUES(hidden));
  return chance(g, 30) && has_fuel(g) ? fuzz_select(g, fuzz_mask(g, type), hidden, pointers) : hidden;
}

// cuTile Python widens and broadcasts, computes one offset, and masks every axis without a sign. Triton computes on
// lines of 32 bits, offsets once for each, and masks with a sign.
static Pointers pointers_along_axes(Generator *g, const Place *place) {
  const Type *tile = place->tile;
  bool is_like_triton = chance(g, 35);
  bool masks_all = chance(g, 50) && !is_like_triton && kind_of(tile) != TYPE_F8E8M0FNU;
  Pointers result = {place->base};
  Value *offsets = NULL;
  for (int dim = 0; dim < tile->rank; dim++) {
    const Axis *axis = &place->axes[dim];
    Value *coordinates = coordinates_along(g, place, dim);
    if (!is_like_triton)
      coordinates = tile_build_broadcast(here(g), tile_build_resize(here(g), coordinates, TYPE_I64, true), tile);
    bool is_gathered = place->gathered && dim == place->sparse_dim;
    if (masks_all || place->group || (place->is_ragged && is_gathered) ||
        axis->size < (axis->count - 1) * axis->step + tile->shape[dim]) {
      Value *size = spread(g, axis->size_value, axis->size, coordinates->type);
      Value *inside = tile_build_compare(here(g), COMPARE_LESS, is_like_triton && !is_gathered, coordinates, size);
      result.mask = join(g, OP_ANDI, result.mask, inside, tile);
    }
    Value *stride = spread(g, axis->stride_value, axis->stride, coordinates->type);
    Value *term = tile_build_binary(here(g), OP_MULI, coordinates, stride);
    if (is_like_triton)
      result.pointers = fuzz_offset(g, result.pointers, tile_build_broadcast(here(g), term, tile));
    else
      offsets = join(g, OP_ADDI, offsets, term, tile);
  }
  result.pointers = offsets ? fuzz_offset(g, result.pointers, offsets) : result.pointers;
  return result;
}

Pointers fuzz_pointers(Generator *g, const Place *place) {
  Pointers result =
      place->offsets ? (Pointers){fuzz_offset(g, place->base, place->offsets)} : pointers_along_axes(g, place);
  if (oddity(g, 8))
    result.pointers = disguise(g, result.pointers);
  return result;
}

// Views

bool fuzz_has_view(const Place *place) {
  return place->tile->rank && !place->offsets;
}

static Value *build_tensor_view(Generator *g, Builder *builder, const Place *place, const int *dim_map) {
  int rank = place->tile->rank;
  Type tensor = {TYPE_TENSOR_VIEW, rank, place->tile->element};
  tensor.pointer_attribute = place->base->type->element->pointer_attribute;
  Axis axes[LARGEST_RANK] = {0};
  for (int dim = 0; dim < rank; dim++)
    axes[dim_map[dim]] = place->axes[dim];
  Values operands = {0};
  VECTOR_PUSH(g->arena, &operands, place->base);
  for (int i = 0; i < 2 * rank; i++) {
    const Axis *axis = &axes[i % rank];
    Value *dynamic = i < rank ? axis->size_value : axis->stride_value;
    (i < rank ? tensor.shape : tensor.strides)[i % rank] = dynamic ? DYNAMIC : i < rank ? axis->size : axis->stride;
    if (dynamic)
      VECTOR_PUSH(g->arena, &operands, dynamic);
  }
  return tile_build_value(builder, OP_MAKE_TENSOR_VIEW, tile_type_intern(g->module, &tensor), operands);
}

static bool is_in_prologue(const Value *base) {
  return !base->op || (base->op->kind == OP_ASSUME && !tile_operand(base->op, 0)->op);
}

static Value *build_view(Generator *g, const Place *place, Padding padding) {
  const Type *tile = place->tile;
  Type view = {TYPE_PARTITION_VIEW, tile->rank, tile->element, .padding = padding};
  int64_t dim_map[LARGEST_RANK] = {0, 1, 2, 3};
  if (chance(g, 25) && !place->gathered)
    fuzz_pick_permutation(g, tile->rank, dim_map);
  for (int dim = 0; dim < tile->rank; dim++) {
    view.shape[dim] = tile->shape[dim];
    view.dim_map[dim] = (int)dim_map[dim];
    view.kind = place->axes[dim].step == tile->shape[dim] ? view.kind : TYPE_STRIDED_VIEW;
  }
  if (place->gathered) {
    view.kind = TYPE_GATHER_SCATTER_VIEW;
    view.sparse_dim = place->sparse_dim;
  }
  for (int dim = 0; view.kind == TYPE_STRIDED_VIEW && dim < tile->rank; dim++)
    view.strides[dim] = place->axes[dim].step;
  Builder *builder = chance(g, 70) && is_in_prologue(place->base) && !place->group ? &g->prologue : here(g);
  Value *tensor = build_tensor_view(g, builder, place, view.dim_map);
  if (chance(g, 10) && place->is_aligned && is_in_prologue(place->base) && place->base->op)
    tensor = fuzz_assume(builder, tensor, (Attr){ATTR_KIND_DIV_BY, ALIGNMENT});
  view.tensor = tensor->type;
  OpKind kind = view.kind == TYPE_PARTITION_VIEW ? OP_MAKE_PARTITION_VIEW
                : place->gathered                ? OP_MAKE_GATHER_SCATTER_VIEW
                                                 : OP_MAKE_STRIDED_VIEW;
  return tile_build_value(builder, kind, tile_type_intern(g->module, &view), VALUES(tensor));
}

void fuzz_view(Generator *g, const Place *place, Padding padding, Values *operands) {
  VECTOR_PUSH(g->arena, operands, build_view(g, place, padding));
  for (int dim = 0; dim < place->tile->rank; dim++) {
    const Axis *axis = &place->axes[dim];
    Value *index = axis->index;
    if (place->gathered && dim == place->sparse_dim)
      index = place->gathered;
    else if (place->gathered || !index)
      index = first_coordinate(g, axis);
    VECTOR_PUSH(g->arena, operands, tile_build_resize(here(g), index, place->index_kind, true));
  }
}

void fuzz_pick_order(Generator *g, Op *op) {
  bool is_atomic = tile_op_has_trait(op, TRAIT_READS) && tile_op_has_trait(op, TRAIT_WRITES);
  int strong = is_atomic || oddity(g, 4);
  bool is_free = op->kind != OP_ATOMIC_RED_VIEW;
  int reads = strong * is_free * tile_op_has_trait(op, TRAIT_READS);
  int writes = strong * is_free * tile_op_has_trait(op, TRAIT_WRITES);
  tile_op_set_integer(op, ATTR_ORDER, PICK_WEIGHTED(g, !strong, 3 * strong, reads, writes, reads * writes));
  if (strong)
    tile_op_set_integer(op, ATTR_SCOPE, PICK_WEIGHTED(g, 1, 3, is_free));
}
