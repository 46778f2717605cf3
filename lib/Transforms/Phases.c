#include "Transforms/Phases.h"

#include "Analysis/ControlFlow.h"
#include "IR/IndexBits.h"
#include "IR/Mma.h"
#include "Layout/Hardware.h"

static const char *pass_of(Phases phases) {
  static const char *const names[] = {"expand-ops",   "raise-accesses", "plan-block",       "select-mmas",
                                      "assign-roles", "pipeline",       "overlap-products", "assign-layouts"};
  return names[__builtin_ctz(phases)];
}

static const struct {
  Phases awaited, shown;
} signs[OP_KIND_COUNT] = {
    [OP_ASSERT] = {EXPANDED},
    [OP_INSERT] = {EXPANDED},
    [OP_MMAF_SCALED] = {EXPANDED},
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
    [OP_MMAI] = {SELECTED},
    [OP_BUFFER] = {.shown = SELECTED},
    [OP_RING] = {.shown = HAS_ROLES},
    [OP_WARP_ROLES] = {.shown = HAS_ROLES},
    [OP_COPY] = {.shown = PIPELINED},
    [OP_TAKE_OFF] = {.shown = OVERLAPPED},
};

static Phases awaited_by(const Op *op) {
  if (op->kind == OP_ENTRY)
    return tile_op_attr(op, ATTR_WARPS) && tile_op_attr(op, ATTR_TILE_LIMIT) && tile_op_attr(op, ATTR_SCRATCH_LIMIT)
               ? 0
               : PLANNED;
  if (op->kind == OP_CONSTANT)
    return tile_op_attr(op, ATTR_VALUE)->count > 1 ? EXPANDED : 0;
  for (size_t i = 0; op->kind == OP_PRINT && i + 1 < op->operands.count; i++)
    if (!tile_is_uniform(tile_operand(op, i)->type))
      return EXPANDED;
  return signs[op->kind].awaited;
}

// As select-mmas leaves it.
static bool is_awaited_at_once(const Op *wgmma) {
  const Use *use = tile_only_use(tile_result(wgmma, 0));
  return use && use->user->kind == OP_WAIT && use->user == wgmma->next;
}

static Phases shown_by(const Op *op) {
  Phases shown = signs[op->kind].shown;
  if (op->kind == OP_WGMMA && !is_awaited_at_once(op))
    shown |= OVERLAPPED;
  for (size_t i = 0; i < op->results.count; i++)
    if (tile_result(op, i)->layout && tile_result(op, i)->type->kind != TYPE_SHARED)
      shown |= LAID_OUT;
  return shown;
}

// The shapes that the instructions take are the hardware's, of which the verifier knows nothing.
static bool fits_its_instruction(const Op *op) {
  if (op->kind != OP_MMA && op->kind != OP_WGMMA)
    return true;
  const Type *result = tile_result(op, 0)->type;
  int64_t warps = tile_op_integer(tile_enclosing_entry(op), ATTR_WARPS);
  Type left = *tile_operand(op, MMA_LEFT)->type;
  if (left.element->kind == TYPE_F32) // threads round it as they fetch it
    left.element = tile_type_simple(op->module, TYPE_TF32);
  return op->kind == OP_MMA ? tile_fits_tensor_cores(&left, result)
                            : tile_fits_wgmma(&left, result) && warps >= WARPGROUP_WARPS;
}

TileStatus tile_check_phase(const Op *entry, const char *pass, Phases after, Phases before) {
  if (entry->kind != OP_ENTRY && (after || before & ~LAID_OUT))
    return tile_op_error(entry, "%s works on entries, but this is '%s'", pass, tile_op_name(entry));
  for (const Op *op = entry; op; op = tile_op_walk(op, entry)) {
    Phases missing = awaited_by(op) & after;
    Phases early = shown_by(op) & before;
    if (missing == PLANNED)
      return tile_op_error(op, "%s needs the plan that plan-block makes", pass);
    if (missing)
      return tile_op_error(op, "%s must run after %s, which has not seen this '%s'", pass, pass_of(missing),
                           tile_op_name(op));
    if (early)
      return tile_op_error(op, "%s cannot run after %s, which has left its mark on this '%s'", pass, pass_of(early),
                           tile_op_name(op));
    if (after & SELECTED && !fits_its_instruction(op))
      return tile_op_error(op, "'%s' has a type, a shape or a number of warps that its instruction lacks",
                           tile_op_name(op));
  }
  return TILE_OK;
}
