// Reads one instruction: its guard, its opcode and its operands, which become rows.
#include "Sim/Decoder.h"
#include "Sim/Parser.h"

#include <string.h>

enum { MOST_OPERANDS = 12 };

static const struct {
  const char *names; // where there are three, they are the axes
  RowKind kind;
  uint64_t value;
} special_registers[] = {
    {"%tid.x %tid.y %tid.z", ROW_THREAD_INDEX},
    {"%ntid.x %ntid.y %ntid.z", ROW_THREAD_COUNT},
    {"%ctaid.x %ctaid.y %ctaid.z", ROW_BLOCK_INDEX},
    {"%nctaid.x %nctaid.y %nctaid.z", ROW_BLOCK_COUNT},
    {"%clusterid.x %clusterid.y %clusterid.z", ROW_CLUSTER_INDEX},
    {"%nclusterid.x %nclusterid.y %nclusterid.z", ROW_CLUSTER_COUNT},
    {"%cluster_ctarank", ROW_CLUSTER_RANK},
    {"%laneid", ROW_LANE},
    {"%lanemask_lt %lanemask_eq %lanemask_le %lanemask_gt", ROW_LANE_MASK, 1},
    {"%lanemask_ge", ROW_LANE_MASK, 6},
    {"%warpid", ROW_WARP},
    {"%smid", ROW_SM_INDEX},
    {"%nsmid", ROW_SM_COUNT},
    {"%clock %clock64 %globaltimer %globaltimer_lo", ROW_CLOCK},
    {"WARP_SZ", ROW_CONSTANT, WARP_SIZE},
};

static Row intern_row(Parser *parser, Map *map, Bytes key, RowInfo info) {
  Row row = (Row)(uintptr_t)tile_map_get_bytes(map, key.data, key.size);
  if (!row) {
    row = tile_ptx_add_row(parser, info);
    tile_map_put_bytes(parser->scratch, map, key.data, key.size, (void *)(uintptr_t)row);
  }
  return row;
}

static Operand constant(Parser *parser, uint64_t value, Space space) {
  Row row =
      intern_row(parser, &parser->constants, (Bytes){(char *)&value, sizeof value}, (RowInfo){ROW_CONSTANT, value});
  return (Operand){OPERAND_CONSTANT, space, .row = row, .value = value};
}

static TileStatus parse_special(Parser *parser, PtxToken name, Operand *operand) {
  for (size_t i = 0; i < COUNT_OF(special_registers); i++) {
    int index = tile_ptx_index(name.text, special_registers[i].names);
    if (index >= 0) {
      RowInfo info = {special_registers[i].kind, special_registers[i].value + index};
      *operand =
          (Operand){OPERAND_SPECIAL, SPACE_GENERIC, .row = intern_row(parser, &parser->specials, name.text, info)};
      return TILE_OK;
    }
  }
  return tile_error(parser->lexer.context, name.location,
                    "'%.*s' is not declared, and is no special register that the simulator supports",
                    (int)name.text.size, name.text.data);
}

static TileStatus parse_offset(PtxLexer *lexer, uint64_t *offset) {
  *offset = 0;
  return tile_ptx_accept(lexer, "+") || tile_ptx_is(lexer->token.text, "-") ? tile_ptx_number(lexer, offset) : TILE_OK;
}

// Digits around a point. The host's own conversion would depend on its locale.
static bool accept_decimal(Parser *parser, uint64_t *bits) {
  enum { EXACT_DIGITS = 15 };
  PtxLexer ahead = parser->lexer;
  double sign = tile_ptx_accept(&ahead, "-") ? -1 : 1;
  Bytes text = tile_ptx_next(&ahead).text;
  size_t point = strspn(text.data, "0123456789");
  if (text.data[point] != '.' || point + 1 + strspn(text.data + point + 1, "0123456789") != text.size ||
      text.size > EXACT_DIGITS + 1)
    return false;
  double digits = 0;
  double scale = 1;
  for (size_t i = 0; i < text.size; i++) {
    digits = i == point ? digits : digits * 10 + (text.data[i] - '0');
    scale *= i > point ? 10 : 1;
  }
  *bits = tile_float_encode(parser->decimal_format, sign * digits / scale, FLOAT_NEAREST_EVEN, false);
  parser->lexer = ahead;
  return true;
}

static TileStatus parse_scalar(Parser *parser, Operand *operand) {
  PtxLexer *lexer = &parser->lexer;
  uint64_t value = 0;
  if (lexer->token.kind == PTX_NUMBER || tile_ptx_is(lexer->token.text, "-")) {
    if (!accept_decimal(parser, &value))
      TILE_TRY(tile_ptx_number(lexer, &value));
    *operand = constant(parser, value, SPACE_GENERIC);
    return TILE_OK;
  }
  if (lexer->token.kind != PTX_WORD)
    return tile_ptx_unexpected(lexer, "an operand");
  PtxToken name = tile_ptx_next(lexer);
  Symbol *symbol = tile_ptx_look_up(parser, parser->scope, name.text);
  if (symbol && symbol->kind == SYMBOL_VARIABLE) {
    TILE_TRY(parse_offset(lexer, &value));
    *operand = constant(parser, tile_ptx_address_of(parser, symbol) + value, symbol->space);
  } else if (symbol && symbol->kind == SYMBOL_REGISTER) {
    *operand = (Operand){OPERAND_REGISTER, SPACE_GENERIC, .row = symbol->index};
  } else if (tile_ptx_is(name.text, "_")) {
    *operand = (Operand){OPERAND_REGISTER, SPACE_GENERIC, .row = SINK_ROW};
  } else {
    return parse_special(parser, name, operand);
  }
  return TILE_OK;
}

// After the brace.
static TileStatus parse_elements(Parser *parser, Operand *operand) {
  Row rows[LONGEST_VECTOR];
  do {
    Operand element = {0};
    TILE_TRY(parse_scalar(parser, &element));
    rows[operand->count++] = element.row;
  } while (operand->count < LONGEST_VECTOR && tile_ptx_accept(&parser->lexer, ","));
  operand->rows = tile_duplicate(parser->arena, rows, operand->count * sizeof(Row));
  return tile_ptx_expect(&parser->lexer, "}");
}

// After the bracket.
static TileStatus parse_address(Parser *parser, Operand *operand) {
  PtxLexer *lexer = &parser->lexer;
  TILE_TRY(parse_scalar(parser, operand));
  operand->kind = OPERAND_ADDRESS;
  TILE_TRY(parse_offset(lexer, &operand->value));
  if (tile_ptx_accept(lexer, ",")) {
    TILE_TRY(tile_ptx_expect(lexer, "{"));
    TILE_TRY(parse_elements(parser, operand));
  }
  return tile_ptx_expect(lexer, "]");
}

static TileStatus parse_operand(Parser *parser, Operand *operand) {
  PtxLexer *lexer = &parser->lexer;
  if (tile_ptx_accept(lexer, "["))
    return parse_address(parser, operand);
  if (tile_ptx_accept(lexer, "{")) {
    *operand = (Operand){OPERAND_VECTOR, SPACE_GENERIC};
    return parse_elements(parser, operand);
  }
  bool negated = tile_ptx_accept(lexer, "!");
  TILE_TRY(parse_scalar(parser, operand));
  operand->negated = negated;
  operand->count = 1;
  Operand second = {0};
  if (tile_ptx_accept(lexer, "|")) {
    TILE_TRY(parse_scalar(parser, &second));
    operand->kind = OPERAND_PAIR;
    operand->count = 2;
  }
  operand->rows = tile_duplicate(parser->arena, (Row[]){operand->row, second.row}, operand->count * sizeof(Row));
  return TILE_OK;
}

static void use_label(Parser *parser, PtxToken name) {
  LabelUse use = {(uint32_t)parser->kernel->instructions.count, parser->scope, name};
  VECTOR_PUSH(parser->scratch, &parser->label_uses, use);
}

static TileStatus parse_operands(Parser *parser, Instruction *instruction, bool ends_with_label) {
  PtxLexer *lexer = &parser->lexer;
  Operand operands[MOST_OPERANDS];
  uint32_t count = 0;
  for (bool more = !tile_ptx_is(lexer->token.text, ";"); more; count++) {
    PtxLexer ahead = *lexer;
    operands[count] = (Operand){OPERAND_LABEL};
    if (ends_with_label && tile_ptx_next(&ahead).kind == PTX_WORD && tile_ptx_is(ahead.token.text, ";"))
      use_label(parser, tile_ptx_next(lexer));
    else
      TILE_TRY(parse_operand(parser, &operands[count]));
    more = count + 1 < MOST_OPERANDS && tile_ptx_accept(lexer, ",");
  }
  instruction->operands = tile_duplicate(parser->arena, operands, count * sizeof(Operand));
  instruction->operand_count = count;
  return TILE_OK;
}

// After the parenthesis.
static TileStatus parse_call_list(Parser *parser, Extents *extents) {
  PtxLexer *lexer = &parser->lexer;
  if (tile_ptx_accept(lexer, ")"))
    return TILE_OK;
  do {
    const Symbol *symbol = tile_ptx_look_up(parser, parser->scope, lexer->token.text);
    if (!symbol || symbol->kind != SYMBOL_VARIABLE || symbol->space != SPACE_LOCAL)
      return tile_ptx_unexpected(lexer, "a .param variable");
    VECTOR_PUSH(parser->arena, extents, symbol->extent);
    tile_ptx_next(lexer);
  } while (tile_ptx_accept(lexer, ","));
  return tile_ptx_expect(lexer, ")");
}

static TileStatus parse_call(Parser *parser, Instruction *instruction) {
  PtxLexer *lexer = &parser->lexer;
  Call *call = NEW(parser->arena, Call);
  instruction->call = call;
  if (tile_ptx_accept(lexer, "(")) {
    TILE_TRY(parse_call_list(parser, &call->results));
    TILE_TRY(tile_ptx_expect(lexer, ","));
  }
  const Symbol *symbol = tile_ptx_look_up(parser, parser->scope, lexer->token.text);
  if (!symbol || symbol->kind != SYMBOL_FUNCTION)
    return tile_ptx_unexpected(lexer, "the name of a function");
  call->callee = symbol->callee;
  tile_ptx_next(lexer);
  if (!tile_ptx_accept(lexer, ","))
    return TILE_OK;
  TILE_TRY(tile_ptx_expect(lexer, "("));
  return parse_call_list(parser, &call->arguments);
}

static TileStatus add_instruction(Parser *parser, Instruction instruction) {
  instruction.owner = parser->function;
  instruction.source = parser->source;
  TILE_TRY(tile_sim_decode(parser->kernel, parser->scratch, &parser->opcodes, &instruction));
  VECTOR_PUSH(parser->arena, &parser->kernel->instructions, instruction);
  return TILE_OK;
}

TileStatus tile_ptx_add_implied(Parser *parser, const char *opcode, const PtxToken *label) {
  static const Operand target = {OPERAND_LABEL};
  if (label)
    use_label(parser, *label);
  return add_instruction(parser, (Instruction){.operands = &target,
                                               .operand_count = !strcmp(opcode, "bra"),
                                               .opcode = opcode,
                                               .location = parser->lexer.token.location});
}

TileStatus tile_ptx_parse_instruction(Parser *parser) {
  PtxLexer *lexer = &parser->lexer;
  Instruction instruction = {0};
  if (tile_ptx_accept(lexer, "@")) {
    Operand guard = {0};
    instruction.guard_negated = tile_ptx_accept(lexer, "!");
    TILE_TRY(parse_scalar(parser, &guard));
    instruction.guard = guard.row;
  }
  if (lexer->token.kind != PTX_WORD)
    return tile_ptx_unexpected(lexer, "an instruction");
  PtxToken opcode = tile_ptx_next(lexer);
  Text text = {parser->arena};
  tile_text_append(&text, opcode.text.data, opcode.text.size);
  while (lexer->token.kind == PTX_DIRECTIVE) { // a space may come before a modifier
    Bytes modifier = tile_ptx_next(lexer).text;
    tile_text_append(&text, modifier.data, modifier.size);
  }
  instruction.opcode = text.data;
  instruction.location = opcode.location;
  parser->decimal_format = strcmp(text.data + larger((int64_t)text.size - 4, 0), ".f64") ? FLOAT_F32 : FLOAT_F64;
  Bytes mnemonic = {text.data, strcspn(text.data, ".")};
  if (tile_ptx_is(mnemonic, "call"))
    TILE_TRY(parse_call(parser, &instruction));
  else
    TILE_TRY(parse_operands(parser, &instruction, tile_ptx_index(mnemonic, "bra brx") >= 0));
  TILE_TRY(tile_ptx_expect(lexer, ";"));
  return add_instruction(parser, instruction);
}
