// ldmatrix, stmatrix and mma.sync.
#include "Sim/Decoder.h"
#include "Sim/Fragments.h"

#include <math.h>
#include <string.h>

enum { SIDE = 8 };

typedef uint16_t MatrixRow[SIDE];

// Where one half of a lane's register lies among the rows of the matrices.
static uint16_t *half_of(const Instruction *instruction, MatrixRow *rows, uint32_t matrix, uint32_t lane,
                         uint32_t half) {
  uint32_t row = lane / 4;
  uint32_t column = lane % 4 * 2 + half;
  return instruction->flags & FLAG_TRANSPOSE ? &rows[matrix * SIDE + column][row] : &rows[matrix * SIDE + row][column];
}

// Lane r gives the address of row r, and counts as the one that accesses it.
static bool move_rows(Warp *warp, const Instruction *instruction, MatrixRow *rows, bool stores) {
  Lanes givers = (Lanes)low_mask(SIDE * instruction->count);
  uint64_t addresses[WARP_SIZE];
  FOR_EACH_LANE (lane, givers) {
    Accessor accessor = tile_sim_accessor(warp, AGENT_THREAD, lane, 0);
    addresses[lane] = tile_sim_address(warp, &instruction->operands[!stores], instruction->space, lane);
    if (!(stores ? tile_sim_write(&accessor, addresses[lane], rows[lane], sizeof *rows, sizeof *rows)
                 : tile_sim_read(&accessor, addresses[lane], rows[lane], sizeof *rows, sizeof *rows)))
      return false;
  }
  tile_sim_count_request(warp->block->machine->stats, addresses, givers, sizeof *rows, stores);
  return true;
}

static void execute_load_matrix(Warp *warp, const Instruction *instruction, Lanes lanes) {
  MatrixRow rows[WARP_SIZE];
  if (!tile_sim_require_whole_warp(warp, lanes) || !move_rows(warp, instruction, rows, false))
    return;
  for (uint32_t matrix = 0; matrix < instruction->operands[0].count; matrix++)
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
      element_of(warp, &instruction->operands[0], matrix)[lane] =
          *half_of(instruction, rows, matrix, lane, 0) | (uint32_t)*half_of(instruction, rows, matrix, lane, 1) << 16;
}

static void execute_store_matrix(Warp *warp, const Instruction *instruction, Lanes lanes) {
  MatrixRow rows[WARP_SIZE];
  for (uint32_t matrix = 0; matrix < instruction->operands[1].count; matrix++)
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
      for (uint32_t half = 0; half < 2; half++)
        *half_of(instruction, rows, matrix, lane, half) =
            (uint16_t)(element_of(warp, &instruction->operands[1], matrix)[lane] >> 16 * half);
  if (tile_sim_require_whole_warp(warp, lanes))
    move_rows(warp, instruction, rows, true);
}

void tile_sim_read_fragment(const Warp *warp, const Operand *registers, Lines lines) {
  uint32_t packed = 32 / (uint32_t)lines.type->bits;
  uint32_t groups = lines.count / SIDE;
  for (uint32_t i = 0; i < registers->count; i++) {
    const uint64_t *row = element_of(warp, registers, i);
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++) {
      double *elements = line_of(lines, i % groups * SIDE + lane / 4) + (i / groups * 4 + lane % 4) * packed;
      for (uint32_t element = 0; element < packed; element++)
        elements[element] = element_value(lines.type, row[lane] >> element * lines.type->bits);
    }
  }
}

void tile_sim_multiply(Warp *warp, const Instruction *instruction, Lines a, Lines b, const Operand *addend,
                       Lanes accumulating) {
  bool saturates = instruction->flags & FLAG_FINITE;
  const PtxType *type = instruction->result_type;
  uint32_t packed = 32 / (uint32_t)type->bits;
  for (uint32_t lane = 0; lane < WARP_SIZE; lane++) {
    // A result may take the register of another addend, so all are read first.
    uint32_t addends[LONGEST_VECTOR];
    for (uint32_t i = 0; i < addend->count; i++)
      addends[i] = accumulating >> lane & 1 ? (uint32_t)element_of(warp, addend, i)[lane] : 0;
    for (uint32_t i = 0; i < addend->count; i++) {
      uint64_t result = 0;
      for (uint32_t part = 0, element = i * packed; part < packed; part++, element++) {
        double sum = dot(line_of(a, element / 2 % 2 * SIDE + lane / 4),
                         line_of(b, element / 4 * SIDE + lane % 4 * 2 + element % 2), a.k);
        result |= encode_sum(type, saturates, sum + element_value(type, addends[i] >> 16 * part)) << 16 * part;
      }
      element_of(warp, &instruction->operands[0], i)[lane] = result;
    }
  }
}

static void execute_product(Warp *warp, const Instruction *instruction, Lanes lanes) {
  double values[(FRAGMENT_ROWS + FRAGMENT_COLUMNS) * LONGEST_K];
  uint32_t k = (uint32_t)instruction->count;
  uint32_t row_count = instruction->operands[1].count * WARP_SIZE * 32 / (k * (uint32_t)instruction->type->bits);
  Lines a = {instruction->type, row_count, k, values};
  Lines b = {instruction->second_type, FRAGMENT_COLUMNS, k, line_of(a, a.count)};
  if (!tile_sim_require_whole_warp(warp, lanes))
    return;
  tile_sim_read_fragment(warp, &instruction->operands[1], a);
  tile_sim_read_fragment(warp, &instruction->operands[2], b);
  if (!instruction->scale_type || tile_sim_scale_fragments(warp, instruction, a, b))
    tile_sim_multiply(warp, instruction, a, b, &instruction->operands[3], ALL_LANES);
}

// Each sum is a chain of fused multiply-adds. Lane 4g + t holds B[t][g], and in register i, A[8i + g][t].
static void execute_double_product(Warp *warp, const Instruction *instruction, Lanes lanes) {
  enum { MOST_SUMS = 4 };
  const Operand *operands = instruction->operands;
  double a[WARP_SIZE];
  double b[WARP_SIZE];
  double sums[MOST_SUMS][WARP_SIZE];
  if (!tile_sim_require_whole_warp(warp, lanes))
    return;
  memcpy(b, element_of(warp, &operands[2], 0), sizeof b);
  for (uint32_t i = 0; i < operands[0].count; i++) {
    memcpy(a, element_of(warp, &operands[1], i / 2), sizeof a);
    memcpy(sums[i], element_of(warp, &operands[3], i), sizeof *sums);
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
      for (uint32_t k = 0; k < 4; k++)
        sums[i][lane] = fma(a[lane / 4 * 4 + k], b[(lane % 4 * 2 + i % 2) * 4 + k], sums[i][lane]);
  }
  for (uint32_t i = 0; i < operands[0].count; i++)
    memcpy(element_of(warp, &operands[0], i), sums[i], sizeof *sums);
}

static bool decode_matrix_access(Decoder *decoder, Instruction *instruction) {
  bool stores = instruction->execute == execute_store_matrix;
  int log2_count = tile_sim_take_one(decoder, "x1 x2 x4");
  tile_sim_take_flag(decoder, "trans", FLAG_TRANSPOSE);
  tile_sim_take_space(decoder, &instruction->operands[!stores]);
  instruction->count = (int)instruction->operands[stores].count;
  return tile_sim_take_aligned(decoder) && tile_sim_take(decoder, "m8n8") && log2_count >= 0 &&
         instruction->count == 1 << log2_count;
}

static bool has_counts(const Instruction *instruction, uint32_t accumulators, uint32_t a, uint32_t b) {
  const Operand *operands = instruction->operands;
  return operands[0].count == accumulators && operands[1].count == a && operands[2].count == b &&
         operands[3].count == accumulators;
}

static bool decode_product(Decoder *decoder, Instruction *instruction) {
  const PtxType *result = instruction->result_type = instruction->type;
  bool is_scaled = tile_sim_take(decoder, "block_scale");
  const char *floats = is_scaled ? "e4m3 e5m2 e2m1" : result->bits == 64 ? "f64" : "f16 bf16 tf32 e4m3 e5m2";
  const char *inputs = result->kind != SCALAR_FLOAT && !is_scaled ? "s8 u8" : floats;
  const PtxType *a = instruction->type = tile_sim_take_type(decoder, inputs);
  const PtxType *b = instruction->second_type = tile_sim_take_type(decoder, inputs);
  if (!a || !b || a->bits != b->bits || !tile_sim_take(decoder, result->name) || !tile_sim_take_aligned(decoder) ||
      !strstr(instruction->opcode, ".row.col") || !tile_sim_take(decoder, "row") || !tile_sim_take(decoder, "col") ||
      (!is_scaled && instruction->operand_count != 4))
    return false;
  if (a->bits == 64) {
    instruction->execute = execute_double_product;
    tile_sim_take(decoder, "rn");
    uint32_t groups = (uint32_t)(tile_sim_take_one(decoder, "m8n8k4 m16n8k4") + 1);
    return groups && has_counts(instruction, 2 * groups, groups, 1);
  }
  tile_sim_take_flag(decoder, "satfinite", FLAG_FINITE);
  if (a->kind != SCALAR_FLOAT && tile_sim_take(decoder, "m8n8k16")) {
    instruction->count = 16;
    return has_counts(instruction, 2, 1, 1);
  }
  instruction->count = 2 << (tile_sim_take_one(decoder, "m16n8k4 m16n8k8 m16n8k16 m16n8k32 m16n8k64") + 1);
  int bits = instruction->count * a->bits;
  return (bits == 128 || bits == 256) && has_counts(instruction, result->bits / 8, bits / 64, bits / 128) &&
         (!is_scaled || tile_sim_decode_scales(decoder, instruction));
}

const Opcode tile_sim_matrix_opcodes[] = {
    {"ldmatrix", decode_matrix_access, "Ra", "b16", .execute = execute_load_matrix},
    {"stmatrix", decode_matrix_access, "aV", "b16", .execute = execute_store_matrix},
    {"mma", decode_product, "RVVV?VVVV", "f32 f16 s32 f64", .execute = execute_product},
    {0},
};
