// A loop with one asynchronous MMA has nothing to overlap if threads must prepare its operand or finish its result, as
// they do to dequantise or to scale by blocks: the next iteration needs the same registers. Unrolled twice, the loop
// has two sets, and the scheduler can work on one while the tensor cores have the other.
//
//   for k in 0..n: body(k)   =>   for k in 0..n/2*2 step 2: body(k); body(k + 1)    for k in n/2*2..n: body(k)
#include "Analysis/Effects.h"
#include "Gpu/Mma/Operands.h"
#include "Gpu/Schedule/InFlight.h"
#include "Gpu/Schedule/Resources.h"
#include "Layout/Layout.h"
#include "Transforms/Rewrite.h"

enum { MOST_OPS = 128, FEWEST_ITERATIONS = 4, MOST_WARPGROUPS = 2, WORDS_PER_THREAD = 200 };

// The loop's one MMA, if all else is loads and arithmetic.
static const Op *lone_async_mma(const Op *loop) {
  const Op *mma = NULL;
  size_t count = 0;
  FOR_EACH_OP (op, tile_region(loop, 0)) {
    bool is_staging = op->kind == OP_BUFFER || (op->kind == OP_STORE_SHARED && tile_operand_load(tile_operand(op, 0)));
    bool is_plain = tile_op_has_trait(op, TRAIT_PURE) || (op->kind == OP_LOAD && !tile_has_effect(op));
    if (++count > MOST_OPS || !(is_staging || is_plain || op->kind == OP_CONTINUE || (!mma && tile_is_async_mma(op))))
      return NULL;
    mma = op->kind == OP_MMA ? op : mma;
  }
  return mma;
}

static bool is_worth_unrolling(const Resources *resources, const Op *loop) {
  const Op *mma = lone_async_mma(loop);
  uint64_t upper = 0;
  if (!mma || !tile_is_constant(tile_operand(loop, FOR_STEP), 1) ||
      (tile_constant_bits(tile_operand(loop, FOR_UPPER), &upper) && upper < FEWEST_ITERATIONS))
    return false;
  const Value *result = tile_result(mma, 0);
  int64_t doubled = tile_words_of(resources, tile_operand(mma, MMA_LEFT));
  if (tile_is_constant(tile_operand(mma, MMA_ACCUMULATOR), 0))
    doubled = larger(doubled, tile_words_of(resources, result));
  const MmaInstruction *instruction = tile_instruction_of(mma);
  int64_t warps =
      instruction->warps * smaller(MOST_WARPGROUPS, result->type->shape[result->type->rank - 2] / instruction->rows);
  return doubled && tile_peak_words(resources, loop) + doubled <= warps * WARP_SIZE * WORDS_PER_THREAD;
}

// The old loop stays, for the last iteration of an odd count.
static void unroll(Arena *arena, const FactTable *facts, Op *loop) {
  Builder builder = tile_builder_before(loop);
  Value *lower = tile_operand(loop, FOR_LOWER);
  Value *count = tile_build_binary(&builder, OP_SUBI, tile_operand(loop, FOR_UPPER), lower);
  Value *even = tile_build_binary(&builder, OP_ADDI, lower, tile_build_binary_constant(&builder, OP_ANDI, count, -2));
  even = tile_build_value(&builder, OP_SELECT, even->type, VALUES(tile_build_loop_runs(&builder, loop), even, lower));
  Values initial = tile_initial_values(arena, loop);
  Op *unrolled = tile_build_for(&builder, lower, even, tile_build_constant(&builder, lower->type, 2), initial);
  tile_op_copy_attrs(unrolled, loop);
  Builder inside = tile_builder_at_end(tile_region(unrolled, 0));
  Values carried = {inside.block->arguments.items + 1, initial.count};
  Facts range = tile_facts(facts, tile_argument(tile_region(loop, 0), 0));
  for (int copy = 0; copy < 2; copy++) {
    Value *variable = tile_build_binary_constant(&inside, OP_ADDI, tile_argument(inside.block, 0), copy);
    carried = tile_copy_iteration(arena, &inside, loop, tile_build_bounded(&inside, variable, range.low, range.high),
                                  carried);
  }
  tile_build(&inside, OP_CONTINUE, NO_TYPES, carried);
  tile_op_set_operand(loop, FOR_LOWER, even);
  for (size_t i = 0; i < initial.count; i++)
    tile_op_set_operand(loop, FOR_FIRST_CARRIED + i, tile_result(unrolled, i));
  tile_op_set_integer(loop, ATTR_REMAINDER, true);
}

TileStatus tile_pass_unroll_mmas(Pass *pass) {
  Ops loops = {0};
  FOR_EACH_NESTED_OP (op, pass->entry)
    if (op->kind == OP_FOR && !tile_op_integer(op, ATTR_REMAINDER) && lone_async_mma(op) &&
        (!tile_find_in_flight(pass->arena, op).count ||
         tile_operand(lone_async_mma(op), MMA_LEFT)->type->kind == TYPE_TILE))
      VECTOR_PUSH(pass->arena, &loops, op);
  if (!loops.count || pass->settings->opt_level < 2 || tile_setting(pass, ATTR_FALLBACK))
    return TILE_OK;
  Resources resources = tile_estimate_resources(pass);
  FactTable facts = tile_find_facts(pass->arena, pass->entry);
  Ops chosen = {0};
  for (size_t i = 0; i < loops.count; i++)
    if (is_worth_unrolling(&resources, loops.items[i]) &&
        4 * tile_peak_bytes(&resources, loops.items[i]) < tile_shared_limit(pass, 1) * 7 / 8)
      VECTOR_PUSH(pass->arena, &chosen, loops.items[i]);
  for (size_t i = 0; i < chosen.count; i++)
    unroll(pass->arena, &facts, chosen.items[i]);
  return TILE_OK;
}
