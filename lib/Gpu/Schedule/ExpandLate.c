// Runs the ops of stage 1 one iteration late, which gives their loop a prologue and an epilogue.
#include "Analysis/Effects.h"
#include "Gpu/Schedule/Expand.h"
#include "Gpu/Schedule/Iteration.h"
#include "Gpu/Schedule/Positions.h"
#include "Transforms/Rewrite.h"

typedef struct {
  Arena *arena;
  Op *loop;
  Steps steps;
  Map is_late;        // by value; floating ops are late if an operand is
  Values handed_over; // from stage 0 to stage 1
  const Op *misplaced;
} LateStage;

static bool is_late(const LateStage *late, const Value *value) {
  return tile_map_get(&late->is_late, value) != NULL;
}

// The block is sorted, so operands come first.
static void find_late_values(LateStage *late) {
  Map late_ops = {0};
  for (size_t i = 0; i < late->steps.count; i++)
    if (late->steps.items[i].is_late)
      tile_map_put(late->arena, &late_ops, late->steps.items[i].op, late);
  FOR_EACH_OP (op, tile_region(late->loop, 0)) {
    bool is_late_op = tile_map_get(&late_ops, op) != NULL;
    for (size_t i = 0; tile_floats(op) && i < op->operands.count; i++)
      is_late_op |= is_late(late, tile_operand(op, i));
    for (size_t i = 0; is_late_op && i < op->results.count; i++)
      tile_map_put(late->arena, &late->is_late, tile_result(op, i), late);
  }
}

static bool is_carried_late(const LateStage *late, size_t index) {
  return is_late(late, tile_operand(tile_region(late->loop, 0)->last, index));
}

static void hand_over(LateStage *late, Value *value, Map *seen) {
  if (!value || tile_value_block(value) != tile_region(late->loop, 0) || tile_map_get(seen, value))
    return;
  tile_map_put(late->arena, seen, value, value);
  if (value->op && tile_floats(value->op)) {
    tile_check_chain(value->op);
    for (size_t i = 0; i < value->op->operands.count; i++)
      hand_over(late, tile_operand(value->op, i), seen);
  } else if (value->op ? !is_late(late, value) : !value->index || !is_carried_late(late, (size_t)value->index - 1)) {
    VECTOR_PUSH(late->arena, &late->handed_over, value);
  }
}

static void find_handed_over(LateStage *late) {
  Map seen = {0};
  for (const Step *step = late->steps.items; step < late->steps.items + late->steps.count; step++)
    for (const Op *op = step->op; op && step->is_late; op = tile_op_walk(op, step->op))
      for (size_t i = 0; i < op->operands.count; i++)
        hand_over(late, tile_operand(op, i), &seen);
  for (size_t i = 0; i < late->loop->results.count; i++)
    if (is_carried_late(late, i))
      hand_over(late, tile_operand(tile_region(late->loop, 0)->last, i), &seen);
}

static Iteration begin_iteration(LateStage *late, Value *variable) {
  Iteration iteration = {late->arena, late->loop, .misplaced = &late->misplaced};
  if (variable)
    tile_map_put(late->arena, &iteration.values, tile_argument(tile_region(late->loop, 0), 0), variable);
  return iteration;
}

// The state between two passes is the old carried values, each for the iteration that needs it next, and then what is
// handed over.
static void enter_state(const LateStage *late, Value *const *state, Iteration *current, Iteration *previous) {
  const Block *body = tile_region(late->loop, 0);
  for (size_t i = 0; i < late->loop->results.count; i++)
    tile_map_put(late->arena, is_carried_late(late, i) ? &previous->values : &current->values,
                 tile_argument(body, i + 1), *state++);
  for (size_t i = 0; i < late->handed_over.count; i++)
    tile_map_put(late->arena, &previous->values, late->handed_over.items[i], *state++);
}

static Values leave_state(const LateStage *late, Builder *builder, Iteration *current) {
  const Block *body = tile_region(late->loop, 0);
  Values state = {0};
  for (size_t i = 0; i < late->loop->results.count; i++) {
    Value *next = is_carried_late(late, i) ? tile_argument(body, i + 1) : tile_operand(body->last, i);
    VECTOR_PUSH(late->arena, &state, tile_value_in(current, builder, next));
  }
  for (size_t i = 0; i < late->handed_over.count; i++)
    VECTOR_PUSH(late->arena, &state, tile_value_in(current, builder, late->handed_over.items[i]));
  return state;
}

// Either iteration may be missing. Turns are only for a pass that has both.
static void run_pass(const LateStage *late, Builder *builder, Iteration *current, Iteration *previous) {
  for (const Step *step = late->steps.items; step < late->steps.items + late->steps.count; step++) {
    Iteration *iteration = step->is_late ? previous : current;
    Op *copy = iteration ? tile_run_in(iteration, builder, step->op) : NULL;
    if (copy && copy->kind == OP_MMA && !(current && previous))
      tile_op_remove_attr(copy, ATTR_TURN);
  }
}

static Values build_prologue(LateStage *late, Builder *builder) {
  Iteration first = begin_iteration(late, tile_operand(late->loop, FOR_LOWER));
  for (size_t i = 0; i < late->loop->results.count; i++)
    tile_map_put(late->arena, &first.values, tile_argument(tile_region(late->loop, 0), i + 1),
                 tile_operand(late->loop, FOR_FIRST_CARRIED + i));
  run_pass(late, builder, &first, NULL);
  return leave_state(late, builder, &first);
}

// The loop runs from the lower bound to one step short of the upper, and works on the iteration after its variable.
static Op *build_body(LateStage *late, Builder *builder, Values state) {
  const Op *old = late->loop;
  Value *lower = tile_operand(old, FOR_LOWER);
  Value *step = tile_operand(old, FOR_STEP);
  Value *distance = tile_build_binary(builder, OP_SUBI, tile_operand(old, FOR_UPPER), lower);
  Value *shortened = tile_build_binary(builder, OP_SUBI, tile_operand(old, FOR_UPPER),
                                       tile_build_binary(builder, OP_MINI, step, distance));
  Op *loop = tile_build_for(builder, lower, shortened, step, state);
  tile_op_copy_attrs(loop, old);
  Builder inside = tile_builder_at_end(tile_region(loop, 0));
  Iteration previous = begin_iteration(late, NULL);
  Iteration current = begin_iteration(late, tile_build_binary(&inside, OP_ADDI, tile_argument(inside.block, 0), step));
  current.before = &previous;
  enter_state(late, inside.block->arguments.items + 1, &current, &previous);
  run_pass(late, &inside, &current, &previous);
  tile_build(&inside, OP_CONTINUE, NO_TYPES, leave_state(late, &inside, &current));
  return loop;
}

static void build_epilogue(LateStage *late, Builder *builder, const Op *loop) {
  Iteration last = begin_iteration(late, NULL);
  Iteration beyond = begin_iteration(late, NULL);
  beyond.before = &last;
  enter_state(late, loop->results.items, &beyond, &last);
  run_pass(late, builder, NULL, &last);
  for (size_t i = 0; i < late->loop->results.count; i++)
    tile_value_replace(tile_result(late->loop, i),
                       tile_value_in(&beyond, builder, tile_argument(tile_region(late->loop, 0), i + 1)));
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

// A slot that is held across iterations needs another for the producer to fill, and buffers are not handed over.
static TileStatus check_late_stage(const LateStage *late) {
  if (!tile_has_one_exit(late->arena, late->loop))
    return tile_op_error(late->loop, "a loop with a stage 1 must have one exit");
  for (const Step *step = late->steps.items; step < late->steps.items + late->steps.count; step++)
    if (step->is_late && step->op->kind == OP_RELEASE && tile_op_integer(tile_operand(step->op, 0)->op, ATTR_DEPTH) < 2)
      return tile_op_error(step->op, "stage 1 can read only rings of two slots or more");
  for (size_t i = 0; i < late->handed_over.count; i++)
    if (late->handed_over.items[i]->type->kind == TYPE_SHARED)
      return tile_op_error(late->handed_over.items[i]->op, "stage 1 cannot read a buffer that stage 0 fills");
  return TILE_OK;
}

TileStatus tile_expand_late_stage(Pass *pass, Op *loop) {
  LateStage late = {pass->arena, loop, tile_steps_of(pass->arena, tile_region(loop, 0), false)};
  bool has_late = false;
  for (size_t i = 0; i < late.steps.count; i++)
    has_late |= late.steps.items[i].is_late;
  if (!has_late)
    return TILE_OK;
  find_late_values(&late);
  find_handed_over(&late);
  TILE_TRY(check_late_stage(&late));
  guard_loop(loop);
  Builder builder = tile_builder_before(loop);
  build_epilogue(&late, &builder, build_body(&late, &builder, build_prologue(&late, &builder)));
  if (late.misplaced)
    return tile_op_error(late.misplaced, "the schedule needs this '%s' for the next iteration before its order comes",
                         tile_op_name(late.misplaced));
  tile_op_erase(loop);
  return TILE_OK;
}
