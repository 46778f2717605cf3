// Writes the sections of a bytecode file, and its ops as Format.h describes them.
#include "Bytecode/Writer.h"

#include "Bytecode/Bytecode.h"
#include "IR/Host.h"
#include "IR/Trace.h"

#include <string.h>

static void require_of_op(Writer *writer, int since, const char *what) {
  if (since <= 0 || since > writer->version)
    tile_writer_require(writer, since,
                        tile_format(writer->scratch, "%s%s'%s'", what, *what ? " on " : "", tile_op_name(writer->op)));
}

static int first_version_of_conversion(const Op *op) {
  TypeKind from = tile_operand(op, 0)->type->element->kind;
  if (tile_result(op, 0)->type->element->kind == TYPE_F8E8M0FNU)
    return from == TYPE_F64 || from == TYPE_F8E5M2 || from == TYPE_F8E4M3FN ? 4 : 3;
  return tile_op_integer(op, ATTR_ROUNDING) == ROUND_NEAREST_EVEN ? 1 : 4;
}

// What a version could encode, but does not allow.
static void check_meaning(Writer *writer, const Op *op) {
  if (op->kind == OP_FTOF)
    require_of_op(writer, first_version_of_conversion(op), "this rounding between these types");
  if (op->kind == OP_PRINT && (tile_operand(op, op->operands.count - 1) || tile_result(op, 0)->uses))
    require_of_op(writer, 2, "a token");
  for (const Op *outer = op; op->kind == OP_RETURN && outer; outer = tile_op_parent(outer))
    if (outer->kind == OP_LOOP)
      tile_writer_require(writer, 4, "'return' in a loop");
}

static void begin_op(Writer *writer, const Op *op) {
  writer->op = op;
  require_of_op(writer, tile_op_info(op->kind)->since, "");
  for (size_t i = 0; i < op->attrs.count; i++) {
    AttrKey key = op->attrs.items[i].key;
    const AttrSlot *slot = tile_find_slot(op->kind, key);
    if (!slot || tile_slot_is_set(op, slot))
      require_of_op(writer, slot ? slot->since : 0, tile_attr_name(key));
  }
  for (size_t i = 0; i < op->results.count; i++)
    if (tile_result(op, i)->layout)
      require_of_op(writer, 0, "a layout");
  check_meaning(writer, op);
}

static void define_values(Writer *writer, Values values) {
  for (size_t i = 0; i < values.count; i++)
    writer->numbers[values.items[i]->id] = writer->next_number++;
}

static void write_types(Writer *writer, Text *out, Values values, bool with_count) {
  if (with_count)
    tile_write_varint(out, values.count);
  for (size_t i = 0; i < values.count; i++)
    tile_write_type(writer, out, values.items[i]->type);
}

static uint64_t flags_of(const Op *op) {
  const OpInfo *info = tile_op_info(op->kind);
  uint64_t flags = 0;
  int bit = 0;
  for (const AttrSlot *slot = info->attrs; slot->form; slot++)
    if (tile_attr_slot_has_flag(slot))
      flags |= (uint64_t)tile_slot_is_set(op, slot) << bit++;
  for (size_t slot = 0; info->operands[slot]; slot++)
    if (info->operands[slot] & SLOT_OPTIONAL)
      flags |= (uint64_t)(tile_operand(op, tile_operand_span(op, slot).first) != NULL) << bit++;
  return flags;
}

static void write_operands(Writer *writer, Text *out, const Op *op) {
  const OpInfo *info = tile_op_info(op->kind);
  bool has_total = tile_encodes_operand_total(info);
  if (has_total)
    tile_write_varint(out, op->operands.count);
  for (size_t slot = 0; info->operands[slot]; slot++) {
    Span span = tile_operand_span(op, slot);
    if (!has_total && info->operands[slot] & SLOT_VARIADIC)
      tile_write_varint(out, span.count);
    for (size_t i = span.first; i < span.first + span.count; i++)
      if (tile_operand(op, i))
        tile_write_varint(out, writer->numbers[tile_operand(op, i)->id]);
  }
}

static void write_op(Writer *writer, Text *out, const Op *op);

static void write_region(Writer *writer, Text *out, const Block *block) {
  size_t outer_values = writer->next_number;
  tile_write_varint(out, 1); // blocks
  write_types(writer, out, block->arguments, true);
  define_values(writer, block->arguments);
  size_t op_count = 0;
  FOR_EACH_OP (op, block)
    op_count++;
  tile_write_varint(out, op_count);
  FOR_EACH_OP (op, block)
    write_op(writer, out, op);
  writer->next_number = outer_values;
}

static void write_op(Writer *writer, Text *out, const Op *op) {
  const OpInfo *info = tile_op_info(op->kind);
  begin_op(writer, op);
  if (writer->failed)
    return;
  tile_write_op_location(writer, op->origin);
  tile_write_varint(out, (uint64_t)info->opcode);
  Values results = tile_encodes_without_tokens(op->kind, writer->version) ? NO_VALUES : op->results;
  write_types(writer, out, results, tile_encodes_result_count(info));
  if (tile_encodes_flags(op->kind, writer->version))
    tile_write_varint(out, flags_of(op));
  for (const AttrSlot *slot = info->attrs; slot->form; slot++)
    if (slot->since <= writer->version && (!tile_attr_slot_has_flag(slot) || tile_slot_is_set(op, slot)))
      tile_write_attribute(writer, out, op, slot);
  write_operands(writer, out, op);
  if (op->regions.count)
    tile_write_varint(out, op->regions.count);
  for (size_t i = 0; i < op->regions.count; i++)
    write_region(writer, out, tile_region(op, i));
  define_values(writer, results);
}

static void write_symbol_name(Writer *writer, Text *out, const Op *op) {
  const Attr *name = tile_op_attr(op, ATTR_NAME);
  tile_write_string(writer, out, name->string, name->count);
}

static void write_function_attributes(Writer *writer, Text *out, const Attr *hints) {
  if (hints || writer->version >= 5) {
    tile_write_varint(out, TAG_HINTS);
    tile_write_hints(writer, out, hints ? hints : &(Attr){ATTR_KIND_DICTIONARY});
  }
  if (writer->version >= 5) { // the parameters have no attributes
    tile_write_varint(out, TAG_ARRAY);
    tile_write_varint(out, 0);
  }
}

static void write_function(Writer *writer, Text *out, const Op *entry) {
  const Block *body = tile_region(entry, 0);
  const Attr *hints = tile_op_attr(entry, ATTR_HINTS);
  write_symbol_name(writer, out, entry);
  tile_write_function_type(writer, out, body->arguments);
  tile_write_fixed(out, FUNCTION_IS_ENTRY | (hints && writer->version < 5 ? FUNCTION_HAS_HINTS : 0), 1);
  tile_write_varint(out, tile_write_function_location(writer, entry));
  write_function_attributes(writer, out, hints);
  Text code = {writer->scratch};
  writer->next_number = 0;
  define_values(writer, body->arguments);
  FOR_EACH_OP (op, body)
    write_op(writer, &code, op);
  tile_write_varint(out, code.size);
  tile_text_append(out, code.data, code.size);
}

static void write_global(Writer *writer, Text *out, const Op *global) {
  const Attr *value = tile_op_attr(global, ATTR_VALUE);
  write_symbol_name(writer, out, global);
  tile_write_type(writer, out, value->type);
  tile_write_dense(writer, out, value);
  tile_write_varint(out, (uint64_t)tile_op_integer(global, ATTR_ALIGNMENT));
  if (writer->version < 3)
    return;
  tile_write_varint(out, (uint64_t)tile_op_integer(global, ATTR_PRIVATE));
  tile_write_varint(out, (uint64_t)tile_op_integer(global, ATTR_CONSTANT));
}

static size_t count_ops(const Module *module, OpKind kind) {
  size_t count = 0;
  FOR_EACH_OP (op, &module->body)
    count += op->kind == kind;
  return count;
}

static void fill_sections(Writer *writer, const Module *module, Text *sections) {
  tile_write_varint(&sections[SECTION_FUNCTIONS], count_ops(module, OP_ENTRY));
  if (count_ops(module, OP_GLOBAL))
    tile_write_varint(&sections[SECTION_GLOBALS], count_ops(module, OP_GLOBAL));
  FOR_EACH_OP (op, &module->body) {
    begin_op(writer, op);
    if (op->kind == OP_ENTRY)
      write_function(writer, &sections[SECTION_FUNCTIONS], op);
    else if (op->kind == OP_GLOBAL)
      write_global(writer, &sections[SECTION_GLOBALS], op);
    else
      tile_writer_require(writer, 0, "an op outside an entry");
  }
  if (module->producer && writer->version >= 3)
    tile_write_string(writer, &sections[SECTION_PRODUCER], module->producer, strlen(module->producer));
  tile_write_debug_section(writer, &sections[SECTION_DEBUG]);
  tile_write_table(&sections[SECTION_CONSTANTS], &writer->constants, 8);
  tile_write_table(&sections[SECTION_TYPES], &writer->types, 4);
  tile_write_table(&sections[SECTION_STRINGS], &writer->strings, 4);
}

static void write_file(Text *file, int version, const Text *sections) {
  static const struct {
    Section id;
    size_t alignment;
  } order[] = {{SECTION_FUNCTIONS, 8}, {SECTION_GLOBALS, 1},  {SECTION_CONSTANTS, 8}, {SECTION_DEBUG, 8},
               {SECTION_TYPES, 4},     {SECTION_PRODUCER, 1}, {SECTION_STRINGS, 4}};
  tile_text_append(file, BYTECODE_MAGIC, sizeof BYTECODE_MAGIC);
  tile_write_fixed(file, BYTECODE_MAJOR, 1);
  tile_write_fixed(file, (uint64_t)version, 1);
  tile_write_fixed(file, 0, 2);
  for (size_t i = 0; i < COUNT_OF(order); i++) {
    const Text *section = &sections[order[i].id];
    size_t alignment = order[i].alignment;
    if (!section->size)
      continue;
    tile_write_fixed(file, order[i].id | (alignment > 1 ? SECTION_IS_ALIGNED : 0), 1);
    tile_write_varint(file, section->size);
    if (alignment > 1)
      tile_write_varint(file, alignment);
    tile_write_padding(file, alignment);
    tile_text_append(file, section->data, section->size);
  }
  tile_write_fixed(file, SECTION_END, 1);
}

TileStatus tile_write_bytecode(const Module *module, int minor_version, Text *out) {
  TILE_TRY(tile_check_bytecode_version(module, BYTECODE_MAJOR, minor_version));
  if (module->host_functions.count)
    return tile_error(module->context, module->host_functions.items[0]->location,
                      "bytecode cannot hold a host function; the pass 'strip-extensions' removes it");
  FOR_EACH_OP (entry, &module->body)
    FOR_EACH_NESTED_OP (op, entry)
      if (tile_is_event(op))
        return tile_op_error(op, "bytecode cannot hold a trace event; the pass 'strip-extensions' removes it");
  Arena *scratch = tile_arena_create(module->context);
  Writer writer = {scratch, minor_version, .numbers = NEW_ARRAY(scratch, size_t, module->value_count)};
  Text sections[SECTION_COUNT];
  for (size_t i = 0; i < SECTION_COUNT; i++)
    sections[i] = (Text){scratch};
  fill_sections(&writer, module, sections);
  if (!writer.failed) {
    Text file = {scratch};
    write_file(&file, minor_version, sections);
    tile_text_append(out, file.data, file.size);
  }
  tile_arena_destroy(scratch);
  return writer.failed ? TILE_ERROR_INPUT : TILE_OK;
}
