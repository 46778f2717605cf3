// Gives each tile a layout, and makes every conversion an explicit op.
//
// Tiles that meet in an elementwise op, or are one value on two iterations of a loop, form a group with one layout.
// MMAs fix their groups first. Layouts spread from there through broadcasts, reductions and permutations, and the
// largest group that is left takes the layout that coalesces its accesses, and so on.
//
// Cheap tiles (constants, iota, broadcasts and arithmetic on those) belong to no group. They are computed again in each
// layout that needs them, so indices and masks are never converted.
//
// In the body of a reduce or scan each thread combines its own elements, so there every thread holds each tile whole.
#include "Analysis/Advice.h"
#include "Analysis/ControlFlow.h"
#include "Analysis/Effects.h"
#include "Gpu/Memory/LayoutRules.h"
#include "IR/Mma.h"
#include "Transforms/Pass.h"

#include <stdlib.h>

typedef struct Group {
  struct Group *merged_into;
  const Layout *layout;
  Values members;
  Ops accesses;
  size_t order;
} Group;

typedef VECTOR(Group *) Groups;

typedef struct {
  Pass *pass;
  LayoutRules rules;
  Map group_of; // every tile that is not cheap
  Groups all, waiting;
  Map demanded, made; // by value and layout
} Assigner;

static Group *group_of(Assigner *assigner, const Value *value) {
  Group *group = tile_map_get(&assigner->group_of, value);
  while (group && group->merged_into) {
    if (group->merged_into->merged_into)
      group->merged_into = group->merged_into->merged_into;
    group = group->merged_into;
  }
  return group;
}

static bool keeps_layout(const Op *op) {
  return tile_op_has_trait(op, TRAIT_ELEMENTWISE) || op->kind == OP_RESHAPE || op->kind == OP_ASSUME ||
         op->kind == OP_SCAN;
}

static bool is_cheap(Assigner *assigner, const Op *op) {
  if (op->kind == OP_CONSTANT || op->kind == OP_IOTA || op->kind == OP_BROADCAST)
    return true;
  bool is_cheap = (keeps_layout(op) && op->kind != OP_SCAN) || op->kind == OP_PERMUTE;
  for (size_t i = 0; is_cheap && i < op->operands.count; i++)
    is_cheap = !group_of(assigner, tile_operand(op, i));
  return is_cheap;
}

// ---- Grouping.

static void add_groups(Assigner *assigner, Values values) {
  Arena *arena = assigner->pass->arena;
  for (size_t i = 0; i < values.count; i++) {
    if (!tile_needs_layout(values.items[i]))
      continue;
    Group *group = NEW(arena, Group);
    group->order = assigner->all.count;
    VECTOR_PUSH(arena, &group->members, values.items[i]);
    VECTOR_PUSH(arena, &assigner->all, group);
    tile_map_put(arena, &assigner->group_of, values.items[i], group);
  }
}

static void unite(Assigner *assigner, const Value *a, const Value *b) {
  Group *first = group_of(assigner, a);
  Group *second = group_of(assigner, b);
  if (!first || !second || first == second)
    return;
  Group *kept = first->members.count >= second->members.count ? first : second;
  Group *merged = kept == first ? second : first;
  merged->merged_into = kept;
  for (size_t i = 0; i < merged->members.count; i++)
    VECTOR_PUSH(assigner->pass->arena, &kept->members, merged->members.items[i]);
}

static void group_op(Assigner *assigner, const Op *op) {
  if (!is_cheap(assigner, op))
    add_groups(assigner, op->results);
  for (size_t i = 0; i < op->regions.count; i++)
    add_groups(assigner, tile_region(op, i)->arguments);
  for (size_t i = 0; i < op->operands.count; i++) {
    Value *targets[2];
    int forwarded = tile_forwarded_to(op->operands.items[i], targets);
    if (forwarded) {
      unite(assigner, targets[0], tile_operand(op, i));
      unite(assigner, targets[0], targets[forwarded - 1]);
    } else if (keeps_layout(op)) {
      unite(assigner, tile_result(op, 0), tile_operand(op, i));
    }
  }
  for (size_t i = 1; (op->kind == OP_SCAN || op->kind == OP_REDUCE) && i < op->results.count; i++) {
    unite(assigner, tile_result(op, 0), tile_result(op, i));
    unite(assigner, tile_operand(op, 0), tile_operand(op, i));
  }
}

// The tile whose layout an access would like to work in.
static Value *moved_tile(const Op *access) {
  return access->kind == OP_LOAD ? tile_result(access, 0) : tile_operand(access, ACCESS_DATA);
}

// ---- Spreading layouts.

static void offer(Assigner *assigner, const Value *value, const Layout *layout) {
  Group *group = group_of(assigner, value);
  if (group && !group->layout) {
    group->layout = layout;
    VECTOR_PUSH(assigner->pass->arena, &assigner->waiting, group);
  }
}

static void demand_operands(Assigner *assigner, const Op *op, const Layout *working);

static void demand(Assigner *assigner, const Value *value, const Layout *layout) {
  const void *key[] = {value, layout};
  if (group_of(assigner, value)) {
    offer(assigner, value, layout);
  } else if (!tile_map_get_bytes(&assigner->demanded, key, sizeof key)) {
    tile_map_put_bytes(assigner->pass->arena, &assigner->demanded, key, sizeof key, value);
    demand_operands(assigner, value->op, layout);
  }
}

static void demand_operands(Assigner *assigner, const Op *op, const Layout *working) {
  tile_check_chain(op);
  for (size_t i = 0; i < op->operands.count; i++)
    if (tile_needs_layout(tile_operand(op, i)))
      demand(assigner, tile_operand(op, i), tile_operand_layout(&assigner->rules, op, i, working));
}

static const Layout *permuted(Assigner *assigner, const Op *permute, const Layout *source) {
  LinearMap map = tile_permute_map(permute);
  return tile_layout_reindex(assigner->pass->module, source, &map);
}

static void spread_to_user(Assigner *assigner, const Use *use, const Layout *layout) {
  const Op *user = use->user;
  Value *result = user->results.count ? tile_result(user, 0) : NULL;
  if (user->kind == OP_PERMUTE)
    offer(assigner, result, permuted(assigner, user, layout));
  else if (user->kind == OP_REDUCE || user->kind == OP_EXTRACT || user->kind == OP_WAIT || user->kind == OP_IN_FLIGHT)
    offer(assigner, result, tile_result_layout(&assigner->rules, user, layout));
  else if (tile_is_access(user) && use->value == moved_tile(user))
    demand_operands(assigner, user, tile_access_layout(&assigner->rules, user, layout));
}

static void spread_to_operands(Assigner *assigner, const Value *value, const Layout *layout) {
  const Op *op = value->op;
  Uses sources = tile_forwarded_from(assigner->pass->arena, value);
  for (size_t i = 0; i < sources.count; i++)
    demand(assigner, sources.items[i]->value, layout);
  if (sources.count || op->kind == OP_REDUCE || op->kind == OP_EXTRACT || tile_is_selected_mma(op))
    return;
  demand_operands(assigner, op, tile_is_access(op) ? tile_access_layout(&assigner->rules, op, layout) : layout);
}

static void spread(Assigner *assigner) {
  for (size_t next = 0; next < assigner->waiting.count; next++) {
    const Group *group = assigner->waiting.items[next];
    for (size_t i = 0; i < group->members.count; i++)
      FOR_EACH_USE (use, group->members.items[i])
        spread_to_user(assigner, use, group->layout);
    for (size_t i = 0; i < group->members.count; i++)
      spread_to_operands(assigner, group->members.items[i], group->layout);
  }
  assigner->waiting.count = 0;
}

static void anchor_mmas_and_copies(Assigner *assigner) {
  FOR_EACH_NESTED_OP (op, assigner->pass->entry)
    if (tile_is_selected_mma(op))
      offer(assigner, tile_result(op, 0), tile_mma_layout(&assigner->rules, op));
  spread(assigner);
  FOR_EACH_NESTED_OP (op, assigner->pass->entry) {
    if (tile_is_selected_mma(op))
      demand_operands(assigner, op, tile_mma_layout(&assigner->rules, op));
    else if (op->kind == OP_COPY)
      demand_operands(assigner, op, tile_access_layout(&assigner->rules, op, NULL));
  }
  spread(assigner);
}

// The index bits along which an operand repeats a tile that is held throughout the op's loop, as weights are.
static uint32_t repeated_bits(Assigner *assigner, const Op *op) {
  const Op *loop = op && tile_op_has_trait(op, TRAIT_ELEMENTWISE) ? tile_enclosing_loop(op) : NULL;
  uint32_t bits = 0;
  for (size_t i = 0; loop && i < op->operands.count; i++) {
    const Value *operand = tile_operand(op, i);
    const Value *source = tile_defined_by(operand, OP_BROADCAST) ? tile_operand(operand->op, 0) : NULL;
    if (source && group_of(assigner, source) && !tile_is_defined_inside(source, loop))
      bits |= (uint32_t)low_mask(tile_index_bits(operand->type)) & ~tile_kept_bits(operand->type, source->type);
  }
  return bits;
}

static TileUses uses_of(Assigner *assigner, const Group *group) {
  TileUses uses = {0};
  for (size_t i = 0; i < group->members.count; i++) {
    const Value *member = group->members.items[i];
    uses.repeated |= repeated_bits(assigner, member->op);
    FOR_EACH_USE (use, member)
      if (use->user->kind == OP_REDUCE)
        uses.reduced |= tile_dim_mask(member->type, (int)tile_op_integer(use->user, ATTR_DIM));
  }
  return uses;
}

// The first access with contiguous elements gives the order, and the narrowest of those that agree the vector.
static const Layout *coalescing_layout(Assigner *assigner, const Group *group, TileUses uses) {
  const Op *leader = NULL;
  uint32_t first_bit = 0;
  int most_bits = LINEAR_MAP_BITS;
  for (size_t i = 0; i < group->accesses.count; i++) {
    const Op *op = group->accesses.items[i];
    Access access = tile_access_of(op);
    AccessWidth width = tile_access_width(&assigner->rules.facts, &access);
    bool is_scalar_atomic = op->kind == OP_ATOMIC && !tile_moves_vectors(assigner->rules.target, op);
    if (!leader && width.contiguous.count) {
      leader = op;
      first_bit = width.contiguous.columns[0];
    }
    if (leader && width.contiguous.columns[0] == first_bit)
      most_bits = (int)smaller(most_bits, is_scalar_atomic ? 0 : width.aligned);
  }
  if (group->accesses.count)
    return tile_coalesced_layout(&assigner->rules, leader ? leader : group->accesses.items[0], most_bits, uses);
  const Value *member = group->members.items[0];
  return tile_plain_layout(&assigner->rules, member->op ? member->op : member->block->parent, member->type);
}

static int loop_depth(const Op *op) {
  const Op *loop = tile_enclosing_loop(op);
  return loop ? 1 + loop_depth(loop) : 0;
}

// A reduction of the group that runs more often than any of its accesses, as that of a recurrence's state; or NULL.
static const Op *find_frequent_reduction(const Group *group) {
  int depth = -1;
  for (size_t i = 0; i < group->accesses.count; i++)
    depth = (int)larger(depth, loop_depth(group->accesses.items[i]));
  for (size_t i = 0; i < group->members.count; i++)
    if (tile_defined_by(group->members.items[i], OP_LOAD_SHARED))
      depth = (int)larger(depth, loop_depth(group->members.items[i]->op));
  for (size_t i = 0; i < group->members.count; i++)
    FOR_EACH_USE (use, group->members.items[i])
      if (use->user->kind == OP_REDUCE && loop_depth(use->user) > depth)
        return use->user;
  return NULL;
}

static const Layout *preferred_layout(Assigner *assigner, const Group *group) {
  TileUses uses = uses_of(assigner, group);
  const Layout *layout = coalescing_layout(assigner, group, uses);
  const Op *reduce = find_frequent_reduction(group);
  return reduce ? tile_reducing_layout(&assigner->rules, reduce, uses.reduced, layout) : layout;
}

static int compare_groups(const void *left, const void *right) {
  const Group *a = *(const Group *const *)left;
  const Group *b = *(const Group *const *)right;
  int by_size = tile_index_bits(b->members.items[0]->type) - tile_index_bits(a->members.items[0]->type);
  int by_accesses = (b->accesses.count > 0) - (a->accesses.count > 0);
  if (by_size || by_accesses)
    return by_size ? by_size : by_accesses;
  return (a->order > b->order) - (a->order < b->order);
}

static void choose_layouts(Assigner *assigner) {
  FOR_EACH_NESTED_OP (op, assigner->pass->entry) {
    Group *group = tile_is_access(op) ? group_of(assigner, moved_tile(op)) : NULL;
    if (group)
      VECTOR_PUSH(assigner->pass->arena, &group->accesses, op);
  }
  anchor_mmas_and_copies(assigner);
  if (assigner->all.count)
    qsort((void *)assigner->all.items, assigner->all.count, sizeof(Group *), compare_groups);
  for (size_t i = 0; i < assigner->all.count; i++) {
    Group *group = assigner->all.items[i];
    if (!group->merged_into && !group->layout) {
      offer(assigner, group->members.items[0], preferred_layout(assigner, group));
      spread(assigner);
    }
  }
}

// ---- Rewriting.

static void fit_operands(Assigner *assigner, Op *op, const Layout *working);

// The value in that layout, made beside its definition.
static Value *in_layout(Assigner *assigner, Value *value, const Layout *layout) {
  if (tile_value_layout(value) == layout)
    return value;
  const void *key[] = {value, layout};
  Value *made = tile_map_get_bytes(&assigner->made, key, sizeof key);
  if (made)
    return made;
  Builder builder = value->op ? tile_builder_after(value->op) : tile_builder_before(value->block->first);
  if (group_of(assigner, value)) {
    made = tile_build_value(&builder, OP_CONVERT_LAYOUT, value->type, VALUES(value));
  } else {
    made = tile_result(tile_build_clone(&builder, value->op, assigner->pass->arena, &(Map){0}), 0);
    fit_operands(assigner, made->op, layout);
  }
  made->layout = layout;
  tile_map_put_bytes(assigner->pass->arena, &assigner->made, key, sizeof key, made);
  return made;
}

// For an op that takes a tile in any layout.
static const Layout *own_layout(Assigner *assigner, const Op *op, const Value *tile) {
  return group_of(assigner, tile) ? tile_value_layout(tile) : tile_plain_layout(&assigner->rules, op, tile->type);
}

static void fit_operands(Assigner *assigner, Op *op, const Layout *working) {
  tile_check_chain(op);
  for (size_t i = 0; i < op->operands.count; i++) {
    if (!tile_needs_layout(tile_operand(op, i)))
      continue;
    if (op->kind == OP_ANY)
      working = own_layout(assigner, op, tile_operand(op, i));
    Value *targets[2];
    const Layout *layout = tile_forwarded_to(op->operands.items[i], targets)
                               ? group_of(assigner, targets[0])->layout
                               : tile_operand_layout(&assigner->rules, op, i, working);
    tile_op_set_operand(op, i, in_layout(assigner, tile_operand(op, i), layout));
  }
}

static const Layout *working_layout(Assigner *assigner, const Op *op) {
  if (tile_is_selected_mma(op))
    return tile_mma_layout(&assigner->rules, op);
  if (tile_is_access(op)) {
    const Value *tile = moved_tile(op);
    const Group *group = group_of(assigner, tile);
    const Layout *wanted = group && op->kind == OP_LOAD ? group->layout : NULL;
    return tile_access_layout(&assigner->rules, op, group && op->kind != OP_LOAD ? tile_value_layout(tile) : wanted);
  }
  const Value *source = op->operands.count ? tile_operand(op, 0) : NULL;
  if (op->kind == OP_PERMUTE)
    return permuted(assigner, op, tile_value_layout(source));
  if (op->kind == OP_REDUCE || op->kind == OP_EXTRACT || op->kind == OP_STORE_SHARED || op->kind == OP_WAIT)
    return tile_needs_layout(source) ? own_layout(assigner, op, source) : NULL;
  const Group *group = op->results.count ? group_of(assigner, tile_result(op, 0)) : NULL;
  return group ? group->layout : NULL;
}

static void remark_if_narrow(Assigner *assigner, const Op *op) {
  Access access = tile_access_of(op);
  AccessWidth width = tile_access_width(&assigner->rules.facts, &access);
  int bytes = tile_type_bytes(access.type->element) << width.aligned;
  if (bytes == VECTOR_BYTES ||
      tile_type_count(access.type) >> width.aligned <= (int64_t)assigner->rules.warps * WARP_SIZE)
    return;
  tile_remark(op, TILE_SEVERITY_MISSED, "NarrowAccess", "this access moves %d bytes at a time, because %s%s", bytes,
              width.contiguous.count > width.aligned
                  ? (access.mask ? "its addresses may be unaligned, or its mask may cut a vector"
                                 : "its addresses may be unaligned")
                  : "no more of its elements are known to be contiguous",
              tile_advise_on_access(assigner->pass->arena, &assigner->rules.facts, op));
}

static void rewrite_op(Assigner *assigner, Op *op) {
  if (op->kind == OP_TENSOR_COPY ||
      (op->results.count && tile_needs_layout(tile_result(op, 0)) && !group_of(assigner, tile_result(op, 0))))
    return;
  // Before the operands give way to copies, of which there are no facts.
  if (op->kind == OP_LOAD || op->kind == OP_STORE || op->kind == OP_COPY)
    remark_if_narrow(assigner, op);
  const Layout *working = working_layout(assigner, op);
  fit_operands(assigner, op, working);
  for (size_t i = 0; i < op->results.count; i++) {
    Value *result = tile_result(op, i);
    if (tile_needs_layout(result))
      result->layout = tile_op_has_trait(op, TRAIT_CONTROL) ? group_of(assigner, result)->layout
                                                            : tile_result_layout(&assigner->rules, op, working);
  }
  // No operand of a copy has the copy's shape, so its token says how the work is dealt out.
  if (op->kind == OP_COPY)
    tile_result(op, 0)->layout = working;
}

static const Layout *whole_in_each_thread(const Assigner *assigner, const Op *place, const Type *type) {
  LinearMap threads = {tile_plain_layout(&assigner->rules, place, type)->threads.count};
  return tile_layout_distribute(assigner->pass->module, &threads, tile_index_bits(type));
}

static void rewrite_in_combiner(Assigner *assigner, Op *op) {
  for (size_t i = 0; i < op->operands.count; i++) {
    Value *operand = tile_operand(op, i);
    if (tile_needs_layout(operand))
      tile_op_set_operand(op, i, in_layout(assigner, operand, whole_in_each_thread(assigner, op, operand->type)));
  }
  for (size_t i = 0; i < op->results.count; i++)
    if (tile_needs_layout(tile_result(op, i)))
      tile_result(op, i)->layout = whole_in_each_thread(assigner, op, tile_result(op, i)->type);
}

static bool reads(const Op *op, const Value *value) {
  FOR_EACH_USE (use, value)
    if (tile_op_contains(op, use->user))
      return true;
  return false;
}

// A conversion waits for its operand, and ptxas moves no load up past its barrier. So the loads that follow go first.
static void sink_past_loads(Op *conversion) {
  enum { FARTHEST = 64 };
  Op *last_load = NULL;
  Op *op = conversion->next;
  for (int distance = 0; distance < FARTHEST && !reads(op, tile_result(conversion, 0)); distance++, op = op->next) {
    if (op->kind == OP_LOAD && !tile_has_effect(op))
      last_load = op;
    else if (!tile_op_has_trait(op, TRAIT_PURE))
      break;
  }
  if (last_load)
    tile_op_place(conversion, conversion->parent, last_load->next);
}

TileStatus tile_pass_assign_layouts(Pass *pass) {
  Assigner assigner = {
      pass,
      {pass->module, pass->target, tile_find_facts(pass->arena, pass->entry), (int)tile_setting(pass, ATTR_WARPS)}};
  Ops ops = {0};
  FOR_EACH_NESTED_OP (op, pass->entry) {
    assigner.rules.chains_mmas |= op->kind == OP_MMA && tile_operand(op, MMA_LEFT)->type->kind == TYPE_TILE;
    if (!tile_outermost_combiner(op))
      group_op(&assigner, op);
    VECTOR_PUSH(pass->arena, &ops, op);
  }
  choose_layouts(&assigner);
  for (size_t i = 0; i < ops.count; i++)
    (tile_outermost_combiner(ops.items[i]) ? rewrite_in_combiner : rewrite_op)(&assigner, ops.items[i]);
  Ops conversions = tile_collect(pass->arena, pass->entry, OP_CONVERT_LAYOUT);
  for (size_t i = conversions.count; i-- > 0;)
    sink_past_loads(conversions.items[i]);
  return TILE_OK;
}
