// Rehearses a plan, and has its queue launched. On a GPU this takes no lock.
#include "Asm/Parameters.h"
#include "Host/Queue.h"
#include "Support/Api.h"

#include <stdlib.h>

// The value of a variable. A function's cells follow its caller's.
typedef struct {
  Symbol number; // of any number, only a symbol has more than the value
  TensorValue *tensor;
  TensorValue storage; // of a temporary, or of an argument of the entry
} Cell;

typedef struct {
  CallState call;
  TileContext *context;
  const TileProgram *program;
  LaunchQueue *queue;
  const Location *location;   // of what is being done, or of what failed
  const HostVariable *output; // whose shape is being computed, or NULL
  bool has_reported;
} Run;

static CallState *at(Run *run, const Location *location) {
  if (!run->call.status)
    run->location = location;
  return &run->call;
}

static TileStatus report(Run *run) {
  if (run->call.status && !run->has_reported)
    tile_report(run->context, TILE_SEVERITY_ERROR, *run->location, "%s", run->call.options->error);
  run->has_reported = run->call.status;
  return (TileStatus)run->call.status;
}

// ---- Expressions ----

static int64_t compute(Run *run, Cell *cells, const HostExpression *expression);

static inline int64_t evaluate(Run *run, Cell *cells, const HostExpression *expression) {
  if (expression->kind == HOST_INTEGER)
    return expression->integer;
  if (expression->kind != HOST_VARIABLE)
    return compute(run, cells, expression);
  const Symbol *number = &cells[expression->variable->index].number;
  if (run->output && tile_is_size_symbol(expression->variable))
    return needed(at(run, &expression->location), number, cells[run->output->index].tensor);
  return number->value;
}

static int64_t compute(Run *run, Cell *cells, const HostExpression *expression) {
  const HostExpression *const *operands = expression->operands;
  if (expression->kind >= HOST_PRESENT) {
    const TensorValue *tensor = cells[expression->variable->index].tensor;
    return expression->kind == HOST_PRESENT ? tensor->is_present
           : expression->kind == HOST_SHAPE ? tensor->shape[expression->integer]
                                            : tensor->strides[expression->integer];
  }
  int64_t first = evaluate(run, cells, operands[0]);
  int64_t second = expression->kind > HOST_SELECT ? evaluate(run, cells, operands[1]) : 0;
  switch (expression->kind) {
#define HOST_LAZY(...)
#define HOST_TOTAL(id, spelling, precedence, function)                                                                 \
  case HOST_##id:                                                                                                      \
    return function(first, second);
#define HOST_PARTIAL(id, spelling, precedence, function)                                                               \
  case HOST_##id:                                                                                                      \
    return function(at(run, &expression->location), first, second);
#include "IR/HostOperators.def"
  case HOST_OR:
    return first || evaluate(run, cells, operands[1]);
  case HOST_AND:
    return first && evaluate(run, cells, operands[1]);
  case HOST_NOT:
    return !first;
  default:
    return evaluate(run, cells, operands[first ? 1 : 2]);
  }
}

static void evaluate_all(Run *run, Cell *cells, HostExpressions expressions, int64_t *values) {
  for (size_t i = 0; i < expressions.count; i++)
    values[i] = evaluate(run, cells, expressions.items[i]);
}

static TensorValue *tensor_of(Cell *cells, const HostExpression *expression) {
  bool is_tensor = expression->kind == HOST_VARIABLE && tile_host_is_tensor(expression->variable);
  return is_tensor ? cells[expression->variable->index].tensor : NULL;
}

// ---- Parameters ----

static void allocate_if_absent(Run *run, Cell *cells, const HostVariable *output) {
  TensorValue *tensor = cells[output->index].tensor;
  if (tensor->is_present)
    return;
  int64_t shape[MOST_DIMENSIONS] = {0};
  run->output = output;
  evaluate_all(run, cells, output->shape, shape);
  run->output = NULL;
  allocate_output(at(run, &output->location), tensor, shape);
}

static void expect_measure(Run *run, Cell *cells, const Step *step) {
  const TensorValue *tensor = cells[step->parameter->index].tensor;
  if (!tensor->is_present)
    return;
  int64_t value = evaluate(run, cells, step->measure);
  (step->kind == STEP_EXPECT_SIZE ? expect_size : expect_stride)(at(run, step->location), tensor, step->dim, value,
                                                                 step->text);
}

static void take_step(Run *run, Cell *cells, const Step *step) {
  const HostVariable *parameter = step->parameter;
  const Cell *cell = &cells[parameter->index];
  CallState *call = at(run, step->location);
  switch (step->kind) {
  case STEP_EXPECT_BITS:
    expect_bits(call, parameter->name, cell->number.value, tile_type_bits(&(Type){parameter->type}));
    break;
  case STEP_EXPECT_PRESENT:
    expect_present(call, cell->tensor);
    break;
  case STEP_MATCH_SIZE:
    match_size(call, cell->tensor, step->dim, &cells[step->measure->variable->index].number);
    break;
  case STEP_MATCH_STRIDE:
    match_stride(call, cell->tensor, step->dim, &cells[step->measure->variable->index].number);
    break;
  case STEP_ALLOCATE:
    allocate_if_absent(run, cells, parameter);
    break;
  case STEP_EXPECT_CONTIGUOUS:
    expect_contiguous(call, cell->tensor);
    break;
  default:
    expect_measure(run, cells, step);
  }
}

// ---- Statements ----

static void run_block(Run *run, Cell *cells, const HostBlock *block);

static void run_function(Run *run, Cell *cells, const PlannedFunction *function) {
  const HostFunction *source = function->source;
  const char *caller = run->call.function;
  run->call.function = source->name;
  for (size_t i = 0; i < source->variables.count; i++)
    if (source->variables.items[i]->role == HOST_SYMBOL)
      cells[i].number = (Symbol){source->variables.items[i]->name};
  for (size_t i = 0; i < function->steps.count; i++)
    take_step(run, cells, &function->steps.items[i]);
  run_block(run, cells, &source->body);
  run->call.function = caller;
}

static void run_alloc(Run *run, Cell *cells, const HostStatement *statement) {
  const HostVariable *temporary = statement->variable;
  Cell *cell = &cells[temporary->index];
  int64_t shape[MOST_DIMENSIONS] = {0};
  evaluate_all(run, cells, temporary->shape, shape);
  cell->tensor = &cell->storage;
  allocate_temporary(at(run, &temporary->location), cell->tensor, temporary->name,
                     &run->program->plan.types[temporary->type], (int)temporary->shape.count, shape);
  if (statement->is_zeroed && cell->tensor->bytes && !run->call.status)
    tile_queue_zero(run->queue, &run->call, cell->tensor);
}

static void run_require(Run *run, Cell *cells, const HostStatement *statement) {
  bool holds = evaluate(run, cells, statement->operands.items[0]);
  require(at(run, &statement->location), holds, tile_planned_statement(&run->program->plan, statement)->condition,
          statement->text);
}

static void run_for(Run *run, Cell *cells, const HostStatement *statement) {
  int64_t range[3] = {0};
  evaluate_all(run, cells, statement->operands, range);
  for (Loop index = loop(at(run, &statement->location), range[0], range[1], range[2]); continues(&run->call, &index);
       advance(&index)) {
    cells[statement->variable->index].number.value = index.value;
    run_block(run, cells, statement->body);
  }
}

// Not inlined, so that nested blocks do not each have its arrays on the stack.
__attribute__((noinline)) static void run_launch(Run *run, Cell *cells, const HostStatement *statement) {
  const PlannedStatement *planned = tile_planned_statement(&run->program->plan, statement);
  int64_t grid[3] = {1, 1, 1};
  LaunchArgument arguments[MAX_PARAMETERS];
  evaluate_all(run, cells, statement->grid, grid);
  for (size_t i = 0; i < planned->arguments.count; i++) {
    const TensorValue *tensor = tensor_of(cells, planned->arguments.items[i]);
    arguments[i] = tensor ? pointer(tensor) : number(evaluate(run, cells, planned->arguments.items[i]));
  }
  if (check_launch(at(run, &statement->location), &planned->kernel->signature, grid, arguments))
    tile_queue_add(run->queue, &run->call, run->program->kernels[planned->kernel->index], &statement->location, grid,
                   arguments);
}

static void run_call(Run *run, Cell *cells, const HostFunction *caller, const HostStatement *statement) {
  const PlannedStatement *planned = tile_planned_statement(&run->program->plan, statement);
  Cell *inner = cells + caller->variables.count;
  for (size_t i = 0; i < planned->arguments.count; i++) {
    const HostVariable *parameter = planned->function->source->parameters.items[i];
    const HostExpression *argument = planned->arguments.items[i];
    if (tile_host_is_tensor(parameter))
      inner[parameter->index].tensor = cells[argument->variable->index].tensor;
    else
      inner[parameter->index].number.value = evaluate(run, cells, argument);
  }
  if (run->call.status)
    return;
  run_function(run, inner, planned->function);
  if (report(run) != TILE_OK)
    tile_report(run->context, TILE_SEVERITY_NOTE, statement->location, "called here");
}

static void run_statement(Run *run, Cell *cells, const HostFunction *function, const HostStatement *statement) {
  switch (statement->kind) {
  case HOST_LET:
    cells[statement->variable->index].number.value = evaluate(run, cells, statement->operands.items[0]);
    break;
  case HOST_ALLOC:
    run_alloc(run, cells, statement);
    break;
  case HOST_REQUIRE:
    run_require(run, cells, statement);
    break;
  case HOST_FOR:
    run_for(run, cells, statement);
    break;
  case HOST_IF:
    run_block(run, cells, evaluate(run, cells, statement->operands.items[0]) ? statement->body : statement->otherwise);
    break;
  case HOST_LAUNCH:
    run_launch(run, cells, statement);
    break;
  default:
    run_call(run, cells, function, statement);
  }
}

static void run_block(Run *run, Cell *cells, const HostBlock *block) {
  int64_t in_use = run->call.in_use;
  for (size_t i = 0; block && i < block->statements.count && !run->call.status; i++)
    run_statement(run, cells, block->function, block->statements.items[i]);
  run->call.in_use = in_use;
}

// ---- A call ----

static void take_scalar(CallState *call, const HostVariable *parameter, const TileArgument *argument, int64_t *value) {
  bool is_integer = argument->kind == TILE_ARGUMENT_INTEGER || argument->kind == TILE_ARGUMENT_BOOL;
  *value = argument->kind == TILE_ARGUMENT_BOOL ? argument->as.integer != 0 : argument->as.integer;
  if (!is_integer && (parameter->type <= TYPE_I64 || argument->kind != TILE_ARGUMENT_FLOAT))
    REFUSE(call, "expected an %s as %s, found an argument of kind %s", tile_type_kind_name(parameter->type),
           parameter->name, tile_argument_kind_name(argument->kind));
  else if (parameter->type > TYPE_I64)
    *value = (int64_t)tile_host_float_bits(parameter->type, is_integer, *value);
}

// `argument` may be NULL.
static void take_argument(Run *run, Cell *cells, const HostVariable *parameter, const TileArgument *argument) {
  CallState *call = at(run, &parameter->location);
  Cell *cell = &cells[parameter->index];
  if (parameter->role == HOST_SCALAR && !argument) {
    fail(call, TILE_ERROR_MISSING, "%s has no value", parameter->name);
  } else if (parameter->role == HOST_SCALAR) {
    take_scalar(call, parameter, argument, &cell->number.value);
  } else if (argument && argument->kind != TILE_ARGUMENT_TENSOR) {
    REFUSE(call, "expected a tensor as %s, found an argument of kind %s", parameter->name,
           tile_argument_kind_name(argument->kind));
  } else {
    cell->tensor = &cell->storage;
    take_tensor(call, cell->tensor, parameter->name, &run->program->plan.types[parameter->type],
                (int)parameter->shape.count, argument ? argument->as.tensor : NULL);
  }
}

static void take_arguments(Run *run, Cell *cells, const TileArgument *arguments, size_t count) {
  HostVariables parameters = run->program->entry->source->parameters;
  const TileArgument *given[MAX_HOST_VARIABLES];
  for (size_t i = 0; i < parameters.count; i++)
    given[i] = i < count && !arguments[i].name ? &arguments[i] : NULL;
  for (size_t i = 0; i < count && !run->call.status; i++) {
    const char *name = arguments[i].name;
    size_t index = name ? 0 : i;
    while (name && index < parameters.count && strcmp(parameters.items[index]->name + 1, name) != 0)
      index++;
    if (index >= parameters.count)
      fail(&run->call, TILE_ERROR_UNDECLARED, "there is no parameter for argument %zu (%s); there are %s", i,
           name ? name : "without a name", run->program->entry->parameter_names);
    else if (name && given[index])
      fail(&run->call, TILE_ERROR_DUPLICATE, "%s is given twice", parameters.items[index]->name);
    else
      given[index] = &arguments[i];
  }
  for (size_t i = 0; i < parameters.count; i++)
    take_argument(run, cells, parameters.items[i], given[i]);
}

static TileStatus rehearse_and_launch(Run *run, Cell *cells) {
  while (rehearse(&run->call)) {
    run->queue->size = 0;
    run_function(run, cells, run->program->entry);
  }
  TILE_TRY(report(run));
  return tile_queue_launch(run->context, run->program, &run->call, run->queue);
}

TileStatus tile_program_run(TileContext *context, TileProgram *program, const TileArgument *arguments, size_t count,
                            const TileRunOptions *options) {
  TileRunOptions known;
  TILE_TRY(tile_read_options(context, "TileRunOptions", options, &known, sizeof known));
  TileHostOptions host; // set field by field, since its error is long and is written before it is read
  host.stream = known.stream;
  host.allocate = known.allocate;
  host.user_data = known.user_data;
  LaunchQueue queue;
  tile_queue_open(&queue);
  const HostFunction *entry = program->entry->source;
  const Cuda *cuda = program->device->cuda;
  Run run = {{&host, entry->name, .gpu = cuda ? cuda->gpu : NOT_A_GPU}, context, program, &queue, &entry->location};
  Cell few[32];
  size_t cell_count = program->entry->variable_count;
  Cell *cells = cell_count <= COUNT_OF(few) ? few : reallocarray(NULL, cell_count, sizeof *cells);
  if (!cells)
    return tile_no_memory(context);
  take_arguments(&run, cells, arguments, count);
  TileStatus status = rehearse_and_launch(&run, cells);
  tile_queue_close(&queue);
  if (cells != few)
    free(cells);
  return status;
}
