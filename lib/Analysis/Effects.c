#include "Analysis/Effects.h"

#include "IR/Builder.h"
#include "IR/Schedule.h"

bool tile_has_effect(const Op *op) {
  return tile_op_has_trait(op, TRAIT_WRITES) || tile_op_integer(op, ATTR_ORDER) != ORDER_WEAK;
}

bool tile_is_speculatable(const Op *op) {
  uint64_t divisor = 0;
  if (op->kind == OP_DIVI || op->kind == OP_REMI)
    return tile_constant_bits(tile_operand(op, 1), &divisor) && divisor && !tile_is_constant(tile_operand(op, 1), -1);
  return tile_op_has_trait(op, TRAIT_PURE);
}

typedef struct {
  Arena *arena;
  Map seen;
  Values waiting;
} Search;

static void visit(Search *search, Value *token) {
  if (!token || token->type->kind != TYPE_TOKEN || tile_map_get(&search->seen, token))
    return;
  tile_map_put(search->arena, &search->seen, token, token);
  VECTOR_PUSH(search->arena, &search->waiting, token);
}

static bool token_follows(Arena *arena, Value *token, bool (*matters)(const Op *)) {
  Search search = {arena};
  for (visit(&search, token); search.waiting.count;) {
    Value *current = search.waiting.items[--search.waiting.count];
    Uses sources = tile_forwarded_from(arena, current);
    for (size_t i = 0; i < sources.count; i++)
      visit(&search, sources.items[i]->value);
    if (sources.count || !current->op)
      continue;
    if (matters(current->op))
      return true;
    for (size_t i = 0; i < current->op->operands.count; i++)
      visit(&search, tile_operand(current->op, i));
  }
  return false;
}

// A load is still only a load once it has become a copy to shared memory.
static bool has_global_effect(const Op *op) {
  return tile_has_effect(op) && op->kind != OP_COPY && op->kind != OP_WAIT_COPIES;
}

bool tile_token_follows_effect(Arena *arena, Value *token) {
  return token_follows(arena, token, has_global_effect);
}

static bool changes_memory(const Op *op) {
  return tile_has_effect(op) && op->kind != OP_GDC_WAIT && op->kind != OP_GDC_LAUNCH_DEPENDENTS;
}

bool tile_token_follows_write(Arena *arena, Value *token) {
  return token_follows(arena, token, changes_memory);
}

static bool is_load_or_store(const Op *op) {
  return op->kind == OP_LOAD || op->kind == OP_STORE || op->kind == OP_MEMORY_FENCE_ALIAS;
}

bool tile_token_follows_load_or_store(Arena *arena, Value *token) {
  return token_follows(arena, token, is_load_or_store);
}

bool tile_load_precedes_effect(Arena *arena, const Op *load) {
  if (tile_op_integer(load, ATTR_UPDATE))
    return true;
  Search search = {arena};
  for (visit(&search, tile_result(load, 1)); search.waiting.count;) {
    Value *current = search.waiting.items[--search.waiting.count];
    FOR_EACH_USE (use, current) {
      if (tile_has_effect(use->user))
        return true;
      Value *targets[2];
      int forwarded = tile_forwarded_to(use, targets);
      for (int i = 0; i < forwarded; i++)
        visit(&search, targets[i]);
      for (size_t i = 0; !forwarded && i < use->user->results.count; i++)
        visit(&search, tile_result(use->user, i));
    }
  }
  return false;
}

static bool repeats_itself(const Op *access, const Op *loop) {
  for (size_t i = 0; i < access->operands.count; i++) {
    const Value *operand = tile_operand(access, i);
    if (operand && operand->type->kind != TYPE_TOKEN && tile_is_defined_inside(operand, loop))
      return false;
  }
  return true;
}

static bool is_poll(const Op *op) {
  if (op->kind != OP_ATOMIC)
    return op->kind == OP_LOAD && tile_has_effect(op);
  return tile_operand(op, ACCESS_OTHER) || tile_op_integer(op, ATTR_MODE) == ATOMIC_XCHG ||
         tile_is_constant(tile_operand(op, ACCESS_DATA), 0);
}

bool tile_only_polls(const Op *loop) {
  bool polls = false;
  FOR_EACH_NESTED_OP (op, loop) {
    if (is_poll(op) && repeats_itself(op, loop))
      polls = true;
    else if (tile_is_loop(op) || (op->kind != OP_BARRIER && tile_op_has_trait(op, TRAIT_READS | TRAIT_WRITES)))
      return false;
  }
  return polls;
}

static bool observes_other_blocks(const Op *op) {
  return (op->kind == OP_ATOMIC || op->kind == OP_LOAD) && tile_has_effect(op) && tile_result(op, 0)->uses;
}

bool tile_may_wait_for_other_blocks(const Op *entry) {
  FOR_EACH_NESTED_OP (op, entry)
    if (observes_other_blocks(op) && tile_enclosing_loop(op))
      return true;
  return false;
}
