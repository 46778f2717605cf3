// Turns accesses through pointer tiles and through views into the one form of Analysis/Access.h. No view is used
// afterwards.
#include "IR/ViewAccess.h"
#include "Interp/Elementwise.h"
#include "Transforms/Access/Nibbles.h"
#include "Transforms/Access/RaiseMultimem.h"
#include "Transforms/Access/RaisePointers.h"
#include "Transforms/Pass.h"
#include "Transforms/Rewrite.h"

#include <math.h>

typedef struct {
  Value *base;
  Value *sizes[MAX_RANK], *strides[MAX_RANK];
} Tensor;

static Value *wide_unsigned(Builder *builder, Value *value) {
  return tile_build_resize(builder, value, TYPE_I64, false);
}

// Views are opaque to control flow, so their definitions can always be followed.
static Tensor tensor_of(Builder *builder, const Value *view) {
  const Op *op = view->op;
  if (op->kind != OP_MAKE_TENSOR_VIEW) {
    tile_check_chain(op);
    Tensor tensor = tensor_of(builder, tile_operand(op, 0));
    if (op->kind == OP_ASSUME) {
      tensor.base = tile_build_value(builder, OP_ASSUME, tensor.base->type, VALUES(tensor.base));
      tile_op_copy_attrs(tensor.base->op, op);
    }
    return tensor;
  }
  Tensor tensor = {tile_operand(op, 0)};
  size_t next = 1;
  for (int part = 0; part < 2; part++) {
    for (int dim = 0; dim < view->type->rank; dim++) {
      int64_t fixed = (part ? view->type->strides : view->type->shape)[dim];
      (part ? tensor.strides : tensor.sizes)[dim] = fixed == DYNAMIC ? wide_unsigned(builder, tile_operand(op, next++))
                                                                     : tile_build_integer(builder, TYPE_I64, fixed);
    }
  }
  return tensor;
}

static int64_t traversal_step(const Type *view, int dim) {
  if (view->kind == TYPE_GATHER_SCATTER_VIEW)
    return 1;
  return view->kind == TYPE_STRIDED_VIEW ? view->strides[dim] : view->shape[dim];
}

static void raise_shape_query(Builder *builder, Op *op) {
  const Type *view = tile_operand(op, 0)->type;
  Tensor tensor = tensor_of(builder, tile_operand(op, 0));
  for (size_t dim = 0; dim < op->results.count; dim++) {
    Value *size = tensor.sizes[view->tensor ? view->dim_map[dim] : (int)dim];
    if (view->tensor) {
      size = tile_build_binary_constant(builder, OP_DIVI, size, traversal_step(view, (int)dim));
      tile_op_set_integer(size->op, ATTR_ROUNDING, ROUND_POSITIVE_INF);
    }
    Value *result = tile_result(op, dim);
    tile_value_replace(result, tile_build_resize(builder, size, result->type->element->kind, false));
  }
  tile_op_erase(op);
}

static Value *padding_of(Builder *builder, const Type *view) {
  static const double values[] = {
      [PADDING_NEG_ZERO] = -0.0, [PADDING_NAN] = NAN, [PADDING_POS_INF] = INFINITY, [PADDING_NEG_INF] = -INFINITY};
  if (view->padding <= PADDING_ZERO)
    return NULL;
  uint64_t bits = tile_float_encode(tile_float_format(view->element), values[view->padding], FLOAT_NEAREST_EVEN, false);
  return tile_build_constant(builder, tile_type_scalar(builder->module, view->element->kind), bits);
}

static void add_indexed_dim(Builder *builder, NibbleAccess *raised, int dim, Value *indices, Value *size,
                            Value *stride) {
  Access *access = &raised->access;
  int64_t shape[MAX_RANK];
  for (int other = 0; other < access->type->rank; other++)
    shape[other] = other == dim ? access->type->shape[dim] : 1;
  indices = tile_build_reshape(builder, indices, access->type->rank, shape);
  access->mask =
      tile_build_compare(builder, COMPARE_LESS, false, indices, tile_build_broadcast(builder, size, indices->type));
  if (tile_type_bits(access->type->element) == 4) { // a pointer cannot point at half of a byte
    raised->indices = indices;
    raised->stride = stride;
    return;
  }
  Value *offsets = tile_build_binary(builder, OP_MULI, indices, tile_build_broadcast(builder, stride, indices->type));
  access->base =
      tile_build_binary(builder, OP_OFFSET, tile_build_broadcast(builder, access->base, indices->type), offsets);
}

static NibbleAccess view_access(Builder *builder, const Op *op) {
  ViewAccess operands = tile_view_access(op);
  const Type *view = operands.view->type;
  Tensor tensor = tensor_of(builder, operands.view);
  NibbleAccess raised = {{tile_type_tile(builder->module, view->element, view->rank, view->shape), tensor.base}};
  Access *access = &raised.access;
  for (int dim = 0; dim < view->rank; dim++) {
    Value *index = wide_unsigned(builder, tile_operand(op, operands.indices.first + (size_t)dim));
    Value *size = tensor.sizes[view->dim_map[dim]];
    Value *stride = tensor.strides[view->dim_map[dim]];
    if (view->kind == TYPE_GATHER_SCATTER_VIEW && dim == view->sparse_dim) {
      add_indexed_dim(builder, &raised, dim, index, size, stride);
      continue;
    }
    Value *start = tile_build_binary_constant(builder, OP_MULI, index, traversal_step(view, dim));
    access->axes[access->axis_count++] = (Axis){view->shape[dim] > 1 ? dim : -1, start, size, stride};
  }
  access->data = tile_op_has_trait(op, TRAIT_WRITES) ? operands.tile : padding_of(builder, view);
  return raised;
}

static Access pointer_access(Pass *pass, Builder *builder, const FactTable *facts, const Op *op) {
  Access access = {.base = tile_operand(op, 0)};
  if (op->kind == OP_LOAD_PTR) {
    access.type = tile_result(op, 0)->type;
    access.mask = tile_operand(op, 1);
    Value *padding = tile_operand(op, 2);
    access.data = padding && !tile_is_constant(padding, 0) ? tile_unbroadcast(padding) : NULL;
  } else {
    access.other = op->kind == OP_ATOMIC_CAS ? tile_operand(op, 1) : NULL;
    access.data = tile_operand(op, op->operands.count - 3);
    access.mask = tile_operand(op, op->operands.count - 2);
    access.type = access.data->type;
  }
  tile_raise_pointers(pass->arena, builder, facts, &access);
  return access;
}

static TileStatus replace_access(Builder *builder, Op *op, OpKind kind, Access access) {
  access.token = tile_operand(op, op->operands.count - 1);
  Op *raised = tile_build_access(builder, kind, &access, op);
  Value *token = tile_result(raised, raised->results.count - 1);
  tile_replace_op(op, op->results.count == 2 ? VALUES(tile_result(raised, 0), token) : VALUES(token));
  return TILE_OK;
}

static TileStatus replace_view_access(Pass *pass, FactTable *facts, Op *op, OpKind kind) {
  Builder builder = tile_builder_before(op);
  const Op *earlier = op->previous;
  NibbleAccess raised = view_access(&builder, op);
  if (tile_type_bits(raised.access.type->element) != 4)
    return replace_access(&builder, op, kind, raised.access);
  raised.access.token = tile_operand(op, op->operands.count - 1);
  tile_add_facts(pass->arena, facts, earlier ? earlier->next : op->parent->first, op);
  return tile_replace_nibble_access(&builder, facts, op, kind, &raised);
}

static TileStatus raise_op(Pass *pass, FactTable *facts, Op *op) {
  Builder builder = tile_builder_before(op);
  switch (op->kind) {
  case OP_LOAD_VIEW:
    return replace_view_access(pass, facts, op, OP_LOAD);
  case OP_STORE_VIEW:
    return replace_view_access(pass, facts, op, OP_STORE);
  case OP_ATOMIC_RED_VIEW:
    return replace_view_access(pass, facts, op, OP_ATOMIC);
  case OP_MULTIMEM_LOAD_REDUCE:
  case OP_MULTIMEM_REDUCE:
  case OP_MULTIMEM_STORE:
    return tile_raise_multimem(&builder, op, view_access(&builder, op).access);
  case OP_LOAD_PTR:
    return replace_access(&builder, op, OP_LOAD, pointer_access(pass, &builder, facts, op));
  case OP_STORE_PTR:
    return replace_access(&builder, op, OP_STORE, pointer_access(pass, &builder, facts, op));
  case OP_ATOMIC_RMW:
  case OP_ATOMIC_CAS:
    return replace_access(&builder, op, OP_ATOMIC, pointer_access(pass, &builder, facts, op));
  case OP_GET_TENSOR_SHAPE:
  case OP_GET_INDEX_SPACE_SHAPE:
    raise_shape_query(&builder, op);
    return TILE_OK;
  case OP_OFFSET:
    tile_merge_steps(&builder, op);
    return TILE_OK;
  default:
    return TILE_OK;
  }
}

static bool is_view(const Type *type) {
  return type->kind >= TYPE_TENSOR_VIEW && type->kind <= TYPE_GATHER_SCATTER_VIEW;
}

static TileStatus check_views_are_visible(const Op *entry) {
  FOR_EACH_NESTED_OP (op, entry) {
    for (size_t i = 0; i < op->operands.count; i++) {
      const Value *operand = tile_operand(op, i);
      if (operand && is_view(operand->type) && (!operand->op || operand->op->regions.count))
        return tile_fail(op->module->context, TILE_ERROR_UNSUPPORTED, op->location,
                         "'%s' uses a view that is a parameter or passes through control flow", tile_op_name(op));
    }
  }
  return TILE_OK;
}

static TileStatus raise_within(Pass *pass, FactTable *facts, Op *parent) {
  for (size_t i = 0; i < parent->regions.count; i++) {
    FOR_EACH_OP (op, tile_region(parent, i)) {
      TILE_TRY(raise_within(pass, facts, op));
      TILE_TRY(raise_op(pass, facts, op));
    }
  }
  return TILE_OK;
}

TileStatus tile_pass_raise_accesses(Pass *pass) {
  TILE_TRY(check_views_are_visible(pass->entry));
  FactTable facts = tile_find_facts(pass->arena, pass->entry);
  return raise_within(pass, &facts, pass->entry);
}
