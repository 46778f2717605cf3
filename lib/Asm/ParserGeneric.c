// MLIR's generic form, "name"(operands) <{properties}> (regions) {attributes} : (types) -> types, and the dictionaries
// that ops in their own syntax may carry too.
#include "Asm/Parser.h"

// Where an op calls an attribute by another name than Attributes.def does.
static const struct {
  const char *name;
  AttrKey key;
} synonyms[] = {{"signedness_lhs", ATTR_SIGNED}, {"rounding", ATTR_ROUNDING}, {"str", ATTR_TEXT}, {"name", ATTR_NAME}};

static const AttrSlot *find_slot(const Op *op, const char *name) {
  for (size_t i = 0; i < COUNT_OF(synonyms); i++)
    if (strcmp(name, synonyms[i].name) == 0)
      name = tile_attr_name(synonyms[i].key);
  for (const AttrSlot *slot = tile_op_info(op->kind)->attrs; slot->form; slot++)
    if (strcmp(name, tile_attr_name(slot->key)) == 0)
      return slot;
  return NULL;
}

static void parse_slot_entry(Parser *parser, Op *op, const AttrSlot *slot) {
  if (slot->form == FORM_FLAG) {
    if (tile_accept(parser, "="))
      tile_expect(parser, "unit");
    tile_slot_set_integer(op, slot, true);
    return;
  }
  tile_expect(parser, "=");
  if (slot->form == FORM_SYMBOL && tile_peek(parser, "\""))
    tile_op_set_attr(op, slot->key, tile_parse_string(parser));
  else
    tile_parse_slot(parser, op, slot);
}

static Types parse_parameter_types(Parser *parser) {
  if (!tile_peek(parser, "("))
    tile_parser_expected(parser, "'('");
  Types types = tile_parse_result_types(parser);
  tile_expect(parser, "->");
  return types;
}

static bool parse_structural_entry(Parser *parser, const Op *op, const char *name, StructuralAttrs *structural) {
  if (strcmp(name, "operandSegmentSizes") == 0) {
    tile_expect(parser, "=");
    structural->segment_sizes = tile_parse_integers(parser);
  } else if (op->kind == OP_MODULE && strcmp(name, "producer") == 0) {
    tile_expect(parser, "=");
    structural->producer = tile_parse_string(parser);
  } else if ((op->kind == OP_ENTRY || op->kind == OP_TESTING_FUNC) && strcmp(name, "function_type") == 0) {
    tile_expect(parser, "=");
    structural->has_function_type = true;
    structural->parameters = parse_parameter_types(parser);
    structural->results = tile_parse_result_types(parser);
  } else {
    return false;
  }
  return true;
}

static void parse_entry(Parser *parser, Op *op, StructuralAttrs *structural) {
  Location location = tile_parser_here(parser);
  const char *name = tile_parse_key(parser).string;
  const AttrSlot *slot = op ? find_slot(op, name) : NULL;
  if (slot) {
    parse_slot_entry(parser, op, slot);
  } else if (!op || strchr(name, '.') || strcmp(name, "arg_attrs") == 0 || strcmp(name, "res_attrs") == 0) {
    if (tile_accept(parser, "="))
      tile_skip_value(parser);
  } else if (!structural || !parse_structural_entry(parser, op, name, structural)) {
    tile_parser_fail(parser, location, "'%s' has no attribute %s", tile_op_name(op), name);
  }
}

void tile_parse_optional_attributes(Parser *parser, Op *op, StructuralAttrs *structural) {
  if (!tile_peek(parser, "{"))
    return;
  for (bool more = tile_open_list(parser, "{", "}"); more; more = tile_continue_list(parser, "}"))
    parse_entry(parser, op, structural);
}

static void parse_generic_region(Parser *parser, Op *op) {
  Block *block = tile_op_add_region(op);
  tile_expect(parser, "{");
  if (tile_peek(parser, "}") && (op->kind != OP_IF || op->regions.count != 2))
    tile_parser_fail(parser, op->location, "'%s' expects a block in its region", tile_op_name(op));
  WrittenNames names = {0};
  if (tile_peek(parser, "^")) {
    tile_parser_advance(parser, 1 + tile_peek_name(parser).size);
    if (tile_peek(parser, "("))
      names = tile_parse_arguments(parser, block);
    tile_expect(parser, ":");
  }
  tile_parse_block(parser, block, names);
}

static bool segments_fit(const Op *op, const Attr *sizes, size_t operands) {
  const ValueSlot *slots = tile_op_info(op->kind)->operands;
  if (sizes->count != tile_count_slots(slots, 0))
    return false;
  for (size_t slot = 0; slot < sizes->count; slot++) {
    uint64_t size = (uint64_t)sizes->integers[slot];
    if (size > operands || !(size == 1 || slots[slot] & SLOT_VARIADIC || (size == 0 && slots[slot] & SLOT_OPTIONAL)))
      return false;
    operands -= size;
  }
  if (op->kind == OP_MAKE_TENSOR_VIEW && op->results.count) {
    const Type *view = tile_result(op, 0)->type;
    return operands == 0 && (size_t)sizes->integers[1] == tile_count_dynamic(view->shape, view->rank);
  }
  return operands == 0;
}

static void add_segments(Parser *parser, Op *op, Values operands, const Attr *sizes) {
  if (!segments_fit(op, sizes, operands.count)) {
    tile_parser_fail(parser, op->location, "'%s' expects operandSegmentSizes that fit its operands and its result",
                     tile_op_name(op));
    return;
  }
  size_t next = 0;
  for (size_t slot = 0; slot < sizes->count; slot++) {
    if (!sizes->integers[slot] && tile_op_info(op->kind)->operands[slot] & SLOT_OPTIONAL)
      tile_op_add_operand(op, NULL);
    for (int64_t i = 0; i < sizes->integers[slot] && next < operands.count; i++)
      tile_op_add_operand(op, operands.items[next++]);
  }
}

static void add_operands(Parser *parser, Op *op, Values operands, const Attr *segment_sizes) {
  const ValueSlot *slots = tile_op_info(op->kind)->operands;
  size_t optional = tile_count_slots(slots, SLOT_OPTIONAL);
  if (segment_sizes->count || optional + tile_count_slots(slots, SLOT_VARIADIC) > 1) {
    add_segments(parser, op, operands, segment_sizes);
    return;
  }
  for (size_t i = 0; i < operands.count; i++)
    tile_op_add_operand(op, operands.items[i]);
  if (optional && operands.count < tile_count_slots(slots, 0))
    tile_op_add_operand(op, NULL);
}

static void apply_function_type(Parser *parser, Op *op, const StructuralAttrs *structural) {
  Values arguments = op->regions.count ? tile_region(op, 0)->arguments : NO_VALUES;
  bool matches = arguments.count == structural->parameters.count;
  for (size_t i = 0; i < arguments.count && matches; i++)
    matches = arguments.items[i]->type == structural->parameters.items[i];
  if (!matches)
    tile_parser_fail(parser, op->location, "'%s' expects its block's arguments to match its function_type",
                     tile_op_name(op));
  for (size_t i = 0; i < structural->results.count; i++)
    tile_op_add_result(op, structural->results.items[i]);
}

static void parse_signature(Parser *parser, Op *op, Values operands) {
  tile_expect(parser, ":");
  Location location = tile_parser_here(parser);
  Types types = parse_parameter_types(parser);
  if (types.count != operands.count)
    tile_parser_fail(parser, location, "expected a type for each of %zu operands, found %zu", operands.count,
                     types.count);
  for (size_t i = 0; i < types.count && i < operands.count; i++)
    tile_check_written_type(parser, location, operands.items[i], types.items[i]);
  Types results = tile_parse_result_types(parser);
  for (size_t i = 0; i < results.count; i++)
    tile_op_add_result(op, results.items[i]);
}

void tile_parse_generic_op(Parser *parser, Op *op) {
  Values operands = {0};
  for (bool more = tile_open_list(parser, "(", ")"); more; more = tile_continue_list(parser, ")"))
    VECTOR_PUSH(parser->scratch, &operands, tile_parse_operand(parser));
  StructuralAttrs structural = {0};
  if (tile_accept(parser, "<")) {
    tile_parse_optional_attributes(parser, op, &structural);
    tile_expect(parser, ">");
  }
  if (tile_peek(parser, "("))
    for (bool more = tile_open_list(parser, "(", ")"); more; more = tile_continue_list(parser, ")"))
      parse_generic_region(parser, op);
  tile_parse_optional_attributes(parser, op, &structural);
  parse_signature(parser, op, operands);
  add_operands(parser, op, operands, &structural.segment_sizes);
  if (structural.has_function_type)
    apply_function_type(parser, op, &structural);
  tile_require_enumerators(parser, op);
}

void tile_require_enumerators(Parser *parser, const Op *op) {
  for (const AttrSlot *slot = tile_op_info(op->kind)->attrs; slot->form; slot++)
    if (slot->form == FORM_ENUM && !tile_op_attr(op, slot->key) && !tile_slot_has_default(slot))
      tile_parser_fail(parser, op->location, "'%s' lacks its attribute %s", tile_op_name(op),
                       tile_attr_name(slot->key));
}
