// A launch plan: host functions, with every name looked up and every implicit step written down.
//
// Run.c executes a plan and Source.c prints one as C. Both only call Prelude/Checks.h for each step, so they accept
// the same calls, and refuse the others in the same words.
#pragma once

#include "Host/Prelude/Interface.h"
#include "Runtime/Pairs.h"

#include "Host/Prelude/Checks.h"
#include "IR/Host.h"

_Static_assert((int)MOST_DIMENSIONS == (int)MAX_HOST_RANK, "a TensorValue holds any host tensor");

typedef struct {
  KernelSignature signature;
  const Op *entry;
  size_t index;
} PlannedKernel;

// What a function does to its parameters, in this order, before its body.
typedef enum {
  STEP_EXPECT_BITS,
  STEP_EXPECT_PRESENT,
  STEP_MATCH_SIZE,
  STEP_MATCH_STRIDE,
  STEP_ALLOCATE, // if it is absent; the matching of its strides follows again
  STEP_EXPECT_SIZE,
  STEP_EXPECT_STRIDE,
  STEP_EXPECT_CONTIGUOUS,
} StepKind;

typedef struct {
  StepKind kind;
  const HostVariable *parameter;
  const Location *location;
  int dim;
  const HostExpression *measure; // the size or the stride, as it is declared
  const char *text;              // of that, unless it is a number
} Step;

typedef struct {
  const HostFunction *source;
  VECTOR(Step) steps;
  const char *parameter_names; // as "a, b", for messages
  size_t variable_count;       // of it and its deepest chain of calls
} PlannedFunction;

// For a launch, a call, or a `host.require`.
typedef struct {
  const PlannedKernel *kernel;
  const PlannedFunction *function;
  HostExpressions arguments; // one for each parameter
  const char *condition;     // as text
} PlannedStatement;

typedef struct {
  const Module *module;
  VECTOR(const PlannedKernel *) kernels;
  VECTOR(const PlannedFunction *) functions; // each after those that it calls
  ElementType types[TYPE_POINTER];
  bool has_temporaries;
  Map statements;
} Plan;

// Plans all of a module that has been pruned, and that must outlive the plan.
TILE_CHECKED TileStatus tile_make_plan(Arena *arena, const Module *module, Plan *plan);

static inline const PlannedStatement *tile_planned_statement(const Plan *plan, const HostStatement *statement) {
  return tile_map_get(&plan->statements, statement);
}

// Whether the shape of an output cannot do without this variable.
static inline bool tile_is_size_symbol(const HostVariable *variable) {
  return variable->role == HOST_SYMBOL && tile_host_is_read_from(variable->scope->function, variable, false);
}
