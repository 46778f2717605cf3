// TMA without the host's help. The producer's first warp fills each descriptor in shared memory, and copies it to a
// slot of a pool in global memory, where the copy engine reads it.
//
// For a box that lies wholly outside its tensor, the engine still touches the tensor's address, which may lead nowhere.
// So such a box, or one that is masked out, is copied from an array of zeros instead.
//
// On a busy GPU, the engine also takes longer over a row outside the tensor than over one inside. So a descriptor with
// an `edge` has a second map, whose box is only as tall as the tensor's last rows. The rest comes from the zeros too.
#include "Analysis/ControlFlow.h"
#include "Layout/Conversion.h"
#include "Layout/Hardware.h"
#include "Lowering/Addresses.h"
#include "Lowering/Lowering.h"

enum { DESCRIPTOR_SLOTS = 1024, STRIDE_BITS = 40 };

// The access's axes in the tensor map's order: those of the box first.
typedef struct {
  SharedBox box;
  int count;
  const Axis *axes[MOST_TMA_AXES];
} TensorAxes;

static TensorAxes tensor_axes(const Access *access, const Op *descriptor) {
  TensorAxes tensor = {0};
  tile_shared_box(access->type, access->data->layout, &tensor.box);
  // Each CTA of a pair needs a box of its own to fetch.
  if (tile_op_integer(descriptor, ATTR_MULTICAST) && tensor.box.box_bits == tensor.box.order.count)
    tensor.box.box_bits--;
  uint32_t placed = 0;
  for (int rank = 0; rank <= tensor.box.box_rank; rank++) {
    for (int i = 0; i < access->axis_count; i++) {
      if (!(placed >> i & 1) && (rank == tensor.box.box_rank || access->axes[i].dim == tensor.box.box_dims[rank])) {
        tensor.axes[tensor.count++] = &access->axes[i];
        placed |= 1U << i;
      }
    }
  }
  return tensor;
}

// The bits of an offset that number the boxes. Those that lead to other parts of the buffer are left out.
static uint32_t numbering_bits(const SharedBox *box) {
  return tile_linear_inputs_touching(&box->order, UINT32_MAX) & ~(uint32_t)low_mask(box->box_bits);
}

static uint32_t box_bits(const SharedBox *box) {
  return tile_linear_apply(&box->order, (uint32_t)low_mask(box->box_bits));
}

static int rows_of_box(const Access *access, const TensorAxes *tensor) {
  return 1 << count_bits(box_bits(&tensor->box) & tile_axis_bits(access, tensor->axes[1]));
}

static int64_t bytes_of_maps(Ops descriptors) {
  int64_t bytes = 0;
  for (size_t i = 0; i < descriptors.count; i++)
    bytes += tile_op_integer(descriptors.items[i], ATTR_SHARED_BYTES);
  return bytes;
}

// The answer arrives while the rings are set up and the first descriptors are drafted.
void lower_ask_for_descriptors(Lowering *l, const Op *roles) {
  Ops descriptors = tile_collect(l->e->arena, roles, OP_DESCRIPTOR);
  if (!descriptors.count)
    return;
  int64_t largest = 0;
  for (size_t i = 0; i < descriptors.count; i++)
    largest = larger(largest, tile_shared_bytes(tile_access_of(descriptors.items[i]).type));
  l->zeros = LLVMConstPtrToInt(
      emit_array(l->e, "__tile_zeros", ADDRESS_SPACE_GLOBAL, (uint64_t)largest, DESCRIPTOR_BYTES, NULL), l->e->i64);
  Reg is_first_producer = emit_compare_with(l->e, LLVMIntEQ, l->role.thread, (int64_t)l->role.warps * WARP_SIZE);
  int64_t bytes = bytes_of_maps(descriptors);
  Pool pool = {"descriptor", bytes, lower_pool_slots(l, bytes, DESCRIPTOR_SLOTS), "acquire"};
  l->descriptors_lease = lower_begin_lease(l, pool, is_first_producer);
}

static void await_slot(Lowering *l) {
  l->descriptors = lower_finish_lease(l, &l->descriptors_lease);
}

// The values that tell one of a descriptor's tensors from the next. Each costs the producer registers.
static Values tensor_of(Arena *arena, const Op *descriptor) {
  const Op *loop = tile_outermost_loop(descriptor);
  Values values = {0};
  for (size_t i = 0; i < descriptor->operands.count; i++) {
    Value *value = tile_operand(descriptor, i);
    if (value && value->type->kind == TYPE_TILE && (i == ACCESS_BASE || tile_is_defined_inside(value, loop)))
      VECTOR_PUSH(arena, &values, value);
  }
  return values;
}

// No tensor that TMA can read starts at address 1.
static void remember_no_tensor(Lowering *l, const Op *descriptor) {
  Emitter *e = l->e;
  Regs *variables = NEW(e->arena, Regs);
  *variables = emit_new_regs(e, tensor_of(e->arena, descriptor).count);
  for (size_t i = 0; i < variables->count; i++) {
    variables->items[i] = emit_variable(e, e->i64);
    LLVMBuildStore(e->builder, emit_i64(e, 1), variables->items[i]);
  }
  tile_map_put(e->arena, &l->built_tensors, descriptor, variables);
}

void lower_open_descriptors(Lowering *l, const Op *roles) {
  FOR_EACH_NESTED_OP (op, roles)
    if (op->kind == OP_DESCRIPTOR && tile_enclosing_loop(op))
      remember_no_tensor(l, op);
  if (l->descriptors_lease.locks && tile_region(roles, 1)->first->kind != OP_DESCRIPTOR)
    await_slot(l);
}

// Waits until every copy that has used one of the descriptors has landed.
static void await_copies(Lowering *l, Ops descriptors) {
  LLVMBasicBlockRef landed = lower_if_first_warp(l);
  Map awaited = {0};
  for (size_t i = 0; i < descriptors.count; i++) {
    FOR_EACH_USE (use, tile_result(descriptors.items[i], 0)) {
      const Value *ring = tile_operand(use->user, ACCESS_OTHER);
      if (!tile_map_get(&awaited, ring))
        lower_await_fills(l, ring);
      tile_map_put(l->e->arena, &awaited, ring, ring);
    }
  }
  lower_synchronise_warp(l);
  emit_end_if(l->e, landed);
}

// The release is slow, so it runs beside the consumers' last work.
void lower_close_descriptors(Lowering *l, const Op *roles) {
  if (!l->descriptors.lock)
    return;
  if (!tile_op_integer(l->entry, ATTR_CLUSTER))
    await_copies(l, tile_collect(l->e->arena, roles, OP_DESCRIPTOR));
  lower_release_slot(l, l->descriptors, lower_is_first_thread(l));
}

static bool rounds_to_tf32(const Type *element, const Value *base) {
  return element->kind == TYPE_TF32 && base->type->element->element->kind == TYPE_F32;
}

// Elements are moved as plain bits, except that the engine rounds f32 to tf32.
static int element_code(const Type *element, const Value *base) {
  enum { U8, U16, U32, U64 = 4, TF32 = 11 };
  if (rounds_to_tf32(element, base))
    return TF32;
  static const int by_size[] = {U8, U16, U32, U64};
  return by_size[log2_floor((uint64_t)tile_type_bytes(element))];
}

static void set_field(Lowering *l, Reg draft, const char *field, int ordinal, Reg value) {
  const char *place = ordinal < 0 ? "" : tile_format(l->e->arena, "%d, ", ordinal);
  bool is_literal = LLVMIsAConstantInt(value) != NULL;
  const char *text = is_literal ? tile_format(l->e->arena, "%llu", LLVMConstIntGetZExtValue(value)) : "$1";
  emit_ptx(l->e, NULL, is_literal ? REGS(draft) : REGS(draft, value),
           "tensormap.replace.tile.%s.shared::cta.b1024.b%d [$0], %s%s;", field, emit_width(value), place, text);
}

static void fill_draft(Lowering *l, const Op *op, Reg draft) {
  Emitter *e = l->e;
  Access access = tile_access_of(op);
  TensorAxes tensor = tensor_axes(&access, op);
  for (int offset = 0; offset < DESCRIPTOR_BYTES; offset += VECTOR_BYTES)
    emit_ptx(e, NULL, REGS(draft), "st.shared.v2.b64 [$0+%d], {0, 0};", offset);
  set_field(l, draft, "global_address", -1, lower_scalar(l, access.base));
  set_field(l, draft, "rank", -1, emit_i32(e, tensor.count - 1));
  for (int i = 0; i < tensor.count; i++) {
    const Axis *axis = tensor.axes[i];
    // An empty tensor cannot be described; no copy will use its map.
    Reg size = axis->size ? emit_resize(e, lower_scalar(l, axis->size), e->i32, false) : emit_i32(e, INT32_MAX);
    set_field(l, draft, "global_dim", i, emit_intrinsic(e, "llvm.umax", REGS(size, emit_i32(e, 1))));
    set_field(l, draft, "box_dim", i,
              emit_i32(e, 1 << count_bits(box_bits(&tensor.box) & tile_axis_bits(&access, axis))));
    set_field(l, draft, "element_stride", i, emit_i32(e, 1));
    if (i > 0)
      set_field(l, draft, "global_stride", i - 1,
                emit_with(e, LLVMMul, lower_scalar(l, axis->stride), tile_type_bytes(access.type->element)));
  }
  set_field(l, draft, "elemtype", -1, emit_i32(e, element_code(access.type->element, access.base)));
  set_field(l, draft, "interleave_layout", -1, emit_i32(e, 0));
  set_field(l, draft, "swizzle_mode", -1,
            emit_i32(e, log2_floor((uint64_t)(tensor.box.line_bytes / SWIZZLE_CHUNK_BYTES))));
  set_field(l, draft, "fill_mode", -1, emit_i32(e, 0));
}

static void fill_drafts(Lowering *l, const Op *op) {
  Emitter *e = l->e;
  fill_draft(l, op, lower_allocation(l, op));
  if (!tile_op_integer(op, ATTR_EDGE))
    return;
  Access access = tile_access_of(op);
  TensorAxes tensor = tensor_axes(&access, op);
  Reg draft = emit_with(e, LLVMAdd, lower_allocation(l, op), DESCRIPTOR_BYTES);
  Reg last_row = emit_with(e, LLVMSub, emit_resize(e, lower_scalar(l, tensor.axes[1]->size), e->i32, false), 1);
  fill_draft(l, op, draft);
  set_field(l, draft, "box_dim", 1,
            emit_with(e, LLVMAdd, emit_with(e, LLVMAnd, last_row, rows_of_box(&access, &tensor) - 1), 1));
}

// In the pool's slot, from the start of the descriptors that are being lowered.
static Reg place_of_map(Lowering *l, int64_t offset) {
  return emit_with(l->e, LLVMAdd, l->descriptors.bytes, l->descriptors_used + offset);
}

static Ops descriptors_from(Arena *arena, Op *op) {
  Ops ops = {0};
  for (; op->kind == OP_DESCRIPTOR; op = op->next)
    VECTOR_PUSH(arena, &ops, op);
  return ops;
}

static void draft_descriptors(Lowering *l, Ops ops) {
  LLVMBasicBlockRef filled = emit_if(l->e, lower_is_first_thread(l));
  for (size_t i = 0; i < ops.count; i++)
    fill_drafts(l, ops.items[i]);
  emit_end_if(l->e, filled);
}

void lower_draft_first_descriptors(Lowering *l, const Op *roles) {
  Ops ops = descriptors_from(l->e->arena, tile_region(roles, 1)->first);
  if (ops.count)
    draft_descriptors(l, ops);
}

static void publish_drafts(Lowering *l, Ops ops) {
  Emitter *e = l->e;
  if (!l->descriptors.lock)
    await_slot(l);
  Regs places = emit_new_regs(e, (size_t)(bytes_of_maps(ops) / DESCRIPTOR_BYTES));
  for (size_t i = 0; i < places.count; i++)
    places.items[i] = place_of_map(l, (int64_t)i * DESCRIPTOR_BYTES);
  LLVMBasicBlockRef built = lower_if_first_warp(l);
  lower_synchronise_warp(l);
  const Reg *place = places.items;
  for (size_t i = 0; i < ops.count; i++)
    for (int64_t offset = 0; offset < tile_op_integer(ops.items[i], ATTR_SHARED_BYTES);
         offset += DESCRIPTOR_BYTES, place++)
      emit_ptx(
          e, NULL, REGS(*place, emit_with(e, LLVMAdd, lower_allocation(l, ops.items[i]), offset)),
          "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [$0], [$1], 128;");
  for (size_t i = 0; i < places.count; i++)
    emit_ptx(e, NULL, REGS(places.items[i]), "fence.proxy.tensormap::generic.acquire.gpu [$0], 128;");
  emit_ptx(e, NULL, NO_REGS, "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;");
  emit_end_if(e, built);
}

static Reg take_in_changes(Lowering *l, Ops ops) {
  Emitter *e = l->e;
  Reg has_changed = emit_integer(e->i1, 0);
  for (size_t i = 0; i < ops.count; i++) {
    const Regs *variables = tile_map_get(&l->built_tensors, ops.items[i]);
    Values tensor = tensor_of(e->arena, ops.items[i]);
    for (size_t j = 0; j < tensor.count; j++) {
      Reg old = LLVMBuildLoad2(e->builder, e->i64, variables->items[j], "");
      LLVMBuildStore(e->builder, lower_scalar(l, tensor.items[j]), variables->items[j]);
      has_changed =
          emit_binary(e, LLVMOr, has_changed, emit_compare(e, LLVMIntNE, old, lower_scalar(l, tensor.items[j])));
    }
  }
  return has_changed;
}

// The copies that use the old tensor maps must land first, and the warp must have read the old drafts.
static void rebuild_if_changed(Lowering *l, Ops ops) {
  LLVMBasicBlockRef unchanged = emit_if(l->e, take_in_changes(l, ops));
  await_copies(l, ops);
  draft_descriptors(l, ops);
  publish_drafts(l, ops);
  emit_end_if(l->e, unchanged);
}

// Neighbouring descriptors are built together, at the first, so that their fences overlap.
void lower_descriptor(Lowering *l, const Op *op) {
  if (op->previous && op->previous->kind == OP_DESCRIPTOR)
    return;
  Ops ops = descriptors_from(l->e->arena, (Op *)op);
  bool is_drafted = !op->previous && tile_op_parent(op)->kind == OP_WARP_ROLES;
  if (!is_drafted && !tile_enclosing_loop(op))
    draft_descriptors(l, ops);
  (tile_enclosing_loop(op) ? rebuild_if_changed : publish_drafts)(l, ops);
  for (size_t i = 0; i < ops.count; i++) {
    lower_bind_scalar(l, tile_result(ops.items[i], 0), place_of_map(l, 0));
    l->descriptors_used += tile_op_integer(ops.items[i], ATTR_SHARED_BYTES);
  }
}

// The boxes of a tensor copy that this CTA fetches: all of them, or its half if it multicasts.
typedef struct {
  Lowering *l;
  const Access *access;
  TensorAxes tensor;
  bool multicasts;
  Regs starts; // of the first box, in 64 bits
  Reg place;   // of the first box in the slot
  int64_t count, bytes;
} Boxes;

static Boxes boxes_of(Lowering *l, const Access *access, bool multicasts) {
  Emitter *e = l->e;
  Boxes boxes = {l, access, tensor_axes(access, access->base->op), multicasts, .place = lower_scalar(l, access->data)};
  const SharedBox *box = &boxes.tensor.box;
  int number_bits = count_bits(numbering_bits(box));
  boxes.count = (int64_t)1 << (number_bits - multicasts);
  boxes.bytes = tile_shared_bytes(access->type) >> number_bits;
  Reg half = multicasts ? lower_cluster_rank(l) : emit_i32(e, 0);
  boxes.place = emit_add(e, boxes.place, emit_with(e, LLVMMul, half, boxes.count * boxes.bytes));
  boxes.starts = emit_new_regs(e, (size_t)boxes.tensor.count);
  for (int i = 0; i < boxes.tensor.count; i++) {
    const Axis *axis = boxes.tensor.axes[i];
    uint32_t step = gather_bits(box->order.columns[box->order.count - 1], tile_axis_bits(access, axis));
    Reg skipped = emit_resize(e, emit_with(e, LLVMMul, half, step), e->i64, false);
    boxes.starts.items[i] = emit_add(e, lower_scalar(l, axis->start), skipped);
  }
  return boxes;
}

static Reg box_start(const Boxes *boxes, int64_t number, int axis) {
  const SharedBox *box = &boxes->tensor.box;
  uint32_t index = tile_linear_apply(&box->order, scatter_bits((uint32_t)number, numbering_bits(box)));
  return emit_with(boxes->l->e, LLVMAdd, boxes->starts.items[axis],
                   gather_bits(index, tile_axis_bits(boxes->access, boxes->tensor.axes[axis])));
}

// Whether the box has an element inside the tensor, and is not masked out; NULL if that always holds.
static Reg is_fetched(const Boxes *boxes, int64_t number) {
  Lowering *l = boxes->l;
  Emitter *e = l->e;
  Reg fetched = boxes->access->mask ? lower_scalar(l, boxes->access->mask) : NULL;
  for (int i = 0; i < boxes->tensor.count; i++) {
    const Axis *axis = boxes->tensor.axes[i];
    uint32_t along = tile_axis_bits(boxes->access, axis);
    Facts starts = tile_facts(&l->facts, axis->start);
    if (!axis->size ||
        (starts.low >= 0 && starts.high < tile_facts(&l->facts, axis->size).low - (int64_t)low_mask(count_bits(along))))
      continue;
    Reg first = box_start(boxes, number, i);
    if (starts.low < 0) { // a box may begin before the tensor, and reach into it
      int64_t extent = (int64_t)1 << count_bits(box_bits(&boxes->tensor.box) & along);
      first = emit_select(e, emit_compare_with(e, LLVMIntUGT, first, -extent), emit_i64(e, 0), first);
    }
    fetched = emit_both(e, fetched, emit_compare(e, LLVMIntULT, first, lower_scalar(l, axis->size)));
  }
  return fetched;
}

static long long offset_of_box(const Boxes *boxes, int64_t number) {
  return (long long)scatter_bits((uint32_t)number, numbering_bits(&boxes->tensor.box)) *
         tile_type_bytes(boxes->access->type->element);
}

static void copy_by_engine(const Boxes *boxes, Reg map, Reg barrier, bool may_lie_outside) {
  Emitter *e = boxes->l->e;
  Regs inputs = REGS(boxes->place, map, barrier, boxes->l->zeros);
  inputs.count -= !may_lie_outside;
  Text code = {e->arena};
  tile_text_printf(&code,
                   "{ .reg .pred elected, p; elect.sync _|elected, 0xffffffff;\n"
                   "@elected mbarrier.arrive.expect_tx.shared::cta.b64 _, [$2], %lld;\n",
                   (long long)tile_shared_bytes(boxes->access->type));
  const char *how = tile_format(e->arena, "shared::%s.global.mbarrier::complete_tx::bytes%s",
                                boxes->multicasts ? "cluster" : "cta", boxes->multicasts ? ".multicast::cluster" : "");
  const char *receivers = boxes->multicasts ? "[$2], 3" : "[$2]";
  for (int64_t number = 0; number < boxes->count; number++) {
    long long offset = offset_of_box(boxes, number);
    if (may_lie_outside) {
      VECTOR_PUSH(e->arena, &inputs, is_fetched(boxes, number));
      tile_text_printf(&code,
                       "not.pred p, $%zu; and.pred p, p, elected; @p cp.async.bulk.%s [$0+%lld], [$3], %lld, %s;\n"
                       "xor.pred p, p, elected; ",
                       inputs.count - 1, how, offset, (long long)boxes->bytes, receivers);
    }
    tile_text_printf(&code, "@%s cp.async.bulk.tensor.%dd.%s [$0+%lld], [$1, %s], %s;\n",
                     may_lie_outside ? "p" : "elected", boxes->tensor.count, how, offset,
                     emit_operand_list(e, inputs.count, boxes->starts.count, true), receivers);
    for (int i = 0; i < boxes->tensor.count; i++)
      VECTOR_PUSH(e->arena, &inputs, emit_resize(e, box_start(boxes, number, i), e->i32, true));
  }
  emit_ptx(e, NULL, inputs, "%s}", code.data);
}

// For boxes that all meet the tensor. Those of an edge all have the same rows.
static void copy_fetched_boxes(const Boxes *boxes, Reg barrier) {
  Lowering *l = boxes->l;
  Emitter *e = l->e;
  Reg map = lower_scalar(l, boxes->access->base);
  if (!tile_op_integer(boxes->access->base->op, ATTR_EDGE)) {
    copy_by_engine(boxes, map, barrier, false);
    return;
  }
  Reg size = lower_scalar(l, boxes->tensor.axes[1]->size);
  Reg rows = emit_with(e, LLVMAnd, size, rows_of_box(boxes->access, &boxes->tensor) - 1);
  Reg is_edge = emit_compare(e, LLVMIntEQ, emit_add(e, boxes->starts.items[1], rows), size);
  copy_by_engine(boxes, emit_select(e, is_edge, emit_with(e, LLVMAdd, map, DESCRIPTOR_BYTES), map), barrier, false);
  LLVMBasicBlockRef end = emit_if(e, is_edge);
  Reg fetched = emit_with(e, LLVMMul, emit_resize(e, rows, e->i32, false), boxes->tensor.box.line_bytes);
  Reg rest = emit_binary(e, LLVMSub, emit_i32(e, boxes->bytes), fetched);
  Reg place = emit_add(e, boxes->place, fetched);
  for (int64_t number = 0; number < boxes->count; number++)
    emit_ptx(e, NULL, REGS(place, l->zeros, rest, barrier),
             "{ .reg .pred elected; elect.sync _|elected, 0xffffffff;\n"
             "@elected cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [$0+%lld], [$1], $2, [$3]; }",
             offset_of_box(boxes, number));
  emit_end_if(e, end);
}

static bool may_start_before(const Boxes *boxes) {
  for (int i = 0; i < boxes->tensor.count; i++)
    if (tile_facts(&boxes->l->facts, boxes->tensor.axes[i]->start).low < 0)
      return true;
  return false;
}

// Guarded copies are slow to issue, so they have a branch of their own. Whatever lies between two boxes that meet the
// tensor meets it too.
static void copy_boxes(const Boxes *boxes, Reg barrier) {
  Emitter *e = boxes->l->e;
  Reg all_fetched = is_fetched(boxes, boxes->count - 1);
  if (boxes->count > 1 && may_start_before(boxes))
    all_fetched = emit_both(e, all_fetched, is_fetched(boxes, 0));
  Choice choice = all_fetched ? emit_likely_choice(e, all_fetched) : (Choice){0};
  copy_fetched_boxes(boxes, barrier);
  if (all_fetched) {
    emit_else(e, &choice, NO_REGS);
    copy_by_engine(boxes, lower_scalar(boxes->l, boxes->access->base), barrier, true);
    emit_end_choice(e, &choice, NO_REGS);
  }
}

// NULL if facts already say so.
static Reg is_at_most(Lowering *l, const Value *value, int64_t most) {
  Facts facts = tile_facts(&l->facts, value);
  return facts.low >= 0 && facts.high <= most ? NULL
                                              : emit_compare_with(l->e, LLVMIntULE, lower_scalar(l, value), most);
}

static Reg fits_tensor_map(Lowering *l, const Access *access) {
  Reg fits = NULL;
  for (int i = 0; i < access->axis_count; i++) {
    const Axis *axis = &access->axes[i];
    fits =
        emit_both(l->e, fits,
                  is_at_most(l, axis->stride, (int64_t)low_mask(STRIDE_BITS) / tile_type_bytes(access->type->element)));
    fits = emit_both(l->e, fits,
                     axis->size ? is_at_most(l, axis->size, INT32_MAX)
                                : is_at_most(l, axis->start, INT32_MAX - tile_type_count(access->type)));
  }
  return fits;
}

static Reg load_element(Lowering *l, const Access *access, Reg index) {
  Emitter *e = l->e;
  const Value *base = tile_operand(access->base->op, ACCESS_BASE);
  int bytes = tile_type_bytes(access->type->element);
  Reg address = lower_scalar(l, base);
  Reg valid = access->mask ? lower_scalar(l, access->mask) : emit_integer(e->i1, 1);
  for (int i = 0; i < access->axis_count; i++) {
    const Axis *axis = &access->axes[i];
    Reg coordinate = emit_with(e, LLVMLShr, emit_with(e, LLVMAnd, index, tile_axis_bits(access, axis)),
                               axis->dim < 0 ? 0 : tile_dim_shift(access->type, axis->dim));
    Reg position = emit_add(e, lower_scalar(l, axis->start), emit_resize(e, coordinate, e->i64, false));
    address = emit_add(e, address,
                       emit_with(e, LLVMMul, emit_binary(e, LLVMMul, position, lower_scalar(l, axis->stride)), bytes));
    if (axis->size)
      valid = emit_binary(e, LLVMAnd, valid, emit_compare(e, LLVMIntULT, position, lower_scalar(l, axis->size)));
  }
  LLVMTypeRef word = bytes == 8 ? e->i64 : e->i32;
  Reg element = emit_ptx(e, word, REGS(valid, address), "mov.b%d $0, 0; @$1 ld.global.b%d $0, [$2];",
                         bytes == 8 ? 64 : 32, 8 * bytes);
  if (!rounds_to_tf32(access->type->element, base))
    return element;
  return lower_narrow_float(l, emit_bitcast(e, element, e->f32), access->type->element, ROUND_NEAREST_EVEN);
}

// For a tensor past the engine's limits: slow, but small and right. Every tile here has a warp's worth of elements.
static void copy_by_warp(Lowering *l, const Access *access, Reg barrier) {
  Emitter *e = l->e;
  int bytes = tile_type_bytes(access->type->element);
  CountedLoop loop = emit_counted_loop(e);
  emit_ptx(e, NULL, NO_REGS, ".pragma \"nounroll\";");
  const LinearMap *indices = &access->data->layout->local;
  LinearMap offsets = {0};
  for (int bit = 0; bit < indices->count; bit++)
    if (indices->columns[bit])
      tile_linear_push(&offsets, 1U << bit);
  Reg offset = lower_linear(l, &offsets, emit_add(e, loop.counter, l->role.thread));
  Reg element = load_element(l, access, lower_linear(l, indices, offset));
  Reg place = emit_add(e, lower_scalar(l, access->data), emit_with(e, LLVMMul, offset, bytes));
  emit_ptx(e, NULL, REGS(place, element), "st.shared.b%d [$0], $1;", 8 * bytes);
  emit_end_counted_loop(e, &loop, WARP_SIZE, tile_type_count(access->type));
  emit_ptx(e, NULL, NO_REGS, "fence.proxy.async.shared::cta;");
  lower_synchronise_warp(l);
  emit_ptx(e, NULL, REGS(lower_is_first_thread(l), barrier), "@$0 mbarrier.arrive.shared::cta.b64 _, [$1];");
}

void lower_tensor_copy(Lowering *l, const Op *op) {
  Access access = tile_access_of(op);
  lower_remark_on_access(l, op, "TMA", 0);
  LLVMBasicBlockRef end = lower_if_first_warp(l);
  Reg barrier = lower_full_barrier(l, access.other, lower_scalar(l, tile_operand(tile_viewed(access.data)->op, 1)));
  Reg fits = fits_tensor_map(l, &access);
  Choice choice = fits ? emit_likely_choice(l->e, fits) : (Choice){0};
  Boxes boxes = boxes_of(l, &access, tile_op_integer(op, ATTR_MULTICAST));
  copy_boxes(&boxes, barrier);
  if (fits) {
    emit_else(l->e, &choice, NO_REGS);
    copy_by_warp(l, &access, barrier);
    emit_end_choice(l->e, &choice, NO_REGS);
  }
  emit_end_if(l->e, end);
}
