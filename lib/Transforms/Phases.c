#include "Transforms/Phases.h"

#include "Analysis/ControlFlow.h"
#include "Analysis/Mmas.h"
#include "IR/IndexBits.h"

static const char *pass_of(Phases phases) {
  static const char *const names[] = {"expand-ops",      "raise-accesses", "select-mmas",   "schedule",
                                      "expand-schedule", "synchronize",    "assign-layouts"};
  return names[__builtin_ctz(phases)];
}

static const struct {
  Phases awaited, shown;
} signs[OP_KIND_COUNT] = {
    [OP_ASSERT] = {EXPANDED},
    [OP_INSERT] = {EXPANDED},
    [OP_PACK] = {EXPANDED},
    [OP_UNPACK] = {EXPANDED},
    [OP_ATOMIC_CAS] = {RAISED},
    [OP_ATOMIC_RED_VIEW] = {RAISED},
    [OP_ATOMIC_RMW] = {RAISED},
    [OP_LOAD_PTR] = {RAISED},
    [OP_LOAD_VIEW] = {RAISED},
    [OP_MULTIMEM_LOAD_REDUCE] = {RAISED},
    [OP_MULTIMEM_REDUCE] = {RAISED},
    [OP_MULTIMEM_STORE] = {RAISED},
    [OP_STORE_PTR] = {RAISED},
    [OP_STORE_VIEW] = {RAISED},
    [OP_MMAF] = {SELECTED},
    [OP_MMAF_SCALED] = {SELECTED},
    [OP_MMAI] = {SELECTED},
    [OP_BUFFER] = {.shown = SELECTED},
    [OP_RING] = {.shown = CARRIED_OUT},
    [OP_WARP_ROLES] = {.shown = CARRIED_OUT},
    [OP_COPY] = {.shown = CARRIED_OUT},
    [OP_MMA_ASYNC] = {.shown = SYNCHRONIZED},
    [OP_IN_FLIGHT] = {.shown = SYNCHRONIZED},
};

static Phases awaited_by(const Target *target, const Op *op) {
  if (op->kind == OP_MMAF_SCALED && !tile_instruction_for(target, op))
    return EXPANDED;
  if (op->kind == OP_ENTRY)
    return tile_op_attr(op, ATTR_WARPS) ? 0 : SCHEDULED;
  if (op->kind == OP_MMA)
    return tile_is_async_mma(op) ? SYNCHRONIZED : 0;
  if (op->kind == OP_CONSTANT)
    return tile_op_attr(op, ATTR_VALUE)->count > 1 ? EXPANDED : 0;
  for (size_t i = 0; op->kind == OP_PRINT && i + 1 < op->operands.count; i++)
    if (!tile_is_uniform(tile_operand(op, i)->type))
      return EXPANDED;
  return signs[op->kind].awaited;
}

static Phases shown_by(const Op *op) {
  Phases shown = tile_op_attr(op, ATTR_WARPS) ? SCHEDULED : signs[op->kind].shown;
  for (size_t i = 0; i < op->results.count; i++)
    if (tile_result(op, i)->layout && tile_result(op, i)->type->kind != TYPE_SHARED)
      shown |= LAID_OUT;
  return shown;
}

// The shapes that the instructions take are the hardware's, of which the verifier knows nothing.
static TileStatus check_instruction(const Target *target, const Op *op) {
  const MmaInstruction *instruction = tile_instruction_of(op);
  if (!instruction || !tile_target_has(target, instruction->needs) ||
      (op->kind == OP_MMA_ASYNC && !instruction->is_async))
    return tile_op_error(op, "%s has no instruction '%s' for a '%s'", target->name,
                         tile_op_string(op, ATTR_INSTRUCTION), tile_op_name(op));
  if (instruction->is_scaled != tile_has_scales(op) ||
      (instruction->is_scaled &&
       !tile_is_native_scaling(tile_operand(op, MMA_LEFT)->type, tile_scales(op, MMA_LEFT)->type)))
    return tile_op_error(op, "%s takes %s", instruction->name,
                         instruction->is_scaled ? "the scales of mxfp8, mxfp4 or nvfp4" : "no scales");
  Type left = *tile_operand(op, MMA_LEFT)->type;
  if (left.element->kind == TYPE_F32 && !instruction->is_async) // threads round it as they fetch it
    left.element = tile_type_simple(op->module, TYPE_TF32);
  const char *reason = tile_why_unfit(op->module->arena, instruction, &left, tile_result(op, 0)->type);
  if (reason)
    return tile_op_error(op, "%s", reason);
  const Attr *warps = tile_op_attr(tile_enclosing_entry(op), ATTR_WARPS);
  if (warps && warps->integer < instruction->warps)
    return tile_op_error(op, "%s needs %d warps", instruction->name, instruction->warps);
  return TILE_OK;
}

TileStatus tile_check_phase(const Target *target, const Op *entry, const char *pass, Phases after, Phases before) {
  if (entry->kind != OP_ENTRY && (after || before & ~LAID_OUT))
    return tile_op_error(entry, "%s works on entries, but this is '%s'", pass, tile_op_name(entry));
  for (const Op *op = entry; op; op = tile_op_walk(op, entry)) {
    Phases missing = awaited_by(target, op) & after;
    Phases early = shown_by(op) & before;
    if (missing)
      return tile_op_error(op, "%s must run after %s, which has not seen this '%s'", pass, pass_of(missing),
                           tile_op_name(op));
    if (early)
      return tile_op_error(op, "%s cannot run after %s, which has left its mark on this '%s'", pass, pass_of(early),
                           tile_op_name(op));
    if (after & SELECTED && tile_is_selected_mma(op))
      TILE_TRY(check_instruction(target, op));
  }
  return TILE_OK;
}
