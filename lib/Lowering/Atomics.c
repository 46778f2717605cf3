// Accesses that other blocks may synchronise with: atomics, multimem ops, and loads and stores that are not weak. They
// go element by element, but where PTX has vectors for them. An element that several threads hold is accessed by the
// first, which shares what it got.
#include "Gpu/Memory/LayoutRules.h"
#include "IR/Signature.h"
#include "Lowering/Addresses.h"
#include "Transforms/Access/RaiseMultimem.h"

static const char *scope_of(const Op *op) {
  static const char *const scopes[] = {[SCOPE_BLOCK] = "cta", [SCOPE_DEVICE] = "gpu", [SCOPE_SYSTEM] = "sys"};
  return scopes[tile_op_integer(op, ATTR_SCOPE)];
}

static const char *const word_types[] = {[TYPE_F16] = "f16x2", [TYPE_BF16] = "bf16x2", [TYPE_F32] = "f32"};

static const char *vector_suffix(Emitter *e, size_t words) {
  return words > 1 ? tile_format(e->arena, ".v%zu", words) : "";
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

// The operation and type, for that many words or for one element. The copies of f16 and bf16 are summed in f32.
static const char *multimem_operation_of(Emitter *e, const Op *op, const Access *access, size_t words) {
  TypeKind kind = tile_multimem_element(op)->kind;
  if (op->kind == OP_STORE && words > 1)
    return tile_format(e->arena, "v%zu.f32", words);
  if (op->kind == OP_STORE)
    return tile_format(e->arena, "b%d", tile_type_bits(access->type->element));
  if (!tile_multimem_moves_vectors(op))
    return operation_of(e, op, access);
  int64_t mode = tile_op_integer(op, ATTR_MODE);
  const char *sum = op->kind == OP_LOAD && kind != TYPE_F32 ? "add.acc::f32" : "add";
  return tile_format(e->arena, "%s%s.%s", mode == ATOMIC_ADDF ? sum : tile_enumerator_name(ATTR_MODE, mode),
                     vector_suffix(e, words), word_types[kind]);
}

static const char *multimem_opcode_of(Emitter *e, const Op *op, const Access *access, MemoryOrder order, size_t words) {
  const char *name = op->kind == OP_LOAD ? "ld_reduce" : op->kind == OP_STORE ? "st" : "red";
  return tile_format(e->arena, "multimem.%s.%s.%s.global.%s", name, tile_enumerator_name(ATTR_ORDER, order),
                     scope_of(op), multimem_operation_of(e, op, access, words));
}

// One fence on either side costs far less than an ordered access for each element.
static bool uses_fences(const Addresses *addresses) {
  return tile_layout_register_count(addresses->layout) > 1;
}

static bool acquires(const Op *op) {
  return tile_op_integer(op, ATTR_ORDER) == ORDER_ACQUIRE || tile_op_integer(op, ATTR_ORDER) == ORDER_ACQ_REL;
}

static bool needs_old_value(const Op *op, const Access *access) {
  return tile_result(op, 0)->uses || access->other || tile_op_integer(op, ATTR_MODE) == ATOMIC_XCHG || acquires(op);
}

// Sets `sum` to `seen` plus $4. A sum in f32 has so many more bits that rounding it again does no harm.
static const char *bf16_sum_code(const Target *target) {
  if (tile_target_has(target, FEATURE_AMPERE_ALU))
    return "mov.b16 sum, 0x3f80; fma.rn.bf16 sum, seen, sum, $4;";
  return "{ .reg .b32 a, b; cvt.u32.u16 a, seen; cvt.u32.u16 b, $4; shl.b32 a, a, 16; shl.b32 b, b, 16;\n"
         "add.rn.f32 a, a, b; setp.nan.f32 again, a, a; bfe.u32 b, a, 16, 1; add.u32 a, a, b; add.u32 a, a, 0x7fff;\n"
         "shr.u32 a, a, 16; selp.b32 a, 0x7fff, a, again; cvt.u16.u32 sum, a; }";
}

// $0 is the old value, $2 the guard, $3 the address, $4 the data and $5 the expected value.
static const char *instruction_of(Lowering *l, const Op *op, const Access *access, MemoryOrder order) {
  static const char *const orders[] = {"", "relaxed", "acquire", "release", "acq_rel"};
  Arena *arena = l->e->arena;
  if (tile_is_multimem_access(op))
    return tile_format(arena, op->kind == OP_LOAD ? "@$2 %s $0, [$3];" : "@$2 %s [$3], $4;",
                       multimem_opcode_of(l->e, op, access, order, 1));
  const char *how = tile_format(arena, "%s.%s.global", orders[order], scope_of(op));
  int bits = 8 * tile_type_bytes(access->type->element);
  if (op->kind != OP_ATOMIC)
    return tile_format(arena, op->kind == OP_LOAD ? "@$2 ld.%s.b%d $0, [$3];" : "@$2 st.%s.b%d [$3], $4;", how, bits);
  if (access->type->element->kind == TYPE_BF16 && !tile_target_has(l->target, FEATURE_BF16_ATOMICS))
    return tile_format(arena,
                       "{ .reg .pred again; .reg .b16 seen, sum; @!$2 bra DONE;\n"
                       "AGAIN: mov.b16 seen, $0; %s atom.%s.cas.b16 $0, [$3], seen, sum;\n"
                       "setp.ne.b16 again, $0, seen; @again bra AGAIN; DONE: }",
                       bf16_sum_code(l->target), how);
  const char *operation = operation_of(l->e, op, access);
  if (!needs_old_value(op, access))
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

// The words of data give way to the old ones. Their tied inputs, the guard and the address follow.
static const char *vector_instruction_of(const Addresses *addresses, size_t words, int64_t offset) {
  Emitter *e = addresses->l->e;
  const Op *op = addresses->op;
  const char *data = emit_operand_list(e, 0, words, false);
  const char *address = tile_format(e->arena, "[$%zu+%lld]", 2 * words + 1, (long long)offset);
  if (tile_is_multimem_access(op))
    return tile_format(e->arena, "@$%zu %s %s, %s;", 2 * words,
                       multimem_opcode_of(e, op, &addresses->access, ORDER_RELAXED, words),
                       op->kind == OP_LOAD ? data : address, op->kind == OP_LOAD ? address : data);
  TypeKind kind = addresses->access.type->element->kind;
  const char *how = tile_format(e->arena, "relaxed.%s.global.add%s%s.%s", scope_of(op),
                                kind == TYPE_F32 ? "" : ".noftz", vector_suffix(e, words), word_types[kind]);
  if (needs_old_value(op, &addresses->access))
    return tile_format(e->arena, "@$%zu atom.%s %s, %s, %s;", 2 * words, how, data, address, data);
  return tile_format(e->arena, "@$%zu red.%s %s, %s;", 2 * words, how, address, data);
}

// Each element is still accessed atomically on its own.
static Regs access_vector(const Addresses *addresses, const Vectors *vectors, size_t vector, Reg is_first) {
  Emitter *e = addresses->l->e;
  Regs words = lower_data_words(addresses, vectors, vector);
  Reg runs = emit_both(e, is_first, lower_is_valid(addresses, lower_vector_index(vectors, vector, 0)));
  int64_t constant = 0;
  Reg address = lower_address(addresses, lower_vector_index(vectors, vector, 0), &constant);
  Regs inputs = words;
  VECTOR_PUSH(e->arena, &inputs, runs ? runs : emit_integer(e->i1, 1));
  VECTOR_PUSH(e->arena, &inputs, address);
  const char *code = vector_instruction_of(addresses, words.count, constant);
  Regs old = emit_assembly(e, (Assembly){code, inputs, e->i32, words.count, true});
  return emit_unpack(e, old, addresses->element, vectors->size);
}

static Regs access_vectors(const Addresses *addresses, const Vectors *vectors) {
  Lowering *l = addresses->l;
  MemoryOrder order = uses_fences(addresses) ? ORDER_RELAXED : (MemoryOrder)tile_op_integer(addresses->op, ATTR_ORDER);
  const char *code = instruction_of(l, addresses->op, &addresses->access, order);
  uint32_t held = tile_layout_register_bits(addresses->layout);
  Reg is_first = lower_is_first_replica(l, addresses->layout);
  Regs results = emit_new_regs(l->e, vectors->count * vectors->size);
  for (size_t vector = 0; vector < vectors->count; vector++) {
    Regs old = vectors->size > 1
                   ? access_vector(addresses, vectors, vector, is_first)
                   : REGS(access_element(addresses, code, lower_vector_index(vectors, vector, 0), is_first));
    for (size_t i = 0; i < old.count; i++)
      results.items[gather_bits(lower_vector_index(vectors, vector, i), held)] = old.items[i];
  }
  return results;
}

void lower_atomic(Lowering *l, const Op *op) {
  if (tile_is_bulk_reduction(op)) {
    lower_bulk_reduction(l, op);
    return;
  }
  const Value *tile = op->kind == OP_STORE ? tile_operand(op, ACCESS_DATA) : tile_result(op, 0);
  const Layout *layout = tile_value_layout(tile);
  Addresses addresses = lower_addresses(l, op, layout);
  if (!tile_moves_vectors(l->target, op))
    addresses.width = (AccessWidth){0};
  MemoryOrder order = (MemoryOrder)tile_op_integer(op, ATTR_ORDER);
  if (uses_fences(&addresses) && (order == ORDER_RELEASE || order == ORDER_ACQ_REL))
    emit_ptx(l->e, NULL, NO_REGS, "fence.acq_rel.%s;", scope_of(op));
  Regs results = lower_move_widely(&addresses, access_vectors);
  if (uses_fences(&addresses) && acquires(op))
    emit_ptx(l->e, NULL, NO_REGS, "fence.acq_rel.%s;", scope_of(op));
  if (op->kind != OP_STORE && tile->uses)
    lower_bind(l, tile,
               lower_fetch_from(l, op, results, tile_layout_distinct_threads(layout), lower_replica_bits(l, layout),
                                emit_i32(l->e, 0)));
}
