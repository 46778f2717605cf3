// `.loc` directives that map PTX to the user's source lines.
#include "Lowering/Module.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

// LLVM's kind "directives only", which the C enum lacks. The kinds that it has make ptxas compile for debugging.
enum { EMIT_DIRECTIVES_ONLY = 3 };

typedef struct LineInfo {
  Emitter *e;
  LLVMDIBuilderRef builder;
  LLVMMetadataRef function;
  Map scopes; // by file, within the current function
} LineInfo;

static void dispose(void *builder) {
  LLVMDisposeDIBuilder(builder);
}

// ptxas reads no escapes in a file's name.
static LLVMMetadataRef file_named(LineInfo *lines, const char *name) {
  size_t size = strlen(name);
  char *plain = tile_duplicate_string(lines->e->arena, name, size);
  for (size_t i = 0; i < size; i++)
    if (plain[i] < ' ' || plain[i] > '~' || plain[i] == '"' || plain[i] == '\\')
      plain[i] = '_';
  return LLVMDIBuilderCreateFile(lines->builder, plain, size, "", 0);
}

LineInfo *lower_open_line_info(Emitter *e) {
  LineInfo *lines = NEW(e->arena, LineInfo);
  *lines = (LineInfo){e, LLVMCreateDIBuilder(e->module)};
  tile_arena_defer(e->arena, dispose, lines->builder);
  LLVMDIBuilderCreateCompileUnit(lines->builder, LLVMDWARFSourceLanguageC, file_named(lines, "tile"), "", 0, true, "",
                                 0, 0, "", 0, (LLVMDWARFEmissionKind)EMIT_DIRECTIVES_ONLY, 0, false, false, "", 0, "",
                                 0);
  const char *key = "Debug Info Version";
  LLVMAddModuleFlag(e->module, LLVMModuleFlagBehaviorWarning, key, strlen(key),
                    LLVMValueAsMetadata(emit_i32(e, LLVMDebugMetadataVersion())));
  return lines;
}

void lower_close_line_info(LineInfo *lines) {
  LLVMDIBuilderFinalize(lines->builder);
}

void lower_begin_function_lines(Lowering *l) {
  LineInfo *lines = l->lines;
  Location place = tile_op_source(l->entry);
  const char *name = tile_op_string(l->entry, ATTR_NAME);
  LLVMMetadataRef file = file_named(lines, place.file ? place.file->name : "tile");
  LLVMMetadataRef type = LLVMDIBuilderCreateSubroutineType(lines->builder, file, NULL, 0, LLVMDIFlagZero);
  lines->function = LLVMDIBuilderCreateFunction(lines->builder, file, name, strlen(name), name, strlen(name), file,
                                                place.line, type, false, true, place.line, LLVMDIFlagZero, true);
  lines->scopes = (Map){0};
  LLVMSetSubprogram(l->e->function, lines->function);
  LLVMSetCurrentDebugLocation2(l->e->builder,
                               LLVMDIBuilderCreateDebugLocation(l->e->context, place.line, 0, lines->function, NULL));
}

void lower_set_line(Lowering *l, const Op *op) {
  LineInfo *lines = l->lines;
  Location place = tile_op_source(op);
  if (!place.file)
    return;
  LLVMMetadataRef scope = tile_map_get(&lines->scopes, place.file);
  if (!scope) {
    scope =
        LLVMDIBuilderCreateLexicalBlockFile(lines->builder, lines->function, file_named(lines, place.file->name), 0);
    tile_map_put(l->e->arena, &lines->scopes, place.file, scope);
  }
  LLVMSetCurrentDebugLocation2(l->e->builder,
                               LLVMDIBuilderCreateDebugLocation(l->e->context, place.line, place.column, scope, NULL));
}
