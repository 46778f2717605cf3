// Warp specialization. The producer is a copy of the body, cut down to what its loads need: their addresses and the
// control flow around them. The roles hand slots over through rings:
//
//   producer:  slot = claim ring;  copy into slot;  publish      consumers:  slot = take ring;  use it;  release
#include "Analysis/Effects.h"
#include "Gpu/Schedule/Expand.h"
#include "Gpu/Schedule/Positions.h"
#include "Gpu/Schedule/Scheduler.h"
#include "Layout/Hardware.h"
#include "Transforms/Rewrite.h"

// The loads of one block that name the same ring.
typedef struct Channel {
  StagedLoads loads;
  const struct Channel *owner; // the first that names it
  Op *first, *last;            // between which the consumers hold a slot
  Value *ring;
  Values buffers;
  Value *taken;
} Channel;

typedef VECTOR(Channel *) Channels;

static int64_t attr_of(const StagedLoad *staged, AttrKey key) {
  return tile_op_integer(tile_first_load(staged), key);
}

// ---- Reading the schedule

static TileStatus add_load(Pass *pass, const FactTable *facts, Channels *channels, Op *load) {
  Transport via = (Transport)tile_op_integer(load, ATTR_VIA);
  StagedLoad *staged = tile_stage_load(pass, facts, load, via == VIA_TMA);
  Channel found = {0};
  const char *reason = !staged || !via       ? "it is no load of a tile into shared memory"
                       : via == VIA_TMA      ? tile_why_not_tma(pass, facts, staged)
                       : via == VIA_CP_ASYNC ? tile_why_not_cp_async(pass, facts, staged)
                                             : NULL;
  for (size_t i = 0; !reason && i < staged->parts.count; i++)
    reason = tile_why_producer_cannot(pass->arena, staged->parts.items[i].load);
  if (!reason && !tile_find_holders(pass->arena, staged, &found.first, &found.last))
    reason = "control may leave before its last use";
  if (reason)
    return tile_op_error(load, "the producer cannot make this '%s' as scheduled, because %s", tile_op_name(load),
                         reason);
  Channel *channel = NULL;
  for (size_t i = 0; i < channels->count; i++) {
    const StagedLoad *other = channels->items[i]->loads.items[0];
    if (attr_of(other, ATTR_RING) != attr_of(staged, ATTR_RING))
      continue;
    found.owner = channels->items[i]->owner;
    channel = tile_first_load(other)->parent == load->parent ? channels->items[i] : channel;
  }
  if (!channel) {
    channel = tile_duplicate(pass->arena, &found, sizeof found);
    channel->owner = found.owner ? found.owner : channel;
    VECTOR_PUSH(pass->arena, channels, channel);
  }
  channel->first = tile_op_precedes(found.first, channel->first) ? found.first : channel->first;
  channel->last = tile_op_precedes(channel->last, found.last) ? found.last : channel->last;
  VECTOR_PUSH(pass->arena, &channel->loads, staged);
  return TILE_OK;
}

// The producer fills a slot after the channel's last load.
static Op *last_load_of(const Channel *channel) {
  Op *last = tile_last_load(channel->loads.items[0]);
  for (size_t i = 1; i < channel->loads.count; i++)
    last = tile_op_precedes(last, tile_last_load(channel->loads.items[i])) ? tile_last_load(channel->loads.items[i])
                                                                           : last;
  return last;
}

static bool are_alike(const StagedLoad *a, const StagedLoad *b) {
  return a->type == b->type && a->layout == b->layout && a->parts.count == b->parts.count &&
         attr_of(a, ATTR_VIA) == attr_of(b, ATTR_VIA);
}

// Puts the loads in the order of the ring's buffers.
static bool match_owner(const Channel *channel) {
  StagedLoads own = channel->loads;
  StagedLoads first = channel->owner->loads;
  for (size_t i = 0; own.count == first.count && i < own.count; i++) {
    size_t j = i;
    while (j < own.count && !are_alike(own.items[j], first.items[i]))
      j++;
    if (j == own.count)
      return false;
    StagedLoad *found = own.items[j];
    own.items[j] = own.items[i];
    own.items[i] = found;
  }
  return own.count == first.count;
}

static TileStatus check_channel(const Channel *channel) {
  StagedLoads own = channel->loads;
  for (const Op *op = tile_first_load(own.items[0]); op != last_load_of(channel); op = op->next)
    if (tile_may_jump_out(op) || (tile_op_precedes(channel->first, op) && (tile_is_loop(op) || tile_contains_loop(op))))
      return tile_op_error(op, "this '%s' stands between loads of one ring", tile_op_name(op));
  if (!match_owner(channel))
    return tile_op_error(tile_first_load(own.items[0]), "blocks that share a ring must load the same kinds of tile");
  return TILE_OK;
}

// ---- Before the roles part

static bool is_guard(const Op *op) {
  return op->kind == OP_IF && tile_region(op, 0)->first->kind == OP_RETURN &&
         tile_region(op, 1)->first->kind == OP_YIELD && !op->results.count;
}

static bool is_common_scalar(const Op *op, const Op *roles) {
  bool is_common = tile_op_has_trait(op, TRAIT_PURE) && !op->regions.count;
  for (size_t i = 0; is_common && i < op->results.count; i++)
    is_common = tile_is_uniform(tile_result(op, i)->type) || tile_result(op, i)->type->kind == TYPE_TOKEN;
  is_common |= is_guard(op);
  for (size_t i = 0; is_common && i < op->operands.count; i++)
    is_common = !tile_is_defined_inside(tile_operand(op, i), roles);
  return is_common;
}

// Scalars that both roles need, and tests that end a block at once, run before the roles part.
static Op *wrap_body(Pass *pass) {
  Block *body = tile_region(pass->entry, 0);
  Builder builder = tile_builder_before(body->first);
  Op *roles = tile_build(&builder, OP_WARP_ROLES, NO_TYPES, NO_VALUES);
  Builder consumers = tile_builder_at_end(tile_op_add_region(roles));
  tile_move_ops(&consumers, roles->next);
  tile_build(&consumers, OP_YIELD, NO_TYPES, NO_VALUES);
  bool is_passing_effects = false;
  FOR_EACH_OP (op, consumers.block) {
    bool may_pass = tile_is_speculatable(op) || !is_passing_effects;
    if (may_pass && is_common_scalar(op, roles))
      tile_op_place(op, body, roles);
    else
      is_passing_effects |= !tile_op_has_trait(op, TRAIT_PURE);
  }
  return roles;
}

static void build_ring(const Pass *pass, Builder *builder, Channel *channel) {
  if (channel->owner != channel) {
    channel->ring = channel->owner->ring;
    channel->buffers = channel->owner->buffers;
    return;
  }
  int64_t depth = larger(1, attr_of(channel->loads.items[0], ATTR_DEPTH));
  int64_t arrivals = 0;
  channel->ring = tile_build_value(builder, OP_RING, tile_type_simple(builder->module, TYPE_RING), NO_VALUES);
  for (size_t i = 0; i < channel->loads.count; i++) {
    const StagedLoad *staged = channel->loads.items[i];
    arrivals += attr_of(staged, ATTR_VIA) == VIA_TMA ? (int64_t)staged->parts.count
                                                     : tile_setting(pass, ATTR_PRODUCER_WARPS) * WARP_SIZE;
    VECTOR_PUSH(pass->arena, &channel->buffers, tile_build_buffer(builder, staged, depth));
  }
  tile_op_set_integer(channel->ring->op, ATTR_DEPTH, depth);
  tile_op_set_integer(channel->ring->op, ATTR_ARRIVALS, arrivals);
}

// ---- The producer

typedef struct {
  Arena *arena;
  const FactTable *facts;
  Op *roles;
  Map copies; // of the consumers' values
  Slice needed;
  Builder builder; // where the channel's slot is filled
  Value *claimed;
} Filler;

static Op *copy_of(const Filler *filler, const Op *load) {
  return tile_mapped(&filler->copies, tile_result(load, 0))->op;
}

// A tensor that stays the same is described before all loops. Another is described as late as the innermost loop
// allows, since an outer iteration may have no work.
static Op *descriptor_place(const Filler *filler, const Access *access, Op *load, Op *filling) {
  if (tile_tensor_is_defined_before(access, filler->roles))
    return tile_region(filler->roles, 1)->first;
  Op *inner = tile_enclosing_loop(load);
  if (!inner || !tile_tensor_is_defined_before(access, inner))
    return filling;
  Op *outer = tile_outermost_loop(load);
  return tile_tensor_is_defined_before(access, outer) ? outer : inner;
}

// Whether every iteration of the load's loop may fetch a box in which the tensor ends, as in a grouped GEMM whose
// groups have any number of rows. A size that is not ragged is mostly a multiple of the tile.
static bool has_lasting_edge(const FactTable *facts, const Part *part) {
  enum { TALLEST_BOX = 256 };
  Access access = tile_access_of(part->load);
  SharedBox box;
  tile_shared_box(part->type, part->layout, &box);
  bool has_edge = false;
  for (const Axis *axis = access.axes; box.box_rank == 2 && axis < access.axes + access.axis_count; axis++)
    has_edge |= axis->dim == box.box_dims[1] && access.type->shape[axis->dim] <= TALLEST_BOX && axis->size &&
                tile_may_be_ragged(facts, axis->size) &&
                !tile_is_defined_inside(axis->start, tile_enclosing_loop(part->load));
  return has_edge;
}

static Value *build_descriptor(const Filler *filler, const Part *part, Value *buffer, Op *filling) {
  Op *load = copy_of(filler, part->load);
  Access access = tile_access_of(load);
  Op *place = descriptor_place(filler, &access, load, filling);
  while (place->kind == OP_DESCRIPTOR)
    place = place->next;
  Builder common = tile_builder_before(filler->roles);
  Builder builder = tile_builder_before(place);
  access.mask = access.token = NULL;
  access.data = tile_build_part(&common, &(Part){load, part->type, part->layout}, buffer);
  for (int i = 0; i < access.axis_count; i++)
    access.axes[i].start = NULL;
  Op *descriptor = tile_build_access(&builder, OP_DESCRIPTOR, &access, NULL);
  if (tile_enclosing_loop(descriptor) && has_lasting_edge(filler->facts, part))
    tile_op_set_integer(descriptor, ATTR_EDGE, true);
  return tile_result(descriptor, 0);
}

// Threads fetch a tile before they wait for a free slot.
static void fill_part(Filler *filler, const Channel *channel, size_t index, const Part *part, Op *filling) {
  Builder *builder = &filler->builder;
  Transport via = (Transport)attr_of(channel->loads.items[index], ATTR_VIA);
  Access access = tile_access_of(copy_of(filler, part->load));
  builder->location = part->load->location;
  builder->origin = part->load->origin;
  Value *tile = via == VIA_THREADS ? tile_result(tile_build_access(builder, OP_LOAD, &access, NULL), 0) : NULL;
  if (!filler->claimed)
    filler->claimed =
        tile_build_value(builder, OP_CLAIM, tile_type_scalar(builder->module, TYPE_I32), VALUES(channel->ring));
  access.data =
      tile_build_part(builder, part, tile_build_slot(builder, channel->buffers.items[index], filler->claimed));
  if (via == VIA_TMA) {
    access.base = build_descriptor(filler, part, channel->buffers.items[index], filling);
    access.other = channel->ring;
  }
  tile_slice_add(&filler->needed,
                 tile ? tile_build(builder, OP_STORE_SHARED, NO_TYPES, VALUES(tile, access.data))
                      : tile_build_access(builder, via == VIA_TMA ? OP_TENSOR_COPY : OP_COPY, &access, NULL));
}

static void fill_slot(Filler *filler, const Channel *channel) {
  filler->builder = tile_builder_after(copy_of(filler, last_load_of(channel)));
  filler->claimed = NULL;
  Op *filling = tile_build_token(&filler->builder)->op; // marks the place before the claim
  for (size_t i = 0; i < channel->loads.count; i++) {
    const StagedLoad *staged = channel->loads.items[i];
    for (size_t j = 0; j < staged->parts.count; j++)
      fill_part(filler, channel, i, &staged->parts.items[j], filling);
    if (attr_of(staged, ATTR_VIA) == VIA_TMA)
      continue;
    Op *publish = tile_build(&filler->builder, OP_PUBLISH, NO_TYPES, VALUES(channel->ring, filler->claimed));
    tile_op_set_integer(publish, attr_of(staged, ATTR_VIA) == VIA_CP_ASYNC ? ATTR_ASYNC : ATTR_PROXY_FENCE, true);
    tile_slice_add(&filler->needed, publish);
  }
}

// No write is ordered before anything that the producer loads. It keeps only the stages of its own early loads.
static void detach_from_consumers(Op *op) {
  if (op->kind == OP_LOAD || op->kind == OP_GDC_WAIT)
    tile_op_set_operand(op, op->operands.count - 1, NULL);
  if (tile_op_integer(op, ATTR_STAGE) > 0 || tile_op_integer(op, ATTR_VIA))
    tile_clear_position(op);
  static const AttrKey dropped[] = {ATTR_POSITION, ATTR_ROLE, ATTR_VIA, ATTR_RING, ATTR_DEPTH, ATTR_TURN};
  for (size_t i = 0; i < COUNT_OF(dropped) && op->kind != OP_BUFFER; i++)
    tile_op_remove_attr(op, dropped[i]);
}

static void build_producer(Arena *arena, const FactTable *facts, Op *roles, Channels channels) {
  Filler filler = {arena, facts, roles, .needed = {arena}};
  Builder builder = tile_builder_at_end(tile_op_add_region(roles));
  FOR_EACH_OP (op, tile_region(roles, 0))
    tile_build_clone(&builder, op, arena, &filler.copies);
  Ops followed = {0};
  for (Op *op = builder.block->first; op; op = tile_op_walk(op, roles)) {
    detach_from_consumers(op);
    if (op->kind == OP_RETURN || op->kind == OP_GDC_WAIT)
      VECTOR_PUSH(arena, &followed, op);
  }
  for (size_t i = 0; i < channels.count; i++)
    fill_slot(&filler, channels.items[i]);
  for (size_t i = 0; i < followed.count; i++)
    tile_slice_add(&filler.needed, followed.items[i]);
  tile_sweep(&filler.needed, builder.block);
}

// ---- The consumers

static void take_slot(Channel *channel) {
  Builder first = tile_builder_before(channel->first);
  Builder last = tile_builder_after(channel->last);
  first.location = tile_first_load(channel->loads.items[0])->location;
  first.origin = tile_first_load(channel->loads.items[0])->origin;
  channel->taken = tile_build_value(&first, OP_TAKE, tile_type_scalar(first.module, TYPE_I32), VALUES(channel->ring));
  tile_copy_position(channel->taken->op, channel->first);
  tile_copy_position(tile_build(&last, OP_RELEASE, NO_TYPES, VALUES(channel->ring, channel->taken)), channel->last);
  for (size_t i = 0; i < channel->loads.count; i++)
    if (attr_of(channel->loads.items[i], ATTR_VIA) == VIA_CP_ASYNC && channel->loads.items[i]->store)
      tile_op_set_integer(channel->taken->op, ATTR_PROXY_FENCE, true);
}

static void read_slot(const Channel *channel) {
  for (size_t i = 0; i < channel->loads.count; i++) {
    Builder builder = tile_builder_after(channel->taken->op);
    tile_redirect_staged(channel->loads.items[i], tile_build_slot(&builder, channel->buffers.items[i], channel->taken),
                         NULL);
  }
}

TileStatus tile_expand_roles(Pass *pass) {
  Ops loads = {0};
  FOR_EACH_NESTED_OP (op, pass->entry)
    if (tile_op_integer(op, ATTR_ROLE) == ROLE_PRODUCER)
      VECTOR_PUSH(pass->arena, &loads, op);
  if (!loads.count)
    return TILE_OK;
  if (!tile_setting(pass, ATTR_PRODUCER_WARPS))
    return tile_op_error(loads.items[0], "a producer makes this load, but the entry has no producer_warps");
  FactTable facts = tile_find_facts(pass->arena, pass->entry);
  Channels channels = {0};
  for (size_t i = 0; i < loads.count; i++)
    TILE_TRY(add_load(pass, &facts, &channels, loads.items[i]));
  for (size_t i = 0; i < channels.count; i++)
    TILE_TRY(check_channel(channels.items[i]));
  Op *roles = wrap_body(pass);
  Builder builder = tile_builder_before(roles);
  for (size_t i = 0; i < channels.count; i++)
    build_ring(pass, &builder, channels.items[i]);
  build_producer(pass->arena, &facts, roles, channels);
  for (size_t i = 0; i < channels.count; i++)
    take_slot(channels.items[i]);
  for (size_t i = 0; i < channels.count; i++)
    read_slot(channels.items[i]);
  return TILE_OK;
}
