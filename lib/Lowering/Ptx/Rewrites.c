// Instructions that ptxas gets wrong, spelt another way. NVPTX makes them from many forms of LLVM IR, so only its text
// shows them all.
#include "Lowering/Module.h"
#include "Lowering/Ptx/PtxText.h"

typedef enum { ALWAYS, WITH_CONSTANT, IN_BOUNDED_SUM, WITH_LONE_PAIR } Occasion;

typedef struct {
  const char *mnemonic;
  const char *spelling; // $0, $1 and $2 are the operands
  Occasion occasion;
} Rule;

#define WIDENED(name, sign)                                                                                            \
  "{ .reg .b32 a, b; cvt." sign "32." sign "16 a, $1; cvt." sign "32." sign "16 b, $2; " name                          \
  ".s32 a, a, b; cvt.u16.u32 $0, a; }"

#define EXTENDED_BYTE "{ .reg .b32 a; cvt.s32.s8 a, $1; cvt.u16.u32 $0, a; }"

static const Rule rules[] = {
    // Workaround NEGATION_16
    {"neg.s16", "sub.u16 $0, 0, $1;"},
    {"sub.s16", "sub.u16 $0, $1, $2;"},
    // Workaround MINIMUM_16
    {"min.s16", WIDENED("min", "s")},
    {"max.s16", WIDENED("max", "s")},
    {"min.u16", WIDENED("min", "u")},
    {"max.u16", WIDENED("max", "u")},
    // Workaround CHOSEN_SIGN_16
    {"abs.f16", "and.b16 $0, $1, 0x7fff;"},
    {"abs.bf16", "and.b16 $0, $1, 0x7fff;"},
    {"neg.f16", "xor.b16 $0, $1, 0x8000;"},
    {"neg.bf16", "xor.b16 $0, $1, 0x8000;"},
    // Workaround EXTENDED_CONSTANT
    {"cvt.s16.s8", EXTENDED_BYTE},
    {"cvt.s8.s32", EXTENDED_BYTE},
    {"cvt.s8.s64", EXTENDED_BYTE},
    // Workaround MIXED_BOUNDS
    {"max.u32", "{ .reg .b32 a; min.u32 a, $1, $2; sub.s32 a, $2, a; add.s32 $0, $1, a; }", WITH_CONSTANT},
    // Workaround BOUNDED_DIFFERENCE
    {"sub.s32", "{ .reg .b32 a; not.b32 a, $2; add.s32 a, a, 1; add.s32 $0, $1, a; }", IN_BOUNDED_SUM},
    {"neg.s32", "{ .reg .b32 a; not.b32 a, $1; add.s32 $0, a, 1; }", IN_BOUNDED_SUM},
    // Workaround PACKED_FP8
    {"mov.b32", "{ .reg .b32 a, b; cvt.u32.u16 a, $1; cvt.u32.u16 b, $2; prmt.b32 $0, a, b, 0x5410; }", WITH_LONE_PAIR},
};

static bool applies(const Rule *rule, const PtxLine *line) {
  if (rule->occasion == WITH_CONSTANT)
    return !lower_is_ptx_register(line->operands[2]);
  if (rule->occasion == WITH_LONE_PAIR)
    return line->packs_lone_pair;
  return rule->occasion == ALWAYS || (line->is_in_bounded_sum && lower_is_ptx_register(line->operands[1]));
}

static const Rule *rule_for(const PtxLine *line) {
  for (size_t i = 0; i < COUNT_OF(rules); i++)
    if (tile_bytes_equal(line->mnemonic, rules[i].mnemonic) && applies(&rules[i], line))
      return &rules[i];
  return NULL;
}

static void spell(Text *text, const Rule *rule, const Bytes *operands) {
  for (const char *at = rule->spelling; *at; at++) {
    Bytes piece = *at == '$' ? operands[*++at - '0'] : (Bytes){at, 1};
    tile_text_append(text, piece.data, piece.size);
  }
}

Bytes lower_rewrite_ptx(Arena *scratch, Arena *arena, const char *ptx) {
  PtxLines lines = lower_read_arithmetic(scratch, ptx);
  Text text = {arena};
  const char *rest = ptx;
  for (size_t i = 0; i < lines.count; i++) {
    const PtxLine *line = lines.items[i];
    const Rule *rule = rule_for(line);
    if (!rule)
      continue;
    tile_text_append(&text, rest, (size_t)(line->mnemonic.data - rest));
    spell(&text, rule, line->operands);
    rest = line->end;
  }
  tile_text_put(&text, rest);
  return (Bytes){text.data, text.size};
}
