#include "IR/Host.h"

#include <string.h>

const HostOperator *tile_host_operator(HostExpressionKind kind) {
  static const HostOperator operators[] = {
#define HOST_LAZY(id, spelling, precedence, operands) {spelling, precedence, operands},
#define HOST_TOTAL(id, spelling, precedence, function) {spelling, precedence, 2, #function},
#define HOST_PARTIAL(id, spelling, precedence, function) {spelling, precedence, 2, #function, true},
#include "IR/HostOperators.def"
      [HOST_PRESENT] = {"present"},
      [HOST_SHAPE] = {"shape"},
      [HOST_STRIDE] = {"stride"},
  };
  return &operators[kind];
}

const char *tile_host_statement_name(HostStatementKind kind) {
  static const char *const names[HOST_STATEMENT_KINDS] = {"host.let", "host.alloc",  "host.require", "host.for",
                                                          "host.if",  "host.launch", "host.call"};
  return names[kind];
}

bool tile_host_is_read_from(const HostFunction *function, const HostVariable *symbol, bool as_stride) {
  for (size_t i = 0; i < function->parameters.count; i++) {
    const HostVariable *parameter = function->parameters.items[i];
    const HostExpressions *measures = as_stride ? &parameter->strides : &parameter->shape;
    for (size_t dim = 0; dim < measures->count; dim++)
      if (tile_host_bare_symbol(measures->items[dim]) == symbol)
        return true;
  }
  return false;
}

const HostFunction *tile_find_host_function(const Module *module, const char *name) {
  for (size_t i = 0; i < module->host_functions.count; i++)
    if (strcmp(module->host_functions.items[i]->name, name) == 0)
      return module->host_functions.items[i];
  return NULL;
}
