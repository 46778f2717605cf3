// Instructions that exchange values between lanes. Only bar.warp.sync orders memory.
#include "Sim/Decoder.h"
#include "Sim/Machine.h"

#include <string.h>

enum { SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_BUTTERFLY, SHUFFLE_INDEX };
enum { VOTE_ALL, VOTE_ANY, VOTE_UNIFORM, VOTE_BALLOT };
enum { REDUCE_ADD, REDUCE_MINIMUM, REDUCE_MAXIMUM, REDUCE_AND, REDUCE_OR, REDUCE_XOR };

static Lanes members_of(const Warp *warp, const Instruction *instruction, Lanes lanes, uint32_t lane) {
  return lanes & (Lanes)row_of(warp, instruction, (int)instruction->operand_count - 1)[lane];
}

static void execute_shuffle(Warp *warp, const Instruction *instruction, Lanes lanes) {
  uint64_t values[WARP_SIZE];
  memcpy(values, row_of(warp, instruction, 1), sizeof values);
  FOR_EACH_LANE (lane, lanes) {
    int self = (int)lane;
    int distance = (int)(row_of(warp, instruction, 2)[lane] & 31);
    uint64_t control = row_of(warp, instruction, 3)[lane];
    int segment = (int)(control >> 8 & 31);
    int bound = (self & segment) | ((int)(control & 31) & ~segment);
    int sources[] = {self - distance, self + distance, self ^ distance, (self & segment) | (distance & ~segment)};
    int source = sources[instruction->variant];
    bool in_range = instruction->variant == SHUFFLE_UP ? source >= bound : source <= bound;
    source = in_range ? source : self;
    bool takes_part = members_of(warp, instruction, lanes, lane) >> source & 1;
    row_of(warp, instruction, 0)[lane] = takes_part ? values[source] : warp->block->machine->poison;
    if (instruction->operands[0].kind == OPERAND_PAIR)
      element_of(warp, &instruction->operands[0], 1)[lane] = in_range;
  }
}

static void execute_vote(Warp *warp, const Instruction *instruction, Lanes lanes) {
  Lanes ballot = 0;
  FOR_EACH_LANE (lane, lanes)
    ballot |= (Lanes)((row_of(warp, instruction, 1)[lane] & 1) != instruction->operands[1].negated) << lane;
  FOR_EACH_LANE (lane, lanes) {
    Lanes members = members_of(warp, instruction, lanes, lane);
    Lanes ayes = ballot & members;
    Lanes results[] = {[VOTE_ALL] = ayes == members,
                       [VOTE_ANY] = ayes != 0,
                       [VOTE_UNIFORM] = !ayes || ayes == members,
                       [VOTE_BALLOT] = ayes};
    row_of(warp, instruction, 0)[lane] = results[instruction->variant];
  }
}

static void execute_reduce(Warp *warp, const Instruction *instruction, Lanes lanes) {
  int64_t values[WARP_SIZE];
  for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
    values[lane] = (int64_t)extend(instruction->type, row_of(warp, instruction, 1)[lane]);
  FOR_EACH_LANE (lane, lanes) {
    int64_t total = values[lane];
    FOR_EACH_LANE (other, members_of(warp, instruction, lanes, lane) & ~(1U << lane)) {
      int64_t value = values[other];
      int64_t results[] = {[REDUCE_ADD] = total + value,
                           [REDUCE_MINIMUM] = smaller(total, value),
                           [REDUCE_MAXIMUM] = larger(total, value),
                           [REDUCE_AND] = total & value,
                           [REDUCE_OR] = total | value,
                           [REDUCE_XOR] = total ^ value};
      total = results[instruction->variant];
    }
    row_of(warp, instruction, 0)[lane] = (uint64_t)total;
  }
}

static void execute_elect(Warp *warp, const Instruction *instruction, Lanes lanes) {
  FOR_EACH_LANE (lane, lanes) {
    uint32_t leader = first_lane(members_of(warp, instruction, lanes, lane) | 1U << lane);
    element_of(warp, &instruction->operands[0], 0)[lane] = leader;
    element_of(warp, &instruction->operands[0], 1)[lane] = lane == leader;
  }
}

static void execute_active_mask(Warp *warp, const Instruction *instruction, Lanes lanes) {
  FOR_EACH_LANE (lane, lanes)
    row_of(warp, instruction, 0)[lane] = lanes;
}

static void execute_synchronize(Warp *warp, const Instruction *instruction, Lanes lanes) {
  while (lanes) {
    Lanes members = members_of(warp, instruction, lanes, first_lane(lanes)) | 1U << first_lane(lanes);
    tile_sim_synchronize_lanes(warp, members);
    lanes &= ~members;
  }
}

static bool decode_members(Decoder *decoder, Instruction *instruction) {
  (void)decoder;
  instruction->gather = GATHER_MEMBERS;
  return true;
}

static bool decode_mode(Decoder *decoder, Instruction *instruction, const char *modes) {
  return (instruction->variant = tile_sim_take_one(decoder, modes)) >= 0 && decode_members(decoder, instruction);
}

static bool decode_shuffle(Decoder *decoder, Instruction *instruction) {
  return decode_mode(decoder, instruction, "up down bfly idx");
}

static bool decode_vote(Decoder *decoder, Instruction *instruction) {
  return decode_mode(decoder, instruction, "all any uni ballot");
}

static bool decode_reduce(Decoder *decoder, Instruction *instruction) {
  return decode_mode(decoder, instruction, "add min max and or xor");
}

static bool decode_elect(Decoder *decoder, Instruction *instruction) {
  return instruction->operands[0].kind == OPERAND_PAIR && decode_members(decoder, instruction);
}

const Opcode tile_sim_warp_opcodes[] = {
    {"shfl.sync", decode_shuffle, "pvvvv", "b32", .execute = execute_shuffle},
    {"vote.sync", decode_vote, "rnv", "pred b32", .execute = execute_vote},
    {"redux.sync", decode_reduce, "rvv", "u32 s32 b32", .execute = execute_reduce},
    {"elect.sync", decode_elect, "pv", .execute = execute_elect},
    {"activemask", tile_sim_decode_plain, "r", "b32", .execute = execute_active_mask},
    {"bar.warp.sync", decode_members, "v", .execute = execute_synchronize},
    {0},
};
