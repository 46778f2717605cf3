#include "IR/Signature.h"

#include "Support/Bits.h"

size_t tile_count_slots(const ValueSlot *slots, unsigned having) {
  size_t count = 0;
  for (; *slots; slots++)
    count += (*slots & having) == having;
  return count;
}

size_t tile_count_dynamic(const int64_t *sizes, int rank) {
  size_t count = 0;
  for (int dim = 0; dim < rank; dim++)
    count += sizes[dim] == DYNAMIC;
  return count;
}

// For lists with at most one variadic slot, which takes what the others leave.
static Span span_of(const ValueSlot *slots, size_t total, size_t slot) {
  size_t spare = total + 1 - tile_count_slots(slots, 0);
  Span span = {0, slots[slot] & SLOT_VARIADIC ? spare : 1};
  for (size_t i = 0; i < slot; i++)
    span.first += slots[i] & SLOT_VARIADIC ? spare : 1;
  return span;
}

// The view's type tells its dynamic sizes from its dynamic strides.
static Span tensor_view_span(const Op *op, size_t slot) {
  const Type *view = tile_result(op, 0)->type;
  size_t dynamic = op->operands.count - 1;
  size_t sizes = (size_t)smaller((int64_t)tile_count_dynamic(view->shape, view->rank), (int64_t)dynamic);
  return slot == 1 ? (Span){1, sizes} : (Span){1 + sizes, dynamic - sizes};
}

Span tile_operand_span(const Op *op, size_t slot) {
  if (op->kind == OP_MAKE_TENSOR_VIEW && slot > 0)
    return tensor_view_span(op, slot);
  return span_of(tile_op_info(op->kind)->operands, op->operands.count, slot);
}

Span tile_result_span(const Op *op, size_t slot) {
  return span_of(tile_op_info(op->kind)->results, op->results.count, slot);
}

static const struct {
  const char *name;
  AttrKind kind;
} attributes[] = {
#define TILE_ATTRIBUTE(id, name, kind) [ATTR_##id] = {name, ATTR_KIND_##kind},
#include "IR/Attributes.def"
};

const char *tile_attr_name(AttrKey key) {
  return attributes[key].name;
}

AttrKind tile_attr_kind(AttrKey key) {
  return attributes[key].kind;
}

const AttrSlot *tile_find_slot(OpKind kind, AttrKey key) {
  for (const AttrSlot *slot = tile_op_info(kind)->attrs; slot->form; slot++)
    if (slot->key == key)
      return slot;
  return NULL;
}

enum { MAX_ENUMERATORS = 10 };

static const char *const enumerators[ATTR_KEY_COUNT][MAX_ENUMERATORS] = {
    [ATTR_ROUNDING] = {"nearest_even", "zero", "negative_inf", "positive_inf", "approx", "full", "nearest_int_to_zero",
                       "nearest_away"},
    [ATTR_OVERFLOW] = {"none", "no_signed_wrap", "no_unsigned_wrap", "no_wrap"},
    [ATTR_SIGNED] = {"unsigned", "signed"},
    [ATTR_SIGNED_RHS] = {"unsigned", "signed"},
    [ATTR_COMPARISON] = {"equal", "not_equal", "less_than", "less_than_or_equal", "greater_than",
                         "greater_than_or_equal"},
    [ATTR_ORDERED] = {"unordered", "ordered"},
    [ATTR_ORDER] = {"weak", "relaxed", "acquire", "release", "acq_rel"},
    [ATTR_SCOPE] = {"tl_blk", "device", "sys"},
    [ATTR_MODE] = {"and", "or", "xor", "add", "addf", "max", "min", "umax", "umin", "xchg"},
    [ATTR_REDUCTION] = {"add", "min", "max", "and", "or", "xor", "umin", "umax"},
    [ATTR_PRIVATE] = {"public", "private"},
    [ATTR_ROLE] = {"consumers", "producer"},
    [ATTR_VIA] = {"registers", "tma", "cp_async", "threads"},
    [ATTR_WAIT] = {"at_once", "first_use", "next_iteration"},
};

const char *tile_enumerator_name(AttrKey key, int64_t value) {
  return value >= 0 && value < MAX_ENUMERATORS ? enumerators[key][value] : NULL;
}

bool tile_slot_allows(const AttrSlot *slot, int64_t value) {
  return tile_enumerator_name(slot->key, value) && (!slot->allowed || (slot->allowed >> value & 1));
}

const char *tile_slot_choices(Arena *arena, const AttrSlot *slot) {
  int left = 0;
  for (int value = 0; value < MAX_ENUMERATORS; value++)
    left += tile_slot_allows(slot, value);
  Text text = {arena};
  for (int value = 0; value < MAX_ENUMERATORS; value++) {
    if (!tile_slot_allows(slot, value))
      continue;
    left--;
    tile_text_printf(&text, "%s%s", !text.size ? "" : left ? ", " : " or ", enumerators[slot->key][value]);
  }
  return tile_text_string(&text);
}

bool tile_slot_has_default(const AttrSlot *slot) {
  return slot->key == ATTR_ROUNDING || slot->key == ATTR_OVERFLOW || slot->key == ATTR_PRIVATE ||
         slot->key == ATTR_REDUCTION;
}

bool tile_slot_is_set(const Op *op, const AttrSlot *slot) {
  const Attr *attr = tile_op_attr(op, slot->key);
  if (!attr)
    return false;
  return attr->kind != ATTR_KIND_INTEGER || slot->form == FORM_OPTIONAL_ENUM || attr->integer != slot->fallback;
}

void tile_slot_set_integer(Op *op, const AttrSlot *slot, int64_t value) {
  if (value || slot->key == ATTR_ROUNDING || (slot->form != FORM_FLAG && !tile_slot_has_default(slot)))
    tile_op_set_integer(op, slot->key, value);
}

void tile_slot_set_integers(Op *op, const AttrSlot *slot, const int64_t *values, size_t count) {
  bool matters = slot->form != FORM_BOOLS;
  for (size_t i = 0; i < count; i++)
    matters |= values[i] != 0;
  if (matters)
    tile_op_set_integers(op, slot->key, values, count);
}
