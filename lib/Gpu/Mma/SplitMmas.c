// Accumulators that exceed the registers would spill on every iteration of their loop. Where their rows or their
// columns are independent (Halving.h), all work on them is instead done for one half and then for the other:
//
//   for k: sum += load(a)[256x64] * load(b);  store sum
//   =>  for half in 0, 1:  for k: sum += load(a + half * 128)[128x64] * load(b);  store sum
#include "Analysis/Access.h"
#include "Analysis/Effects.h"
#include "Gpu/Schedule/Resources.h"
#include "IR/Mma.h"
#include "IR/Trace.h"
#include "Transforms/Pass.h"
#include "Transforms/Rewrite.h"
#include "Transforms/Tiling/Halving.h"

// The rest of the registers are for addresses, for the producer, and for tiles that overlap.
enum { MOST_WORDS = SM_REGISTERS * 5 / 8, SHORTEST_SIDE = 128, SHORTEST_SIDE_IN_FALLBACK = 16 };

// The ops of one region that are to run twice.
typedef struct {
  Arena *arena;
  const Halving *halving;
  Op *first, *last;
  Map members; // those directly in the region, but for pure ones that can go before it
} Stretch;

static bool is_inside(const Stretch *stretch, const Value *value) {
  Op *op = value->op ? value->op : value->block->parent;
  return tile_map_get(&stretch->members, tile_op_ancestor_in(stretch->first->parent, op)) != NULL;
}

static Block *common_block(Ops ops) {
  Block *block = ops.items[0]->parent;
  for (size_t i = 0; i < ops.count; i++)
    while (!tile_op_ancestor_in(block, ops.items[i]) || ops.items[i] == block->last)
      block = block->parent->parent;
  return block;
}

// It takes in the trace events on either side, so that their ranges stay whole.
static Stretch find_stretch(Arena *arena, const Halving *halving) {
  Block *block = common_block(halving->touched);
  Stretch stretch = {arena, halving, block->first, block->last};
  for (size_t i = 0; i < halving->touched.count; i++)
    tile_map_put(arena, &stretch.members, tile_op_ancestor_in(block, halving->touched.items[i]), block);
  while (!tile_map_get(&stretch.members, stretch.first))
    stretch.first = stretch.first->next;
  while (!tile_map_get(&stretch.members, stretch.last))
    stretch.last = stretch.last->previous;
  for (Op *op = stretch.first->previous; op && (tile_is_event(op) || tile_op_has_trait(op, TRAIT_PURE));
       op = op->previous)
    stretch.first = op->kind == OP_TRACE_BEGIN ? op : stretch.first;
  while (stretch.last->next->kind == OP_TRACE_END)
    stretch.last = stretch.last->next;
  for (Op *op = stretch.first; op != stretch.last->next; op = op->next) {
    bool stays = !tile_op_has_trait(op, TRAIT_PURE) || op->regions.count;
    for (size_t i = 0; i < op->operands.count; i++)
      stays = stays || (tile_operand(op, i) && is_inside(&stretch, tile_operand(op, i)));
    if (stays)
      tile_map_put(arena, &stretch.members, op, block);
  }
  return stretch;
}

// ---- Legality

// Each half of one access then meets only the same half of the other.
static bool touch_same_elements(const Stretch *stretch, const Op *a, const Op *b) {
  Access first = tile_access_of(a);
  Access second = tile_access_of(b);
  return a->parent == stretch->first->parent && b->parent == a->parent && tile_access_same_elements(&first, &second) &&
         tile_halved_dim(stretch->halving, a) == tile_halved_dim(stretch->halving, b);
}

// The first half of an access comes to run before the second half of any that a token orders it after.
static bool may_overtake(const Stretch *stretch, const Op *access, const Value *token, Map *seen) {
  if (!token || token->type->kind != TYPE_TOKEN || !is_inside(stretch, token) || tile_map_get(seen, token))
    return true;
  tile_map_put(stretch->arena, seen, token, token);
  tile_check_chain(access);
  Uses sources = tile_forwarded_from(stretch->arena, token);
  bool may = true;
  for (size_t i = 0; may && i < sources.count; i++)
    may = may_overtake(stretch, access, sources.items[i]->value, seen);
  const Op *op = sources.count ? NULL : token->op;
  if (op && tile_is_access(op) && (tile_has_effect(op) || tile_has_effect(access)))
    may = touch_same_elements(stretch, op, access);
  for (size_t i = 0; may && op && i < op->operands.count; i++)
    may = may_overtake(stretch, access, tile_operand(op, i), seen);
  return may;
}

// Likewise for the loads of an update in place.
static bool may_overtake_update(const Stretch *stretch, const Op *write) {
  int64_t update = write->kind == OP_LOAD ? 0 : tile_op_integer(write, ATTR_UPDATE);
  for (const Op *root = stretch->first; update && root && root != stretch->last->next; root = root->next)
    for (const Op *op = root; op; op = tile_op_walk(op, root))
      if (op->kind == OP_LOAD && tile_op_integer(op, ATTR_UPDATE) == update && !touch_same_elements(stretch, op, write))
        return false;
  return true;
}

static bool can_run_twice(const Stretch *stretch, const Op *op) {
  bool is_halved = tile_halved_dim(stretch->halving, op) >= 0;
  if (tile_is_access(op)) {
    bool synchronises = op->kind == OP_ATOMIC
                            ? tile_result(op, 0)->uses || tile_op_integer(op, ATTR_ORDER) != ORDER_RELAXED
                            : tile_op_integer(op, ATTR_ORDER) != ORDER_WEAK;
    return !synchronises && (is_halved || op->kind == OP_LOAD) && may_overtake_update(stretch, op) &&
           may_overtake(stretch, op, tile_access_of(op).token, &(Map){0});
  }
  if (tile_is_mma(op)) // one that is not halved would be computed twice
    return is_halved;
  return tile_is_event(op) || op->kind == OP_ANY ||
         !tile_op_has_trait(op, TRAIT_READS | TRAIT_WRITES | TRAIT_ALLOCATES);
}

static Uses uses_after(const Stretch *stretch, const Value *value) {
  Uses uses = {0};
  FOR_EACH_USE (use, value)
    if (!tile_map_get(&stretch->members, tile_op_ancestor_in(stretch->first->parent, use->user)))
      VECTOR_PUSH(stretch->arena, &uses, use);
  return uses;
}

static bool is_legal(const Stretch *stretch) {
  int64_t open_ranges = 0;
  for (const Op *root = stretch->first; root != stretch->last->next; root = root->next) {
    open_ranges += (root->kind == OP_TRACE_BEGIN) - (root->kind == OP_TRACE_END);
    if (open_ranges < 0 || tile_may_jump_out(root))
      return false;
    for (const Op *op = root; op; op = tile_op_walk(op, root))
      if (!can_run_twice(stretch, op))
        return false;
    for (size_t i = 0; i < root->results.count && tile_map_get(&stretch->members, root); i++)
      if (tile_result(root, i)->type->kind != TYPE_TOKEN && uses_after(stretch, tile_result(root, i)).count)
        return false;
  }
  return !open_ranges;
}

// ---- The loop

// What follows the stretch is ordered after both halves.
static void carry_token(Op *loop, Value *token, Uses later) {
  Builder before = tile_builder_before(loop);
  Builder end = tile_builder_before(tile_region(loop, 0)->last);
  Value *earlier = tile_add_carried(loop, tile_build_token(&before));
  tile_op_add_operand(end.before, tile_build_value(&end, OP_JOIN_TOKENS, token->type, VALUES(earlier, token)));
  for (size_t i = 0; i < later.count; i++)
    tile_use_set(later.items[i], tile_result(loop, loop->results.count - 1));
}

static void run_twice(Stretch *stretch) {
  Op *end = stretch->last->next;
  Builder builder = tile_builder_before(end);
  Value *zero = tile_build_integer(&builder, TYPE_I32, 0);
  Value *one = tile_build_integer(&builder, TYPE_I32, 1);
  Op *loop = tile_build_for(&builder, zero, tile_build_integer(&builder, TYPE_I32, 2), one, NO_VALUES);
  Builder inside = tile_builder_at_end(tile_region(loop, 0));
  Op *terminator = tile_build(&inside, OP_CONTINUE, NO_TYPES, NO_VALUES);
  Op *first = stretch->first;
  stretch->first = loop;
  tile_map_put(stretch->arena, &stretch->members, loop, loop);
  for (Op *op = first, *next = op->next; op != zero->op; op = next, next = op->next)
    if (tile_map_get(&stretch->members, op))
      tile_op_place(op, inside.block, terminator);
  FOR_EACH_OP (op, inside.block) {
    for (size_t i = 0; i < op->results.count; i++) {
      Uses later = uses_after(stretch, tile_result(op, i));
      if (later.count)
        carry_token(loop, tile_result(op, i), later);
    }
  }
  tile_halve(stretch->halving, tile_argument(inside.block, 0));
}

// ---- Choosing

static bool try_dimension(Pass *pass, Ops mmas, int from_last, int64_t shortest) {
  Halving halving = {pass->arena};
  Value *result = tile_result(mmas.items[0], 0);
  int dim = result->type->rank - from_last;
  if (dim < 0 || result->type->shape[dim] <= shortest || !tile_follow_dimension(&halving, result, dim))
    return false;
  Stretch stretch = find_stretch(pass->arena, &halving);
  if (!is_legal(&stretch))
    return false;
  tile_remark(mmas.items[0], TILE_SEVERITY_PASSED, "SplitMMA",
              "the accumulators exceed the registers, so each half of dimension %d is computed in turn", dim);
  run_twice(&stretch);
  tile_remove_dead_code(pass->arena, pass->entry);
  return true;
}

// When shared memory is short, smaller ones are split too.
static bool split_once(Pass *pass, const Resources *resources, Op *loop) {
  int halvings = tile_halvings(pass, FALLBACK_SMALLER_PIECES + 1);
  int64_t shortest = larger(SHORTEST_SIDE >> halvings, SHORTEST_SIDE_IN_FALLBACK);
  Ops mmas = {0};
  FOR_EACH_NESTED_OP (op, loop)
    if (tile_is_mma(op) && tile_enclosing_loop(op) == loop)
      VECTOR_PUSH(pass->arena, &mmas, op);
  if (!mmas.count || tile_peak_words(resources, loop) <= MOST_WORDS >> 2 * halvings)
    return false;
  return try_dimension(pass, mmas, 3, 1) || try_dimension(pass, mmas, 2, shortest) ||
         try_dimension(pass, mmas, 1, shortest);
}

TileStatus tile_pass_split_mmas(Pass *pass) {
  bool has_mmas = tile_contains_kind(pass->entry, OP_MMAF) || tile_contains_kind(pass->entry, OP_MMAI);
  if (!has_mmas || pass->settings->opt_level == 0)
    return TILE_OK;
  Ops loops = tile_collect(pass->arena, pass->entry, OP_FOR);
  Resources resources = tile_estimate_resources(pass);
  for (size_t i = 0; i < loops.count; i++) {
    while (loops.items[i]->parent && split_once(pass, &resources, loops.items[i])) {
      TILE_TRY(tile_pass_cse(pass)); // so that equal accesses are again seen to be
      resources = tile_estimate_resources(pass);
    }
  }
  return TILE_OK;
}
