// Reads the sections of a bytecode file, and its ops as Format.h describes them.
#include "Bytecode/Reader.h"

#include "Bytecode/Bytecode.h"
#include "IR/Verifier.h"

#include <inttypes.h>
#include <string.h>

static void define_values(Reader *reader, Values values) {
  for (size_t i = 0; i < values.count; i++)
    VECTOR_PUSH(reader->scratch, &reader->values, values.items[i]);
}

static void read_operand(Reader *reader, Op *op) {
  uint64_t number = tile_read_varint(reader);
  if (number >= reader->values.count)
    tile_reader_fail(reader, "%s uses value %" PRIu64 ", but only %zu are defined", tile_op_name(op), number,
                     reader->values.count);
  tile_op_add_operand(op, reader->failed ? NULL : reader->values.items[number]);
}

static bool take_flag(uint64_t *flags) {
  bool flag = *flags & 1;
  *flags >>= 1;
  return flag;
}

static void read_results(Reader *reader, Op *op) {
  const OpInfo *info = tile_op_info(op->kind);
  size_t count = tile_encodes_result_count(info) ? tile_read_count(reader, 1) : tile_count_slots(info->results, 0);
  for (size_t i = 0; i < count; i++)
    tile_op_add_result(op, tile_read_type(reader));
}

static void read_attributes(Reader *reader, Op *op, uint64_t *flags) {
  for (const AttrSlot *slot = tile_op_info(op->kind)->attrs; slot->form; slot++) {
    if (slot->since > reader->version) {
      if (slot->form == FORM_ENUM)
        tile_slot_set_integer(op, slot, slot->fallback);
    } else if (!tile_attr_slot_has_flag(slot) || take_flag(flags)) {
      tile_read_attribute(reader, op, slot);
    }
  }
}

static void read_variadic_operands(Reader *reader, Op *op, size_t slot) {
  size_t first = op->operands.count;
  for (size_t left = tile_read_count(reader, 1); left; left--)
    read_operand(reader, op);
  if (op->kind != OP_MAKE_TENSOR_VIEW || slot != 1 || op->results.count != 1)
    return;
  const Type *view = tile_result(op, 0)->type;
  if (op->operands.count - first != tile_count_dynamic(view->shape, view->rank))
    tile_reader_fail(reader, "make_tensor_view has %zu sizes for %s", op->operands.count - first,
                     tile_type_string(reader->scratch, view));
}

static void read_operands(Reader *reader, Op *op, uint64_t *flags) {
  const OpInfo *info = tile_op_info(op->kind);
  if (tile_encodes_operand_total(info)) {
    read_variadic_operands(reader, op, 0);
    return;
  }
  for (size_t slot = 0; info->operands[slot]; slot++) {
    if (info->operands[slot] & SLOT_VARIADIC)
      read_variadic_operands(reader, op, slot);
    else if (!(info->operands[slot] & SLOT_OPTIONAL) || take_flag(flags))
      read_operand(reader, op);
    else
      tile_op_add_operand(op, NULL);
  }
}

static void read_op(Reader *reader, Block *block);

static void read_region(Reader *reader, Op *op) {
  Block *block = tile_op_add_region(op);
  uint64_t blocks = tile_read_varint(reader);
  if (blocks == 0 && op->kind == OP_IF && op->regions.count == 2) {
    Op *yield = tile_op_create(reader->module, OP_YIELD, op->location);
    yield->origin = op->origin;
    tile_op_place(yield, block, NULL);
    return;
  }
  if (blocks != 1)
    tile_reader_fail(reader, "expected one block in a region of %s, found %" PRIu64, tile_op_name(op), blocks);
  for (size_t left = tile_read_count(reader, 1); left; left--)
    tile_block_add_argument(reader->module, block, tile_read_type(reader));
  size_t outer_values = reader->values.count;
  define_values(reader, block->arguments);
  for (size_t left = tile_read_count(reader, 1); left && !reader->failed; left--)
    read_op(reader, block);
  reader->values.count = outer_values;
}

static void read_regions(Reader *reader, Op *op) {
  size_t expected = tile_op_info(op->kind)->regions;
  if (!expected || !tile_reader_descend(reader))
    return;
  uint64_t found = tile_read_varint(reader);
  if (found != expected)
    tile_reader_fail(reader, "expected %zu regions in %s, found %" PRIu64, expected, tile_op_name(op), found);
  while (op->regions.count < expected)
    read_region(reader, op);
  reader->depth--;
}

static OpKind read_opcode(Reader *reader) {
  uint64_t opcode = tile_read_varint(reader);
  OpKind kind = opcode < COUNT_OF(reader->kinds) ? reader->kinds[opcode] : OP_KIND_COUNT;
  if (kind == OP_KIND_COUNT)
    tile_reader_fail(reader, "unknown opcode %" PRIu64, opcode);
  else if (tile_op_info(kind)->traits & TRAIT_SYMBOL)
    tile_reader_fail(reader, "%s cannot be inside a function", tile_op_info(kind)->mnemonic);
  return kind;
}

static void read_op(Reader *reader, Block *block) {
  OpKind kind = read_opcode(reader);
  if (reader->failed)
    return;
  Op *op = tile_reader_new_op(reader, kind);
  tile_op_place(op, block, NULL);
  read_results(reader, op);
  uint64_t flags = tile_encodes_flags(kind, reader->version) ? tile_read_varint(reader) : 0;
  read_attributes(reader, op, &flags);
  read_operands(reader, op, &flags);
  if (flags)
    tile_reader_fail(reader, "%s has unknown flags", tile_op_name(op));
  read_regions(reader, op);
  define_values(reader, op->results);
  if (tile_encodes_without_tokens(kind, reader->version))
    tile_op_add_result(op, tile_type_simple(reader->module, TYPE_TOKEN));
}

static uint64_t read_function_flags(Reader *reader, const char *name) {
  uint64_t flags = tile_read_fixed(reader, 1);
  uint64_t known = FUNCTION_IS_ENTRY | (reader->version < 5 ? FUNCTION_HAS_HINTS : 0);
  if (!(flags & FUNCTION_IS_ENTRY))
    tile_reader_fail(reader, "the function '%s' is not an entry, and Tile IR has no other kind", name);
  if (flags & FUNCTION_IS_PRIVATE)
    tile_reader_fail(reader, "the entry '%s' cannot be private", name);
  if (flags & ~known)
    tile_reader_fail(reader, "the function '%s' has the unknown flags 0x%" PRIx64, name, flags & ~known);
  return flags;
}

// Tile IR defines none. As in text, those of other dialects are ignored.
static void skip_argument_attributes(Reader *reader) {
  Attr arguments = tile_read_tagged(reader);
  bool are_dictionaries = arguments.kind == ATTR_KIND_ARRAY;
  for (size_t i = 0; i < arguments.count && are_dictionaries; i++) {
    const Attr *argument = &arguments.items[i];
    are_dictionaries = argument->kind == ATTR_KIND_DICTIONARY;
    for (size_t j = 0; j < argument->count && are_dictionaries; j++)
      if (!strchr(argument->items[j].name, '.'))
        tile_reader_fail(reader, "a parameter has no attribute '%s'", argument->items[j].name);
  }
  if (!are_dictionaries)
    tile_reader_fail(reader, "expected the attributes of parameters to be an array of dictionaries");
}

static void read_function_attributes(Reader *reader, Op *entry, uint64_t flags) {
  if (reader->version < 5 && !(flags & FUNCTION_HAS_HINTS))
    return;
  Attr hints = tile_read_tagged(reader);
  if (reader->version < 5 || hints.kind != ATTR_KIND_DICTIONARY || hints.count)
    tile_op_set_attr(entry, ATTR_HINTS, hints);
  if (reader->version >= 5)
    skip_argument_attributes(reader);
}

static void read_function(Reader *reader) {
  Attr name = tile_read_string(reader);
  Cursor signature = reader->in;
  tile_read_varint(reader);
  uint64_t flags = read_function_flags(reader, name.string);
  tile_read_function_locations(reader);
  Op *entry = tile_reader_new_op(reader, OP_ENTRY);
  tile_op_place(entry, &reader->module->body, NULL);
  tile_op_set_attr(entry, ATTR_NAME, name);
  read_function_attributes(reader, entry, flags);
  Cursor code = tile_read_span(reader, tile_read_varint(reader), "a function");
  Cursor resume = reader->in;

  Block *body = tile_op_add_region(entry);
  reader->in = signature;
  tile_read_parameters(reader, body);
  reader->values.count = 0;
  define_values(reader, body->arguments);
  reader->in = code;
  while (reader->in.at < reader->in.end && !reader->failed)
    read_op(reader, body);
  reader->in = resume;
}

static void read_global(Reader *reader) {
  Op *global = tile_reader_new_op(reader, OP_GLOBAL);
  tile_op_place(global, &reader->module->body, NULL);
  tile_op_set_attr(global, ATTR_NAME, tile_read_string(reader));
  tile_op_set_attr(global, ATTR_VALUE, tile_read_dense(reader, tile_read_type(reader)));
  tile_op_set_integer(global, ATTR_ALIGNMENT, (int64_t)tile_read_varint(reader));
  if (reader->version < 3)
    return;
  tile_read_attribute(reader, global, tile_find_slot(OP_GLOBAL, ATTR_PRIVATE));
  if (tile_read_varint(reader))
    tile_op_set_integer(global, ATTR_CONSTANT, true);
}

static void read_version(Reader *reader) {
  Cursor magic = tile_read_span(reader, sizeof BYTECODE_MAGIC, NULL);
  if (!reader->failed && memcmp(magic.at, BYTECODE_MAGIC, sizeof BYTECODE_MAGIC) != 0)
    tile_reader_fail(reader, "the file does not begin with the magic number of Tile IR");
  int major = (int)tile_read_fixed(reader, 1);
  reader->version = (int)tile_read_fixed(reader, 1);
  uint64_t tag = tile_read_fixed(reader, 2);
  reader->failed = reader->failed || tile_check_bytecode_version(reader->module, major, reader->version) != TILE_OK;
  if (tag & ~(uint64_t)HEADER_USES_PREVIEW)
    tile_reader_fail(reader, "the header's tag has the unknown bits 0x%" PRIx64, tag & ~(uint64_t)HEADER_USES_PREVIEW);
  if (tag && !reader->failed) {
    tile_report(reader->module->context, TILE_SEVERITY_ERROR, reader->module->location, "the file " USES_PREVIEW);
    reader->failed = true;
  }
}

static void find_sections(Reader *reader, Cursor *sections) {
  static const char *const names[SECTION_COUNT] = {
      [SECTION_STRINGS] = "the string section",    [SECTION_FUNCTIONS] = "the function section",
      [SECTION_DEBUG] = "the debug section",       [SECTION_CONSTANTS] = "the constant section",
      [SECTION_TYPES] = "the type section",        [SECTION_GLOBALS] = "the global section",
      [SECTION_PRODUCER] = "the producer section",
  };
  for (uint64_t header = 0; (header = tile_read_fixed(reader, 1)) != SECTION_END;) {
    uint64_t id = header & ~(uint64_t)SECTION_IS_ALIGNED;
    if (id == SECTION_END || id >= SECTION_COUNT || sections[id].at) {
      tile_reader_fail(reader, "section %" PRIu64 " is unknown or repeated", id);
      return;
    }
    uint64_t size = tile_read_varint(reader);
    if (header & SECTION_IS_ALIGNED)
      tile_read_padding(reader, reader->start, tile_read_varint(reader));
    sections[id] = tile_read_span(reader, size, names[id]);
  }
  if (!sections[SECTION_FUNCTIONS].at)
    tile_reader_fail(reader, "the function section is missing");
}

static bool enter_section(Reader *reader, Cursor section) {
  if (!section.at || reader->failed)
    return false;
  reader->in = section;
  return true;
}

static void read_each(Reader *reader, void (*read_one)(Reader *)) {
  for (size_t left = tile_read_count(reader, 1); left && !reader->failed; left--)
    read_one(reader);
}

static void read_sections(Reader *reader) {
  Cursor sections[SECTION_COUNT] = {0};
  find_sections(reader, sections);
  if (enter_section(reader, sections[SECTION_STRINGS]))
    reader->strings = tile_read_table(reader, reader->in.at, 4, "a string");
  if (enter_section(reader, sections[SECTION_TYPES]))
    reader->types = tile_read_table(reader, reader->in.at, 4, "a type");
  if (enter_section(reader, sections[SECTION_CONSTANTS]))
    reader->constants = tile_read_table(reader, reader->in.at, 8, "a constant");
  if (enter_section(reader, sections[SECTION_DEBUG]))
    tile_read_debug_section(reader);
  if (enter_section(reader, sections[SECTION_PRODUCER]))
    reader->module->producer = tile_read_string(reader).string;
  if (enter_section(reader, sections[SECTION_GLOBALS]))
    read_each(reader, read_global);
  if (enter_section(reader, sections[SECTION_FUNCTIONS]))
    read_each(reader, read_function);
}

static void index_opcodes(Reader *reader) {
  for (size_t opcode = 0; opcode < COUNT_OF(reader->kinds); opcode++)
    reader->kinds[opcode] = OP_KIND_COUNT;
  for (OpKind kind = 0; kind < OP_TESTING_FUNC; kind++)
    if (tile_op_info(kind)->since <= reader->version)
      reader->kinds[tile_op_info(kind)->opcode] = kind;
}

bool tile_is_bytecode(Bytes contents) {
  return contents.size > 0 && contents.data[0] == BYTECODE_MAGIC[0] &&
         memcmp(contents.data, BYTECODE_MAGIC, contents.size < 4 ? contents.size : 4) == 0;
}

TileStatus tile_read_bytecode(TileContext *context, const char *file_name, Bytes contents, Module **module) {
  const uint8_t *bytes = (const uint8_t *)(contents.size ? contents.data : "");
  Reader reader = {tile_arena_create(context), NULL, bytes, .in = {bytes, bytes + contents.size, "the file"}};
  reader.module = tile_module_new(context, "kernels");
  SourceFile *file = NEW(reader.module->arena, SourceFile);
  file->name = tile_duplicate_string(reader.module->arena, file_name, strlen(file_name));
  reader.module->location.file = file;

  read_version(&reader);
  index_opcodes(&reader);
  read_sections(&reader);
  tile_arena_destroy(reader.scratch);
  TileStatus status = reader.failed ? TILE_ERROR_INPUT : tile_verify_module(reader.module);
  if (status != TILE_OK)
    tile_module_destroy(reader.module);
  *module = status == TILE_OK ? reader.module : NULL;
  return status;
}
