#include "Transforms/Expand/ExpandOutput.h"

#include "IR/IndexBits.h"
#include "IR/PrintFormat.h"
#include "Transforms/Rewrite.h"

enum { MOST_PRINTF_ARGUMENTS = 32 };

// Gathers text and scalars into as few prints as possible, since other blocks can only cut in between them.
typedef struct {
  Arena *arena;
  Builder builder;
  Text format;
  Values arguments;
} Printer;

static Printer printer_at(Arena *arena, Builder builder) {
  return (Printer){arena, builder, {arena}};
}

static void flush(Printer *printer) {
  if (!printer->format.size)
    return;
  VECTOR_PUSH(printer->arena, &printer->arguments, NULL);
  const Type *token = tile_type_simple(printer->builder.module, TYPE_TOKEN);
  Op *print = tile_build(&printer->builder, OP_PRINT, TYPES(token), printer->arguments);
  tile_op_set_string(print, ATTR_TEXT, printer->format.data, printer->format.size);
  *printer = printer_at(printer->arena, printer->builder);
}

static void put_number(Printer *printer, const char *conversion, Value *scalar) {
  if (printer->arguments.count == MOST_PRINTF_ARGUMENTS)
    flush(printer);
  tile_text_put(&printer->format, conversion);
  VECTOR_PUSH(printer->arena, &printer->arguments, scalar);
}

static Value *element_at(Builder *builder, Value *tile, Value *index) {
  Value *line = tile_build_reshape(builder, tile, 1, (int64_t[]){tile_type_count(tile->type)});
  const Type *one = tile_type_tile(builder->module, tile->type->element, 1, (int64_t[]){1});
  return tile_build_reshape(builder, tile_build_value(builder, OP_EXTRACT, one, VALUES(line, index)), 0, NULL);
}

// These return a printer for the new region, whose terminator is in place.
static Printer open_for(Printer *printer, int64_t first, int64_t end, Value **index) {
  flush(printer);
  Value *lower = tile_build_integer(&printer->builder, TYPE_I32, first);
  Value *upper = tile_build_integer(&printer->builder, TYPE_I32, end);
  Op *loop =
      tile_build_for(&printer->builder, lower, upper, tile_build_integer(&printer->builder, TYPE_I32, 1), NO_VALUES);
  *index = tile_argument(tile_region(loop, 0), 0);
  Builder body = tile_builder_at_end(tile_region(loop, 0));
  return printer_at(printer->arena, tile_builder_before(tile_build(&body, OP_CONTINUE, NO_TYPES, NO_VALUES)));
}

static Printer open_if_equal(Printer *printer, Value *value, uint64_t bits) {
  flush(printer);
  Builder *builder = &printer->builder;
  Value *equal =
      tile_build_compare(builder, COMPARE_EQUAL, false, value, tile_build_constant(builder, value->type, bits));
  return printer_at(printer->arena, tile_build_when(builder, equal, true));
}

static void put_element(Printer *printer, const char *conversion, Value *tile, int64_t index) {
  tile_print_punctuation(&printer->format, tile->type, index);
  put_number(printer, conversion,
             element_at(&printer->builder, tile, tile_build_integer(&printer->builder, TYPE_I32, index)));
}

// What stands before an element depends only on the lowest set bit of its index.
static void put_elements_in_loop(Printer *printer, const char *conversion, Value *tile) {
  Value *index = NULL;
  Printer body = open_for(printer, 1, tile_type_count(tile->type), &index);
  Value *negated = tile_build_value(&body.builder, OP_NEGI, index->type, VALUES(index));
  Value *lowest = tile_build_binary(&body.builder, OP_ANDI, index, negated);
  Value *element = element_at(&body.builder, tile, index);
  for (int bit = 0; bit < tile_index_bits(tile->type); bit++) {
    Printer branch = open_if_equal(&body, lowest, 1U << bit);
    tile_print_punctuation(&branch.format, tile->type, (int64_t)1 << bit);
    put_number(&branch, conversion, element);
    flush(&branch);
  }
}

static void put_tile(Printer *printer, const char *conversion, Value *tile) {
  int64_t count = tile_type_count(tile->type);
  for (int64_t index = 0; index < (count <= MOST_PRINTF_ARGUMENTS ? count : 1); index++)
    put_element(printer, conversion, tile, index);
  if (count > MOST_PRINTF_ARGUMENTS)
    put_elements_in_loop(printer, conversion, tile);
  tile_print_punctuation(&printer->format, tile->type, count);
}

static void put_pieces(Printer *printer, PrintFormat format, Value *const *operands) {
  for (size_t i = 0; i < format.count; i++) {
    tile_print_escape(&printer->format, format.items[i].text);
    if (format.items[i].conversion)
      put_tile(printer, format.items[i].conversion, operands[i]);
  }
  flush(printer);
}

// The thread that prints a string reads it from memory, where others may write before and after.
static void order_strings(Printer *printer, PrintFormat format) {
  bool has_strings = false;
  for (size_t i = 0; i < format.count; i++)
    has_strings |= format.items[i].argument == PRINT_AS_STRING;
  if (has_strings)
    tile_build(&printer->builder, OP_BARRIER, NO_TYPES, NO_VALUES);
}

// One thread makes every print, so they need no tokens among themselves.
static void expand_print(Printer *printer, Op *op) {
  Value **operands = NEW_ARRAY(printer->arena, Value *, op->operands.count);
  for (size_t i = 0; i < op->operands.count; i++)
    operands[i] = tile_operand(op, i);
  PrintFormat format = tile_print_format(printer->arena, op);
  order_strings(printer, format);
  put_pieces(printer, format, operands);
  order_strings(printer, format);
  tile_replace_op(op, VALUES(tile_token_passed_by(op)));
}

static void expand_assert(Printer *printer, Op *op) {
  Value *condition = tile_operand(op, 0);
  const Type *type = condition->type;
  Value *line = tile_build_reshape(&printer->builder, condition, 1, (int64_t[]){tile_type_count(type)});
  Printer failed = open_if_equal(printer, tile_build_reduce(&printer->builder, OP_ANDI, 1, line, 0), 0);
  Value *index = NULL;
  Printer each = open_for(&failed, 0, tile_type_count(type), &index);
  Printer report = open_if_equal(&each, element_at(&each.builder, condition, index), 0);

  Op *block =
      tile_build(&report.builder, OP_GET_TILE_BLOCK_ID, TYPES(index->type, index->type, index->type), NO_VALUES);
  Value *numbers[3 + MAX_RANK] = {tile_result(block, 0), tile_result(block, 1), tile_result(block, 2)};
  for (int dim = 0; dim < type->rank; dim++) {
    Value *shifted = tile_build_binary_constant(&report.builder, OP_SHRI, index, tile_dim_shift(type, dim));
    numbers[3 + dim] = tile_build_binary_constant(&report.builder, OP_ANDI, shifted, type->shape[dim] - 1);
  }
  put_pieces(&report, tile_assert_format(printer->arena, op), numbers);
  tile_build(&failed.builder, OP_TRAP, NO_TYPES, NO_VALUES);
  tile_op_erase(op);
}

void tile_expand_output(Arena *arena, Op *op) {
  Printer printer = printer_at(arena, tile_builder_before(op));
  if (op->kind == OP_PRINT)
    expand_print(&printer, op);
  else
    expand_assert(&printer, op);
}
