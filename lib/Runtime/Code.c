#include "Runtime/Code.h"

#include "Asm/Printer.h"
#include "Asm/Template.h"
#include "Cache/MemoryCache.h"
#include "Driver/LargeShared.h"
#include "IR/Mma.h"
#include "Runtime/Assemble.h"
#include "Runtime/Signature.h"
#include "Support/Api.h"
#include "Transforms/Pass.h"

// ---- Identities ----

TileStatus tile_configure_compiler(Arena *arena, const TileCompileOptions *options, Compiler *compiler) {
  TileContext *context = tile_arena_context(arena);
  TileCompileOptions known;
  TILE_TRY(tile_read_options(context, "TileCompileOptions", options, &known, sizeof known));
  if ((unsigned)known.optimization > TILE_OPTIMIZE_3)
    return tile_error(context, NO_LOCATION, "expected a TileOptimization, found %d", (int)known.optimization);
  *compiler = (Compiler){{.opt_level = known.optimization ? (int)known.optimization - TILE_OPTIMIZE_0 : 3,
                          .line_info = known.line_info,
                          .libdevice = known.libdevice ? tile_format(arena, "%s", known.libdevice) : NULL},
                         known.cache,
                         !known.ptx_only,
                         known.ptxas ? tile_format(arena, "%s", known.ptxas) : NULL,
                         .shows_ptx = true};
  TILE_TRY(tile_parse_target_changes(context, known.features,
                                     known.max_shared_kib ? tile_format(arena, "%d", known.max_shared_kib) : NULL,
                                     &compiler->options.changes));
  return known.target ? tile_target_find(context, known.target, &compiler->options.target) : TILE_OK;
}

static TileCacheKey identify_assembler(Arena *scratch, const Compiler *compiler) {
  KeyBuilder key;
  tile_key_begin(&key, compiler->cuda ? "driver" : "ptxas");
  if (compiler->cuda) {
    tile_key_add_integer(&key, compiler->cuda->compute_capability);
    tile_key_add_file(scratch, &key, tile_cuda_library_path(compiler->cuda));
  }
  if (!compiler->cuda || compiler->options.target->features & (FEATURE_SETMAXNREG | FEATURE_LARGE_SHARED)) {
    for (const char *const *path = tile_list_ptxas(scratch, compiler->ptxas); *path; path++)
      tile_key_add_file(scratch, &key, *path);
  }
  return tile_key_finish(&key);
}

void tile_identify_compiler(Arena *arena, Compiler *compiler) {
  Arena *scratch = tile_arena_create(tile_arena_context(arena));
  compiler->identity = tile_identify_options(arena, scratch, &compiler->options);
  if (compiler->wants_cubin)
    compiler->assembler_identity = identify_assembler(scratch, compiler);
  tile_arena_destroy(scratch);
}

// ---- Building entries ----

typedef struct {
  const CodeRequest *request;
  TileCacheKey source_key; // of the module and the options
  Bytes module_text;
  bool is_fresh;
  const TileArtifact *code;
} Job;

static void count(const Compiler *compiler, TileCacheCounter counter) {
  if (compiler->cache)
    tile_cache_count(compiler->cache, counter);
}

// The launch metadata is Tile IR itself: the entries without their bodies.
static Bytes describe_entries(Arena *arena, const Module *module, const Compiled *compiled) {
  Text text = {arena};
  Printer printer = {arena, &text};
  tile_text_put(&text, "cuda_tile.module @signatures {\n");
  for (size_t i = 0; i < compiled->kernels.count; i++) {
    const KernelInfo *kernel = &compiled->kernels.items[i];
    Values arguments = tile_region(tile_module_find_symbol(module, kernel->name), 0)->arguments;
    tile_text_put(&text, "  entry ");
    tile_print_symbol(&printer, kernel->name);
    tile_text_put(&text, "(");
    for (size_t j = 0; j < arguments.count; j++) {
      tile_text_printf(&text, "%s%%%s: ", j ? ", " : "", tile_parameter_name(arena, arguments.items[j]));
      tile_type_print(arguments.items[j]->type, &text);
    }
    tile_text_printf(&text, ") {} // %d threads, %d bytes of shared memory\n", kernel->threads, kernel->shared_bytes);
  }
  tile_text_put(&text, "}\n");
  return (Bytes){text.data, text.size};
}

typedef struct {
  const CodeRequest *request;
  bool is_portable; // within the shared memory that any assembler allows
} PtxJob;

static TileStatus build_ptx(void *data, Arena *arena, EntryContents *contents) {
  const PtxJob *job = data;
  const CodeRequest *request = job->request;
  CompileOptions options = request->compiler->options;
  options.changes.removed |= job->is_portable ? FEATURE_LARGE_SHARED : 0;
  Compiled compiled;
  count(request->compiler, TILE_CACHE_COMPILES);
  TILE_TRY(tile_compile_to_ptx(request->module, &options, arena, &compiled));
  contents->members[MEMBER_PTX] = compiled.ptx;
  contents->members[MEMBER_METADATA] = describe_entries(arena, request->module, &compiled);
  return TILE_OK;
}

TileStatus tile_obtain_entry(Arena *arena, TileCache *cache, const CacheRequest *request, CacheEntry **entry) {
  if (cache)
    return tile_cache_obtain(cache, arena, request, entry);
  Arena *scratch = tile_arena_create(tile_arena_context(arena));
  EntryContents contents = {0};
  TileStatus status = request->build(request->data, scratch, &contents);
  *entry = status == TILE_OK ? tile_entry_create(&request->key, &(EntryHeader){request->kind}, &contents) : NULL;
  tile_arena_destroy(scratch);
  TILE_TRY(status);
  if (!*entry)
    return tile_no_memory(tile_arena_context(arena));
  tile_arena_defer(arena, tile_entry_release, *entry);
  return TILE_OK;
}

static bool must_show_portable_ptx(const Compiler *compiler) {
  return compiler->shows_ptx && tile_target_has(compiler->options.target, FEATURE_LARGE_SHARED) &&
         !(compiler->options.changes.added & FEATURE_LARGE_SHARED);
}

static TileStatus obtain_ptx(Arena *arena, const Job *job, bool is_portable, CacheEntry **entry) {
  const Compiler *compiler = job->request->compiler;
  KeyBuilder key;
  tile_key_begin(&key, "ptx");
  tile_key_add_key(&key, &job->source_key);
  tile_key_add_bool(&key, is_portable);
  CacheRequest request = {tile_key_finish(&key), ENTRY_PTX, build_ptx, &(PtxJob){job->request, is_portable}};
  return tile_obtain_entry(arena, compiler->cache, &request, entry);
}

typedef struct {
  Arena *arena;
  const Job *job;
  bool is_portable;
  CacheEntry **entry;
} OtherPtx;

static TileStatus obtain_other_quietly(Arena *scratch, void *data) {
  const OtherPtx *other = data;
  (void)scratch;
  return obtain_ptx(other->arena, other->job, other->is_portable, other->entry);
}

// The second form of a module's PTX. Its remarks would only repeat or contradict those of the first.
static TileStatus obtain_other_ptx(Arena *arena, const Job *job, bool is_portable, CacheEntry **entry) {
  TileContext *context = tile_arena_context(arena);
  char error[QUIET_ERROR_SIZE];
  TileStatus status = tile_quietly(context, obtain_other_quietly, &(OtherPtx){arena, job, is_portable, entry}, error);
  return status == TILE_OK ? status : tile_fail(context, status, NO_LOCATION, "%s", error);
}

// A store that is filled without a GPU must also have the PTX that a GPU will ask for.
static TileStatus obtain_ptx_alone(Arena *arena, const Job *job, CacheEntry **entry) {
  const Compiler *compiler = job->request->compiler;
  bool is_portable = must_show_portable_ptx(compiler);
  TILE_TRY(obtain_ptx(arena, job, is_portable, entry));
  bool fills_store = is_portable && compiler->cache && tile_cache_store(compiler->cache);
  return fills_store ? obtain_other_ptx(arena, job, false, &(CacheEntry *){NULL}) : TILE_OK;
}

static void take_ptx(EntryContents *contents, const CacheEntry *entry) {
  contents->members[MEMBER_PTX] = entry->contents.members[MEMBER_PTX];
  contents->members[MEMBER_METADATA] = entry->contents.members[MEMBER_METADATA];
}

static TileStatus add_cubin(Arena *arena, const Compiler *compiler, const CacheEntry *source, EntryContents *contents) {
  count(compiler, TILE_CACHE_LINKS);
  take_ptx(contents, source);
  Bytes ptx = contents->members[MEMBER_PTX];
  Bytes *cubin = &contents->members[MEMBER_CUBIN];
  if (compiler->cuda)
    return tile_cuda_link_for_gpu(compiler->cuda, arena, ptx, compiler->ptxas, cubin);
  const CompileOptions *options = &compiler->options;
  return tile_assemble(arena, ptx, &(AssembleOptions){options->target, options->line_info, compiler->ptxas}, cubin);
}

static TileStatus build_cubin(Arena *arena, const Job *job, EntryContents *contents) {
  const Compiler *compiler = job->request->compiler;
  CacheEntry *entry = NULL;
  TILE_TRY(obtain_ptx(arena, job, false, &entry));
  TileStatus status = add_cubin(arena, compiler, entry, contents);
  bool is_large = tile_needs_large_shared(arena, contents->members[MEMBER_PTX], compiler->options.target);
  if (is_large && status == TILE_ERROR_NOT_FOUND) {
    tile_remark(
        job->request->module->body.last, TILE_SEVERITY_MISSED, "Fallback",
        "the module is compiled again within 48 KiB of shared memory, since more needs a ptxas that suits the driver");
    TILE_TRY(obtain_ptx(arena, job, true, &entry));
    return add_cubin(arena, compiler, entry, contents);
  }
  if (is_large && status == TILE_OK && must_show_portable_ptx(compiler)) {
    TILE_TRY(obtain_other_ptx(arena, job, true, &entry));
    contents->members[MEMBER_PTX] = entry->contents.members[MEMBER_PTX];
  }
  return status;
}

static TileStatus build_kernel(void *data, Arena *arena, EntryContents *contents) {
  Job *job = data;
  contents->members[MEMBER_TILE_IR] = job->module_text;
  job->is_fresh = true;
  if (job->request->compiler->wants_cubin)
    return build_cubin(arena, job, contents);
  CacheEntry *entry = NULL;
  TILE_TRY(obtain_ptx_alone(arena, job, &entry));
  take_ptx(contents, entry);
  return TILE_OK;
}

static TileStatus build_program(void *data, Arena *arena, EntryContents *contents) {
  const HostSide *host = ((const Job *)data)->request->host;
  TILE_TRY(build_kernel(data, arena, contents));
  return host->complete(arena, contents, host->data);
}

// ---- Requests ----

static TileStatus try_load(Arena *scratch, void *data) {
  (void)scratch;
  const Job *job = data;
  return job->request->load(job->code, job->request->data);
}

static CacheRequest ask_beyond_ptx(Job *job) {
  const CodeRequest *request = job->request;
  KeyBuilder key;
  tile_key_begin(&key, request->host ? "program" : "kernel");
  tile_key_add_key(&key, &job->source_key);
  tile_key_add_key(&key, &request->compiler->assembler_identity);
  tile_key_add_bool(&key, request->compiler->wants_cubin);
  tile_key_add_bool(&key, must_show_portable_ptx(request->compiler));
  if (!request->host)
    return (CacheRequest){tile_key_finish(&key), ENTRY_KERNEL, build_kernel, job};
  tile_key_add_bytes(&key, request->host->plan);
  EntryKind kind = request->compiler->wants_cubin ? ENTRY_PROGRAM : ENTRY_PTX;
  return (CacheRequest){tile_key_finish(&key), kind, build_program, job};
}

static TileStatus obtain_kernel(Arena *arena, Job *job, TileArtifact *code) {
  const CodeRequest *request = job->request;
  CacheRequest asked = ask_beyond_ptx(job);
  TILE_TRY(tile_obtain_entry(arena, code->cache, &asked, &code->entry));
  if (!request->load)
    return TILE_OK;
  if (!job->is_fresh) {
    char error[QUIET_ERROR_SIZE];
    if (tile_quietly(tile_arena_context(arena), try_load, job, error) == TILE_OK)
      return TILE_OK;
    tile_report(tile_arena_context(arena), TILE_SEVERITY_WARNING, NO_LOCATION, "replacing a cached kernel: %s", error);
    asked.refused = code->entry;
    TILE_TRY(tile_obtain_entry(arena, code->cache, &asked, &code->entry));
  }
  return request->load(code, request->data);
}

static TileStatus obtain_code(Arena *arena, Arena *scratch, const CodeRequest *request, TileArtifact *code) {
  const Compiler *compiler = request->compiler;
  Job job = {request, .code = code};
  if (compiler->cache) {
    KeyBuilder key;
    TileArgument none = tile_map(NULL, NULL, 0);
    tile_key_begin(&key, "source");
    tile_key_add_key(&key, &compiler->identity);
    tile_key_add_value(&key, request->values ? request->values : &none);
    job.module_text = tile_key_add_module(scratch, &key, request->module, compiler->options.line_info);
    job.source_key = tile_key_finish(&key);
  }
  if (compiler->wants_cubin || request->host)
    return obtain_kernel(arena, &job, code);
  TILE_TRY(obtain_ptx_alone(arena, &job, &code->entry));
  return request->load ? request->load(code, request->data) : TILE_OK;
}

// Without ptxas, only the driver's loader compiles asynchronous MMAs and warp roles at full speed (see CudaDevice.c),
// and it keeps the cubin.
static bool is_left_to_loader(Arena *scratch, const Compiler *compiler, const Module *module) {
  if (!compiler->cuda || !tile_target_has(compiler->options.target, FEATURE_SETMAXNREG))
    return false;
  FOR_EACH_OP (entry, &module->body)
    FOR_EACH_NESTED_OP (op, entry)
      if (tile_is_mma(op) || op->kind == OP_MMAF_SCALED)
        return !*tile_list_ptxas(scratch, compiler->ptxas);
  return false;
}

TileStatus tile_obtain_code(Arena *arena, const CodeRequest *request, TileArtifact *code) {
  const CodeSettings *settings = &tile_arena_context(arena)->settings;
  Compiler compiler = *request->compiler;
  compiler.cache = tile_uses_cache(settings) ? compiler.cache : NULL;
  CodeRequest allowed = *request;
  allowed.compiler = &compiler;
  *code = (TileArtifact){compiler.cache};
  TILE_TRY(tile_require_specialized(request->module));
  Arena *scratch = tile_arena_create(tile_arena_context(arena));
  compiler.wants_cubin &= !is_left_to_loader(scratch, &compiler, request->module);
  TileStatus status = obtain_code(arena, scratch, &allowed, code);
  tile_arena_destroy(scratch);
  return status;
}

Bytes tile_code_member(const TileArtifact *code, Member member) {
  return (int)member < tile_eager_members(code->entry->header.kind) ? code->entry->contents.members[member]
                                                                    : (Bytes){0};
}
