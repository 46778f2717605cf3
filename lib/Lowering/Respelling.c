// Instructions that ptxas gets wrong, spelt another way. NVPTX makes them from many forms of LLVM IR, so only its text
// shows them all.
#include "Lowering/Module.h"

#include <string.h>

enum { MOST_OPERANDS = 3 };

typedef struct {
  const char *mnemonic;
  const char *spelling; // $0, $1 and $2 are the operands
  bool needs_constant;
} Rule;

#define WIDENED(name, sign)                                                                                            \
  "{ .reg .b32 a, b; cvt." sign "32." sign "16 a, $1; cvt." sign "32." sign "16 b, $2; " name                          \
  ".s32 a, a, b; cvt.u16.u32 $0, a; }"

static const Rule rules[] = {
    // 13.0 does not wrap a signed 16-bit negation, so that -(-32768) is positive for what follows.
    {"neg.s16", "sub.u16 $0, 0, $1;"},
    {"sub.s16", "sub.u16 $0, $1, $2;"},
    // 13.0 can crash on a pair of these whose results are compared.
    {"min.s16", WIDENED("min", "s")},
    {"max.s16", WIDENED("max", "s")},
    {"min.u16", WIDENED("min", "u")},
    {"max.u16", WIDENED("max", "u")},
    // 13.0 to 13.4 take a signed minimum of this and a constant to lie between the constants.
    {"max.u32", "{ .reg .b32 a; min.u32 a, $1, $2; sub.s32 a, $2, a; add.s32 $0, $1, a; }", true},
};

static const Rule *rule_for(Bytes mnemonic) {
  for (size_t i = 0; i < COUNT_OF(rules); i++)
    if (tile_bytes_equal(mnemonic, rules[i].mnemonic))
      return &rules[i];
  return NULL;
}

// Returns the place after the instruction.
static const char *read_operands(const char *at, Bytes *operands) {
  for (size_t i = 0; i < MOST_OPERANDS && *at != ';'; i++) {
    at += strspn(at, ", \t");
    operands[i] = (Bytes){at, strcspn(at, ",;")};
    at += operands[i].size;
  }
  return at + (*at == ';');
}

static void spell(Text *text, const Rule *rule, const Bytes *operands) {
  for (const char *at = rule->spelling; *at; at++) {
    Bytes piece = *at == '$' ? operands[*++at - '0'] : (Bytes){at, 1};
    tile_text_append(text, piece.data, piece.size);
  }
}

Bytes lower_respell_ptx(Arena *arena, const char *ptx) {
  Text text = {arena};
  const char *rest = ptx;
  for (const char *line = strchr(ptx, '\n'); line; line = strchr(line + 1, '\n')) {
    const char *start = line + 1 + (line[1] == '\t');
    Bytes mnemonic = {start, strcspn(start, " \t\n")};
    const Rule *rule = rule_for(mnemonic);
    if (!rule)
      continue;
    Bytes operands[MOST_OPERANDS] = {0};
    const char *end = read_operands(start + mnemonic.size, operands);
    if (rule->needs_constant && operands[2].size && operands[2].data[0] == '%')
      continue;
    tile_text_append(&text, rest, (size_t)(start - rest));
    spell(&text, rule, operands);
    rest = end;
  }
  tile_text_put(&text, rest);
  return (Bytes){text.data, text.size};
}
