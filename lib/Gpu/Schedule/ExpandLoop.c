// Software pipelining. One pass through the new body runs each op for the iteration that its stage names. With a load
// of stage -2 and an MMA of stage 1, `for i: load; work; mma` becomes
//
//   prologue   load(0), load(1);  load(2), work(0)
//   body       for i from 1:  load(i + 2), work(i), mma(i - 1), in their order
//   epilogue   mma(last)
//
// Early ops are loads, which are masked off past the last iteration. So they need no epilogue, and each pass commits
// one group of copies. A value that crosses into the next pass becomes a carried value, or stays in a buffer's slot.
#include "Analysis/Effects.h"
#include "Gpu/Schedule/Expand.h"
#include "Gpu/Schedule/Positions.h"
#include "Transforms/Rewrite.h"

// The values of one iteration of the old loop, as the new code has computed them.
typedef struct Iteration {
  Arena *arena;
  const Op *loop;
  Map values;
  Value *exists;            // of an early one. If it does not, its values are those of one that does.
  struct Iteration *before; // that runs late beside it, and makes its late arguments
  const Op **misplaced;     // set if the order asks for a value too soon
} Iteration;

static Value *value_in(Iteration *iteration, Builder *builder, Value *value);

static Op *run_in(Iteration *iteration, Builder *builder, const Op *root) {
  tile_check_chain(root);
  for (const Op *op = root; op; op = tile_op_walk(op, root))
    for (size_t i = 0; i < op->operands.count; i++)
      if (tile_operand(op, i) && tile_value_block(tile_operand(op, i)) == tile_region(iteration->loop, 0))
        value_in(iteration, builder, tile_operand(op, i));
  Op *copy = tile_build_clone(builder, root, iteration->arena, &iteration->values);
  tile_clear_position(copy);
  return copy;
}

// An early iteration computes all that it needs. Others compute only what floats.
static Value *value_in(Iteration *iteration, Builder *builder, Value *value) {
  const Block *body = tile_region(iteration->loop, 0);
  if (tile_value_block(value) != body || tile_map_get(&iteration->values, value))
    return tile_mapped(&iteration->values, value);
  Value *made = value;
  if (iteration->exists && value->type->kind == TYPE_TOKEN)
    made = tile_build_token(builder);
  else if (!value->op && iteration->before)
    made = value_in(iteration->before, builder, tile_operand(body->last, (size_t)value->index - 1));
  else if (value->op && (iteration->exists || tile_floats(value->op)))
    made = tile_result(run_in(iteration, builder, value->op), (size_t)value->index);
  else
    *iteration->misplaced = value->op ? value->op : iteration->loop;
  tile_map_put(iteration->arena, &iteration->values, value, made);
  return made;
}

// ---- Early loads

static bool is_predictable(Arena *arena, const Op *loop, const Value *value, Map *checked) {
  if (!value || !tile_is_defined_inside(value, loop) || value->type->kind == TYPE_TOKEN || tile_map_get(checked, value))
    return true;
  const Op *op = value->op;
  if (!op)
    return value->index == 0;
  tile_check_chain(op);
  tile_map_put(arena, checked, value, value);
  if (op->kind == OP_LOAD) {
    Value *token = tile_access_of(op).token;
    if (tile_has_effect(op) || tile_op_integer(op, ATTR_ROLE) == ROLE_PRODUCER ||
        (token && tile_is_defined_inside(token, loop) && tile_token_follows_effect(arena, token)))
      return false;
  } else if (!tile_op_has_trait(op, TRAIT_PURE) || op->regions.count) {
    return false;
  }
  for (size_t i = 0; i < op->operands.count; i++)
    if (!is_predictable(arena, loop, tile_operand(op, i), checked))
      return false;
  return true;
}

static bool has_one_exit(Arena *arena, const Op *loop) {
  return tile_exits_of(arena, loop).count == 1 && !tile_may_jump_out(loop) &&
         tile_region(loop, 0)->last->kind == OP_CONTINUE;
}

const char *tile_why_not_early(Arena *arena, const Op *load) {
  const Op *loop = tile_op_parent(load);
  if (loop->kind != OP_FOR)
    return "it is not made on every iteration of a counted loop";
  if (!has_one_exit(arena, loop) || tile_contains_kind(loop, OP_TRAP))
    return "its loop has more than one exit";
  if (!is_predictable(arena, loop, tile_result(load, 0), &(Map){0}))
    return "its address or its token depends on the iteration before";
  return NULL;
}

// Whether that many steps fit in `distance`, with no overflow, and no division if a wider type has room.
static Value *steps_fit(Builder *builder, Value *steps, Value *step, Value *distance) {
  if (tile_is_constant(steps, 1))
    return tile_build_compare(builder, COMPARE_LESS_EQUAL, false, step, distance);
  if (step->type->element->kind == TYPE_I64 || tile_defined_by(step, OP_CONSTANT))
    return tile_build_compare(builder, COMPARE_LESS_EQUAL, false, steps,
                              tile_build_binary(builder, OP_DIVI, distance, step));
  steps = tile_build_resize(builder, steps, TYPE_I64, false);
  Value *span = tile_build_binary(builder, OP_MULI, steps, tile_build_resize(builder, step, TYPE_I64, false));
  return tile_build_compare(builder, COMPARE_LESS_EQUAL, false, span,
                            tile_build_resize(builder, distance, TYPE_I64, false));
}

typedef struct {
  const Pass *pass;
  Arena *arena;
  const FactTable *facts;
  Op *loop;
  Ops to_registers;
  StagedLoads copies;
  Values buffers;
  Value *number, *token; // of the slot that an iteration reads, and of the wait for it
  int64_t depth;
} EarlyLoads;

// The iteration that is `ahead` after the one whose variable is `from`, which must run.
static Iteration iteration_ahead(const EarlyLoads *early, Builder *builder, Value *from, Value *ahead) {
  const Op *loop = early->loop;
  Value *step = tile_operand(loop, FOR_STEP);
  Value *distance = tile_build_binary(builder, OP_SUBI, tile_operand(loop, FOR_UPPER), from);
  distance = tile_build_binary_constant(builder, OP_SUBI, distance, 1);
  ahead = tile_build_resize(builder, ahead, from->type->element->kind, false);
  Iteration iteration = {early->arena, loop, .exists = steps_fit(builder, ahead, step, distance)};
  Value *later = tile_build_binary(builder, OP_ADDI, from, tile_build_binary(builder, OP_MULI, ahead, step));
  Value *variable = tile_build_value(builder, OP_SELECT, from->type, VALUES(iteration.exists, later, from));
  // It is one of the induction variable's values, and what follows from their range must still follow.
  Facts range = tile_facts(early->facts, tile_argument(tile_region(loop, 0), 0));
  tile_map_put(early->arena, &iteration.values, tile_argument(tile_region(loop, 0), 0),
               tile_build_bounded(builder, variable, range.low, range.high));
  return iteration;
}

static Access access_in(Iteration *iteration, Builder *builder, const Op *load) {
  Access access = tile_access_of(value_in(iteration, builder, tile_result(load, 0))->op);
  access.mask = access.mask ? tile_build_binary(builder, OP_ANDI, access.mask,
                                                tile_build_broadcast(builder, iteration->exists, access.mask->type))
                            : iteration->exists;
  return access;
}

static Value *load_in(Iteration *iteration, Builder *builder, const Op *load) {
  Access access = access_in(iteration, builder, load);
  return tile_result(tile_build_access(builder, OP_LOAD, &access, load), 0);
}

static void copy_in(const EarlyLoads *early, Iteration *iteration, Builder *builder, Value *number) {
  for (size_t i = 0; i < early->copies.count; i++) {
    const StagedLoad *staged = early->copies.items[i];
    for (const Part *part = staged->parts.items; part < staged->parts.items + staged->parts.count; part++) {
      Access access = access_in(iteration, builder, part->load);
      access.data = tile_build_part(builder, part, tile_build_slot(builder, early->buffers.items[i], number));
      Op *copy = tile_build_access(builder, OP_COPY, &access, NULL);
      copy->location = part->load->location;
      copy->origin = part->load->origin;
    }
  }
}

Value *tile_build_wait_for_copies(Builder *builder, Values buffers, int64_t pending) {
  Value *token = tile_build_value(builder, OP_WAIT_COPIES, tile_type_simple(builder->module, TYPE_TOKEN), buffers);
  if (pending)
    tile_op_set_integer(token->op, ATTR_PENDING, pending);
  return token;
}

static void copy_first_iterations(const EarlyLoads *early, Builder *builder) {
  Value *runs = tile_build_loop_runs(builder, early->loop);
  Value *zero = tile_build_integer(builder, TYPE_I32, 0);
  Value *one = tile_build_integer(builder, TYPE_I32, 1);
  Value *count = tile_build_integer(builder, TYPE_I32, early->depth - 1);
  count = tile_build_value(builder, OP_SELECT, count->type, VALUES(runs, count, zero));
  Block *body = tile_region(tile_build_for(builder, zero, count, one, NO_VALUES), 0);
  Builder inside = tile_builder_at_end(body);
  Iteration iteration = iteration_ahead(early, &inside, tile_operand(early->loop, FOR_LOWER), tile_argument(body, 0));
  // A masked copy would still write zeros, which a short loop cannot afford.
  Op *branch = tile_build_if(&inside, iteration.exists, NO_TYPES);
  Builder copying = tile_builder_at_end(tile_region(branch, 0));
  Builder skipping = tile_builder_at_end(tile_region(branch, 1));
  copy_in(early, &iteration, &copying, tile_argument(body, 0));
  tile_build(&copying, OP_YIELD, NO_TYPES, NO_VALUES);
  tile_build(&skipping, OP_YIELD, NO_TYPES, NO_VALUES);
  tile_build(&inside, OP_COMMIT_COPIES, NO_TYPES, NO_VALUES);
  tile_build(&inside, OP_CONTINUE, NO_TYPES, NO_VALUES);
}

static Value *slot_after(Builder *builder, Value *number, int64_t distance, int64_t depth) {
  Value *sum = tile_build_binary_constant(builder, OP_ADDI, number, distance);
  return tile_build_binary(builder, OP_MINI, sum, tile_build_binary_constant(builder, OP_SUBI, sum, depth));
}

static void copy_early(EarlyLoads *early) {
  Block *body = tile_region(early->loop, 0);
  Builder before = tile_builder_before(early->loop);
  for (size_t i = 0; i < early->copies.count; i++)
    VECTOR_PUSH(early->arena, &early->buffers, tile_build_buffer(&before, early->copies.items[i], early->depth));
  copy_first_iterations(early, &before);
  Value *number = tile_add_carried(early->loop, tile_build_integer(&before, TYPE_I32, 0));

  Builder top = tile_builder_before(body->first);
  top.location = tile_first_load(early->copies.items[0])->location;
  top.origin = tile_first_load(early->copies.items[0])->origin;
  Value *token = tile_build_wait_for_copies(&top, early->buffers, early->depth - 2);
  Value *free_slot = slot_after(&top, number, early->depth - 1, early->depth);
  Iteration iteration =
      iteration_ahead(early, &top, tile_argument(body, 0), tile_build_integer(&top, TYPE_I32, early->depth - 1));
  copy_in(early, &iteration, &top, free_slot);
  tile_build(&top, OP_COMMIT_COPIES, NO_TYPES, NO_VALUES);
  tile_op_add_operand(body->last, slot_after(&top, number, 1, early->depth));
  early->number = number;
  early->token = token;
  Builder after = tile_builder_after(early->loop);
  tile_build_wait_for_copies(&after, early->buffers, 0);
}

static Values load_first_iteration(const EarlyLoads *early) {
  Builder before = tile_builder_before(early->loop);
  Op *branch = tile_build_if(&before, tile_build_loop_runs(&before, early->loop), NO_TYPES);
  Builder running = tile_builder_at_end(tile_region(branch, 0));
  Builder skipping = tile_builder_at_end(tile_region(branch, 1));
  Iteration first =
      iteration_ahead(early, &running, tile_operand(early->loop, FOR_LOWER), tile_build_integer(&running, TYPE_I32, 0));
  Values loaded = {0};
  Values zeros = {0};
  for (size_t i = 0; i < early->to_registers.count; i++) {
    const Type *type = tile_result(early->to_registers.items[i], 0)->type;
    tile_op_add_result(branch, type);
    VECTOR_PUSH(early->arena, &loaded, load_in(&first, &running, early->to_registers.items[i]));
    VECTOR_PUSH(early->arena, &zeros, tile_build_constant(&skipping, type, 0));
  }
  tile_build(&running, OP_YIELD, NO_TYPES, loaded);
  tile_build(&skipping, OP_YIELD, NO_TYPES, zeros);
  return branch->results;
}

static void load_early(const EarlyLoads *early) {
  Block *body = tile_region(early->loop, 0);
  Builder top = tile_builder_before(body->first);
  Iteration next = iteration_ahead(early, &top, tile_argument(body, 0), tile_build_integer(&top, TYPE_I32, 1));
  Ops loads = early->to_registers;
  Values initial = load_first_iteration(early);
  Values carried = {0};
  for (size_t i = 0; i < loads.count; i++) {
    VECTOR_PUSH(early->arena, &carried, tile_add_carried(early->loop, initial.items[i]));
    tile_op_add_operand(body->last, load_in(&next, &top, loads.items[i]));
  }
  for (size_t i = 0; i < loads.count; i++)
    tile_replace_op(loads.items[i], VALUES(carried.items[i], tile_token_passed_by(loads.items[i])));
}

static TileStatus add_early_load(EarlyLoads *early, Op *op) {
  int64_t depth = 1 - tile_op_integer(op, ATTR_STAGE);
  bool is_copied = tile_op_integer(op, ATTR_VIA) == VIA_CP_ASYNC;
  StagedLoad *staged = is_copied ? tile_stage_load(early->pass, early->facts, op, false) : NULL;
  const char *reason = op->kind != OP_LOAD || (is_copied && !staged) ? "it is no load of a tile"
                       : staged ? tile_why_not_cp_async(early->pass, early->facts, staged)
                                : tile_why_not_early(early->arena, op);
  for (size_t i = 0; staged && !reason && i < staged->parts.count; i++)
    reason = tile_why_not_early(early->arena, staged->parts.items[i].load);
  if (!reason && (staged ? early->depth && early->depth != depth : depth != 2))
    reason = staged ? "a loop's copies must have one stage" : "registers hold a load for only one iteration";
  if (reason)
    return tile_op_error(op, "this '%s' cannot have stage %d because %s", tile_op_name(op), (int)(1 - depth), reason);
  if (staged) {
    early->depth = depth;
    VECTOR_PUSH(early->arena, &early->copies, staged);
  } else {
    VECTOR_PUSH(early->arena, &early->to_registers, op);
  }
  return TILE_OK;
}

// One load's address may need another's value, so the old loads go only once all the new ones are built.
static TileStatus expand_early_stages(Pass *pass, const FactTable *facts, Op *loop) {
  EarlyLoads early = {pass, pass->arena, facts, loop};
  FOR_EACH_OP (op, tile_region(loop, 0))
    if (tile_op_integer(op, ATTR_STAGE) < 0)
      TILE_TRY(add_early_load(&early, op));
  if (early.copies.count)
    copy_early(&early);
  if (early.to_registers.count)
    load_early(&early);
  for (size_t i = 0; i < early.copies.count; i++) {
    Builder builder = tile_builder_before(tile_first_load(early.copies.items[i]));
    tile_redirect_staged(early.copies.items[i], tile_build_slot(&builder, early.buffers.items[i], early.number),
                         early.token);
  }
  return TILE_OK;
}

// ---- The late stage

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
    VECTOR_PUSH(late->arena, &state, value_in(current, builder, next));
  }
  for (size_t i = 0; i < late->handed_over.count; i++)
    VECTOR_PUSH(late->arena, &state, value_in(current, builder, late->handed_over.items[i]));
  return state;
}

// Either iteration may be missing. Turns are only for a pass that has both.
static void run_pass(const LateStage *late, Builder *builder, Iteration *current, Iteration *previous) {
  for (const Step *step = late->steps.items; step < late->steps.items + late->steps.count; step++) {
    Iteration *iteration = step->is_late ? previous : current;
    Op *copy = iteration ? run_in(iteration, builder, step->op) : NULL;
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
                       value_in(&beyond, builder, tile_argument(tile_region(late->loop, 0), i + 1)));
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
  if (!has_one_exit(late->arena, late->loop))
    return tile_op_error(late->loop, "a loop with a stage 1 must have one exit");
  for (const Step *step = late->steps.items; step < late->steps.items + late->steps.count; step++)
    if (step->is_late && step->op->kind == OP_RELEASE && tile_op_integer(tile_operand(step->op, 0)->op, ATTR_DEPTH) < 2)
      return tile_op_error(step->op, "stage 1 can read only rings of two slots or more");
  for (size_t i = 0; i < late->handed_over.count; i++)
    if (late->handed_over.items[i]->type->kind == TYPE_SHARED)
      return tile_op_error(late->handed_over.items[i]->op, "stage 1 cannot read a buffer that stage 0 fills");
  return TILE_OK;
}

static TileStatus expand_late_stage(Pass *pass, Op *loop) {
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

TileStatus tile_expand_loop(Pass *pass, const FactTable *facts, Op *loop) {
  TILE_TRY(expand_early_stages(pass, facts, loop));
  return expand_late_stage(pass, loop);
}
