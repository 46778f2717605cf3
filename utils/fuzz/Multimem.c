// The multimem ops. In a group of one GPU they are a load, a store and an atomic on an ordinary buffer.
#include "IR/ViewAccess.h"
#include "fuzz/Places.h"

// Whether it has one fixed stride of 1, and keeps the promises that pairs of elements need.
static bool holds_pairs(const Place *place) {
  int paired = 0;
  for (int dim = 0; dim < place->tile->rank; dim++) {
    const Axis *axis = &place->axes[dim];
    paired += axis->stride == 1 && !axis->stride_value && axis->size % 2 == 0 && axis->step % 2 == 0;
  }
  return place->is_aligned && paired == 1;
}

static bool suits_multimem(const Place *place) {
  bool is_partition = fuzz_has_view(place) && !place->gathered;
  for (int dim = 0; dim < place->tile->rank; dim++)
    is_partition &= place->axes[dim].step == place->tile->shape[dim];
  return is_partition && (tile_type_bits(place->tile->element) > 16 || holds_pairs(place));
}

static void make_multicast(Generator *g, Place *place) {
  Type pointer = *place->base->type->element;
  pointer.pointer_attribute = POINTER_MULTICAST;
  const Type *type = tile_type_with_element(g->module, place->base->type, tile_type_intern(g->module, &pointer));
  place->base = tile_build_value(here(g), OP_PTR_TO_PTR, type, VALUES(place->base));
}

static ReductionKind pick_reduction(Generator *g, OpKind kind, const Type *element) {
  if (tile_type_is_integer(element))
    return (ReductionKind)pick(g, REDUCTION_UMAX + 1);
  bool compares = kind == OP_MULTIMEM_LOAD_REDUCE && tile_type_bits(element) == 16;
  return compares ? (ReductionKind)pick(g, REDUCTION_MAX + 1) : REDUCTION_ADD;
}

// `value` is NULL for the load.
static Op *access(Generator *g, OpKind kind, const Place *place, Value *value, Value *token) {
  Values view = {0};
  fuzz_view(g, place, PADDING_ZERO, &view);
  Op *op = tile_build(here(g), kind, value ? NO_TYPES : TYPES(place->tile), VALUES(view.items[0]));
  tile_op_add_result(op, g->token->type);
  if (value)
    tile_op_add_operand(op, value);
  for (size_t i = 1; i < view.count; i++)
    tile_op_add_operand(op, view.items[i]);
  tile_op_add_operand(op, token);
  bool is_weak = kind != OP_MULTIMEM_REDUCE && chance(g, 50);
  MemoryOrder strong = !chance(g, 40) ? ORDER_RELAXED : value ? ORDER_RELEASE : ORDER_ACQUIRE;
  tile_op_set_integer(op, ATTR_ORDER, is_weak ? ORDER_WEAK : strong);
  if (!is_weak)
    tile_op_set_integer(op, ATTR_SCOPE, pick(g, SCOPE_SYSTEM + 1));
  const AttrSlot *reduction = tile_find_slot(kind, ATTR_REDUCTION);
  if (reduction)
    tile_slot_set_integer(op, reduction, pick_reduction(g, kind, place->tile->element));
  return op;
}

// A store, a reduction or both, to elements that nothing else touches, and then a load of what they left.
void fuzz_multimem(Generator *g) {
  enum { FEW_NUMBERS = 8 };
  static const TypeKind kinds[] = {TYPE_I32, TYPE_I64, TYPE_F16, TYPE_BF16, TYPE_F32, TYPE_F64};
  TypeKind kind = kinds[pick(g, COUNT_OF(kinds))];
  const Type *type = fuzz_with_kind(g, fuzz_pick_type(g), kind);
  Place place = fuzz_plan_place(g, type, PLACE_OWNED);
  Need need = {kind <= TYPE_I64 ? 0 : FEW_NUMBERS};
  if (!suits_multimem(&place))
    return;
  fuzz_give_buffer(g, &place, need, 0);
  make_multicast(g, &place);
  Value *token = NULL;
  for (OpKind write = OP_MULTIMEM_STORE; write >= OP_MULTIMEM_REDUCE; write--)
    if (chance(g, 70))
      token = tile_result(access(g, write, &place, fuzz_value(g, type, need), token), 0);
  Value *loaded = tile_result(access(g, OP_MULTIMEM_LOAD_REDUCE, &place, NULL, token), 0);
  fuzz_store(g, (Known){loaded, {2 * need.bound}}, 0);
}

bool fuzz_uses_multimem(const Op *entry) {
  FOR_EACH_NESTED_OP (op, entry)
    if (tile_is_multimem(op))
      return true;
  return false;
}
