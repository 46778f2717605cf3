// Runs the ops of negative stages early. They are loads, which are masked off past the last iteration. So they need no
// epilogue, and each pass commits the same groups of copies.
#include "Analysis/Effects.h"
#include "Analysis/Mmas.h"
#include "Gpu/Schedule/Expand.h"
#include "Gpu/Schedule/Iteration.h"
#include "Transforms/Rewrite.h"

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

const char *tile_why_not_early(Arena *arena, const Op *load) {
  const Op *loop = tile_op_parent(load);
  if (loop->kind != OP_FOR)
    return "it is not made on every iteration of a counted loop";
  if (!tile_has_one_exit(arena, loop) || tile_contains_kind(loop, OP_TRAP))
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
  StagedLoads on_time; // of stage 0, that take turns with those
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
  Access access = tile_access_of(tile_value_in(iteration, builder, tile_result(load, 0))->op);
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
  Builder copying = tile_build_when(&inside, iteration.exists, true);
  copy_in(early, &iteration, &copying, tile_argument(body, 0));
  tile_build(&inside, OP_COMMIT_COPIES, NO_TYPES, NO_VALUES);
  tile_build(&inside, OP_CONTINUE, NO_TYPES, NO_VALUES);
}

static Value *slot_after(Builder *builder, Value *number, int64_t distance, int64_t depth) {
  Value *sum = tile_build_binary_constant(builder, OP_ADDI, number, distance);
  return tile_build_binary(builder, OP_MINI, sum, tile_build_binary_constant(builder, OP_SUBI, sum, depth));
}

static void build_buffers(EarlyLoads *early, Builder *builder, int64_t slots) {
  for (size_t i = 0; i < early->copies.count; i++)
    VECTOR_PUSH(early->arena, &early->buffers, tile_build_buffer(builder, early->copies.items[i], slots));
}

static Builder builder_for_copies(const EarlyLoads *early, Op *place) {
  Builder builder = tile_builder_before(place);
  builder.location = tile_first_load(early->copies.items[0])->location;
  builder.origin = tile_first_load(early->copies.items[0])->origin;
  return builder;
}

static void copy_early(EarlyLoads *early) {
  Block *body = tile_region(early->loop, 0);
  Builder before = tile_builder_before(early->loop);
  build_buffers(early, &before, early->depth);
  copy_first_iterations(early, &before);
  Value *number = tile_add_carried(early->loop, tile_build_integer(&before, TYPE_I32, 0));

  Builder top = builder_for_copies(early, body->first);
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

// The barrier also orders each later write after the copies, so the loads' tokens need not.
static void await_buffers(Builder *builder, Values buffers) {
  if (buffers.count)
    tile_build_wait_for_copies(builder, buffers, 0);
  tile_build(builder, OP_BARRIER, NO_TYPES, NO_VALUES);
}

// With one slot for each load, two groups take turns: each is copied while the other is used.
static void copy_in_turns(EarlyLoads *early, Op *changeover) {
  Block *body = tile_region(early->loop, 0);
  Value *variable = tile_argument(body, 0);
  EarlyLoads on_time = {early->pass, early->arena, early->facts, early->loop, .copies = early->on_time};
  Builder builder = tile_builder_before(early->loop);
  build_buffers(early, &builder, 1);
  build_buffers(&on_time, &builder, 1);
  copy_first_iterations(early, &builder);
  early->number = tile_build_integer(&builder, TYPE_I32, 0);

  builder = builder_for_copies(early, body->first);
  await_buffers(&builder, early->buffers);
  Iteration current = {early->arena, early->loop, .exists = tile_build_integer(&builder, TYPE_I1, 1)};
  tile_map_put(early->arena, &current.values, variable, variable);
  copy_in(&on_time, &current, &builder, early->number);
  tile_build(&builder, OP_COMMIT_COPIES, NO_TYPES, NO_VALUES);

  builder = builder_for_copies(early, changeover);
  await_buffers(&builder, on_time.buffers);
  Iteration next = iteration_ahead(early, &builder, variable, tile_build_integer(&builder, TYPE_I32, 1));
  copy_in(early, &next, &builder, early->number);
  tile_build(&builder, OP_COMMIT_COPIES, NO_TYPES, NO_VALUES);

  builder = tile_builder_after(early->loop);
  tile_build_wait_for_copies(&builder, early->buffers, 0);
  for (size_t i = 0; i < on_time.copies.count; i++) {
    VECTOR_PUSH(early->arena, &early->copies, on_time.copies.items[i]);
    VECTOR_PUSH(early->arena, &early->buffers, on_time.buffers.items[i]);
  }
}

static TileStatus expand_turns(EarlyLoads *early) {
  bool is_possible = early->depth == 2;
  for (size_t i = 0; i < early->copies.count; i++)
    is_possible &= tile_op_integer(tile_first_load(early->copies.items[i]), ATTR_DEPTH) == 1;
  FOR_EACH_NESTED_OP (op, early->loop)
    is_possible &= !tile_is_async_mma(op) && tile_op_integer(op, ATTR_STAGE) <= 0;
  if (!is_possible)
    return tile_op_error(early->loop,
                         "a loop's copies can have one slot only if all do, some have stage -1, and no MMA "
                         "is asynchronous or late");
  Op *changeover = tile_find_changeover(early->arena, early->copies, early->on_time);
  if (!changeover)
    return tile_op_error(early->loop,
                         "with one slot each, the copies of stage -1 must be used before those of stage 0");
  copy_in_turns(early, changeover);
  return TILE_OK;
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
  if (!reason && staged && depth == 1) {
    VECTOR_PUSH(early->arena, &early->on_time, staged);
    return TILE_OK;
  }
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
TileStatus tile_expand_early_stages(Pass *pass, const FactTable *facts, Op *loop) {
  EarlyLoads early = {pass, pass->arena, facts, loop};
  bool has_one_slot = false;
  FOR_EACH_OP (op, tile_region(loop, 0)) {
    bool takes_turns = op->kind == OP_LOAD && tile_op_integer(op, ATTR_VIA) && tile_op_attr(op, ATTR_DEPTH);
    has_one_slot |= takes_turns;
    if (takes_turns || tile_op_integer(op, ATTR_STAGE) < 0)
      TILE_TRY(add_early_load(&early, op));
  }
  if (has_one_slot)
    TILE_TRY(expand_turns(&early));
  else if (early.copies.count)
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
