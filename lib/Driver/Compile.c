#include "Driver/Compile.h"

#include "Analysis/ControlFlow.h"
#include "Driver/Dump.h"
#include "Driver/Events.h"
#include "Driver/Toolchain.h"
#include "Lowering/Ptx.h"
#include "Support/File.h"
#include "Support/Limits.h"
#include "Transforms/PassManager.h"

#include <string.h>

// By then tiles have shrunk to a few hundred elements, and anything fits.
enum { LAST_FALLBACK = 12 };

typedef struct {
  const Module *source;
  const CompileOptions *options;
  Arena *scratch, *arena;
  Compiled *compiled;
  Dump dump;
  Module *planned;
  // Remarks wait here, since those of a plan that is given up would mislead.
  VECTOR(TileDiagnostic) remarks;
  TileDiagnosticHandler handler;
  void *user_data;
} Compiler;

static void hold_remarks(const TileDiagnostic *diagnostic, void *data) {
  Compiler *compiler = data;
  if (diagnostic->severity < TILE_SEVERITY_MISSED) {
    compiler->handler(diagnostic, compiler->user_data);
    return;
  }
  TileDiagnostic copy = *diagnostic;
  copy.message = tile_duplicate_string(compiler->scratch, diagnostic->message, strlen(diagnostic->message));
  VECTOR_PUSH(compiler->scratch, &compiler->remarks, copy);
}

static void keep_pass(const char *name, const Module *module, double seconds, void *data) {
  (void)seconds;
  tile_dump_module(&((Compiler *)data)->dump, name, module);
}

static Ops entries_of(Arena *arena, const Module *module) {
  Ops entries = {0};
  FOR_EACH_OP (op, &module->body)
    if (op->regions.count)
      VECTOR_PUSH(arena, &entries, op);
  return entries;
}

static void fall_back(Op *entry, int64_t steps) {
  tile_op_set_integer(entry, ATTR_FALLBACK, steps);
  tile_report(entry->module->context, TILE_SEVERITY_MISSED, tile_op_source(entry),
              "shared memory ran out, so the plan was cut back %d time%s", (int)steps, steps > 1 ? "s" : "");
}

// Plans again from a clone of the module until shared memory suffices. Only the entries that overflowed give way.
static TileStatus plan(void *data) {
  Compiler *compiler = data;
  const CompileOptions *options = compiler->options;
  int *overflows = NEW_ARRAY(compiler->scratch, int, entries_of(compiler->scratch, compiler->source).count);
  bool overflowed = true;
  for (int round = options->fallbacks; overflowed; round++) {
    compiler->remarks.count = 0;
    tile_module_destroy(compiler->planned);
    compiler->planned = tile_module_clone(compiler->source);
    Ops entries = entries_of(compiler->scratch, compiler->planned);
    for (size_t i = 0; i < entries.count; i++)
      if (options->fallbacks + overflows[i])
        fall_back(entries.items[i], options->fallbacks + overflows[i]);
    PassSettings settings = {options->target,       options->opt_level, options->verify_each,
                             round < LAST_FALLBACK, keep_pass,          compiler};
    TILE_TRY(tile_run_passes(compiler->planned, "default", &settings));
    overflowed = false;
    for (size_t i = 0; i < entries.count; i++) {
      bool is_over = tile_op_integer(entries.items[i], ATTR_SHARED_BYTES) > options->target->static_shared_bytes;
      overflows[i] += is_over;
      overflowed |= is_over;
    }
  }
  return TILE_OK;
}

static TileStatus plan_and_remark(Compiler *compiler) {
  TileContext *context = compiler->source->context;
  compiler->handler = context->handler;
  compiler->user_data = context->user_data;
  if (context->handler) {
    context->handler = hold_remarks;
    context->user_data = compiler;
  }
  TileStatus status = tile_protect(context, plan, compiler);
  context->handler = compiler->handler;
  context->user_data = compiler->user_data;
  if (status == TILE_ERROR_MEMORY) {
    compiler->planned = NULL;
    return status;
  }
  for (size_t i = 0; i < compiler->remarks.count; i++)
    context->handler(&compiler->remarks.items[i], context->user_data);
  return status;
}

static TileStatus link_libdevice(Compiler *compiler, LoweredModule *lowered) {
  const char *path = NULL;
  Bytes bitcode = {0};
  TILE_TRY(tile_find_libdevice(compiler->scratch, compiler->options->libdevice, &path));
  TILE_TRY(tile_read_file(compiler->scratch, path, &bitcode));
  return tile_link_libdevice(lowered, path, bitcode);
}

static void describe_kernels(Compiler *compiler, const LoweredModule *lowered) {
  FOR_EACH_OP (entry, &compiler->planned->body) {
    if (entry->kind != OP_ENTRY)
      continue;
    const char *name = tile_op_string(entry, ATTR_NAME);
    VECTOR_PUSH(compiler->arena, &compiler->compiled->kernels,
                (KernelInfo){tile_duplicate_string(compiler->arena, name, strlen(name)),
                             tile_lowered_threads(lowered, entry), (int)tile_op_integer(entry, ATTR_SHARED_BYTES)});
  }
}

static TileStatus finish_ptx(const Compiler *compiler, Bytes *ptx) {
  TileContext *context = compiler->source->context;
  const TraceTable *table =
      context->settings.session ? tile_tabulate_events(compiler->scratch, compiler->planned) : NULL;
  if (table) {
    Text traced = {compiler->arena};
    tile_text_append(&traced, ptx->data, ptx->size);
    tile_trace_table_print(table, &traced);
    *ptx = (Bytes){traced.data, traced.size};
  }
  if (!context->settings.hook)
    return TILE_OK;
  const char *rewritten = NULL;
  TileStatus status = context->settings.hook(context->settings.hook_data, ptx->data, ptx->size, &rewritten);
  if (status != TILE_OK || !rewritten)
    return tile_fail(context, status == TILE_OK ? TILE_ERROR_INPUT : status, NO_LOCATION, "the hook on PTX %s",
                     status == TILE_OK ? "gave no text" : "failed");
  *ptx = (Bytes){tile_duplicate_string(compiler->arena, rewritten, strlen(rewritten)), strlen(rewritten)};
  return TILE_OK;
}

static TileStatus compile(Compiler *compiler) {
  const CompileOptions *options = compiler->options;
  TILE_TRY(tile_dump_open(compiler->scratch, options->dump_dir, compiler->source, &compiler->dump));
  TILE_TRY(plan_and_remark(compiler));
  LoweredModule *lowered = NULL;
  TILE_TRY(tile_lower_module(compiler->scratch, compiler->planned, options->target, options->line_info, &lowered));
  if (tile_lowered_needs_libdevice(lowered))
    TILE_TRY(link_libdevice(compiler, lowered));
  TILE_TRY(tile_optimize_lowered(lowered, options->opt_level));
  if (options->keep_llvm || options->dump_dir)
    compiler->compiled->llvm = tile_print_lowered(lowered, compiler->arena);
  tile_dump_bytes(&compiler->dump, "lowered.ll", compiler->compiled->llvm);
  TILE_TRY(tile_emit_ptx(lowered, compiler->arena, &compiler->compiled->ptx));
  TILE_TRY(finish_ptx(compiler, &compiler->compiled->ptx));
  tile_dump_bytes(&compiler->dump, "kernel.ptx", compiler->compiled->ptx);
  describe_kernels(compiler, lowered);
  return compiler->dump.status;
}

TileStatus tile_compile_to_ptx(const Module *module, const CompileOptions *options, Arena *arena, Compiled *compiled) {
  *compiled = (Compiled){0};
  Compiler compiler = {module, options, tile_arena_create(module->context), arena, compiled};
  size_t outer = tile_begin_budget(module->context);
  TileStatus status = compile(&compiler);
  if (status == TILE_ERROR_INTERNAL) {
    // The verifier, which is otherwise not run between passes, names the pass if one is to blame.
    CompileOptions verified = *options;
    verified.verify_each = true;
    compiler.options = &verified;
    compiler.dump.folder = NULL;
    if (!options->verify_each && plan_and_remark(&compiler) == TILE_OK)
      tile_report(module->context, TILE_SEVERITY_NOTE, NO_LOCATION,
                  "every pass made valid IR, so the lowering is at fault");
    tile_write_reproducer(compiler.scratch, module, options->target->name, options->opt_level);
  }
  tile_end_budget(module->context, outer);
  tile_module_destroy(compiler.planned);
  tile_arena_destroy(compiler.scratch);
  return status;
}
