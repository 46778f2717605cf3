// Replaces a pure op by an equal one that dominates it.
#include "Transforms/Pass.h"
#include "Transforms/Rewrite.h"

typedef struct Candidate {
  Op *op;
  struct Candidate *earlier;
} Candidate;

typedef struct {
  Pass *pass;
  Map candidates; // by signature
  Text signature;
} Merger;

static void add_word(Text *signature, uint64_t word) {
  tile_text_append(signature, &word, sizeof word);
}

// Equal ops have equal signatures.
static void sign(Text *signature, const Op *op) {
  signature->size = 0;
  add_word(signature, op->kind);
  bool swap = tile_op_has_trait(op, TRAIT_COMMUTATIVE) && tile_operand(op, 0)->id > tile_operand(op, 1)->id;
  for (size_t i = 0; i < op->operands.count; i++)
    add_word(signature, (uintptr_t)tile_operand(op, i ^ swap));
  for (size_t i = 0; i < op->results.count; i++) {
    add_word(signature, (uintptr_t)tile_result(op, i)->type);
    add_word(signature, (uintptr_t)tile_result(op, i)->layout);
  }
  if (op->kind == OP_CONSTANT)
    add_word(signature, tile_op_attr(op, ATTR_VALUE)->elements[0]);
}

static bool has_attrs_of(const Op *op, const Op *other) {
  for (size_t i = 0; i < other->attrs.count; i++) {
    const Attr *own = tile_op_attr(op, other->attrs.items[i].key);
    if (!tile_attr_equal(own ? own : &(Attr){ATTR_KIND_INTEGER}, &other->attrs.items[i].value))
      return false;
  }
  return true;
}

static void merge_op(Merger *merger, Op *op) {
  sign(&merger->signature, op);
  Candidate *newest = tile_map_get_bytes(&merger->candidates, merger->signature.data, merger->signature.size);
  // Blocks are visited in order, so a candidate in a block that has been left is never needed again.
  while (newest && !tile_op_ancestor_in(newest->op->parent, op))
    newest = newest->earlier;
  for (const Candidate *candidate = newest; candidate; candidate = candidate->earlier) {
    if (has_attrs_of(op, candidate->op) && has_attrs_of(candidate->op, op)) {
      tile_replace_op(op, candidate->op->results);
      return;
    }
  }
  Candidate *added = NEW(merger->pass->arena, Candidate);
  *added = (Candidate){op, newest};
  tile_map_put_bytes(merger->pass->arena, &merger->candidates, merger->signature.data, merger->signature.size, added);
}

static void merge_regions(Merger *merger, Op *parent) {
  for (size_t i = 0; i < parent->regions.count; i++) {
    FOR_EACH_OP (op, tile_region(parent, i)) {
      if (op->regions.count)
        merge_regions(merger, op);
      else if (tile_op_has_trait(op, TRAIT_PURE))
        merge_op(merger, op);
    }
  }
}

TileStatus tile_pass_cse(Pass *pass) {
  merge_regions(&(Merger){pass, .signature = {pass->arena}}, pass->entry);
  return TILE_OK;
}
