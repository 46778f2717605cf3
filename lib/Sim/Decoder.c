#include "Sim/Decoder.h"

#include "Sim/Lexer.h"
#include "Sim/Machine.h"

#include <string.h>

static const PtxType types[] = {
    {"b32", SCALAR_BITS, 32, 1},
    {"b64", SCALAR_BITS, 64, 1},
    {"b16", SCALAR_BITS, 16, 1},
    {"b8", SCALAR_BITS, 8, 1},
    {"pred", SCALAR_BITS, 1, 1},
    {"s32", SCALAR_SIGNED, 32, 1},
    {"s64", SCALAR_SIGNED, 64, 1},
    {"s16", SCALAR_SIGNED, 16, 1},
    {"s8", SCALAR_SIGNED, 8, 1},
    {"s16x2", SCALAR_SIGNED, 16, 2},
    {"u32", SCALAR_UNSIGNED, 32, 1},
    {"u64", SCALAR_UNSIGNED, 64, 1},
    {"u16", SCALAR_UNSIGNED, 16, 1},
    {"u8", SCALAR_UNSIGNED, 8, 1},
    {"u16x2", SCALAR_UNSIGNED, 16, 2},
    {"f32", SCALAR_FLOAT, 32, 1, FLOAT_F32},
    {"f32x2", SCALAR_FLOAT, 32, 2, FLOAT_F32},
    {"f64", SCALAR_FLOAT, 64, 1, FLOAT_F64},
    {"tf32", SCALAR_FLOAT, 32, 1, FLOAT_TF32},
    {"f16", SCALAR_FLOAT, 16, 1, FLOAT_F16},
    {"f16x2", SCALAR_FLOAT, 16, 2, FLOAT_F16},
    {"bf16", SCALAR_FLOAT, 16, 1, FLOAT_BF16},
    {"bf16x2", SCALAR_FLOAT, 16, 2, FLOAT_BF16},
    {"e4m3", SCALAR_FLOAT, 8, 1, FLOAT_E4M3},
    {"e4m3x2", SCALAR_FLOAT, 8, 2, FLOAT_E4M3},
    {"e5m2", SCALAR_FLOAT, 8, 1, FLOAT_E5M2},
    {"e5m2x2", SCALAR_FLOAT, 8, 2, FLOAT_E5M2},
    {"ue4m3", SCALAR_FLOAT, 8, 1, FLOAT_E4M3},
    {"ue8m0", SCALAR_FLOAT, 8, 1, FLOAT_E8M0},
    {"e2m1", SCALAR_FLOAT, 4, 1, FLOAT_E2M1},
    {"e2m1x2", SCALAR_FLOAT, 4, 2, FLOAT_E2M1},
};

static const Opcode *const families[] = {
    tile_sim_access_opcodes,          tile_sim_barrier_opcodes,  tile_sim_cluster_opcodes,
    tile_sim_control_opcodes,         tile_sim_copy_opcodes,     tile_sim_fence_opcodes,
    tile_sim_float_opcodes,           tile_sim_integer_opcodes,  tile_sim_matrix_opcodes,
    tile_sim_mbarrier_opcodes,        tile_sim_move_opcodes,     tile_sim_tensor_opcodes,
    tile_sim_tmem_allocation_opcodes, tile_sim_tmem_mma_opcodes, tile_sim_tmem_move_opcodes,
    tile_sim_tmem_order_opcodes,      tile_sim_warp_opcodes,     tile_sim_wgmma_opcodes,
};

// The rows that share a name, such as integer and floating-point `add`. Their types tell them apart.
typedef VECTOR(const Opcode *) Overloads;

const PtxType *tile_ptx_type(Bytes name) {
  for (size_t i = 0; i < COUNT_OF(types); i++)
    if (tile_ptx_is(name, types[i].name))
      return &types[i];
  return NULL;
}

static int take_modifier(Decoder *decoder, const char *list, Bytes *taken) {
  for (int i = 0; i < decoder->modifier_count; i++) {
    int index = decoder->modifiers[i].size ? tile_ptx_index(decoder->modifiers[i], list) : -1;
    if (index >= 0) {
      *taken = decoder->modifiers[i];
      decoder->modifiers[i].size = 0;
      return index;
    }
  }
  *taken = (Bytes){0};
  return -1;
}

int tile_sim_take_one(Decoder *decoder, const char *list) {
  Bytes taken;
  return take_modifier(decoder, list, &taken);
}

bool tile_sim_take(Decoder *decoder, const char *list) {
  return tile_sim_take_one(decoder, list) >= 0;
}

void tile_sim_take_flag(Decoder *decoder, const char *name, InstructionFlag flag) {
  if (tile_sim_take(decoder, name))
    decoder->instruction->flags |= flag;
}

const PtxType *tile_sim_take_type(Decoder *decoder, const char *list) {
  Bytes taken;
  take_modifier(decoder, list, &taken);
  return tile_ptx_type(taken);
}

void tile_sim_take_space(Decoder *decoder, const Operand *address) {
  Instruction *instruction = decoder->instruction;
  int space = tile_sim_take_one(decoder, "global shared local const");
  if (space >= 0)
    instruction->space = (Space)space;
  else if (tile_sim_take(decoder, "shared::cta shared::cluster"))
    instruction->space = SPACE_SHARED;
  else if (tile_sim_take(decoder, "param param::entry param::func") && address->space == SPACE_GENERIC)
    instruction->space = instruction->owner ? SPACE_LOCAL : SPACE_CONSTANT;
  else
    instruction->space = address->space;
}

bool tile_sim_take_order(Decoder *decoder) {
  static const uint32_t flags[] = {0, FLAG_ACQUIRE, FLAG_RELEASE, FLAG_ACQUIRE | FLAG_RELEASE,
                                   FLAG_ACQUIRE | FLAG_RELEASE};
  int order = tile_sim_take_one(decoder, "relaxed acquire release acq_rel sc");
  if (tile_sim_take_one(decoder, "cta cluster gpu sys") > 0)
    decoder->instruction->flags |= FLAG_BEYOND_CTA;
  if (order >= 0)
    decoder->instruction->flags |= FLAG_STRONG | flags[order];
  return order >= 0;
}

void tile_sim_take_cache_hints(Decoder *decoder) {
  tile_sim_take(decoder, "ca cg cs lu cv wb wt");
  tile_sim_take(decoder, "L1::evict_normal L1::evict_unchanged L1::evict_first L1::evict_last L1::no_allocate");
  tile_sim_take(decoder, "L2::evict_normal L2::evict_first L2::evict_last");
  tile_sim_take(decoder, "L2::64B L2::128B L2::256B");
  Instruction *instruction = decoder->instruction;
  if (!instruction->operand_count || !tile_sim_take(decoder, "L2::cache_hint"))
    return;
  instruction->operand_count--;
  if (instruction->operand_count < COUNT_OF(instruction->rows))
    instruction->rows[instruction->operand_count] = ZERO_ROW;
}

bool tile_sim_take_aligned(Decoder *decoder) {
  decoder->instruction->gather = GATHER_WARP;
  return tile_sim_take(decoder, "sync") && tile_sim_take(decoder, "aligned");
}

static bool are_registers(const SimKernel *kernel, const Operand *operand) {
  for (uint32_t i = 0; i < operand->count; i++)
    if (operand->rows[i] != SINK_ROW && kernel->rows.items[operand->rows[i]].kind != ROW_REGISTER)
      return false;
  return true;
}

static bool matches(const SimKernel *kernel, const Operand *operand, char letter) {
  OperandKind kind = operand->kind;
  bool is_value = kind == OPERAND_REGISTER || kind == OPERAND_CONSTANT || kind == OPERAND_SPECIAL;
  if (operand->negated && letter != 'n')
    return false;
  switch (letter) {
  case 'r':
    return kind == OPERAND_REGISTER;
  case 'R':
    return (kind == OPERAND_REGISTER || kind == OPERAND_VECTOR) && are_registers(kernel, operand);
  case 'p':
    return (kind == OPERAND_REGISTER || kind == OPERAND_PAIR) && are_registers(kernel, operand);
  case 'V':
    return is_value || kind == OPERAND_VECTOR;
  case 'c':
    return kind == OPERAND_CONSTANT;
  case 'a':
  case 't':
    return kind == OPERAND_ADDRESS && (operand->count > 0) == (letter == 't');
  case 'l':
    return kind == OPERAND_LABEL;
  default:
    return is_value;
  }
}

bool tile_sim_match_operands(const Decoder *decoder, const char *pattern) {
  const Instruction *instruction = decoder->instruction;
  bool may_end = false;
  for (uint32_t i = 0; i < instruction->operand_count; i++, pattern++) {
    if (*pattern == '?') {
      may_end = true;
      pattern++;
    }
    if (!*pattern || !matches(decoder->kernel, &instruction->operands[i], *pattern))
      return false;
  }
  return may_end || !*pattern || *pattern == '?';
}

bool tile_sim_decode_plain(Decoder *decoder, Instruction *instruction) {
  (void)decoder;
  (void)instruction;
  return true;
}

static void index_opcodes(Arena *arena, Map *opcodes) {
  for (size_t family = 0; family < COUNT_OF(families); family++) {
    for (const Opcode *opcode = families[family]; opcode->name; opcode++) {
      Overloads *overloads = tile_map_get_bytes(opcodes, opcode->name, strlen(opcode->name));
      if (!overloads) {
        overloads = NEW(arena, Overloads);
        tile_map_put_bytes(arena, opcodes, opcode->name, strlen(opcode->name), overloads);
      }
      VECTOR_PUSH(arena, overloads, opcode);
    }
  }
}

// Finds the longest name that starts the text, and splits the rest into modifiers.
static const Overloads *find_overloads(const Map *opcodes, Decoder *decoder) {
  const char *text = decoder->instruction->opcode;
  const char *end = text + strlen(text);
  const Overloads *overloads = NULL;
  while (end && !(overloads = tile_map_get_bytes(opcodes, text, (size_t)(end - text))))
    end = memrchr(text, '.', (size_t)(end - text));
  while (overloads && *end) {
    if (decoder->modifier_count == MOST_MODIFIERS)
      return NULL;
    Bytes modifier = {end + 1, strcspn(end + 1, ".")};
    decoder->modifiers[decoder->modifier_count++] = modifier;
    end = modifier.data + modifier.size;
  }
  return overloads;
}

static bool decode_as(Decoder *decoder, const Opcode *opcode) {
  Instruction *instruction = decoder->instruction;
  instruction->execute = opcode->execute ? opcode->execute : tile_sim_compute_lanes;
  instruction->compute = opcode->compute;
  instruction->variant = opcode->variant;
  for (uint32_t i = 0; i < instruction->operand_count && i < COUNT_OF(instruction->rows); i++)
    instruction->rows[i] = instruction->operands[i].row;
  if (opcode->operands && !tile_sim_match_operands(decoder, opcode->operands))
    return false;
  return opcode->decode(decoder, instruction);
}

TileStatus tile_sim_decode(SimKernel *kernel, Arena *arena, Map *opcodes, Instruction *instruction) {
  if (!opcodes->count)
    index_opcodes(arena, opcodes);
  Decoder decoder = {kernel, instruction};
  const Overloads *overloads = find_overloads(opcodes, &decoder);
  const Opcode *opcode = NULL;
  for (size_t i = 0; overloads && i < overloads->count && !opcode; i++) {
    const Opcode *row = overloads->items[i];
    if (!row->types || (instruction->type = tile_sim_take_type(&decoder, row->types)))
      opcode = row;
  }
  if (!opcode || !decode_as(&decoder, opcode))
    return tile_fail(kernel->context, TILE_ERROR_UNSUPPORTED, instruction->location,
                     "the simulator does not support '%s'%s", instruction->opcode,
                     opcode ? " with these modifiers and operands" : "");
  for (int i = 0; i < decoder.modifier_count; i++)
    if (decoder.modifiers[i].size)
      return tile_fail(kernel->context, TILE_ERROR_UNSUPPORTED, instruction->location,
                       "the simulator does not support '.%.*s' in '%s'", (int)decoder.modifiers[i].size,
                       decoder.modifiers[i].data, instruction->opcode);
  return TILE_OK;
}
