// Accesses that other blocks may synchronise with: atomics, and loads and stores that are not weak. They go element by
// element. An element that several threads hold is accessed by the first, which shares what it got.
#include "Lowering/Addresses.h"

static const char *scope_of(const Op *op) {
  static const char *const scopes[] = {[SCOPE_BLOCK] = "cta", [SCOPE_DEVICE] = "gpu", [SCOPE_SYSTEM] = "sys"};
  return scopes[tile_op_integer(op, ATTR_SCOPE)];
}

static const char *operation_of(Emitter *e, const Op *op, const Access *access) {
  static const char *const operations[] = {[ATOMIC_AND] = "and.b",  [ATOMIC_OR] = "or.b",    [ATOMIC_XOR] = "xor.b",
                                           [ATOMIC_ADD] = "add.u",  [ATOMIC_ADDF] = "add.f", [ATOMIC_MAX] = "max.s",
                                           [ATOMIC_MIN] = "min.s",  [ATOMIC_UMAX] = "max.u", [ATOMIC_UMIN] = "min.u",
                                           [ATOMIC_XCHG] = "exch.b"};
  int bits = 8 * tile_type_bytes(access->type->element);
  if (bits == 16 && !access->other)
    return access->type->element->kind == TYPE_F16 ? "add.noftz.f16" : "add.noftz.bf16";
  return tile_format(e->arena, "%s%d", access->other ? "cas.b" : operations[tile_op_integer(op, ATTR_MODE)], bits);
}

// $0 is the old value, $2 the guard, $3 the address, $4 the data and $5 the expected value.
static const char *instruction_of(Lowering *l, const Op *op, const Access *access, MemoryOrder order) {
  static const char *const orders[] = {"", "relaxed", "acquire", "release", "acq_rel"};
  Arena *arena = l->e->arena;
  const char *how = tile_format(arena, "%s.%s.global", orders[order], scope_of(op));
  int bits = 8 * tile_type_bytes(access->type->element);
  if (op->kind != OP_ATOMIC)
    return tile_format(arena, op->kind == OP_LOAD ? "@$2 ld.%s.b%d $0, [$3];" : "@$2 st.%s.b%d [$3], $4;", how, bits);
  if (access->type->element->kind == TYPE_BF16 && !l->target->has_bf16_arithmetic)
    return tile_format(arena,
                       "{ .reg .pred again; .reg .b16 seen, sum, one; mov.b16 one, 0x3f80; @!$2 bra DONE;\n"
                       "AGAIN: mov.b16 seen, $0; fma.rn.bf16 sum, seen, one, $4; atom.%s.cas.b16 $0, [$3], seen, sum;\n"
                       "setp.ne.b16 again, $0, seen; @again bra AGAIN; DONE: }",
                       how);
  const char *operation = operation_of(l->e, op, access);
  MemoryOrder asked = (MemoryOrder)tile_op_integer(op, ATTR_ORDER);
  bool needs_old = tile_result(op, 0)->uses || access->other || tile_op_integer(op, ATTR_MODE) == ATOMIC_XCHG ||
                   asked == ORDER_ACQUIRE || asked == ORDER_ACQ_REL;
  if (!needs_old)
    return tile_format(arena, "@$2 red.%s.%s [$3], $4;", how, operation);
  return tile_format(arena, "@$2 atom.%s.%s $0, [$3], %s$4;", how, operation, access->other ? "$5, " : "");
}

static Reg as_operand(Emitter *e, Reg element) {
  return emit_element_bytes(LLVMTypeOf(element)) == 1 ? emit_resize(e, element, e->i16, false) : element;
}

static Reg access_element(const Addresses *addresses, const char *code, uint32_t index, Reg is_first) {
  Emitter *e = addresses->l->e;
  const Access *access = &addresses->access;
  Reg data = as_operand(e, access->data ? lower_side_element(addresses, access->data, index)
                                        : LLVMConstNull(addresses->element));
  Reg expected = access->other ? lower_side_element(addresses, access->other, index) : data;
  Reg runs = emit_both(e, is_first, lower_is_valid(addresses, index));
  int64_t constant = 0;
  Reg address = lower_address(addresses, index, &constant);
  address = emit_with(e, LLVMAdd, address, constant);
  Regs inputs = REGS(expected, runs ? runs : emit_integer(e->i1, 1), address, data, expected);
  Reg old = emit_assembly(e, (Assembly){code, inputs, LLVMTypeOf(data), 1, true}).items[0];
  return LLVMTypeOf(old) == addresses->element ? old : emit_unpack(e, REGS(old), addresses->element, 1).items[0];
}

void lower_atomic(Lowering *l, const Op *op) {
  const Value *tile = op->kind == OP_STORE ? tile_operand(op, ACCESS_DATA) : tile_result(op, 0);
  const Layout *layout = tile_value_layout(tile);
  Addresses addresses = lower_addresses(l, op, layout);
  Regs results = emit_new_regs(l->e, tile_layout_register_count(layout));
  // One fence on either side costs far less than an ordered access for each element.
  MemoryOrder order = (MemoryOrder)tile_op_integer(op, ATTR_ORDER);
  bool uses_fences = results.count > 1;
  const char *code = instruction_of(l, op, &addresses.access, uses_fences ? ORDER_RELAXED : order);
  Reg is_first = lower_is_first_replica(l, layout);
  if (uses_fences && (order == ORDER_RELEASE || order == ORDER_ACQ_REL))
    emit_ptx(l->e, NULL, NO_REGS, "fence.acq_rel.%s;", scope_of(op));
  for (size_t i = 0; i < results.count; i++)
    results.items[i] =
        access_element(&addresses, code, scatter_bits((uint32_t)i, tile_layout_register_bits(layout)), is_first);
  if (uses_fences && (order == ORDER_ACQUIRE || order == ORDER_ACQ_REL))
    emit_ptx(l->e, NULL, NO_REGS, "fence.acq_rel.%s;", scope_of(op));
  if (op->kind != OP_STORE && tile->uses)
    lower_bind(l, tile,
               lower_fetch_from(l, op, results, tile_layout_distinct_threads(layout), lower_replica_bits(l, layout),
                                emit_i32(l->e, 0)));
}
