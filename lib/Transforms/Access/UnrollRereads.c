// A kernel that makes several passes over a row reads it again from L2, or from memory if many rows are in flight.
// Where the passes are loops of a few iterations, they are unrolled, so that merge-loads can keep the row in registers.
#include "Analysis/Effects.h"
#include "IR/Mma.h"
#include "Transforms/Pass.h"
#include "Transforms/Rewrite.h"

enum { MOST_ITERATIONS = 4, MOST_OPS = 128, MOST_ELEMENTS = 16384 };

static bool is_short_pass(const Op *loop) {
  int64_t iterations = loop->kind == OP_FOR ? tile_count_iterations(loop) : 0;
  if (!iterations || iterations > MOST_ITERATIONS)
    return false;
  size_t ops = 0;
  FOR_EACH_OP (op, tile_region(loop, 0))
    if (++ops > MOST_OPS || tile_is_mma(op) || op->kind == OP_MMAF_SCALED || op->kind == OP_ALLOCA ||
        (op->regions.count && tile_op_has_trait(op, TRAIT_CONTROL)) ||
        (op->kind == OP_LOAD && tile_type_count(tile_result(op, 0)->type) * iterations > MOST_ELEMENTS))
      return false;
  return true;
}

// The same for all loads of one array that no write separates.
typedef struct {
  const Value *pointer, *token;
  const Type *type;
} Source;

static Source source_of(const Op *load) {
  Access access = tile_access_of(load);
  const Value *pointer = access.base;
  while (pointer->op && tile_op_has_trait(pointer->op, TRAIT_PURE) && pointer->op->operands.count)
    pointer = tile_operand(pointer->op, 0);
  return (Source){pointer, access.token, access.type};
}

static void unroll(Arena *arena, Op *loop) {
  Builder builder = tile_builder_before(loop);
  Value *variable = tile_operand(loop, FOR_LOWER);
  Values carried = tile_initial_values(arena, loop);
  for (int64_t left = tile_count_iterations(loop); left > 0; left--) {
    carried = tile_copy_iteration(arena, &builder, loop, variable, carried);
    variable = tile_build_binary(&builder, OP_ADDI, variable, tile_operand(loop, FOR_STEP));
  }
  tile_replace_op(loop, carried);
}

static void unroll_in_block(Arena *arena, const Block *block) {
  Map readers = {0}; // the latest loop, by Source
  Map rereading = {0};
  FOR_EACH_OP (loop, block) {
    for (size_t i = 0; i < loop->regions.count; i++)
      unroll_in_block(arena, tile_region(loop, i));
    for (const Op *op = is_short_pass(loop) ? tile_region(loop, 0)->first : NULL; op; op = op->next) {
      if (op->kind != OP_LOAD || tile_has_effect(op) || tile_is_uniform(tile_result(op, 0)->type))
        continue;
      Source source = source_of(op);
      const Op *earlier = tile_map_get_bytes(&readers, &source, sizeof source);
      if (source.token && earlier && earlier != loop) {
        tile_map_put(arena, &rereading, earlier, earlier);
        tile_map_put(arena, &rereading, loop, loop);
      }
      tile_map_put_bytes(arena, &readers, &source, sizeof source, loop);
    }
  }
  FOR_EACH_OP (op, block)
    if (tile_map_get(&rereading, op))
      unroll(arena, op);
}

TileStatus tile_pass_unroll_rereads(Pass *pass) {
  if (pass->settings->opt_level >= 2)
    unroll_in_block(pass->arena, tile_region(pass->entry, 0));
  return TILE_OK;
}
