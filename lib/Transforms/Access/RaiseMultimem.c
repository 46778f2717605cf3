// A multimem op becomes a load, a store or an atomic whose base is a multicast pointer, and whose mode is its kind of
// reduction. A weak one is made relaxed within the block, since passes may turn weak accesses into other instructions,
// such as asynchronous copies, and no other instruction can use such an address.
#include "Transforms/Access/RaiseMultimem.h"

#include "IR/ViewAccess.h"
#include "Transforms/Rewrite.h"

static Op *build_access(Builder *builder, OpKind kind, const Access *access, const Op *op) {
  Op *raised = tile_build_access(builder, kind, access, op);
  if (tile_op_integer(op, ATTR_ORDER) == ORDER_WEAK) {
    tile_op_set_integer(raised, ATTR_ORDER, ORDER_RELAXED);
    tile_op_set_integer(raised, ATTR_SCOPE, SCOPE_BLOCK);
  }
  ReductionKind reduction = (ReductionKind)tile_op_integer(op, ATTR_REDUCTION);
  if (kind != OP_STORE)
    tile_op_set_integer(raised, ATTR_MODE, tile_reduction_mode(reduction, tile_multimem_element(raised)));
  return raised;
}

TileStatus tile_raise_multimem(Builder *builder, Op *op, Access access) {
  OpKind kind = op->kind == OP_MULTIMEM_REDUCE ? OP_ATOMIC : op->kind == OP_MULTIMEM_STORE ? OP_STORE : OP_LOAD;
  const Type *view = tile_operand(op, 0)->type;
  int dim = tile_paired_dim(view);
  if (dim >= 0 && view->shape[dim] == 1)
    return tile_op_error(op, "'%s' moves %s in pairs, and so needs two or more along the dimension of stride 1",
                         tile_op_name(op), tile_type_kind_name(view->element->kind));
  if (dim >= 0) {
    tile_pair_elements(builder, &access, kind, dim); // a view has one axis for each dimension
    access.axes[dim].dim = access.type->shape[dim] > 1 ? dim : -1;
  }
  access.token = tile_operand(op, op->operands.count - 1);
  Op *raised = build_access(builder, kind, &access, op);
  Value *token = tile_result(raised, raised->results.count - 1);
  Value *tile = tile_result(raised, 0);
  if (kind == OP_LOAD && dim >= 0)
    tile = tile_build_repack(builder, tile, dim, view->element);
  tile_replace_op(op, kind == OP_LOAD ? VALUES(tile, token) : VALUES(token));
  return TILE_OK;
}
