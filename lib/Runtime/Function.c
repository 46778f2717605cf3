#include "Runtime/Function.h"

#include "Analysis/Access.h"
#include "Analysis/ControlFlow.h"
#include "Asm/Template.h"
#include "Driver/Input.h"
#include "Driver/ModuleBuilder.h"
#include "Runtime/Signature.h"
#include "Support/Api.h"

#include <string.h>

enum { KNOWN_FLAGS = TILE_FUNCTION_STRICT | TILE_FUNCTION_TUNE | TILE_FUNCTION_GENERIC, SHORT_FORM = 1024 };

// ---- Making a function ----

typedef struct {
  TileFunction prototype;
  const TileFunctionOptions *options;
  const char *parameters;
  TileFunction **function;
} Creation;

static TileStatus declare_entry(TileFunction *function, const Module *module, Declarations *declared) {
  Arena *arena = function->arena;
  const char *name = function->options.entry;
  const Template *source = module->parameterized;
  if (source) {
    if (!tile_template_entry_parameters(arena, source, name, declared))
      return tile_error(module->context, module->location, "the module has no entry%s%s", name ? " named " : "",
                        name ? name : "");
    for (size_t i = 0; i < source->declarations.count; i++)
      VECTOR_PUSH(arena, declared, source->declarations.items[i]);
    return TILE_OK;
  }
  Op *entry = NULL;
  TILE_TRY(tile_choose_entry(module, name, &entry));
  Values parameters = tile_region(entry, 0)->arguments;
  for (size_t i = 0; i < parameters.count; i++)
    VECTOR_PUSH(arena, declared, (Declaration){tile_parameter_name(arena, parameters.items[i]), .is_run_time = true});
  return TILE_OK;
}

static TileStatus declare(TileFunction *function, Declarations declared) {
  TileContext *context = tile_arena_context(function->arena);
  Declarations *kept = &function->declarations;
  for (size_t i = 0; i < declared.count; i++) {
    const Declaration *declaration = &declared.items[i];
    size_t base_size = 0;
    if (tile_find_declaration(kept, declaration->name) < kept->count)
      return tile_error(context, declaration->location, "two parameters are named '%s'", declaration->name);
    if (!declaration->is_run_time || !tile_is_measure(declaration->name, &base_size, &(Slot){0}))
      VECTOR_PUSH(function->arena, kept, *declaration);
  }
  for (size_t i = 0; i < kept->count; i++) {
    const Declaration *declaration = &kept->items[i];
    if (declaration->type_of && tile_find_declaration(kept, declaration->type_of) == kept->count)
      return tile_error(context, declaration->location, "'%s' is the type of %%%s, which is no parameter",
                        declaration->name, declaration->type_of);
  }
  return TILE_OK;
}

static void destroy_cache(void *cache) {
  tile_cache_destroy(cache);
}

static TileStatus set_up_compiler(TileFunction *function) {
  Compiler *compiler = &function->compiler;
  TILE_TRY(tile_configure_compiler(function->arena, function->options.compile, compiler));
  compiler->options.target = function->device->device->options.target;
  compiler->cuda = function->device->cuda;
  compiler->wants_cubin = compiler->cuda;
  if (!compiler->cache) {
    TILE_TRY(tile_cache_create(tile_arena_context(function->arena), 0, &compiler->cache));
    tile_arena_defer(function->arena, destroy_cache, compiler->cache);
  }
  tile_identify_compiler(function->arena, compiler);
  return TILE_OK;
}

// The declarations point into the module, which the function keeps.
static TileStatus set_up(const Creation *creation, TileFunction *function, Module **module) {
  Arena *arena = function->arena;
  TileContext *context = tile_arena_context(arena);
  TileFunctionOptions *options = &function->options;
  TILE_TRY(tile_read_options(context, "TileFunctionOptions", creation->options, options, sizeof *options));
  if (options->flags & ~(uint64_t)KNOWN_FLAGS)
    return tile_fail(context, TILE_ERROR_UNSUPPORTED, NO_LOCATION, "the options have a flag that this version lacks");
  options->entry = options->entry ? tile_format(arena, "%s", options->entry) : NULL;
  Declarations declared = {0};
  if (function->build) {
    TILE_TRY(tile_parse_parameter_list(arena, "<parameters>", creation->parameters, &declared));
  } else {
    function->file_name = tile_format(arena, "%s", function->file_name);
    function->source.data = tile_duplicate_string(arena, function->source.data, function->source.size);
    TILE_TRY(tile_read_one_module(arena, function->file_name, function->source, module));
    TILE_TRY(declare_entry(function, *module, &declared));
  }
  TILE_TRY(declare(function, declared));
  TILE_TRY(set_up_compiler(function));
  return tile_context_create(NULL, NULL, &function->owner) == TILE_OK ? TILE_OK : tile_no_memory(context);
}

static TileStatus create(Arena *scratch, void *data) {
  const Creation *creation = data;
  Arena *arena = tile_arena_create(tile_arena_context(scratch));
  TileFunction *function = tile_duplicate(arena, &creation->prototype, sizeof *function);
  function->arena = arena;
  Module *module = NULL;
  TileStatus status = set_up(creation, function, &module);
  if (status != TILE_OK) {
    tile_module_destroy(module);
    tile_arena_destroy(arena);
    return status;
  }
  tile_arena_move(arena, function->owner);
  if (module)
    tile_arena_move(module->arena, function->owner);
  pthread_mutex_init(&function->mutex, NULL);
  *creation->function = function;
  return TILE_OK;
}

TileStatus tile_function_from_source(TileContext *context, TileDevice *device, const char *file_name,
                                     const void *source, size_t size, const TileFunctionOptions *options,
                                     TileFunction **function) {
  *function = NULL;
  Creation creation = {{.device = device, .source = {source, size}, .file_name = file_name ? file_name : "<source>"},
                       options,
                       NULL,
                       function};
  return tile_with_scratch(context, create, &creation);
}

TileStatus tile_function_from_builder(TileContext *context, TileDevice *device, const char *parameters,
                                      TileBuildCallback build, void *user_data, const TileFunctionOptions *options,
                                      TileFunction **function) {
  *function = NULL;
  if (!build)
    return tile_error(context, NO_LOCATION, "expected a builder callback, found NULL");
  Creation creation = {
      {.device = device, .build = build, .user_data = user_data}, options, parameters ? parameters : "", function};
  return tile_with_scratch(context, create, &creation);
}

void tile_function_destroy(TileFunction *function) {
  if (!function)
    return;
  pthread_mutex_destroy(&function->mutex);
  tile_context_destroy(function->owner);
}

uint64_t tile_function_counter(const TileFunction *function, TileFunctionCounter counter) {
  return (unsigned)counter < COUNT_OF(function->counters) ? function->counters[counter] : 0;
}

// ---- Making a kernel ----

TileStatus tile_instantiate(Arena *scratch, const TileFunction *function, const TileArgument *values, Module **module) {
  if (function->build)
    return tile_build_module(tile_arena_context(scratch), function->build, function->user_data, values, module);
  TILE_TRY(tile_read_one_module(scratch, function->file_name, function->source, module));
  TileStatus status = tile_specialize_with(*module, values);
  if (status != TILE_OK)
    tile_module_destroy(*module);
  return status;
}

// Left to itself, form-clusters must guess from the sizes whether rows straddle cache lines.
static void hint_at_clusters(const Target *target, Op *entry, bool straddles) {
  bool has_mma = tile_contains_kind(entry, OP_MMAF) || tile_contains_kind(entry, OP_MMAI);
  if (has_mma && tile_target_has(target, FEATURE_MULTICAST) && !tile_hint(entry, target->name, "num_cta_in_cga", 0))
    tile_set_hint(entry, target->name, "num_cta_in_cga", straddles ? 2 : 1);
}

static void assume_tensors(const TileFunction *function, const TileBinding *binding, Op *entry, TileKernel *kernel) {
  bool has_matrix = false;
  bool straddles = false;
  for (size_t i = 0; i < kernel->inputs.count && !(function->options.flags & TILE_FUNCTION_GENERIC); i++) {
    size_t index = tile_find_declaration(&function->declarations, kernel->inputs.items[i].name);
    const Tensor *tensor = index < function->declarations.count ? binding->tensors[index] : NULL;
    if (!tensor)
      continue;
    tile_kernel_assume(&kernel->inputs.items[i], entry, tensor);
    has_matrix |= tensor->rank > 1;
    straddles |= tensor->facts.straddles;
  }
  if (has_matrix && function->compiler.options.target)
    hint_at_clusters(function->compiler.options.target, entry, straddles);
}

TileStatus tile_make_kernel(Arena *scratch, const TileFunction *function, const TileBinding *binding,
                            const TileArgument *values, TileKernel **kernel) {
  Module *module = NULL;
  TILE_TRY(tile_instantiate(scratch, function, values, &module));
  Op *entry = NULL;
  TileKernel *made = NULL;
  TileStatus status = tile_choose_entry(module, function->options.entry, &entry);
  if (status == TILE_OK)
    status = tile_kernel_plan(function->device, entry, values, &made);
  if (status == TILE_OK) {
    assume_tensors(function, binding, entry, made);
    CodeRequest request = {&function->compiler, module, values, kernel ? tile_kernel_load_code : NULL, made};
    status = tile_device_kind(function->device) == TILE_DEVICE_INTERPRETER
                 ? tile_kernel_load_module(made, module)
                 : tile_obtain_code(made->arena, &request, &made->code);
  }
  if (!made || !made->module)
    tile_module_destroy(module);
  if (!made)
    return status;
  TILE_TRY(tile_kernel_finish(made, status));
  if (kernel)
    *kernel = made;
  else
    tile_kernel_destroy(made);
  return TILE_OK;
}

// ---- Calls ----

// Where a form leads.
typedef struct {
  TileKernel *kernel;
  size_t places[]; // of the argument for each input; only for an eager call
} Route;

typedef struct {
  TileFunction *function;
  const TileArgument *arguments;
  size_t count;
  bool is_eager;
  int mode;
  const TileLaunchOptions *launch;
  CallForm form;
  TileCacheKey key;
  TileKernel *kernel;
  const TileArgument *inputs[MAX_PARAMETERS];
} Call;

static void *look_up(TileFunction *function, const Map *map, const void *key, size_t size) {
  pthread_mutex_lock(&function->mutex);
  void *found = tile_map_get_bytes(map, key, size);
  pthread_mutex_unlock(&function->mutex);
  return found;
}

static TileStatus update(TileContext *context, TileStatus (*change)(void *call), Call *call) {
  pthread_mutex_lock(&call->function->mutex);
  TileStatus status = tile_protect(call->function->owner, change, call);
  pthread_mutex_unlock(&call->function->mutex);
  return status == TILE_OK ? TILE_OK : tile_no_memory(context);
}

static void destroy_kernel(void *kernel) {
  tile_kernel_destroy(kernel);
}

// Takes the call's kernel over. Another thread may have made the same one meanwhile.
static TileStatus keep_kernel(void *data) {
  Call *call = data;
  TileFunction *function = call->function;
  TileKernel *earlier = tile_map_get_bytes(&function->kernels, &call->key, sizeof call->key);
  if (earlier) {
    tile_kernel_destroy(call->kernel);
    call->kernel = earlier;
    return TILE_OK;
  }
  tile_arena_defer(function->arena, destroy_kernel, call->kernel);
  tile_map_put_bytes(function->arena, &function->kernels, &call->key, sizeof call->key, call->kernel);
  function->counters[TILE_FUNCTION_KERNELS]++;
  return TILE_OK;
}

static TileStatus keep_route(void *data) {
  const Call *call = data;
  TileFunction *function = call->function;
  size_t count = call->is_eager ? call->kernel->inputs.count : 0;
  Route *route = tile_allocate(function->arena, 1, sizeof *route + count * sizeof *route->places);
  route->kernel = call->kernel;
  for (size_t i = 0; i < count; i++)
    route->places[i] = (size_t)(call->inputs[i] - call->arguments);
  tile_map_put_bytes(function->arena, &function->forms, call->form.bytes, call->form.size, route);
  return TILE_OK;
}

static bool follow_route(Call *call) {
  const Route *route = look_up(call->function, &call->function->forms, call->form.bytes, call->form.size);
  if (!route)
    return false;
  call->kernel = route->kernel;
  for (size_t i = 0; call->is_eager && i < route->kernel->inputs.count; i++)
    call->inputs[i] = &call->arguments[route->places[i]];
  return true;
}

static TileStatus require_run_time(const TileFunction *function, const TileBinding *binding) {
  for (size_t i = 0; i < function->declarations.count; i++) {
    const Declaration *declaration = &function->declarations.items[i];
    if (!declaration->is_run_time || binding->match.given[i])
      continue;
    TILE_TRY(tile_refuse_misspelling(binding->arena, &function->declarations, &binding->match, declaration));
    return tile_fail(tile_arena_context(binding->arena), TILE_ERROR_MISSING, NO_LOCATION, "'%s' has no value",
                     declaration->name);
  }
  return TILE_OK;
}

static TileStatus find_or_make_kernel(Arena *scratch, Call *call, const TileBinding *binding) {
  TileFunction *function = call->function;
  KeyBuilder key;
  tile_key_begin(&key, "specialization");
  tile_key_add_integer(&key, call->mode / CALL_TRACED);
  tile_key_add_value(&key, &binding->values);
  tile_key_add_tensors(&key, function, binding, false);
  call->key = tile_key_finish(&key);
  call->kernel = look_up(function, &function->kernels, &call->key, sizeof call->key);
  if (call->kernel)
    return TILE_OK;
  TILE_TRY(tile_make_kernel(scratch, function, binding, &binding->values, &call->kernel));
  return update(tile_arena_context(scratch), keep_kernel, call);
}

typedef struct {
  TileContext *context;
  CodeSettings settings;
} SavedSettings;

static void restore_settings(void *data) {
  const SavedSettings *saved = data;
  saved->context->settings = saved->settings;
}

// The winner is kept for calls that are not traced, so it must be the fastest of those.
static TileStatus tune_untraced(TileFunction *function, TileBinding *binding, const TileLaunchOptions *launch,
                                bool *is_put_off) {
  TileContext *context = tile_arena_context(binding->arena);
  Arena *guard = tile_arena_create(context);
  tile_arena_defer(guard, restore_settings,
                   tile_duplicate(guard, &(SavedSettings){context, context->settings}, sizeof(SavedSettings)));
  if (context->settings.session)
    context->settings = (CodeSettings){.skips_cache = true};
  TileStatus status = tile_tune(function, binding, launch, is_put_off);
  tile_arena_destroy(guard);
  return status;
}

static TileStatus resolve_slowly(Arena *scratch, void *data) {
  Call *call = data;
  TileFunction *function = call->function;
  call->form = (CallForm){NEW_ARRAY(scratch, char, call->form.size), call->form.size};
  bool has_form = tile_write_call_form(function, call->arguments, call->count, call->mode, &call->form);
  if (has_form && follow_route(call))
    return TILE_OK;
  function->counters[TILE_FUNCTION_BINDINGS]++;
  TileBinding binding;
  TILE_TRY(tile_bind(scratch, function, call->arguments, call->count, &binding));
  if (call->is_eager)
    TILE_TRY(require_run_time(function, &binding));
  bool is_put_off = false;
  if (call->is_eager && function->options.flags & TILE_FUNCTION_TUNE)
    TILE_TRY(tune_untraced(function, &binding, call->launch, &is_put_off));
  TILE_TRY(find_or_make_kernel(scratch, call, &binding));
  if (call->is_eager)
    TILE_TRY(tile_gather_inputs(&binding, function, call->kernel, call->inputs));
  return has_form && !is_put_off ? update(tile_arena_context(scratch), keep_route, call) : TILE_OK;
}

static TileStatus call_function(TileContext *context, TileFunction *function, const TileArgument *arguments,
                                size_t count, const TileLaunchOptions *launch, bool is_eager, TileKernel **kernel) {
  char bytes[SHORT_FORM];
  Call call; // set field by field, since clearing the inputs would take most of a repeated call's time
  call.function = function;
  call.arguments = arguments;
  call.count = count;
  call.is_eager = is_eager;
  call.mode = CALL_EAGER * is_eager + CALL_TRACED * tile_tracing_mode(&context->settings);
  call.launch = launch;
  call.form = (CallForm){bytes, sizeof bytes};
  *kernel = NULL;
  if (!tile_write_call_form(function, arguments, count, call.mode, &call.form) || call.form.size > sizeof bytes ||
      !follow_route(&call))
    TILE_TRY(tile_with_scratch(context, resolve_slowly, &call));
  if (is_eager)
    TILE_TRY(tile_kernel_run(context, call.kernel, call.inputs, launch, NULL));
  *kernel = call.kernel;
  return TILE_OK;
}

TileStatus tile_function_kernel(TileContext *context, TileFunction *function, const TileArgument *arguments,
                                size_t count, TileKernel **kernel) {
  return call_function(context, function, arguments, count, NULL, false, kernel);
}

TileStatus tile_function_call(TileContext *context, TileFunction *function, const TileArgument *arguments, size_t count,
                              const TileLaunchOptions *options, TileKernel **kernel) {
  return call_function(context, function, arguments, count, options, true, kernel ? kernel : &(TileKernel *){NULL});
}
