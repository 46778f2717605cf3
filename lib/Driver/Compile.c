#include "Driver/Compile.h"

#include "Analysis/ControlFlow.h"
#include "Driver/Dump.h"
#include "Driver/Events.h"
#include "Driver/Toolchain.h"
#include "Layout/TensorMemory.h"
#include "Lowering/Ptx.h"
#include "Support/File.h"
#include "Support/Limits.h"
#include "Transforms/Pass.h"
#include "Transforms/PassManager.h"

#include <string.h>

// By then tiles have shrunk to a few hundred elements, and anything fits.
enum { LAST_FALLBACK = 12 };

typedef struct {
  const Module *source;
  const CompileOptions *options;
  Arena *scratch, *arena;
  Compiled *compiled;
  Target target; // as changed
  Dump dump;
  Module *scheduled;
  // Remarks wait here, since those of a plan that is given up would mislead.
  VECTOR(TileDiagnostic) remarks;
  TileDiagnosticHandler handler;
  void *user_data;
} Compilation;

static void hold_remarks(const TileDiagnostic *diagnostic, void *data) {
  Compilation *compilation = data;
  if (diagnostic->severity < TILE_SEVERITY_MISSED) {
    compilation->handler(diagnostic, compilation->user_data);
    return;
  }
  TileDiagnostic copy = *diagnostic;
  copy.message = tile_duplicate_string(compilation->scratch, diagnostic->message, strlen(diagnostic->message));
  VECTOR_PUSH(compilation->scratch, &compilation->remarks, copy);
}

static void keep_pass(const char *name, const Module *module, double seconds, void *data) {
  (void)seconds;
  tile_dump_module(&((Compilation *)data)->dump, name, module);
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
  tile_remark(entry, TILE_SEVERITY_MISSED, "Fallback", "shared memory ran out, so the schedule was cut back %d time%s",
              (int)steps, steps > 1 ? "s" : "");
}

// Schedules again from a clone of the module until shared memory suffices. Only the entries that overflowed give way.
static TileStatus run_passes(void *data) {
  Compilation *compilation = data;
  const CompileOptions *options = compilation->options;
  int *overflows = NEW_ARRAY(compilation->scratch, int, entries_of(compilation->scratch, compilation->source).count);
  bool overflowed = true;
  for (int round = options->fallbacks; overflowed; round++) {
    compilation->remarks.count = 0;
    tile_module_destroy(compilation->scheduled);
    compilation->scheduled = tile_module_clone(compilation->source);
    Ops entries = entries_of(compilation->scratch, compilation->scheduled);
    for (size_t i = 0; i < entries.count; i++)
      if (options->fallbacks + overflows[i])
        fall_back(entries.items[i], options->fallbacks + overflows[i]);
    PassSettings settings = {&compilation->target,  options->opt_level, options->verify_each,
                             round < LAST_FALLBACK, keep_pass,          compilation};
    TILE_TRY(tile_run_passes(compilation->scheduled, "default", &settings));
    overflowed = false;
    for (size_t i = 0; i < entries.count; i++) {
      bool is_over = tile_op_integer(entries.items[i], ATTR_SHARED_BYTES) > compilation->target.static_shared_bytes ||
                     tile_op_integer(entries.items[i], ATTR_TENSOR_COLUMNS) > TENSOR_COLUMNS;
      overflows[i] += is_over;
      overflowed |= is_over;
    }
  }
  return TILE_OK;
}

static TileStatus run_passes_and_remark(Compilation *compilation) {
  TileContext *context = compilation->source->context;
  compilation->handler = context->handler;
  compilation->user_data = context->user_data;
  if (context->handler) {
    context->handler = hold_remarks;
    context->user_data = compilation;
  }
  TileStatus status = tile_protect(context, run_passes, compilation);
  context->handler = compilation->handler;
  context->user_data = compilation->user_data;
  if (status == TILE_ERROR_MEMORY) {
    compilation->scheduled = NULL;
    return status;
  }
  for (size_t i = 0; i < compilation->remarks.count; i++)
    context->handler(&compilation->remarks.items[i], context->user_data);
  return status;
}

static TileStatus link_libdevice(Compilation *compilation, LoweredModule *lowered) {
  const char *path = NULL;
  Bytes bitcode = {0};
  TILE_TRY(tile_find_libdevice(compilation->scratch, compilation->options->libdevice, &path));
  TILE_TRY(tile_read_file(compilation->scratch, path, &bitcode));
  return tile_link_libdevice(lowered, path, bitcode);
}

static void describe_kernels(Compilation *compilation, const LoweredModule *lowered) {
  FOR_EACH_OP (entry, &compilation->scheduled->body) {
    if (entry->kind != OP_ENTRY)
      continue;
    const char *name = tile_op_string(entry, ATTR_NAME);
    VECTOR_PUSH(compilation->arena, &compilation->compiled->kernels,
                (KernelInfo){tile_duplicate_string(compilation->arena, name, strlen(name)),
                             tile_lowered_threads(lowered, entry), (int)tile_op_integer(entry, ATTR_SHARED_BYTES)});
  }
}

static TileStatus finish_ptx(const Compilation *compilation, Bytes *ptx) {
  TileContext *context = compilation->source->context;
  const TraceTable *table =
      context->settings.session ? tile_tabulate_events(compilation->scratch, compilation->scheduled) : NULL;
  if (table) {
    Text traced = {compilation->arena};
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
  *ptx = (Bytes){tile_duplicate_string(compilation->arena, rewritten, strlen(rewritten)), strlen(rewritten)};
  return TILE_OK;
}

static TileStatus compile(Compilation *compilation) {
  const CompileOptions *options = compilation->options;
  TILE_TRY(tile_change_target(compilation->source->context, options->target, &options->changes, &compilation->target));
  TILE_TRY(tile_dump_open(compilation->scratch, options->dump_dir, compilation->source, &compilation->dump));
  TILE_TRY(run_passes_and_remark(compilation));
  LoweredModule *lowered = NULL;
  TILE_TRY(tile_lower_module(compilation->scratch, compilation->scheduled, &compilation->target, options->line_info,
                             &lowered));
  if (tile_lowered_needs_libdevice(lowered))
    TILE_TRY(link_libdevice(compilation, lowered));
  TILE_TRY(tile_optimize_lowered(lowered, options->opt_level));
  if (options->keep_llvm || options->dump_dir)
    compilation->compiled->llvm = tile_print_lowered(lowered, compilation->arena);
  tile_dump_bytes(&compilation->dump, "lowered.ll", compilation->compiled->llvm);
  TILE_TRY(tile_emit_ptx(lowered, compilation->arena, &compilation->compiled->ptx));
  TILE_TRY(finish_ptx(compilation, &compilation->compiled->ptx));
  tile_dump_bytes(&compilation->dump, "kernel.ptx", compilation->compiled->ptx);
  describe_kernels(compilation, lowered);
  return compilation->dump.status;
}

TileStatus tile_compile_to_ptx(const Module *module, const CompileOptions *options, Arena *arena, Compiled *compiled) {
  *compiled = (Compiled){0};
  Compilation compilation = {module, options, tile_arena_create(module->context), arena, compiled};
  size_t outer = tile_begin_budget(module->context);
  TileStatus status = compile(&compilation);
  if (status == TILE_ERROR_INTERNAL) {
    // The verifier, which is otherwise not run between passes, names the pass if one is to blame.
    CompileOptions verified = *options;
    verified.verify_each = true;
    compilation.options = &verified;
    compilation.dump.folder = NULL;
    if (!options->verify_each && run_passes_and_remark(&compilation) == TILE_OK)
      tile_report(module->context, TILE_SEVERITY_NOTE, NO_LOCATION,
                  "every pass made valid IR, so the lowering is at fault");
    tile_write_reproducer(compilation.scratch, module,
                          tile_format(compilation.scratch, "-mcpu=%s%s -O%d", options->target->name,
                                      tile_describe_target_changes(compilation.scratch, &options->changes),
                                      options->opt_level));
  }
  tile_end_budget(module->context, outer);
  tile_module_destroy(compilation.scheduled);
  tile_arena_destroy(compilation.scratch);
  return status;
}
