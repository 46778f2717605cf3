// From a plan to a program's entry in the cache: the kernels' code, the plan as its metadata, and host source.
#include "Asm/Template.h"
#include "Cache/MemoryCache.h"
#include "Driver/Input.h"
#include "Host/Program.h"
#include "Host/Source.h"
#include "Runtime/Signature.h"
#include "Support/Api.h"
#include "Transforms/Host/Programs.h"

#include <stdlib.h>

typedef struct {
  const Plan *plan;
  const Target *target;
  Bytes text; // of the extracted plan
} Completion;

// ---- The kernels' metadata ----

static const char *start_of_line(const char *text, uint32_t line) {
  for (; line > 1 && strchr(text, '\n'); line--)
    text = strchr(text, '\n') + 1;
  return text;
}

// Signatures say "// 128 threads, 0 bytes of shared memory" between an entry and the next. Gives -1 if they do not.
static int read_field(Arena *arena, const Op *entry, const char *unit) {
  const char *text = entry->location.file->text.data;
  const char *start = start_of_line(text, entry->location.line);
  const char *end = entry->next ? start_of_line(text, entry->next->location.line) : start + strlen(start);
  const char *comment = strstr(tile_duplicate_string(arena, start, (size_t)(end - start)), "//");
  const char *digits = comment ? strstr(comment, unit) : NULL;
  int count = 0;
  while (digits && count < 9 && digits[-count - 1] >= '0' && digits[-count - 1] <= '9')
    count++;
  return count ? (int)strtol(digits - count, NULL, 10) : -1;
}

static bool have_same_parameters(Arena *arena, const Op *entry, const Op *other) {
  Values ours = tile_region(entry, 0)->arguments;
  Values theirs = tile_region(other, 0)->arguments;
  bool are_same = ours.count == theirs.count;
  for (size_t i = 0; i < ours.count && are_same; i++)
    are_same =
        strcmp(tile_type_string(arena, ours.items[i]->type), tile_type_string(arena, theirs.items[i]->type)) == 0;
  return are_same;
}

static TileStatus read_kernel(Arena *arena, const Module *signatures, const PlannedKernel *kernel, KernelInfo *info) {
  const char *name = kernel->signature.name;
  const Op *entry = tile_module_find_symbol(signatures, name);
  if (!entry || entry->kind != OP_ENTRY || !entry->location.line || !have_same_parameters(arena, kernel->entry, entry))
    return tile_op_error(kernel->entry, "the kernels' signatures have no entry @%s with these parameters", name);
  *info = (KernelInfo){name, read_field(arena, entry, " threads"), read_field(arena, entry, " bytes of shared memory")};
  if (info->threads < 0 || info->shared_bytes < 0)
    return tile_op_error(entry,
                         "the metadata of @%s has no %s; expected a comment such as '// 128 threads, 0 bytes of "
                         "shared memory'",
                         name, info->threads < 0 ? "thread count" : "shared-memory size");
  return TILE_OK;
}

// The printer starts a line with each entry, in the module's order.
static Bytes annotate_plan(Arena *arena, const Completion *job, const KernelInfo *kernels) {
  Text out = {arena};
  const char *rest = job->text.data;
  FOR_EACH_OP (entry, &job->plan->module->body) {
    if (entry->kind != OP_ENTRY)
      continue;
    const KernelInfo *kernel = kernels;
    while (strcmp(kernel->name, tile_op_string(entry, ATTR_NAME)) != 0)
      kernel++;
    const char *end = strchr(strstr(rest, "\n  entry ") + 1, '\n');
    tile_text_printf(&out, "%.*s // %d threads, %d bytes of shared memory", (int)(end - rest), rest, kernel->threads,
                     kernel->shared_bytes);
    rest = end;
  }
  tile_text_put(&out, rest);
  return (Bytes){out.data, out.size};
}

static TileStatus complete(Arena *arena, EntryContents *contents, void *data) {
  const Completion *job = data;
  const Plan *plan = job->plan;
  Bytes *members = contents->members;
  KernelInfo *kernels = NEW_ARRAY(arena, KernelInfo, plan->kernels.count);
  Module *signatures = NULL;
  TileStatus status = tile_read_one_module(arena, "<signatures>", members[MEMBER_METADATA], &signatures);
  for (size_t i = 0; i < plan->kernels.count && status == TILE_OK; i++)
    status = read_kernel(arena, signatures, plan->kernels.items[i], &kernels[i]);
  tile_module_destroy(signatures);
  TILE_TRY(status);
  members[MEMBER_METADATA] = annotate_plan(arena, job, kernels);
  members[MEMBER_HOST_SOURCE] = tile_write_host_source(
      arena, &(HostSourceRequest){plan, job->target, kernels, members[MEMBER_CUBIN], members[MEMBER_PTX]});
  return TILE_OK;
}

// ---- Programs ----

static Completion prepare(Arena *arena, const Plan *plan, const Target *target) {
  Module *extracted = tile_module_clone(plan->module);
  Text text = {arena};
  tile_extract_plan(extracted);
  tile_print_module(extracted, &text);
  tile_module_destroy(extracted);
  return (Completion){plan, target, {text.data, text.size}};
}

// The kernels are keyed alone, so an edit to host code compiles nothing again.
TileStatus tile_obtain_program(Arena *arena, const Plan *plan, CodeRequest request, TileArtifact *code) {
  Arena *scratch = tile_arena_create(tile_arena_context(arena));
  Completion job = prepare(scratch, plan, request.compiler->options.target);
  Module *kernels = tile_module_clone(plan->module);
  kernels->host_functions = (HostFunctions){0};
  request.module = kernels;
  request.host = &(HostSide){job.text, complete, &job};
  TileStatus status = tile_obtain_code(arena, &request, code);
  tile_module_destroy(kernels);
  tile_arena_destroy(scratch);
  return status;
}

static TileStatus adopt_kernels(Arena *arena, Completion job, TileArtifact *kernels, TileArtifact *code) {
  TileContext *context = tile_arena_context(arena);
  EntryContents contents = {{tile_code_member(kernels, MEMBER_METADATA), tile_code_member(kernels, MEMBER_CUBIN)}};
  Bytes *ptx = &contents.members[MEMBER_PTX];
  TILE_TRY(tile_artifact_part(context, kernels, TILE_PART_DEVICE_SOURCE, &ptx->data, &ptx->size));
  const Target *named = ptx->size ? tile_ptx_target(*ptx) : NULL;
  job.target = named ? named : job.target;
  TILE_TRY(complete(arena, &contents, &job));
  EntryHeader header = {contents.members[MEMBER_CUBIN].size ? ENTRY_PROGRAM : ENTRY_PTX};
  *code = (TileArtifact){NULL, tile_entry_create(&(TileCacheKey){{0}}, &header, &contents)};
  if (!code->entry)
    return tile_no_memory(context);
  tile_arena_defer(arena, tile_entry_release, code->entry);
  return TILE_OK;
}

TileStatus tile_plan_program(Arena *arena, Module *module, const char *entry, Plan *plan) {
  TILE_TRY(tile_require_specialized(module));
  TILE_TRY(tile_prune_program(arena, module, entry));
  TILE_TRY(tile_require_standard(module));
  return tile_make_plan(arena, module, plan);
}

typedef struct {
  const Module *module;
  const TileProgramOptions *options;
  TileArtifact **artifact;
} Compiling;

static TileStatus compile_clone(Arena *scratch, const Compiling *job, Module *clone) {
  TileProgramOptions options;
  Compiler compiler;
  Plan plan;
  TileArtifact code;
  TILE_TRY(tile_read_options(clone->context, "TileProgramOptions", job->options, &options, sizeof options));
  TILE_TRY(tile_configure_compiler(scratch, options.compile, &compiler));
  if (!compiler.options.target)
    compiler.options.target = tile_default_target();
  if (compiler.cache)
    tile_identify_compiler(scratch, &compiler);
  TILE_TRY(tile_plan_program(scratch, clone, options.entry, &plan));
  TILE_TRY(options.kernels
               ? adopt_kernels(scratch, prepare(scratch, &plan, compiler.options.target), options.kernels, &code)
               : tile_obtain_program(scratch, &plan, (CodeRequest){&compiler}, &code));
  return tile_share_code(clone->context, code, job->artifact);
}

static TileStatus compile(Arena *scratch, void *data) {
  const Compiling *job = data;
  TILE_TRY(tile_require_specialized(job->module));
  Module *clone = tile_module_clone(job->module);
  TileStatus status = compile_clone(scratch, job, clone);
  tile_module_destroy(clone);
  return status;
}

TileStatus tile_program_compile(const TileModule *module, const TileProgramOptions *options, TileArtifact **artifact) {
  *artifact = NULL;
  return tile_with_scratch(module->context, compile, &(Compiling){module, options, artifact});
}
