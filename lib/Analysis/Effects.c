#include "Analysis/Effects.h"

#include "IR/Builder.h"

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

bool tile_token_follows_effect(Arena *arena, Value *token) {
  Search search = {arena};
  for (visit(&search, token); search.waiting.count;) {
    Value *current = search.waiting.items[--search.waiting.count];
    Uses sources = tile_forwarded_from(arena, current);
    for (size_t i = 0; i < sources.count; i++)
      visit(&search, sources.items[i]->value);
    if (sources.count || !current->op)
      continue;
    if (tile_has_effect(current->op))
      return true;
    for (size_t i = 0; i < current->op->operands.count; i++)
      visit(&search, tile_operand(current->op, i));
  }
  return false;
}

bool tile_token_precedes_effect(Arena *arena, Value *token) {
  Search search = {arena};
  for (visit(&search, token); search.waiting.count;) {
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
