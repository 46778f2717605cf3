// TMA without the host's help. The producer's first warp fills each descriptor in shared memory, and copies it to a
// slot of a pool in global memory, where the copy engine reads it.
#include "Analysis/ControlFlow.h"
#include "Layout/Conversion.h"
#include "Layout/Hardware.h"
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

static uint32_t box_bits(const SharedBox *box) {
  return tile_linear_apply(&box->order, (uint32_t)low_mask(box->box_bits));
}

// The answer arrives while the rings are set up and the first descriptors are drafted.
void lower_ask_for_descriptors(Lowering *l, const Op *roles) {
  int64_t count = (int64_t)tile_collect(l->e->arena, roles, OP_DESCRIPTOR).count;
  if (!count)
    return;
  Reg is_first_producer = emit_compare_with(l->e, LLVMIntEQ, l->role.thread, (int64_t)l->role.warps * WARP_SIZE);
  l->descriptors_claim =
      lower_begin_claim(l, (Pool){"descriptor", count * DESCRIPTOR_BYTES, DESCRIPTOR_SLOTS}, is_first_producer);
}

static void await_slot(Lowering *l) {
  l->descriptors = lower_finish_claim(l, &l->descriptors_claim);
}

void lower_open_descriptors(Lowering *l, const Op *roles) {
  if (l->descriptors_claim.locks && tile_region(roles, 1)->first->kind != OP_DESCRIPTOR)
    await_slot(l);
}

void lower_close_descriptors(Lowering *l) {
  if (l->descriptors.lock)
    lower_release_slot(l, l->descriptors, lower_is_first_thread(l), false);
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

// NULL if it has no bounds.
static Reg has_elements(Lowering *l, const Access *access) {
  Reg has = NULL;
  for (int i = 0; i < access->axis_count; i++)
    if (access->axes[i].size)
      has = emit_both(l->e, has, emit_compare_with(l->e, LLVMIntNE, lower_scalar(l, access->axes[i].size), 0));
  return has;
}

// A box that is out of bounds still touches the tensor's address. An empty tensor's may be null, so it borrows one.
static Reg touchable_address(Lowering *l, const Access *access) {
  Reg base = lower_scalar(l, access->base);
  Reg is_real = has_elements(l, access);
  return is_real ? emit_select(l->e, is_real, base, l->descriptors_claim.bytes) : base;
}

static void fill_draft(Lowering *l, const Op *op) {
  Emitter *e = l->e;
  Access access = tile_access_of(op);
  TensorAxes tensor = tensor_axes(&access, op);
  Reg draft = lower_allocation(l, op);
  for (int offset = 0; offset < DESCRIPTOR_BYTES; offset += VECTOR_BYTES)
    emit_ptx(e, NULL, REGS(draft), "st.shared.v2.b64 [$0+%d], {0, 0};", offset);
  set_field(l, draft, "global_address", -1, touchable_address(l, &access));
  set_field(l, draft, "rank", -1, emit_i32(e, tensor.count - 1));
  for (int i = 0; i < tensor.count; i++) {
    const Axis *axis = tensor.axes[i];
    // An empty tensor cannot be described; its copies go out of bounds instead.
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

// Neighbouring descriptors are built together, at the first, so that their fences overlap.
void lower_descriptor(Lowering *l, const Op *op) {
  Emitter *e = l->e;
  if (op->previous && op->previous->kind == OP_DESCRIPTOR)
    return;
  const Op *end = op;
  LLVMBasicBlockRef filled = emit_if(e, lower_is_first_thread(l));
  for (; end->kind == OP_DESCRIPTOR; end = end->next)
    fill_draft(l, end);
  emit_end_if(e, filled);
  if (!l->descriptors.lock)
    await_slot(l);
  for (const Op *each = op; each != end; each = each->next)
    lower_bind_scalar(l, tile_result(each, 0),
                      emit_with(e, LLVMAdd, l->descriptors.bytes, l->descriptors_used++ * DESCRIPTOR_BYTES));
  LLVMBasicBlockRef built = lower_if_first_warp(l);
  lower_synchronise_warp(l);
  for (const Op *each = op; each != end; each = each->next)
    emit_ptx(e, NULL, REGS(lower_scalar(l, tile_result(each, 0)), lower_allocation(l, each)),
             "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [$0], [$1], 128;");
  for (const Op *each = op; each != end; each = each->next)
    emit_ptx(e, NULL, REGS(lower_scalar(l, tile_result(each, 0))),
             "fence.proxy.tensormap::generic.acquire.gpu [$0], 128;");
  emit_ptx(e, NULL, NO_REGS, "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;");
  emit_end_if(e, built);
}

// The least 32-bit coordinate is out of bounds for any box, and so stands for one that does not fit.
static Regs first_coordinates(Lowering *l, const Access *access, const TensorAxes *tensor) {
  Emitter *e = l->e;
  Regs coordinates = emit_new_regs(e, (size_t)tensor->count);
  Reg valid = has_elements(l, access);
  for (int i = 0; i < tensor->count; i++) {
    Reg start = lower_scalar(l, tensor->axes[i]->start);
    coordinates.items[i] = emit_resize(e, start, e->i32, true);
    valid = emit_both(e, valid, emit_compare(e, LLVMIntEQ, emit_resize(e, coordinates.items[i], e->i64, true), start));
  }
  if (valid)
    coordinates.items[0] = emit_select(e, valid, coordinates.items[0], emit_i32(e, INT32_MIN));
  return coordinates;
}

// Moves on to the half of the boxes that this CTA fetches for both, and returns that half's place in the stage.
static Reg own_half(Lowering *l, const Access *access, const TensorAxes *tensor, Regs coordinates) {
  Emitter *e = l->e;
  Reg rank = lower_cluster_rank(l);
  uint32_t index = tensor->box.order.columns[tensor->box.order.count - 1];
  for (int i = 0; i < tensor->count; i++)
    coordinates.items[i] =
        emit_add(e, coordinates.items[i],
                 emit_with(e, LLVMMul, rank, gather_bits(index, tile_axis_bits(access, tensor->axes[i]))));
  return emit_add(e, lower_scalar(l, access->data), emit_with(e, LLVMMul, rank, tile_shared_bytes(access->type) / 2));
}

static void copy_by_engine(Lowering *l, Access access, Reg barrier, bool multicasts) {
  Emitter *e = l->e;
  TensorAxes tensor = tensor_axes(&access, access.base->op);
  Regs first = first_coordinates(l, &access, &tensor);
  Regs inputs = {0};
  Reg place = multicasts ? own_half(l, &access, &tensor, first) : lower_scalar(l, access.data);
  VECTOR_PUSH(e->arena, &inputs, place);
  VECTOR_PUSH(e->arena, &inputs, lower_scalar(l, access.base));
  VECTOR_PUSH(e->arena, &inputs, barrier);
  Text code = {e->arena};
  int64_t bytes = tile_shared_bytes(access.type);
  tile_text_printf(&code,
                   "{ .reg .pred elected; elect.sync _|elected, 0xffffffff;\n"
                   "@elected mbarrier.arrive.expect_tx.shared::cta.b64 _, [$2], %lld;\n",
                   (long long)bytes);
  int64_t boxes = (int64_t)1 << (tensor.box.order.count - tensor.box.box_bits);
  for (int64_t box = 0; box < boxes >> multicasts; box++) {
    tile_text_printf(&code,
                     "@elected cp.async.bulk.tensor.%dd.shared::cluster.global.mbarrier::complete_tx::bytes%s "
                     "[$0+%lld], [$1, %s], [$2]%s;\n",
                     tensor.count, multicasts ? ".multicast::cluster" : "", (long long)(box * bytes / boxes),
                     emit_operand_list(e, inputs.count, first.count, true), multicasts ? ", 3" : "");
    uint32_t index = tile_linear_apply(&tensor.box.order, (uint32_t)box << tensor.box.box_bits);
    for (int i = 0; i < tensor.count; i++)
      VECTOR_PUSH(e->arena, &inputs,
                  emit_with(e, LLVMAdd, first.items[i], gather_bits(index, tile_axis_bits(&access, tensor.axes[i]))));
  }
  emit_ptx(e, NULL, inputs, "%s}", code.data);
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
  Reg valid = emit_integer(e->i1, 1);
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

static void publish_stores(Lowering *l, Reg barrier) {
  emit_ptx(l->e, NULL, NO_REGS, "fence.proxy.async.shared::cta;");
  lower_synchronise_warp(l);
  emit_ptx(l->e, NULL, REGS(lower_is_first_thread(l), barrier), "@$0 mbarrier.arrive.shared::cta.b64 _, [$1];");
}

// For a tensor past the engine's limits: slow, but small and right. Every tile here has a warp's worth of elements.
static void copy_by_warp(Lowering *l, const Access *access, Reg barrier) {
  Emitter *e = l->e;
  int bytes = tile_type_bytes(access->type->element);
  CountedLoop loop = emit_counted_loop(e);
  emit_ptx(e, NULL, NO_REGS, ".pragma \"nounroll\";");
  Reg offset = emit_add(e, loop.counter, l->role.thread);
  Reg element = load_element(l, access, lower_linear(l, &access->data->layout->local, offset));
  Reg place = emit_add(e, lower_scalar(l, access->data), emit_with(e, LLVMMul, offset, bytes));
  emit_ptx(e, NULL, REGS(place, element), "st.shared.b%d [$0], $1;", 8 * bytes);
  emit_end_counted_loop(e, &loop, WARP_SIZE, tile_type_count(access->type));
  publish_stores(l, barrier);
}

// The engine could do this, but it would touch an address that the mask may be there to guard.
static void fill_with_zeros(Lowering *l, const Access *access, Reg barrier) {
  Emitter *e = l->e;
  int64_t bytes = tile_shared_bytes(access->type);
  CountedLoop loop = emit_counted_loop(e);
  emit_ptx(e, NULL, NO_REGS, ".pragma \"nounroll\";");
  Reg offset = emit_add(e, loop.counter, emit_with(e, LLVMMul, l->role.thread, VECTOR_BYTES));
  Reg place = emit_add(e, lower_scalar(l, access->data), offset);
  emit_ptx(e, NULL, REGS(emit_compare_with(e, LLVMIntULT, offset, bytes), place), "@$0 st.shared.v2.b64 [$1], {0, 0};");
  emit_end_counted_loop(e, &loop, (int64_t)WARP_SIZE * VECTOR_BYTES, bytes);
  publish_stores(l, barrier);
}

static void copy_unmasked(Lowering *l, const Op *op, const Access *access, Reg barrier) {
  Reg fits = fits_tensor_map(l, access);
  Choice choice = fits ? emit_choice(l->e, fits) : (Choice){0};
  copy_by_engine(l, *access, barrier, tile_op_integer(op, ATTR_MULTICAST));
  if (fits) {
    emit_else(l->e, &choice, NO_REGS);
    copy_by_warp(l, access, barrier);
    emit_end_choice(l->e, &choice, NO_REGS);
  }
}

void lower_tensor_copy(Lowering *l, const Op *op) {
  Access access = tile_access_of(op);
  LLVMBasicBlockRef end = lower_if_first_warp(l);
  Reg barrier = lower_full_barrier(l, access.other, lower_scalar(l, tile_operand(access.data->op, 1)));
  Choice choice = access.mask ? emit_choice(l->e, lower_scalar(l, access.mask)) : (Choice){0};
  copy_unmasked(l, op, &access, barrier);
  if (access.mask) {
    emit_else(l->e, &choice, NO_REGS);
    fill_with_zeros(l, &access, barrier);
    emit_end_choice(l->e, &choice, NO_REGS);
  }
  emit_end_if(l->e, end);
}
