#include "IR/ViewAccess.h"

ViewAccess tile_view_access(const Op *op) {
  const ValueSlot *slots = tile_op_info(op->kind)->operands;
  ViewAccess access = {.tile = tile_result(op, 0)};
  for (size_t slot = 0; slots[slot]; slot++) {
    Span span = tile_operand_span(op, slot);
    if (slots[slot] & SLOT_VARIADIC)
      access.indices = span;
    else if (slots[slot] == IS_TILED_VIEW)
      access.view = tile_operand(op, span.first);
    else if (slots[slot] == IS_TILE)
      access.tile = tile_operand(op, span.first);
  }
  return access;
}

AtomicMode tile_reduction_mode(ReductionKind kind, const Type *element) {
  static const AtomicMode modes[] = {
      [REDUCTION_ADD] = ATOMIC_ADD,   [REDUCTION_MIN] = ATOMIC_MIN,   [REDUCTION_MAX] = ATOMIC_MAX,
      [REDUCTION_AND] = ATOMIC_AND,   [REDUCTION_OR] = ATOMIC_OR,     [REDUCTION_XOR] = ATOMIC_XOR,
      [REDUCTION_UMIN] = ATOMIC_UMIN, [REDUCTION_UMAX] = ATOMIC_UMAX,
  };
  return kind == REDUCTION_ADD && tile_type_is_float(element) ? ATOMIC_ADDF : modes[kind];
}

int tile_paired_dim(const Type *view) {
  for (int dim = 0; dim < view->rank && tile_type_bits(view->element) == 16; dim++)
    if (view->tensor->strides[view->dim_map[dim]] == 1)
      return dim;
  return -1;
}
