#include "Lowering/Ptx/PtxText.h"

#include "Support/Map.h"

#include <string.h>

// ptxas finds a minimum in a choice between the two things that were compared, so a minimum counts as both.
enum { COMPARES = 1, CHOOSES = 2, BOUNDS = COMPARES | CHOOSES, PASSES_ON = 4, SETS_SIGN = 8 };

static const struct {
  const char *prefix;
  int role;
} roles[] = {{"mov.b32", PASSES_ON},  {"add.s", PASSES_ON},      {"sub.s", PASSES_ON},
             {"neg.s", PASSES_ON},    {"min.", BOUNDS},          {"max.", BOUNDS},
             {"setp.l", COMPARES},    {"setp.g", COMPARES},      {"selp.b32", CHOOSES | PASSES_ON},
             {"abs.f16", SETS_SIGN},  {"abs.bf16", SETS_SIGN},   {"neg.f16", SETS_SIGN},
             {"neg.bf16", SETS_SIGN}, {"cvt.s16.s8", SETS_SIGN}, {"cvt.s8.s", SETS_SIGN}};

typedef struct Definition Definition;

typedef struct {
  Definition *definitions; // those that pass their sources on
  int uses;                // COMPARES and CHOOSES
  bool is_fp8_pair;
} Register;

struct Definition {
  PtxLine *line;
  Register *sources[MOST_PTX_OPERANDS - 1];
  Definition *next;
};

typedef struct {
  Arena *arena;
  Map registers; // of the function that is being read
  VECTOR(Register *) bounded;
} Reader;

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

static int role_of(const char *mnemonic) {
  for (size_t i = 0; i < COUNT_OF(roles); i++)
    if (mnemonic[0] == roles[i].prefix[0] && starts_with(mnemonic, roles[i].prefix))
      return roles[i].role;
  return 0;
}

static PtxLine *read_line(Arena *arena, const char *at) {
  PtxLine *line = NEW(arena, PtxLine);
  line->mnemonic = (Bytes){at, strcspn(at, " \t\n")};
  at += line->mnemonic.size;
  for (size_t i = 0; i < MOST_PTX_OPERANDS && *at != ';'; i++) {
    at += strspn(at, ", \t");
    line->operands[i] = (Bytes){at, strcspn(at, ",;")};
    at += line->operands[i].size;
  }
  line->end = at + (*at == ';');
  return line;
}

static Register *register_named(Reader *reader, Bytes name) {
  if (!lower_is_ptx_register(name))
    return NULL;
  Register *found = tile_map_get_bytes(&reader->registers, name.data, name.size);
  if (!found) {
    found = NEW(reader->arena, Register);
    tile_map_put_bytes(reader->arena, &reader->registers, name.data, name.size, found);
  }
  return found;
}

static void add_use(Reader *reader, Register *used, int use) {
  if (!used || used->uses == BOUNDS)
    return;
  used->uses |= use;
  if (used->uses == BOUNDS)
    VECTOR_PUSH(reader->arena, &reader->bounded, used);
}

static void follow_line(Reader *reader, PtxLine *line, int role) {
  const char *type = line->mnemonic.data + line->mnemonic.size - strlen("s32");
  if (type[0] == 'f' || !starts_with(type + 1, "32"))
    return;
  Definition definition = {line};
  for (size_t i = 0; i < COUNT_OF(definition.sources); i++) {
    definition.sources[i] = register_named(reader, line->operands[i + 1]);
    add_use(reader, definition.sources[i], role & BOUNDS);
  }
  Register *result = role & PASSES_ON ? register_named(reader, line->operands[0]) : NULL;
  if (!result)
    return;
  definition.next = result->definitions;
  result->definitions = NEW(reader->arena, Definition);
  *result->definitions = definition;
}

static void note_fp8_pair(Reader *reader, const PtxLine *conversion) {
  Register *result = register_named(reader, conversion->operands[0]);
  if (result)
    result->is_fp8_pair = true;
}

// For `mov.b32 %r, {%low, %high};`
static void look_for_lone_pair(Reader *reader, PtxLine *line) {
  Bytes low = line->operands[1];
  Bytes high = line->operands[2];
  if (!low.size || low.data[0] != '{' || !high.size || high.data[high.size - 1] != '}')
    return;
  low = (Bytes){low.data + 1, low.size - 1};
  high.size--;
  const Register *first = register_named(reader, low);
  const Register *second = register_named(reader, high);
  if (first && second && first->is_fp8_pair != second->is_fp8_pair)
    *line = (PtxLine){line->mnemonic, {line->operands[0], low, high}, line->end, .packs_lone_pair = true};
}

static void mark_bounded_sums(Reader *reader) {
  for (size_t next = 0; next < reader->bounded.count; next++) {
    for (Definition *sum = reader->bounded.items[next]->definitions; sum; sum = sum->next) {
      sum->line->is_in_bounded_sum = true;
      for (size_t i = 0; i < COUNT_OF(sum->sources); i++)
        add_use(reader, sum->sources[i], BOUNDS);
    }
  }
}

PtxLines lower_read_arithmetic(Arena *arena, const char *ptx) {
  Reader reader = {arena};
  PtxLines lines = {0};
  for (const char *at = strchr(ptx, '\n'); at; at = strchr(at, '\n')) {
    at += 1 + (at[1] == '\t');
    if (starts_with(at, ".reg .b32 \t%r<"))
      reader.registers = (Map){0};
    if (starts_with(at, "cvt.rn.satfinite.e"))
      note_fp8_pair(&reader, read_line(arena, at));
    int role = role_of(at);
    if (!role)
      continue;
    PtxLine *line = read_line(arena, at);
    follow_line(&reader, line, role);
    look_for_lone_pair(&reader, line);
    VECTOR_PUSH(arena, &lines, line);
  }
  mark_bounded_sums(&reader);
  return lines;
}
