// Matches the operands of `host.launch` and `host.call` to the parameters of a kernel or a host function.
#include "IR/Host.h"
#include "IR/Measure.h"

#include <string.h>

enum { ANY_RANK = -1, NO_TENSOR = -2 };

typedef struct {
  const char *name;
  TypeKind type;
  int rank;
} Wanted;

typedef struct {
  Arena *arena;
  TileContext *context;
  const HostStatement *statement;
  size_t taken;
  HostExpressions *arguments;
} Matcher;

static const char *describe(Arena *arena, TypeKind type, int rank) {
  const char *name = tile_type_kind_name(type);
  if (rank == NO_TENSOR)
    return type <= TYPE_I64 ? "an integer" : tile_format(arena, "an %s", name);
  return rank == ANY_RANK ? tile_format(arena, "a tensor of %s", name)
                          : tile_format(arena, "a tensor of %s of rank %d", name, rank);
}

static Wanted type_of(const HostVariable *variable) {
  return (Wanted){variable->name, variable->type,
                  tile_host_is_tensor(variable) ? (int)variable->shape.count : NO_TENSOR};
}

static bool fits(Wanted found, Wanted wanted) {
  if (found.rank == NO_TENSOR || wanted.rank == NO_TENSOR)
    return found.rank == wanted.rank &&
           (found.type == wanted.type || (found.type <= TYPE_I64 && wanted.type <= TYPE_I64));
  bool is_stored_alike = found.type == TYPE_F32 && wanted.type == TYPE_TF32;
  return (found.type == wanted.type || is_stored_alike) && (wanted.rank == ANY_RANK || wanted.rank == found.rank);
}

static void add_argument(Matcher *matcher, HostExpression argument) {
  VECTOR_PUSH(matcher->arena, matcher->arguments, tile_duplicate(matcher->arena, &argument, sizeof argument));
}

uint64_t tile_host_float_bits(TypeKind type, bool is_integer, int64_t number) {
  FloatFormat format = tile_float_format(&(Type){type});
  return is_integer
             ? tile_float_from_integer(format, (uint64_t)number, true, FLOAT_NEAREST_EVEN)
             : tile_float_encode(format, tile_float_decode(FLOAT_F64, (uint64_t)number), FLOAT_NEAREST_EVEN, false);
}

static TileStatus take_operand(Matcher *matcher, Wanted wanted) {
  const HostStatement *statement = matcher->statement;
  if (matcher->taken == statement->operands.count)
    return tile_error(matcher->context, statement->location, "expected an argument for %s of @%s", wanted.name,
                      statement->text);
  const HostExpression *operand = statement->operands.items[matcher->taken++];
  if (operand->kind >= HOST_INTEGER && wanted.rank == NO_TENSOR && wanted.type > TYPE_I64) {
    uint64_t bits = tile_host_float_bits(wanted.type, operand->kind == HOST_INTEGER, operand->integer);
    add_argument(matcher,
                 (HostExpression){HOST_INTEGER, operand->location, .integer = (int64_t)bits, .operands = {operand}});
    return TILE_OK;
  }
  Wanted found = operand->kind == HOST_VARIABLE
                     ? type_of(operand->variable)
                     : (Wanted){NULL, operand->kind == HOST_FLOAT ? TYPE_F64 : TYPE_I64, NO_TENSOR};
  if (!fits(found, wanted))
    return tile_error(matcher->context, operand->location, "expected %s for %s of @%s, found %s",
                      describe(matcher->arena, wanted.type, wanted.rank), wanted.name, statement->text,
                      describe(matcher->arena, found.type, found.rank));
  add_argument(matcher, *operand);
  return TILE_OK;
}

static TileStatus take_measure(Matcher *matcher, Values parameters, const Value *parameter, Measure measure) {
  for (size_t i = 0; i < matcher->arguments->count && tile_type_is_integer(parameter->type->element); i++) {
    const char *name = parameters.items[i]->name;
    if (parameters.items[i]->type->element->kind != TYPE_POINTER || !name ||
        !tile_bytes_equal((Bytes){parameter->name, measure.base_size}, name))
      continue;
    const HostExpression *tensor = matcher->arguments->items[i];
    if ((size_t)measure.dim >= tensor->variable->shape.count)
      return tile_error(matcher->context, tensor->location, "@%s takes %%%s, but %s is of rank %zu",
                        matcher->statement->text, parameter->name, tensor->variable->name,
                        tensor->variable->shape.count);
    add_argument(matcher, (HostExpression){measure.is_stride ? HOST_STRIDE : HOST_SHAPE, tensor->location, 0,
                                           measure.dim, tensor->variable});
    return TILE_OK;
  }
  return tile_error(matcher->context, matcher->statement->location,
                    "expected %%%s of @%s to be an integer that comes after the pointer %%%.*s", parameter->name,
                    matcher->statement->text, (int)measure.base_size, parameter->name);
}

static TileStatus match_kernel(Matcher *matcher, const Op *kernel) {
  Values parameters = tile_region(kernel, 0)->arguments;
  for (size_t i = 0; i < parameters.count; i++) {
    const Value *parameter = parameters.items[i];
    const char *name = parameter->name ? tile_format(matcher->arena, "%%%s", parameter->name)
                                       : tile_format(matcher->arena, "parameter %zu", i);
    const Type *type = parameter->type->element;
    Measure measure;
    if (parameter->type->kind != TYPE_TILE)
      return tile_error(matcher->context, matcher->statement->location, "@%s cannot be launched: %s is a %s",
                        matcher->statement->text, name, tile_type_kind_name(parameter->type->kind));
    if (tile_parse_measure(parameter->name, &measure))
      TILE_TRY(take_measure(matcher, parameters, parameter, measure));
    else
      TILE_TRY(take_operand(matcher, type->kind == TYPE_POINTER ? (Wanted){name, type->element->kind, ANY_RANK}
                                                                : (Wanted){name, type->kind, NO_TENSOR}));
  }
  return TILE_OK;
}

static TileStatus match_function(Matcher *matcher, const HostFunction *function) {
  for (size_t i = 0; i < function->parameters.count; i++) {
    const HostVariable *parameter = function->parameters.items[i];
    TILE_TRY(take_operand(matcher, type_of(parameter)));
    const HostExpression *given = matcher->arguments->items[i];
    if (parameter->role == HOST_OUTPUT && given->variable->role == HOST_OPTIONAL)
      return tile_error(matcher->context, given->location, "%s is optional, and so cannot be the output %s of @%s",
                        given->variable->name, parameter->name, function->name);
  }
  return TILE_OK;
}

TileStatus tile_host_arguments(Arena *arena, const Module *module, const HostStatement *statement,
                               HostExpressions *arguments) {
  *arguments = (HostExpressions){0};
  Matcher matcher = {arena, tile_arena_context(arena), statement, 0, arguments};
  const Op *kernel = tile_module_find_symbol(module, statement->text);
  const HostFunction *function = tile_find_host_function(module, statement->text);
  bool is_kernel = kernel && kernel->kind == OP_ENTRY;
  if (statement->kind == HOST_LAUNCH ? !is_kernel : !function)
    return tile_error(matcher.context, statement->location, "there is no %s @%s%s",
                      statement->kind == HOST_LAUNCH ? "entry" : "host function", statement->text,
                      function    ? "; a host function takes 'host.call'"
                      : is_kernel ? "; an entry takes 'host.launch'"
                                  : "");
  if (statement->kind == HOST_LAUNCH)
    TILE_TRY(match_kernel(&matcher, kernel));
  else
    TILE_TRY(match_function(&matcher, function));
  if (matcher.taken < statement->operands.count)
    return tile_error(matcher.context, statement->operands.items[matcher.taken]->location,
                      "@%s takes %zu argument%s%s, found %zu", statement->text, matcher.taken,
                      matcher.taken == 1 ? "" : "s",
                      matcher.taken < arguments->count ? " besides the sizes and strides that it names" : "",
                      statement->operands.count);
  return TILE_OK;
}
