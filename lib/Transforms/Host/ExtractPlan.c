// Leaves the launch plan, which is cached beside the code: host functions, and of each kernel only what a launch
// checks. An `assume` counts if it is on a parameter and every run of the kernel reaches it; any other may be meant to
// hold only sometimes.
#include "Transforms/Host/Programs.h"
#include "Transforms/Pass.h"

const Value *tile_assumed_parameter(const Op *op) {
  if (op->kind != OP_ASSUME)
    return NULL;
  const Value *value = tile_operand(op, 0);
  while (tile_defined_by(value, OP_ASSUME))
    value = tile_operand(value->op, 0);
  return value->block && value->block->parent->kind == OP_ENTRY ? value : NULL;
}

const Op *tile_first_exit(const Op *entry) {
  const Op *op = tile_op_walk(entry, entry);
  while (op && op->kind != OP_RETURN)
    op = tile_op_walk(op, entry);
  return op ? tile_op_ancestor_in(tile_region(entry, 0), (Op *)op) : NULL;
}

static void empty_kernel(Op *entry) {
  Block *body = tile_region(entry, 0);
  const Op *exit = tile_first_exit(entry);
  bool is_always_run = true;
  FOR_EACH_OP (op, body) {
    is_always_run &= op != exit;
    if (op != body->last && !(is_always_run && tile_assumed_parameter(op)))
      tile_op_erase(op);
  }
}

void tile_extract_plan(Module *module) {
  FOR_EACH_OP (op, &module->body) {
    if (op->kind == OP_ENTRY)
      empty_kernel(op);
    else
      tile_op_erase(op);
  }
}

TileStatus tile_pass_extract_plan(Pass *pass) {
  tile_extract_plan(pass->module);
  return TILE_OK;
}
