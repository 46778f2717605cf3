// A host function as C, statement for statement as Run.c executes it.
//
// Operators become calls even where C has them, since a compiler may warn of any comparison or condition that a user
// is free to write, such as `N == N`.
#include "Asm/PrinterHost.h"
#include "Host/Source.h"

#define format(writer, ...) tile_format((writer)->arena, __VA_ARGS__)

static const char *quote(const SourceWriter *writer, const char *text) {
  return tile_c_string(writer->arena, text);
}

// ---- Expressions ----

static const char *value(SourceWriter *writer, const HostExpression *expression);

static const char *condition(SourceWriter *writer, const HostExpression *expression) {
  HostExpressionKind kind = expression->kind;
  bool is_boolean = kind == HOST_PRESENT || (kind <= HOST_GREATER && kind != HOST_SELECT);
  return is_boolean ? value(writer, expression) : format(writer, "nonzero(%s)", value(writer, expression));
}

static const char *variable_value(SourceWriter *writer, const HostVariable *variable) {
  const char *name = tile_c_name_of(writer, variable);
  if (writer->output && tile_is_size_symbol(variable))
    return format(writer, "needed(call, &%s, %s)", name, tile_c_name_of(writer, writer->output));
  return variable->role == HOST_SYMBOL || variable->role == HOST_INDEX ? format(writer, "%s.value", name) : name;
}

static const char *literal_value(SourceWriter *writer, const HostExpression *literal) {
  const char *integer = tile_c_integer(writer->arena, literal->integer);
  if (!literal->operands[0])
    return integer;
  return format(writer, "%s /* the bits of %s */", integer,
                tile_host_expression_text(writer->arena, literal->operands[0]));
}

static const char *value(SourceWriter *writer, const HostExpression *expression) {
  const HostExpression *const *operands = expression->operands;
  switch (expression->kind) {
  case HOST_INTEGER:
    return literal_value(writer, expression);
  case HOST_VARIABLE:
    return variable_value(writer, expression->variable);
  case HOST_PRESENT:
    return format(writer, "%s->is_present", tile_c_name_of(writer, expression->variable));
  case HOST_SHAPE:
  case HOST_STRIDE:
    return format(writer, "%s->%s[%d]", tile_c_name_of(writer, expression->variable),
                  expression->kind == HOST_SHAPE ? "shape" : "strides", (int)expression->integer);
  case HOST_NOT:
    return format(writer, "!%s", condition(writer, operands[0]));
  case HOST_AND:
  case HOST_OR:
    return format(writer, "(%s %s %s)", condition(writer, operands[0]), expression->kind == HOST_AND ? "&&" : "||",
                  condition(writer, operands[1]));
  case HOST_SELECT:
    return format(writer, "(%s ? %s : %s)", condition(writer, operands[0]), value(writer, operands[1]),
                  value(writer, operands[2]));
  default: {
    const HostOperator *info = tile_host_operator(expression->kind);
    return format(writer, "%s(%s%s, %s)", info->function, info->can_fail ? "call, " : "", value(writer, operands[0]),
                  value(writer, operands[1]));
  }
  }
}

static const char *launch_argument(SourceWriter *writer, const HostExpression *argument) {
  bool is_tensor = argument->kind == HOST_VARIABLE && tile_host_is_tensor(argument->variable);
  return format(writer, "%s(%s)", is_tensor ? "pointer" : "number", value(writer, argument));
}

// Goes on to a new line when one grows long.
static const char *list(SourceWriter *writer, HostExpressions items,
                        const char *(*write)(SourceWriter *, const HostExpression *)) {
  enum { LONG_LINE = 80 };
  Text text = {writer->arena};
  size_t line_start = 0;
  for (size_t i = 0; i < items.count; i++) {
    const char *item = write(writer, items.items[i]);
    if (i > 0 && text.size - line_start + strlen(item) > LONG_LINE) {
      tile_text_printf(&text, ",\n%*s", 2 * writer->depth + (int)strlen("launch(ARGUMENTS("), "");
      line_start = text.size;
    } else if (i > 0) {
      tile_text_put(&text, ", ");
    }
    tile_text_put(&text, item);
  }
  return tile_text_string(&text);
}

static const char *shape(SourceWriter *writer, const HostVariable *tensor) {
  return tensor->shape.count ? format(writer, "SHAPE(%s)", list(writer, tensor->shape, value)) : "NULL";
}

// ---- Parameters ----

static void write_step(SourceWriter *writer, const Step *step) {
  const HostVariable *parameter = step->parameter;
  const char *name = tile_c_name_of(writer, parameter);
  const char *measure = step->kind == STEP_MATCH_SIZE || step->kind == STEP_EXPECT_SIZE ? "size" : "stride";
  switch (step->kind) {
  case STEP_EXPECT_BITS:
    tile_c_line(writer, "expect_bits(call, %s, %s, %d);", quote(writer, parameter->name), name,
                tile_type_bits(&(Type){parameter->type}));
    break;
  case STEP_EXPECT_PRESENT:
  case STEP_EXPECT_CONTIGUOUS:
    tile_c_line(writer, "expect_%s(call, %s);", step->kind == STEP_EXPECT_PRESENT ? "present" : "contiguous", name);
    break;
  case STEP_MATCH_SIZE:
  case STEP_MATCH_STRIDE:
    tile_c_line(writer, "match_%s(call, %s, %d, &%s);", measure, name, step->dim,
                tile_c_name_of(writer, step->measure->variable));
    break;
  case STEP_ALLOCATE:
    writer->output = parameter;
    tile_c_line(writer, "if (!%s->is_present)", name);
    tile_c_line(writer, "  allocate_output(call, %s, %s);", name, shape(writer, parameter));
    writer->output = NULL;
    break;
  default:
    if (parameter->role == HOST_OPTIONAL)
      tile_c_line(writer, "if (%s->is_present)", name);
    tile_c_line(writer, "%sexpect_%s(call, %s, %d, %s, %s);", parameter->role == HOST_OPTIONAL ? "  " : "", measure,
                name, step->dim, value(writer, step->measure), quote(writer, step->text));
  }
}

// ---- Statements ----

static void write_block(SourceWriter *writer, const HostBlock *block);

static void write_let(SourceWriter *writer, const HostStatement *let) {
  tile_c_line(writer, "MAYBE_UNUSED const int64_t %s = %s;", tile_c_name_of(writer, let->variable),
              value(writer, let->operands.items[0]));
}

static void write_alloc(SourceWriter *writer, const HostStatement *alloc) {
  const HostVariable *temporary = alloc->variable;
  const char *name = tile_c_name_of(writer, temporary);
  tile_c_line(writer, "TensorValue %s[1];", name);
  tile_c_line(writer, "allocate_temporary(call, %s, %s, &type_%s, %zu, %s);", name, quote(writer, temporary->name),
              tile_type_kind_name(temporary->type), temporary->shape.count, shape(writer, temporary));
  if (alloc->is_zeroed)
    tile_c_line(writer, "fill_with_zeros(call, %s);", name);
}

static void write_require(SourceWriter *writer, const HostStatement *statement) {
  tile_c_line(writer, "require(call, %s, %s, %s);", condition(writer, statement->operands.items[0]),
              quote(writer, tile_planned_statement(writer->plan, statement)->condition),
              quote(writer, statement->text));
}

static void write_for(SourceWriter *writer, const HostStatement *statement) {
  const char *index = tile_c_name_of(writer, statement->variable);
  tile_c_line(writer, "for (Loop %s = loop(call, %s); continues(call, &%s); advance(&%s)) {", index,
              list(writer, statement->operands, value), index, index);
  write_block(writer, statement->body);
  tile_c_line(writer, "}");
}

static void write_if(SourceWriter *writer, const HostStatement *statement) {
  tile_c_line(writer, "if (%s) {", condition(writer, statement->operands.items[0]));
  write_block(writer, statement->body);
  if (statement->otherwise) {
    tile_c_line(writer, "} else {");
    write_block(writer, statement->otherwise);
  }
  tile_c_line(writer, "}");
}

static void write_launch(SourceWriter *writer, const HostStatement *statement) {
  const PlannedStatement *planned = tile_planned_statement(writer->plan, statement);
  tile_c_line(writer, "launch(call, &%s, GRID(%s%.*s),", tile_c_name_of(writer, planned->kernel),
              list(writer, statement->grid, value), 3 * (3 - (int)statement->grid.count), ", 1, 1");
  if (planned->arguments.count)
    tile_c_line(writer, "       ARGUMENTS(%s));", list(writer, planned->arguments, launch_argument));
  else
    tile_c_line(writer, "       NULL);");
}

static void write_call(SourceWriter *writer, const HostStatement *statement) {
  const PlannedStatement *planned = tile_planned_statement(writer->plan, statement);
  tile_c_line(writer, "%s(call%s%s);", tile_c_name_of(writer, planned->function), planned->arguments.count ? ", " : "",
              list(writer, planned->arguments, value));
}

static void write_block(SourceWriter *writer, const HostBlock *block) {
  static void (*const writers[HOST_STATEMENT_KINDS])(SourceWriter *, const HostStatement *) = {
      write_let, write_alloc, write_require, write_for, write_if, write_launch, write_call};
  writer->depth++;
  for (size_t i = 0; i < block->statements.count; i++)
    writers[block->statements.items[i]->kind](writer, block->statements.items[i]);
  for (size_t i = block->statements.count; i-- > 0;)
    if (block->statements.items[i]->kind == HOST_ALLOC)
      tile_c_line(writer, "release_temporary(call, %s);", tile_c_name_of(writer, block->statements.items[i]->variable));
  writer->depth--;
}

void tile_write_host_function(SourceWriter *writer, const PlannedFunction *function) {
  const HostFunction *source = function->source;
  tile_text_printf(writer->out, "\nstatic void %s(CallState *call", tile_c_name_of(writer, function));
  for (size_t i = 0; i < source->parameters.count; i++) {
    const HostVariable *parameter = source->parameters.items[i];
    bool is_checked = false;
    for (size_t j = 0; j < function->steps.count; j++)
      is_checked |= function->steps.items[j].parameter == parameter;
    tile_text_printf(writer->out, ", %s%s%s", is_checked ? "" : "MAYBE_UNUSED ",
                     parameter->role == HOST_SCALAR ? "int64_t " : "TensorValue *", tile_c_name_of(writer, parameter));
  }
  tile_c_line(writer, ") {");
  writer->depth++;
  tile_c_line(writer, "const char *caller = call->function;");
  tile_c_line(writer, "call->function = %s;", quote(writer, source->name));
  for (size_t i = 0; i < source->variables.count; i++) {
    const HostVariable *symbol = source->variables.items[i];
    if (symbol->role == HOST_SYMBOL)
      tile_c_line(writer, "Symbol %s = {.name = %s};", tile_c_name_of(writer, symbol), quote(writer, symbol->name));
  }
  for (size_t i = 0; i < function->steps.count; i++)
    write_step(writer, &function->steps.items[i]);
  writer->depth--;
  tile_text_put(writer->out, "\n");
  write_block(writer, &source->body);
  tile_c_line(writer, "  call->function = caller;\n}");
}
