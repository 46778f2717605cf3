// Attributes and layouts as text.
#include "Asm/Printer.h"

#include <inttypes.h>

void tile_print_string(Printer *printer, const char *text, size_t size) {
  tile_text_put(printer->out, "\"");
  for (size_t i = 0; i < size; i++) {
    unsigned char c = (unsigned char)text[i];
    if (c == '\\')
      tile_text_put(printer->out, "\\\\");
    else if (c < ' ' || c > '~' || c == '"')
      tile_text_printf(printer->out, "\\%02X", c);
    else
      tile_text_append(printer->out, &c, 1);
  }
  tile_text_put(printer->out, "\"");
}

static void print_name(Printer *printer, const char *name) {
  bool is_word = tile_is_word_start(name[0]);
  for (const char *at = name; *at; at++)
    is_word &= tile_is_word_part(*at);
  if (is_word)
    tile_text_put(printer->out, name);
  else
    tile_print_string(printer, name, strlen(name));
}

void tile_print_symbol(Printer *printer, const char *name) {
  tile_text_put(printer->out, "@");
  print_name(printer, name);
}

static void print_scalar(Printer *printer, int64_t value, bool is_bool) {
  if (is_bool)
    tile_text_put(printer->out, value ? "true" : "false");
  else
    tile_text_printf(printer->out, "%" PRId64, value);
}

static void print_list(Printer *printer, const Attr *list, bool of_bools) {
  tile_text_put(printer->out, "[");
  for (size_t i = 0; i < list->count; i++) {
    tile_text_put(printer->out, i ? ", " : "");
    print_scalar(printer, list->integers[i], of_bools);
  }
  tile_text_put(printer->out, "]");
}

static void print_dictionary(Printer *printer, const Attr *dictionary, const char *open, const char *close) {
  tile_text_put(printer->out, open);
  for (size_t i = 0; i < dictionary->count; i++) {
    const Attr *item = &dictionary->items[i];
    tile_text_put(printer->out, i ? ", " : "");
    print_name(printer, item->name);
    tile_text_put(printer->out, " = ");
    if (item->kind == ATTR_KIND_DICTIONARY)
      print_dictionary(printer, item, "{", "}");
    else
      print_scalar(printer, item->integer, item->kind == ATTR_KIND_BOOL);
  }
  tile_text_put(printer->out, close);
}

static const uint64_t *print_elements(Printer *printer, const Type *type, int dim, const uint64_t *elements) {
  if (dim == type->rank) {
    tile_print_number(printer->scratch, type->element, *elements, printer->out);
    return elements + 1;
  }
  for (int64_t i = 0; i < type->shape[dim]; i++) {
    tile_text_put(printer->out, i ? ", " : "[");
    elements = print_elements(printer, type, dim + 1, elements);
  }
  tile_text_put(printer->out, "]");
  return elements;
}

static void print_dense(Printer *printer, const Attr *dense) {
  tile_text_printf(printer->out, "<%s: ", tile_type_kind_name(dense->type->element->kind));
  print_elements(printer, dense->type, dense->count == 1 ? dense->type->rank : 0, dense->elements);
  tile_text_put(printer->out, "> : ");
  tile_type_print(dense->type, printer->out);
}

static void print_numbers(Printer *printer, const Attr *array) {
  tile_text_put(printer->out, "[");
  for (size_t i = 0; i < array->count; i++) {
    const Attr *number = &array->items[i];
    tile_text_put(printer->out, i ? ", " : "");
    tile_print_number(printer->scratch, number->type, (uint64_t)number->integer, printer->out);
    if (number->type->kind != TYPE_I1)
      tile_text_printf(printer->out, " : %s", tile_type_kind_name(number->type->kind));
  }
  tile_text_put(printer->out, "]");
}

static void print_bound(Printer *printer, const char *prefix, OptionalInteger bound) {
  if (bound.present)
    tile_text_printf(printer->out, "%s%" PRId64, prefix, bound.value);
  else
    tile_text_printf(printer->out, "%s?", prefix);
}

static void print_predicate(Printer *printer, const Attr *predicate) {
  if (predicate->kind == ATTR_KIND_DIV_BY) {
    tile_text_printf(printer->out, "div_by<%" PRId64, predicate->integer);
    if (predicate->first.present) {
      print_bound(printer, ", every ", predicate->first);
      print_bound(printer, " along ", predicate->second);
    }
  } else if (predicate->kind == ATTR_KIND_BOUNDED) {
    print_bound(printer, "bounded<", predicate->first);
    print_bound(printer, ", ", predicate->second);
  } else {
    tile_text_put(printer->out, "same_elements<");
    print_list(printer, predicate, false);
  }
  tile_text_put(printer->out, ">");
}

static void print_value(Printer *printer, AttrKey key, const Attr *attr) {
  switch (attr->kind) {
  case ATTR_KIND_STRING:
    tile_print_string(printer, attr->string, attr->count);
    break;
  case ATTR_KIND_INTEGERS:
    print_list(printer, attr, key == ATTR_IN_BOUNDS);
    break;
  case ATTR_KIND_DENSE:
    print_dense(printer, attr);
    break;
  case ATTR_KIND_ARRAY:
    print_numbers(printer, attr);
    break;
  case ATTR_KIND_DICTIONARY:
    print_dictionary(printer, attr, "<", ">");
    break;
  case ATTR_KIND_DIV_BY:
  case ATTR_KIND_BOUNDED:
  case ATTR_KIND_SAME_ELEMENTS:
    print_predicate(printer, attr);
    break;
  default:
    if (tile_enumerator_name(key, attr->integer))
      tile_text_put(printer->out, tile_enumerator_name(key, attr->integer));
    else
      print_scalar(printer, attr->integer, key == ATTR_REVERSE);
  }
}

void tile_print_slot(Printer *printer, const Op *op, const AttrSlot *slot) {
  const Attr *attr = tile_op_attr(op, slot->key);
  if (slot->form == FORM_FLAG)
    tile_text_put(printer->out, tile_attr_name(slot->key));
  else if (slot->form == FORM_SYMBOL)
    tile_print_symbol(printer, tile_op_string(op, slot->key));
  else
    print_value(printer, slot->key, attr ? attr : &(Attr){ATTR_KIND_INTEGER});
}

void tile_print_reduction(Printer *printer, const Op *op, const AttrSlot *slot) {
  tile_text_printf(printer->out, "{%s = #cuda_tile.multimem_reduction_kind<", tile_attr_name(slot->key));
  tile_print_slot(printer, op, slot);
  tile_text_put(printer->out, ">}");
}

void tile_print_other_attributes(Printer *printer, const Op *op, const char *prefix) {
  bool any = false;
  for (size_t i = 0; i < op->attrs.count; i++) {
    const KeyedAttr *attr = &op->attrs.items[i];
    if (tile_find_slot(op->kind, attr->key))
      continue;
    tile_text_printf(printer->out, "%s%s%s = ", any ? "" : prefix, any ? ", " : " {", tile_attr_name(attr->key));
    print_value(printer, attr->key, &attr->value);
    any = true;
  }
  tile_text_put(printer->out, any ? "}" : "");
}

static void print_columns(Printer *printer, const char *name, const LinearMap *map, int first, int end) {
  tile_text_printf(printer->out, "%s = [", name);
  for (int i = first; i < end && i < map->count; i++)
    tile_text_printf(printer->out, "%s%" PRIu32, i > first ? ", " : "", map->columns[i]);
  tile_text_put(printer->out, "]");
}

static void print_layout_alias(Printer *printer, const Layout *layout) {
  if (!layout || tile_map_get(&printer->layout_names, layout))
    return;
  const char *name = tile_format(printer->scratch, "#layout%zu", printer->layout_names.count);
  tile_map_put(printer->scratch, &printer->layout_names, layout, name);
  tile_text_printf(printer->out, "%s = layout<", name);
  print_columns(printer, layout->threads.count ? "registers" : "offsets", &layout->local, 0, LINEAR_MAP_BITS);
  if (layout->threads.count) {
    print_columns(printer, ", lanes", &layout->threads, 0, LANE_BITS);
    print_columns(printer, ", warps", &layout->threads, LANE_BITS, LINEAR_MAP_BITS);
  }
  tile_text_put(printer->out, ">\n");
}

void tile_print_layout_aliases(Printer *printer, const Op *root) {
  for (const Op *op = root; op; op = tile_op_walk(op, root))
    for (size_t i = 0; i < op->results.count; i++)
      print_layout_alias(printer, tile_result(op, i)->layout);
}
