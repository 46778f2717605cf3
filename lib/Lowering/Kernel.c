// Lowers an entry: its signature, and each op through the function that knows it.
#include "Gpu/Schedule/Resources.h"
#include "Lowering/Module.h"

#include <string.h>

enum { SHARED_ALIGNMENT = 1024, MOST_ELEMENTWISE_OPERANDS = 3 };

LLVMTypeRef lower_element_type(Lowering *l, const Type *element) {
  switch (element->kind) {
  case TYPE_F16:
    return l->e->f16;
  case TYPE_BF16:
    return l->e->bf16;
  case TYPE_TF32:
  case TYPE_F32:
    return l->e->f32;
  case TYPE_F64:
    return l->e->f64;
  default:
    return LLVMIntTypeInContext(l->e->context, (unsigned)tile_type_bits(element));
  }
}

Regs lower_value(const Lowering *l, const Value *value) {
  return l->values[value->id];
}

Regs lower_operand(const Lowering *l, const Op *op, size_t index) {
  return lower_value(l, tile_operand(op, index));
}

Reg lower_scalar(const Lowering *l, const Value *value) {
  return lower_value(l, value).items[0];
}

void lower_bind(Lowering *l, const Value *value, Regs regs) {
  l->values[value->id] = regs;
}

void lower_bind_scalar(Lowering *l, const Value *value, Reg reg) {
  Regs regs = emit_new_regs(l->e, 1);
  regs.items[0] = reg;
  lower_bind(l, value, regs);
}

Reg lower_element(const Lowering *l, const Value *value, uint32_t index) {
  return lower_value(l, value).items[gather_bits(index, tile_layout_register_bits(tile_value_layout(value)))];
}

// LLVM would choose twice, once by each side of an `and` or an `or`. But the GPU's comparisons join them at no cost.
static Reg as_one_condition(Emitter *e, Reg condition) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(condition);
  if (opcode != LLVMAnd && opcode != LLVMOr)
    return condition;
  return emit_pure_ptx(e, e->i1, REGS(LLVMGetOperand(condition, 0), LLVMGetOperand(condition, 1)),
                       "%s.pred $0, $1, $2;", opcode == LLVMAnd ? "and" : "or");
}

static Reg compute_element(Lowering *l, const Op *op, const Reg *x) {
  switch (op->kind) {
  case OP_SELECT:
    return emit_select(l->e, tile_is_uniform(tile_result(op, 0)->type) ? x[0] : as_one_condition(l->e, x[0]), x[1],
                       x[2]);
  case OP_BITCAST:
  case OP_REINTERPRET:
  case OP_EXTI:
  case OP_TRUNCI:
  case OP_FTOF:
  case OP_FTOI:
  case OP_ITOF:
  case OP_INT_TO_PTR:
  case OP_PTR_TO_INT:
  case OP_PTR_TO_PTR:
    return lower_cast_element(l, op, x[0]);
  default:
    return tile_type_is_float(tile_operand(op, 0)->type->element) ? lower_float_element(l, op, x)
                                                                  : lower_integer_element(l, op, x);
  }
}

static void lower_elementwise(Lowering *l, const Op *op) {
  if (lower_packed_cast(l, op) || lower_in_pairs(l, op) || lower_shared_division(l, op))
    return;
  Regs results = emit_new_regs(l->e, lower_operand(l, op, 0).count);
  for (size_t i = 0; i < results.count; i++) {
    Reg x[MOST_ELEMENTWISE_OPERANDS] = {0};
    for (size_t operand = 0; operand < op->operands.count; operand++)
      x[operand] = lower_operand(l, op, operand).items[i];
    if (i == results.count / 4 && tile_op_integer(op, ATTR_HOLDS_WAIT))
      lower_hold_wait(l);
    results.items[i] = compute_element(l, op, x);
  }
  lower_bind(l, tile_result(op, 0), results);
}

static void lower_grid_query(Lowering *l, const Op *op) {
  for (size_t axis = 0; axis < op->results.count; axis++)
    lower_bind_scalar(l, tile_result(op, axis), lower_grid_place(l, axis, op->kind == OP_GET_NUM_TILE_BLOCKS));
}

static void lower_rank_query(Lowering *l, const Op *op) {
  lower_bind_scalar(l, tile_result(op, 0), lower_cluster_rank(l));
}

static void lower_resident_blocks(Lowering *l, const Op *op) {
  int64_t occupancy = larger(1, tile_op_integer(l->entry, ATTR_OCCUPANCY));
  lower_bind_scalar(l, tile_result(op, 0), emit_with(l->e, LLVMMul, emit_special_register(l->e, "nsmid"), occupancy));
}

static void lower_get_global(Lowering *l, const Op *op) {
  const char *name = tile_op_string(op, ATTR_NAME);
  Reg array = tile_map_get_bytes(l->globals, name, strlen(name));
  lower_bind_scalar(l, tile_result(op, 0), LLVMConstPtrToInt(array, l->e->i64));
}

// Ops that are one fixed instruction, or none.
static void lower_instruction(Lowering *l, const Op *op) {
  if (op->kind == OP_COMMIT_COPIES)
    emit_ptx(l->e, NULL, NO_REGS, "cp.async.commit_group;");
  else if (op->kind == OP_WAIT_COPIES)
    emit_ptx(l->e, NULL, NO_REGS, "cp.async.wait_group %d;", (int)tile_op_integer(op, ATTR_PENDING));
  else if (op->kind == OP_MEMORY_FENCE_ALIAS)
    emit_ptx(l->e, NULL, NO_REGS, "fence.proxy.alias;");
  // Without the feature, a kernel starts only once the one before it has ended.
  else if ((op->kind == OP_GDC_WAIT || op->kind == OP_GDC_LAUNCH_DEPENDENTS) &&
           tile_target_has(l->target, FEATURE_GRID_DEPENDENCIES))
    emit_ptx(l->e, NULL, NO_REGS, "griddepcontrol.%s;", op->kind == OP_GDC_WAIT ? "wait" : "launch_dependents");
}

// One thread prints, and the rest must not end the kernel before it has.
static void lower_trap(Lowering *l, const Op *op) {
  (void)op;
  lower_synchronise(l);
  emit_ptx(l->e, NULL, NO_REGS, "trap;");
}

static LowerOp *const lowerings[OP_KIND_COUNT] = {
    [OP_ALLOCA] = lower_alloca,
    [OP_ANY] = lower_any,
    [OP_ASSUME] = lower_identity,
    [OP_ATOMIC] = lower_atomic,
    [OP_AWAIT_TURN] = lower_await_turn,
    [OP_BARRIER] = lower_barrier,
    [OP_BREAK] = lower_jump,
    [OP_BROADCAST] = lower_broadcast,
    [OP_BUFFER] = lower_buffer,
    [OP_CAT] = lower_cat,
    [OP_CLAIM] = lower_claim,
    [OP_CLUSTER_RANK] = lower_rank_query,
    [OP_COMMIT_COPIES] = lower_instruction,
    [OP_CONSTANT] = lower_constant,
    [OP_CONTINUE] = lower_jump,
    [OP_CONVERT_LAYOUT] = lower_convert_layout,
    [OP_COPY] = lower_copy,
    [OP_DESCRIPTOR] = lower_descriptor,
    [OP_EXTRACT] = lower_extract,
    [OP_FOR] = lower_for,
    [OP_GDC_LAUNCH_DEPENDENTS] = lower_instruction,
    [OP_GDC_WAIT] = lower_instruction,
    [OP_GET_GLOBAL] = lower_get_global,
    [OP_GET_NUM_TILE_BLOCKS] = lower_grid_query,
    [OP_GET_TILE_BLOCK_ID] = lower_grid_query,
    [OP_HAND_OVER] = lower_hand_over,
    [OP_IF] = lower_if,
    [OP_IN_FLIGHT] = lower_in_flight,
    [OP_IOTA] = lower_iota,
    [OP_JOIN_TOKENS] = lower_instruction,
    [OP_LOAD] = lower_load,
    [OP_LOAD_SHARED] = lower_load_shared,
    [OP_LOOP] = lower_loop,
    [OP_MAKE_TOKEN] = lower_instruction,
    [OP_MEMORY_FENCE_ALIAS] = lower_instruction,
    [OP_MMA] = lower_mma,
    [OP_MMA_ASYNC] = lower_mma,
    [OP_PART] = lower_part,
    [OP_PASS_TURN] = lower_pass_turn,
    [OP_PERMUTE] = lower_permute,
    [OP_PRINT] = lower_print,
    [OP_PUBLISH] = lower_publish,
    [OP_REDUCE] = lower_reduce,
    [OP_RELEASE] = lower_release,
    [OP_RESHAPE] = lower_identity,
    [OP_RESIDENT_BLOCKS] = lower_resident_blocks,
    [OP_RETURN] = lower_jump,
    [OP_RING] = lower_ring,
    [OP_SCAN] = lower_scan,
    [OP_SLOT] = lower_slot,
    [OP_STORE] = lower_store,
    [OP_STORE_SHARED] = lower_store_shared,
    [OP_TAKE] = lower_take,
    [OP_PREFETCH] = lower_prefetch,
    [OP_TENSOR_COPY] = lower_tensor_copy,
    [OP_TENSOR_MEMORY] = lower_tensor_memory,
    [OP_TRACE_BEGIN] = lower_event,
    [OP_TRACE_END] = lower_event,
    [OP_TRACE_MARK] = lower_event,
    [OP_TRAP] = lower_trap,
    [OP_VIEW] = lower_identity,
    [OP_WAIT] = lower_wait,
    [OP_WAIT_COPIES] = lower_instruction,
    [OP_WARP_ROLES] = lower_warp_roles,
    [OP_YIELD] = lower_jump,
};

bool lower_knows(OpKind kind) {
  return lowerings[kind] || tile_op_info(kind)->traits & TRAIT_ELEMENTWISE;
}

// LLVM joins the registers of what these ops take and give, in more than linear time. So a long line of them is broken
// by copies, which ptxas removes.
enum { MOST_IN_A_ROW = 16 };

static bool carries_registers(OpKind kind) {
  return kind == OP_FOR || kind == OP_LOOP || kind == OP_MMA || kind == OP_WAIT;
}

static void copy_results(Lowering *l, const Op *op) {
  for (size_t i = 0; i < op->results.count; i++) {
    if (tile_result(op, i)->type->kind != TYPE_TILE)
      continue;
    Regs carried = lower_value(l, tile_result(op, i));
    Regs copies = emit_new_regs(l->e, carried.count);
    for (size_t j = 0; j < copies.count; j++)
      copies.items[j] = emit_opaque_copy(l->e, carried.items[j]);
    lower_bind(l, tile_result(op, i), copies);
  }
  if (l->shared)
    l->shared = emit_opaque_copy(l->e, l->shared); // or buffers in one place would share their addresses
}

void lower_op(Lowering *l, const Op *op) {
  int ordinal = ++l->lowered[op->kind];
  if (l->lines)
    lower_set_line(l, op);
  (lowerings[op->kind] ? lowerings[op->kind] : lower_elementwise)(l, op);
  if (carries_registers(op->kind) && ordinal % MOST_IN_A_ROW == 0)
    copy_results(l, op);
  if (emit_instruction_count(l->e) > MOST_INSTRUCTIONS)
    tile_give_up(op->module->context, op->location,
                 "the module's code passes the limit of %d instructions here; use smaller tiles, or a loop",
                 MOST_INSTRUCTIONS);
}

// LLVM selects instructions a basic block at a time, in more than linear time, so a longer run starts a new one.
enum { LONGEST_RUN = 4096 };

void lower_block_body(Lowering *l, const Block *block) {
  Reg shared = l->shared; // a copy that the block makes does not reach past it
  size_t start = emit_instruction_count(l->e);
  for (const Op *op = block->first; op != block->last; op = op->next) {
    if (emit_instruction_count(l->e) - start > LONGEST_RUN) {
      emit_end_if(l->e, emit_new_block(l->e));
      start = emit_instruction_count(l->e);
    }
    if (!lower_put_off_copy(l, op))
      lower_op(l, op);
  }
  l->shared = shared;
}

// Parameters are passed as integers of their natural size, and so an i1 as one byte.
static void declare_function(Lowering *l, const Block *body) {
  Emitter *e = l->e;
  const char *name = tile_op_string(l->entry, ATTR_NAME);
  LLVMTypeRef *types = NEW_ARRAY(e->arena, LLVMTypeRef, body->arguments.count);
  for (size_t i = 0; i < body->arguments.count; i++) {
    const Type *element = tile_argument(body, i)->type->element;
    types[i] = tile_type_bits(element) < 8 ? e->i8 : lower_element_type(l, element);
  }
  LLVMDeleteFunction(LLVMGetNamedFunction(e->module, name));
  e->function = LLVMAddFunction(
      e->module, name,
      LLVMFunctionType(LLVMVoidTypeInContext(e->context), types, (unsigned)body->arguments.count, false));
  LLVMSetFunctionCallConv(e->function, LLVMPTXKernelCallConv);
  emit_continue_in(e, emit_new_block(e));
  if (l->lines)
    lower_begin_function_lines(l);
  for (size_t i = 0; i < body->arguments.count; i++) {
    LLVMTypeRef type = lower_element_type(l, tile_argument(body, i)->type->element);
    Reg parameter = LLVMGetParam(e->function, (unsigned)i);
    lower_bind(l, tile_argument(body, i), emit_unpack(e, emit_pack(e, REGS(parameter)), type, 1));
  }
}

static void set_launch_attribute(Emitter *e, const char *name, int64_t value) {
  LLVMAddTargetDependentFunctionAttr(e->function, name, tile_format(e->arena, "%lld", (long long)value));
}

void lower_entry(LoweredModule *lowered, const Op *entry) {
  Emitter *e = lowered->e;
  Lowering *l = NEW(e->arena, Lowering);
  int warps = (int)tile_op_integer(entry, ATTR_WARPS);
  // These tables have a row for each value of the module, and so must not pile up.
  Arena *tables = tile_arena_create(entry->module->context);
  *l = (Lowering){e,
                  lowered->target,
                  entry,
                  tile_find_facts(tables, entry),
                  NEW_ARRAY(tables, Regs, entry->module->value_count),
                  .registers = tile_registers_at_entry(warps, tile_op_integer(entry, ATTR_OCCUPANCY)),
                  .threads = warps * WARP_SIZE,
                  .lines = lowered->lines,
                  .globals = &lowered->globals};
  tile_map_put(e->arena, &lowered->kernels, entry, l);
  const Block *body = tile_region(entry, 0);
  declare_function(l, body);
  e->last_counted = NULL;
  l->role = (Role){warps, BLOCK_BARRIER, emit_special_register(e, "tid.x"), .exit = emit_new_block(e)};
  uint64_t shared_bytes = (uint64_t)tile_op_integer(entry, ATTR_SHARED_BYTES);
  if (shared_bytes) {
    Reg array = emit_array(e, SHARED_ARRAY_NAME, ADDRESS_SPACE_SHARED, shared_bytes, SHARED_ALIGNMENT, NULL);
    // Opaque, so that LLVM does no 64-bit arithmetic on it.
    l->shared = emit_pure_ptx(e, e->i32, REGS(LLVMConstPtrToInt(array, e->i64)), "cvt.u32.u64 $0, $1;");
  }
  l->role.warp_thread = lower_shuffle(l, "idx", l->role.thread, emit_i32(e, 0));

  lower_open_recorder(l, body, TILE_TRACE_ROLE_ALL);
  lower_open_frame(l);
  lower_block_body(l, body);
  lower_op(l, body->last);
  emit_continue_in(e, l->role.exit);
  lower_close_bulk_reductions(l);
  lower_close_tensor_memory(l);
  lower_close_frame(l);
  lower_close_recorder(l);
  LLVMBuildRetVoid(e->builder);
  tile_arena_destroy(tables);

  if (!LLVMGetFirstUse(l->role.warp_thread)) // LLVM never drops a shuffle
    LLVMInstructionEraseFromParent(l->role.warp_thread);
  set_launch_attribute(e, "nvvm.reqntid", l->threads);
  if (tile_op_integer(entry, ATTR_CLUSTER)) {
    set_launch_attribute(e, "nvvm.cluster_dim", tile_op_integer(entry, ATTR_CLUSTER));
    LLVMAddTargetDependentFunctionAttr(e->function, "nvvm.blocksareclusters", "");
  }
  if (tile_op_integer(entry, ATTR_OCCUPANCY))
    set_launch_attribute(e, "nvvm.minctasm", tile_op_integer(entry, ATTR_OCCUPANCY));
}
