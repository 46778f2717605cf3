// Moves, selections, comparisons and conversions of addresses.
#include "Sim/Decoder.h"
#include "Sim/Machine.h"

#include <math.h>

#define MOVABLE "b32 b64 b16 u32 u64 u16 s32 s64 s16 f32 f64"
#define COMPARABLE MOVABLE " f16 f16x2 bf16 bf16x2"

// A comparison is the set of outcomes that make it true.
enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };
enum { COMBINE_NONE = -1, COMBINE_AND, COMBINE_OR, COMBINE_XOR };

LANE_FUNCTION(copy) {
  return a;
}

LANE_FUNCTION(choose) {
  return c & 1 ? a : b;
}

static void execute_pack(Warp *warp, const Instruction *instruction, Lanes lanes) {
  const Operand *parts = &instruction->operands[1];
  int bits = instruction->type->bits / (int)parts->count;
  FOR_EACH_LANE (lane, lanes) {
    uint64_t whole = 0;
    for (uint32_t i = parts->count; i-- > 0;)
      whole = whole * (low_mask(bits) + 1) + (element_of(warp, parts, i)[lane] & low_mask(bits));
    row_of(warp, instruction, 0)[lane] = whole;
  }
}

static void execute_unpack(Warp *warp, const Instruction *instruction, Lanes lanes) {
  const Operand *parts = &instruction->operands[0];
  int bits = instruction->type->bits / (int)parts->count;
  FOR_EACH_LANE (lane, lanes) {
    uint64_t whole = row_of(warp, instruction, 1)[lane];
    for (uint32_t i = 0; i < parts->count; i++)
      element_of(warp, parts, i)[lane] = whole >> i * bits;
  }
}

// Time is the number of instructions that the launch has run.
static void execute_read_clock(Warp *warp, const Instruction *instruction, Lanes lanes) {
  FOR_EACH_LANE (lane, lanes)
    row_of(warp, instruction, 0)[lane] = warp->block->machine->clock + warp->block->now;
}

static bool decode_move(Decoder *decoder, Instruction *instruction) {
  if (tile_sim_match_operands(decoder, "rv")) {
    if (decoder->kernel->rows.items[instruction->rows[1]].kind == ROW_CLOCK)
      instruction->execute = execute_read_clock;
    return true;
  }
  bool packs = tile_sim_match_operands(decoder, "rV");
  instruction->execute = packs ? execute_pack : execute_unpack;
  return (packs || tile_sim_match_operands(decoder, "Rv")) && is_power_of_two(instruction->operands[packs].count) &&
         instruction->operands[packs].count <= (uint32_t)size_of_type(instruction->type);
}

static bool holds(const Instruction *instruction, uint64_t a, uint64_t b) {
  const PtxType *type = instruction->type;
  if (type->kind != SCALAR_FLOAT) {
    uint64_t bias = (uint64_t)(type->kind == SCALAR_SIGNED) << 63;
    a = extend(type, a) ^ bias;
    b = extend(type, b) ^ bias;
    return instruction->variant & (a < b ? LESS : a == b ? EQUAL : GREATER);
  }
  double x = tile_float_decode(type->format, a);
  double y = tile_float_decode(type->format, b);
  if (instruction->flags & FLAG_FLUSH) {
    x = tile_float_flush(type->format, x);
    y = tile_float_flush(type->format, y);
  }
  return instruction->variant & (x < y ? LESS : x == y ? EQUAL : x > y ? GREATER : UNORDERED);
}

static bool combine(const Instruction *instruction, bool outcome, uint64_t predicate) {
  if (instruction->count == COMBINE_NONE)
    return outcome;
  bool other = (predicate & 1) != instruction->operands[3].negated;
  return instruction->count == COMBINE_AND  ? outcome && other
         : instruction->count == COMBINE_OR ? outcome || other
                                            : outcome != other;
}

LANE_FUNCTION(compare) {
  return combine(instruction, holds(instruction, a, b), c);
}

// The second result is for the upper halves of packed operands, and otherwise the complement.
static void execute_compare_to_pair(Warp *warp, const Instruction *instruction, Lanes lanes) {
  FOR_EACH_LANE (lane, lanes) {
    uint64_t a = row_of(warp, instruction, 1)[lane];
    uint64_t b = row_of(warp, instruction, 2)[lane];
    uint64_t c = row_of(warp, instruction, 3)[lane];
    bool first = holds(instruction, a, b);
    bool second = instruction->type->count == 2 ? holds(instruction, a >> 16, b >> 16) : !first;
    element_of(warp, &instruction->operands[0], 0)[lane] = combine(instruction, first, c);
    element_of(warp, &instruction->operands[0], 1)[lane] = combine(instruction, second, c);
  }
}

LANE_FUNCTION(compare_to_value) {
  const PtxType *to = instruction->result_type;
  int count = instruction->type->count;
  uint64_t truth = to->kind == SCALAR_FLOAT ? tile_float_encode(to->format, 1, FLOAT_NEAREST_EVEN, false)
                                            : low_mask(to->bits / count);
  uint64_t result = 0;
  for (int shift = 0; shift < 16 * count; shift += 16)
    result |= compare(instruction, a >> shift, b >> shift, c, 0) ? truth << shift : 0;
  return result;
}

static bool decode_comparison(Decoder *decoder, Instruction *instruction) {
  int outcomes = tile_sim_take_one(decoder, "lt eq le gt ne ge num nan ltu equ leu gtu neu geu");
  int unsigned_outcomes = tile_sim_take_one(decoder, "lo - ls hi - hs");
  instruction->variant = (int)larger(outcomes, unsigned_outcomes) + 1;
  instruction->count = tile_sim_take_one(decoder, "and or xor");
  tile_sim_take_flag(decoder, "ftz", FLAG_FLUSH);
  if (instruction->operands[0].kind == OPERAND_PAIR)
    instruction->execute = execute_compare_to_pair;
  return instruction->variant && instruction->operand_count == (instruction->count == COMBINE_NONE ? 3 : 4);
}

static bool decode_set(Decoder *decoder, Instruction *instruction) {
  instruction->result_type = instruction->type;
  instruction->type = tile_sim_take_type(decoder, COMPARABLE);
  return instruction->type && decode_comparison(decoder, instruction);
}

LANE_FUNCTION(to_generic) {
  return instruction->space == SPACE_GLOBAL ? a : window_of(instruction->space) + (uint32_t)a;
}

LANE_FUNCTION(from_generic) {
  return a - window_of(instruction->space);
}

LANE_FUNCTION(is_in_space) {
  return space_of(a) == instruction->space;
}

static bool decode_space(Decoder *decoder, Instruction *instruction) {
  tile_sim_take_space(decoder, &instruction->operands[1]);
  return instruction->space != SPACE_GENERIC;
}

const Opcode tile_sim_move_opcodes[] = {
    {"mov", decode_move, NULL, MOVABLE " pred", copy},
    {"selp", tile_sim_decode_plain, "rvvv", MOVABLE, choose},
    {"setp", decode_comparison, "pvv?n", COMPARABLE, compare},
    {"set", decode_set, "rvv?n", COMPARABLE, compare_to_value},
    {"cvta", decode_space, "rv", "u64", to_generic},
    {"cvta.to", decode_space, "rv", "u64", from_generic},
    {"isspacep", decode_space, "rv", NULL, is_in_space},
    {0},
};
