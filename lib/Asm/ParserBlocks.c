// Blocks, the frame of an op, and the names of values.
#include "Asm/Parser.h"

#include "IR/Verifier.h"

#include <inttypes.h>

struct Binding {
  Value **values; // NULL once out of scope
  size_t count;
};

void tile_index_op_names(Parser *parser) {
  for (OpKind kind = 0; kind < OP_KIND_COUNT; kind++) {
    const char *name = tile_op_info(kind)->mnemonic;
    tile_map_put_bytes(parser->scratch, &parser->op_kinds, name, strlen(name), tile_op_info(kind));
  }
  tile_map_put_bytes(parser->scratch, &parser->op_kinds, "pow", 3, tile_op_info(OP_FPOWF)); // until 13.4
}

WrittenName tile_parse_value_name(Parser *parser) {
  WrittenName name = {tile_peek_name(parser), tile_parser_here(parser), 1};
  if (!tile_peek(parser, "%") || !name.name.size)
    tile_parser_expected(parser, "a value, such as %x");
  tile_parser_advance(parser, 1 + name.name.size);
  return name;
}

static Binding *find_binding(const Parser *parser, Bytes name) {
  Binding *binding = tile_map_get_bytes(&parser->bindings, name.data, name.size);
  return binding && binding->values ? binding : NULL;
}

Value *tile_parse_operand(Parser *parser) {
  WrittenName written = tile_parse_value_name(parser);
  Bytes name = written.name;
  int64_t index = tile_accept(parser, "#") ? tile_parse_dimension(parser) : 0;
  const Binding *binding = find_binding(parser, name);
  if (binding && (uint64_t)index < binding->count)
    return binding->values[index];
  if (binding)
    tile_parser_fail(parser, written.location, "%%%.*s has %zu values, and so no #%" PRId64, (int)name.size, name.data,
                     binding->count, index);
  else
    tile_parser_fail(parser, written.location, "%%%.*s is not defined here", (int)name.size, name.data);
  return NULL;
}

void tile_check_written_type(Parser *parser, Location location, const Value *value, const Type *written) {
  if (parser->failed || value->type == written)
    return;
  tile_parser_fail(parser, location, "expected the type of %s%s, which is %s, found %s",
                   value->name ? "%" : "the operand", value->name ? value->name : "",
                   tile_type_string(parser->scratch, value->type), tile_type_string(parser->scratch, written));
}

// `values` must be as many as the names ask for.
static void bind(Parser *parser, WrittenNames names, Value **values) {
  for (size_t i = 0; i < names.count && !parser->failed; values += names.items[i++].count) {
    Bytes name = names.items[i].name;
    if (find_binding(parser, name))
      tile_parser_fail(parser, names.items[i].location, "%%%.*s is already defined", (int)name.size, name.data);
    Binding *binding = NEW(parser->scratch, Binding);
    *binding = (Binding){values, names.items[i].count};
    tile_map_put_bytes(parser->scratch, &parser->bindings, name.data, name.size, binding);
    VECTOR_PUSH(parser->scratch, &parser->scope, binding);
    if (binding->count == 1)
      values[0]->name = tile_duplicate_string(parser->module->arena, name.data, name.size);
  }
}

WrittenNames tile_parse_arguments(Parser *parser, Block *block) {
  WrittenNames names = {0};
  for (bool more = tile_open_list(parser, "(", ")"); more; more = tile_continue_list(parser, ")")) {
    VECTOR_PUSH(parser->scratch, &names, tile_parse_value_name(parser));
    tile_expect(parser, ":");
    tile_block_add_argument(parser->module, block, tile_parse_type(parser));
    tile_parse_optional_attributes(parser, NULL, NULL);
    tile_parse_optional_origin(parser);
  }
  return names;
}

void tile_add_implicit_terminator(Block *block) {
  const Op *parent = block->parent;
  if (block->last && tile_op_has_trait(block->last, TRAIT_TERMINATOR))
    return;
  OpKind kind = OP_YIELD;
  if (tile_op_has_trait(parent, TRAIT_SYMBOL))
    kind = OP_RETURN;
  else if (parent->kind == OP_FOR || parent->kind == OP_LOOP)
    kind = OP_CONTINUE;
  tile_op_place(tile_op_create(parent->module, kind, parent->location), block, NULL);
}

void tile_parse_block(Parser *parser, Block *block, WrittenNames names) {
  if (!tile_parser_descend(parser))
    return;
  size_t outer_names = parser->scope.count;
  bind(parser, names, block->arguments.items);
  while (!tile_accept(parser, "}") && !parser->failed)
    tile_parse_op(parser, block);
  tile_add_implicit_terminator(block);
  while (parser->scope.count > outer_names)
    parser->scope.items[--parser->scope.count]->values = NULL;
  parser->depth--;
}

static WrittenNames parse_result_names(Parser *parser) {
  WrittenNames names = {0};
  if (!tile_peek(parser, "%"))
    return names;
  do {
    WrittenName name = tile_parse_value_name(parser);
    name.count = tile_accept(parser, ":") ? (size_t)tile_parse_dimension(parser) : 1;
    if (name.count == 0 || name.count > MAX_VALUES)
      tile_parser_fail(parser, name.location, "expected a name for 1 to %d results, found %zu", MAX_VALUES, name.count);
    VECTOR_PUSH(parser->scratch, &names, name);
  } while (tile_accept(parser, ","));
  tile_expect(parser, "=");
  return names;
}

static void bind_results(Parser *parser, const Op *op, WrittenNames names) {
  size_t named = 0;
  for (size_t i = 0; i < names.count; i++)
    named += names.items[i].count;
  size_t results = op->kind == OP_TESTING_FUNC ? 0 : op->results.count;
  if (named && named != results)
    tile_parser_fail(parser, op->location, "'%s' has %zu result%s, found names for %zu", tile_op_name(op), results,
                     results == 1 ? "" : "s", named);
  bind(parser, names, op->results.items);
}

static void check_admitted(Parser *parser, Location location, const Block *block, OpKind kind) {
  const OpInfo *info = tile_op_info(kind);
  const char *fault = NULL;
  if (kind == OP_MODULE)
    fault = "cannot be inside another";
  else if (tile_op_kind_is_schedule(kind) && !parser->options.allow_schedule)
    fault = "is made by passes, and only tile-opt reads it";
  else if (kind == OP_TESTING_FUNC && !parser->options.allow_test_ops)
    fault = "is for tests, and needs --allow-test-ops";
  else if (!block->parent && !(info->traits & TRAIT_SYMBOL) && !parser->options.allow_test_ops)
    fault = "must be inside an entry";
  if (fault)
    tile_parser_fail(parser, location, "'%s' %s", info->mnemonic, fault);
  if (++parser->op_count > MAX_OPS || parser->module->value_count > MAX_VALUES)
    tile_parser_fail(parser, location, "the module is above the limit of %d ops or %d values", MAX_OPS, MAX_VALUES);
}

static Op *parse_mnemonic(Parser *parser, const Block *block) {
  Location location = tile_parser_here(parser);
  bool is_quoted = tile_accept(parser, "\"");
  Bytes word = tile_peek_word(parser);
  Bytes name = tile_without_dialect(word);
  const OpInfo *info = tile_map_get_bytes(&parser->op_kinds, name.data, name.size);
  tile_refuse_preview(parser, name);
  if (!word.size)
    tile_parser_expected(parser, block->parent ? "an op or '}'" : "an op");
  else if (!info && strncmp(word.data, "host.", strlen("host.")) == 0)
    tile_parser_fail(parser, location, "'%.*s' is out of place: 'host.func' goes in a module, and the rest inside it",
                     (int)word.size, word.data);
  else if (!info)
    tile_parser_fail(parser, location, "unknown op '%.*s'", (int)word.size, word.data);
  if (!info)
    return NULL;
  tile_parser_advance(parser, word.size);
  if (is_quoted)
    tile_expect(parser, "\"");
  OpKind kind = (OpKind)(info - tile_op_info(0));
  check_admitted(parser, location, block, kind);
  return parser->failed ? NULL : tile_op_create(parser->module, kind, location);
}

void tile_parse_op(Parser *parser, Block *block) {
  if (!block->parent && tile_peek(parser, "host.func")) {
    tile_parse_host_function(parser);
    return;
  }
  WrittenNames names = parse_result_names(parser);
  bool is_generic = tile_peek(parser, "\"");
  Op *op = parse_mnemonic(parser, block);
  if (!op)
    return;
  tile_op_place(op, block, NULL);
  for (const AttrSlot *slot = tile_op_info(op->kind)->attrs; slot->form; slot++)
    if (tile_slot_has_default(slot))
      tile_slot_set_integer(op, slot, slot->fallback);
  if (is_generic)
    tile_parse_generic_op(parser, op);
  else
    tile_parse_op_syntax(parser, op);
  op->origin = tile_parse_optional_origin(parser);
  bind_results(parser, op, names);
}
