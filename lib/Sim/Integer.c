// Integer arithmetic, logic and bit fields.
#include "Sim/Decoder.h"
#include "Sim/Machine.h"

#define INTEGERS "s32 s64 u32 u64 s16 u16"
#define BITS "b32 b64 b16"

enum { PART_LOW, PART_HIGH, PART_WIDE };
enum { CARRY_ADD, CARRY_SUBTRACT, CARRY_MULTIPLY_ADD };

static bool is_less(const PtxType *type, uint64_t a, uint64_t b) {
  a = extend(type, a);
  b = extend(type, b);
  return type->kind == SCALAR_SIGNED ? (int64_t)a < (int64_t)b : a < b;
}

static uint64_t saturate(int64_t value) {
  return (uint64_t)larger(smaller(value, INT32_MAX), INT32_MIN);
}

LANE_FUNCTION(add) {
  return a + b;
}

LANE_FUNCTION(add_pairs) {
  return (uint16_t)(a + b) | ((a >> 16) + (b >> 16)) << 16;
}

LANE_FUNCTION(add_saturating) {
  return saturate((int64_t)(int32_t)a + (int32_t)b);
}

LANE_FUNCTION(subtract) {
  return a - b;
}

LANE_FUNCTION(subtract_saturating) {
  return saturate((int64_t)(int32_t)a - (int32_t)b);
}

// `mul` is `mad` whose missing operand reads as zero.
LANE_FUNCTION(multiply_low) {
  return a * b + c;
}

LANE_FUNCTION(multiply_wide) {
  return extend(instruction->type, a) * extend(instruction->type, b) + c;
}

LANE_FUNCTION(multiply_high) {
  const PtxType *type = instruction->type;
  if (type->bits < 64)
    return (extend(type, a) * extend(type, b) >> type->bits) + c;
  uint64_t high = (uint64_t)((__uint128_t)a * b >> 64);
  if (type->kind == SCALAR_SIGNED)
    high -= (a >> 63 ? b : 0) + (b >> 63 ? a : 0);
  return high + c;
}

LANE_FUNCTION(multiply_24) {
  PtxType narrow = {.kind = instruction->type->kind, .bits = 24};
  return (extend(&narrow, a) * extend(&narrow, b) >> (instruction->count == PART_HIGH ? 16 : 0)) + c;
}

// PTX leaves division by zero unspecified; a GPU gives all ones.
LANE_FUNCTION(divide) {
  a = extend(instruction->type, a);
  b = extend(instruction->type, b);
  if (!b)
    return UINT64_MAX;
  if (instruction->type->kind != SCALAR_SIGNED)
    return a / b;
  return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

LANE_FUNCTION(take_remainder) {
  return extend(instruction->type, b) ? a - divide(instruction, a, b, 0, 0) * b : UINT64_MAX;
}

LANE_FUNCTION(negate) {
  return -a;
}

LANE_FUNCTION(take_magnitude) {
  return is_less(instruction->type, a, 0) ? -a : a;
}

LANE_FUNCTION(add_difference) {
  return (is_less(instruction->type, a, b) ? b - a : a - b) + c;
}

LANE_FUNCTION(take_extreme) {
  const PtxType *type = instruction->type;
  uint64_t result = 0;
  for (int shift = 0; shift < 16 * type->count; shift += 16) {
    uint64_t chosen = (is_less(type, a >> shift, b >> shift) == instruction->variant ? b : a) >> shift;
    if (!(instruction->flags & FLAG_RELU) || !is_less(type, chosen, 0))
      result |= (chosen & low_mask(type->bits)) << shift;
  }
  return result;
}

LANE_FUNCTION(dot_bytes) {
  PtxType first = {.kind = instruction->type->kind, .bits = 8};
  PtxType second = {.kind = instruction->second_type->kind, .bits = 8};
  for (int shift = 0; shift < 32; shift += 8)
    c += extend(&first, a >> shift) * extend(&second, b >> shift);
  return c;
}

LANE_FUNCTION(bitwise_and) {
  return a & b;
}

LANE_FUNCTION(bitwise_or) {
  return a | b;
}

LANE_FUNCTION(bitwise_xor) {
  return a ^ b;
}

LANE_FUNCTION(bitwise_not) {
  return ~a;
}

LANE_FUNCTION(logical_not) {
  return !extend(instruction->type, a);
}

LANE_FUNCTION(look_up_bits) {
  uint64_t result = 0;
  for (int entry = 0; entry < 8; entry++)
    if (d >> entry & 1)
      result |= (entry & 4 ? a : ~a) & (entry & 2 ? b : ~b) & (entry & 1 ? c : ~c);
  return result;
}

LANE_FUNCTION(shift_left) {
  return (uint32_t)b < 64 ? a << (uint32_t)b : 0;
}

LANE_FUNCTION(shift_right) {
  a = extend(instruction->type, a);
  if (instruction->type->kind == SCALAR_SIGNED)
    return (uint64_t)((int64_t)a >> smaller((uint32_t)b, 63));
  return (uint32_t)b < 64 ? a >> (uint32_t)b : 0;
}

// A position or a width, under .clamp or .wrap.
static int limit_to_word(const Instruction *instruction, uint64_t amount) {
  return (int)(instruction->flags & FLAG_SATURATE ? smaller((uint32_t)amount, 32) : (int64_t)(amount & 31));
}

LANE_FUNCTION(shift_funnel) {
  uint64_t both = b << 32 | (uint32_t)a;
  int amount = limit_to_word(instruction, c);
  return instruction->variant ? both >> amount : both << amount >> 32;
}

LANE_FUNCTION(make_mask) {
  return low_mask(limit_to_word(instruction, b)) << limit_to_word(instruction, a);
}

LANE_FUNCTION(extend_field) {
  PtxType field = {.kind = instruction->type->kind, .bits = limit_to_word(instruction, b)};
  return field.bits ? extend(&field, a) : 0;
}

LANE_FUNCTION(count_ones) {
  return (uint64_t)count_bits(extend(instruction->type, a));
}

LANE_FUNCTION(count_leading_zeros) {
  a = extend(instruction->type, a);
  return (uint64_t)(instruction->type->bits - (a ? log2_floor(a) + 1 : 0));
}

LANE_FUNCTION(find_top_bit) {
  const PtxType *type = instruction->type;
  a = (is_less(type, a, 0) ? ~a : a) & low_mask(type->bits);
  if (!a)
    return UINT32_MAX;
  return (uint64_t)(instruction->variant ? type->bits - 1 - log2_floor(a) : log2_floor(a));
}

LANE_FUNCTION(reverse_bits) {
  uint64_t result = 0;
  for (int bit = 0; bit < instruction->type->bits; bit++)
    result = result << 1 | (a >> bit & 1);
  return result;
}

LANE_FUNCTION(extract_field) {
  PtxType field = {.kind = instruction->type->kind, .bits = (int)smaller((uint8_t)c, 64)};
  return field.bits ? extend(&field, shift_right(instruction, a, (uint8_t)b, 0, 0)) : 0;
}

LANE_FUNCTION(insert_field) {
  if ((uint8_t)c >= 64)
    return b;
  uint64_t mask = low_mask((uint8_t)d) << (uint8_t)c;
  return (b & ~mask) | (a << (uint8_t)c & mask);
}

LANE_FUNCTION(permute_bytes) {
  // The selectors of .f4e, .b4e, .rc8, .ecl, .ecr and .rc16.
  static const uint16_t modes[][4] = {{0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
                                      {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
                                      {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
  uint64_t both = b << 32 | (uint32_t)a;
  uint64_t selectors = instruction->variant < 0 ? c : modes[instruction->variant][c & 3];
  uint64_t result = 0;
  for (int i = 0; i < 4; i++, selectors >>= 4) {
    uint64_t byte = (uint8_t)(both >> (selectors & 7) * 8);
    result |= (selectors & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
  }
  return result;
}

static void execute_with_carry(Warp *warp, const Instruction *instruction, Lanes lanes) {
  uint64_t mask = low_mask(instruction->type->bits);
  uint64_t *carry = warp->rows[CARRY_ROW];
  FOR_EACH_LANE (lane, lanes) {
    uint64_t a = row_of(warp, instruction, 1)[lane];
    uint64_t b = row_of(warp, instruction, 2)[lane];
    if (instruction->variant == CARRY_MULTIPLY_ADD) {
      a = instruction->compute(instruction, a, b, 0, 0);
      b = row_of(warp, instruction, 3)[lane];
    }
    __uint128_t term = (__uint128_t)(b & mask) + (instruction->flags & FLAG_CARRY_IN ? carry[lane] : 0);
    __uint128_t result = instruction->variant == CARRY_SUBTRACT ? (a & mask) - term : (a & mask) + term;
    row_of(warp, instruction, 0)[lane] = (uint64_t)result;
    if (instruction->flags & FLAG_CARRY_OUT)
      carry[lane] = (uint64_t)(result >> instruction->type->bits) & 1;
  }
}

// addc, subc and madc differ from add, sub and mad by their fourth letter.
static void take_carry(Decoder *decoder, Instruction *instruction) {
  if (instruction->opcode[3] == 'c')
    instruction->flags |= FLAG_CARRY_IN;
  tile_sim_take_flag(decoder, "cc", FLAG_CARRY_OUT);
  if (instruction->flags & (FLAG_CARRY_IN | FLAG_CARRY_OUT))
    instruction->execute = execute_with_carry;
}

static bool decode_sum(Decoder *decoder, Instruction *instruction) {
  take_carry(decoder, instruction);
  if (!instruction->flags && instruction->type->bits == 32 && tile_sim_take(decoder, "sat"))
    instruction->compute = instruction->variant == CARRY_ADD ? add_saturating : subtract_saturating;
  return true;
}

static bool decode_product(Decoder *decoder, Instruction *instruction) {
  int part = tile_sim_take_one(decoder, "lo hi wide");
  instruction->compute = part == PART_LOW ? multiply_low : part == PART_HIGH ? multiply_high : multiply_wide;
  if (instruction->variant == CARRY_MULTIPLY_ADD && part != PART_WIDE)
    take_carry(decoder, instruction);
  return part >= 0;
}

static bool decode_product_24(Decoder *decoder, Instruction *instruction) {
  return (instruction->count = tile_sim_take_one(decoder, "lo hi")) >= 0;
}

static bool decode_extreme(Decoder *decoder, Instruction *instruction) {
  if (instruction->type->kind == SCALAR_SIGNED)
    tile_sim_take_flag(decoder, "relu", FLAG_RELU);
  return true;
}

static bool decode_dot(Decoder *decoder, Instruction *instruction) {
  return (instruction->second_type = tile_sim_take_type(decoder, "s32 u32"));
}

static bool decode_limited(Decoder *decoder, Instruction *instruction) {
  tile_sim_take_flag(decoder, "clamp", FLAG_SATURATE);
  return instruction->flags || tile_sim_take(decoder, "wrap");
}

static bool decode_permute(Decoder *decoder, Instruction *instruction) {
  instruction->variant = tile_sim_take_one(decoder, "f4e b4e rc8 ecl ecr rc16");
  return true;
}

const Opcode tile_sim_integer_opcodes[] = {
    {"add", decode_sum, "rvv", INTEGERS, add, CARRY_ADD},
    {"add", tile_sim_decode_plain, "rvv", "s16x2 u16x2", add_pairs},
    {"addc", decode_sum, "rvv", INTEGERS, add, CARRY_ADD},
    {"sub", decode_sum, "rvv", INTEGERS, subtract, CARRY_SUBTRACT},
    {"subc", decode_sum, "rvv", INTEGERS, subtract, CARRY_SUBTRACT},
    {"mul", decode_product, "rvv", INTEGERS},
    {"mad", decode_product, "rvvv", INTEGERS, NULL, CARRY_MULTIPLY_ADD},
    {"madc", decode_product, "rvvv", INTEGERS, NULL, CARRY_MULTIPLY_ADD},
    {"mul24", decode_product_24, "rvv", "s32 u32", multiply_24},
    {"mad24", decode_product_24, "rvvv", "s32 u32", multiply_24},
    {"div", tile_sim_decode_plain, "rvv", INTEGERS, divide},
    {"rem", tile_sim_decode_plain, "rvv", INTEGERS, take_remainder},
    {"neg", tile_sim_decode_plain, "rv", "s32 s64 s16", negate},
    {"abs", tile_sim_decode_plain, "rv", "s32 s64 s16", take_magnitude},
    {"sad", tile_sim_decode_plain, "rvvv", INTEGERS, add_difference},
    {"min", decode_extreme, "rvv", INTEGERS " s16x2 u16x2", take_extreme, false},
    {"max", decode_extreme, "rvv", INTEGERS " s16x2 u16x2", take_extreme, true},
    {"dp4a", decode_dot, "rvvv", "s32 u32", dot_bytes},
    {"and", tile_sim_decode_plain, "rvv", BITS " pred", bitwise_and},
    {"or", tile_sim_decode_plain, "rvv", BITS " pred", bitwise_or},
    {"xor", tile_sim_decode_plain, "rvv", BITS " pred", bitwise_xor},
    {"not", tile_sim_decode_plain, "rv", BITS " pred", bitwise_not},
    {"cnot", tile_sim_decode_plain, "rv", BITS, logical_not},
    {"lop3", tile_sim_decode_plain, "rvvvc", "b32", look_up_bits},
    {"shl", tile_sim_decode_plain, "rvv", BITS, shift_left},
    {"shr", tile_sim_decode_plain, "rvv", INTEGERS " " BITS, shift_right},
    {"shf.l", decode_limited, "rvvv", "b32", shift_funnel, false},
    {"shf.r", decode_limited, "rvvv", "b32", shift_funnel, true},
    {"bmsk", decode_limited, "rvv", "b32", make_mask},
    {"szext", decode_limited, "rvv", "s32 u32", extend_field},
    {"popc", tile_sim_decode_plain, "rv", "b32 b64", count_ones},
    {"clz", tile_sim_decode_plain, "rv", "b32 b64", count_leading_zeros},
    {"bfind", tile_sim_decode_plain, "rv", "s32 s64 u32 u64", find_top_bit, false},
    {"bfind.shiftamt", tile_sim_decode_plain, "rv", "s32 s64 u32 u64", find_top_bit, true},
    {"brev", tile_sim_decode_plain, "rv", "b32 b64", reverse_bits},
    {"bfe", tile_sim_decode_plain, "rvvv", "s32 s64 u32 u64", extract_field},
    {"bfi", tile_sim_decode_plain, "rvvvv", "b32 b64", insert_field},
    {"prmt", decode_permute, "rvvv", "b32", permute_bytes},
    {0},
};
