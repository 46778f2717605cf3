// tcgen05.mma, which one thread issues for the whole CTA.
//
// Row r of the accumulator, and of an A in tensor memory, is in lane r. With 64 rows, each quarter has 16 of them in
// one of its two bands. The scales of line r of A or B are bytes of lane r % 32 and column r / 32, in every quarter.
#include "Sim/Decoder.h"
#include "Sim/Tmem.h"

#include <inttypes.h>
#include <string.h>

enum { ACCUMULATOR, OPERAND_A, OPERAND_B, DESCRIPTOR, SCALES_OF_A, SCALES_OF_B };

// The fields of an instruction descriptor that are simulated. Sparsity, saturation and negation are not.
enum { PLAIN_FIELDS = 0x1f7f9fb0, SCALED_FIELDS = 0x78ff9fb0 };

#define KIND_NAMES "kind::f16 kind::tf32 kind::f8f6f4 kind::i8 kind::mxf8f6f4 kind::mxf4 kind::mxf4nvf4"

static const struct {
  const char *name;
  const char *types[8]; // by their code in the instruction descriptor
  int scales_in_32;     // how many scales a line has, if each serves 32 elements
} kinds[] = {
    {"f16", {"f16", "bf16"}},          {"tf32", {[2] = "tf32"}},
    {"f8f6f4", {"e4m3", "e5m2"}},      {"i8", {"u8", "s8"}},
    {"mxf8f6f4", {"e4m3", "e5m2"}, 1}, {"mxf4", {[1] = "e2m1"}, 2},
    {"mxf4nvf4", {[1] = "e2m1"}, 2},
};

typedef struct {
  Warp *warp;
  uint32_t lane;
  const Instruction *instruction; // its `variant` is the kind, and its `count` the scales of a line
  uint32_t descriptor;
  uint32_t first_lane; // of tensor memory
  Lines a, b;
  const PtxType *result_type, *scale_type;
} Mma;

static uint32_t field(uint64_t bits, int first, int count) {
  return (uint32_t)(bits >> first & low_mask(count));
}

static const PtxType *type_named(const char *name) {
  return name ? tile_ptx_type((Bytes){name, strlen(name)}) : NULL;
}

static bool is_transposed(const Mma *mma, int operand) {
  return field(mma->descriptor, operand == OPERAND_A ? 15 : 16, 1);
}

static uint32_t first_scale_byte(const Mma *mma, int operand) {
  return field(mma->descriptor, operand == SCALES_OF_A ? 29 : 4, 2);
}

static uint32_t address_in(const Mma *mma, int operand) {
  return tmem_address(mma->warp, &mma->instruction->operands[operand], mma->lane);
}

static uint32_t lane_of_row(const Mma *mma, uint32_t row) {
  return mma->a.count == TMEM_LANES ? row : mma->first_lane + row / BAND_LANES * QUARTER_LANES + row % BAND_LANES;
}

bool tile_sim_describe_matrix(Warp *warp, uint32_t lane, uint64_t descriptor, SharedMatrix *matrix) {
  static const uint32_t spans[] = {CHUNK_SIZE, 128, 64, 32};
  *matrix = (SharedMatrix){field(descriptor, 0, 16) << 4, field(descriptor, 16, 16) << 4,
                           field(descriptor, 32, 14) << 4, spans[descriptor >> 62]};
  // A base offset shifts the swizzle. Triton also sets one where there is no swizzle.
  uint32_t base_offset = matrix->span == CHUNK_SIZE ? field(descriptor, 49, 3) : 0;
  if (field(descriptor, 46, 16) == (base_offset << 3 | 1))
    return true;
  tile_sim_fault(warp, lane, "expected 1 in bits 46 to 61 of a matrix descriptor, found 0x%016" PRIx64, descriptor);
  return false;
}

static bool is_valid_operand(const Mma *mma, int operand, Lines lines) {
  bool in_tmem = mma->instruction->operands[operand].kind == OPERAND_ADDRESS;
  return lines.type && lines.count && lines.count <= MOST_COLUMNS &&
         (!is_transposed(mma, operand) || (!in_tmem && (lines.type->bits == 16 || lines.type->bits == 8) &&
                                           lines.count * lines.type->bits % (8 * CHUNK_SIZE) == 0));
}

static bool decode_descriptor(Mma *mma) {
  uint32_t bits = mma->descriptor;
  const char *const *types = kinds[mma->instruction->variant].types;
  bool is_scaled = mma->instruction->count;
  mma->a = (Lines){type_named(types[field(bits, 7, 3)]), field(bits, 24, 5) << 4};
  mma->b = (Lines){type_named(types[field(bits, 10, 3)]), field(bits, 17, 6) << 3};
  if (bits & ~(is_scaled ? SCALED_FIELDS : PLAIN_FIELDS) || !is_valid_operand(mma, OPERAND_A, mma->a) ||
      !is_valid_operand(mma, OPERAND_B, mma->b) || (mma->a.count != TMEM_LANES && mma->a.count != TMEM_LANES / 2))
    return false;
  bool is_float = mma->a.type->kind == SCALAR_FLOAT;
  mma->a.k = mma->b.k = 8 * K_BYTES / (uint32_t)mma->a.type->bits;
  mma->result_type = type_named(is_float ? "f32" : "s32");
  mma->scale_type = type_named(field(bits, 23, 1) ? "ue8m0" : "ue4m3");
  return is_scaled || field(bits, 4, 2) == (is_float ? 1 : 2);
}

static bool use_forms(const Mma *mma) {
  const Instruction *instruction = mma->instruction;
  const char *kind = kinds[instruction->variant].name;
  if (!instruction->count)
    return tile_sim_use_form(mma->warp, mma->lane, "tcgen05.mma kind::%s, %s by %s", kind, mma->a.type->name,
                             mma->b.type->name) &&
           tile_sim_use_form(mma->warp, mma->lane, "tcgen05.mma m%un%u", mma->a.count, mma->b.count) &&
           tile_sim_use_form(mma->warp, mma->lane, "tcgen05.mma m%u from lane %u", mma->a.count, mma->first_lane);
  return tile_sim_use_form(mma->warp, mma->lane, "tcgen05.mma kind::%s, %s by %s, %dX %s", kind, mma->a.type->name,
                           mma->b.type->name, instruction->count, mma->scale_type->name) &&
         tile_sim_use_form(mma->warp, mma->lane, "tcgen05.mma m%un%u with scales", mma->a.count, mma->b.count) &&
         tile_sim_use_form(mma->warp, mma->lane, "tcgen05.mma %dX scales of A at byte %u, of B at byte %u",
                           instruction->count, first_scale_byte(mma, SCALES_OF_A), first_scale_byte(mma, SCALES_OF_B));
}

static TmemView access_operand(const Mma *mma, int operand, uint32_t column_count) {
  uint32_t address = address_in(mma, operand);
  bool is_half = mma->a.count < TMEM_LANES;
  uint32_t expected = is_half && mma->first_lane == BAND_LANES ? BAND_LANES : 0;
  if (tmem_lane(address) != expected) {
    tile_sim_fault(mma->warp, mma->lane, "wrong lanes: expected an address in lane %u of tensor memory, found lane %u",
                   expected, tmem_lane(address));
    return (TmemView){0};
  }
  uint32_t shape_and_kind = mma->a.count << 20 | mma->b.count << 8 | (uint32_t)mma->instruction->variant;
  TmemAccessor accessor = {mma->warp, 1U << mma->lane, operand == ACCUMULATOR ? USE_ACCUMULATOR : USE_OPERAND,
                           (uint64_t)shape_and_kind << 32 | address};
  uint32_t bands = is_half ? EVEN_BANDS << expected / BAND_LANES : ALL_BANDS;
  return tile_sim_access_tmem(&accessor, bands, tmem_column(address), column_count);
}

static bool read_tmem_operand(const Mma *mma) {
  enum { WORDS = K_BYTES / sizeof(uint32_t) };
  Lines a = mma->a;
  TmemView view = access_operand(mma, OPERAND_A, WORDS);
  for (uint32_t row = 0; view.words && row < a.count; row++)
    tile_sim_unpack(a.type, lane_of(view, lane_of_row(mma, row)), WORDS, line_of(a, row), 1);
  return view.words && tile_sim_use_form(mma->warp, mma->lane, "tcgen05.mma A of %d bits in tensor memory, m%u",
                                         a.type->bits, a.count);
}

static bool read_operand(const Mma *mma, int operand, Lines lines) {
  if (mma->instruction->operands[operand].kind == OPERAND_ADDRESS)
    return read_tmem_operand(mma);
  SharedMatrix matrix = {0};
  if (!tile_sim_describe_matrix(mma->warp, mma->lane, row_of(mma->warp, mma->instruction, operand)[mma->lane], &matrix))
    return false;
  matrix.is_transposed = is_transposed(mma, operand);
  Accessor accessor = tile_sim_mma_accessor(mma->warp, mma->lane);
  return tile_sim_use_form(mma->warp, mma->lane, "tcgen05.mma %c of %d bits, %s-major, span %u",
                           operand == OPERAND_A ? 'A' : 'B', lines.type->bits, matrix.is_transposed ? "MN" : "K",
                           matrix.span) &&
         tile_sim_read_matrix(&accessor, matrix, lines);
}

static bool apply_scales(const Mma *mma, int operand, Lines lines) {
  char name = operand == SCALES_OF_A ? 'A' : 'B';
  uint32_t count = (uint32_t)mma->instruction->count;
  uint32_t byte = first_scale_byte(mma, operand);
  TmemView view = access_operand(mma, operand, (lines.count + QUARTER_LANES - 1) / QUARTER_LANES);
  if (!view.words || !tile_sim_use_form(mma->warp, mma->lane, "tcgen05.mma scales of %c for %u lines at column 4i + %u",
                                        name, lines.count, tmem_column(address_in(mma, operand)) % 4))
    return false;
  uint32_t mask = (uint32_t)low_mask(8 * (int)count) << 8 * byte;
  for (uint32_t line = 0; line < lines.count; line++) {
    uint32_t scales = lane_of(view, line % QUARTER_LANES)[line / QUARTER_LANES] & mask;
    for (uint32_t lane = line % QUARTER_LANES; lane < TMEM_LANES; lane += QUARTER_LANES)
      if ((lane_of(view, lane)[line / QUARTER_LANES] & mask) != scales)
        tile_sim_fault(mma->warp, mma->lane, "expected the scales of %c in each quarter, but lanes %u and %u differ",
                       name, line % QUARTER_LANES, lane);
    tile_sim_scale_line(lines, line, mma->scale_type, count, scales >> 8 * byte);
  }
  return mma->warp->block->status == TILE_OK;
}

static void accumulate(const Mma *mma) {
  const Operand *enabled = &mma->instruction->operands[mma->instruction->operand_count - 1];
  bool adds = (mma->warp->rows[enabled->row][mma->lane] & 1) != enabled->negated;
  if (!tile_sim_use_form(mma->warp, mma->lane, "tcgen05.mma %s input D", adds ? "with" : "without"))
    return;
  TmemView view = access_operand(mma, ACCUMULATOR, mma->b.count);
  for (uint32_t row = 0; view.words && row < mma->a.count; row++) {
    uint32_t *sums = lane_of(view, lane_of_row(mma, row));
    for (uint32_t column = 0; column < mma->b.count; column++) {
      double sum = dot(line_of(mma->a, row), line_of(mma->b, column), mma->a.k);
      sums[column] =
          (uint32_t)encode_sum(mma->result_type, false, sum + element_value(mma->result_type, adds ? sums[column] : 0));
    }
  }
}

static void issue(Warp *warp, const Instruction *instruction, uint32_t lane) {
  Machine *machine = warp->block->machine;
  Mma mma = {warp, lane, instruction, (uint32_t)row_of(warp, instruction, DESCRIPTOR)[lane]};
  mma.first_lane = tmem_lane(address_in(&mma, ACCUMULATOR));
  if (!decode_descriptor(&mma)) {
    tile_sim_fault(warp, lane, "the simulator does not support the instruction descriptor 0x%08x for kind::%s",
                   mma.descriptor, kinds[instruction->variant].name);
    return;
  }
  if (!machine->mma_operands)
    machine->mma_operands = NEW_ARRAY(machine->arena, double, (TMEM_LANES + MOST_COLUMNS) * LONGEST_K);
  mma.a.values = machine->mma_operands;
  mma.b.values = line_of(mma.a, mma.a.count);
  if (use_forms(&mma) && read_operand(&mma, OPERAND_A, mma.a) && read_operand(&mma, OPERAND_B, mma.b) &&
      (!instruction->count || (apply_scales(&mma, SCALES_OF_A, mma.a) && apply_scales(&mma, SCALES_OF_B, mma.b))))
    accumulate(&mma);
}

static void execute_mma(Warp *warp, const Instruction *instruction, Lanes lanes) {
  FOR_EACH_LANE (lane, lanes)
    issue(warp, instruction, lane);
}

static bool decode_scaled(Decoder *decoder, Instruction *instruction) {
  int usual = kinds[instruction->variant].scales_in_32;
  int size = tile_sim_take_one(decoder, "block32 block16 scale_vec::1X scale_vec::2X scale_vec::4X");
  bool has_choice = instruction->variant == COUNT_OF(kinds) - 1;
  instruction->count = size < 0 ? usual : size < 2 ? usual << size : 1 << (size - 2);
  return tile_sim_take(decoder, "block_scale") &&
         (has_choice ? size >= 0 && instruction->count >= usual : instruction->count == usual) &&
         (tile_sim_match_operands(decoder, "avvvaan") || tile_sim_match_operands(decoder, "aavvaan"));
}

static bool decode_mma(Decoder *decoder, Instruction *instruction) {
  instruction->variant = tile_sim_take_one(decoder, KIND_NAMES);
  tile_sim_take(decoder, "collector::a::discard"); // the default
  if (instruction->variant < 0 || !tile_sim_take(decoder, "cta_group::1"))
    return false;
  if (kinds[instruction->variant].scales_in_32)
    return decode_scaled(decoder, instruction);
  return tile_sim_match_operands(decoder, "avvvn") || tile_sim_match_operands(decoder, "aavvn");
}

const Opcode tile_sim_tmem_mma_opcodes[] = {
    {"tcgen05.mma", decode_mma, .execute = execute_mma},
    {0},
};
