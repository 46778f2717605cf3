// The public functions on modules.
#include "Asm/Template.h"
#include "Bytecode/Bytecode.h"
#include "Driver/Input.h"
#include "Support/Api.h"
#include "Target/Features.h"
#include "Transforms/PassManager.h"

#include <string.h>

typedef struct {
  const char *file_name;
  Bytes source;
  Module **module;
} Reading;

static TileStatus read_source(Arena *scratch, void *data) {
  const Reading *reading = data;
  return tile_read_one_module(scratch, reading->file_name, reading->source, reading->module);
}

TileStatus tile_module_parse(TileContext *context, const char *file_name, const void *source, size_t size,
                             TileModule **module) {
  *module = NULL;
  Reading reading = {file_name ? file_name : "<source>", {size ? source : "", size}, module};
  return tile_with_scratch(context, read_source, &reading);
}

typedef struct {
  Module *module;
  const TileArgument *arguments;
  size_t count;
} Specializing;

static TileStatus specialize(Arena *scratch, void *data) {
  const Specializing *job = data;
  TileArgument values;
  return tile_specialize(scratch, job->module, job->arguments, job->count, &values);
}

TileStatus tile_module_specialize(TileModule *module, const TileArgument *values, size_t count) {
  return tile_with_scratch(module->context, specialize, &(Specializing){module, values, count});
}

typedef struct {
  Module *module;
  const char *pipeline;
  const char *target; // or NULL
} Transforming;

static TileStatus transform(void *data) {
  const Transforming *job = data;
  TileContext *context = job->module->context;
  const Target *gpu = tile_default_target();
  TargetChanges changes;
  Target target;
  if (job->target)
    TILE_TRY(tile_target_find(context, job->target, &gpu));
  TILE_TRY(tile_parse_target_changes(context, NULL, NULL, &changes));
  TILE_TRY(tile_change_target(context, gpu, &changes, &target));
  return tile_run_pipeline(job->module, job->pipeline, &(PassSettings){&target, .opt_level = 3, .verify_each = true});
}

TileStatus tile_module_run_passes(TileModule *module, const char *pipeline, const char *target) {
  Transforming job = {module, pipeline, target};
  return tile_protect(module->context, transform, &job);
}

typedef struct {
  Module *module;
  int minor_version; // of bytecode, or 0 for text
  Bytes written;
} Writing;

static TileStatus write_module(Arena *scratch, void *data) {
  Writing *writing = data;
  Text out = {scratch};
  if (writing->minor_version) {
    TILE_TRY(tile_require_specialized(writing->module));
    TILE_TRY(tile_write_bytecode(writing->module, writing->minor_version, &out));
  } else {
    tile_print_module(writing->module, &out);
  }
  writing->written = (Bytes){tile_duplicate_string(writing->module->arena, out.data, out.size), out.size};
  return TILE_OK;
}

TileStatus tile_module_text(TileModule *module, const char **text) {
  Writing writing = {module};
  TileStatus status = tile_with_scratch(module->context, write_module, &writing);
  *text = writing.written.data;
  return status;
}

TileStatus tile_module_bytecode(TileModule *module, int major, int minor, const void **bytes, size_t *size) {
  Writing writing = {module, minor};
  bool is_known = major == BYTECODE_MAJOR && minor >= BYTECODE_OLDEST_MINOR && minor <= BYTECODE_NEWEST_MINOR;
  TileStatus status = is_known
                          ? tile_with_scratch(module->context, write_module, &writing)
                          : tile_fail(module->context, TILE_ERROR_UNSUPPORTED, NO_LOCATION,
                                      "expected a bytecode version from %d.%d to %d.%d, found %d.%d", BYTECODE_MAJOR,
                                      BYTECODE_OLDEST_MINOR, BYTECODE_MAJOR, BYTECODE_NEWEST_MINOR, major, minor);
  *bytes = writing.written.data;
  *size = writing.written.size;
  return status;
}
