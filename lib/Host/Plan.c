#include "Host/Plan.h"

#include "Asm/PrinterHost.h"
#include "Runtime/Device.h"
#include "Runtime/Signature.h"
#include "Runtime/Tensor.h"
#include "Support/Bits.h"
#include "Transforms/Host/Programs.h"

typedef struct {
  Arena *arena;
  Plan *plan;
  Map planned; // from an entry or a host function
} Planner;

// ---- Kernels ----

static KernelParameter allow_type(Arena *arena, const Value *parameter) {
  const Type *type = parameter->type->element;
  KernelParameter allowed = {tile_format(arena, "%%%s", tile_parameter_name(arena, parameter)), INT64_MIN, INT64_MAX,
                             1};
  if (tile_type_is_integer(type)) {
    allowed.most = type->kind == TYPE_I1 ? 1 : (int64_t)low_mask(tile_type_bits(type) - 1);
    allowed.least = type->kind == TYPE_I1 ? 0 : -allowed.most - 1;
  }
  return allowed;
}

// Bounds read a true i1 as -1, and say nothing there that is worth a check.
static void allow_assumed(KernelParameter *allowed, const Value *parameter, const Attr *predicate) {
  if (predicate->kind == ATTR_KIND_DIV_BY)
    allowed->multiple = (uint64_t)larger((int64_t)allowed->multiple, predicate->integer);
  if (predicate->kind != ATTR_KIND_BOUNDED || parameter->type->element->kind == TYPE_I1)
    return;
  if (predicate->first.present)
    allowed->least = larger(allowed->least, predicate->first.value);
  if (predicate->second.present)
    allowed->most = smaller(allowed->most, predicate->second.value);
}

static const PlannedKernel *plan_kernel(Planner *planner, const Op *entry) {
  PlannedKernel *kernel = tile_map_get(&planner->planned, entry);
  if (kernel)
    return kernel;
  const Block *body = tile_region(entry, 0);
  KernelParameter *parameters = NEW_ARRAY(planner->arena, KernelParameter, body->arguments.count);
  for (size_t i = 0; i < body->arguments.count; i++)
    parameters[i] = allow_type(planner->arena, tile_argument(body, i));
  for (const Op *op = body->first, *exit = tile_first_exit(entry); op != exit; op = op->next) {
    const Value *parameter = tile_assumed_parameter(op);
    if (parameter)
      allow_assumed(&parameters[parameter->index], parameter, tile_op_attr(op, ATTR_PREDICATE));
  }
  kernel = NEW(planner->arena, PlannedKernel);
  *kernel = (PlannedKernel){
      {tile_op_string(entry, ATTR_NAME), (int)body->arguments.count, parameters}, entry, planner->plan->kernels.count};
  VECTOR_PUSH(planner->arena, &planner->plan->kernels, kernel);
  tile_map_put(planner->arena, &planner->planned, entry, kernel);
  return kernel;
}

// ---- Parameters ----

static void add_step(Planner *planner, PlannedFunction *function, StepKind kind, const HostVariable *parameter) {
  VECTOR_PUSH(planner->arena, &function->steps, (Step){kind, parameter, &parameter->location});
}

// A size or stride that is one symbol is matched, and any other is computed and compared.
static void add_measures(Planner *planner, PlannedFunction *function, StepKind kind, const HostVariable *parameter) {
  HostExpressions measures =
      kind == STEP_MATCH_SIZE || kind == STEP_EXPECT_SIZE ? parameter->shape : parameter->strides;
  for (size_t dim = 0; dim < measures.count; dim++) {
    const HostExpression *measure = measures.items[dim];
    const char *text = measure->kind == HOST_INTEGER ? "" : tile_host_expression_text(planner->arena, measure);
    if ((tile_host_bare_symbol(measure) != NULL) == (kind <= STEP_MATCH_STRIDE))
      VECTOR_PUSH(planner->arena, &function->steps,
                  (Step){kind, parameter, &measure->location, (int)dim, measure, text});
  }
}

static void plan_parameters(Planner *planner, PlannedFunction *function) {
  HostVariables parameters = function->source->parameters;
  for (size_t i = 0; i < parameters.count; i++) {
    const HostVariable *parameter = parameters.items[i];
    if (parameter->role == HOST_SCALAR && parameter->type < TYPE_I64)
      add_step(planner, function, STEP_EXPECT_BITS, parameter);
    if (parameter->role == HOST_INPUT)
      add_step(planner, function, STEP_EXPECT_PRESENT, parameter);
    add_measures(planner, function, STEP_MATCH_SIZE, parameter);
    add_measures(planner, function, STEP_MATCH_STRIDE, parameter);
  }
  for (size_t i = 0; i < parameters.count; i++) {
    if (parameters.items[i]->role == HOST_OUTPUT && !function->source->is_private) {
      add_step(planner, function, STEP_ALLOCATE, parameters.items[i]);
      add_measures(planner, function, STEP_MATCH_STRIDE, parameters.items[i]);
    }
  }
  for (size_t i = 0; i < parameters.count; i++) {
    const HostVariable *parameter = parameters.items[i];
    add_measures(planner, function, STEP_EXPECT_SIZE, parameter);
    add_measures(planner, function, STEP_EXPECT_STRIDE, parameter);
    if (parameter->shape.count && !parameter->strides.count)
      add_step(planner, function, STEP_EXPECT_CONTIGUOUS, parameter);
  }
}

// ---- Functions ----

static TileStatus plan_function(Planner *planner, const HostFunction *source, const PlannedFunction **planned);

static TileStatus plan_launch(Planner *planner, const HostStatement *launch, PlannedStatement *planned) {
  TileContext *context = tile_arena_context(planner->arena);
  if (!launch->grid.count)
    return tile_error(context, launch->location, "the launch of @%s has no grid; write grid(...) before its arguments",
                      launch->text);
  if (planned->arguments.count > MAX_PARAMETERS)
    return tile_fail(context, TILE_ERROR_UNSUPPORTED, launch->location,
                     "expected at most %d parameters of @%s, found %zu", MAX_PARAMETERS, launch->text,
                     planned->arguments.count);
  planned->kernel = plan_kernel(planner, tile_module_find_symbol(planner->plan->module, launch->text));
  return TILE_OK;
}

static TileStatus plan_statement(Planner *planner, PlannedFunction *function, const HostStatement *statement) {
  const Module *module = planner->plan->module;
  PlannedStatement *planned = NEW(planner->arena, PlannedStatement);
  tile_map_put(planner->arena, &planner->plan->statements, statement, planned);
  if (statement->kind == HOST_REQUIRE) {
    planned->condition = tile_host_expression_text(planner->arena, statement->operands.items[0]);
    return TILE_OK;
  }
  TILE_TRY(tile_host_arguments(planner->arena, module, statement, &planned->arguments));
  if (statement->kind == HOST_LAUNCH)
    return plan_launch(planner, statement, planned);
  TILE_TRY(plan_function(planner, tile_find_host_function(module, statement->text), &planned->function));
  size_t count = function->source->variables.count + planned->function->variable_count;
  function->variable_count = count > function->variable_count ? count : function->variable_count;
  return TILE_OK;
}

static TileStatus plan_block(Planner *planner, PlannedFunction *function, const HostBlock *block) {
  for (size_t i = 0; block && i < block->statements.count; i++) {
    const HostStatement *statement = block->statements.items[i];
    planner->plan->has_temporaries |= statement->kind == HOST_ALLOC;
    if (statement->kind == HOST_REQUIRE || statement->kind >= HOST_LAUNCH)
      TILE_TRY(plan_statement(planner, function, statement));
    TILE_TRY(plan_block(planner, function, statement->body));
    TILE_TRY(plan_block(planner, function, statement->otherwise));
  }
  return TILE_OK;
}

static const char *list_names(Arena *arena, HostVariables parameters) {
  Text names = {arena};
  for (size_t i = 0; i < parameters.count; i++)
    tile_text_printf(&names, "%s%s", i ? ", " : "", parameters.items[i]->name + strlen("%"));
  return names.size ? names.data : "none";
}

static TileStatus plan_function(Planner *planner, const HostFunction *source, const PlannedFunction **planned) {
  *planned = tile_map_get(&planner->planned, source);
  if (*planned)
    return TILE_OK;
  PlannedFunction *function = NEW(planner->arena, PlannedFunction);
  *function = (PlannedFunction){source, .variable_count = source->variables.count};
  *planned = function;
  function->parameter_names = list_names(planner->arena, source->parameters);
  plan_parameters(planner, function);
  TILE_TRY(plan_block(planner, function, &source->body));
  VECTOR_PUSH(planner->arena, &planner->plan->functions, function);
  tile_map_put(planner->arena, &planner->planned, source, function);
  return TILE_OK;
}

TileStatus tile_make_plan(Arena *arena, const Module *module, Plan *plan) {
  *plan = (Plan){module};
  for (TypeKind kind = 0; kind < TYPE_POINTER; kind++) {
    DLDataType type = tile_dlpack_type(kind);
    plan->types[kind] = (ElementType){tile_type_kind_name(kind), type.code, type.bits, type.lanes};
  }
  Planner planner = {arena, plan};
  for (size_t i = 0; i < module->host_functions.count; i++)
    TILE_TRY(plan_function(&planner, module->host_functions.items[i], &(const PlannedFunction *){NULL}));
  return TILE_OK;
}
