// Conversions to and from types of 8 bits or fewer, four elements at a time. The instructions that convert one integer
// run at a quarter of the rate of arithmetic, and those for fp8 take two elements for the price of one.
#include "Lowering/Lowering.h"

#include <string.h>

enum { WORD_ELEMENTS = 4 };

// Each digit of `choice`, from the lowest, picks a byte: 0 to 3 of `low`, or 4 to 7 of `high`.
static Reg pick_bytes(Emitter *e, Reg low, Reg high, int choice) {
  return emit_call(e, "llvm.nvvm.prmt", e->i32, REGS(low, high, emit_i32(e, choice)));
}

static void split_pair(Emitter *e, Reg pair, LLVMTypeRef element, Reg *results) {
  pair = emit_bitcast(e, pair, LLVMVectorType(element, 2));
  results[0] = emit_element(e, pair, 0);
  results[1] = emit_element(e, pair, 1);
}

// A byte that is laid into the mantissa of 1024 is added to it, and a subtraction leaves the byte.
static void bytes_to_f16(Emitter *e, Reg word, int bias, Reg *results) {
  Reg offset = LLVMConstReal(e->f16, 1024 + bias);
  Reg offsets = LLVMConstVector((Reg[]){offset, offset}, 2);
  for (int i = 0; i < WORD_ELEMENTS; i += 2) {
    Reg laid = emit_bitcast(e, pick_bytes(e, word, emit_i32(e, 0x64), 0x4140 + 0x101 * i), LLVMTypeOf(offsets));
    split_pair(e, emit_binary(e, LLVMFSub, laid, offsets), e->f16, results + i);
  }
}

// Likewise with 2^23.
static void bytes_to_f32(Emitter *e, Reg word, int bias, Reg *results) {
  for (int i = 0; i < WORD_ELEMENTS; i++) {
    Reg laid = emit_bitcast(e, pick_bytes(e, word, emit_i32(e, 0x4b000000), 0x7650 + i), e->f32);
    results[i] = emit_binary(e, LLVMFSub, laid, LLVMConstReal(e->f32, (1 << 23) + bias));
  }
}

// For numbers that bf16 holds exactly.
static void keep_upper_halves(Emitter *e, Reg *results) {
  for (int i = 0; i < WORD_ELEMENTS; i += 2) {
    Reg first = emit_as_integer(e, results[i]);
    split_pair(e, pick_bytes(e, first, emit_as_integer(e, results[i + 1]), 0x7632), e->bf16, results + i);
  }
}

static void widen_integers(Lowering *l, const Op *op, Regs four, Reg *results) {
  Emitter *e = l->e;
  TypeKind to = tile_result(op, 0)->type->element->kind;
  int bias = tile_op_integer(op, ATTR_SIGNED) ? 128 : 0;
  Reg word = emit_with(e, LLVMXor, emit_pack(e, four).items[0], (int64_t)bias * 0x01010101);
  (to == TYPE_F16 ? bytes_to_f16 : bytes_to_f32)(e, word, bias, results);
  if (to == TYPE_BF16)
    keep_upper_halves(e, results);
}

// The upper half is shifted down, and not unpacked: workaround UNPACKED_CONSTANT.
static void widen_fp8(Lowering *l, const Op *op, Regs four, Reg *results) {
  Emitter *e = l->e;
  TypeKind to = tile_result(op, 0)->type->element->kind;
  Reg word = emit_pack(e, four).items[0];
  for (int i = 0; i < WORD_ELEMENTS; i += 2) {
    Reg pair = NULL;
    if (tile_operand(op, 0)->type->element->kind == TYPE_F8E5M2) // the upper byte of an f16
      pair = pick_bytes(e, word, emit_i32(e, 0), 0x1404 + 0x1010 * i);
    else
      pair = emit_pure_ptx(e, e->i32, REGS(emit_with(e, LLVMLShr, word, 8 * (int64_t)i)),
                           "{ .reg .b16 low; cvt.u16.u32 low, $1; cvt.rn.f16x2.e4m3x2 $0, low; }");
    split_pair(e, pair, e->f16, results + i);
  }
  for (int i = 0; i < WORD_ELEMENTS && to != TYPE_F16; i++)
    results[i] = LLVMBuildFPExt(e->builder, results[i], e->f32, "");
  if (to == TYPE_BF16)
    keep_upper_halves(e, results);
}

// The byte of `table` that each of four digits below 8 chooses.
static Reg look_up_bytes(Emitter *e, uint64_t table, Reg digits) {
  return emit_call(e, "llvm.nvvm.prmt", e->i32,
                   REGS(emit_i32(e, (int32_t)table), emit_i32(e, (int32_t)(table >> 32)), digits));
}

// The eight magnitudes of f4 are 0, 0.5, 1, 1.5, 2, 3, 4 and 6.
static void widen_fp4(Lowering *l, const Op *op, Regs four, Reg *results) {
  Emitter *e = l->e;
  bool to_f16 = tile_result(op, 0)->type->element->kind == TYPE_F16;
  Reg digits = emit_i32(e, 0);
  for (int i = 0; i < WORD_ELEMENTS; i++)
    digits = emit_binary(e, LLVMOr, digits,
                         emit_with(e, LLVMShl, emit_resize(e, four.items[i], e->i32, false), 4 * (int64_t)i));
  Reg magnitudes = emit_with(e, LLVMAnd, digits, 0x7777);
  Reg signs = look_up_bytes(e, 0x8000, emit_with(e, LLVMAnd, emit_with(e, LLVMLShr, digits, 3), 0x1111));
  Reg upper =
      emit_binary(e, LLVMOr, signs, look_up_bytes(e, to_f16 ? 0x464442403e3c3800 : 0x404040403f3f3f00, magnitudes));
  Reg lower = to_f16 ? emit_i32(e, 0) : look_up_bytes(e, 0xc0804000c0800000, magnitudes);
  for (int i = 0; i < WORD_ELEMENTS; i += 2)
    split_pair(e, pick_bytes(e, lower, upper, 0x5140 + 0x1111 * i), to_f16 ? e->f16 : e->bf16, results + i);
}

static void narrow_to_fp8(Lowering *l, const Op *op, Regs four, Reg *results) {
  Emitter *e = l->e;
  Reg pairs[WORD_ELEMENTS / 2];
  for (size_t i = 0; i < WORD_ELEMENTS; i += 2) {
    Reg low = lower_widen_float(l, four.items[i], tile_operand(op, 0)->type->element);
    Reg high = lower_widen_float(l, four.items[i + 1], tile_operand(op, 0)->type->element);
    pairs[i / 2] = lower_round_to_fp8_pair(e, low, high, tile_result(op, 0)->type->element->kind);
  }
  Regs bytes = emit_unpack(e, emit_pack(e, (Regs){pairs, COUNT_OF(pairs)}), e->i8, WORD_ELEMENTS);
  memcpy(results, bytes.items, WORD_ELEMENTS * sizeof *results);
}

// Workaround LONE_CONVERSION
static void narrow_sums(Lowering *l, const Op *op, Regs four, Reg *results) {
  Emitter *e = l->e;
  bool to_f16 = tile_result(op, 0)->type->element->kind == TYPE_F16;
  for (size_t i = 0; i < WORD_ELEMENTS; i += 2) {
    Reg pair = emit_pure_ptx(e, e->i32, REGS(four.items[i + 1], four.items[i]), "cvt.rn.%sx2.f32 $0, $1, $2;",
                             to_f16 ? "f16" : "bf16");
    split_pair(e, pair, to_f16 ? e->f16 : e->bf16, results + i);
  }
}

static bool is_fp8(TypeKind kind) {
  return kind == TYPE_F8E4M3FN || kind == TYPE_F8E5M2;
}

static bool is_f16_bf16_or_f32(TypeKind kind) {
  return kind == TYPE_F16 || kind == TYPE_BF16 || kind == TYPE_F32;
}

typedef void ConvertFour(Lowering *l, const Op *op, Regs four, Reg *results);

// Whatever widens is exact, so its rounding mode does not matter.
static ConvertFour *conversion_for(const Lowering *l, const Op *op) {
  TypeKind from = tile_operand(op, 0)->type->element->kind;
  TypeKind to = tile_result(op, 0)->type->element->kind;
  if (op->kind == OP_ITOF)
    return from == TYPE_I8 && is_f16_bf16_or_f32(to) ? widen_integers : NULL;
  if (op->kind == OP_FTOF && from == TYPE_F4E2M1FN)
    return to == TYPE_F16 || to == TYPE_BF16 ? widen_fp4 : NULL;
  bool is_nearest = tile_op_integer(op, ATTR_ROUNDING) == ROUND_NEAREST_EVEN;
  if (op->kind == OP_FTOF && from == TYPE_F32 && (to == TYPE_F16 || to == TYPE_BF16))
    return is_nearest && tile_defined_by(tile_operand(op, 0), OP_WAIT) ? narrow_sums : NULL;
  if (op->kind != OP_FTOF || !tile_target_has(l->target, FEATURE_FP8))
    return NULL;
  if (is_fp8(from) && is_f16_bf16_or_f32(to))
    return widen_fp8;
  return is_f16_bf16_or_f32(from) && is_fp8(to) && is_nearest ? narrow_to_fp8 : NULL;
}

bool lower_packed_cast(Lowering *l, const Op *op) {
  ConvertFour *convert = conversion_for(l, op);
  Regs operands = lower_operand(l, op, 0);
  if (!convert || operands.count < WORD_ELEMENTS)
    return false;
  Regs results = emit_new_regs(l->e, operands.count);
  for (size_t i = 0; i < operands.count; i += WORD_ELEMENTS)
    convert(l, op, (Regs){operands.items + i, WORD_ELEMENTS}, results.items + i);
  lower_bind(l, tile_result(op, 0), results);
  return true;
}
