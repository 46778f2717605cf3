// Ops that make or rearrange tiles. Given their layouts, most only rename registers.
#include "Analysis/ControlFlow.h"
#include "Layout/Conversion.h"
#include "Lowering/Lowering.h"

// Binds the op's result to fresh registers, and returns them to be filled.
static Regs new_result(Lowering *l, const Op *op) {
  const Value *result = tile_result(op, 0);
  lower_bind(l, result, emit_new_regs(l->e, tile_layout_register_count(result->layout)));
  return lower_value(l, result);
}

static uint32_t index_in_result(const Op *op, size_t reg) {
  return scatter_bits((uint32_t)reg, tile_layout_register_bits(tile_result(op, 0)->layout));
}

void lower_constant(Lowering *l, const Op *op) {
  const Type *element = tile_result(op, 0)->type->element;
  LLVMTypeRef bits = LLVMIntTypeInContext(l->e->context, (unsigned)tile_type_bits(element));
  Reg value = emit_bitcast(l->e, emit_integer(bits, (int64_t)tile_op_attr(op, ATTR_VALUE)->elements[0]),
                           lower_element_type(l, element));
  Regs results = new_result(l, op);
  for (size_t i = 0; i < results.count; i++)
    results.items[i] = value;
}

void lower_iota(Lowering *l, const Op *op) {
  const Value *result = tile_result(op, 0);
  Reg first = emit_resize(l->e, lower_thread_bits(l, result->layout, UINT32_MAX),
                          lower_element_type(l, result->type->element), false);
  Regs results = new_result(l, op);
  for (size_t i = 0; i < results.count; i++)
    results.items[i] = emit_with(l->e, LLVMAdd, first, index_in_result(op, i));
}

void lower_identity(Lowering *l, const Op *op) {
  lower_bind(l, tile_result(op, 0), lower_operand(l, op, 0));
}

void lower_broadcast(Lowering *l, const Op *op) {
  const Value *source = tile_operand(op, 0);
  uint32_t kept = tile_kept_bits(tile_result(op, 0)->type, source->type);
  Regs results = new_result(l, op);
  for (size_t i = 0; i < results.count; i++)
    results.items[i] = lower_element(l, source, gather_bits(index_in_result(op, i), kept));
}

void lower_permute(Lowering *l, const Op *op) {
  LinearMap forward = tile_permute_map(op);
  LinearMap backward = tile_linear_invert(&forward, forward.count);
  Regs results = new_result(l, op);
  for (size_t i = 0; i < results.count; i++)
    results.items[i] = lower_element(l, tile_operand(op, 0), tile_linear_apply(&backward, index_in_result(op, i)));
}

// One index bit tells the halves apart. If threads differ in it, each holds both halves and picks its own.
void lower_cat(Lowering *l, const Op *op) {
  const Value *result = tile_result(op, 0);
  uint32_t kept = tile_kept_bits(result->type, tile_operand(op, 0)->type);
  uint32_t half = (uint32_t)low_mask(tile_index_bits(result->type)) & ~kept;
  Reg is_second = emit_compare_with(l->e, LLVMIntNE, lower_thread_bits(l, result->layout, half), 0);
  Regs results = new_result(l, op);
  for (size_t i = 0; i < results.count; i++) {
    uint32_t index = index_in_result(op, i);
    Reg first = lower_element(l, tile_operand(op, 0), gather_bits(index, kept));
    Reg second = lower_element(l, tile_operand(op, 1), gather_bits(index, kept));
    results.items[i] = index & half ? second : emit_select(l->e, is_second, second, first);
  }
}

// The element at `index`, with its `open` register bits taken from `origin`.
static Reg pick_register(Lowering *l, const Value *source, uint32_t index, uint32_t open, Reg origin) {
  if (LLVMIsAConstantInt(origin) || !open)
    return lower_element(l, source, index | (open ? (uint32_t)LLVMConstIntGetZExtValue(origin) & open : 0));
  uint32_t bit = open & -open;
  Reg clear = pick_register(l, source, index, open & ~bit, origin);
  Reg set = pick_register(l, source, index | bit, open & ~bit, origin);
  return emit_select(l->e, emit_compare_with(l->e, LLVMIntNE, emit_with(l->e, LLVMAnd, origin, bit), 0), set, clear);
}

void lower_extract(Lowering *l, const Op *op) {
  Emitter *e = l->e;
  const Value *source = tile_operand(op, 0);
  const Type *slice = tile_result(op, 0)->type;
  const Layout *layout = tile_value_layout(source);
  uint32_t kept = tile_kept_bits(source->type, slice);
  Reg origin = emit_i32(e, 0);
  for (int dim = 0; dim < slice->rank; dim++) {
    Reg number = emit_resize(e, lower_scalar(l, tile_operand(op, 1 + (size_t)dim)), e->i32, false);
    origin = emit_add(e, origin, emit_with(e, LLVMMul, number, slice->shape[dim] << tile_dim_shift(source->type, dim)));
  }
  Regs results = new_result(l, op);
  for (size_t i = 0; i < results.count; i++)
    results.items[i] = pick_register(l, source, scatter_bits(index_in_result(op, i), kept),
                                     tile_layout_register_bits(layout) & ~kept, origin);
  if (!layout)
    return;
  LinearMap holders = tile_linear_invert(&layout->threads, tile_index_bits(source->type));
  uint32_t crossing = tile_linear_inputs_touching(&layout->threads, ~kept);
  Reg owner = emit_with(e, LLVMAnd, lower_linear(l, &holders, origin), crossing);
  lower_bind(l, tile_result(op, 0),
             lower_fetch_from(l, op, results, tile_layout_distinct_threads(layout), crossing, owner));
}

static void convert_without_memory(Lowering *l, const Op *op, bool shuffles) {
  const Value *source = tile_operand(op, 0);
  const Layout *from = tile_value_layout(source);
  const Layout *to = tile_result(op, 0)->layout;
  LinearMap lanes = tile_layout_lanes(from);
  LinearMap holders = tile_linear_invert(&lanes, tile_index_bits(source->type));
  LinearMap lane_of_thread = tile_linear_compose(&to->threads, &holders);
  Reg origin = lower_thread_bits(l, to, UINT32_MAX);
  Reg first_lane = lower_linear(l, &lane_of_thread, l->role.thread);
  uint32_t open = tile_layout_register_bits(from) & tile_linear_reach(&to->threads);
  Regs results = new_result(l, op);
  for (size_t i = 0; i < results.count; i++) {
    uint32_t index = index_in_result(op, i);
    results.items[i] = pick_register(l, source, index, open, origin);
    if (shuffles)
      results.items[i] = lower_shuffle(l, "idx", results.items[i],
                                       emit_with(l->e, LLVMXor, first_lane, tile_linear_apply(&holders, index)));
  }
}

static void convert_through_shared(Lowering *l, const Op *op, const Conversion *conversion, const Op *store) {
  const Value *source = tile_operand(op, 0);
  const Layout *from = tile_value_layout(source);
  void (*synchronise)(Lowering *) = conversion->within_warps ? lower_synchronise_warp : lower_synchronise;
  SharedTile tile = {lower_allocation(l, op), &conversion->buffer, lower_element_type(l, source->type->element),
                     conversion->round_bits};
  uint32_t in_threads = conversion->round_bits & tile_linear_reach(&from->threads);
  Reg own_round = lower_thread_bits(l, from, in_threads);
  Regs results = new_result(l, op);
  for (uint32_t round = 0; round < 1U << count_bits(conversion->round_bits); round++) {
    tile.fixed_index = scatter_bits(round, conversion->round_bits);
    tile.predicate =
        in_threads ? emit_compare_with(l->e, LLVMIntEQ, own_round, gather_bits(tile.fixed_index, in_threads)) : NULL;
    if (round || conversion->within_warps)
      synchronise(l);
    lower_write_shared(l, &tile, from, lower_value(l, source));
    synchronise(l);
    lower_read_shared(l, &tile, tile_result(op, 0)->layout, results);
    if (store)
      lower_store_part(l, store, tile.fixed_bits, tile.fixed_index);
  }
}

void lower_convert_for(Lowering *l, const Op *conversion, const Op *store) {
  Conversion plan = tile_conversion_of(conversion);
  if (plan.kind == CONVERT_THROUGH_SHARED)
    convert_through_shared(l, conversion, &plan, store);
  else
    convert_without_memory(l, conversion, plan.kind == CONVERT_BY_SHUFFLES);
}

void lower_convert_layout(Lowering *l, const Op *op) {
  if (!tile_is_fused_with_store(op))
    lower_convert_for(l, op, NULL);
}
