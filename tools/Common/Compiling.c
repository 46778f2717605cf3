#include "Common/Compiling.h"

#include "Asm/Template.h"
#include "Cache/Store.h"
#include "Common/Report.h"
#include "Driver/Input.h"
#include "Host/Program.h"
#include "Support/System.h"

#include <stdlib.h>
#include <string.h>

TileStatus tile_parse_compile_flags(Tool *tool, const CompileFlags *flags, CompileSetup *setup) {
  *setup =
      (CompileSetup){{{.line_info = flags->line_info, .libdevice = flags->libdevice, .dump_dir = tile_tool_dump_dir()},
                      .ptxas = flags->ptxas}};
  for (size_t i = 0; i < flags->definitions.count; i++) {
    const char *text = flags->definitions.items[i];
    tool->misused =
        tile_parse_definitions(tool->arena, "-D", (Bytes){text, strlen(text)}, &setup->definitions) != TILE_OK;
    if (tool->misused)
      return TILE_ERROR_INPUT;
  }
  CompileOptions *options = &setup->compiler.options;
  TILE_TRY(tile_parse_target(tool, flags->target, &options->target));
  TILE_TRY(tile_parse_changes(tool, flags->features, flags->max_shared, &options->changes));
  return tile_parse_choice(tool, "-O", flags->level ? flags->level : "3", "0|1|2|3", &options->opt_level);
}

static void close_cache(void *cache) {
  TileStore *store = tile_cache_store(cache);
  tile_cache_destroy(cache);
  tile_store_destroy(store);
}

TileStatus tile_attach_cache(Tool *tool, CacheHabit habit, Compiler *compiler) {
  const char *folder = tile_environment("TILE_CACHE_DIR");
  bool has_default = habit == CACHE_BY_DEFAULT && tile_default_cache_folder((char[PATH_MAX]){0});
  bool is_watched = tool->show_remarks || compiler->options.dump_dir || compiler->options.verify_each;
  bool has_store = (folder || has_default) && !is_watched && !tile_tool_cache_is_off();
  if (!has_store && habit == CACHE_IF_NAMED)
    return TILE_OK;
  TILE_TRY(tile_cache_create(tool->context, 0, &compiler->cache));
  tile_arena_defer(tool->arena, close_cache, compiler->cache);
  TileStore *store = NULL;
  if (has_store)
    TILE_TRY(tile_store_open(tool->context, folder, NULL, &store));
  tile_cache_set_store(compiler->cache, store);
  return TILE_OK;
}

static TileStatus compile_host_source(Tool *tool, Module *module, const CompileSetup *setup, Bytes *source) {
  Plan plan;
  TileArtifact code;
  TILE_TRY(tile_plan_program(tool->arena, module, setup->host_entry, &plan));
  TILE_TRY(tile_obtain_program(tool->arena, &plan, (CodeRequest){&setup->compiler}, &code));
  return tile_artifact_part(tool->context, &code, TILE_PART_HOST_SOURCE, &source->data, &source->size);
}

static TileStatus compile_file(Tool *tool, const char *path, CompileSetup setup, Emit emit, Bytes *output) {
  Bytes contents;
  Module *module = NULL;
  TileArgument values;
  TILE_TRY(tile_read_file(tool->arena, path, &contents));
  TILE_TRY(tile_read_one_module(tool->arena, tile_input_name(path), contents, &module));
  TILE_TRY(tile_specialize(tool->arena, module, setup.definitions.items, setup.definitions.count, &values));
  Compiler *compiler = &setup.compiler;
  if (!compiler->options.target)
    compiler->options.target = tile_default_target();
  if (emit == EMIT_REPORT)
    return tile_report_on_kernels(tool, module, compiler, output);
  if (emit == EMIT_LLVM) {
    Compiled compiled;
    compiler->options.keep_llvm = true;
    TILE_TRY(tile_compile_to_ptx(module, &compiler->options, tool->arena, &compiled));
    *output = compiled.llvm;
    return TILE_OK;
  }
  compiler->wants_cubin = emit == EMIT_CUBIN || (emit == EMIT_HOST_C && !setup.embeds_ptx);
  compiler->shows_ptx = !compiler->wants_cubin;
  if (compiler->cache)
    tile_identify_compiler(tool->arena, compiler);
  if (emit == EMIT_HOST_C)
    return compile_host_source(tool, module, &setup, output);
  TileArtifact code;
  TILE_TRY(tile_obtain_code(tool->arena, &(CodeRequest){compiler, module, &values}, &code));
  *output = tile_code_member(&code, emit == EMIT_CUBIN ? MEMBER_CUBIN : MEMBER_PTX);
  return TILE_OK;
}

// Reading and compiling share one budget.
TileStatus tile_compile_file(Tool *tool, const char *path, CompileSetup setup, Emit emit, Bytes *output) {
  size_t outer = tile_begin_budget(tool->context);
  TileStatus status = compile_file(tool, path, setup, emit, output);
  tile_end_budget(tool->context, outer);
  return status;
}
