// Elementwise ops, drawn from the op table. The row gives the operands and attributes, and the verifier says which
// combinations hold. A new op on integers joins as it is, and a new op on floats joins the library functions.
#include "IR/Signature.h"
#include "IR/Verifier.h"
#include "fuzz/Generator.h"

#include <math.h>

enum { MOST_OPERANDS = 3, MOST_ATTEMPTS = 12, MOST_ENUMERATORS = 10 };

// How far from the exact result CUDA's library and PTX's approximate instructions may be, for the operands given here.
enum { LIBRARY_ULPS = 4, APPROXIMATE_ULPS = 16, APPROXIMATE_TANH_ULPS = 1 << 13, APPROXIMATE_RANGE = 8 };

typedef struct {
  OpKind kind;
  TypeKind result, operands[MOST_OPERANDS];
  size_t operand_count;
  int64_t attributes[ATTR_KEY_COUNT];
} Form;

static bool admits(ValueSlot slot, TypeKind kind) {
  switch (slot & SLOT_RULE) {
  case IS_TILE:
    return true;
  case IS_NUMBER:
    return kind != TYPE_I4;
  case IS_FLOAT:
    return kind > TYPE_I64 && has_arithmetic(kind);
  case IS_ANY_FLOAT:
    return kind > TYPE_I64;
  case IS_INTEGER:
    return kind <= TYPE_I64 && has_arithmetic(kind);
  case IS_ANY_INTEGER:
    return kind <= TYPE_I64;
  case IS_MASK:
    return kind == TYPE_I1;
  default: // pointers are made where they are used
    return false;
  }
}

static Value *build_form(Builder *builder, const Form *form, const Type *shaped, Value **operands) {
  const Type *type = tile_type_with_element(builder->module, shaped, tile_type_simple(builder->module, form->result));
  Value *result = tile_build_value(builder, form->kind, type, (Values){operands, form->operand_count});
  for (const AttrSlot *slot = tile_op_info(form->kind)->attrs; slot->form; slot++)
    tile_slot_set_integer(result->op, slot, form->attributes[slot->key]);
  return result;
}

static bool is_valid(Generator *g, const Form *form) {
  TileContext *context = g->module->context;
  Module *module = tile_module_new(context, "probe");
  Op *entry = tile_op_create(module, OP_ENTRY, NO_LOCATION);
  tile_op_set_string(entry, ATTR_NAME, "probe", sizeof "probe" - 1);
  tile_op_place(entry, &module->body, NULL);
  Builder builder = tile_builder_at_end(tile_op_add_region(entry));
  const Type *pair = tile_type_tile(module, tile_type_simple(module, form->result), 1, (int64_t[]){2});
  Value *operands[MOST_OPERANDS];
  for (size_t i = 0; i < form->operand_count; i++) {
    TypeKind kind = form->operands[i];
    const Type *constant = tile_type_simple(module, kind == TYPE_I4 ? TYPE_I8 : kind);
    operands[i] = tile_build_constant(&builder, tile_type_with_element(module, pair, constant), 0);
    operands[i] = tile_build_resize(&builder, operands[i], kind, false);
  }
  build_form(&builder, form, pair, operands);
  tile_build(&builder, OP_RETURN, NO_TYPES, NO_VALUES);
  TileDiagnosticHandler handler = context->handler;
  context->handler = NULL;
  TileStatus status = tile_verify_module(module);
  context->handler = handler;
  tile_module_destroy(module);
  return status == TILE_OK;
}

static bool is_library_function(OpKind kind) {
  static const OpKind exact[] = {OP_ABSF, OP_NEGF, OP_ADDF, OP_SUBF, OP_MULF, OP_FMA,  OP_DIVF,
                                 OP_SQRT, OP_REMF, OP_MAXF, OP_MINF, OP_CEIL, OP_FLOOR};
  for (size_t i = 0; i < COUNT_OF(exact); i++)
    if (kind == exact[i])
      return false;
  return tile_op_info(kind)->results[0] == IS_FLOAT;
}

static bool is_approximate(const Form *form) {
  int64_t rounding = form->attributes[ATTR_ROUNDING];
  return rounding == ROUND_APPROX || (rounding == ROUND_FULL && form->kind == OP_DIVF);
}

static int weight_of(OpKind kind, TypeKind result, bool is_last) {
  const OpInfo *info = tile_op_info(kind);
  if (!(info->traits & TRAIT_ELEMENTWISE) || !admits(info->results[0], result))
    return 0;
  if (is_last)
    return is_library_function(kind) || kind == OP_MULF || kind == OP_DIVF || kind == OP_SQRT;
  if (kind == OP_CMPI || kind == OP_CMPF)
    return 10;
  if (kind == OP_ADDI || kind == OP_MULI || kind == OP_ADDF || kind == OP_FTOF)
    return 3;
  return !is_library_function(kind);
}

static TypeKind pick_operand_kind(Generator *g, const Form *form, size_t index) {
  const ValueSlot *slots = tile_op_info(form->kind)->operands;
  if (slots[index] == IS_SAME)
    return form->result;
  if (index && slots[index] == slots[index - 1])
    return form->operands[index - 1];
  int weights[TYPE_POINTER];
  for (TypeKind kind = 0; kind < TYPE_POINTER; kind++)
    weights[kind] = admits(slots[index], kind) * (kind == TYPE_I32 || kind == TYPE_F32 ? 4 : 1);
  return (TypeKind)fuzz_choose(g->choices, TYPE_POINTER, weights);
}

static int64_t pick_attribute(Generator *g, const AttrSlot *slot) {
  if (slot->form == FORM_FLAG)
    return chance(g, 30);
  if (tile_slot_has_default(slot) && !chance(g, 40))
    return slot->fallback;
  int weights[MOST_ENUMERATORS];
  for (int value = 0; value < MOST_ENUMERATORS; value++)
    weights[value] = tile_slot_allows(slot, value);
  return fuzz_choose(g->choices, MOST_ENUMERATORS, weights);
}

// Drops the promises that the operands cannot be made to keep.
static void drop_hard_promises(Form *form) {
  int64_t *attributes = form->attributes;
  if (form->result < TYPE_I8) {
    attributes[ATTR_OVERFLOW] = OVERFLOW_NONE;
    attributes[ATTR_SATURATING] |= attributes[ATTR_SIGNED];
    attributes[ATTR_SIGNED] &= form->kind != OP_DIVI && form->kind != OP_REMI;
  }
  if (form->kind == OP_NEGI)
    attributes[ATTR_OVERFLOW] &= OVERFLOW_NO_SIGNED_WRAP;
}

static bool pick_form(Generator *g, const Type *type, bool is_last, Form *form) {
  int weights[OP_TESTING_FUNC];
  for (OpKind kind = 0; kind < OP_TESTING_FUNC; kind++)
    weights[kind] = weight_of(kind, kind_of(type), is_last);
  OpKind kind = (OpKind)fuzz_choose(g->choices, OP_TESTING_FUNC, weights);
  const OpInfo *info = tile_op_info(kind);
  for (int attempt = 0; weights[kind] && attempt < MOST_ATTEMPTS; attempt++) {
    *form = (Form){kind, kind_of(type), .operand_count = tile_count_slots(info->operands, 0)};
    bool is_usable = true;
    for (size_t i = 0; i < form->operand_count; i++) {
      form->operands[i] = pick_operand_kind(g, form, i);
      is_usable &= fuzz_is_legal(fuzz_with_kind(g, type, form->operands[i]));
    }
    for (const AttrSlot *slot = info->attrs; slot->form; slot++)
      form->attributes[slot->key] = pick_attribute(g, slot);
    drop_hard_promises(form);
    if (is_usable && (is_last || !is_approximate(form)) && is_valid(g, form))
      return true;
  }
  return false;
}

// What to ask of float operands, and what is then known of the result.
static Need plan_floats(const Form *form, Need need, Need *result) {
  Need operands = need;
  *result = need;
  switch (form->kind) {
  case OP_ADDF:
  case OP_SUBF:
    operands.bound = need.bound ? larger(1, need.bound / 2) : 0;
    result->bound = 2 * operands.bound;
    return operands;
  case OP_MULF: // it may be fused with a sum, so it must not round
    need.bound = need.bound ? need.bound : fuzz_exact_limit(form->result);
    operands.bound = (int64_t)sqrt((double)need.bound);
    result->bound = need.bound;
    return operands;
  case OP_FMA:
    operands.bound = need.bound ? larger(1, (int64_t)sqrt((double)need.bound) - 1) : 0;
    result->bound = operands.bound * (operands.bound + 1);
    return operands;
  case OP_DIVF:
  case OP_SQRT:
  case OP_REMF:
  case OP_ITOF:
  case OP_BITCAST:
    return *result = ANY_SIGNED_NUMBERS;
  case OP_FTOI:
    return (Need){form->attributes[ATTR_SATURATING] ? 0 : INT8_MAX};
  default:
    return operands;
  }
}

static Value *avoid(Generator *g, Value *value, int64_t unwanted) {
  Value *constant = tile_build_constant(here(g), value->type, (uint64_t)unwanted);
  Value *is_unwanted = tile_build_compare(here(g), COMPARE_EQUAL, false, value, constant);
  return fuzz_select(g, is_unwanted, tile_build_constant(here(g), value->type, 3), value);
}

// Keeps operands away from what is undefined.
static void guard_operands(Generator *g, const Form *form, Value **operands) {
  int bits = tile_type_bits(tile_type_simple(g->module, form->result));
  if (form->attributes[ATTR_OVERFLOW]) {
    int64_t limit = (int64_t)1 << (bits / 2 - 1);
    for (size_t i = 0; i < form->operand_count; i++)
      operands[i] = fuzz_below(g, operands[i], i && form->kind == OP_SHLI ? bits / 2 : limit);
    if (form->kind == OP_SUBI)
      operands[0] = tile_build_binary_constant(here(g), OP_ORI, operands[0], limit);
  } else if (form->kind == OP_SHLI || form->kind == OP_SHRI) {
    operands[1] = fuzz_below(g, operands[1], bits);
  } else if (form->kind == OP_DIVI || form->kind == OP_REMI) {
    operands[1] = avoid(g, operands[1], 0);
    operands[1] = form->attributes[ATTR_SIGNED] ? avoid(g, operands[1], -1) : operands[1];
  } else if (form->kind == OP_FTOI && !form->attributes[ATTR_SATURATING] && !form->attributes[ATTR_SIGNED]) {
    Value *wide = operands[0];
    wide = has_arithmetic(form->operands[0]) ? wide : tile_build_float_cast(here(g), wide, TYPE_F32);
    operands[0] = tile_build_value(here(g), OP_ABSF, wide->type, VALUES(wide));
  }
}

Known fuzz_elementwise(Generator *g, const Type *type, Need need) {
  Form form;
  if (!pick_form(g, type, false, &form))
    return (Known){0};
  Known result = {0};
  Need asked = plan_floats(&form, tile_type_is_float(type->element) ? need : ANY_NUMBERS, &result.need);
  Value **operands = NEW_ARRAY(g->arena, Value *, form.operand_count);
  for (size_t i = 0; i < form.operand_count; i++) {
    const Type *operand = fuzz_with_kind(g, type, form.operands[i]);
    if (form.kind == OP_BITCAST)
      operands[i] = fuzz_exact_bits(g, operand);
    else if (i == 1 && chance(g, g->wants_indices ? 50 : 15))
      operands[i] = fuzz_produce(g, fuzz_constant, operand, asked);
    else
      operands[i] = fuzz_value(g, operand, asked);
  }
  guard_operands(g, &form, operands);
  result.value = build_form(here(g), &form, type, operands);
  return result;
}

static Value *moderate_floats(Generator *g, const Type *type) {
  Value *whole = fuzz_value(g, type, (Need){16 * APPROXIMATE_RANGE, true});
  return fuzz_binary(g, OP_MULF, whole, fuzz_float(g, type, 1.0 / 16));
}

Value *fuzz_inexact(Generator *g, const Type *type, int64_t *ulps) {
  Form form;
  if (!pick_form(g, type, true, &form))
    return NULL;
  *ulps = is_library_function(form.kind) ? (tile_type_bits(type->element) > 16 ? LIBRARY_ULPS : 1) : 0;
  if (is_approximate(&form))
    *ulps = form.kind == OP_TANH ? APPROXIMATE_TANH_ULPS : APPROXIMATE_ULPS;
  bool is_moderate = chance(g, 50) || is_approximate(&form) || (*ulps && form.attributes[ATTR_FLUSH_TO_ZERO]);
  Value *operands[MOST_OPERANDS];
  for (size_t i = 0; i < form.operand_count; i++) {
    const Type *operand = fuzz_with_kind(g, type, form.operands[i]);
    operands[i] =
        is_moderate && operand == type ? moderate_floats(g, type) : fuzz_value(g, operand, ANY_SIGNED_NUMBERS);
  }
  return build_form(here(g), &form, type, operands);
}
