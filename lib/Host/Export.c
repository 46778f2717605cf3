// Builds host source into a shared library, with the system's C compiler.
#include "Support/Api.h"
#include "Support/File.h"
#include "Support/Process.h"
#include "Support/System.h"
#include "tile/Program.h"

typedef struct {
  TileArtifact *artifact;
  const char *path;
  const TileExportOptions *options;
} Export;

// Linkers need a real folder for their output. This shell stops the compiler and removes the folder if we are killed.
// The folder and the command are its arguments, and so are never read as code.
static const char janitor[] = "folder=$1; shift; trap 'kill $!; wait; rm -rf -- \"$folder\"; exit 1' HUP INT TERM; "
                              "\"$@\" & wait $!";

// Both lists end with NULL, and the user's may be NULL.
static TileStatus run_compiler(Arena *arena, const char *folder, const char *const *ours, const char *const *users) {
  const char *compiler = ours[0];
  const char *shell[] = {"/bin/sh", "-c", janitor, "sh", folder};
  VECTOR(const char *) command = {0};
  for (size_t i = 0; i < COUNT_OF(shell); i++)
    VECTOR_PUSH(arena, &command, shell[i]);
  for (; *ours; ours++)
    VECTOR_PUSH(arena, &command, *ours);
  for (; users && *users; users++)
    VECTOR_PUSH(arena, &command, *users);
  VECTOR_PUSH(arena, &command, NULL);
  ProcessResult result;
  TILE_TRY(tile_run_process(arena, command.items, NULL, &result));
  if (!result.failure)
    return TILE_OK;
  return tile_fail(tile_arena_context(arena), TILE_ERROR_IO, NO_LOCATION, "'%s' %s%s%s", compiler, result.failure,
                   result.output.size ? ":\n" : "", result.output.data);
}

static TileStatus export_library(Arena *arena, void *data) {
  const Export *job = data;
  TileContext *context = tile_arena_context(arena);
  TileExportOptions options;
  Bytes text;
  TILE_TRY(tile_read_options(context, "TileExportOptions", job->options, &options, sizeof options));
  TILE_TRY(tile_artifact_part(context, job->artifact, TILE_PART_HOST_SOURCE, &text.data, &text.size));
  if (!text.size)
    return tile_error(context, NO_LOCATION, "the artifact has no host source; make it with tile_program_compile");
  TILE_TRY(tile_check_writable(arena, job->path));
  const char *folder = NULL;
  TILE_TRY(tile_make_temporary_folder(arena, &folder));
  const char *source = tile_format(arena, "%s/program.c", folder);
  const char *object = tile_format(arena, "%s/program.o", folder);
  const char *library = tile_format(arena, "%s/program.so", folder);
  const char *compiler = options.compiler ? options.compiler : tile_environment("CC");
  compiler = compiler ? compiler : "cc";
  TILE_TRY(tile_write_file(arena, source, text));
  TILE_TRY(run_compiler(arena, folder, (const char *[]){compiler, "-O2", "-fPIC", "-c", source, "-o", object, NULL},
                        options.compile_options));
  TILE_TRY(run_compiler(arena, folder,
                        (const char *[]){compiler, "-shared", object, "-o", library, "-pthread", "-ldl", NULL},
                        options.link_options));
  Bytes built;
  TILE_TRY(tile_read_large_file(arena, library, &built));
  return tile_write_file(arena, job->path, built);
}

TileStatus tile_program_export(TileContext *context, TileArtifact *artifact, const char *path,
                               const TileExportOptions *options) {
  return tile_with_scratch(context, export_library, &(Export){artifact, path, options});
}
