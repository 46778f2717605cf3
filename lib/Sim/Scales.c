// Block scaling, and where mma.sync finds its scales.
//
// The operands are scaled before they are multiplied, which is exact in double precision.
#include "Sim/Decoder.h"
#include "Sim/Fragments.h"

enum { SCALES_OF_A = 4, SCALES_OF_B = 6 }; // each operand is followed by its selectors, {byte, thread}

void tile_sim_scale_line(Lines lines, uint32_t line, const PtxType *type, uint32_t count, uint32_t scales) {
  double *value = line_of(lines, line);
  for (uint32_t block = 0; block < count; block++, scales >>= 8) {
    // The top bit of ue4m3 is padding that must be zero.
    double scale = type->format == FLOAT_E4M3 && scales & 0x80 ? NAN : element_value(type, scales & 0xff);
    for (uint32_t i = 0; i < lines.k / count; i++)
      *value++ *= scale;
  }
}

// Lines g and g + 8 take their scales from neighbouring lanes among 4g to 4g + 3.
static bool scale_fragment(Warp *warp, const Instruction *instruction, int operand, Lines lines) {
  const Operand *selectors = &instruction->operands[operand + 1];
  const uint64_t *scales = element_of(warp, &instruction->operands[operand], 0);
  uint32_t count = (uint32_t)instruction->variant;
  uint32_t groups = lines.count / 8;
  uint32_t byte = (uint16_t)element_of(warp, selectors, 0)[0];
  uint32_t thread = (uint16_t)element_of(warp, selectors, 1)[0];
  char name = operand == SCALES_OF_A ? 'A' : 'B';
  if (byte >= 4 || byte % count || thread * groups >= 4) {
    tile_sim_fault(warp, 0, "the selectors {%u, %u} are not valid for the %uX scales of %c", byte, thread, count, name);
    return false;
  }
  for (uint32_t line = 0; line < lines.count; line++)
    tile_sim_scale_line(lines, line, instruction->scale_type, count,
                        (uint32_t)scales[line % 8 * 4 + thread * groups + line / 8] >> 8 * byte);
  return tile_sim_use_form(warp, 0, "mma.sync scales of %c at byte %u of thread %u", name, byte, thread);
}

bool tile_sim_scale_fragments(Warp *warp, const Instruction *instruction, Lines a, Lines b) {
  return tile_sim_use_form(warp, 0, "mma.sync kind::%s, %s by %s, %dX %s", instruction->kind, a.type->name,
                           b.type->name, instruction->variant, instruction->scale_type->name) &&
         scale_fragment(warp, instruction, SCALES_OF_A, a) && scale_fragment(warp, instruction, SCALES_OF_B, b);
}

bool tile_sim_decode_scales(Decoder *decoder, Instruction *instruction) {
  static const char *const kinds[] = {"mxf8f6f4", "mxf4", "mxf4nvf4"};
  int kind = tile_sim_take_one(decoder, "kind::mxf8f6f4 kind::mxf4 kind::mxf4nvf4");
  int log2_count = tile_sim_take_one(decoder, "scale_vec::1X scale_vec::2X scale_vec::4X");
  if (log2_count < 0)
    log2_count = kind == 2 ? -1 : kind;
  if (kind < 0 || log2_count < 0 || !tile_sim_match_operands(decoder, "RVVVVVVV"))
    return false;
  instruction->kind = kinds[kind];
  instruction->variant = 1 << log2_count;
  instruction->scale_type = tile_sim_take_type(decoder, instruction->variant == 4 ? "ue8m0 ue4m3" : "ue8m0");
  return instruction->scale_type && instruction->result_type->format == FLOAT_F32 &&
         instruction->count * instruction->type->bits == 8 * K_BYTES && instruction->type->bits == (kind ? 4 : 8) &&
         (log2_count == kind || (kind == 2 && log2_count == 1)) && instruction->operands[SCALES_OF_A + 1].count == 2 &&
         instruction->operands[SCALES_OF_B + 1].count == 2;
}
