// Moves between tensor memory and registers, and copies to it from shared memory.
//
// In the shape 32x32b, thread t has lane t, and its registers are consecutive columns. In 16x32bx2 it has lane t % 16,
// and the columns of threads 16 to 31 start further on, by an immediate.
#include "Sim/Decoder.h"
#include "Sim/Tmem.h"

// The instruction's `count` is the number of lanes in its shape.
static bool is_within_quarter(Warp *warp, const Instruction *instruction, uint32_t first) {
  uint32_t own = place_in_cta(warp) % GROUP_WARPS * QUARTER_LANES;
  uint32_t count = (uint32_t)instruction->count;
  if (first >= own && first + count <= own + QUARTER_LANES && first % count == 0)
    return true;
  tile_sim_fault(warp, 0, "wrong lanes: warp %u may use lanes %u to %u of tensor memory, %u at a time, found %u to %u",
                 place_in_cta(warp), own, own + QUARTER_LANES - 1, count, first, first + count - 1);
  return false;
}

static void move_part(Warp *warp, const Instruction *instruction, const Operand *registers, uint32_t address,
                      uint32_t first_thread) {
  TmemAccessor accessor = {warp, ALL_LANES, (TmemUse)instruction->variant};
  uint32_t bands = (uint32_t)low_mask(instruction->count / BAND_LANES) << tmem_lane(address) / BAND_LANES;
  TmemView view = tile_sim_access_tmem(&accessor, bands, tmem_column(address), registers->count);
  for (uint32_t i = 0; view.words && i < registers->count; i++) {
    uint64_t *row = element_of(warp, registers, i) + first_thread;
    for (uint32_t lane = 0; lane < (uint32_t)instruction->count; lane++) {
      uint32_t *word = lane_of(view, tmem_lane(address) + lane) + i;
      if (accessor.use == USE_STORE)
        *word = (uint32_t)row[lane];
      else
        row[lane] = *word;
    }
  }
}

static void execute_move(Warp *warp, const Instruction *instruction, Lanes lanes) {
  bool stores = instruction->variant == USE_STORE;
  bool is_split = instruction->count == BAND_LANES;
  const Operand *place = &instruction->operands[!stores];
  const Operand *registers = &instruction->operands[stores ? 1 + is_split : 0];
  uint32_t address = tmem_address(warp, place, 0);
  if (!tile_sim_require_uniform(warp, lanes, place) || !is_within_quarter(warp, instruction, tmem_lane(address)) ||
      !tile_sim_use_form(warp, 0, "tcgen05.%s %s.x%u", stores ? "st" : "ld", is_split ? "16x32bx2" : "32x32b",
                         registers->count))
    return;
  move_part(warp, instruction, registers, address, 0);
  if (is_split)
    move_part(warp, instruction, registers, address + (uint32_t)place[1].value, BAND_LANES);
}

// 32 lines of 16 bytes go to each quarter.
static void copy_to_quarters(Warp *warp, const Instruction *instruction, uint32_t lane) {
  uint32_t address = tmem_address(warp, &instruction->operands[0], lane);
  SharedMatrix matrix = {0};
  if (!tile_sim_describe_matrix(warp, lane, row_of(warp, instruction, 1)[lane], &matrix) ||
      !tile_sim_use_form(warp, lane, "tcgen05.cp 32x128b.warpx4 to lane %u, span %u", tmem_lane(address), matrix.span))
    return;
  Accessor accessor = tile_sim_mma_accessor(warp, lane);
  TmemView view = tile_sim_access_tmem(&(TmemAccessor){warp, 1U << lane, USE_COPY}, ALL_BANDS, tmem_column(address),
                                       CHUNK_SIZE / sizeof(uint32_t));
  for (uint32_t line = 0; view.words && line < TMEM_LANES; line++)
    tile_sim_read_chunk(&accessor, matrix, line % QUARTER_LANES, 0, lane_of(view, line));
}

static void execute_copy(Warp *warp, const Instruction *instruction, Lanes lanes) {
  FOR_EACH_LANE (lane, lanes)
    copy_to_quarters(warp, instruction, lane);
}

static bool decode_move(Decoder *decoder, Instruction *instruction) {
  static const char *const patterns[2][2] = {{"Ra", "Rac"}, {"aV", "acV"}};
  bool stores = instruction->variant == USE_STORE;
  int shape = tile_sim_take_one(decoder, "32x32b 16x32bx2");
  int log2_count = tile_sim_take_one(decoder, "x1 x2 x4 x8 x16 x32 x64 x128");
  instruction->count = shape ? BAND_LANES : QUARTER_LANES;
  return shape >= 0 && log2_count >= 0 && tile_sim_take_aligned(decoder) &&
         tile_sim_match_operands(decoder, patterns[stores][shape]) &&
         instruction->operands[stores ? 1 + shape : 0].count == 1U << log2_count &&
         (!shape || instruction->operands[stores ? 1 : 2].value < TMEM_COLUMNS);
}

static bool decode_copy(Decoder *decoder, Instruction *instruction) {
  (void)instruction;
  return tile_sim_take(decoder, "cta_group::1") && tile_sim_take(decoder, "32x128b") &&
         tile_sim_take(decoder, "warpx4");
}

const Opcode tile_sim_tmem_move_opcodes[] = {
    {"tcgen05.ld", decode_move, NULL, "b32", .variant = USE_LOAD, execute_move},
    {"tcgen05.st", decode_move, NULL, "b32", .variant = USE_STORE, execute_move},
    {"tcgen05.cp", decode_copy, "av", .execute = execute_copy},
    {0},
};
