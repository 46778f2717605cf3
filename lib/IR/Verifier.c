// One walk over a module: dominance, terminators, each op's signature from Ops.def, and then the op's own rule.
#include "IR/Verifier.h"

#include "IR/Host.h"
#include "IR/VerifierOps.h"

#include <string.h>

void tile_verifier_report(Verifier *verifier, const Op *op, const char *format, ...) {
  Text message = {verifier->scratch};
  va_list arguments;
  va_start(arguments, format);
  tile_text_vprintf(&message, format, arguments);
  va_end(arguments);
  tile_report(op->module->context, TILE_SEVERITY_ERROR, op->location, "'%s' %s", tile_op_name(op),
              tile_text_string(&message));
}

TileStatus tile_require_type(Verifier *verifier, const Op *op, const char *what, const Type *found,
                             const Type *expected) {
  REQUIRE(verifier, op, found == expected, "expects %s to be %s, found %s", what, spelled(verifier, expected),
          spelled(verifier, found));
  return TILE_OK;
}

TileStatus tile_require_shape(Verifier *verifier, const Op *op, const char *what, const Type *found,
                              const Type *shaped) {
  REQUIRE(verifier, op, tile_type_same_shape(found, shaped), "expects %s to have the shape of %s, found %s", what,
          spelled(verifier, shaped), spelled(verifier, found));
  return TILE_OK;
}

TileStatus tile_require_tile(Verifier *verifier, const Op *op, const char *what, const Type *found, const Type *element,
                             const Type *shaped) {
  if (found->kind == TYPE_TILE && found->element == element && tile_type_same_shape(found, shaped))
    return TILE_OK;
  Type expected = {TYPE_TILE, shaped->rank, element};
  memcpy(expected.shape, shaped->shape, sizeof expected.shape);
  return tile_require_type(verifier, op, what, found, &expected);
}

#define KIND(name) (1U << TYPE_##name)
enum {
  INTEGERS = KIND(I1) | KIND(I8) | KIND(I16) | KIND(I32) | KIND(I64),
  PLAIN_FLOATS = KIND(F16) | KIND(BF16) | KIND(F32) | KIND(F64),
  FLOATS = 2 * KIND(F64) - KIND(F4E2M1FN),
  TILED_VIEWS = KIND(PARTITION_VIEW) | KIND(STRIDED_VIEW) | KIND(GATHER_SCATTER_VIEW),
};

static const struct {
  const char *description;
  unsigned kinds, elements; // as sets; no elements means any
  bool is_scalar;
} type_rules[] = {
    [IS_ANY] = {"a value", ~0U},
    [IS_CARRIED] = {"anything but a view", ~(unsigned)(TILED_VIEWS | KIND(TENSOR_VIEW))},
    [IS_TILE] = {"a tile", KIND(TILE)},
    [IS_NUMBER] = {"a tile of numbers other than i4", KIND(TILE), INTEGERS | FLOATS},
    [IS_FLOAT] = {"a tile of f16, bf16, f32 or f64", KIND(TILE), PLAIN_FLOATS},
    [IS_ANY_FLOAT] = {"a tile of floats", KIND(TILE), FLOATS},
    [IS_INTEGER] = {"a tile of i1, i8, i16, i32 or i64", KIND(TILE), INTEGERS},
    [IS_ANY_INTEGER] = {"a tile of integers", KIND(TILE), INTEGERS | KIND(I4)},
    [IS_I64] = {"a tile of i64", KIND(TILE), KIND(I64)},
    [IS_MASK] = {"a tile of i1", KIND(TILE), KIND(I1)},
    [IS_POINTER] = {"a tile of pointers", KIND(TILE), KIND(POINTER)},
    [IS_SCALAR_INTEGER] = {"an integer tile of rank 0", KIND(TILE), INTEGERS, true},
    [IS_SCALAR_I32] = {"tile<i32>", KIND(TILE), KIND(I32), true},
    [IS_SCALAR_MASK] = {"tile<i1>", KIND(TILE), KIND(I1), true},
    [IS_SCALAR_POINTER] = {"a pointer tile of rank 0", KIND(TILE), KIND(POINTER), true},
    [IS_TOKEN] = {"a token", KIND(TOKEN)},
    [IS_TENSOR_VIEW] = {"a tensor_view", KIND(TENSOR_VIEW)},
    [IS_TILED_VIEW] = {"a partition, strided or gather/scatter view", TILED_VIEWS},
    [IS_SHARED] = {"a tile in shared memory", KIND(SHARED)},
    [IS_IN_FLIGHT] = {"an accumulator in flight", KIND(IN_FLIGHT)},
    [IS_RING] = {"a ring", KIND(RING)},
    [IS_DESCRIPTOR] = {"a descriptor", KIND(DESCRIPTOR)},
};

static TileStatus verify_value(Verifier *verifier, const Op *op, const char *role, size_t index, const Value *value,
                               ValueSlot slot) {
  REQUIRE(verifier, op, value || slot & SLOT_OPTIONAL, "lacks %s %zu", role, index);
  if (!value)
    return TILE_OK;
  const Type *type = value->type;
  TypeRule rule = slot & SLOT_RULE;
  if (rule == IS_SAME) {
    REQUIRE(verifier, op, type == result_type(op, 0), "expects %s %zu to be %s, found %s", role, index,
            spelled(verifier, result_type(op, 0)), spelled(verifier, type));
    return TILE_OK;
  }
  bool fits = (type_rules[rule].kinds >> type->kind & 1) &&
              (!type_rules[rule].elements || type_rules[rule].elements >> type->element->kind & 1) &&
              (!type_rules[rule].is_scalar || type->rank == 0);
  REQUIRE(verifier, op, fits, "expects %s %zu to be %s, found %s", role, index, type_rules[rule].description,
          spelled(verifier, type));
  return TILE_OK;
}

static TileStatus verify_count(Verifier *verifier, const Op *op, const char *role, const ValueSlot *slots,
                               size_t found) {
  size_t variadic = tile_count_slots(slots, SLOT_VARIADIC);
  size_t fixed = tile_count_slots(slots, 0) - variadic;
  REQUIRE(verifier, op, variadic ? found >= fixed : found == fixed, "expects %s%zu %s%s, found %zu",
          variadic ? "at least " : "", fixed, role, fixed == 1 ? "" : "s", found);
  return TILE_OK;
}

static TileStatus verify_values(Verifier *verifier, const Op *op) {
  const OpInfo *info = tile_op_info(op->kind);
  TILE_TRY(verify_count(verifier, op, "result", info->results, op->results.count));
  TILE_TRY(verify_count(verifier, op, "operand", info->operands, op->operands.count));
  for (size_t slot = 0; info->results[slot]; slot++) {
    Span span = tile_result_span(op, slot);
    for (size_t i = span.first; i < span.first + span.count; i++)
      TILE_TRY(verify_value(verifier, op, "result", i, tile_result(op, i), info->results[slot]));
  }
  for (size_t slot = 0; info->operands[slot]; slot++) {
    Span span = tile_operand_span(op, slot);
    for (size_t i = span.first; i < span.first + span.count; i++)
      TILE_TRY(verify_value(verifier, op, "operand", i, tile_operand(op, i), info->operands[slot]));
  }
  for (size_t i = 0; i < op->operands.count && info->traits & TRAIT_ELEMENTWISE; i++)
    TILE_TRY(tile_require_shape(verifier, op, "each operand", operand_type(op, i), result_type(op, 0)));
  return TILE_OK;
}

// Hints are advice, so their names and values are free.
static bool are_hints(const Attr *hints) {
  if (hints->kind != ATTR_KIND_DICTIONARY)
    return false;
  for (size_t i = 0; i < hints->count; i++) {
    const Attr *group = &hints->items[i];
    if (group->kind != ATTR_KIND_DICTIONARY)
      return false;
    for (size_t j = 0; j < group->count; j++)
      if (group->items[j].kind != ATTR_KIND_INTEGER && group->items[j].kind != ATTR_KIND_BOOL)
        return false;
  }
  return true;
}

static TileStatus verify_attribute(Verifier *verifier, const Op *op, const AttrSlot *slot) {
  const Attr *attr = tile_op_attr(op, slot->key);
  const char *name = tile_attr_name(slot->key);
  if (slot->form == FORM_ENUM || slot->form == FORM_OPTIONAL_ENUM) {
    int64_t value = tile_op_integer(op, slot->key);
    const char *found = tile_enumerator_name(slot->key, value);
    REQUIRE(verifier, op, tile_slot_allows(slot, value), "expects %s to be %s, found %s", name,
            tile_slot_choices(verifier->scratch, slot), found ? found : "an unknown value");
  } else if (slot->form == FORM_HINTS) {
    REQUIRE(verifier, op, !attr || are_hints(attr), "expects hints to be integers or booleans, grouped by target");
  } else if (tile_attr_kind(slot->key) != ATTR_KIND_INTEGER && slot->form != FORM_BOOLS) {
    REQUIRE(verifier, op, attr, "lacks its attribute %s", name);
    REQUIRE(verifier, op, slot->form != FORM_SYMBOL || (attr->count && strlen(attr->string) == attr->count),
            "expects a name that is not empty and has no zero byte");
  }
  return TILE_OK;
}

// Once passes hold each 4-bit element in a register of its own, the format's rules for packing them no longer apply.
bool tile_has_unpacked_nibbles(const Op *op) {
  while (tile_op_parent(op))
    op = tile_op_parent(op);
  return tile_op_integer(op, ATTR_UNPACKED);
}

static TileStatus verify_signature(Verifier *verifier, const Op *op) {
  const OpInfo *info = tile_op_info(op->kind);
  const Attr *value = tile_op_attr(op, ATTR_VALUE);
  if (op->kind == OP_CONSTANT && op->results.count == 1 && !op->operands.count && !op->regions.count && value &&
      tile_has_unpacked_nibbles(op))
    return TILE_OK;
  if (op->kind != OP_TESTING_FUNC) // whose results stand for those that it returns
    TILE_TRY(verify_values(verifier, op));
  for (const AttrSlot *slot = info->attrs; slot->form; slot++)
    TILE_TRY(verify_attribute(verifier, op, slot));
  REQUIRE(verifier, op, op->regions.count == info->regions, "expects %zu regions, found %zu", info->regions,
          op->regions.count);
  return TILE_OK;
}

static TileStatus verify_type(Verifier *verifier, const Op *op, const Type *type) {
  if (!type || !type->element || tile_map_get(&verifier->verified_types, type))
    return TILE_OK;
  TILE_TRY(verify_type(verifier, op, type->tensor ? type->tensor : type->element));
  tile_map_put(verifier->scratch, &verifier->verified_types, type, type);
  return tile_verify_type(verifier->scratch, op->location, type);
}

static TileStatus verify_types(Verifier *verifier, const Op *op, Values values) {
  for (size_t i = 0; i < values.count && !tile_has_unpacked_nibbles(op); i++) {
    const Type *type = values.items[i]->type;
    REQUIRE(verifier, op, type->kind != TYPE_TILE || type->element->kind != TYPE_F4E2M1FN || tile_type_count(type) > 1,
            "expects a tile of f4E2M1FN to fill whole bytes, found %s", tile_type_string(verifier->scratch, type));
  }
  for (size_t i = 0; i < values.count; i++)
    TILE_TRY(verify_type(verifier, op, values.items[i]->type));
  return TILE_OK;
}

static TileStatus verify_placement(Verifier *verifier, const Op *op) {
  for (size_t i = 0; i < op->operands.count; i++) {
    const Value *value = tile_operand(op, i);
    REQUIRE(verifier, op, !value || (value->id < verifier->module->value_count && verifier->visible[value->id]),
            "uses operand %zu where its definition does not reach", i);
  }
  REQUIRE(verifier, op, !op->next || !tile_op_has_trait(op, TRAIT_TERMINATOR), "must be the last op of its block");
  REQUIRE(verifier, op, !tile_op_parent(op) || !tile_op_has_trait(op, TRAIT_SYMBOL), "must be directly in a module");
  bool has_effects = tile_op_has_trait(op, TRAIT_READS | TRAIT_WRITES | TRAIT_ALLOCATES);
  REQUIRE(verifier, op, !verifier->reduction || !has_effects, "has effects, and so cannot be inside '%s'",
          tile_op_name(verifier->reduction));
  return TILE_OK;
}

static void set_visible(Verifier *verifier, Values values, bool visible) {
  for (size_t i = 0; i < values.count; i++)
    verifier->visible[values.items[i]->id] = visible;
}

static TileStatus verify_block(Verifier *verifier, const Block *block);

static TileStatus verify_regions(Verifier *verifier, const Op *op) {
  const Op *outer_reduction = verifier->reduction;
  if (op->kind == OP_REDUCE || op->kind == OP_SCAN)
    verifier->reduction = op;
  for (size_t i = 0; i < op->regions.count; i++) {
    const Block *block = tile_region(op, i);
    REQUIRE(verifier, op, block->last && tile_op_has_trait(block->last, TRAIT_TERMINATOR),
            "has a region that does not end in a terminator");
    TILE_TRY(verify_types(verifier, op, block->arguments));
    TILE_TRY(verify_block(verifier, block));
  }
  verifier->reduction = outer_reduction;
  return TILE_OK;
}

#define tile_rule_none NULL
static OpRule *const rules[OP_KIND_COUNT] = {
#define TILE_OP(id, mnemonic, opcode, since, traits, verify, ...) [OP_##id] = tile_rule_##verify,
#include "IR/Ops.def"
#define TILE_TRACE_OP(id, mnemonic) [OP_##id] = tile_rule_event,
#include "IR/TraceOps.def"
#define TILE_SCHEDULE_OP(id, mnemonic, traits, verify, ...) [OP_##id] = tile_rule_##verify,
#include "IR/ScheduleOps.def"
};

static int64_t data_bytes(const Op *op, const Attr *attr) {
  if (attr->kind == ATTR_KIND_DENSE) {
    // A global of one repeated element is written out in full, unless that is zero.
    bool is_filled = op->kind == OP_GLOBAL && attr->elements[0];
    int64_t count = attr->count > 1 || is_filled ? tile_type_count(attr->type) : 0;
    return count * tile_type_bytes(attr->type->element);
  }
  int64_t bytes = (int64_t)attr->count;
  for (size_t i = 0; attr->kind == ATTR_KIND_DICTIONARY && i < attr->count && bytes <= MAX_DATA_BYTES; i++)
    bytes += (int64_t)strlen(attr->items[i].name) + data_bytes(op, &attr->items[i]);
  return bytes;
}

// Aliases and bytecode's tables let a few bytes repeat any amount of data.
static TileStatus limit_data(Verifier *verifier, const Op *op) {
  for (size_t i = 0; i < op->attrs.count; i++)
    verifier->data_bytes += data_bytes(op, &op->attrs.items[i].value);
  REQUIRE(verifier, op, verifier->data_bytes <= MAX_DATA_BYTES,
          "takes the module's constants and strings past the limit of %d MiB", MAX_DATA_BYTES / MEBIBYTE);
  return TILE_OK;
}

static TileStatus verify_op(Verifier *verifier, const Op *op) {
  TILE_TRY(verify_placement(verifier, op));
  TILE_TRY(verify_types(verifier, op, op->results));
  TILE_TRY(limit_data(verifier, op));
  TILE_TRY(verify_signature(verifier, op));
  TILE_TRY(tile_verify_schedule(verifier, op));
  // The terminators in a region rely on the rule of its op, except in an entry, whose body is checked first.
  if (op->kind == OP_ENTRY)
    TILE_TRY(verify_regions(verifier, op));
  if (rules[op->kind])
    TILE_TRY(rules[op->kind](verifier, op));
  return op->kind == OP_ENTRY ? TILE_OK : verify_regions(verifier, op);
}

static TileStatus verify_block(Verifier *verifier, const Block *block) {
  set_visible(verifier, block->arguments, true);
  FOR_EACH_OP (op, block) {
    // Each entry is compiled alone, so it does not see the values that the module defines beside it.
    bool *outside = verifier->visible;
    if (op->kind == OP_ENTRY)
      verifier->visible = verifier->visible_in_entry;
    TILE_TRY(verify_op(verifier, op));
    verifier->visible = outside;
    set_visible(verifier, op->results, true);
  }
  set_visible(verifier, block->arguments, false);
  FOR_EACH_OP (op, block)
    set_visible(verifier, op->results, false);
  return TILE_OK;
}

static TileStatus collect_symbols(Verifier *verifier) {
  FOR_EACH_OP (op, &verifier->module->body) {
    const Attr *name = tile_op_has_trait(op, TRAIT_SYMBOL) ? tile_op_attr(op, ATTR_NAME) : NULL;
    if (!name)
      continue;
    REQUIRE(verifier, op, !tile_map_get_bytes(&verifier->symbols, name->string, name->count), "defines @%s again",
            name->string);
    tile_map_put_bytes(verifier->scratch, &verifier->symbols, name->string, name->count, op);
  }
  return TILE_OK;
}

TileStatus tile_verify_module(const Module *module) {
  Arena *scratch = tile_arena_create(module->context);
  Verifier verifier = {scratch, module, NEW_ARRAY(scratch, bool, module->value_count)};
  verifier.visible_in_entry = NEW_ARRAY(scratch, bool, module->value_count);
  TileStatus status = collect_symbols(&verifier);
  if (status == TILE_OK)
    status = verify_block(&verifier, &module->body);
  if (status == TILE_OK)
    status = tile_verify_host_functions(scratch, module);
  tile_arena_destroy(scratch);
  return status;
}
