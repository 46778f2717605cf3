// Ops as text, from their syntax in Ops.def.
//
// A value keeps the name that it was written with, unless an earlier value of its function has that name. The others
// are numbered in the order of the text.
#include "Asm/Printer.h"

#include "Asm/PrinterHost.h"
#include "Asm/Template.h"
#include "IR/Schedule.h"

#include <inttypes.h>

static void put(Printer *printer, const char *text) {
  tile_text_put(printer->out, text);
}

static const Value *owner_of_name(const Printer *printer, const char *name) {
  return tile_map_get_bytes(&printer->written_names, name, strlen(name));
}

static void claim_names(Printer *printer, Values values) {
  for (size_t i = 0; i < values.count; i++) {
    const Value *value = values.items[i];
    if (!value->name || tile_is_digit(value->name[0]) || owner_of_name(printer, value->name))
      continue;
    tile_map_put_bytes(printer->scratch, &printer->written_names, value->name, strlen(value->name), value);
    printer->names[value->id] = value->name;
  }
}

static void claim_names_in(Printer *printer, const Op *op) {
  if (op->kind != OP_TESTING_FUNC)
    claim_names(printer, op->results);
  for (size_t i = 0; i < op->regions.count; i++) {
    claim_names(printer, tile_region(op, i)->arguments);
    FOR_EACH_OP (inner, tile_region(op, i))
      claim_names_in(printer, inner);
  }
}

static const char *fresh_name(Printer *printer, const Value *value) {
  if (value->op)
    return tile_format(printer->scratch, "%u", printer->next_result++);
  const char *name = NULL;
  do
    name = tile_format(printer->scratch, "arg%u", printer->next_argument++);
  while (owner_of_name(printer, name));
  return name;
}

static void print_value(Printer *printer, const Value *value) {
  if (value && !printer->names[value->id])
    printer->names[value->id] = fresh_name(printer, value);
  put(printer, value ? "%" : "_");
  put(printer, value ? printer->names[value->id] : "");
}

static void print_type_of(Printer *printer, const Value *value) {
  if (value)
    tile_type_print(value->type, printer->out);
}

static void print_argument(Printer *printer, const Value *value) {
  print_value(printer, value);
  put(printer, ": ");
  print_type_of(printer, value);
}

typedef void ValuePrinter(Printer *printer, const Value *value);

static void print_values(Printer *printer, Values values, ValuePrinter *print) {
  for (size_t i = 0; i < values.count; i++) {
    put(printer, i ? ", " : "");
    print(printer, values.items[i]);
  }
}

static void print_operands(Printer *printer, const Op *op, Span span, ValuePrinter *print) {
  for (size_t i = 0; i < span.count; i++) {
    put(printer, i ? ", " : "");
    print(printer, tile_operand(op, span.first + i));
  }
}

static void print_result_types(Printer *printer, const Op *op, const char *open, const char *close) {
  if (!op->results.count)
    return;
  put(printer, open);
  print_values(printer, op->results, print_type_of);
  put(printer, close);
}

static bool has_operand(const Op *op, size_t slot) {
  // Padding means nothing without a mask, and would be read back as one.
  if (op->kind == OP_LOAD_PTR && slot == 2 && !tile_operand(op, 1))
    return false;
  Span span = tile_operand_span(op, slot);
  return span.count && tile_operand(op, span.first);
}

static bool group_is_present(const Op *op, const char *group) {
  const char *anchor = tile_syntax_anchor(group);
  if (*anchor == '&')
    return op->results.count;
  if (*anchor == '$' || *anchor == '@')
    return tile_slot_is_set(op, &tile_op_info(op->kind)->attrs[tile_syntax_slot(anchor)]);
  return has_operand(op, tile_syntax_slot(anchor));
}

static Span distinct_types(const Op *op, Span span) {
  for (size_t i = 1; i < span.count; i++)
    if (tile_operand(op, span.first + i)->type != tile_operand(op, span.first)->type)
      return span;
  return (Span){span.first, 1};
}

static void print_directive(Printer *printer, const Op *op, char directive, size_t slot) {
  if (directive == '$') {
    tile_print_slot(printer, op, &tile_op_info(op->kind)->attrs[slot]);
  } else if (directive == '@') {
    tile_print_reduction(printer, op, &tile_op_info(op->kind)->attrs[slot]);
  } else if (directive == '#') {
    Span span = tile_result_span(op, slot);
    print_values(printer, (Values){op->results.items + span.first, span.count}, print_type_of);
  } else {
    Span span = tile_operand_span(op, slot);
    print_operands(printer, op, directive == '~' ? distinct_types(op, span) : span,
                   directive == '%' ? print_value : print_type_of);
  }
}

static void print_syntax(Printer *printer, const Op *op, const char *syntax) {
  for (const char *at = syntax; *at; at++) {
    if (*at == '{') {
      at = group_is_present(op, at) ? at : strchr(at, '}');
    } else if (*at == '&') {
      print_type_of(printer, tile_result(op, 0));
    } else if (tile_syntax_is_directive(*at)) {
      print_directive(printer, op, *at, tile_syntax_slot(at));
      at++;
    } else if (*at != '}') {
      tile_text_append(printer->out, at, 1);
    }
  }
}

static void print_arguments(Printer *printer, const Op *op) {
  put(printer, "(");
  print_values(printer, tile_region(op, 0)->arguments, print_argument);
  put(printer, ")");
}

static void print_function(Printer *printer, const Op *op) {
  print_syntax(printer, op, " $0");
  print_arguments(printer, op);
  print_result_types(printer, op, " -> (", ")");
  if (op->kind == OP_ENTRY)
    print_syntax(printer, op, "{ optimization_hints=$1}");
}

static void print_iter_values(Printer *printer, const Op *op, Span initial) {
  const Block *body = tile_region(op, 0);
  for (size_t i = 0; i < initial.count; i++) {
    put(printer, i ? ", " : " iter_values(");
    print_value(printer, tile_argument(body, body->arguments.count - initial.count + i));
    put(printer, " = ");
    print_value(printer, tile_operand(op, initial.first + i));
  }
  put(printer, initial.count ? ")" : "");
}

static void print_for(Printer *printer, const Op *op) {
  put(printer, tile_op_integer(op, ATTR_UNSIGNED) ? " unsigned " : " ");
  print_value(printer, tile_argument(tile_region(op, 0), 0));
  print_syntax(printer, op, " in (%0 to %1, step %2) : ^0");
  print_iter_values(printer, op, tile_operand_span(op, 3));
  print_result_types(printer, op, " -> (", ")");
}

static void print_loop(Printer *printer, const Op *op) {
  print_iter_values(printer, op, tile_operand_span(op, 0));
  print_syntax(printer, op, "{ : ^0}");
  print_result_types(printer, op, op->operands.count ? " -> " : " : ", "");
}

static void print_if(Printer *printer, const Op *op) {
  print_syntax(printer, op, " %0");
  print_result_types(printer, op, " -> (", ")");
}

static void print_mixed_list(Printer *printer, const Op *op, const char *name, const int64_t *sizes, size_t *operand) {
  tile_text_printf(printer->out, ", %s = [", name);
  for (int dim = 0; dim < tile_result(op, 0)->type->rank; dim++) {
    put(printer, dim ? ", " : "");
    if (sizes[dim] == DYNAMIC)
      print_value(printer, tile_operand(op, (*operand)++));
    else
      tile_text_printf(printer->out, "%" PRId64, sizes[dim]);
  }
  put(printer, "]");
}

static void print_make_tensor_view(Printer *printer, const Op *op) {
  const Type *view = tile_result(op, 0)->type;
  size_t operand = 1;
  print_syntax(printer, op, " %0");
  print_mixed_list(printer, op, "shape", view->shape, &operand);
  print_mixed_list(printer, op, "strides", view->strides, &operand);
  put(printer, " : ");
  bool shows_base = tile_operand(op, 0)->type->element->pointer_attribute;
  Span typed = {!shows_base, (size_t)shows_base + (operand > 1)};
  print_operands(printer, op, typed, print_type_of);
  put(printer, typed.count ? " -> " : "");
  tile_type_print(view, printer->out);
}

static void print_labelled(Printer *printer, const char *separator, const char *label, const Value *value) {
  if (!value)
    return;
  tile_text_printf(printer->out, "%s%s = ", separator, label);
  print_value(printer, value);
}

static void print_access(Printer *printer, const Op *op) {
  size_t token = op->operands.count - 1;
  print_value(printer, tile_operand(op, ACCESS_BASE));
  for (size_t i = ACCESS_FIRST_AXIS; i + OPERANDS_PER_AXIS <= token; i += OPERANDS_PER_AXIS) {
    const char *separator = "";
    put(printer, ", axis(");
    for (size_t part = 0; part < OPERANDS_PER_AXIS; part++) {
      print_labelled(printer, separator, tile_axis_label(part), tile_operand(op, i + part));
      separator = tile_operand(op, i + part) ? ", " : separator;
    }
    put(printer, ")");
  }
  for (size_t i = ACCESS_MASK; i <= ACCESS_FIRST_AXIS; i++)
    print_labelled(printer, ", ", tile_access_label(op->kind, i), tile_operand(op, i < ACCESS_FIRST_AXIS ? i : token));
}

static void print_schedule_op(Printer *printer, const Op *op) {
  put(printer, op->operands.count ? " " : "");
  if (tile_access_label(op->kind, ACCESS_DATA) && op->operands.count > ACCESS_FIRST_AXIS)
    print_access(printer, op);
  else
    print_operands(printer, op, (Span){0, op->operands.count}, print_value);
  tile_print_other_attributes(printer, op, "");
  print_result_types(printer, op, " : ", "");
}

static void (*const custom_printers[OP_KIND_COUNT])(Printer *, const Op *) = {
    [OP_ENTRY] = print_function, [OP_TESTING_FUNC] = print_function,
    [OP_FOR] = print_for,        [OP_LOOP] = print_loop,
    [OP_IF] = print_if,          [OP_MAKE_TENSOR_VIEW] = print_make_tensor_view,
};

static void print_layout_of(Printer *printer, const Value *value) {
  put(printer, value->layout ? tile_map_get(&printer->layout_names, value->layout) : "_");
}

static void print_layouts(Printer *printer, const Op *op) {
  bool any = false;
  for (size_t i = 0; i < op->results.count; i++)
    any |= tile_result(op, i)->layout != NULL;
  if (!any)
    return;
  put(printer, " in ");
  print_values(printer, op->results, print_layout_of);
}

static void start_line(Printer *printer) {
  for (int i = 0; i < printer->depth; i++)
    put(printer, "  ");
}

static void print_op(Printer *printer, const Op *op);

static bool is_bare_yield(const Op *op) {
  return op && op->kind == OP_YIELD && !op->operands.count;
}

static void print_region(Printer *printer, const Block *block) {
  put(printer, " {\n");
  printer->depth++;
  FOR_EACH_OP (op, block)
    print_op(printer, op);
  printer->depth--;
  start_line(printer);
  put(printer, "}");
}

static void print_regions(Printer *printer, const Op *op) {
  if (op->kind == OP_REDUCE || op->kind == OP_SCAN) {
    put(printer, "\n");
    start_line(printer);
    print_arguments(printer, op);
  }
  for (size_t i = 0; i < op->regions.count; i++) {
    bool is_else = op->kind == OP_IF && i == 1;
    if (is_else && is_bare_yield(tile_region(op, i)->first))
      return;
    put(printer, is_else ? " else" : "");
    print_region(printer, tile_region(op, i));
  }
}

static void print_origin(Printer *printer, Location origin) {
  if (!printer->with_locations || !origin.file)
    return;
  put(printer, " loc(");
  tile_print_string(printer, origin.file->name, strlen(origin.file->name));
  tile_text_printf(printer->out, ":%" PRIu32 ":%" PRIu32 ")", origin.line, origin.column);
}

static void print_op(Printer *printer, const Op *op) {
  const OpInfo *info = tile_op_info(op->kind);
  start_line(printer);
  if (op->results.count && op->kind != OP_TESTING_FUNC) {
    print_values(printer, op->results, print_value);
    put(printer, " = ");
  }
  put(printer, info->mnemonic);
  if (tile_op_kind_is_schedule(op->kind)) {
    print_schedule_op(printer, op);
  } else {
    if (info->syntax)
      print_syntax(printer, op, info->syntax);
    else
      custom_printers[op->kind](printer, op);
    tile_print_other_attributes(printer, op, " schedule");
  }
  print_layouts(printer, op);
  print_regions(printer, op);
  print_origin(printer, op->origin);
  put(printer, "\n");
}

// Only tests put ops other than symbols in a module. Their values are in scope to its end, so names then run on.
static void print_body(Printer *printer, const Block *body) {
  bool has_values = false;
  FOR_EACH_OP (op, body)
    has_values |= !tile_op_has_trait(op, TRAIT_SYMBOL);
  FOR_EACH_OP (op, body)
    if (has_values)
      claim_names_in(printer, op);
  FOR_EACH_OP (op, body) {
    if (!has_values) {
      printer->written_names = (Map){0};
      printer->next_result = printer->next_argument = 0;
      claim_names_in(printer, op);
    }
    print_op(printer, op);
  }
}

static void print_module(const Module *module, bool with_locations, Text *out) {
  if (module->parameterized) {
    tile_print_template(module->parameterized, out);
    return;
  }
  Arena *scratch = tile_arena_create(module->context);
  Printer printer = {scratch, out, with_locations, 1, NEW_ARRAY(scratch, const char *, module->value_count)};
  FOR_EACH_OP (op, &module->body)
    tile_print_layout_aliases(&printer, op);
  put(&printer, "cuda_tile.module ");
  tile_print_symbol(&printer, module->name);
  if (module->producer) {
    put(&printer, " attributes {producer = ");
    tile_print_string(&printer, module->producer, strlen(module->producer));
    put(&printer, "}");
  }
  put(&printer, " {\n");
  print_body(&printer, &module->body);
  for (size_t i = 0; i < module->host_functions.count; i++)
    tile_print_host_function(&printer, module->host_functions.items[i]);
  put(&printer, "}\n");
  tile_arena_destroy(scratch);
}

static void print_within_budget(const Module *module, bool with_locations, Text *out) {
  size_t outer = tile_begin_budget(module->context);
  print_module(module, with_locations, out);
  tile_end_budget(module->context, outer);
}

void tile_print_module(const Module *module, Text *out) {
  print_within_budget(module, false, out);
}

void tile_print_module_with_locations(const Module *module, Text *out) {
  print_within_budget(module, true, out);
}
