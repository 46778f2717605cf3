#include "Asm/PrinterHost.h"

#include "Asm/Parameters.h"

#include <inttypes.h>

static void put(Printer *printer, const char *text) {
  tile_text_put(printer->out, text);
}

// ---- Expressions ----

static void print_expression(Printer *printer, const HostExpression *expression, int loosest);

static void print_list(Printer *printer, const char *open, HostExpressions list, const char *close) {
  put(printer, open);
  for (size_t i = 0; i < list.count; i++) {
    put(printer, i ? ", " : "");
    print_expression(printer, list.items[i], 0);
  }
  put(printer, close);
}

static void print_call(Printer *printer, const HostExpression *call) {
  const HostOperator *info = tile_host_operator(call->kind);
  put(printer, info->spelling);
  if (call->kind == HOST_PRESENT)
    tile_text_printf(printer->out, "(%s)", call->variable->name);
  else if (call->variable)
    tile_text_printf(printer->out, "(%s, %" PRId64 ")", call->variable->name, call->integer);
  else
    print_list(printer, "(", (HostExpressions){(const HostExpression **)call->operands, (size_t)info->operands}, ")");
}

static void print_operation(Printer *printer, const HostExpression *operation, int loosest) {
  const HostOperator *info = tile_host_operator(operation->kind);
  bool is_comparison = info->precedence == tile_host_operator(HOST_LESS)->precedence;
  put(printer, info->precedence < loosest ? "(" : "");
  put(printer, operation->kind == HOST_NOT ? "not " : "");
  print_expression(printer, operation->operands[0], info->precedence + is_comparison);
  if (operation->operands[1]) {
    tile_text_printf(printer->out, " %s ", info->spelling);
    print_expression(printer, operation->operands[1], info->precedence + 1);
  }
  put(printer, info->precedence < loosest ? ")" : "");
}

// An operator that binds more loosely than `loosest` gets parentheses.
static void print_expression(Printer *printer, const HostExpression *expression, int loosest) {
  if (expression->kind == HOST_VARIABLE)
    put(printer, expression->variable->name);
  else if (expression->kind == HOST_INTEGER)
    tile_text_printf(printer->out, "%" PRId64, expression->integer);
  else if (expression->kind == HOST_FLOAT)
    tile_print_value(&(TileArgument){.kind = TILE_ARGUMENT_FLOAT, .as.integer = expression->integer}, printer->out);
  else if (tile_host_operator(expression->kind)->precedence)
    print_operation(printer, expression, loosest);
  else
    print_call(printer, expression);
}

// ---- Statements ----

static void print_declaration(Printer *printer, const HostVariable *variable) {
  bool is_tensor = tile_host_is_tensor(variable);
  const char *role = variable->role == HOST_OPTIONAL ? "optional " : variable->role == HOST_OUTPUT ? "out " : "";
  tile_text_printf(printer->out, "%s: %s%s%s", variable->name, role, is_tensor ? "tensor<" : "",
                   tile_type_kind_name(variable->type));
  if (is_tensor)
    print_list(printer, "[", variable->shape, variable->strides.count ? "]" : "]>");
  if (variable->strides.count)
    print_list(printer, ", strides=[", variable->strides, "]>");
}

static void print_range(Printer *printer, const HostStatement *loop) {
  const HostExpression *step = loop->operands.items[2];
  tile_text_printf(printer->out, "%s in (", loop->variable->name);
  print_expression(printer, loop->operands.items[0], 0);
  put(printer, " to ");
  print_expression(printer, loop->operands.items[1], 0);
  if (step->kind != HOST_INTEGER || step->integer != 1) {
    put(printer, ", step ");
    print_expression(printer, step, 0);
  }
  put(printer, ")");
}

static void print_operands(Printer *printer, const HostStatement *statement) {
  if (statement->kind == HOST_ALLOC) {
    print_declaration(printer, statement->variable);
    put(printer, statement->is_zeroed ? " = zeros" : "");
  } else if (statement->kind == HOST_FOR) {
    print_range(printer, statement);
  } else if (statement->kind >= HOST_LAUNCH) {
    tile_print_symbol(printer, statement->text);
    if (statement->grid.count)
      print_list(printer, " grid(", statement->grid, ") ");
    print_list(printer, "(", statement->operands, ")");
  } else {
    if (statement->variable)
      tile_text_printf(printer->out, "%s = ", statement->variable->name);
    print_expression(printer, statement->operands.items[0], 0);
    if (statement->text) {
      put(printer, ", ");
      tile_print_string(printer, statement->text, strlen(statement->text));
    }
  }
}

static void print_block(Printer *printer, const char *keyword, const HostBlock *block) {
  if (!block)
    return;
  tile_text_printf(printer->out, "%s {\n", keyword);
  printer->depth++;
  for (size_t i = 0; i < block->statements.count; i++) {
    const HostStatement *statement = block->statements.items[i];
    tile_text_printf(printer->out, "%*s%s ", 2 * printer->depth, "", tile_host_statement_name(statement->kind));
    print_operands(printer, statement);
    print_block(printer, "", statement->body);
    print_block(printer, " else", statement->otherwise);
    put(printer, "\n");
  }
  printer->depth--;
  tile_text_printf(printer->out, "%*s}", 2 * printer->depth, "");
}

static void print_header(Printer *printer, const HostFunction *function) {
  put(printer, function->is_private ? "host.func private " : "host.func ");
  tile_print_symbol(printer, function->name);
  put(printer, "(");
  for (size_t i = 0; i < function->parameters.count; i++) {
    put(printer, i ? ", " : "");
    print_declaration(printer, function->parameters.items[i]);
  }
  put(printer, ")");
}

void tile_print_host_function(Printer *printer, const HostFunction *function) {
  tile_text_printf(printer->out, "%*s", 2 * printer->depth, "");
  print_header(printer, function);
  print_block(printer, "", &function->body);
  put(printer, "\n");
}

const char *tile_host_header_text(Arena *arena, const HostFunction *function) {
  Text text = {arena};
  print_header(&(Printer){arena, &text}, function);
  return text.data;
}

const char *tile_host_expression_text(Arena *arena, const HostExpression *expression) {
  Text text = {arena};
  print_expression(&(Printer){arena, &text}, expression, 0);
  return text.data;
}
