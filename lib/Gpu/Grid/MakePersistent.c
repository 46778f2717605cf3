// Clients launch one block for each tile block. Here the first `stride` of them, as many as can be resident, each run
// tile blocks b, b + stride, ..., and the rest return at once. Descriptors are then built once, and the next tile's
// loads overlap this one's epilogue.
//
// Where a loop's length grows along one axis of the grid, as in causal attention, tile blocks go in runs of two, from
// the two ends of that axis, so that all runs are equally long. Under a sliding window only a few are short, and those
// would keep falling to the same blocks, so every other wave of runs is dealt out backwards.
//
// Any stride is correct, provided that no tile block waits for another.
#include "Analysis/Effects.h"
#include "Analysis/Mmas.h"
#include "IR/Mma.h"
#include "Transforms/Pass.h"
#include "Transforms/Rewrite.h"

static const char *why_illegal(const Op *op) {
  if (op->kind == OP_ATOMIC ? tile_result(op, 0)->uses != NULL : tile_op_integer(op, ATTR_ORDER) != ORDER_WEAK)
    return "it may synchronise with other blocks";
  if (op->kind == OP_GDC_LAUNCH_DEPENDENTS || op->kind == OP_ALLOCA)
    return "it belongs to one block";
  return op->kind == OP_RETURN && tile_enclosing_loop(op) ? "it leaves a loop" : NULL;
}

enum { IRREGULARLY = 1 << 3 };

// The axes of the grid along which a value changes, as bits; and IRREGULARLY unless it does so steadily.
static unsigned dependence(Pass *pass, Value *value) {
  Slice slice = {pass->arena, .skip_tokens = true, .skip_control = true};
  tile_slice_add_value(&slice, value);
  unsigned axes = 0;
  bool is_steady = true;
  for (size_t i = 0; i < slice.ops.count; i++) {
    const Op *op = slice.ops.items[i];
    for (size_t axis = 0; op->kind == OP_GET_TILE_BLOCK_ID && axis < op->results.count; axis++)
      axes |= (unsigned)tile_slice_has(&slice, tile_result(op, axis)) << axis;
    is_steady &= op->kind != OP_LOAD && op->kind != OP_REMI && op->kind != OP_ANDI &&
                 (op->kind != OP_DIVI || tile_is_speculatable(op));
  }
  return axes && !is_steady ? axes | IRREGULARLY : axes;
}

// By its induction variable, or by a number that it carries.
static bool deals_work(Pass *pass, const Op *op) {
  if (op->kind == OP_FOR && !tile_constant_bits(tile_operand(op, FOR_STEP), &(uint64_t){0}) &&
      dependence(pass, tile_operand(op, FOR_LOWER)))
    return true;
  for (size_t i = op->kind == OP_FOR ? FOR_FIRST_CARRIED : 0; tile_is_loop(op) && i < op->operands.count; i++) {
    const Type *type = tile_operand(op, i)->type;
    if (type->kind == TYPE_TILE && !type->rank && dependence(pass, tile_operand(op, i)) && tile_contains_loop(op))
      return true;
  }
  return false;
}

typedef struct {
  unsigned axes; // along which the work changes
  bool grows;    // a loop has one bound that moves and one that does not
} Unevenness;

static const char *why_unprofitable(Pass *pass, const Op *op, Unevenness *uneven) {
  if (deals_work(pass, op))
    return "it already deals work out to blocks";
  if (op->kind == OP_FOR) {
    unsigned lower = dependence(pass, tile_operand(op, FOR_LOWER));
    unsigned upper = dependence(pass, tile_operand(op, FOR_UPPER));
    uneven->axes |= lower | upper;
    uneven->grows |= lower != upper;
  }
  if (op->kind == OP_LOOP)
    uneven->axes |= IRREGULARLY;
  return NULL;
}

// Narrow MMAs wait for memory, which more blocks hide as well, and they have no epilogue to speak of. With mma.sync,
// the scheduler may leave the occupancy open, so the sums must be too large for a second block.
static bool has_loop_that_gains(const Pass *pass) {
  const Op *loop = NULL;
  int64_t sums = 0;
  FOR_EACH_NESTED_OP (op, pass->entry) {
    if (!(tile_is_mma(op) || op->kind == OP_MMAF_SCALED) || !tile_enclosing_loop(op) || tile_is_narrow_mma(op))
      continue;
    const MmaInstruction *instruction = tile_instruction_for(pass->target, op);
    if (!instruction || instruction->unit != UNIT_TENSOR_CORES)
      continue;
    const Op *adds_to = tile_operand(op, MMA_ACCUMULATOR)->op;
    sums = tile_enclosing_loop(op) == loop ? sums : 0;
    loop = tile_enclosing_loop(op);
    sums += adds_to && tile_is_mma(adds_to) ? 0 : tile_type_count(tile_result(op, 0)->type);
    if (instruction->is_async || (tile_target_has(pass->target, FEATURE_TMA) && sums >= SM_REGISTERS / 2))
      return true;
  }
  return false;
}

static bool should_persist(Pass *pass, bool forced, Unevenness *uneven) {
  if (!forced && (pass->settings->opt_level < 2 || !has_loop_that_gains(pass)))
    return false;
  FOR_EACH_NESTED_OP (op, pass->entry) {
    const char *reason = why_illegal(op);
    if (!reason && !forced)
      reason = why_unprofitable(pass, op, uneven);
    if (reason) {
      tile_remark(op, TILE_SEVERITY_MISSED, "NotPersistent", "blocks are not made persistent because of this '%s': %s",
                  tile_op_name(op), reason);
      return false;
    }
  }
  return true;
}

static void query_grid(Builder *builder, OpKind kind, Value *wide[3]) {
  const Type *i32 = tile_type_scalar(builder->module, TYPE_I32);
  Op *op = tile_build(builder, kind, TYPES(i32, i32, i32), NO_VALUES);
  for (size_t i = 0; i < 3; i++)
    wide[i] = tile_build_resize(builder, tile_result(op, i), TYPE_I64, false);
}

typedef struct {
  Builder builder; // moves into each loop that is opened
  Value *grid[3];
  Value *first, *total, *stride;
} Walk;

static Walk begin_walk(Builder builder, int64_t fixed_stride) {
  Walk walk = {builder};
  Value *id[3];
  query_grid(&builder, OP_GET_NUM_TILE_BLOCKS, walk.grid);
  query_grid(&builder, OP_GET_TILE_BLOCK_ID, id);
  walk.first = id[2];
  walk.total = walk.grid[2];
  for (int axis = 1; axis >= 0; axis--) {
    walk.first = tile_build_binary(&builder, OP_ADDI, tile_build_binary(&builder, OP_MULI, walk.first, walk.grid[axis]),
                                   id[axis]);
    walk.total = tile_build_binary(&builder, OP_MULI, walk.total, walk.grid[axis]);
  }
  walk.stride = tile_build_integer(&builder, TYPE_I64, fixed_stride);
  if (!fixed_stride) {
    Value *count =
        tile_build_value(&builder, OP_RESIDENT_BLOCKS, tile_type_scalar(builder.module, TYPE_I32), NO_VALUES);
    walk.stride = tile_build_resize(&builder, count, TYPE_I64, false);
  }
  return walk;
}

static Value *open_loop(Walk *walk, Value *lower, Value *upper, Value *step) {
  Block *body = tile_region(tile_build_for(&walk->builder, lower, upper, step, NO_VALUES), 0);
  Builder end = tile_builder_at_end(body);
  walk->builder = tile_builder_before(tile_build(&end, OP_CONTINUE, NO_TYPES, NO_VALUES));
  return tile_argument(body, 0);
}

static void dismiss_idle_blocks(Walk *walk, Value *count) {
  Value *busy = tile_build_binary(&walk->builder, OP_MINI, walk->stride, count);
  Value *is_idle = tile_build_compare(&walk->builder, COMPARE_GREATER_EQUAL, true, walk->first, busy);
  tile_build_when(&walk->builder, is_idle, true).block->last->kind = OP_RETURN;
}

static Value *walk_singly(Walk *walk, Value *count) {
  dismiss_idle_blocks(walk, count);
  return open_loop(walk, walk->first, count, walk->stride);
}

// The last wave may give a block a number past the count.
static Value *walk_to_and_fro(Walk *walk, Value *count) {
  Builder *builder = &walk->builder;
  dismiss_idle_blocks(walk, count);
  Value *last = tile_build_binary_constant(builder, OP_SUBI, walk->stride, 1);
  Value *wave = open_loop(walk, tile_build_integer(builder, TYPE_I64, 0), count, walk->stride);
  Value *place = tile_add_carried(builder->block->parent, walk->first);
  tile_op_add_operand(builder->block->last, tile_build_binary(builder, OP_SUBI, last, place));
  return tile_build_binary(builder, OP_ADDI, wave, place);
}

// Runs of two would only leave SMs idle while there is one for every block.
static Value *walk_in_balanced_runs(Walk *walk, bool grows) {
  Builder *builder = &walk->builder;
  Value *shift = tile_build_resize(
      builder, tile_build_compare(builder, COMPARE_GREATER, true, walk->total, walk->stride), TYPE_I64, false);
  Value *runs = tile_build_binary(builder, OP_SHRI, tile_build_binary(builder, OP_ADDI, walk->total, shift), shift);
  Value *lower = tile_build_binary(builder, OP_SHLI, (grows ? walk_singly : walk_to_and_fro)(walk, runs), shift);
  Value *upper = tile_build_binary_constant(builder, OP_ADDI, tile_build_binary(builder, OP_ADDI, lower, shift), 1);
  upper = tile_build_binary(builder, OP_MINI, upper, walk->total);
  return open_loop(walk, lower, upper, tile_build_integer(builder, TYPE_I64, 1));
}

// 0, 1, 2, 3, ... become size - 1, 0, size - 2, 1, ...
static Value *from_both_ends(Builder *builder, Value *place, Value *size) {
  Value *low = tile_build_binary_constant(builder, OP_SHRI, place, 1);
  Value *high = tile_build_binary_constant(builder, OP_SUBI, tile_build_binary(builder, OP_SUBI, size, low), 1);
  return tile_build_value(builder, OP_SELECT, place->type,
                          VALUES(tile_build_resize(builder, place, TYPE_I1, false), low, high));
}

// The uneven axis, if there is one, is walked fastest.
static void coordinates_of(Walk *walk, Value *block, unsigned uneven, Value *coordinates[3]) {
  Builder *builder = &walk->builder;
  for (int turn = 0; turn < 3; turn++) {
    int axis = (log2_floor(uneven) + turn) % 3;
    Value *place = turn < 2 ? tile_build_binary(builder, OP_REMI, block, walk->grid[axis]) : block;
    if (uneven && turn == 0)
      place = from_both_ends(builder, place, walk->grid[axis]);
    coordinates[axis] = tile_build_bounded(builder, tile_build_resize(builder, place, TYPE_I32, false), 0, INT32_MAX);
    block = tile_build_binary(builder, OP_DIVI, block, walk->grid[axis]);
  }
}

TileStatus tile_pass_make_persistent(Pass *pass) {
  int64_t stride = tile_pass_option(pass, "stride", 0);
  Unevenness found = {0};
  if (!should_persist(pass, stride > 0, &found))
    return TILE_OK;
  Block *entry = tile_region(pass->entry, 0);
  Op *first = entry->first;
  Ops queries = tile_collect(pass->arena, pass->entry, OP_GET_TILE_BLOCK_ID);
  Ops returns = tile_collect(pass->arena, pass->entry, OP_RETURN);

  Walk walk = begin_walk(tile_builder_before(first), stride);
  Value *coordinates[3];
  unsigned uneven = (found.axes & IRREGULARLY) || count_bits(found.axes) > 1 ? 0 : found.axes;
  Value *block = uneven ? walk_in_balanced_runs(&walk, found.grows) : walk_singly(&walk, walk.total);
  // With a fixed stride, the result is still standard Tile IR.
  if (!stride) {
    tile_op_set_integer(walk.builder.block->parent, ATTR_PERSISTENT, WALKS_BLOCKS);
    if (uneven)
      tile_op_set_integer(tile_op_parent(walk.builder.block->parent), ATTR_PERSISTENT, WALKS_BALANCED_RUNS);
  }
  coordinates_of(&walk, block, uneven, coordinates);
  tile_move_ops(&walk.builder, first);

  for (size_t i = 0; i < queries.count; i++)
    tile_replace_op(queries.items[i], (Values){coordinates, 3});
  for (size_t i = 0; i < returns.count; i++)
    if (returns.items[i] != entry->last)
      returns.items[i]->kind = OP_CONTINUE;
  tile_remark(pass->entry, TILE_SEVERITY_PASSED, "Persistent", "each resident block runs many tile blocks");
  return TILE_OK;
}
