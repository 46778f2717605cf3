#include "Lowering/Addresses.h"

#include "Analysis/Advice.h"
#include "Transforms/Pass.h"

#include <string.h>

static int64_t extent_of(const Access *access, const Axis *axis) {
  return axis->dim < 0 ? 1 : access->type->shape[axis->dim];
}

// Bounds are clamped to the tile once, so that testing an element is one 32-bit comparison.
static Reg clamped_bound(Emitter *e, Reg position, int64_t extent) {
  return emit_resize(e, emit_clamp(e, position, 0, extent), e->i32, false);
}

// How many of the axis's coordinates lie below its size, or any greater number that fits 31 bits.
static Reg end_of_axis(Lowering *l, const Axis *axis, int64_t extent) {
  Emitter *e = l->e;
  Reg start = lower_scalar(l, axis->start);
  Reg size = lower_scalar(l, axis->size);
  Facts starts = tile_facts(&l->facts, axis->start);
  Facts sizes = tile_facts(&l->facts, axis->size);
  if (sizes.low < 0 || sizes.high > INT32_MAX || (starts.low < 0 && extent > 1))
    return clamped_bound(e, emit_binary(e, LLVMSub, size, start), extent);
  Reg narrow_start = emit_resize(e, start, e->i32, false);
  Reg narrow_size = emit_resize(e, size, e->i32, false);
  Reg starts_inside = starts.low >= INT32_MIN && starts.high <= INT32_MAX
                          ? emit_compare(e, LLVMIntULT, narrow_start, narrow_size)
                          : emit_compare(e, LLVMIntULT, start, size);
  if (extent == 1)
    return emit_resize(e, starts_inside, e->i32, false);
  return emit_select(e, starts_inside, emit_binary(e, LLVMSub, narrow_size, narrow_start), emit_i32(e, 0));
}

static AxisPlace place_axis(Addresses *addresses, const Axis *axis) {
  Lowering *l = addresses->l;
  Emitter *e = l->e;
  Reg own = lower_thread_bits(l, addresses->layout, tile_axis_bits(&addresses->access, axis));
  Reg start = lower_scalar(l, axis->start);
  AxisPlace place = {emit_with(e, LLVMMul, lower_scalar(l, axis->stride), emit_element_bytes(addresses->element)), own};
  Reg position = emit_add(e, start, emit_resize(e, own, e->i64, false));
  addresses->offset = emit_add(e, addresses->offset, emit_binary(e, LLVMMul, position, place.byte_stride));
  if (!axis->size)
    return place;
  int64_t extent = extent_of(&addresses->access, axis);
  Facts starts = tile_facts(&l->facts, axis->start);
  if (starts.high > INT64_MAX - extent || starts.high + extent > tile_facts(&l->facts, axis->size).low)
    place.end = end_of_axis(l, axis, extent);
  if (starts.low < 0)
    place.first = clamped_bound(e, emit_binary(e, LLVMSub, emit_i64(e, 0), start), extent);
  return place;
}

Addresses lower_addresses(Lowering *l, const Op *op, const Layout *layout) {
  Addresses addresses = {l, op, tile_access_of(op), .layout = layout, .offset = emit_i64(l->e, 0)};
  addresses.width = tile_access_width(&l->facts, &addresses.access);
  addresses.element = lower_element_type(l, addresses.access.type->element);
  for (int i = 0; i < addresses.access.axis_count; i++)
    addresses.axes[i] = place_axis(&addresses, &addresses.access.axes[i]);
  return addresses;
}

Vectors lower_vectors(const Addresses *addresses, int most_bits) {
  Vectors vectors = {.first = addresses->fixed_index};
  int bits = tile_layout_leading_registers(addresses->layout, &addresses->width.contiguous, most_bits);
  for (int bit = 0; bit < bits && !(addresses->width.contiguous.columns[bit] & addresses->fixed_bits); bit++)
    tile_linear_push(&vectors.together, addresses->width.contiguous.columns[bit]);
  vectors.apart =
      tile_layout_register_bits(addresses->layout) & ~tile_linear_reach(&vectors.together) & ~addresses->fixed_bits;
  vectors.size = (size_t)1 << vectors.together.count;
  vectors.count = (size_t)1 << count_bits(vectors.apart);
  return vectors;
}

Reg lower_side_element(const Addresses *addresses, const Value *operand, uint32_t index) {
  return lower_element(addresses->l, operand,
                       gather_bits(index, tile_kept_bits(addresses->access.type, operand->type)));
}

Reg lower_address(const Addresses *addresses, uint32_t index, int64_t *constant) {
  Emitter *e = addresses->l->e;
  Reg address = emit_add(e, lower_side_element(addresses, addresses->access.base, index), addresses->offset);
  *constant = 0;
  for (int i = 0; i < addresses->access.axis_count; i++) {
    uint32_t coordinate = gather_bits(index, tile_axis_bits(&addresses->access, &addresses->access.axes[i]));
    Reg step = emit_with(e, LLVMMul, addresses->axes[i].byte_stride, coordinate);
    if (LLVMIsAConstantInt(step) && LLVMConstIntGetZExtValue(step) < (uint64_t)(INT32_MAX - *constant))
      *constant += LLVMConstIntGetSExtValue(step);
    else
      address = emit_add(e, address, step);
  }
  return address;
}

Reg lower_is_valid(const Addresses *addresses, uint32_t index) {
  Emitter *e = addresses->l->e;
  Reg valid = addresses->access.mask ? lower_side_element(addresses, addresses->access.mask, index) : NULL;
  for (int i = 0; i < addresses->access.axis_count; i++) {
    const AxisPlace *place = &addresses->axes[i];
    uint32_t coordinate = gather_bits(index, tile_axis_bits(&addresses->access, &addresses->access.axes[i]));
    if (place->end)
      valid = emit_both(e, valid,
                        emit_compare_with(e, LLVMIntSGT, emit_binary(e, LLVMSub, place->end, place->own), coordinate));
    if (place->first)
      valid =
          emit_both(e, valid, emit_compare(e, LLVMIntSGE, place->own, emit_with(e, LLVMSub, place->first, coordinate)));
  }
  return valid;
}

Reg lower_bytes_in_bounds(const Addresses *addresses, const Vectors *vectors, uint32_t index) {
  Emitter *e = addresses->l->e;
  Reg count = emit_i32(e, (int64_t)vectors->size);
  for (int i = 0; i < addresses->access.axis_count; i++) {
    uint32_t along = tile_axis_bits(&addresses->access, &addresses->access.axes[i]);
    const AxisPlace *place = &addresses->axes[i];
    if (place->end && along & vectors->together.columns[0]) {
      Reg left = emit_binary(e, LLVMSub, emit_with(e, LLVMSub, place->end, gather_bits(index, along)), place->own);
      count = emit_intrinsic(e, "llvm.smin", REGS(count, left));
    }
  }
  Reg bytes = emit_with(e, LLVMMul, count, emit_element_bytes(addresses->element));
  Reg valid = lower_is_valid(addresses, index);
  return valid ? emit_select(e, valid, bytes, emit_i32(e, 0)) : bytes;
}

Reg lower_vectors_are_whole(const Addresses *addresses, const Vectors *vectors) {
  Lowering *l = addresses->l;
  Emitter *e = l->e;
  Reg cuts = emit_i64(e, 0);
  for (int i = 0; i < addresses->access.axis_count; i++) {
    const Axis *axis = &addresses->access.axes[i];
    uint32_t along = gather_bits(tile_linear_reach(&vectors->together), tile_axis_bits(&addresses->access, axis));
    if (!axis->size || !along)
      continue;
    Reg start = lower_scalar(l, axis->start);
    int64_t extent = extent_of(&addresses->access, axis);
    Reg edges = emit_clamp(e, emit_binary(e, LLVMSub, lower_scalar(l, axis->size), start), 0, extent);
    if (addresses->axes[i].first)
      edges = emit_binary(e, LLVMOr, edges, emit_clamp(e, emit_binary(e, LLVMSub, emit_i64(e, 0), start), 0, extent));
    cuts = emit_binary(e, LLVMOr, cuts, emit_with(e, LLVMAnd, edges, (int64_t)low_mask(log2_floor(along) + 1)));
  }
  return emit_compare_with(e, LLVMIntEQ, cuts, 0);
}

uint32_t lower_vector_index(const Vectors *vectors, size_t vector, size_t element) {
  return vectors->first | scatter_bits((uint32_t)vector, vectors->apart) |
         tile_linear_apply(&vectors->together, (uint32_t)element);
}

Regs lower_data_words(const Addresses *addresses, const Vectors *vectors, size_t vector) {
  Reg elements[VECTOR_BYTES];
  for (size_t i = 0; i < vectors->size; i++)
    elements[i] = addresses->access.data
                      ? lower_side_element(addresses, addresses->access.data, lower_vector_index(vectors, vector, i))
                      : LLVMConstNull(addresses->element);
  return emit_pack(addresses->l->e, (Regs){elements, vectors->size});
}

void lower_remark_on_access(Lowering *l, const Op *op, const char *instruction, size_t elements) {
  const Type *type = tile_access_of(op).type;
  if (tile_is_uniform(type))
    return;
  const char *verb = op->kind == OP_STORE ? "stored" : op->kind == OP_ATOMIC ? "updated" : "loaded";
  const char *width =
      elements ? tile_format(l->e->arena, ", %zu bytes at a time", elements * (size_t)tile_type_bytes(type->element))
               : "";
  const char *text =
      tile_format(l->e->arena, "%s is %s by %s%s", tile_array_name(l->e->arena, op), verb, instruction, width);
  // One access of the program may have become several.
  Location place = tile_op_source(op);
  const char *key = tile_format(l->e->arena, "%u:%u %s", (unsigned)place.line, (unsigned)place.column, text);
  if (!tile_map_get_bytes(&l->remarked, key, strlen(key)))
    tile_remark(op, TILE_SEVERITY_PASSED, "Access", "%s", text);
  tile_map_put_bytes(l->e->arena, &l->remarked, key, strlen(key), key);
}

// The results are packed into words while the two paths meet.
Regs lower_move_widely(const Addresses *addresses, MoveVectors *move) {
  Emitter *e = addresses->l->e;
  Vectors wide = lower_vectors(addresses, addresses->width.aligned);
  Vectors narrow = lower_vectors(addresses, addresses->width.bounded);
  OpKind kind = addresses->op->kind;
  lower_remark_on_access(addresses->l, addresses->op,
                         kind == OP_LOAD    ? "ld"
                         : kind == OP_STORE ? "st"
                                            : "atomics",
                         wide.size);
  if (wide.size == narrow.size)
    return move(addresses, &wide);
  Choice choice = emit_choice(e, lower_vectors_are_whole(addresses, &wide));
  Regs moved = move(addresses, &wide);
  emit_else(e, &choice, emit_pack(e, moved));
  Regs words = emit_end_choice(e, &choice, emit_pack(e, move(addresses, &narrow)));
  return emit_unpack(e, words, addresses->element, moved.count);
}
