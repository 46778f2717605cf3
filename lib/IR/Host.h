// Host functions: the code around a module's kernels that turns tensors into launches. See docs/host-programs.md.
//
//   host.func @main(%x: tensor<f32[N]>, %y: out tensor<f32[2 * N]>) {
//     host.launch @repeat grid(cdiv(N, 128)) (%x, %y, N)
//   }
//
// They share nothing with tiles but the element types, and their errors should read as they were written. So they are
// trees beside the module's ops, which no kernel pass has to step around. Nothing changes them once they are made, and
// so a clone of the module shares them.
#pragma once

#include "IR/IR.h"

// A tensor is described on the stack, and an expression must nest within what a C compiler takes.
enum { MAX_HOST_RANK = 8, MAX_HOST_FUNCTIONS = 1024, MAX_HOST_VARIABLES = 1024, MAX_EXPRESSION_HEIGHT = 64 };

typedef struct HostBlock HostBlock;
typedef struct HostVariable HostVariable;

typedef enum {
#define HOST_LAZY(id, ...) HOST_##id,
#define HOST_TOTAL(id, ...) HOST_##id,
#define HOST_PARTIAL(id, ...) HOST_##id,
#include "IR/HostOperators.def"
  HOST_PRESENT, // of the tensor `variable`
  HOST_SHAPE,   // of that tensor's dimension `integer`
  HOST_STRIDE,
  HOST_VARIABLE,
  HOST_INTEGER,
  HOST_FLOAT, // with the bits of a double in `integer`; it can only be passed on
} HostExpressionKind;

typedef struct {
  const char *spelling;
  int precedence, operands;
  const char *function; // NULL for a lazy one
  bool can_fail;
} HostOperator;

// For the kinds up to HOST_STRIDE.
const HostOperator *tile_host_operator(HostExpressionKind kind);

typedef struct HostExpression {
  HostExpressionKind kind;
  Location location;
  int height;
  int64_t integer;
  const HostVariable *variable;
  const struct HostExpression *operands[3];
} HostExpression;

typedef VECTOR(const HostExpression *) HostExpressions;

typedef enum {
  // Tensors.
  HOST_INPUT,
  HOST_OPTIONAL,
  HOST_OUTPUT,
  HOST_TEMPORARY,
  // Numbers.
  HOST_SCALAR, // a parameter
  HOST_SYMBOL, // a name in the parameters' sizes and strides
  HOST_LOCAL,  // of a `host.let`
  HOST_INDEX,  // of a `host.for`
} HostRole;

struct HostVariable {
  HostRole role;
  const char *name; // as it is written, with any `%`
  Location location;
  size_t index;           // among its function's variables
  const HostBlock *scope; // outside which it cannot be named
  TypeKind type;          // of a number, or of a tensor's elements
  HostExpressions shape;
  HostExpressions strides; // none for a contiguous tensor
};

typedef VECTOR(const HostVariable *) HostVariables;

typedef enum {
  HOST_LET,     // `variable` is the operand
  HOST_ALLOC,   // `variable` lasts to the end of the block
  HOST_REQUIRE, // the operand; `text` explains it
  HOST_FOR,     // `variable` goes from the first operand up to the second by the third, around `body`
  HOST_IF,      // the operand, `body` and `otherwise`
  HOST_LAUNCH,  // the kernel `text`, with `grid` and the operands
  HOST_CALL,    // the host function `text`, with the operands
  HOST_STATEMENT_KINDS
} HostStatementKind;

const char *tile_host_statement_name(HostStatementKind kind);

typedef struct {
  HostStatementKind kind;
  Location location;
  const HostVariable *variable;
  const char *text;
  HostExpressions operands, grid;
  HostBlock *body, *otherwise; // or NULL
  bool is_zeroed;              // of a `host.alloc`
} HostStatement;

struct HostBlock {
  HostFunction *function;
  HostBlock *outer; // NULL for a function's body
  VECTOR(HostStatement *) statements;
};

struct HostFunction {
  const char *name;
  Location location;
  bool is_private; // only other host functions call it
  HostVariables parameters, variables;
  HostBlock body;
  VECTOR(const HostStatement *) transfers; // its launches and calls, at any depth, in order
};

static inline bool tile_host_is_tensor(const HostVariable *variable) {
  return variable->role <= HOST_TEMPORARY;
}

// The symbol that is the whole of this size or stride, and so can be read from it; or NULL.
static inline const HostVariable *tile_host_bare_symbol(const HostExpression *expression) {
  return expression->kind == HOST_VARIABLE && expression->variable->role == HOST_SYMBOL ? expression->variable : NULL;
}

// Whether a parameter has the symbol as a whole size, or else as a whole stride.
bool tile_host_is_read_from(const HostFunction *function, const HostVariable *symbol, bool as_stride);

const HostFunction *tile_find_host_function(const Module *module, const char *name); // or NULL

// Checks the operands of a launch or a call, and gives one argument for each parameter of its target. That adds the
// sizes and strides that a kernel takes by name, and turns each literal for a float into the integer of its bits,
// whose operand is the literal.
TILE_CHECKED TileStatus tile_host_arguments(Arena *arena, const Module *module, const HostStatement *statement,
                                            HostExpressions *arguments);

// An integer, or the bits of a double, as the bits of the nearest float of that type.
uint64_t tile_host_float_bits(TypeKind type, bool is_integer, int64_t number);

// Part of tile_verify_module.
TILE_CHECKED TileStatus tile_verify_host_functions(Arena *scratch, const Module *module);
