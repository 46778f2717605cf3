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

// Compilers and linkers need named files in a real folder. This shell makes the folder, and removes it however the host
// ends. A killed host sends a SIGTERM for each of its threads, and leaves a pipe that nobody reads: the shell outlives
// both. Its arguments, which are never read as code, are the input's and the output's file and name, then the command.
static const char janitor[] = "from=$1 input=$2 to=$3 output=$4 compiler=$5 folder=; shift 5\n"
                              "finish() { rm -rf -- \"$folder\"; exit $1; }\n"
                              "trap 'trap \"\" HUP INT PIPE TERM; kill $!; wait; finish 1' HUP INT PIPE TERM\n"
                              "folder=$(mktemp -d) && cat \"$from\" >\"$folder/$input\" || finish 1\n"
                              "\"$compiler\" \"$folder/$input\" -o \"$folder/$output\" \"$@\" &\n"
                              "wait $! && cat \"$folder/$output\" >\"$to\"\n"
                              "finish $?";

typedef struct {
  const char *name;
  MemoryFile *contents;
} BuildFile;

// Both lists end with NULL, and the user's may be NULL.
static TileStatus run_compiler(Arena *arena, BuildFile input, BuildFile *output, const char *const *ours,
                               const char *const *users) {
  const char *compiler = ours[0];
  TILE_TRY(tile_make_memory_file(arena, (Bytes){""}, &output->contents));
  const MemoryFile *files[] = {input.contents, output->contents, NULL};
  const char *shell[] = {"/bin/sh", "-c", janitor, "sh", files[0]->path, input.name, files[1]->path, output->name};
  VECTOR(const char *) command = {0};
  for (size_t i = 0; i < COUNT_OF(shell); i++)
    VECTOR_PUSH(arena, &command, shell[i]);
  for (; *ours; ours++)
    VECTOR_PUSH(arena, &command, *ours);
  for (; users && *users; users++)
    VECTOR_PUSH(arena, &command, *users);
  VECTOR_PUSH(arena, &command, NULL);
  ProcessResult result;
  TILE_TRY(tile_run_process(arena, command.items, files, &result));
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
  const char *compiler = options.compiler ? options.compiler : tile_environment("CC");
  compiler = compiler ? compiler : "cc";
  BuildFile source = {"program.c"};
  BuildFile object = {"program.o"};
  BuildFile library = {"program.so"};
  TILE_TRY(tile_make_memory_file(arena, text, &source.contents));
  TILE_TRY(run_compiler(arena, source, &object, (const char *[]){compiler, "-O2", "-fPIC", "-c", NULL},
                        options.compile_options));
  TILE_TRY(run_compiler(arena, object, &library, (const char *[]){compiler, "-shared", "-pthread", "-ldl", NULL},
                        options.link_options));
  Bytes built;
  TILE_TRY(tile_read_large_file(arena, library.contents->path, &built));
  return tile_write_file(arena, job->path, built);
}

TileStatus tile_program_export(TileContext *context, TileArtifact *artifact, const char *path,
                               const TileExportOptions *options) {
  return tile_with_scratch(context, export_library, &(Export){artifact, path, options});
}
