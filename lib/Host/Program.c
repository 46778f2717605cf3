// Loads a program on a device.
#include "Host/Program.h"

#include "Cache/MemoryCache.h"
#include "Driver/Input.h"
#include "Support/Api.h"

typedef struct {
  Module *module; // NULL once the program has it
  TileDevice *device;
  const char *entry;
  // One of these two is set.
  const Compiler *compiler;
  const TileArtifact *artifact;
  TileProgram *program;
} Loading;

static void unload(void *data) {
  TileProgram *program = data;
  for (size_t i = program->plan.kernels.count; i-- > 0;) {
    tile_kernel_destroy(program->kernels[i]);
    program->kernels[i] = NULL;
  }
}

// The kernels share one load of the code, and so its globals. On the interpreter, where there is no code, the first of
// them takes the module over.
static TileStatus load_kernels(const TileArtifact *code, void *data) {
  Loading *loading = data;
  TileProgram *program = loading->program;
  Module *module = loading->module;
  size_t count = 0;
  TileKernel **made = NEW_ARRAY(program->arena, TileKernel *, program->plan.kernels.count);
  TileStatus status = TILE_OK;
  for (; count < program->plan.kernels.count && status == TILE_OK; count++) {
    status = tile_kernel_plan(program->device, program->plan.kernels.items[count]->entry, NULL, &made[count]);
    made[count]->sibling = count ? made[0] : NULL;
  }
  for (size_t i = 0; i < count && status == TILE_OK; i++) {
    status = code ? tile_kernel_load_code(code, made[i]) : tile_kernel_load_module(made[i], module);
    loading->module = made[0]->module ? NULL : module;
  }
  while (count-- > 0) {
    status = tile_kernel_finish(made[count], status);
    program->kernels[count] = status == TILE_OK ? made[count] : NULL;
  }
  if (status != TILE_OK)
    unload(program);
  return status;
}

static TileStatus load_code(Loading *loading) {
  TileProgram *program = loading->program;
  if (loading->artifact) {
    program->code = *loading->artifact;
    tile_arena_defer(program->arena, tile_entry_release, program->code.entry);
    atomic_fetch_add(&program->code.entry->references, 1);
    return load_kernels(&program->code, loading);
  }
  if (tile_device_kind(program->device) == TILE_DEVICE_INTERPRETER)
    return load_kernels(NULL, loading);
  Compiler compiler = *loading->compiler;
  compiler.options.target = program->device->device->options.target;
  compiler.cuda = program->device->cuda;
  compiler.wants_cubin = compiler.cuda;
  if (compiler.cache)
    tile_identify_compiler(program->arena, &compiler);
  return tile_obtain_program(program->arena, &program->plan,
                             (CodeRequest){&compiler, .load = load_kernels, .data = loading}, &program->code);
}

static void destroy_pool(void *data) {
  const TileProgram *program = data;
  const Cuda *cuda = program->device->cuda;
  CudaScope outer = tile_cuda_enter(cuda);
  if (program->pool)
    cuda->pool_destroy(program->pool);
  tile_cuda_leave(cuda, outer);
}

static TileStatus create_pool(TileProgram *program, const Cuda *cuda) {
  tile_arena_defer(program->arena, destroy_pool, program);
  CudaScope outer = tile_cuda_enter(cuda);
  CudaResult result = cuda->pool_create(&program->pool, &(PoolProperties){1, 0, 1, cuda->gpu});
  if (!result)
    result = cuda->pool_set(program->pool, POOL_RELEASE_THRESHOLD, &(uint64_t){UINT64_MAX});
  tile_cuda_leave(cuda, outer);
  return tile_cuda_check_in(tile_arena_context(program->arena), cuda, result, "make a pool for temporaries");
}

static TileStatus choose_entry(TileProgram *program) {
  const Plan *plan = &program->plan;
  size_t count = 0;
  for (size_t i = 0; i < plan->functions.count; i++) {
    if (!plan->functions.items[i]->source->is_private) {
      program->entry = plan->functions.items[i];
      count++;
    }
  }
  if (count == 1)
    return TILE_OK;
  return tile_error(plan->module->context, plan->module->location,
                    "expected one public host function, or the name of one, but the module has %zu", count);
}

static TileStatus set_up(Loading *loading, TileProgram *program) {
  Arena *arena = program->arena;
  TILE_TRY(tile_plan_program(arena, loading->module, loading->entry, &program->plan));
  TILE_TRY(choose_entry(program));
  program->kernels = NEW_ARRAY(arena, TileKernel *, program->plan.kernels.count);
  tile_arena_defer(arena, unload, program);
  if (program->device->cuda && program->plan.has_temporaries)
    TILE_TRY(create_pool(program, program->device->cuda));
  TILE_TRY(load_code(loading));
  return tile_context_create(NULL, NULL, &program->owner) == TILE_OK ? TILE_OK
                                                                     : tile_no_memory(tile_arena_context(arena));
}

static TileStatus load(Arena *scratch, void *data) {
  Loading *loading = data;
  Arena *arena = tile_arena_create(tile_arena_context(scratch));
  TileProgram *program = loading->program =
      tile_duplicate(arena, &(TileProgram){NULL, arena, loading->device}, sizeof *program);
  TileStatus status = set_up(loading, program);
  if (status != TILE_OK) {
    tile_arena_destroy(arena);
    return status;
  }
  if (loading->module)
    tile_arena_move(loading->module->arena, program->owner);
  tile_arena_move(arena, program->owner);
  loading->module = NULL;
  return TILE_OK;
}

static TileStatus load_and_give(Loading loading, TileProgram **program) {
  TileStatus status = tile_with_scratch(loading.module->context, load, &loading);
  tile_module_destroy(loading.module);
  *program = status == TILE_OK ? loading.program : NULL;
  return status;
}

TileStatus tile_make_program(Module *module, TileDevice *device, const char *entry, const Compiler *compiler,
                             TileProgram **program) {
  return load_and_give((Loading){module, device, entry, compiler}, program);
}

typedef struct {
  Loading loading;
  const TileProgramOptions *options;
  TileProgram **program;
} Request;

static TileStatus create(Arena *scratch, void *data) {
  Request *request = data;
  TileProgramOptions options;
  Compiler compiler;
  Module *module = request->loading.module;
  TILE_TRY(tile_read_options(module->context, "TileProgramOptions", request->options, &options, sizeof options));
  if (options.kernels)
    return tile_error(module->context, NO_LOCATION, "only tile_program_compile takes kernels; load what it gives");
  TILE_TRY(tile_configure_compiler(scratch, options.compile, &compiler));
  request->loading.module = NULL;
  return tile_make_program(module, request->loading.device, options.entry, &compiler, request->program);
}

TileStatus tile_program_create(TileModule *module, TileDevice *device, const TileProgramOptions *options,
                               TileProgram **program) {
  *program = NULL;
  Request request = {{module, device}, options, program};
  TileStatus status = tile_with_scratch(module->context, create, &request);
  tile_module_destroy(request.loading.module);
  return status;
}

static TileStatus load_artifact(Arena *scratch, void *data) {
  Request *request = data;
  Loading *loading = &request->loading;
  TILE_TRY(
      tile_read_one_module(scratch, "<plan>", tile_code_member(loading->artifact, MEMBER_METADATA), &loading->module));
  return load_and_give(*loading, request->program);
}

TileStatus tile_program_load(TileContext *context, TileDevice *device, TileArtifact *artifact, const char *entry,
                             TileProgram **program) {
  *program = NULL;
  return tile_with_scratch(context, load_artifact, &(Request){{NULL, device, entry, NULL, artifact}, NULL, program});
}

TileArtifact *tile_program_artifact(const TileProgram *program) {
  return program->code.entry ? (TileArtifact *)&program->code : NULL;
}

void tile_program_destroy(TileProgram *program) {
  if (program)
    tile_context_destroy(program->owner);
}
