// Runs persistent blocks in clusters of two CTAs, which each fetch half of an operand that they share and multicast it.
// That pays where rows do not start on a line of L2: each row then costs two requests, and requests are the limit.
//
// The launch's grid counts clusters. CTAs 2c and 2c + 1 walk places 2c, 2c + stride, ... and 2c + 1, 2c + 1 + stride,
// ..., so places p and p ^ 1 run side by side. The kernel itself finds the distance d at which its blocks share the
// most bytes, by trying its own address arithmetic, and deals the blocks out so that neighbours are that far apart:
//
//   place   0 1 2 3 4 5 6 7
//   block   0 4 1 5 2 6 3 7      for d = 4
//
// A slot is free once the consumers of both CTAs have released it, so both must make the same iterations. A cluster in
// which one CTA has a block more than the other works apart, as two plain CTAs.
#include "Analysis/Access.h"
#include "Analysis/Mmas.h"
#include "Layout/Conversion.h"
#include "Layout/Hardware.h"
#include "Transforms/Pass.h"
#include "Transforms/Rewrite.h"

enum { CLUSTER_SIZE = 2, DISTANCE_BITS = 32 };

// Two blocks make the same copies if they agree on its keys: values that each computes once from its number.
typedef struct {
  Op *copy;
  Values keys;
} Shareable;

typedef struct {
  Pass *pass;
  Op *roles, *consumer_loop, *producer_loop;
  VECTOR(Shareable) copies;
} Cluster;

static Value *block_of(const Op *loop) {
  return tile_argument(tile_region(loop, 0), 0);
}

static Op *find_persistent_loop(const Op *roles, size_t role) {
  FOR_EACH_OP (op, tile_region(roles, role)) {
    bool is_found = op->kind == OP_FOR && tile_op_integer(op, ATTR_PERSISTENT) == WALKS_BLOCKS &&
                    block_of(op)->type->element->kind == TYPE_I64;
    for (size_t i = 0; is_found && i < FOR_FIRST_CARRIED; i++)
      is_found = tile_operand(op, i)->op && !tile_is_defined_inside(tile_operand(op, i), roles);
    if (is_found)
      return op;
  }
  return NULL;
}

// A load may give each block another value, even from one address.
static bool varies(const Cluster *cluster, Value *value) {
  Slice slice = {cluster->pass->arena, .skip_tokens = true, .skip_control = true};
  tile_slice_add_value(&slice, value);
  for (size_t i = 0; i < slice.ops.count; i++)
    if (slice.ops.items[i]->kind == OP_LOAD && tile_op_contains(cluster->producer_loop, slice.ops.items[i]))
      return true;
  return tile_slice_has(&slice, block_of(cluster->producer_loop));
}

static bool makes_equal_iterations(const Cluster *cluster) {
  FOR_EACH_NESTED_OP (op, cluster->producer_loop) {
    size_t deciding = op->kind == OP_FOR ? FOR_FIRST_CARRIED : op->kind == OP_IF;
    for (size_t i = 0; i < deciding; i++)
      if (varies(cluster, tile_operand(op, i)))
        return false;
  }
  return true;
}

// Whether it is scalar arithmetic on the block's number, which can as well be done for another block.
static bool is_arithmetic(const Cluster *cluster, const Value *value, Map *known) {
  const Op *loop = cluster->producer_loop;
  if (tile_map_get(known, value))
    return true;
  if (value->type->kind != TYPE_TILE || value->type->rank || !tile_type_is_integer(value->type->element))
    return false;
  if (!tile_is_defined_inside(value, cluster->roles) || value == block_of(loop))
    return true;
  const Op *op = value->op;
  if (!op || (tile_op_parent(op) != loop && op->parent != loop->parent) ||
      !(tile_op_has_trait(op, TRAIT_ELEMENTWISE) || op->kind == OP_ASSUME))
    return false;
  tile_check_chain(op);
  for (size_t i = 0; i < op->operands.count; i++)
    if (!is_arithmetic(cluster, tile_operand(op, i), known))
      return false;
  tile_map_put(cluster->pass->arena, known, value, value);
  return true;
}

static bool find_keys(const Cluster *cluster, Value *value, Map *seen, Values *keys) {
  if (!value || tile_map_get(seen, value) || !varies(cluster, value))
    return true;
  tile_map_put(cluster->pass->arena, seen, value, value);
  if (is_arithmetic(cluster, value, &(Map){0})) {
    VECTOR_PUSH(cluster->pass->arena, keys, value);
    return true;
  }
  const Op *op = value->op;
  bool is_found = op && tile_op_has_trait(op, TRAIT_PURE) && !op->regions.count;
  if (is_found)
    tile_check_chain(op);
  for (size_t i = 0; is_found && i < op->operands.count; i++)
    is_found = find_keys(cluster, tile_operand(op, i), seen, keys);
  return is_found;
}

static bool can_be_halved(const Access *access) {
  if (tile_defined_by(access->data, OP_PART) || tile_enclosing_loop(access->base->op))
    return false;
  SharedBox box;
  tile_shared_box(access->type, access->data->layout, &box);
  return tile_shared_bytes(access->type) >= (int64_t)CLUSTER_SIZE * SWIZZLE_PERIOD_LINES * box.line_bytes;
}

static void find_shareable_copies(Cluster *cluster) {
  Arena *arena = cluster->pass->arena;
  Ops copies = tile_collect(arena, cluster->producer_loop, OP_TENSOR_COPY);
  for (size_t i = 0; i < copies.count; i++) {
    Shareable found = {copies.items[i]};
    Access access = tile_access_of(found.copy);
    Map seen = {0};
    bool is_shareable = tile_enclosing_loop(found.copy) != cluster->producer_loop && can_be_halved(&access) &&
                        !varies(cluster, access.base) && find_keys(cluster, access.mask, &seen, &found.keys);
    for (int axis = 0; axis < access.axis_count; axis++)
      is_shareable = is_shareable && find_keys(cluster, access.axes[axis].start, &seen, &found.keys);
    if (is_shareable)
      VECTOR_PUSH(arena, &cluster->copies, found);
  }
}

// Rows that are not ragged nearly always start on a cache line.
static bool has_ragged_rows(const FactTable *facts, const Op *copy) {
  Access access = tile_access_of(copy);
  bool has_odd_length = false;
  bool has_odd_stride = false;
  for (int i = 0; i < access.axis_count; i++) {
    const Axis *axis = &access.axes[i];
    if (tile_is_constant(axis->stride, 1))
      has_odd_length |= axis->size && tile_may_be_ragged(facts, axis->size);
    else
      has_odd_stride |= tile_may_be_ragged(facts, axis->stride);
  }
  return has_odd_length && has_odd_stride;
}

static bool is_wanted(const Cluster *cluster) {
  Pass *pass = cluster->pass;
  int64_t size = tile_pass_option(pass, "size", tile_hint(pass->entry, pass->target->hint_key, "num_cta_in_cga", 0));
  if (size)
    return size > 1;
  FactTable facts = tile_find_facts(pass->arena, pass->entry);
  FOR_EACH_NESTED_OP (op, cluster->producer_loop)
    if (op->kind == OP_TENSOR_COPY && has_ragged_rows(&facts, op))
      return true;
  return false;
}

// ---- Keys, computed for other blocks

typedef struct {
  const Cluster *cluster;
  Builder *builder;
  Value *block; // a scalar, or a tile of candidates
  Map values;
} Trial;

static Value *compute(Trial *trial, Value *value) {
  const Op *loop = trial->cluster->producer_loop;
  if (value == block_of(loop))
    return trial->block;
  if (tile_map_get(&trial->values, value))
    return tile_mapped(&trial->values, value);
  Builder *builder = trial->builder;
  Arena *arena = trial->cluster->pass->arena;
  const Op *op = value->op;
  Value *made = NULL;
  if (!tile_is_defined_inside(value, trial->cluster->roles)) {
    made = tile_build_broadcast(builder, value, trial->block->type);
  } else {
    Values operands = {0};
    for (size_t i = 0; i < op->operands.count; i++) {
      Value *operand = compute(trial, tile_operand(op, i));
      VECTOR_PUSH(arena, &operands, operand);
    }
    const Type *type = tile_type_with_element(builder->module, trial->block->type, value->type->element);
    made = tile_build_value(builder, op->kind, type, operands);
    tile_op_copy_attrs(made->op, op);
  }
  tile_map_put(arena, &trial->values, value, made);
  return made;
}

// Where the two trials agree on all of the copy's keys.
static Value *agree(Trial *first, Trial *second, const Shareable *copy) {
  Builder *builder = second->builder;
  Value *agrees = tile_build_broadcast(builder, tile_build_integer(builder, TYPE_I1, 1), second->block->type);
  for (size_t i = 0; i < copy->keys.count; i++) {
    Value *ours = tile_build_broadcast(builder, compute(first, copy->keys.items[i]), second->block->type);
    Value *theirs = compute(second, copy->keys.items[i]);
    agrees =
        tile_build_binary(builder, OP_ANDI, agrees, tile_build_compare(builder, COMPARE_EQUAL, false, ours, theirs));
  }
  return agrees;
}

// One for each lane: 1 to 31, and the width of the grid. None is past the last block.
static Value *build_distances(Builder *builder, Value *total) {
  const Type *i32 = tile_type_scalar(builder->module, TYPE_I32);
  const Type *lanes = tile_type_tile(builder->module, total->type->element, 1, (int64_t[]){WARP_SIZE});
  Value *lane = tile_build_iota_along(builder, TYPE_I64, lanes, 0);
  Value *width = tile_result(tile_build(builder, OP_GET_NUM_TILE_BLOCKS, TYPES(i32, i32, i32), NO_VALUES), 0);
  width = tile_build_broadcast(builder, tile_build_resize(builder, width, TYPE_I64, false), lanes);
  Value *is_first = tile_build_compare(builder, COMPARE_EQUAL, false, lane, tile_build_constant(builder, lanes, 0));
  Value *distances = tile_build_value(builder, OP_SELECT, lanes, VALUES(is_first, width, lane));
  Value *half = tile_build_binary_constant(builder, OP_SHRI, total, 1);
  return tile_build_binary(builder, OP_MINI, distances, tile_build_broadcast(builder, half, lanes));
}

// The least of the distances at which the first block shares the most bytes.
static Value *choose_distance(const Cluster *cluster, Builder *builder, Value *total) {
  Trial first = {cluster, builder, tile_build_integer(builder, TYPE_I64, 0)};
  Trial others = {cluster, builder, build_distances(builder, total)};
  Value *ranks = tile_build_binary_constant(builder, OP_XORI, others.block, (int64_t)low_mask(DISTANCE_BITS));
  for (size_t i = 0; i < cluster->copies.count; i++) {
    const Shareable *copy = &cluster->copies.items[i];
    int64_t bytes = tile_shared_bytes(tile_access_of(copy->copy).type);
    Value *shares = tile_build_resize(builder, agree(&first, &others, copy), TYPE_I64, false);
    ranks = tile_build_binary(builder, OP_ADDI, ranks,
                              tile_build_binary_constant(builder, OP_MULI, shares, bytes << DISTANCE_BITS));
  }
  Value *best = tile_build_binary_constant(builder, OP_XORI, tile_build_reduce(builder, OP_MAXI, 0, ranks, 0), -1);
  best = tile_build_binary_constant(builder, OP_ANDI, best, (int64_t)low_mask(DISTANCE_BITS));
  return tile_build_binary_constant(builder, OP_MAXI, best, 1);
}

// ---- The walk

// Blocks past the last whole span of twice the distance keep their places.
static Value *block_at(Builder *builder, Value *place, Value *distance, Value *total) {
  Value *span = tile_build_binary_constant(builder, OP_SHLI, distance, 1);
  Value *within = tile_build_binary(builder, OP_REMI, place, span);
  Value *start = tile_build_binary(builder, OP_SUBI, place, within);
  Value *side = tile_build_binary(builder, OP_MULI, tile_build_binary_constant(builder, OP_ANDI, place, 1), distance);
  Value *dealt = tile_build_binary(builder, OP_ADDI, start, tile_build_binary_constant(builder, OP_SHRI, within, 1));
  dealt = tile_build_binary(builder, OP_ADDI, dealt, side);
  Value *end = tile_build_binary(builder, OP_ADDI, start, span);
  Value *is_whole = tile_build_compare(builder, COMPARE_LESS_EQUAL, false, end, total);
  return tile_build_value(builder, OP_SELECT, place->type, VALUES(is_whole, dealt, place));
}

static Uses uses_of(Arena *arena, const Value *value) {
  Uses uses = {0};
  FOR_EACH_USE (use, value)
    VECTOR_PUSH(arena, &uses, use);
  return uses;
}

static void redirect(Uses uses, Value *value) {
  for (size_t i = 0; i < uses.count; i++)
    tile_use_set(uses.items[i], value);
}

// Gives each CTA its own first place, and returns whether the cluster works together.
static Value *enter_cluster(const Cluster *cluster) {
  const Op *loop = cluster->producer_loop;
  Value *number = tile_operand(loop, FOR_LOWER);
  Uses uses = uses_of(cluster->pass->arena, number);
  Builder builder = tile_builder_after(number->op);
  Value *rank = tile_build_value(&builder, OP_CLUSTER_RANK, tile_type_scalar(builder.module, TYPE_I32), NO_VALUES);
  Value *first = tile_build_binary_constant(&builder, OP_MULI, number, CLUSTER_SIZE);
  redirect(uses, tile_build_binary(&builder, OP_ADDI, first, tile_build_resize(&builder, rank, TYPE_I64, false)));

  builder = tile_builder_before(tile_collect(cluster->pass->arena, cluster->pass->entry, OP_RING).items[0]);
  Value *stride = tile_operand(loop, FOR_STEP);
  // The first place that does not exist must not be that of our second CTA.
  Value *end = tile_build_binary(&builder, OP_REMI, tile_operand(loop, FOR_UPPER), stride);
  Value *is_level = tile_build_compare(&builder, COMPARE_NOT_EQUAL, false, end,
                                       tile_build_binary_constant(&builder, OP_ADDI, first, 1));
  Value *is_even =
      tile_build_binary_constant(&builder, OP_XORI, tile_build_resize(&builder, stride, TYPE_I1, false), 1);
  return tile_build_binary(&builder, OP_ANDI, is_level, is_even);
}

static void multicast_if(const Cluster *cluster, Op *copy, Value *is_shared, Value *together) {
  Access access = tile_access_of(copy);
  if (!access.other->op->operands.count)
    tile_op_add_operand(access.other->op, together);
  tile_op_set_integer(access.base->op, ATTR_MULTICAST, true);
  Builder builder = tile_builder_before(copy);
  Op *branch = tile_build_if(&builder, is_shared, NO_TYPES);
  for (size_t arm = 0; arm < branch->regions.count; arm++) {
    Builder inside = tile_builder_at_end(tile_region(branch, arm));
    Op *clone = tile_build_clone(&inside, copy, cluster->pass->arena, &(Map){0});
    if (arm == 0)
      tile_op_set_integer(clone, ATTR_MULTICAST, true);
    tile_build(&inside, OP_YIELD, NO_TYPES, NO_VALUES);
  }
  tile_op_erase(copy);
}

static void form_cluster(const Cluster *cluster) {
  Arena *arena = cluster->pass->arena;
  Value *together = enter_cluster(cluster);
  Value *total = tile_operand(cluster->producer_loop, FOR_UPPER);
  Uses consumer_uses = uses_of(arena, block_of(cluster->consumer_loop));
  Uses producer_uses = uses_of(arena, block_of(cluster->producer_loop));

  Builder builder = tile_builder_before(cluster->consumer_loop);
  Value *distance = choose_distance(cluster, &builder, total);
  builder = tile_builder_before(tile_region(cluster->consumer_loop, 0)->first);
  redirect(consumer_uses, block_at(&builder, block_of(cluster->consumer_loop), distance, total));

  builder = tile_builder_before(cluster->producer_loop);
  distance = choose_distance(cluster, &builder, total);
  builder = tile_builder_before(tile_region(cluster->producer_loop, 0)->first);
  Value *place = block_of(cluster->producer_loop);
  Value *beside = tile_build_binary_constant(&builder, OP_XORI, place, 1);
  beside = tile_build_value(&builder, OP_SELECT, place->type, VALUES(together, beside, place));
  Trial own = {cluster, &builder, block_at(&builder, place, distance, total)};
  Trial partner = {cluster, &builder, block_at(&builder, beside, distance, total)};
  for (size_t i = 0; i < cluster->copies.count; i++) {
    const Shareable *copy = &cluster->copies.items[i];
    Value *is_shared = tile_build_binary(&builder, OP_ANDI, together, agree(&own, &partner, copy));
    multicast_if(cluster, copy->copy, is_shared, together);
  }
  redirect(producer_uses, own.block);
  tile_op_set_integer(cluster->pass->entry, ATTR_CLUSTER, CLUSTER_SIZE);
}

// NULL if it has formed them, or if none is wanted.
static const char *try_forming(Pass *pass) {
  Ops roles = tile_collect(pass->arena, pass->entry, OP_WARP_ROLES);
  if (!tile_target_has(pass->target, FEATURE_MULTICAST))
    return "the target has no multicast";
  // Two clusters that share two SMs could each get the tensor memory of one, and wait for the other for ever.
  if (tile_uses_tensor_memory(pass->entry))
    return "its MMAs use tensor memory";
  if (!roles.count || !tile_contains_kind(pass->entry, OP_RING))
    return "it has no producer warp, whose loads the blocks could share";
  Cluster cluster = {pass, roles.items[0], find_persistent_loop(roles.items[0], 0),
                     find_persistent_loop(roles.items[0], 1)};
  if (!cluster.consumer_loop || !cluster.producer_loop)
    return "its blocks are not persistent, or their work is unequal";
  if (!is_wanted(&cluster))
    return NULL;
  bool is_regular = makes_equal_iterations(&cluster);
  if (is_regular)
    find_shareable_copies(&cluster);
  if (!cluster.copies.count) {
    tile_remark(pass->entry, TILE_SEVERITY_MISSED, "NoMulticast", "blocks do not share loads by multicast because %s",
                is_regular ? "no load's place follows from the block's index by arithmetic alone"
                           : "their loops and branches differ");
    return "they can share no load";
  }
  form_cluster(&cluster);
  tile_remark(pass->entry, TILE_SEVERITY_PASSED, "Multicast", "clusters of two blocks share loads by multicast");
  return NULL;
}

TileStatus tile_pass_form_clusters(Pass *pass) {
  if (tile_setting(pass, ATTR_CLUSTER))
    return TILE_OK;
  const char *reason = try_forming(pass);
  int64_t hinted = tile_hint(pass->entry, pass->target->hint_key, "num_cta_in_cga", 0);
  int64_t size = larger(1, tile_setting(pass, ATTR_CLUSTER));
  if (hinted > size && !tile_pass_option(pass, "size", 0))
    tile_remark(pass->entry, TILE_SEVERITY_MISSED, "HintNotMet",
                "num_cta_in_cga is %d, but this entry gets %d because %s", (int)hinted, (int)size,
                reason ? reason : "clusters are never larger");
  return TILE_OK;
}
