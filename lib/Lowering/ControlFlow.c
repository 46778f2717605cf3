// Loops and branches. Every thread of a role takes the same path, since conditions are scalars.
#include "Analysis/ControlFlow.h"
#include "Analysis/Effects.h"
#include "IR/Trace.h"
#include "Lowering/Lowering.h"

// A block with a phi for each register of some values. Narrow elements travel packed in words.
typedef struct {
  LLVMBasicBlockRef block;
  Values values;
  Regs *phis;
} Join;

typedef struct {
  Join start, end;
  Reg pause; // the variable that holds a polling loop's next pause
} Joins;

static bool travels_packed(const Value *value) {
  int bits = tile_type_bits(value->type->element);
  return (bits == 8 || bits == 16) && tile_layout_register_count(tile_value_layout(value)) >= 32U / (unsigned)bits;
}

// An accumulator in flight is in words already.
static bool needs_packing(const Value *value) {
  return value->type->kind != TYPE_IN_FLIGHT && travels_packed(value);
}

static Join open_join(Lowering *l, Values values) {
  Emitter *e = l->e;
  LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder);
  Join join = {emit_new_block(e), values, NEW_ARRAY(e->arena, Regs, values.count)};
  LLVMPositionBuilderAtEnd(e->builder, join.block);
  for (size_t i = 0; i < values.count; i++) {
    const Value *value = values.items[i];
    if (value->type->kind == TYPE_TOKEN)
      continue;
    size_t count = tile_layout_register_count(tile_value_layout(value));
    bool is_packed = travels_packed(value);
    count = is_packed ? count * (size_t)tile_type_bytes(value->type->element) / 4 : count;
    bool is_address = value->type->kind == TYPE_IN_FLIGHT && l->tensor_memory.op;
    join.phis[i] = emit_new_regs(e, is_address ? 1 : count);
    for (size_t j = 0; j < join.phis[i].count; j++)
      join.phis[i].items[j] =
          LLVMBuildPhi(e->builder, is_packed || is_address ? e->i32 : lower_element_type(l, value->type->element), "");
  }
  LLVMPositionBuilderAtEnd(e->builder, here);
  return join;
}

// Goes to the join with the op's last operands, which fill its last values.
static void jump(Lowering *l, const Join *join, const Op *op, size_t count) {
  for (size_t i = 0; i < count; i++) {
    size_t slot = join->values.count - count + i;
    Regs regs = lower_operand(l, op, op->operands.count - count + i);
    if (join->phis[slot].count && needs_packing(join->values.items[slot]))
      regs = emit_pack(l->e, regs);
    for (size_t j = 0; j < join->phis[slot].count; j++)
      emit_incoming(l->e, join->phis[slot].items[j], regs.items[j]);
  }
  LLVMBuildBr(l->e->builder, join->block);
}

static void enter(Lowering *l, const Join *join) {
  emit_continue_in(l->e, join->block);
  bool is_reached = LLVMGetFirstUse(LLVMBasicBlockAsValue(join->block)) != NULL;
  for (size_t i = 0; i < join->values.count; i++) {
    const Value *value = join->values.items[i];
    Regs regs = join->phis[i];
    for (size_t j = 0; !is_reached && j < regs.count; j++) {
      Reg phi = regs.items[j];
      regs.items[j] = LLVMConstNull(LLVMTypeOf(phi));
      LLVMInstructionEraseFromParent(phi);
    }
    if (regs.count && needs_packing(value))
      regs = emit_unpack(l->e, regs, lower_element_type(l, value->type->element),
                         tile_layout_register_count(tile_value_layout(value)));
    lower_bind(l, value, regs);
  }
}

static Joins *joins_for(Lowering *l, const Op *op) {
  Joins *joins = NEW(l->e->arena, Joins);
  tile_map_put(l->e->arena, &l->joins, op, joins);
  return joins;
}

void lower_region(Lowering *l, const Block *block) {
  lower_block_body(l, block);
  lower_op(l, block->last);
}

static Reg next_induction_value(Lowering *l, const Op *loop) {
  Reg current = lower_scalar(l, tile_argument(tile_region(loop, 0), 0));
  Reg step = lower_scalar(l, tile_operand(loop, FOR_STEP));
  Reg upper = lower_scalar(l, tile_operand(loop, FOR_UPPER));
  Reg next = emit_add(l->e, current, step);
  if (tile_is_constant(tile_operand(loop, FOR_STEP), 1))
    return next;
  // A step past the upper bound could wrap.
  return emit_select(l->e, emit_compare(l->e, LLVMIntUGT, emit_binary(l->e, LLVMSub, upper, current), step), next,
                     upper);
}

// Hundreds of blocks that poll at full speed hold up the one that they wait for. Each pause is twice the last, so a
// short wait stays short.
enum { FIRST_PAUSE_NS = 32, LONGEST_PAUSE_NS = 4096 };

static void pause_polling(Emitter *e, Reg variable) {
  Reg pause = LLVMBuildLoad2(e->builder, e->i32, variable, "");
  emit_ptx(e, NULL, REGS(pause), "nanosleep.u32 $0;");
  Reg doubled = emit_add(e, pause, pause);
  LLVMBuildStore(e->builder, emit_intrinsic(e, "llvm.umin", REGS(doubled, emit_i32(e, LONGEST_PAUSE_NS))), variable);
}

void lower_jump(Lowering *l, const Op *op) {
  const Op *target = tile_exit_target(op);
  if (op->kind == OP_RETURN || target->kind == OP_WARP_ROLES) {
    LLVMBuildBr(l->e->builder, l->role.exit);
    return;
  }
  const Joins *joins = tile_map_get(&l->joins, target);
  if (joins->pause && op->kind == OP_CONTINUE)
    pause_polling(l->e, joins->pause);
  if (target->kind == OP_FOR)
    emit_incoming(l->e, joins->start.phis[0].items[0], next_induction_value(l, target));
  jump(l, op->kind == OP_CONTINUE ? &joins->start : &joins->end, op, op->operands.count);
}

enum { IMPOSSIBLE_SM_BITS = 16 };

// No bit of a product is known. A zero in constant memory would cost each launch a cache miss.
Reg lower_hidden_zero(Emitter *e, int64_t number) {
  Reg count = emit_special_register(e, "nsmid");
  Reg factor = emit_with(e, LLVMAdd, count, number);
  return emit_binary(e, LLVMMul, factor, emit_with(e, LLVMLShr, count, IMPOSSIBLE_SM_BITS));
}

// Workaround DROPPED_ACCUMULATOR: where a bound or a condition decides whether an asynchronous MMA is reached, it is
// mixed with a zero that ptxas cannot know. Each gets a zero of its own, since a branch gives its zero away to the code
// that follows.
static Reg hidden_from_ptxas(Lowering *l, const Op *op, Reg value) {
  Emitter *e = l->e;
  if (!tile_contains_kind(op->kind == OP_IF && tile_may_jump_out(op) ? l->entry : op, OP_MMA_ASYNC))
    return value;
  int64_t number = l->hidden_values++;
  Reg zero = op->kind == OP_IF ? emit_compare_with(e, LLVMIntEQ, emit_special_register(e, "nsmid"),
                                                   (1 << IMPOSSIBLE_SM_BITS) + number)
                               : emit_resize(e, lower_hidden_zero(e, number), LLVMTypeOf(value), true);
  return emit_binary(e, LLVMXor, value, zero);
}

static bool is_worth_unrolling(const Op *loop) {
  FOR_EACH_NESTED_OP (op, loop)
    if (tile_op_attr(op, ATTR_SHARED_OFFSET) || op->kind == OP_SLOT || op->kind == OP_PRINT || tile_is_event(op) ||
        tile_is_loop(op))
      return false;
  return true;
}

void lower_for(Lowering *l, const Op *op) {
  Emitter *e = l->e;
  const Block *body = tile_region(op, 0);
  Joins *joins = joins_for(l, op);
  Reg upper = hidden_from_ptxas(l, op, lower_scalar(l, tile_operand(op, FOR_UPPER)));
  Reg lower = lower_scalar(l, tile_operand(op, FOR_LOWER));
  LLVMIntPredicate less = tile_op_integer(op, ATTR_UNSIGNED) ? LLVMIntULT : LLVMIntSLT;
  lower_open_carried_step(l, op);
  joins->start = open_join(l, body->arguments);
  emit_incoming(e, joins->start.phis[0].items[0], lower);
  jump(l, &joins->start, op, op->results.count);
  enter(l, &joins->start);
  if (!is_worth_unrolling(op))
    emit_ptx(e, NULL, NO_REGS, ".pragma \"nounroll\";");
  LLVMBasicBlockRef end = emit_if(e, emit_compare(e, less, lower_scalar(l, tile_argument(body, 0)), upper));
  lower_region(l, body);
  emit_continue_in(e, end);
  for (size_t i = 0; i < op->results.count; i++)
    lower_bind(l, tile_result(op, i), lower_value(l, tile_argument(body, i + 1)));
  if (l->carried_step)
    lower_close_carried_step(l, op, emit_compare(e, less, lower, upper));
}

void lower_loop(Lowering *l, const Op *op) {
  Joins *joins = joins_for(l, op);
  joins->start = open_join(l, tile_region(op, 0)->arguments);
  joins->end = open_join(l, op->results);
  if (tile_only_polls(op)) {
    joins->pause = emit_variable(l->e, l->e->i32);
    LLVMBuildStore(l->e->builder, emit_i32(l->e, FIRST_PAUSE_NS), joins->pause);
  }
  jump(l, &joins->start, op, op->operands.count);
  enter(l, &joins->start);
  lower_region(l, tile_region(op, 0));
  enter(l, &joins->end);
}

void lower_if(Lowering *l, const Op *op) {
  Joins *joins = joins_for(l, op);
  joins->end = open_join(l, op->results);
  LLVMBasicBlockRef otherwise = emit_if(l->e, hidden_from_ptxas(l, op, lower_scalar(l, tile_operand(op, 0))));
  lower_region(l, tile_region(op, 0));
  emit_continue_in(l->e, otherwise);
  lower_region(l, tile_region(op, 1));
  enter(l, &joins->end);
}
