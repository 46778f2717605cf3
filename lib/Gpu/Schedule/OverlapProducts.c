// Keeps the tensor cores busy across the iterations of a loop. Until here, every wgmma is waited for at once.
//
// If MMAs only feed their own accumulators, those are carried in flight, and an iteration waits for the iteration
// before.
//
// If the loop ends in an MMA that depends on an earlier one, as attention does, it is rotated. That last MMA
// is put off to the next iteration, and runs while threads compute on the next first MMA:
//
//   for t:  s = first(t);  p = work(s);  o = last(p, scale(o))
//   =>  p = work(first(0));  for t from 1:  s = first(t);  o = last(p, o);  wait s;  p = work(s);  wait o;  scale(o)
#include "Analysis/Access.h"
#include "Analysis/Effects.h"
#include "Gpu/Mma/Operands.h"
#include "Layout/Layout.h"
#include "Transforms/Pass.h"
#include "Transforms/Rewrite.h"

enum { TILE_REGISTERS_PER_THREAD = 192, CONSUMER_REGISTER_FILE = 49152 };

static Ops direct_children(Arena *arena, const Block *block, OpKind kind) {
  Ops ops = {0};
  FOR_EACH_OP (op, block)
    if (op->kind == kind)
      VECTOR_PUSH(arena, &ops, op);
  return ops;
}

static Op *wait_of(const Op *mma) {
  return tile_result(mma, 0)->uses->user;
}

// Whether the operand stays as it is until its stage is released, however late that is.
static bool is_held(const Value *operand, const Op *loop) {
  while (tile_defined_by(operand, OP_VIEW))
    operand = tile_operand(operand->op, 0);
  if (operand->type->kind != TYPE_SHARED)
    return false;
  return !tile_is_defined_inside(operand, loop) ||
         (tile_defined_by(operand, OP_STAGE) && tile_defined_by(tile_operand(operand->op, 1), OP_TAKE));
}

static bool can_release_late(Ops releases) {
  for (size_t i = 0; i < releases.count; i++)
    if (tile_op_integer(tile_operand(releases.items[i], 0)->op, ATTR_STAGES) < 2)
      return false;
  return true;
}

static void set_pending(Op *wait, int64_t pending) {
  tile_op_set_integer(wait, ATTR_PENDING, pending);
}

// ---- Accumulators carried in flight.

// The number of MMAs through which carried value `index` goes, if it goes through nothing else.
static size_t chain_length(const Op *loop, size_t index) {
  const Block *body = tile_region(loop, 0);
  size_t length = 0;
  for (const Use *use = tile_only_use(tile_argument(body, index + 1)); use; length++) {
    const Op *user = use->user;
    if (user == body->last)
      return tile_use_index(use) == index ? length : 0;
    if (user->kind != OP_WGMMA || tile_op_integer(user, ATTR_PROMOTE) || user->parent != body ||
        tile_use_index(use) != MMA_ACCUMULATOR || !is_held(tile_operand(user, MMA_LEFT), loop) ||
        !is_held(tile_operand(user, MMA_RIGHT), loop))
      return 0;
    use = tile_only_use(tile_result(wait_of(user), 0));
  }
  return 0;
}

static void carry_in_flight(Op *loop, size_t index) {
  Builder before = tile_builder_before(loop);
  Builder after = tile_builder_after(loop);
  Value *result = tile_result(loop, index);
  const Type *in_flight = tile_type_with_kind(loop->module, result->type, TYPE_IN_FLIGHT);
  Value *initial = tile_operand(loop, FOR_FIRST_CARRIED + index);
  tile_op_set_operand(loop, FOR_FIRST_CARRIED + index,
                      tile_build_value(&before, OP_TAKE_OFF, in_flight, VALUES(initial)));
  Value *landed = tile_build_value(&after, OP_WAIT, result->type, NO_VALUES);
  tile_value_replace(result, landed);
  tile_op_add_operand(landed->op, result);
  result->type = tile_argument(tile_region(loop, 0), index + 1)->type = in_flight;
}

static void release_one_iteration_later(Op *loop, Op *release, Builder *after) {
  Block *body = tile_region(loop, 0);
  Builder before = tile_builder_before(loop);
  Value *previous = tile_add_carried(loop, tile_build_integer(&before, TYPE_I32, -1));
  tile_op_add_operand(body->last, tile_operand(release, 1));
  tile_op_set_operand(release, 1, previous);
  tile_op_place(release, body, body->last);
  tile_build(after, OP_RELEASE, NO_TYPES, VALUES(tile_operand(release, 0), tile_result(loop, loop->results.count - 1)));
}

static bool try_carrying(Pass *pass, Op *loop, Ops mmas, Ops releases) {
  size_t chained = 0;
  for (size_t i = 0; i < loop->results.count; i++)
    chained += chain_length(loop, i);
  if (chained != tile_collect(pass->arena, loop, OP_WGMMA).count)
    return false;
  Builder after = tile_builder_after(loop);
  for (size_t i = 0; i < loop->results.count; i++)
    if (chain_length(loop, i))
      carry_in_flight(loop, i);
  for (size_t i = 0; i < mmas.count; i++)
    tile_replace_op(wait_of(mmas.items[i]), mmas.items[i]->results);
  Builder end = tile_builder_before(tile_region(loop, 0)->last);
  set_pending(tile_build(&end, OP_WAIT, NO_TYPES, NO_VALUES), (int64_t)mmas.count);
  for (size_t i = 0; i < releases.count; i++)
    release_one_iteration_later(loop, releases.items[i], &after);
  return true;
}

// ---- Rotation.

typedef struct {
  Pass *pass;
  Op *loop, *first, *last;
  size_t index;    // of the carried value that `last` makes
  Map tail, late;  // the ops put off to the next iteration, and those that must follow them there
  Values handover; // what the tail needs from its own iteration
} Rotation;

static bool is_in(const Map *set, const void *member) {
  return tile_map_get(set, member) != NULL;
}

static bool is_only_used_in(const Op *op, const Map *set) {
  FOR_EACH_USE (use, tile_result(op, 0))
    if (!is_in(set, use->user))
      return false;
  return true;
}

static void find_tail(Rotation *rotation) {
  Arena *arena = rotation->pass->arena;
  bool is_after = true;
  FOR_EACH_OP_REVERSED (op, tile_region(rotation->loop, 0)) {
    bool is_plumbing = op->kind == OP_VIEW || op->kind == OP_STAGE || op->kind == OP_TAKE;
    if (op == rotation->last || op == wait_of(rotation->last) || (is_after && op->kind == OP_RELEASE) ||
        (is_plumbing && is_only_used_in(op, &rotation->tail)))
      tile_map_put(arena, &rotation->tail, op, op);
    is_after &= op != rotation->last;
  }
}

// False if the tail needs a value that cannot be carried.
static bool find_handover(Rotation *rotation) {
  Map seen = {0};
  FOR_EACH_OP (op, tile_region(rotation->loop, 0)) {
    for (size_t i = 0; is_in(&rotation->tail, op) && i < op->operands.count; i++) {
      Value *operand = tile_operand(op, i);
      if (!tile_is_defined_inside(operand, rotation->loop) || is_in(&rotation->tail, operand->op) ||
          is_in(&seen, operand))
        continue;
      if (operand->type->kind != TYPE_TILE)
        return false;
      tile_map_put(rotation->pass->arena, &seen, operand, operand);
      VECTOR_PUSH(rotation->pass->arena, &rotation->handover, operand);
    }
  }
  return true;
}

static bool uses_late_value(const Rotation *rotation, const Op *root) {
  const Value *carried = tile_argument(tile_region(rotation->loop, 0), rotation->index + 1);
  for (const Op *op = root; op; op = tile_op_walk(op, root))
    for (size_t i = 0; i < op->operands.count; i++)
      if (tile_operand(op, i) && (tile_operand(op, i) == carried || is_in(&rotation->late, tile_operand(op, i)->op)))
        return true;
  return false;
}

// The left operand is made late too, since its registers are still being read. False if an op cannot wait.
static bool find_late_ops(Rotation *rotation) {
  const Block *body = tile_region(rotation->loop, 0);
  const Op *left = tile_operand(rotation->last, MMA_LEFT)->op;
  FOR_EACH_OP (op, body) {
    if (op == body->last || is_in(&rotation->tail, op))
      continue;
    if (!uses_late_value(rotation, op) && !(op == left && op->kind == OP_FTOF))
      continue;
    if (!tile_op_has_trait(op, TRAIT_PURE))
      return false;
    tile_map_put(rotation->pass->arena, &rotation->late, op, op);
  }
  for (size_t i = 0; i < body->last->operands.count; i++)
    if (tile_operand(body->last, i) == tile_argument(body, rotation->index + 1))
      return false;
  return true;
}

static bool fits_registers(const Rotation *rotation) {
  const Type *left = tile_operand(rotation->last, MMA_LEFT)->type;
  int64_t words =
      tile_type_count(tile_result(rotation->first, 0)->type) + tile_type_count(tile_result(rotation->last, 0)->type);
  words += left->kind == TYPE_TILE ? tile_type_count(left) * tile_type_bytes(left->element) / 4 : 0;
  return words <= tile_setting(rotation->pass, ATTR_WARPS) * WARP_SIZE * TILE_REGISTERS_PER_THREAD &&
         words * larger(1, tile_setting(rotation->pass, ATTR_OCCUPANCY)) <= CONSUMER_REGISTER_FILE;
}

static bool plan_rotation(Rotation *rotation) {
  const Use *use = tile_only_use(tile_result(wait_of(rotation->last), 0));
  if (tile_op_integer(rotation->first, ATTR_PROMOTE) || tile_op_integer(rotation->last, ATTR_PROMOTE))
    return false;
  if (!use || use->user != tile_region(rotation->loop, 0)->last || !fits_registers(rotation) ||
      !is_held(tile_operand(rotation->last, MMA_RIGHT), rotation->loop))
    return false;
  rotation->index = tile_use_index(use);
  FOR_EACH_NESTED_OP (op, rotation->loop)
    if ((tile_is_access(op) && tile_has_effect(op)) || op->kind == OP_STORE_SHARED)
      return false;
  find_tail(rotation);
  return find_handover(rotation) && find_late_ops(rotation);
}

// Copies the body's ops that are neither in the tail nor late, from `*next` up to and including `through`.
static void copy_head(Rotation *rotation, Builder *builder, Map *iteration, Op **next, const Op *through) {
  for (bool done = false; !done && (*next)->next; *next = (*next)->next) {
    if (!is_in(&rotation->tail, *next) && !is_in(&rotation->late, *next))
      tile_build_clone(builder, *next, rotation->pass->arena, iteration);
    done = *next == through;
  }
}

// Likewise for the members of `set`.
static void copy_set(Rotation *rotation, Builder *builder, Map *iteration, const Map *set, Op *from,
                     const Op *through) {
  for (Op *op = from; op && op->previous != through; op = op->next)
    if (is_in(set, op))
      tile_build_clone(builder, op, rotation->pass->arena, iteration);
}

// What an iteration hands to the next: the loop's own carried values, with the handover after them.
static Values state_after(Rotation *rotation, const Map *iteration) {
  const Op *terminator = tile_region(rotation->loop, 0)->last;
  Values state = {0};
  for (size_t i = 0; i < terminator->operands.count; i++)
    if (i != rotation->index)
      VECTOR_PUSH(rotation->pass->arena, &state, tile_mapped(iteration, tile_operand(terminator, i)));
  for (size_t i = 0; i < rotation->handover.count; i++)
    VECTOR_PUSH(rotation->pass->arena, &state, tile_mapped(iteration, rotation->handover.items[i]));
  return state;
}

static void enter_state(Rotation *rotation, Value *const *state, Map *iteration, Map *previous_iteration) {
  const Block *body = tile_region(rotation->loop, 0);
  for (size_t i = 0; i < rotation->loop->results.count; i++)
    if (i != rotation->index)
      tile_map_put(rotation->pass->arena, iteration, tile_argument(body, i + 1), *state++);
  for (size_t i = 0; i < rotation->handover.count; i++)
    tile_map_put(rotation->pass->arena, previous_iteration, rotation->handover.items[i], *state++);
}

static Values build_first_iteration(Rotation *rotation, Builder *builder) {
  const Block *body = tile_region(rotation->loop, 0);
  Map iteration = {0};
  for (size_t i = 0; i < body->arguments.count; i++)
    tile_map_put(rotation->pass->arena, &iteration, tile_argument(body, i),
                 tile_operand(rotation->loop, i ? FOR_FIRST_CARRIED + i - 1 : FOR_LOWER));
  copy_head(rotation, builder, &iteration, &(Op *){body->first}, NULL);
  copy_set(rotation, builder, &iteration, &rotation->late, body->first, body->last);
  return state_after(rotation, &iteration);
}

// The loop runs from the lower bound to one step short of the upper, and works on the iteration after its variable.
static Op *build_rotated_loop(Rotation *rotation, Builder *builder, Values state) {
  Arena *arena = rotation->pass->arena;
  const Op *old = rotation->loop;
  const Block *body = tile_region(old, 0);
  Value *lower = tile_operand(old, FOR_LOWER);
  Value *step = tile_operand(old, FOR_STEP);
  Value *distance = tile_build_binary(builder, OP_SUBI, tile_operand(old, FOR_UPPER), lower);
  Value *shortened = tile_build_binary(builder, OP_SUBI, tile_operand(old, FOR_UPPER),
                                       tile_build_binary(builder, OP_MINI, step, distance));
  Op *loop = tile_build_for(builder, lower, shortened, step, state);
  tile_op_copy_attrs(loop, old);
  Builder inside = tile_builder_at_end(tile_region(loop, 0));
  Map iteration = {0};
  Map previous = {0};
  tile_map_put(arena, &iteration, tile_argument(body, 0),
               tile_build_binary(&inside, OP_ADDI, tile_argument(inside.block, 0), step));
  enter_state(rotation, inside.block->arguments.items + 1, &iteration, &previous);

  Op *next = body->first;
  copy_head(rotation, &inside, &iteration, &next, rotation->first);
  copy_set(rotation, &inside, &previous, &rotation->tail, body->first, rotation->last);
  copy_head(rotation, &inside, &iteration, &next, NULL);
  set_pending(tile_mapped(&iteration, tile_result(wait_of(rotation->first), 0))->op, 1);
  copy_set(rotation, &inside, &previous, &rotation->tail, rotation->last->next, body->last);
  tile_map_put(arena, &iteration, tile_argument(body, rotation->index + 1),
               tile_mapped(&previous, tile_result(wait_of(rotation->last), 0)));
  copy_set(rotation, &inside, &iteration, &rotation->late, body->first, body->last);
  tile_build(&inside, OP_CONTINUE, NO_TYPES, state_after(rotation, &iteration));
  return loop;
}

// Puts the loop alone in the first branch of an `if` that tests whether it runs.
static void guard_loop(Op *loop) {
  Builder builder = tile_builder_before(loop);
  Op *branch = tile_build_if(&builder, tile_build_loop_runs(&builder, loop), NO_TYPES);
  Builder running = tile_builder_at_end(tile_region(branch, 0));
  Builder skipping = tile_builder_at_end(tile_region(branch, 1));
  Op *skipped = tile_build(&skipping, OP_YIELD, NO_TYPES, NO_VALUES);
  for (size_t i = 0; i < loop->results.count; i++) {
    tile_value_replace(tile_result(loop, i), tile_op_add_result(branch, tile_result(loop, i)->type));
    tile_op_add_operand(skipped, tile_operand(loop, FOR_FIRST_CARRIED + i));
  }
  tile_op_place(loop, running.block, NULL);
  tile_build(&running, OP_YIELD, NO_TYPES, loop->results);
}

static void rotate(Rotation *rotation) {
  Op *old = rotation->loop;
  const Block *body = tile_region(old, 0);
  guard_loop(old);
  Builder builder = tile_builder_before(old);
  Op *loop = build_rotated_loop(rotation, &builder, build_first_iteration(rotation, &builder));

  Map finals = {0};
  Map last_iteration = {0};
  enter_state(rotation, loop->results.items, &finals, &last_iteration);
  copy_set(rotation, &builder, &last_iteration, &rotation->tail, body->first, body->last);
  for (size_t i = 0; i < old->results.count; i++)
    tile_value_replace(tile_result(old, i), i == rotation->index
                                                ? tile_mapped(&last_iteration, tile_operand(body->last, i))
                                                : tile_mapped(&finals, tile_argument(body, i + 1)));
  tile_op_erase(old);
}

static void overlap_loop(Pass *pass, Op *loop) {
  Ops mmas = direct_children(pass->arena, tile_region(loop, 0), OP_WGMMA);
  Ops releases = direct_children(pass->arena, tile_region(loop, 0), OP_RELEASE);
  if (!mmas.count || !releases.count || !can_release_late(releases) || tile_may_jump_out(loop) ||
      tile_exits_of(pass->arena, loop).count > 1 || tile_collect(pass->arena, loop, OP_TAKE).count > releases.count)
    return;
  Rotation rotation = {pass, loop, mmas.items[0], mmas.items[mmas.count - 1]};
  if (try_carrying(pass, loop, mmas, releases)) {
    tile_remark(loop, TILE_SEVERITY_PASSED, "Overlapped", "MMAs stay in flight across iterations");
  } else if (mmas.count > 1 && plan_rotation(&rotation)) {
    tile_remark(loop, TILE_SEVERITY_PASSED, "Overlapped", "the last MMA runs beside the next iteration's first");
    rotate(&rotation);
  } else {
    tile_remark(loop, TILE_SEVERITY_MISSED, "NotOverlapped", "each iteration waits for its own MMAs");
  }
}

TileStatus tile_pass_overlap_products(Pass *pass) {
  Ops loops = tile_collect(pass->arena, pass->entry, OP_FOR);
  for (size_t i = loops.count; i-- > 0;)
    overlap_loop(pass, loops.items[i]);
  return TILE_OK;
}
