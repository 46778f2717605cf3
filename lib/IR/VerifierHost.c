// The rules of host functions. Names were resolved as they were read; what is left is types, targets and recursion.
#include "IR/Host.h"
#include "IR/Verifier.h"
#include "Support/Bits.h"

enum { BEING_VERIFIED = -1 };

typedef struct {
  Arena *scratch;
  const Module *module;
  Map depths; // from a function to an int: how deep its blocks and calls nest, or BEING_VERIFIED
} HostVerifier;

#define host_error(verifier, ...) tile_error((verifier)->module->context, __VA_ARGS__)

static TileStatus verify_integer(const HostVerifier *verifier, const HostExpression *expression);

static TileStatus verify_expression(const HostVerifier *verifier, const HostExpression *expression) {
  for (size_t i = 0; i < COUNT_OF(expression->operands) && expression->operands[i]; i++)
    TILE_TRY(verify_integer(verifier, expression->operands[i]));
  const HostVariable *tensor = expression->variable;
  if (!tensor || expression->kind == HOST_VARIABLE)
    return TILE_OK;
  if (!tile_host_is_tensor(tensor))
    return host_error(verifier, expression->location, "expected a tensor, but %s is a number", tensor->name);
  if (expression->kind != HOST_PRESENT && (uint64_t)expression->integer >= tensor->shape.count)
    return host_error(verifier, expression->location, "expected a dimension of %s, which is of rank %zu", tensor->name,
                      tensor->shape.count);
  return TILE_OK;
}

static TileStatus verify_integer(const HostVerifier *verifier, const HostExpression *expression) {
  const HostVariable *variable = expression->kind == HOST_VARIABLE ? expression->variable : NULL;
  if (variable && tile_host_is_tensor(variable))
    return host_error(verifier, expression->location, "expected an integer, but %s is a tensor", variable->name);
  if (expression->kind == HOST_FLOAT || (variable && variable->type > TYPE_I64))
    return host_error(verifier, expression->location, "expected an integer: a float can only be passed on");
  return verify_expression(verifier, expression);
}

static TileStatus verify_integers(const HostVerifier *verifier, HostExpressions expressions) {
  for (size_t i = 0; i < expressions.count; i++)
    TILE_TRY(verify_integer(verifier, expressions.items[i]));
  return TILE_OK;
}

static TileStatus verify_variable(const HostVerifier *verifier, const HostFunction *function,
                                  const HostVariable *variable) {
  if (variable->role == HOST_SYMBOL && !tile_host_is_read_from(function, variable, false) &&
      !tile_host_is_read_from(function, variable, true))
    return host_error(verifier, variable->location, "no tensor gives %s: it must be a whole size or stride of one",
                      variable->name);
  if (variable->type == TYPE_TF32 || variable->type == TYPE_F8E5M3FNU)
    return host_error(verifier, variable->location, "%s cannot be of %s, which DLPack lacks%s", variable->name,
                      tile_type_kind_name(variable->type),
                      variable->type == TYPE_TF32 ? "; a tensor of f32 serves a pointer to tf32" : "");
  TILE_TRY(verify_integers(verifier, variable->shape));
  return verify_integers(verifier, variable->strides);
}

static TileStatus verify_function(HostVerifier *verifier, const HostFunction *function, int outer_depth, int *depth);

static TileStatus verify_transfer(HostVerifier *verifier, const HostStatement *statement, int outer_depth, int *depth) {
  HostExpressions arguments;
  for (size_t i = 0; i < statement->operands.count; i++)
    TILE_TRY(verify_expression(verifier, statement->operands.items[i]));
  TILE_TRY(verify_integers(verifier, statement->grid));
  TILE_TRY(tile_host_arguments(verifier->scratch, verifier->module, statement, &arguments));
  if (statement->kind == HOST_LAUNCH)
    return TILE_OK;
  const HostFunction *callee = tile_find_host_function(verifier->module, statement->text);
  const int *known = tile_map_get(&verifier->depths, callee);
  if (known && *known == BEING_VERIFIED)
    return host_error(verifier, statement->location, "this call makes @%s call itself, which a host function cannot",
                      callee->name);
  return verify_function(verifier, callee, outer_depth, depth);
}

// Raises `depth` to that of the block, which is `outer_depth` blocks and calls deep.
static TileStatus verify_block(HostVerifier *verifier, const HostBlock *block, int outer_depth, int *depth) {
  for (size_t i = 0; block && i < block->statements.count; i++) {
    const HostStatement *statement = block->statements.items[i];
    int inner = 0;
    if (outer_depth < MAX_NESTING) {
      TILE_TRY(statement->kind >= HOST_LAUNCH ? verify_transfer(verifier, statement, outer_depth + 1, &inner)
                                              : verify_integers(verifier, statement->operands));
      TILE_TRY(verify_block(verifier, statement->body, outer_depth + 1, &inner));
      TILE_TRY(verify_block(verifier, statement->otherwise, outer_depth + 1, &inner));
    }
    if (outer_depth + inner >= MAX_NESTING)
      return host_error(verifier, statement->location, "blocks and calls nest deeper than the limit of %d",
                        MAX_NESTING);
    *depth = (int)larger(*depth, inner + 1);
  }
  return TILE_OK;
}

static TileStatus verify_function(HostVerifier *verifier, const HostFunction *function, int outer_depth, int *depth) {
  int *known = tile_map_get(&verifier->depths, function);
  if (known) {
    *depth = *known;
    return TILE_OK;
  }
  known = tile_duplicate(verifier->scratch, &(int){BEING_VERIFIED}, sizeof *known);
  tile_map_put(verifier->scratch, &verifier->depths, function, known);
  for (size_t i = 0; i < function->variables.count; i++)
    TILE_TRY(verify_variable(verifier, function, function->variables.items[i]));
  TILE_TRY(verify_block(verifier, &function->body, outer_depth, depth));
  *known = *depth;
  return TILE_OK;
}

TileStatus tile_verify_host_functions(Arena *scratch, const Module *module) {
  HostVerifier verifier = {scratch, module};
  for (size_t i = 0; i < module->host_functions.count; i++) {
    const HostFunction *function = module->host_functions.items[i];
    if (tile_module_find_symbol(module, function->name) || tile_find_host_function(module, function->name) != function)
      return host_error(&verifier, function->location, "'host.func' defines @%s again", function->name);
  }
  for (size_t i = 0; i < module->host_functions.count; i++)
    TILE_TRY(verify_function(&verifier, module->host_functions.items[i], 0, &(int){0}));
  return TILE_OK;
}
